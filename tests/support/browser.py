"""Headless Chromium for tests of pages. Import the `browser` and `tab` fixtures into a test module."""

from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright

from tests.support import needs

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@asynccontextmanager
async def chromium():
    program = needs.program("chromium")
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=program, args=_FLAGS) as started,
    ):
        yield started


@asynccontextmanager
async def new_tab(browser, **options):
    """A page with cookies of its own. A script error or a breach of the content security policy fails it."""
    faults = []
    async with await browser.new_context(**options) as context:
        context.set_default_timeout(60_000)
        page = await context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        yield page
    assert not faults


@pytest.fixture(scope="module")
async def browser():
    async with chromium() as started:
        yield started


@pytest.fixture
async def tab(browser):
    async with new_tab(browser) as page:
        yield page


async def serious_faults(page):
    """What axe-core finds serious or critical on the page as it stands."""
    axe = needs.TOOLS / "node_modules" / "axe-core" / "axe.min.js"
    if not axe.exists():
        pytest.skip("axe-core is not installed; .ci/run installs it")
    if not await page.evaluate("'axe' in window"):
        await page.evaluate(axe.read_text())
    # Its preloading fetches the stylesheets again, which the page's policy may not allow.
    found = await page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")
    return [
        f"{violation['id']}: {node['html'][:200]}"
        for violation in found["violations"]
        if violation["impact"] in {"serious", "critical"}
        for node in violation["nodes"]
    ]
