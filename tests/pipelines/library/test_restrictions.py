"""Whatever looks meant to keep something from readers does so, also in a library that version 1 stored."""

import json

import msgspec
import pytest

from apostil.pipelines import formats
from apostil.pipelines.document import unreported
from apostil.pipelines.library import upgrading
from apostil.pipelines.library.pages import document_page, rendered_page
from apostil.pipelines.library.snapshot import Audience, EmbeddingModelId, Origin, decode
from apostil.pipelines.library.view import Library
from tests.pipelines.formats.samples import RICH
from tests.support.libraries import built

LEGAL, PRIVATE, PUBLIC = Audience(False, ("legal",)), Audience(False), Audience(True)
LEFT_OUT, IN_DOUBT = "left out", "in doubt"
FIELDS = {
    LEGAL: "group: legal|Group: [legal]|gropus: legal|grups: legal|allowed_groups: [legal]|userGroups: legal|"
    "roles: [legal]|allowed-roles: legal|access: legal|visible_to: legal|group: legal\npublic: true|"
    "group: legal\nprivate: true|groups: legal\ngroup: legal|meta:\n  group: legal",
    PRIVATE: "private: true|Private: Yes|private: 1|is_private: true|privte: true|pubilc: false|"
    "isPublic: false|internal: true|internal_only: true|confidential: true|restricted: true|"
    "auth_required: true|"
    "visibility: private|access: internal|access_level: Restricted|private: true\npublic: true|"
    "audience: legal|classification: Confidential|status: draft|tags: [how-to, internal]|auth: true|"
    "robots: noindex, nofollow|params:\n  private: true",
    LEFT_OUT: "draft: true|Draft: yes|darft: true|draft: true\npublic: true|published: false|publish: no|"
    "unlisted: true|no_index: true|password: swordfish|seo:\n  noindex: true",
    IN_DOUBT: "groups:|groups: []|groups: ''|groups: ' , '|groups: null|groups:\n  -|groups: # legal|group:|"
    "roles: []|private:|private: legal|draft: maybe|access:\n  groups: [legal]|access: {team: legal}|"
    "groups: legal\nroles: board|title: A\n  private:true|other:\n  draft: true",
    PUBLIC: "private: false|draft: false|published: true|published: 2026-01-31|visibility: public|"
    "access: everyone|audience: public|audience: developers\npublic: true|status: accepted|tags: [keys]|"
    "auth: bearer|nav:\n  group: Guides|author: {name: Ann, role: editor}|hide: [toc]|craft: pottery|"
    "publisher: Us|description: 'Private: a guide'",
}
CASES = [
    (f"---\n{fields}\n---\nText.", wanted) for wanted, row in FIELDS.items() for fields in row.split("|")
] + [
    ("+++\ndraft = true\n+++\nText.", LEFT_OUT),
    ("+++\n[extra]\nprivate = true\n+++\nText.", PRIVATE),
    ("# Title\n\n---\nprivate: true\n---\n", IN_DOUBT),
    ("group: legal\n\nText.", IN_DOUBT),
    ("<!-- draft: true -->\nText.", IN_DOUBT),
    ('{\n  "title": "A",\n  "draft": true\n}\nText.', IN_DOUBT),
    ("---\n# By hand\ntitle: Keys: a guide\ngroup: legal\n---\n", IN_DOUBT),
    ("---\ntitle: \x1b[1mA\nroles: legal\n---\n", IN_DOUBT),
    ("---\n\x1b[1mtitle: A\ngroup: legal\n---\n", IN_DOUBT),
    ("---\ngroup：legal\n---\n", IN_DOUBT),
    ("---\ntitle: A\n  group:legal\n---\n", IN_DOUBT),
    ("<!-- generated -->\n---\ntitle: A\nallowedGroups:\n- legal\n---\n", IN_DOUBT),
    ("Access: through the VPN\n\nText.", PUBLIC),
    ("Draft: 3 of May\n\nText.", PUBLIC),
]


def stored_by_version_1(*pages):
    """Each page public, with vectors, and with no notice taken of its front matter."""
    for page in pages:
        page.audience = PUBLIC
        for passage in page.passages:
            passage.vector = b"\1\2"
    return msgspec.msgpack.encode({"format": 1, "maker": EmbeddingModelId("a model", "1"), "pages": pages})


