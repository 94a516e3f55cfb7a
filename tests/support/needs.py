"""Programs that only some tests need. Without one, those tests skip and say why."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

TOOLS = Path(os.environ.get("APOSTIL_TEST_TOOLS", Path(__file__).parents[2] / ".tools"))


def program(name):
    found = shutil.which(name) or shutil.which(name, path=TOOLS / "bin")
    return found or pytest.skip(f"{name} is not installed; .ci/run installs it")


def libreoffice(path, target):
    """The file as LibreOffice saves it in another format, such as "fodt" or "pdf"."""
    with tempfile.TemporaryDirectory() as folder:
        profile = f"-env:UserInstallation={Path(folder, 'profile').as_uri()}"
        command = [
            program("soffice"),
            profile,
            "--headless",
            "--convert-to",
            target,
            "--outdir",
            folder,
            path,
        ]
        subprocess.run(command, check=True, capture_output=True, timeout=180)
        return (Path(folder) / f"{Path(path).stem}.{target.partition(':')[0]}").read_bytes()
