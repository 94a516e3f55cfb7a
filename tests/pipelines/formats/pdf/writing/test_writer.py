import subprocess
from io import BytesIO
from math import cos, radians, sin

import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader
from pypdf.constants import UserAccessPermissions

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.document import Span
from apostil.pipelines.finding import Finding
from apostil.pipelines.formats.pdf.writing.markup import Markup
from tests.pipelines.formats.pdf.build import (
    LEFT,
    File,
    Sheet,
    annotated,
    annotations,
    boxes,
    covered,
    encrypted,
    large_pdf,
    pdf,
    rich_pdf,
    show,
)
from tests.support import needs

TEXT = "The supplier shall use best endeavours to\ndeliver the goods within thirty days."
EARLIER = "<</Type/Annot/Subtype/Text/Rect[9 9 27 27]/Contents(Earlier)>>"


@pytest.fixture
def qpdf(tmp_path):
    def run(data, *arguments):
        (tmp_path / "in.pdf").write_bytes(data)
        command = [needs.program("qpdf"), tmp_path / "in.pdf", *arguments]
        done = subprocess.run(command, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def highlight(data, page=0):
    (found,) = annotations(data, "/Highlight", page)
    return found


def test_a_highlight_has_a_quadrilateral_for_each_line_and_all_that_viewers_need():
    comment = "<b>&amp; (100%) \\n =1+1\nשלום 🙂"
    mark = highlight(annotated(pdf(TEXT), Finding(comment, "endeavours to deliver")).data)
    assert covered(mark, TEXT) == "endeavours todeliver"
    assert len(boxes(mark)) == 2
    assert (mark["/Contents"], mark["/T"], mark["/F"]) == (comment, "Reviewer", 4)
    assert mark["/M"].startswith("D:20")
    assert mark["/Popup"]["/Parent"] == mark
    assert mark["/AP"]["/N"]["/BBox"] == mark["/Rect"]


def test_a_highlight_shows_behind_its_words():
    page = pypdfium2.PdfDocument(annotated(pdf(TEXT), "The").data)[0]
    colours = page.render(scale=4, crop=(LEFT, 659, 612 - LEFT - 18, 792 - 666)).to_pil().getcolors(9999)
    assert max(colours)[1] == (255, 224, 51)
    assert min(sum(colour) for _, colour in colours) < 150


@given(
    st.lists(st.text("abcXYZ019é&( ", min_size=1, max_size=30).filter(str.strip), min_size=1, max_size=5),
    st.data(),
)
def test_any_spans_are_covered_exactly_and_the_text_stays(lines, draw):
    text = "\n".join(lines)
    # Each line is drawn in two runs, split anywhere.
    cuts = [draw.draw(st.integers(0, len(line))) for line in lines]
    runs = [
        (run, LEFT + 6 * at, 660 - 12 * n)
        for n, (line, cut) in enumerate(zip(lines, cuts, strict=True))
        for run, at in ((line[:cut], 0), (line[cut:], cut))
    ]
    data = pdf(Sheet("".join(show(*run) for run in runs)))
    document = formats.read(data)
    findings = []
    for number in range(3):
        block = draw.draw(st.integers(0, len(document.blocks) - 1))
        start = draw.draw(st.integers(0, len(document.blocks[block].text) - 1))
        span = Span(block, start, draw.draw(st.integers(start + 1, len(document.blocks[block].text))))
        findings.append(Finding(str(number), spans=[span]))
    copy = annotated(data, *findings).data
    assert copy.startswith(data)
    again = formats.read(copy)
    assert again.blocks == document.blocks
    said = {comment.text: again.words(comment.spans) for comment in again.comments}
    assert all(said.get(f.comment, "") == document.words(f.spans).strip() for f in findings)
    marked = {mark["/Contents"]: covered(mark, text) for mark in annotations(copy, "/Highlight")}
    for finding in findings:
        assert "".join(marked.get(finding.comment, "").split()) == "".join(
            document.words(finding.spans).split()
        )


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
@pytest.mark.parametrize("turn", [0, 90, 180, 270, 30])
def test_turned_text_on_a_turned_page_whose_box_is_not_at_the_origin(rotate, turn):
    dx, dy = round(cos(radians(turn)), 4), round(sin(radians(turn)), 4)
    sheet = Sheet(f"{dx} {dy} {-dy} {dx} 0 0 cm {show(TEXT)}", f"/Rotate {rotate}", box="-900 -900 900 900")
    mark = highlight(annotated(pdf(sheet), "best endeavours").data)
    points = [float(value) for value in mark["/QuadPoints"]]
    upright = [(x * dx + y * dy, y * dx - x * dy) for x, y in zip(points[::2], points[1::2], strict=True)]
    left, right = LEFT + 6 * TEXT.index("best"), LEFT + 6 * TEXT.index(" to")
    expected = [left, 668.5, right, 668.5, left, 657.5, right, 657.5]
    assert [value for point in upright for value in point] == pytest.approx(expected, abs=1.6)


def test_characters_that_are_dropped_or_doubled_shift_no_highlight():
    file = File()
    font = file.mapped_font(["😀", "\x03", "ffi", "x", "y"])
    copy = annotated(file.save(Sheet(show("ABCDEA", font="M"), fonts=f"/M {font}")), "y😀").data
    assert covered(highlight(copy), "ABCDEA") == "EA"


def test_a_quote_without_the_line_end_hyphen_is_placed():
    text = "all reason-\nable steps"
    assert covered(highlight(annotated(pdf(text), "reasonable").data), text) == "reason-able"


def test_a_quote_runs_over_a_page_end_and_past_its_footer():
    data = pdf(
        *(Sheet(show(text) + show(f"Page {n}", y=30)) for n, text in enumerate(["Pay within", "thirty days"]))
    )
    copy = annotated(data, "within thirty").data
    first, second = highlight(copy), highlight(copy, 1)
    assert (covered(first, "Pay within"), covered(second, "thirty days")) == ("within", "thirty")
    assert (first["/Contents"], second["/Contents"]) == ("Check this.", "Continued from page 1.")


def test_a_replacement_strikes_only_the_word_that_changes():
    finding = Finding("House style.", "use best endeavours", replacement="use reasonable endeavours")
    copy = annotated(pdf(TEXT), finding).data
    (struck,), (caret,) = annotations(copy, "/StrikeOut"), annotations(copy, "/Caret")
    assert covered(struck, TEXT) == "best"
    assert struck["/Contents"] == caret["/Contents"] == "reasonable"
    assert (struck["/IRT"]["/NM"], struck["/RT"], caret["/IT"]) == (caret["/NM"], "/Group", "/Replace")
    assert (covered(highlight(copy), TEXT), highlight(copy)["/Contents"]) == (finding.quote, "House style.")


@pytest.mark.parametrize(
    ("replacement", "strikes", "carets", "suggested"),
    [("supplier", 1, 0, False), ("Now The supplier", 0, 1, False), ("The  supplier", 0, 0, True)],
)
def test_deletions_insertions_and_changes_of_white_space(replacement, strikes, carets, suggested):
    copy = annotated(pdf(TEXT), Finding("Change.", "The supplier", replacement=replacement)).data
    assert (len(annotations(copy, "/StrikeOut")), len(annotations(copy, "/Caret"))) == (strikes, carets)
    assert ("Suggested" in highlight(copy)["/Contents"]) == suggested


def test_notes_without_words_do_not_cover_each_other():
    once = annotated(pdf(Sheet()), Finding("One"), Finding("Two")).data
    notes = annotations(annotated(once, Finding("Three")).data, "/Text")
    assert [note["/Contents"] for note in notes] == ["One", "Two", "Three"]
    assert len({tuple(note["/Rect"]) for note in notes}) == 3


def test_a_note_on_a_field_or_comment_quotes_it():
    copy = annotated(rich_pdf(), "Example Ltd", "this agreed").data
    on_field, on_comment = annotations(copy, "/Highlight")
    assert (boxes(on_field), on_field["/Contents"]) == ([(72, 300, 272, 320)], "“Example Ltd”: Check this.")
    assert on_comment["/Contents"] == "In the comment by Legal, “this agreed”: Check this."


def test_no_comment_is_written_twice():
    findings = [
        "each invoice",
        "date. Either party",
        "Example Ltd",
        "this agreed",
        "not there",
        Finding("General"),
        Finding("Longer.", "thirty days", replacement="sixty days"),
    ]
    once = annotated(rich_pdf(), *findings).data
    assert annotated(once, *findings).data == once
    assert annotated(once, "pay each").data == once
    assert (
        len(annotations(annotated(once, "shall pay").data, "/Highlight"))
        == len(annotations(once, "/Highlight")) + 1
    )
    assert annotated(rich_pdf()).data == rich_pdf()


@pytest.mark.parametrize("index", ["table", "stream", "hybrid"])
@pytest.mark.parametrize("junk", [b"", b"@PJL JOB\r\n" * 9], ids=["clean", "junk"])
def test_updates_are_well_formed_one_upon_another(qpdf, index, junk):
    data = junk + pdf("One", "Two", TEXT, index=index, group=2)
    once = annotated(data, "best").data
    twice = annotated(once, "goods").data
    assert twice.startswith(once)
    assert once.startswith(data)
    assert [covered(mark, TEXT) for mark in annotations(twice, "/Highlight", 2)] == ["best", "goods"]
    qpdf(twice, "--check")


@pytest.mark.parametrize("index", ["table", "stream"])
@pytest.mark.parametrize(
    "harm",
    [
        lambda data: data[: data.rindex(b"startxref")],
        lambda data: data.replace(b"%PDF-1.7\n", b"%PDF-1.7\n% all offsets are now wrong\n"),
        lambda data: data + bytes(3000),
    ],
)
def test_a_damaged_index_is_replaced_and_earlier_updates_count(qpdf, index, harm):
    data = harm(annotated(pdf(TEXT, index=index), "best").data)
    copy = annotated(data, "goods")
    assert not copy.warnings
    assert copy.data.startswith(data)
    assert [covered(mark, TEXT) for mark in annotations(copy.data, "/Highlight")] == ["best", "goods"]
    qpdf(copy.data, "--check")


def test_a_linearized_file_takes_an_update(qpdf):
    copy = annotated(qpdf(pdf("One", TEXT), "--linearize", "--object-streams=generate", "-"), "best").data
    assert covered(highlight(copy, 1), TEXT) == "best"
    qpdf(copy, "--check")


@pytest.mark.parametrize("algorithm", ["RC4-40", "RC4-128", "AES-128", "AES-256"])
@pytest.mark.parametrize("streams", ["disable", "generate"])
def test_an_encrypted_file_stays_encrypted_with_all_its_strings(qpdf, algorithm, streams):
    file = File()
    data = file.save(Sheet(show(TEXT), f"/LastModified(D:2020)/Annots {file.add(f'[{EARLIER}]')}"))
    data = qpdf(encrypted(data, algorithm), f"--object-streams={streams}", "-")
    copy = annotated(data, Finding("Secret é", "best")).data
    assert "Secret".encode("utf-16-be").hex().encode() not in copy
    qpdf(copy, "--check")
    opened = qpdf(copy, "--decrypt", "-")
    assert highlight(opened)["/Contents"] == "Secret é"
    assert highlight(opened)["/AP"]["/N"].get_data().startswith(b"/Multiply gs")
    assert annotations(opened, "/Text")[0]["/Contents"] == "Earlier"
    assert PdfReader(BytesIO(opened)).pages[0]["/LastModified"] == "D:2020"


def test_an_array_of_annotations_that_pages_share_is_not_changed():
    file = File()
    shared = f"/Annots {file.add(f'[{file.add(EARLIER)}]')}"
    copy = annotated(file.save(Sheet(show(TEXT), shared), Sheet(show("Two"), shared)), "best").data
    assert [len(annotations(copy, "/Text", page)) for page in (0, 1)] == [1, 1]
    assert [len(annotations(copy, "/Highlight", page)) for page in (0, 1)] == [1, 0]


@pytest.mark.parametrize("annots", ["null", "[]", "99 0 R", "[99 0 R3]", "[ % none\n]"])
def test_a_page_is_stored_again_byte_for_byte(annots):
    fonts, number = "/#82#a0 3 0 R", "/UserUnit 1.000000000001"
    data = pdf(Sheet(show(TEXT, font="#82#a0"), f"/Annots {annots} % a remark\n{number}", fonts=fonts))
    copy = annotated(data, "best").data
    assert fonts.encode() in copy[len(data) :]
    assert number.encode() in copy[len(data) :]
    assert covered(highlight(copy), TEXT) == "best"


def test_a_general_note_goes_on_the_first_page_that_can_be_read():
    data = pdf("First", "Second").replace(b"/Kids[5 0 R", b"/Kids[9 0 R")
    (comment,) = formats.read(annotated(data, Finding("General")).data).comments
    assert (comment.text, comment.location) == ("General", "page 2")


def test_a_file_that_cannot_be_updated_safely_is_left_as_it_is():
    data = pdf(TEXT).replace(b"/Size 6", b"/Size 99999999999")
    copy = annotated(data, "best")
    assert (copy.data, copy.annotations[0].placed) == (data, False)
    assert "too damaged" in copy.warnings[0]


def signed(reference="", lock="", certified=False):
    file = File()
    signature = file.add(f"<</Type/Sig/ByteRange[0 1 2 3]/Contents<00>{reference}>>")
    field = file.add(f"<</T(parent)/Kids[{file.add(f'<</FT/Sig/T(s)/V {signature}{lock}>>')}]>>")
    return file.save(
        TEXT, catalog=f"/AcroForm<</Fields[{field}]>>" + f"/Perms<</DocMDP {signature}>>" * certified
    )


def certified(parameters):
    return signed(f"/Reference[<</TransformMethod/DocMDP/TransformParams<<{parameters}>>>>]", certified=True)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (encrypted(pdf(TEXT), "AES-128", UserAccessPermissions.PRINT), "permissions forbid"),
        (certified("/P 1"), "certified"),
        (certified(""), "certified"),
        (signed(lock="/Lock<</Action/All/P 1>>"), "locked"),
    ],
    ids=["permissions", "no changes", "forms only", "locked"],
)
def test_a_file_that_forbids_comments_is_left_as_it_is(data, reason):
    copy = annotated(data, "best", Finding("General"))
    assert copy.data == data
    assert [entry.placed for entry in copy.annotations] == [False, False]
    assert reason in copy.warnings[0]
    assert all(entry.outcome == "refused" and reason in entry.reason for entry in copy.annotations)


