"""Puts lines of Arabic and Hebrew in the order in which they were typed, by where their glyphs stand.

PDFium reverses each word, but leaves vowel marks, brackets and numbers where the page happens to draw them.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from apostil.pipelines.formats.pdf.geometry import Box
from apostil.pipelines.formats.pdf.lines import RIGHT_TO_LEFT, Line, glyph_ranges, is_right_to_left
from apostil.pipelines.formats.pdf.pdfium import direct
from apostil.pipelines.formats.pdf.reading.text_layer import TextLayer

# Over one letter for each glyph: L and R for letters by direction, N for digits, S for what may stand
# between digits, T for what may stand beside them, and a space for all else.
_CLASSES = {"L": "L", "R": "R", "AL": "R", "EN": "N", "AN": "N", "CS": "S", "ES": "S", "ET": "T"}
_NUMBER = "T*N+(?:SN+)*T*"
_LEFTWARDS_RUN = re.compile("R(?:[^L]*R)?")
_RIGHTWARDS_RUN = re.compile(f"(?:{_NUMBER})?L(?:[^R]*[LN])?|{_NUMBER}")
_BETWEEN_LEFTWARDS = re.compile("[^LR]*R.*R[^LR]*")
_MIRRORED = str.maketrans("()[]{}«»", ")(][}{»«")
_TURNED = re.compile(r"(?<!\S)[)\]}»](?=\w)|(?<=\S)[(\[{«](?!\w)")
_TURNED_PAIR = re.compile(r"^[^()]*(?<!\S)\) [^()]+ \((?!\S)[^()]*$")  # with spaces inside
_ARABIC = re.compile("[\u0620-\u064a\u066e-\u06d3]+")
_SPACE = -1  # in place of a glyph


class _Cluster(NamedTuple):
    """A letter or ligature with its marks."""

    indexes: list[int]
    box: Box


def in_typed_order(layer: TextLayer, lines: Sequence[Line]) -> list[Line]:
    """Returns the lines of a page that has right-to-left text. Marks on such lines are dropped."""
    rows: list[list[Line]] = []
    for line in lines:
        if rows and _share_row(rows[-1], line):
            rows[-1].append(line)
        else:
            rows.append([line])
    leftwards = is_right_to_left(layer.text)
    found = []
    for row in rows:
        text = "".join(line.text for line in row)
        if RIGHT_TO_LEFT.search(text) and not row[0].askew:
            found.append(_rebuilt(layer, row, leftwards or is_right_to_left(text)))
        else:
            found += row
    return found


def _share_row(row: Sequence[Line], line: Line) -> bool:
    main = max(row[0], row[-1], key=lambda line: len(line.text))
    shared = min(main.top, line.top) - max(main.bottom, line.bottom)
    is_level = shared > min(main.top - main.bottom, line.top - line.bottom) / 2
    return is_level and main.hidden == line.hidden and not (main.askew or line.askew)


def _rebuilt(layer: TextLayer, row: Sequence[Line], leftwards: bool) -> Line:
    clusters = _clusters(layer, _indexes(layer, row))
    main = max(row, key=lambda line: len(line.text))
    has_spaces = any(layer.text[cluster.indexes[0]] == " " for cluster in clusters)
    shown = [cluster.indexes for cluster in clusters[:1]]
    for cluster, following in pairwise(clusters):
        # Justified Arabic has wide gaps inside its words, so there the file's own spaces count.
        may_join = has_spaces and _ARABIC.fullmatch(
            layer.text[cluster.indexes[0]] + layer.text[following.indexes[0]]
        )
        if following.box.left - cluster.box.right > (main.top - main.bottom) * (1.5 if may_join else 0.15):
            shown.append([_SPACE])
        shown.append(following.indexes)
    classes = "".join(
        " " if first == _SPACE else _CLASSES.get(unicodedata.bidirectional(layer.text[first]), " ")
        for first, *_ in shown
    )
    leftwards = leftwards or _BETWEEN_LEFTWARDS.fullmatch(classes) is not None
    for run in (_RIGHTWARDS_RUN if leftwards else _LEFTWARDS_RUN).finditer(classes):
        shown[run.start() : run.end()] = shown[run.start() : run.end()][::-1]
        for number in () if leftwards else re.finditer(_NUMBER, run[0][::-1]):
            digits = slice(run.start() + number.start(), run.start() + number.end())
            shown[digits] = shown[digits][::-1]
    indexes = [index for cluster in (shown[::-1] if leftwards else shown) for index in cluster]
    text = " ".join("".join(" " if index == _SPACE else layer.text[index] for index in indexes).split())
    if leftwards:
        text = _with_brackets_as_typed(text)
    glyphs = glyph_ranges(layer, [n for n in indexes if n != _SPACE and not layer.text[n].isspace()])
    left, right = clusters[0].box.left, clusters[-1].box.right
    return Line(text.replace("\ufffe", "-"), glyphs, left, main.bottom, right, main.top, main.hidden)


def _indexes(layer: TextLayer, row: Sequence[Line]) -> list[int]:
    """Returns the characters of some lines, with the spaces at the ends of their pieces."""
    found = {index for line in row for run in line.glyphs for index in run}
    ends = [at for line in row for run in line.glyphs for at in (run.start - 1, run.stop)]
    return sorted(found.union(at for at in ends if at >= 0 and layer.text[at : at + 1] == " "))


def _clusters(layer: TextLayer, indexes: Sequence[int]) -> list[_Cluster]:
    """Returns the glyphs from left to right, with each mark after the letter that it is on."""
    marks = [index for index in indexes if unicodedata.category(layer.text[index]) == "Mn"]
    others = set(indexes).difference(marks)
    letters = [index for index in indexes if index in others and _is_drawn(layer, index)]
    clusters = [_Cluster(list(group), box) for box, group in groupby(letters or marks, layer.glyph_box)]
    clusters.sort(key=lambda cluster: cluster.box.left + cluster.box.right)
    middles = [cluster.box.left + cluster.box.right for cluster in clusters]
    for mark in marks if letters else ():
        box = layer.glyph_box(mark)
        at, x = bisect_left(middles, box.left + box.right), (box.left + box.right) / 2
        near = clusters[max(at - 1, 0) : at + 1]
        min(near, key=lambda cluster: max(cluster.box.left - x, x - cluster.box.right)).indexes.append(mark)
    return clusters


def _is_drawn(layer: TextLayer, index: int) -> bool:
    """Returns whether a character is a glyph, or a space that the file has and PDFium did not guess."""
    if layer.text[index] == " ":
        return not direct.is_generated(layer.page.characters_address, index)
    return not layer.text[index].isspace()


def _with_brackets_as_typed(text: str) -> str:
    """Turns each bracket that faces away from its words: some files give the typed one, some the shown."""
    return _TURNED_PAIR.sub(_mirrored, _TURNED.sub(_mirrored, text))


def _mirrored(found: re.Match[str]) -> str:
    return found[0].translate(_MIRRORED)
