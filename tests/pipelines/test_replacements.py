"""A replacement changes the words that were named, and no others."""

import io

import docx
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.document import Block, Cell, Document, Span, markdown, marks
from apostil.pipelines.document.anchor import Query, anchor
from apostil.pipelines.document.word_diff import UnclearReplacement, edits
from apostil.pipelines.finding import Finding, Repeat
from tests.pipelines.formats.xlsx.build import parts_of, saved, zipped


def word_file(*paragraphs):
    document = docx.Document()
    for text in paragraphs:
        document.add_paragraph(text)
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def replaced(paragraphs, *findings):
    """The paragraphs with the changes accepted, and the report of each finding."""
    copy = annotate(formats.read(word_file(*paragraphs)), findings, "Legal")
    return [b.text for b in formats.read(copy.data).blocks if b.story == "body"], *copy.annotations


@pytest.mark.parametrize(
    ("longer", "quote", "new"),
    [
        ("130 days", "30 days", "45 days"),
        ("£150,000", "50,000", "25,000"),
        ("50,000.50", "50,000", "25,000"),
        ("Section 17.2", "Section 17", "Section 18"),
        ("thereof", "hereof", "of this Agreement"),
        ("twenty-five days", "five days", "ten days"),
    ],
)
def test_whole_words_come_first_and_none_is_cut(longer, quote, new):
    finding = Finding("Why?", quote, replacement=new)
    texts, report = replaced([f"First {longer}.", f"Then {quote}."], finding)
    assert (texts, report.outcome) == ([f"First {longer}.", f"Then {new}."], "tracked")
    texts, report = replaced([f"First {longer}."], finding)
    assert (texts, report.outcome, report.placed) == ([f"First {longer}."], "refused", False)
    assert f"“First {longer}.”" in report.reason


def test_a_replacement_with_several_places_must_say_which():
    paragraphs = ["Pay in 30 days.", "Not 130 days.", "Deliver in 30 days."]
    texts, report = replaced(paragraphs, Finding("", "30 days", replacement="45 days"))
    assert (texts, report.outcome, report.placed) == (paragraphs, "ambiguous", False)
    assert "1. paragraph 1 [b1] “Pay in 30 days.”; 2. paragraph 3 [b3] “Deliver in 30 days.”" in report.reason
    for where, changed in [({"occurrence": 2}, [2]), ({"block": "b1"}, [0]), ({"occurrence": "all"}, [0, 2])]:
        texts, report = replaced(paragraphs, Finding("", "30 days", replacement="45 days", **where))
        assert [n for n, text in enumerate(texts) if "45 days" in text] == changed
        assert (report.outcome, report.places) == ("tracked", len(changed))


def test_repeats_are_tracked_under_one_comment():
    document = formats.read(word_file("We recieve it.", "Recieve it."))
    repeats = [Repeat([Span(1, 0, 7)], "Receive")]
    finding = Finding("Spelling.", spans=[Span(0, 3, 10)], replacement="receive", repeats=repeats)
    copy = formats.read(annotate(document, [finding], "Legal").data)
    assert [block.text for block in copy.blocks] == ["We receive it.", "Receive it."]
    assert [comment.text for comment in copy.comments] == ["Spelling."]


@pytest.mark.parametrize(
    ("where", "reason"),
    [
        (
            {"quote": "within thirty day of"},
            "The nearest words are “within thirty days of”, in paragraph 2 [b2]",
        ),
        ({"quote": "Pay", "block": "b9"}, "has no block b9"),
        ({"quote": "Pay", "block": "b1"}, "not in block “b1”. The nearest words are “Pay”, in paragraph 2"),
        ({"quote": "Pay", "occurrence": 2}, "occurs only once in the document"),
        ({"quote": "zzz"}, "The quote is not in the document."),
    ],
)
def test_a_quote_that_is_not_found_says_why(where, reason):
    _, report = replaced(["Terms", "Pay within thirty days of delivery."], Finding("Why?", **where))
    assert (report.outcome, report.placed) == ("not_found", False)
    assert reason in report.reason


