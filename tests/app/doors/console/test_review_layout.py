from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from apostil.app.doors.console import review
from apostil.app.doors.console.review_layout import Grid, Paragraph, Title
from apostil.pipelines.document import Block, Cell, Comment, Document, Mark, Part, Span, Table
from apostil.pipelines.finding import Annotation
from apostil.pipelines.runners import DocumentReport
from apostil.pipelines.views import chunks, stored
from apostil.pipelines.views.stored import StoredDocument

PIECES = ["word", "é", " ", "\n\n", "|", "# ", "<br>", "[b2] ", "(hidden) ", "---"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)


@st.composite
def documents(draw):
    blocks, parts, tables = [], [], []
    for number in range(draw(st.integers(1, 12))):
        if draw(st.booleans()):
            parts.append(Part("slide", str(number + 1), len(blocks)))
        if draw(st.booleans()):
            blocks.append(Block(draw(TEXTS), "clause 1(a)", heading=draw(st.integers(0, 2))))
        else:
            places = draw(st.lists(st.tuples(st.integers(1, 4), st.integers(1, 4)), min_size=1, max_size=8))
            size = {"rows": draw(st.integers(1, 3)), "columns": draw(st.integers(1, 3))}
            blocks += [Block(draw(TEXTS), "a cell", Cell(len(tables), *at, **size)) for at in sorted(places)]
            tables.append(Table("table"))
    return Document("pptx", tuple(blocks), None, tuple(parts), tuple(tables))


def pages(document, *findings):
    """Each finding is a list of spans."""
    annotations = [
        Annotation(
            "", "", "", "info", "rule", "", None, True, "commented", spans=tuple(map(Span._make, spans))
        )
        for spans in findings
    ]
    report, blocks = DocumentReport("", [], annotations), StoredDocument.from_bytes(stored.encode(document))
    count = len(review.review(report, blocks, "", "", 1).findings_by_page)
    return [review.review(report, blocks, "", "", number + 1) for number in range(count)]


def paragraphs(content):
    for item in content:
        if isinstance(item, Grid):
            yield from paragraphs([one for row in item.rows() for cell in row.cells for one in cell.content])
        elif isinstance(item, Paragraph):
            yield item


def text(paragraph):
    return "".join(run.text for run in paragraph.runs)


def plain(*texts, kind="docx"):
    return Document(kind, tuple(Block(text, "") for text in texts), None)


@given(documents(), st.integers(1, 200))
def test_no_block_title_or_finding_is_lost_between_pages(document, size):
    with mock.patch.object(review, "_PAGE_BYTES", size), mock.patch.object(chunks, "CHUNK", 2):
        found = pages(document, *([(index, 0, 1)] for index in range(len(document.blocks))))
    content = [item for page in found for item in page.content]
    assert list(map(text, paragraphs(content))) == [block.text for block in document.blocks]
    assert sum(isinstance(item, Title) for item in content) == len(document.parts)
    holders = [one for item in content for one in (item.rows() if isinstance(item, Grid) else [item])]
    shown = [number for one in holders if not isinstance(one, Title) for number in one.findings]
    assert shown == list(range(1, len(document.blocks) + 1))


def test_a_paragraph_that_begins_like_a_tag_is_plain_text():
    [page] = pages(plain("(hidden) costs are ours", "(footnote) see [b1] "))
    assert [(one.tags, text(one)) for one in page.content] == [
        ([], "(hidden) costs are ours"),
        ([], "(footnote) see [b1] "),
    ]


def test_findings_overlap_and_cross_paragraphs():
    [page] = pages(plain("one two three", "four"), [(0, 0, 7)], [(0, 4, 13), (1, 0, 4)])
    assert [run[:3] for one in page.content for run in one.runs] == [
        ("one ", (1,), ()),
        ("two", (1, 2), (1,)),
        (" three", (2,), ()),
        ("four", (2,), (2,)),
    ]


def test_marks_divide_the_words_of_a_finding():
    document = Document("docx", (Block("20 m2", "", marks=(Mark("raised", 4, 5),)),), None)
    [page] = pages(document, [(0, 3, 5)])
    assert [(run.text, run.findings, set(run.marks)) for run in page.content[0].runs] == [
        ("20 ", (), set()),
        ("m", (1,), set()),
        ("2", (1,), {"raised"}),
    ]


def test_a_nested_table_stands_in_its_cell():
    outer = Cell(0, 1, 2)
    cells = {"left": Cell(0, 1, 1), "in": Cell(1, 1, 1), "side": Cell(1, 1, 2), "after": outer}
    blocks = tuple(Block(words, "", cell) for words, cell in cells.items())
    [page] = pages(Document("docx", blocks, None, (), (Table("a"), Table("b", outer))), [(2, 0, 4)])
    [[row]] = [list(table.rows()) for table in page.content]
    inner, after = row.cells[1].content
    assert (list(map(text, paragraphs([inner]))), text(after), row.findings) == (["in", "side"], "after", [1])


def test_a_finding_without_words_and_an_existing_comment_are_shown():
    comment = Comment("c1", "Why?", "paragraph 1", 0, author="Legal")
    [page] = pages(
        Document("docx", (Block("text", ""), Block("", "")), None, comments=(comment,)), [], [(1, 0, 0)]
    )
    assert page.loose == [1]
    assert [(one.tags, one.findings) for one in page.content] == [
        ([], []),
        (["comment by Legal, paragraph 1"], []),
        ([], [2]),
    ]


def test_lines_that_the_paper_ended_are_joined():
    line = "A line that runs on until it has reached the margin"
    [page] = pages(plain(f"Dear all,\n{line}\nand is hy\u00ad\nphenated.", kind="pdf"))
    assert text(page.content[0]).replace("\u00ad", "") == f"Dear all,\n{line} and is hyphenated."


def sheet(cells):
    return Document("xlsx", tuple(cells), None, (Part("sheet", "Costs", 0),), (Table("Costs"),))


def test_a_long_sheet_has_whole_rows_and_its_column_letters_on_every_page():
    found = pages(sheet(Block("x" * 40, "", Cell(0, r, c)) for r in range(1, 1500) for c in (1, 3, 4)))
    assert len(found) > 2
    for page in found:
        head, *rows = page.content[-1].rows()
        assert [cell.label for cell in head.cells] == ["", "A", "C", "D"]
        assert all(cell.content for row in rows for cell in row.cells[1:])


def test_a_sparse_sheet_names_each_cell():
    cells = [Block("x", f"Costs!{n}", Cell(0, n, n)) for n in range(1, 40)]
    [page] = pages(sheet(cells))
    assert [one.tags for one in paragraphs(page.content)] == [[cell.location] for cell in cells]
