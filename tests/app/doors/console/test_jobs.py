from apostil.app.operations.admin import pipelines, users
from apostil.storage.jobs.records import Job
from apostil.storage.redis.connection import now_ms
from tests.app.doors.console import furniture
from tests.app.doors.console.people import SCRIPTED, member
from tests.pipelines.formats.docx import build
from tests.support import samples

HOSTILE = '<img src=x onerror="alert(1)">{{ 7 * 7 }}'


def documents(page):
    return page.texts("//tbody//th/a")


async def test_a_review_has_each_finding_beside_its_words_and_filters_them(org, editor):
    await org.apply(id="contracts", exposed=False, steps=[{"check": "all"}, {"match": furniture.HOUSE_STYLE}])
    path = await editor.process("contracts", "Supply.docx", furniture.agreement())
    page = await editor.open(path)
    [passage] = page.html.xpath("//*[@class='annotated'][.//mark='best endeavours']")
    assert furniture.HOUSE_STYLE["comment"] in passage.text_content()
    assert passage.xpath(".//ins/text()") == ["reasonable endeavours"]
    assert (await editor.open(f"{path}?rule=house-style")).texts("//mark") == ["best endeavours"]
    errors = await editor.open(f"{path}?severity=error")
    assert errors.texts("//mark") == ["twelve thousand pounds (£21,000)", "clause 6.4"]
    copy = await editor.http.get(f"{path}/download")
    assert len(samples.comments(copy.content)) == len(page.texts("//*[@role='note']"))
    assert [row["channel"] for row in (await org.show())["usage"]["rows"]] == ["console"]


async def test_a_long_document_comes_in_parts_and_opens_at_its_first_finding(org, editor):
    await org.apply(id="style", steps=[{"match": furniture.HOUSE_STYLE}])
    paragraphs = [f"Paragraph {n} says {'little ' * 60}and ends." for n in range(300)] + [
        "Use best endeavours."
    ]
    path = await editor.process("style", "Long.docx", samples.word(*paragraphs))
    parts = [await editor.open(f"{path}?page={n}") for n in (1, 2, 3)]
    assert [
        text for part in parts for text in part.texts("//article//p[@dir][1][not(../@role)]|//article/p")
    ] == [
        *paragraphs[:-1],
        "Use best endeavours1.",
    ]
    assert (await editor.open(f"{path}?severity=info")).texts("//mark") == ["best endeavours"]
    assert (await editor.open(path)).texts("//mark") == ["best endeavours"]
    assert (await editor.open(f"{path}?page=99")).texts("//mark") == ["best endeavours"]


async def test_names_text_and_comments_stay_text(org, manager):
    annotations = [
        {"quote": quote, "comment": HOSTILE, "replacement": HOSTILE + "!"} for quote in (HOSTILE, "<b>")
    ]
    async with org.agent() as agent:
        job = await agent.submit(f"{HOSTILE}.docx", samples.word(HOSTILE), annotations=annotations)
        await agent.ended(job)
    listing, page = await manager.open("/jobs"), await manager.open(f"/jobs/{job}")
    assert documents(listing) == page.texts("//h1") == [f"{HOSTILE}.docx"]
    assert page.texts("//mark") == [HOSTILE]
    assert page.texts("//*[@class='comment']") == [HOSTILE, HOSTILE]
    assert "Not found in the document: <b>" in page.text
    assert not [*listing.html.xpath("//main//img"), *page.html.xpath("//main//img|//main//b")]


async def test_an_extraction_has_each_value_beside_its_evidence(org, editor):
    await org.apply(**furniture.ORDERS)
    path = await editor.process("orders", "Order.docx", samples.word("Order no. PO-7", "Total: £18.50"))
    page = await editor.open(path)
    assert page.texts("//tbody/tr") == [
        "Order number PO-7 Order no. PO-7 paragraph 1",
        "Total 18.5 Total: £18.50 paragraph 2",
        "Delivery date Not found",
    ]
    assert (await editor.http.get(f"{path}/download")).json()["extraction"]["order_number"] == "PO-7"


async def test_a_failure_shows_its_remedy(editor):
    path = await editor.process("review", "Cut.docx", samples.word()[:900])
    assert "Open it, save it again" in (await editor.open(path)).text
    assert "Open it, save it again" in (await editor.open("/jobs")).text
    assert (await editor.open(f"{path}/download")).status == 409


async def test_a_refused_submission_says_why(org, editor):
    await org.set(credits=0)
    for pipeline, code in [
        ("review", "credits_exhausted"),
        ("proofread", "model_not_configured"),
        ("docs", "unknown_tool"),
        ("absent", "forbidden"),
    ]:
        page = await editor.post("/", "submit", SCRIPTED, pipeline=pipeline, filename="a.docx")
        assert page.response.json()["error"]["code"] == code


