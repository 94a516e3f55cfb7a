"""Finishing a review, comparing, cleaning and batches, in Chromium."""

import asyncio
import io
import zipfile

import openpyxl
from PIL import Image
from playwright.async_api import expect

from apostil.app.operations.admin import pipelines
from tests.app.doors.console import furniture
from tests.app.doors.console.test_browser import file, follow, press, signed_in, tab  # noqa: F401
from tests.support import samples
from tests.support.browser import browser, serious_faults  # noqa: F401

FILLER = "Nothing is wrong here. "


async def downloaded(page, role, name):
    async with page.expect_download() as starting:
        await page.get_by_role(role, name=name).click()
    return (await (await starting.value).path()).read_bytes()


async def test_dismissed_findings_stay_out_of_the_copy_across_filters(signed_in, org, manager):  # noqa: F811
    page = signed_in
    await org.apply(id="style", steps=[{"match": furniture.HOUSE_STYLE}, {"check": "spelling"}])
    document = samples.word(
        "Use best endeavours.", "We recieve it.", "Again best endeavours.", "It is seperate."
    )
    await page.goto(await manager.process("style", "Terms.docx", document))
    await page.locator("#finding-1").get_by_role("button", name="Dismiss all 2 like it").click()
    await follow(page, "4 findings")
    await press(page, "Dismiss finding 2")
    await press(page, "Keep finding 3")
    await press(page, "Always accept “recieve” in style")
    await expect(page.get_by_text("From now on, style accepts “recieve”.")).to_be_visible()
    assert (await pipelines.show(org.store, org.caller, "style")).accept_words == ["recieve"]
    assert await serious_faults(page) == []
    await page.goto(f"{page.url}?rule=spelling")
    await expect(page.locator("#kept")).to_contain_text("2 of 4 findings kept")
    await expect(page.get_by_role("link", name="Download the copy")).to_be_hidden()
    house_style, spelling = samples.comments(await downloaded(page, "button", "Download with those kept"))
    assert house_style.startswith("House style")
    assert "seperate" in spelling


async def test_a_finding_and_its_words_are_in_sight_on_a_phone(signed_in, org, manager):  # noqa: F811
    page = signed_in
    await org.apply(id="style", steps=[{"match": furniture.HOUSE_STYLE}])
    document = samples.word(*[f"{FILLER * 99}Use best endeavours. {FILLER * 99}"] * 3)
    await page.set_viewport_size({"width": 360, "height": 640})
    await page.goto(f"{await manager.process('style', 'Long.docx', document)}?rule=house-style")
    for number in (1, 2, 3):
        await expect(page.locator(f"mark[data-findings='{number}']")).to_be_in_viewport(ratio=1)
        await expect(page.locator(f"#finding-{number}")).to_be_in_viewport(ratio=1)
        await page.keyboard.press("Enter")


async def test_a_pdf_opens_at_the_page_with_its_highlight(signed_in, manager):  # noqa: F811
    page = signed_in
    await page.goto(await manager.process("review", "Terms.pdf", furniture.printed(12)))
    await press(page, "Next finding")
    picture = page.get_by_role("img", name="Page 12, with 1 finding")
    await picture.evaluate("picture => picture.decode()")
    await expect(picture).to_be_in_viewport()
    await expect(page.get_by_role("note")).to_be_in_viewport()
    drawn = Image.open(io.BytesIO((await manager.http.get(await picture.get_attribute("src"))).content))
    assert any(red - blue > 80 for _, (red, _, blue) in drawn.convert("RGB").getcolors(2**24))
    await follow(page, "Text")
    await expect(page.locator("mark")).to_have_text("recieve")


