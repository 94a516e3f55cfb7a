"""Every door and operation, tried by every kind of caller. A route or operation without a row fails here."""

import base64
import importlib
import inspect
import json
import pkgutil
import re
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from secrets import token_hex

import httpx
import pytest
from starlette.routing import Mount

from apostil.app import operations
from apostil.app.access import callers
from apostil.app.access.library import reader_for
from apostil.app.access.pipelines import usable_pipeline
from apostil.app.doors.console.request import ConsoleRequest
from apostil.app.doors.routes import all_doors
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations import table
from apostil.app.operations.admin import credentials, keys, users
from apostil.app.operations.admin.organisations import SettingChanges
from apostil.app.operations.library import tools
from apostil.app.operations.operation import PipelineCall
from apostil.app.runtime.server import listen
from apostil.pipelines.definition import from_data, shipped
from apostil.storage.accounts.oauth import Consent, Grant
from apostil.storage.accounts.sessions import Sessions
from tests.app.doors.console.people import PASSWORD, SCRIPTED
from tests.app.doors.gateway.doors import refusal, stdio
from tests.app.doors.oauth.apps import CALLBACK, registered, user
from tests.support.deployment import Deployment, connect
from tests.support.libraries import page, sync, write
from tests.support.samples import word

PIPELINE, PUBLIC, AUTHED = "/api/mcp/pipelines/{pipeline}", "/mcp", "/authed/mcp"
GATEWAY, JSON, JSON_LIST = "/gateway/mcp", "/tool/{id:path}", "/tools"
AUTHED_GATEWAY = f"/authed{GATEWAY}"

# What each door makes of a caller: a status, or the role in which it lets them in.
# The manager sends the console's cookie.
# fmt: off
DOORS =                         (PIPELINE,     PUBLIC,       AUTHED,       GATEWAY,      JSON)
CALLERS = {
    "nobody":                   (401,          "anonymous",  401,          "anonymous",  "anonymous"),
    "unknown key":              (401,          "anonymous",  401,          401,          401),
    "revoked key":              (401,          "anonymous",  401,          401,          401),
    "key without scope":        (403,          "anonymous",  401,          403,          403),
    "unassigned key":           (403,          "anonymous",  401,          "unassigned", "unassigned"),
    "owner's key":              ("owner",      "anonymous",  401,          "owner",      "owner"),
    "another key":              ("colleague",  "anonymous",  401,          "colleague",  "colleague"),
    "foreign key":              ("foreign",    "anonymous",  401,          "foreign",    "foreign"),
    "key outside":              (403,          "anonymous",  401,          403,          403),
    "token in the group":       (401,          "anonymous",  "legal",      401,          401),
    "token in the wrong group": (401,          "anonymous",  "colleague",  401,          401),
    "token of a credential":    (401,          "anonymous",  "colleague",  401,          401),
    "foreign token":            (401,          "anonymous",  "foreign",    401,          401),
    "revoked token":            (401,          "anonymous",  401,          401,          401),
    "token of a removed user":  (401,          "anonymous",  401,          401,          401),
    "token outside":            (401,          "anonymous",  403,          401,          401),
    "editor's token":           ("editor",     "anonymous",  401,          "editor",     "editor"),
    "token for the gateway":    (401,          "anonymous",  401,          "editor",     "editor"),
    "token for one other":      (401,          "anonymous",  401,          401,          401),
    "foreign editor's token":   ("foreign",    "anonymous",  401,          "foreign",    "foreign"),
    "demoted editor's token":   (403,          "anonymous",  401,          403,          403),
    "editor's token outside":   (403,          "anonymous",  401,          403,          403),
    "manager":                  (401,          "anonymous",  401,          "anonymous",  "anonymous"),
}
# fmt: on

# What each role gets from a tool: a refusal's code, or the secret words in the answer.
STAFF, NOTHING = {"open", "staff"}, set()
PAGES_SEEN = {"anonymous": {"open"}, "legal": STAFF | {"legal"}, "foreign": {"theirs"}}
PAGES_SEEN |= dict.fromkeys(("owner", "colleague", "editor"), STAFF) | {"unassigned": {"open"}}
SHUT = dict.fromkeys(("anonymous", "unassigned"), "forbidden")
OWNERS_ONLY = SHUT | dict.fromkeys(("colleague", "editor", "foreign"), "not_found")
KEYED = SHUT | dict.fromkeys(("owner", "colleague", "editor", "foreign"), NOTHING)
PAGES = ("open", "staff", "legal", "theirs")
JOB, LIBRARY_DOORS, PIPELINE_DOORS = {"job_id": "{job}"}, DOORS[1:], (PIPELINE, GATEWAY, JSON)

