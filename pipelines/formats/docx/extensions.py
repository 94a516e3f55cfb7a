"""Declares the namespace of a newer Word in a part, so that an older Word ignores what is in it."""

import re
from itertools import chain, count

from apostil.pipelines.formats.docx import markup

_DECLARATION = re.compile(rb"""\sxmlns:([^\s=]+)\s*=\s*["']([^"']*)""")
_IGNORABLE = re.compile(rb""":Ignorable\s*=\s*["']([^"']*)""")
_URIS = {
    b"mc": b"http://schemas.openxmlformats.org/markup-compatibility/2006",
    b"w14": b"http://schemas.microsoft.com/office/word/2010/wordml",
    b"w16du": b"http://schemas.microsoft.com/office/word/2023/wordml/word16du",
}


class Extension:
    """One such namespace in one part."""

    def __init__(self, data: bytes, usual_prefix: bytes) -> None:
        self._root = _Root(data)
        self.prefix, self.uri = self._root.declared(usual_prefix), _URIS[usual_prefix].decode()

    def declared_in(self, data: bytes) -> bytes:
        """Returns the part, whose root tag must still be as it was, with the declaration."""
        self._root.ignore(self.prefix)
        return self._root.written_in(data)


def with_namespaces_of(other: bytes, data: bytes) -> bytes:
    """Returns a part that also declares the namespaces of another's root, so that it can take its content."""
    root, model = _Root(data), _Root(other)
    taken, wanted = root.namespaces(), model.namespaces()
    for prefix in (prefix for prefix in wanted if prefix not in taken):
        root.add(b"xmlns:" + prefix, wanted[prefix])
    for prefix in model.ignorable():
        if prefix in wanted and taken.get(prefix, wanted[prefix]) == wanted[prefix]:
            root.ignore(prefix)
    return root.written_in(data)


class _Root:
    """The start tag of a part's root."""

    def __init__(self, data: bytes) -> None:
        root = markup.root_tag(data)
        self._span, self._tag = root.span(), root[0]

    def written_in(self, data: bytes) -> bytes:
        return b"".join((data[: self._span[0]], self._tag, memoryview(data)[self._span[1] :]))

    def namespaces(self) -> dict[bytes, bytes]:
        return dict(_DECLARATION.findall(self._tag))

    def ignorable(self) -> list[bytes]:
        return listed[1].split() if (listed := _IGNORABLE.search(self._tag)) else []

    def ignore(self, prefix: bytes) -> None:
        if not (listed := _IGNORABLE.search(self._tag)):
            self.add(self.declared(b"mc") + b":Ignorable", prefix)
        elif prefix not in listed[1].split():
            prefixes = b" ".join([*listed[1].split(), prefix])
            self._tag = self._tag[: listed.start(1)] + prefixes + self._tag[listed.end(1) :]

    def declared(self, usual: bytes) -> bytes:
        """Returns the namespace's prefix in this part, after declaring one if there is none."""
        taken = self.namespaces()
        if prefix := next((prefix for prefix, uri in taken.items() if uri == _URIS[usual]), None):
            return prefix
        free = next(p for p in chain([usual], (b"%b_%d" % (usual, n) for n in count(1))) if p not in taken)
        self.add(b"xmlns:" + free, _URIS[usual])
        return free

    def add(self, name: bytes, value: bytes) -> None:
        end = -2 if self._tag.endswith(b"/>") else -1
        self._tag = b'%b %b="%b"%b' % (self._tag[:end], name, value, self._tag[end:])
