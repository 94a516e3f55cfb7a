import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from apostil.pipelines.document import Block, Cell, Document, Part, Span, markdown
from apostil.pipelines.document.anchor import Query, anchor
from apostil.pipelines.document.word_diff import edits


def document(*blocks, parts=()):
    blocks = [Block(b, f"paragraph {n}") if isinstance(b, str) else b for n, b in enumerate(blocks, 1)]
    return Document("docx", tuple(blocks), None, tuple(parts))


def find(doc, quote, **where):
    return list(anchor(doc, [Query(quote, **where)])[0])


@pytest.mark.parametrize(
    ("text", "quote", "words"),
    [
        ("the “Supplier’s” fee", '"Supplier\'s"', "“Supplier’s”"),
        ("net\tof\u00a0tax", "net of tax", "net\tof\u00a0tax"),
        ("the ﬁnal oﬀer", "final offer", "ﬁnal oﬀer"),
        ("this agree\u00adment is", "agreement", "agree\u00adment"),
        ("this agree-\nment is", "agreement", "agree-\nment"),
        ("a well\u00adknown mark", "well-known", "well\u00adknown"),
        ("a well-\nknown mark", "well-known", "well-\nknown"),
        ("this agreement is", "agree- ment", "agreement"),
        ("cafe\u0301 noir", "café", "cafe\u0301"),
        ("5 or -5 or 5-", "-5", "-5"),
        ("pages 3–7", "3-7", "3–7"),
        ("into it, in to it", "in to", "in to"),
        ("first item", "- first", "first"),
        ("a – x, b - x", "- x", "- x"),
        ("a — b", "—", "—"),
        ("concatenate", "cate", "cate"),
    ],
)
def test_a_quote_matches_however_it_was_typed(text, quote, words):
    doc = document(text)
    assert doc.words(find(doc, quote)) == words


@pytest.mark.parametrize(
    ("text", "quote"), [("resign", "re-sign"), ("owes 5", "-5"), ("café", "cafe"), ("x", " ")]
)
def test_other_words_do_not_match(text, quote):
    assert find(document(text), quote) == []


def test_the_body_comes_first_then_occurrence_and_block_decide():
    doc = document(Block("the fee", "header", story="header"), "the fee, the fee", "and the fee")
    assert find(doc, "the fee") == [Span(1, 0, 7)]
    assert find(doc, "the fee", occurrence=3) == [Span(2, 4, 11)]
    assert find(doc, "the fee", occurrence=4) == [Span(0, 0, 7)]
    assert find(doc, "the fee", occurrence=5) == []
    assert find(doc, "the fee", block="b3") == find(doc, "the fee", block="Paragraph 3") == [Span(2, 4, 11)]
    assert find(doc, "the fee", block="b2", occurrence=2) == [Span(1, 9, 16)]
    assert find(doc, "the fee", block="b9") == []


def test_a_quote_runs_over_a_paragraph_end_and_an_empty_paragraph():
    doc = document("ends here.", "", "Starts again")
    assert find(doc, "here. Starts") == [Span(0, 5, 10), Span(2, 0, 6)]


def test_a_cell_is_not_made_of_its_neighbours():
    cells = [Block(text, "S", cell=Cell(0, 1, n)) for n, text in enumerate(["1", "2", "12"], 1)]
    assert find(document(*cells), "12") == [Span(2, 0, 2)]


VIEWED = document(
    Block("Fees", "clause 18", heading=1, label="18"),
    Block("The Supplier pays.", "clause 18.1", label="18.1", depth=2),
    Block("a|b", "table 1", cell=Cell(0, 1, 1)),
    Block("two\nlines", "table 1", cell=Cell(0, 1, 3)),
    Block("last", "table 1", cell=Cell(0, 2, 2)),
    Block("secret", "clause 18.1", hidden=True),
    parts=[Part("page", "1", 0)],
)


