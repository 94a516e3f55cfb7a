from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apostil.pipelines import formats
from apostil.pipelines.apply import apply
from apostil.pipelines.document import Span
from apostil.pipelines.document.changes import AddComment, Replace
from apostil.pipelines.document.comment_text import NewComment
from apostil.pipelines.document.word_diff import edits
from apostil.pipelines.finding import Finding
from apostil.pipelines.formats.protocol import WriteOptions
from tests.pipelines.formats.odf import build
from tests.pipelines.formats.odf.build import cell, field, link, odt, p, row, sheet, span
from tests.pipelines.formats.odf.copies import Reading, annotated, commented, comments, part, texts

LEAVES = st.one_of(
    st.text("abé🙂 \n", min_size=1, max_size=6),
    st.sampled_from(
        [
            "<text:s/>",
            '<text:s text:c="3"/>',
            "<text:tab/>",
            "<text:line-break/>",
            '<text:bookmark text:name="m"/>',
        ]
    ),
)
RUNS = st.recursive(
    st.lists(LEAVES, max_size=3).map("".join),
    lambda inner: st.lists(inner | inner.map(span) | inner.map(lambda x: span(x, "Other")), max_size=4).map(
        "".join
    ),
    max_leaves=8,
)
DOCUMENTS = (
    st.lists(st.tuples(RUNS, RUNS).map(lambda pair: p("x".join(pair))), min_size=1, max_size=3)
    .map("".join)
    .map(odt)
)


def places(document):
    return [(n, at) for n, block in enumerate(document.blocks) for at in range(len(block.text))]


def spans_over(document, first, last):
    return [
        Span(
            n, first[1] if n == first[0] else 0, last[1] + 1 if n == last[0] else len(document.blocks[n].text)
        )
        for n in range(first[0], last[0] + 1)
    ]


def trimmed(text):
    return "\n".join(line.rstrip(" ") for line in text.split("\n"))


@settings(max_examples=200)
@given(DOCUMENTS, st.data())
def test_any_ranges_leave_text_and_formatting_alone(data, draws):
    document = formats.read(data)
    ends = st.lists(st.sampled_from(places(document)), min_size=2, max_size=2).map(sorted)
    ranges = [spans_over(document, *pair) for pair in draws.draw(st.lists(ends, min_size=1, max_size=5))]
    notes = [
        AddComment(tuple(spans), NewComment(f"n{n}", document.words(spans))) for n, spans in enumerate(ranges)
    ]
    copy = apply(document, notes).data
    reading = Reading(copy)
    assert reading.characters == Reading(data).characters
    assert {key: trimmed(words) for key, words in reading.comments.items()} == {
        n.comment.text: trimmed(n.comment.words) for n in notes
    }
    assert all(reading.comments[n.comment.text] == n.comment.words for n in notes if len(n.spans) == 1)


@settings(max_examples=200)
@given(DOCUMENTS, st.data())
def test_any_replacements_can_be_accepted_or_rejected(data, draws):
    document = formats.read(data)
    everywhere = places(document)
    cuts = sorted(draws.draw(st.sets(st.integers(0, len(everywhere)), min_size=2, max_size=4)))
    notes = []
    for start, end in pairwise(cuts):
        spans = spans_over(document, everywhere[start], everywhere[end - 1])
        words, new = document.words(spans), draws.draw(st.text("ax \t", max_size=5))
        notes.append(
            Replace(tuple(spans), new, tuple(edits(document, spans, words, new)), NewComment(f"n{start}"))
        )
    expected = "\n".join(block.text for block in document.blocks)
    starts = [sum(len(block.text) + 1 for block in document.blocks[:n]) for n in range(len(document.blocks))]
    for edit in reversed([edit for note in notes for edit in note.edits]):
        first, last = edit.spans[0], edit.spans[-1]
        expected = (
            expected[: starts[first.block] + first.start]
            + edit.text
            + expected[starts[last.block] + last.end :]
        )
    copy = formats.write(document, notes, WriteOptions("Legal")).data
    assert Reading(copy, accept=False).characters == Reading(data).characters
    assert trimmed(Reading(copy).text) == trimmed(expected)
    assert len(Reading(copy).comments) == len(notes)
    assert len(formats.read(copy).blocks) == len(document.blocks)