def test_the_second_change_to_the_same_words_is_a_suggestion():
    texts, *reports = replaced(
        ["Pay now."], *(Finding("", "now", replacement=new) for new in ("soon", "later"))
    )
    assert (texts, [report.outcome for report in reports]) == (["Pay soon."], ["tracked", "suggested"])
    assert "earlier change" in reports[1].reason


WORDS = ["30", "130", "300", "30.5", "1,300", "3", "days", "day", "hereof", "thereof", "here", "of"]


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=12), st.data())
def test_no_character_changes_outside_the_whole_words_that_were_named(words, data):
    text = "; ".join(words)
    start = data.draw(st.integers(0, len(text) - 1))
    quote = text[start : data.draw(st.integers(start + 1, len(text)))].strip("; .,") or "30"
    occurrence = data.draw(st.sampled_from([None, 1, 2, "all"]))
    (after,), report = replaced([text], Finding("", quote, replacement="NEW", occurrence=occurrence))
    named, expected, at, seen = quote.split("; "), [], 0, 0
    while at < len(words):
        here = words[at : at + len(named)] == named
        seen += here
        if here and occurrence in {"all", seen, None}:
            expected.append("NEW")
        else:
            expected += words[at : at + (len(named) if here else 1)]
        at += len(named) if here else 1
    wanted = text if occurrence is None and seen > 1 else "; ".join(expected)
    assert (after, report.outcome == "tracked") == (wanted, wanted != text)


def marked(*texts):
    return Document("docx", [Block(t, "here", marks=m) for t, m in map(marks.untagged, texts)], None)


def edited(text, quote, replacement):
    """The text, with its tags, after the replacement."""
    document = marked(text)
    block = document.blocks[0]
    kinds = [k for start, end, k in marks.stretches(len(block.text), block.marks) for _ in range(start, end)]
    characters = list(zip(block.text, kinds, strict=True))
    for edit in reversed(edits(document, anchor(document, [Query(quote)])[0], quote, replacement)):
        characters[edit.spans[0].start : edit.spans[0].end] = [(c, edit.marks) for c in edit.text]
    after = [marks.Mark(kind, n, n + 1) for n, (_, kinds) in enumerate(characters) for kind in kinds]
    return marks.tagged("".join(c for c, _ in characters), marks.merged_marks(after))


@pytest.mark.parametrize(
    ("text", "quote", "replacement", "after"),
    [
        ("$250<sup>2</sup> each", "250", "260", "$260<sup>2</sup> each"),
        ("$250<sup>2</sup> each", "$2502 each", "$2602 each", "$260<sup>2</sup> each"),
        ("$250<sup>2</sup> each", "$250<sup>2</sup>", "$260<sup>2</sup>", "$260<sup>2</sup> each"),
        ("$250<sup>2</sup> each", "$250<sup>2</sup>", "$252", "$252 each"),
        ("CO<sub>2</sub> levels", "CO", "SO", "SO<sub>2</sub> levels"),
        ("CO<sub>2</sub> levels", "CO2 levels", "SO2 emissions", "SO<sub>2</sub> emissions"),
        ("CO<sub>2</sub> levels", "CO<sub>2</sub>", "SO2", "SO<sub>2</sub> levels"),
        ("10<sup>6</sup> cells", "106", "107", "10<sup>7</sup> cells"),
        ("the 1<sup>st</sup> day", "1st", "2nd", "the 2<sup>nd</sup> day"),
        ("5 m<sup>2</sup> of land", "5 m2", "12 acres", "12 acres of land"),
        ("5 litres", "5 litres", "5 m<sup>3</sup>", "5 m<sup>3</sup>"),
        ("may ~~not~~ sublet", "may not sublet", "may not assign", "may ~~not~~ assign"),
        ("may ~~not~~ sublet", "may sublet", "must assign", "must ~~not~~ assign"),
        ("may ~~not~~ sublet", "may sublet", "may assign", "may ~~not~~ assign"),
        ("may ~~not~~ sublet", "may ~~not~~ sublet", "may ~~not~~ assign", "may ~~not~~ assign"),
        ("may ~~not~~ sublet", "may ~~not~~ sublet", "may not sublet", "may not sublet"),
        ("~~the~~ the fee", "the", "a", "~~the~~ a fee"),
        ("10<sup>6</sup> or 106", "106", "107", "10<sup>6</sup> or 107"),
        ("106 or 10<sup>6</sup>", "10<sup>6</sup>", "10<sup>7</sup>", "106 or 10<sup>7</sup>"),
    ],
)
def test_a_replacement_keeps_marks(text, quote, replacement, after):
    assert edited(text, quote, replacement) == after


