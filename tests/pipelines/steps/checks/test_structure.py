"""Cross-references, numbering and defined terms."""

import pytest

from apostil.pipelines.document import Block, Cell
from tests.pipelines.steps.typed import document, findings, quotes

TYPED = ["1. Scope", "1.1 The parties shall:", "(a) supply; and", "(b) pay.", "2. Price", "2.1 It is fixed."]
AUTOMATIC = [tuple(line.split(" ", 1)) for line in TYPED]
PARTS = ["Schedule 1 – Prices", "Figure 1: Sales", "Annexe A", "Anlage 1"]


@pytest.mark.parametrize("clauses", [TYPED, AUTOMATIC], ids=["typed", "automatic"])
@pytest.mark.parametrize(
    ("sentence", "wrong"),
    [
        ("See Clause 9.4 of this Agreement.", ["Clause 9.4"]),
        ("See clause\u00a02.2 (Late payment) and clause 1.1(c).", ["clause\u00a02.2", "clause 1.1(c)"]),
        ("See clauses 1.1, 2.1 and 2.5.", ["2.5"]),
        ("See Schedule 2 and Figure 3.", ["Schedule 2", "Figure 3"]),
        ("Voir l’article 7 du présent contrat et l’Annexe C.", ["article 7", "Annexe C"]),
        ("Es gilt Ziffer 4.2 dieses Vertrags und die Anlage 3.", ["Ziffer 4.2", "Anlage 3"]),
        ("See Error! Reference source not found. above.", ["Error! Reference source not found"]),
        ("See clause 1.1(b), Section 2 (Term), Article II and Schedule 1.", []),
        ("See section 5 of the Companies Act 2006, and section 5 again.", []),
        ("See Sections 12(a) and 14 of the Act, Code Section 45 and Article 28 GDPR.", []),
        ("Voir l’article 9 du Code civil. Es gilt § 14 Abs. 2 BGB.", []),
        ("Under clause 2, 30 days are allowed to schedule 3 meetings.", []),
    ],
)
def test_cross_references(clauses, sentence, wrong):
    assert quotes("cross-references", *clauses, sentence, *PARTS) == wrong


def test_a_letter_about_another_document_has_no_broken_references():
    assert quotes("cross-references", "Dear Legal,", "Please look at clause 9.4 and Figure 2.") == []


def test_an_amendment_refers_to_the_contract_that_it_amends():
    clauses = ["1. Clause 9.4 of the Agreement is deleted.", "2. See clause 7 of this Amendment."]
    assert quotes("cross-references", *clauses) == ["clause 7"]


def test_a_contract_without_numbers_has_no_clause_to_refer_to():
    assert quotes("cross-references", "This Agreement shall end under Clause 9.4.") == ["Clause 9.4"]


def test_paragraphs_under_a_numbered_article_are_cited_with_its_number():
    clauses = ["§ 1 Zweck", "(1) Er gilt.", "§ 2 Preis", "(1) Er ist fest.", "Es gelten § 2 Abs. 1 und § 4."]
    assert quotes("cross-references", *clauses) == ["§ 4"]


@pytest.mark.parametrize(
    ("numbers", "wrong"),
    [
        ("1. 2. 4. 5.", ["4"]),
        ("1. 2. 2. 3.", ["2"]),
        ("1. 1.1 1.3 2. 2.1", ["1.3"]),
        ("1. 1.1 2. 2.2", ["2.2"]),
        ("1. (a) (b) (d) 2. (a)", ["(d)"]),
        ("1. (i) (ii) (iv)", ["(iv)"]),
        ("Article_I Article_II Article_IV", ["Article IV"]),
        ("Table_1: Table_3:", ["Table 3"]),
        ("1. 2. 3. 1. 2.", []),
        ("1. 2. 1. 2. 3. 3. 4.", []),
        ("(a) (b) (i) (ii) (c)", []),
        ("1. 1.1 2.1 3.", ["3"]),
        ("1. 2. 1. 3. 4.", ["3"]),
        ("7. 9. 12.", []),
        ("(a) (b) (c) (d) (e) (f) (g) (i) (ii)", []),
        ("1.00 2.01 3.00", []),
        ("Figure_1-1: Figure_3-1:", []),
        ("1. 2. 2.1 1) 2) 2.2", []),
        ("1. 2. 2027. 3.", []),
    ],
)
def test_numbering(numbers, wrong):
    lines = [f"{number.replace('_', ' ')} Item {'x' * n}" for n, number in enumerate(numbers.split(), 1)]
    assert quotes("numbering", *lines) == wrong


