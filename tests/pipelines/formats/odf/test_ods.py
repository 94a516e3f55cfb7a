import pytest
from hypothesis import given
from hypothesis import strategies as st

from apostil.pipelines import formats
from apostil.pipelines.document import Part
from apostil.pipelines.finding import Finding
from apostil.pipelines.formats.odf.ods.formulas import excel_formula
from tests.pipelines.formats.odf import build
from tests.pipelines.formats.odf.build import cell, ods, p, row
from tests.pipelines.formats.odf.copies import annotated, annotations, commented, part, said, texts

FRAMED_TABLE = f"<draw:frame>{build.sheet('In', row(cell('in')))}</draw:frame>"


def run(text, columns):
    return (
        f'<table:table-cell table:number-columns-repeated="{columns}">{text and p(text)}</table:table-cell>'
    )


def rows(count, *cells):
    return row(*cells, attributes=f'table:number-rows-repeated="{count}"')


def located(data, story="body"):
    return {block.location: block.text for block in formats.read(data).blocks if block.story == story}


def notes(data):
    return {comment.location: comment.text for comment in formats.read(data).comments}


def test_cells_are_read_as_displayed_with_their_values():
    cells = {block.text: block.cell for block in formats.read(build.rich_ods()).blocks}
    assert [cells[text].value for text in ("€1,200.00", "7.5%", "5 Jan 2026", "NA")] == [
        1200,
        0.075,
        46027,
        "NA",
    ]
    assert [(text, c.formula) for text, c in cells.items() if c and c.error] == [("#DIV/0!", "=B1/0")]


@pytest.mark.parametrize(
    ("attributes", "shown", "text", "value"),
    [
        ('office:value-type="time" office:time-value="PT36H00M00S"', p("36:00"), "36:00", 1.5),
        ('office:value-type="boolean" office:boolean-value="false"', p("FALSE"), "FALSE", False),
        ('office:value-type="float" office:value="3"', "", "3", 3),
        ('office:value-type="string"', p("a") + p("#N/A"), "a\n#N/A", "a\n#N/A"),
        ('table:formula="of:=[.B1]"', p(""), "", None),
    ],
)
def test_other_kinds_of_cell(attributes, shown, text, value):
    [block] = formats.read(ods(row(f"<table:table-cell {attributes}>{shown}</table:table-cell>"))).blocks
    assert (block.text, block.cell.value) == (text, value)


def test_what_is_hidden_is_marked():
    document = formats.read(build.rich_ods())
    assert [block.text for block in document.blocks if block.hidden] == [
        "Margin",
        "Old rent",
        "Beneath",
        "Base",
    ]
    assert document.parts == (
        Part("sheet", "Q1 costs", 0),
        Part("sheet", "Rates", len(document.blocks) - 1, True),
    )
    assert (document.blocks[-1].location, document.blocks[-1].cell.table) == ("Rates!A1", 1)
    assert notes(build.rich_ods()) == {"'Q1 costs'!A1": "Check the lease"}
    assert located(build.rich_ods(), "text box") == {"'Q1 costs'!A9": "Draft figures"}


def test_only_typed_margins_are_read():
    margins = (
        f"<style:header>{p('<text:sheet-name>???</text:sheet-name>')}{p('Draft')}</style:header>"
        f"<style:footer>{p('Page <text:page-number>1</text:page-number>')}</style:footer>"
    )
    style = '<style:style style:name="ta1" style:family="table" style:master-page-name="Standard"/>'
    body = build.sheet("Costs", row(cell("a")), attributes='table:style-name="ta1"')
    data = build.package("ods", body, automatic=style, masters=build.master(margins))
    assert texts(data, "header", "footer") == ["Draft"]


