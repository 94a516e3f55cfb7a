"""A document against a PDF."""

import pytest

from apostil.pipelines import compare, read
from tests.pipelines.formats.docx import build
from tests.pipelines.formats.docx.build import item, p, row, run, table, word
from tests.pipelines.formats.pdf.build import File, Sheet, pdf, printed, show
from tests.pipelines.formats.pdf.tables import drawing
from tests.support import needs


def listed(old, new):
    return [(one.kind, one.old, one.new) for one in compare(read(old), read(new)).differences]


def page(text):
    return pdf(Sheet(show(text)))


def agreement(days="30", fee="1,500", note="12"):
    clauses = [
        item(
            f"The Supplier shall keep record number {n} for the term, and show it to a third-party auditor. "
            * 3,
            n % 3,
        )
        for n in range(40)
    ]
    return word(
        p(run("Supply agreement", "<w:caps/>")),
        p(f"The Buyer pays within {days} days.", build.reference("footnote", 2), " Title then passes."),
        *clauses,
        table(row("Service", "Fee"), row("Support on working days, by telephone and in writing", fee)),
        build.section("header1", "footer1"),
        numbering=build.clauses() + build.instance(),
        footnotes=build.note(
            "footnote", 2, p("<w:r><w:footnoteRef/></w:r>", f" Counted as in Schedule {note}.")
        ),
        header1=p("Confidential"),
        footer1=p("Page ", build.field("PAGE", "1")),
    )


@pytest.fixture(scope="module")
def signed(tmp_path_factory):
    (path := tmp_path_factory.mktemp("printed") / "agreement.docx").write_bytes(agreement())
    return needs.libreoffice(path, "pdf")


def test_a_word_file_and_its_pdf_do_not_differ(signed):
    assert read(signed).pages > 2
    assert listed(agreement(), signed) == listed(signed, agreement()) == []


@pytest.mark.parametrize(
    ("agreed", "expected"),
    [({"days": "38"}, ("38", "30")), ({"fee": "1,600"}, ("1,600", "1,500")), ({"note": "13"}, ("13", "12"))],
)
def test_one_changed_digit_is_one_difference(signed, agreed, expected):
    compared = compare(read(agreement(**agreed)), read(signed))
    assert [(one.old, one.new) for one in compared.differences] == [expected]
    copy = read(compared.data)
    assert [copy.words(comment.spans) for comment in copy.comments] == [expected[1]]


@pytest.mark.parametrize(
    ("agreed", "shown", "expected"),
    [
        ("A third-party termination fee.", "A third-\nparty termi-\nnation fee.", []),
        ("The “Buyer’s” ﬁnal offer", 'The "Buyer\'s" final offer', []),
        ("A margin of -5 points.", "A margin of 5 points.", [("replaced", "-5", "5")]),
        ("They re-sign it.", "They resign it.", [("replaced", "re-sign", "resign")]),
        ("Under the Agreement only.", "Under the agreement only.", [("replaced", "Agreement", "agreement")]),
        ("It shall not apply.", "It shall apply.", [("deleted", "not", "")]),
        (
            "The Buyer shall promptly indemnify Seller.",
            "The Seller shall promptly indemnify Buyer.",
            [("replaced", "Buyer", "Seller"), ("replaced", "Seller", "Buyer")],
        ),
    ],
)
def test_only_what_printing_does_is_overlooked(agreed, shown, expected):
    assert listed(word(p(agreed)), page(shown)) == expected


def test_a_word_may_be_broken_at_the_end_of_a_page():
    pages = pdf(Sheet(show("It is for a third-", y=80)), Sheet(show("party to decide.")))
    assert listed(word(p("It is for a third-party to decide.")), pages) == []


def test_a_header_does_not_answer_for_a_word_that_came():
    agreed = word(p("All data is shared freely."), build.section("header1"), header1=p("Confidential"))
    assert listed(agreed, page("Confidential\n\n\nAll data is shared freely.")) == []
    assert listed(agreed, page("All confidential data is shared freely.")) == [
        ("inserted", "", "confidential")
    ]


def test_figures_that_change_places_in_a_table_differ():
    agreed = word(table(row("Desk", "100"), row("Lamp", "200")))
    assert listed(agreed, page("Desk 100\nLamp 200")) == []
    assert listed(agreed, page("Desk 200\nLamp 100"))
    assert listed(word(table(row("Desk", "100", "200"))), page("Desk 200 100"))


def test_a_row_may_be_read_line_by_line():
    agreed = word(table(row("Support by telephone on all working days", "100", "200"), row("Lamp", "5", "6")))
    assert listed(agreed, page("Support by telephone 100 200\non all working days\nLamp 5 6")) == []
    assert listed(agreed, page("Support by telephone 200 100\non all working days\nLamp 5 6"))


def test_a_moved_clause_is_a_move():
    first, second = (
        "Prices exclude tax at the rate in force.",
        "Either party may end this by written notice to the other.",
    )
    assert listed(word(p(first), p(second)), page(f"{second}\n\n\n{first}")) == [("moved", first, first)]


