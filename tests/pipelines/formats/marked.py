"""Shows a block's marks in its text, so that a test can state them in one string."""

SIGNS = {"struck": "~~", "raised": "^^", "lowered": "__"}


def marked(block):
    """Returns the text with `~struck~`, `^raised^` and `_lowered_` stretches."""
    text = list(block.text)
    for mark in block.marks:
        assert 0 <= mark.start < mark.end <= len(block.text)
        opening, closing = SIGNS[mark.kind]
        text[mark.start] = opening + text[mark.start]
        text[mark.end - 1] += closing
    return "".join(text)
