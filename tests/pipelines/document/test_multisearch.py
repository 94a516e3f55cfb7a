import random

import pytest

from apostil.pipelines.document import multisearch


@pytest.mark.parametrize("automaton", {False, multisearch._HAS_AUTOMATON})
def test_every_occurrence_is_found_in_order_of_its_end(monkeypatch, automaton):
    monkeypatch.setattr(multisearch, "_HAS_AUTOMATON", automaton)
    rng = random.Random(1)
    for _ in range(200):
        text = bytes(rng.choices(b"a\0\xff", k=30))
        needles = list(
            {bytes(rng.choices(b"a\0\xff", k=rng.randint(1, 4))) for _ in range(rng.randint(0, 6))}
        )
        assert multisearch.find_all(needles, text) == [
            (needles.index(text[start:end]), start)
            for end in range(31)
            for start in range(end)
            if text[start:end] in needles
        ]
