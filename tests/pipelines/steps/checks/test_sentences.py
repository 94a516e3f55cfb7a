"""The checks that one sentence can fail. In each example, ⟦⟧ marks what must be reported."""

import re

import pytest

from tests.pipelines.steps.typed import document, findings, quotes

EXAMPLES = {
    "amounts": [
        "Pay within ⟦thirty (60)⟧ days, or ⟦14 (forty)⟧ days, not twenty-four (24) days.",
        "It costs ⟦Ten Thousand Dollars ($1,000.00)⟧ or ⟦€5,000 (six thousand euros)⟧.",
        "It bears ⟦five per cent (6%)⟧ for ⟦one hundred and twenty (20)⟧ days.",
        "Le délai est de ⟦quatre-vingt-dix (80)⟧ jours, non de soixante et onze (71) jours.",
        "Die Frist ist ⟦einundzwanzig (12)⟧ Tage; der Preis ⟦2.500,00 € (in Worten: dreitausend Euro)⟧.",
        "Der Preis ist 1.250.000 EUR (eine Million zweihundertfünfzigtausend Euro).",
        "It is one million, five hundred thousand dollars ($1,500,000) for two thirty (30) day periods.",
        "It is two and one-half percent (2.5%), or one hundred dollars and fifty cents ($100.50).",
        "Of the patients, three (15%) stayed two years (24 months), and one (118) is left.",
        "Choose (1) the first one (2) the second.",
    ],
    "dates": [
        "It ends on ⟦31 February 2027⟧, ⟦April 31, 2027⟧ or the ⟦31st day of June 2027⟧.",
        "It is due on ⟦29/02/2027⟧ or ⟦2027-04-31⟧, not 29/02/2028, 12/31/2027 or 31/12/2027.",
        "We meet on ⟦Monday 5 March 2027⟧, not on Friday, March 5th, 2027.",
        "Il finit le ⟦31 avril 2027⟧ ou le ⟦lundi 1er janvier 2027⟧.",
        "Er endet am ⟦30. Februar 2027⟧ oder am ⟦Montag, den 05.03.2027⟧.",
        "It is due by ⟦31 June⟧, not by 29 February or on Monday 5 March.",
        "Rule 32 may apply to version 31.13.2027 and to part 45/67/2027.",
    ],
    "placeholders": [
        "From ⟦[insert date]⟧, ⟦[Client Name]⟧ pays ⟦[●]⟧ to ⟦{{ payee }}⟧ at a rate that is ⟦TBD⟧.",
        "Pay ⟦<Company Name>⟧ on ⟦[DATE]⟧ the sum of $⟦_____⟧.",
        "Pay within ⟦____⟧ days. Signed: ________",
        "Il commence le ⟦[date à compléter]⟧. Er beginnt am ⟦[Datum einfügen]⟧.",
        "Name ____ Street ____ Town ____ Phone ____ Age ____ I can start in ____ days.",
        "⟦Lorem ipsum⟧ dolor sit amet.",
        "He wrote [sic] that it [...] failed [12]; see [Reserved], items[name] and Article XXX.",
    ],
    "brackets": [
        "The fee ⟦(net⟧ of tax is due in May.",
        "Under clause 3(a) the fee(s) ⟦(net⟧ of tax are due.",
        "The fee net of ⟦tax)⟧ is due in May.",
        "It is called ⟦“the⟧ fee in this letter.",
        "Il est appelé ⟦« le⟧ prix dans cette lettre.",
        'If the name starts with "(" it is wrong :( and we stop.',
        "Er wird „der Preis“ oder »die Gebühr« genannt, et « le prix » en français.",
        'Choose a) the 12" pipe, or b) the one in [0, 1) that is "best" (or so) :)',
    ],
    "ibans": [
        "Pay to ⟦DE89 3704 0044 0532 0130 01⟧ BIC COBADEFF, or ⟦GB82WEST12345698765433⟧.",
        "IBAN: ⟦DE89 3704 0044 0532 0130⟧",
        "Pay to DE89 3704 0044 0532 0130 00 EUR 500 or FR14 2004 1010 0505 0001 3M02 606.",
        "Our VAT number is FR12 345678901234, and the IBAN DE89 3704 XXXX XXXX XX30 00.",
    ],
    "spelling": [
        "We ⟦recieve⟧ ⟦teh⟧ goods. ⟦Seperate⟧ them for the ⟦gover\u00adment⟧.",
        "Nous avons reçu votre ⟦addresse⟧ et le ⟦dévelopement⟧ du projet.",
        "Das ist der ⟦Standart⟧ und die ⟦Vorraussetzung⟧.",
        "Trian was the heir, and he had two look-alikes.",
        "Adresse de livraison",
        "Propper et al (2008) say the same.",
        "The connection is in a language that is brilliant.",
        "Nous avons une adresse dans le centre, avec un exemple.",
        "Los servicios son para el centro comercial y la adress.",
        "Mail recieve@example.com about the word recieve [sic] and Santa Claus.",
    ],
    "doubled-words": [
        "⟦The the⟧ fee is due, and ⟦payment payment⟧ follows.",
        "Nous nous engageons à payer ⟦le le⟧ prix.",
        "Die Frau, die die Zeitung liest, zahlt ⟦die die⟧ Gebühr.",
        "He had had a view that that was the theory of Walla Walla, in in-house terms.",
        "It is the sum of xi xi over all points.",
        "Los niños que que juegan con el perro.",
    ],
    "consistency": [
        "Send an email or an ⟦e-mail⟧; any email will do.",
        "The organisation likes the colour; the ⟦organization⟧ likes the ⟦color⟧.",
        "We organise and recognise it, and they ⟦organize⟧ and recognize it.",
        "The organisation joined the World Health Organization.",
        "They resign, or they re-sign the sub-licence and the sub\u00adlicence.",
        "Le paiement est dû, et le ⟦payement⟧ est fait.",
    ],
    "abbreviations": [
        "We review the ⟦SLA⟧ every year.",
        "The service level agreement (SLA) is new. We review the SLA.",
        "The SLA is new. We review the Service Level Agreement.",
        "It runs on AMD processors, and we track ⟦KPI⟧s.",
        "The CEO must NOT send the PDF to Henry VIII or mark it URGENT now.",
    ],
}


