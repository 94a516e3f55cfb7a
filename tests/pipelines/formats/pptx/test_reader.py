import pptx
import pytest

from apostil.pipelines import formats, limits
from apostil.pipelines.document import Link, Table
from apostil.pipelines.errors import TooLarge
from tests.pipelines.formats.marked import marked
from tests.pipelines.formats.pptx import build
from tests.pipelines.formats.pptx.build import add_box, add_slide, blank, run, set_paragraphs

SLIDE_NUMBER = '<a:fld id="{00000000-0000-0000-0000-000000000001}" type="slidenum"><a:t>‹#›</a:t></a:fld>'


def blocks(deck):
    return [b for b in formats.read(build.saved(deck)).blocks if b.text or b.story == "empty placeholder"]


def texts(deck):
    return [block.text for block in blocks(deck)]


@pytest.mark.parametrize(
    "saved_as",
    [bytes, build.strict, lambda data: build.replaced(data, ("presentation.xml", "deck.xml"))],
    ids=["usual", "strict", "main part renamed"],
)
def test_everything_is_read_and_marked_as_what_it_is(saved_as):
    document = formats.read(saved_as(build.rich_pptx()))
    assert [(b.location[6:], b.story, b.hidden, b.label, b.text) for b in document.blocks] == [
        ("1", "body", False, "", "Annual review"),
        ("1", "body", False, "•", "Revenue rose sharply"),
        ("1", "body", False, "•", "Costs fell"),
        ("1", "footer", False, "", "Confidential"),
        ("1", "speaker notes", False, "", "Pause for questions"),
        ("2", "body", False, "", "Regions"),
        ("2", "chart", False, "", "Sales by region"),
        ("2", "chart", False, "", "Sales"),
        ("2", "chart", False, "", "North"),
        ("2", "chart", False, "", "1"),
        ("2", "empty placeholder", False, "", ""),
        ("2", "body", False, "", "Grouped words"),
        ("2", "body", True, "", "Old price"),
        ("2", "body", False, "", "Region"),
        ("2", "body", False, "", "North"),
        ("2", "body", False, "", "Ahead of plan"),
        ("2", "text box", False, "", "Plan"),
        ("2", "text box", False, "", "Draft"),
        ("2", "text box", False, "", "Ship"),
        ("3", "body", True, "", "Backup"),
        ("3", "body", True, "1.", "First step"),
        ("3", "body", True, "2.", "Second step"),
    ]
    assert [b.text for b in document.blocks if b.heading] == ["Annual review", "Regions", "Backup"]
    assert [(c.text, c.author, c.parent, c.block) for c in document.comments] == [
        ("Is this final?", "Legal", None, 3),
        ("It is.", "Finance", "c1", 3),
        ("Add a source.", "Legal", None, 3),
    ]
    assert [
        (b.cell.row, b.cell.column, b.cell.columns) for b in document.blocks if b.cell and b.story == "body"
    ] == [
        (1, 1, 2),
        (2, 1, 1),
        (2, 2, 1),
    ]
    assert document.tables == (Table("table 1", header_rows=1), Table("table 2", header_rows=1))
    assert [part[:4] for part in document.parts] == [
        ("slide", "1", 0, False),
        ("slide", "2", 5, False),
        ("slide", "3", 19, True),
    ]
    assert not document.warnings


def test_a_modern_thread_follows_its_shape():
    data = build.replaced(build.rich_pptx(modern=True), ("<p188:cm ", '<p188:cm status="resolved" '))
    document = formats.read(data)
    assert [
        (c.text, c.author, c.date, c.parent, c.resolved, document.words(c.spans)) for c in document.comments
    ] == [
        ("Too bold?", "Legal", "2026-01-05T09:00:00Z", None, True, "Annual review"),
        ("Agreed.", "Legal", "2026-01-05T09:00:00Z", "c1", True, "Annual review"),
    ]


def test_a_classic_comments_date_is_in_utc_where_its_zone_is_stated():
    data = build.replaced(
        build.rich_pptx(),
        ("<p:cm ", '<p:cm dt="2026-01-05T09:00:00.000" '),
        ("<p15:threadingInfo>", '<p15:threadingInfo timeZoneBias="-540">'),
    )
    assert [c.date for c in formats.read(data).comments[:2]] == [
        "2026-01-05T09:00:00",
        "2026-01-05T00:00:00Z",
    ]


