"""Links, contents, charts, equations, descriptions and form controls in a text document."""

import pytest
from odf import namespaces

from apostil.pipelines import formats
from apostil.pipelines.document import Link
from apostil.pipelines.finding import Finding
from apostil.pipelines.formats.package import Package
from tests.pipelines.formats.odf import build as b
from tests.pipelines.formats.odf.build import odt, p
from tests.pipelines.formats.odf.copies import Reading, annotated, edited, part, replaced
from tests.pipelines.formats.odf.drafts import accepted, rejected

MATH = '<math xmlns="http://www.w3.org/1998/Math/MathML"><semantics><mrow>{}</mrow>{}</semantics></math>'
EMBEDDED = '<draw:frame text:anchor-type="as-char"><draw:object xlink:href="./Object 1"/></draw:frame>'
HALF = "<mfrac><mn>1</mn><mn>2</mn></mfrac>"
FORM = f'xmlns:form="{namespaces.FORMNS}"'
FIELD = f'xmlns:field="{b.names.FIELD[1:-1]}"'


def blocks(data):
    return formats.read(data).blocks


def with_equation(math, body=f"So {EMBEDDED} holds."):
    source = "<annotation encoding='StarMath 5.0'>source</annotation>"
    return odt(p(body), parts={"Object 1/content.xml": MATH.format(math, source)})


def test_a_link_gives_its_address_unless_it_stays_in_the_document():
    outside = f'<text:a xlink:href="https://example.com/t">the {b.span("terms")} </text:a>'
    assert blocks(odt(p(f"{b.link('See')} {outside}")))[0].links == (Link(4, 13, "https://example.com/t"),)


def test_a_table_of_contents_is_marked_and_names_no_place():
    entries = f"<text:index-title>{b.h('Contents')}</text:index-title>{p('7. Fees')}"
    index = f"<text:table-of-content><text:index-body>{entries}</text:index-body></text:table-of-content>"
    *listed, body = blocks(odt(index + p("Text")))
    assert {(one.story, one.location, one.heading) for one in listed} == {
        ("contents", "table of contents", 0)
    }
    assert (body.story, "7" in body.location) == ("body", False)


def test_a_clause_in_a_heading_style_is_no_heading():
    read = blocks(odt(b.h("Fees") + b.h("The Customer shall pay each invoice within thirty days.", 2)))
    assert [(one.heading, one.label) for one in read] == [(1, "Part I"), (0, "I.1")]


@pytest.mark.parametrize(
    ("math", "text"),
    [
        (
            f"<mi>E</mi><mo>=</mo><mrow>{HALF}<mi>m</mi><msup><mi>v</mi><mn>2</mn></msup></mrow>",
            "E=(1/2)mv^2",
        ),
        (f"<mn>2</mn>{HALF}", "2 1/2"),
        ("<msqrt><mi>a</mi><mo>+</mo><mi>b</mi></msqrt>", "√(a+b)"),
        ("<mroot><mi>x</mi><mn>3</mn></mroot>", "∛x"),
        ("<munderover><mo>∑</mo><mi>i</mi><mi>n</mi></munderover><mi>x</mi>", "∑_i^n x"),
        ("<mi>sin</mi><mi>x</mi>", "sin x"),
        ("<mfenced open='[' close=']'><mi>a</mi><mi>b</mi></mfenced>", "[a,b]"),
        ("<mover><mi>x</mi><mo>¯</mo></mover>", "x\u0305"),
        ("<mmultiscripts><mi>C</mi><mprescripts/><none/><mn>14</mn></mmultiscripts>", "^14 C"),
        ("<mtable><mtr><mtd><mi>a</mi></mtd><mtd><mi>b</mi></mtd></mtr></mtable>", "a, b"),
    ],
)
def test_an_equation_stands_in_its_sentence(math, text):
    document = formats.read(with_equation(math))
    assert (document.blocks[0].text, document.warnings) == (f"So {text} holds.", ())


def test_words_beside_an_equation_change_and_those_in_it_do_not():
    findings = Finding("", "holds", replacement="fails"), Finding("", "1/2", replacement="1/3")
    copy = annotated(with_equation(HALF), *findings)
    assert [one.outcome for one in copy.annotations] == ["tracked", "suggested"]
    assert blocks(copy.data)[0].text == "So 1/2 fails."


def test_an_object_that_goes_for_good_leaves_the_package():
    data = with_equation(HALF, f"{EMBEDDED}</text:p><text:p>End")
    tracked, direct = (
        edited(data, {"action": "delete", "block": "b1"}, track=one).data for one in (True, False)
    )
    for copy, kept in (
        (tracked, True),
        (rejected(tracked), True),
        (accepted(tracked), False),
        (direct, False),
    ):
        assert ("Object 1/content.xml" in Package(copy)) == kept
        assert ("Object 1" in part(copy, "META-INF/manifest.xml")) == kept