def test_a_gap_in_automatic_numbers_is_shown_on_the_words():
    assert quotes("numbering", ("1.", "Scope"), ("2.", "Price"), ("4.", "Law")) == ["Law"]


def test_a_list_may_mix_typed_and_automatic_numbers():
    assert quotes("numbering", ("1.", "Why"), ("2.", "How"), "1. When", ("2.", "Where")) == []


def test_a_reference_at_the_start_of_a_line_is_no_heading():
    assert quotes("numbering", "1. Scope", "2. Price is in section\n2. It is fixed.", kind="pdf") == []


def test_a_number_that_runs_on_in_a_paragraph_is_not_missing():
    assert quotes("numbering", "1. It starts. 2. It goes on.", "3. It ends.") == []


@pytest.mark.parametrize(
    ("paragraphs", "wrong"),
    [
        (['"Term" means a year.', "Termination ends this Agreement."], ["Term"]),
        (
            ["Acme Ltd (the “Supplier”) and Beta Ltd (the “Buyer”) agree.", "The Buyer shall pay."],
            ["Supplier"],
        ),
        (["“Fee” means £5.", "“Fee” means £6.", "The Fee is due."], ["Fee"]),
        (["Business Day means a weekday.", "The parties shall pay."], ["Business Day"]),
        (["« Livrables » désigne les rapports.", "Le contrat est signé."], ["Livrables"]),
        (["Acme GmbH (nachfolgend „Auftragnehmer“) schließt den Vertrag."], ["Auftragnehmer"]),
        (["Alpha (ci-après « le Client ») signe le contrat."], ["Client"]),
        (["“Subsidiary” means a company.", "All Subsidiaries shall pay."], []),
        (["„Leistung“ bezeichnet die Arbeit.", "Die Leistungen sind fällig."], []),
        (["“Fee” has the meaning given in clause 2.", "It costs £5 (the “Fee”). The Fee is due."], []),
        (["Call open(“File”) to begin."], []),
        (["“Modify” means to change.", "The parties shall return what is Modified."], []),
        (["“Copy” means any reproduction.", "The parties shall keep a copy."], []),
        (["“Fee” means £5.", "The Fee is for what this Agreement calls a “Toy” as defined in the Act."], []),
    ],
)
def test_defined_terms(paragraphs, wrong):
    assert quotes("defined-terms", *paragraphs) == wrong


@pytest.mark.parametrize(
    ("sentence", "wrong"),
    [
        ("The Supplier shall hand over the Deliverables.", ["Deliverables"]),
        ("The Supplier shall pay within 5 Business Days.", ["Business Days"]),
        ("2.2 The Seller shall bear the risk.", ["Seller"]),
        ("The Seller shall pay during the Term of the Agreement.", ["Seller", "Term"]),
        ("The Supplier shall tell the Chief Financial Officer, the Chief Financial Officer of Delaware.", []),
        (
            "The Supplier shall sign the Loan and Security Agreement for the Product and Services Category.",
            [],
        ),
        ("The Supplier shall supply the Products listed in Schedule 1, and keep the Products dry.", []),
        ("This Amendment changes the Territory.", []),
        ("Le contrat commence à la Date Initiale et les Livrables sont dus.", ["Livrables"]),
        ("The Suppliers shall obey the High Court, the Data Protection Act and the United Nations.", []),
        ("The Supplier shall keep the Personal Data (as defined in the Act).", []),
        ("Capitalised terms have the meanings given in the Main Agreement, as do the Deliverables.", []),
        ("The Supplier shall pay within thirty (30) Business Days.", ["Business Days"]),
        ("(a) Late Payment. The Supplier shall pay interest.", []),
        ("The Supplier shall keep the Personal Data (as defined below).", ["Personal Data"]),
        ("7 Other Charges and Expenses", []),
        ("(b) Each Supplier shall pay, as shall all Your Suppliers.", []),
        ("The Supplier shall use the Zorblat Software and the XY Platform.", []),
        ("Pay to Orchard what Orchard asks for the Orchard Software.", []),
        ("The Supplier shall follow the Privacy Policy and the Data Processing Addendum.", []),
        ("The Supplier is a Delaware company, and not a Delaware trust or a Delaware fund.", []),
        ("It keeps the Personal Data, and deletes the Personal Data (as defined in the Act).", []),
    ],
)
def test_undefined_terms(sentence, wrong):
    assert quotes("undefined-terms", "In this Agreement “Supplier” means Acme Ltd.", sentence) == wrong


