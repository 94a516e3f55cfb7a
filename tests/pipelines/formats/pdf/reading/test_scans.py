import sys
from io import BytesIO

import pytest
from PIL import Image, ImageOps

from apostil.pipelines import formats, ocr
from apostil.pipelines.errors import NeedsOcr, TooLarge, Unreadable
from apostil.pipelines.finding import Finding
from apostil.pipelines.formats.image import pictures
from tests.pipelines.formats.pdf.build import File, annotated, annotations, boxes, pdf, printed, show

LINES = [[(30, "The supplier shall"), (260, "deliver goods"), (440, "by Friday")], "and send an invoice"]


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    monkeypatch.setattr(ocr, "_engine", ocr._engine.__wrapped__)


def scan(image, *others, **options):
    file = File()
    return file.save(file.scan(image, **options), *others)


@pytest.mark.parametrize(("turn", "rotate"), [(0, 0), (90, 0), (180, 90), (270, 270), (3, 180)])
def test_a_highlight_lands_on_the_words_of_a_scan_whichever_way_up(turn, rotate):
    def turned(image):
        return image.rotate(turn, Image.Resampling.BICUBIC, expand=True, fillcolor="white")

    picture = turned(printed(*LINES))
    copy = annotated(scan(picture, entries=f"/Rotate {rotate}"), "deliver goods")
    left, top, right, bottom = ImageOps.invert(turned(printed([LINES[0][1]]))).getbbox()
    ink = [left / 2, (picture.height - bottom) / 2, right / 2, (picture.height - top) / 2]
    (mark,) = annotations(copy.data, "/Highlight")
    assert boxes(mark) == [pytest.approx(ink, abs=5)]
    assert copy.warnings == ["Read by OCR, which can misread characters: page 1."]


def test_a_stamp_on_the_edge_does_not_hide_a_scan_and_other_pages_keep_their_text():
    document = formats.read(scan(printed("Scanned words"), "Typed words", over=show("X 001", 300, 3, size=5)))
    assert [document.blocks[n].text for n in (0, -1)] == ["Scanned words", "Typed words"]
    assert [Image.open(BytesIO(jpeg)).format for jpeg in pictures(document, 5)] == ["JPEG"]
    assert pictures(formats.read(pdf("Typed words")), 5) == []


def test_a_picture_under_a_few_typed_words_is_named():
    document = formats.read(scan(printed("Scanned words"), over=show("DRAFT", 100, 60)))
    assert document.warnings == ("Any text in the full-page pictures on page 1 was not read.",)


@pytest.mark.usefixtures("without_ocr")
def test_without_ocr_no_comment_is_written_twice_on_a_scan():
    once = annotated(scan(printed("Words"), "Typed words"), Finding("General")).data
    assert len(annotations(annotated(once, Finding("General")).data, "/Text")) == 1


def test_a_picture_without_text_is_never_an_empty_success():
    with pytest.raises(Unreadable, match="found no text"):
        formats.read(scan(printed()))


def test_too_many_scanned_pages_are_refused_before_any_is_read(monkeypatch):
    monkeypatch.setattr(ocr, "MAX_PAGES", 0)
    with pytest.raises(TooLarge, match="scanned pages"):
        formats.read(scan(printed("Words")))


@pytest.mark.usefixtures("without_ocr")
def test_without_ocr_a_scan_fails_and_scanned_pages_are_named():
    with pytest.raises(NeedsOcr, match="pip install rapidocr"):
        formats.read(scan(printed("Words")))
    file = File()
    page = file.scan(printed("Words"))
    (warning,) = formats.read(file.save(page, page, "Typed words", page)).warnings
    assert warning.startswith("Scanned and not read: pages 1–2, 4. Install OCR")


def test_a_strike_out_on_a_scan_strikes_its_words():
    mark = "<</Subtype/StrikeOut/Rect[131 80 215 102]>>"
    block = formats.read(scan(printed(*LINES), entries=f"/Annots[{mark}]")).blocks[0]
    assert [block.text[mark.start : mark.end] for mark in block.marks] == ["deliver goods"]
