"""The address guard, with a stub resolver: nothing here connects to anything but our own loopback server."""

import itertools
from ipaddress import ip_network

import httpx
import pytest

from apostil.pipelines import limits
from apostil.pipelines.errors import TooLarge
from apostil.workers.fetch import FetchFailed, fetch
from apostil.workers.fetch.addresses import Guard, UrlRefused
from tests.support.stand_ins.web import Web

NOT_PUBLIC = [
    *(
        "127.0.0.1",
        "0.0.0.0",
        "10.0.0.1",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.0.1",
        "100.64.0.1",
        "224.0.0.1",
    ),
    *("192.0.0.8", "255.255.255.255", "::1", "::", "fe80::1", "fc00::1", "fec0::1", "ff0e::1", "::10.0.0.1"),
    *("::ffff:10.0.0.1", "::ffff:100.64.0.1", "64:ff9b::a00:1", "2002:a00:1::", "2001::1"),
]


def guard(answers, *allowed):
    async def resolver(host):
        return answers[host]

    return Guard([ip_network(network) for network in allowed], resolver)


@pytest.mark.parametrize("address", NOT_PUBLIC)
async def test_an_address_that_is_not_public_is_refused_as_itself_and_by_name(address):
    with pytest.raises(UrlRefused):
        guard({}).check(f"http://[{address}]/" if ":" in address else f"http://{address}/")
    with pytest.raises(UrlRefused):
        await guard({"files.example": [address]}).addresses(httpx.URL("http://files.example/"))


@pytest.mark.parametrize(
    "url", ["ftp://files.example/a", "http://localhost./a", "http://a.localhost", "a.docx", "http://"]
)
def test_what_is_no_public_web_address_is_refused_at_once(url):
    with pytest.raises(UrlRefused):
        guard({}).check(url)


async def test_only_a_names_public_addresses_are_used():
    checked = guard({"files.example": ["10.0.0.1", "93.184.215.14"]})
    assert await checked.addresses(httpx.URL("http://files.example/")) == ["93.184.215.14"]


async def test_the_checked_address_is_the_one_connected_to_and_each_redirect_is_checked(tmp_path):
    pages = {"/a%20b.pdf": (200, {}, b"content")}
    with Web(pages) as web:
        pages["/out"] = (302, {"Location": f"http://inner.example:{web.port}/a%20b.pdf"}, b"")
        pages["/loop"] = (302, {"Location": "/loop"}, b"")
        allowing = guard({"files.example": ["127.0.0.1"], "inner.example": ["127.0.0.2"]}, "127.0.0.1/32")
        base = f"http://files.example:{web.port}"
        assert await fetch(f"{base}/a b.pdf", tmp_path / "a", allowing) == "/a b.pdf"
        assert web.requests[0][1]["Host"] == f"files.example:{web.port}"
        with pytest.raises(UrlRefused, match=r"inner\.example"):
            await fetch(f"{base}/out", tmp_path / "b", allowing)
        with pytest.raises(FetchFailed, match="redirects"):
            await fetch(f"{base}/loop", tmp_path / "c", allowing)
        with pytest.raises(FetchFailed, match="SHA-256"):
            await fetch(f"{base}/a b.pdf", tmp_path / "d", allowing, "0" * 64)
    assert (tmp_path / "a").read_bytes() == b"content"


async def test_a_download_that_is_too_long_or_cut_short_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 2**20)
    endless = (200, {}, lambda: itertools.repeat(b"x" * 2**16, 1000))
    with Web({"/endless": endless, "/short": (200, {"Content-Length": "99"}, b"%PDF")}) as web:
        allowing = guard({"127.0.0.1": ["127.0.0.1"]}, "127.0.0.1/32")
        with pytest.raises(TooLarge):
            await fetch(f"{web.url}/endless", tmp_path / "a", allowing)
        with pytest.raises(FetchFailed):
            await fetch(f"{web.url}/short", tmp_path / "b", allowing)
