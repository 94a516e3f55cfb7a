import re

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.formula.translate import Translator
from openpyxl.worksheet.table import Table

from apostil.pipelines import formats, limits
from apostil.pipelines.document import Comment, Link, markdown
from apostil.pipelines.document.a1 import Formula
from apostil.pipelines.document.cell_names import cell_name, sheet_reference
from apostil.pipelines.errors import TooLarge, Unreadable
from apostil.pipelines.formats.xlsx import markup
from tests.pipelines.formats.marked import marked
from tests.pipelines.formats.xlsx.build import (
    MAIN,
    THREAD_ID,
    drawing,
    large_xlsx,
    raw,
    raw_parts,
    rich_xlsx,
    saved,
    text_row,
    thread,
    with_chart_values,
    zipped,
)

SHEET = "xl/worksheets/sheet1.xml"
ROWS = (
    '<row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" s="1"><v>0.075</v></c><c r="C1" s="1"/></row>'
    '<row r="2" hidden="1"><c r="A2" t="inlineStr"><is><t>R&amp;D &lt;b&gt; é</t></is></c>'
    '<c r="B2" t="str"><f>A2&amp;"!"</f><v>NA</v></c></row>'
)


def texts(data):
    return {block.location: block.text for block in formats.read(data).blocks}


def test_a_workbook_reads_as_a_person_sees_it():
    document = formats.read(rich_xlsx())
    assert [(part.name, part.hidden) for part in document.parts] == [("Q1 costs", False), ("Margins", True)]
    assert "| 2 | Office rent | 15.0% | $2,400.00 | (hidden) 2026-01-02 |" in markdown.render(
        document, ids=False
    )
    cells = {block.location: block for block in document.blocks if block.cell}
    assert cells["'Q1 costs'!B2"].cell.value == 0.15
    assert (cells["'Q1 costs'!E2"].text, cells["'Q1 costs'!E2"].cell.formula) == ("=B2*C2", "=B2*C2")
    assert (cells["'Q1 costs'!A7"].text, cells["'Q1 costs'!A7"].cell.value) == ("TRUE", True)
    assert [name for name, block in cells.items() if block.cell.error] == ["'Q1 costs'!B7"]
    assert [cells[name].hidden for name in ("'Q1 costs'!A3", "'Q1 costs'!A4", "Margins!A1")] == [
        False,
        True,
        True,
    ]
    assert cells["Margins!A1"].cell.table == 1
    assert [(b.story, b.text, b.location) for b in document.blocks if not b.cell] == [
        ("chart", "Costs by item", "'Q1 costs'!G2"),
        ("chart", "", "'Q1 costs'!G2"),  # it has no copy of its values
        ("header", "Draft budget", "header of Q1 costs"),
        ("footer", "Page #", "footer of Q1 costs"),
    ]
    assert [(c.text, c.author, c.location, document.words(c.spans)) for c in document.comments] == [
        ("Agreed in March", "Finance", "'Q1 costs'!A2", "Office rent")
    ]
    assert [table.name for table in document.tables] == ["Q1 costs", "Margins"]
    assert (cells["'Q1 costs'!A6"].cell.rows, cells["'Q1 costs'!A6"].cell.columns) == (1, 3)
    assert "no stored result (3)" in document.warnings[0]


def prefixed(xml):
    return re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x=")


@pytest.mark.parametrize(
    "respell",
    [
        prefixed,
        lambda xml: prefixed(xml.replace("><", ">\n  <")),
        lambda xml: re.sub(r' r="\w+"', "", xml),
        lambda xml: re.sub(r'<c (r="\w+") ([st]="\w+")', r"<c \2 \1", xml),
        lambda xml: re.sub(r'="([^"]*)"', r"='\1'", xml),
        lambda xml: xml.replace("</c>", "</c >").replace("</si>", "</si >"),
        lambda xml: xml.replace("é", "&#233;"),
        lambda xml: xml.replace("R&amp;D &lt;b&gt;", "<![CDATA[R&D <b>]]>"),
        lambda xml: xml.replace("</row>", '</row><!-- <c r="Z9"><v>1</v></c> --><?skip it?>'),
        lambda xml: xml.replace("<t>R&amp;D", "<r><t>R&amp;</t></r><r><t>D").replace("é</t>", "é</t></r>"),
        lambda xml: xml.encode("utf-16"),
        lambda xml: xml.encode("utf-8-sig"),
        lambda xml: f'<?xml version="1.0" encoding="ISO-8859-1"?>{xml}'.encode("latin-1"),
        lambda xml: xml.replace(MAIN, "http://purl.oclc.org/ooxml/spreadsheetml/main"),
    ],
)
def test_every_spelling_of_the_xml_reads_alike(respell):
    parts = raw_parts(ROWS, strings="<si><t>Rent</t></si>", formats=["0.0%"])
    expected = formats.read(zipped(parts)).blocks
    assert [block.text for block in expected] == ["Rent", "7.5%", "R&D <b> é", "NA"]
    parts |= {name: respell(parts[name]) for name in (SHEET, "xl/strings.xml")}
    assert formats.read(zipped(parts)).blocks == expected


