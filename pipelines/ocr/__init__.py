"""Finds and reads the text in a picture, with rapidocr. Nothing heavy is imported until a picture is read."""

import hashlib
import os
import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from math import atan2, dist
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from apostil.pipelines.errors import NeedsOcr, TooLarge
from apostil.pipelines.limits import CORES, SECONDS_PER_SCAN, on_slow_work

if TYPE_CHECKING:
    from numpy import float32
    from numpy.typing import NDArray
    from PIL.Image import Image

MAX_PIXELS = 4_000_000  # the most that a picture needs: A4 at 200 dots an inch
MAX_PAGES = 200  # in one document; more would outlast a job
REMEDY = (
    "Install OCR in Apostil's environment with `pip install rapidocr onnxruntime` (where those have no "
    "wheel, use an older Python or the container image), and submit the file again."
)
NOTHING_FOUND = "The file holds only pictures, and OCR found no text in them. Submit a sharper scan."

_DETECTION_PIXELS = 1_500_000  # finding lines takes less detail than reading them, and far more memory
_MIN_SIDE, _MAX_SIDE = 320, 8_000
_MIN_SCORE = 0.5
_LINE_HEIGHT = 48  # in pixels, as the recognition model takes it
_PROBES = 4
_INK = 0.8  # of a detected box's height
_memory: ContextVar[Path | None] = ContextVar("memory", default=None)

Corners = list[tuple[float, float]]  # clockwise, from the top left as the text reads


class Phrase(NamedTuple):
    """Words that stand together on a line. In pixels, from the picture's top left corner."""

    text: str
    x: float  # the centre
    y: float
    length: float
    height: float
    angle: float  # in radians, clockwise
    # Where each character but white space starts and ends, as fractions of `length`.
    edges: "NDArray[float32]"


def prepare(pages: int) -> None:
    """Loads OCR, and raises at once if this many pages cannot be read."""
    on_slow_work.get()(pages * SECONDS_PER_SCAN)
    _engine()
    if pages > MAX_PAGES:
        raise TooLarge(
            f"The document has {pages:,} scanned pages; the limit for OCR is {MAX_PAGES}. Split it."
        )


@contextmanager
def remembering(folder: Path) -> Iterator[None]:
    """Keeps what is recognised in a job's own folder, for a job that reads its document twice."""
    token = _memory.set(folder)
    try:
        yield
    finally:
        _memory.reset(token)


def recognise(picture: "Image") -> list[Phrase]:
    """Returns the phrases of an RGB picture, whichever way up it is, in no order."""
    if (folder := _memory.get()) is None:
        return _recognise(picture)
    kept = folder / f"ocr-{picture.width}-{hashlib.sha256(picture.tobytes()).hexdigest()}"
    if not kept.exists():
        kept.write_bytes(pickle.dumps(_recognise(picture)))
    phrases: list[Phrase] = pickle.loads(kept.read_bytes())
    return phrases


def _recognise(picture: "Image") -> list[Phrase]:
    boxes = _facing(picture, _detect(picture))
    found = zip(boxes, _read(picture, boxes), strict=True)
    return [_phrase(box, text, words) for box, (text, score, words) in found if score >= _MIN_SCORE and text]


