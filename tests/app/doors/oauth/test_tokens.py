"""From a code or a credential to tokens, and every way in which they end."""

import asyncio

import pytest

from apostil.app.operations.admin import credentials, users
from apostil.storage.accounts import oauth
from apostil.storage.redis.connection import digest
from tests.app.doors.console.people import PASSWORD
from tests.app.doors.oauth.apps import DOOR, error, registered, returned

SPENT = (400, "invalid_grant")


@pytest.fixture
async def credential(org):
    return await credentials.create(org.store, org.caller, "Indexer")


async def test_a_code_needs_its_verifier_client_and_redirect(server, app, email):
    code = returned(await app.allow(email))["code"]
    assert error(await app.redeem(code, code_verifier="v" * 43)) == SPENT
    assert error(await app.redeem(code, code_verifier=None)) == (400, "invalid_request")
    assert error(await app.redeem(code, redirect_uri="http://127.0.0.1:4001/callback"))[0] == 400
    assert error(await app.redeem(code, resource=f"{server.url}/mcp")) == (400, "invalid_target")
    async with registered(server) as other:
        assert error(await other.redeem(code, code_verifier=app.verifier)) == SPENT
    response = await app.redeem(code)
    assert (response.json()["scope"], response.headers["cache-control"]) == ("mcp:search", "no-store")
    assert await app.status(response.json()) == 200


async def test_a_code_that_is_used_again_takes_its_tokens_with_it(app, email):
    code = returned(await app.allow(email))["code"]
    tokens = (await app.redeem(code)).json()
    assert error(await app.redeem(code)) == SPENT
    assert await app.status(tokens) == 401


async def test_refresh_tokens_rotate_and_reuse_ends_that_grant_alone(app, email):
    first, apart = await app.tokens(email), await app.tokens(email)
    second = (await app.refresh(first)).json()
    third = (await app.refresh(second)).json()
    assert await app.status(third) == 200
    assert error(await app.refresh(first)) == SPENT
    assert (await app.status(third), error(await app.refresh(third))) == (401, SPENT)
    assert await app.status(apart) == 200


async def test_one_of_many_refreshes_at_once_wins(app, email):
    tokens = await app.tokens(email)
    responses = await asyncio.gather(*(app.refresh(tokens) for _ in range(10)))
    assert sorted(response.status_code for response in responses) == [200] + [400] * 9


async def test_no_secret_serves_as_another_kind(app, org, email):
    tokens, code = await app.tokens(email), returned(await app.allow(email))["code"]
    for secret in (tokens["refresh_token"], code, (await org.key())["key"]):
        assert await app.status({"access_token": secret}) == 401
    assert error(await app.refresh({"refresh_token": tokens["access_token"]})) == SPENT
    assert error(await app.redeem(tokens["refresh_token"])) == SPENT


async def test_a_token_holds_only_at_the_address_that_issued_it(server, app, email):
    tokens = await app.tokens(email)
    app.http.headers["Host"] = f"localhost:{server.port}"
    assert (await app.status(tokens), error(await app.refresh(tokens))) == (401, SPENT)


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
async def test_only_its_own_client_revokes_a_token(server, app, email, kind):
    tokens = await app.tokens(email)
    async with registered(server) as other:
        assert (await other.post("revoke", token=tokens[kind])).status_code == 200
        assert error(await other.refresh(tokens)) == SPENT
    assert await app.status(tokens) == 200
    assert (await app.post("revoke", token=tokens[kind])).status_code == 200
    assert (await app.status(tokens), error(await app.refresh(tokens))) == (401, SPENT)


async def test_a_registered_secret_is_needed(app, email):
    await app.register(token_endpoint_auth_method="client_secret_post")
    tokens = await app.tokens(email)
    for wrong in (None, "wrong", digest(app.identity["client_secret"])):
        assert error(await app.refresh(tokens, client_secret=wrong)) == (401, "invalid_client")
    assert error(await app.post("token", grant_type="client_credentials")) == (400, "unauthorized_client")
    assert (await app.refresh(tokens)).status_code == 200


async def test_a_change_of_groups_or_a_removal_counts_on_the_next_call(app, org, library, email):
    tokens = await app.tokens(email)
    assert "merger.md" in (await app.list_docs(tokens)).text
    await users.update(org.store, org.caller, email, "manager", [])
    listed = (await app.list_docs(tokens)).text
    assert ("staff.md" in listed, "merger.md" in listed) == (True, False)
    await users.remove(org.store, org.caller, email)
    await users.add(org.store, org.caller, email, "reader", [], "")
    assert (await app.status(tokens), error(await app.refresh(tokens))) == (401, SPENT)


