"""Discovery, registration, and the way to a code."""

import httpx
import pytest
from pydantic import AnyUrl

from apostil.app.access import redirects
from apostil.app.doors.oauth.clients import MAX_REGISTRATIONS_PER_HOUR
from apostil.storage.accounts import oauth
from tests.app.doors.console.people import PASSWORD
from tests.app.doors.oauth.apps import CALLBACK, DOOR, error, registered, returned, user
from tests.support.deployment import Deployment


def stays(page, status=400):
    return page.status == status and "location" not in page.response.headers


async def test_a_401_leads_to_every_endpoint(server, app):
    challenge = (await app.http.post(DOOR)).headers["www-authenticate"]
    document = f"{server.url}/.well-known/oauth-protected-resource{DOOR}"
    assert challenge == f'Bearer resource_metadata="{document}", scope="mcp:search"'
    refused = await app.list_docs({"access_token": "apa_unknown"})
    assert refused.headers["www-authenticate"].startswith('Bearer error="invalid_token", resource_metadata=')
    for place in ("/.well-known/{}", f"/.well-known/{{}}{DOOR}", f"{DOOR}/.well-known/{{}}"):
        resource = (await app.http.get(place.format("oauth-protected-resource"))).json()
        assert (resource["resource"], resource["authorization_servers"]) == (server.url + DOOR, [server.url])
        for name in ("oauth-authorization-server", "openid-configuration"):
            found = (await app.http.get(place.format(name))).json()
            assert (found["issuer"], found["code_challenge_methods_supported"]) == (server.url, ["S256"])
            assert found["authorization_response_iss_parameter_supported"] is True
            assert found["revocation_endpoint"] == f"{server.url}{DOOR}/oauth/revoke"


async def test_a_client_in_a_browser_may_call_all_but_the_page(app):
    authorization = {"Origin": "https://app.example", "Access-Control-Request-Method": "POST"}
    authorization["Access-Control-Request-Headers"] = "authorization"
    for endpoint, allowed in {"token": "*", "register": "*", "revoke": "*", "authorize": None}.items():
        response = await app.http.options(f"{DOOR}/oauth/{endpoint}", headers=authorization)
        assert response.headers.get("access-control-allow-origin") == allowed


@pytest.mark.parametrize(
    ("uri", "allowed"),
    [
        ("http://localhost:1/cb", True),
        ("http://[::1]:65000", True),
        ("https://127.0.0.1/cb", True),
        ("https://Example.com:8443/cb?a=1", True),
        ("https://a.b.example.org/cb", True),
        ("cursor://anysphere.cursor-mcp/oauth/callback", True),
        ("http://example.com/cb", False),
        ("https://www.example.com/cb", False),
        ("https://example.org/cb", False),
        ("https://notexample.org/cb", False),
        ("https://example.com.other.test/cb", False),
        ("https://example.com@other.test/cb", False),
        ("https://other.test\\@example.com/cb", False),
        ("https://example.com/cb#part", False),
        ("http://localhost.other.test/cb", False),
        ("http://127.0.0.1.other.test/cb", False),
        ("vscode://example.com/cb", False),
        ("vscode://localhost/cb", False),
        ("example.com:/cb", False),
        ("JavaScript://localhost/%0Aalert(1)", False),
        ("data:text/html,x", False),
        ("file://localhost/cb", False),
    ],
)
def test_where_a_browser_may_be_sent(uri, allowed):
    entries = ["example.com", "*.example.org", "cursor:", "javascript:", "data:", "file:"]
    assert redirects.is_allowed(AnyUrl(uri), entries) is allowed


@pytest.mark.parametrize("uri", ["javascript:alert(1)", "file:///a", "http://example.com", f"{CALLBACK}#a"])
async def test_an_unsafe_redirect_cannot_be_registered(app, uri):
    assert error(await app.register(CALLBACK, uri)) == (400, "invalid_redirect_uri")


async def test_registration_says_what_was_given_and_is_bounded(app):
    given = await app.register(
        scope="openid profile", grant_types=["authorization_code", "client_credentials"]
    )
    assert (given.json()["scope"], given.headers["cache-control"]) == ("mcp:search mcp:pipelines", "no-store")
    assert given.json()["grant_types"] == ["authorization_code", "refresh_token"]
    assert error(await app.register(redirect_uris=None)) == (400, "invalid_redirect_uri")
    assert error(await app.http.post(f"{DOOR}/oauth/register", content=b"\xff{"))[0] == 400
    assert (await app.register(client_name="n" * 9_000)).status_code == 413


async def test_an_address_may_register_only_so_often(app, org):
    await org.store.redis.set(
        "apostil:hourly:registrations:203.0.113.5", MAX_REGISTRATIONS_PER_HOUR - 1, ex=3600
    )
    app.http.headers["X-Forwarded-For"] = "203.0.113.5"
    assert (await app.register()).status_code == 201
    refused = await app.register()
    assert error(refused) == (429, "temporarily_unavailable")
    assert int(refused.headers["retry-after"]) > 0


