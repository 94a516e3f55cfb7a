"""The same job done with the stock libraries: load the file, find each quote, comment on it, and save.

It does less than Apostil: a comment covers a whole paragraph, slide or page, and no text view is made.
"""

import io

import docx
import openpyxl
import pptx
import pypdf
from odf import office, opendocument, teletype, text
from openpyxl.comments import Comment
from pypdf.annotations import Text


def matches(notes, places):
    """Yields each note's comment with the first of the (place, its text) that has its quote."""
    places = list(places)
    for note in notes:
        for place, words in places:
            if note["quote"] in words:
                yield place, note["comment"]
                break


def word(source, target, notes):
    document = docx.Document(source)
    cells = (cell for table in document.tables for row in table.rows for cell in row.cells)
    paragraphs = [*document.paragraphs, *(paragraph for cell in cells for paragraph in cell.paragraphs)]
    for paragraph, comment in matches(notes, ((p, p.text) for p in paragraphs if p.runs)):
        document.add_comment(paragraph.runs, comment, "Stock")
    document.save(target)


def workbook(source, target, notes):
    book = openpyxl.load_workbook(source)
    cells = (cell for sheet in book.worksheets for row in sheet.iter_rows() for cell in row)
    for cell, comment in matches(
        notes, ((cell, str(cell.value)) for cell in cells if cell.value is not None)
    ):
        cell.comment = Comment(comment, "Stock")
    book.save(target)


def deck(source, target, notes):
    """Writes the comments into the speaker notes, since python-pptx cannot write real ones."""
    presentation = pptx.Presentation(source)
    texts = (
        (s, shape.text_frame.text) for s in presentation.slides for shape in s.shapes if shape.has_text_frame
    )
    for slide, comment in matches(notes, texts):
        slide.notes_slide.notes_text_frame.add_paragraph().text = comment
    presentation.save(target)


def pdf(source, target, notes):
    writer = pypdf.PdfWriter(clone_from=source)
    for page, comment in matches(notes, ((page, page.extract_text()) for page in writer.pages)):
        writer.add_annotation(page, Text(rect=(10, 10, 30, 30), text=comment))
    writer.write(target)


def open_document(source, target, notes):
    document = opendocument.load(source)
    paragraphs = document.getElementsByType(text.P)
    for paragraph, comment in matches(notes, ((p, teletype.extractText(p)) for p in paragraphs)):
        annotation = office.Annotation()
        annotation.addElement(text.P(text=comment))
        paragraph.addElement(annotation)
    document.write(target)


def run(task):
    library = {"docx": word, "xlsx": workbook, "pptx": deck, "pdf": pdf}.get(task.kind, open_document)
    library(io.BytesIO(task.data), io.BytesIO(), task.notes)