# The tool, its doors, the arguments of one call or of several, and the outcome for each role.
TOOLS = [
    ("comment.submit_document", PIPELINE_DOORS, [{"filename": "a.docx"}], KEYED),
    (
        "comment.submit_document",
        PIPELINE_DOORS,
        [{"source_job_id": "{job}"}],
        OWNERS_ONLY | {"owner": NOTHING},
    ),
    (
        "comment.submit_document",
        PIPELINE_DOORS,
        [{"filename": "a.docx", "compare_with": JOB}],
        OWNERS_ONLY | {"owner": NOTHING},
    ),
    *(
        ("comment.submit_document", PIPELINE_DOORS, [naming], OWNERS_ONLY | {"owner": NOTHING})
        for naming in (
            {"source_job_id": "{job}", "from_copy": True, "omit": []},
            {"documents": [{"filename": "a.docx"}, {"source_job_id": "{job}"}]},
            {"documents": [{"source_job_id": "{document}", "from_copy": True}]},
            {"filename": "a.docx", "compare_with": {"job_id": "{job}"}},
            {"documents": [{"filename": "a.docx"}], "compare_with": {"job_id": "{job}", "from_copy": True}},
        )
    ),
    *(
        (
            "comment.submit_document",
            PIPELINE_DOORS,
            [naming],
            dict.fromkeys(KEYED, "invalid_arguments") | SHUT,
        )
        for naming in (  # a path is for stdio alone
            {"path": "{path}"},
            {"documents": [{"path": "{path}"}]},
            {"filename": "a.docx", "compare_with": {"path": "{path}"}},
            {"filename": "a.docx", "supporting_documents": [{"filename": "b.docx", "path": "{path}"}]},
        )
    ),
    (
        "invoice.submit_document",
        PIPELINE_DOORS,
        [{"source_job_id": "{job}", "extraction": {}}],
        OWNERS_ONLY | {"owner": "not_found"},
    ),
    *(
        ("comment.get_job_result", PIPELINE_DOORS, [reading], OWNERS_ONLY | {"owner": words})
        for reading, words in (
            ({"job_id": "{batch}", "wait_seconds": 1}, NOTHING),
            ({"job_id": "{batch}", "view": "search", "query": "price"}, {"deal"}),
            ({"job_id": "{document}", "view": "text"}, {"deal"}),
        )
    ),
    *(
        (
            f"comment.{tool}",
            PIPELINE_DOORS,
            [{"job_id": "{batch}"}, {"job_id": "{document}"}],
            OWNERS_ONLY | {"owner": NOTHING},
        )
        for tool in ("get_job_status", "cancel_job")
    ),
    ("comment.get_job_status", PIPELINE_DOORS, [JOB], OWNERS_ONLY | {"owner": NOTHING}),
    ("comment.get_job_result", PIPELINE_DOORS, [JOB | {"view": "text"}], OWNERS_ONLY | {"owner": {"deal"}}),
    ("comment.cancel_job", PIPELINE_DOORS, [JOB], OWNERS_ONLY | {"owner": NOTHING}),
    ("invoice.get_job_result", PIPELINE_DOORS, [JOB], OWNERS_ONLY | {"owner": "not_found"}),
    ("docs.ask", PIPELINE_DOORS, [{"message": "What is the watchword?"}], PAGES_SEEN | SHUT),
    (
        "docs.ask",
        PIPELINE_DOORS,
        [{"message": "And the watchword?", "conversation_id": "{conversation}"}],
        OWNERS_ONLY | {"owner": STAFF},
    ),
    ("docs.list_docs", LIBRARY_DOORS, [{}], PAGES_SEEN),
    ("docs.read_doc", LIBRARY_DOORS, [{"path": f"{name}.md"} for name in PAGES], PAGES_SEEN),
    ("docs.search_docs", LIBRARY_DOORS, [{"query": "watchword"}], PAGES_SEEN),
    ("docs.query_docs_filesystem", LIBRARY_DOORS, [{"command": "grep -r watchword /"}], PAGES_SEEN),
    ("meta.tools", (GATEWAY, JSON), [{}], dict.fromkeys(PAGES_SEEN, NOTHING)),
    ("meta.schemas", (GATEWAY, JSON), [{"names": ["comment.cancel_job"]}], KEYED),
    (
        "mounted.list_docs",
        (GATEWAY, JSON),
        [{}],
        {role: {"open"} for role in PAGES_SEEN} | {"anonymous": "forbidden"},
    ),
]

# The least role, and whether the row names something of the organisation's, which others must not find.
ROLES = ("reader", "editor", "manager")
READER, EDITOR, MANAGER = ((role, False) for role in ROLES)
EDITORS_OWN, MANAGERS_OWN = ("editor", True), ("manager", True)
AS_YAML = {"yaml": "id: {pipeline}\nkind: document"}
AS_FORM = {"base": '{{"id": "{pipeline}", "kind": "document"}}'}
PERSON = "/organisation/people/{id}"

