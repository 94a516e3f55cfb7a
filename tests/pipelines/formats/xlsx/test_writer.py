import io
import re
from html import escape

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from openpyxl.chart import BarChart

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.apply import apply
from apostil.pipelines.document import Cell, Span
from apostil.pipelines.document.changes import AddComment
from apostil.pipelines.document.comment_text import NewComment
from apostil.pipelines.finding import Finding
from tests.pipelines.formats.xlsx.build import (
    LINKS,
    MAIN,
    THREAD_ID,
    drawing,
    large_xlsx,
    parts_of,
    raw,
    raw_parts,
    rich_xlsx,
    saved,
    text_row,
    thread,
    with_threads,
    zipped,
)
from tests.support.needs import libreoffice
from tests.support.open_xml_sdk import new_complaints

SHEET, VML = "xl/worksheets/sheet1.xml", "xl/drawings/vmlDrawing1.vml"
BUTTON = (
    b'<xml xmlns:v="urn:schemas-microsoft-com:vml" xmlns:o="urn:schemas-microsoft-com:office:office">'
    b'<o:shapelayout v:ext="edit"><o:idmap v:ext="edit" data="3"/></o:shapelayout>'
    b'<v:shape id="Button" o:spid="_x0000_s3073"><v:textbox><div>Caf\xe9<br>open</div>'
    b"</v:textbox></v:shape></xml>"
)


def write(data, *findings, author="Legal"):
    return annotate(formats.read(data), findings, author)


def comments(data):
    return [(c.location, c.author, c.text) for c in formats.read(data).comments]


def boxes(data, part=VML):
    """By row and column from 0: the anchor of each note's box."""
    found = {}
    for note in etree.fromstring(parts_of(data)[part]).iter("{*}ClientData"):
        (anchor,) = note.findall("{*}Anchor")
        found[int(note.findtext("{*}Row")), int(note.findtext("{*}Column"))] = [
            *map(int, anchor.text.split(","))
        ]
    return found


def test_notes_land_on_their_cells_and_nothing_else_changes():
    original = large_xlsx(80, 1)
    copy = write(
        original, Finding("Which?", "Delivery 3"), Finding("Net of what?", "Net", replacement="Gross")
    ).data
    sheet = openpyxl.load_workbook(io.BytesIO(copy)).active
    assert (sheet["H3"].comment.author, sheet["H3"].comment.text) == ("Legal", "Legal:\n“Delivery 3”: Which?")
    assert sheet["G1"].comment.text == "Legal:\nNet of what?\nSuggested: “Gross”"
    before, after = parts_of(original), parts_of(copy)
    changed = {name for name in before if before[name] != after[name]}
    assert changed == {"[Content_Types].xml", SHEET, "xl/worksheets/_rels/sheet1.xml.rels"}
    assert after[SHEET].endswith(
        before[SHEET].replace(b"</worksheet>", b'<legacyDrawing r:id="rId2"/></worksheet>')
    )


def test_nothing_new_gives_the_original_bytes():
    findings = [Finding("Check.", "Office rent"), Finding("Say so.", "Draft"), Finding("Lost.", "nowhere")]
    original = rich_xlsx()
    assert write(original).data == original
    copy = write(original, *findings).data
    assert write(copy, *findings).data == copy
    assert len(comments(write(copy, Finding("Check.", "Licences")).data)) == len(comments(copy)) + 1
    assert write(copy, Finding("Check", "Office rent")).data != copy


@pytest.mark.parametrize(
    ("after", "order"),
    [
        ("", ["legacyDrawing"]),
        (
            '<pageMargins/><drawing r:id="x"/><tableParts/>',
            ["pageMargins", "drawing", "legacyDrawing", "tableParts"],
        ),
        ("<extLst><ext><legacyDrawingHF/></ext></extLst>", ["legacyDrawing", "extLst"]),
        (
            '<m:AlternateContent xmlns:m="urn:m"><m:Choice><controls/></m:Choice></m:AlternateContent>',
            ["legacyDrawing", "AlternateContent"],
        ),
        ('<legacyDrawing r:id="gone"/>', ["legacyDrawing"]),
    ],
)
@pytest.mark.parametrize("rows", ["", text_row("Rent")])
def test_the_drawing_takes_its_place_in_the_sheet(after, order, rows):
    copy = write(raw(rows, after=after), Finding("A remark.")).data
    root = etree.fromstring(parts_of(copy)[SHEET])
    assert [etree.QName(child).localname for child in root] == ["sheetData", *order]
    assert root.find("{*}legacyDrawing").get(f"{{{LINKS}}}id") == "rId2"
    assert comments(copy) == [("Costs!A1", "Legal", "Legal:\nA remark.")]


