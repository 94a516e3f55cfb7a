"""The official SDK's clients, and a real browser."""

import asyncio
import re
from contextlib import asynccontextmanager
from functools import partial

import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth, ClientCredentialsAuth
from mcp.client.streamable_http import streamable_http_client

from apostil.app.operations.admin import credentials
from tests.app.doors.console.people import PASSWORD
from tests.app.doors.oauth.apps import DOOR, registered
from tests.support.browser import browser, serious_faults, tab  # noqa: F401

new_http = partial(httpx2.AsyncClient, trust_env=False, verify=False, timeout=120)


async def paths(server, auth, mode="auto"):
    async with (
        new_http(auth=auth) as http,
        Client(streamable_http_client(server.url + DOOR, http_client=http), mode=mode) as client,
    ):
        result = await client.call_tool("list_docs", {})
        return sorted(entry["path"] for entry in result.structured_content["documents"])


@asynccontextmanager
async def listener(answer):
    """The address of a server on loopback that gives every request this answer."""

    async def respond(reader, writer):
        if await reader.read(65536):
            writer.write(f"HTTP/1.1 {answer}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n".encode())
        writer.close()

    async with await asyncio.start_server(respond, "127.0.0.1", 0) as listening:
        yield f"http://127.0.0.1:{listening.sockets[0].getsockname()[1]}"


async def test_the_sdk_signs_in_through_a_browser(server, library, email, tab):  # noqa: F811
    async def sign_in(url):
        await tab.goto(url)
        assert "calls itself <b>Notes</b> asks" in await tab.inner_text("main")
        await tab.get_by_label("Email address").fill(email)
        await tab.get_by_label("Password").fill("not the password")
        await tab.get_by_role("button", name="Sign in and allow").click()
        assert "password is wrong" in await tab.get_by_role("alert").inner_text()
        await tab.get_by_label("Password").fill(PASSWORD)
        await tab.get_by_label("Password").press("Enter")

    auth = BrowserAuth("<b>Notes</b>", open_url=sign_in, http_client_factory=new_http)
    assert await paths(server, auth) == ["merger.md", "open.md", "staff.md"]
    assert await paths(server, auth, "legacy") == ["merger.md", "open.md", "staff.md"]
    assert not re.search("ap[acr]_", server.log)  # codes, access tokens and refresh tokens


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_sdk_uses_client_credentials(server, org, library, mode):
    made = await credentials.create(org.store, org.caller, "Indexer")
    auth = ClientCredentialsAuth(
        server.url + DOOR,
        issuer=server.url,
        client_id=made.client_id,
        client_secret=made.client_secret,
        scopes=["mcp:search"],
        http_client_factory=new_http,
    )
    assert await paths(server, auth, mode) == ["open.md", "staff.md"]
    assert not re.search("ap[acr]_", server.log)  # codes, access tokens and refresh tokens


async def test_deny_needs_no_password_and_the_callback_may_lead_on(server, tab):  # noqa: F811
    async with (
        listener("200 OK") as last,
        listener(f"302 Found\r\nLocation: {last}/done") as callback,
        registered(server, callback) as app,
    ):
        await tab.goto(server.url + app.address())
        async with tab.expect_request(f"{callback}/*") as returning:
            await tab.get_by_role("button", name="Deny").click()
        assert "error=access_denied" in (await returning.value).url
        await tab.wait_for_url(f"{last}/done")


async def test_the_page_is_accessible(server, app, tab):  # noqa: F811
    await tab.goto(server.url + app.address())
    assert await serious_faults(tab) == []