@cache
def _engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import cv2
        import onnxruntime  # noqa: F401  (rapidocr does not depend on it, and would fail later)
        from rapidocr import RapidOCR
    except ImportError:
        raise NeedsOcr(f"The file is a scan or picture, and OCR is not installed. {REMEDY}") from None
    # Several parsers run at once, and every thread takes address space, which a parser has little of.
    cv2.setNumThreads(0)
    return RapidOCR(
        params={
            "Global.log_level": "error",
            "Global.return_word_box": True,
            "Global.max_side_len": _MAX_SIDE,
            "Global.use_vertical_padding": False,
            "Det.limit_side_len": _MIN_SIDE,
            "Det.max_candidates": 5000,
            "Rec.rec_batch_num": 1,
            "EngineConfig.onnxruntime.intra_op_num_threads": min(CORES // 2 or 1, 4),
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        }
    )


def _detect(picture: "Image") -> list[Corners]:
    from PIL import ImageOps

    scale = min(
        (_DETECTION_PIXELS / (picture.width * picture.height)) ** 0.5, 2, _MAX_SIDE / max(picture.size)
    )
    small = picture.resize((round(picture.width * scale) or 1, round(picture.height * scale) or 1))
    # The detector would blow a narrow strip up until its short side is of a useful size.
    padded = ImageOps.expand(
        small, (0, 0, max(_MIN_SIDE - small.width, 0), max(_MIN_SIDE - small.height, 0)), "white"
    )
    boxes = getattr(_engine()(padded, use_det=True, use_cls=False, use_rec=False), "boxes", None)
    return [] if boxes is None else [[(x, y) for x, y in box] for box in (boxes / scale).tolist()]


def _facing(picture: "Image", boxes: list[Corners]) -> list[Corners]:
    """Returns the boxes, each starting at the corner where its text does."""
    wide = [box for box in boxes if _length(box) >= _height(box)]
    tall = [box for box in boxes if _length(box) < _height(box)]
    most, rest, turns = (
        (wide, tall, 0) if sum(map(_length, wide)) >= sum(map(_height, tall)) else (tall, wide, 1)
    )
    turns = _best_turns(picture, most, turns)
    # A lone digit is taller than it is wide, but a note in the margin is far more so.
    across = [box for box in rest if _height(_turned(box, turns)) > 3 * _length(_turned(box, turns))]
    other_turns = _best_turns(picture, across, (turns + 1) % 2)
    return [_turned(box, other_turns if box in across else turns) for box in boxes]


def _best_turns(picture: "Image", boxes: list[Corners], turns: int) -> int:
    """Returns `turns` quarter turns or their opposite, whichever reads better."""
    longest = sorted(boxes, key=lambda box: -_length(_turned(box, turns)))[:_PROBES]

    def legibility(turns: int) -> float:
        probes = [_opening(_turned(box, turns)) for box in longest]
        return sum(len(text) * score**4 for text, score, _ in _read(picture, probes))

    return max((turns, turns + 2), key=legibility)


def _opening(box: Corners) -> Corners:
    share = min(8 * _height(box) / _length(box), 1)
    (ax, ay), (bx, by), (cx, cy), (dx, dy) = box
    return [
        box[0],
        (ax + (bx - ax) * share, ay + (by - ay) * share),
        (dx + (cx - dx) * share, dy + (cy - dy) * share),
        box[3],
    ]


def _read(picture: "Image", boxes: Sequence[Corners]) -> list[tuple[str, float, Any]]:
    """Returns for each box its text, how sure that is, and where its characters are."""
    if not boxes:
        return []
    result = _engine().recognize_txt([_cut_out(picture, box) for box in boxes])
    return list(zip((text.strip() for text in result.txts), result.scores, result.word_results, strict=True))


def _cut_out(picture: "Image", box: Corners) -> Any:
    import numpy
    from PIL.Image import Resampling, Transform

    size = max(round(_length(box)), 1), max(round(_height(box)), 1)
    outline = [*box[0], *box[3], *box[2], *box[1]]
    line = picture.transform(size, Transform.QUAD, outline, Resampling.BILINEAR, fillcolor="white")
    line = line.resize((max(round(size[0] * _LINE_HEIGHT / size[1]), 1), _LINE_HEIGHT))
    return numpy.asarray(line)[:, :, ::-1]  # the model takes BGR


def _phrase(box: Corners, text: str, words: Any) -> Phrase:
    (ax, ay), (bx, by), (cx, cy), _ = box
    angle = atan2(by - ay, bx - ax)
    return Phrase(text, (ax + cx) / 2, (ay + cy) / 2, _length(box), _INK * _height(box), angle, _edges(words))


def _edges(words: Any) -> "NDArray[float32]":
    """Returns where each character starts and ends: halfway from its middle, which the model gives."""
    import numpy

    middles = (numpy.concatenate(words.word_cols) + 0.5) / words.line_txt_len
    steps = numpy.diff(middles)
    usual = numpy.median(steps) if len(steps) else 1
    reach = numpy.minimum(numpy.concatenate([[usual * 1.2], steps, [usual * 1.2]]), usual * 1.3) / 2
    edges: NDArray[float32] = numpy.stack([middles - reach[:-1], middles + reach[1:]], 1).astype(
        numpy.float32
    )
    return edges.clip(0, 1)


def _turned(box: Corners, turns: int) -> Corners:
    return box[turns:] + box[:turns]


def _length(box: Corners) -> float:
    return dist(box[0], box[1])


def _height(box: Corners) -> float:
    return dist(box[0], box[3])
