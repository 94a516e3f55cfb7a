"""Where OAuth may send a browser with a code or an error. `AnyUrl` reads an address as browsers do."""

import re
from collections.abc import Iterable

from pydantic import AnyUrl

_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|\[::1\]")
_DOMAIN = re.compile(r"[a-z0-9_.-]+")
_NEVER = {"javascript", "data", "file", "vbscript", "blob", "about"}
_DOMAIN_ENTRY = re.compile(r"(\*\.)?[a-z0-9]([a-z0-9.-]*[a-z0-9])?")
_SCHEME_ENTRY = re.compile(r"[a-z][a-z0-9+.-]*:")


def parse_entry(text: str) -> str:
    """Returns a domain or a scheme as an organisation's list holds it, or raises `ValueError`."""
    entry = text.strip().lower().removeprefix("https://").rstrip("/")
    is_scheme = _SCHEME_ENTRY.fullmatch(entry) and entry[:-1] not in {*_NEVER, "http", "https"}
    if not (is_scheme or _DOMAIN_ENTRY.fullmatch(entry)):
        raise ValueError(
            f"{text[:60]!r} is not a domain such as claude.ai, or an app's own scheme such as cursor:"
        )
    return entry


def why_unsafe(uri: AnyUrl) -> str | None:
    """Returns why no organisation could allow the address, or None if one could."""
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
    """Returns whether the client registered the address. On loopback any port will do."""
    return _identity(uri) in (_identity(AnyUrl(each)) for each in registered)


def is_allowed(uri: AnyUrl, entries: Iterable[str]) -> bool:
    """Returns whether an organisation with these entries allows the address.

    An entry is such as `example.com`, `*.example.com` or `cursor:`.
    """
    wanted = entry_for(uri)
    return not why_unsafe(uri) and (
        is_loopback(uri)
        or any(wanted.endswith(entry[1:]) if entry.startswith("*.") else wanted == entry for entry in entries)
    )


def entry_for(uri: AnyUrl) -> str:
    """Returns the entry that an organisation needs in order to allow the address."""
    return str(uri.host) if uri.scheme == "https" else f"{uri.scheme}:"


def _identity(uri: AnyUrl) -> object:
    if is_loopback(uri) and not why_unsafe(uri):
        return uri.scheme, uri.host, uri.path, uri.query
    return str(uri)
