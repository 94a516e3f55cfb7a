import json
import re
from contextlib import suppress
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apostil.pipelines.library import shell
from apostil.pipelines.library.pages import text_page
from apostil.pipelines.library.shell import process, regex
from apostil.pipelines.library.shell.files import Files
from tests.pipelines.library import command_lines

PAGES = {"a.md": "one\ntwo\n", "guide/b.md": "Größe\nthree\n", "long.txt": "a" * 100_000 + "!\n"}
FILES = Files({name: text_page(name, text.encode()) for name, text in PAGES.items()})


def run(line, room=1_000):
    return shell.run(line, FILES, room)


@pytest.mark.parametrize("kind", command_lines.KINDS)
def test_agrees_with_the_real_command(kind, tmp_path):
    assert list(command_lines.disagreements(kind, 50, tmp_path)) == []


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("rg -n three /", "/guide/b.md:2:three\n"),
        (r"rg -io '^\w+ße$'", "guide/b.md:Größe\n"),
        ("ls /", "a.md\nguide\nlong.txt\n"),
        ("cat /../../a.md", "one\ntwo\n"),
        ("echo /**/*.md '/*.md'", "/a.md /guide/b.md /*.md\n"),
        ("cd guide && pwd && head -1 b.md", "/guide\nGröße\n"),
        ("cat nothing 2>/dev/null; cat nothing 2>&1 | wc -l", "1\n"),
        ("wc -l < a.md # a comment", "2\n"),
        ("find / -name '*.md' | xargs -I {} tail -1 {}", "two\nthree\n"),
        ("find / -name '*.md' -exec grep -c t {} +", "/a.md:1\n/guide/b.md:1\n"),
        ("ls -l a.md | cut -c1-10", "-r--r--r--\n"),
    ],
)
def test_pages_lie_under_the_root(line, printed):
    assert run(line) == (printed, "", 0)


def test_reaches_nothing_but_the_pages(tmp_path):
    outside = tmp_path / "outside.md"
    outside.write_text("confidential")
    lines = [
        "cat {}",
        "cat /..{}",
        "cat < {}",
        "echo $(cat {})",
        "echo `cat {}`",
        "bash -c 'cat {}'",
        "rm {}",
    ]
    lines += [
        "echo x > {}",
        "sed -i d {}",
        "sed 'w {}' a.md",
        "sed 'r {}' a.md",
        "sort -o {} a.md",
        "uniq a.md {}",
    ]
    lines += [
        "grep -f {} a.md",
        "find / -exec rm {} ';'",
        "echo {} | xargs rm",
        "rg --pre cat x {}",
        "echo $HOME",
    ]
    for line in lines:
        result = run(line.format(outside))
        assert (result.stdout, bool(result.stderr)) == ("", True), line
    assert outside.read_text() == "confidential"


@given(
    st.text("ab\n", max_size=40),
    st.sampled_from(["a", "^$", "b$", "ab*a", "", r"\Ab"]),
    st.integers(100, 400),
)
def test_a_page_searched_in_stretches_gives_the_lines_that_match(text, pattern, steps):
    with mock.patch.object(regex, "_MAX_STEPS", steps), suppress(process.LimitExceeded):
        found = list(regex.Regex([pattern], "perl", process.Clock()).matching_lines(text.encode()))
        assert found == [n for n, line in enumerate(text.splitlines(), 1) if re.search(pattern, line)]


def test_keeps_no_state():
    assert run("cd guide").exit_code == 0
    assert run("pwd").stdout == "/\n"


def test_says_when_it_cut_its_output():
    result = run("cat long.txt")
    assert 900 < len(json.dumps(result.stdout)) <= 1_000
    assert "was cut" in result.stderr
    assert run("cat long.txt | wc -c") == ("100002\n", "", 0)


def test_a_pattern_that_backtracks_elsewhere_is_answered():
    assert run("grep -cE '^(a+)+$' long.txt") == ("0\n", "", 1)


@pytest.mark.parametrize(
    "line",
    [
        "echo " + "{a,b}" * 40,
        "cat " + "long.txt " * 400,
        "sed 's/a*/" + "&" * 1_000 + "/' long.txt",
        "grep -E '" + "[ab]{1000}" * 5 + "' long.txt",
        "cat long.txt | xargs grep",
        "find " + "! " * 2_000 + "-empty",
    ],
    ids=lambda line: line[:20],
)
def test_work_without_bound_is_stopped(line):
    result = run(line)
    assert (result.exit_code, "Stopped" in result.stderr) == (124, True)


def test_time_is_bounded(monkeypatch):
    monkeypatch.setattr(process, "MAX_SECONDS", 0)
    assert "it took over" in run("grep -o a long.txt").stderr


PIECES = [
    *shell._COMMANDS,
    *"|;&<>'\"\\{}()[]*$!,/",
    "&&",
    "a.md",
    "-n",
    "-e",
    "-k",
    "-A",
    "-I",
    "-f",
    "-c",
    "-t",
]
PIECES += [
    "0",
    "-1",
    "1,",
    "9" * 30,
    "s/o/\\3/",
    "2,+1p",
    "0~0p",
    "-exec",
    "-size",
    "-L",
    "-g",
    "é",
    "\ud800",
    "''",
]


@settings(max_examples=1_500)
@given(
    st.sampled_from(list(shell._COMMANDS)),
    st.lists(st.sampled_from(PIECES), max_size=5),
    st.sampled_from(["", " "]),
)
def test_any_line_gets_an_answer(command, pieces, gap):
    result = run(f"cat a.md | {command} {gap.join(pieces)}")
    assert result.exit_code in {0, 1} or result.stderr