@pytest.mark.parametrize("respell", [str, lambda xml: re.sub(r' r="\w+"', "", xml)])
def test_pieces_of_a_large_part_join_up(monkeypatch, respell):
    parts = raw_parts("".join(text_row(f"row {n}", row=n) for n in range(1, 41)))
    ledger = formats.read(large_xlsx(400, 1)).blocks
    monkeypatch.setattr(markup, "_PIECE", 100)
    assert texts(zipped(parts | {SHEET: respell(parts[SHEET])})) == {
        f"Costs!A{n}": f"row {n}" for n in range(1, 41)
    }
    assert formats.read(large_xlsx(400, 1)).blocks == ledger


def test_strings_lose_their_phonetic_guides_and_escapes():
    strings = [
        '<si><r><rPr><b/></rPr><t xml:space="preserve">東 </t></r><r><t>京</t></r>'
        '<rPh sb="0" eb="1"><t>ト</t></rPh></si>',
        "<si/>",
        "<si><t>one_x000D_\ntwo_x0007_ _x005F_x0041_ _xD83D__xDE42__xD83D_</t></si>",
        '<si><t xml:space="preserve">  </t></si>',
    ]
    row = "".join(f'<c r="{letter}1" t="s"><v>{n}</v></c>' for n, letter in enumerate("ABCD"))
    found = texts(raw(f'<row r="1">{row}</row>', strings="".join(strings)))
    assert found == {"Costs!A1": "東 京", "Costs!C1": "one\ntwo _x0041_ 🙂"}


def test_dates_as_text_and_from_1904():
    row = '<row r="1"><c r="A1" s="1" t="d"><v>2024-01-15T00:00:00</v></c><c r="B1" s="1"><v>1</v></c></row>'
    found = texts(raw(row, formats=["d mmm yyyy"], book='<workbookPr date1904="true"/>'))
    assert list(found.values()) == ["15 Jan 2024", "2 Jan 1904"]


def test_values_that_a_format_or_a_merge_conceals_are_hidden():
    rows = '<row r="1"><c r="A1" s="1"><v>5</v></c><c r="B1" s="1"><v>0</v></c></row>'
    rows += (
        text_row("a", "b", "c", "d", row=2) + text_row("e", "f", "g", "h", row=3) + text_row("i", "j", row=4)
    )
    data = raw(rows, formats=[";;;"], after='<mergeCells><mergeCell ref="B2:C3"/></mergeCells>')
    assert [block.text for block in formats.read(data).blocks if block.hidden] == ["5", "c", "f", "g"]


def test_a_picture_in_a_cell_is_no_error():
    assert texts(raw('<row r="1"><c r="A1" t="e" vm="1"><v>#VALUE!</v></c></row>')) == {}


def test_shared_formulas_are_expanded():
    rows = (
        '<row r="1"><c r="B1"><f t="shared" ref="B1:C2" si="4">'
        "LOG10(A1)+$A1+A$1+SUM(A:A,1:1)+'A1 x'!A1+T[[A1]]&amp;\"A1{}\"</f><v>1</v></c></row>"
        '<row r="2"><c r="C2"><f t="shared" si="4"/><v>1</v></c></row>'
    )
    formula = formats.read(raw(rows)).blocks[1].cell.formula
    assert formula == "=LOG10(B2)+$A2+B$1+SUM(B:B,2:2)+'A1 x'!B2+T[[A1]]&\"A1{}\""


