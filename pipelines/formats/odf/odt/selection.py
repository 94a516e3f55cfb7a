"""Says what keeps an edit to a text document from being made, and finds the changes that it settles."""

from functools import cached_property

from apostil.pipelines.document.changes import Accept, Reject
from apostil.pipelines.formats.odf.editing.selection import Selector
from apostil.pipelines.formats.odf.names import TEXT, H, P
from apostil.pipelines.formats.odf.objects import DESCRIPTIONS
from apostil.pipelines.formats.odf.odt import protection
from apostil.pipelines.formats.odf.odt.reader import ParsedText
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.protocol import Unwritable

_LOCKED = "A password protects the document or its tracked changes, so "


class TextSelector(Selector):
    """Also heeds protection, indexes and drawings."""

    def __init__(self, parsed: ParsedText, *, track: bool) -> None:
        super().__init__(parsed.file, parsed.contents)
        self._parsed, self._track = parsed, track

    @cached_property
    def locked(self) -> bool:
        return protection.locks_changes(self._file)

    def obstacle(self, paragraph: Element) -> str:
        if paragraph.tag in DESCRIPTIONS:
            if self._track:
                return "A picture's description has no tracked changes. With `track: false` it changes."
            return f"{_LOCKED}every change must be tracked." if self.locked else ""
        if paragraph.tag not in {P, H}:
            return super().obstacle(paragraph)
        if next(paragraph.iterancestors(TEXT + "index-body"), None) is not None:
            return (
                "The words are in a table of contents or an index, which is written anew when it is updated."
            )
        if guard := protection.guard(self._file, paragraph):
            return f"The words are in a protected {guard}."
        if self._track and protection.in_drawing(self._file, paragraph):
            return (
                "The words are in a drawing, which has no tracked changes. With `track: false` they change."
            )
        if not self._track and self.locked:
            return f"{_LOCKED}every change must be tracked."
        return super().obstacle(paragraph)

    def _checked(self, paragraph: Element, *, in_row: bool = False) -> Element:
        if paragraph.tag in DESCRIPTIONS:
            raise Unwritable("The block is a picture's description, of which only words can be replaced.")
        return super()._checked(paragraph, in_row=in_row)

    def settled(self, change: Accept | Reject) -> list[Element]:
        """Returns the elements of the changes that are to be accepted or rejected."""
        if self.locked:
            raise Unwritable(f"{_LOCKED}none was accepted or rejected.")
        recorded = [self._parsed.revisions[name] for name in change.revisions]
        for block in {span.block for one in recorded for span in one.revision.spans}:
            if guard := protection.guard(self._file, self._contents.elements[block]):
                raise Unwritable(
                    f"A change is in a protected {guard}, at {self._contents.blocks[block].location}."
                )
        return [element for one in recorded for element in one.changes]
