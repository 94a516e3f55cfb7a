"""Apostil on a platform where onnxruntime, RE2 and pyahocorasick have no wheel."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import docx
import pytest
from packaging.requirements import Requirement
from PIL import Image

MISSING = ("onnxruntime", "re2", "ahocorasick", "Stemmer")


@pytest.fixture
def apostil(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.modules.update(dict.fromkeys({MISSING}))")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("APOSTIL_")}
    environment |= {"PYTHONPATH": str(tmp_path), "APOSTIL_DATA_DIR": str(tmp_path / "data")}

    def run(*arguments):
        command = [Path(sys.executable).with_name("apostil"), *arguments, "--json"]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout

    return run


def test_they_are_not_required():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    always = {needed.name for needed in map(Requirement, project["dependencies"]) if not needed.marker}
    assert always.isdisjoint({"onnxruntime", "google-re2", "pyahocorasick", "pystemmer"})
    assert "uvloop" in always


def test_checks_and_patterns_work(apostil, tmp_path):
    document = docx.Document()
    document.add_paragraph("The Café shall use best endeavours to open the the door.")
    document.save(tmp_path / "lease.docx")
    (tmp_path / "style.yaml").write_text(
        "id: style\nkind: document\nsteps:\n- check: all\n"
        "- match: {pattern: 'CAFÉ|best \\w+', ignore_case: true, comment: House style.}\n"
    )
    apostil("run", "style.yaml", "lease.docx")
    comments = docx.Document(tmp_path / "lease.annotated.docx").comments
    assert sorted("House style." in comment.text for comment in comments) == [False, True, True]


def test_a_scan_says_what_is_missing(apostil, tmp_path):
    Image.new("RGB", (600, 800), "grey").save(tmp_path / "scan.pdf")
    assert "pip install rapidocr onnxruntime" in apostil("run", "review", "scan.pdf")


def test_a_library_is_searched_by_keyword(apostil, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/leave.md").write_text("# Leave\n\nAsk first.")
    done = json.loads(apostil("library", "sync", "docs"))
    assert (done["pages"], done["search"]) == (1, "keyword")
    assert "onnxruntime, which is not installed" in done["notice"]
