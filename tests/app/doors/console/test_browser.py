"""The console in Chromium, on a server of its own: one that is started for the first time, with a model."""

import json
import re
import shlex
import threading
import zipfile
from base64 import b64decode
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from playwright.async_api import expect

from tests.app.doors.console import furniture
from tests.app.doors.console.people import PASSWORD, member
from tests.support import samples
from tests.support.browser import browser, new_tab, serious_faults  # noqa: F401
from tests.support.deployment import Deployment, connect
from tests.support.stand_ins.model import KEY, Reply, StandIn, finding, findings

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def model():
    with StandIn("Three months [1].") as stand_in:
        yield stand_in


@pytest.fixture(scope="module")
def server(model):
    settings = {"model": "openai:stand-in", "model_base_url": model.url("openai"), "model_api_key": KEY}
    with Deployment(**settings, price_input=300) as deployment:
        deployment.serve("--workers", 1)
        yield deployment


@pytest.fixture
async def tab(browser, server):  # noqa: F811
    async with new_tab(
        browser, base_url=server.url, permissions=["clipboard-read", "clipboard-write"]
    ) as page:
        yield page


@pytest.fixture
async def signed_in(tab, server, manager):
    await tab.context.add_cookies(
        [{"name": "apostil", "value": manager.http.cookies["apostil"], "url": server.url}]
    )
    return tab