def test_empty_paragraphs_and_cells_are_blocks():
    deck, slide = blank()
    add_box(slide, "One\n\nTwo")
    build.add_table(slide, [["a", ""]])
    assert [block.text for block in formats.read(build.saved(deck)).blocks] == ["One", "", "Two", "a", ""]


def test_slides_come_in_the_order_shown_and_a_lost_one_is_named():
    deck = pptx.Presentation()
    for title in "ABC":
        add_slide(deck, title, "text")
    deck.element.sldIdLst[:] = reversed(deck.element.sldIdLst)
    contents = build.parts(build.replaced(build.saved(deck), ("slide1.xml", "slide9.xml")))
    del contents["ppt/slides/slide2.xml"]
    document = formats.read(build.zipped(contents))
    assert [(b.text, b.location) for b in document.blocks if b.heading] == [
        ("C", "slide 1"),
        ("A", "slide 3"),
    ]
    assert document.warnings == ("Slides that are missing from the file were not read (slide 2).",)


def test_shapes_are_read_as_laid_out_not_as_stacked():
    deck, slide = blank()
    for text, left, top in [("bottom", 1, 6), ("right", 5, 2.9), ("left", 1, 3), ("top", 4, 1)]:
        add_box(slide, text, left, top)
    assert texts(deck) == ["top", "left", "right", "bottom"]


def test_right_to_left_columns_begin_on_the_right():
    deck, slide = blank()
    add_box(slide, "שני", left=1)
    add_box(slide, "ראשון", left=5)
    assert texts(deck) == ["ראשון", "שני"]


def test_placeholders_take_position_and_bullets_from_the_layout():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[build.COMPARISON])
    for shape, text in zip(slide.placeholders, ["Title", "For", "cheap", "Against", "slow"], strict=True):
        shape.text = text
    slide.shapes._spTree[2:] = reversed(slide.shapes._spTree[2:])
    assert [b.label + b.text for b in blocks(deck)] == ["Title", "For", "•cheap", "Against", "•slow"]


def numbered(scheme, level=0, start=1, text="item"):
    return f'<a:pPr lvl="{level}"><a:buAutoNum type="{scheme}" startAt="{start}"/></a:pPr>{run(text)}'


def test_numbers_go_on_over_deeper_and_empty_paragraphs_and_restart_after_others():
    deck, slide = blank()
    outer, inner = numbered("arabicPeriod"), numbered("alphaLcParenBoth", 1)
    set_paragraphs(add_box(slide, ""), outer, inner, inner, "", outer, inner, run("plain"), outer)
    expected = [("1.", 1), ("(a)", 2), ("(b)", 2), ("2.", 1), ("(a)", 2), ("", 0), ("1.", 1)]
    assert [(block.label, block.depth) for block in blocks(deck)] == expected


def test_numbering_schemes():
    expected = {
        ("romanUcPeriod", 1994): "MCMXCIV.",
        ("romanLcParenR", 9): "ix)",
        ("alphaUcPeriod", 28): "BB.",
        ("arabicPlain", 12): "12",
        ("circleNumDbPlain", 3): "③",
        ("ea1ChsPeriod", 21): "二十一.",
    }
    deck, slide = blank()
    set_paragraphs(add_box(slide, ""), *(numbered(scheme, start=start) for scheme, start in expected))
    assert [block.label for block in blocks(deck)] == list(expected.values())


def test_breaks_fields_and_equations_read_as_shown():
    deck, slide = blank()
    deck.element.set("firstSlideNum", "7")
    equation = (
        '<mc:AlternateContent><mc:Choice Requires="a14"><a14:m><m:oMath><m:sSup>'
        "<m:e><m:r><m:t>𝑥</m:t></m:r></m:e><m:sup><m:r><m:t>2</m:t></m:r></m:sup></m:sSup></m:oMath>"
        f"</a14:m></mc:Choice><mc:Fallback>{run('x=1')}</mc:Fallback></mc:AlternateContent>"
    )
    set_paragraphs(add_box(slide, ""), f"{run('a&#9;b&#x90;')}<a:br/>{SLIDE_NUMBER}", equation)
    assert texts(deck) == ["a\tb \n7", "x^2"]


