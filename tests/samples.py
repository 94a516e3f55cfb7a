"""Small documents for tests that are not about a format."""

import io

import docx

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


def comments(data):
    return [comment.text for comment in docx.Document(io.BytesIO(data)).comments]
