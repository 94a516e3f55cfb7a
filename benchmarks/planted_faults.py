"""Recall of the built-in checks on faults planted in real documents, and their cost against reading.

    python -m benchmarks.planted_faults FOLDER [--seed N] [--trials N]

Each trial plants one fault in one document, and is found if the check reports something new at that place.
Faults in text and cells go into the document as read. Hidden content, revisions and empty placeholders go
into the file.
"""

import argparse
import io
import random
import re
import statistics
import string
import time
import timeit
from collections import Counter, defaultdict
from itertools import accumulate, takewhile
from pathlib import Path

import docx
import openpyxl
import pptx
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from msgspec.structs import replace
from stdnum import iban

from apostil.pipelines import formats
from apostil.pipelines.definition import from_data
from apostil.pipelines.errors import PipelineError
from apostil.pipelines.steps import local
from apostil.pipelines.steps.checks import CHECKS

SIGNS = {"en": r"\b(?:the|and|of)\b", "fr": r"\b(?:les|des|une|dans)\b", "de": r"\b(?:der|und|die)\b"}
SENTENCES = {
    "amounts": {
        "en": [
            "Payment is due within thirty (60) days.",
            "The fee is five thousand dollars ($50,000).",
            "Interest runs at 4% (five per cent) a year.",
            "It lasts twenty-four (12) months.",
            "The cap is EUR 250,000 (two hundred and five thousand euros).",
        ],
        "fr": [
            "Le délai est de quatre-vingt-dix (80) jours.",
            "Le prix est de 1 500 € (mille six cents euros).",
        ],
        "de": [
            "Die Frist beträgt vierzehn (41) Tage.",
            "Der Preis ist 2.500 € (in Worten: dreitausend Euro).",
        ],
    },
    "dates": {
        "en": [
            "It ends on 31 February 2027.",
            "We meet on Monday 5 March 2027.",
            "It was signed on April 31, 2026.",
            "The report is dated 30/02/2025.",
            "It opens on Tuesday, June 3rd, 2026.",
        ],
        "fr": ["Il prend fin le 31 juin 2027.", "La réunion a lieu le lundi 5 mars 2027."],
        "de": ["Er endet am 29.02.2027.", "Wir treffen uns am Montag, den 5. März 2027."],
    },
    "placeholders": {
        "en": [
            "It starts on [insert date].",
            "The price is [●].",
            "The owner is TBD.",
            "Write to [Client Name].",
        ],
        "fr": ["Il commence le [date à compléter].", "Le prix est de XXX euros."],
        "de": ["Er beginnt am [Datum einfügen].", "Die Frist beträgt ____ Tage."],
    },
}
MISSPELLED = {
    "en": """receive>recieve separate>seperate necessary>neccessary which>whihc because>becuase their>thier
        occurred>occured believe>beleive agreement>agreemnet government>goverment environment>enviroment
        different>diffrent available>availible information>infomation business>buisness until>untill
        management>managment following>follwing between>betwen through>throught required>requried
        development>developement address>adress successful>succesful should>shoud document>documnet""",
    "fr": "adresse>addresse développement>dévelopement notamment>notament parmi>parmis plusieurs>plusieur",
    "de": "adresse>addresse voraus>vorraus standard>standart insbesondere>insbesonders ergebnis>ergebniss",
}
VARIANTS = [
    (r"\b([a-z]{4,})iz(e|ed|ation|ing)\b", r"\1is\2"),
    (r"\b(organi|recogni|authori|speciali)s(e|ed|ation)\b", r"\1z\2"),
    (r"\b(non|pre|sub|co|e|multi)-([a-z]{4,})\b", r"\1\2"),
    (r"\b(colo|favo|behavio|labo)r\b", r"\1ur"),
    (r"\b(on|data|net|work)(line|base|work|flow)\b", r"\1-\2"),
]
DEFINITION = re.compile(r"[“\"]([A-Z][A-Za-z ]+)[”\"] means ")


