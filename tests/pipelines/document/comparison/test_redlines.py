"""What holds for the redline of any two Word files, or any two ODT files."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from apostil.pipelines import apply, compare, read
from apostil.pipelines.document.changes import Accept, Reject
from tests.pipelines.formats.docx import build as docx
from tests.pipelines.formats.odf import build as odf

WORDS = ["the", "Buyer", "shall", "not", "pay", "30", "1.5", "days.", "within", "notice,", "(a)", "Seller’s"]
TEXT = st.lists(st.sampled_from(WORDS), max_size=10).map(" ".join)
SHORT, LONG = "Seller’s pay days. 30 shall", "pay the Buyer within Seller’s Buyer days. pay pay days."
ROW = st.tuples(TEXT, TEXT)
BLOCK = st.one_of(TEXT, TEXT, TEXT, st.lists(ROW, min_size=1, max_size=3))  # a paragraph or a table


@st.composite
def versions(draw):
    old = draw(st.lists(BLOCK, min_size=1, max_size=7))
    new = list(old)
    for _ in range(draw(st.integers(0, 4))):
        at = draw(st.integers(0, len(new) - 1))
        block, action = new[at], draw(st.sampled_from(["insert", "delete", "move", "change", "split"]))
        cut = draw(st.integers(0, len(block)))
        if action == "insert":
            new.insert(at, draw(BLOCK))
        elif action == "delete" and len(new) > 1:
            del new[at]
        elif action == "move":
            new.insert(draw(st.integers(0, len(new) - 1)), new.pop(at))
        elif action == "split" and isinstance(block, str):
            new[at : at + 1] = block[:cut].strip(), block[cut:].strip()
        elif isinstance(block, str):
            new[at] = " ".join((block[:cut] + draw(TEXT) + block[cut + 3 :]).split())
        else:
            new[at] = [*block[:cut], draw(ROW), *block[cut + draw(st.integers(0, 1)) :]]
    return old, new


def word(blocks):
    table = lambda rows: docx.table(*(docx.row(*row) for row in rows)) + docx.p("After the table.")  # noqa: E731
    return docx.word(*(docx.p(block) if isinstance(block, str) else table(block) for block in blocks))


def odt(blocks):
    def table(rows):
        cells = (odf.row(*(odf.cell(text) for text in row)) for row in rows)
        return odf.sheet("Table", *cells) + odf.p("After the table.")

    return odf.odt("".join(odf.p(block) if isinstance(block, str) else table(block) for block in blocks))


def wording(document):
    return [(block.text, bool(block.cell)) for block in document.blocks if block.text]


def settled(document, how):
    ids = tuple(revision.id for revision in document.revisions)
    return read(apply(document, [how(ids)]).data) if ids else document


@pytest.mark.parametrize("build", [word, odt])
@settings(max_examples=40)
@given(pair=versions())
@example(pair=([SHORT, SHORT, SHORT, LONG], [SHORT, LONG, SHORT[:14], SHORT[14:], LONG, SHORT]))
@example(pair=(["", "", [("", "")]], ["", ""]))
@example(pair=(["", "", ""], ["", ""]))
@example(pair=([[("", "the")], "the"], ["the the"]))
def test_a_redline_accepts_to_the_new_version_and_rejects_to_the_old(build, pair):
    old, new = (read(build(blocks)) for blocks in pair)
    compared = compare(old, new)
    redline = read(compared.data)
    assert compared.is_redline
    assert wording(settled(redline, Accept)) == wording(new)
    assert wording(settled(redline, Reject)) == wording(old)
    assert bool(compared.differences) == (pair[0] != pair[1]) or wording(old) == wording(new)
    assert compare(new, new).differences == []
    # The redline shows every difference, so none is untracked in it.
    assert [
        one for one in compare(old, redline).differences if not one.tracked and one.kind != "formatted"
    ] == []


def test_formatting_is_listed_from_the_redline():
    old, new = (read(docx.word(docx.p("Pay ", docx.run("at once", style), "."))) for style in ("", "<w:b/>"))
    assert [(one.kind, one.new, one.block) for one in compare(old, new).differences] == [
        ("formatted", "at once", "b1")
    ]
