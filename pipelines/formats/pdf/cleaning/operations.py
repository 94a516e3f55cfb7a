"""A page's or form's content as operations, some of which can be left out without moving the others."""

from collections.abc import Container, Iterable
from typing import Any

from pypdf.generic import ContentStream, DecodedStreamObject, EncodedStreamObject, NameObject, StreamObject

from apostil.pipelines.formats.pdf.cleaning.graph import set_content, syntax
from apostil.pipelines.formats.pdf.cleaning.resources import Canvas
from apostil.pipelines.formats.pdf.objects import from_pypdf

Operation = tuple[Any, bytes]  # operands and operator
SHOWING = {b"Tj", b"TJ", b"'", b'"'}
_NEW_LINE = {b"BT", b"ET", b"Td", b"TD", b"Tm", b"T*", b"'", b'"'}


def parsed(canvas: Canvas) -> list[Operation]:
    stream = DecodedStreamObject()
    stream.set_data(canvas.content)
    return from_pypdf(lambda: list(ContentStream(stream, None, "bytes").operations))


def store(canvas: Canvas, operations: Iterable[Operation]) -> None:
    """Makes these the content. A page gets a stream of its own, since pages can share one."""
    stream = canvas.holder
    if not isinstance(stream, StreamObject):
        canvas.holder[NameObject("/Contents")] = stream = EncodedStreamObject()
    set_content(
        stream, b"\n".join(map(_spelled, operations)), compress=isinstance(stream, EncodedStreamObject)
    )


def _spelled(operation: Operation) -> bytes:
    operands, operator = operation
    if operator == b"INLINE IMAGE":
        return b"BI %b ID %b\nEI" % (syntax(operands["settings"], bytes)[2:-2], operands["data"])
    return b" ".join([*(syntax(operand, bytes) for operand in operands), operator])


def removable_text(operations: list[Operation], unwanted: Container[int]) -> set[int]:
    """Returns those of the unwanted text operations that no other text on their line takes its place from."""
    removable, is_followed = set(), False
    for index in reversed(range(len(operations))):
        operator = operations[index][1]
        if operator in SHOWING:
            if index in unwanted and not is_followed:
                removable.add(index)
            else:
                is_followed = True
        is_followed &= operator not in _NEW_LINE
    return removable


def without_text(operation: Operation) -> list[Operation]:
    """Returns what a text operation does apart from showing its text."""
    operands, operator = operation
    spacing = [(operands[:1], b"Tw"), (operands[1:2], b"Tc")] if operator == b'"' else []
    return [*spacing, ([], b"T*")] if operator in {b"'", b'"'} else []
