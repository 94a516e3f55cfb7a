import re

import httpx
import pytest

from apostil.app.operations.admin import users
from tests.app.doors.console.people import PASSWORD, SCRIPTED, invitation, member, stranger
from tests.support.deployment import Deployment

NEW_PASSWORD = "quite another set of words"


async def signed_in(person):
    return not (await person.open("/account")).path.startswith("/sign-in")


async def test_a_stranger_signs_in_and_arrives_where_they_were_going(server, editor):
    async with stranger(server) as person:
        page = await person.open("/jobs?status=failed")
        before = person.http.cookies["apostil"]
        page = await page.send("enter", email=editor.email.upper(), password="not the password")
        assert (page.status, page.value("email"), page.value("password")) == (401, editor.email.upper(), "")
        assert "The email address or the password is wrong." in page.text
        page = await page.send("enter", password=PASSWORD)
        assert (page.status, page.path) == (200, "/jobs?status=failed")
        assert person.http.cookies["apostil"] != before


async def test_signing_in_leads_only_to_this_server(server, editor):
    async with stranger(server) as person:
        person.http.follow_redirects = False
        for target in [
            "//example.com",
            "https://example.com",
            "/\\example.com",
            "/\t/example.com",
            "javascript:1",
        ]:
            page = await person.sign_in(editor.email, at=httpx.URL("/sign-in", params={"next": target}))
            assert page.response.headers["location"] == "/", target


async def test_the_cookie_is_hidden_from_scripts_and_stored_only_as_a_hash(server, org, editor):
    cookie = httpx.get(f"{server.url}/sign-in", trust_env=False).headers["set-cookie"].lower()
    assert ("httponly" in cookie, "samesite=lax" in cookie, "secure" in cookie) == (True, True, False)
    names = [name async for name in org.store.redis.scan_iter("apostil:session:*", 10_000)]
    assert names
    assert editor.http.cookies["apostil"] not in str([names, await org.store.redis.mget(names)])


def test_behind_https_the_cookie_is_secure_and_bound_to_the_host():
    with Deployment(public_url="https://apostil.example") as deployment:
        deployment.serve("--workers", 0)
        cookie = httpx.get(f"{deployment.url}/sign-in", trust_env=False).headers["set-cookie"]
    assert cookie.startswith("__Host-apostil=")
    assert "Secure" in cookie


async def test_signing_out_ends_the_session_on_the_server(editor):
    secret = editor.http.cookies["apostil"]
    assert "You are signed out." in (await (await editor.open("/")).send("leave")).text
    editor.http.cookies.clear()
    response = await editor.http.get("/jobs", headers=SCRIPTED | {"Cookie": f"apostil={secret}"})
    assert response.status_code == 401


async def test_a_change_of_password_ends_every_other_session(server, editor):
    async with stranger(server) as elsewhere:
        await elsewhere.sign_in(editor.email)
        page = await editor.open("/account")
        change = {"current": PASSWORD, "password": NEW_PASSWORD, "again": NEW_PASSWORD}
        assert "not your current" in (await page.send("password", change, current="a guess")).mistake(
            "current"
        )
        assert "differ" in (await page.send("password", change, again="a slip")).mistake("again")
        assert await signed_in(elsewhere)
        assert "Your password is changed" in (await page.send("password", change)).text
        assert (await signed_in(editor), await signed_in(elsewhere)) == (True, False)
        assert (await elsewhere.sign_in(editor.email, NEW_PASSWORD)).path == "/"


async def test_a_password_set_by_a_new_link_ends_the_old_sessions(server, org, editor):
    link = (await users.invite(org.store, org.caller, editor.email, server.url)).link
    async with stranger(server) as elsewhere:
        await (await elsewhere.open(link)).send("accept", password=NEW_PASSWORD, again=NEW_PASSWORD)
        assert (await signed_in(editor), await signed_in(elsewhere)) == (False, True)


