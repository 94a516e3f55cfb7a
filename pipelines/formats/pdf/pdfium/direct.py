"""The functions of PDFium that are called for every line or object of a page.

They take and give plain addresses, which ctypes passes in a third of the time that typed pointers take.
"""

import ctypes
from collections.abc import Callable
from ctypes import c_int, c_ulong, c_void_p
from typing import Any

import pypdfium2.raw as c


def address(handle: Any) -> int:
    return ctypes.cast(handle, c_void_p).value or 0


def _bound(function: Any, result: Any, *arguments: Any) -> Callable[..., Any]:
    return ctypes.PYFUNCTYPE(result, *arguments)(address(function))


object_of_page = _bound(c.FPDFPage_GetObject, c_void_p, c_void_p, c_int)
object_of_form = _bound(c.FPDFFormObj_GetObject, c_void_p, c_void_p, c_ulong)
object_of_character = _bound(c.FPDFText_GetTextObject, c_void_p, c_void_p, c_int)
count_of_form = _bound(c.FPDFFormObj_CountObjects, c_int, c_void_p)
object_type = _bound(c.FPDFPageObj_GetType, c_int, c_void_p)
object_matrix = _bound(c.FPDFPageObj_GetMatrix, c_int, c_void_p, c_void_p)
object_bounds = _bound(c.FPDFPageObj_GetBounds, c_int, *[c_void_p] * 5)
render_mode = _bound(c.FPDFTextObj_GetTextRenderMode, c_int, c_void_p)
character_box = _bound(c.FPDFText_GetLooseCharBox, c_int, c_void_p, c_int, c_void_p)