# A page of the console (None) or one of its actions, who may use it, and the form that is sent.
CONSOLE = [
    ("/", None, READER, {}),
    ("/", "submit", EDITOR, {"pipeline": "comment", "filename": "a.docx"}),
    ("/", "ask", EDITOR, {"pipeline": "docs", "message": "Hello?"}),
    ("/account", None, READER, {}),
    ("/account", "password", READER, {"current": PASSWORD, "password": "short", "again": "short"}),
    ("/account/session", None, READER, {}),
    ("/account/apps", None, READER, {}),
    ("/account/apps", "end", ("reader", True), {"connection": "{connection}"}),
    ("/organisation/apps", None, MANAGER, {}),
    ("/organisation/apps", "end", MANAGERS_OWN, {"connection": "{connection}"}),
    ("/jobs", None, EDITOR, {}),
    ("/jobs", "cancel", EDITORS_OWN, {"job": "{waiting}"}),
    ("/jobs/{job_id}", None, EDITORS_OWN, {}),
    ("/jobs/{job_id}", "cancel", EDITORS_OWN, {"job": "{waiting}"}),
    ("/jobs/{job_id}/progress", None, EDITORS_OWN, {}),
    ("/jobs/{job_id}/download", None, EDITORS_OWN, {}),
    ("/jobs/{job_id}/picture", None, EDITORS_OWN, {}),
    ("/jobs/{job_id}", "keep", EDITORS_OWN, {}),
    ("/jobs/{job_id}", "settle", EDITORS_OWN, {"changes": "accept"}),
    ("/jobs/{job_id}", "accept", EDITORS_OWN, {"finding": "1"}),
    *((route, None, EDITOR, {}) for route in ("/compare", "/clean")),
    ("/compare", "submit", EDITOR, {"filename": "b.docx", "earlier": "a.docx"}),
    ("/clean", "submit", EDITOR, {"filename": "a.docx"}),
    ("/pipelines", None, EDITOR, {}),
    ("/new-pipeline", None, EDITOR, {}),
    ("/new-pipeline", "create", EDITOR, {"id": "created", "kind": "document"}),
    ("/pipelines/{id}", None, EDITORS_OWN, {}),
    *(("/pipelines/{id}", action, EDITORS_OWN, AS_YAML) for action in ("save", "form", "remove")),
    *(("/pipelines/{id}", action, EDITORS_OWN, AS_FORM) for action in ("rearrange", "yaml")),
    ("/pipelines/{id}/connect", None, EDITORS_OWN, {}),
    ("/pipelines/{id}/connect", "expose", EDITORS_OWN, {}),
    ("/pipelines/{id}/connect", "create", MANAGERS_OWN, {"name": "New"}),
    ("/pipelines/{id}/connect", "allow", MANAGERS_OWN, {}),
    ("/keys", None, MANAGER, {}),
    ("/keys", "revoke", MANAGERS_OWN, {"key": "{key}"}),
    ("/keys/new", None, MANAGER, {}),
    ("/keys/new", "save", MANAGER, {"name": "New"}),
    ("/keys/{id}", None, MANAGERS_OWN, {}),
    ("/keys/{id}", "save", MANAGERS_OWN, {"name": "Renamed"}),
    ("/library", None, READER, {}),
    ("/library/pages/{path:path}", None, ("reader", True), {}),
    ("/library/access", None, READER, {}),
    ("/library/access", "domains", MANAGER, {"redirect_domains": "a.example"}),
    ("/library/access", "create", MANAGER, {"label": "New"}),
    ("/library/access", "revoke", MANAGERS_OWN, {"client_id": "{credential}"}),
    ("/organisation", None, MANAGER, {}),
    ("/organisation/audit", None, MANAGER, {}),
    ("/organisation/settings", None, MANAGER, {}),
    ("/organisation/settings", "save", MANAGER, {"retention_days": "30"}),
    ("/organisation/people", None, MANAGER, {}),
    ("/organisation/people/new", None, MANAGER, {}),
    ("/organisation/people/new", "save", MANAGER, {"email": "{new_email}", "role": "reader"}),
    (PERSON, None, MANAGERS_OWN, {}),
    *(
        (PERSON, action, MANAGERS_OWN, {"role": "editor"})
        for action in ("save", "invite", "uninvite", "remove")
    ),
]
# What stands for the parameter of a path that starts so.
PATH_PARTS = {"/jobs": "{editors_job}", "/pipelines": "{pipeline}", "/keys": "{key}", "/library": "staff.md"}
PATH_PARTS["/organisation"] = "{user}"
# A session that has ended or never began leads to the sign-in page, and so does any key or token.
SIGNED_OUT = ("nobody", "removed manager", "owner's key", "token in the group")

