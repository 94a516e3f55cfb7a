"""What a `docs.json` says about pages: which are listed, and under which versions and languages."""

import json
import posixpath
from typing import Any, NamedTuple

from apostil.pipelines.errors import Unreadable
from apostil.pipelines.library.folder import Folder
from apostil.pipelines.library.snapshot import is_skill

_FILE = "docs.json"


class NavigationEntry(NamedTuple):
    """How the navigation lists a page."""

    versions: frozenset[str] = frozenset()
    languages: frozenset[str] = frozenset()
    shown: bool = True
    private: bool = False


class Navigation:
    """The navigation of a folder's `docs.json`. With no such file, every page is listed."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._entries: dict[str, NavigationEntry] = {}
        try:
            site = self._load(_FILE)
            site = site if isinstance(site, dict) else {}
            seo, _ = self._resolved(site.get("seo"), _FILE)
            self.indexes_all = isinstance(seo, dict) and seo.get("indexing") == "all"
            self._restricts = bool(site.get("navigation")) and not self.indexes_all
            self._visit(site.get("navigation"), _FILE, NavigationEntry())
        except RecursionError:
            raise Unreadable(f"{_FILE} refers to itself. Correct its `$ref`.") from None

    def entry(self, path: str) -> NavigationEntry | None:
        """Returns how a page is listed; None if the navigation leaves it out."""
        if not (self._entries or self._restricts):
            return NavigationEntry()
        stem = posixpath.splitext(path)[0]
        names = (path, stem, stem.removesuffix("/index"))
        entry = next(
            (self._entries[name] for name in names if name in self._entries), NavigationEntry(shown=False)
        )
        return entry if entry.shown or not self._restricts or is_skill(path) else None

    def _visit(self, node: Any, file: str, entry: NavigationEntry, *, is_page: bool = True) -> None:
        node, file = self._resolved(node, file)
        if isinstance(node, str) and is_page:
            known = self._entries.get(name := posixpath.normpath(node).lstrip("/"), entry)
            self._entries[name] = NavigationEntry(
                known.versions | entry.versions,
                known.languages | entry.languages,
                known.shown or entry.shown,
                known.private or entry.private,
            )
        elif isinstance(node, list):
            for item in node:
                self._visit(item, file, entry, is_page=is_page)
        elif isinstance(node, dict):
            entry = NavigationEntry(
                frozenset([str(node["version"])]) if "version" in node else entry.versions,
                frozenset([str(node["language"])]) if "language" in node else entry.languages,
                entry.shown and not node.get("hidden"),
                entry.private or node.get("public") is False or node.get("private") is True,
            )
            for name, child in node.items():
                self._visit(child, file, entry, is_page=name in {"pages", "root"})

    def _resolved(self, node: Any, file: str) -> tuple[Any, str]:
        """Returns a node with its `$ref` replaced by that file's content, and the file it is in."""
        if not (isinstance(node, dict) and "$ref" in node):
            return node, file
        target = posixpath.join(posixpath.dirname(file), str(node["$ref"]))
        if (content := self._load(target)) is None:
            raise Unreadable(f"{file} refers to {target}, which is missing. Correct its `$ref`.")
        beside = {name: value for name, value in node.items() if name != "$ref"}
        return self._resolved(content | beside if isinstance(content, dict) else content, target)

    def _load(self, file: str) -> Any:
        text = self._folder.read_settings(file)
        try:
            return None if text is None else json.loads(text)
        except ValueError as error:
            raise Unreadable(f"{file} is not valid JSON ({error}). Correct it.") from None