@pytest.mark.parametrize(("text", "wanted"), CASES)
def test_a_public_sync_heeds_the_field(tmp_path, text, wanted):
    build, new = built(tmp_path, {"a.md": text}, public=True)
    assert (new.pages[0].audience if new.pages else IN_DOUBT if build.problems else LEFT_OUT) == wanted


@pytest.mark.parametrize(("text", "wanted"), CASES)
def test_a_library_of_version_1_heeds_it_before_any_sync(text, wanted):
    pages = upgrading.load(stored_by_version_1(rendered_page("a.md", "A", text))).pages
    assert [page.audience for page in pages] == ([] if wanted in {LEFT_OUT, IN_DOUBT} else [wanted])


def test_a_private_page_of_version_1_stays_private():
    page = rendered_page("a.md", "A", "Text.")
    stored = msgspec.msgpack.encode({"format": 1, "maker": None, "pages": [page]})
    assert upgrading.load(stored).pages == [page]


def test_the_first_sync_reads_again_what_version_1_read(tmp_path):
    (plain,) = built(tmp_path, {"a.md": "---\ngroup: legal\n---\nText."})[1].pages
    old = rendered_page("a.md", "A", plain.content)
    old.origin = Origin(plain.origin.sha256)
    _, new = built(tmp_path, {}, old=decode(stored_by_version_1(old)), public=True)
    assert new.pages[0].audience == LEGAL


def test_a_field_other_than_ours_is_named_at_every_sync(tmp_path):
    files = {"a.md": "---\ngroup: legal\n---\n", "b.md": "---\ngroups: legal\n---\n"}
    _, old = built(tmp_path, files)
    assert built(tmp_path, {}, old=old)[0].warnings == [
        ("a.md", "`group` looks meant to restrict the page, so it is only for the groups legal.")
    ]


def test_a_private_part_of_the_navigation(tmp_path):
    site = {"navigation": {"groups": [{"pages": ["a", "b"]}, {"public": False, "pages": ["b"]}]}}
    _, new = built(tmp_path, {"a.md": "A", "b.md": "B", "docs.json": json.dumps(site)}, public=True)
    assert [page.audience for page in new.pages] == [PUBLIC, PRIVATE]


@pytest.mark.parametrize(
    ("fields", "limit"),
    [
        (
            "a0: &a0 [x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(6))
            + "? *a6\n: 1",
            "100,000 values",
        ),
        ("groups: &a [*a]", "100,000 values"),
        (f"a: &a {'x' * 9_000}\ngroups: [{'*a,' * 3_000}]", "1,000,000 characters"),
        ("a: " + "[" * 150 + "]" * 150, "100 levels"),
    ],
    ids=["aliases", "a circle", "a long text", "nesting"],
)
def test_front_matter_cannot_grow_without_bound(tmp_path, fields, limit):
    assert limit in built(tmp_path, {"a.md": f"---\n{fields}\n---\n"})[0].problems["a.md"]


@pytest.mark.parametrize("kind", RICH)
def test_a_document_is_published_without_what_its_readers_do_not_see(kind):
    blocks = formats.read(data := RICH[kind]()).blocks
    unseen = {b.text for b in blocks if b.hidden or b.story in {"speaker notes", "comment"}}
    seen = " ".join(b.text for b in blocks if not b.hidden and b.story not in {"speaker notes", "comment"})
    content = document_page(unreported, f"a.{kind}", data)[0].content
    assert content
    assert [text for text in unseen if text in content and text not in seen] == []


def test_a_deck_of_version_1_loses_its_notes_and_nothing_else():
    first, second = "# Slide 1\n\n## Results\n\nRevenue rose", "\n\n# Slide 2\n\nCosts fell\n"
    notes = "\n\n(speaker notes) Layoffs\n\nare secret\n\n| (speaker notes) Layoffs |\n|---|"
    old = rendered_page("a.pptx", "Results", first + notes + second)
    snapshot = upgrading.load(stored_by_version_1(old))
    (page,) = Library(snapshot).view(lambda audience: audience.public).pages.values()
    assert (page.content.split(), page.title) == ((first + second).split(), "Results")
    assert [passage.vector for passage in page.passages] == [b"\0\0", b"\1\2"]
