"""What an extraction reports."""

from typing import Any

from msgspec import Struct


class Evidence(Struct):
    """The words of the document that state a value."""

    quote: str
    location: str


class FieldError(Struct):
    """What is wrong with a value, or with the whole of the data."""

    path: str  # a JSON Pointer
    message: str


class ExtractionReport(Struct, tag_field="kind", tag="extraction"):
    """The data that an extraction pipeline found."""

    extraction: Any
    valid: bool
    errors: list[FieldError]
    sources: dict[str, Evidence]  # by JSON Pointer
    warnings: list[str]