def test_a_chart_is_a_table_whose_words_take_comments():
    header = f"<table:table-header-rows>{b.row(b.cell(), b.cell('Sales'))}</table:table-header-rows>"
    missing = b.cell("NaN", 'office:value="NaN"')
    rows = b.row(b.cell("North"), b.cell("12.5")), b.row(b.cell("Sotuh"), missing)
    table = b.sheet("local-table", header, *rows, columns="<table:table-header-columns/>")
    chart = f'<c:chart xmlns:c="{namespaces.CHARTNS}"><c:title>{p("Regions")}</c:title>{table}</c:chart>'
    content = b.part_of("content", f"<office:body><office:chart>{chart}</office:chart></office:body>")
    data = odt(
        p(f"See{EMBEDDED}") + b.sheet("T", b.row(b.cell("x"))), parts={"Object 1/content.xml": content}
    )
    assert [(one.text, one.cell and (one.cell.row, one.cell.column)) for one in blocks(data)[1:-1]] == [
        ("Regions", None),
        ("Sales", (1, 2)),
        ("North", (2, 1)),
        ("12.5", (2, 2)),
        ("Sotuh", (3, 1)),
    ]
    assert blocks(data)[-1].location == "table 1, row 1"
    copy = annotated(data, Finding("Typo.", "Sotuh", replacement="South"))
    assert (copy.annotations[0].outcome, "Sotuh" in next(iter(Reading(copy.data).comments))) == (
        "suggested",
        True,
    )


@pytest.mark.parametrize("parts", [{}, {"Object 1/content.xml": "<broken"}])
def test_an_object_that_cannot_be_read_is_named(parts):
    assert "embedded objects (1)" in formats.read(odt(p(EMBEDDED), parts=parts)).warnings[0]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("<svg:title>Map</svg:title><svg:desc>The site</svg:desc>", ["The site"]),
        ("<svg:title>Map</svg:title>", ["Map"]),
        ("<svg:desc>site.png</svg:desc>", []),
    ],
)
def test_a_description_follows_its_paragraph(said, expected):
    read = blocks(odt(p(f"<draw:frame><draw:image/>{said}</draw:frame>Text")))
    assert [one.text for one in read if one.story == "alt text"] == expected


@pytest.mark.parametrize(
    ("track", "outcome", "text"), [(True, "suggested", "A mpa"), (False, "changed", "A map")]
)
def test_a_description_changes_only_directly(track, outcome, text):
    data = odt(p("<draw:frame><draw:image/><svg:desc>A mpa</svg:desc></draw:frame>Text"))
    copy = replaced(data, ("mpa", "map"), track=track)
    assert (copy.annotations[0].outcome, blocks(copy.data)[1].text) == (outcome, text)
    assert edited(data, {"action": "delete", "block": "b2"}, track=track).edits[0].outcome == "refused"


def test_form_controls_read_as_they_show():
    controls = (
        '<form:checkbox xml:id="a" form:label="Listed"/>'
        '<form:checkbox xml:id="b" form:current-state="checked"/>'
        '<form:listbox xml:id="c"><form:option form:label="North"/>'
        '<form:option form:label="South" form:current-selected="true"/></form:listbox>'
        '<form:text xml:id="d" form:current-value="Acme"/>'
    )
    from_word = (
        f'<field:fieldmark {FIELD} field:type="vnd.oasis.opendocument.field.FORMCHECKBOX">'
        '<field:param field:name="Checkbox_Checked" field:value="true"/></field:fieldmark>'
    )
    shapes = " ".join(f'<draw:control draw:control="{name}"/>' for name in "abcd")
    font = (
        '<style:style style:name="W" style:family="text">'
        '<style:text-properties style:font-name="Wingdings1"/></style:style>'
    )
    forms = f"<office:forms><form:form {FORM}>{controls}</form:form></office:forms>"
    data = odt(forms + p(shapes) + p(f"{from_word} Yes") + p(b.span("\uf0a8", "W")), automatic=font)
    assert [one.text for one in blocks(data)] == ["☐ Listed ☒ South Acme", "☒ Yes", "☐"]


@pytest.mark.parametrize(("first", "last"), [(1, 1), (3, 3), (1, 3), (3, 6)])
def test_a_note_that_goes_with_its_paragraph_shifts_no_id(first, last):
    box = b.frame(p("x") + p("y"), attributes='draw:style-name="Frame"')
    data = odt(p(f"a{b.footnote('n')}") + p(f"b{box}") + p(f"c{b.footnote('m')}") + p("end"))
    copy = edited(data, {"action": "delete", "block": f"b{first}", "through": f"b{last}"}).data
    assert all(new.text in {"", old.text} for old, new in zip(blocks(data), blocks(copy), strict=True))
    assert blocks(rejected(copy)) == blocks(data)