async def test_editors_have_their_own_jobs_and_managers_their_organisations(server, org, manager, editor):
    theirs = (await manager.submit("review", "Theirs.docx"))["job_id"]
    own = (await editor.submit("comment", "Own.docx"))["job_id"]
    owner = (await org.store.jobs.get(theirs)).owner
    assert documents(await editor.open(f"/jobs?owner={owner}")) == ["Own.docx"]
    assert documents(await manager.open("/jobs")) == ["Own.docx", "Theirs.docx"]
    assert documents(await manager.open(f"/jobs?owner={owner}")) == ["Theirs.docx"]
    async with server.organisation() as other, member(other, "manager") as outsider:
        for person in (editor, outsider):
            for tail in ("", "/progress", "/download", "/picture"):
                assert (await person.open(f"/jobs/{theirs}{tail}")).status == 404
            assert (await person.post("/jobs", "cancel", job=theirs)).status == 404
    await (await manager.open(f"/jobs/{own}")).send("cancel")
    assert documents(await manager.open("/jobs?status=cancelled&pipeline=comment")) == ["Own.docx"]
    assert documents(await manager.open("/jobs?status=awaiting_upload")) == ["Theirs.docx"]
    assert f"Cancelled {own}" in (await manager.open("/organisation/audit")).text


async def test_the_list_pages_through_every_job_once(org, manager):
    assert "No jobs yet" in (await manager.open("/jobs")).text
    now = now_ms()
    for n in range(120):
        job = Job(
            f"job_{org.name}_{n:03}",
            org.name,
            "key",
            "review",
            "mcp",
            "document",
            str(n),
            now + n // 7,
            "awaiting_upload",
            "waiting",
            upload_by=now + 600_000,
        )
        await org.store.jobs.accept(job, 1000)
    seen, links = [], ["/jobs?pipeline=review"]
    while links:
        page = await manager.open(links[0])
        seen += documents(page)
        links = page.html.xpath("//a[.='Older']/@href")
    assert seen == [str(n) for n in reversed(range(120))]


async def test_a_review_shows_marks_and_a_table_inside_a_table(editor):
    inner = build.table(build.row("in", "side"))
    document = build.word(
        build.p("(hidden) may ", build.run("not", build.STRUCK), " use 20 m", build.run("2", build.RAISED)),
        build.table(build.row("left", build.cell(inner, build.p()))),
    )
    page = await editor.open(await editor.process("comment", "Lease.docx", document))
    assert page.texts("//article/p") == ["(hidden) may not use 20 m2"]
    assert (page.texts("//s"), page.texts("//sup"), page.texts("//*[@class='tag']")) == (["not"], ["2"], [])
    assert page.texts("//td//td") == ["in", "side"]


async def test_the_jobs_of_a_removed_pipeline_or_person_can_still_be_found_and_read(org, manager, editor):
    await org.apply(id="old", steps=[{"check": "all"}])
    path = await editor.process("old", "Supply.docx", furniture.agreement())
    await manager.process("review", "Other.docx", samples.word())
    await pipelines.remove(org.store, org.caller, "old")
    await users.remove(org.store, org.caller, editor.email)
    listing = await manager.open("/jobs")
    for words in ("old (removed)", "Someone removed"):
        [link] = listing.html.xpath("//details//a[starts-with(., $words)]/@href", words=words)
        assert documents(await manager.open(link)) == ["Supply.docx"]
    page = await manager.open(path)
    assert page.texts("//mark")
    assert "Dismiss" not in page.text
    for link in page.html.xpath("//main//header//a/@href"):
        assert (await manager.http.get(link)).status_code == 200


async def test_only_a_document_that_was_checked_has_a_green_result(org, editor):
    await org.apply(id="style", steps=[{"match": furniture.HOUSE_STYLE}])
    for pipeline, green in [("style", True), ("comment", False)]:
        page = await editor.open(await editor.process(pipeline, "Fine.docx", samples.word("All is well.")))
        assert bool(page.texts("//*[@class='notice success']")) == green


async def test_try_it_puts_first_what_works_and_invites_no_file_in_vain(editor):
    assert (await editor.open("/")).texts("//nav[@class='picker']/a")[:2] == ["review Review", "docs Chat"]
    for pipeline, words in [("comment", "has no steps"), ("invoice", "only e-invoices")]:
        page = await editor.open(f"/?pipeline={pipeline}")
        assert words in page.text
        assert not page.html.xpath("//*[@id='drop'][not(ancestor::details)]")


async def test_an_assistants_edits_are_listed_with_their_outcomes(org, manager):
    edits = [
        {"action": "insert", "after": "b1", "text": HOSTILE},
        {"action": "insert", "after": "b1", "cells": ["a"]},
        {"action": "accept", "all": True},
        {"action": "delete", "block": "b2"},
        {"action": "delete", "block": "b9"},
    ]
    async with org.agent() as agent:
        job = await agent.submit("Lease.docx", furniture.versions()[1], edits=edits)
    assert (await manager.open(await manager.ended(job))).texts("//tbody/tr") == [
        f"Insert text {HOSTILE} paragraph 1 Tracked",
        "Insert a row a paragraph 1 Not made The block is in no table, so it has no row.",
        "Accept all changes paragraph 1 Done",
        "Delete text Liability is not capped at the price. paragraph 2 Tracked",
        "Delete text Not made The document has no such place.",
    ]


async def test_a_batch_has_a_page_while_it_waits_and_once_it_is_cancelled(editor):
    names = [f"{n}.docx" for n in range(200)]
    receipt = (await editor.post("/", "submit", SCRIPTED, pipeline="review", filename=names)).response.json()
    assert [upload["filename"] for upload in receipt["uploads"]] == names
    page = await editor.open(f"/jobs/{receipt['job_id']}")
    assert documents(page) == names
    assert "carries on" not in page.text
    assert "This batch was cancelled." in (await page.send("cancel")).text