OPERANDS = [
    "C7",
    "$C7",
    "C$7",
    "$AB$70",
    "C7:$E9",
    "Data!D4",
    "'Q1 a'!D4:D9",
    "C:E",
    "4:5",
    '"B2"',
    "1E5",
    "Rate",
]


@given(st.lists(st.sampled_from(OPERANDS), min_size=1), st.integers(1, 900), st.integers(1, 900))
def test_formulas_move_as_openpyxl_moves_them(operands, row, column):
    text = f"=SUM({','.join(operands)})"
    moved = Formula(text, 2, 2).at(row, column)
    assert moved == Translator(text, "B2").translate_formula(cell_name(row, column))
    assert Formula(moved, row, column).pattern == Formula(text, 2, 2).pattern


def test_sheet_names_are_quoted_where_excel_quotes_them():
    names = ["Costs", "Übersicht", "Q1", "Q1 costs", "2024", "RC", "Owner's"]
    expected = ["Costs", "Übersicht", "'Q1'", "'Q1 costs'", "'2024'", "'RC'", "'Owner''s'"]
    assert list(map(sheet_reference, names)) == expected


def test_a_far_cell_and_a_run_of_hidden_columns():
    before = '<cols><col min="2" max="16384" hidden="1"/></cols>'
    rows = text_row("near") + '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
    document = formats.read(raw(rows, before=before))
    assert [(b.location, b.hidden) for b in document.blocks] == [
        ("Costs!A1", False),
        ("Costs!XFD1048576", True),
    ]
    assert len(markdown.render(document)) < 200


def test_threads_are_read_without_their_twins():
    parts = raw_parts(text_row("Rent"), related=thread("B1", "Is this net?"))
    reply = f'<threadedComment ref="B1" parentId="{THREAD_ID}" dT="2026-01-05T09:30:00.12"><text>Yes.</text>'
    parts["xl/threadedComments/one.xml"] = (
        parts["xl/threadedComments/one.xml"]
        .replace('ref="B1"', 'ref="B1" done="1"')
        .replace("</threadedComment>", f"</threadedComment>{reply}</threadedComment>")
    )
    assert formats.read(zipped(parts)).comments == (
        Comment("c1", "Is this net?", "Costs!B1", 0, (), "Finance", resolved=True),
        Comment("c2", "Yes.", "Costs!B1", 0, (), "", "2026-01-05T09:30:00Z", "c1", resolved=True),
    )


def test_text_outside_cells():
    after = (
        '<dataValidations><dataValidation sqref="B2:B9" showInputMessage="1" prompt="In euros" '
        'showErrorMessage="1" errorTitle="Stop" error="Too high"/><dataValidation sqref="C1" error="Unused"/>'
        "</dataValidations><headerFooter>"
        '<oddHeader>&amp;L&amp;"Arial,Bold"&amp;12R&amp;&amp;D&amp;R&amp;KFF0000Secret</oddHeader>'
        "<oddFooter>&amp;C&amp;A&amp;R&amp;P</oddFooter><firstFooter>Old</firstFooter>"
        '</headerFooter><drawing r:id="rId9"/>'
    )
    related = [
        drawing(("Shown", 'descr="Our logo"'), ("Unseen", 'hidden="1" descr="logo.png"')),
        ("rId3", "oleObject", "embeddings/a.bin", ""),
    ]
    document = formats.read(raw("", after=after, related=related))
    assert [(block.story, block.text, block.hidden) for block in document.blocks] == [
        ("text box", "Shown", False),
        ("alt text", "Our logo", False),
        ("text box", "Unseen", True),
        ("validation message", "In euros", False),
        ("validation message", "Stop\nToo high", False),
        ("header", "R&D", False),
        ("header", "Secret", False),
        ("footer", "Old", True),
    ]
    assert document.warnings == ("Embedded objects were not read (sheets: Costs).",)


@pytest.mark.parametrize(
    "damage",
    [
        lambda xml: xml[:-60],
        lambda xml: xml.replace("</c>", "", 1),
        lambda xml: xml.replace("<v>0</v>", "<v>9</v>"),
        lambda xml: f'<!DOCTYPE worksheet [<!ENTITY a "b">]>{xml}',
    ],
)
def test_a_damaged_sheet_is_refused(damage):
    parts = raw_parts(ROWS, strings="<si><t>Rent</t></si>")
    with pytest.raises(Unreadable, match="damaged"):
        formats.read(zipped(parts | {SHEET: damage(parts[SHEET])}))


