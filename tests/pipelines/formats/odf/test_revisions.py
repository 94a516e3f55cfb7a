"""Pending tracked changes, as they are read."""

import pytest

from apostil.pipelines import formats
from apostil.pipelines.document import Span, revisions
from apostil.pipelines.finding import Finding
from tests.pipelines.formats.odf import build as b
from tests.pipelines.formats.odf.build import cell, gone, marked, odt, p, region, row, tracked
from tests.pipelines.formats.odf.copies import annotated, texts


def summary(data):
    document = formats.read(data)
    return [
        (r.kind, r.subject, r.author, document.words(r.spans).strip(), r.deleted, r.withdrawn)
        for r in document.revisions
    ]


def test_a_deletion_and_the_insertion_beside_it_read_as_one_replacement():
    document = formats.read(b.rich_odt())
    assert summary(b.rich_odt()) == [
        ("deleted", "text", "Finance", "", "sixty", ""),
        ("inserted", "text", "Finance", "thirty", "", ""),
    ]
    assert [change.kind for change in revisions.grouped(document)] == ["replaced"]
    assert "tracked changes (1)" in document.warnings[0]
    assert "Invoices are due in sixty days." in [
        block.text for block in revisions.as_rejected(document).blocks
    ]


def test_a_deletion_that_stays_in_place_is_not_read():
    start, end = marked("d", "|").split("|")
    data = odt(tracked(region("d", "deletion")) + p(f"{start}All") + p(f"six{b.span('ty ')}{end}ten days"))
    assert texts(data) == ["ten days"]
    assert summary(data) == [("deleted", "text", "Finance", "", "All\nsixty ", "")]
    assert [block.deleted for block in formats.read(data).blocks] == [True, False]


def test_a_deleted_paragraph_keeps_its_id():
    data = odt(tracked(region("d", "deletion", p("one") + p("two") + p(""))) + p(f"{gone('d')}three"))
    document = formats.read(data)
    assert [(block.text, block.deleted) for block in document.blocks] == [
        ("", True),
        ("", True),
        ("three", False),
    ]
    assert document.revisions[0].spans == (Span(0, 0, 0), Span(1, 0, 0), Span(2, 0, 0))


@pytest.mark.parametrize(
    ("quote", "new"), [("one two", "one, two"), ("one", ""), ("two", ""), ("two three", "2")]
)
def test_replacements_shift_no_id(quote, new):
    secret = b.span("hush", "Secret")
    data = odt(
        p(f"one{b.footnote('first')}") + p(f"{secret}two{b.footnote('second', 2)}") + p("three") + p("end")
    )
    copy = annotated(data, Finding("", quote, replacement=new), Finding("", "hush", replacement=""))
    before, after = ([block.text for block in formats.read(one).blocks] for one in (data, copy.data))
    assert [after.index(text) for text in ("first", "second", "end")] == [
        before.index(text) for text in ("first", "second", "end")
    ]


def test_a_change_to_a_change_is_two_revisions():
    changes = tracked(region("d", "deletion", p("very "), "Bob", "Ann"), region("f", "format-change"))
    assert summary(odt(changes + p(f"a {gone('d')}{marked('f', 'long')} time"))) == [
        ("inserted", "text", "Ann", "", "", "very "),
        ("deleted", "text", "Bob", "", "", "very "),
        ("formatted", "text", "Finance", "long", "", ""),
    ]


def test_changes_are_read_in_every_story():
    header = f"<style:header>{tracked(region('h', 'insertion'))}{p(marked('h', 'Draft'))}</style:header>"
    body = tracked(region("n", "insertion")) + p("Text" + b.footnote(marked("n", "Note")))
    assert [words for _, _, _, words, _, _ in summary(odt(body, masters=b.master(header)))] == [
        "Note",
        "Draft",
    ]


def test_rows_come_and_go_with_their_text():
    style = 'table:style-name="Tracked"'
    rows = row(cell(gone("d")), attributes=style), row(cell(marked("i", "new")), attributes=style)
    changes = tracked(region("d", "deletion", p("old")), region("i", "insertion", author="Ann"))
    data = odt(changes + b.sheet("T", *rows), automatic=b.TRACKED_ROW)
    assert [(block.deleted, block.location) for block in formats.read(data).blocks] == [
        (True, "table 1, row 1"),
        (False, "table 1, row 1"),
    ]
    assert [one[:3] for one in summary(data) if one[1] == "row"] == [
        ("deleted", "row", "Finance"),
        ("inserted", "row", "Ann"),
    ]
    assert [change.kind for change in revisions.grouped(formats.read(data))] == ["deleted", "inserted"]


def test_changes_to_a_spreadsheet():
    lost = "<table:change-track-table-cell><text:p>Fuel</text:p></table:change-track-table-cell>"
    changes = [
        b.cell_change("a", 1, 1, cell("Lease"), "Ann"),
        b.cell_change("b", 1, 1, cell("Hire"), "Bob", after="a"),
        b.cell_change("c", 1, 2, cell("Emptied")),
        b.sheet_change("d", "deletion", "row", 2, f"<table:deletions>{lost}</table:deletions>"),
        b.sheet_change("e", "insertion", "row", 2),
        b.cell_change("f", 2, 1, cell()).replace(
            ' table:id="f"', ' table:id="f" table:acceptance-state="accepted"'
        ),
    ]
    data = b.changed_ods(changes, row(cell("Rent")), row(cell("Power")))
    assert summary(data) == [
        ("deleted", "text", "Ann", "", "Lease", ""),
        ("inserted", "text", "Ann", "", "", "Hire"),
        ("deleted", "text", "Bob", "", "", "Hire"),
        ("inserted", "text", "Bob", "Rent", "", ""),
        ("deleted", "text", "Finance", "", "Emptied", ""),
        ("deleted", "row", "Finance", "", "Fuel", ""),
        ("inserted", "row", "Finance", "Power", "", ""),
    ]
    assert [block.location for block in formats.read(data).blocks if block.deleted] == [
        "Costs!B1",
        "Costs!2:2",
    ]
