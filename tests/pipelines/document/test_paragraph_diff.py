"""A replacement that holds or crosses paragraph ends."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apostil.pipelines.document import Block, Cell, Document, Span, Table
from apostil.pipelines.document.anchor import Query, anchor
from apostil.pipelines.document.word_diff import edits


def redline(blocks, quote, replacement, spans=None):
    """The text with [-deleted-] and {+inserted+} words, and a ¶ for each paragraph's end."""
    blocks = [Block(block, "here") if isinstance(block, str) else block for block in blocks]
    document = Document("docx", tuple(blocks), None, tables=(Table("table 1"),))
    starts = [sum(len(block.text) + 1 for block in blocks[:n]) for n in range(len(blocks))]
    text, pieces, done = "\n".join(block.text for block in blocks), [], 0
    for edit in edits(document, spans or anchor(document, [Query(quote)])[0], quote, replacement):
        first, last = edit.spans[0], edit.spans[-1]
        start, end = starts[first.block] + first.start, starts[last.block] + last.end
        assert done <= start
        pieces += [
            text[done:start],
            f"[-{text[start:end]}-]" * (start < end),
            f"{{+{edit.text}+}}" * bool(edit.text),
        ]
        done = end
    return "".join([*pieces, text[done:]]).replace("\n", "¶")


@pytest.mark.parametrize(
    ("blocks", "quote", "replacement", "marked"),
    [
        (["Pay now.", "End."], "Pay now.", "Pay now.\nNo set-off.", "Pay now.{+¶No set-off.+}¶End."),
        (["Pay now.", "End."], "Pay now.", "Pay now.\n\nNo set-off.\n", "Pay now.{+¶No set-off.+}¶End."),
        (["Pay now."], "Pay now.", "First this.\nPay now.", "{+First this.¶+}Pay now."),
        (
            ["Pay it all now."],
            "it all now.",
            "it all soon.\nOr not.",
            "Pay it all [-now-]{+soon+}.{+¶Or not.+}",
        ),
        (["One. Two."], "One. Two.", "One.\nTwo.", "One.[- -]{+¶+}Two."),
        (["It’s one. Two."], "It's one. Two.", "It's one.\nTwo.", "It’s one.[- -]{+¶+}Two."),
        (["One.", "Two."], "One.\nTwo.", "One. Two.", "One.[-¶-]{+ +}Two."),
        (["One.", "Two."], "One.\n\n[b2] Two.", "One. Two.", "One.[-¶-]{+ +}Two."),
        (["One.", "Two."], "One. Two.", "Three. Four.", "[-One-]{+Three+}.¶[-Two-]{+Four+}."),
        (["One.", "Two."], "One. Two.", "One.\nTwo.", "One.¶Two."),
        (["One", "Two three"], "One Two three", "One three", "One¶[-Two -]three"),
        (["One two", "Three"], "One two Three", "One Three", "One[- two-]¶Three"),
        (["A is.", "B is.", "C is."], "A is.\nB is.\nC is.", "A is.\nC is.", "A is.¶[-B is.¶-]C is."),
        (["A is.", "B is."], "A is.\nB is.", "A is.", "A is.[-¶B is.-]"),
        (["One.", "", "Two."], "One.\n\nTwo.", "Three.\n\nTwo.", "[-One-]{+Three+}.¶¶Two."),
        (["One two three"], "One two\nthree", "One two\nfour", "One two [-three-]{+four+}"),
    ],
)
def test_paragraphs_come_and_go_whole(blocks, quote, replacement, marked):
    assert redline(blocks, quote, replacement) == marked


def test_numbers_from_the_text_view_are_not_typed_into_the_paragraphs():
    blocks = [Block("Pay.", "", label="2.1"), Block("Deliver.", "", label="2.2")]
    marked = redline(blocks, "2.1 Pay.\n\n[b2] 2.2 Deliver.", "2.1 Pay.\n\n2.2 Insure.\n\n2.3 Deliver.")
    assert marked == "Pay.{+¶Insure.+}¶Deliver."
    assert redline(blocks, "Pay.", "Pay.\n1.5 million is due.") == "Pay.{+¶1.5 million is due.+}¶Deliver."


def test_the_paragraphs_of_a_cell_are_parted_as_the_text_view_shows():
    blocks = [Block(text, "", Cell(0, 1, 1)) for text in ("One", "Two")]
    assert redline(blocks, "One<br>Two", "One<br>Three") == "One¶[-Two-]{+Three+}"


LINES = st.lists(
    st.lists(st.sampled_from(["a", "b", "cc", "d."]), min_size=1, max_size=4).map(" ".join),
    min_size=1,
    max_size=5,
)


@given(LINES, LINES)
def test_accepting_gives_the_new_text(old, new):
    spans = [Span(n, 0, len(text)) for n, text in enumerate(old)]
    marked = redline(old, "\n".join(old), "\n".join(new), spans)
    accepted = "".join(piece.rpartition("-]")[2] for piece in marked.split("[-"))
    assert accepted.replace("{+", "").replace("+}", "") == "¶".join(new)
