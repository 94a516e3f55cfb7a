"""The manual's examples run, and it names all that the product has."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from apostil.app.doors.cli import app
from apostil.app.operations.jobs.submission import Submission
from apostil.app.settings import Settings
from apostil.pipelines.definition import Definition, from_yaml
from tests.support.samples import word

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(language, containing=""):
    return [
        pytest.param(text, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, text in enumerate(
            re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)
        )
        if re.search(containing, text, re.M)
    ]


@pytest.mark.parametrize("text", examples("yaml", "^id:"))
def test_pipelines_can_be_applied(text):
    assert f"id: {from_yaml(text).id}" in text


@pytest.mark.parametrize("text", examples("json", '"source_job_id"'))
def test_arguments_are_accepted(text):
    assert Submission.model_validate(json.loads(text)).model_fields_set


@pytest.mark.parametrize("text", examples("python"))
async def test_programs_annotate_a_contract(text, server, org, tmp_path):
    (tmp_path / "contract.docx").write_bytes(word())
    environment = {"APOSTIL_URL": server.url, "APOSTIL_KEY": (await org.key("review"))["key"]}
    subprocess.run([sys.executable, "-c", text], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "contract.annotated.docx").stat().st_size > (tmp_path / "contract.docx").stat().st_size


@pytest.mark.parametrize("text", examples("sh", r"(^|[ /])apostil \w"))
def test_commands_and_their_options_exist(text):
    for line in re.findall(
        r"(?:^|-- |bin/|=\S+ |exec \w+ )apostil ([a-z][^#|>\n]*)", text.replace("\\\n", ""), re.M
    ):
        command, words = typer.main.get_command(app), shlex.split(line)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {option for parameter in command.params for option in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= known


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", re.sub(r"`[^`\n]*`", "", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_setting_command_field_and_page_is_named():
    commands, pipelines = ((ROOT / "docs" / name).read_text() for name in ("commands.md", "pipelines.md"))
    assert [name for name in Settings.model_fields if f"`APOSTIL_{name.upper()}`" not in commands] == []
    assert [name for name in typer.main.get_command(app).commands if f"`{name}" not in commands] == []
    assert [name for name in Definition.model_fields if f"`{name.rstrip('_')}`" not in pipelines] == []
    assert [page.name for page in PAGES[1:] if str(page.relative_to(ROOT)) not in PAGES[0].read_text()] == []
