"""Hidden text, comments and speaker notes reach no visible comment, and a model only on request."""

import io

import docx
import openpyxl
import pptx
import pytest
from odf import opendocument, text

from apostil.pipelines import formats
from apostil.pipelines.document import Block
from tests.pipelines.model_jobs import Job, word
from tests.pipelines.steps.typed import document, findings
from tests.support.stand_ins import model
from tests.support.stand_ins.model import StandIn, extracted, finding

SECRET = (
    "Zanzibar will recieve [insert Zanzibar fee] of thirty (60) by 31 February 2027 for the the co-worker."
)


def saved(made):
    made.save(out := io.BytesIO())
    return out.getvalue()


def deck():
    made = pptx.Presentation()
    slide = made.slides.add_slide(made.slide_layouts[1])
    slide.shapes.title.text = "The price is fair."
    slide.placeholders[1].text = f"Hidden: {SECRET}"
    slide.placeholders[1].element.xpath(".//p:cNvPr")[0].set("hidden", "1")
    slide.notes_slide.notes_text_frame.text = f"Notes: {SECRET}"
    return saved(made)


def letter():
    made = docx.Document()
    made.add_heading("Hidden: Zanzibar").runs[0].font.hidden = True
    paragraph = made.add_paragraph("The price is fair.")
    paragraph.add_run(f"Hidden: {SECRET}").font.hidden = True
    made.add_comment(paragraph.runs[0], "Commented: we would take less.", "Legal")
    made.add_paragraph("We will pay it.")
    return saved(made)


def workbook():
    made = openpyxl.Workbook()
    made.active["A1"], made.active["A2"] = "The price is fair.", f"Hidden: {SECRET}"
    made.active.row_dimensions[2].hidden = True
    hidden = made.create_sheet("Zanzibar")
    hidden["A1"], hidden["A2"], hidden.sheet_state = f"Hidden: {SECRET}", '=#REF!&"Zanzibar"', "hidden"
    return saved(made)


def comments(copy):
    return [comment.text for comment in formats.read(copy).comments if comment.author == "Apostil"]


@pytest.mark.parametrize("made", [deck, letter, workbook])
def test_checks_and_rules_report_concealed_words_in_the_result_alone(made):
    rule = {"pattern": "(Zanzibar) will", "replacement": r"\1 shall", "comment": "Not “Zanzibar will”."}
    job = Job({"steps": [{"check": "all"}, {"match": rule}]}, made())
    reported = " ".join(annotation["comment"] for annotation in job.finish()["annotations"])
    written = " ".join(comments(job.copy))
    assert "A word looks misspelt." in written
    for words in ("Zanzibar", "recieve", "receive", "60", "February", "“the”"):
        assert words in reported
        assert words not in written


@pytest.mark.parametrize("concealed", [{"hidden": True}, {"story": "speaker notes"}])
def test_a_visible_finding_neither_cites_nor_counts_a_concealed_place(concealed):
    shown = ["Send an email, and we recieve the SLA.", "The colour is a color."]
    secret = "An e-mail, an e-mail, the color. We recieve the ZQX, the ZQY and the ZQZ."
    alone = findings(document(*shown), "all")
    beside = findings(document(*shown, Block(secret, "Zanzibar!A1", **concealed)), "all")
    assert [found for found in beside if found.spans[0].block < 2] == alone
    assert all(found.discreet for found in beside if found.spans[0].block == 2)


def test_a_hidden_heading_names_no_visible_place():
    made = opendocument.OpenDocumentText()
    made.text.addElement(section := text.Section(name="Aside", display="none"))
    section.addElement(text.H(outlinelevel=1, text="Zanzibar"))
    for _ in range(2):
        made.text.addElement(text.P(text="We recieve the goods."))
    (found,) = findings(formats.read(saved(made)), "spelling")
    assert "see also" in found.comment
    assert "Zanzibar" not in found.comment


def reviewing(*includes):
    return {
        "steps": [{"review": {"instructions": f"Read {n}.", "include": i}} for n, i in enumerate(includes)]
    }


def extracting(include):
    return {"kind": "extraction", "include": include, "schema": {"properties": {"price": {"type": "string"}}}}


