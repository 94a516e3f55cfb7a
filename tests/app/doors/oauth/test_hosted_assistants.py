"""What an assistant with no shell and no key does: it signs its user in, and has them drop the file."""

import io
import json
import os
from unittest import mock

import docx
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from apostil.app.operations.admin import credentials
from tests.app.doors.console.people import PASSWORD
from tests.app.doors.oauth.apps import CALLBACK, error, returned, user
from tests.app.doors.oauth.test_clients import new_http
from tests.support.browser import browser, serious_faults, tab  # noqa: F401
from tests.support.deployment import Agent, Deployment
from tests.support.samples import word
from tests.support.stand_ins.web import Web, self_signed

COMMENT, PIPELINES = "/api/mcp/pipelines/comment", "mcp:pipelines"


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    path = tmp_path_factory.mktemp("tls") / "site.pem"
    return path, self_signed(["localhost"], path)


@pytest.fixture(scope="module")
def server(certificate):
    with Deployment(fetch_allow="127.0.0.1") as deployment:
        with mock.patch.dict(os.environ, SSL_CERT_FILE=str(certificate[0])):
            deployment.serve("--workers", 1)
        yield deployment


@pytest.fixture
def publish(certificate):
    """Publishes an app's metadata document on a site of the test's own, and returns its client_id."""
    pages = {}
    with Web(pages, certificate[1]) as site:

        def publish(status=200, headers=(), **changes):
            client_id = f"https://localhost:{site.port}/app.json"
            document = {"client_id": client_id, "client_name": "Notes", "redirect_uris": [CALLBACK]} | changes
            pages["/app.json"] = status, dict(headers), json.dumps(document).encode()
            return client_id

        publish.requests = site.requests
        yield publish


@pytest.mark.parametrize(
    ("door", "prefix", "told"),
    [
        (COMMENT, "", "Use the pipeline comment"),
        ("/authed/gateway/mcp", "comment_", "every exposed pipeline"),
    ],
)
async def test_the_sdk_signs_in_submits_by_page_and_downloads(server, org, tab, door, prefix, told):  # noqa: F811
    email = await user(org, "editor")

    async def sign_in(url):
        await tab.goto(url)
        assert told in await tab.inner_text("main")
        assert await serious_faults(tab) == []
        await tab.get_by_label("Email address").fill(email)
        await tab.get_by_label("Password").fill(PASSWORD)
        async with tab.expect_navigation():
            await tab.get_by_role("button", name="Sign in and allow").click()

    async with (
        new_http(auth=BrowserAuth("Notes", open_url=sign_in, http_client_factory=new_http)) as http,
        Client(streamable_http_client(server.url + door, http_client=http)) as client,
        new_http() as anonymous,
    ):
        agent = Agent(client, anonymous)
        finding = {"quote": "thirty days", "comment": "Too long."}
        receipt = await agent.call(f"{prefix}submit_document", filename="<b>a.docx", annotations=[finding])
        page_url = receipt["uploads"][0]["page_url"]
        await tab.goto(page_url)
        assert "waiting for <b>a.docx" in await tab.inner_text("main")
        assert await serious_faults(tab) == []
        chosen = {"name": "Terms.docx", "mimeType": "application/octet-stream"}
        await tab.set_input_files("#file", chosen | {"buffer": b""})
        assert "Terms.docx is empty" in await tab.get_by_role("alert").inner_text()
        await tab.set_input_files("#file", chosen | {"buffer": word("Pay within thirty days.")})
        await tab.get_by_text("Terms.docx has arrived").wait_for()
        await agent.call(f"{prefix}get_job_status", job_id=receipt["job_id"], wait_seconds=45)
        result = await agent.call(f"{prefix}get_job_result", job_id=receipt["job_id"])
        copy = docx.Document(io.BytesIO(await agent.download(result["download_url"])))
    assert [comment.text for comment in copy.comments] == ["Too long."]
    assert (await tab.goto(page_url)).status == 404
    assert "has been used" in await tab.inner_text("main")
    assert page_url.split("/")[-1] not in server.log