def test_a_strict_file_with_prefixes_stays_strict():
    strict = {
        MAIN: "http://purl.oclc.org/ooxml/spreadsheetml/main",
        LINKS: "http://purl.oclc.org/ooxml/officeDocument/relationships",
    }
    parts = raw_parts(text_row("Rent"))
    parts[SHEET] = (
        re.sub(r"<(/?)", r"<\1r:", parts[SHEET])
        .replace(f' xmlns:r="{LINKS}"', "")
        .replace("xmlns=", "xmlns:r=")
    )
    for old, new in strict.items():
        parts = {name: xml.replace(old, new) for name, xml in parts.items()}
    copy = parts_of(write(zipped(parts), Finding("Check.", "Rent")).data)
    assert etree.fromstring(copy["xl/comments1.xml"]).tag == f"{{{strict[MAIN]}}}comments"
    assert (
        etree.fromstring(copy[SHEET]).find(f"{{{strict[MAIN]}}}legacyDrawing").get(f"{{{strict[LINKS]}}}id")
    )


def test_a_box_is_beside_its_cell_and_grows_with_its_text():
    rows = text_row("short", row=5) + text_row("x", "long", "y", row=40) + '<row r="42" hidden="1"/>'
    after = '<mergeCells><mergeCell ref="A5:C6"/></mergeCells>'
    found = boxes(
        write(raw(rows, after=after), Finding("Check.", "short"), Finding("Word " * 200, "long")).data
    )
    assert found[4, 0] == [3, 15, 3, 10, 6, 23, 5, 16]
    left, _, top, _, right, _, bottom, _ = found[39, 1]
    assert (left, top) == (2, 38)
    assert (right - left) * 64 * (bottom - top - 1) * 20 > 1000 * 6 * 15


def test_a_box_stays_inside_the_sheet():
    copy = write(raw('<row r="1048576"><c r="XFD1048576"><v>77</v></c></row>'), Finding("Check.", "77")).data
    left, _, top, _, right, _, bottom, _ = boxes(copy)[1048575, 16383]
    assert left < right <= 16383
    assert top < bottom <= 1048575


def test_an_earlier_note_keeps_its_text_and_gets_room():
    first = write(raw(text_row("Rent")), Finding("Agreed.", "Rent"), author="Finance").data
    second = write(first, Finding("Too high. " * 20, "Rent"), Finding("Monthly?", "Rent")).data
    text = f"Finance:\nAgreed.\n\nLegal:\n{' '.join(['Too high.'] * 20)}\n\nMonthly?"
    assert comments(second) == [("Costs!A1", "Finance", text)]
    assert parts_of(second)[VML].count(b"<v:shape ") == 1
    assert boxes(second)[0, 0][:4] == boxes(first)[0, 0][:4]
    assert boxes(second)[0, 0][6] > boxes(first)[0, 0][6] + 4


def test_an_earlier_box_without_an_anchor_gets_one():
    copy = write(rich_xlsx(), Finding("Too high.", "Office rent")).data
    assert boxes(copy, "xl/drawings/commentsDrawing1.vml")[1, 0][:4] == [1, 15, 0, 10]


def test_a_drawing_that_is_not_well_formed_keeps_its_controls():
    related = [("rId5", "vmlDrawing", "drawings/old.vml", BUTTON)]
    data = raw(text_row("Rent"), after='<legacyDrawing r:id="rId5"/>', related=related)
    copy = parts_of(write(data, Finding("Check.", "Rent")).data)
    assert copy[SHEET] == parts_of(data)[SHEET]
    assert copy["xl/drawings/old.vml"].startswith(BUTTON.removesuffix(b"</xml>"))
    mended = etree.fromstring(copy["xl/drawings/old.vml"].replace(b"\xe9<br>", b""))
    assert [shape.get("id") for shape in mended.iter("{*}shape")] == ["Button", "_x0000_s3074"]


def test_shape_ids_are_unique_and_claimed_across_sheets():
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet()):
        for row in range(1100):
            sheet.append([row])
    copy = parts_of(write(saved(book), *(Finding("Check.", spans=[Span(n, 0, 1)]) for n in range(2200))).data)
    drawings = [etree.fromstring(content) for name, content in copy.items() if name.endswith(".vml")]
    assert [root.find("*/{*}idmap").get("data") for root in drawings] == ["1,2", "3,4"]
    assert len({shape.get("id") for root in drawings for shape in root.iter("{*}shape")}) == 2200