def test_a_damaged_string_never_shifts_the_others():
    with pytest.raises(Unreadable, match="not well-formed"):
        formats.read(raw(ROWS, strings="<si><t>Rent</t><si><t>Food</t></si>"))


def run(text, font=None):
    properties = "" if font is None else f"<rPr>{font}</rPr>"
    return f'<r>{properties}<t xml:space="preserve">{text}</t></r>'


STRUCK, RAISED = "<strike/>", '<vertAlign val="superscript"/>'


@pytest.mark.parametrize("shared", [True, False], ids=["shared", "inline"])
@pytest.mark.parametrize(
    ("string", "font", "code", "expected"),
    [
        (run("may ") + run("not", STRUCK) + run(" sublet", "<b/>"), "", "General", "may ~not~ sublet"),
        (run("10") + run("6", RAISED) + "<rPh><t>x</t></rPh>", "", "General", "10^6^"),
        (run("CO") + run("2", '<vertAlign val="subscript"/>'), "", "General", "CO_2_"),
        (run("a", '<strike val="0"/><vertAlign val="baseline"/>'), "", "General", "a"),
        (run("R&amp;D_x000D_\n") + run("ol", STRUCK) + run("d", STRUCK), "", "General", "R&D\n~old~"),
        ("<t>Cancelled</t>", STRUCK, "General", "~Cancelled~"),
        (run("old") + run(" new", "<b/>"), STRUCK, "General", "~old~ new"),
        (run(" m") + run("2", RAISED), "", "&quot;Unit:&quot;@", "Unit: m^2^"),
    ],
)
def test_rich_text_is_marked(shared, string, font, code, expected):
    content = 't="s"><v>0</v>' if shared else f't="inlineStr"><is>{string}</is>'
    data = raw(
        f'<row r="1"><c r="A1" s="1" {content}</c></row>',
        strings=f"<si>{string}</si>",
        formats=[code],
        font=font,
    )
    assert [marked(block) for block in formats.read(data).blocks] == [expected]


def test_a_cells_font_marks_any_value_in_that_cell_alone():
    cells = '<c r="A1" s="1"><v>0.5</v></c><c r="B1"><v>0.5</v></c><c r="C1" s="1" t="b"><v>1</v></c>'
    blocks = formats.read(raw(f'<row r="1">{cells}</row>', formats=["0%"], font=STRUCK)).blocks
    assert [marked(block) for block in blocks] == ["~50%~", "0.5", "~TRUE~"]
    assert blocks[0].cell.value == 0.5


def test_text_around_the_cells_is_marked():
    box = drawing(('Now </a:t></a:r><a:r><a:rPr strike="sngStrike"/><a:t>$99', ""))
    header = "&amp;L &amp;SDraft&amp;S Final&amp;Rm&amp;X2&amp;Y3&amp;Y4"
    data = raw(
        "",
        after=f'<headerFooter><oddHeader>{header}</oddHeader></headerFooter><drawing r:id="rId9"/>',
        related=[box],
    )
    assert [*map(marked, formats.read(data).blocks)] == ["Now ~$99~", "~Draft~ Final", "m^2^_3_4"]


@pytest.mark.parametrize(("cells", "hidden"), [("A1:A2", False), ("A1:B1", True)])
def test_merged_cells_are_hidden_only_if_none_of_them_shows(cells, hidden):
    rows = text_row("Title").replace('r="1"', 'r="1" hidden="1"')
    (block,) = formats.read(raw(rows, after=f'<mergeCells><mergeCell ref="{cells}"/></mergeCells>')).blocks
    assert block.hidden == hidden


@pytest.mark.parametrize(("last", "hidden"), [(3, False), (5, True)])
def test_a_text_box_and_an_input_message_hide_with_their_columns(last, hidden):
    key, kind, name, content = drawing(("Old prices", ""))
    content = content.replace("</from>", "</from><to><col>5</col><colOff>0</colOff><row>6</row></to>")
    data = raw(
        "",
        before=f'<cols><col min="3" max="{last}" hidden="1"/></cols>',
        after='<dataValidations><dataValidation showInputMessage="1" prompt="At most 5" sqref="C9:D9"/>'
        '</dataValidations><drawing r:id="rId9"/>',
        related=[(key, kind, name, content)],
    )
    assert [block.hidden for block in formats.read(data).blocks] == [hidden, hidden]


