"""What hurried people and their colleagues do to a form: press twice, edit at once, lose the session."""

import asyncio
import json

import pytest
from playwright.async_api import expect

from apostil.app.operations.admin import credentials, keys, pipelines, users
from apostil.storage.redis.connection import PREFIX
from tests.app.doors.console.people import PASSWORD, invitation, stranger
from tests.app.doors.console.test_browser import press, signed_in, tab  # noqa: F401
from tests.app.doors.console.test_pipelines import stored
from tests.app.doors.oauth.apps import registered, user
from tests.support import samples
from tests.support.browser import browser  # noqa: F401
from tests.support.libraries import page as library_page
from tests.support.libraries import sync


@pytest.fixture
async def slow(signed_in):  # noqa: F811
    """A signed-in tab on a slow network: each form reaches the server, and its answer takes a while."""

    async def delay(route):
        if route.request.method == "POST":
            answer = await route.fetch(max_redirects=0)
            await asyncio.sleep(0.3)
            await route.fulfill(response=answer)
        else:
            await route.continue_()

    await signed_in.route("**/*", delay)
    yield signed_in
    await signed_in.unroute_all(behavior="ignoreErrors")


async def press_twice(page, name):
    """As two slow clicks, which the browser does not count as a double one."""
    await page.get_by_role("button", name=name, exact=True).evaluate(
        "button => { button.click(); setTimeout(() => button.click(), 100) }"
    )


async def test_a_button_that_is_pressed_twice_acts_once(slow, org):
    await slow.goto("/keys/new")
    await slow.get_by_label("Name").fill("Desk")
    await press_twice(slow, "Create key")
    await expect(slow.get_by_text("Copy the key “Desk” now")).to_be_visible()
    await slow.goto("/library/access")
    await slow.get_by_label("Name for new credentials").fill("Indexer")
    await slow.get_by_role("button", name="Create", exact=True).dblclick()
    await expect(slow.get_by_text("Copy the secret of")).to_be_visible()
    made = [await each.listing(org.store, org.caller) for each in (keys, credentials)]
    assert list(map(len, made)) == [1, 1]

    await slow.goto("/pipelines/comment")
    await slow.get_by_label("Description", exact=True).fill("Mine")
    await press_twice(slow, "Save")
    await expect(slow.get_by_text("Saved.", exact=True)).to_be_visible()

    await slow.goto("/organisation/people/new")
    await slow.get_by_label("Email address").fill(f"twice-{org.name}@example.com")
    await press_twice(slow, "Create invitation")
    await slow.goto(await slow.locator(".once pre").inner_text())
    await slow.get_by_label("New password").fill(PASSWORD)
    await slow.get_by_label("The same again").fill(PASSWORD)
    await press_twice(slow, "Save and sign in")
    await expect(slow.get_by_role("heading", name="Try it")).to_be_visible()


async def test_a_draft_outlives_going_back_from_remove_and_an_ended_session(signed_in, org, manager):  # noqa: F811
    await signed_in.goto("/pipelines/comment")
    await signed_in.get_by_label("Description", exact=True).fill("Half an hour's work")
    await press(signed_in, "Remove")
    await press(signed_in, "Go back")
    leaving = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    assert await signed_in.evaluate(leaving)

    await manager.post("/sign-in", "leave")
    await press(signed_in, "Save")
    async with signed_in.expect_popup() as opening:
        await signed_in.get_by_role("link", name="Sign in in a new tab").click()
    other = await opening.value
    await other.get_by_label("Email address").fill(manager.email)
    await other.get_by_label("Password").fill(PASSWORD)
    await press(other, "Sign in")
    await expect(other.get_by_role("heading", name="Try it")).to_be_visible()
    await press(signed_in, "Save")
    await expect(signed_in.get_by_text("Saved.", exact=True)).to_be_visible()
    assert (await stored(org, "comment"))["description"] == "Half an hour's work"


