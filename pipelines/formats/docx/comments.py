"""Writes the comments part, and the side parts in which newer versions of Word keep more about each."""

import posixpath
import random
import re
from functools import cached_property
from xml.sax.saxutils import escape, quoteattr

from docx.opc.constants import CONTENT_TYPE
from lxml import etree

from apostil.pipelines.document.comment_text import initials
from apostil.pipelines.errors import damaged
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.docx import markup
from apostil.pipelines.formats.docx.extensions import Extension
from apostil.pipelines.formats.docx.signature import Signature, unused_ids
from apostil.pipelines.formats.docx.source import DocxSource
from apostil.pipelines.formats.docx.threads import DATES, DURABLE_IDS, SIDE_PARTS, THREADS
from apostil.pipelines.formats.package import Element, WorkingCopy

_DECLARATION = b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\r\n'
_FIRST_ID = 50_000  # LibreOffice 7.4 shuffles the notes of a file in which a comment's id is below theirs
_HEX_ID = re.compile(rb"""Id\s*=\s*["']([0-9A-Fa-f]{8})""")
_HEX_IDS = range(1, 0x7FFFFFFF)  # Word refuses a file with any other
_CONTROL_IN_COMMENT = (
    "An earlier comment holds a citation or another content control. "
    "LibreOffice cannot open a file that has a further comment beside such a one; Word can."
)


class Comments:
    """The new comments of a copy."""

    def __init__(self, source: DocxSource, signature: Signature) -> None:
        self._source, self._signature = source, signature
        short = quoteattr(initials(signature.author)).encode()
        self._attributes = b"%b w:initials=%b" % (signature.attributes, short)
        self._new: list[bytes] = []
        self._last_paragraphs: list[str] = []  # the id of each new comment's, by which side parts know it
        taken = {comment.key for comment in source.comments.values()}
        taken.update(*(part.comment_ids for part in source.parts))
        self._ids = unused_ids(taken, _FIRST_ID)
        self._side_parts = {link.kind: link.part for link in source.links if link.kind in SIDE_PARTS}
        self._paragraph_style = self._style(b"pPr", b"pStyle", "annotation text")
        self._mark_style = self._style(b"rPr", b"rStyle", "annotation reference")

    def __len__(self) -> int:
        return len(self._new)

    def add(self, text: str) -> tuple[bytes, bytes, bytes]:
        """Returns the start and end of the comment's range, and the run that refers to it."""
        key = next(self._ids)
        runs = [_run(line) for line in text.split("\n")]
        runs[0] = b"<w:r>%b<w:annotationRef/></w:r>%b" % (self._mark_style, runs[0])
        attributes = [b""] * len(runs)
        if self._side_parts:
            ids = [self._hex_id() for _ in runs]
            attributes = [b' %b:paraId="%b"' % (self._w14.prefix, one.encode()) for one in ids]
            self._last_paragraphs.append(ids[-1])
        paragraphs = b"".join(
            b"<w:p%b>%b%b</w:p>" % (own, self._paragraph_style, run)
            for own, run in zip(attributes, runs, strict=True)
        )
        self._new.append(b'<w:comment w:id="%d" %b>%b</w:comment>' % (key, self._attributes, paragraphs))
        return (
            b'<w:commentRangeStart w:id="%d"/>' % key,
            b'<w:commentRangeEnd w:id="%d"/>' % key,
            b'<w:r>%b<w:commentReference w:id="%d"/></w:r>' % (self._mark_style, key),
        )

    def save(self, package: WorkingCopy) -> list[str]:
        """Puts the new comments in the package, and returns any warning about them."""
        if not self._new:
            return []
        data, new = self._data, b"".join(self._new)
        root = markup.extent(data, 0)
        content = data[: root.close] + new + data[root.close :]
        if self._side_parts:
            content = self._w14.declared_in(content)
            self._extend_side_parts(package)
        if self._source.comments_part:
            package.put(self._source.comments_part.name, content)
        else:
            main = self._source.main.name
            stem = posixpath.join(posixpath.dirname(main), "comments")
            name = package.unused_name(stem + "{}.xml") if f"{stem}.xml" in package else f"{stem}.xml"
            opc.unrelate(package, main, "comments")  # Word allows one, and that may have lost its part
            opc.add_part(package, main, name, content, CONTENT_TYPE.WML_COMMENTS, "comments")
        return [_CONTROL_IN_COMMENT] if b"<w:sdtContent" in data else []

    @cached_property
    def _data(self) -> bytes:
        """The comments part before any is added, with an end tag."""
        if part := self._source.comments_part:
            root = markup.extent(part.data, 0)
            if not part.data.startswith(b"<w:comments", root.start):
                raise damaged(f"its part {part.name} holds no comments")
            return b"%b></w:comments>" % part.data[: root.end - 2] if root.inner == root.end else part.data
        namespace = quoteattr(markup.attribute(self._source.main.data, b"xmlns:w")).encode()
        return b"%b<w:comments xmlns:w=%b></w:comments>" % (_DECLARATION, namespace)

    @cached_property
    def _w14(self) -> Extension:
        return Extension(self._data, b"w14")

    def _extend_side_parts(self, package: WorkingCopy) -> None:
        roots = {kind: package.edit(name) for kind, name in self._side_parts.items()}
        for paragraph in self._last_paragraphs:
            if THREADS in roots:
                _append(roots[THREADS], "commentEx", paraId=paragraph, done="0")
            if DURABLE_IDS in roots:
                durable = self._hex_id()
                _append(roots[DURABLE_IDS], "commentId", paraId=paragraph, durableId=durable)
                if DATES in roots:
                    _append(roots[DATES], "commentExtensible", durableId=durable, dateUtc=self._signature.utc)
        for root in roots.values():
            root.extend(root.findall("{*}extLst"))  # it comes last

    def _hex_id(self) -> str:
        """Returns a new paragraph id or durable id. Like Word's they are random, since files get merged."""
        while (number := random.choice(_HEX_IDS)) in self._hex_ids:
            pass
        self._hex_ids.add(number)
        return f"{number:08X}"

    @cached_property
    def _hex_ids(self) -> set[int]:
        source = self._source
        parts = [*(part.data for part in source.parts), *map(source.package.read, self._side_parts.values())]
        return {int(key, 16) for data in parts for key in _HEX_ID.findall(data)}

    def _style(self, properties: bytes, element: bytes, name: str) -> bytes:
        if (style := self._source.styles.id_of(name)) is None:
            return b""
        return b"<w:%b><w:%b w:val=%b/></w:%b>" % (properties, element, quoteattr(style).encode(), properties)


def _append(root: Element, name: str, **attributes: str) -> None:
    """Adds an entry to a side part, whose elements and attributes share one namespace."""
    namespace = str(root.tag)[: str(root.tag).find("}") + 1]
    etree.SubElement(root, namespace + name, {namespace + key: value for key, value in attributes.items()})


def _run(line: str) -> bytes:
    pieces = (f'<w:t xml:space="preserve">{escape(piece)}</w:t>' for piece in line.split("\t"))
    return f"<w:r>{'<w:tab/>'.join(pieces)}</w:r>".encode()
