import io
from itertools import combinations

import pptx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from pptx.util import Inches

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.document import Span
from apostil.pipelines.finding import Finding
from tests.pipelines.formats.pptx import build
from tests.pipelines.formats.pptx.build import add_box, blank, select
from tests.support import needs
from tests.support.open_xml_sdk import new_complaints

CLASSIC, MODERN = build.rich_pptx(), build.rich_pptx(modern=True)
both_kinds = pytest.mark.parametrize("data", [CLASSIC, MODERN], ids=["classic", "modern"])


def commented(data, *findings, author="Reviewer"):
    return annotate(formats.read(data), findings, author).data


def said(data):
    return [(c.location, c.text) for c in formats.read(data).comments if c.author == "Reviewer"]


def markers(data):
    """In inches."""
    return [
        (int(at.get("x")) / 576, int(at.get("y")) / 576) for at in select(data, "ppt/comments/", "//p:pos")
    ]


@both_kinds
@pytest.mark.parametrize("saved_as", [bytes, build.strict], ids=["usual", "strict"])
def test_each_comment_is_on_its_slide_and_says_what_it_is_about(data, saved_as):
    copy = commented(
        saved_as(data),
        Finding("Vague.", "rose sharply", replacement="rose 4%"),
        Finding("How long?", "Pause"),
        Finding("General."),
        Finding("Which plan?", "Ahead of plan"),
        Finding("Join.", "First step Second"),
    )
    assert said(copy) == [
        ("slide 1", "“rose sharply”: Vague.\nSuggested: “rose 4%”"),
        ("slide 1", "In the speaker notes: How long?"),
        ("slide 1", "General."),
        ("slide 2", "“Ahead of plan”: Which plan?"),
        ("slide 3", "Join."),
    ]
    if saved_as is build.strict:
        assert not any(b"/2006/main" in part for part in build.parts(copy).values())


@both_kinds
def test_every_block_takes_a_comment_once(data):
    def findings(data):
        blocks = enumerate(formats.read(data).blocks)
        return [Finding("Look.", spans=[Span(n, 0, len(b.text))]) for n, b in blocks]

    copy = commented(data, *findings(data))
    assert len(said(copy)) == len(findings(data))
    assert commented(copy, *findings(copy)) == copy
    assert len(pptx.Presentation(io.BytesIO(copy)).slides) == 3


@both_kinds
def test_the_same_remark_is_new_only_on_other_words(data):
    copy = commented(data, Finding("Check.", "Revenue rose"))
    assert commented(copy, Finding("Check.", "Revenue  rose")) == copy
    assert len(said(commented(copy, Finding("Check.", "Costs")))) == 2


@both_kinds
def test_words_that_a_slide_has_twice_take_a_comment_each(data):
    findings = [Finding("Check.", "step", occurrence=number) for number in (1, 2)]
    copy = commented(commented(data, findings[0]), *findings)
    assert said(copy) == [("slide 3", "Check.")] * 2
    assert commented(copy, *findings) == copy


@both_kinds
def test_awkward_text_stays_text(data):
    text = "<b>&amp;</b> =1+1\n\n🙂 שלום"
    assert said(commented(data, Finding(f"{text}\x00"))) == [("slide 1", text)]


def test_classic_comments_touch_no_slide_and_keep_earlier_ones():
    copy = commented(CLASSIC, Finding("One.", "Costs"), Finding("Two.", "Regions"))
    before, after = build.parts(CLASSIC), build.parts(copy)
    assert {name for name in after if after[name] != before.get(name)} == {
        "[Content_Types].xml",
        "ppt/commentAuthors.xml",
        "ppt/comments/comment1.xml",
        "ppt/comments/comment2.xml",
        "ppt/slides/_rels/slide2.xml.rels",
    }
    assert select(copy, "ppt/commentAuthors", "*/@id") == ["0", "1", "2"]
    assert select(copy, "ppt/commentAuthors", "*/@lastIdx") == ["1", "1", "2"]
    assert select(copy, "ppt/comments/", "*/@idx") == ["1", "7", "1", "1", "2"]


def test_a_known_author_goes_on_from_the_highest_index_in_use():
    copy = commented(CLASSIC, Finding("More.", "Regions"), author="Legal")
    assert select(copy, "ppt/commentAuthors", "*/@lastIdx") == ["8", "1"]
    assert select(copy, "ppt/comments/comment2", "*[@authorId=0]/@idx") == ["8"]


