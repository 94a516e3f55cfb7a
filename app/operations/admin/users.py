"""Managing an organisation's users, and the links with which they set their passwords."""

import re
from collections.abc import Sequence
from typing import get_args

import msgspec

from apostil.app.access import callers, firewall, passwords
from apostil.app.access.callers import OPERATOR, Caller
from apostil.app.access.library import group_key
from apostil.app.errors import Refusal, RefusalCode, invalid
from apostil.app.operations import audit
from apostil.app.operations.admin.labels import checked_label
from apostil.app.operations.operation import Result
from apostil.app.operations.timestamps import timestamp
from apostil.storage.accounts.invitations import FIRST_MANAGER, Invitations
from apostil.storage.accounts.organisations import DEFAULT
from apostil.storage.accounts.users import Role, User
from apostil.storage.redis.connection import new_id, now_ms
from apostil.storage.store import Store

INVITATIONS = "/invitations"


class UserInfo(Result):
    """A user as managers see them."""

    id: str
    org: str
    email: str
    role: Role
    groups: tuple[str, ...]
    created: str
    link: str = ""  # at which they set a password; only `add` and `invite` can give it
    has_password: bool | None = None  # only `listing` gives this, and the next
    invited_until: str | None = None  # when their open link ends


async def add(
    store: Store, caller: Caller, email: str, role: str, groups: Sequence[str], base_url: str
) -> UserInfo:
    """Adds a user. The result has the one-time link at which they set a password."""
    caller.require("manager")
    user = await _create(store, caller, email, role, groups)
    return _info(user, await _link(store, user.id, base_url, caller))


async def listing(store: Store, caller: Caller) -> list[UserInfo]:
    caller.require("manager")
    found = []
    for user in await store.users.all(caller.org.name):
        found.append(info := _info(user))
        info.has_password = await store.users.password_hash(user) is not None
        if expiry := await Invitations(store.redis).expiry(user.id):
            info.invited_until = timestamp(expiry)
    return found


async def update(
    store: Store, caller: Caller, email: str, role: str | None, groups: Sequence[str] | None
) -> UserInfo:
    """Replaces the user's role, groups or both."""
    user = await _find(store, caller, email)
    if user.id == caller.id and role not in {None, user.role}:
        raise invalid(("role", "you cannot change your own role; ask another manager"))
    await _end_first_link(store, user)
    changed = msgspec.structs.replace(
        user, role=_role(role or user.role), groups=_groups(user.groups if groups is None else groups)
    )
    await store.users.save(changed)
    await audit.record_change(store, caller, "user.update", user.email, user, changed, ("role", "groups"))
    return _info(changed)


async def remove(store: Store, caller: Caller, email: str) -> UserInfo:
    user = await _find(store, caller, email)
    if user.id == caller.id:
        raise invalid(("email", "you cannot remove yourself; ask another manager"))
    await _end_first_link(store, user)
    await store.users.remove(user)
    await audit.record(store, caller, "user.remove", user.email)
    return _info(user)


async def invite(store: Store, caller: Caller, email: str, base_url: str) -> UserInfo:
    """Makes a new link for a user who has lost the first or forgotten their password."""
    user = await _find(store, caller, email)
    await audit.record(store, caller, "user.invite", user.email)
    return _info(user, await _link(store, user.id, base_url, caller))


async def cancel_invitation(store: Store, caller: Caller, email: str) -> UserInfo:
    """Ends the user's open link. The user stays, with the password that they have, if any."""
    user = await _find(store, caller, email)
    await Invitations(store.redis).cancel(user.id)
    await audit.record(store, caller, "user.uninvite", user.email)
    return _info(user)


async def first_manager_link(store: Store, base_url: str) -> str | None:
    """Makes the link that creates the first manager, unless the default organisation has one."""
    return None if await _has_manager(store) else await _link(store, FIRST_MANAGER, base_url)


async def invited(store: Store, token: str) -> User | None:
    """Returns whom a link is for: None for the first manager, who has yet to give an address."""
    subject = await Invitations(store.redis).subject(token)
    if subject == FIRST_MANAGER and not await _has_manager(store):
        return None
    if subject and (user := await store.users.get(subject)):
        return user
    raise _spent()