_PROSE = {}


def prose(blocks):
    """Yields (block, language) for the paragraphs that are sentences in English, French or German."""
    for index, block in enumerate(blocks):
        if block.story == "body" and len(block.text) > 80 and block.text.rstrip().endswith("."):
            counts = Counter({name: len(re.findall(sign, block.text)) for name, sign in SIGNS.items()})
            if (best := counts.most_common(1)[0])[1] > 1:
                yield index, best[0]


class Trial:
    """A copy of a document to plant one fault in. A planter returns the blocks where it may be reported."""

    def __init__(self, document, data, rng):
        self._read, self.blocks, self.data, self.rng = document, list(document.blocks), data, rng

    @property
    def document(self):
        return replace(self._read, blocks=tuple(self.blocks))

    def pick(self, choices):
        if not (choices := list(choices)):
            raise LookupError("this document has no place for the fault")
        return self.rng.choice(choices)

    def prose(self):
        if id(self.data) not in _PROSE:
            _PROSE[id(self.data)] = list(prose(self.blocks))
        return _PROSE[id(self.data)]

    def matches(self, pattern):
        return [(n, match) for n, _ in self.prose() for match in re.finditer(pattern, self.blocks[n].text)]

    def definitions(self):
        """Returns the definitions of terms: none if the document merely says what a word or two mean."""
        found = self.matches(DEFINITION)
        return found if len(found) >= 10 else []

    def swap(self, index, start, end, words):
        block, shift = self.blocks[index], len(words) - (end - start)
        marks = [mark for mark in block.marks if mark.end <= start]
        marks += [replace(m, start=m.start + shift, end=m.end + shift) for m in block.marks if m.start >= end]
        text = block.text[:start] + words + block.text[end:]
        self.blocks[index] = replace(block, text=text, marks=tuple(marks))
        return {index}

    def append(self, sentences):
        index, language = self.pick((n, language) for n, language in self.prose() if language in sentences)
        end = len(self.blocks[index].text)
        return self.swap(index, end, end, " " + self.rng.choice(sentences[language]))

    def set_cell(self, index, text, **changes):
        block = self.blocks[index]
        self.blocks[index] = replace(block, text=text, marks=(), cell=replace(block.cell, **changes))
        return {index}

    def columns(self, wanted, length):
        """Returns the runs of cells, one below another, that are all as wanted."""
        cells = {
            (b.cell.table, b.cell.column, b.cell.row): n
            for n, b in enumerate(self.blocks)
            if b.cell and wanted(b)
        }
        runs = ([cells.get((table, column, row + n)) for n in range(length)] for table, column, row in cells)
        return [run for run in runs if None not in run]

    def save(self, opened):
        opened.save(out := io.BytesIO())
        self._read = formats.read(out.getvalue())
        self.blocks = list(self._read.blocks)
        return set(range(len(self.blocks)))

    def open(self, openers):
        try:
            return openers[self.document.format](io.BytesIO(self.data))
        except Exception as error:
            raise LookupError("the stock library cannot open this file") from error


def cross_references(trial):
    """Changes the number in a reference to a heading or caption that exists."""
    openings = {re.sub(r"\s", " ", f"{b.label} {b.text}").strip()[:30].lower() for b in trial.blocks}
    numbers = {found[1] for line in openings if (found := re.match(r"((?:[a-z]+ )?\d+(?:\.\d+)*)", line))}
    cited = (
        r"(?<=[a-z] )((?i:section|clause|article)|Figure|Table|Schedule|Annex)\s(\d+(?:\.\d+)*)(?=[,.]? "
        r"|\.$)(?! of| \d)"
    )
    index, match = trial.pick(
        (n, match)
        for n, match in trial.matches(cited)
        if f"{match[1].lower()} {match[2]}" in numbers or ("." in match[2] and match[2] in numbers)
    )
    parent, dot, last = match[2].rpartition(".")
    wrong = next(
        number
        for n in range(int(last) + 1, 999)
        if (number := f"{parent}{dot}{n}") not in numbers and f"{match[1].lower()} {number}" not in numbers
    )
    return trial.swap(index, *match.span(2), wrong)