def test_terms_may_be_defined_without_quotation_marks():
    label = Block("Start Date", "table 1", cell=Cell(0, 1, 1))
    uses = "The Supplier shall pay the Fee to the Customer on the Start Date, a Business Day."
    defined = [
        "“Fee” means £5.",
        "Business Day: a weekday.",
        "Acme (Supplier) and Beta (the Customer).",
        label,
    ]
    assert quotes("undefined-terms", *defined, uses) == []


@pytest.mark.parametrize(
    "definition",
    [
        "a. Start Date means today.",
        "1.2 ``Start Date'' means today.",
        "− The Start Date: today.",
        "In this clause, Start Date means today.",
        "Number: N115 Start Date: March 1, 2027",
        "Start Date - the day of signing.",
        "It starts today (the “Start Date).",
        "It starts today, hereinafter called the Start Date.",
        "The Start Date is the day of signing.",
        "Today is referred to herein as the Start Date.",
    ],
)
def test_the_ways_of_defining_a_term(definition):
    uses = "“Fee” means £5.", "The Fee is due under this Agreement on the Start Date."
    assert quotes("undefined-terms", *uses) == ["Start Date"]
    assert quotes("undefined-terms", definition, *uses) == []


def test_a_term_that_is_used_without_its_capitals_is_not_called_unused():
    typed = document("“Start Date” means today.", "This Agreement shall begin on the start date.")
    assert "only used in lower case" in findings(typed, "defined-terms")[0].comment


def test_a_first_subclause_may_run_on_from_its_heading():
    clauses = ["1. Scope. 1.1. It is wide.", "1.2. It is long.", "2. Price. See clause 1.1 and Sections 2.1."]
    assert quotes("numbering", *clauses) == []
    (finding,) = findings(document(*clauses), "cross-references")
    assert finding.comment.startswith("This document has no Section 2.1.")


def test_numbered_paragraphs_under_an_item_do_not_end_its_section():
    clauses = ["Section 1 – Scope", "a. Grant.", "1. It is wide.", "b. Limits.", "Section 2 – Price"]
    assert quotes("cross-references", *clauses, "See Section 1(b) and Section 1(c).") == ["Section 1(c)"]


def test_a_report_may_capitalise_what_it_likes():
    assert quotes("undefined-terms", "We showed the Project Plan to the Sales Manager.") == []


HEADED = [
    "1. Price",
    "1.1 It is fixed.",
    "1.2 It is due.",
    "2. Late Payment",
    "2.1 Interest. It runs.",
    "2.2 It ends.",
]


@pytest.mark.parametrize("automatic", [False, True])
@pytest.mark.parametrize(
    ("sentence", "wrong"),
    [
        ("See clause 1 (Late Payment).", ["clause 1 (Late Payment)"]),
        ("See clause 2 (Late payments), clause 2.1 (Late Payment) and clause 2 (Interest).", []),
        ("See clause 1 (Which Is Short).", []),
        ("This clause 2.1 survives.", ["clause 2.1"]),
        ("This clause 2.3 and this clause 2 survive.", []),
        ("See clause 1.1 below, and clause 1.2 above.", ["clause 1.1 below"]),
    ],
)
def test_a_reference_to_the_wrong_clause(automatic, sentence, wrong):
    blocks = []
    for line in [*HEADED, f"2.3 {sentence}"]:
        number, text = line.split(" ", 1)
        place = f"clause {number.rstrip('.')}"
        blocks.append(Block(text, place, label=number) if automatic else Block(line, place))
    assert quotes("cross-references", *blocks) == wrong


