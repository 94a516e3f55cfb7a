"""Paragraphs, clauses, headings, furniture and reading order. Courier at 10 points is 6 wide."""

import textwrap

import pytest

from apostil.pipelines import formats
from tests.pipelines.formats.pdf.build import File, Sheet, annotated, annotations, pdf, show

PROSE = (
    "The supplier shall deliver the goods to the premises of the customer within thirty days of each order, "
    "and shall bear all costs of carriage and insurance until they have been unloaded there."
)
LINES = textwrap.wrap(PROSE, 70)
WRAPPED = "\n".join(LINES)
NAMES = ["alpha", "beta", "gamma", "delta", "epsilon"]


def flow(*paragraphs, y=660, gap=12):
    """Content that draws paragraphs downwards, with lines of 70 characters."""
    content = ""
    for paragraph in paragraphs:
        lines = paragraph.split("\n") if "\n" in paragraph else textwrap.wrap(paragraph, 70)
        content += show("\n".join(lines), y=y)
        y -= 12 * len(lines) + gap
    return content


def blocks(*contents):
    return formats.read(pdf(*map(Sheet, contents))).blocks


def texts(*contents):
    return [block.text for block in blocks(*contents)]


def aside(*contents):
    return [(block.story, block.text) for block in blocks(*contents) if block.story != "body"]


def test_a_contract_is_located_by_clause_and_page():
    first = flow("Exhibit 10.2", PROSE, "ARTICLE VII", "PAYMENT", f"7.4 Notices. {PROSE}", "(a) by post; or")
    second = flow(
        "(b) by hand:", "(i) at home.", PROSE, "IN WITNESS WHEREOF we sign.", "SCHEDULE 2", "Prices."
    )
    assert [(block.location, block.heading) for block in blocks(first, second)] == [
        ("page 1", 0),
        ("page 1", 0),
        ("Article VII, page 1", 1),
        ("clause 7.4, page 1", 0),
        ("clause 7.4(a), page 1", 0),
        ("clause 7.4(b), page 2", 0),
        ("clause 7.4(b)(i), page 2", 0),
        ("clause 7.4, page 2", 0),
        ("page 2", 0),
        ("Schedule 2, page 2", 1),
    ]


def test_each_clause_and_item_starts_a_paragraph_with_no_gap_before_it():
    parts = ["1. FEES", f"1.1 {PROSE}", f"(a) {PROSE[:-1]}; and", f"(b) {PROSE}", "Late Payment", PROSE]
    assert [text.replace("\n", " ") for text in texts(flow(*parts, gap=0))] == parts


@pytest.mark.parametrize(
    "text",
    [
        f"{LINES[0][:62]} Section\n4.2. The rest of the sentence.",
        f"{LINES[0][:58]} (a) in one;\n(b) in two; and (c) in three.",
        f"{LINES[0][:63]} thirty\n(30) Business Days.",
        f"{LINES[0]}\n\n{LINES[1]}",
    ],
)
def test_a_number_or_a_blank_line_inside_a_sentence_ends_no_paragraph(text):
    assert len(texts(show(text))) == 1


def test_a_font_that_states_no_height_gives_whole_paragraphs():
    file = File()
    about = "/FontName/Courier/Flags 33/Ascent 0/Descent 0/FontBBox[0 0 0 0]/StemV 80/ItalicAngle 0"
    font = file.add(
        f"<</Type/Font/Subtype/TrueType/BaseFont/Mono/Encoding/WinAnsiEncoding/FontDescriptor<<{about}>>>>"
    )
    text = f'{LINES[0]}\n"Goods" {LINES[1][8:]}\n[Twelve] days.'
    document = formats.read(file.save(Sheet(show(text, font="N"), fonts=f"/N {font}")))
    assert [block.text for block in document.blocks] == [text]


def test_the_rest_of_a_paragraph_opens_no_clause_and_a_quote_passes_the_furniture():
    def page(text, number):
        return flow(text) + show("Confidential Treatment Requested", y=60) + show(f"- {number} -", 290, 40)

    pages = page(f"3.1 Goods. {LINES[0][:51]} Section", 1), page("4.2 The Customer then pays.", 2)
    found = blocks(*pages)
    assert [block.story for block in found] == ["body", "stamp", "page number"] * 2
    assert (found[3].location, found[3].continued) == ("clause 3.1, page 2", True)
    copy = annotated(pdf(*map(Sheet, pages)), "Section 4.2 The Customer").data
    assert [len(annotations(copy, "/Highlight", number)) for number in (0, 1)] == [1, 1]


def test_the_furniture_of_earlier_pages_is_found_in_the_middle_of_a_page():
    stamp = "* Portions have been omitted and filed separately with the Commission."
    pages = [
        flow(LINES[0], "-----", stamp, f"{n + 7}", f"{name} {LINES[1]}", y=500)
        for n, name in enumerate(NAMES)
    ]
    assert {story for story, _ in aside(*pages)} == {"footer", "stamp", "page number"}
    assert len(aside(*pages)) == 15


