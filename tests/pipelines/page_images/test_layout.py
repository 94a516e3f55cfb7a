"""Which page holds a place, and what the page shows."""

import openpyxl
import pytest
from openpyxl.comments import Comment
from openpyxl.worksheet.pagebreak import Break

from apostil.pipelines import Block, Finding, annotate, read
from apostil.pipelines.document.places import PlaceError
from apostil.pipelines.page_images import page_finder, text_pages
from apostil.pipelines.views import stored
from tests.pipelines.formats.docx import build as docx
from tests.pipelines.formats.odf import build as odf
from tests.pipelines.formats.samples import RICH
from tests.pipelines.formats.xlsx.build import saved
from tests.pipelines.libreoffice.linked import with_settings
from tests.pipelines.page_images.laid_out import laid_out

NEW_PAGE = "<w:pageBreakBefore/>"
CHANGE = Finding(quote="sixty", replacement="thirty", comment="Our policy is a month.")


def shown(pages, at):
    """The number and location of the page that holds a place."""
    document = stored.StoredDocument.from_bytes(stored.encode(pages.document))
    page = page_finder.page_of(page_finder.target(document, at), document, pages.map)
    return page, page_finder.location(page, pages.map)


@pytest.mark.parametrize(
    "data",
    [
        docx.word(docx.p("Pay within sixty days."), settings='<w:revisionView w:markup="0" w:insDel="0"/>'),
        with_settings(odf.p("Pay within sixty days."), ShowRedlineChanges="false", PrintAnnotationMode="0"),
    ],
    ids=["docx", "odt"],
)
def test_comments_and_changes_are_visible_though_the_file_hides_them(data, tmp_path):
    (text,) = laid_out(data, tmp_path, annotate(read(data), [CHANGE], "Legal").data).texts
    assert "sixtythirty" in text
    assert "Our policy is a month." in text


def test_paragraphs_that_are_alike_keep_their_own_pages(tmp_path):
    same = "Intentionally left blank."
    data = docx.word(
        *(docx.p(same, properties=NEW_PAGE) for _ in range(3)),
        docx.p(""),
        docx.p("Fees", docx.reference("footnote", 2), properties=NEW_PAGE),
        footnotes=docx.note("footnote", 2, docx.p("Before tax.")),
    )
    pages = laid_out(data, tmp_path)
    assert pages.map.blocks[:4] == [1, 2, 3, 3]
    assert (pages.page_of("Fees"), pages.page_of("Before tax")) == (4, 4)


def test_a_block_is_found_among_numbers_comments_and_new_words():
    texts = [
        "Draft 1.1 The price is",
        "Draft fixed. Why? Legal Wholly new clause",
        "Draft 1.2 本契約は 有効 です",
    ]
    blocks = [
        Block("Draft", "", story="header"),
        Block("The price is fixed.", ""),
        Block("The price is low.", "", hidden=True),
        Block("本契約は有効です", ""),
    ]
    assert text_pages.of_blocks(blocks, texts) == [1, 1, 1, 3]


def test_a_long_sheet_is_cut_into_pages_whatever_its_print_settings(tmp_path):
    book = openpyxl.Workbook()
    book.active.title, long, hidden = "Empty", book.create_sheet("P&L 2026"), book.create_sheet("Old")
    for row in range(1, 201):
        long.append([row * 1000 + column for column in range(1, 31)])
    long.print_area, long.print_title_rows, long.page_setup.scale = "A1:B2", "1:1", 20
    long.row_breaks.append(Break(3))
    hidden["A1"], hidden.sheet_state = "Secret", "hidden"
    pages = laid_out(saved(book), tmp_path)
    assert 4 <= pages.map.pages <= 10
    for at, value in (("A1", 1001), ("C150", 150003), ("AD200", 200030), ("ZZ999", 200030)):
        page, _ = shown(pages, f"P&L 2026!{at}")
        assert str(value) in pages.texts[page - 1].split()
    assert shown(pages, "b6000") == shown(pages, "P&L 2026!AD200") == shown(pages, f"page {pages.map.pages}")
    assert shown(pages, "b6000")[1].endswith(":AD200")
    assert shown(pages, "P&L 2026")[1].startswith("'P&L 2026'!A1:")
    for sheet in ("Empty", "Old"):
        with pytest.raises(PlaceError, match=f"The sheet {sheet} is hidden or empty"):
            shown(pages, sheet)


def test_a_small_sheet_is_a_small_picture_with_its_comments_marked(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Rent", 1200])
    book.active["B1"].comment = Comment("Check the lease", "Finance")
    picture = laid_out(saved(book), tmp_path).picture(1).convert("RGB")
    assert picture.width * picture.height < 50_000
    red = [
        x
        for x in range(picture.width)
        for y in range(picture.height)
        if picture.getpixel((x, y)) == (255, 0, 0)
    ]
    assert min(red) > 0.75 * picture.width


@pytest.mark.parametrize("kind", ["pptx", "odp"])
def test_every_slide_has_its_page_hidden_or_not(kind, tmp_path):
    pages = laid_out(RICH[kind](), tmp_path)
    assert any(part.hidden for part in pages.document.parts)
    assert pages.map.slides == list(range(1, len(pages.document.parts) + 1))
    notes = next(n for n, block in enumerate(pages.document.blocks, 1) if block.story == "speaker notes")
    assert shown(pages, f"b{notes}")[1] in pages.document.blocks[notes - 1].location
