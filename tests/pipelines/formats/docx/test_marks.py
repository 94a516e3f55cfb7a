import pytest
from hypothesis import given
from hypothesis import strategies as st

from apostil.pipelines import formats
from apostil.pipelines.apply import apply
from apostil.pipelines.document import Span, marks
from apostil.pipelines.document.changes import Edit, Replace
from apostil.pipelines.finding import Finding
from tests.pipelines.formats.docx import build as b
from tests.pipelines.formats.docx.readback import annotated, name, rejected, roots
from tests.support.open_xml_sdk import new_complaints

STRUCK, RAISED, LOWERED = b.STRUCK, b.RAISED, '<w:vertAlign w:val="subscript"/>'
STYLES = (
    '<w:docDefaults><w:rPrDefault><w:rPr><w:sz w:val="24"/></w:rPr></w:rPrDefault></w:docDefaults>'
    + b.style("Gone", f"<w:rPr>{STRUCK}</w:rPr>", "character")
    + b.style("GoneToo", '<w:basedOn w:val="Gone"/>', "character")
    + b.style("Up", f"<w:rPr>{RAISED}</w:rPr>", "character")
    + b.style("Void", f"<w:rPr>{STRUCK}</w:rPr>")
    + b.style("Done", f"<w:rPr>{STRUCK}</w:rPr>", "table")
)
VOID = '<w:pStyle w:val="Void"/>'


def by_style(style):
    return f'<w:rStyle w:val="{style}"/>'


def moved(position, size=14):
    return f'<w:position w:val="{position}"/><w:sz w:val="{size}"/>'


def shown(data):
    return [marks.tagged(block.text, block.marks) for block in formats.read(data).blocks]


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        (STRUCK, "a~~2~~b"),
        ("<w:dstrike/>", "a~~2~~b"),
        (RAISED, "a<sup>2</sup>b"),
        (STRUCK + LOWERED, "a~~<sub>2</sub>~~b"),
        (by_style("GoneToo"), "a~~2~~b"),
        (by_style("Up"), "a<sup>2</sup>b"),
        (by_style("Up") + '<w:vertAlign w:val="baseline"/>', "a2b"),
        ('<w:strike w:val="false"/>', "a2b"),
        (f'<w:rPrChange w:id="1" {b.BY_LEGAL}><w:rPr>{STRUCK}</w:rPr></w:rPrChange>', "a2b"),
        (moved(8), "a<sup>2</sup>b"),
        (moved("-2pt", "7pt"), "a<sub>2</sub>b"),
        (moved(8, 24), "a2b"),
        (moved(1), "a2b"),
    ],
)
def test_a_run_is_marked(properties, expected):
    assert shown(b.word(b.p("a", b.run("2", properties), "b"), styles=STYLES)) == [expected]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (b.p("a", b.run("b", '<w:strike w:val="0"/>'), "c", properties=VOID), ["~~a~~b~~c~~"]),
        (b.p("a", b.run("b", by_style("Gone")), properties=VOID), ["~~a~~b"]),
        (b.p("a", properties=f"<w:rPr>{STRUCK}</w:rPr>"), ["a"]),
        (
            b.table(b.row("a")).replace("<w:tblPr/>", '<w:tblPr><w:tblStyle w:val="Done"/></w:tblPr>')
            + b.p("b"),
            ["~~a~~", "b"],
        ),
        (b.p(b.run("1", moved(8)), "Note"), ["<sup>1</sup>Note"]),
        (b.p(b.run("A line", moved(8, 24)), b.run(" small", moved(8))), ["A line small"]),
        (b.p("Title\t", b.run("page 2", moved(8))), ["Title\tpage 2"]),
        (b.p("é&", b.deleted("x"), b.run("a", STRUCK), b.run("b", "<w:b/>" + STRUCK)), ["é&~~ab~~"]),
        (b.p(b.run("x", "<w:vanish/>"), "a", b.run("y", STRUCK + "<w:vanish/>")), ["a", "x~~y~~"]),
        (b.p("see ", b.field("NOTEREF a", b.run("4", RAISED))), ["see <sup>4</sup>"]),
        (b.p(b.text_box(b.p(b.run("box", STRUCK))), "a"), ["a", "~~box~~"]),
    ],
)
def test_marks_follow_styles_and_surroundings(body, expected):
    assert shown(b.word(body, styles=STYLES)) == expected


def test_notes_headers_and_comments_have_marks():
    line = b.p("a", b.run("b", STRUCK))
    data = b.word(
        b.p(b.commented(0, "x"), b.reference("footnote", 1)),
        b.section("header1"),
        footnotes=b.note("footnote", 1, line),
        comments=f'<w:comment w:id="0" {b.BY_LEGAL}>{line * 2}</w:comment>',
        header1=line,
    )
    assert shown(data) == ["x", "a~~b~~", "a~~b~~"]
    assert formats.read(data).comments[0].text == "a~~b~~\na~~b~~"


@pytest.mark.parametrize(
    ("quote", "replacement", "expected"),
    [
        ("250", "260", "$260<sup>2</sup> for CO<sub>2</sub>"),
        ("CO2", "SO2", "$250<sup>2</sup> for SO<sub>2</sub>"),
        ("CO<sub>2</sub>", "CO<sub>2</sub> gas", "$250<sup>2</sup> for CO<sub>2</sub> gas"),
        ("for", "for 10<sup>6</sup> t", "$250<sup>2</sup> for 10<sup>6</sup> t CO<sub>2</sub>"),
    ],
)
def test_a_replacement_keeps_the_marks(quote, replacement, expected):
    data = b.word(b.p("$250", b.run("2", RAISED), " for CO", b.run("2", LOWERED)))
    assert shown(annotated(data, Finding("", quote, replacement=replacement))) == [expected]


NEIGHBOURS = ["", STRUCK, "<w:dstrike/>", RAISED, LOWERED, by_style("Gone"), by_style("Up"), moved(8)]
KINDS = [frozenset(kinds.split()) for kinds in ("", "struck", "raised", "lowered", "struck raised")]


def written(data, *edits):
    changes = [Replace(edit.spans, edit.text, (edit,)) for edit in edits]
    return apply(formats.read(data), changes, "Reviewer").data


@given(st.sampled_from(NEIGHBOURS), st.sampled_from(["", VOID]), st.sampled_from(KINDS), st.integers(5, 6))
def test_new_text_has_exactly_its_marks_and_otherwise_its_neighbours_format(own, style, kinds, start):
    coloured = '<w:color w:val="FF0000"/>'
    data = b.word(b.p(b.run("Line ", coloured), b.run("2", own + coloured), properties=style), styles=STYLES)
    copy = written(data, Edit((Span(0, start, 6),), "new", kinds))
    (block,) = formats.read(copy).blocks
    assert marks.stretches(3, marks.within(block.marks, start, start + 3)) == [(0, 3, kinds)]
    assert "color" in [name(node) for node in roots(copy)[0].iterfind(".//{*}ins//{*}rPr/*")]
    assert rejected(copy) == rejected(data)


def test_new_run_properties_are_in_the_order_of_the_schema():
    own = by_style("Up") + '<w:b/><w:color w:val="FF0000"/><w:u w:val="single"/><w:lang w:val="en-GB"/>'
    data = b.word(*(b.p(b.run("old", own), properties=style) for style in ["", VOID] * 5), styles=STYLES)
    copy = written(data, *(Edit((Span(n, 0, 3),), "new", KINDS[n // 2]) for n in range(10)))
    assert new_complaints(copy, data, "docx") == []