def test_a_scan_is_read_by_ocr_and_the_summary_says_so():
    file = File()
    scan = file.save(file.scan(printed("The Buyer pays within 60 days", "of the date of each invoice.")))
    compared = compare(
        read(word(p("The Buyer pays within 30 days of the date of each invoice."))), read(scan)
    )
    assert [(one.old, one.new) for one in compared.differences] == [("30", "60")]
    assert "read by OCR" in compared.summary


@pytest.mark.parametrize(
    ("instruction", "stored", "shown", "differs"),
    [
        ("DATE", "July 4, 2015", "January 2, 2027", False),
        ("DATE", "7/4/2015", "02.01.2027", False),
        ("PAGEREF terms", "4", "12", False),
        ("SEQ Table", "1", "2", False),
        ("REF terms", "4", "12", True),
        ("CREATEDATE", "July 4, 2015", "July 5, 2015", True),
        ("DATE", "July 4, 2015", "July 4, 2015 or later", True),
        ("PAGEREF terms", "4", "4 and 5", True),
        ("PAGEREF terms", "4", "", True),
    ],
)
def test_a_field_that_printing_updates_is_only_counted(instruction, stored, shown, differs):
    agreed, signed = (
        word(p("As of ", build.field(instruction, stored), " it applies.")),
        page(f"As of {shown} it applies."),
    )
    for old, new in ((agreed, signed), (signed, agreed)):
        compared = compare(read(old), read(new))
        assert bool(compared.differences) == differs
        assert ("printing updated" in compared.summary) != differs


def test_a_figure_beside_an_updated_field_differs():
    agreed = word(p("See page ", build.field("PAGEREF terms", "4"), " for the 30 days."))
    assert listed(agreed, page("See page 5 for the 60 days.")) == [("replaced", "30", "60")]
    assert listed(agreed, page("See page 4 for 5 the 30 days.")) == [("inserted", "", "5")]


def test_a_locked_field_is_compared():
    locked = f'<w:fldSimple w:instr="DATE" w:fldLock="1">{run("May 4")}</w:fldSimple>'
    assert listed(word(p("As of ", locked)), page("As of May 5")) == [("replaced", "4", "5")]


def test_a_merged_cell_may_be_printed_beside_any_of_its_rows():
    def merged(text):
        return build.cell(p(text), properties='<w:vMerge w:val="restart"/>' if text else "<w:vMerge/>")

    def shown(*rows):
        return pdf(Sheet(drawing.table([("Site", "Item", "Fee"), *rows], [12, 12, 12], rules="-|")))

    agreed = word(
        table(
            row("Site", "Item", "Fee"),
            row(merged("North wing"), "Desk", merged("100")),
            row(merged(""), "Lamp", merged("")),
            row("Yard", "Gate", "200"),
        )
    )
    assert (
        listed(agreed, shown(("North", "Desk", ""), ("wing", "Lamp", "100"), ("Yard", "Gate", "200"))) == []
    )
    assert listed(agreed, shown(("North", "Desk", ""), ("wing", "Lamp", "200"), ("Yard", "Gate", "100")))
    assert listed(agreed, shown(("", "Desk", "North"), ("100", "Lamp", "wing"), ("Yard", "Gate", "200")))


def test_signature_blocks_that_tabs_keep_apart_may_be_read_one_after_the_other():
    rows = [("For Acme Limited", "For Bolt Limited"), ("Name: Buyer", "Name: Seller"), ("Date: 1", "Date: 2")]

    def shown(*rows):
        return pdf(
            Sheet(
                "".join(
                    show(a, 72, 700 - 20 * n) + show(b, 330, 700 - 20 * n) for n, (a, b) in enumerate(rows)
                )
            )
        )

    agreed = word(*(p(left, "<w:r><w:tab/></w:r>", right) for left, right in rows))
    assert listed(agreed, shown(*rows)) == []
    assert listed(agreed, shown(*rows[:2], ("Date: 1", "Date: 3"))) == [("replaced", "2", "3")]
    assert listed(agreed, shown(rows[0], rows[1][::-1], rows[2]))


def test_a_line_of_the_body_that_begins_every_page_is_no_header():
    line = "The Supplier shall keep these records for the whole term."
    texts = [
        f"Site {name} is open on working days, and shut on all others." for name in ("one", "two", "six")
    ]
    signed = pdf(*(Sheet(show(line, y=760) + show(text, y=600)) for text in texts))
    assert read(signed).blocks[0].story == "header"
    assert listed(word(*(p(one) for text in texts for one in (line, text))), signed) == []
    changed = word(*(p(one) for text in texts for one in (line, text)), p(line))
    assert len(listed(changed, signed)) == 1


def test_one_scanned_page_does_not_excuse_the_others():
    file = File()
    signed = file.save(Sheet(show("Under the agreement only.")), file.scan(printed("Signed for the Buyer")))
    agreed = word(p("Under the Agreement, only."), p("Signed for the buyer."))
    assert listed(agreed, signed) == [("replaced", "Agreement", "agreement"), ("deleted", ",", "")]
