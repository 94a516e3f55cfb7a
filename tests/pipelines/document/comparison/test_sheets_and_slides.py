"""The differences between two workbooks, and between two decks."""

import openpyxl
import pptx
import pytest

from apostil.pipelines import compare, read
from tests.pipelines.formats.odf import build as odf
from tests.pipelines.formats.pptx import build as slides
from tests.pipelines.formats.xlsx.build import raw, rich_xlsx, saved, with_chart_values

ITEMS = [("Desk", 2, 100), ("Lamp", 5, 20), ("Chair", 4, 60), ("Shelf", 1, 80)]


def costs(items=ITEMS, *, name="Costs", gap=0, extra=False, cells=None, adjust=lambda book: None):
    """A priced list with its total, and a sheet that refers to that. `extra` adds a column."""
    book = openpyxl.Workbook()
    sheet, (count, price, amount) = book.active, "CDE" if extra else "BCD"
    sheet.title = name
    for _ in range(gap):
        sheet.append([])
    sheet.append(["Item", *["Code"] * extra, "Count", "Price", "Amount"])
    for n, (item, *figures) in enumerate(items, gap + 2):
        sheet.append([item, *[f"x{n}"] * extra, *figures, f"={count}{n}*{price}{n}"])
    last = gap + len(items) + 1
    sheet[f"A{last + 1}"], sheet[f"{amount}{last + 1}"] = "Total", f"=SUM({amount}{gap + 2}:{amount}{last})"
    book.create_sheet("Summary").append(
        ["Due", f"={name}!${amount}${last + 1}", f"=SUM({name}!{count}:{count})"]
    )
    for cell, value in (cells or {}).items():
        sheet[cell] = value
    adjust(book)
    return saved(book)


def listed(old, new):
    return [(one.kind, one.subject, one.location) for one in compare(read(old), read(new)).differences]


def hide_lamps(book):
    book.active.row_dimensions[3].hidden = True


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"items": [*ITEMS[:2], ("Pen", 9, 1), *ITEMS[2:]]}, [("inserted", "row", "Costs!4:4")]),
        ({"items": ITEMS[:1] + ITEMS[2:]}, [("deleted", "row", "Costs!A3")]),
        ({"items": ITEMS[:3]}, [("deleted", "row", "Costs!A5")]),
        ({"items": ITEMS[1:] + ITEMS[:1]}, [("moved", "row", "Costs!5:5")]),
        ({"extra": True}, [("inserted", "column", "Costs!B:B")]),
        ({"gap": 2}, []),
        ({"name": "Prices"}, [("replaced", "sheet", "sheet Prices")]),
        ({"cells": {"C3": 21}}, [("replaced", "value", "Costs!C3")]),
        ({"cells": {"C3": "20"}}, [("replaced", "value", "Costs!C3")]),
        ({"cells": {"C3": None}}, [("deleted", "value", "Costs!C3")]),
        ({"cells": {"D3": "=B3*C4"}}, [("replaced", "formula", "Costs!D3")]),
        ({"cells": {"D6": "=SUM(D2:D4)"}}, [("replaced", "formula", "Costs!D6")]),
        ({"cells": {"D3": 100}}, [("replaced", "formula to value", "Costs!D3")]),
        ({"cells": {"C3": "=C2/5"}}, [("replaced", "value to formula", "Costs!C3")]),
        ({"adjust": lambda book: book.move_sheet("Summary", -1)}, [("moved", "sheet", "sheet Costs")]),
        ({"adjust": hide_lamps}, [("formatted", "row", "Costs!3:3")]),
        ({"adjust": lambda book: book.create_sheet("Notes")}, [("inserted", "sheet", "sheet Notes")]),
        (
            {"items": [ITEMS[0], ("Pen", 9, 1), ("Lamp", 5, 25), *ITEMS[2:]], "extra": True},
            [
                ("inserted", "column", "Costs!B:B"),
                ("inserted", "row", "Costs!3:3"),
                ("replaced", "value", "Costs!D4"),
            ],
        ),
    ],
)
def test_each_edit_of_a_workbook_is_one_difference(changes, expected):
    assert listed(costs(), costs(**changes)) == expected


def test_each_difference_gets_a_comment_on_its_cell():
    compared = compare(read(costs()), read(costs(cells={"C3": None, "D4": 240})))
    assert [
        (comment.location, comment.text.splitlines()[-1]) for comment in read(compared.data).comments
    ] == [
        ("Costs!C3", "Deleted: “20”."),
        ("Costs!D4", "Replaced “=B4*C4” with “240”. The formula became a typed value."),
    ]


def test_a_formula_with_another_result_is_counted_and_not_listed():
    old, new = (
        raw(f'<row r="1"><c r="A1"><v>{n}</v></c><c r="B1"><f>A1*2</f><v>{2 * n}</v></c></row>')
        for n in (1, 2)
    )
    compared = compare(read(old), read(new))
    assert [(one.old, one.new) for one in compared.differences] == [("1", "2")]
    assert "Unchanged formulas with another result: 1." in compared.summary


@pytest.mark.parametrize(("recorded", "tracked"), [(5, True), (7, False)])
def test_a_cell_is_tracked_if_its_recorded_value_is_the_earlier_one(recorded, tracked):
    old = odf.ods(odf.row(odf.cell("Desk"), odf.figure(5), odf.figure(1)), odf.row(odf.cell("Lamp")))
    change = odf.cell_change("ct1", 1, 2, odf.figure(recorded))
    new = odf.changed_ods(
        [change], odf.row(odf.cell("Desk"), odf.figure(6), odf.figure(2)), odf.row(odf.cell("Lamp"))
    )
    differences = compare(read(old), read(new)).differences
    assert [(one.new, one.tracked) for one in differences] == [("6", tracked), ("2", False)]


SLIDES = {
    "Plan": "We open two shops this year",
    "Costs": "Rent rises by 4 percent in the spring",
    "Staff": "Nine people join the northern team",
    "Risks": "Delivery may slip past the holidays",
}


def deck(titles=SLIDES, notes="", **bodies):
    presentation = pptx.Presentation()
    for title in titles:
        slide = slides.add_slide(presentation, title, (SLIDES | bodies)[title])
    if notes:
        slide.notes_slide.notes_text_frame.text = notes
    return slides.saved(presentation)


def test_slides_are_matched_where_they_moved():
    new = deck(["Plan", "Staff", "Risks", "Costs"], Costs="Rent rises by 6 percent in the spring")
    differences = compare(read(deck()), read(new)).differences
    assert [(one.kind, one.old, one.location, one.old_location) for one in differences] == [
        ("moved", "Costs", "slide 4", "slide 2"),
        ("replaced", "4", "slide 4", None),
    ]


def test_a_slide_that_comes_or_goes_is_one_difference():
    assert listed(deck(), deck(["Plan", "Staff", "Risks", "Next"], Next="Questions")) == [
        ("deleted", "slide", "before slide 2"),
        ("inserted", "slide", "slide 4"),
    ]


def test_speaker_notes_are_compared_and_stay_out_of_comments():
    compared = compare(read(deck(notes="Settle at 90")), read(deck(notes="Settle at 80")))
    assert [(one.old, one.new) for one in compared.differences] == [("90", "80")]
    (comment,) = read(compared.data).comments
    assert not any(map(str.isdigit, comment.text))


def test_a_chart_without_a_copy_of_its_values_has_not_lost_them():
    bare = rich_xlsx()
    assert listed(with_chart_values(bare), bare) == listed(bare, with_chart_values(bare)) == []
