"""What cannot go without changing the document stays, and is listed."""

import io

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from pptx.dml.color import RGBColor
from pptx.util import Inches

from apostil.pipelines import clean, read
from tests.pipelines.cleaning.planted import Office, png, words_in
from tests.pipelines.formats.docx import build as w
from tests.pipelines.formats.odf import build as o
from tests.pipelines.formats.pdf import build as d
from tests.pipelines.formats.pptx import build as s
from tests.pipelines.formats.samples import RICH
from tests.pipelines.formats.xlsx import build as x


def remaining(data):
    return {(one.kind, one.location) for one in clean(read(data), "accept").remaining}


def sheets_left(data):
    copy = clean(read(data))
    names = [part.name for part in read(copy.data).parts]
    assert [one.location for one in copy.remaining if one.kind == "hidden sheet"] == names[1:]
    return names[1:]


def charted(book):
    (chart := BarChart()).add_data(Reference(book["Our rates"], 1, 1, 1, 1))
    book.active.add_chart(chart)


def named(book):
    book.defined_names["rate"] = DefinedName("rate", attr_text="'Our rates'!$A$1", hidden=True)
    book.active["A1"] = "=RATE*2"


def chained(book):
    book.active["A1"], book["Old"]["A1"] = "=Old!A1", "='Our rates'!A1"


@pytest.mark.parametrize(
    ("refer", "left"),
    [
        (lambda book: book.active.append(["Old!A1"]), []),
        (lambda book: book["Old"].append(["='Our rates'!A1"]), []),
        (lambda book: book.active.append(["='Our rates'!A1*2"]), ["Our rates"]),
        (lambda book: book.active.append(["=SUM(Old:Last!A1)"]), ["Old", "Our rates", "Last"]),
        (lambda book: book.active.append(['=INDIRECT(B1&"!A1")']), ["Old", "Our rates", "Last"]),
        (
            lambda book: book.active.add_data_validation(DataValidation(formula1="Last!A1", sqref="A1")),
            ["Last"],
        ),
        (charted, ["Our rates"]),
        (named, ["Our rates"]),
        (chained, ["Old", "Our rates"]),
    ],
)
def test_a_hidden_sheet_stays_if_a_shown_one_needs_it(refer, left):
    book = openpyxl.Workbook()
    for name in ("Old", "Our rates", "Last"):
        sheet = book.create_sheet(name)
        sheet["A1"], sheet.sheet_state = 7, "hidden"
    refer(book)
    assert sheets_left(x.saved(book)) == left


def test_a_print_area_stays_with_its_sheet_when_one_before_it_goes():
    book = openpyxl.Workbook()
    book.active.sheet_state = "hidden"
    book.create_sheet("Costs").print_area, book.active = "A1:B2", 1
    copy = openpyxl.load_workbook(io.BytesIO(clean(read(x.saved(book))).data))
    assert (copy.sheetnames, copy.active.title, copy.active.print_area) == (
        ["Costs"],
        "Costs",
        "'Costs'!$A$1:$B$2",
    )


@pytest.mark.parametrize(
    ("formula", "left"),
    [
        ("1+1", []),
        ("[$'Our rates'.A1]", ["Our rates"]),
        ("rate", ["Old"]),
        ("INDIRECT([.B1])", ["Old", "Our rates"]),
    ],
)
def test_a_hidden_sheet_stays_in_an_open_document_too(formula, left):
    figure = o.cell("2", f'office:value-type="float" office:value="2" table:formula="of:={formula}"')
    hidden = (
        o.sheet(name, o.row(o.cell("7")), attributes='table:style-name="Off"')
        for name in ("Old", "Our rates")
    )
    name = '<table:named-range table:name="rate" table:cell-range-address="$Old.$A$1"/>'
    body = o.sheet("Costs", o.row(figure)) + "".join(hidden)
    body += f"<table:named-expressions>{name}</table:named-expressions>"
    off = (
        '<style:style style:name="Off" style:family="table">'
        '<style:table-properties table:display="false"/></style:style>'
    )
    assert sheets_left(o.package("ods", body, automatic=off)) == left