@pytest.mark.parametrize(
    ("stored", "excel"),
    [
        ("of:=SUM([.A1:.$B$2];[$Rates.C3])", "=SUM(A1:$B$2,Rates!C3)"),
        ("of:=[$'Q1 ''x''.y'.A1:.B2]", "='Q1 ''x''.y'!A1:B2"),
        ("oooc:=SUM([Jan.A1:Mar.A1])+[Jan.A1:Jan.B2]", "=SUM(Jan:Mar!A1:A1)+Jan!A1:B2"),
        ('of:=IF([.A1]="a;[.B1]";{1;2|"x;";4})', '=IF(A1="a;[.B1]",{1,2;"x;",4})'),
        ("of:=COM.MICROSOFT.CONCAT([.A:.A]![.1:.1])", "=CONCAT(A:A 1:1)"),
        ("of:=[.#REF!]+1", "=#REF!+1"),
        ("of:=[$#REF!.A1]+[.B2]", "=#REF!+B2"),
        ("of:=IF(#REF!;#DIV/0!;#N/A)", "=IF(#REF!,#DIV/0!,#N/A)"),
        ("of:=['file:///a.ods'#$Rates.A1]", "='[file:///a.ods]Rates'!A1"),
        ("msoxl:=SUM(Rates!A1,2)", "=SUM(Rates!A1,2)"),
    ],
)
def test_formulas_are_in_excel_notation(stored, excel):
    assert excel_formula(stored) == excel


def test_empty_repeats_only_move_the_position():
    data = ods(rows(1_000_000, run("", 16_384)), row(run("", 16_383), cell("far")))
    assert notes(commented(data, "far")) == {"Costs!XFD1000001": "On far"}


def test_a_million_filled_repeats_are_named_and_not_expanded():
    document = formats.read(ods(rows(1_000_000, run("x", 2)), row(run("y", 1_000_000), cell("end"))))
    assert [block.text for block in document.blocks] == ["x", "x", "y", "end"]
    assert "Costs!1:1000000, Costs!A1000001:" in document.warnings[0]


@given(
    st.lists(
        st.tuples(
            st.integers(1, 3), st.lists(st.tuples(st.sampled_from(["x", ""]), st.integers(1, 3)), max_size=3)
        ),
        max_size=3,
    ),
    st.data(),
)
def test_a_note_is_on_that_one_cell(shape, draws):
    data = ods(
        *(rows(count, *(run(*one) for one in runs), run("x", 2)) for count, runs in shape), row(cell("x"))
    )
    chosen = draws.draw(st.sets(st.sampled_from(sorted(located(data))), min_size=1))
    copy = annotated(data, *(Finding(f"On {name}", "x", block=name) for name in sorted(chosen))).data
    assert notes(copy) == {name: f"On {name}" for name in chosen}
    assert located(copy) == located(data)
    assert len(annotations(copy)) == len(chosen)


def test_both_texts_show_where_a_cell_has_a_note():
    [note] = annotations(commented(build.rich_ods(), "Rent"))
    assert said(note) == "Check the lease\n\nLegal:\nOn Rent"


def test_text_outside_a_visible_cell_gets_its_note_nearby():
    found = notes(commented(build.rich_ods(), "Beneath", "Draft figures", "Jan"))
    assert found["'Q1 costs'!A6"] == "On Beneath"
    assert found["'Q1 costs'!A9"] == "In the text box, “Draft figures”: On Draft figures"
    assert found["'Q1 costs'!B3"] == "“Jan”: On Jan"


def test_a_box_lies_beside_its_cell_and_fits_its_text():
    styles = (
        '<style:style style:name="Tall" style:family="table-row">'
        '<style:table-row-properties style:row-height="1in"/></style:style>'
    )
    data = ods(row(cell("a"), attributes='table:style-name="Tall"'), row(cell("b")), automatic=styles)
    copy = annotated(data, Finding("word." * 80, "b")).data
    assert 'svg:x="2.66cm" svg:y="2.54cm" svg:width="8.00cm" svg:height="5.40cm"' in part(copy)
    assert 'style:name="ApostilNote"' in part(copy)


def test_a_long_sheet_changes_only_where_its_notes_are():
    lines = [row(cell(f"item {number}.")) for number in range(1, 3001)]
    data = ods(*lines[:1000], f"<table:table-row-group>{''.join(lines[1000:])}</table:table-row-group>")
    copy = commented(data, "item 1.", "item 2900.")
    assert notes(copy) == {"Costs!A1": "On item 1.", "Costs!A2900": "On item 2900."}
    assert located(copy) == located(data)
    assert "".join(lines[1100:2200]) in part(copy)
    assert f'svg:y="{2899 * 0.452:.2f}cm"' in part(copy)