def test_alternatives_are_read_once_and_unknown_shapes_like_any_other():
    deck, slide = blank()
    choices = build.xml(
        '<mc:AlternateContent><mc:Choice Requires="a14"/><mc:Fallback/></mc:AlternateContent>'
    )
    for choice in choices:
        choice.append(add_box(slide, "once")._element)
    slide.shapes._spTree.append(choices)
    add_box(slide, "novel", top=3)._element.tag = "{urn:future}shape"
    assert texts(deck) == ["once", "novel"]


def test_positions_in_other_units_or_none_at_all_do_no_harm():
    deck, slide = blank()
    for text, top in [("third", "2in"), ("second", "914400.5"), ("first", "NaN")]:
        add_box(slide, text)._element.xpath(".//a:off")[0].set("y", top)
    assert texts(deck) == ["first", "second", "third"]


def test_what_every_slide_repeats_is_read_once():
    deck, first = blank()
    first.slide_layout.slide_master.shapes._spTree.append(add_box(first, "Draft only")._element)
    for slide in (first, deck.slides.add_slide(first.slide_layout)):
        build.add_placeholder(slide, "ftr", run("Confidential"))
        build.add_placeholder(slide, "sldNum", SLIDE_NUMBER)
    assert texts(deck) == ["Confidential", "Draft only"]


def test_only_placeholders_that_show_a_prompt_are_empty():
    deck = pptx.Presentation()
    build.add_placeholder(slide := add_slide(deck, "", " "), "ftr", "")
    add_box(slide, "")
    slide.notes_slide.notes_text_frame.text = ""
    add_slide(deck, "", "\n").shapes.title._element.xpath(".//p:cNvPr")[0].set("hidden", "1")
    assert [(block.story, block.location) for block in blocks(deck)] == [("empty placeholder", "slide 1")]


def test_text_under_a_merged_cell_or_in_a_hidden_group_is_hidden():
    deck, slide = blank()
    add_box(group := slide.shapes.add_group_shape(), "member")
    group._element.xpath(".//p:cNvPr")[0].set("hidden", "true")
    build.add_table(slide, [["wide", "covered"]]).cell(0, 1)._tc.set("hMerge", "1")
    assert [(b.text, b.hidden) for b in blocks(deck)] == [
        ("member", True),
        ("wide", False),
        ("covered", True),
    ]


def test_an_embedded_object_is_named():
    deck, slide = blank()
    build.add_graphic(slide, "http://schemas.openxmlformats.org/presentationml/2006/ole", "<p:oleObj/>")
    assert formats.read(build.saved(deck)).warnings == ("Embedded objects were not read (slide 1).",)


def test_progress_and_the_slide_limit(monkeypatch):
    data, seen = build.large_pptx(4, seed=1), []
    assert formats.read(data, seen.append).pages == 4
    assert seen == [0.25, 0.5, 0.75, 1]
    monkeypatch.setattr(limits, "PAGES", 3)
    with pytest.raises(TooLarge, match="4 slides"):
        formats.read(data)


def styled(text, attributes):
    return f"<a:r><a:rPr {attributes}/><a:t>{text}</a:t></a:r>"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (run("Now ") + styled("$9", 'strike="sngStrike"') + styled("9", 'strike="dblStrike"'), "Now ~$99~"),
        (
            run("10")
            + styled("6", 'baseline="30000"')
            + "<a:br/>"
            + run("CO")
            + styled("2", 'baseline="-25%"'),
            "10^6^\nCO_2_",
        ),
        (
            styled("plain", 'strike="noStrike" baseline="0"') + styled(" text", 'baseline="1200"'),
            "plain text",
        ),
        (run("a&#13;\nb ") + styled("c", 'strike="sngStrike"'), "a\nb ~c~"),
        (
            f'<a:pPr><a:defRPr strike="sngStrike"/></a:pPr>{run("old")}'
            + styled(" new", 'strike="noStrike"'),
            "~old~ new",
        ),
    ],
)
def test_struck_raised_and_lowered_runs_are_marked(content, expected):
    deck, slide = blank()
    set_paragraphs(add_box(slide, ""), content)
    set_paragraphs(build.add_table(slide, [[""]]).cell(0, 0), content)
    assert [marked(block) for block in blocks(deck)] == [expected, expected]


