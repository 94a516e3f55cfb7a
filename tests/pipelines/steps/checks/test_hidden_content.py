import io

import docx
import openpyxl
import pptx
from docx.oxml import OxmlElement
from docx.oxml.ns import qn

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate
from tests.pipelines.steps.typed import findings


def reviewed(made):
    made.save(out := io.BytesIO())
    read = formats.read(out.getvalue())
    annotations = annotate(read, findings(read, "all"), "Reviewer").annotations
    assert all(annotation.placed for annotation in annotations)
    return [(annotation.rule, annotation.location, annotation.quote) for annotation in annotations]


def test_hidden_words_and_tracked_changes_in_a_letter():
    made = docx.Document()
    made.add_paragraph("We offer 10. ").add_run("We would take 8.").font.hidden = True
    for _ in range(2):
        run = made.add_paragraph().add_run("New words.").element
        run.addprevious(insertion := OxmlElement("w:ins", {qn("w:id"): "1", qn("w:author"): "Legal"}))
        insertion.append(run)
    found = [(rule, quote) for rule, _, quote in reviewed(made)]
    assert found == [("hidden-content", "We would take 8."), ("pending-revisions", "New words.")]


def test_a_hidden_slide_and_an_empty_placeholder():
    made = pptx.Presentation()
    made.slides.add_slide(made.slide_layouts[1]).shapes.title.text = "Plan"
    hidden = made.slides.add_slide(made.slide_layouts[5])
    hidden.shapes.title.text = "Margins"
    hidden.element.set("show", "0")
    assert reviewed(made) == [("hidden-content", "slide 2", "Margins"), ("empty-placeholders", "slide 1", "")]


def test_a_workbook_has_one_finding_for_each_sheet_that_hides_something():
    made = openpyxl.Workbook()
    for row in (["Goods we recieve", "Cost"], ["Paper", "Secret"]):
        made.active.append(row)
    made.active.column_dimensions["B"].hidden = True
    margins = made.create_sheet("Margins")
    margins.append(["Ours", "Theirs"])
    margins.sheet_state = made.create_sheet("Empty").sheet_state = "hidden"
    assert reviewed(made) == [
        ("spelling", "Sheet!A1", "recieve"),
        ("hidden-content", "Margins!A1", "Ours"),
        ("hidden-content", "Sheet!B1", "Cost"),
    ]