async def test_a_comparison_leads_with_what_is_not_tracked(signed_in):  # noqa: F811
    page, (old, new) = signed_in, furniture.versions()
    await page.goto("/compare")
    await page.get_by_label("Older version").set_input_files(file("Sent.docx", old))
    await page.get_by_label("Newer version").set_input_files(file("Returned.docx", new))
    await press(page, "Compare")
    await expect(page.locator("h2.apart")).to_have_text(["Not tracked (1)", "Tracked (1)"])
    await expect(page.locator("ins")).to_have_text(["not", "60"])
    redline = zipfile.ZipFile(io.BytesIO(await downloaded(page, "link", "Download the compared copy")))
    assert redline.read("word/document.xml").count(b"<w:ins ") == 2


async def test_a_clean_copy_waits_for_a_choice_on_tracked_changes(signed_in):  # noqa: F811
    page = signed_in
    await page.goto("/clean")
    await page.set_input_files("#file", file("Returned.docx", furniture.versions()[1]))
    await press(page, "Reject the changes")
    await expect(page.get_by_role("row", name="Tracked change 1")).to_be_visible()
    copy = zipfile.ZipFile(io.BytesIO(await downloaded(page, "link", "Download the clean copy")))
    assert b"Legal" not in (text := copy.read("word/document.xml"))
    assert b">30<" in text


async def test_many_files_give_a_table_and_a_zip(signed_in):  # noqa: F811
    page = signed_in
    await page.goto("/")
    files = {"A.docx": samples.word("We recieve it."), "Notes.txt": b"Notes", "B.pdf": furniture.printed()}
    await page.set_input_files("#file", [file(*pair) for pair in files.items()])
    table = openpyxl.load_workbook(io.BytesIO(await downloaded(page, "link", "Download the table")))
    assert [cell.value for cell in table["Findings"]["A"][1:]] == ["A.docx", "B.pdf"]
    copies = zipfile.ZipFile(io.BytesIO(await downloaded(page, "link", "Download the copies")))
    assert copies.namelist() == ["A.annotated.docx", "B.annotated.pdf"]
    await expect(page.get_by_role("row", name="Notes.txt")).to_contain_text("It cost no credit.")
    await follow(page, "A.docx")
    await expect(page.locator("mark")).to_have_text("recieve")


async def test_a_file_that_cannot_be_read_or_never_arrives_costs_nothing(signed_in, org):  # noqa: F811
    page = signed_in
    await org.set(credits=1)
    await page.goto("/")
    await page.set_input_files("#file", file("Notes.txt", b"Notes"))
    await expect(page.get_by_role("alert")).to_contain_text("Notes.txt was not sent.")
    locked = b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")
    await page.set_input_files("#file", file("Locked.docx", locked))
    await expect(page.get_by_text("It cost no credit.")).to_be_visible()

    await page.goto("/")
    await page.route("**/uploads/**", lambda route: None)  # the upload hangs
    await page.get_by_role("heading", name="Try it").click()  # a browser warns only someone who has acted
    async with page.expect_request("**/uploads/**"):
        await page.set_input_files("#file", file("Left.docx", samples.word()))
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), asyncio.ensure_future(dialog.accept())))
    await follow(page, "Jobs")
    await expect(page.get_by_role("row", name="Left.docx")).to_contain_text("Cancelled")
    assert asked == ["beforeunload"]
    assert (await org.show())["credits"] == 1


async def test_no_row_moves_under_the_pointer_and_cancel_asks_by_name(signed_in, org, manager):  # noqa: F811
    page, first = signed_in, await manager.submit("review", "First.docx")
    await manager.submit("review", "Second.docx")
    await page.goto("/jobs")
    cancel = page.get_by_role("button", name="Cancel Second.docx")
    await cancel.hover()
    before = await cancel.bounding_box()
    third = await manager.submit("review", "Third.docx")
    await org.store.jobs.cancel(first["job_id"])
    await expect(page.get_by_role("row", name="First.docx")).to_contain_text("Cancelled")
    assert await cancel.bounding_box() == before
    await cancel.dblclick()
    await expect(page.get_by_role("dialog")).to_contain_text("Second.docx")
    await press(page, "Cancel the job")
    await expect(page.get_by_role("row", name="Second.docx")).to_contain_text("Cancelled")
    assert (await org.store.jobs.get(third["job_id"])).status == "awaiting_upload"