@pytest.mark.parametrize("twin", [True, False])
@pytest.mark.parametrize("persons", [True, False])
def test_a_thread_gets_replies(twin, persons):
    parts = raw_parts(text_row("Rent"), related=thread("A1", "Is this net?", twin=twin))
    if not persons:
        del parts["xl/persons/person.xml"]
    findings = [Finding("It is.", "Rent"), Finding("See the lease.", "Rent")]
    copy = write(zipped(parts), *findings).data
    assert comments(copy)[1:] == [("Costs!A1", "Legal", "It is."), ("Costs!A1", "Legal", "See the lease.")]
    posts = etree.fromstring(parts_of(copy)["xl/threadedComments/one.xml"])
    assert [post.get("parentId") for post in posts] == [None, THREAD_ID, THREAD_ID]
    note = openpyxl.load_workbook(io.BytesIO(copy)).active["A1"].comment
    assert note.author == f"tc={THREAD_ID}"
    assert note.text.endswith("Is this net?\nReply:\n    It is.\nReply:\n    See the lease.")
    assert (0, 0) in boxes(copy)
    assert write(copy, *findings).data == copy


def test_words_outside_cells_get_a_note_on_a_cell_that_shows():
    after = (
        '<mergeCells><mergeCell ref="B2:D4"/></mergeCells>'
        '<headerFooter><oddHeader>Draft</oddHeader></headerFooter><drawing r:id="rId9"/>'
    )
    data = raw('<row r="1" hidden="1"/>', after=after, related=[drawing(("Old prices", ""))])
    assert comments(write(data, Finding("Final?", "Draft"), Finding("Update.", "prices")).data) == [
        ("Costs!A2", "Legal", "Legal:\nIn the header, “Draft”: Final?"),
        ("Costs!B2", "Legal", "Legal:\nIn the text box, “prices”: Update."),
    ]


def test_a_note_on_a_hidden_cell_comes_with_a_warning():
    result = write(rich_xlsx(), Finding("Remove this.", "Lowest acceptable price"))
    assert comments(result.data)[-1][0] == "Margins!A1"
    assert "Comments on hidden cells (1)" in result.warnings[-1]


def test_no_note_outgrows_what_excel_takes():
    findings = [Finding(f"{n} {'🙂' * 6000}", "Rent") for n in range(5)] + [Finding("x" * 40_000, "Rent")]
    result = write(raw(text_row("Rent")), *findings, author="A" * 300)
    found = comments(result.data)
    assert [location for location, _, _ in found] == ["Costs!A1", "Costs!A2", "Costs!A3", "Costs!A4"]
    assert all(
        len(text.encode("utf-16-le")) // 2 <= 32_767 and len(author) <= 54 for _, author, text in found
    )
    assert "\nIn the cell A1, “Rent”: 2 🙂" in found[1][2]
    assert "cut short" in result.warnings[0]
    assert write(result.data, *findings, author="A" * 300).data == result.data


WORDS = st.lists(st.sampled_from([*"ab <&\"'\t\né🙂ש", "_x0041_", "_x005F_", "=1+1", "]]>"]), min_size=1).map(
    "".join
)


@given(st.lists(WORDS.filter(str.strip), min_size=1, max_size=5), st.data())
def test_any_comment_on_any_words_stays_text_on_its_cell(cells, data):
    original = raw(text_row(*(escape(text.replace("_x", "_x005F_x")) for text in cells)))
    findings = []
    for _ in range(data.draw(st.integers(1, 6))):
        index = data.draw(st.integers(0, len(cells) - 1))
        start = data.draw(st.integers(0, len(cells[index]) - 1))
        span = Span(index, start, data.draw(st.integers(start + 1, len(cells[index]))))
        findings.append(Finding(data.draw(WORDS.filter(str.strip)), spans=[span]))
    copy = write(original, *findings).data
    assert [block.text for block in formats.read(copy).blocks if block.cell] == cells
    notes = {location: text for location, _, text in comments(copy)}
    for finding in findings:
        assert finding.comment.rstrip() in notes[f"Costs!{'ABCDE'[finding.spans[0].block]}1"]
    assert write(copy, *findings).data == copy


def test_libreoffice_shows_the_notes(tmp_path):
    findings = [Finding("=1+1 <b> _x0041_", "Office rent"), Finding("Which tax?", "Figures are before tax")]
    (path := tmp_path / "copy.xlsx").write_bytes(write(rich_xlsx(), *findings).data)
    assert [(location, text) for location, _, text in comments(libreoffice(path, "xlsx"))] == [
        ("'Q1 costs'!A2", "Agreed in March\n\nLegal:\n=1+1 <b> _x0041_"),
        ("'Q1 costs'!A6", "Legal:\nWhich tax?"),
    ]


def test_two_copies_of_one_document_are_independent():
    document = formats.read(raw(text_row("Rent", "Rates"), related=thread("A1", "Is this net?")))
    first, second = (
        annotate(document, [Finding(f"{author} asks.", word) for word in ("Rent", "Rates")], author).data
        for author in ("Legal", "Tax")
    )
    for copy, author in ((first, "Legal"), (second, "Tax")):
        assert [text for _, _, text in comments(copy)] == [
            "Is this net?",
            f"{author} asks.",
            f"{author}:\n{author} asks.",
        ]
        assert sorted(boxes(copy)) == [(0, 0), (0, 1)]


