"""Where a browser may be sent with a code or an error. `AnyUrl` reads an address as browsers do."""

import re
from collections.abc import Iterable

from pydantic import AnyUrl

_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|\[::1\]")
_DOMAIN = re.compile(r"[a-z0-9_.-]+")
_NEVER = {"javascript", "data", "file", "vbscript", "blob", "about"}


def why_unsafe(uri: AnyUrl) -> str | None:
    """Why no organisation could allow it."""
    if uri.scheme in _NEVER:
        return f"A redirect URI cannot use {uri.scheme}:."
    if uri.fragment is not None or uri.username or uri.password:
        return "A redirect URI cannot have a fragment, a user name or a password."
    if uri.scheme == "http" and not is_loopback(uri):
        return "A redirect URI must use https, unless it is on loopback."
    if uri.scheme == "https" and not (is_loopback(uri) or _DOMAIN.fullmatch(uri.host or "")):
        return "A redirect URI must name a domain."
    return None


def is_loopback(uri: AnyUrl) -> bool:
    return uri.scheme in {"http", "https"} and bool(_LOOPBACK.fullmatch(uri.host or ""))


def is_registered(uri: AnyUrl, registered: Iterable[str]) -> bool:
    """An app on the user's computer listens on whichever port is free."""
    return _identity(uri) in (_identity(AnyUrl(each)) for each in registered)


def is_allowed(uri: AnyUrl, entries: Iterable[str]) -> bool:
    """`entries` are an organisation's: `example.com`, `*.example.com` or `cursor:`."""
    wanted = entry_for(uri)
    return not why_unsafe(uri) and (
        is_loopback(uri)
        or any(wanted.endswith(entry[1:]) if entry.startswith("*.") else wanted == entry for entry in entries)
    )


def entry_for(uri: AnyUrl) -> str:
    """What an organisation must allow for this address."""
    return str(uri.host) if uri.scheme == "https" else f"{uri.scheme}:"


def _identity(uri: AnyUrl) -> object:
    if is_loopback(uri) and not why_unsafe(uri):
        return uri.scheme, uri.host, uri.path, uri.query
    return str(uri)
