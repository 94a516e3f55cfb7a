"""Times another tool, in an environment of its own: `peer.py NAME FOLDER`.

The folder has the documents and `notes.json`. The seconds for each document go to `seconds.json` there.
"""

import io
import json
import sys
import time
from contextlib import suppress
from pathlib import Path


def adeu():
    import adeu

    def comment(path, notes):
        engine = adeu.RedlineEngine(io.BytesIO(path.read_bytes()), author="Benchmark")
        changes = [
            adeu.ModifyText(target_text=n["quote"], new_text=n["quote"], comment=n["comment"]) for n in notes
        ]
        engine.process_batch(changes, partial=True)
        engine.save_to_stream()

    return comment


def markitdown():
    import markitdown

    convert = markitdown.MarkItDown().convert_local
    return lambda path, notes: convert(path)


def anydoc():
    import anydoc

    return lambda path, notes: anydoc.to_markdown(str(path))


if __name__ == "__main__":
    tool = {"adeu": adeu, "markitdown": markitdown, "anydoc": anydoc}[sys.argv[1]]()
    folder = Path(sys.argv[2])
    documents = list(json.loads((folder / "notes.json").read_text()).items())
    warm_up = {Path(name).suffix: (name, notes) for name, notes in reversed(documents)}
    seconds = {}
    for name, notes in [*warm_up.values(), *documents]:
        with suppress(Exception):
            start = time.perf_counter()
            tool(folder / name, notes)
            seconds[name] = time.perf_counter() - start
    (folder / "seconds.json").write_text(json.dumps(seconds))
