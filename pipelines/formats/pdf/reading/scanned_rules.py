"""Finds the ruling lines in a picture of a page."""

from collections.abc import Iterator
from math import ceil
from typing import TYPE_CHECKING, Any

from apostil.pipelines.formats.pdf.geometry import Box, Matrix, inverse
from apostil.pipelines.formats.pdf.lines import Path

if TYPE_CHECKING:
    from PIL.Image import Image

# In upright points, of which a line of text is twelve high:
_MIN_LEVEL, _MIN_PLUMB = 30, 14  # longer than any stroke of a letter
_MAX_THICKNESS = 4
_SURROUNDINGS = 5  # ink is darker than what lies this near it
_CONTRAST = 14  # of 255
_PIXELS_A_POINT, _MAX_PIXELS = 2, 4_000_000
_MAX_RUNS = 50_000  # a photograph or a pattern has more
_UPRIGHT: Matrix = (1, 0, 0, 1, 0, 0)


def scanned_rules(picture: "Image", levelling: Matrix, box: Box) -> list[Path]:
    """Returns the rules as thin paths. `levelling` leads from pixels, y upwards, to the upright `box`."""
    import numpy
    from PIL import Image, ImageFilter

    scale = min(_PIXELS_A_POINT, (_MAX_PIXELS / max(box.area, 1)) ** 0.5)
    size = ceil((box.right - box.left) * scale), ceil((box.top - box.bottom) * scale)
    a, b, c, d, _, _ = inverse(levelling)
    x, y = box.left * a + box.top * c, box.left * b + box.top * d
    to_picture = a / scale, -c / scale, x, -b / scale, d / scale, -y
    upright = picture.convert("L").transform(
        size, Image.Transform.AFFINE, to_picture, Image.Resampling.BILINEAR, fillcolor=255
    )
    around = upright.filter(ImageFilter.BoxBlur(_SURROUNDINGS * scale))
    ink = numpy.asarray(upright, numpy.int16) + _CONTRAST < numpy.asarray(around, numpy.int16)
    level = [
        (box.left + start, box.top - place, box.left + end, box.top - place, 0, _UPRIGHT)
        for place, start, end in _strokes(ink, _MIN_LEVEL, scale)
    ]
    return level + [
        (box.left + place, box.top - end, box.left + place, box.top - start, 0, _UPRIGHT)
        for place, start, end in _strokes(ink.T, _MIN_PLUMB, scale)
    ]


def _strokes(ink: Any, length: float, scale: float) -> Iterator[tuple[float, float, float]]:
    """Yields the middle, start and end, in points, of each long thin stroke along the rows of pixels."""
    import numpy

    # Two rows are taken as one, since a rule that is a little askew steps from one to the next.
    steps = numpy.diff(numpy.pad(ink[1:] | ink[:-1], ((0, 0), (1, 1))).astype(numpy.int8))
    (rows, starts), (_, ends) = numpy.nonzero(steps > 0), numpy.nonzero(steps < 0)
    long = ends - starts >= length * scale
    if long.sum() > _MAX_RUNS:
        return
    strokes: list[list[int]] = []  # the first and last row, start, end and area of each
    growing: list[list[int]] = []
    for row, start, end in zip(rows[long].tolist(), starts[long].tolist(), ends[long].tolist(), strict=True):
        growing = [stroke for stroke in growing if stroke[1] >= row - 1]
        for stroke in growing:
            if stroke[2] <= end and start <= stroke[3]:
                stroke[1:] = row, min(stroke[2], start), max(stroke[3], end), stroke[4] + end - start
                break
        else:
            strokes.append([row, row, start, end, end - start])
            growing.append(strokes[-1])
    for first, last, start, end, area in strokes:
        if area <= _MAX_THICKNESS * scale * (end - start):
            yield ((first + last) / 2 + 1) / scale, start / scale, end / scale