def test_numbers_of_a_list_or_a_chart_are_no_page_numbers():
    assert (
        aside(flow(PROSE) + "".join(show(f"{n}", 300, 400 - 40 * n) for n in range(5)) + flow(PROSE, y=150))
        == []
    )


def test_a_running_head_may_change_with_the_chapter():
    heads = [f"{n + 10} {name}" for n, name in enumerate([*NAMES, "zeta"])]
    pages = [show(head, y=760) + flow(f"{head[3:]} {PROSE}") for head in heads]
    assert aside(*pages) == [("header", head) for head in heads]


def test_text_that_happens_to_open_two_pages_is_no_header():
    openings = ["It now reads:", "Alpha.", "It now reads:", "Beta.", "Gamma."]
    assert (
        aside(
            *(flow(opening, f"{name} {PROSE}", y=750) for opening, name in zip(openings, NAMES, strict=True))
        )
        == []
    )


@pytest.mark.parametrize(
    "mark",
    [
        "q .707 .707 -.707 .707 200 400 cm .8 g BT /F 60 Tf (Not final) Tj ET Q ",
        show("Not final", 100, 630, size=60, before=".8 g"),
        "/Artifact<</Subtype/Watermark>> BDC " + show("Not final", 200, 300, size=20) + " EMC ",
    ],
    ids=["diagonal", "level", "declared"],
)
@pytest.mark.parametrize("first", [True, False])
def test_a_watermark_stays_out_of_the_prose(mark, first):
    found = blocks(mark + flow(PROSE) if first else flow(PROSE) + mark)
    assert [(block.story, block.text) for block in found] == [("body", WRAPPED), ("watermark", "Not final")]


@pytest.mark.parametrize("x", [40, 540])
@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize("step", [1, 5])
def test_line_numbers_in_either_margin_stay_out_of_the_prose(x, apart, step):
    lines = textwrap.wrap(f"{PROSE} " * 8, 70)
    text = [show(line, y=660 - 12 * n) for n, line in enumerate(lines)]
    numbers = [show(f"{n + 20}", x, 660 - 12 * n) * (n % step == 0) for n in range(len(lines))]
    found = blocks("".join(text + numbers if apart else map(str.__add__, numbers, text)))
    assert [(block.story, block.text) for block in found] == [
        ("body", "\n".join(lines)),
        ("line number", "\n".join(str(n + 20) for n in range(0, len(lines), step))),
    ]


def test_the_numbers_of_clauses_and_rows_are_no_line_numbers():
    clauses = "".join(show(f"{n}", 40, 700 - 50 * n) + flow(PROSE, y=700 - 50 * n) for n in range(1, 6))
    assert aside(clauses) == aside(show("\n".join(f"{n}  Widget" for n in range(1, 7)))) == []


@pytest.mark.parametrize(("title", "leader"), [("CONTENTS\n\n", "    "), ("", " ........ ")])
def test_a_table_of_contents_opens_no_clause(title, leader):
    entries = "\n".join(f"{n}. {name.title()}{leader}{n + 1}" for n, name in enumerate(NAMES, 1))
    found = blocks(show(title + entries), flow("1. Alpha", PROSE))
    assert [(block.story, block.location) for block in found[:-2]] == [("contents", "page 1")] * (
        5 + bool(title)
    )
    assert [(block.story, block.location, block.heading) for block in found[-2:]] == [
        ("body", "clause 1, page 2", 1),
        ("body", "clause 1, page 2", 0),
    ]


def test_small_type_that_a_raised_mark_calls_is_a_footnote():
    text = flow(PROSE) + show("The fee", y=600) + show("1", 114, 604, size=6)
    assert aside(text + show("1 Net of tax.", y=120, size=8)) == [("footnote", "1 Net of tax.")]
    assert aside(text + show("1 Net of tax.", y=120)) == []


def test_a_bold_line_before_prose_is_a_heading_that_ends_no_clause():
    file = File()
    bold = file.add("<</Type/Font/Subtype/Type1/BaseFont/Courier-Bold>>")
    content = flow("1. Fees", PROSE) + show("Late payment", y=570, font="B") + flow(PROSE, y=550)
    found = formats.read(file.save(Sheet(content, fonts=f"/B {bold}"))).blocks
    assert [(block.heading, block.location) for block in found] == [
        (n, "clause 1, page 1") for n in (1, 0, 2, 0)
    ]


def test_bookmarks_name_headings_and_their_levels():
    file = File()
    file.add("<</First 5 0 R>>")
    file.add("<</Title(Terms of sale)/Dest[0/Fit]/First 6 0 R/Next 5 0 R>>")
    file.add("<</Title(Late payment)/A<</S/GoTo/D[0/Fit]>>>>")
    data = file.save(Sheet(flow("Terms of sale", "Late payment", "Other words")), catalog="/Outlines 4 0 R")
    assert [block.heading for block in formats.read(data).blocks] == [1, 2, 0]