@pytest.mark.parametrize("door", [COMMENT, "/api/mcp/pipelines/unknown", "/authed/gateway/mcp"])
async def test_a_401_leads_to_the_doors_own_metadata(server, app, door):
    document = f"{server.url}/.well-known/oauth-protected-resource{door}"
    challenge = (await app.http.post(door)).headers["www-authenticate"]
    assert challenge == f'Bearer resource_metadata="{document}", scope="{PIPELINES}"'
    found = (await app.http.get(document)).json()
    assert (found["resource"], found["scopes_supported"]) == (server.url + door, [PIPELINES])


async def test_a_token_keeps_its_scope_when_it_is_refreshed(server, org, app):
    first = await app.tokens(await user(org, "editor"), resource=server.url + COMMENT + "/")
    second = (await app.refresh(first, scope=PIPELINES, resource=server.url + COMMENT)).json()
    assert (first["scope"], second["scope"], await app.status(second)) == (PIPELINES, PIPELINES, 401)
    assert error(await app.refresh(second, scope="mcp:search")) == (400, "invalid_scope")


async def test_an_app_that_asks_for_every_scope_gets_what_the_user_can_give(org, app):
    both = f"mcp:search {PIPELINES}"
    for role, scope in (("reader", "mcp:search"), ("manager", both)):
        tokens = await app.tokens(await user(org, role), scope=both)
        assert (tokens["scope"], await app.status(tokens)) == (scope, 200)


async def test_the_page_says_why_a_pipeline_cannot_be_allowed(server, org, app):
    by_reader = await app.allow(await user(org, "reader"), resource=server.url + COMMENT)
    assert by_reader.status == 403
    assert "Only editors and managers" in by_reader.text
    mistyped = await app.allow(await user(org, "editor"), resource=f"{server.url}{COMMENT}s")
    assert mistyped.status == 403
    assert "no pipeline comments" in mistyped.text
    assert (
        returned(await app.ask(resource=server.url + COMMENT, scope="mcp:search"))["error"] == "invalid_scope"
    )


async def test_client_credentials_open_no_pipeline(server, org, app):
    made = await credentials.create(org.store, org.caller, "Indexer")
    for asked in ({"scope": PIPELINES}, {"resource": server.url + COMMENT}):
        assert error(await app.use_credential(made, **asked)) == (400, "invalid_scope")
    assert (await app.use_credential(made, scope=f"mcp:search {PIPELINES}")).json()["scope"] == "mcp:search"


async def test_an_app_may_be_described_by_a_metadata_document(org, app, publish):
    signing = {"token_endpoint_auth_method": "private_key_jwt"}
    app.identity = {"client_id": publish(**signing, token_endpoint_auth_methods_supported=["none"])}
    assert "calls itself Notes, as localhost describes it" in (await app.ask()).text
    tokens = await app.tokens(await user(org))
    publish(404)
    assert await app.status((await app.refresh(tokens)).json()) == 200
    assert error(await app.refresh(tokens, client_id="https://localhost/other.json"))[1] == "invalid_grant"


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"client_id": "https://localhost/other.json"}, "names another client_id"),
        ({"redirect_uris": ["http://127.0.0.1/elsewhere"]}, "did not register this redirect_uri"),
        ({"redirect_uris": "one"}, "is not JSON with"),
        ({"token_endpoint_auth_method": "client_secret_post"}, "does not offer"),
        ({"client_name": "n" * 9_000}, "could not be fetched"),
        ({"status": 302, "headers": {"Location": "/moved.json"}}, "could not be fetched"),
    ],
)
async def test_a_wrong_metadata_document_is_told_to_the_user(app, publish, document, cause):
    page = await app.ask(client_id=publish(**document))
    assert page.status == 400
    assert cause in page.text
    assert [path for path, _ in publish.requests] == ["/app.json"]


async def test_a_metadata_document_is_fetched_through_the_address_guard(app, publish):
    client_id = publish()
    with Deployment() as guarded:
        guarded.serve("--workers", 0)
        page = await app.person.open(guarded.url + app.address(client_id=client_id))
    assert page.status == 400
    assert "from a public address" in page.text
    assert publish.requests == []
