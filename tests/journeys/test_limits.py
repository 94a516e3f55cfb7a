"""Past each limit the real server refuses, within a bound on its memory and on its parser's."""

import gzip
import io
import sys
import zipfile
from pathlib import Path

import pytest

from tests.pipelines.formats.docx import build as docx
from tests.pipelines.formats.odf import build as odf
from tests.pipelines.formats.pdf import build as pdf
from tests.pipelines.formats.xlsx import build as xlsx
from tests.support.deployment import Deployment, Refused, parsers_of
from tests.support.rpc_client import RpcClient, message
from tests.support.samples import MB, SMALL, heavy_docx, nested_forms
from tests.support.stand_ins.web import Web

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the peak of memory is read from /proc")
LITTLE = 50 * MB
PARTS = {
    "docx": (docx.word(docx.p("WORDS")), "word/document.xml"),
    "xlsx": (xlsx.raw(xlsx.text_row("WORDS")), "xl/worksheets/sheet1.xml"),
    "odt": (odf.odt(odf.p("WORDS")), "content.xml"),
}


class Peak:
    """How far a process's resident memory has risen since this was made."""

    def __init__(self, process):
        self.folder = Path(f"/proc/{process.pid}")
        (self.folder / "clear_refs").write_text("5")
        self.before = self._read()

    @property
    def rise(self):
        return self._read() - self.before

    def _read(self):
        return int((self.folder / "status").read_text().partition("VmHWM:")[2].split()[0]) * 1024


@pytest.fixture(scope="module")
def server():
    with Deployment(fetch_allow="127.0.0.1/32") as deployment:
        deployment.serve("--workers", "1")
        yield deployment


@pytest.fixture
def in_little_memory(server):
    (process,) = server.processes
    peaks = [Peak(each) for each in (process, *parsers_of(process))]
    yield
    assert max(peak.rise for peak in peaks) < LITTLE


async def failure(agent, job_id):
    return (await agent.ended(job_id))["error"]["code"]


async def in_chunks(data):
    for start in range(0, len(data), MB):
        yield data[start : start + MB]


async def test_a_file_of_100_megabytes_streams_in_and_out(server, agent):
    document, peak = heavy_docx(100), Peak(server.processes[0])
    receipt = await agent.call("submit_document", filename="a.docx")
    (await agent.http.put(receipt["uploads"][0]["url"], content=document)).raise_for_status()
    assert await agent.download((await agent.result(receipt["job_id"]))["download_url"]) == document
    assert peak.rise < LITTLE


@pytest.mark.usefixtures("in_little_memory")
@pytest.mark.parametrize("body", [bytes, in_chunks], ids=["with a length", "without"])
async def test_an_upload_one_byte_longer(agent, body):
    receipt = await agent.call("submit_document", filename="a.docx")
    assert (
        await agent.http.put(receipt["uploads"][0]["url"], content=body(bytes(100 * MB + 1)))
    ).status_code == 413
    assert await failure(agent, receipt["job_id"]) == "too_large"


@pytest.mark.usefixtures("in_little_memory")
async def test_a_download_that_does_not_end_or_is_packed_twice(agent):
    pages = {
        "/endless": (200, {}, lambda: (bytes(MB) for _ in range(300))),
        "/packed": (200, {"Content-Encoding": "gzip, gzip"}, gzip.compress(gzip.compress(bytes(99 * MB), 1))),
    }
    with Web(pages) as web:
        jobs = [(await agent.call("submit_document", url=web.url + path))["job_id"] for path in pages]
        assert [await failure(agent, job_id) for job_id in jobs] == ["too_large", "fetch_failed"]


def unpacking_to_over_a_gigabyte():
    with zipfile.ZipFile(buffer := io.BytesIO(SMALL), "a", zipfile.ZIP_DEFLATED, compresslevel=1) as package:
        for number in range(11):
            package.writestr(f"word/media/{number}", bytes(94 * MB))
    return buffer.getvalue()


@pytest.mark.usefixtures("in_little_memory")
@pytest.mark.parametrize(
    "build", [unpacking_to_over_a_gigabyte, lambda: pdf.pdf(*[pdf.Sheet()] * 5001)], ids=["unpacked", "pages"]
)
async def test_a_small_file_with_too_much_in_it(agent, build):
    assert await failure(agent, await agent.submit("a", build())) == "too_large"


def multiplying_entities(xml):
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
    return f'<!DOCTYPE x [<!ENTITY e0 "ha">{entities}]>{xml.rpartition("?>")[2].replace("WORDS", "&e9;")}'


def deep_nesting(xml):
    return xml.replace("WORDS", "<a>" * 100_000 + "</a>" * 100_000)


@pytest.mark.usefixtures("in_little_memory")
@pytest.mark.parametrize("kind", PARTS)
@pytest.mark.parametrize("spoil", [multiplying_entities, deep_nesting])
async def test_xml_without_bounds(agent, kind, spoil):
    data, name = PARTS[kind]
    parts = xlsx.parts_of(data)
    spoiled = xlsx.zipped(parts | {name: spoil(parts[name].decode())})
    assert await failure(agent, await agent.submit(f"a.{kind}", spoiled)) == "unreadable"


@pytest.mark.usefixtures("in_little_memory")
@pytest.mark.parametrize(
    ("name", "entry", "most"),
    [("annotations", {"quote": "a", "comment": "b"}, 5000), ("supporting_documents", {"filename": "a"}, 20)],
)
async def test_one_entry_too_many(agent, name, entry, most):
    with pytest.raises(Refused, match=rf"^\[\w+\] {name}.*{most}"):
        await agent.submit("a.docx", SMALL, **{name: [entry] * (most + 1)})


@pytest.mark.usefixtures("in_little_memory")
@pytest.mark.parametrize(
    "path", ["/api/mcp/pipelines/comment", "/gateway/mcp", "/tool/comment.submit_document"]
)
async def test_a_million_unknown_fields(server, org, path):
    fields = {f"f{number}": 0 for number in range(10**6)}
    async with RpcClient(server.url + path, (await org.key("comment"))["key"]) as line:
        body = message("submit_document", **fields) if "mcp" in path else fields
        answer = await line.post(line.endpoint, json=body, headers=line.keyed)
    assert answer.status_code == 413
    assert "100,000 JSON values" in answer.json()["error"]["message"]


@pytest.mark.usefixtures("in_little_memory")
async def test_as_many_unknown_fields_as_a_request_may_hold(agent):
    with pytest.raises(Refused, match=r"^\[invalid_arguments\].*99,000 unknown"):
        await agent.call("submit_document", **{f"f{number}": 0 for number in range(99_000)})


async def test_the_most_annotations_with_commas_in_their_text_are_within_that_limit(agent):
    note = {"quote": "goods", "comment": "[{1,2}," * 10, "severity": "info", "occurrence": 1, "block": "b1"}
    await agent.result(await agent.submit("a.docx", SMALL, annotations=[note] * 5000))


async def test_a_small_pdf_that_needs_gigabytes_is_refused_in_one_attempt(org, agent):
    job_id = await agent.submit("a.pdf", nested_forms())
    error = (await agent.ended(job_id))["error"]
    assert error["code"] == "too_large"
    assert "the limit for a file of its size" in error["message"]
    assert (await org.store.jobs.get(job_id)).attempt == 1
