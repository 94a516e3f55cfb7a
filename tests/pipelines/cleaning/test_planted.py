"""No planted word is left in a clean copy, unless the caller keeps its kind."""

import inspect
import subprocess

import pytest

from apostil.pipelines import clean, read, render
from tests.pipelines.cleaning.planted import PLANTED, SHOWN, WORD, words_in
from tests.pipelines.formats.docx import build as w
from tests.pipelines.formats.odf import build as o
from tests.pipelines.formats.xlsx.build import parts_of
from tests.support.needs import program
from tests.support.open_xml_sdk import complaints

every_format = pytest.mark.parametrize("kind", PLANTED)


@every_format
def test_the_search_finds_each_planted_word(kind):
    assert words_in(PLANTED[kind]()) >= set(WORD.findall(inspect.getsource(PLANTED[kind])))


@every_format
def test_no_planted_word_is_left(kind):
    copy = clean(read(PLANTED[kind]()), "accept")
    assert (words_in(copy.data), copy.remaining) == (set(), [])
    assert SHOWN in render(read(copy.data))
    assert {"comment", "document property", "thumbnail"} <= {one.kind for one in copy.removed}
    assert clean(read(copy.data)).removed == []


@every_format
@pytest.mark.parametrize(("choice", "kept"), [("comments", "okapi"), ("hidden", "quagga")])
def test_what_is_kept_is_whole_and_listed_and_names_nobody(kind, choice, kept):
    data = PLANTED[kind]()
    copy = clean(read(data), "keep", **{choice: "keep"})
    assert words_in(copy.data) == {word for word in words_in(data) if word.startswith(kept)}
    listed = {one.kind.split()[0] for one in copy.remaining}
    assert ("comment" in listed, "hidden" in listed) == (choice == "comments", choice == "hidden")


@pytest.mark.parametrize("kind", ["docx", "xlsx", "pptx"])
def test_the_sdk_finds_no_fault_in_the_copy(kind):
    faults = complaints(clean(read(PLANTED[kind]()), "keep", "keep").data, kind)
    # The SDK looks for a footnote's comments in the wrong part, and dislikes the order of openpyxl's fonts.
    known = ("/word/footnotes.xml: Element 'w:comment'", "/xl/styles.xml")
    assert [fault for fault in faults if not fault.startswith(known)] == []


def test_qpdf_finds_no_fault_in_the_copy(tmp_path):
    (path := tmp_path / "a.pdf").write_bytes(clean(read(PLANTED["pdf"]())).data)
    assert subprocess.run([program("qpdf"), "--check", path], check=False).returncode == 0


def test_editing_ids_go():
    """They are numbers, so no word can be planted in them."""
    key = "00C0FFEE"
    paragraph = w.p("Net.").replace("<w:p>", f'<w:p w:rsidR="{key}" w14:paraId="{key}">')
    style = (
        '<style:style style:name="T1" style:family="text">'
        f'<style:text-properties officeooo:rsid="{key}"/></style:style>'
    )
    for data in (
        w.word(paragraph, settings=f'<w:rsids><w:rsid w:val="{key}"/></w:rsids>'),
        o.odt(o.p(o.span("Net.", "T1")), automatic=style),
    ):
        copy = clean(read(data))
        assert [one.kind for one in copy.removed] == ["editing ids"]
        assert key.encode() not in b"".join(parts_of(copy.data).values())
