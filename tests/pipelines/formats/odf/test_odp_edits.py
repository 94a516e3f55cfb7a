"""Direct changes to the text of a presentation."""

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.finding import Finding
from tests.pipelines.formats.odf import build
from tests.pipelines.formats.odf.build import frame, listed, odp, p, slide, span
from tests.pipelines.formats.odf.copies import comments, edited, part, replaced, texts

DECK = build.rich_odp()


def block(data, text):
    return f"b{[one.text for one in formats.read(data).blocks].index(text) + 1}"


def test_words_change_in_shapes_tables_notes_footers_and_masters():
    pairs = {
        "Left above": "Top left",
        "North": "South",
        "Pause": "Wait",
        "Board": "Staff",
        "Internal": "Public",
    }
    copy = replaced(DECK, *pairs.items(), track=False)
    assert {one.outcome for one in copy.annotations} == {"changed"}
    found = texts(copy.data, "body", "speaker notes", "footer")
    assert {"Top left", "South", "Wait here", "Staff pack", "Public"} <= set(found)
    assert comments(copy.data) == ["Source?"]


def test_a_replacement_keeps_formatting_and_its_comment_quotes_the_new_words():
    data = odp(slide(frame(p(f"Sales {span('rose')} sharply"))), styles=build.TEXT_STYLES)
    copy = annotate(
        formats.read(data), [Finding("Exact.", "sharply", replacement="by 4%")], "Legal", track=False
    ).data
    assert f"Sales {span('rose')} by 4%" in part(copy)
    assert comments(copy) == ["“by 4%”: Exact."]


def test_paragraphs_come_and_go_as_items_of_their_list():
    data = odp(slide(frame(listed(p("One"), p("Two"), p("Three")))))
    edits = {"action": "insert", "after": "b1", "text": "New\nNewer"}, {"action": "delete", "block": "b2"}
    copy = edited(data, *edits, track=False).data
    assert listed(p("One"), p("New"), p("Newer"), p("Three")).replace(" >", ">") in part(copy)


def test_a_deletion_runs_over_shapes_but_not_over_slides():
    data = odp(slide(frame(p("One")), frame(p("Two") + p("Three"), y=9)), slide(frame(p("Four"))))
    copy = edited(data, {"action": "delete", "block": "b1", "through": "b2"}, track=False).data
    assert texts(copy) == ["Three", "Four"]
    refused = edited(data, {"action": "delete", "block": "b3", "through": "b4"}, track=False)
    assert (refused.data, "several slides" in refused.edits[0].reason) == (data, True)


def test_rows_come_and_go_and_the_picture_of_their_table_goes():
    table = build.sheet(
        "T", build.row(build.cell("North"), build.cell("12")), build.row(build.cell("East"), build.cell("3"))
    )
    data = odp(
        slide(f'<draw:frame>{table}<draw:image xlink:href="Pictures/T.svm"/></draw:frame>'),
        parts={"Pictures/T.svm": "North"},
    )
    edits = (
        {"action": "insert", "after": "b3", "cells": ["West", "7"]},
        {"action": "delete", "block": "b1", "row": True},
    )
    copy = edited(data, *edits, track=False).data
    assert (texts(copy), b"T.svm" in copy) == (["East", "3", "West", "7"], False)
    emptied = edited(
        data, {"action": "delete", "block": "b1", "through": "b4", "row": True}, track=False
    ).data
    assert "draw:frame" not in part(emptied)


def test_an_empty_placeholder_is_filled():
    copy = edited(
        DECK, {"action": "insert", "after": block(DECK, ""), "text": "First quarter"}, track=False
    ).data
    assert "First quarter" in texts(copy)
    assert ("placeholder" in part(copy), "<text:p/>" in part(copy)) == (False, False)


def test_a_paragraph_with_an_animation_is_not_deleted():
    effect = '<a xmlns:s="urn:oasis:names:tc:opendocument:xmlns:smil-compatible:1.0" s:targetElement="id1"/>'
    data = odp(slide(frame('<text:p xml:id="id1">One</text:p>' + p("Two")), effect))
    assert "animation" in edited(data, {"action": "delete", "block": "b1"}, track=False).edits[0].reason
    assert 'xml:id="id1">Uno' in part(replaced(data, ("One", "Uno"), track=False).data)


def test_alternative_text_is_read_and_changed_and_a_slide_number_is_no_note():
    number = frame(p("<text:page-number>1</text:page-number>"), attributes='presentation:class="page-number"')
    picture = "<draw:frame><draw:image/><svg:desc>A red barn</svg:desc></draw:frame>"
    data = odp(slide(picture, f"<presentation:notes>{number}</presentation:notes>"))
    copy = replaced(data, ("red", "blue"), track=False).data
    assert [(one.story, one.text) for one in formats.read(copy).blocks] == [("alt text", "A blue barn")]
