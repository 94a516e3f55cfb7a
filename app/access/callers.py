"""Who is calling, and which pipelines they may use."""

from dataclasses import dataclass
from ipaddress import ip_address, ip_network

from apostil.app.errors import Refusal, RefusalCode
from apostil.pipelines.definition import Definition
from apostil.storage.accounts.keys import Key
from apostil.storage.accounts.organisations import DEFAULT, Organisation
from apostil.storage.accounts.users import Role, User
from apostil.storage.store import Store
from apostil.workers.job_request import stored_definition

MCP_SCOPE = "mcp"
OPERATOR = "operator"  # the id of whoever has the data folder: the command line and stdio
_RANKS = {"reader": 1, "editor": 2, "manager": 3}


@dataclass(frozen=True)
class Caller:
    """A key, a signed-in user, or the operator."""

    org: Organisation
    id: str  # whose jobs and usage these are
    name: str  # for the audit log
    role: Role | None = None  # a key has none
    key: Key | None = None
    groups: tuple[str, ...] = ()
    address: str | None = None  # none for the operator

    def has(self, role: Role) -> bool:
        return self.role is not None and _RANKS[self.role] >= _RANKS[role]

    def require(self, role: Role) -> None:
        if not self.has(role):
            raise Refusal(
                RefusalCode.FORBIDDEN, f"This needs the role of {role}. Ask a manager of your organisation."
            )

    @property
    def sets_allowances(self) -> bool:
        """Credits and quotas are the operator's limits on a team; the default organisation is their own."""
        return self.id == OPERATOR or (self.has("manager") and self.org.name == DEFAULT)

    def may_use(self, pipeline: Definition) -> bool:
        """A pipeline that is not exposed can still be tried in the console, but no MCP client sees it."""
        if self.key:
            return pipeline.active and pipeline.exposed and pipeline.id in self.key.pipelines
        return pipeline.active and self.has("editor") and (pipeline.exposed or self.id != OPERATOR)


async def operator(store: Store, org: str) -> Caller:
    if (organisation := await store.organisations.get(org)) is None:
        raise Refusal(
            RefusalCode.NOT_FOUND,
            f"There is no organisation {org!r}. `apostil orgs list` shows those there are.",
        )
    return Caller(organisation, OPERATOR, "command line", "manager")


async def of_user(store: Store, user: User, address: str) -> Caller:
    organisation = await store.organisations.get(user.org)
    assert organisation
    check_firewall(organisation, address)
    return Caller(organisation, user.id, user.email, user.role, groups=user.groups, address=address)


async def of_key(store: Store, secret: str | None, address: str) -> Caller:
    return (await _identify(store, secret, address, ""))[0]


async def at_pipeline(
    store: Store, secret: str | None, address: str, pipeline_id: str
) -> tuple[Caller, Definition]:
    caller, stored = await _identify(store, secret, address, pipeline_id)
    return caller, _usable(caller, pipeline_id, stored)


async def usable_pipeline(store: Store, caller: Caller, pipeline_id: str) -> Definition:
    return _usable(caller, pipeline_id, await store.pipelines.get(caller.org.name, pipeline_id))


async def usable_pipelines(store: Store, caller: Caller) -> list[Definition]:
    pipelines = map(stored_definition, (await store.pipelines.all(caller.org.name)).values())
    return [pipeline for pipeline in pipelines if caller.may_use(pipeline)]


def inside(networks: tuple[str, ...], address: str) -> bool:
    """A firewall with no rules lets everyone in."""
    unmapped = address.removeprefix("::ffff:") if "." in address else address  # IPv4 on a dual-stack socket
    try:
        return not networks or any(ip_address(unmapped) in ip_network(network) for network in networks)
    except ValueError:
        return False


def check_firewall(org: Organisation, address: str) -> None:
    if not inside(org.allow_ips, address):
        raise Refusal(
            RefusalCode.FORBIDDEN, f"The organisation's firewall does not allow {address}. Ask its manager."
        )


async def _identify(
    store: Store, secret: str | None, address: str, pipeline_id: str
) -> tuple[Caller, str | None]:
    identity = await store.keys.identify(secret, pipeline_id) if secret else None
    if identity is None:
        cause = "The key is unknown or revoked." if secret else "No key was sent."
        raise Refusal(RefusalCode.UNAUTHORIZED, f"{cause} Send a valid one as `Authorization: Bearer apo_…`.")
    key, org, stored = identity
    check_firewall(org, address)
    if MCP_SCOPE not in key.scopes:
        raise Refusal(
            RefusalCode.FORBIDDEN,
            f"The key lacks the mcp scope. Run `apostil keys update {key.id} --scope mcp`.",
        )
    return Caller(org, key.id, key.name, key=key, address=address), stored


def _usable(caller: Caller, pipeline_id: str, stored: str | None) -> Definition:
    if stored is None or not caller.may_use(pipeline := stored_definition(stored)):
        raise Refusal(
            RefusalCode.FORBIDDEN,
            f"The pipeline {pipeline_id[:60]!r} is unknown, inactive, not exposed, or not assigned to you. "
            "See `apostil pipelines list` and `apostil keys list`.",
        )
    return pipeline
