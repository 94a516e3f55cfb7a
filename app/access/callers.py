"""Who is calling: a key, a user or the operator."""

from dataclasses import dataclass

from apostil.app.access import firewall
from apostil.app.errors import Refusal, RefusalCode
from apostil.storage.accounts.keys import Key
from apostil.storage.accounts.organisations import DEFAULT, Organisation
from apostil.storage.accounts.users import Role, User
from apostil.storage.store import Store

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
    in_console: bool = False  # where pipelines that are not exposed can be tried

    def has(self, role: Role) -> bool:
        """Returns whether the caller has this role or a higher one."""
        return self.role is not None and _RANKS[self.role] >= _RANKS[role]

    def sees_jobs_of(self, org: str, owner: str) -> bool:
        """Returns whether the console shows the caller this owner's jobs. A manager sees everyone's."""
        return org == self.org.name and (self.has("manager") or owner == self.id)

    def require(self, role: Role) -> None:
        """Refuses a caller who has neither this role nor a higher one."""
        if not self.has(role):
            raise Refusal(
                RefusalCode.FORBIDDEN, f"This needs the role of {role}. Ask a manager of your organisation."
            )

    @property
    def sets_allowances(self) -> bool:
        """Returns whether the caller may set credits and quotas.

        They are the operator's limits on a team, and the default organisation is the operator's own.
        """
        return self.id == OPERATOR or (self.has("manager") and self.org.name == DEFAULT)


async def operator(store: Store, org: str) -> Caller:
    """Returns the operator as a caller in this organisation."""
    if (organisation := await store.organisations.get(org)) is None:
        raise Refusal(
            RefusalCode.NOT_FOUND,
            f"There is no organisation {org!r}. `apostil orgs list` shows those there are.",
        )
    return Caller(organisation, OPERATOR, "command line", "manager")


async def of_user(store: Store, user: User, address: str, *, in_console: bool = False) -> Caller:
    """Returns the user as a caller. Refuses an address outside their organisation's firewall."""
    org = await store.organisations.get(user.org)
    assert org
    firewall.check(org, address)
    return Caller(
        org, user.id, user.email, user.role, groups=user.groups, address=address, in_console=in_console
    )


async def of_key(store: Store, secret: str | None, address: str) -> Caller:
    """Returns the key as a caller. Refuses one that is unknown, outside the firewall or without the scope."""
    return (await of_key_with_pipeline(store, secret, address, ""))[0]


async def of_key_with_pipeline(
    store: Store, secret: str | None, address: str, pipeline_id: str
) -> tuple[Caller, str | None]:
    """Does what `of_key` does, and fetches one of the organisation's pipelines in the same trip to Redis."""
    identity = await store.keys.identify(secret, pipeline_id) if secret else None
    if identity is None:
        cause = "The key is unknown or revoked." if secret else "No key was sent."
        raise Refusal(
            RefusalCode.UNAUTHORIZED,
            f"{cause} Send a valid one as `Authorization: Bearer apo_…`, or sign in with OAuth.",
        )
    key, org, stored = identity
    firewall.check(org, address)
    if MCP_SCOPE not in key.scopes:
        message = f"The key lacks the mcp scope. Run `apostil keys update {key.id} --scope mcp`."
        raise Refusal(RefusalCode.FORBIDDEN, message)
    return Caller(org, key.id, key.name, key=key, address=address), stored
