"""view="image", through a real server and its doors."""

import asyncio
import base64
import io
import json

import httpx
import pytest
from PIL import Image

from tests.pipelines.formats.docx import build as docx
from tests.pipelines.formats.pdf.build import Sheet, pdf, show
from tests.pipelines.formats.samples import RICH
from tests.support.deployment import Refused, connect
from tests.support.needs import program
from tests.support.samples import pictured

NEW_PAGE = "<w:pageBreakBefore/>"
THREE_PAGES = pdf(*(Sheet(show(words)) for words in ("Parties", "Payment is due at once", "Signatures")))


def coloured(picture):
    """How many pixels a highlight or a comment has coloured."""
    return sum(n for n, (r, g, b) in picture.convert("RGB").getcolors(1 << 24) if abs(r - b) > 30)


async def test_a_page_comes_as_image_content_and_as_a_link(agent):
    job_id = await agent.submit(
        "terms.pdf", THREE_PAGES, annotations=[{"quote": "at once", "comment": "When?"}]
    )
    await agent.result(job_id)
    result = await agent.client.call_tool("get_job_result", {"job_id": job_id, "view": "image", "at": "b2"})
    (image, text), answer = result.content, result.structured_content
    assert json.loads(text.text) == answer
    assert set(answer) == {"image", "image_url", "expires_at"}
    assert answer["image"] == {"page": 2, "pages": 3, "location": "page 2"}
    download = await agent.http.get(answer["image_url"])
    assert download.content == base64.b64decode(image.data)
    assert download.headers["content-type"] == image.mime_type == "image/png"
    picture = Image.open(io.BytesIO(download.content))
    assert 1_000_000 < picture.width * picture.height <= 1_150_000
    assert coloured(picture) > 200
    shown, first = await pictured(agent, job_id)
    assert (shown["page"], coloured(first)) == (1, 0)


async def test_a_clause_of_a_word_file_is_shown_with_its_comment(agent):
    program("soffice")
    paragraphs = (docx.p("1. Scope"), docx.p("2. Fees are fixed.", properties=NEW_PAGE))
    data = docx.word(*paragraphs, docx.p("3. Term", properties=NEW_PAGE))
    job_id = await agent.submit(
        "terms.docx", data, annotations=[{"quote": "fixed", "comment": "For how long?"}]
    )
    await agent.result(job_id)
    places = ("Section 2", "b3", "page 1", "p. 2")
    shown = await asyncio.gather(*(pictured(agent, job_id, at) for at in places))
    assert [(page["page"], page["pages"]) for page, _ in shown] == [(2, 3), (3, 3), (1, 3), (2, 3)]
    assert [coloured(picture) > 2000 for _, picture in shown] == [True, False, False, True]
    with pytest.raises(Refused, match=r"\[invalid_arguments\] at: .* no page 4. Its pages are 1 to 3"):
        await pictured(agent, job_id, "page 4")


@pytest.mark.parametrize(
    ("kind", "at", "location"),
    [("pptx", "slide 2", "slide 2"), ("odp", "slide 2", "slide 2"), ("ods", "Q1 costs", "'Q1 costs'!A1:")],
)
async def test_slides_and_sheets_are_named(agent, kind, at, location):
    program("soffice")
    job_id = await agent.submit(f"file.{kind}", RICH[kind]())
    await agent.result(job_id)
    assert (await pictured(agent, job_id, at))[0]["location"].startswith(location)


async def test_an_unknown_place_is_refused(agent):
    job_id = await agent.submit("terms.pdf", THREE_PAGES)
    await agent.result(job_id)
    for at in ("page 4", "page 0", "clause 9", "b99"):
        with pytest.raises(Refused, match=r"\[invalid_arguments\] at: The document has no"):
            await pictured(agent, job_id, at)


async def test_pictures_cost_nothing_and_are_no_jobs(org, agent):
    await org.set(credits=1)
    job_id = await agent.submit("terms.pdf", THREE_PAGES)
    await agent.result(job_id)
    before = await org.show()
    await asyncio.gather(*(pictured(agent, job_id, f"page {n}") for n in (1, 2, 3, 2)))
    assert await org.show() == before
    assert [job.id for job in await org.store.history.newest(org.name, {}, None, 10)] == [job_id]
    assert await org.store.redis.keys(f"*rendering_{job_id}*") == []
    assert await org.store.redis.keys(f"apostil:unfinished:{org.name}:*") == []


async def test_the_gateway_gives_the_picture_through_both_doors(org, server):
    key = (await org.key("comment"))["key"]
    arguments = {"filename": "a.pdf", "content_base64": base64.b64encode(THREE_PAGES).decode()}
    async with connect(f"{server.url}/gateway/mcp", key) as agent:
        job_id = (await agent.call("comment_submit_document", **arguments))["job_id"]
        await agent.call("comment_get_job_status", job_id=job_id, wait_seconds=45)
        asked = {"job_id": job_id, "view": "image", "at": "page 3"}
        over_mcp = await agent.client.call_tool("comment_get_job_result", asked)
    headers = {"Authorization": f"Bearer {key}"}
    plain = httpx.post(f"{server.url}/tool/comment.get_job_result", json=asked, headers=headers).json()
    assert plain["image"] == over_mcp.structured_content["image"]
    assert plain["content"] == [{"type": "image", "data": over_mcp.content[0].data, "mimeType": "image/png"}]
    assert httpx.get(plain["image_url"]).content == base64.b64decode(plain["content"][0]["data"])
