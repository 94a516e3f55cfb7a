import pytest

from apostil.pipelines import formats
from apostil.pipelines.formats.numerals import numeral
from tests.pipelines.formats.docx import build as b


def read(*body, numbering=b.clauses() + b.instance(), **parts):  # noqa: B008
    return formats.read(b.word(*body, numbering=numbering, **parts)).blocks


def labels(*body, **parts):
    return [block.label for block in read(*body, **parts)]


def test_clauses_count_on_past_a_table():
    body = [
        b.item("x", 0),
        b.item("x", 1),
        b.table(b.row("cell")),
        *(b.item("x", n) for n in (2, 2, 3, 1, 2)),
    ]
    assert [(x.label, x.location) for x in read(*body, numbering=b.clauses(18) + b.instance())] == [
        ("18.", "clause 18"),
        ("18.1", "clause 18.1"),
        ("", "table 1, row 1"),
        ("(a)", "clause 18.1(a)"),
        ("(b)", "clause 18.1(b)"),
        ("(i)", "clause 18.1(b)(i)"),
        ("18.2", "clause 18.2"),
        ("(a)", "clause 18.2(a)"),
    ]


def test_lists_of_one_definition_share_a_count_that_an_override_restarts_once():
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="8"/></w:lvlOverride>'
    numbering = b.clauses() + b.instance() + b.instance(2) + b.instance(3, overrides=restart)
    body = (b.item("x", number=number) for number in (1, 2, 3, 1, 3))
    assert labels(*body, numbering=numbering) == ["1.", "2.", "8.", "9.", "10."]


def test_a_list_can_redefine_a_level():
    override = f'<w:lvlOverride w:ilvl="0">{b.level(0, "upperLetter", "Part %1")}</w:lvlOverride>'
    (block,) = read(b.item("x"), numbering=b.clauses() + b.instance(overrides=override))
    assert (block.label, block.location) == ("Part A", "Part A")


def test_legal_numbering_and_a_level_that_never_restarts():
    numbering = b.abstract(
        b.level(0, "upperRoman", "Article %1"),
        b.level(1, "decimalZero", "%1.%2", "<w:isLgl/>"),
        b.level(2, "decimal", "[%3]", '<w:lvlRestart w:val="0"/>'),
    )
    found = labels(*(b.item("x", n) for n in (0, 1, 2, 0, 1, 2)), numbering=numbering + b.instance())
    assert found == ["Article I", "1.01", "[1]", "Article II", "2.01", "[2]"]


def test_a_skipped_level_counts_as_begun():
    assert labels(b.item("x", 1), b.item("x", 0)) == ["1.1", "2."]


def test_empty_paragraphs_count_and_deleted_ones_do_not():
    removed = b.item(b.deleted("x")).replace(
        "</w:pPr>", f'<w:rPr><w:del w:id="1" {b.BY_LEGAL}/></w:rPr></w:pPr>'
    )
    assert labels(b.item("x"), b.item(""), removed, b.item("x")) == ["1.", "2.", "", "3."]


def test_numbers_through_styles_and_list_styles():
    def in_list(number):
        return f'<w:pPr><w:numPr><w:numId w:val="{number}"/></w:numPr></w:pPr>'

    numbering = (
        b.abstract(b.level(0, "decimal", "%1"), b.level(1, "decimal", "%1.%2", '<w:pStyle w:val="Two"/>'))
        + b.abstract('<w:numStyleLink w:val="Outline"/>', key=1)
        + b.instance()
        + b.instance(2, 1)
    )
    styles = (
        b.style("One", in_list(2))
        + b.style("Two", '<w:basedOn w:val="One"/>')
        + b.style("Outline", in_list(1), "numbering")
    )
    off = b.p("x", properties='<w:pStyle w:val="One"/><w:numPr><w:numId w:val="0"/></w:numPr>')
    body = (b.styled("x", "One"), b.styled("x", "Two"), off, b.item("x"), b.item("x", number=77))
    assert labels(*body, numbering=numbering, styles=styles) == ["1", "1.1", "", "2", ""]


def test_a_bullet_is_no_clause():
    (block,) = read(b.item("x"), numbering=b.abstract(b.level(0, "bullet", "\uf0b7")) + b.instance())
    assert (block.label, block.depth, block.location) == ("•", 1, "paragraph 1")


def test_typed_numbers_name_clauses_too():
    expected = {
        "2.1\tFees\t4": "paragraph 1",
        "2.1 Fees": "clause 2.1",
        "(a) first": "clause 2.1(a)",
        "(i) inner": "clause 2.1(a)(i)",
        "1.5 million is the cap for:": "clause 2.1, paragraph 2",
        "(a) again": "clause 2.1(a)",
        "SCHEDULE 2: Prices": "Schedule 2",
        "Schedule 2 applies.": "Schedule 2, paragraph 2",
    }
    assert {block.text: block.location for block in read(*map(b.p, expected))} == expected


@pytest.mark.parametrize(
    ("number", "form", "written"),
    [
        (28, "lowerLetter", "bb"),
        (1994, "upperRoman", "MCMXCIV"),
        (112, "ordinal", "112th"),
        (22, "ordinal", "22nd"),
        (121, "cardinalText", "One hundred twenty-one"),
        (40, "ordinalText", "Fortieth"),
        (23, "ordinalText", "Twenty-third"),
        (7, "001", "007"),
        (21, "chineseCounting", "二十一"),
        (2, "chineseLegalSimplified", "贰"),
        (1020, "ideographLegalTraditional", "壹仟零貳拾"),
        (23, "japaneseLegal", "弐拾参"),
        (21, "koreanLegal", "스물하나"),
        (15, "hebrew1", "טו"),
        (3, "decimalEnclosedCircle", "③"),
        (0, "lowerRoman", "0"),
        (2_000_000_000, "lowerLetter", "2000000000"),
        (5, "unheardOf", "5"),
    ],
)
def test_number_formats(number, form, written):
    assert numeral(number, form) == written