# A function of app/operations that takes a caller, who may call it, and the arguments after the caller.
MANAGEMENT = {
    "admin.organisations.show": (MANAGER, ()),
    "admin.organisations.change": (MANAGER, (SettingChanges(retention_days=30),)),
    "admin.usage.report": (MANAGER, (1,)),
    "admin.credentials.create": (MANAGER, ("New",)),
    "admin.credentials.listing": (MANAGER, ()),
    "admin.credentials.revoke": (MANAGERS_OWN, ("{credential}",)),
    "admin.keys.create": (MANAGER, ("New", (), ())),
    "admin.keys.listing": (MANAGER, ()),
    "admin.keys.update": (MANAGERS_OWN, ("{key}", "Renamed")),
    "admin.keys.revoke": (MANAGERS_OWN, ("{key}",)),
    "audit.listing": (MANAGER, ()),
    "library.sync.sync_folder": (MANAGER, (lambda world, caller: world.deployment.folder / caller.org.name,)),
    "admin.job_admin.listing": (EDITOR, ({}, None, 50)),
    "admin.job_admin.senders": (EDITOR, ()),
    "admin.job_admin.show": (EDITORS_OWN, ("{editors_job}",)),
    "admin.job_admin.cancel": (EDITORS_OWN, ("{waiting}",)),
    "admin.pipelines.apply": (EDITOR, ([from_data({"id": "applied", "kind": "document"})],)),
    "admin.pipelines.listing": (EDITOR, ()),
    "admin.pipelines.show": (EDITORS_OWN, ("{pipeline}",)),
    "admin.pipelines.remove": (EDITORS_OWN, ("{pipeline}",)),
    "admin.users.add": (MANAGER, ("{new_email}", "reader", (), "")),
    "admin.users.listing": (MANAGER, ()),
    "admin.users.update": (MANAGERS_OWN, ("{email}", "editor", None)),
    "admin.users.invite": (MANAGERS_OWN, ("{email}", "")),
    "admin.users.cancel_invitation": (MANAGERS_OWN, ("{email}",)),
    "admin.organisations.past_retention": (MANAGER, (1,)),
    "admin.connections.listing": (READER, ()),
    "admin.connections.end": (("reader", True), ("{connection}",)),
    "admin.pipelines.replace": (EDITOR, (None, from_data({"id": "applied", "kind": "document"}))),
    "admin.users.remove": (MANAGERS_OWN, ("{email}",)),
}
# The other asynchronous functions there, which are not tools either, and what guards each.
NOT_FOR_CALLERS = {
    "the operator's command line": {
        "admin.organisations.create",
        "admin.doctor.examine",
        "admin.users.first_manager_link",
    },
    "the sweeper": {"library.chat.expire_conversations", "library.tools.remove_old_snapshots"},
    "the current password": {"admin.users.change_password"},
    "a one-time link": {
        "jobs.uploads.receive",
        "jobs.uploads.awaiting",
        "jobs.batch_uploads.address_for",
        "admin.users.invited",
        "admin.users.accept",
    },
    "the operation or page that uses it": {
        *("jobs.results.result_page", "jobs.batch_results.page", "jobs.batch_results.search"),
        *("jobs.batch_uploads.awaited_files", "audit.record_change", "library.chat.take_turn"),
        *("audit.record", "jobs.status.own_job", "jobs.images.image_view", "library.tools.operations"),
        *("operation.ignore_progress", "admin.job_admin.owners", "jobs.artefacts.up_to_date"),
    },
}

OAUTH, WELL_KNOWN = (
    f"{AUTHED}/oauth",
    ("oauth-protected-resource", "oauth-authorization-server", "openid-configuration"),
)
# Routes on which no key, token or session makes a difference: the method, and the status for everyone.
ALIKE = {
    "/healthz": ("GET", 200),
    "/sign-in": ("GET", 200),
    "/static/{version}/{name}": ("GET", 404),
    "/invitations/{token}": ("GET", 404),
    "/uploads/{job_id}/{token}": ("PUT", 404),
    "/uploads/{job_id}/{token}/{name}": ("PUT", 404),
    "/drop/{job_id}/{token}": ("GET", 404),
    **{f"/.well-known/{WELL_KNOWN[0]}{door}": ("GET", 200) for door in (PIPELINE, GATEWAY, AUTHED_GATEWAY)},
    "/files/{name:path}/{token}/{filename}": ("GET", 403),
    "/metrics": ("GET", 401),
    "/relay/models": ("GET", 404),
    "/relay/chat/completions": ("POST", 404),
    f"{OAUTH}/authorize": ("GET", 400),
    f"{OAUTH}/register": ("POST", 400),
    f"{OAUTH}/token": ("POST", 401),
    f"{OAUTH}/revoke": ("POST", 401),
    **{
        f"/.well-known/mcp{end}": ("GET", 200)
        for end in ("", ".json", "/server-card.json", "/server-cards.json")
    },
    **{
        place.format(name): ("GET", 200)
        for name in WELL_KNOWN
        for place in ("/.well-known/{}", f"/.well-known/{{}}{AUTHED}", f"{AUTHED}/.well-known/{{}}")
    },
}
OPEN_FORMS = {
    "/sign-in": {"enter", "leave"},
    "/invitations/{token}": {"accept"},
    f"{OAUTH}/authorize": {"allow", "deny"},
}
OUTSIDE = {"X-Forwarded-For": "203.0.113.9"}


def secret_words(text):
    return set(re.findall(r"hush([a-z]+)", text))


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


