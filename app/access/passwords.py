"""Passwords, under argon2, and the throttle on guessing them."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from apostil.app.access.callers import Caller, of_user
from apostil.app.errors import Refusal, RefusalCode, invalid
from apostil.storage.store import Store

MIN_LENGTH, _MAX_LENGTH = 10, 1024
_WINDOW = 15 * 60  # seconds
# An account shuts to one address long before it shuts to all, so that a stranger cannot lock its owner out.
_MAX_FAILURES_OF_PAIR, _MAX_FAILURES_OF_ADDRESS, _MAX_FAILURES_OF_ACCOUNT = 5, 50, 100
_hasher = PasswordHasher()
_hashing = ThreadPoolExecutor(2)  # each hash takes 64 MB


async def hashed(password: str) -> str:
    """Returns the hash to store, or refuses a password that is too short or too long."""
    if not MIN_LENGTH <= len(password) <= _MAX_LENGTH:
        raise invalid(("password", f"use between {MIN_LENGTH} and {_MAX_LENGTH} characters"))
    return await asyncio.get_running_loop().run_in_executor(_hashing, _hasher.hash, password)


async def sign_in(store: Store, email: str, password: str, address: str) -> Caller:
    """Returns the user as a caller, or refuses a wrong password and too many tries."""
    email = email.strip().lower()
    user = await store.users.by_email(email)
    # Guesses at an old password do not count against a new one.
    account = f"{email} {await store.users.password_stamp(user.id if user else '')}"
    limits = {
        f"{address} {account}": _MAX_FAILURES_OF_PAIR,
        f"{address} ": _MAX_FAILURES_OF_ADDRESS,
        f" {account}": _MAX_FAILURES_OF_ACCOUNT,
    }
    for who, limit in limits.items():
        if await store.users.count_sign_in(who, _WINDOW) > limit:
            message = f"There were too many failed sign-ins. Try again in {_WINDOW // 60} minutes."
            raise Refusal(RefusalCode.RATE_LIMITED, message, retry_after=_WINDOW)
    stored = await store.users.password_hash(user) if user else None
    right = await asyncio.get_running_loop().run_in_executor(
        _hashing, _verify, stored, password[:_MAX_LENGTH]
    )
    if not (user and right):
        raise Refusal(RefusalCode.UNAUTHORIZED, "The email address or the password is wrong.")
    for who in limits:
        await store.users.excuse_sign_in(who, _WINDOW)
    return await of_user(store, user, address)


def _verify(stored: str | None, password: str) -> bool:
    """Returns whether the password is right. It takes as long for an unknown user as for a known one."""
    try:
        return _hasher.verify(stored or _decoy(), password) and stored is not None
    except VerificationError:
        return False


@cache
def _decoy() -> str:
    return _hasher.hash("")
