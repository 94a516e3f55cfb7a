import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apostil.pipelines.library.pages import text_page
from apostil.pipelines.library.search import SearchQuery
from apostil.pipelines.library.snapshot import Audience, EmbeddingModelId, Snapshot
from apostil.pipelines.library.view import Library
from tests.support.libraries import MODEL, built, page, real_embedder

PAGES = {
    "keys.md": "# Keys\n## Creating\nRun the command.\n## Revoking\nA revoked key stops at once.",
    "money.md": "# Refunds\nWe return your payment within five days.",
    "names.md": "# Names\nLe café est fermé. 契約書の保管期間は七年です。",
    "settings.md": "# Settings\nSet max_size here, before the server is started for the first time.",
    "sizes.md": "# Other\nThe max and the size.",
    "old.md": page("Install with pip.", version="1"),
    "new.md": page("Install with uv.", version="2"),
    "any.md": "Install first.",
}


def everything(snapshot):
    return Library(snapshot).view(lambda audience: True)


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("How do I revoke a key?", ("keys.md", "Revoking")),
        ('"refund" AND (NEAR* -', ("money.md", "Refunds")),
        ("MAX_SIZE", ("settings.md", "Settings")),
        ("cafe ferme", ("names.md", "Names")),
        ("保管期間", ("names.md", "Names")),
    ],
)
def test_keywords_find_the_section(tmp_path, query, best):
    hit = everything(built(tmp_path, PAGES)[1]).search([SearchQuery(query)], 5)[0]
    assert (hit.page.path, hit.passage.section) == best


def test_untagged_pages_pass_a_filter(tmp_path):
    hits = everything(built(tmp_path, PAGES)[1]).search([SearchQuery("install")], 5, version="2")
    assert {hit.page.path for hit in hits} == {"new.md", "any.md"}


def test_meaning_finds_what_shares_no_word(tmp_path):
    embed, query = real_embedder(), "getting money back"
    view = everything(built(tmp_path, PAGES, model=MODEL)[1])
    assert view.search([SearchQuery(query)], 5) == []
    assert view.search([SearchQuery(query, embed(query))], 5)[0].page.path == "money.md"


def test_a_long_section_is_one_hit_with_the_words_in_its_excerpt(tmp_path):
    text = "# Long\n" + ("Nothing much happens. " * 60 + "The zebra crosses. " + "All is calm. " * 20) * 5
    (hit,) = everything(built(tmp_path, {"a.md": text})[1]).search([SearchQuery("zebras")], 5)
    assert "The zebra crosses." in hit.excerpt("zebras")


def test_the_end_of_a_clause_that_is_a_heading_is_found(tmp_path):
    text = "## 10.4 " + "The Partner shall do so. " * 40 + "Save for arbitration.\n### 10.4.1 Costs\nShared."
    (hit,) = everything(built(tmp_path, {"a.md": text})[1]).search([SearchQuery("arbitration")], 5)
    assert hit.passage.section.startswith("10.4 The Partner")
    assert "Save for arbitration." in hit.excerpt("arbitration")


WORDS = st.lists(st.sampled_from(["red", "green", "blue", "salary", "merger"]), min_size=1, max_size=6).map(
    " ".join
)


@given(st.lists(st.tuples(WORDS, st.booleans()), max_size=12), WORDS)
def test_private_pages_change_no_hit_and_no_score(texts, query):
    def vector(text):
        made = np.random.default_rng(list(text.encode())).random(16, np.float32)
        return made / np.linalg.norm(made)

    pages = [text_page(f"{number:02}.md", text.encode()) for number, (text, _) in enumerate(texts)]
    for made, (text, public) in zip(pages, texts, strict=True):
        made.audience, made.passages[0].vector = Audience(public), vector(text).astype("<f2").tobytes()
    with_private, without = (
        Library(Snapshot(chosen, EmbeddingModelId("random", "")))
        .view(lambda audience: audience.public)
        .search([SearchQuery(query, vector(query))], 3)
        for chosen in (pages, [made for made in pages if made.audience.public])
    )
    assert with_private == without