def test_tags_give_paragraphs_headings_furniture_and_alternative_text():
    parts = [("H2", show("Fees")), ("P", show(LINES[0], y=648)), ("P", show("One.\nTwo.", y=636))]
    parts += [("Figure/Alt(A red van)", "100 400 50 50 re f"), ("Note", show("Net of tax.", y=200))]
    file = File()
    kids = " ".join(f"{5 + n} 0 R" for n in range(len(parts)))
    page = f"{len(parts) + 6} 0 R"
    file.add(f"<</Type/StructTreeRoot/K[{kids}]/ParentTree<</Nums[0[{kids}]]>>>>")
    for number, (kind, _) in enumerate(parts):
        file.add(f"<</Type/StructElem/S/{kind}/P 4 0 R/Pg {page}/K {number}>>")
    content = "".join(f"/P<</MCID {n}>> BDC {drawing} EMC " for n, (_, drawing) in enumerate(parts))
    content += f"/Artifact BMC {show('Acme Ltd', y=760)} EMC"
    data = file.save(
        Sheet(content, "/StructParents 0"), catalog="/StructTreeRoot 4 0 R/MarkInfo<</Marked true>>"
    )
    assert [(block.story, block.heading, block.text) for block in formats.read(data).blocks] == [
        ("header", 0, "Acme Ltd"),
        ("body", 2, "Fees"),
        ("body", 0, LINES[0]),
        ("body", 0, "One.\nTwo."),
        ("alt text", 0, "A red van"),
        ("footnote", 0, "Net of tax."),
    ]
    assert annotated(data, "red van").annotations[0].placed


def test_lines_that_are_drawn_from_the_bottom_are_read_from_the_top():
    drawn = [show("Title", y=700), *(show(line, y=660 - 12 * n) for n, line in enumerate(LINES))]
    assert texts("".join(drawn[::-1])) == ["Title", WRAPPED]


def test_numbers_and_values_that_are_drawn_last_go_into_their_lines():
    first = show("The fee is", 108) + show("a month.", 210) + show("It is due in advance.", 108, 630)
    assert texts(first + show("4.1") + show("4.2", y=630) + show("$500", 176)) == [
        "4.1 The fee is $500 a month.",
        "4.2 It is due in advance.",
    ]


@pytest.mark.parametrize("order", ["left first", "right first", "row by row"])
def test_columns_are_read_one_after_the_other(order):
    columns = [textwrap.wrap(f"{side}: {PROSE}", 36) for side in ("Left", "Right")]
    left, right = (
        [show(line, x, 660 - 12 * n) for n, line in enumerate(lines)]
        for x, lines in zip((72, 310), columns, strict=True)
    )
    drawn = {
        "left first": left + right,
        "right first": right + left,
        "row by row": map(str.__add__, left, right),
    }
    found = texts(flow(PROSE, y=720) + "".join(drawn[order]) + flow(PROSE, y=500))
    assert found == [WRAPPED, *map("\n".join, columns), WRAPPED]


def rows(*pairs):
    return "".join(show(a, y=660 - 12 * n) + show(b, 320, 660 - 12 * n) for n, (a, b) in enumerate(pairs))


@pytest.mark.parametrize(
    "pairs",
    [
        [("Bill to:", "Ship to:"), ("Acme", "Depot Nine"), ("High Street", "Dock Road")],
        [("SUPPLIER", "CUSTOMER"), ("By: A. One", "By: B. Two"), ("Title: Director", "Title: Owner")],
        [("Acme Ltd", "Contoso GmbH"), ("1 High Street", "Ring 4"), ("Leeds LS1 4AP", "50667 Bonn")],
    ],
)
def test_addresses_and_signatures_side_by_side_are_kept_apart(pairs):
    assert "\n".join(texts(rows(*pairs))).split("\n") == [pair[side] for side in (0, 1) for pair in pairs]


def test_labels_stay_with_their_values():
    pairs = [("Customer:", "Acme Ltd"), ("Contact:", "Sales desk"), ("Terms:", "Net monthly")]
    assert " ".join(texts(rows(*pairs))).split() == " ".join(map(" ".join, pairs)).split()


def test_a_header_and_a_footer_that_are_drawn_first_stand_around_the_body():
    drawn = show("Acme Ltd", y=760) + show("Printed in Leeds", 500, 40) + show(WRAPPED)
    assert texts(drawn) == ["Acme Ltd", WRAPPED, "Printed in Leeds"]


def test_entries_whose_leaders_reach_no_page_number_are_contents():
    entries = [f"{n}. {name.upper()}{'.' * 170}" for n, name in enumerate(NAMES, 1)]
    found = blocks(show("Contents", y=700) + show("\n\n".join(entries), size=4), flow(PROSE))
    assert [block.story for block in found] == ["contents"] * 6 + ["body"]
    assert found[-1].location == "page 2"
