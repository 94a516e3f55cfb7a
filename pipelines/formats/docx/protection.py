"""What a document's editing restrictions forbid."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

from apostil.pipelines.formats.docx import markup
from apostil.pipelines.formats.docx.source import DocxSource, Flow, Stretches, XmlPart

_GUARDING = {"readOnly": "as read-only", "comments": "for comments only", "forms": "as a form"}
_PERMISSION = re.compile(rb"<w:perm(Start|End)" + markup.TAG_REST)
_FORM_FIELD = re.compile(rb"<w:textInput[\s/>]")
_NOT_FILLED_IN = re.compile(rb"<w:(?:group|docPartObj|bibliography|citation)[\s/>]")
_FORCED_TRACKING = (
    "The document is protected so that every change is tracked. "
    "To accept or reject changes, first stop the protection, under Review > Restrict Editing."
)
Columns = tuple[int, int] | None  # the first and last, from 1, where a permission is for part of a table


class Obstacle(Exception):
    """A change cannot be made exactly, or may not be made. The message says why, for the caller."""


def check_editable(flow: Flow) -> None:
    """Raises `Obstacle` if a flow's text is not Word's own paragraphs."""
    if flow.drawn:
        raise Obstacle(f"The words are in the {flow.name}, whose text is not changed.")


class Protection:
    """The restriction that a document's settings enforce, if any."""

    def __init__(self, source: DocxSource, *, track: bool) -> None:
        self._source, self._track = source, track
        tag = _restriction(source)
        # Unlike the standard, Word enforces a protection that does not say whether it is enforced.
        enforced = markup.attribute(tag, b"w:enforcement") not in markup.OFF
        self._mode = markup.attribute(tag, b"w:edit") if enforced else ""
        self._permitted: dict[XmlPart, dict[Columns, Stretches]] = {}

    @property
    def forbids_settling(self) -> bool:
        return self._mode in {*_GUARDING, "trackedChanges"}

    @property
    def _reason(self) -> str:
        return f"The document is protected {_GUARDING[self._mode]}."

    def warnings(self, *, tracked: bool) -> list[str]:
        """Returns what to tell of a copy, which may have gained tracked changes."""
        if self._mode in _GUARDING:
            return [f"{self._reason} Comments were written all the same, and no guarded words were changed."]
        return [_FORCED_TRACKING] if tracked and self._mode == "trackedChanges" else []

    def check(self, part: XmlPart, position: int, column: int) -> None:
        """Raises `Obstacle` if what is at this position and in this table column may not be edited."""
        if self._mode == "trackedChanges" and not self._track:
            raise Obstacle("The document is protected so that every change is tracked.")
        if self._guards(part, position, column):
            raise Obstacle(self._reason)

    def check_settling(self, part: XmlPart, position: int, column: int) -> None:
        """Raises `Obstacle` if a revision there may not be accepted or rejected."""
        if self._mode == "trackedChanges":
            raise Obstacle(_FORCED_TRACKING)
        self.check(part, position, column)

    def check_removing_comments(self) -> None:
        if self._mode in {"readOnly", "forms"}:
            raise Obstacle(self._reason)

    def _guards(self, part: XmlPart, position: int, column: int) -> bool:
        """Returns whether Word would refuse to change what is at this position and in this table column."""
        if self._mode not in _GUARDING:
            return False
        if self._mode == "forms":
            return part is not self._source.main or not self._fillable(position)
        if part not in self._permitted:
            self._permitted[part] = _permitted(part.data)
        return not any(
            stretches.at(position) and (not columns or columns[0] <= column <= columns[1])
            for columns, stretches in self._permitted[part].items()
        )

    def _fillable(self, position: int) -> bool:
        """Returns whether it is in an unprotected section, a form field or a content control."""
        main, sections = self._source.main, self._source.sections
        section = min(bisect_left(sections, position, key=lambda section: section.end), len(sections) - 1)
        if markup.switch(sections[section].properties, b"w:formProt") is False:
            return True
        if field := main.fields.at(position):
            begin = main.data[field.start : markup.extent(main.data, field.start).end]
            if _FORM_FIELD.search(begin) and markup.switch(begin, b"w:enabled") is not False:
                return True
        return bool(self._controls.at(position))

    @cached_property
    def _controls(self) -> Stretches:
        data, found = self._source.main.data, Stretches()
        for properties in markup.extents(data, b"w:sdtPr"):
            if not _NOT_FILLED_IN.search(data, properties.start, properties.end):
                found.add(properties.end, markup.closing(data, b"w:sdt", properties.end)[1])
        return found


def _restriction(source: DocxSource) -> bytes:
    """Returns the w:documentProtection element of the settings, if there is one."""
    for link in source.links:
        if link.kind == "settings" and b"Protection" in source.package.read(link.part).replace(b"\0", b""):
            return markup.element(markup.load(source.package, link.part), b"w:documentProtection")
    return b""


def _permitted(data: bytes) -> dict[Columns, Stretches]:
    """Returns the ranges that everyone may edit. Those for named people are not ours."""
    found: dict[Columns, Stretches] = {}
    for start, end in _permissions(data):
        if markup.attribute(start[0], b"w:edGrp") == "everyone":
            first, last = (markup.count(markup.attribute(start[0], n)) for n in (b"w:colFirst", b"w:colLast"))
            columns = None if first is None or last is None else (first + 1, last + 1)
            found.setdefault(columns, Stretches()).add(start.end(), end)
    return found


def _permissions(data: bytes) -> Iterator[tuple[re.Match[bytes], int]]:
    opened: dict[str, re.Match[bytes]] = {}
    for tag in _PERMISSION.finditer(data):
        key = markup.attribute(tag[0], b"w:id")
        if tag[1] == b"Start":
            opened[key] = tag
        elif start := opened.pop(key, None):
            yield start, tag.start()
