import re

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from apostil.pipelines.document import Block, Cell, Comment, Document, Part, Span, Table, markdown
from apostil.pipelines.views import text
from tests.pipelines.views.documents import prose, sheet, storing

TEXTS = st.text('ab é"\n語', min_size=1, max_size=400)


def pages(document, at=None, room=24_000):
    stored, start = storing(document), text.Position()
    place = stored.places.find(at) if at else None
    while start is not None:
        page, start = text.page(stored, place, start, room)
        assert len(msgspec.json.encode(page)) <= room + 2
        yield page


@given(
    st.lists(TEXTS, max_size=12),
    st.sets(st.integers(0, 12)),
    st.sets(st.integers(-1, 11)),
    st.integers(40, 900),
)
def test_the_pages_of_prose_add_up_to_the_whole_text(texts, starts, commented, room):
    parts = tuple(
        Part("slide", str(n), start) for n, start in enumerate(sorted(starts), 1) if start <= len(texts)
    )
    comments = tuple(Comment(f"c{n + 2}", "Why?", "here", n) for n in sorted(commented) if n < len(texts))
    document = Document("pptx", prose(*texts).blocks, None, parts, comments=comments)
    assert "".join(pages(document, room=room)) == markdown.render(document)


def test_each_page_of_a_long_sheet_has_its_name_its_header_and_whole_rows():
    rows = [["Ledger for May"], [], ["Item", "Net", 2026], *([f"item {n}", n, n * 2] for n in range(3000))]
    found = list(pages(sheet(*rows)))
    assert len(found) > 4
    for page in found[1:]:
        assert page.startswith(
            "# Sheet Costs\n\n| | A | B | C |\n|---|---|---|---|\n| 3 | [b2] Item | [b3] Net |"
        )
    listed = re.findall(r"\| \[b\d+\] item (\d+) \| \[b\d+\] \1 \| \[b\d+\] \d+ \|\n", "".join(found))
    assert listed == [str(n) for n in range(3000)]


def test_an_area_has_its_columns_its_header_and_only_its_own_comments():
    comments = tuple(Comment(f"c{n}", f"On {n}", "Costs", n, (Span(n, 0, 1),)) for n in (6, 7))
    document = msgspec.structs.replace(
        sheet(["Item", "Net", "Tax"], ["a", 1, 2], ["b", 3, 4]), comments=comments
    )
    assert list(pages(document, "Costs!B3:C9")) == [
        "# Sheet Costs\n\n| | B | C |\n|---|---|---|\n| 1 | [b2] Net | [b3] Tax |\n"
        "| 3 | [b8] 3 | [b9] 4 |\n\n"
        "[c7] (comment, Costs) On 7\n"
    ]
    assert list(pages(document, "Costs!F9")) == ["# Sheet Costs\n\n<!-- no text at this place -->\n"]


def test_one_column_of_a_wide_sheet_comes_whole():
    found = "".join(pages(sheet(*([f"r{row}c{n}" for n in range(100)] for row in range(150))), "Costs!C:C"))
    assert set(re.findall(r"r\d+c\d+", found)) == {f"r{row}c2" for row in range(150)}


def test_a_cell_of_a_table_comes_with_its_row_and_the_header():
    blocks = tuple(
        Block(f"{row}{column}", "", Cell(0, row, column)) for row in (1, 2, 3) for column in (1, 2)
    )
    assert list(pages(Document("docx", blocks, None, (), (Table("table 1"),)), "b6")) == [
        "| [b1] 11 | [b2] 12 |\n|---|---|\n| [b5] 31 | [b6] 32 |\n"
    ]


def test_a_place_in_a_pdf_names_its_pages_and_no_others():
    parts = tuple(Part("page", str(number), start) for number, start in enumerate((0, 2, 2, 3), 1))
    document = Document("pdf", prose("a", "b", "c", "d").blocks, None, parts)
    assert list(pages(document, "page 3")) == ["<!-- page 3 -->\n\n[b3] c\n"]
    assert list(pages(document, "b2")) == ["<!-- page 1 -->\n\n[b2] b\n"]
    assert list(pages(document, "page 2")) == ["<!-- page 2 -->\n\n<!-- no text at this place -->\n"]