async def test_role_firewall_and_removal_count_from_the_next_request(org, editor):
    await users.update(org.store, org.caller, editor.email, "reader", None)
    assert (await editor.open("/pipelines")).status == 403
    await org.set(allow_ips=["203.0.113.0/24"])
    page = await editor.open("/library")
    assert (page.status, "firewall" in page.text) == (403, True)
    await org.set(allow_ips=[])
    assert (await editor.open("/library")).status == 200
    await users.remove(org.store, org.caller, editor.email)
    assert not await signed_in(editor)


async def test_an_invitation_works_once_and_stays_out_of_referrers_and_logs(server, org):
    link = (await invitation(org, "reader")).link
    async with stranger(server) as person:
        page = await person.open(link)
        assert page.response.headers["referrer-policy"] == "strict-origin"
        assert "between 10 and" in (await page.send("accept", password="short", again="short")).mistake(
            "password"
        )
        assert (await page.send("accept", password=PASSWORD, again=PASSWORD)).path == "/library"
        assert (await person.open(link)).status == 404
    assert link.rpartition("/")[2] not in server.log


async def test_no_form_works_without_its_token_or_from_another_site(server, org, manager, editor):
    before = await org.show()
    paths = [
        "/sign-in",
        "/invitations/x",
        "/",
        "/account",
        "/jobs",
        "/jobs/x",
        "/new-pipeline",
        "/pipelines/review",
    ]
    paths += ["/pipelines/review/connect", "/keys", "/keys/new", "/keys/x", "/library/access"]
    paths += ["/organisation/people/new", "/organisation/people/x", "/organisation/settings"]
    attempts = [
        ({}, {}),
        ({"csrf": await editor.csrf()}, {}),
        ({"csrf": await manager.csrf()}, {"Sec-Fetch-Site": "same-site"}),
    ]
    for path in paths:
        for token, headers in attempts:
            response = await manager.http.post(
                path, data={"do": "save", "credits": "1"} | token, headers=headers
            )
            assert (response.status_code, "form has expired" in response.text) == (403, True), path
    assert await org.show() == before
    assert "set-cookie" not in httpx.post(f"{server.url}/sign-in", trust_env=False).headers


async def test_an_oversized_form_is_refused(server):
    async with stranger(server) as person:
        assert (await person.post("/sign-in", "enter", email="x" * 3_000_000)).status == 413


@pytest.mark.parametrize(
    ("role", "places"),
    [
        ("reader", ["Library"]),
        ("editor", ["Try it", "Jobs", "Pipelines", "Library"]),
        ("manager", ["Try it", "Jobs", "Pipelines", "Keys", "Library", "Organisation"]),
    ],
)
async def test_each_role_has_its_own_pages(org, role, places):
    paths = {
        "Jobs": ["/jobs"],
        "Pipelines": ["/pipelines", "/new-pipeline", "/pipelines/review", "/pipelines/review/connect"],
        "Keys": ["/keys", "/keys/new"],
        "Library": ["/library", "/library/access"],
        "Organisation": [
            f"/organisation{tab}" for tab in ("", "/people", "/people/new", "/settings", "/audit")
        ],
    }
    async with member(org, role) as person:
        assert (await person.open("/")).texts("//nav[@aria-label='Main']/a") == places
        for place, path in [(name, path) for name in paths for path in paths[name]]:
            page = await person.open(path)
            assert page.status == (200 if place in places else 403), path
            assert "script-src 'self';" in page.response.headers["content-security-policy"]
            assert not re.search(r"<style|\sstyle=|\son\w+=|<script(?![^>]* src=\"/)", page.response.text)


async def test_actions_on_shared_pages_need_their_own_role(org, editor):
    async with member(org, "reader") as reader:
        attempts = [
            await reader.post("/", "submit", SCRIPTED, pipeline="review", filename="a.docx"),
            await reader.post("/", "ask", SCRIPTED, pipeline="docs", message="Why?"),
            await editor.post("/library/access", "create", label="Mine"),
            await editor.post("/library/access", "domains", redirect_domains="example.com"),
            await editor.post("/pipelines/review/connect", "create", name="Mine"),
            await editor.post("/pipelines/review/connect", "allow"),
        ]
    assert [page.status for page in attempts] == [403] * len(attempts)