async def test_a_new_password_ends_tokens_and_codes(app, org, email):
    tokens, code = await app.tokens(email), returned(await app.allow(email))["code"]
    link = (await users.invite(org.store, org.caller, email, "")).link
    await users.accept(org.store, link.rpartition("/")[2], email, PASSWORD, "127.0.0.1")
    assert await app.status(tokens) == 401
    assert error(await app.refresh(tokens)) == error(await app.redeem(code)) == SPENT


async def test_the_firewall_holds_at_every_step_and_spends_nothing(server, app, org, email, credential):
    tokens, code = await app.tokens(email), returned(await app.allow(email))["code"]
    await org.set(allow_ips=["2001:db8::/32"])
    assert (await app.allow(email)).status == await app.status(tokens) == 403
    assert error(await app.refresh(tokens)) == error(await app.redeem(code)) == (403, "access_denied")
    async with registered(server) as program:
        assert error(await program.use_credential(credential)) == (403, "access_denied")
    app.http.headers["X-Forwarded-For"] = "2001:db8::7"
    assert await app.status((await app.refresh(tokens)).json()) == 200
    assert (await app.redeem(code)).status_code == 200


async def test_client_credentials_in_the_form_or_the_header(app, org, credential):
    url, form = f"{DOOR}/oauth/token", {"grant_type": "client_credentials"}
    posted = (await app.use_credential(credential)).json()
    basic = (await app.http.post(url, data=form, auth=tuple(app.identity.values()))).json()
    assert set(posted) == {"access_token", "refresh_token", "token_type", "expires_in", "scope"}
    await app.post("revoke", token=posted["access_token"])
    assert (await app.status(posted), await app.status(basic)) == (401, 200)

    for wrong in (None, "wrong"):
        assert error(await app.use_credential(credential, client_secret=wrong)) == (401, "invalid_client")
    assert error(await app.http.post(url, data=form, headers={"Authorization": "Basic ?"}))[0] == 401
    assert error(await app.use_credential(credential, scope="admin")) == (400, "invalid_scope")
    assert error(await app.post("token", grant_type="password")) == (400, "unsupported_grant_type")
    assert (await app.ask()).status == 400

    await credentials.revoke(org.store, org.caller, credential.client_id)
    assert await app.status(basic) == 401
    assert error(await app.use_credential(credential)) == (401, "invalid_client")


async def test_a_credential_refreshes_with_its_secret_until_it_is_revoked(server, app, org, credential):
    first = (await app.use_credential(credential)).json()
    assert error(await app.refresh(first, client_secret=None)) == (401, "invalid_client")
    async with registered(server) as other:
        assert error(await other.refresh(first)) == SPENT
    second = (await app.refresh(first)).json()
    assert (await app.status(second), second["refresh_token"] != first["refresh_token"]) == (200, True)
    await credentials.revoke(org.store, org.caller, credential.client_id)
    assert (await app.status(second), error(await app.refresh(second))) == (401, (401, "invalid_client"))


async def test_refresh_tokens_that_a_credential_never_uses_do_not_pile_up(org, monkeypatch):
    monkeypatch.setattr(oauth, "MAX_UNUSED_REFRESH_TOKENS", 1)
    grants = org.store.grants
    used, unused, latest = (oauth.Grant(f"{org.name}-{n}", org.name, "") for n in range(3))
    renewed = await grants.exchange(used, "refresh", (await grants.issue(used)).refresh)
    dropped, kept = await grants.issue(unused), await grants.issue(latest)
    found = [await grants.find("refresh", tokens.refresh) for tokens in (renewed, dropped, kept)]
    assert (found, await grants.find("access", dropped.access)) == ([used, None, latest], unused)
    lifetimes = [await org.store.redis.ttl(f"apostil:oauth:grant:{grant.id}") for grant in (used, unused)]
    assert lifetimes[0] > oauth.LIFETIMES["access"] >= lifetimes[1]


async def test_all_that_is_stored_expires_and_holds_no_secret(app, org, email, credential):
    secrets = [(await app.register(token_endpoint_auth_method="client_secret_basic")).json()["client_secret"]]
    code = returned(await app.allow(email))["code"]
    tokens = (await app.redeem(code)).json()
    secrets += [code, tokens["access_token"], tokens["refresh_token"]]
    secrets += [(await app.use_credential(credential)).json()["access_token"]]
    redis, stored = org.store.redis, []
    async for name in redis.scan_iter("apostil:oauth:*"):
        assert await redis.ttl(name) > 0
        read = {"string": redis.get, "hash": redis.hgetall}.get(await redis.type(name))
        stored += [name, read and await read(name)]
    assert all(digest(secret) in str(stored) and secret not in str(stored) for secret in secrets)
