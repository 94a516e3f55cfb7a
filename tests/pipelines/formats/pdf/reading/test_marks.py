"""Raised, lowered and struck text. Courier at 10 points is 6 wide, and its baseline is at 660."""

import pytest

from apostil.pipelines import formats
from apostil.pipelines.finding import Finding
from apostil.pipelines.formats.pdf.reading import marks
from tests.pipelines.formats.marked import marked
from tests.pipelines.formats.pdf.build import (
    File,
    Sheet,
    annotated,
    annotations,
    covered,
    large_pdf,
    pdf,
    show,
)

TEXT = "The tenant may not sublet"
NOT = 162, 180  # where that word starts and ends


def read(data):
    return [marked(block) for block in formats.read(data).blocks]


def line(left, right, y=663, before=""):
    return f"q {before} 0.6 w {left} {y} m {right} {y} l S Q\n"


def shifted(before, text, after, size, rise):
    """As one text object, with the middle set by text rise."""
    middle = f"/F {size} Tf {rise} Ts ({text}) Tj /F 10 Tf 0 Ts"
    return f"BT /F 10 Tf 72 660 Td ({before}) Tj {middle} ({after}) Tj ET "


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (shifted("Holds 10", "6", " cells", 6.5, 4), "Holds 10^6^ cells"),
        (shifted("Holds 10", "-12", "", 6.5, 3.3), "Holds 10^-12^"),
        (shifted("Holds 10", "6", " cells", 10, 3), "Holds 10^6^ cells"),
        (shifted("H", "2", "O", 6.5, -1), "H_2_O"),
        (shifted("", "14", "C dating", 6, 4), "^14^C dating"),
        (show("Total 500") + show("1", 126, 665, size=6), "Total 500^1^"),
        (shifted("S", "MALL", " capitals", 7, 0), "SMALL capitals"),
        (shifted("Another ", "font", " here", 10, 0.5), "Another font here"),
        (show("Cell") + show("centred", 114, 662.5, size=8), "Cell centred"),
        (show("T", y=648, size=26) + show("he drop cap", 88), "The drop cap"),
    ],
)
def test_type_off_the_baseline(content, expected):
    assert read(pdf(Sheet(content))) == [expected]


@pytest.mark.parametrize(
    "drawing",
    [
        line(*NOT),
        line(*NOT, y=662.2) + line(*NOT, y=663.6),
        "162 662.7 18 0.6 re f",
        "1 0 0 rg 162 662.7 9 0.6 re f 171 662.7 15 0.6 re f",
        "q 2 0 0 2 162 663 cm 0.3 w 0 0 m 9 0 l S Q",
    ],
    ids=["line", "double", "rectangle", "in pieces, with a space", "scaled"],
)
def test_a_rule_through_words_strikes_them(drawing):
    assert read(pdf(Sheet(show(TEXT) + drawing))) == ["The tenant may ~not~ sublet"]


@pytest.mark.parametrize(
    "drawing",
    [
        line(*NOT, y=658.8),
        line(*NOT, y=668),
        line(20, 590),
        line(*NOT, before="1 G"),
        "1 1 0 rg 162 658 18 10 re f",
        "162 650 m 180 676 l S",
        line(230, 300),
    ],
    ids=["underline", "overline", "grid line", "white", "marker", "diagonal", "beside"],
)
def test_other_rules_strike_nothing(drawing):
    assert read(pdf(Sheet(drawing + " " + show(TEXT)))) == [TEXT]


def test_a_strike_goes_on_over_a_line_end_and_a_hyphen():
    content = (
        show("keep old and rea-\nsonable words\nhere, too")
        + line(102, 174)
        + line(72, 150, 651)
        + line(72, 96, 639)
    )
    assert read(pdf(Sheet(content))) == ["keep ~old and rea\u00adsonable words\nhere~, too"]


@pytest.mark.parametrize(
    "matrix", ["0.5 0 0 0.5 40 40", "0 1 -1 0 800 0", "-1 0 0 -1 600 900", "0 -1 1 0 0 600"]
)
@pytest.mark.parametrize("in_form", [False, True])
def test_marks_are_found_however_the_page_is_drawn(matrix, in_form):
    file = File()
    content = shifted(TEXT, "2", " it", 6, 4) + line(*NOT)
    form = file.stream(content, "/Subtype/Form/BBox[0 0 900 900]/Resources<</Font<</F 3 0 R>>>>")
    sheet = Sheet(
        f"{matrix} cm {'/X Do' if in_form else content}",
        resources=f"/XObject<</X {form}>>",
        box="0 0 900 900",
    )
    assert read(file.save(sheet)) == ["The tenant may ~not~ sublet^2^ it"]


@pytest.mark.parametrize(("flags", "expected"), [(4, "The tenant may ~not~ sublet"), (2, TEXT)])
def test_a_strike_out_that_shows_strikes_its_words(flags, expected):
    quad = "162 668 180 668 162 657 180 657"
    mark = f"<</Subtype/StrikeOut/F {flags}/Rect[72 600 300 700]/QuadPoints[{quad}]>>"
    assert read(pdf(Sheet(show(TEXT), f"/Annots[{mark}]"))) == [expected]


def test_our_own_strike_out_is_a_suggestion_and_leaves_its_words_live():
    copy = annotated(pdf(TEXT), Finding("Allow it.", "may not", replacement="may")).data
    assert annotations(copy, "/StrikeOut")
    assert read(copy) == [TEXT]
    assert [one.text for one in formats.read(copy).comments] == [
        "Allow it.",
        "Suggested: delete these words.",
    ]


def test_a_quote_after_a_raised_digit_is_placed():
    copy = annotated(pdf(Sheet(show("10") + show("6", 84, 665, size=6) + show("cells", 90))), "cells").data
    assert covered(annotations(copy, "/Highlight")[0], "10 cells") == "cells"


def test_plain_prose_is_not_measured(monkeypatch):
    monkeypatch.setattr(marks, "_Measured", None)
    assert not any(block.marks for block in formats.read(large_pdf(3, 1)).blocks)
    assert read(pdf(Sheet(show(TEXT) + line(*NOT, y=658.8)))) == [TEXT]
