import openpyxl

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.finding import Finding
from tests.pipelines.formats.xlsx import build

BOX = """<v:shape id="_x0000_s10{row}" type="#_x0000_t201">
<v:textbox><div><font face="Tahoma">{label}<br></font></div></v:textbox>
<x:ClientData ObjectType="Checkbox"><x:Anchor>1, 5, {row}, 2, 3, 0, 14, 0</x:Anchor>
{state}</x:ClientData></v:shape>"""


def test_check_boxes_read_with_their_state_and_take_comments():
    book = openpyxl.Workbook()
    book.active.title, book.active["A1"] = "Form", "Risks"
    book.active["A1"].comment = openpyxl.comments.Comment("Note", "Ann")
    parts = build.parts_of(build.saved(book))
    boxes = BOX.format(row=10, label="Listed", state="")
    boxes += BOX.format(row=11, label="Fire &amp; flood", state="<x:Checked>1</x:Checked>")
    parts[next(name for name in parts if name.endswith(".vml"))] = f"<xml>{boxes}</xml>"
    document = formats.read(build.zipped(parts))
    found = [(block.location, block.text) for block in document.blocks if block.story == "text box"]
    assert found == [("Form!B11", "☐ Listed"), ("Form!B12", "☒ Fire & flood")]
    assert annotate(document, [Finding("Sure?", "Listed")], "Legal").annotations[0].outcome == "commented"
