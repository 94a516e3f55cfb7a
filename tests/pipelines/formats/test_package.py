import io
import zipfile

import pytest

from apostil.pipelines import formats, limits
from apostil.pipelines.errors import TooLarge, Unreadable, UnsupportedFormat
from apostil.pipelines.formats.package import Package
from tests.pipelines.formats.samples import RICH
from tests.support.samples import word


def zipped(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content, zipfile.ZIP_STORED if name == "mimetype" else None)
    return buffer.getvalue()


def with_body(xml):
    archive = zipfile.ZipFile(io.BytesIO(word()))
    return zipped({name: archive.read(name) for name in archive.namelist()} | {"word/document.xml": xml})


def test_only_the_parts_that_are_put_change():
    package = Package(zipped({"mimetype": "kind", "Média/é.bin": b"x" * 999, "a.xml": "<a/>"})).working_copy()
    package.edit("A.XML").text = "new"
    package.put("b.xml", b"<b/>")
    saved = zipfile.ZipFile(io.BytesIO(package.save()))
    assert saved.testzip() is None
    assert saved.namelist() == ["mimetype", "Média/é.bin", "a.xml", "b.xml"]
    assert saved.infolist()[0].compress_type == zipfile.ZIP_STORED
    assert saved.read("a.xml").endswith(b"<a>new</a>")


def test_a_working_copy_changes_neither_its_original_nor_another_copy():
    original = Package(zipped({"a.xml": "<a>old</a>"}))
    tree, first = original.xml("a.xml"), original.working_copy()
    first.edit("a.xml").text = "new"
    first.put(first.unused_name("b{}.xml"), b"<b/>")
    second = original.working_copy()
    assert tree.text == second.xml("a.xml").text == "old"
    assert ("b1.xml" in first, "b1.xml" in original) == (True, False)
    assert second.unused_name("b{}.xml") == "b1.xml"
    assert second.save() == original.data


def test_a_package_that_unpacks_too_far_is_refused_unopened(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 10_000)
    with pytest.raises(TooLarge, match="unpacks"):
        formats.read(zipped({"a": b"0" * 10_001}))


@pytest.mark.parametrize("kind", RICH)
def test_a_documents_text_is_bounded(monkeypatch, kind):
    monkeypatch.setattr(limits, "TEXT_CHARACTERS", 50)
    with pytest.raises(TooLarge, match="limit of 50 characters"):
        formats.read(RICH[kind]())


def test_a_part_larger_than_it_claims_is_not_unpacked_whole():
    data = zipped({"a": b"0" * 1_000_000}).replace(
        (1_000_000).to_bytes(4, "little"), (10).to_bytes(4, "little")
    )
    with pytest.raises(Unreadable, match="checksum"):
        Package(data).read("a")


W = 'xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
USING_AN_ENTITY = f"<document {W}><body><p><r><t>&e9;</t></r></p></body></document>"
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    "xml",
    [
        f'<!DOCTYPE d [<!ENTITY e0 "ha">{ENTITIES}]>{USING_AN_ENTITY}',
        f'<!DOCTYPE d [<!ENTITY e9 SYSTEM "other.xml">]>{USING_AN_ENTITY}',
        f"<document {W}><body>{'<sdt><sdtContent>' * 5000}{'</sdtContent></sdt>' * 5000}</body></document>",
    ],
    ids=["expanding entities", "external entity", "nesting"],
)
def test_entities_and_nesting_are_bounded(xml):
    with pytest.raises(Unreadable):
        formats.read(with_body(xml))


def test_a_word_documents_page_breaks_count_as_pages():
    def paged(breaks):
        page = f'<p><r><br {W.replace("xmlns", "xmlns:w")} w:type="page"/></r></p>'
        return with_body(f"<document {W}><body>{page * breaks}</body></document>")

    assert formats.read(paged(2)).pages == 3
    with pytest.raises(TooLarge, match="5,001 pages"):
        formats.read(paged(5000))


def test_an_archive_that_is_no_document_is_named_as_such():
    with pytest.raises(UnsupportedFormat, match="ZIP archive"):
        formats.read(zipped({"notes.txt": "text"}))