@pytest.mark.parametrize("data", [certified("/P 3"), signed()], ids=["certified", "approved"])
def test_a_signature_that_allows_comments_is_mentioned(data):
    copy = annotated(data, "best")
    assert covered(highlight(copy.data), TEXT) == "best"
    assert "digitally signed" in copy.warnings[0]


def test_pages_that_the_reader_has_closed_take_notes():
    data = large_pdf(40, 1)
    copy = annotated(data, *(Finding("Here.", f"Section {n}", block=f"page {n}") for n in range(1, 41))).data
    said = [comment.location for comment in formats.read(copy).comments]
    assert said == [f"Section {n}, page {n}" for n in range(1, 41)]


def outcomes(copy):
    return [entry.outcome for entry in copy.annotations]


def test_each_finding_says_what_became_of_it():
    findings = [
        Finding("Check.", "supplier"),
        Finding("House style.", "best", replacement="reasonable"),
        Finding("", "thirty", replacement="sixty"),
        Finding("", "the goods", replacement="goods"),
    ]
    once = annotated(pdf(TEXT), *findings)
    assert outcomes(once) == ["commented", "suggested", "suggested", "suggested"]
    assert "marked up" in once.annotations[1].reason
    assert [mark["/Contents"] for mark in annotations(once.data, "/Highlight")] == ["Check.", "House style."]
    again = annotated(once.data, *findings)
    assert (outcomes(again), again.data) == (["present"] * 4, once.data)


