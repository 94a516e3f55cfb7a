import json
import os

import msgspec
import pytest

from apostil.pipelines.errors import Unreadable
from apostil.pipelines.library import building, folder, snapshot
from apostil.pipelines.library.snapshot import Audience
from tests.support.libraries import MODEL, built, page, real_embedder, write

LEGAL, PRIVATE, PUBLIC = Audience(False, ("legal",)), Audience(False), Audience(True)


@pytest.mark.parametrize(
    ("text", "audience"),
    [
        ("# No front matter", PUBLIC),
        ("---\n---\nEmpty.", PUBLIC),
        ("---\nA rule, then words.\n\n---\nMore.", PUBLIC),
        ("# How to\n\n```\n---\npublic: false\n---\n```", PUBLIC),
        ("Groups: how they work\n\n---\nText.", PUBLIC),
        ("---\nsidebar:\n  hidden: true\n---\n", PUBLIC),
        ("---\ndescription: |\n  Above\n  ---\n  below\npublic: false\n---\n", PRIVATE),
        ("---\npublic: false\n---\n", PRIVATE),
        ('---\npublic: "false"\n---\n', PRIVATE),
        ("---\nPublic: No # for now\n---", PRIVATE),
        ("\ufeff---\r\npublic: false\r\n---\r\n", PRIVATE),
        ("---\rpublic: false\r---\r", PRIVATE),
        ("\n\n--- \npublic:\tfalse\n... \n", PRIVATE),
        ("---\npublic:\xa0false\n---\n", PRIVATE),
        ("+++\npublic = false\n+++\n", PRIVATE),
        ("---\ngroups: legal\n---\n", LEGAL),
        ("---\npublic: true\ngroups:\n\t- legal\n---\n", LEGAL),
        ("---\ngroups: legal, finance\n---\n", Audience(False, ("finance", "legal"))),
    ],
)
def test_who_sees_a_page_of_a_public_sync(tmp_path, text, audience):
    assert built(tmp_path, {"a.md": text}, public=True)[1].pages[0].audience == audience


@pytest.mark.parametrize(
    "content",
    [
        "---\ntitle: Keys: a guide\ngroups: [legal]\n---\n",
        "---\ngroups: [legal\n---\n",
        "---\npublic:false\n---\n",
        "---\npublic: flase\n---\n",
        "---\npublic:\n---\n",
        "---\npublic: false\npublic: true\n---\n",
        "---\ngroups: {legal: true}\n---\n",
        "---\npublic: false\n\n# Never closed",
        "---\ntitle: A\npublic:false: x\n---\n",
        "---\ntitle: A\n  public:false\n---\n",
        "---\nshared: &s {public: false}\n<<: *s\n---\n",
        "---\ndescription: |\n  Above\n  ---\n  below\npublic: flase\n---\n",
        "<!-- generated -->\n---\npublic: false\n---\n",
        "# Title\n\n---\npublic: false\n---\n",
        "---\ntitle: Added by a tool\n---\n---\ntitle: A\ngroups: [legal]\n---\n",
        "  ---\n  public: false\n  ---\n",
        "—\npublic: false\n—\n",
        "public: false\n\nText.",
        "---\npublic: false\n---\n".encode("utf-16"),
        "---\npublic: false\n---\n".encode("utf-16-le"),
        "---\ntitle: Größe\npublic: false\n---\n".encode("cp1252"),
    ],
)
def test_a_page_whose_audience_is_in_doubt_is_named_and_loses_its_old_text(tmp_path, content):
    _, old = built(tmp_path, {"a.md": "Once public."}, public=True)
    build, new = built(tmp_path, {"a.md": content}, old=old, public=True)
    assert (new.pages, list(build.problems)) == ([], ["a.md"])


def test_pages_are_private_unless_they_or_the_sync_say_otherwise(tmp_path):
    files = {"a.md": "Plain.", "b.md": page("Open.", public="true")}
    _, first = built(tmp_path, files, public=True)
    _, second = built(tmp_path, files, old=first)
    assert [page.audience for page in second.pages] == [PRIVATE, PUBLIC]


def test_titles_tags_and_sections(tmp_path):
    text = "Lead.\n\n# Guide\n## Set `up` [now](a.md) ##\nOne.\n```sh\n# a comment\n```\n\nLast\n----\nTwo."
    files = {
        "a.md": page(text, version="1.10", language="no"),
        "b.mdx": page("# B", title="Own"),
        "c.TXT": "# c",
    }
    a, b, c = built(tmp_path, files)[1].pages
    assert (a.title, b.title, c.title, a.versions, a.languages) == ("Guide", "Own", "c", ("1.10",), ("no",))
    assert [(passage.section, a.text(passage).split()[0]) for passage in a.passages] == [
        ("Guide", "Lead."),
        ("Set up now", "One."),
        ("Last", "Two."),
    ]


def test_a_long_section_is_cut_without_loss(tmp_path):
    text = "A sentence of some words. " * 500 + "x" * 5_000
    (only,) = built(tmp_path, {"a.txt": text})[1].pages
    assert "".join(map(only.text, only.passages)) == text
    assert max(len(only.text(passage)) for passage in only.passages) <= 1_800


