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
from apostil.pipelines.formats.docx.source import DocxSource, XmlPart
from apostil.pipelines.formats.docx.thread_edits import attribute
from apostil.pipelines.formats.docx.threads import DATES, DURABLE_IDS, SIDE_PARTS, THREADS
from apostil.pipelines.formats.docx.tree import Tree
from apostil.pipelines.formats.package import Element, WorkingCopy

_DECLARATION = b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\r\n'
_FIRST_ID = 50_000  # LibreOffice 7.4 shuffles the notes of a file in which a comment's id is below theirs
# An empty one, its content type and its type of relationship.
_THREADS_PART = (
    b'%b<w15:commentsEx xmlns:w15="http://schemas.microsoft.com/office/word/2012/wordml"/>' % _DECLARATION,
    "application/vnd.openxmlformats-officedocument.wordprocessingml.commentsExtended+xml",
    "http://schemas.microsoft.com/office/2011/relationships/commentsExtended",
)
_HEX_ID = re.compile(rb"""Id\s*=\s*["']([0-9A-Fa-f]{8})""")
_HEX_IDS = range(1, 0x7FFFFFFF)  # Word refuses a file with any other
_CONTROL_IN_COMMENT = (
    "An earlier comment holds a citation or another content control. "
    "LibreOffice cannot open a file that has a further comment beside such a one; Word can."
)


class Comments:
    """The new comments of a copy, and the new state of its threads."""

    def __init__(self, source: DocxSource, signature: Signature, *, threaded: bool) -> None:
        """`threaded` says whether any thread is to be answered or resolved, which needs a side part."""
        self._source, self._signature = source, signature
        short = quoteattr(initials(signature.author)).encode()
        self._attributes = b"%b w:initials=%b" % (signature.attributes, short)
        self._new: list[bytes] = []
        self.keys: list[str] = []  # the `w:id` of each new comment
        self._last_paragraphs: dict[str, str] = {}  # by `w:id`: the id by which side parts know a comment
        self._parents: dict[str, str] = {}  # of the replies
        self.resolved: dict[str, bool] = {}  # by `w:id`, for the comments whose state is to be written
        taken = {comment.key for comment in source.comments.values()}
        taken.update(*(part.comment_ids for part in source.parts))
        self._ids = unused_ids(taken, _FIRST_ID)
        self._side_parts = {link.kind: link.part for link in source.links if link.kind in SIDE_PARTS}
        self._identified = threaded or bool(self._side_parts)
        self._paragraph_style = self._style(b"pPr", b"pStyle", "annotation text")
        self._mark_style = self._style(b"rPr", b"rStyle", "annotation reference")

    def __bool__(self) -> bool:
        return bool(self._new or self.resolved)

    def add(self, text: str, parent: str | None = None) -> tuple[bytes, bytes, bytes]:
        """Returns the start and end of a new comment's range, and the run that refers to it."""
        key = next(self._ids)
        self.keys.append(str(key))
        if parent is not None:
            self._parents[str(key)] = parent
        runs = [_run(line) for line in text.split("\n")]
        runs[0] = b"<w:r>%b<w:annotationRef/></w:r>%b" % (self._mark_style, runs[0])
        attributes = [b""] * len(runs)
        if self._identified:
            ids = [self._hex_id() for _ in runs]
            attributes = [b' %b:paraId="%b"' % (self._w14.prefix, one.encode()) for one in ids]
            self._last_paragraphs[str(key)] = ids[-1]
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

    def save(self, package: WorkingCopy, patched: dict[XmlPart, bytes]) -> list[str]:
        """Puts the comments in the package, whose `patched` parts have changed. Returns any warning."""
        if not self:
            return []
        part, new = self._source.comments_part, b"".join(self._new)
        data = patched[part] if part and part in patched else self._data
        root = markup.extent(data, 0)
        content = data[: root.close] + new + data[root.close :]
        if self._identified:
            content = self._w14.declared_in(content)
        if part:
            package.put(name := part.name, content)
        else:
            name = self._add_part(package, "comments", content, CONTENT_TYPE.WML_COMMENTS, "comments")
        if self._identified:
            self._extend_side_parts(package, name)
        return [_CONTROL_IN_COMMENT] if new and b"<w:sdtContent" in data else []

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

    def _add_part(self, package: WorkingCopy, stem: str, content: bytes, kind: str, relationship: str) -> str:
        main = self._source.main.name
        path = posixpath.join(posixpath.dirname(main), stem)
        name = package.unused_name(path + "{}.xml") if f"{path}.xml" in package else f"{path}.xml"
        opc.unrelate(package, main, stem)  # Word allows one, and that may have lost its part
        opc.add_part(package, main, name, content, kind, relationship)
        return name

    def _extend_side_parts(self, package: WorkingCopy, comments: str) -> None:
        names = dict(self._side_parts)
        earlier = {*self._parents.values(), *self.resolved}.difference(self.keys)
        if earlier and THREADS not in names:
            names[THREADS] = self._add_part(package, THREADS, *_THREADS_PART)
        roots = {kind: package.edit(name) for kind, name in names.items()}
        entries = (
            self._thread_entries(Tree(package.edit(comments)), roots[THREADS], earlier) if earlier else {}
        )
        for key, paragraph in self._last_paragraphs.items():
            if THREADS in roots:
                parent = entries.get(self._parents.get(key, ""))
                said = {} if parent is None else {"paraIdParent": attribute(parent, "paraId")}
                done = "0" if parent is None else attribute(parent, "done") or "0"
                _append(roots[THREADS], "commentEx", paraId=paragraph, **said, done=done)
            if DURABLE_IDS in roots:
                durable = self._hex_id()
                _append(roots[DURABLE_IDS], "commentId", paraId=paragraph, durableId=durable)
                if DATES in roots:
                    _append(roots[DATES], "commentExtensible", durableId=durable, dateUtc=self._signature.utc)
        for root in roots.values():
            root.extend(root.findall("{*}extLst"))  # it comes last

    def _thread_entries(self, comments: Tree, threads: Element, keys: set[str]) -> dict[str, Element]:
        """Returns the entries of these earlier comments, in their new state. Any that is missing is added."""
        known = {attribute(entry, "paraId").upper(): entry for entry in threads.iterchildren("*")}
        entries = {}
        for comment in comments.all("comment"):
            if (key := comments.get(comment, "id")) not in keys:
                continue
            paragraphs = comments.all("p", within=comment) or [comments.ensured(comment, "p")]
            ids = [attribute(paragraph, "paraId") for paragraph in paragraphs]
            entry = next((known[own.upper()] for own in reversed(ids) if own and own.upper() in known), None)
            if entry is None:
                if not ids[-1]:
                    paragraphs[-1].set(f"{{{self._w14.uri}}}paraId", self._hex_id())
                entry = _append(threads, "commentEx", paraId=attribute(paragraphs[-1], "paraId"), done="0")
            if key in self.resolved:
                entry.set(str(entry.tag).replace("}commentEx", "}done"), f"{self.resolved[key]:d}")
            entries[key] = entry
        return entries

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


def _append(root: Element, name: str, **attributes: str) -> Element:
    """Adds an entry to a side part, whose elements and attributes share one namespace."""
    namespace = str(root.tag)[: str(root.tag).find("}") + 1]
    return etree.SubElement(
        root, namespace + name, {namespace + key: value for key, value in attributes.items()}
    )


def _run(line: str) -> bytes:
    pieces = (f'<w:t xml:space="preserve">{escape(piece)}</w:t>' for piece in line.split("\t"))
    return f"<w:r>{'<w:tab/>'.join(pieces)}</w:r>".encode()