def test_an_earlier_comment_with_other_new_words_is_not_taken_for_this_one():
    once = annotated(pdf(TEXT), Finding("House style.", "best", replacement="reasonable")).data
    twice = annotated(once, Finding("House style.", "best", replacement="all"))
    assert outcomes(twice) == ["suggested"]
    assert [caret["/Contents"] for caret in annotations(twice.data, "/Caret")] == ["reasonable", "all"]
    assert len(annotations(twice.data, "/Highlight")) == 1


@pytest.mark.parametrize("comment", ["", "Better."])
@pytest.mark.parametrize(
    ("quote", "replacement"),
    [
        ("The customer", "Now The customer"),
        ("each invoice", "each new invoice"),
        ("to\ndeliver", "to\nsoon deliver"),
        ("its date.", "its date. Or not."),
        ("shall pay each", "may pay one"),
        ("date. Either party", "day"),
        ("Example Ltd", "Other Ltd"),
        ("Unseen words", "Unseen terms"),
    ],
)
def test_no_replacement_is_marked_twice(comment, quote, replacement):
    finding = Finding(comment, quote, replacement=replacement)
    once = annotated(pdf(TEXT) if "deliver" in quote else rich_pdf(), finding)
    again = annotated(once.data, finding)
    assert again.data == once.data
    assert outcomes(again) == (["refused"] if outcomes(once) == ["refused"] else ["present"])


