import pytest
from hypothesis import given
from hypothesis import strategies as st

from apostil.pipelines.document import Block, Cell, Document, Link, Mark, Part, Span, markdown
from apostil.pipelines.document.anchor import Query, anchor
from apostil.pipelines.document.word_diff import UnclearReplacement, edits

TEXT = "Fees [net] follow the price list of 2 May."
LINKED = Document(
    "docx",
    (Block(TEXT, "", marks=(Mark("struck", 28, 35),), links=(Link(22, 33, "https://a.example/x (1)"),)),),
    None,
)
ADDRESS = "https://a.example/x%20%281%29"


def table(*cells):
    return Document("docx", tuple(Block(text, "", Cell(0, *at, **span)) for text, at, span in cells), None)


def test_a_spanning_cell_is_written_in_each_of_its_places_under_one_id():
    document = table(
        ("Item", (1, 1), {"rows": 2}),
        ("Sales", (1, 2), {"columns": 2}),
        ("Note", (1, 4), {"rows": 2}),
        ("Q1", (2, 2), {}),
        ("Q2", (2, 3), {}),
        ("Bolt", (3, 1), {}),
        ("7", (3, 3), {}),
    )
    assert markdown.render(document).splitlines() == [
        "| [b1] Item | [b2] Sales | [b2] Sales | [b3] Note |",
        "|---|---|---|---|",
        "| [b1] Item | [b4] Q1 | [b5] Q2 | [b3] Note |",
        "| [b6] Bolt | | [b7] 7 | |",
    ]
    assert markdown.render(document, ids=False).count("Sales") == 1
    assert anchor(document, [Query("Sales", occurrence="all")]) == [[Span(1, 0, 5)]]


def test_a_cell_that_spans_very_many_places_does_not_swell_the_text():
    document = table(("x" * 5000, (1, 1), {"rows": 2000}), *(("y", (row, 2), {}) for row in range(1, 2001)))
    assert len(markdown.render(document)) < 60_000


def test_a_link_gives_its_address_unless_its_words_do():
    assert (
        markdown.render(LINKED) == f"[b1] Fees [net] follow the [price ~~list~~]({ADDRESS}) ~~of~~ 2 May.\n"
    )
    bare = Block("a@b.example", "", links=(Link(0, 11, "mailto:a@b.example"),))
    assert markdown.render(Document("docx", (bare,), None)) == "[b1] a@b.example\n"


WORDS = markdown.render(LINKED).split()


@given(st.integers(0, len(WORDS) - 2), st.integers(1, len(WORDS)))
def test_any_words_copied_with_a_links_markup_are_found(start, count):
    stop = max(start + count, 2)
    [spans] = anchor(LINKED, [Query(" ".join(WORDS[start:stop]))])
    assert LINKED.words(spans) == " ".join(TEXT.split()[max(start - 1, 0) : stop - 1])


def test_a_replacement_never_writes_a_links_markup():
    document = Document(
        "docx", (Block("See the price list.", "", links=(Link(8, 18, "https://a.example"),)),), None
    )
    whole, quote = [Span(0, 4, 18)], "the [price list](https://a.example)"
    assert [edit.text for edit in edits(document, whole, quote, quote.replace("price", "rate"))] == ["rate"]
    assert [edit.text for edit in edits(document, [Span(0, 4, 13)], "the [price", "the [rate")] == ["rate"]
    with pytest.raises(UnclearReplacement, match="address cannot be changed"):
        edits(document, whole, quote, quote.replace("a.example", "b.example"))


def test_furniture_that_says_nothing_new_is_shown_once():
    def page(number, printed):
        stories = {
            "Secret": "stamp",
            f"Words {number}": "body",
            f"{number}7": "line number",
            printed: "page number",
        }
        return [Block(text, "", story=story) for text, story in stories.items()]

    blocks = (*page(1, "1"), *page(2, "- 2 -"), *page(3, "A-1"))
    document = Document("pdf", blocks, None, tuple(Part("page", str(n + 1), 4 * n) for n in range(3)))
    assert markdown.render(document).strip().split("\n\n") == [
        *(
            "<!-- page 1 -->",
            "[b1] (stamp) Secret",
            "[b2] Words 1",
            "[b3] (line number) 17",
            "[b4] (page number) 1",
        ),
        *("<!-- page 2 -->", "[b6] Words 2"),
        *("<!-- page 3 -->", "[b10] Words 3", "[b12] (page number) A-1"),
    ]


def test_a_quote_over_a_page_end_is_found_with_its_furniture_or_without():
    stories = [("Secret", "stamp"), ("It no longer", "body"), ("Secret", "stamp"), ("publishes it.", "body")]
    blocks = tuple(Block(text, "", story=story) for text, story in stories)
    document = Document("pdf", blocks, None, (Part("page", "1", 0), Part("page", "2", 2)))
    quotes = ["longer publishes", "longer Secret publishes", "longer <!-- page 2 --> [b4] publishes"]
    found = anchor(document, [Query(quote) for quote in quotes])
    assert [(spans[0], spans[-1]) for spans in found] == [(Span(1, 6, 12), Span(3, 0, 9))] * 3
