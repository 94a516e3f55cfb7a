"""The engine for platforms without RE2, held against RE2 itself."""

import random

import pytest

from apostil.pipelines import regex
from apostil.pipelines.regex import machine
from apostil.pipelines.steps.patterns import BadPattern, Pattern

ATOMS = (
    r"a b A B 1 \x20 é . - σ { \w \W \d \s \S \pL \p{Lu} \PL \x{e9} \x41 \101 \n \. \Qa.\E [ab] [^a] [a-é] "
    r"[]a] [a-] [\d\s] [^\W1] [[:upper:]] [[:^alpha:]] [\pZ\x{300}-\x{1fff}]"
)
PIECES = r"a ( ) (?: (?= (?<! (?i) (?P<n> [ ] [^ z-a - * + ? {2} {3,1} {1001} | \ \1 \y \pL \pQ ^ ,"
TEXT = ["a", "a", "b", "ab", "A", "B", "1", " ", "é", "É", "\n", ".", "-", "Σ", "ς", "😀", "]", "{"]


def expression(rng, depth=2):
    """A part that can match nothing is never repeated: engines differ there in what a group holds."""
    parts = []
    for _ in range(rng.randint(1, 3)):
        atom = rng.choice(ATOMS.split())
        if depth and rng.random() < 0.4:
            inner = "|".join(expression(rng, depth - 1) for _ in range(rng.randint(1, 2)))
            atom = f"({rng.choice(['', '', '?:', '?i:', '?-i:', '?s:', '?U:'])}{inner})"
        optional = ["*", "?", "*?", "??", "{0,2}"] if parts else []
        parts.append(atom + rng.choice(["", "", "", "+", "+?", "{2}", "{1,3}", "{2,}", *optional]))
        parts += rng.choices(["", "^", "$", r"\b", r"\z", "(?m)$", "(?m)^"], [20, 1, 1, 2, 1, 1, 1])
    return "".join(parts)


@pytest.fixture
def engines(monkeypatch):
    pytest.importorskip("re2")

    def both(source, **options):
        for has_re2 in (True, False):
            monkeypatch.setattr(regex, "HAS_RE2", has_re2)
            try:
                yield regex.compiled(source, **options)
            except regex.InvalidRegex:
                yield None

    return both


@pytest.mark.parametrize("seed", range(3))
def test_both_engines_find_the_same_groups(engines, seed):
    rng, matched = random.Random(seed), 0
    for _ in range(200):
        source = rng.choice(["", "", "^", r"\b", "(?m)^"]) + expression(rng)
        options = {name: rng.random() < 0.3 for name in ("ignore_case", "never_newline", "longest")}
        theirs, ours = engines(source, **options)
        assert ours.groups == theirs.groups
        for _ in range(8):
            head, tail = ("".join(rng.choices(TEXT, k=k)).encode() for k in (rng.randint(0, 2), 16))
            spans = [
                match and [match.span(group) for group in range(ours.groups + 1)]
                for match in (engine.search(head + tail, len(head)) for engine in (theirs, ours))
            ]
            assert spans[0] == spans[1], (source, options, head, tail)
            matched += bool(spans[0])
    assert matched > 200


def test_both_engines_refuse_the_same_expressions(engines):
    rng = random.Random(0)
    for _ in range(3_000):
        source = "".join(rng.choices(PIECES.split(), k=rng.randint(1, 4)))
        theirs, ours = engines(source)
        assert (theirs is None) == (ours is None), source


@pytest.mark.parametrize("source", [r"(a+)+$", r"(a|aa)*b", r"(.*){20}x", r"(\w+ ?)*$"])
def test_without_re2_work_is_linear_in_the_text(monkeypatch, source):
    monkeypatch.setattr(regex, "HAS_RE2", False)
    followed, steps = machine.Machine._followed, []

    def counting(*arguments):
        for thread in followed(*arguments):
            steps[-1] += 1
            yield thread

    monkeypatch.setattr(machine.Machine, "_followed", counting)
    for size in (500, 2_000):
        steps.append(0)
        assert list(Pattern(source).matches("a" * size + "!")) == []
    assert 0 < steps[1] < 4.2 * steps[0]


@pytest.mark.parametrize(
    "source",
    ["((a{1000}){1000}){1000}", "(((){1000}){1000}){1000}", "(" * 5_000 + ")" * 5_000],
    ids=["letters", "empty", "nested"],
)
def test_without_re2_a_huge_pattern_is_refused(monkeypatch, source):
    monkeypatch.setattr(regex, "HAS_RE2", False)
    with pytest.raises(BadPattern, match=r"too large|too deeply"):
        Pattern(source)