def test_raised_digits_are_not_guessed():
    with pytest.raises(UnclearReplacement, match="<sup>"):
        edited("$250<sup>2</sup> each", "2502", "2600")


def test_the_text_view_shows_marks_and_tags_in_a_document_are_text():
    view = markdown.render(marked("may~~ not ~~pay ~~10<sup>6</sup>~~ CO<sub>2</sub>"))
    assert view == "[b1] may ~~not~~ pay ~~10<sup>6</sup>~~ CO<sub>2</sub>\n"
    texts, _ = replaced(["Type <sup>x</sup> here."], Finding("", "<sup>x</sup>", replacement="<sub>x</sub>"))
    assert texts == ["Type <sub>x</sub> here."]


def test_the_markup_of_the_text_view_is_never_written():
    cells = [Block(text, "table 1", cell=Cell(0, 1, n)) for n, text in enumerate(["Fee", "30 days"], 1)]
    document = Document("docx", [*cells, Block("Use it.", "clause 2.1", label="2.1")], None)

    def changes(quote, replacement):
        found = edits(document, anchor(document, [Query(quote)])[0], quote, replacement)
        return [(document.words(edit.spans), edit.text) for edit in found]

    assert changes("Fee | [b2] 30 days", "Fee | [b2] 45 days") == [("30", "45")]
    with pytest.raises(UnclearReplacement, match="automatic"):
        changes("2.1 Use it", "2.2 Use it")


def test_quotes_that_match_everywhere_are_verified_only_as_far_as_needed():
    document = marked("_" * 80_000)
    found = anchor(document, [Query("_" * length) for length in range(1, 401)])
    assert found == [[Span(0, 0, length)] for length in range(1, 401)]


def test_a_formula_is_a_quote_for_its_whole_cell():
    book = openpyxl.Workbook()
    book.active.append([2, 3, "=A1+B1", "=A1*B1", "=A1*B1"])
    calculated = {
        b"</f><v></v>": b"</f><v>5</v>",
        b"</f><v/>": b"</f><v>5</v>",
        b"</f><v />": b"</f><v>5</v>",
    }
    parts = parts_of(saved(book))
    for old, new in calculated.items():
        parts["xl/worksheets/sheet1.xml"] = parts["xl/worksheets/sheet1.xml"].replace(old, new)
    document = formats.read(zipped(parts))
    assert [block.text for block in document.blocks[2:]] == ["5"] * 3
    findings = [
        Finding("", "=A1+B1", replacement="=A1-B1"),
        Finding("", "=A1*B1", replacement="=A1/B1"),
        Finding("", "=A1*B1", replacement="=B1", block="E1"),
        Finding("", "A1*B1", replacement="A1"),
    ]
    copy = annotate(document, findings, "Audit", track=False)
    assert [one.outcome for one in copy.annotations] == ["changed", "ambiguous", "changed", "not_found"]
    assert "give its cell as `block`" in copy.annotations[3].reason
    assert [block.cell.formula for block in formats.read(copy.data).blocks[2:]] == ["=A1-B1", "=A1*B1", "=B1"]