@pytest.mark.parametrize(("check", "example"), [(check, e) for check in EXAMPLES for e in EXAMPLES[check]])
def test_example(check, example):
    assert sorted(quotes(check, re.sub("[⟦⟧]", "", example))) == sorted(re.findall("⟦(.*?)⟧", example))


@pytest.mark.parametrize(
    ("text", "comment", "replacement"),
    [
        ("Recieve the goods.", "“Recieve” looks like a misspelling of “Receive”.", "Receive"),
        ("It is in the the box.", "“the” is typed twice.", "the"),
        ("Please log in in time.", "“in” is typed twice.", None),
        ("Pay in thirty (60) days.", "The words say 30, but the digits say 60.", None),
        ("On Monday 5 March 2027.", "5 March 2027 is a Friday, not a Monday.", None),
        ("On 29 February 2027.", "“29 February 2027” is not a date: February 2027 has 28 days.", None),
    ],
)
def test_a_comment_says_what_is_wrong_and_replaces_only_what_is_certain(text, comment, replacement):
    assert [(f.comment, f.replacement) for f in findings(document(text), "all")] == [(comment, replacement)]


def test_each_passage_is_checked_in_its_own_language():
    english, french = "The connection is at this adress.", "La connection est dans une adresse."
    typed = document(english, french)
    assert [(f.spans[0].block, f.replacement) for f in findings(typed, "spelling")] == [
        (0, "address"),
        (1, "connexion"),
    ]


def test_decomposed_accents_and_unseen_characters_change_nothing():
    date = "31 fe\u0301vrier\u00a02027"
    assert quotes("dates", f"L’e\u0301te\u0301\u200b finit le {date}.") == [date]


@pytest.mark.parametrize(
    "paragraphs",
    [
        ["Die Hinweise in Abschnitt 4.b) sind zu entfernen."],
        ["It is sold on an \"as is'' basis to the buyer."],
        ["“The notice is as follows.", *["It goes on for a while."] * 8, "It ends with this line.”"],
    ],
)
def test_marks_that_only_look_unmatched(paragraphs):
    assert quotes("brackets", *paragraphs) == []


def test_a_name_is_no_misspelling_and_a_possessive_no_plural():
    assert quotes("spelling", "It is owned by the Stichting Mathematisch Centrum.") == []
    (finding,) = findings(document("It respects all of the companys rights."), "spelling")
    assert "company’s" in finding.comment
    assert finding.replacement is None


def test_the_number_of_an_item_is_not_blamed_for_its_unmatched_bracket():
    assert quotes("brackets", "(a) The fee (net of tax is due in May.") == ["(net"]


def test_brackets_may_close_in_a_later_paragraph():
    assert quotes("brackets", "[The fee is due in May.", "It is then paid to the bank.]") == []


def test_the_lines_of_an_address_are_not_doubled_words():
    assert quotes("doubled-words", "Write to the office\noffice hours are short") == []
    assert quotes("doubled-words", "Write to the\nthe office", kind="pdf") == ["the\nthe"]


def test_many_abbreviations_share_one_comment():
    (finding,) = findings(document("We track the SLA and the KPI in the CRM and the ERP."), "abbreviations")
    assert finding.comment == "These abbreviations are never spelled out: SLA, KPI, CRM, ERP."
