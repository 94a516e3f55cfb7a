"""The command line."""

import json
import re
import shlex
import subprocess
import sys
from importlib.metadata import version

import pytest

from tests.support.deployment import APOSTIL, Deployment, connect
from tests.support.samples import comments, word


@pytest.fixture
def fresh():
    with Deployment() as deployment:
        yield deployment


async def test_the_first_start_prints_a_line_that_works_once(fresh):
    first = fresh.serve("--workers", "1")
    words = shlex.split(re.search(r"claude mcp add .*", fresh.printed)[0])
    key = words[-1].removeprefix("Authorization: Bearer ")
    async with connect(words[-3], key) as agent:
        result, copy = await agent.process("contract.docx", word())
    assert {"placeholders", "doubled-words", "brackets"} <= {entry["rule"] for entry in result["annotations"]}
    assert len(comments(copy)) == len(result["annotations"])
    assert "Cannot listen" in fresh.run("serve", "--port", fresh.port).stderr
    first.terminate()
    assert first.wait() == 0
    assert fresh.private_redis() == []
    fresh.serve("--workers", "0")
    assert fresh.printed.count("apo_") == 1
    data = fresh.folder / "data"
    assert data.stat().st_mode & 0o777 == 0o700
    assert not any(key.encode() in path.read_bytes() for path in data.rglob("*") if path.is_file())
    assert not any(secret in fresh.log for secret in (key, "/files/", "endeavours"))


def test_keys_pipelines_and_organisations_are_managed_with_no_server(fresh):
    (fresh.folder / "house.yaml").write_text("id: house\nsteps:\n  - check: placeholders\n")
    fresh.cli("orgs", "create", "legal")
    fresh.cli("pipelines", "apply", "house.yaml", "--org", "legal")
    key = fresh.cli("keys", "create", "agent", "--org", "legal")
    assert (key["key"][:4], key["scopes"]) == ("apo_", [])
    fresh.cli("keys", "update", key["id"], "--scope", "mcp", "--pipeline", "house", "--org", "legal")
    (listed,) = fresh.cli("keys", "list", "--org", "legal")
    assert (listed["scopes"], listed["pipelines"], "key" in listed) == (["mcp"], ["house"], False)
    assert fresh.run("keys", "revoke", key["id"]).returncode == 1
    assert fresh.cli("pipelines", "show", "house", "--org", "legal")["exposed"] is False
    assert "house" not in {pipeline["id"] for pipeline in fresh.cli("pipelines", "list")}
    changed = fresh.cli(
        "orgs", "set", "legal", "--link-ttl", "60", "--credits", "5", "--allow-ip", "10.1.2.3/8"
    )
    assert (changed["link_ttl"], changed["credits"], changed["allow_ips"]) == (60, 5, ["10.0.0.0/8"])
    assert fresh.cli("orgs", "set", "legal", "--credits", "unlimited")["credits"] is None
    actions = {entry["action"] for entry in fresh.cli("orgs", "audit", "legal")}
    assert {"key.create", "key.update", "pipeline.apply", "organisation.change"} <= actions
    assert fresh.private_redis() == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("id: Bad Id", "id: must match"),
        ("id: a\nsteps:\n  - check: cross-reference", "steps.0.check"),
        ("id: a\nsteps:\n  - match: {pattern: '(', comment: c}", "steps.0.match.pattern"),
        ("id: a\nexposd: true", "exposd: is not a known field"),
        ("id: a\nsteps: [", "not valid YAML"),
        ("id: a\nkind: extraction", "schema"),
    ],
)
def test_a_mistake_in_a_pipeline_file_is_named(fresh, text, words):
    (fresh.folder / "bad.yaml").write_text(text)
    done = fresh.run("pipelines", "apply", "bad.yaml", "--json")
    assert done.returncode == 1
    assert json.loads(done.stdout)["error"]["code"] == "invalid_arguments"
    assert "bad.yaml" in done.stderr
    assert words in done.stderr


def test_run_needs_no_redis_and_never_overwrites_an_input(fresh):
    for name in ("a.docx", "a.annotated.docx"):
        (fresh.folder / name).write_bytes(word())
    (fresh.folder / "empty.docx").touch()
    before = (fresh.folder / "a.annotated.docx").read_bytes()
    done = fresh.run("run", "review", "a.docx", "empty.docx", "a.annotated.docx")
    assert done.returncode == 1
    assert "doubled-words" in done.stdout
    assert "empty.docx: [unreadable]" in done.stderr
    assert (fresh.folder / "a.annotated.docx").read_bytes() == before
    assert comments((fresh.folder / "a.annotated-2.docx").read_bytes())
    assert fresh.cli("run", "review", "a.docx", "-o", "out")[0]["output_path"] == "out/a.annotated.docx"
    assert not (fresh.folder / "data").exists()


def test_without_redis_the_message_says_how_to_install_it(fresh):
    environment = fresh.environment | {"PATH": str(fresh.folder)}
    done = subprocess.run([APOSTIL, "keys", "list"], env=environment, capture_output=True, text=True)
    assert re.search(r"Redis is not installed.*install redis", done.stderr)


def test_the_version_is_printed_whatever_the_settings():
    with Deployment(gateway_rate="many") as deployment:
        done = deployment.run("--version")
    assert (done.returncode, done.stdout) == (0, f"apostil {version('apostil')}\n")


def test_a_wrong_setting_is_named():
    with Deployment(fetch_allow="intranet") as deployment:
        assert "APOSTIL_FETCH_ALLOW" in deployment.run("keys", "list").stderr


def test_help_imports_no_parser_or_model_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", APOSTIL, "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    heavy = {
        "lxml",
        "docx",
        "pptx",
        "openpyxl",
        "odf",
        "pypdf",
        "pypdfium2",
        "openai",
        "anthropic",
        "onnxruntime",
    }
    assert "typer" in imported
    assert not imported & (heavy | {"mcp", "redis", "boto3", "numpy", "pydantic"})


def test_work_in_place_imports_no_store():
    code = "import sys, apostil.app.doors.cli.in_place; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "rich" in imported
    assert not {"redis", "arq", "mcp", "boto3"}.intersection(imported)
