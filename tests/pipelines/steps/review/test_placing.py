import pytest

from apostil.pipelines.document import Block, Document
from apostil.pipelines.steps.review.answers import ModelFinding, PieceFindings
from apostil.pipelines.steps.review.placing import place
from tests.pipelines.steps.typed import corrected, document

TEXTS = [
    "The information is in the form below.",
    "The Supplier shall use best endeavours to deliver the Goods within 30 days of the Order.",
    "They left their coats over their by the door.",
    "The Customer will recieve an invoice for 1,500.00 euros each month.",
    "Fill in the form today.",
]
ALL = range(len(TEXTS))
DOCUMENT = Document("docx", [Block(text, "") for text in TEXTS], None)


def placed(*remarks, blocks=ALL):
    findings, dropped = place(DOCUMENT, [PieceFindings("review", blocks, list(remarks))])
    assert dropped + len(findings) <= len(remarks)
    return findings


def test_a_quote_is_placed_on_whole_words_in_its_own_block_or_piece():
    assert placed(ModelFinding("form", "?"))[0].spans == [(0, 26, 30)]
    assert placed(ModelFinding("form", "?", block="[b5]"))[0].spans == [(4, 12, 16)]
    assert placed(ModelFinding("form", "?", block="b2"))[0].spans == [(0, 26, 30)]
    assert placed(ModelFinding("form", "?"), blocks=range(3, 5))[0].spans == [(4, 12, 16)]
    assert placed(ModelFinding("coats", "?"), blocks=range(3, 5))[0].spans[0].block == 2


@pytest.mark.parametrize(
    ("quote", "words"),
    [
        ("the supplier shall", "The Supplier shall"),
        ("COATS", "coats"),
        ("shall use best endeavors to deliver", "shall use best endeavours to deliver"),
        (
            "best endeavours to deliver Goods within 30 days",
            "best endeavours to deliver the Goods within 30 days",
        ),
        ("[b4] The Customer will receive an invoice", "The Customer will recieve an invoice"),
    ],
)
def test_a_near_quote_is_mended(quote, words):
    assert DOCUMENT.words(placed(ModelFinding(quote, "?"))[0].spans) == words


@pytest.mark.parametrize(
    "quote",
    [
        "",
        "format",
        "500.00",
        "Liability is unlimited in all cases.",
        "to deliver the Goods within 60 days of the Order",
        "The Supplier shall not use best endeavours to deliver the Goods",
        "The Supplier may use best endeavours to deliver the Goods within",
        "will recieve an invoice for 1,600.00 euros each month",
    ],
)
def test_a_quote_that_says_something_else_is_dropped_and_counted(quote):
    remarks = PieceFindings("review", ALL, [ModelFinding(quote, "?", replacement="x")])
    assert place(DOCUMENT, [remarks]) == ([], 1)


def test_a_mended_quote_changes_only_what_the_model_changed():
    (finding,) = placed(
        ModelFinding("the Suplier shall use best", "?", replacement="the Suplier shall use reasonable")
    )
    assert finding.replacement == "The Supplier shall use reasonable"


@pytest.mark.parametrize(
    ("quote", "replacement"),
    [
        ("The Supplier shall use best efforts to deliver the Goods within 30 days", "It shall deliver"),
        ("The Customer will receive an invoice", "The Customer will relieve an invoice"),
        ("their", "there"),
    ],
)
def test_a_replacement_in_doubt_is_only_suggested(quote, replacement):
    (finding,) = placed(ModelFinding(quote, "Wrong.", replacement=replacement))
    assert (finding.replacement, finding.comment) == (None, f"Wrong.\nSuggested: “{replacement}”")


@pytest.mark.parametrize("replacement", ["", " ", "recieve"])
def test_an_empty_replacement_deletes_nothing(replacement):
    (finding,) = placed(ModelFinding("recieve", "Wrong.", replacement=replacement))
    assert (finding.replacement, finding.comment) == (None, "Wrong.")


def test_duplicates_merge_and_different_findings_on_the_same_words_do_not():
    spelling, tense = placed(
        ModelFinding("will recieve", "This word is misspelled.", severity="info"),
        ModelFinding("recieve", "This word is misspelled", severity="Error", replacement="receive"),
        ModelFinding("recieve", "I before E.", replacement="receive"),
        ModelFinding("will recieve", "Contracts say “shall”.", severity="dire"),
    )
    assert (DOCUMENT.words(spelling.spans), spelling.replacement) == ("recieve", "receive")
    assert (spelling.severity, tense.severity) == ("error", "warning")


@pytest.mark.parametrize(
    ("text", "quote", "replacement", "result"),
    [
        ("Send ~~the~~ the goods.", "the the", "the", None),
        ("It may ~~not~~ sublet.", "may ~~not~~ sublet", "may ~~not~~ assign", "It may ~~not~~ assign."),
        ("It may ~~not~~ sublet.", "may not sublet", "may not assign", "It may ~~not~~ assign."),
        ("It may ~~not~~ sublet.", "may sublet", "may assign", "It may ~~not~~ assign."),
        ("We recieved<sup>1</sup> it.", "recieved", "received", "We received<sup>1</sup> it."),
        (
            "We recieved<sup>1</sup> it.",
            "recieved<sup>1</sup>",
            "received<sup>1</sup>",
            "We received<sup>1</sup> it.",
        ),
        ("Pay within 30 days, and return within 30 days.", "within 30 days", "within 45 days", None),
        ("Pay within thirty days. Go within thirty days.", "Within thirty days", "Within ten days", None),
    ],
)
def test_only_a_certain_change_is_made_and_marks_are_kept(text, quote, replacement, result):
    typed = document(text)
    found, _ = place(
        typed, [PieceFindings("review", range(1), [ModelFinding(quote, "?", "b1", None, replacement)])]
    )
    assert corrected(typed, found) == [result or text]
    assert ("Suggested" in found[0].comment) == (result is None)


def test_struck_words_get_a_finding_only_as_struck_words():
    remarks = [ModelFinding("recieve", "Misspelt."), ModelFinding("~~not~~", "This reverses the meaning.")]
    found, dropped = place(
        document("We ~~recieve~~ may ~~not~~ go."), [PieceFindings("review", range(1), remarks)]
    )
    assert ([finding.comment for finding in found], dropped) == (["This reverses the meaning."], 0)
