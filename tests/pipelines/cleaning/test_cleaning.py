"""Pending changes, the read-back, and PDFs that are stored in unusual ways."""

import io

import pytest
from pypdf import PdfReader

from apostil.pipelines import Finding, annotate, clean, formats, read, render
from apostil.pipelines.cleaning import CleaningFault
from apostil.pipelines.errors import ChangesPending
from tests.pipelines.cleaning.planted import PLANTED, SHOWN, words_in
from tests.pipelines.formats.odf import build as o
from tests.pipelines.formats.pdf import build as d
from tests.pipelines.formats.pptx import build as s
from tests.pipelines.formats.samples import RICH
from tests.pipelines.formats.xlsx.test_revision_log import changed, shared


@pytest.mark.parametrize("build", [RICH["docx"], RICH["odt"]])
def test_pending_changes_are_settled_only_as_the_caller_says(build):
    document = read(build())
    with pytest.raises(ChangesPending, match=r"pending tracked changes \(1\)"):
        clean(document)
    for changes, wording in [("accept", "thirty days"), ("reject", "sixty days")]:
        copy = read(clean(document, changes).data)
        assert (wording in render(copy), copy.revisions) == (True, ())
    kept = clean(document, "keep")
    assert {one.author for one in read(kept.data).revisions} == {"Author 1"}
    assert "tracked change" in {one.kind for one in kept.remaining}


@pytest.mark.parametrize("kind", ["xlsx", "ods"])
def test_a_workbook_loses_its_former_values_when_changes_are_accepted(kind):
    change = o.cell_change("ct1", 1, 1, o.cell("zebraFormer"))
    document = {
        "xlsx": shared(changed("B3", "zebraFormer", 0.07)),
        "ods": read(o.changed_ods([change], o.row(o.cell("7%")))),
    }[kind]
    copy = clean(document, "accept")
    assert (words_in(copy.data), copy.remaining, "7%" in render(read(copy.data))) == (set(), [], True)
    assert "change history" in {one.kind for one in clean(document, "keep").remaining}
    if kind == "ods":
        assert "zebraFormer" in render(read(clean(document, "reject").data))
    else:
        with pytest.raises(ChangesPending, match="could not be rejected"):
            clean(document, "reject")


def test_the_program_that_saved_a_file_stays_since_libreoffice_draws_by_it():
    for data, part, program in [
        (o.large_odt(1, 1), "meta.xml", b"generator>ODFPY"),
        (RICH["pptx"](), "docProps/app.xml", b"<Application>Microsoft"),
    ]:
        assert program in s.parts(clean(read(data)).data)[part]


def test_slide_numbers_follow_when_a_hidden_slide_goes():
    deck, hidden = s.blank()
    hidden.element.set("show", "0")
    number = f'<a:fld id="{s.LEGAL}" type="slidenum"><a:t>2</a:t></a:fld>'
    s.set_paragraphs(s.add_slide(deck, "Offer", "").placeholders[1], s.run("This is slide ") + number)
    assert "This is slide 1" in render(read(clean(read(s.saved(deck))).data))


@pytest.mark.parametrize("kind", PLANTED)
def test_a_copy_that_was_not_cleaned_is_not_handed_over(kind, monkeypatch):
    data, sweep = PLANTED[kind](), formats.sweep
    monkeypatch.setattr(formats, "sweep", lambda document, own: sweep(document, own) and data)
    with pytest.raises(CleaningFault, match="a second sweep still finds"):
        clean(read(data), "keep")


@pytest.mark.parametrize("kind", ["docx", "xlsx", "pptx", "odt", "ods", "odp"])
def test_a_copy_with_another_figure_is_not_handed_over(kind, monkeypatch):
    def faulty(document, own):
        copy = sweep(document, own)
        return copy and s.replaced(copy, ("1,200", "1,300"))

    sweep = formats.sweep
    monkeypatch.setattr(formats, "sweep", faulty)
    with pytest.raises(CleaningFault, match="the visible text or the figures have changed"):
        clean(read(PLANTED[kind]()), "keep")


@pytest.mark.parametrize("algorithm", ["RC4-128", "AES-128", "AES-256"])
def test_a_restricted_pdf_keeps_its_restrictions(algorithm):
    data = d.encrypted(PLANTED["pdf"](), algorithm)
    copy = clean(read(data)).data
    assert (words_in(copy), SHOWN in render(read(copy))) == (set(), True)
    assert len({PdfReader(io.BytesIO(one)).user_access_permissions for one in (data, copy)}) == 1


@pytest.mark.parametrize(("drawing", "warned"), [("Ink", True), ("PolyLine", False)])
def test_a_warning_says_when_what_may_be_a_signature_goes(drawing, warned):
    copy = clean(read(d.pdf(d.Sheet(d.show(SHOWN), f"/Annots[<</Subtype/{drawing}/Rect[9 9 90 30]>>]"))))
    assert ([one.kind for one in copy.removed if "drawing" in one.kind], bool(copy.warnings)) == (
        ["drawing or stamp"],
        warned,
    )


def test_a_pdf_whose_updates_use_one_number_for_their_indexes_takes_comments():
    copy = annotate(read(PLANTED["pdf"]()), [Finding("Too much.", "1,200")], "Legal")
    assert "Too much." in [comment.text for comment in read(copy.data).comments]