def test_no_mark_shows_a_change_to_hidden_words():
    copy = annotated(rich_pdf(), Finding("Remove.", "Unseen words", replacement="Unseen terms")).data
    assert not annotations(copy, "/Caret") + annotations(copy, "/StrikeOut")
    assert highlight(copy)["/Contents"] == "Remove."


def test_two_copies_of_one_document_are_independent():
    document = formats.read(pdf(TEXT))
    for word in ("best", "goods"):
        assert covered(highlight(annotate(document, [Finding("Check.", word)], "Legal").data), TEXT) == word


def test_a_bug_in_the_writer_is_not_called_damage(monkeypatch):
    monkeypatch.setattr(Markup, "highlight", None)
    with pytest.raises(TypeError):
        annotated(pdf(TEXT), "best")


def test_a_page_at_the_edge_of_what_numbers_hold_takes_comments(qpdf):
    huge = f"{10**9} 0 0 {10**9} 0 0 cm " * 5
    data = pdf(Sheet(f"{show(TEXT)} {huge} {show('Far away')} 0 0 m 9 0 l S"))
    document = formats.read(data)
    findings = [
        Finding("Check.", spans=[Span(n, 0, len(block.text))], replacement="x")
        for n, block in enumerate(document.blocks)
    ]
    qpdf(annotated(data, *findings).data, "--check")
