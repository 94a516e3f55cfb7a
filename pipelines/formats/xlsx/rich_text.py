"""Struck, raised and lowered text in cells and notes."""

from collections.abc import Iterable

from apostil.pipelines.document import Mark, MarkKind, merged_marks
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.xlsx.markup import shown

Kinds = tuple[MarkKind, ...]
_ALIGNMENTS: dict[str | None, MarkKind] = {"superscript": "raised", "subscript": "lowered"}


def font_kinds(font: Element) -> Kinds:
    """Returns the marks that a cell's or a run's font gives its text."""
    kinds: list[MarkKind] = []
    for entry in font.iterchildren("{*}strike", "{*}vertAlign"):
        if entry.get("val") in _ALIGNMENTS:
            kinds.append(_ALIGNMENTS[entry.get("val")])
        elif entry.get("val", "1") in {"1", "true"} and str(entry.tag).endswith("strike"):
            kinds.append("struck")
    return tuple(kinds)


def rich_text(holder: Element, cell_kinds: Kinds = ()) -> tuple[str, tuple[Mark, ...]]:
    """Returns the text of a string or a note, and its marks. A run's font replaces the cell's whole."""
    runs = [(shown(holder.findtext("{*}t") or ""), cell_kinds)]
    for run in holder.iterchildren("{*}r"):
        font = run.find("{*}rPr")
        runs.append((shown(run.findtext("{*}t") or ""), cell_kinds if font is None else font_kinds(font)))
    return joined(runs)


def joined(runs: Iterable[tuple[str, Kinds]]) -> tuple[str, tuple[Mark, ...]]:
    """Returns the text of these runs, and its marks."""
    texts, marks, length = [], [], 0
    for text, kinds in runs:
        texts.append(text)
        marks += [Mark(kind, length, length + len(text)) for kind in kinds]
        length += len(text)
    return "".join(texts), merged_marks(marks)


def moved(marks: Iterable[Mark], distance: int, length: int) -> tuple[Mark, ...]:
    """Returns the marks of a text that has moved, within one of this length."""
    return merged_marks(
        Mark(m.kind, max(m.start + distance, 0), min(m.end + distance, length)) for m in marks
    )