def test_a_part_name_that_another_slide_uses_is_left_alone():
    data = build.replaced(CLASSIC, ("comment1.xml", "comment2.xml"))
    copy = commented(data, Finding("Here.", "Regions"))
    assert said(copy) == [("slide 2", "“Regions”: Here.")]
    assert build.parts(copy)["ppt/comments/comment2.xml"] == build.parts(data)["ppt/comments/comment2.xml"]


def test_a_marker_is_beside_a_placeholder_that_inherits_its_position():
    deck = pptx.Presentation()
    body = build.add_slide(deck, "Title", "Body").placeholders[1]
    [marker] = markers(commented(build.saved(deck), Finding("Here.", "Body")))
    assert marker == pytest.approx(((body.left + body.width) / Inches(1), body.top.inches), abs=5 / 8)


@pytest.mark.parametrize(
    ("turn", "expected"), [({}, (6, 3)), ({"flipH": "1"}, (8, 3)), ({"rot": "5400000"}, (7, 2))]
)
def test_a_marker_follows_its_shape_through_a_group(turn, expected):
    deck, slide = blank()
    group = slide.shapes.add_group_shape()
    add_box(group, "Member", 0, 0, 1, 0.5)
    add_box(group, "Other", 1, 0.5, 1, 0.5)
    group.left, group.top, group.width, group.height = map(Inches, (4, 3, 4, 2))
    group._element.grpSpPr.xfrm.attrib.update(turn)
    [marker] = markers(commented(build.saved(deck), Finding("Here.", "Member")))
    assert marker == pytest.approx(expected, abs=5 / 8)


def test_a_marker_is_level_with_its_row_whatever_size_the_frame_claims():
    deck, slide = blank()
    build.add_table(slide, [["a"], ["b"], ["c"], ["d"], ["last"]])
    slide.shapes[0].width = slide.shapes[0].height = Inches(1)
    [marker] = markers(commented(build.saved(deck), Finding("Here.", "last")))
    assert marker == pytest.approx((7, 6), abs=0.3)


def test_markers_stay_on_the_slide_and_off_one_another():
    deck, slide = blank()
    add_box(slide, "Far out", left=30, top=-5)
    copy = build.saved(deck)
    for batch in "ab":
        copy = commented(copy, *(Finding(f"{batch}{number}", "Far") for number in range(20)))
    spots = markers(copy)
    assert len(spots) == 40
    assert all(0 <= x < 9.7 and 0 <= y < 7.2 for x, y in spots)
    assert all(max(abs(a[0] - b[0]), abs(a[1] - b[1])) > 0.3 for a, b in combinations(spots, 2))


def test_a_slide_takes_more_comments_than_it_has_room_for():
    copy = commented(CLASSIC, *(Finding(str(number), "Regions") for number in range(1500)))
    assert len(said(copy)) == 1500


def test_a_modern_comment_names_its_slide_shape_and_words():
    deck, first = blank()
    build.add_modern_comments(deck, first, add_box(first, "Earlier"))
    slide = deck.slides.add_slide(first.slide_layout)
    box, guid = add_box(slide, "ab"), build.LEGAL.replace("1", "5")
    creation = f'<a:extLst><a:ext uri="x"><a16:creationId id="{guid}"/></a:ext></a:extLst>'
    box._element.xpath(".//p:cNvPr")[0].append(build.xml(creation))
    slide.element.cSld.append(
        build.xml('<p:extLst><p:ext uri="x"><p14:creationId val="255"/></p:ext></p:extLst>')
    )
    copy = commented(build.saved(deck), Finding("Here.", "b"))

    [comment] = select(copy, "ppt/comments/modernComment_101_FF.xml", "p188:cm")
    assert [(etree.QName(e).localname, dict(e.attrib)) for e in comment.iterdescendants()][:8] == [
        ("txMkLst", {}),
        ("docMk", {}),
        ("sldMk", {"cId": "255", "sldId": "257"}),
        ("spMk", {"id": str(box.shape_id), "creationId": guid}),
        ("txMk", {"cp": "1", "len": "1"}),
        ("context", {"len": "3", "hash": str((97 * 33 + 98) * 33 + 13)}),
        ("pos", {"x": str(Inches(1.5)), "y": str(Inches(0.25))}),
        ("txBody", {}),
    ]
    assert select(copy, "ppt/authors.xml", "*/@id") == [build.LEGAL, comment.get("authorId")]
    assert "ppt/commentAuthors.xml" not in build.parts(copy)
    slide = pptx.Presentation(io.BytesIO(copy)).slides[1]
    [link] = select(copy, "ppt/slides/slide2.xml", "p:extLst/p:ext/p188:commentRel/@r:id")
    assert slide.part.rels[link].reltype == f"{build.MODERN}/comments"
    assert slide.part.rels[link].target_part.content_type == "application/vnd.ms-powerpoint.comments+xml"


