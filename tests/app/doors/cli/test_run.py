"""`apostil run`: what it leaves alone, and how it stops."""

import json
import os
import signal
import subprocess

import openpyxl
import pytest

from apostil.pipelines import limits
from tests.support.deployment import APOSTIL, Deployment, eventually
from tests.support.samples import comments, nested_forms, word

# Python runs a module of this name as it starts, in the parser too.
PLANT = """
from apostil.pipelines import formats
read = formats.read
def planted(data, *args, **kwargs):
    if data.endswith(b"bug"):
        return data.no_such_attribute
    if data.endswith(b"hang"):
        import pathlib, re
        pathlib.Path("parsing").touch()
        re.match("(a+)+$", "a" * 99 + "b")
    return read(data, *args, **kwargs)
formats.read = planted
"""


@pytest.fixture
def fresh():
    with Deployment() as deployment:
        (deployment.folder / "a.docx").write_bytes(word())
        yield deployment


def start_with_a_plant(deployment, kind, plant=PLANT):
    (deployment.folder / "sitecustomize.py").write_text(plant)
    (deployment.folder / "b.docx").write_bytes(word() + kind)
    return subprocess.Popen(
        [APOSTIL, "run", "review", "b.docx", "a.docx", "--json"],
        cwd=deployment.folder,
        env=deployment.environment | {"PYTHONPATH": str(deployment.folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def test_a_taken_name_gets_a_number(fresh):
    (edited := fresh.folder / "a.annotated.docx").write_bytes(b"an afternoon's work")
    (fresh.folder / "a.annotated-2.docx").symlink_to("nowhere")
    assert fresh.cli("run", "review", "a.docx")[0]["output_path"] == "a.annotated-3.docx"
    assert edited.read_bytes() == b"an afternoon's work"
    assert comments((fresh.folder / "a.annotated-3.docx").read_bytes())
    assert not list(fresh.folder.glob(".apostil*"))


def test_a_small_file_that_needs_gigabytes_is_refused_and_the_next_is_done(fresh):
    (fresh.folder / "b.pdf").write_bytes(nested_forms())
    refused, done = json.loads(fresh.run("run", "review", "b.pdf", "a.docx", "--json").stdout)
    assert refused["error"]["code"] == "too_large"
    assert "the limit for a file of its size" in refused["error"]["message"]
    assert done["annotations"]


def test_a_bug_of_ours_is_shown_as_ours_and_the_next_file_is_done(fresh):
    printed, warned = start_with_a_plant(fresh, b"bug").communicate()
    failed, done = json.loads(printed)
    assert failed["error"]["code"] == "crashed"
    assert "in planted" in warned
    assert "AttributeError" in warned
    assert done["annotations"]


def test_ctrl_c_stops_it_while_it_parses(fresh):
    running = start_with_a_plant(fresh, b"hang")
    eventually((fresh.folder / "parsing").exists)
    running.send_signal(signal.SIGINT)
    _, warned = running.communicate(timeout=20)  # which also waits for the parser, as it holds the pipe
    assert running.returncode == 130
    assert "Traceback" not in warned
    assert not list(fresh.folder.glob("*annotated*"))


def test_a_folder_keeps_its_shape_and_order_and_its_copies_are_not_taken_again(fresh):
    for name in ("in/b.docx", "in/deep/b.docx", "in/deep/cut.docx", "in/~$b.docx", "in/notes.txt"):
        (fresh.folder / name).parent.mkdir(exist_ok=True)
        (fresh.folder / name).write_bytes(word()[: 200 if "cut" in name else None])
    for suffix in ("", "-2"):
        done = fresh.run("run", "review", "in", "a.docx", "-o", "in/out", "--table", "all.xlsx", "--json")
        assert [(one["file"], one.get("output_path")) for one in json.loads(done.stdout)] == [
            ("in/b.docx", f"in/out/b.annotated{suffix}.docx"),
            ("in/deep/b.docx", f"in/out/deep/b.annotated{suffix}.docx"),
            ("in/deep/cut.docx", None),
            ("a.docx", f"in/out/a.annotated{suffix}.docx"),
        ]
        assert done.returncode == 1
    book = openpyxl.load_workbook(fresh.folder / "all-2.xlsx")
    assert {row[0] for row in book["Findings"].values} == {"File", "in/b.docx", "in/deep/b.docx", "a.docx"}


@pytest.mark.skipif(limits.CORES < 2, reason="needs two cores")
def test_a_long_document_holds_up_no_other(fresh):
    planted = PLANT.replace("    return read(", '    open("second", "w")\n    return read(')
    with start_with_a_plant(fresh, b"hang", planted) as process:
        eventually((fresh.folder / "second").exists, 20)
        assert process.poll() is None
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=20)


def test_output_that_nobody_reads_to_its_end_is_not_blamed_on_the_store(tmp_path):
    (tmp_path / "contract.docx").write_bytes(word())
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as closed:
        command = [APOSTIL, "run", "review", "contract.docx", "--json"]
        environment = os.environ | {"PYTHONUNBUFFERED": "1"}
        done = subprocess.run(command, cwd=tmp_path, env=environment, stdout=closed, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"")