def test_what_is_left_out(tmp_path):
    kept = [".mintlify/skills/x/SKILL.md", "a.md", "sub/b.md", "wip-keep.md"]
    gone = ["drafts/a.md", "wip-1.md", "sub/old.md", ".git/a.md", "node_modules/a.md", "~$a.docx", "logo.png"]
    files = dict.fromkeys([*kept, *gone, ".mintlify/notes.md"], "Text.") | {
        ".mintignore": "\ufeffdrafts/\r\n",
        ".apostilignore": "wip-*\n!wip-keep.md",
        "sub/.apostilignore": "/old.md",
        "noindex.md": page("Text.", noindex="true"),
        "hidden.md": page("Text.", hidden="true"),
    }
    build, new = built(tmp_path, files)
    assert ([page.path for page in new.pages], build.problems, build.documents) == (kept, {}, [])


def test_no_link_leads_out_of_the_folder_or_round_an_ignore_file(tmp_path):
    write(tmp_path, {"outside/secret.md": "Secret.", "docs/a.md": "A.", "docs/draft.md": "Secret."})
    links = {"out.md": "../outside/secret.md", "folder": "../outside", "loop": ".", "d.md": "draft.md"}
    for name, target in (links | {"in.md": "a.md"}).items():
        (tmp_path / "docs" / name).symlink_to(target)
    os.mkfifo(tmp_path / "docs/pipe.md")
    build, new = built(tmp_path / "docs", {".apostilignore": "draft.md"})
    assert [page.path for page in new.pages] == ["a.md", "in.md"]
    assert {path.rstrip("/") for path in build.problems} == set(links)


def test_navigation_chooses_and_tags_pages(tmp_path):
    first = [{"group": "other", "root": "/one", "pages": ["both", {"hidden": True, "pages": ["hidden"]}]}]
    versions = [{"version": "v1", "groups": first}, {"version": "v2", "$ref": "nav/two.json"}]
    site = {"navigation": {"languages": [{"language": "en", "versions": versions}]}}
    files = dict.fromkeys(
        ["one.md", "both.mdx", "two/index.md", "hidden.md", "other.md", "skill.md"], "Text."
    )
    files |= {"docs.json": json.dumps(site), "nav/two.json": '{"pages": ["both", "two"]}'}
    assert {page.path: page.versions + page.languages for page in built(tmp_path, files)[1].pages} == {
        "both.mdx": ("v1", "v2", "en"),
        "one.md": ("v1", "en"),
        "skill.md": (),
        "two/index.md": ("v2", "en"),
    }
    everything = {"docs.json": json.dumps(site | {"seo": {"indexing": "all"}})}
    assert len(built(tmp_path, everything)[1].pages) == 6


@pytest.mark.parametrize(
    "files",
    [
        {"docs.json": '{"navigation": '},
        {"docs.json": '{"navigation": {"$ref": "docs.json"}}'},
        {"docs.json": '{"navigation": {"$ref": "../other.json"}}'},
        {".apostilignore": "drafts/".encode("utf-16")},
    ],
)
def test_rules_that_cannot_be_read_stop_the_sync(tmp_path, files):
    with pytest.raises(Unreadable, match=r"\.json|\.apostilignore"):
        built(tmp_path, files | {"a.md": "Text."})


def test_only_what_changed_is_read_and_embedded(tmp_path, monkeypatch):
    real_embedder()
    build, old = built(tmp_path, {"a.md": "# A\nOne.\n## B\nTwo.", "c.md": "# C\nThree."}, model=MODEL)
    assert build.embedded == 3
    read, reader = [], building.text_page
    monkeypatch.setattr(building, "text_page", lambda path, data: read.append(path) or reader(path, data))
    build, new = built(tmp_path, {"a.md": "# A\nOne.\n## B\nEdited."}, old=old, model=MODEL)
    assert (read, build.embedded, new.embedded) == (["a.md"], 1, True)


def test_an_edit_that_keeps_the_size_and_the_date_is_seen(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "_COARSEST_CLOCK", -1)
    _, old = built(tmp_path, {"a.md": "One."})
    before = (tmp_path / "a.md").stat()
    assert folder.is_unchanged(str(tmp_path / "a.md"), old.pages[0].origin)
    while (tmp_path / "a.md").stat().st_ctime_ns == before.st_ctime_ns:
        os.utime(write(tmp_path, {"a.md": "Two."}) / "a.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert built(tmp_path, {}, old=old)[1].pages[0].content == "Two."


def test_vectors_of_another_model_are_never_kept(tmp_path):
    real_embedder()
    _, old = built(tmp_path, {"a.md": "One."}, model=MODEL)
    old.model_id = snapshot.EmbeddingModelId(MODEL, "an earlier release")
    build, new = built(tmp_path, {}, old=old, model=MODEL)
    assert build.embedded == 1
    assert not built(tmp_path, {}, old=new, model=str(tmp_path))[1].embedded


def test_a_snapshot_has_a_format_version(tmp_path):
    _, made = built(tmp_path, {"a.md": page("Text.", groups="legal")})
    assert snapshot.decode(made.encode()) == made
    with pytest.raises(snapshot.NewerFormat):
        snapshot.decode(msgspec.msgpack.encode({"format": 3}))
    with pytest.raises(Unreadable):
        snapshot.decode(made.encode()[:-5])