def file(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


async def press(tab, name):
    await tab.get_by_role("button", name=name, exact=True).click()


async def follow(tab, name):
    await tab.get_by_role("link", name=name, exact=True).first.click()
    await tab.wait_for_load_state()


async def copied(tab, name):
    await press(tab, f"Copy {name}")
    await expect(tab.get_by_role("button", name=f"Copied {name}")).to_be_visible()
    return await tab.evaluate("navigator.clipboard.readText()")


async def test_from_the_first_link_to_a_reviewed_file_and_a_connected_assistant(server, tab):
    await tab.goto(re.search(r"\S+/invitations/\S+", server.printed)[0])
    await tab.get_by_label("Email address").fill("legal@example.com")
    await tab.get_by_label("New password").fill(PASSWORD)
    await tab.get_by_label("The same again").fill(PASSWORD)
    await press(tab, "Create the account")
    await tab.get_by_text("legal@example.com").click()
    await press(tab, "Sign out")
    await tab.get_by_label("Email address").fill("legal@example.com")
    await tab.get_by_label("Password").fill(PASSWORD)
    await tab.keyboard.press("Enter")

    await follow(tab, "Pipelines")
    await follow(tab, "New pipeline")
    await tab.get_by_label("Name", exact=True).fill("Supplier contracts")
    await press(tab, "Create pipeline")
    await tab.get_by_label("Exposed as MCP server").check()
    await press(tab, "Add a wording rule")
    await expect(tab.get_by_label("Look for")).to_be_focused()
    await tab.keyboard.type("best endeavours")
    await tab.keyboard.press("Tab")
    await tab.keyboard.type("reasonable endeavours\n")
    await expect(tab.get_by_label("Comment", exact=True)).to_have_attribute("aria-invalid", "true")
    await tab.get_by_label("Comment", exact=True).fill("House style.")
    await press(tab, "Save")
    await expect(tab.get_by_text("Saved.", exact=True)).to_be_visible()

    await follow(tab, "Keys")
    await follow(tab, "New key")
    await expect(tab.get_by_label("MCP")).not_to_be_checked()
    await tab.get_by_label("Name").fill("Contracts desk")
    await tab.get_by_label("supplier-contracts").check()
    await press(tab, "Create key")
    await tab.wait_for_url("/keys")
    secret = await copied(tab, "the key")
    await follow(tab, "supplier-contracts")
    await expect(tab.get_by_text("This key lacks the MCP scope.")).to_be_visible()
    await press(tab, "Allow this key")
    await tab.wait_for_url("**done=saved")
    await tab.get_by_label("Paste the key").fill(f"{secret}x")
    await expect(tab.get_by_text("does not look like the chosen key")).to_be_visible()
    await tab.get_by_label("Paste the key").fill(f" {secret} ")
    *_, url, _, header = shlex.split(await copied(tab, "the configuration for Claude Code"))
    async with connect(url, header.removeprefix("Authorization: Bearer ")) as agent:
        _, copy = await agent.process("By MCP.docx", furniture.agreement())
    assert any("House style." in comment for comment in samples.comments(copy))
    vscode, cursor = await tab.locator("#setups a.button").evaluate_all(
        "links => links.map(link => link.href)"
    )
    for installed in (
        unquote(urlsplit(vscode).query),
        b64decode(parse_qs(urlsplit(cursor).query)["config"][0]),
    ):
        assert json.loads(installed)["headers"] == {"Authorization": f"Bearer {secret}"}

    await tab.get_by_role("main").get_by_role("link", name="Try it").click()
    await tab.wait_for_url("/?pipeline=supplier-contracts")
    await tab.set_input_files("#file", file("Supply agreement.docx", furniture.agreement()))
    words, note = tab.locator("mark", has_text="best endeavours"), tab.get_by_role("note").first
    await expect(note).to_contain_text("House style.")
    at, beside = await words.bounding_box(), await note.bounding_box()
    assert beside["x"] > at["x"] + at["width"]
    assert abs(beside["y"] - at["y"]) < 30
    await tab.wait_for_load_state()
    await press(tab, "Next finding")
    await expect(words).to_have_class(re.compile("lit"))
    await follow(tab, "2 errors")
    await expect(tab.locator("mark")).to_have_count(2)
    async with tab.expect_download() as starting:
        await tab.get_by_role("link", name="Download the copy").click()
    download = await starting.value
    assert download.suggested_filename == "Supply agreement.annotated.docx"
    assert samples.comments((await download.path()).read_bytes()) == samples.comments(copy)


async def test_progress_is_shown_until_the_review_arrives(signed_in, model):
    tab, held = signed_in, threading.Event()
    model.scripts = [Reply(findings(finding("the the", "Doubled.")), until=held)]
    await tab.goto("/?pipeline=proofread")
    await tab.set_input_files("#file", file("Empty.docx", b""))
    await expect(tab.get_by_role("alert")).to_contain_text("Empty.docx is empty")
    await tab.get_by_text("First add instructions").click()
    await tab.get_by_label("Instructions for this document").fill("We act for the buyer.")
    await tab.set_input_files("#supporting", file("Playbook.docx", samples.word("Never concede interest.")))
    dropped = await tab.evaluate_handle(
        "bytes => { const held = new DataTransfer();"
        "held.items.add(new File([new Uint8Array(bytes)], 'A.docx')); return held }",
        list(samples.word()),
    )
    await tab.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
    await expect(tab.locator("#stage")).to_contain_text("Review")
    assert 0 < await tab.locator("progress").evaluate("bar => bar.value") < 1
    held.set()
    await expect(tab.locator("mark")).to_have_text("the the")
    asked = len(model.requests)
    await press(tab, "Dismiss finding 1")
    async with tab.expect_download() as starting:
        await press(tab, "Download with those kept")
    copy = zipfile.ZipFile(await (await starting.value).path())
    assert ("word/comments.xml" in copy.namelist(), len(model.requests)) == (False, asked)
    assert "We act for the buyer." in model.requests[-1].system
    assert "Never concede interest." in model.requests[-1].section("supporting-document")


async def test_the_list_of_jobs_is_live_and_keeps_the_keyboards_place(signed_in, manager):
    tab, first = signed_in, await manager.submit("review", "First.docx")
    await tab.goto("/jobs")
    await tab.get_by_role("link", name="First.docx").focus()
    await manager.http.put(first["uploads"][0]["url"], content=samples.word())
    await manager.submit("review", "Second.docx")
    await expect(tab.get_by_role("row", name="First.docx")).to_contain_text("Done")
    await expect(tab.get_by_role("link", name="First.docx")).to_be_focused()
    await press(tab, "Cancel Second.docx")
    await press(tab, "Cancel the job")
    await expect(tab.get_by_role("row", name="Second.docx")).to_contain_text("Cancelled")


async def test_next_finding_goes_on_into_the_next_part(signed_in, org, manager):
    await org.apply(id="style", steps=[{"match": furniture.HOUSE_STYLE}])
    document = samples.word(*["Use best endeavours.", "Nothing is wrong here. " * 2500, "Nor here."] * 2)
    await signed_in.goto(await manager.process("style", "Long.docx", document))
    for button, number in [("Next finding", 1), ("Next finding", 2), ("Previous finding", 1)]:
        await signed_in.get_by_role("button", name=button).press("Enter")
        await expect(signed_in.locator(".note.current")).to_have_id(f"finding-{number}")
        await expect(signed_in.get_by_role("button", name=button)).to_be_focused()


async def test_revoking_asks_first(signed_in, org):
    tab, key = signed_in, await org.key("review")
    await tab.goto("/keys")
    await press(tab, "Revoke test")
    await tab.keyboard.press("Escape")
    await press(tab, "Revoke test")
    assert await org.store.keys.identify(key["key"])
    await press(tab, "Revoke")
    await expect(tab.get_by_role("row", name="test")).to_contain_text("Revoked")


async def test_a_conversation_goes_on_and_links_its_sources(signed_in, org, model, tmp_path):
    tab, model.scripts = (
        signed_in,
        ["**Three** months [1]. <img src=x> ![a](/x.png) [b](javascript:alert(1))"],
    )
    await furniture.shelve(org, tmp_path)
    await org.set(credits=2)
    await tab.goto("/?pipeline=docs")
    for count, question in enumerate(["How long is a notice period?", "And the notice for a lease?"], 1):
        await tab.get_by_label("Your question").fill(question)
        await tab.keyboard.press("Enter")
        await expect(tab.locator(".answer strong")).to_have_count(count)
    assert "How long is a notice period?" in model.requests[-1].turns[0]
    assert await tab.locator(".answer img, .prose a").count() == 0
    await expect(tab.locator(".answer a").first).to_have_attribute(
        "href", re.compile("^/library/pages/guides/style.md")
    )
    await tab.reload()
    await expect(tab.locator(".question")).to_have_text(
        ["How long is a notice period?", "And the notice for a lease?"]
    )
    assert await tab.locator(".answer a").count() > 0
    await tab.get_by_label("Your question").fill("And a third?")
    await press(tab, "Ask")
    await expect(tab.get_by_role("alert")).to_contain_text("no credits left")
    await expect(tab.get_by_label("Your question")).to_have_value("And a third?")


async def test_readers_find_and_read_only_the_pages_of_their_groups(org, manager, tmp_path):
    await furniture.shelve(org, tmp_path)
    async with member(org, "reader") as reader, member(org, "reader", ["partners"]) as partner:
        for person, sees in [(reader, False), (partner, True), (manager, True)]:
            assert ("Fee scales" in (await person.open("/library")).text) == sees
            assert ("guides/fees.md" in (await person.open("/library?q=notice")).text) == sees
            assert (await person.open("/library/pages/guides/fees.md")).status == (200 if sees else 404)
        page = await reader.open("/library/pages/welcome.md")
        assert page.texts("//article") == ["Start with the house style."]
        assert (await reader.open(page.html.xpath("//article//a/@href")[0])).texts("//h1") == ["House style"]


async def test_every_page_is_accessible_in_light_and_dark_and_fits_a_phone(signed_in, org, manager, tmp_path):
    tab, faults = signed_in, {}

    async def examine(name):
        await tab.wait_for_load_state()
        await tab.locator("details:not(.menu, [name])").evaluate_all(
            "all => all.forEach(one => one.open = true)"
        )
        for scheme, width in [("light", 1280), ("dark", 360)]:
            await tab.emulate_media(color_scheme=scheme)
            await tab.set_viewport_size({"width": width, "height": 800})
            too_wide = await tab.evaluate("document.documentElement.scrollWidth") > width
            faults[name, scheme] = await serious_faults(tab) + ["too wide"] * too_wide

    for name, path in (await furniture.furnish(org, manager, tmp_path)).items():
        await tab.goto(path)
        await examine(name)
    for path, label, text, button, result in [
        ("/keys/new", "Name", "Desk", "Create key", ".once"),
        ("/organisation/settings", "Allowed addresses", "office", "Save", ".mistake"),
        ("/pipelines/docs", "Instructions", "Be brief.", "Edit as YAML", "#yaml"),
        ("/?pipeline=docs", "Your question", "What notice is given?", "Ask", ".answer"),
    ]:
        await tab.goto(path)
        await tab.get_by_label(label).fill(text)
        await press(tab, button)
        await tab.wait_for_selector(result)
        await examine(button)
    assert {where: found for where, found in faults.items() if found} == {}