@pytest.mark.parametrize(
    ("made", "include", "sent"),
    [
        (deck, [], []),
        (deck, ["speaker-notes"], ["Notes:", "Zanzibar"]),
        (deck, ["hidden", "comments"], ["Hidden:", "Zanzibar"]),
        (letter, [], []),
        (letter, ["comments"], ["Commented:"]),
        (workbook, ["comments", "speaker-notes"], []),
        (workbook, ["hidden"], ["Hidden:", "Zanzibar"]),
    ],
)
@pytest.mark.parametrize("pipeline", [reviewing, extracting])
@pytest.mark.parametrize("as_supporting", [False, True])
def test_a_model_is_sent_only_what_the_pipeline_includes(made, include, sent, pipeline, as_supporting):
    files = (word("Other words."), {"playbook": made()}) if as_supporting else (made(),)
    with StandIn(model.findings() if pipeline is reviewing else extracted({"price": None})) as server:
        report = Job(pipeline(include), *files).finish(server.model())
    prompt = str(server.requests[0].turns)
    assert "The price is fair." in prompt
    assert [words for words in ("Hidden:", "Notes:", "Commented:", "Zanzibar") if words in prompt] == sent
    all_sent = made is workbook and sent
    assert any("was not sent" in warning for warning in report["warnings"]) == (not all_sent)


def test_each_step_sees_its_own_share_under_the_ids_of_the_text_view():
    job = Job(reviewing([], ["hidden"]), letter())
    with StandIn(lambda _: model.findings(finding("pay it", block="b5"), finding("Zanzibar will"))) as server:
        report = job.finish(server.model())
    plain, full = (request.section("passage") for request in server.requests)
    assert plain == "[b3] The price is fair.\n\n[b5] We will pay it."
    assert "[b4] (hidden) Hidden:" in full
    assert [annotation["block"] for annotation in report["annotations"]] == ["b4", "b5"]
    assert any(warning.startswith("Dropped 1 ") for warning in report["warnings"])
    assert [done for _, done in job.executor.reports] == sorted(done for _, done in job.executor.reports)


def test_what_a_model_repeats_of_included_text_stays_out_of_the_copy():
    answer = model.findings(
        finding("Zanzibar will", "Who is this?"),
        finding("price", "The notes name Zanzibar."),
        finding("fair", "Be exact.", replacement="60"),
        finding("The", "Too vague."),
    )
    job = Job(reviewing(["speaker-notes"]), deck())
    with StandIn(answer) as server:
        assert len(job.finish(server.model())["annotations"]) == 4
    written = " ".join(comments(job.copy))
    assert "Too vague." in written
    assert not any(words in written for words in ("Zanzibar", "60", "Who is"))


@pytest.mark.parametrize("block", ["c1", "b3", ""])
def test_a_finding_on_an_included_comment_goes_where_that_comment_is(block):
    answer = model.findings(finding("we would take less", "Delete this.", block=block))
    job = Job(reviewing(["comments"]), letter())
    with StandIn(answer) as server:
        (annotation,) = job.finish(server.model())["annotations"]
    assert (annotation["block"], annotation["outcome"]) == ("b3", "commented")
    assert comments(job.copy) == ["In the comment by Legal, “we would take less”: Delete this."]


def test_a_finding_on_a_comment_repeats_no_hidden_words():
    answer = model.findings(finding("we would take less", "Less than Zanzibar?", block="c1"))
    job = Job(reviewing(["comments", "hidden"]), letter())
    with StandIn(answer) as server:
        job.finish(server.model())
    (written,) = comments(job.copy)
    assert "Zanzibar" not in written


def test_a_comment_that_was_not_sent_takes_no_finding():
    with StandIn(model.findings(finding("we would take less", block="c1"))) as server:
        assert Job(reviewing([]), letter()).finish(server.model())["annotations"] == []


@pytest.mark.parametrize("include", [[], ["comments"]])
def test_a_comment_is_evidence_only_if_it_was_sent(include):
    with StandIn(extracted({"price": "take less"})) as server:
        report = Job(extracting(include), letter()).finish(server.model())
    assert list(report["sources"]) == ["/price"] * len(include)