@pytest.mark.parametrize(
    ("kind", "left"),
    [
        ("xlsx", {("hidden columns", "'Q1 costs'!D:D"), ("hidden rows", "'Q1 costs'!4:4")}),
        (
            "ods",
            {
                ("hidden columns", "'Q1 costs'!C:C"),
                ("hidden rows", "'Q1 costs'!5:5"),
                ("hidden cells", "'Q1 costs'!B6"),
            },
        ),
        ("pptx", {("chart workbook", "slide 2")}),
        ("pdf", {("attachment", "terms.txt")}),
    ],
)
def test_hidden_cells_and_inner_files_are_listed(kind, left):
    assert remaining(RICH[kind]()) == left


def test_a_formula_that_names_another_file_is_listed():
    formula = "of:=['file:///home/legal/rates.ods'#$Rates.A1]"
    data = o.ods(o.row(o.cell("2", f'office:value-type="float" office:value="2" table:formula="{formula}"')))
    assert remaining(data) == {("linked workbook", "Costs")}


def test_a_data_connection_is_listed_and_loses_the_path_of_its_settings():
    file, kind = (
        Office(RICH["xlsx"]()),
        "application/vnd.openxmlformats-officedocument.spreadsheetml.connections+xml",
    )
    connections = (
        f'<connections xmlns="{x.MAIN}"><connection id="1" odcFile="C:/zebraSources/a.odc"/></connections>'
    )
    file.add("xl/workbook.xml", "connections", "xl/connections.xml", kind, connections)
    copy = clean(read(x.zipped(file.parts)))
    assert (words_in(copy.data), "data connection" in {one.kind for one in copy.remaining}) == (set(), True)


def test_a_name_in_the_words_of_a_kept_comment_is_listed():
    data = o.odt(o.p(o.comment("Net?") + "Pay.") + o.p(o.comment("Reply to Finance: yes.") + "Soon."))
    listed = clean(read(data), comments="keep").remaining
    assert [one.location for one in listed if one.kind == "author name"] == ["paragraph 2"]


def test_words_in_the_colour_of_their_ground_are_listed_in_word():
    blacked = w.item(w.run("Floor price", '<w:highlight w:val="black"/>'))
    white = w.item(w.run("Ceiling", '<w:color w:val="FFFFFF"/>'))
    data = w.word(blacked, white, numbering=w.clauses() + w.instance())
    assert remaining(data) == {("text under a box", "clause 1"), ("white text", "clause 2")}


def test_a_cropped_picture_and_covered_words_are_listed_on_a_slide():
    deck, slide = s.blank()
    slide.shapes.add_picture(io.BytesIO(png()), 0, 0).crop_left = 0.5
    s.add_box(slide, "Floor price")
    cover = slide.shapes.add_shape(1, *map(Inches, (1, 1, 1, 0.5)))
    cover.fill.solid()
    cover.fill.fore_color.rgb = RGBColor(0, 0, 0)
    assert remaining(s.saved(deck)) == {("cropped picture", "slide 1"), ("text under a box", "slide 1")}


@pytest.mark.parametrize(
    ("drawn", "annotation"),
    [
        ("0 g 70 655 80 16 re f", ""),
        ("1 g 70 655 80 16 re f", ""),
        ("", "/Subtype/Square/IC[0 0 0]"),
        ("", "/Subtype/Redact"),
    ],
)
def test_a_box_over_words_of_a_pdf_stays_and_is_listed(drawn, annotation):
    listed = annotation and f"/Annots[<<{annotation}/Rect[70 655 150 671]>>]"
    data = d.pdf("Offer", d.Sheet(d.show("Floor price is nine") + drawn, listed))
    assert remaining(data) == {("text under a box", "page 2")}
    assert bool(annotation) == (b"/Annots [<<" in clean(read(data)).data)
