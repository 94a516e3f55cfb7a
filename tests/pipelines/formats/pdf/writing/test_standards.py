"""A copy of a PDF/A or PDF/UA file still conforms, as veraPDF sees it, or no longer claims to."""

import json
import struct
import subprocess
from io import BytesIO

import pypdfium2
import pytest
from pypdf import PdfReader

from apostil.pipelines import EditRequest, annotate, read
from apostil.pipelines.finding import Finding
from tests.pipelines.formats.pdf.build import LEFT, File, Sheet, annotated, annotations, encrypted, show
from tests.support import needs

FINDINGS = [
    Finding("Check é.", "supplier"),
    Finding("House style.", "best", replacement="reasonable"),
    Finding("", "the goods", replacement="goods"),
    Finding("General."),
]
EDITS = [
    EditRequest("resolve", id="c1", comment="Done."),
    EditRequest("remove", id="c2"),
    EditRequest("insert", after="b1", text="More."),
    EditRequest("delete", block="b1"),
]
ARCHIVAL, ACCESSIBLE = "http://www.aiim.org/pdfa/ns/id/", "http://www.aiim.org/pdfua/ns/id/"


def embedded_font(file):
    """A font that draws every letter as a small block."""
    glyph = file.stream("600 0 100 0 500 500 d1 100 0 400 500 re f")
    names = [f"/g{code}" for code in range(32, 127)]
    cmap = "1 begincodespacerange <00> <ff> endcodespacerange 1 beginbfrange <20> <7e> <0020> endbfrange"
    return file.add(
        "<</Type/Font/Subtype/Type3/FontBBox[0 -200 600 800]/FontMatrix[0.001 0 0 0.001 0 0]/FirstChar 32"
        f"/LastChar 126/Widths[{'600 ' * 95}]/Encoding<</Differences[32{''.join(names)}]>>/Resources<<>>"
        f"/CharProcs<<{''.join(f'{name} {glyph}' for name in names)}>>/ToUnicode {file.stream(cmap)}>>"
    )


def output_intent(file, space):
    """With no more of a colour profile than its header."""
    header = struct.pack(
        ">I4xI4s4s4s12x4s", 132, 0x02100000, b"prtr", space.ljust(4).encode(), b"XYZ ", b"acsp"
    )
    components = {"GRAY": 1, "RGB": 3, "CMYK": 4}[space]
    profile = file.stream(header.ljust(132, b"\0"), f"/N {components}")
    return f"/OutputIntents[<</S/GTS_PDFA1/OutputConditionIdentifier(x)/DestOutputProfile {profile}>>]"


def metadata(file, archival, accessible):
    claims = ""
    if archival:
        level = (
            "<pdfaid:rev>2020</pdfaid:rev>"
            if archival == "4"
            else "<pdfaid:conformance>B</pdfaid:conformance>"
        )
        claims += f'<rdf:Description rdf:about="" xmlns:pdfaid="{ARCHIVAL}">'
        claims += f"<pdfaid:part>{archival}</pdfaid:part>{level}</rdf:Description>"
    if accessible:
        year = ' pdfuaid:rev="2024"' * (accessible == "2")
        claims += (
            f'<rdf:Description rdf:about="" xmlns:pdfuaid="{ACCESSIBLE}" pdfuaid:part="{accessible}"{year}/>'
        )
    xmp = (
        '<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
        f'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">{claims}'
        '<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title><rdf:Alt>'
        '<rdf:li xml:lang="x-default">Terms</rdf:li></rdf:Alt></dc:title></rdf:Description>'
        '</rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
    )
    stream = f"<</Type/Metadata/Subtype/XML/Length {len(xmp)}>>stream\n{xmp}\nendstream"
    return f"/Metadata {file.add(stream)}"


def structure(file, *, nested):
    """A document of two paragraphs, for the page that is saved next. `nested` splits the parent tree."""
    root, document, first, second, namespace, page = (
        f"{len(file.objects) + n} 0 R" for n in (1, 2, 3, 4, 5, 8)
    )
    nums = f"/Nums[0[{first} {second}]]"
    tree = f"/Kids[{len(file.objects) + 6} 0 R]" if nested else nums
    file.add(f"<</Type/StructTreeRoot/K {document}/ParentTree<<{tree}>>/Namespaces[{namespace}]>>")
    file.add(f"<</Type/StructElem/S/Document/NS {namespace}/P {root}/K[{first} {second}]>>")
    for number in (0, 1):
        file.add(f"<</Type/StructElem/S/P/P {document}/Pg {page}/K {number}>>")
    file.add("<</Type/Namespace/NS(http://iso.org/pdf2/ssn)>>")
    file.add(f"<</Limits[0 0]{nums}>>")
    return (
        f"/StructTreeRoot {root}/MarkInfo<</Marked true>>/Lang(en)/ViewerPreferences<</DisplayDocTitle true>>"
    )