async def test_unused_registrations_expire_and_make_room(server, org, app, email, monkeypatch):
    record = f"apostil:oauth:client:{app.identity['client_id']}"
    assert 0 < await org.store.redis.ttl(record) <= 86400
    await app.tokens(email)
    assert await org.store.redis.ttl(record) > 300 * 86400
    await org.store.redis.delete("apostil:oauth:unused-clients")
    monkeypatch.setattr(oauth, "MAX_UNUSED_CLIENTS", 2)
    clients = org.store.clients
    for name in "abc":
        await clients.register(oauth.Client(name, name, (CALLBACK,), None))
    kept = [bool(await clients.get(name)) for name in ("a", "b", "c", app.identity["client_id"])]
    assert kept == [False, True, True, True]


async def test_the_page_names_the_client_as_text_and_where_it_returns(app):
    await app.register(client_name="<script>x</script>\u202e\nNotes")
    page = await app.ask()
    assert page.texts("//bdi") == ["<script>x</script> Notes"]
    assert "an app on this computer" in page.text
    assert page.texts("//code") == [CALLBACK]
    assert "frame-ancestors 'none'" in page.response.headers["content-security-policy"]


async def test_loopback_takes_any_port_and_keeps_the_query(server, app, org, email):
    await app.register("http://localhost/cb?a=&b=1")
    app.redirect_uri = "http://localhost:5123/cb?a=&b=1"
    page = await app.allow(email, scope="mcp:search offline_access", resource=f"{server.url}{DOOR}/")
    assert page.response.headers["location"].startswith(f"{app.redirect_uri}&code=")
    assert (returned(page)["state"], returned(page)["iss"]) == ("a b&c", server.url)
    assert (await app.redeem(returned(page)["code"])).status_code == 200
    [entry] = await org.store.audit.newest(org.name, 0, 1)
    assert (entry.actor, entry.action) == (email, "app.allow")


async def test_a_sole_redirect_may_be_left_out(app, email):
    app.redirect_uri = None
    assert await app.status(await app.tokens(email)) == 200


@pytest.mark.parametrize(
    "changes",
    [
        {"client_id": "unknown"},
        {"client_id": None},
        {"redirect_uri": "http://127.0.0.1:4000/other"},
        {"redirect_uri": "http://name@127.0.0.1:4000/callback"},
        {"redirect_uri": "https://other.test/callback"},
        {"redirect_uri": "not an address"},
    ],
)
async def test_an_unknown_client_or_redirect_is_told_to_the_user(app, changes):
    assert stays(await app.ask(**changes))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge": "short"}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"scope": "admin"}, "invalid_scope"),
        ({"resource": "https://other.test/authed/mcp"}, "invalid_target"),
    ],
)
async def test_a_wrong_request_is_told_to_the_client(app, email, changes, expected):
    posted = await app.person.post(app.address(**changes), "allow", email=email, password=PASSWORD)
    for page in (await app.ask(**changes), posted):
        assert (returned(page)["error"], returned(page)["state"]) == (expected, "a b&c")
        assert "code" not in returned(page)


@pytest.mark.parametrize(
    ("entry", "uri"), [("a.example", "https://a.example/cb"), ("notes:", "notes://app/cb")]
)
async def test_only_the_users_own_organisation_allows_a_redirect(server, org, app, email, entry, uri):
    await app.register(uri, CALLBACK)
    page = await app.ask()
    assert stays(page)
    assert f"ask a manager to add {entry}" in page.text

    await org.set(redirect_domains=[entry])
    async with server.organisation() as other:
        assert stays(await app.allow(await user(other)))
    assert stays(await app.ask(scope="admin"))
    assert stays(await (await app.ask()).send("deny"), 200)
    page = await app.allow(email)
    assert page.response.headers["location"].startswith(f"{uri}?code=")

    tokens = (await app.redeem(returned(page)["code"])).json()
    assert await app.status(tokens) == 200
    await org.set(redirect_domains=[])
    assert await app.status(tokens) == 401


async def test_a_public_address_and_a_single_organisation():
    with Deployment(public_url="https://Docs.example:443/") as server:
        server.cli("orgs", "set", "default", "--redirect-domain", "a.example")
        server.serve("--workers", 0)
        async with registered(server, "https://a.example/cb") as app:
            found = (await app.http.get("/.well-known/oauth-authorization-server")).json()
            assert found["token_endpoint"] == f"https://docs.example{DOOR}/oauth/token"
            page = await app.ask(resource=f"https://docs.example{DOOR}")
            app.http.headers["Cookie"] = page.response.headers["set-cookie"].partition(";")[
                0
            ]  # it is https-only
            assert returned(await page.send("deny"))["error"] == "access_denied"


async def test_the_form_must_come_from_the_page(app, email):
    page = await app.ask()
    assert stays(await page.send("allow", email=email, password=PASSWORD, csrf="guessed"), 403)
    app.http.cookies = httpx.Cookies()
    assert stays(await page.send("allow", email=email, password=PASSWORD), 403)


async def test_guessing_is_throttled(app, email):
    statuses = [(await app.allow(email, "not the password")).status for _ in range(6)]
    assert statuses == [401] * 5 + [429]
    assert stays(await app.allow(email), 429)