@pytest.mark.parametrize("holder", ["shape", "layout", "master"])
def test_marks_are_inherited_by_level(holder):
    deck = pptx.Presentation()
    slide = add_slide(deck, "Title", "")
    second = '<a:pPr lvl="1"/>'
    set_paragraphs(
        slide.placeholders[1], run("first"), second + run("old") + styled(" new", 'strike="noStrike"')
    )
    if holder == "master":
        deck.slide_master.element.xpath("//p:bodyStyle/a:lvl2pPr/a:defRPr")[0].set("strike", "sngStrike")
    else:
        shape = (slide if holder == "shape" else slide.slide_layout).placeholders[1]
        style = build.xml('<a:lvl2pPr><a:defRPr strike="sngStrike"/></a:lvl2pPr>')
        shape.element.xpath(".//a:lstStyle")[0].append(style)
    assert [marked(block) for block in blocks(deck)] == ["Title", "first", "~old~ new"]


def test_a_shape_off_the_slide_is_hidden_unless_it_is_moved_in():
    deck, slide = blank()
    add_box(slide, "Partly on", left=-1)
    add_box(slide, "Parked", left=11, top=2)
    moved = add_box(slide, "Flies in", left=-3, top=3)
    target = f'<p:cBhvr><p:tgtEl><p:spTgt spid="{moved.shape_id}"/></p:tgtEl></p:cBhvr>'
    slide.element.append(
        build.xml(f"<p:timing><p:tnLst><p:animMotion>{target}</p:animMotion></p:tnLst></p:timing>")
    )
    assert [(b.text, b.hidden) for b in blocks(deck)] == [
        ("Partly on", False),
        ("Parked", True),
        ("Flies in", False),
    ]


def test_the_footer_of_a_notes_page_is_part_of_the_speaker_notes():
    deck, slide = blank()
    slide.notes_slide.notes_text_frame.text = "Internal only"
    slide.notes_slide.notes_placeholder.element.xpath(".//p:ph")[0].set("type", "ftr")
    assert [(block.text, block.story) for block in blocks(deck)] == [("Internal only", "speaker notes")]


def test_a_slide_number_is_no_speaker_note_and_no_text():
    deck, slide = blank()
    set_paragraphs(add_box(slide, ""), SLIDE_NUMBER)
    add_box(slide, "1", top=3)
    slide.notes_slide.notes_text_frame.text = "Slowly"
    slide.notes_slide.shapes._spTree.append(add_box(slide, "1")._element)
    assert [(block.text, block.story) for block in blocks(deck)] == [
        ("1", "body"),
        ("Slowly", "speaker notes"),
    ]


def test_links_of_runs_and_of_whole_shapes_have_their_address():
    deck, slide = blank()
    paragraph = add_box(slide, "See ").text_frame.paragraphs[0]
    for text in ("the ", "terms"):
        (added := paragraph.add_run()).text = text
        added.hyperlink.address = "https://example.com/terms"
    add_box(slide, "Order", top=3).click_action.hyperlink.address = "mailto:sales@example.com"
    assert [block.links for block in blocks(deck)] == [
        (Link(4, 13, "https://example.com/terms"),),
        (Link(0, 5, "mailto:sales@example.com"),),
    ]


def test_alternative_text_follows_the_slides_shapes():
    deck, slide = blank()
    build.add_picture(slide, "A bar chart")
    build.add_picture(slide, "photo.PNG")
    build.add_picture(group := slide.shapes.add_group_shape(), "Old logo")
    group._element.xpath(".//p:cNvPr")[0].set("hidden", "1")
    add_box(slide, "Caption", top=6)
    assert [(b.text, b.story, b.hidden) for b in blocks(deck)] == [
        ("Caption", "body", False),
        ("A bar chart", "alt text", False),
        ("Old logo", "alt text", True),
    ]
