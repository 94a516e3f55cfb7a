"""An OAuth client that takes each step by hand and follows no redirect, and users who sign in for it."""

import base64
import hashlib
from contextlib import asynccontextmanager
from functools import cache
from secrets import token_urlsafe
from urllib.parse import urlencode

import httpx
from argon2 import PasswordHasher

from tests.app.doors.console.people import PASSWORD, Page, Person, invitation

DOOR = "/authed/mcp"
CALLBACK = "http://127.0.0.1:4000/callback"


@cache
def _quick_hash():
    return PasswordHasher(time_cost=1, memory_cost=8, parallelism=1).hash(PASSWORD)


async def user(org, role="reader", groups=()):
    """The address of a new user who has set the password."""
    email = (await invitation(org, role, groups)).email
    await org.store.users.set_password_hash((await org.store.users.by_email(email)).id, _quick_hash())
    return email


def returned(page):
    """What a redirect hands to the client."""
    assert page.status == 303, page.text
    return dict(httpx.URL(page.response.headers["location"]).params)


def error(response):
    return response.status_code, response.json()["error"]


class App:
    def __init__(self, http):
        self.http, self.person = http, Person(http)
        self.verifier = token_urlsafe(48)
        self.identity, self.redirect_uri = {}, None

    async def register(self, *redirect_uris, **metadata):
        uris = list(redirect_uris or [CALLBACK])
        metadata = {"redirect_uris": uris, "token_endpoint_auth_method": "none"} | metadata
        response = await self.http.post(f"{DOOR}/oauth/register", json=metadata)
        if response.is_success:
            self.identity = {k: v for k, v in response.json().items() if k in {"client_id", "client_secret"}}
            self.redirect_uri = uris[0]
        return response

    def address(self, **changes):
        """None leaves a parameter out."""
        challenge = base64.urlsafe_b64encode(hashlib.sha256(self.verifier.encode()).digest())
        query = {
            "response_type": "code",
            "client_id": self.identity["client_id"],
            "redirect_uri": self.redirect_uri,
            "code_challenge": challenge.decode().rstrip("="),
            "code_challenge_method": "S256",
            "state": "a b&c",
        } | changes
        return f"{DOOR}/oauth/authorize?{urlencode({k: v for k, v in query.items() if v is not None})}"

    async def ask(self, **changes) -> Page:
        return await self.person.open(self.address(**changes))

    async def allow(self, email, password=PASSWORD, **changes):
        return await (await self.ask(**changes)).send("allow", email=email, password=password)

    async def post(self, endpoint, **form):
        form = {name: value for name, value in (self.identity | form).items() if value is not None}
        return await self.http.post(f"{DOOR}/oauth/{endpoint}", data=form)

    async def redeem(self, code, **changes):
        form = {"code": code, "code_verifier": self.verifier, "redirect_uri": self.redirect_uri} | changes
        return await self.post("token", grant_type="authorization_code", **form)

    async def refresh(self, tokens, **changes):
        return await self.post(
            "token", grant_type="refresh_token", refresh_token=tokens["refresh_token"], **changes
        )

    async def tokens(self, email, **changes):
        code = returned(await self.allow(email, **changes))["code"]
        return (await self.redeem(code)).raise_for_status().json()

    async def use_credential(self, credential, **changes):
        self.identity = {name: getattr(credential, name) for name in ("client_id", "client_secret")}
        return await self.post("token", grant_type="client_credentials", **changes)

    async def list_docs(self, tokens):
        call = {"name": "list_docs", "arguments": {}}
        return await self.http.post(
            DOOR,
            json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
            headers={
                "Authorization": f"Bearer {tokens['access_token']}",
                "Accept": "application/json, text/event-stream",
            },
        )

    async def status(self, tokens):
        return (await self.list_docs(tokens)).status_code


@asynccontextmanager
async def registered(deployment, *redirect_uris, **metadata):
    async with httpx.AsyncClient(base_url=deployment.url, trust_env=False, verify=False, timeout=120) as http:
        app = App(http)
        (await app.register(*redirect_uris, **metadata)).raise_for_status()
        yield app
