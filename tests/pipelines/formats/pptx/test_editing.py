import io

import pptx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.apply import apply
from apostil.pipelines.document import Span
from apostil.pipelines.document.changes import Delete, Edit, Insert, Replace, Run
from apostil.pipelines.edit_request import EditRequest
from apostil.pipelines.finding import Finding
from tests.pipelines.formats.marked import marked
from tests.pipelines.formats.pptx import build
from tests.pipelines.formats.pptx.build import add_box, blank, run, select, set_paragraphs
from tests.support.needs import libreoffice
from tests.support.open_xml_sdk import new_complaints


def edited(deck, *asked):
    """From findings, edits and (quote, replacement) pairs."""
    data = deck if isinstance(deck, bytes) else build.saved(deck)
    findings = [Finding("", one[0], replacement=one[1]) if isinstance(one, tuple) else one for one in asked]
    edits = [one for one in findings if isinstance(one, EditRequest)]
    findings = [one for one in findings if isinstance(one, Finding)]
    return annotate(formats.read(data), findings, "Legal", edits=edits, track=False)


def texts(copy):
    return [marked(block) for block in formats.read(copy.data).blocks]


def shape_of(copy):
    return pptx.Presentation(io.BytesIO(copy.data)).slides[0].shapes[0]


def styled(text, attributes):
    return f"<a:r><a:rPr {attributes}/><a:t>{text}</a:t></a:r>"


def with_paragraphs(*contents):
    deck, slide = blank()
    set_paragraphs(add_box(slide, ""), *contents)
    return deck


def test_new_words_look_like_the_old_and_only_their_slide_changes():
    data = build.saved(
        with_paragraphs(run("Costs ") + styled("fel sharply", 'b="1" err="1"') + run(" in May"))
    )
    copy = edited(data, ("fel", "fell"), ("May", "May 2026"))
    runs = shape_of(copy).text_frame.paragraphs[0].runs
    assert [(one.text, one.font.bold) for one in runs] == [
        ("Costs ", None),
        ("fell sharply", True),
        (" in May 2026", None),
    ]
    assert [entry.outcome for entry in copy.annotations] == ["changed"] * 2
    before, after = build.parts(data), build.parts(copy.data)
    assert [name for name in after if after[name] != before.get(name)] == ["ppt/slides/slide1.xml"]
    assert b"err=" not in after["ppt/slides/slide1.xml"]


def test_marks_stay_where_they_are_and_can_be_typed():
    deck = with_paragraphs(
        run("$250") + styled("2", 'baseline="30000"') + run(" for CO") + styled("2", 'baseline="-25000"'),
        run("5 m2"),
    )
    copy = edited(deck, ("$250", "$260"), ("CO<sub>2</sub>", "SO<sub>2</sub> gas"), ("m2", "m<sup>2</sup>"))
    assert texts(copy) == ["$260^2^ for SO_2_ gas", "5 m^2^"]


def test_words_beside_a_link_stay_out_of_it_and_a_stale_address_is_named():
    deck, slide = blank()
    add_box(slide, "example.com").text_frame.paragraphs[0].runs[0].hyperlink.address = "https://example.com"
    (block,) = formats.read(edited(deck, ("example.com", "example.com today")).data).blocks
    assert (block.text, block.links[0].end) == ("example.com today", 11)
    assert (
        "still link to https://example.com"
        in edited(deck, ("example.com", "example.org")).annotations[0].reason
    )


def test_paragraphs_are_joined_split_inserted_and_deleted():
    second = '<a:pPr lvl="1"/>'
    deck = with_paragraphs(
        run("One a"), "", run("Two b"), second + styled("Three c", 'sz="1200"'), run("Four")
    )
    copy = edited(
        deck,
        ("a Two", "and"),
        ("Three c", "Three\nc"),
        EditRequest("insert", after="b4", text="New **bold**"),
        EditRequest("delete", block="b5"),
    )
    found = shape_of(copy).text_frame.paragraphs
    assert [(p.text, p.level) for p in found] == [("One and b", 0), ("Three", 1), ("c", 1), ("New bold", 1)]
    assert [(one.font.size.pt, one.font.bold) for one in found[-1].runs] == [(12, None), (12, True)]


def test_an_empty_placeholder_is_filled_and_an_emptied_shape_keeps_its_block():
    deck = pptx.Presentation()
    build.add_slide(deck, "Title", "")
    assert texts(edited(deck, EditRequest("insert", after="b2", text="A\nB"))) == ["Title", "A", "B"]
    assert texts(edited(deck, Finding(block="b2", replacement="A"))) == ["Title", "A"]
    assert texts(edited(with_paragraphs(run("Gone")), EditRequest("delete", block="b1"))) == [""]


