"""The library's pages as a person reads them, and the links that lead into them."""

import pytest
from playwright.async_api import expect

from tests.app.doors.console.test_browser import press, signed_in, tab  # noqa: F401
from tests.support.browser import browser  # noqa: F401
from tests.support.libraries import sync

FILLER = "Nothing of note is said here.\n\n" * 60
PAGES = {
    "guides/leave.md": (
        f"# Leave\n\nSee [pay](../pay#sick-pay-2027), [below](#own) and [the rates](/rates.md#last).\n\n"
        f"## Example\n\n{FILLER}## Example\n\nA sabbatical lasts a year. Ask [payroll](../pay.mdx).\n\n"
        f"{FILLER}## Forms {{#own}}\n\nUse <your name>, 10<sup>6</sup> and `<br>`.\n\n"
        f"<!-- page 2 -->\n\n{FILLER}"
    ),
    "pay.mdx": (
        'import { Card } from "/snippets/card.mdx"\n\n{/* not for readers */}\n\n'
        '<Card\n  title="Pay day" icon={"a > b"}>\n    Salaries are paid <Badge>monthly</Badge>.\n</Card>\n\n'
        f"```html\n<Card>kept</Card>\n```\n\n{FILLER}## Sick pay: 2027\n\nIn full.\n\n{FILLER}"
    ),
    "rates.md": "| Grade | Rate |\n|---|---|\n" + f"| {'x' * 200} | 1 |\n" * 1000 + "\n## Last\n\nThe end.\n",
}


@pytest.fixture
async def pages(org, tmp_path):
    await sync(org, tmp_path, PAGES)


async def test_pages_show_no_markup_and_lose_no_words(pages, editor):
    leave, pay = [await editor.open(f"/library/pages/{path}") for path in ("guides/leave.md", "pay")]
    assert "Forms Use <your name>, 106 and <br>. Page 2 Nothing" in leave.text
    assert leave.texts("//sup") == ["6"]
    assert pay.texts("//article")[0].startswith(
        "Pay day Salaries are paid monthly. <Card>kept</Card> Nothing"
    )


async def test_a_table_that_runs_over_parts_keeps_its_header_and_every_row(pages, editor):
    parts = [await editor.open(f"/library/pages/rates.md?page={number}") for number in (1, 2)]
    assert [part.texts("//article//th") for part in parts] == [["Grade", "Rate"]] * 2
    assert sum(len(part.texts("//article//tbody/tr")) for part in parts) == 1000


async def test_hits_sources_and_links_reach_their_section(pages, signed_in):  # noqa: F811
    for link, heading in [("pay", "#sick-pay-2027"), ("below", "#own"), ("the rates", "#last")]:
        await signed_in.goto("/library/pages/guides/leave.md")
        await signed_in.get_by_role("link", name=link, exact=True).click()
        await expect(signed_in.locator(heading)).to_be_in_viewport()
    await signed_in.goto("/library?q=sabbatical")
    await signed_in.get_by_role("link", name="Example").click()
    await expect(signed_in.get_by_text("A sabbatical lasts")).to_be_in_viewport()

    await signed_in.goto("/?pipeline=docs")
    await signed_in.get_by_label("Your question").fill("sabbatical")
    await press(signed_in, "Ask")
    await expect(signed_in.get_by_role("link", name="payroll")).to_have_attribute(
        "href", "/library/pages/pay.mdx"
    )
    await signed_in.goto(
        await signed_in.get_by_label("Sources").get_by_role("link").first.get_attribute("href")
    )
    assert signed_in.url.endswith("#example-1")


async def test_a_person_is_not_shown_words_meant_for_programs(signed_in, manager):  # noqa: F811
    for path, words in [
        ("/files/jobs/job_0/copy/expired/a.docx", "ask your assistant"),
        ("/nowhere", "nothing at this address"),
        ("/library/pages/gone.md", "no such page"),
    ]:
        await signed_in.goto(path)
        await expect(signed_in.get_by_role("main")).to_contain_text(words)
    page = await manager.post("/", "ask", pipeline="docs", message="And?", conversation_id="conv_gone")
    assert "Choose Start afresh" in page.text