@pytest.mark.parametrize(
    "first",
    [
        "<table:table-row />",
        f"<!-- {row(cell('unseen'))} -->{row(cell())}",
        row(f"<table:table-cell>{FRAMED_TABLE}</table:table-cell>"),
        f"<table:shapes>{FRAMED_TABLE}</table:shapes>{row(cell())}",
    ],
)
def test_rows_in_unusual_markup(first):
    copy = commented(ods(first, row(cell("last"))), "last")
    assert notes(copy) == {"Costs!A2": "On last"}
    assert texts(copy, "body", "text box") == (["last", "in"] if "frame" in first else ["last"])


def test_a_formula_with_no_stored_result_reads_as_its_formula_and_takes_a_note():
    data = ods(row(build.figure(2), '<table:table-cell table:formula="of:=[.A1]*2"/>'))
    assert "no stored result (1)" in formats.read(data).warnings[0]
    assert notes(commented(data, "=A1*2")) == {"Costs!B1": "On =A1*2"}


def test_links_are_read_from_text_and_from_formulas():
    typed = cell(before=p("See") + p('the <text:a xlink:href="https://example.org/a">terms</text:a>'))
    computed = cell("Go", 'table:formula="of:=HYPERLINK(&quot;https://example.org/b&quot;;&quot;Go&quot;)"')
    blocks = formats.read(ods(row(typed), row(computed))).blocks
    found = [(block.text[link.start : link.end], link.target) for block in blocks for link in block.links]
    assert found == [("terms", "https://example.org/a"), ("Go", "https://example.org/b")]


def test_a_validation_message_is_read_at_its_first_cell():
    hint = (
        f'<table:help-message table:title="Rate" table:display="true">{p("In percent")}</table:help-message>'
    )
    off = f'<table:error-message table:display="false">{p("Wrong")}</table:error-message>'
    rule = f'<table:content-validation table:name="v">{hint}{off}</table:content-validation>'
    checked = row(cell("a"), '<table:table-cell table:content-validation-name="v"/>')
    body = f"<table:content-validations>{rule}</table:content-validations>"
    data = build.package("ods", body + build.sheet("Costs", row(cell("b")), checked, checked))
    assert located(data, "validation message") == {"Costs!B2": "Rate\nIn percent"}


PIECES = [
    "a",
    "1",
    " ",
    "  ",
    "\n",
    "&amp;",
    "&#65;",
    "\u00a0",
    "#N/A",
    "<text:s/>",
    '<text:s text:c="3"/>',
    "<text:tab/>",
]
ATTRIBUTES = [
    'office:value-type="float" office:value="2.5"',
    'office:value-type="date" office:date-value="2026-01-05"',
    'office:value-type="string" office:string-value="a &amp; b"',
    'office:value-type="string" office:value="0" calcext:value-type="error"',
    "",
]
EXTRAS = [
    'table:formula="of:=[.A1]&amp;&quot;x&quot;"',
    'table:number-columns-repeated="2"',
    'table:number-rows-spanned="2"',
    'table:style-name="Struck"',
]


def written_cell(value, extras, order, content):
    opening = " ".join(["<table:table-cell", *filter(None, [value, *extras][::order])])
    return f"{opening}>{content}</table:table-cell>" if content else f"{opening}/>"


CELLS = st.builds(
    written_cell,
    st.sampled_from(ATTRIBUTES),
    st.lists(st.sampled_from(EXTRAS), unique=True),
    st.sampled_from([1, -1]),
    st.sampled_from(["", "<text:p/>"])
    | st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join).map(p),
)


@given(st.lists(st.lists(CELLS, min_size=1, max_size=2), min_size=1, max_size=4))
def test_rows_read_alike_from_their_markup_and_through_the_parser(lines):
    struck = (
        '<style:style style:name="Struck" style:family="table-cell">'
        '<style:text-properties style:text-line-through-style="solid"/></style:style>'
    )
    written = [f"<table:table-row>{''.join(line)}</table:table-row>" for line in lines]
    plain, parsed = (formats.read(ods(*written, extra, styles=struck)) for extra in ("", "<!-- no folds -->"))
    assert plain.blocks == parsed.blocks