@dataclass
class World:
    """The default organisation, behind a firewall, another one, and the headers that each caller sends."""

    deployment: Deployment
    home: object
    foreign: object
    http: httpx.AsyncClient
    headers: dict = field(default_factory=lambda: {"nobody": {}, "unknown key": bearer("apo_" + "u" * 43)})
    callers: dict = field(default_factory=dict)
    ids: dict = field(default_factory=dict)
    secrets: set = field(default_factory=lambda: {PASSWORD})

    async def send(self, who, method, path, headers=(), **options):
        self.http.cookies.clear()
        headers = self.headers[who] | dict(headers) | {"Accept": "application/json, text/event-stream"}
        response = await self.http.request(method, path, headers=headers, **options)
        shown = response.text + response.headers.get("location", "")
        self.secrets.update(
            re.findall(r"(?:/files/|/uploads/\w+/|/invitations/|ap[os]_)([\w.-]{20,})", shown)
        )
        return response

    async def rpc(self, who, path, method, **params):
        return await self.send(
            who, "POST", path, json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        )

    async def use(self, who, door, tool, arguments):
        """A status if the door stays shut, or else a refusal's code or the secret words in the answer."""
        domain, name = tool.split(".")
        arguments = filled(arguments, self.ids)
        if door == JSON:
            response = await self.send(who, "POST", f"/tool/{tool}", json=arguments)
            code = response.json().get("error", {}).get("code")
            if code and (await self.send(who, "GET", JSON_LIST)).is_success:
                return code
        else:
            path, name = door.format(pipeline=domain), tool if door == GATEWAY else name
            response = await self.rpc(who, path, "tools/call", name=name, arguments=arguments)
            if response.is_success and (result := result_of(response)).get("isError"):
                return re.match(r"\[(\w+)\]", result["content"][0]["text"])[1]
        return secret_words(response.text) if response.is_success else response.status_code

    async def job(self, who, **arguments):
        caller = self.callers[who]
        pipeline = await usable_pipeline(self.home.store, caller, "comment")
        submit = table.operations(pipeline)["submit_document"]
        call = PipelineCall(self.home.services, caller, pipeline, "console", "")
        return (await submit(call, submit.parse({"filename": "hushname.docx"} | arguments))).job_id

    async def things(self):
        """New ones of the default organisation's, which a row may change or remove."""
        org, name = self.home, f"hushthing-{token_hex(4)}"
        await org.apply(id=name, kind="document")
        person = await users.add(org.store, org.caller, f"{name}@example.com", "reader", (), "")
        reader = self.callers["reader"].id
        consent = Consent(reader, await org.store.users.password_stamp(reader), "", CALLBACK, True, name)
        grant = Grant(f"grant_{token_hex(8)}", "app", "", consent)
        await org.store.grants.exchange(grant, "code", await org.store.grants.new_code(grant))
        return self.ids | {
            "connection": grant.id,
            "pipeline": name,
            "key": (await keys.create(org.store, org.caller, name, (), ())).id,
            "credential": (await credentials.create(org.store, org.caller, name)).client_id,
            "user": person.id,
            "email": person.email,
            "new_email": f"{token_hex(4)}@example.com",
            "waiting": await self.job("editor"),
        }

    async def state(self):
        """Every change is audited, but for the jobs that someone submits or cancels for themselves."""
        store, name = self.home.store, self.home.name
        return await store.audit.newest(name, 0, 1), await store.history.count(name, "awaiting_upload")


def filled(value, ids):
    if isinstance(value, dict):
        return {key: filled(item, ids) for key, item in value.items()}
    if isinstance(value, list):
        return [filled(item, ids) for item in value]
    if isinstance(value, dict):
        return {key: filled(item, ids) for key, item in value.items()}
    return value.format(**ids) if isinstance(value, str) else value


def result_of(response):
    return json.loads(re.findall(r"^(?:data: )?(\{.*)", response.text, re.MULTILINE)[-1])["result"]


async def add_keys(world):
    assigned, home = ("comment", "invoice", "docs"), world.home
    made = {
        "owner's key": await home.key(*assigned),
        "another key": await home.key(*assigned),
        "revoked key": await home.key(*assigned),
        "key without scope": await home.key(*assigned, scopes=()),
        "unassigned key": await home.key("review"),
        "foreign key": await world.foreign.key(*assigned),
    }
    await keys.revoke(home.store, home.caller, made["revoked key"]["id"])
    world.headers |= {who: bearer(key["key"]) for who, key in made.items()}
    world.headers["key outside"] = world.headers["owner's key"] | OUTSIDE
    world.callers["key"] = await callers.of_key(home.store, made["owner's key"]["key"], "127.0.0.1")
    world.secrets.update(key["key"] for key in made.values())


