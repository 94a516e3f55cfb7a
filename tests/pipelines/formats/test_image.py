import struct
import zlib
from io import BytesIO

import pytest
from PIL import ExifTags, Image, ImageOps

from apostil.pipelines import formats
from apostil.pipelines.errors import TooLarge, Unreadable
from apostil.pipelines.formats.image import pictures
from tests.pipelines.formats.pdf.build import printed


def saved(image, kind="PNG", **options):
    out = BytesIO()
    image.save(out, kind, **options)
    return out.getvalue()


def read(data):
    return formats.read(data, images=True)


def lines(document):
    return [line for block in document.blocks for line in block.text.split("\n")]


def test_a_label_and_its_amount_share_a_row_on_a_crooked_receipt():
    rows = [("Coffee with milk", "3.50"), ("Apple cake", "4.25"), ("Total to pay", "7.75")]
    receipt = printed(*([(30, label), (600, amount)] for label, amount in rows))
    document = read(saved(receipt.rotate(4, Image.Resampling.BICUBIC, fillcolor="white"), "WEBP"))
    assert [(block.cell.row, block.text) for block in document.blocks] == [
        (number, text) for number, row in enumerate(rows, 1) for text in row
    ]
    assert (document.format, document.blocks[0].location) == ("image", "page 1")


def test_columns_of_prose_are_read_one_after_the_other():
    rows = [
        [(x, f"This is line {n} of the {side} column") for x, side in ((30, "first"), (520, "second"))]
        for n in range(2, 8)
    ]
    found = lines(read(saved(printed(*rows, size=(1000, 320)))))
    assert found == [row[side][1] for side in (0, 1) for row in rows]


def test_a_photograph_is_turned_by_its_exif_data():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 5  # mirrored as well, which OCR cannot undo
    document = read(saved(printed("Total due").transpose(Image.Transpose.TRANSPOSE), "JPEG", exif=exif))
    assert lines(document) == ["Total due"]
    assert Image.open(BytesIO(pictures(document, 1)[0])).size == printed().size


def test_each_page_of_a_tiff_is_read_whatever_its_depth():
    deep = printed("Second page").convert("I").point(lambda value: value * 200 + 9000).convert("I;16")
    document = read(
        saved(printed("First page").convert("1"), "TIFF", save_all=True, append_images=[deep, printed()])
    )
    assert [(b.text, b.location) for b in document.blocks] == [
        ("First page", "page 1"),
        ("Second page", "page 2"),
    ]
    assert document.warnings == ("OCR found no text on page 3.",)
    assert len(pictures(document, 2)) == 2


def test_a_transparent_background_is_white():
    image = Image.new("RGBA", printed().size, "black")
    image.putalpha(ImageOps.invert(printed("Total due").convert("L")))
    assert lines(read(saved(image))) == ["Total due"]


@pytest.mark.parametrize("side", [12_000, 60_000])
def test_a_huge_picture_is_refused_by_its_header(side):
    data = saved(Image.new("L", (1, 1)))
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(TooLarge, match="million pixels"):
        read(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (200, 200)])
def test_a_picture_without_text_is_never_an_empty_success(size):
    with pytest.raises(Unreadable, match="found no text"):
        read(saved(Image.new("RGB", size, "white")))


def test_a_picture_cut_short_is_damaged():
    with pytest.raises(Unreadable, match="damaged or incomplete"):
        read(saved(printed("Total due"))[:900])