def test_the_text_view():
    assert markdown.render(VIEWED) == (
        "<!-- page 1 -->\n\n# [b1] 18 Fees\n\n  [b2] 18.1 The Supplier pays.\n\n"
        "| [b3] a｜b | | [b4] two lines |\n|---|---|---|\n| | [b5] last | |\n\n[b6] (hidden) secret\n"
    )


@pytest.mark.parametrize("ids", [True, False])
def test_any_line_of_the_text_view_anchors(ids):
    lines = [
        line for line in markdown.render(VIEWED, ids=ids).splitlines()[1:] if any(map(str.isalpha, line))
    ]
    found = [VIEWED.words(find(VIEWED, line)) for line in lines]
    assert found == ["Fees", "The Supplier pays.", "a|b\ntwo\nlines", "last", "secret"]


def test_a_sparse_sheet_is_not_padded():
    cells = [Block("x", f"S!{n}", cell=Cell(0, n, n)) for n in range(1, 2000)]
    assert len(markdown.render(document(*cells, parts=[Part("sheet", "S", 0)]))) < 50 * len(cells)


@given(st.lists(st.text(min_size=1, max_size=30), min_size=1, max_size=4), st.data())
def test_any_stretch_of_any_text_is_found(texts, data):
    doc = document(*texts)
    index = data.draw(st.integers(0, len(texts) - 1))
    start = data.draw(st.integers(0, len(texts[index]) - 1))
    quote = texts[index][start : data.draw(st.integers(start + 1, len(texts[index])))]
    assume(
        quote[0].isalnum()
        and quote[-1].isalnum()
        and not any("\u0300" <= c <= "\u036f" for c in texts[index])
    )
    assert find(doc, quote, block=f"b{index + 1}")[0].block == index


@given(st.lists(st.sampled_from(["the", "fee", "is", "due", "ﬁne", "é"]), min_size=1, max_size=30), st.data())
def test_each_occurrence_is_the_one_asked_for(words, data):
    index = data.draw(st.integers(0, len(words) - 1))
    start = len(" ".join([*words[:index], ""]))
    occurrence = words[: index + 1].count(words[index])
    assert find(document(" ".join(words)), words[index], occurrence=occurrence) == [
        Span(0, start, start + len(words[index]))
    ]


def changes(doc, quote, replacement):
    return [(doc.words(edit.spans), edit.text) for edit in edits(doc, find(doc, quote), quote, replacement)]


def test_a_replacement_is_cut_down_to_the_words_that_differ():
    doc = document(Block("Use the Buyer’s best endeavours to pay 1,000.", "clause 2", label="2.1"))
    assert changes(doc, "best endeavours", "reasonable endeavours") == [("best", "reasonable")]
    assert changes(doc, "Buyer's best", "Buyer's own best") in ([("", "own ")], [("", " own")])
    assert changes(doc, "[b1] 2.1 Use the", "[b1] 2.1 Make the") == [("Use", "Make")]
    assert changes(doc, "best ", "") == [("best ", "")]
    assert changes(doc, " Use ", " Make ") == [("Use", "Make")]
    assert changes(doc, "pay 1,000", "pay 1,500") == [("1,000", "1,500")]
    assert changes(doc, "best endeavours", "every effort") == [("best endeavours", "every effort")]


@given(st.text("ab .,", min_size=1, max_size=30), st.text("ab .,", max_size=30))
def test_the_edits_give_the_replacement(old, new):
    text = old
    for edit in reversed(edits(document(old), [Span(0, 0, len(old))], old, new)):
        text = text[: edit.spans[0].start] + edit.text + text[edit.spans[0].end :]
    assert text == new


def test_a_cell_that_has_all_of_a_quote_comes_before_two_that_share_it():
    texts = ["net price", "per unit", "price per day"]
    doc = document(*(Block(text, "table 1", cell=Cell(0, 1, n)) for n, text in enumerate(texts, 1)))
    assert find(doc, "price per") == [Span(2, 0, 9)]
    assert find(doc, "price per unit") == [Span(0, 4, 9), Span(1, 0, 8)]
