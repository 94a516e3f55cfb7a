"""What an extraction says about each value."""

from msgspec import Struct


class Evidence(Struct):
    """The words of the document that state a value."""

    quote: str
    location: str


class FieldError(Struct):
    """What is wrong with a value, or with the whole of the data."""

    path: str  # a JSON Pointer
    message: str