def test_each_note_says_what_became_of_it():
    data = raw(text_row("Rent"), after="<headerFooter><oddHeader>Draft</oddHeader></headerFooter>")
    findings = [
        Finding("Check.", "Rent"),
        Finding("", "Rent", replacement="Lease"),
        Finding("Final?", "Draft"),
    ]
    copy = write(data, *findings)
    assert [entry.outcome for entry in copy.annotations] == ["commented", "suggested", "commented"]
    assert copy.annotations[2].reason == "The header cannot hold a note, so the comment is on Costs!A1."
    assert re.search(r"“Rent”:\s+Suggested: “Lease”", comments(copy.data)[0][2])
    assert [entry.outcome for entry in write(copy.data, *findings).annotations] == ["present"] * 3


def test_an_empty_cell_takes_a_note_once():
    change = AddComment((), NewComment("Fill this in."), Cell(0, 5, 2))
    copy = apply(formats.read(raw(text_row("Rent"))), [change], "Legal").data
    assert comments(copy) == [("Costs!B5", "Legal", "Legal:\nFill this in.")]
    assert apply(formats.read(copy), [change], "Legal").data == copy


def chart_sheet(book, state):
    sheet = book.create_chartsheet("Layoffs")
    sheet.add_chart(chart := BarChart())
    chart.title, sheet.sheet_state = "Heads by site", state
    return saved(book)


def test_a_workbook_of_charts_alone_refuses_notes():
    book = openpyxl.Workbook()
    book.remove(book.active)
    assert write(chart_sheet(book, "visible"), Finding("Check.")).annotations[0].outcome == "refused"


def test_a_note_that_shows_does_not_name_a_hidden_sheet():
    copy = write(chart_sheet(openpyxl.Workbook(), "hidden"), Finding("Check.", "Heads")).data
    assert write(copy, Finding("Check.", "Heads")).data == copy
    (comment,) = comments(copy)
    assert comment[0] == "Sheet!A1"
    assert "Layoffs" not in comment[2]


def test_a_protected_sheet_takes_comments_with_a_warning():
    data = raw(text_row("Rent"), after='<sheetProtection sheet="1" objects="1"/>')
    result = write(data, Finding("Check.", "Rent"))
    assert comments(result.data) == [("Costs!A1", "Legal", "Legal:\nCheck.")]
    assert "protected sheets (Costs)" in result.warnings[0]
    assert not write(data).warnings


def test_a_comment_is_not_struck_out_with_the_note_before_it():
    text = "<text><r><rPr><strike/></rPr><t>Done</t></r></text>"
    notes = (
        f'<comments xmlns="{MAIN}"><commentList><comment ref="A1">{text}</comment></commentList></comments>'
    )
    data = raw(text_row("Rent"), related=[("rId8", "comments", "comments1.xml", notes)])
    copy = write(data, Finding("Check.", "Rent")).data
    assert comments(copy)[0][2] == "Done\n\nLegal:\nCheck."
    runs = etree.fromstring(parts_of(copy)["xl/comments1.xml"]).iter("{*}rPr")
    assert [font.find("{*}strike") is not None for font in runs] == [True, False]
    assert write(copy, Finding("Check.", "Rent")).data == copy


def test_a_sheet_whose_part_has_any_name_takes_a_note():
    parts = raw_parts(text_row("Rent"))
    del parts["xl/worksheets/_rels/sheet1.xml.rels"]
    data = zipped({name.replace("sheet1", "表"): xml.replace("sheet1", "表") for name, xml in parts.items()})
    assert comments(write(data, Finding("Check.", "Rent")).data) == [("Costs!A1", "Legal", "Legal:\nCheck.")]


@pytest.mark.parametrize(
    "build",
    [
        rich_xlsx,
        with_threads,
        lambda: chart_sheet(openpyxl.load_workbook(io.BytesIO(rich_xlsx())), "visible"),
    ],
    ids=["cells, notes, charts and headers", "threads", "chart sheet"],
)
def test_microsofts_validator_accepts_comments_in_every_kind_of_place(build):
    copy = original = build()
    for author in ("Legal", "Tax"):
        document = formats.read(copy)
        findings = [
            Finding(
                f"{author} <{n}>\n =1+1 ",
                spans=[Span(n, 0, len(block.text))],
                replacement="new" if n % 2 else None,
            )
            for n, block in enumerate(document.blocks)
        ]
        copy = annotate(document, [*findings, Finding("General.")], author).data
    assert new_complaints(copy, original, "xlsx") == []