def test_notes_cells_diagrams_titles_and_descriptions_are_edited():
    deck = pptx.Presentation(io.BytesIO(build.rich_pptx()))
    build.add_picture(deck.slides[0], "A grpah")
    pairs = {"Pause": "Stop", "Ahead": "Short", "Draft": "Write", "by region": "by area", "grpah": "graph"}
    copy = edited(deck, *pairs.items())
    assert [entry.outcome for entry in copy.annotations] == ["changed"] * 5
    assert {"Stop for questions", "Short of plan", "Write", "Sales by area", "A graph"} <= set(texts(copy))
    assert sorted(select(copy.data, "ppt/diagrams/drawing", "//a:t/text()")) == ["Plan", "Ship", "Write"]


def test_a_footer_changes_on_every_slide_that_repeats_it():
    deck, first = blank()
    for slide in (first, deck.slides.add_slide(first.slide_layout)):
        build.add_placeholder(slide, "ftr", run("Confidental"))
    copy = edited(deck, ("Confidental", "Confidential"))
    assert select(copy.data, "ppt/slides/slide", "//a:t/text()") == ["Confidential"] * 2


FIELD = '<a:fld id="{00000000-0000-0000-0000-000000000001}" type="datetime"><a:t>5 May 2026</a:t></a:fld>'
EQUATION = "<a14:m><m:oMath><m:r><m:t>x + y</m:t></m:r></m:oMath></a14:m>"


@pytest.mark.parametrize(
    ("quote", "reason"),
    [("May", "field"), ("x", "equation"), ("end Other", "several shapes"), ("North", "its workbook")],
)
def test_what_cannot_be_changed_exactly_is_suggested_and_the_rest_is_made(quote, reason):
    deck = with_paragraphs(run("Due ") + FIELD, run("So ") + EQUATION + run(" end"))
    add_box(deck.slides[0], "Other", top=2)
    build.add_chart(deck.slides[0], "Share")
    copy = edited(deck, (quote, "new"), ("Due", "By"), ("So", "Thus"))
    assert [entry.outcome for entry in copy.annotations] == ["suggested", "changed", "changed"]
    assert reason in copy.annotations[0].reason
    assert texts(copy)[:2] == ["By 5 May 2026", "Thus x + y end"]


def test_a_deck_with_a_password_to_modify_is_not_changed():
    deck = with_paragraphs(run("Old"))
    deck.element.append(build.xml("<p:modifyVerifier/>"))
    copy = edited(deck, ("Old", "New"), EditRequest("insert", after="b1", text="More"))
    assert (texts(copy), copy.annotations[0].outcome, copy.edits[0].outcome) == (
        ["Old"],
        "suggested",
        "refused",
    )


def test_an_animation_stays_on_its_paragraph():
    deck = with_paragraphs(run("One"), run("Two"))
    target = '<p:spTgt spid="2"><p:txEl><p:pRg st="1" end="1"/></p:txEl></p:spTgt>'
    deck.slides[0].element.append(build.xml(f"<p:timing>{target}</p:timing>"))
    copy = edited(deck, EditRequest("insert", before="b1", text="A\nB"), EditRequest("delete", block="b2"))
    assert [entry.outcome for entry in copy.edits] == ["changed", "refused"]
    assert select(copy.data, "ppt/slides/slide1", "//p:pRg/@*") == ["3", "3"]


def table_deck():
    deck, slide = blank()
    table = build.add_table(slide, [["Region", "City"], ["North", "Leeds"], ["", "York"], ["South", "Bath"]])
    table.cell(1, 0).merge(table.cell(2, 0))
    return deck


def grid(copy):
    rows = shape_of(copy).table.rows
    return [
        ["^" if cell.is_spanned else f"{cell.text}{cell._tc.get('rowSpan', '')}" for cell in row.cells]
        for row in rows
    ]


def test_rows_come_and_go_and_merged_cells_follow():
    copy = edited(
        table_deck(),
        EditRequest("insert", after="b4", cells=["", "Hull"]),
        EditRequest("delete", block="b4", row=True),
        EditRequest("insert", after="b7", cells=["West"]),
        EditRequest("insert", after="b7", cells=["a", "b", "c"]),
        EditRequest("insert", before="b5", cells=["East", "Ely"]),
    )
    assert [entry.outcome for entry in copy.edits] == ["changed"] * 3 + ["refused"] * 2
    assert grid(copy) == [
        ["Region", "City"],
        ["North2", "Hull"],
        ["^", "York"],
        ["South", "Bath"],
        ["West", ""],
    ]
    assert shape_of(copy).height == sum(row.height for row in shape_of(copy).table.rows)


def test_a_table_goes_with_its_last_row():
    copy = edited(table_deck(), EditRequest("delete", block="b1", through="b7", row=True, comment="Out."))
    assert (texts(copy), len(formats.read(copy.data).comments)) == ([], 1)