def numbering(trial):
    """Deletes the second of a run of numbered paragraphs that counts 1, 2, 3."""
    numbered = defaultdict(list)
    for index, block in enumerate(trial.blocks):
        found = re.match(r"((?:\d+\.)*)(\d+)\.?\s+[A-Z]", f"{block.label} {block.text}".strip())
        if found and block.story == "body" and ("." in found[0] or block.label):
            numbered[found[1]].append((int(found[2]), index))
    runs = [steps[n : n + 3] for steps in numbered.values() for n in range(len(steps))]
    _, (_, second), (_, third) = trial.pick(run for run in runs if [value for value, _ in run] == [1, 2, 3])
    trial.blocks[second] = replace(trial.blocks[second], text="", label="", marks=())
    return {third}


def defined_terms(trial):
    """Defines a term again, or defines one that nothing uses."""
    _, match = trial.pick(trial.definitions())
    if trial.rng.random() < 0.5:
        term = match[1]
        return trial.append({"en": [f"“{term}” means something else."]}) | {
            n for n, b in enumerate(trial.blocks) if f"“{term}”" in b.text
        }
    return trial.append(
        {"en": ["“Escrow Period” means one year.", 'It is kept in a vault (the "Strongroom").']}
    )


def undefined_terms(trial):
    """Removes the definition of a term that is used."""
    text = " ".join(block.text for block in trial.blocks)
    index, match = trial.pick(
        (n, match)
        for n, match in trial.definitions()
        if not match[1].endswith((" Act", "Code"))  # a statute needs no definition
        and len(re.findall(f'[“"]{match[1]}', text)) == 1
        and re.search(f"(?:the|any|an?|such) {match[1]}[,.]? [a-z]", text)
    )
    trial.swap(index, 0, len(trial.blocks[index].text), "")
    return {n for n, block in enumerate(trial.blocks) if match[1].removesuffix("s") in block.text}


def brackets(trial):
    index, match = trial.pick(trial.matches(r"(?<= )(?:\([A-Za-z ,]{8,80}\)|“[A-Za-z ,]{4,80}”)"))
    position = trial.rng.choice([match.start(), match.end() - 1])
    return trial.swap(index, position, position + 1, "")


def ibans(trial):
    country, length = trial.rng.choice([("DE", 18), ("FR", 23), ("CH", 17), ("AT", 16), ("BE", 12)])
    account = "".join(trial.rng.choices("0123456789", k=length))
    number = country + iban.calc_check_digits(f"{country}00{account}") + account
    at = trial.rng.randrange(4, len(number))
    wrong = f"{number[:at]}{(int(number[at]) + trial.rng.randrange(1, 10)) % 10}{number[at + 1 :]}"
    return trial.append({name: [f"IBAN: {wrong}.", f"{iban.format(wrong)}."] for name in SIGNS})


def spelling(trial):
    wrong = {name: dict(pair.split(">") for pair in pairs.split()) for name, pairs in MISSPELLED.items()}
    index, match, language = trial.pick(
        (n, match, language)
        for n, language in trial.prose()
        for match in re.finditer(rf"(?<= )(?:{'|'.join(wrong[language])})(?=[ ,.])", trial.blocks[n].text)
    )
    return trial.swap(index, *match.span(), wrong[language][match[0]])


def doubled_words(trial):
    index, match = trial.pick(trial.matches(r"(?<= )[a-z]{2,}(?= )"))
    return trial.swap(index, *match.span(), f"{match[0]} {match[0]}")


