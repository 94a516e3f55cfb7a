import pytest
from hypothesis import given
from hypothesis import strategies as st

from apostil.pipelines import formats
from apostil.pipelines.apply import apply
from apostil.pipelines.document import Span, marks
from apostil.pipelines.document.changes import Edit, Replace
from apostil.pipelines.finding import Finding
from tests.pipelines.formats.odf import build as b
from tests.pipelines.formats.odf.copies import Reading, annotated
from tests.support.needs import libreoffice

PROPERTIES = {
    "Gone": 'style:text-line-through-style="solid"',
    "Twice": 'style:text-line-through-type="double"',
    "Live": 'style:text-line-through-style="none" style:text-position="0% 100%"',
    "Up": 'style:text-position="super 58%"',
    "Down": 'style:text-position="-8% 58%"',
    "Moved": 'style:text-position="50% 100%" fo:font-size="7pt"',
    "Nudged": 'style:text-position="30% 100%"',
}
STYLES = b.TEXT_STYLES + "".join(
    f'<style:style style:name="{name}" style:family="{family}"><style:text-properties {properties}/>'
    f'</style:style><style:style style:name="Like{name}" style:family="{family}" '
    f'style:parent-style-name="{name}"/>'
    for family in ("text", "paragraph", "table-cell", "graphic")
    for name, properties in PROPERTIES.items()
)
FILES = {
    "odt": lambda text: b.odt(b.p(text), styles=STYLES),
    "ods": lambda text: b.ods(b.row(b.cell(text)), styles=STYLES),
    "odp": lambda text: b.odp(b.slide(b.frame(b.p(text))), styles=STYLES),
}


def shown(data):
    return [marks.tagged(block.text, block.marks) for block in formats.read(data).blocks if block.text]


def styled(content, name):
    return f'<text:p text:style-name="{name}">{content}</text:p>'


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b.span("2", "Gone"), "~~2~~"),
        (b.span("2", "LikeTwice"), "~~2~~"),
        (b.span("2", "Up"), "<sup>2</sup>"),
        (b.span(b.span("2", "Down"), "Gone"), "~~<sub>2</sub>~~"),
        (b.span(f"1{b.span('2', 'Live')}3", "Gone"), "~~1~~2~~3~~"),
        (b.span(b.field("2"), "Up"), "<sup>2</sup>"),
        (b.span("2", "Moved"), "<sup>2</sup>"),
        (b.span("2", "Nudged"), "2"),
    ],
)
def test_a_span_is_marked(kind, content, expected):
    assert shown(FILES[kind](f" a   b{content}c ")) == [f"a b{expected}c"]


def test_a_paragraph_style_marks_its_own_text_alone():
    body = styled(f"a{b.span('b', 'Live')}{b.footnote('note')}{b.span('secret', 'Secret')}", "LikeGone")
    assert shown(b.odt(body + b.p("c"), styles=STYLES)) == ["~~a~~b", "~~secret~~", "note", "c"]


def test_headers_have_marks():
    text = f"a{b.span('b', 'Gone')}"
    header = b.master(f"<style:header>{b.p(text)}</style:header>")
    assert shown(b.odt(b.p("x"), styles=STYLES, masters=header)) == ["x", "a~~b~~"]


def test_a_cell_is_marked_by_its_own_style_or_its_rows_or_columns():
    gone = 'table:default-cell-style-name="Gone"'
    rows = (
        b.row(b.cell("a", 'table:style-name="Gone"'), b.cell("b"), b.cell("c", 'table:style-name="Live"')),
        b.row(b.cell("d", 'table:number-columns-repeated="2"'), attributes=gone),
        b.row(b.cell(f"e</text:p><text:p>f{b.span('2', 'Up')}")),
    )
    columns = f'<table:table-column/><table:table-column table:number-columns-repeated="2" {gone}/>'
    data = b.package("ods", b.sheet("Costs", *rows, columns=columns), styles=STYLES)
    assert shown(data) == ["~~a~~", "~~b~~", "c", "~~d~~", "~~d~~", "e\nf<sup>2</sup>"]


def test_a_shape_is_marked_by_its_style():
    shape = b.frame(b.listed(b.p("a")), attributes='draw:style-name="LikeGone"')
    assert shown(b.odp(b.slide(shape), styles=STYLES)) == ["~~a~~"]


KINDS = [frozenset(kinds.split()) for kinds in ("", "struck", "raised", "lowered", "struck raised")]


@given(
    st.sampled_from([*PROPERTIES, "Bold"]),
    st.sampled_from(["Plain", "Gone"]),
    st.sampled_from(KINDS),
    st.sampled_from([(5, 6), (6, 6), (0, 0), (0, 6)]),
)
def test_new_text_has_exactly_its_marks(own, style, kinds, replaced):
    data, (start, end) = b.odt(styled(f"Line {b.span('2', own)}", style), styles=STYLES), replaced
    note = Replace((Span(0, 0, 6),), "new", (Edit((Span(0, start, end),), "new", kinds),))
    copy = apply(formats.read(data), [note]).data
    (block,) = formats.read(copy).blocks
    assert marks.stretches(3, marks.within(block.marks, start, start + 3)) == [(0, 3, kinds)]
    assert Reading(copy, accept=False).characters == Reading(data).characters


def test_libreoffice_shows_new_text_with_its_marks(tmp_path):
    data = b.odt(b.p(b.span(f"CO{b.span('2', 'Down')} in m{b.span('3', 'Up')}")), styles=STYLES)
    findings = [
        Finding("", "CO2", replacement="SO2"),
        Finding("", "m<sup>3</sup>", replacement="m<sup>3</sup> of 10<sup>6</sup>"),
    ]
    (tmp_path / "copy.odt").write_bytes(annotated(data, *findings).data)
    saved = libreoffice(tmp_path / "copy.odt", "docx")
    assert shown(saved) == ["SO<sub>2</sub> in m<sup>3</sup> of 10<sup>6</sup>"]
