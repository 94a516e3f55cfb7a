"""The comments part."""

import posixpath
from collections.abc import Iterable, Iterator
from itertools import count
from xml.sax.saxutils import escape, quoteattr

from docx.opc.constants import CONTENT_TYPE

from apostil.pipelines.folding import squeezed
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.docx import markup
from apostil.pipelines.formats.docx.source import Source, Stretch, XmlPart
from apostil.pipelines.formats.package import WorkingCopy
from apostil.pipelines.note import initials

_DECLARATION = b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\r\n'
_FIRST_ID = 50_000  # LibreOffice 7.4 shuffles the notes of a file in which a comment's id is below theirs


class Comments:
    """New comments have no paragraph ids, so the parts that Word keeps by those ids need no entries."""

    def __init__(self, source: Source, author: str, signature: bytes) -> None:
        self._source = source
        self._attributes = b"%b w:initials=%b" % (signature, quoteattr(initials(author)).encode())
        self._new: list[bytes] = []
        self._earlier: dict[tuple[XmlPart, str], list[Stretch]] = {}
        taken = set(source.comment_texts)
        for part in source.parts:
            taken.update(part.comments)
            for key, stretch in part.comments.items():
                self._earlier.setdefault((part, squeezed(source.comment_texts.get(key, ""))), []).append(
                    stretch
                )
        self._ids = unused_ids(taken, _FIRST_ID)
        self._paragraph_style = self._style(b"pPr", b"pStyle", "annotation text")
        self._mark_style = self._style(b"rPr", b"rStyle", "annotation reference")

    def __len__(self) -> int:
        return len(self._new)

    def has(self, text: str, part: XmlPart, start: int, end: int) -> bool:
        """Whether the file came with this comment on any of this stretch."""
        earlier = self._earlier.get((part, squeezed(text)), ())
        return any(start <= stretch.end and stretch.start <= end for stretch in earlier)

    def add(self, text: str) -> tuple[bytes, bytes, bytes]:
        """Returns the start and end of the comment's range, and the run that refers to it."""
        key = next(self._ids)
        runs = [_run(line) for line in text.split("\n")]
        runs[0] = b"<w:r>%b<w:annotationRef/></w:r>%b" % (self._mark_style, runs[0])
        paragraphs = b"".join(b"<w:p>%b%b</w:p>" % (self._paragraph_style, run) for run in runs)
        self._new.append(b'<w:comment w:id="%d" %b>%b</w:comment>' % (key, self._attributes, paragraphs))
        return (
            b'<w:commentRangeStart w:id="%d"/>' % key,
            b'<w:commentRangeEnd w:id="%d"/>' % key,
            b'<w:r>%b<w:commentReference w:id="%d"/></w:r>' % (self._mark_style, key),
        )

    def save(self, package: WorkingCopy, commented: Iterable[XmlPart]) -> None:
        """LibreOffice opens a file with comments in its notes only if their part has a relationship too."""
        main = self._source.main
        name, content = self._extended(package, b"".join(self._new))
        package.put(name, content)
        for part in dict.fromkeys((main, *commented)):
            if not opc.related(package, part.name, "comments"):
                opc.add_part(package, part.name, name, content, CONTENT_TYPE.WML_COMMENTS, "comments")

    def _extended(self, package: WorkingCopy, new: bytes) -> tuple[str, bytes]:
        """The part's name, and its content with the new comments."""
        main = self._source.main
        if part := self._source.comments:
            root = markup.extent(part.data, 0)
            if root.inner == root.end:
                return part.name, b"%b>%b</w:comments>" % (part.data[: root.end - 2], new)
            return part.name, part.data[: root.close] + new + part.data[root.close :]
        stem = posixpath.join(posixpath.dirname(main.name), "comments")
        name = package.unused_name(stem + "{}.xml") if f"{stem}.xml" in package else f"{stem}.xml"
        namespace = markup.attribute(main.data, b"xmlns:w").encode()
        return name, b'%b<w:comments xmlns:w="%b">%b</w:comments>' % (_DECLARATION, namespace, new)

    def _style(self, properties: bytes, element: bytes, name: str) -> bytes:
        if name not in self._source.style_ids:
            return b""
        style = quoteattr(self._source.style_ids[name]).encode()
        return b"<w:%b><w:%b w:val=%b/></w:%b>" % (properties, element, style, properties)


def unused_ids(taken: set[str], start: int) -> Iterator[int]:
    numbers = {int(key) for key in taken if key.strip().isdecimal()}
    return (number for number in count(start) if number not in numbers)


def _run(line: str) -> bytes:
    pieces = (f'<w:t xml:space="preserve">{escape(piece)}</w:t>' for piece in line.split("\t"))
    return f"<w:r>{'<w:tab/>'.join(pieces)}</w:r>".encode()