async def test_a_new_key_stays_on_the_page_while_its_pipeline_is_exposed(signed_in, org):  # noqa: F811
    await org.apply(id="private", exposed=False)
    await signed_in.goto("/pipelines/private/connect")
    await signed_in.get_by_label("Name for a new key").fill("Desk")
    await press(signed_in, "Create a key")
    await expect(signed_in.get_by_text("is ready")).to_be_visible()
    await press(signed_in, "Expose it")
    await expect(signed_in.get_by_text("now active and exposed")).to_be_visible()
    assert await org.store.keys.identify(await signed_in.locator(".copyable pre").first.inner_text())
    assert (await stored(org, "private"))["exposed"]


async def test_allowing_a_key_says_what_else_it_opens(org, manager):
    key = await org.key("invoice", scopes=())
    assert "also opens invoice" in (await manager.open(f"/pipelines/review/connect?key={key['id']}")).text


async def test_a_stale_form_gives_back_nothing_that_was_taken_away(org, manager):
    key, person = await org.key("review", "invoice"), await invitation(org, "manager", ["legal"])
    await org.set(redirect_domains=["a.example"], allow_ips=["127.0.0.1", "203.0.113.7"])
    paths = (
        f"/keys/{key['id']}",
        f"/organisation/people/{person.id}",
        "/library/access",
        "/organisation/settings",
    )
    of_key, of_person, of_domains, of_settings = [await manager.open(path) for path in paths]
    await keys.update(org.store, org.caller, key["id"], "Renamed", [], ["review"])
    await users.update(org.store, org.caller, person.email, "reader", [])
    await org.set(redirect_domains=[], allow_ips=["127.0.0.1"])

    await of_key.send("save", pipelines=["review", "invoice", "comment"])
    await of_person.send("save", groups="sales")
    await of_domains.send("domains", redirect_domains="a.example b.example")
    await of_settings.send("save", allow_ips=of_settings.value("allow_ips") + "\n198.51.100.1")
    [key] = await keys.listing(org.store, org.caller)
    assert (key.name, key.scopes, key.pipelines) == ("Renamed", (), ("comment", "review"))
    person, settings = await org.store.users.get(person.id), await org.store.organisations.get(org.name)
    assert (person.role, person.groups) == ("reader", ("sales",))
    assert settings.redirect_domains == ("b.example",)
    assert settings.allow_ips == ("127.0.0.1/32", "198.51.100.1/32")


async def test_of_saves_at_one_instant_one_succeeds(org, editor):
    page = await editor.open("/pipelines/comment")
    answers = await asyncio.gather(*(page.send("save", description=f"No. {n}") for n in range(8)))
    [winner] = [n for n, answer in enumerate(answers) if answer.status == 200]
    assert (await stored(org, "comment"))["description"] == f"No. {winner}"


async def test_a_conflict_says_what_changed_until_it_is_settled(org, editor):
    page = await editor.open("/pipelines/comment")
    await org.apply(id="comment", description="Theirs")
    page = await (await page.send("save", description="Mine")).send("rearrange add match")
    assert "+ description: Theirs" in page.texts("//ins")
    await org.apply(id="comment", description="Theirs again")
    page = await (await page.send("rearrange remove step 0")).send("yaml")
    assert "+ description: Theirs again" in page.texts("//ins")
    await pipelines.remove(org.store, org.caller, "comment")
    page = await page.send("save")
    assert (page.status, "Someone removed this pipeline" in page.text) == (409, True)
    await page.send("save")
    assert (await stored(org, "comment"))["description"] == "Mine"


async def test_an_unfinished_draft_returns_from_yaml_and_its_mistakes_name_their_fields(editor):
    page = await (await editor.open("/pipelines/review")).send("rearrange add review")
    page = await page.send("rearrange add match")
    page = await page.send("yaml", {"steps.1.pattern": "(open", "steps.1.expression": "on"})
    page = await page.send("form")
    shown = [page.value(f"steps.{name}") for name in ("0.instructions", "1.pattern", "1.comment")]
    assert (page.status, shown) == (200, ["", "(open", ""])
    assert (await page.send("save")).texts("//*[@role='alert']//li") == [
        "Step 1, Instructions: must not be empty.",
        "Step 2, Comment: must not be empty.",
    ]
    unknown = await (await page.send("yaml")).send("form", yaml="id: review\nsteps: [{match: {patern: a}}]")
    assert (unknown.status, "patern" in unknown.value("yaml")) == (400, True)


