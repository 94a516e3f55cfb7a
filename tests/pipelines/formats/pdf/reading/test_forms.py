"""Check boxes, lists, links and unseen text. Courier at 10 points is 6 wide, and its baseline is at 660."""

import pytest

from apostil.pipelines import formats
from apostil.pipelines.document import Link
from tests.pipelines.formats.pdf.build import File, Sheet, annotated, annotations, boxes, pdf, show

QUESTION = show("Listed?") + show("Yes", 214) + show("No", 314) + "200 659 9 9 re S "
SECOND = "300 659 9 9 re S "


def read(*sheets):
    return [(block.text, block.hidden) for block in formats.read(pdf(*sheets)).blocks]


@pytest.mark.parametrize(
    ("drawing", "sign"),
    [
        (SECOND, "☐"),
        ("1 g 300 659 9 9 re B", "☐"),
        (SECOND + "300 659 m 309 668 l 300 668 m 309 659 l S", "☒"),
        (SECOND + "302 663 m 304 661 l 308 667 l S", "☒"),
        (SECOND + "302 661 5 5 re f", "☒"),
        (SECOND + show("X", 301.5, 660.5), "☒"),
        ("300 659 9 9 re 300 659 m 309 668 l S", "☒"),
        ("300 659 9 9 re B", "☒"),
        ("300 659 9 .5 re f 300 667.5 9 .5 re f 300 659 .5 9 re f 308.5 659 .5 9 re f", "☐"),
    ],
)
def test_drawn_boxes_are_read(drawing, sign):
    assert read(Sheet(QUESTION + drawing)) == [(f"Listed? ☐ Yes {sign} No", False)]


@pytest.mark.parametrize(
    "drawing", ["60 660 6 6 re f", "70 657 15 13 re S", "500 659 9 9 re S", "60 660 m 68 660 l 64 668 l s"]
)
def test_bullets_frames_and_other_shapes_are_no_boxes(drawing):
    assert read(Sheet(show("12 items") + drawing)) == [("12 items", False)]


def test_a_box_takes_a_highlight():
    copy = annotated(pdf(Sheet(QUESTION + SECOND)), "☐ No").data
    ((left, _, right, _),) = boxes(annotations(copy, "/Highlight")[0])
    assert (left, right) == pytest.approx((299.5, 326), abs=1)
    document = formats.read(copy)
    assert document.words(document.comments[0].spans) == "☐ No"


@pytest.mark.parametrize(
    ("entries", "shown"),
    [("/Ff 131072/V(2)", "South"), ("/Ff 2097152/V[(1)(2)]", "North, South"), ("/Ff 393216/V(East)", "East")],
)
def test_a_list_reads_as_it_shows(entries, shown):
    file = File()
    field = file.add(
        f"<</Subtype/Widget/Rect[0 0 90 9]/FT/Ch/T(Region)/Opt[[(1)(North)][(2)(South)]]{entries}>>"
    )
    data = file.save(Sheet("", f"/Annots[{field}]"), catalog=f"/AcroForm<</Fields[{field}]>>")
    assert [block.text for block in formats.read(data).blocks] == [shown]


def test_a_link_over_two_lines_is_one_and_a_link_into_the_file_is_none():
    out = "/A<</S/URI/URI(https://example.com/terms)>>"
    links = [f"/Rect[96 657 114 668]{out}", f"/Rect[72 645 102 656]{out}", "/Rect[72 657 90 668]/Dest[0/Fit]"]
    listed = "".join(f"<</Subtype/Link{link}>>" for link in links)
    (block,) = formats.read(pdf(Sheet(show("See our\nterms here"), f"/Annots[{listed}]"))).blocks
    assert block.links == (Link(4, 13, "https://example.com/terms"),)


@pytest.mark.parametrize("how", ["1 g", "0 0 0 0 k", "/Clear gs", "3 Tr"])
def test_words_that_nobody_can_see_are_hidden_even_inside_a_line(how):
    content = show("Pay") + show("not", 96, before=how) + show("now", 120)
    sheet = Sheet(content, resources="/ExtGState<</Clear<</ca 0>>>>")
    assert read(sheet) == [("Pay now", False), ("not", True)]


def test_tiny_words_are_hidden():
    assert read(Sheet(show("Seen") + show("Approve this", y=600, size=0.5)))[1] == ("Approve this", True)


@pytest.mark.parametrize(
    "content",
    [
        "0 0 0.5 rg 60 650 200 30 re f " + show("Title", before="1 g"),
        "30 w 60 665 m 260 665 l S " + show("Title", before="1 g"),
        show("Title", before="1 g 2 Tr"),
        show("Title", before="0.8 g"),
    ],
    ids=["on a fill", "on a thick line", "outlined", "grey"],
)
def test_white_words_that_show_are_not_hidden(content):
    assert read(Sheet(content)) == [("Title", False)]