def test_a_definition_that_points_to_the_wrong_clause():
    lines = ["1.1 “Fee” has the meaning given in clause {}.", "2.1 It is due.", "2.2 It is £5 (the “Fee”)."]
    for number, wrong in (("2.1", ["clause 2.1"]), ("2.2", [])):
        blocks = [Block(line.format(number), f"clause {line[:3]}") for line in lines]
        assert quotes("cross-references", *blocks) == wrong


def test_contents_and_page_numbers_are_no_references_and_no_clauses():
    contents = Block("1.3 Schedules 42", "page 1", story="contents")
    page = Block("7", "page 1", story="page number")
    clauses = ["1. Scope", "(a) It is wide.", page, "(b) It is long.", "2. See clause 1(b).", "Schedule 1"]
    assert quotes("cross-references", contents, *clauses, kind="pdf") == []


def test_the_last_of_several_references_may_wrap_to_the_start_of_a_line():
    clauses = [
        "1. Scope",
        "1.1 It is wide.",
        "1.2 It is subject to Sections 1.1 and\n1.2. For that, it ends.",
    ]
    assert quotes("numbering", *clauses, kind="pdf") == []


def test_a_clause_whose_words_were_deleted_keeps_its_number():
    clauses = [("1.1", "This Agreement shall bind the parties."), ("1.2", ""), ("1.3", "It shall end.")]
    (finding,) = findings(document(*clauses), "numbering")
    assert finding.comment == "The clause before this one, 1.2, has a number and no words."


@pytest.mark.parametrize(
    "paragraphs",
    [
        ["This Agreement shall follow the Foreign Corrupt Practices Act (the “FCPA”)."],
        ["The parties shall give notice under this Agreement (the “Offer Notice”)."],
        ["This Amendment binds Acme (the “Licensor”).", "The parties shall pay."],
        ["Acme (the “Buyer”) shall pay under this Agreement.", "The Buyer signs.", "Acme (“Buyer”)"],
        ["“Fee” means £5.", "The Fee is due.", "Exhibit A", "“Fee” means £6."],
        ["“Fee” means, in relation to Acme, £5.", "“Fee” means, in relation to Beta, £6.", "The Fee is due."],
        ["“Fee” means £5.", *["The parties shall pay under this Agreement. [***]."] * 10],
    ],
)
def test_definitions_that_are_harmless(paragraphs):
    assert quotes("defined-terms", *paragraphs) == []


def test_a_near_miss_names_the_defined_term():
    typed = document(
        "“Sponsorship Fee” means £5.", "The parties shall pay the Sponsor Fee under this Agreement."
    )
    (finding,) = findings(typed, "undefined-terms")
    assert finding.comment == "“Sponsor Fee” is not defined, but “Sponsorship Fee” is."


def test_a_recurring_term_is_reported_in_a_contract_that_defines_many():
    many = [f"“Item {letter}” means a thing." for letter in "ABCDEFGHJK"]
    uses = "The parties shall pay the Escrow Amount under this Agreement, and keep the Escrow Amount safe."
    assert quotes("undefined-terms", *many, uses) == ["Escrow Amount"]
    assert quotes("undefined-terms", *many, "4. Escrow Amount", uses) == []
    assert quotes("undefined-terms", many[0], uses) == []


def test_a_term_that_loses_its_capitals():
    terms = ["“Project Plan” means the project plan.", *["The parties shall follow the Project Plan."] * 5]
    assert quotes("name-drift", *terms, "This Agreement has the Project plan.") == ["Project plan"]
    assert quotes("name-drift", *terms, "This Agreement is not the project plan of another party.") == []


def test_a_stray_figure_or_a_wrapped_reference_ends_no_clause():
    items = ["(a) It is as in Section\n2.1 and no more.", "04/18/18", "12 of 60", "(b) It is long."]
    assert (
        quotes("cross-references", "1. Scope", *items, "2. Price", "2.1 See clause 1(b).", kind="pdf") == []
    )


def test_schedules_that_are_all_missing_are_one_finding():
    text = "This Agreement shall bind the parties to Schedule 1, Schedule 2 and Exhibit A."
    assert quotes("cross-references", text) == ["Schedule 1"]