def test_modern_comments_stay_on_their_words():
    first = annotate(formats.read(build.rich_pptx(modern=True)), [Finding("How far?", "fell")], "Tax").data
    document = formats.read(
        edited(first, Finding("Too vague.", "rose sharply", replacement="rose by 4.5% 🙂")).data
    )
    assert [(comment.text, document.words(comment.spans)) for comment in document.comments[2:]] == [
        ("“rose by 4.5% 🙂”: Too vague.", "rose by 4.5% 🙂"),
        ("“fell”: How far?", "fell"),
    ]
    assert all(thread.words.whole_length == 35 for thread in document.source.slides[0].threads[1:])


LETTERS = st.text("abé<&🙂ש", min_size=1, max_size=4)


@given(st.lists(st.lists(LETTERS, min_size=1, max_size=3), min_size=1, max_size=5), st.data())
def test_any_edits_give_their_text_and_kept_letters_keep_their_font(paragraphs, data):
    deck, slide = blank()
    frame = add_box(slide, "").text_frame
    letters = []  # each with its size; None for a new one
    for number, runs in enumerate(paragraphs):
        paragraph = frame.add_paragraph() if number else frame.paragraphs[0]
        for size, text in enumerate(runs, 10):
            (added := paragraph.add_run()).text, added.font.size = text, pptx.util.Pt(size)
            letters += [(letter, size) for letter in text]
        letters.append(("\n", None))
    points = [(n, at) for n, runs in enumerate(paragraphs) for at in range(len("".join(runs)) + 1)]
    cuts = sorted(data.draw(st.lists(st.integers(0, len(points) - 1), max_size=6, unique=True)))
    changes = []
    for start, end in reversed(list(zip(cuts[::2], cuts[1::2], strict=False))):
        end = data.draw(st.sampled_from([start, end]))
        text = data.draw(st.text("xy\n", min_size=start == end, max_size=3))
        blocks = range(points[start][0], points[end][0] + 1)
        inside = [[at for n, at in points[start : end + 1] if n == block] for block in blocks]
        spans = tuple(Span(block, ats[0], ats[-1]) for block, ats in zip(blocks, inside, strict=True))
        changes.append(Replace(spans, text, (Edit(spans, text),)))
        letters[start:end] = [(letter, None) for letter in text]
    copy = apply(formats.read(build.saved(deck)), changes, track=False)

    assert {outcome.kind for outcome in copy.outcomes} <= {"changed"}
    found = []
    for paragraph in shape_of(copy).text_frame.paragraphs:
        found += [
            *((letter, one.font.size.pt) for one in paragraph.runs for letter in one.text),
            ("\n", None),
        ]
    assert [letter for letter, _ in found] == [letter for letter, _ in letters]
    assert all(ours == theirs for ours, theirs in zip(found, letters, strict=True) if theirs[1])


@given(
    st.lists(st.tuples(st.booleans(), st.booleans(), st.booleans()), min_size=4, max_size=4), st.booleans()
)
def test_any_insertions_and_deletions_give_their_order(asked, rows):
    deck, slide = blank()
    build.add_table(slide, [[str(n)] for n in range(4)]) if rows else add_box(slide, "0\n1\n2\n3")
    changes, expected = [], []
    for n, (before, deleted, after) in enumerate(asked):
        for wanted, is_before in ((before, True), (after, False)):
            text = ((Run(f"{n}{is_before}"),),)
            changes += [Insert(n, is_before, cells=(text,)) if rows else Insert(n, is_before, text)] * wanted
        changes += [Delete(n, n, rows)] * deleted
        expected += [f"{n}True"] * before + [str(n)] * (not deleted) + [f"{n}False"] * after
    copy = apply(formats.read(build.saved(deck)), changes, track=False)
    assert list(filter(None, texts(copy))) == expected


@pytest.mark.parametrize("modern", [False, True])
def test_other_programs_accept_every_kind_of_edit(modern, tmp_path):
    data = build.rich_pptx(modern=modern)
    at = {block.text: f"b{n}" for n, block in enumerate(formats.read(data).blocks, 1)}
    copy = edited(
        data,
        Finding("Why?", "rose sharply", replacement="rose\n10<sup>6</sup>"),
        ("Pause", "Stop"),
        EditRequest("insert", after=at["Ahead of plan"], cells=["South", "*Behind*"], comment="New."),
        EditRequest("insert", after=at["First step"], text="Half step"),
        EditRequest("delete", block=at["Grouped words"], comment="Gone."),
    )
    assert {entry.outcome for entry in (*copy.annotations, *copy.edits)} == {"changed"}
    assert new_complaints(copy.data, data, "pptx") == []
    (path := tmp_path / "copy.pptx").write_bytes(copy.data)
    shown = {"".join(p.itertext()) for p in etree.fromstring(libreoffice(path, "fodp")).iter("{*}p")}
    assert {"Revenue rose", "106", "Behind", "Half step", "Stop for questions"} <= shown
