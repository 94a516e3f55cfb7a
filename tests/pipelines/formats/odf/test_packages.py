"""What holds for all three kinds."""

import io
import zipfile

import pytest

from apostil.pipelines import formats
from apostil.pipelines.document import block_id
from apostil.pipelines.errors import PasswordProtected
from apostil.pipelines.finding import Finding
from tests.pipelines.formats.odf import build
from tests.pipelines.formats.odf.copies import Reading, annotated, commented, comments, part, texts
from tests.support import needs

AWKWARD = "<b>&amp; =1+1 🙂 שלום\n  two  spaces\tand a tab "
RICH = {"odt": build.rich_odt(), "ods": build.rich_ods(), "odp": build.rich_odp()}
EMPTY = {"odt": build.odt(""), "ods": build.ods(), "odp": build.odp(build.slide())}
every_kind = pytest.mark.parametrize("kind", RICH)


def on_every_block(data):
    blocks = formats.read(data).blocks
    return [Finding(f"Note {n}.", b.text, block=block_id(n)) for n, b in enumerate(blocks) if b.text]


@every_kind
def test_every_block_takes_a_comment_and_only_the_content_changes(kind):
    findings = on_every_block(RICH[kind])
    result = annotated(RICH[kind], *findings)
    assert all(annotation.placed for annotation in result.annotations)
    assert all(finding.comment in "".join(comments(result.data)) for finding in findings)
    assert texts(result.data) == texts(RICH[kind])
    for name in ("mimetype", "styles.xml", "META-INF/manifest.xml"):
        assert part(result.data, name) == part(RICH[kind], name)


@every_kind
def test_no_comment_is_written_twice(kind):
    findings = [Finding("First.", ""), *(Finding(f.comment, f.quote) for f in on_every_block(RICH[kind]))]
    copy = annotated(RICH[kind], *findings).data
    assert annotated(copy, *findings).data == copy
    assert annotated(copy).data == copy


@every_kind
def test_a_file_without_text_or_namespaces_takes_any_comment(kind):
    assert comments(annotated(EMPTY[kind], Finding(AWKWARD + "\x00", "")).data) == [AWKWARD.rstrip()]


@every_kind
def test_large_files_are_read_whole(kind):
    document = formats.read(getattr(build, f"large_{kind}")(30, 1))
    assert len(document.parts if kind == "odp" else document.blocks) == 30


def test_mimetype_is_put_first_and_stored():
    disordered = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(RICH["odt"])) as old,
        zipfile.ZipFile(disordered, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in reversed(old.namelist()):
            new.writestr(name, old.read(name))
    for data in (RICH["odt"], disordered.getvalue()):
        assert commented(data, "Terms")[30:77] == b"mimetypeapplication/vnd.oasis.opendocument.text"


@every_kind
def test_the_manifest_tells_the_kind_of_a_file_without_mimetype(kind):
    bare = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(RICH[kind])) as old, zipfile.ZipFile(bare, "w") as new:
        for name in old.namelist()[1:]:
            new.writestr(name, old.read(name))
    assert formats.read(bare.getvalue()).format == kind
    assert "First." in "".join(comments(annotated(bare.getvalue(), Finding("First.", "")).data))


def encrypting(name):
    entry = f'<manifest:file-entry manifest:full-path="{name}">'
    entry += "<manifest:encryption-data/></manifest:file-entry>"
    return build.odt(build.p("a"), parts={"META-INF/manifest.xml": build.manifest(entry), name: b"\x01\x02"})


def test_an_encrypted_file_is_refused():
    with pytest.raises(PasswordProtected):
        formats.read(encrypting("content.xml"))


def test_macros_with_a_password_do_not_lock_their_document():
    copy = commented(encrypting("Basic/Private/Module1.xml"), "a")
    assert part(copy, "Basic/Private/Module1.xml") == "\x01\x02"


def test_a_signature_is_warned_of():
    signatures = {"META-INF/documentsignatures.xml": "<s><Signature><SignatureValue/></Signature></s>"}
    data = build.odt(build.p("a"), parts=signatures)
    assert "signature no longer holds" in annotated(data, Finding("c", "a")).warnings[0]
    assert not annotated(data).warnings


@pytest.mark.parametrize(("kind", "target"), [("odt", "odt"), ("ods", "xlsx"), ("odp", "odp")])
def test_libreoffice_keeps_every_comment(kind, target, tmp_path):
    findings = on_every_block(RICH[kind])
    path = tmp_path / f"copy.{kind}"
    path.write_bytes(annotated(RICH[kind], *findings).data)
    kept = "".join(comments(needs.libreoffice(path, target)))
    assert [finding.comment for finding in findings if finding.comment not in kept] == []


def test_libreoffice_keeps_a_tracked_change_and_shows_our_numbers(tmp_path):
    path = tmp_path / "copy.odt"
    path.write_bytes(annotated(RICH["odt"], Finding("Currency.", "in euros;", replacement="in pounds;")).data)
    saved = needs.libreoffice(path, "odt")
    assert Reading(saved).comments["Currency."] == "in pounds;"
    assert "in euros;" in Reading(saved, accept=False).text
    shown = needs.libreoffice(path, "txt:Text").decode()
    numbered = [block for block in formats.read(RICH["odt"]).blocks if block.label not in {"", "•"}]
    assert [block.label for block in numbered if f"{block.label} {block.text[:3]}" not in shown] == []