@pytest.mark.parametrize(
    "cell",
    ['t="s"><v>0</v>', '><f t="shared" si="0"/><v>1</v>'],
    ids=["one string", "one formula"],
)
def test_what_many_cells_repeat_is_counted_as_they_are_read(monkeypatch, cell):
    counts = []
    check = limits.check_text
    monkeypatch.setattr(limits, "TEXT_CHARACTERS", 10_000)
    monkeypatch.setattr(limits, "check_text", lambda count: (counts.append(count), check(count)))
    first = f'<row r="1"><c r="A1"><f t="shared" si="0">{"B1+" * 300}1</f><v>1</v></c></row>'
    rows = "".join(f'<row r="{n}"><c r="A{n}" {cell}</c></row>' for n in range(2, 500))
    with pytest.raises(TooLarge, match="10,000 characters"):
        formats.read(raw(first + rows, strings=f"<si><t>{'x' * 900}</t></si>"))
    assert max(counts) < 12_000


@pytest.mark.parametrize(
    "rows",
    [
        '<row r="1"><c r="A1" t="s"><v>7</v></c></row>',
        '<row r="1"><c r="A1" t="s"><v>-1</v></c></row>',
        '<row r="0"><c r="A0"><v>1</v></c></row>',
        '<row r="1"><c r="ZZZ1"><v>1</v></c></row>',
        '<row r="x"><c><v>1</v></c></row>',
    ],
)
def test_a_cell_that_cannot_be_is_damage(rows):
    with pytest.raises(Unreadable, match=r"damaged.*cell"):
        formats.read(raw(rows, strings="<si><t>a</t></si>"))


def test_sizes_that_make_no_sense_do_no_harm():
    before = '<sheetFormatPr defaultRowHeight="nan"/><cols><col min="x" max="2" width="inf"/></cols>'
    assert texts(raw(text_row("Rent").replace('r="1"', 'r="1" ht="tall"'), before=before)) == {
        "Costs!A1": "Rent"
    }


def test_text_outside_the_cells_counts_toward_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "TEXT_CHARACTERS", 50)
    with pytest.raises(TooLarge, match="50 characters"):
        formats.read(raw("", related=thread("A1", "x" * 60)))


def test_a_cells_link_has_its_address():
    book = openpyxl.Workbook()
    book.active.append(["Terms", '=HYPERLINK("https://example.com/b","Prices")', "Inside"])
    book.active["A1"].hyperlink = "https://example.com/a"
    blocks = formats.read(saved(book)).blocks
    assert blocks[0].links == (Link(0, 5, "https://example.com/a"),)
    assert [[link.target for link in block.links] for block in blocks[1:]] == [["https://example.com/b"], []]


@pytest.mark.parametrize(
    ("mark", "expected"),
    [
        (lambda sheet: None, 0),
        (lambda sheet: setattr(sheet, "freeze_panes", "B3"), 2),
        (lambda sheet: setattr(sheet, "freeze_panes", "B1"), 0),
        (lambda sheet: setattr(sheet, "print_title_rows", "1:2"), 2),
        (lambda sheet: setattr(sheet, "print_title_cols", "A:A"), 0),
        (lambda sheet: setattr(sheet.auto_filter, "ref", "A2:B3"), 2),
        (lambda sheet: sheet.add_table(Table(displayName="Costs", ref="A2:B3")), 2),
    ],
)
def test_header_rows_are_those_that_the_file_marks(mark, expected):
    book = openpyxl.Workbook()
    for row in (["Budget"], ["Item", "Cost"], ["Rent", 5]):
        book.active.append(row)
    mark(book.active)
    assert formats.read(saved(book)).tables[0].header_rows == expected


def test_a_charts_table_comes_after_the_sheets():
    document = formats.read(with_chart_values(rich_xlsx()))
    assert [table.name for table in document.tables] == ["Q1 costs", "Margins", "table 3"]
    assert [(b.text, b.cell and b.cell.table) for b in document.blocks if b.story == "chart"] == [
        ("Costs by item", None),
        ("2400", 2),
    ]
