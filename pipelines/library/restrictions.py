"""Tells which fields of front matter look meant to keep a page from some readers.

Folders come from many site generators and are typed by hand, so names other than ours count too. Those only
ever restrict: nothing but `public: true` opens a page.
"""

import re
from functools import lru_cache
from typing import Literal

from rapidfuzz.distance import OSA

Meaning = Literal[
    "groups",  # names who may read the page, or gives a level such as `internal`
    "private",  # true keeps it from the public
    "public",  # false does
    "unpublished",  # true keeps it out of the library
    "published",  # false does
    "password",  # any value does
    "audience",  # may only describe the page, so it yields to `public: true`
    "label",  # likewise, and only where it has one of `CLOSED_LEVELS`
]

OPEN_LEVELS = frozenset({"public", "everyone", "everybody", "anyone", "all", "open", "external", "anonymous"})
CLOSED_LEVELS = frozenset(
    {"private", "internal", "confidential", "restricted", "protected", "secret", "hidden", "unlisted"}
    | {"draft", "unpublished", "authenticated", "noindex"}
)

_NAMES: dict[Meaning, str] = {
    "groups": "groups group roles visibility access acl permissions permission readers viewers allow allowed "
    "restrict only visibleto restrictedto limitedto sharedwith allowedusers",
    "private": "private internal confidential restricted protected secret sensitive classified privileged "
    "authenticated authrequired requiresauth requireauth loginrequired requireslogin requirelogin "
    "membersonly staffonly employeesonly adminonly nonpublic notpublic",
    "public": "public",
    "unpublished": "draft wip unpublished unlisted noindex donotpublish embargoed",
    "published": "published publish visible",
    "password": "password",
    "audience": "audience audiences team teams role users department classification sensitivity "
    "confidentiality privacy",
    "label": "status state tags labels robots security scope auth authentication login",
}
_MEANINGS = {name: meaning for meaning, names in _NAMES.items() for name in names.split()}
_OFTEN_MISTYPED = (
    "groups",
    "public",
    "private",
    "noindex",
    "draft",
    "internal",
    "confidential",
    "restricted",
)
_PREFIX = re.compile("^(?:is|allowed|allow|access|read|required|restricted|only|user|page|doc)")
_SUFFIX = re.compile("(?:only|useonly|level|control|page|doc|allowed)$")


@lru_cache(maxsize=1024)
def meaning_of(name: str) -> Meaning | None:
    """Returns the same for `groups`, `allowed_groups`, `allowedGroups` and `gropus`."""
    plain = re.sub(r"[\W_]", "", name).casefold()
    stem = _SUFFIX.sub("", plain)
    for spelling in (plain, stem, _PREFIX.sub("", plain), _PREFIX.sub("", stem)):
        if spelling in _MEANINGS:
            return _MEANINGS[spelling]
    slips = (known for known in _OFTEN_MISTYPED if known[0] == plain[:1] and OSA.distance(plain, known) <= 1)
    return _MEANINGS.get(next(slips, ""))