async def test_a_description_that_is_cut_says_where(editor):
    page = await (await editor.open("/pipelines/comment")).send(
        "save", tool_description="é" * 398 + " endless"
    )
    assert "é end”. Shorten the tool description." in page.text


async def test_a_retention_that_deletes_asks_first_with_the_count(org, manager):
    await manager.process("review", "One.docx", samples.word())
    page = await (await manager.open("/organisation/settings")).send(
        "save", retention_days="0", link_ttl="90"
    )
    assert "deletes 1 job with all files, and 0 chat messages" in page.text
    page = await page.send("save")
    assert (page.status, (await org.show())["retention_days"]) == (409, 7)
    await page.send("save", confirmed="0")
    told = "Link lifetime: 90 minutes (was 60 minutes) · Retention: 0 days (was 7 days)"
    assert told in (await manager.open("/organisation/audit")).text


async def test_a_new_password_works_at_once_after_too_many_guesses(server, org):
    email = await user(org)
    async with stranger(server) as person:
        statuses = [(await person.sign_in(email, "a wrong guess")).status for _ in range(6)]
        assert statuses == [401] * 5 + [429]
        link = (await users.invite(org.store, org.caller, email, server.url)).link
        await (await person.open(link)).send("accept", password="a new password", again="a new password")
        assert (await person.sign_in(email, "a new password")).status == 200


async def test_open_invitations_are_shown_and_cancelled(org, manager):
    invited = await invitation(org, "reader")
    page = await manager.open("/organisation/people")
    assert f"{invited.email} Invited, until" in page.text
    page = await manager.post(f"/organisation/people/{invited.id}", "uninvite")
    assert f"{invited.email} Has no password" in page.text
    assert (await manager.open(invited.link)).status == 404


async def test_the_groups_that_pages_name_are_offered(org, manager, tmp_path):
    await sync(org, tmp_path, {"deal.md": library_page("Secret.", groups="[Mergers]")})
    page = await manager.open("/organisation/people/new")
    assert [group.lower() for group in page.html.xpath("//*[@name='group']/@value")] == ["mergers"]


async def test_people_end_their_own_connections_and_managers_anyones(server, org, manager, editor):
    async with registered(server, client_name="Notes") as app:
        first, second = [await app.tokens(editor.email) for _ in range(2)]
        of_manager = await app.tokens(manager.email, resource=server.endpoint("review"))
        await app.allow(editor.email)  # its code is never used
        assert (await editor.open("/account/apps")).texts("//td[@data-label='May use']") == [
            "The library"
        ] * 2
        assert (await manager.open("/account/apps")).texts("//td[@data-label='May use']") == [
            "Pipeline review"
        ]
        listed = {row["id"]: row["email"] for row in server.cli("apps", "list", "--org", org.name)}
        [managers] = [id_ for id_, email in listed.items() if email == manager.email]
        assert (await editor.post("/account/apps", "end", connection=managers)).status == 404
        server.cli("apps", "revoke", managers, "--org", org.name)
        assert (await app.refresh(of_manager)).status_code == 400
        await (await editor.open("/account/apps")).send("end")
        assert sorted([await app.status(first), await app.status(second)]) == [200, 401]
        assert "No app is connected" in (await (await manager.open("/organisation/apps")).send("end")).text
        assert [await app.status(first), await app.status(second)] == [401, 401]


async def test_connections_of_version_1_are_listed(server, org, editor):
    async with registered(server, client_name="Notes") as app:
        await app.tokens(editor.email)
    person = await org.store.users.by_email(editor.email)
    [(grant, _)] = await org.store.grants.of_user(person.id)
    name = f"{PREFIX}oauth:grant:{grant.id}"
    record = json.loads(await org.store.redis.get(name))
    del record["scopes"], record["consent"]["client_name"], record["consent"]["given"]
    await org.store.redis.set(name, json.dumps(record), keepttl=True)
    await org.store.redis.delete(f"{PREFIX}oauth:connections:{person.id}")
    await org.store.grants.migrate()
    assert "Notes" in (await editor.open("/account/apps")).text