async def add_tokens(world):
    home = world.home
    member, leaver = await user(home, groups=["legal"]), await user(home, groups=["legal"])
    credential = await credentials.create(home.store, home.caller, "Indexer")
    async with registered(world.deployment) as app:
        made = {
            "token in the group": await app.tokens(member),
            "token in the wrong group": await app.tokens(await user(home, "manager", ["sales"])),
            "foreign token": await app.tokens(await user(world.foreign, groups=["legal"])),
            "revoked token": await app.tokens(member),
            "token of a removed user": await app.tokens(leaver),
        }
        editor, demoted, scope = await user(home, "editor"), await user(home, "editor"), "mcp:pipelines"
        url = world.deployment.url
        made |= {
            "editor's token": await app.tokens(editor, scope=scope),
            "token for the gateway": await app.tokens(editor, resource=url + GATEWAY),
            "token for one other": await app.tokens(
                editor, resource=url + PIPELINE.format(pipeline="review")
            ),
            "foreign editor's token": await app.tokens(await user(world.foreign, "editor"), scope=scope),
            "demoted editor's token": await app.tokens(demoted, scope=scope),
        }
        await users.update(home.store, home.caller, demoted, "reader", None)
        await app.post("revoke", token=made["revoked token"]["refresh_token"])
        made["token of a credential"] = (await app.use_credential(credential)).json()
    await users.remove(home.store, home.caller, leaver)
    world.headers |= {who: bearer(tokens["access_token"]) for who, tokens in made.items()}
    world.headers["token outside"] = world.headers["token in the group"] | OUTSIDE
    world.headers["editor's token outside"] = world.headers["editor's token"] | OUTSIDE
    world.secrets.update(v for tokens in made.values() for k, v in tokens.items() if k.endswith("_token"))
    world.secrets.add(credential.client_secret)


async def add_people(world):
    store = world.home.store
    for who in (*ROLES, "another editor", "foreign manager", "removed manager"):
        org = world.foreign if who.startswith("foreign") else world.home
        person = await store.users.by_email(await user(org, who.split()[-1]))
        session = await Sessions(store.redis, store.users).start(person)
        world.headers[who] = {"Cookie": f"apostil={session}"}
        world.callers[who] = await callers.of_user(store, person, "127.0.0.1")
        world.secrets.add(session)
    await users.remove(store, world.home.caller, world.callers["removed manager"].name)
    world.headers["manager outside"] = world.headers["manager"] | OUTSIDE


async def add_work(world):
    def text(name, **front_matter):
        return page(f"The watchword is hush{name}.", title=f"hush{name}", **front_matter)

    ours = {
        "open.md": text("open", public="true"),
        "staff.md": text("staff"),
        "legal.md": text("legal", groups="legal"),
    }
    for org, pages in ((world.home, ours), (world.foreign, {"theirs.md": text("theirs", public="true")})):
        await sync(org, world.deployment.folder / org.name, pages)
    document = word("The price is hushdeal.")
    world.ids["editors_job"] = await world.job("editor", content_base64=base64.b64encode(document).decode())
    key = world.headers["owner's key"]["Authorization"].split()[1]
    async with connect(f"{world.deployment.url}{GATEWAY}", key) as agent:
        receipt = await agent.call("comment_submit_document", filename="a.docx")
        await agent.http.put(receipt["uploads"][0]["url"], content=document)
        world.ids["job"] = receipt["job_id"]
        await agent.call("comment_get_job_status", job_id=receipt["job_id"], wait_seconds=45)
        link = (await agent.call("comment_get_job_result", job_id=receipt["job_id"]))["download_url"]
        await agent.download(link)
        batch = await agent.call(
            "comment_submit_document", documents=[{"source_job_id": receipt["job_id"]}], wait_seconds=45
        )
        world.ids |= {"batch": batch["job_id"], "document": batch["result"]["documents"][0]["job_id"]}
        (path := world.deployment.folder / "deal.docx").write_bytes(document)
        world.ids["path"] = str(path)
        world.ids["conversation"] = (await agent.call("docs_ask", message="hushquestion"))["conversation_id"]
    world.secrets |= {receipt["uploads"][0]["url"].split("/")[-1], link.split("/")[-2]}


@pytest.fixture(scope="module")
async def world():
    plenty = dict.fromkeys(("gateway_rate", "gateway_burst", "gateway_budget"), 10**6)
    settings = {"trusted_proxies": "127.0.0.1", "log_level": "debug"}
    async with AsyncExitStack() as stack:
        server = stack.enter_context(Deployment(metrics_token=token_hex(), **settings, **plenty))
        mounts = json.dumps({"mcpServers": {"mounted": {"url": server.url + PUBLIC}}})
        server.settings["gateway_servers"] = write(server.folder, {"mounts.json": mounts}) / "mounts.json"
        server.serve("--workers", 1)
        client = httpx.AsyncClient(base_url=server.url, trust_env=False, verify=False, timeout=120)
        parts = (server.organisation("default"), server.organisation(), client)
        made = World(server, *[await stack.enter_async_context(part) for part in parts])
        await made.home.set(allow_ips=["127.0.0.1"])
        for add in (add_keys, add_tokens, add_people, add_work):
            await add(made)
        yield made


def paths_and_actions(routes, prefix=""):
    for route in routes:
        if isinstance(route, Mount):
            yield from paths_and_actions(route.routes, prefix + route.path)
        else:
            yield from ((prefix + route.path, action) for action in (None, *actions_of(route)))


