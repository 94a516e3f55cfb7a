"""The names that people give to keys, credentials and groups."""

from apostil.app.errors import invalid


def checked_label(text: str, field: str = "name") -> str:
    """Returns the text without white space around it, or refuses it as a wrong value of `field`."""
    if not 0 < len(text.strip()) <= 100 or not text.strip().isprintable():
        raise invalid((field, "use 1 to 100 printable characters"))
    return text.strip()
