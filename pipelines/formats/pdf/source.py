"""The way back from a document to its PDF, which the reader leaves for the writer."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from apostil.pipelines.document import Span
from apostil.pipelines.formats.pdf.geometry import Box
from apostil.pipelines.formats.pdf.lines import GlyphRanges, Layer, Line, glyphs_of
from apostil.pipelines.formats.pdf.pdfium.document import Pdf

OWN_NAME = "apostil-"  # begins the /NM of the annotations that we write
DELETION = "Delete these words."  # the /Contents of our strike-outs that have no caret


class BlockSource(Struct, frozen=True, gc=False):
    """Where a block is: on these lines of a page, or in a form field."""

    page: int  # from 0
    lines: Sequence[Line] = ()
    field: Box | None = None  # in the page's own coordinates

    @property
    def glyphs(self) -> GlyphRanges:
        return glyphs_of(self.lines)


class CommentSource(Struct, frozen=True, gc=False):
    """The annotations that make up a comment, by their index in the page's /Annots."""

    page: int  # from 0
    index: int
    attached: tuple[int, ...] = ()  # those that are grouped with it, and those that set its state
    is_icon: bool = False  # it marks no text


@dataclass
class PdfSource:
    """An open PDF, and where the document's blocks and comments are in it."""

    pdf: Pdf
    first_page: int = 0  # that is not damaged
    blocks: list[BlockSource] = field(default_factory=list)  # one for each of `Document.blocks`
    comments: dict[str, CommentSource] = field(default_factory=dict)  # by id
    scanned: list[int] = field(default_factory=list)  # pages, from 0
    transcripts: dict[int, Layer] = field(default_factory=dict)  # what OCR read, by page
    check_boxes: dict[int, Sequence[Box]] = field(default_factory=dict)  # drawn ones, upright, by page
    table_lines: Callable[[], Iterable[Sequence[Span]]] = tuple  # as `anchor.Printed` has it