def test_a_modern_comment_without_a_sure_range_is_on_its_shape_or_slide():
    copy = commented(MODERN, Finding("Cell.", "North"), Finding("Notes.", "Pause"))
    assert len(select(copy, "ppt/comments/", "*/ac:deMkLst/ac:graphicFrameMk")) == 1
    assert len(select(copy, "ppt/comments/", "*/pc:sldMkLst/pc:sldMk")) == 1
    assert build.parts(copy)["ppt/slides/slide1.xml"] == build.parts(MODERN)["ppt/slides/slide1.xml"]


def test_a_modern_comment_that_a_person_already_made_is_not_repeated():
    assert commented(MODERN, Finding("Too bold?", "Annual")) == MODERN
    assert said(commented(MODERN, Finding("Too bold?", "Costs"))) == [("slide 1", "“Costs”: Too bold?")]


def test_a_deck_without_text_takes_a_comment_and_one_without_slides_says_why_not():
    assert said(commented(build.saved(blank()[0]), Finding("Empty."))) == [("slide 1", "Empty.")]
    data = build.saved(pptx.Presentation())
    result = annotate(formats.read(data), [Finding("Empty.")], "Reviewer")
    assert (result.data, result.annotations[0].placed) == (data, False)
    assert "no slide" in result.warnings[0]


def test_a_signed_deck_gets_a_warning_only_if_it_changes():
    data = build.replaced(CLASSIC, ("metadata/thumbnail", "digital-signature/origin"))
    assert "signature" in annotate(formats.read(data), [Finding("Note.")], "Reviewer").warnings[-1]
    unchanged = annotate(formats.read(data), [], "Reviewer")
    assert unchanged.data == data
    assert not any("signature" in warning for warning in unchanged.warnings)


RUNS = st.lists(st.text("ab é<&\t🙂ש", min_size=1, max_size=6) | st.just("\n"), max_size=5)


@given(st.lists(RUNS, min_size=1, max_size=4), st.booleans(), st.data())
def test_any_spans_leave_the_slide_alone_and_are_covered(paragraphs, modern, data):
    deck, slide = blank()
    box = add_box(slide, "Start")
    for runs in paragraphs:
        paragraph = box.text_frame.add_paragraph()
        for number, text in enumerate(runs):
            if text == "\n":
                paragraph.add_line_break()
            else:
                run = paragraph.add_run()
                run.text, run.font.bold = text, number % 2 == 0
    if modern:
        build.add_modern_comments(deck, slide, box)
    document = formats.read(original := build.saved(deck))
    letters = [(n, at) for n, b in enumerate(document.blocks) for at in range(len(b.text))]
    findings = []
    for number in range(data.draw(st.integers(1, 4))):
        (first, start), (last, end) = sorted(data.draw(st.sampled_from(letters)) for _ in range(2))
        spans = [
            Span(n, start if n == first else 0, end + 1 if n == last else len(document.blocks[n].text))
            for n in range(first, last + 1)
        ]
        findings.append(Finding(f"#{number}", spans=spans))
    quotes = [document.words(finding.spans).split() for finding in findings]
    copy = annotate(document, findings, "Reviewer").data

    assert build.parts(copy)["ppt/slides/slide1.xml"] == build.parts(original)["ppt/slides/slide1.xml"]
    assert {text for _, text in said(copy)} == {
        f"“{' '.join(q)}”: #{n}" if document.words(findings[n].spans) else f"#{n}"
        for n, q in enumerate(quotes)
    }
    assert annotate(formats.read(copy), findings, "Reviewer").data == copy
    units = box.text.encode("utf-16-le")
    ranges = [
        (int(mark.get("cp")), int(mark.get("len"))) for mark in select(copy, "ppt/comments/", "//ac:txMk")
    ]
    covered = [
        units[2 * start : 2 * (start + length)].decode("utf-16-le").split() for start, length in ranges
    ]
    assert covered == (quotes if modern else [])


