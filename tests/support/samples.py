"""Small documents for tests that are not about a format."""

import io
import random
import zipfile

import docx
from PIL import Image

from tests.pipelines.formats.docx import build

MB = 1024**2
SMALL = build.word(build.p("The Supplier shall use its best endeavours to deliver the goods."))
CONTRACT = (
    "Supply agreement",
    "The Supplier shall use its best endeavours to deliver the the goods.",
    "Payment is due on [insert date], after delivery (as the Buyer confirms it.",
)


def word(*paragraphs):
    document, buffer = docx.Document(), io.BytesIO()
    for text in paragraphs or CONTRACT:
        document.add_paragraph(text)
    document.save(buffer)
    return buffer.getvalue()


def heavy_docx(megabytes):
    """Returns a Word file of this size: 200 paragraphs a megabyte, and a picture of noise for the rest."""
    buffer = io.BytesIO(build.large_docx(200 * megabytes, 1))
    room = megabytes * MB - len(buffer.getvalue()) - 1024
    with zipfile.ZipFile(buffer, "a") as package:
        package.writestr("word/media/image1.jpeg", random.Random(1).randbytes(room))
    return buffer.getvalue()


def nested_forms(depth=9):
    """A 2 KB PDF in which each form draws the next ten times. Opening its page takes gigabytes."""

    def stream(keys, content):
        return f"<<{keys}/Length {len(content)}>>\nstream\n{content}\nendstream"

    def drawing(number):
        return f"/Resources<</XObject<</X {number} 0 R>>>>"

    form = "/Subtype/Form/BBox[0 0 612 792]"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Count 1/Kids[3 0 R]>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{drawing(5)}/Contents 4 0 R>>",
        stream("", "/X Do"),
        *(stream(form + drawing(6 + level), "/X Do " * 10) for level in range(depth)),
        stream(form, "0 0 1 1 re f"),
    ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.7\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n".encode()


def comments(data):
    return [comment.text for comment in docx.Document(io.BytesIO(data)).comments]


async def pictured(agent, job_id, at=None):
    """Which page view="image" says that it shows, and the picture."""
    result = await agent.call("get_job_result", job_id=job_id, view="image", at=at)
    return result["image"], Image.open(io.BytesIO(await agent.download(result["image_url"])))
