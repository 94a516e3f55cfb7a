"""The functions of PDFium that are called for every line or object of a page.

They take and give plain addresses, which ctypes passes in a third of the time that typed pointers take.
"""

import ctypes
from array import array
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from ctypes import c_double, c_int, c_size_t, c_uint, c_ulong, c_void_p
from itertools import repeat
from typing import Any

import pypdfium2.raw as c


def address(handle: Any) -> int:
    return c_void_p.from_buffer(handle).value or 0


def _bound(function: Any, result: Any, *arguments: Any) -> Callable[..., Any]:
    return ctypes.PYFUNCTYPE(result, *arguments)(address(function))


def _by_index(function: Any) -> Callable[[int, Iterable[int]], list[int]]:
    """Binds a function that takes a handle and an int, and gives an address, to be called for many ints.

    Its handle is converted once and its arguments are not declared, which halves the time of a call.
    """
    call = _bound(function, c_void_p)
    return lambda handle, indexes: list(map(call, repeat(c_void_p.from_param(handle)), indexes))


objects_of_page = _by_index(c.FPDFPage_GetObject)
objects_of_characters = _by_index(c.FPDFText_GetTextObject)
_object_of_form = _bound(c.FPDFFormObj_GetObject, c_void_p, c_void_p, c_ulong)
object_of_character = _bound(c.FPDFText_GetTextObject, c_void_p, c_void_p, c_int)
_count_of_form = _bound(c.FPDFFormObj_CountObjects, c_int, c_void_p)
object_type = _bound(c.FPDFPageObj_GetType, c_int, c_void_p)
object_matrix = _bound(c.FPDFPageObj_GetMatrix, c_int, c_void_p, c_void_p)
object_bounds = _bound(c.FPDFPageObj_GetBounds, c_int, *[c_void_p] * 5)
render_mode = _bound(c.FPDFTextObj_GetTextRenderMode, c_int, c_void_p)
character_box = _bound(c.FPDFText_GetLooseCharBox, c_int, c_void_p, c_int, c_void_p)
page_text = _bound(c.FPDFText_GetText, c_int, c_void_p, c_int, c_int, c_void_p)
unicode = _bound(c.FPDFText_GetUnicode, c_uint, c_void_p, c_int)
character_matrix = _bound(c.FPDFText_GetMatrix, c_int, c_void_p, c_int, c_void_p)
character_origin = _bound(c.FPDFText_GetCharOrigin, c_int, c_void_p, c_int, c_void_p, c_void_p)
font_size = _bound(c.FPDFText_GetFontSize, c_double, c_void_p, c_int)
is_generated = _bound(c.FPDFText_IsGenerated, c_int, c_void_p, c_int)
fill_colour = _bound(c.FPDFPageObj_GetFillColor, c_int, *[c_void_p] * 5)
font_of_object = _bound(c.FPDFTextObj_GetFont, c_void_p, c_void_p)
font_name = _bound(c.FPDFFont_GetBaseFontName, c_size_t, c_void_p, c_void_p, c_size_t)
content_id = _bound(c.FPDFPageObj_GetMarkedContentID, c_int, c_void_p)
count_of_marks = _bound(c.FPDFPageObj_CountMarks, c_int, c_void_p)
child_of_element = _bound(c.FPDF_StructElement_GetChildAtIndex, c_void_p, c_void_p, c_int)
content_id_of_child = _bound(c.FPDF_StructElement_GetChildMarkedContentID, c_int, c_void_p, c_int)
count_of_element = _bound(c.FPDF_StructElement_CountChildren, c_int, c_void_p)
first_bookmark = _bound(c.FPDFBookmark_GetFirstChild, c_void_p, c_void_p, c_void_p)
next_bookmark = _bound(c.FPDFBookmark_GetNextSibling, c_void_p, c_void_p, c_void_p)
bookmark_title = _bound(c.FPDFBookmark_GetTitle, c_ulong, c_void_p, c_void_p, c_ulong)
bookmark_destination = _bound(c.FPDFBookmark_GetDest, c_void_p, c_void_p, c_void_p)
page_of_destination = _bound(c.FPDFDest_GetDestPageIndex, c_int, c_void_p, c_void_p)
element_type = _bound(c.FPDF_StructElement_GetType, c_ulong, c_void_p, c_void_p, c_ulong)
draw_mode = _bound(c.FPDFPath_GetDrawMode, c_int, *[c_void_p] * 3)
count_of_segments = _bound(c.FPDFPath_CountSegments, c_int, c_void_p)
segment_of_path = _bound(c.FPDFPath_GetPathSegment, c_void_p, c_void_p, c_int)
segment_type = _bound(c.FPDFPathSegment_GetType, c_int, c_void_p)
segment_point = _bound(c.FPDFPathSegment_GetPoint, c_int, *[c_void_p] * 3)


def objects_of_form(form: int) -> list[int]:
    return list(map(_object_of_form, repeat(form), range(_count_of_form(form))))


def kind_of_element(element: int) -> str:
    """Returns the type of an element of the structure tree, such as "P"."""
    name = array("B", bytes(64))
    size = element_type(element, name.buffer_info()[0], len(name))
    return name[: size - 2 : 2].tobytes().decode("latin-1") if 2 < size <= len(name) else ""


def fill(function: Callable[..., Any], code: str, count: int, *arguments: Sequence[int]) -> "array[Any]":
    """Calls a function for each item of the arguments, and returns the numbers that the calls write.

    The function takes `count` more arguments, each the address of a number of this `array` type code.
    """
    numbers = array(code, bytes(4 * count * len(arguments[0])))
    start, step = numbers.buffer_info()[0], 4 * count
    end = start + 4 * len(numbers)
    deque(map(function, *arguments, *[range(start + at, end, step) for at in range(0, step, 4)]), 0)
    return numbers


def fill_structs(function: Callable[..., Any], count: int, *arguments: Sequence[int]) -> "array[float]":
    """Does the same for a function whose last argument is the address of a struct of `count` floats."""
    numbers = array("f", bytes(4 * count * len(arguments[0])))
    start = numbers.buffer_info()[0]
    deque(map(function, *arguments, range(start, start + 4 * len(numbers), 4 * count)), 0)
    return numbers
