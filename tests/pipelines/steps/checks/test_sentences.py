"""The checks that one sentence can fail. In each example, ⟦⟧ marks what must be reported."""

import re

import pytest

from apostil.pipelines.document import Block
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
        "Give ⟦sixty 90⟧ days of notice by the ⟦fifth (10th)⟧ day, for ⟦thee (3)⟧ years.",
        "Give two 30 days notices by the twenty-first (21st) day, or the tenth (10th), for (4) weeks.",
        "The fee is ⟦$5,000,00⟧ or ⟦£12,0000⟧, not $5,000.00, $1,00,000 or €5,00.",
        "It is payable ⟦40% on signature, 40% on delivery and 30%⟧ on acceptance.",
        "It is payable 33% on signature, 33% on delivery and 33% on acceptance.",
        "It is payable 40% on signature, 50% on delivery and the balance on acceptance.",
        "Choose (1) the first one (2) the second.",
    ],
    "dates": [
        "It ends on ⟦31 February 2027⟧, ⟦April 31, 2027⟧ or the ⟦31st day of June 2027⟧.",
        "It is due on ⟦29/02/2027⟧ or ⟦2027-04-31⟧, not 29/02/2028, 12/31/2027 or 31/12/2027.",
        "We meet on ⟦Monday 5 March 2027⟧, not on Friday, March 5th, 2027.",
        "Il finit le ⟦31 avril 2027⟧ ou le ⟦lundi 1er janvier 2027⟧.",
        "Er endet am ⟦30. Februar 2027⟧ oder am ⟦Montag, den 05.03.2027⟧.",
        "It is due by ⟦31 June⟧, not by 29 February or on Monday 5 March.",
        "It runs for three (3) years from ⟦1 February 2027 to 31 January 2029⟧.",
        "It is for six months commencing on ⟦May 1, 2027 and ending on December 31, 2027⟧.",
        "It runs for two years from 1 February 2027 to 31 January 2029, or 1 February 2029.",
        "It runs for 12 months from 01/02/2027 to 31/01/2028, and each month from 1 May 2027 to 1 May 2029.",
        "It runs from ⟦1 June 2027 until 31 May 2027⟧.",
        "The launch has moved from 1 June 2027 to 3 May 2027.",
        "Il dure deux ans du ⟦1er mai 2027 au 30 avril 2028⟧, et il est ferme.",
        "Rule 32 may apply to version 31.13.2027 and to part 45/67/2027.",
    ],
    "placeholders": [
        "From ⟦[insert date]⟧, ⟦[Client Name]⟧ pays ⟦[●]⟧ to ⟦{{ payee }}⟧.",
        "Under this Agreement the parties shall print: “Copyright [year] [Your name].”",
        "Pay the fee under Section 3.01 [AMOUNT]. Phone: XXXXXXXXXX",
        "Signed at Leeds this ______ day of ________, 2027.",
        "Confidential treatment is requested. It will deliver XXXXXXXXX impressions.",
        "The rate is ⟦TBD⟧, and the cap is ⟦[*]⟧.",
        "The rate is [***], and the cap is [*]; stars mark what is redacted.",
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
        'It is for the party"s use in May.',
        ") Signed by the director in the presence of a witness )",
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
        "The ⟦Suplier⟧ shall give notice of the ⟦terminaton⟧ and the ⟦asssignment⟧ of the ⟦premisis⟧.",
        "OVERVIEW OF THE HIGHER ⟦EDUCTION⟧ LANDSCAPE",
        "The policy ⟦willname⟧ the company as an insured.",
        "The Zorblatter is new. The Zorblatter is ours. The Zorblatter and the ⟦Zorbaltter⟧ are one.",
        "It shall enure to the disclosees of all choses in action and unvested divisionals, by telecopy.",
        "The labor of the counterparty is willful, as Meredith Stannard said of the previ- ous one.",
        "Die Leistung und die Leistung sind mit der Leistung, der ⟦Leitsung⟧ und der Leitung fällig.",
        "La livraison et la livraison sont dans la livraison et la ⟦livriason⟧ du mois.",
        "It is XXXXXXXXXXXX or XXXXXXXXXXXX or XXXXXXXXXXXX of the XXXXXXXXXXX sum.",
        "The international, international seller is ZORBLAT INTERNACIONAL of Madrid.",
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
        "If ⟦one or both parties one or both parties⟧ agree, it goes ⟦to the to the⟧ court.",
        "It binds us and our, and our affiliates, over and over and over, as the case may be may be seen.",
        "It binds the bank and Acme and Acme Holdings from time to time to pay.",
        "Los niños que que juegan con el perro.",
    ],
    "grammar": [
        "It is ⟦a extended⟧ term for ⟦a Owner⟧, ⟦an report⟧ within ⟦a hour⟧ and ⟦an unique⟧ right.",
        "It is a one-time fee for a European user, an honest heir, a honeybee, an MRI and an x-ray.",
        "Party A agrees that Schedule A applies, and that item a or b is an SQL query.",
        "It may, at ⟦it's⟧ discretion, pay ⟦less then⟧ the fee. None of it's true, and it's late.",
        "It ⟦shall provides⟧ the goods, ⟦shall not liable⟧ for them, and shall ⟦be deem⟧ to agree.",
        "It shall proceed and shall address the need, since the will is clear and May has ended.",
        "⟦The Parties agrees⟧ that the use of ⟦the of⟧ name is ⟦the a⟧ right.",
        "Each of the Parties agrees that both Party A and Party B shall pay.",
        "Il a une idée et il a envie de la dire dans le jardin.",
    ],
    "punctuation": [
        "If the fee is ⟦late ,⟧ the bank shall end the ⟦lease..⟧ It may do so at ⟦once,,⟧ if it must.",
        "It is in the ⟦schedule.The⟧ fee is due in ⟦cash,and⟧ it is paid in ⟦full,.⟧ by the buyer.",
        "Wait for it... and then call System.Console or see example.com, e.g. the rate of 1,5 or a,b.",
        "Le prix est dû ; il est payé par le ⟦client ,⟧ dans les trente jours.",
        "This Agreement shall bind the ⟦parties.⟧ and each party shall pay, incl. the tax.",
    ],
    "currencies": [
        "The fees are £10, £20 and £30, and the cap is ⟦$250,000⟧.",
        "Les prix sont de 10 €, 20 € et 30 €, et le plafond est de ⟦250 $⟧.",
        "The fees are £10, £20 and £30 (about $40).",
        "The fees are £10, £20 and £30, and the cap, in dollars, is $250,000.",
        "The fee is £10, and the cap is $250,000.",
    ],
    "name-drift": [
        "It is sold by Contoso Components Limited. Write to ⟦Contoso Component Ltd⟧ today.",
        "It is sold by Northwind Retail Limited. Write to NORTHWIND RETAIL LTD today.",
        "It is sold by Orchard Fund II LLC to Orchard Fund III LLC and Orchard Fund I LLC.",
    ],
    "numbering": [
        "It may (a) sell, (b) lend, or ⟦(d) keep⟧ the goods.",
        "It may (i) sell, (ii) lend, and ⟦(ii) keep⟧ the goods.",
        "It may (a) sell, (b) lend under clause (d) or 4 (a), (c) keep, or (d) do as in (b) above.",
        "It may (a) sell, (b) lend, [***], or (d) keep the goods.",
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
        "The Ministry of Health agrees. We supply the MOH.",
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
        ("It is a extended term.", "“a extended” should be “an extended”.", "an extended"),
        ("It is an report of ours.", "“an report” should be “a report”.", None),
        ("The sublessee is the sublesee.", "“sublesee” looks like a misspelling of “sublessee”.", None),
        ("It is the premisis.", "“premisis” looks like a misspelling of “premises”.", None),
        ("It is for the use of the use of us.", "“the use of” is typed twice.", "the use of"),
        ("It is the end of the story..", "This full stop is typed twice.", None),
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


def test_a_slip_is_corrected_only_to_a_word_that_the_document_uses():
    alone, used = (
        ["It is the jurisdicton."],
        ["The jurisdiction is this jurisdiction.", "It is the jurisdicton."],
    )
    assert [f.replacement for f in findings(document(*alone), "spelling")] == [None]
    assert [f.replacement for f in findings(document(*used), "spelling")] == ["jurisdiction"]


def test_the_blanks_of_a_template_are_one_finding_and_its_notes_stay_apart():
    blanks = ["[Name]", "[Address]", "[Date]", "[Email]", "[Website]", "[Note to draft: ask Tax]"]
    assert quotes("placeholders", *blanks) == ["[Name]", "[Note to draft: ask Tax]"]


def test_the_blanks_of_an_attached_form_are_meant():
    assert quotes("placeholders", "Exhibit A", "Form of Notice", "We pay [●] on [date].") == []
    assert quotes("placeholders", "Exhibit A", "Prices", "We pay [●].") == ["[●]"]


def test_a_habit_of_punctuation_is_one_finding():
    assert len(quotes("punctuation", *["If the fee is late , the bank may end it."] * 9)) == 1
    assert len(quotes("punctuation", *["If the fee is late , the bank may end it."] * 2)) == 2


def test_a_clause_that_lacks_its_full_stop():
    long = "1.2 The parties agree that this Agreement shall bind each party and its successors "
    long += "in title under the law"
    assert quotes("punctuation", "1.1 It shall start.", long, "1.3 It shall end.") == ["law"]
    assert quotes("punctuation", "1.1 It shall start.", long, "(a) of England.") == []


def test_a_sentence_is_read_across_the_furniture_between_two_pages():
    pages = [
        Block("The fee is paid to the", "page 1"),
        Block("Confidential", "page 1", story="footer"),
        Block("the bank in May.", "page 2", continued=True),
    ]
    assert quotes("doubled-words", *pages, kind="pdf") == ["the\nthe"]


def test_a_ligature_that_a_pdf_gives_as_one_letter_is_no_misspelling():
    text = "The signiicant beneits of the eforts are in the agreemnet."
    assert quotes("spelling", text, kind="pdf") == ["agreemnet"]
    assert len(quotes("spelling", text)) == 4


def test_a_capitalised_word_that_may_be_a_name_is_never_changed():
    assert [f.replacement for f in findings(document("It is made by Synopsys for us."), "spelling")] == [None]
    assert quotes("spelling", *["It is made by Synopsys for us."] * 3) == []


def test_a_check_that_is_not_in_all_runs_where_it_is_named():
    typed = document("We review the SLA every year.")
    assert findings(typed, "all") == []
    assert [finding.rule for finding in findings(typed, "all", "abbreviations")] == ["abbreviations"]