@pytest.mark.parametrize(
    ("quote", "covered"),
    [
        ("uppl", "uppl"),
        ("The Supplier follows", "The Supplier follows"),
        ("follows clause 18 and the", "follows clause 18 and the"),
        ("follows clause", "follows clause 18"),
        ("in thirty days", "in thirty days"),
        ("euros; without", "euros;\nwithout"),
        ("Calendar", "Calendar"),
        ("Support", "Support"),
        ("Sign here", "Sign here"),
        ("pays by", "pays by"),
    ],
)
def test_a_comment_covers_its_quote(quote, covered):
    original = build.rich_odt()
    reading = Reading(commented(original, quote))
    assert reading.comments == {f"On {quote}": covered, "Which bank?": "by transfer"}
    assert reading.characters == Reading(original).characters


@pytest.mark.parametrize(
    ("quote", "wording"),
    [
        ("Confidential", "In the header, “Confidential”: Look."),
        ("Stamp", "In the text box, “Stamp”: Look."),
        ("Which bank", "In the comment by Finance, “Which bank”: Look."),
        ("Item Fee", "“Item Fee”: Look."),
    ],
)
def test_a_comment_that_cannot_cover_its_words_quotes_them(quote, wording):
    copy = annotated(build.rich_odt(), Finding("Look.", quote)).data
    assert wording in Reading(copy).comments
    assert part(copy, "styles.xml") == part(build.rich_odt(), "styles.xml")


def test_a_frame_that_is_a_drawing_takes_no_comment():
    shape = '<style:style style:name="gr1" style:family="graphic"/>'
    data = odt(p("a" + build.frame(p("boxed"), attributes='draw:style-name="gr1"')), automatic=shape)
    assert Reading(commented(data, "boxed")).comments == {"In the text box, “boxed”: On boxed": None}


def test_a_comment_on_hidden_text_is_named():
    result = annotated(build.rich_odt(), Finding("Remove.", "Ask first"))
    assert Reading(result.data).comments["Remove."] == "Ask first"
    assert any("hidden text (1)" in warning for warning in result.warnings)


def test_the_same_comment_on_other_words_is_new():
    once = annotated(odt(p("one two three")), Finding("Vague.", "one two")).data
    assert annotated(once, Finding("Vague.", "two three")).data == once
    assert comments(annotated(once, Finding("Vague.", "three")).data) == ["Vague."] * 2


def test_only_the_word_that_differs_is_tracked():
    data = odt(p(f"Use {span('best')} endeavours now."))
    finding = Finding("House style.", "Use best endeavours", replacement="Use all endeavours")
    copy = annotated(data, finding).data
    assert Reading(copy).comments == {"House style.": "Use all endeavours"}
    assert Reading(copy, accept=False).characters == Reading(data).characters
    assert '<text:p><text:span text:style-name="Bold">best</text:span></text:p></text:deletion>' in part(copy)
    assert 'text:track-changes="false"' in part(copy)
    assert annotated(copy, finding).data == copy


def test_recording_that_was_on_stays_on():
    data = odt("<text:tracked-changes/>" + p(link("old words")))
    copy = annotated(data, Finding("c", "old", replacement="new")).data
    assert texts(copy) == ["new words"]
    assert "track-changes" not in part(copy)


@pytest.mark.parametrize(
    "body",
    [
        p(f"see {field('old')} words"),
        sheet("T", row(cell("see old words", 'table:formula="ooow:1"'))),
        sheet("T", row(cell("see old words", 'table:number-columns-repeated="2"'))),
        f'<text:section text:name="S" text:protected="true">{p("see old words")}</text:section>',
    ],
)
def test_an_unsafe_change_is_only_suggested(body):
    copy = annotated(odt(body), Finding("c", "see old words", replacement="see new words")).data
    assert texts(copy) == texts(odt(body))
    assert comments(copy)[0].endswith("Suggested: “see new words”")
