from hypothesis import given
from hypothesis import strategies as st

from apostil.pipelines import formats, reading
from apostil.pipelines.annotate import annotate
from apostil.pipelines.document import Block, Cell, Document, Part, markdown
from apostil.pipelines.finding import Annotation, Finding
from apostil.pipelines.reading import Paragraph, Reading, Table, Title
from tests.support.samples import word

PIECES = ["word", "é", " ", " ", "\n", "\n\n", "|", "# ", "<br>", "[b900] ", ": ", "---"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map(lambda pieces: f"w{''.join(pieces)}.")


@st.composite
def documents(draw):
    blocks, parts, kind = [], [], draw(st.sampled_from(["page", "slide", "sheet"]))
    for number in range(draw(st.integers(1, 12))):
        if draw(st.booleans()):
            parts.append(Part(kind, str(number + 1), len(blocks)))
        story = draw(st.sampled_from(["body", "footnote", "comment"]))
        if draw(st.booleans()):
            heading, depth = draw(st.integers(0, 2)), draw(st.integers(0, 3))
            blocks.append(Block(draw(TEXTS), "clause 1(a)", story=story, heading=heading, depth=depth))
        else:
            places = draw(st.lists(st.tuples(st.integers(1, 4), st.integers(1, 4)), min_size=1, max_size=8))
            blocks += [
                Block(draw(TEXTS), "a cell", cell=Cell(number, *at), story=story) for at in sorted(places)
            ]
    return Document("docx", blocks, None, parts)


def paragraphs(page):
    for item in page.content:
        if isinstance(item, Table):
            yield from (paragraph for row in item.rows for cell in row for paragraph in cell.paragraphs)
        elif isinstance(item, Paragraph):
            yield item


def pages(document, annotations=()):
    found = Reading(markdown.render(document).encode(), dict(enumerate(annotations, 1)))
    return [found.page(index) for index in range(len(found.findings))]


def annotation(quote, block, comment="c"):
    return Annotation(quote, comment, "info", "rule", "", block and f"b{block}", True, "commented")


def marked(found):
    return [(run.text, run.findings) for page in found for p in paragraphs(page) for run in p.runs]


def plain(*texts):
    return Document("docx", [Block(text, "") for text in texts], None)


@given(documents())
def test_every_block_comes_back_with_its_text(document):
    [page] = pages(document)
    assert ["".join(run.text for run in p.runs) for p in paragraphs(page)] == markdown.pieces(
        document, ids=True
    )[1::2]
    assert sum(isinstance(item, Title) for item in page.content) == len(document.parts)


@given(documents(), st.integers(1, 200))
def test_no_block_or_finding_is_lost_between_pages(document, size):
    annotations = [annotation("w", number) for number in range(1, len(document.blocks) + 1)]
    usual, reading.PAGE_BYTES = reading.PAGE_BYTES, size
    try:
        found = [paragraph for page in pages(document, annotations) for paragraph in paragraphs(page)]
    finally:
        reading.PAGE_BYTES = usual
    assert [paragraph.text for paragraph in found] == markdown.pieces(document, ids=True)[1::2]
    assert [paragraph.findings for paragraph in found] == [[number] for number in range(1, len(found) + 1)]


def test_findings_overlap_and_cross_paragraphs():
    found = pages(plain("one two three", "four"), [annotation("one two", 1), annotation("two three four", 1)])
    assert marked(found) == [("one ", (1,)), ("two", (1, 2)), (" three", (2,)), ("four", (2,))]


def test_the_occurrence_that_has_the_comment_is_the_one_marked():
    text = "marshall shall, shall"
    findings = [Finding("c", "shall", occurrence=number) for number in (1, 2)]
    found = pages(plain(text), annotate(formats.read(word(text)), findings, "Legal").annotations)
    assert marked(found) == [("marshall ", ()), ("shall", (1,)), (", ", ()), ("shall", (2,))]


def test_a_finding_without_words_is_still_shown():
    [page] = pages(plain("text"), [annotation("absent", None), annotation("", 1)])
    assert (page.loose, page.content[0].findings) == ([1], [2])


def test_lines_that_the_paper_ended_are_joined():
    line = "A line that runs on until it has reached the margin"
    text = markdown.render(plain(f"Dear all,\n{line}\nand is hy\u00ad\nphenated."))
    [paragraph] = Reading(text.encode(), {}).page(0, reflow=True).content
    assert paragraph.text == f"Dear all,\n{line} and is hy\u00adphenated."


def test_a_long_sheet_has_its_column_letters_on_every_page():
    cells = [Block("x" * 40, "", cell=Cell(0, row, column)) for row in range(1, 1500) for column in (1, 3)]
    found = pages(Document("xlsx", cells, None, [Part("sheet", "Costs", 0)]))
    assert len(found) > 2
    assert {tuple(cell.label for cell in page.content[-1].rows[0]) for page in found} == {("", "A", "C")}


def test_a_sparse_sheet_names_each_cell():
    cells = [Block("x", f"Costs!{n}", cell=Cell(0, n, n)) for n in range(1, 40)]
    [page] = pages(Document("xlsx", cells, None, [Part("sheet", "Costs", 0)]))
    assert [paragraph.tags for paragraph in paragraphs(page)] == [[cell.location] for cell in cells]
