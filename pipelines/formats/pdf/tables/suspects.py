"""Quick looks at a page's lines that measure almost nothing, so that plain prose costs little."""

from collections.abc import Iterator, Sequence

from apostil.pipelines.formats.pdf.lines import Layer, Line, sparse_lines

_SHORT = 30  # characters
_COLUMN_WIDTH = 0.6  # of the text on the page
_COLUMN_LINES = 6


def suspects(layer: Layer, lines: Sequence[Line]) -> set[int]:
    """Returns the `id` of each line that may hold several cells: it is sparse, or ends in two numbers."""
    tight = [line for line in lines if line.text[-1] in "0123456789" and _ends_in_figures(line.text)]
    return set(map(id, sparse_lines(layer, lines) + tight))


def _ends_in_figures(text: str) -> bool:
    words = text.rsplit(None, 2)
    return len(words) == 3 and not words[1][-1].isalpha() and words[1][-1] != ","


def stand_side_by_side(lines: Sequence[Line]) -> bool:
    """Returns whether several short lines are level with others."""
    short = [line.bottom // 4 for line in lines if len(line.text) < _SHORT]
    if len(short) < 2:
        return False
    levels = {line.bottom // 4 for line in lines if len(line.text) >= _SHORT}
    return len(short) - len(set(short) - levels) > 1


def page_columns(lines: Sequence[Line], suspected: set[int]) -> list[list[Line]]:
    """Returns the lines of each column of prose that stands beside other text, and then all the others.

    Such a column is drawn in one go, where a table is drawn row by row.
    """
    if not lines:
        return []
    width = _COLUMN_WIDTH * (max([line.right for line in lines]) - min([line.left for line in lines]))
    found, rest = [], []
    for run in _narrow_runs(lines, width):
        prose = [
            n for n, line in enumerate(run) if len(line.text) >= _SHORT - 5 and id(line) not in suspected
        ]
        if len(prose) >= _COLUMN_LINES and _flows([run[n] for n in prose]):
            found.append(run[prose[0] : prose[-1] + 1])
            rest += run[: prose[0]] + run[prose[-1] + 1 :]
        else:
            rest += run
    return [*found, rest]


def _flows(prose: Sequence[Line]) -> bool:
    return 3 * sum(line.text[0].islower() or not line.text[0].isascii() for line in prose) > len(prose)


def _narrow_runs(lines: Sequence[Line], width: float) -> Iterator[list[Line]]:
    start, left, right = 0, lines[0].left, lines[0].right
    for n, line in enumerate(lines):
        left, right = min(left, line.left), max(right, line.right)
        if right - left > width:
            yield list(lines[start:n])
            start, left, right = n, line.left, line.right
    yield list(lines[start:])