def claiming(archival="", accessible="", intent="RGB", *, nested=False, tagged=True, index="table"):
    file = File()
    fonts, catalog = f"/E {embedded_font(file)}", metadata(file, archival, accessible)
    catalog += output_intent(file, intent) if intent else ""
    catalog += structure(file, nested=nested) if accessible and tagged else ""
    paragraphs = (
        show("The supplier shall use best endeavours.", font="E"),
        show("Send the goods.", y=600, font="E"),
    )
    content = "/Ink cs 0 sc " + "".join(
        f"/P<</MCID {n}>>BDC {text} EMC " for n, text in enumerate(paragraphs)
    )
    ink = "/ColorSpace<</Ink[/CalGray<</WhitePoint[0.95 1 1.09]>>]>>"
    data = file.save(Sheet(content, "/StructParents 0", ink, fonts), catalog=catalog, index=index)
    return data.replace(b"%PDF-1.7", b"%PDF-2.0") if archival == "4" or accessible == "2" else data


CONFORMING = {
    **{
        f"a{part}-{intent}": claiming(part, intent=intent)
        for part in "124"
        for intent in ("RGB", "CMYK", "GRAY", "")
    },
    "a3-packed": claiming("3", index="stream"),
    "ua1": claiming(accessible="1"),
    "ua1-nested-packed": claiming(accessible="1", nested=True, index="stream"),
    "ua2": claiming(accessible="2"),
}


def test_verapdf_passes_the_copies_of_files_that_it_passes(tmp_path):
    for name, data in CONFORMING.items():
        once = annotated(data, *FINDINGS)
        twice = annotate(
            read(once.data), [Finding("More.", "shall"), Finding("Why?", "House style")], edits=EDITS
        )
        assert [edit.outcome for edit in twice.edits] == ["changed", "changed", "suggested", "suggested"]
        assert not once.warnings + twice.warnings[1:]
        for stage, content in (("original", data), ("once", once.data), ("twice", twice.data)):
            (tmp_path / f"{name}-{stage}.pdf").write_bytes(content)
    command = [needs.program("verapdf"), "--format", "json", *sorted(tmp_path.iterdir())]
    jobs = json.loads(subprocess.run(command, capture_output=True, check=False, timeout=300).stdout)[
        "report"
    ]["jobs"]
    results = [(job["itemDetails"]["name"], result) for job in jobs for result in job["validationResult"]]
    assert len(results) == 3 * len(CONFORMING)
    assert [
        (name, rule["description"]) for name, result in results for rule in result["details"]["ruleSummaries"]
    ] == []


@pytest.mark.parametrize("name", ["a1-RGB", "a2-"])
def test_a_highlight_without_transparency_frames_its_words(name):
    page = pypdfium2.PdfDocument(annotated(CONFORMING[name], "The").data)[0]
    colours = [
        c
        for _, c in page.render(scale=4, crop=(LEFT - 2, 654, 612 - LEFT - 20, 792 - 672))
        .to_pil()
        .getcolors(9999)
    ]
    assert (0, 0, 0) in colours
    assert any(red > 240 and blue < 60 for red, _, blue in colours)


def test_pdfa_1_has_no_caret_so_its_comment_gives_the_new_words():
    copy = annotated(CONFORMING["a1-RGB"], FINDINGS[1])
    assert [mark["/Contents"] for mark in annotations(copy.data, "/Highlight")] == [
        "House style.\nSuggested: “reasonable”"
    ]
    assert (annotations(copy.data, "/Caret"), copy.annotations[0].outcome) == ([], "suggested")


@pytest.mark.parametrize(
    "protect", [bytes, lambda data: encrypted(data, "AES-128")], ids=["open", "encrypted"]
)
def test_a_comment_is_tagged_inside_the_paragraph_that_it_is_on(protect):
    copy = annotated(protect(CONFORMING["ua1"]), Finding("On words.", "goods"), Finding("General.")).data
    first, second, general = (
        kid.get_object() for kid in PdfReader(BytesIO(copy)).root_object["/StructTreeRoot"]["/K"]["/K"]
    )
    assert (first["/K"], second["/K"][0]) == (0, 1)
    said = [tag["/K"]["/Obj"]["/Contents"] for tag in (second["/K"][1].get_object(), general)]
    assert said == ["On words.", "General."]


@pytest.mark.parametrize(
    ("data", "comment", "lost", "kept", "why"),
    [
        (claiming("2", "1"), "é" * 17_000, "pdfaid", "pdfuaid", "PDF/A-2, since a comment is longer"),
        (
            claiming("2", "1", tagged=False),
            "Check.",
            "pdfuaid",
            "pdfaid",
            "PDF/UA-1, since it has no sound structure",
        ),
        (claiming("9"), "Check.", "pdfaid", None, "PDF/A-9, since this edition"),
        (claiming("4", "2"), "\uf0b7", "pdfuaid", "pdfaid", "PDF/UA-2, since a comment has characters"),
        (encrypted(claiming(accessible="1", tagged=False), "AES-256"), "Check.", "pdfuaid", None, "PDF/UA-1"),
    ],
    ids=["long comment", "no tags", "unknown part", "private use", "encrypted"],
)
def test_a_claim_that_cannot_be_kept_is_withdrawn(data, comment, lost, kept, why):
    copy = annotated(data, Finding(comment, "supplier"))
    xmp = PdfReader(BytesIO(copy.data)).root_object["/Metadata"].get_data().decode()
    assert f"{lost}:" not in xmp
    assert kept is None or f"{kept}:part" in xmp
    assert xmp.startswith("<?xpacket")
    assert "Terms" in xmp
    (warning,) = copy.warnings
    assert why in warning
    assert annotations(copy.data, "/Highlight")[0]["/Contents"] == comment
