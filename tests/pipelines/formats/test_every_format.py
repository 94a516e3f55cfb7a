"""What holds in all seven formats alike."""

import io
import random
import re
import zipfile
from collections import Counter

import pytest

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.definition import shipped
from apostil.pipelines.document import Span, markdown, unreported
from apostil.pipelines.errors import PipelineError
from apostil.pipelines.finding import Finding
from apostil.pipelines.steps import local
from tests.pipelines.formats.samples import RICH

pytestmark = pytest.mark.parametrize("kind", RICH)
AWKWARD = '<b>&amp;</b> =1+1 \x00\x1b "é" שלום 🙂'
TOKEN = re.compile(rb'<[^<>]*/>|"[^"<>]*"|\d+')
REPLACEMENTS = [b"", b'""', b'"-1"', b'"99999999999"', b'"x"', b"0", b"2147483648"]


def text_of(data):
    return [(block.story, block.text) for block in formats.read(data).blocks]


def test_every_line_of_the_text_view_anchors_and_no_comment_is_written_twice(kind):
    original = RICH[kind]()
    document = formats.read(original)
    lines = [line for line in markdown.render(document).splitlines() if re.search(r"\[b\d+\] [^(]", line)]
    findings = [Finding(f"Comment {n}: {AWKWARD}", line) for n, line in enumerate(lines)]
    copy = annotate(document, findings, "Legal")
    said = "".join(comment.text for comment in formats.read(copy.data).comments)
    assert all(annotation.placed for annotation in copy.annotations)
    assert said.count('<b>&amp;</b> =1+1  "é" שלום 🙂') == len(findings) > 2
    assert text_of(copy.data) == text_of(original)
    assert annotate(formats.read(copy.data), findings, "Legal").data == copy.data
    by_words = [
        Finding(f.comment, markdown.MARKUP.sub("", f.quote)) for f in [*findings, Finding("Lost", "zzz")]
    ]
    once = annotate(formats.read(original), by_words, "Legal").data
    assert annotate(formats.read(once), by_words, "Legal").data == once


def mutated(data, chance):
    for _ in range(chance.randint(1, 3)):
        if tokens := list(TOKEN.finditer(data)):
            token = chance.choice(tokens)
            data = data[: token.start()] + chance.choice([*REPLACEMENTS, token[0] * 2]) + data[token.end() :]
    return data


def mutant(data, chance):
    """Mostly damage inside a sound archive, since a checksum would stop anything else at the door."""
    if chance.random() < 0.1:
        at = chance.randrange(len(data))
        return data[:at] + chance.choice([b"", chance.randbytes(8) + data[at + 8 :]])
    if not data.startswith(b"PK"):
        return mutated(data, chance)
    source, buffer = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
    parts = [name for name in source.namelist() if not re.search("theme|Layout|Master|docProps", name)]
    victim = chance.choices(parts, [min(source.getinfo(name).file_size, 5000) + 1 for name in parts])[0]
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in source.namelist():
            if name != victim:
                archive.writestr(name, source.read(name))
            elif chance.random() < 0.9:
                archive.writestr(name, mutated(source.read(name), chance))
    return buffer.getvalue()


def read_and_written(kind, seeds):
    """Returns how mutants of a file fare. An error that is not one of our refusals is raised."""
    original, review, outcomes = RICH[kind](), shipped()["review"], Counter()
    for seed in seeds:
        try:
            document = formats.read(mutant(original, random.Random(seed)))
            markdown.render(document)
            findings = [
                Finding("Why?", spans=[Span(n, 0, min(len(block.text), 20))], replacement="new")
                for n, block in list(enumerate(document.blocks))[seed % 3 :: 3]
            ]
            copy = annotate(document, [*findings, *local.findings(document, review, unreported)], "Legal")
        except PipelineError as error:
            outcomes[error.code] += 1
        else:
            assert formats.read(copy.data).format == kind, seed
            outcomes["result"] += 1
    return outcomes


def test_a_mutated_file_gives_a_result_or_a_typed_error(kind):
    outcomes = read_and_written(kind, range(120))
    assert outcomes["result"] > 20
    assert set(outcomes) <= {"result", "unreadable", "too_large", "password_protected"}


@pytest.mark.parametrize("stage", ["read", "write"])
def test_a_bug_of_ours_is_not_blamed_on_the_file(kind, stage, monkeypatch):
    def faulty(*_):
        raise AttributeError("planted")

    monkeypatch.setattr(formats.implementation(kind), stage, faulty)
    with pytest.raises(AttributeError, match="planted"):
        read_and_written(kind, range(20))
