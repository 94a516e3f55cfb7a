import re

import pytest

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.finding import Finding
from tests.pipelines.formats.docx import build as b
from tests.pipelines.formats.docx.readback import accepted, comments, files

WORDS = b.p("Pay now")
OPEN_SECTION = b.section(extra='<w:formProt w:val="0"/>')


def permitted(*content, who='w:edGrp="everyone"'):
    return f'<w:permStart w:id="7" {who}/>{b.runs(*content)}<w:permEnd w:id="7"/>'


def form_field(text, properties=""):
    data = f"<w:ffData>{properties}<w:textInput/></w:ffData>"
    return b.field("FORMTEXT", text).replace('"begin"/>', f'"begin">{data}</w:fldChar>')


def protected(mode, *body, enforcement='w:enforcement="1"', **parts):
    return b.word(*body, settings=f'<w:documentProtection w:edit="{mode}" {enforcement}/>', **parts)


def changed(data, quote="now", replacement="later"):
    return annotate(formats.read(data), [Finding("Why", quote, replacement=replacement)], "Reviewer")


@pytest.mark.parametrize(
    "data",
    [
        protected("readOnly", WORDS),
        protected("readOnly", WORDS, enforcement=""),
        protected("comments", WORDS),
        protected("forms", WORDS),
        protected("readOnly", b.p(permitted("Pay "), "now")),
        protected("readOnly", b.p("Pay ", permitted("no"), "w")),
        protected("readOnly", b.p(permitted("Pay now", who='w:ed="finance@example.com"'))),
        protected(
            "readOnly",
            b.table(permitted(b.row("Pay", "now"), who='w:edGrp="everyone" w:colFirst="0" w:colLast="0"')),
        ),
        protected("forms", b.p("Terms", properties=OPEN_SECTION), WORDS, b.section()),
        protected("forms", b.p(form_field("now", '<w:enabled w:val="0"/>'))),
        protected("forms", b.p(b.reference("footnote", 1)), footnotes=b.note("footnote", 1, WORDS)),
    ],
)
def test_guarded_words_are_only_suggested(data):
    copy = changed(data)
    (report,) = copy.annotations
    assert (report.outcome, report.reason[:25]) == ("suggested", "The document is protected")
    assert accepted(copy.data) == accepted(data)
    assert comments(copy.data)[0][0].endswith("Why\nSuggested: “later”")
    assert any("protected" in warning for warning in copy.warnings)


@pytest.mark.parametrize(
    "data",
    [
        protected("readOnly", WORDS, enforcement='w:enforcement="0"'),
        protected("none", WORDS),
        protected("trackedChanges", WORDS),
        protected("readOnly", b.p("Pay ", permitted("now"))),
        protected("comments", permitted(WORDS)),
        protected(
            "readOnly",
            b.table(permitted(b.row("Pay", "now"), who='w:edGrp="everyone" w:colFirst="1" w:colLast="1"')),
        ),
        protected("forms", b.p("Pay now", properties=OPEN_SECTION), b.p("Terms"), b.section()),
        protected("forms", b.p("Terms", properties=b.section()), WORDS, OPEN_SECTION),
        protected("forms", b.p("Pay ", form_field("now"))),
        protected("forms", b.p("Pay ", b.control("now", properties="<w:text/>"))),
    ],
)
def test_words_that_the_protection_leaves_free_are_changed(data):
    copy = changed(data)
    assert copy.annotations[0].outcome == "tracked"
    assert accepted(copy.data) == accepted(data).replace("now", "later")


def test_added_words_stay_inside_the_permitted_range():
    copy = changed(protected("readOnly", b.p("Pay ", permitted("now"), ".")), replacement="just now")
    assert re.search(b"<w:permStart.*just .*<w:permEnd", files(copy.data)["word/document.xml"])


def test_a_guarded_paragraph_mark_is_not_deleted():
    data = protected("readOnly", b.p(permitted("one")), b.p(permitted("two")))
    assert changed(data, "one\ntwo", "both").annotations[0].outcome == "suggested"


def test_forced_tracking_is_told_since_changes_cannot_be_settled_under_it():
    (warning,) = changed(protected("trackedChanges", WORDS)).warnings
    assert "stop the protection" in warning
