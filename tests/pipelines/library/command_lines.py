"""Generated command lines, and what the real commands make of them.

`python -m tests.pipelines.library.command_lines 2000` compares that many of each kind.
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

from apostil.pipelines.library import shell
from apostil.pipelines.library.pages import text_page
from apostil.pipelines.library.shell.files import Files
from tests.support.needs import program

WORDS = [
    "alpha",
    "Alpha",
    "beta",
    "key",
    "keys",
    "api_key",
    "café",
    "a.b",
    "(x)",
    "a+b",
    "10",
    "9",
    "-3",
    "2.5",
]
NAMES = ["a.md", "b.md", "notes.txt", "guide/one.md", "guide/two.mdx", "guide/deep/x.md", "guide-2/z.md"]
PATHS = [
    *NAMES,
    "'my file.md'",
    "empty.md",
    "*.md",
    "guide/*.md*",
    "*/[oz]*.md",
    "{a,b}.md",
    "missing.md",
    "./a.md",
]
PLACES = [
    ".",
    "guide",
    "guide/",
    "guide/deep",
    "a.md",
    "guide guide-2",
    "missing",
    "guide/../guide-2",
    "",
    "",
]
BASIC = ["key", "Alpha", "^#", "s$", "a.b", r"a\.b", "a+b", "(x)", r"key\|beta", r"\(al\)\+", r"[0-9]\{2\}"]
BASIC += [
    "^$",
    "caf.",
    "[[:upper:]]",
    r"\<key\>",
    "k.*a",
    r"\w*_\w*",
    "nothing",
    "[^a-z ]",
    r"\bcafé\b",
    "*x",
]
EXTENDED = [
    "key|beta",
    "keys?",
    "^#+ ",
    "[0-9]+",
    r"\(x\)",
    "(al|be)[a-z]+",
    r"\bkey\b",
    r"a\+b",
    "ALPHA",
    "café",
]
SELECTING = ["-i", "-v", "-w", "-x", "-n", "-H", "-F"]
SCRIPTS = [
    "2p",
    "2,4p",
    "$p",
    "3,$p",
    "4,2p",
    "2,+2p",
    "1~3p",
    "/key/p",
    "/^#/,/beta/p",
    "/key/,3p",
    "2p;5p",
    "$=",
]
SCRIPTS += [
    "2,5!p",
    "/alpha/Ip",
    "s/key/<&>/gp",
    r"s/\(a\)\(l\)/\2\1/p",
    "2,6{/key/p}",
    "3q;p",
    "2d;p",
    "s/[0-9]*$/-/gp",
]
TESTS = ["-name '*.md'", "-iname 'A*'", "-type f", "-type d", "-path '*guide/*'", "! -name 'o*'", "-empty"]
TESTS += [r"\( -name '*.txt' -o -name '*.mdx' \)", "-type f -size -200c", "-name deep -prune -o -print"]
FILTERS = [
    "head -3",
    "tail -n 2",
    "sort",
    "sort -r",
    "sort -n",
    "sort -u",
    "sort -f",
    "sort -k2",
    "wc",
    "wc -l",
]
FILTERS += [
    "sort | uniq -c | sort -rn",
    "uniq",
    "uniq -d",
    "uniq -ui",
    "cut -d: -f1",
    "cut -d' ' -f2-",
    "cat -n",
]
FILTERS += ["grep -v key", "sort -t: -k2,2nr -k1", "sed -n 2,3p", "sort -nu", "grep -c a"]


def pages():
    chance = random.Random(0)

    def line():
        return chance.choice(["", "", "# ", "  "]) + " ".join(chance.choices(WORDS, k=chance.randrange(4)))

    texts = {name: "".join(f"{line()}\n" for _ in range(chance.randrange(8, 30))) for name in NAMES}
    return texts | {"my file.md": "key\nkey\nno end of line", "empty.md": ""}


def generate(kind, chance):
    def one(*choices):
        return chance.choice(choices)

    def some(choices, limit=2):
        return " ".join(chance.sample(choices, chance.randrange(limit + 1)))

    files, place = " ".join(chance.sample(PATHS, one(1, 1, 2, 3))), one(*PLACES)
    output = one("", "", "-c", "-l", "-o", "-q", "-m2", "-A1", "-B 2", "-C1")
    pattern = one(f"'{one(*BASIC)}'", f"-e '{one(*BASIC)}' -e beta")
    selecting = some(SELECTING, 3)
    if output == "-o":
        selecting = selecting.replace("-v", "")
    globs = one(
        "", "", "-g '*.mdx'", "-g '!guide'", "-g '*.{txt,mdx}'", "-t txt", "--max-depth 1", "-g '**/deep/*'"
    )
    walking = one("", "-L", "-c", "--include=*.md", "--exclude-dir=deep")
    sought = f"{one('', '-S')} '{one(*EXTENDED)}' {one(files, place)}"
    shape = some(["-L 1", "-d", "--noreport", "--dirsfirst", "-i", "-I deep"])
    line = {
        "cat": f"cat {one('', '-n')} {files}",
        "head": f"head {one('', '-3', '-n 2', '-n -2', '-n0', '-c 5', '-q -n1', '--lines=4')} {files}",
        "tail": f"tail {one('', '-n 2', '-n +3', '-n1', '-c 1', '-v -n1')} {files}",
        "wc": f"wc {some(['-l', '-w', '-c', '-m'])} {files}",
        "sort": f"sort {some(['-r', '-n', '-u', '-f', '-k2', '-b', '-s'], 3)} {files}",
        "uniq": f"sort {files} | uniq {some(['-c', '-d', '-u', '-i'])}",
        "sed": f"sed {one('-n', '-n', '')} '{one(*SCRIPTS)}' {files}",
        "ls": f"ls {some(['-1', '-a', '-R', '-d', '-r', '-F'])} {one(files, place.rstrip('/'))}",
        "grep": one(
            f"grep {selecting} {output} {pattern} {files}",
            f"grep -E {selecting.replace('-F', '-h')} {output} '{one(*EXTENDED)}' {files}",
            f"grep -r {selecting} {walking} {pattern} {place} | sort",
        ),
        "find": f"find {place} {one('', '-maxdepth 1', '-mindepth 2')} {some(TESTS)} "
        + one(
            "| sort",
            "| sort",
            r"-type f -exec wc -l {} \; | sort",
            "-type f -print0 | xargs -0 -r grep -l key | sort",
        ),
        "rg": one(
            *[f"rg --sort path {selecting} {output} {globs} {sought}"] * 5,
            f"rg --sort path --files {globs} {place}",
        ),
        "tree": f"tree {shape} {one('', '.', 'guide')}",
    }[kind]
    return one(
        line,
        line,
        f"{line} | {one(*FILTERS)}",
        f"{line} && echo yes || echo no",
        f"cd guide; pwd >/dev/null; cd ..; {line}",
    )


KINDS = ("cat", "head", "tail", "wc", "sort", "uniq", "sed", "ls", "grep", "find", "rg", "tree")


def disagreements(kind, count, folder):
    """Of standard output and exit status. Error messages are our own."""
    texts = pages()
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    files = Files({name: text_page(name, text.encode()) for name, text in texts.items()})
    environment = {"PATH": f"{Path(program(kind)).parent}:/usr/bin:/bin", "LC_ALL": "C.UTF-8"}
    chance = random.Random(kind)
    for line in (generate(kind, chance) for _ in range(count)):
        real = subprocess.run(
            [program("bash"), "-c", line],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        expected = real.stdout.decode(errors="replace"), real.returncode
        ours = shell.run(line, files, 1_000_000)
        if (ours.stdout, ours.exit_code) != expected:
            yield line, expected, ours


if __name__ == "__main__":
    for kind in KINDS:
        with tempfile.TemporaryDirectory() as scratch:
            found = list(disagreements(kind, int(sys.argv[1]), Path(scratch)))
        print(f"{kind}: {len(found)} of {sys.argv[1]} differ")
        for line, expected, ours in sorted(found, key=lambda each: len(each[0]))[:5]:
            print(f"  {line}\n    real {expected!r:.300}\n    ours {tuple(ours)!r:.300}")