def actions_of(route):
    """The console keeps a page's actions in the closure of its handler."""
    if not inspect.isfunction(route.endpoint):
        return set()
    handle = inspect.getclosurevars(route.endpoint).nonlocals.get("handle")
    return set(inspect.getclosurevars(handle).nonlocals.get("actions", ())) if handle else set()


async def test_every_route_and_action_has_a_row(world):
    settings = world.home.services.settings.model_copy(update={"relay_url": world.deployment.url})
    with listen("127.0.0.1", 0) as listener:
        routes = all_doors(replace(world.home.services, settings=settings), listener, with_relay=True).routes
    rows = {(path, None) for path in (*DOORS, JSON_LIST, AUTHED_GATEWAY, *ALIKE)} | {
        row[:2] for row in CONSOLE
    }
    rows |= {(path, action) for path, actions in OPEN_FORMS.items() for action in actions}
    assert set(paths_and_actions(routes)) == rows


async def test_every_tool_has_a_row_for_each_door_that_lists_it(world):
    listings = [
        (PIPELINE, "owner's key", PIPELINE.format(pipeline=p)) for p in ("comment", "invoice", "docs")
    ]
    listings += [(PUBLIC, "nobody", PUBLIC), (AUTHED, "token in the group", AUTHED)]
    listed = set()
    for door, who, path in listings:
        listed |= {
            (door, tool["name"]) for tool in result_of(await world.rpc(who, path, "tools/list"))["tools"]
        }
    for tool in result_of(await world.rpc("owner's key", GATEWAY, "tools/list"))["tools"]:
        listed.add((GATEWAY, tool["name"].partition("_")[2]))
    for tool in (await world.send("owner's key", "GET", JSON_LIST)).json()["tools"]:
        listed.add((JSON, tool["id"].partition(".")[2]))
    assert listed == {(door, tool.partition(".")[2]) for tool, doors, _, _ in TOOLS for door in doors}


async def test_every_function_of_the_operations_has_a_row(world):
    """A function that runs a tool needs none here, since the test above asks for the tool's."""
    reader = await reader_for(world.home.store, world.home.caller)
    tables = [
        *(table.operations(pipeline) for pipeline in shipped().values()),
        await tools.operations(tools.LibraryCall(world.home.services, reader, "")),
    ]
    run_tools = {operation.run for each in tables for operation in each.values()}
    prefix, found = f"{operations.__name__}.", set()
    for _, name, _ in pkgutil.walk_packages(operations.__path__, prefix):
        for function, value in inspect.getmembers(importlib.import_module(name), inspect.iscoroutinefunction):
            if value.__module__ == name and not function.startswith("_") and value not in run_tools:
                found.add(f"{name.removeprefix(prefix)}.{function}")
    assert found == set(MANAGEMENT).union(*NOT_FOR_CALLERS.values())


@pytest.mark.parametrize(
    ("tool", "door", "calls", "outcomes"),
    [pytest.param(tool, door, *rest, id=f"{tool} {door}") for tool, doors, *rest in TOOLS for door in doors],
)
async def test_tools(world, tool, door, calls, outcomes):
    async def outcome(who):
        got = [await world.use(who, door, tool, arguments) for arguments in calls]
        seen = [each for each in got if isinstance(each, set)]
        return set().union(*seen) if seen else got[0]

    admitted = {who: row[DOORS.index(door)] for who, row in CALLERS.items()}
    expected = {who: role if isinstance(role, int) else outcomes[role] for who, role in admitted.items()}
    assert {who: await outcome(who) for who in CALLERS} == expected


@pytest.mark.parametrize("who", CALLERS)
async def test_lists_name_only_what_the_caller_may_use(world, who):
    roles = dict(zip(DOORS, CALLERS[who], strict=True))
    response = await world.send(who, "GET", JSON_LIST)
    domains = {"anonymous": set(), "unassigned": {"review", "mounted"}}
    if isinstance(roles[JSON], int):
        assert response.status_code == roles[JSON]
    else:
        expected = {"meta", "docs"} | domains.get(roles[JSON], {"comment", "invoice", "mounted"})
        expected |= {"review", "proofread"} if "token" in who else set()  # a token has every exposed one
        listed = {tool["id"].partition(".")[0] for tool in response.json()["tools"]}
        assert {domain for domain in listed if not domain.startswith(("hushthing", "created"))} == expected
    insisting = await world.rpc(who, AUTHED_GATEWAY, "tools/list")
    assert insisting.status_code == (401 if roles[JSON] == "anonymous" else response.status_code)
    for door in (PUBLIC, AUTHED):
        answers = [
            await world.rpc(who, door, "resources/read", uri=f"file://docs/{name}.md") for name in PAGES
        ]
        answers.append(await world.rpc(who, door, "resources/list"))
        assert secret_words("".join(answer.text for answer in answers)) == PAGES_SEEN.get(
            roles[door], NOTHING
        )


