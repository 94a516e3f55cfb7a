"""Extracted data whose values carry their evidence, so that both stay together when pieces are merged."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, TypeAlias

import msgspec
from msgspec import Struct

from apostil.pipelines.json_pointer import pointer
from apostil.pipelines.steps.extract.results import Evidence, FieldError

_PATHS_IN_A_WARNING = 25
_MAX_VALUE = 80


class Leaf(Struct):
    """One value, with its evidence or the reason why it has none."""

    value: str | int | float | bool
    evidence: Evidence | None = None
    doubt: str = ""  # why it has no source
    misread: bool = False  # it is printed only as struck text, or by taking a raised digit into a number


Tree: TypeAlias = "dict[str, Tree] | list[Tree] | Leaf | None"


def plain(tree: Tree) -> Any:
    """Returns the data alone, with null for a misread value."""
    if isinstance(tree, dict):
        return {key: plain(child) for key, child in tree.items()}
    if isinstance(tree, list):
        return list(map(plain, tree))
    return tree.value if tree and not tree.misread else None


def leaves(tree: Tree, path: str = "") -> Iterator[tuple[str, Leaf]]:
    """Yields each value with its JSON Pointer."""
    if isinstance(tree, Leaf):
        yield path, tree
    elif tree:
        for key, child in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from leaves(child, pointer(path, key))


def evidence(tree: Tree) -> dict[str, Evidence]:
    """Returns the evidence that there is, by JSON Pointer."""
    return {path: leaf.evidence for path, leaf in leaves(tree) if leaf.evidence}


def misreadings(tree: Tree) -> list[FieldError]:
    """Returns an error for each value that was left out because the document does not say it."""
    why = "is struck out in the document, or takes raised or lowered digits as part of a number"
    return [
        FieldError(path, f"The model's value {_shown(leaf)} was left out: it {why}.")
        for path, leaf in leaves(tree)
        if leaf.misread
    ]


def doubts(tree: Tree) -> Iterator[str]:
    """Yields warnings that name every value without evidence."""
    by_doubt = defaultdict(list)
    for path, leaf in leaves(tree):
        if leaf.doubt:
            by_doubt[leaf.doubt].append(path or "the value")
    for doubt, paths in by_doubt.items():
        for start in range(0, len(paths), _PATHS_IN_A_WARNING):
            yield f"No source for {', '.join(paths[start : start + _PATHS_IN_A_WARNING])}: {doubt}."


class Merger:
    """Joins what the pieces gave, in order. Lists grow; of two values, one with evidence wins."""

    def __init__(self, last_wins: Collection[str]) -> None:
        self.merged: Tree = None
        self.conflicts: list[str] = []
        self._last_wins = {pointer("", name) for name in last_wins}
        self._seen: dict[str, dict[bytes, int]] = defaultdict(dict)  # by list, where its items are

    def add(self, tree: Tree) -> None:
        """Merges in the data of the next piece."""
        self.merged = self._join(self.merged, tree, "")

    def _join(self, old: Tree, new: Tree, path: str) -> Tree:
        if isinstance(new, dict) and isinstance(old, dict | None):
            fields = old or {}
            for key, child in new.items():
                fields[key] = self._join(fields.get(key), child, pointer(path, key))
            return fields
        if isinstance(new, list) and isinstance(old, list | None):
            return self._extend(old or [], new, self._seen[path])
        if isinstance(old, Leaf) and isinstance(new, Leaf):
            return self._choose(old, new, path)
        return new if old is None else old

    def _extend(self, items: list[Tree], new: list[Tree], seen: dict[bytes, int]) -> list[Tree]:
        """Adds items to a list. One that an earlier piece gave too is new only if both print its figures."""
        earlier = len(items)
        for item in new:
            at = seen.setdefault(msgspec.json.encode(plain(item), order="sorted"), len(items))
            if at < earlier and _is_held(item) and not _is_held(items[at]):
                items[at] = item
            elif at >= earlier or (_is_held(item) and _has_figures(item)):
                items.append(item)
        return items

    def _choose(self, old: Leaf, new: Leaf, path: str) -> Leaf:
        if not old.evidence or not new.evidence or old.value == new.value:
            return new if new.evidence and not old.evidence else old
        # One piece's "no" says only that the others had to be read too.
        later = path in self._last_wins or new.value is True
        kept, other = (new, old) if later else (old, new)
        self.conflicts.append(f"{path} is {_cited(kept)}, but the document also gives {_cited(other)}.")
        return kept


def _is_held(item: Tree) -> bool:
    """Returns whether at least half of an item's values have evidence."""
    return 2 * len(evidence(item)) >= len(list(leaves(item)))


def _has_figures(item: Tree) -> bool:
    return any(str(leaf.value).lstrip("-")[:1].isdigit() for _, leaf in leaves(item))


def _cited(leaf: Leaf) -> str:
    assert leaf.evidence
    return f"{_shown(leaf)} ({leaf.evidence.location})"


def _shown(leaf: Leaf) -> str:
    return msgspec.json.encode(leaf.value).decode()[:_MAX_VALUE]
