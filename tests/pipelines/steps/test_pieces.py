import pytest
from hypothesis import given
from hypothesis import strategies as st

from apostil.pipelines.document import Block, Cell, Comment, Document, Part, Table, markdown
from apostil.pipelines.errors import TooLarge
from apostil.pipelines.steps import pieces


def document(blocks, parts=(), **more):
    return Document("docx", tuple(blocks), None, tuple(parts), **more)


def sections(count, paragraphs=7):
    return [
        block
        for n in range(count)
        for block in (
            Block(f"Section {n}", f"clause {n}", heading=1),
            *(Block("Some words. " * 30, f"clause {n}") for _ in range(paragraphs)),
        )
    ]


@given(
    st.lists(st.tuples(st.sampled_from("phtre"), st.integers(1, 900)), min_size=1, max_size=40), st.booleans()
)
def test_pieces_hold_the_whole_text_once_and_none_is_too_long(kinds, ids):
    blocks, row = [], 1
    for kind, length in kinds:
        row += kind == "r"
        cell = Cell(0, row, len(blocks) + 1) if kind in "tr" else None
        text = "" if kind == "e" and blocks else "word " * length + "end"
        blocks.append(Block(text, "here", cell=cell, heading=int(kind == "h")))
    whole = document(blocks)
    found = pieces.cut(whole, ids=ids, size=4000)
    assert (
        "".join(line.text for p in found for line in p.lines).strip()
        == markdown.render(whole, ids=ids).strip()
    )
    assert all(len(piece.text) <= 4000 for piece in found)
    assert {n for piece in found for n in piece.blocks} == set(range(len(blocks)))
    for piece in found:
        if halves := piece.halves():
            assert all(half.lines for half in halves)
            assert halves[0].lines + halves[1].lines == piece.lines


def test_pieces_start_at_headings_and_carry_the_outline():
    found = pieces.cut(document(sections(12)), ids=False)
    assert len(found) == 3
    assert all(piece.text.startswith("# Section") for piece in found)
    assert "- Section 3\n(the passage starts about here)\n- Section 4" in found[1].outline
    assert "Section 11" in found[0].outline
    assert found[1].location == "clause 4 to clause 7"


def test_a_long_outline_is_cut_down_to_the_headings_nearby():
    last = pieces.cut(document(sections(2000, paragraphs=1)), ids=False)[-1]
    assert len(last.outline) < 4000
    assert "Section 1999" in last.outline


def test_a_table_is_cut_between_rows_and_each_piece_knows_its_header():
    cells = [Block(f"r{r}c{c}", "Costs", cell=Cell(0, r, c)) for r in range(1, 1001) for c in (1, 2, 3)]
    first, second, *_ = pieces.cut(document(cells, [Part("sheet", "Costs", 0)]), ids=False)
    assert first.text.endswith("c3 |")
    assert not first.lines[0].header
    assert "| r1c1 | r1c2 | r1c3 |" in second.lines[0].header
    assert second.blocks.start % 3 == 0


def test_more_text_than_a_job_could_send_is_refused():
    with pytest.raises(TooLarge, match="Split it"):
        pieces.cut(document([Block("x" * (pieces.MAX_TEXT + 1), "")]), ids=False)


def test_a_comment_follows_its_paragraph_or_its_whole_table_as_in_the_text_view():
    cells = [Block(f"r{row}", "table 1", cell=Cell(0, row, 1)) for row in (1, 2)]
    blocks = [Block("One.", "paragraph 1"), Block("", "paragraph 1"), *cells, Block("Two.", "paragraph 2")]
    said = tuple(Comment(f"c{n + 1}", f"Said {n}.", "here", block) for n, block in enumerate((1, 2, 4)))
    whole = document(blocks, comments=said)
    (piece,) = pieces.cut(whole, ids=True, include=["comments"])
    assert (piece.text, piece.comments) == (markdown.render(whole).strip(), list(said))
    (piece,) = pieces.cut(whole, ids=True)
    assert "Said" not in piece.text


def test_a_comment_goes_in_the_piece_of_its_paragraph():
    blocks = sections(12)
    said = tuple(Comment(f"c{n + 1}", "Why?", "here", n) for n in range(len(blocks)))
    found = pieces.cut(document(blocks, comments=said), ids=False, include=["comments"])
    assert len(found) > 1
    assert all([comment.block for comment in piece.comments] == list(piece.blocks) for piece in found)


def test_a_table_keeps_its_header_after_one_that_is_nested_in_it():
    outer = [Block(f"outer {row}", "table 1", cell=Cell(0, row, 1)) for row in (1, 2, 3)]
    blocks = [*outer[:2], Block("inner", "table 2", cell=Cell(1, 1, 1)), outer[2]]
    (piece,) = pieces.cut(
        document(blocks, tables=(Table("table 1"), Table("table 2", outer[1].cell))), ids=False
    )
    assert ["outer 1" in line.header for line in piece.lines] == [False, True, False, True]


def test_empty_paragraphs_and_cells_are_no_text():
    assert pieces.cut(document([Block("", "here"), Block("", "here", cell=Cell(0, 1, 1))]), ids=True) == []