def finger_slips(trial):
    """Drops, doubles or replaces a letter inside a long English word, or swaps two."""
    english = {n for n, language in trial.prose() if language == "en"}
    index, match = trial.pick(
        found for found in trial.matches(r"(?<= )[a-z]{7,}(?= )") if found[0] in english
    )
    word, at = match[0], trial.rng.randrange(1, len(match[0]) - 1)
    head, letter, tail = word[:at], word[at], word[at + 1 :]
    slips = {head + tail, head + letter * 2 + tail, head + tail[0] + letter + tail[1:]}
    slips.add(head + trial.rng.choice(string.ascii_lowercase) + tail)
    return trial.swap(index, *match.span(), trial.pick(sorted(slips - {word})))


def grammar(trial):
    index, match = trial.pick(trial.matches(r"(?<= )(?:an(?= [aeio][a-z]{3})|a(?= [bcdfgpst][a-z]{3}))"))
    return trial.swap(index, *match.span(), "a" if match[0] == "an" else "an")


def punctuation(trial):
    index, match = trial.pick(trial.matches(r"(?<=[a-z]{4})(?:, (?=[a-z]{3})|\. (?=The ))"))
    mark = match[0][0]
    return trial.swap(index, *match.span(), trial.rng.choice([f" {mark} ", f"{mark}{mark} ", mark]))


def name_drift(trial):
    """Takes the second capital from one use of a defined term of two words."""
    terms = [match[1] for _, match in trial.definitions() if re.fullmatch(r"[A-Z]\w+ [A-Z][a-z]+", match[1])]
    index, match = trial.pick(trial.matches(rf"(?<=[a-z] )(?:{'|'.join(terms or ['$^'])})(?= [a-z])"))
    first, second = match[0].split()
    return trial.swap(index, *match.span(), f"{first} {second.lower()}")


def currencies(trial):
    amounts = trial.matches(r"(?<= )\$(?=\d)")
    index, match = trial.pick(amounts if len(amounts) > 3 else [])
    return trial.swap(index, *match.span(), trial.rng.choice("£€"))


def consistency(trial):
    """Respells one use of a word that is used several times."""
    uses = defaultdict(list)
    for pattern, variant in VARIANTS:
        for index, match in trial.matches(rf"(?<= ){pattern}(?=[ ,.])"):
            uses[match[0]].append((index, match, variant))
    same = trial.pick(found for found in uses.values() if len(found) > 1)
    index, match, variant = trial.pick(same)
    trial.swap(index, *match.span(), match.expand(variant))
    return {n for n, block in enumerate(trial.blocks) if match[0] in block.text.lower()} | {index}


def abbreviations(trial):
    short = "".join(trial.rng.sample("BCDFGHKMNPRSTW", trial.rng.choice([3, 4])))
    sentences = {
        "en": [f"The {short} applies, and the {short} is reviewed with each new {short}."],
        "fr": [f"Le {short} est requis, et le {short} est revu avec chaque {short}."],
        "de": [f"Der {short} gilt, und der {short} wird mit jedem {short} geprüft."],
    }
    trial.append(sentences)
    return set(range(len(trial.blocks)))  # several share one comment


def _shape(block):
    """Returns the formula, with rows counted from the cell."""
    return re.sub(r"(?<=[A-Z])\d+\b(?!\()", lambda row: str(int(row[0]) - block.cell.row), block.cell.formula)


def formula_runs(trial):
    runs = trial.columns(
        lambda b: b.cell.formula and type(b.cell.value) is float and re.search(r"[A-Z]\d", b.cell.formula), 5
    )
    index = trial.pick(run for run in runs if len({_shape(trial.blocks[n]) for n in run}) == 1)[2]
    block = trial.blocks[index]
    return trial.set_cell(index, block.text, formula=trial.rng.choice([None, f"{block.cell.formula}+100"]))


def short_totals(trial):
    """Turns the last of a column of numbers into a total that leaves out the one before it."""
    run = trial.pick(
        trial.columns(lambda b: type(b.cell.value) is float and b.text.isdecimal() and not b.cell.formula, 6)
    )
    first, last = (trial.blocks[run[n]].location.rpartition("!")[2] for n in (0, -3))
    return trial.set_cell(run[-1], trial.blocks[run[-1]].text, formula=f"=SUM({first}:{last})")