@pytest.mark.parametrize("route", ALIKE)
async def test_routes_that_are_alike_for_all(world, route):
    method, status = ALIKE[route]
    path = re.sub(r"\{\w+\}", "guess", route.replace("{job_id}", world.ids["job"]))
    for who in ("nobody", "owner's key", "token in the group", "manager"):
        response = await world.send(who, method, path)
        assert (who, response.status_code, secret_words(response.text)) == (who, status, NOTHING)


def turned_away(role, own, names_a_job):
    """The signed-in callers whom a row refuses, and with which code."""
    refused = dict.fromkeys(ROLES[: ROLES.index(role)], "forbidden")
    if own:
        refused["foreign manager"] = "not_found"
    if names_a_job:
        refused["another editor"] = "not_found"
    return refused


@pytest.mark.parametrize(
    ("route", "action", "rule", "form"), CONSOLE, ids=[f"{r[0]} {r[1]}" for r in CONSOLE]
)
async def test_console(world, route, action, rule, form):
    (role, own), ids = rule, await world.things()
    path = re.sub(r"\{.*\}", PATH_PARTS.get("/" + route.split("/")[1], ""), route).format(**ids)

    async def visit(who):
        session = world.headers[who].get("Cookie", "").removeprefix("apostil=")
        fields = {name: filled(value, ids) for name, value in form.items()}
        fields |= {"do": action, "csrf": ConsoleRequest(None, session).csrf}
        options = {"data": fields} if action else {}
        if action and route == "/" and who not in SIGNED_OUT:
            options["headers"] = SCRIPTED  # as that page sends its forms
        return await world.send(who, "POST" if action else "GET", f"{path}?key={ids['key']}", **options)

    before = await world.state()
    for who in SIGNED_OUT:
        assert (await visit(who)).headers["location"].startswith("/sign-in"), who
    refused = turned_away(role, own, own and route.startswith("/jobs")) | {"manager outside": "forbidden"}
    for who, code in refused.items():
        assert (who, (await visit(who)).status_code) == (who, RefusalCode(code).status)
    if not own:
        assert secret_words((await visit("foreign manager")).text) <= {"theirs"}
    assert await world.state() == before
    ids["new_email"] = f"{token_hex(4)}@example.com"
    allowed = await visit(role)
    assert allowed.status_code in {200, 303, 400, 409}  # the last two are about the form, not the caller
    assert not allowed.headers.get("location", "").startswith("/sign-in")


async def test_the_console_shows_each_person_their_own_pages_and_jobs(world):
    pages = {"reader": STAFF, "editor": STAFF, "manager": STAFF | {"legal"}, "foreign manager": {"theirs"}}
    for who, expected in pages.items():
        for paths in (
            ["/library"],
            ["/library?q=watchword"],
            [f"/library/pages/{name}.md" for name in PAGES],
        ):
            texts = [(await world.send(who, "GET", path)).text for path in paths]
            assert (who, secret_words("".join(texts))) == (who, expected)
    for who, sees in {
        "editor": True,
        "manager": True,
        "another editor": False,
        "foreign manager": False,
    }.items():
        listed = await world.send(who, "GET", "/jobs?status=succeeded")
        assert (who, world.ids["editors_job"] in listed.text) == (who, sees)
    assert (await world.send("editor", "GET", f"/jobs/{world.ids['job']}")).status_code == 404


@pytest.mark.parametrize("name", MANAGEMENT)
async def test_management(world, name):
    ((role, own), arguments), ids = MANAGEMENT[name], await world.things()
    module, _, attribute = name.rpartition(".")
    function = getattr(importlib.import_module(f"{operations.__name__}.{module}"), attribute)
    first = world.home.services if "services" in inspect.signature(function).parameters else world.home.store

    async def call(who):
        caller = world.callers[who]
        given = [value(world, caller) if callable(value) else filled(value, ids) for value in arguments]
        return await function(first, caller, *given)

    before = await world.state()
    for who, code in (
        turned_away(role, own, own and module == "admin.job_admin") | {"key": "forbidden"}
    ).items():
        with pytest.raises(Refusal, match=rf"^\[{code}\]"):
            await call(who)
    if not own:
        assert not re.search(f"{ids['pipeline']}|hushname", str(await call("foreign manager")))
    assert await world.state() == before
    ids["new_email"] = f"{token_hex(4)}@example.com"
    await call(role)


async def test_the_log_holds_no_key_token_link_or_text(world):
    """Last, so that it covers all the calls above."""
    log = world.deployment.log
    assert world.ids["job"] in log
    assert [secret for secret in world.secrets if secret in log] == []
    assert secret_words(log) <= {"thing"}  # the names of pipelines
    assert not re.search(r"\bap[acors]_[\w-]{20}|Traceback", log)


async def test_over_stdio_the_operator_has_paths_and_no_keys_jobs(world):
    async with stdio(world.deployment) as door:
        for tool, _, calls, outcomes in TOOLS:
            for arguments in filled(calls, world.ids):
                if outcomes.get("colleague") == "not_found":
                    assert await refusal(door, tool, **arguments) == "not_found", (tool, arguments)
        assert await refusal(door, "comment.submit_document", documents=[{"path": world.ids["path"]}]) is None
