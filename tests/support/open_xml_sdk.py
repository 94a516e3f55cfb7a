"""Has Microsoft's Open XML SDK validate Word, Excel and PowerPoint files. It does not look at VML."""

import json
import re
import subprocess
import tempfile
from collections import Counter

from tests.support.needs import program


def complaints(data, extension):
    """Returns each fault that the SDK finds, with its part. Not being able to open the file is one."""
    with tempfile.NamedTemporaryFile(suffix=f".{extension}") as file:
        file.write(data)
        file.flush()
        command = [program("ooxml-validator"), file.name]
        report = subprocess.run(command, capture_output=True, check=False, timeout=120)
    assert report.returncode in {0, 1}, report.stderr
    return [f"{error['path']}: {error['description']}" for error in json.loads(report.stdout)["errors"]]


def new_complaints(copy, original, extension):
    """Returns the faults that the copy has more of than its original, which the SDK must be able to open."""
    after = _counted(complaints(copy, extension))
    before = _counted(complaints(original, extension)) if after else Counter()
    assert not any(fault.startswith("None:") for fault in before), before
    return sorted(after - before)


def _counted(faults):
    return Counter(re.sub(r"\d+", "N", fault) for fault in faults)