def _number(text):
    """Returns the value of a figure such as "$1,200.50"; None for any other text."""
    found = re.fullmatch(r"[$£€]? ?(\d{1,3}(?:,?\d{3})*(?:\.\d+)?)(?: ?[%€])?", text.strip())
    return float(found[1].replace(",", "")) if found else None


def _true_totals(trial):
    """Returns the cells in a row called a total that are the sum of two or more cells right above them."""
    cells = {(b.cell.table, b.cell.row, b.cell.column): n for n, b in enumerate(trial.blocks) if b.cell}
    rows = {key[:2] for key, n in cells.items() if re.search(r"(?i)total|summe", trial.blocks[n].text[:40])}
    found = []
    for (table, row, column), index in cells.items():
        if (table, row) in rows and (total := _number(trial.blocks[index].text)):
            above = (cells.get((table, row - n, column)) for n in range(1, 60))
            terms = takewhile(lambda v: v is not None, (n and _number(trial.blocks[n].text) for n in above))
            if any(abs(added - total) < 0.005 for added in list(accumulate(terms))[1:]):
                found.append(index)
    return found


def _mistyped(trial, text):
    """Returns a figure with another first or second digit."""
    at = trial.rng.choice([digit.start() for digit in re.finditer(r"\d", text)][:2])
    return text[:at] + trial.pick(sorted(set("123456789") - {text[at]})) + text[at + 1 :]


def arithmetic(trial):
    """Changes a digit of a table's total."""
    index = trial.pick(_true_totals(trial))
    text = trial.blocks[index].text
    trial.swap(index, 0, len(text), _mistyped(trial, text))
    return {
        n for n, b in enumerate(trial.blocks) if b.cell and b.cell.table == trial.blocks[index].cell.table
    }


def invoice_totals(trial):
    """Changes a digit of the amount that follows an invoice's "Total TTC", "Gesamtbetrag" or the like."""
    label = r"(?i)(?:total ttc|bruttosumme|gesamtbetrag|rechnungsbetrag|grand total|total due)"
    figure = r"-?[$£€]?\d[\d., ]*\d(?: ?€)?$"
    places = [
        (n, match)
        for n, block in enumerate(trial.blocks)
        if (match := re.search(figure, block.text))
        if match.start() or (block.cell and block.cell.column > 1)
        if re.fullmatch(rf"{label}:? ?", block.text[: match.start()] or trial.blocks[n - 1].text)
    ]
    index, match = trial.pick(places)
    return trial.swap(index, *match.span(), _mistyped(trial, match[0]))


def typed_totals(trial):
    """Makes a total of a table's sixth row, with the right sum typed in each column but one."""
    _, run, _ = _numbers_under_a_heading(trial, 6)
    cells = {(b.cell.table, b.cell.row, b.cell.column): n for n, b in enumerate(trial.blocks) if b.cell}
    last = trial.blocks[run[-1]].cell
    row = {key[2]: n for key, n in cells.items() if key[:2] == (last.table, last.row)}
    label = trial.pick(n for n in row.values() if n < run[-1] and type(trial.blocks[n].cell.value) is str)
    trial.set_cell(label, "Total", value="Total", formula=None)
    for column, index in row.items():
        above = (cells.get((last.table, last.row - n, column)) for n in range(6))
        values = [n and trial.blocks[n].cell.value for n in above]
        if all(type(value) is float for value in values):
            text = f"{sum(values[1:]):.2f}"
            text = _mistyped(trial, text) if index == run[-1] else text
            trial.set_cell(index, text, value=float(text), formula=None)
    return set(row.values())


