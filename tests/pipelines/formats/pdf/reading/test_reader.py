import subprocess
import sys
from io import BytesIO

import pytest
from pypdf import PdfWriter

from apostil.pipelines import formats, limits
from apostil.pipelines.document import markdown
from apostil.pipelines.errors import PasswordProtected, TooLarge, Unreadable
from apostil.pipelines.formats.pdf import attachments
from tests.pipelines.formats.pdf.build import File, Sheet, large_pdf, pdf, printed, rich_pdf, show

FULL_LINES = ["The supplier shall deliver the goods to the customer's premises on", "Monday, and"]


def texts(data):
    return [block.text for block in formats.read(data).blocks]


def test_everything_on_a_page_is_marked_as_what_it_is():
    document = formats.read(rich_pdf())
    assert markdown.render(document, ids=False).split("\n\n") == [
        "<!-- page 1 -->",
        "(header) Supply agreement",
        "# Payment",
        "The customer shall pay each invoice with\u00adin thirty days of its date.",
        "(comment by Legal, page 1) Is this agreed?",
        "(hidden) Unseen words",
        "(text box) Customer: Example Ltd",
        "<!-- page 2 -->",
        "Either party may end this agreement.\n",
    ]
    assert [block.location for block in document.blocks[-2:]] == ["page 2", "page 2"]
    assert "terms.txt" in document.warnings[0]


@pytest.mark.parametrize(
    "matrix", ["1 0 0 1 0 0", "0 1 -1 0 700 0", "-1 0 0 -1 612 792", "0 -1 1 0 -100 792"]
)
def test_a_gap_ends_a_paragraph_whichever_way_the_text_runs(matrix):
    content = show("one two three\nfour five six") + show("Seven eight\nnine ten", y=620)
    assert texts(pdf(Sheet(f"{matrix} cm {content}"))) == [
        "one two three\nfour five six",
        "Seven eight\nnine ten",
    ]


def test_double_spacing_ends_no_paragraph():
    lines = [FULL_LINES[0]] * 3 + ["that day."]
    content = "".join(show(line, y=660 - 24 * n) for n, line in enumerate([*lines, "Next."]))
    assert texts(pdf(Sheet(content))) == ["\n".join(lines), "Next."]


def test_list_items_are_paragraphs():
    assert texts(pdf("It covers:\n(a) goods;\n(b) services.")) == [
        "It covers:",
        "(a) goods;",
        "(b) services.",
    ]


def test_a_raised_mark_stays_on_its_line():
    content = show("The fee") + show("1", 114, 664, size=6) + show("is due.", 124)
    assert texts(pdf(Sheet(content))) == ["The fee1 is due."]


def test_page_numbers_are_footers_and_numbered_titles_are_not_headers():
    sheets = [
        Sheet(show(f"Article {n}", y=740, size=16) + show(FULL_LINES[0]) + show(f"{n + 4} of 9", y=30))
        for n in (1, 2, 3)
    ]
    blocks = formats.read(pdf(*sheets)).blocks
    assert [(block.story, block.heading) for block in blocks] == [
        ("body", 1),
        ("body", 0),
        ("page number", 0),
    ] * 3


def test_text_off_the_page_is_hidden():
    blocks = formats.read(pdf(Sheet(show("Seen") + show("Cropped", y=100), "/CropBox[0 400 612 792]"))).blocks
    assert [(block.text, block.hidden) for block in blocks] == [("Seen", False), ("Cropped", True)]


def test_the_ocr_layer_of_a_scan_is_its_text():
    file = File()
    document = formats.read(file.save(file.scan(printed(), over=show("Layer", 20, 60, before="3 Tr"))))
    assert [(block.text, block.hidden) for block in document.blocks] == [("Layer", False)]
    assert not document.warnings


def test_right_to_left_text_is_in_reading_order_with_its_ligatures():
    file = File()
    font = file.mapped_font(["م", "لا", "س"])  # as drawn, from the left
    assert texts(file.save(Sheet(show("ABC", font="M"), fonts=f"/M {font}"))) == ["سلام"]


def test_fonts_without_letters_are_named_in_a_warning():
    file = File()
    font = file.mapped_font(["\x05", "\ue123"])
    document = formats.read(file.save("Plain", Sheet(show("AB" * 20, font="M"), fonts=f"/M {font}")))
    assert "fonts on page 2" in document.warnings[0]
    assert "\x05" not in markdown.render(document)


def test_only_filled_fields_are_read_and_no_password():
    file = File()
    look = f"/AP<</N<</Yes {file.stream('')}>>>>"
    entries = [
        "/FT/Tx/T(empty)",
        "/FT/Tx/T(pin)/Ff 8192/V(1234)",
        f"/FT/Btn/T(off)/V/Off/AS/Off{look}",
        f"/FT/Btn/T(c1)/TU(Agreed)/V/Yes/AS/Yes{look}",
    ]
    fields = " ".join(file.add(f"<</Subtype/Widget/Rect[0 0 9 9]{entry}>>") for entry in entries)
    blocks = formats.read(
        file.save(Sheet("", f"/Annots[{fields}]"), catalog=f"/AcroForm<</Fields[{fields}]>>")
    ).blocks
    assert [(block.label, block.text) for block in blocks] == [("Agreed:", "Yes")]


def test_a_blank_page_is_no_scan():
    assert formats.read(pdf(Sheet())).warnings == ("The document has no text.",)
    assert formats.read(pdf("Words", Sheet())).warnings == ()


def test_a_damaged_page_is_named():
    data = pdf("First", "Second").replace(b"/Kids[5 0 R 7 0 R]", b"/Kids[5 0 R 9 0 R]")
    document = formats.read(data)
    assert [block.text for block in document.blocks] == ["First"]
    assert "page 2 could not be read" in document.warnings[0]


def test_files_that_cannot_be_read_say_why(monkeypatch):
    locked, out = PdfWriter(clone_from=BytesIO(pdf("Words"))), BytesIO()
    locked.encrypt("secret", algorithm="AES-128")
    locked.write(out)
    with pytest.raises(PasswordProtected):
        formats.read(out.getvalue())
    with pytest.raises(Unreadable, match="damaged or incomplete"):
        formats.read(pdf("Words")[:60])
    monkeypatch.setattr(limits, "PAGES", 1)
    with pytest.raises(TooLarge, match="2 pages"):
        formats.read(pdf("One", "Two"))


def test_progress_rises_to_one():
    reports = []
    formats.read(large_pdf(4, 0), reports.append)
    assert reports == [0.25, 0.5, 0.75, 1]


def test_attachments_come_by_name_and_within_bounds():
    file = File()
    bomb, small = (file.add(f"<</EF<</F {file.stream(content)}>>>>") for content in (bytes(40_000_000), "x"))
    data = file.save("Words", catalog=f"/Names<</EmbeddedFiles<</Names[(a) {bomb} (b) {small}]>>>>")
    assert attachments(data) == {"b": b"x"}
    assert attachments(rich_pdf()) == {"terms.txt": b"Terms"}
    assert attachments(pdf("Words")) == attachments(b"%PDF-1.7 and nothing") == {}


def test_a_pdf_with_text_does_not_import_ocr():
    script = (
        "import sys; from apostil.pipelines import formats; formats.read(sys.stdin.buffer.read());"
        "print({'rapidocr', 'onnxruntime', 'cv2'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], input=rich_pdf(), capture_output=True, check=True)
    assert done.stdout.strip() == b"set()"
