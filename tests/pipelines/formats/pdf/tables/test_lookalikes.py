"""What stands in rows and columns, and is no table."""

import pytest

from apostil.pipelines import formats
from apostil.pipelines.formats.pdf.reading.text_layer import TextLayer
from tests.pipelines.formats.pdf.build import File, Sheet, large_pdf, pdf, show
from tests.pipelines.formats.pdf.tables.drawing import read, rule, table

CLAUSE = "The supplier shall deliver the goods to the premises of the\ncustomer within thirty days."
COLUMN = "the supplier shall deliver all\nof the goods to the premises\n" * 4
TITLES = ["Definitions", "Delivery", "Price and payment", "Liability", "Notices"]
ENTRIES = [[f"{n}.", title, f"{2 * n}"] for n, title in enumerate(TITLES, 1)]
LOOKALIKES = {
    "clauses": table([[f"4.{n}", CLAUSE] for n in range(1, 6)], [4, 62]),
    "items": table([[f"({letter})", title] for letter, title in zip("abcde", TITLES, strict=True)], [4, 30]),
    "definitions": table([[f'"{title}"', f"means that\n{CLAUSE}"] for title in TITLES], [20, 60]),
    "contents": table(ENTRIES, [3, 50, 3], right={2}),
    "labels": table(
        [["From:", "Legal"], ["To:", "Sales"], ["Date:", "4 May 2027"], ["Ref:", "118"]], [8, 30]
    ),
    "signatures": table(
        [["SUPPLIER", "CUSTOMER"], ["By: ________"] * 2, ["Name:"] * 2, ["Title:"] * 2], [34, 34], rules="-"
    ),
    "addresses": table(
        [["Acme Ltd", "Example plc"], ["1 High Street", "20 Mill Road"], ["Leeds LS1 4AB", "York YO1 7HH"]],
        [34, 34],
    ),
    "columns drawn row by row": table([[line, line] for line in COLUMN.splitlines()], [34, 34], gap=0),
    "columns with a rule between": show(COLUMN.strip())
    + show(COLUMN.strip(), 320)
    + rule(300, 670, 300, 560),
    "spaced prose": show(COLUMN.strip(), before="9 Tw"),
    "a framed notice": table([["Notice"], [CLAUSE]], [62], rules="-|"),
}


@pytest.mark.parametrize("name", LOOKALIKES)
def test_it_is_no_table(name):
    document = read(LOOKALIKES[name])
    assert document.blocks
    assert not document.tables


def chinese_prose():
    file = File()
    font = f"/C {file.mapped_font('供应商应当交付货物')}"
    return file.save(Sheet(show("ABCD EFGHI ABCD EFGHI\n" * 9, font="C", before="130 Tz"), fonts=font))


def contents():
    return pdf("\n".join(f"Part {n} of 5 {'.' * 50} {3 * n}" for n in range(1, 6)))


@pytest.mark.parametrize(
    "data", [large_pdf(3, 1), chinese_prose(), contents()], ids=["prose", "Chinese", "contents"]
)
def test_no_word_is_measured_where_nothing_suggests_a_table(data, monkeypatch):
    monkeypatch.setattr(TextLayer, "glyph_sides", None)
    assert formats.read(data).blocks
