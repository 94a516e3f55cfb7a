"""What the caller is told of each note, and what protection forbids."""

from datetime import UTC, datetime, timedelta

import pytest
from lxml import etree

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.finding import Finding
from tests.pipelines.formats.odf import build as b
from tests.pipelines.formats.odf.copies import annotated, comments, part, texts

WORDS = b.p("Pay now")
LOCKED_FRAME = (
    '<style:style style:name="Locked" style:family="graphic">'
    '<style:graphic-properties style:protect="content size"/></style:style>'
)
HEADER = b.master(f"<style:header>{WORDS}</style:header>")
MERGED = b.cell("Total", 'table:number-columns-spanned="2"') + (
    f"<table:covered-table-cell>{WORDS}</table:covered-table-cell>"
)


def section(content, protected):
    return f'<text:section text:name="Terms" text:protected="{protected}">{content}</text:section>'


def report(data, finding):
    (annotation,) = annotated(data, finding).annotations
    return annotation.outcome, annotation.reason or ""


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b.odt(section(WORDS, "true")), "a protected section"),
        (b.odt(b.sheet("T", b.row(b.cell("Pay now", 'table:protected="true"')))), "a protected table cell"),
        (
            b.odt(b.p(b.frame(WORDS, attributes='draw:style-name="Locked"')), styles=LOCKED_FRAME),
            "a protected frame",
        ),
        (b.odt(b.p(b.field("Pay now"))), "a field"),
        (b.odt(b.p("Text" + b.drawing("Pay now"))), "a drawing"),
        (b.ods(b.row(b.cell("Pay now"))), "`track: false`"),
        (b.odp(b.slide(b.frame(WORDS))), "`track: false`"),
    ],
)
def test_a_change_that_cannot_be_tracked_is_suggested_with_its_cause(data, cause):
    finding = Finding("", "now", replacement="later")
    copy = annotated(data, finding)
    assert (copy.annotations[0].outcome, cause in copy.annotations[0].reason) == ("suggested", True)
    assert comments(copy.data)[0].endswith("Suggested: “later”")
    assert texts(copy.data, "body", "text box") == texts(data, "body", "text box")
    assert any("protected" in warning for warning in copy.warnings) == ("protected" in cause)
    assert report(copy.data, finding)[0] == "present"


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b.odt(b.p(f"Text{b.footnote('Pay now')}")), ""),
        (b.odt(b.p("Text"), masters=HEADER), "at the start of the document"),
        (b.odt(b.p(f"Text{b.drawing('Pay now')}")), "in the text box"),
        (b.odt(b.sheet("T", b.row(b.cell("Pay"), b.cell("now")))), "on their first part"),
        (b.ods(b.row(b.cell("Pay now"))), ""),
        (b.ods(b.row(MERGED)), "under a merged cell"),
        (b.odp(b.slide(b.frame(WORDS))), ""),
        (b.odp(b.slide(f"<presentation:notes>{b.frame(WORDS)}</presentation:notes>")), "speaker notes"),
    ],
)
def test_a_comment_says_why_it_is_not_on_its_words(data, reason):
    finding = Finding("Why", "Pay now")
    kind, why = report(data, finding)
    assert (kind, reason in why, bool(why)) == ("commented", True, bool(reason))
    assert report(annotated(data, finding).data, finding) == ("present", "")


@pytest.mark.parametrize(
    "data",
    [
        b.odt(b.sheet("T", b.row(MERGED))),
        b.odt(b.p("Text" + b.span(b.drawing("Pay now"), "Secret"))),
        b.ods(b.row(MERGED)),
        b.ods(b.row(b.cell("Pay now"), attributes='table:visibility="collapse"')),
        b.odp(b.slide(b.frame(WORDS, attributes='draw:display="none"'))),
        b.odp(b.slide(f"<presentation:notes>{b.frame(WORDS)}</presentation:notes>")),
    ],
)
def test_no_comment_repeats_hidden_words(data):
    (said,) = comments(annotated(data, Finding("Why", "Pay now", replacement="Pay later")).data)
    assert "Pay" not in said


@pytest.mark.parametrize("data", [b.package("ods", ""), b.odp()])
def test_a_file_with_no_sheet_or_slide_refuses(data):
    kind, why = report(data, Finding("Why"))
    assert (kind, "that could hold" in why) == ("refused", True)


def test_a_tracked_change_without_a_comment_gets_no_balloon():
    copy = annotated(b.odt(section(WORDS, "false")), Finding("", "now", replacement="later"))
    assert (copy.annotations[0].outcome, copy.warnings) == ("tracked", [])
    assert (texts(copy.data), comments(copy.data)) == (["Pay later"], [])


def test_a_change_is_made_although_its_comment_is_there():
    commented = annotated(b.odt(WORDS), Finding("Why", "now")).data
    copy = annotated(commented, Finding("Why", "now", replacement="later")).data
    assert (texts(copy), comments(copy)) == (["Pay later"], ["Why"])


@pytest.mark.parametrize(("key", "warnings"), [("c2VjcmV0", 1), ("", 0)])
def test_locked_tracking_is_no_obstacle_but_is_told(key, warnings):
    setting = f'<item name="RedlineProtectionKey" type="base64Binary">{key}</item>'
    data = b.odt(WORDS, parts={"settings.xml": f"<settings>{setting}</settings>"})
    copy = annotated(data, Finding("", "now", replacement="later"))
    assert (copy.annotations[0].outcome, len(copy.warnings)) == ("tracked", warnings)


def test_a_protected_sheet_takes_notes_with_a_warning():
    data = b.package("ods", b.sheet("Costs", b.row(b.cell("Pay now")), attributes='table:protected="true"'))
    copy = annotated(data, Finding("Why", "Pay now"))
    assert (comments(copy.data), "protected" in copy.warnings[0]) == (["Why"], True)


@pytest.mark.parametrize(
    "data", [b.odt(WORDS), b.ods(b.row(b.cell("Pay now"))), b.odp(b.slide(b.frame(WORDS)))]
)
def test_each_copy_of_one_document_has_only_its_own_notes(data):
    document = formats.read(data)
    for word in ("soon", "later", "never"):
        finding = Finding(f"Say {word}", "now", replacement=word)
        copy, fresh = annotate(document, [finding], "Legal").data, annotated(data, finding).data
        assert (texts(copy), comments(copy)) == (texts(fresh), comments(fresh))


@pytest.mark.usefixtures("tokyo")
def test_dates_are_local():
    written = etree.fromstring(part(annotated(b.odt(WORDS), Finding("Why")).data).encode()).findtext(
        ".//{*}date"
    )
    assert abs(datetime.fromisoformat(f"{written}+09:00") - datetime.now(UTC)) < timedelta(minutes=5)