def _numbers_under_a_heading(trial, length):
    """Returns a column's heading, its first numbers, and the names of their cells."""
    runs = trial.columns(lambda b: b.cell.value is not None and not b.cell.formula, length + 1)
    kinds = [str] + [float] * length
    runs = [run for run in runs if _number(trial.blocks[run[1]].text)]  # no dates
    heading, *run = trial.pick(r for r in runs if [type(trial.blocks[n].cell.value) for n in r] == kinds)
    return heading, run, [trial.blocks[n].location.rpartition("!")[2] for n in run]


def summed_percentages(trial):
    """Turns a column into two amounts, the growth of each, and the sum of those."""
    _, run, names = _numbers_under_a_heading(trial, 6)
    for n in range(3):
        trial.set_cell(run[n], str(100 + n), value=100.0 + n)
    for n in (0, 1):
        trial.set_cell(run[n + 3], "1.0%", value=0.01, formula=f"={names[n + 1]}/{names[n]}-1")
    return trial.set_cell(run[5], "2.0%", value=0.02, formula=f"=SUM({names[3]}:{names[4]})")


def typed_rates(trial):
    """Turns a column into tax, at a typed rate, on a column far to its right."""
    heading, run, _ = _numbers_under_a_heading(trial, 4)
    name, rate = (
        trial.rng.choice(["VAT", "Sales tax", "Commission"]),
        trial.rng.choice(["0.19", "20%", ".075"]),
    )
    trial.set_cell(heading, name, value=name)
    for n in run:
        trial.set_cell(n, trial.blocks[n].text, formula=f"=ZZ{trial.blocks[n].cell.row}*{rate}")
    return set(run)


def formula_errors(trial):
    (index,) = trial.pick(trial.columns(lambda b: b.cell.formula and not b.cell.error, 1))
    error, formula = trial.rng.choice(
        [("#REF!", "=#REF!*2"), ("#DIV/0!", "=1/ZZ999"), ("#NAME?", "=SUMM(ZZ1:ZZ9)")]
    )
    return trial.set_cell(index, error, value=error, formula=formula, error=True)


def numbers_as_text(trial):
    plain = re.compile(r"[1-9]\d{0,5}(?:\.\d+)?")
    runs = trial.columns(
        lambda b: type(b.cell.value) is float and plain.fullmatch(b.text) and not b.cell.formula, 5
    )
    labels = {
        (b.cell.table, b.cell.column)
        for b in trial.blocks
        if b.cell and re.search(r"(?i)(?:id|code|number)$", b.text)
    }
    # Nobody sums postcodes, so there it is no fault.
    cells = ((run[2], trial.blocks[run[2]].cell) for run in runs)
    index = trial.pick(n for n, cell in cells if (cell.table, cell.column) not in labels)
    return trial.set_cell(index, trial.blocks[index].text, value=trial.blocks[index].text)


def _a_run(trial, opened):
    return trial.pick(run for paragraph in opened.paragraphs for run in paragraph.runs if run.text.strip())


def hidden_content(trial):
    opened = trial.open({"docx": docx.Document, "pptx": pptx.Presentation, "xlsx": openpyxl.load_workbook})
    if trial.document.format == "docx":
        _a_run(trial, opened).font.hidden = True
    elif trial.document.format == "pptx":
        trial.pick(slide for slide in opened.slides if slide.element.get("show") != "0").element.set(
            "show", "0"
        )
    else:
        sheets = [
            sheet for sheet in opened.worksheets[1:] if sheet.sheet_state == "visible" and sheet["A1"].value
        ]
        trial.pick(sheets).sheet_state = "hidden"
        opened.active = 0
    return trial.save(opened)


def pending_revisions(trial):
    opened = trial.open({"docx": docx.Document})
    run = _a_run(trial, opened).element
    run.addprevious(insertion := OxmlElement("w:ins", {qn("w:id"): "90001", qn("w:author"): "Reviewer"}))
    insertion.append(run)
    return trial.save(opened)


def empty_placeholders(trial):
    opened = trial.open({"pptx": pptx.Presentation})
    trial.pick(
        slide.shapes.title for slide in opened.slides if slide.shapes.title and slide.shapes.title.text
    ).text = ""
    return trial.save(opened)


