"""The process that opens documents. It takes pickled calls on its input, and answers on its output."""

import gc
import importlib
import os
import pickle
import resource
import struct
import sys
import time
import traceback
from contextlib import suppress
from typing import BinaryIO

from apostil.pipelines.errors import PipelineError, out_of_memory
from apostil.pipelines.forks import die_with_parent

LENGTH = struct.Struct("<Q")
_ADDRESS_SPACE = 4 * 1024**3
_PROGRESS_EVERY = 0.1  # seconds


def frame(*message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def main() -> None:
    # Whatever a library prints must not end up among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    _confine()
    _warm_up()
    _send(answers, "ready", None)
    while header := sys.stdin.buffer.read(LENGTH.size):
        _answer(sys.stdin.buffer.read(*LENGTH.unpack(header)), answers)
        gc.collect()


def _confine() -> None:
    os.nice(5)  # callers are answered before documents are parsed
    with suppress(ValueError, OSError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_AS, (_ADDRESS_SPACE, _ADDRESS_SPACE))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would hold the document
    die_with_parent()


def _warm_up() -> None:
    from apostil.pipelines import formats

    for name in ("run", "deliver", "steps.local"):
        importlib.import_module(f"apostil.pipelines.{name}")
    for kind in formats.MODULES.keys() - {"image"}:
        formats.module(kind)
    # A document is a great many objects that all live to the end, so collecting as they come finds nothing.
    gc.freeze()
    gc.set_threshold(500_000)


def _answer(call: bytes, answers: BinaryIO) -> None:
    reported = time.monotonic()

    def progress(fraction: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > _PROGRESS_EVERY:
            reported = time.monotonic()
            _send(answers, "progress", fraction)

    try:
        work, args, kwargs = pickle.loads(call)
        _send(answers, "result", work(progress, *args, **kwargs))
    except (PipelineError, OSError) as error:
        _send(answers, "error", error)
    except MemoryError:
        _send(answers, "error", out_of_memory())
    except Exception as error:
        # Where it happened but not what it says, which may be the document's text.
        _send(
            answers, "fault", f"{type(error).__name__}\n{''.join(traceback.format_tb(error.__traceback__))}"
        )


def _send(answers: BinaryIO, kind: str, content: object) -> None:
    answers.write(frame(kind, content))
    answers.flush()


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        main()
