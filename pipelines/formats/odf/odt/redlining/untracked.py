"""Says in comments and warnings what differs but cannot be a tracked change."""

from collections import Counter
from dataclasses import dataclass
from itertools import count
from typing import Literal

from apostil.pipelines.formats.odf import deletions, names
from apostil.pipelines.formats.odf.editing import nodes
from apostil.pipelines.formats.odf.editing.paragraphs import ParagraphEditor
from apostil.pipelines.formats.odf.elements import Signature, new
from apostil.pipelines.formats.odf.names import H, P
from apostil.pipelines.formats.odf.odt import protection
from apostil.pipelines.formats.package import Element

Kind = Literal[
    "paragraph formatting",
    "numbering",
    "styles",
    "table formatting",
    "pictures and shapes",
    "fields and form controls",
    "page styles",
]
_EARLIER_FORMATTING = (
    "The redline records the earlier formatting of words, but not every version of LibreOffice reads it: "
    "rejecting such a change there removes the words' direct formatting instead."
)


@dataclass
class _Note:
    element: Element
    text: str
    last: int  # the number of the last paragraph that it holds for
    more: int = 0  # how many paragraphs after the first


class Untracked:
    """Collects such differences. The same one in paragraph after paragraph gets one comment."""

    def __init__(self, editor: ParagraphEditor, signature: Signature) -> None:
        self._editor, self._file, self._signature = editor, editor.file, signature
        self._notes: list[_Note] = []
        self._latest: dict[str, _Note] = {}
        self._kinds: Counter[Kind] = Counter()
        self.paragraphs = 0  # how many have been compared
        self.needs_earlier_style = False

    def add(self, kind: Kind, element: Element, text: str) -> None:
        """Notes a difference at an element of the new version."""
        self._kinds[kind] += 1
        if (note := self._latest.get(text)) and note.last == self.paragraphs - 1 and element.tag in {P, H}:
            note.last, note.more = self.paragraphs, note.more + 1
        else:
            self._latest[text] = _Note(element, text, self.paragraphs)
            self._notes.append(self._latest[text])

    def write(self) -> None:
        body = self._file.body
        taken = {one.get(names.NAME) for one in body.iter(names.ANNOTATION)} if self._notes else set()
        unused = (name for n in count(1) if (name := f"__Annotation__apostil_{n}") not in taken)
        for note in reversed(self._notes):
            where = "" if self._file.in_content(note.element) else " in a header or footer"
            more = "" if not note.more else f" So it is in the next {note.more} paragraphs too."
            text = f"Not tracked{where}: {note.text}{more.replace(' 1 paragraphs', ' paragraph')}"
            comment = self._signature.annotation(text, {names.NAME: next(unused)})
            nodes.prepend(self._editor.open(self._paragraph_near(note.element)), [comment])

    def warnings(self) -> list[str]:
        found = [
            f"OpenDocument cannot track some changes to {kind} ({number}). Comments point them out, "
            "and rejecting all changes leaves them as in the new version."
            for kind, number in self._kinds.items()
        ]
        return found + [_EARLIER_FORMATTING] * self.needs_earlier_style

    def _paragraph_near(self, element: Element) -> Element:
        """Returns the paragraph around an element that takes a comment, or else the first in it."""
        body = self._file.body
        for candidates in (
            [element, *element.iterancestors(P, H)],
            *map(deletions.paragraphs, (element, body)),
        ):
            for one in candidates:
                if protection.takes_comments(self._file, one):
                    return one
        body.append(made := new(P))
        return made