PLANTERS = {
    **{name: lambda trial, name=name: trial.append(SENTENCES[name]) for name in SENTENCES},
    **{
        planter.__name__.replace("_", "-"): planter
        for planter in (
            *(
                cross_references,
                numbering,
                defined_terms,
                undefined_terms,
                brackets,
                ibans,
                spelling,
                doubled_words,
            ),
            *(consistency, abbreviations, formula_runs, short_totals, formula_errors, numbers_as_text),
            *(finger_slips, grammar, punctuation, name_drift, currencies),
            *(arithmetic, invoice_totals, typed_totals, summed_percentages, typed_rates),
            *(hidden_content, pending_revisions, empty_placeholders),
        )
    },
}


def findings(document, check):
    return list(local.findings(document, from_data({"id": "trial", "steps": [{"check": check}]})))


def is_found(trial, places, check, before):
    """Returns whether the check reports the fault. One that the document had elsewhere raises a count."""
    for finding in findings(trial.document, check):
        block = finding.spans[0].block if finding.spans else None
        if (finding.comment, block) not in before and (
            block is None or block in places or "This occurs" in finding.comment
        ):
            return True
    return False


def recall(corpus, kind, rng, trials):
    """Plants the fault in turn in each document that has a place for it, and lists the misses."""
    hosts, misses, done = rng.sample(corpus, len(corpus)), [], 0
    check = {"finger-slips": "spelling", "invoice-totals": "arithmetic"}.get(kind, kind)
    if (scope := CHECKS[check].scope) != "any":
        hosts = [host for host in hosts if (host[2].format in {"xlsx", "ods"}) == (scope == "workbooks")]
    before = {}
    while hosts and done < trials:
        path, data, document = host = hosts.pop(0)
        trial = Trial(document, data, rng)
        try:
            places = PLANTERS[kind](trial)
        except LookupError:
            continue
        if path not in before:
            before[path] = {
                (f.comment, f.spans[0].block if f.spans else None) for f in findings(document, check)
            }
        if not is_found(trial, places, check, before[path]):
            misses.append(path.name)
        hosts.append(host)
        done += 1
    return done, len(before), misses


def seconds(work, *arguments):
    """Returns the better of two runs, each after the pause in which a parser waits for its next job."""
    return min(timeit.repeat(lambda: work(*arguments), lambda: time.sleep(0.02), repeat=2, number=1))


def print_cost(corpus):
    costs = defaultdict(list)
    for _, data, document in corpus:
        cost = seconds(formats.read, data), seconds(findings, document, "all")
        costs[document.format].append(cost)
        costs["all"].append(cost)
    print("\nformat  files  reading  checks  ratio  median  over 3x")
    for name, pairs in sorted(costs.items()):
        reading, checking = map(sum, zip(*pairs, strict=True))
        ratios = [checks / read for read, checks in pairs]
        print(
            f"{name:6} {len(pairs):6} {reading:7.2f}s {checking:6.2f}s {checking / reading:6.2f}"
            f" {statistics.median(ratios):7.2f} {sum(ratio > 3 for ratio in ratios):8}"
        )


def readable(folder):
    for path in sorted(folder.rglob("*.*")):
        if path.suffix[1:].lower() in formats.NAMES:
            try:
                yield path, (data := path.read_bytes()), formats.read(data)
            except PipelineError:
                continue


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--trials", type=int, default=100, help="for each check")
    options = parser.parse_args()
    corpus = [entry for folder in options.folders for entry in readable(folder)]
    print("check               found  files  missed in")
    for check in PLANTERS:
        done, files, misses = recall(corpus, check, random.Random(f"{options.seed} {check}"), options.trials)
        missed = ", ".join(sorted(set(misses)))
        print(f"{check:18} {done - len(misses):3}/{done:<3} {files:5}  {missed}", flush=True)
    print_cost(corpus)


if __name__ == "__main__":
    main()
