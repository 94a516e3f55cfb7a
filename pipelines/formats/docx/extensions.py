"""Declares the namespace of a newer Word in a part, so that an older Word ignores what is in it."""

import re
from itertools import chain, count

from apostil.pipelines.formats.docx import markup

_DECLARATION = re.compile(rb"""\sxmlns:([^\s=]+)\s*=\s*["']([^"']*)""")
_URIS = {
    b"mc": b"http://schemas.openxmlformats.org/markup-compatibility/2006",
    b"w14": b"http://schemas.microsoft.com/office/word/2010/wordml",
    b"w16du": b"http://schemas.microsoft.com/office/word/2023/wordml/word16du",
}


class Extension:
    """One such namespace in one part."""

    def __init__(self, data: bytes, usual_prefix: bytes) -> None:
        root = markup.root_tag(data)
        self._span, self._tag = root.span(), root[0]
        self.prefix, self.uri = self._declared(usual_prefix), _URIS[usual_prefix].decode()

    def declared_in(self, data: bytes) -> bytes:
        """Returns the part, whose root tag must still be as it was, with the declaration."""
        name = self._declared(b"mc") + b":Ignorable"
        ignorable = re.search(rb"""\s%b\s*=\s*["']([^"']*)""" % re.escape(name), self._tag)
        if ignorable is None:
            self._add(name, self.prefix)
        elif self.prefix not in ignorable[1].split():
            listed = b" ".join([*ignorable[1].split(), self.prefix])
            self._tag = self._tag[: ignorable.start(1)] + listed + self._tag[ignorable.end(1) :]
        return b"".join((data[: self._span[0]], self._tag, memoryview(data)[self._span[1] :]))

    def _declared(self, usual: bytes) -> bytes:
        """Returns the namespace's prefix in this part, after declaring one if there is none."""
        taken: dict[bytes, bytes] = dict(_DECLARATION.findall(self._tag))
        if prefix := next((prefix for prefix, uri in taken.items() if uri == _URIS[usual]), None):
            return prefix
        free = next(p for p in chain([usual], (b"%b_%d" % (usual, n) for n in count(1))) if p not in taken)
        self._add(b"xmlns:" + free, _URIS[usual])
        return free

    def _add(self, name: bytes, value: bytes) -> None:
        end = -2 if self._tag.endswith(b"/>") else -1
        self._tag = b'%b %b="%b"%b' % (self._tag[:end], name, value, self._tag[end:])