def test_libreoffice_shows_the_comments(tmp_path):
    path = tmp_path / "deck.pptx"
    path.write_bytes(commented(build.large_pptx(3, seed=1), Finding("Looks <fine>.", spans=[Span(0, 0, 3)])))
    [comment] = etree.fromstring(needs.libreoffice(path, "fodp")).iter("{*}annotation")
    assert "Looks <fine>." in "".join(comment.itertext())
    assert comment.findtext("{*}creator") == "Reviewer"


@both_kinds
def test_two_copies_of_one_document_are_independent(data):
    document = formats.read(data)
    for comment in ("First.", "Second."):
        copy = annotate(document, [Finding(comment, "Revenue"), Finding(comment, "Grouped")], "Reviewer").data
        assert said(copy) == [("slide 1", f"“Revenue”: {comment}"), ("slide 2", f"“Grouped”: {comment}")]
        assert len(select(copy, "ppt/slides/slide2", "//p188:commentRel")) == (data is MODERN)


def test_a_new_author_gets_a_colour_that_no_other_has():
    copy = build.replaced(CLASSIC, ('clrIdx="0"', 'clrIdx="2"'))
    for author in ("Tax", "Sales"):
        copy = commented(copy, Finding(f"From {author}."), author=author)
    assert select(copy, "ppt/commentAuthors", "//@clrIdx") == ["2", "1", "0", "3"]


@both_kinds
def test_each_note_says_what_became_of_it(data):
    findings = [
        Finding("Check.", "Costs"),
        Finding("", "Costs", replacement="Prices"),
        Finding("Long?", "Pause"),
    ]
    copy = annotate(formats.read(data), findings, "Reviewer")
    assert [entry.outcome for entry in copy.annotations] == ["commented", "suggested", "commented"]
    assert "speaker notes" in copy.annotations[2].reason
    again = annotate(formats.read(copy.data), findings, "Reviewer")
    assert [entry.outcome for entry in again.annotations] == ["present"] * 3


@both_kinds
def test_a_new_comment_reads_back_on_its_words(data):
    quotes = ["rose sharply Costs", "Ahead of"]
    document = formats.read(commented(data, *(Finding("Why?", quote) for quote in quotes)))
    found = [document.words(comment.spans) for comment in document.comments if comment.author == "Reviewer"]
    assert found == ["rose sharply\nCosts", "Ahead of"]


def without_comments():
    deck = pptx.Presentation()
    build.add_slide(deck, "Annual review", "Costs fell")
    return build.saved(deck)


@pytest.mark.parametrize("data", [CLASSIC, MODERN, without_comments()], ids=["classic", "modern", "first"])
def test_microsofts_validator_accepts_comments_in_every_kind_of_place(data):
    copy = data
    for author in ("Legal", "Tax"):
        document = formats.read(copy)
        findings = [
            Finding(
                f"{author} <{n}>\n\n=1+1",
                spans=[Span(n, 0, len(block.text))],
                replacement="new" if n % 2 else None,
            )
            for n, block in enumerate(document.blocks)
        ]
        copy = annotate(document, [*findings, Finding("General.")], author).data
    assert new_complaints(copy, data, "pptx") == []


def test_a_classic_comment_does_not_stand_for_the_same_words_in_another_shape():
    deck, slide = blank()
    add_box(slide, "Costs fell", top=1)
    add_box(slide, "Costs rose", top=4)
    first, second = (Finding("Which?", "Costs", occurrence=n) for n in (1, 2))
    copy = commented(commented(build.saved(deck), first), second)
    assert said(copy) == [("slide 1", "“Costs”: Which?")] * 2
    assert commented(copy, second, first) == copy


@both_kinds
def test_no_comment_repeats_hidden_words_or_speaker_notes(data):
    quotes = ["Old price", "Pause for", "First step"]
    copy = commented(data, *(Finding(f"See {n}.", q, replacement=f"{q}s") for n, q in enumerate(quotes)))
    written = b"".join(part for name, part in build.parts(copy).items() if name.startswith("ppt/comments/"))
    assert len(said(copy)) == 3
    assert not any(quote.encode() in written for quote in quotes)
