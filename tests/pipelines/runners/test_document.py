import io

import docx
import pytest

from apostil.pipelines import limits
from apostil.pipelines.finding import Finding
from tests.pipelines.model_jobs import Job, word
from tests.support.stand_ins.model import StandIn, findings

ENGLISH = "The goods will be sent to the buyer within a month, and the price is due when they arrive."
KNOWN = [
    ENGLISH,
    "Les marchandises seront envoyées à l'acheteur dans un mois, et le prix est dû dès leur arrivée.",
    "Die Waren werden dem Käufer binnen eines Monats gesandt, und der Preis ist bei Ankunft fällig.",
    "Nguyen Okonkwo, Ixtlahuaca Szczecin, 12.50",
]
FOREIGN = [
    "Las mercancías se enviarán al comprador en el plazo de un mes, y el precio se pagará a su llegada.",
    "Le merci saranno spedite al compratore entro un mese, e il prezzo è dovuto al loro arrivo.",
    "De goederen worden binnen een maand aan de koper verzonden, en de prijs is bij aankomst verschuldigd.",
    "Zboží bude kupujícímu odesláno do jednoho měsíce a cena je splatná při jeho doručení.",
    "Bidhaa zitatumwa kwa mnunuzi ndani ya mwezi mmoja, na bei italipwa zikifika.",
    "Товар будет отправлен покупателю в течение месяца.",
    "माल एक महीने के भीतर खरीदार को भेजा जाएगा।",
    "货物将在一个月内发给买方。",
]


@pytest.mark.parametrize("text", KNOWN)
def test_a_sound_document_has_no_findings(text):
    report = Job("review", word(text)).finish()
    assert (report["summary"], report["warnings"]) == (
        "No findings. The copy is the same as the original.",
        [],
    )


@pytest.mark.parametrize("text", FOREIGN)
def test_a_language_that_is_not_checked_is_never_all_clear(text):
    report = Job("review", word(text)).finish()
    assert report["summary"].startswith("The wording of the text was not checked: its language")
    assert report["warnings"][0] in report["summary"]


def test_a_foreign_part_is_named_beside_the_findings():
    summary = Job("review", word("We recieve the goods.", *[ENGLISH] * 7, *[FOREIGN[0]] * 3)).finish()[
        "summary"
    ]
    assert summary.startswith("1 finding (1 warning): 1 ")
    assert "The wording of about 30% of the text was not checked" in summary


def test_english_full_of_slips_is_still_english():
    assert (
        "not checked"
        not in Job("review", word("They will recieve teh seperate adress from you")).finish()["summary"]
    )


def test_rules_and_models_are_not_bound_to_a_language():
    steps = [{"match": {"pattern": "asap", "comment": "c"}}, {"review": {"instructions": "Read."}}]
    with StandIn(findings()) as server:
        assert (
            Job({"steps": steps}, word(FOREIGN[0]))
            .finish(server.model())["summary"]
            .startswith("No findings.")
        )


@pytest.mark.parametrize("pipeline", ["review", "proofread"])
def test_a_document_of_which_nothing_was_read_is_never_all_clear(pipeline):
    made = docx.Document()
    made.sections[0].footer.paragraphs[0].text = "Page 1"
    made.save(data := io.BytesIO())
    with StandIn(findings()) as server:
        assert Job(pipeline, data.getvalue()).finish(server.model())["summary"].startswith("No text was read")


def test_a_pipeline_with_no_steps_says_that_it_checked_nothing():
    assert Job("comment", word(ENGLISH)).finish()["summary"].startswith("Nothing was checked")


def test_the_summary_counts_what_the_copy_got():
    asked = [Finding("Why?", "price"), Finding("", "the", replacement="a"), Finding("Gone.", "zebra")]
    report = Job("comment", word(ENGLISH), annotations=asked).finish()
    assert report["summary"] == "3 findings (3 info): 1 commented, 1 not found, 1 not written."


def test_past_the_limit_errors_are_kept_and_the_rest_are_counted(monkeypatch):
    monkeypatch.setattr(limits, "ANNOTATIONS", 10)
    rules = [("note", "info"), ("doubt", "warning"), ("fault", "error")]
    steps = [{"match": {"pattern": words, "comment": "c", "severity": severity}} for words, severity in rules]
    job = Job(
        {"steps": steps}, word("note " * 40, "doubt " * 4, "fault " * 3), annotations=[Finding("Mine.")]
    )
    report = job.finish()
    assert [entry["quote"] for entry in report["annotations"]] == [
        "",
        *["note"] * 2,
        *["doubt"] * 4,
        *["fault"] * 3,
    ]
    assert "38 findings past the limit of 10" in report["summary"]
    assert "38 findings past the limit of 10" in report["warnings"][0]
