"""Finds the content streams that a page draws, and removes the pictures and forms that none draws."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pypdf.generic import DictionaryObject, StreamObject

from apostil.pipelines.errors import Unreadable
from apostil.pipelines.formats.cleaning.sweep import Sweep
from apostil.pipelines.formats.pdf.cleaning.graph import Graph, content_of, entry, items, resolved

_DRAWN = re.compile(rb"/([^\s\0/<>\[\](){}%]*)(?:[\s\0]|%[^\r\n]*+)++Do")
_ESCAPE = re.compile(rb"#([0-9A-Fa-f]{2})")
_MAX_DEPTH = 32


class Canvas(NamedTuple):
    """A page or form, with the resources in which its content looks up names."""

    holder: DictionaryObject
    resources: Any

    @property
    def content(self) -> bytes:
        if isinstance(self.holder, StreamObject):
            return content_of(self.holder)
        return b"\n".join(map(content_of, items(self.holder, "/Contents")))


def canvases(page: DictionaryObject) -> Iterator[Canvas]:
    """Yields a page and then the forms that its resources lead to, each once."""
    node: Any = page
    for _ in range(_MAX_DEPTH):  # a page inherits its resources
        if node is None or "/Resources" in node:
            break
        node = entry(node, "/Parent")
    pending, seen = [Canvas(page, entry(node, "/Resources"))], set[int]()
    for canvas in pending:
        yield canvas
        listed = entry(canvas.resources, "/XObject")
        for name in drawn_names(canvas.content) if listed else ():
            if entry(form := entry(listed, name), "/Subtype") == "/Form" and id(form) not in seen:
                seen.add(id(form))
                pending.append(Canvas(form, entry(form, "/Resources") or canvas.resources))


def drawn_names(content: bytes) -> set[str]:
    names = (
        _ESCAPE.sub(lambda code: bytes.fromhex(code[1].decode()), one) for one in set(_DRAWN.findall(content))
    )
    return {f"/{name.decode('latin1')}" for name in names}


def remove_unused(graph: Graph, sweep: Sweep) -> None:
    """Removes what an editor took off a page and left among its resources."""
    lists: dict[int, tuple[Any, set[str]]] = {}  # each list of pictures and forms, with the names in use
    done: set[int] = set()
    try:
        for canvas in (canvas for page in graph.pages for canvas in canvases(page)):
            if isinstance(listed := entry(canvas.resources, "/XObject"), DictionaryObject) and listed:
                lists.setdefault(id(listed), (listed, set()))[1].update(drawn_names(canvas.content))
                done.add(id(canvas.holder))
        # Appearances, patterns, masks and glyphs may draw from a page's list too.
        for holder in graph.dictionaries() if any(set(one) - used for one, used in lists.values()) else ():
            glyphs = map(resolved, (entry(holder, "/CharProcs") or {}).values())
            is_other = isinstance(holder, StreamObject) and "/BBox" in holder and id(holder) not in done
            for stream in (holder,) if is_other else glyphs:
                own = entry(holder, "/Resources")
                shared = [lists.get(id(entry(own, "/XObject")))] if own is not None else lists.values()
                for _, used in filter(None, shared):
                    used.update(drawn_names(content_of(stream)))
    except Unreadable:  # what such a stream draws cannot be known
        return
    for listed, used in lists.values():
        for name in set(listed) - used:
            del listed[name]
            sweep.took("unused content", not (sweep.listing or sweep.removed["hidden layer"]))
