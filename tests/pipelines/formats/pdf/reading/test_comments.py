"""The comments that a PDF already has. Courier at 10 points is 6 wide, and its baseline is at 660."""

import pytest

from apostil.pipelines import formats
from tests.pipelines.formats.pdf.build import File, Sheet, printed, show

TEXT = "Pay within 10 days\nor else 45 days"
TEN = "/Type/Annot/Subtype/Highlight/Rect[138 657 180 669]/QuadPoints[138 669 180 669 138 657 180 657]"
FORTY_FIVE = "/Subtype/Highlight/Rect[120 645 162 657]/QuadPoints[120 657 162 657 120 645 162 645]"
NOTE = "/Subtype/Text/Rect[9 9 27 27]"


def read(*entries):
    """`{0}` in an entry stands for the first annotation, and so on."""
    file = File()
    references = [f"{4 + n} 0 R" for n in range(len(entries))]
    for entry in entries:
        file.add(f"<<{entry.format(*references)}>>")
    return formats.read(file.save("First page", Sheet(show(TEXT), f"/Annots[{' '.join(references)}]")))


def test_threads_are_in_reading_order_and_replies_have_their_words():
    document = read(
        f"{FORTY_FIVE}/Contents(Please halve this.)/T(Buyer)",
        f"{NOTE}/IRT {{3}}/Contents(Thanks.)/T(Buyer)",
        f"{TEN}/Contents(Too long.)/T(Buyer)",
        f"{NOTE}/IRT {{2}}/Contents(Agreed.)/T(Seller)",
    )
    assert [(c.id, c.parent, c.author, c.text, document.words(c.spans)) for c in document.comments] == [
        ("c1", None, "Buyer", "Too long.", "10 days"),
        ("c2", "c1", "Buyer", "Thanks.", "10 days"),
        ("c3", "c1", "Seller", "Agreed.", "10 days"),
        ("c4", None, "Buyer", "Please halve this.", "45 days"),
    ]
    assert {(c.block, c.location) for c in document.comments} == {(1, "page 2")}


@pytest.mark.parametrize(
    ("states", "resolved"),
    [
        (["Review)/State(Completed"], True),
        (["Review)/State(Accepted"], True),
        (["Review)/State(Completed", "Review)/State(None"], False),
        (["Marked)/State(Marked"], False),
    ],
)
def test_the_latest_review_state_resolves_a_thread_and_is_no_comment(states, resolved):
    changes = [f"{NOTE}/F 30/IRT {{{n}}}/StateModel({state})/Contents(Set)" for n, state in enumerate(states)]
    document = read(f"{TEN}/Contents(Too long.)", *changes, f"{NOTE}/IRT {{0}}/Contents(Agreed.)")
    assert [(c.text, c.resolved) for c in document.comments] == [
        ("Too long.", resolved),
        ("Agreed.", resolved),
    ]


@pytest.mark.parametrize(
    ("written", "date"),
    [
        ("D:20240301003000+01'00'", "2024-02-29T23:30:00Z"),
        ("D:20240301003000-05'30", "2024-03-01T06:00:00Z"),
        ("D:20240301003000Z", "2024-03-01T00:30:00Z"),
        ("D:202403", "2024-03-01T00:00:00"),
        ("D:20241301", ""),
        ("yesterday", ""),
    ],
)
def test_dates_are_in_utc_where_their_zone_is_known(written, date):
    assert read(f"{NOTE}/Contents(Note)/M({written})").comments[0].date == date


def test_a_highlight_without_text_is_a_comment_only_if_it_has_replies():
    assert not read(TEN).comments
    assert [c.text for c in read(TEN, f"{NOTE}/IRT {{0}}/Contents(Why?)").comments] == ["", "Why?"]


def test_a_caret_and_its_strike_out_are_one_suggestion():
    struck = TEN.replace("Highlight", "StrikeOut")
    document = read("/Subtype/Caret/Rect[177 656 183 662]/Contents(a week)", f"{struck}/IRT {{0}}/RT/Group")
    (comment,) = document.comments
    assert (comment.text, document.words(comment.spans)) == ("Suggested: “a week”", "10 days")


def test_a_comment_on_a_scan_is_on_its_words():
    file, picture = File(), printed([(30, "The supplier shall"), (260, "deliver goods")])
    quad = "131 102 215 102 131 80 215 80"
    mark = f"<</Subtype/Highlight/Contents(When?)/Rect[131 80 215 102]/QuadPoints[{quad}]>>"
    document = formats.read(file.save(file.scan(picture, f"/Annots[{mark}]")))
    assert document.words(document.comments[0].spans) == "deliver goods"