async def accept(store: Store, token: str, email: str, password: str, address: str) -> Caller:
    """Sets the password and uses up the link. `email` counts only for the first manager."""
    user = await invited(store, token)
    operator = await callers.operator(store, user.org if user else DEFAULT)
    firewall.check(operator.org, address)
    if user is None:
        await _check_free(store, email)
    hashed = await passwords.hashed(password)
    if await Invitations(store.redis).subject(token, use=True) is None:
        raise _spent()
    user = user or await _create(store, operator, email, "manager", ())
    caller = await callers.of_user(store, user, address)
    await _set_password(store, caller, hashed)
    return caller


async def change_password(store: Store, caller: Caller, current: str, password: str) -> None:
    """Changes the caller's own password. Guesses at the current one are throttled like any sign-in."""
    try:
        await passwords.sign_in(store, caller.name, current, caller.address or "")
    except Refusal as refusal:
        if refusal.code != RefusalCode.UNAUTHORIZED:
            raise
        raise invalid(("current", "this is not your current password")) from None
    await _set_password(store, caller, await passwords.hashed(password))


async def _set_password(store: Store, caller: Caller, hashed: str) -> None:
    await store.users.set_password_hash(caller.id, hashed)
    await audit.record(store, caller, "user.password", caller.name)


async def _create(store: Store, caller: Caller, email: str, role: str, groups: Sequence[str]) -> User:
    user = User(
        new_id("user"),
        caller.org.name,
        await _check_free(store, email),
        _role(role),
        _groups(groups),
        now_ms(),
    )
    if not await store.users.create(user):
        raise _taken(user.email)
    await audit.record(store, caller, "user.add", user.email, role=user.role, groups=user.groups)
    return user


async def _check_free(store: Store, email: str) -> str:
    """Returns the address as it is stored, or refuses one that is malformed or has an account."""
    email = email.strip().lower()
    if len(email) > 254 or not email.isprintable() or not re.fullmatch(r"[^@\s]+@[^@\s]+", email):
        raise invalid(("email", "give an address such as name@example.com"))
    if await store.users.by_email(email):
        raise _taken(email)
    return email


async def _find(store: Store, caller: Caller, email: str) -> User:
    caller.require("manager")
    user = await store.users.by_email(email.strip().lower())
    if user is None or user.org != caller.org.name:
        raise Refusal(
            RefusalCode.NOT_FOUND, f"{caller.org.name} has no such user. Check the list of its users."
        )
    return user


async def _has_manager(store: Store) -> bool:
    return any(user.role == "manager" for user in await store.users.all(DEFAULT))


async def _link(store: Store, subject: str, base_url: str, maker: Caller | None = None) -> str:
    inviter = maker.id if maker and maker.id != OPERATOR else None
    return f"{base_url}{INVITATIONS}/{await Invitations(store.redis).create(subject, inviter)}"


async def _end_first_link(store: Store, user: User) -> None:
    """Cancels the first start's link, which would work again when the last manager has gone."""
    if user.org == DEFAULT and user.role == "manager":
        await Invitations(store.redis).cancel(FIRST_MANAGER)


def _role(role: str) -> Role:
    roles: tuple[Role, ...] = get_args(Role)
    if role not in roles:
        raise invalid(("role", f"choose one of {', '.join(roles)}"))
    return roles[roles.index(role)]


def _groups(groups: Sequence[str]) -> tuple[str, ...]:
    named = {group_key(group): checked_label(group, "groups") for group in reversed(groups) if group.strip()}
    return tuple(sorted(named.values()))


def _info(user: User, link: str = "") -> UserInfo:
    return UserInfo(user.id, user.org, user.email, user.role, user.groups, timestamp(user.created), link)


def _taken(email: str) -> Refusal:
    return invalid(("email", f"{email} has an account already"))


def _spent() -> Refusal:
    return Refusal(
        RefusalCode.NOT_FOUND,
        "This link is unknown, used, expired or withdrawn. Ask a manager for a new one.",
    )
