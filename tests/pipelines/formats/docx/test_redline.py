"""Two Word files give a redline that accepts to the new one and rejects to the old."""

import io

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from PIL import Image

from apostil.pipelines import formats
from apostil.pipelines.formats.docx import redline
from apostil.pipelines.formats.protocol import Unwritable
from tests.pipelines.formats.docx import build as b
from tests.pipelines.formats.docx.edited import lines, settled
from tests.pipelines.formats.docx.readback import attribute, comments, files, name, roots
from tests.pipelines.formats.docx.shown import shown
from tests.pipelines.formats.docx.test_places import everywhere, notes
from tests.support.needs import libreoffice
from tests.support.open_xml_sdk import complaints

BOLD, CENTRED = "<w:b/>", '<w:jc w:val="center"/>'
WIDE = '<w:pgSz w:w="16838" w:h="11906"/>'
LIST = b.clauses() + b.instance()
FEES = "The Customer shall pay all fees within thirty days of the invoice."
LAW = "This agreement is governed by the laws of England and Wales."
TERM = "Either party may end this agreement on six months of notice."
_MARKS = {"ins": "[+{}]", "del": "[-{}]", "moveTo": "[>{}]", "moveFrom": "[<{}]"}


def written(old, new):
    return redline(formats.read(old), formats.read(new), "Reviewer")


def compared(old, new):
    """Returns the redline, after checking that it leads from one version to the other."""
    data = written(old, new).data
    assert shown(settled(data, accept=True)) == shown(new)
    assert shown(settled(data, accept=False)) == shown(old)
    return data


def marked(data):
    """Each paragraph that has a revision of its words or its mark, as `kept[-gone][+new]`."""
    paragraphs = (p for root in roots(data, {"document", "footnotes", "hdr"}) for p in root.iter("{*}p"))
    texts = (_marked(p) for p in paragraphs if next(p.iterancestors("{*}Fallback"), None) is None)
    return [text for text in texts if "[" in text]


def _marked(element):
    if name(element) in {"t", "delText"}:
        return element.text or ""
    if name(element) == "txbxContent":
        return ""
    text = "".join(map(_marked, sorted(element, key=lambda child: name(child) == "pPr")))
    if name(element) not in _MARKS or (len(element) == 1 and not len(element[0])):  # an empty run
        return text
    return _MARKS[name(element)].format(text if len(element) else "¶")


def revisions(data):
    return [(one.kind, one.subject) for one in formats.read(data).revisions]


def equation(text):
    return f"<m:oMath><m:f><m:num><m:r><m:t>{text}</m:t></m:r></m:num><m:den/></m:f></m:oMath>"


def address(target, text):
    return b.field(f'HYPERLINK "{target}"', text)


def long_field(*entries):
    begin, _, end = b.field("TOC \\o", "|").partition(b.run("|"))
    return b.p(begin, entries[0]) + "".join(map(b.p, entries[1:])) + b.p(end)


CASES = {
    "a whole word": (b.p("Pay in 130 days."), b.p("Pay in 30 days."), ["Pay in [-130][+30] days."]),
    "however runs are cut": (
        b.p("Pay th", "irty", b.run(" now")),
        b.p("Pa", "y sixty now"),
        ["Pay [-thirty][+sixty] now"],
    ),
    "a rewritten sentence": (
        b.p(f"{LAW} The buyer bears the risk of a loss in transit."),
        b.p(f"{LAW} The seller insures the goods of a shipment in full."),
        [
            f"{LAW} The [-buyer bears the risk of a loss in transit]"
            "[+seller insures the goods of a shipment in full]."
        ],
    ),
    "a new clause": (
        b.item(FEES) + b.item(LAW),
        b.item(FEES) + b.item(TERM) + b.item(LAW),
        [f"[+{TERM}][+¶]"],
    ),
    "a last clause": (b.p(FEES), b.p(FEES) + b.item(TERM), [f"{FEES}[+¶]", f"[+{TERM}]"]),
    "a split": (b.p(f"{FEES} {LAW}"), b.p(FEES) + b.p(LAW), [f"{FEES}[- ][+¶]"]),
    "a move": (
        b.p(FEES) + b.p(LAW) + b.p(TERM) + b.p("End"),
        b.p(LAW) + b.p(TERM) + b.p(FEES.replace("thirty", "sixty")) + b.p("End"),
        [
            "[<The Customer shall pay all fees within ][-thirty][< days of the invoice.][<¶]",
            "[>The Customer shall pay all fees within ][+sixty][> days of the invoice.][>¶]",
        ],
    ),
    "a move with a content control": (
        b.p(b.control(FEES)) + b.p(LAW) + b.p(TERM) + b.p("End"),
        b.p(LAW) + b.p(TERM) + b.p(b.control(FEES)) + b.p("End"),
        [f"[<{FEES}][<¶]", f"[>{FEES}][>¶]"],
    ),
    "a cross-reference": (
        b.p("See ", b.field("REF _Ref1", "5.2"), " and ", b.field("REF _Ref2", "7")),
        b.p("See ", b.field("REF _Ref8", "5.3"), " and ", b.field("REF _Ref9", "7")),
        ["See [-5.2][+5.3] and 7"],
    ),
    "another field": (
        b.p("On ", b.field("CREATEDATE", "1 May")),
        b.p("On ", b.field("DATE", "1 May")),
        ["On [-1 May][+1 May]"],
    ),
    "a link's words": (
        b.p(b.link("old price list")),
        b.p(b.link("new price list")),
        ["[-old][+new] price list"],
    ),
    "a link's address": (
        b.p(address("https://a.example", "terms")),
        b.p(address("https://b.example", "terms")),
        ["[-terms][+terms]"],
    ),
    "a table of contents": (
        long_field("Fees due", "Law"),
        long_field("Fees due", "Term", "Law"),
        ["[+Term][+¶]"],
    ),
    "an equation": (b.p("So ", equation("a")), b.p("So ", equation("b")), ["So [-¶][-a][+¶][+b]"]),
    "a content control": (b.p("By ", b.control("Ann")), b.p("By ", b.control("Bob")), ["By [-Ann][+Bob]"]),
    "a text box": (
        b.p(b.text_box(b.p("First draft"))),
        b.p(b.text_box(b.p("Final draft"))),
        ["[-First][+Final] draft"],
    ),
    "one of two text boxes": (
        b.p(b.text_box(b.p("One")), b.text_box(b.p("Two"))),
        b.p(b.text_box(b.p("Two"))),
        ["[-]", "[-One][-¶]"],
    ),
    "a row and a cell": (
        b.table(b.row("Item", "Price"), b.row("Support", "100"), b.row("Hosting", "70")) + b.p(),
        b.table(b.row("Item", "Price"), b.row("Hosting", "75")) + b.p(),
        ["[-Support][-¶]", "[-100][-¶]", "[-70][+75]"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_only_what_differs_is_marked(case):
    old, new, expected = CASES[case]
    old, new = (b.word(body, numbering=LIST) for body in (old, new))
    assert marked(compared(old, new)) == expected
    compared(new, old)


def test_a_file_compared_with_itself_is_left_as_it_is():
    data = settled(everywhere(), accept=True)
    assert written(data, data) == (data, [])


def test_what_word_changes_by_itself_is_no_difference():
    def version(number, heading, page, language):
        return b.word(
            b.styled("Fees", heading),
            b.item(b.run(FEES, f'<w:lang w:val="{language}"/>'), number=number),
            b.p("Page ", b.field("PAGE", page)),
            numbering=b.clauses() + b.instance(number),
            styles=b.style(heading, "").replace(f'w:val="{heading}"', 'w:val="heading 1"'),
        )

    new = version(7, "berschrift1", "9", "de-DE")
    assert written(version(1, "Heading1", "2", "en-GB"), new).data == new


def test_formatting_that_repeats_a_style_or_a_default_is_no_difference():
    listed = '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>'
    styles = b.style("Clause", f"<w:pPr>{listed}{CENTRED}</w:pPr><w:rPr>{BOLD}</w:rPr>")

    def version(paragraph, run):
        clause = b.p(b.run(FEES, run), properties=f'<w:pStyle w:val="Clause"/>{paragraph}')
        return b.word(clause, styles=styles, numbering=LIST)

    old = version("", '<w:u w:color="0000FF"/>')
    new = version(
        f'{listed}<w:spacing w:before="0"/>{CENTRED}', f'{BOLD}<w:i w:val="false"/><w:rtl w:val="0"/>'
    )
    assert written(old, new).data == new
    plain = version('<w:numPr><w:numId w:val="0"/></w:numPr>', '<w:b w:val="0"/>')
    assert sorted(revisions(compared(version("", ""), plain))) == [
        ("formatted", "paragraph"),
        ("formatted", "text"),
    ]


def test_formatting_is_tracked_and_the_words_stay():
    def version(run, paragraph, cell, section, style):
        return b.word(
            b.p("Pay ", b.run("now", run), properties=f'<w:pStyle w:val="Clause"/>{paragraph}'),
            b.table(b.row(b.cell(b.p("Net"), properties=cell))),
            b.p(),
            b.section(extra=section),
            styles=b.style("Clause", f"<w:rPr>{style}</w:rPr>"),
        )

    data = compared(version("", "", "", "", ""), version(BOLD, CENTRED, "<w:noWrap/>", WIDE, "<w:i/>"))
    assert sorted(revisions(data)) == [
        ("formatted", x) for x in ("cell", "paragraph", "section", "style", "text")
    ]


def test_a_new_column_is_a_cell_in_each_row():
    old, new = (
        [b.row(*(one for one in row if kept or one not in "Q7")) for row in ("AQB", "173")] for kept in (0, 1)
    )
    data = compared(b.word(b.table(*old), b.p()), b.word(b.table(*new), b.p()))
    assert marked(data) == ["[+Q][+¶]", "[+7][+¶]"]
    assert revisions(data).count(("inserted", "cell")) == 2


def test_notes_come_go_and_change_and_stand_in_their_order():
    old = b.word(
        b.p(FEES, b.reference("footnote", 1)),
        b.p(LAW, b.reference("footnote", 2)),
        footnotes=notes("footnote", "Net of tax", "See the first act"),
    )
    new = b.word(
        b.p(FEES), b.p(LAW, b.reference("footnote", 1)), footnotes=notes("footnote", "See the second act")
    )
    first, second = marked(compared(old, new))[1:]
    assert "Net of tax" in first
    assert "[-first][+second]" in second
    compared(new, old)
    assert complaints(compared(old, b.word(b.p(FEES), b.p(LAW))), "docx") == []


def test_headers_are_compared_by_the_pages_that_show_them():
    def version(first, second, **parts):
        return b.word(b.p(FEES, properties=b.section(*first)), b.p(LAW), b.section(*second), **parts)

    apart = version(["header1"], ["header2"], header1=b.p("Draft one"), header2=b.p("Annex one"))
    shared = version(["header2"], [], header2=b.p("Draft one"))
    assert marked(compared(apart, shared)) == ["[-Annex][+Draft] one"]
    for old, new in ((shared, apart), (apart, version([], [])), (version([], []), apart)):
        compared(old, new)


def test_a_deleted_clause_brings_its_style_and_list_along():
    legal = b.abstract(b.level(0, "upperRoman", "Article %1")) + b.instance()
    clause = b.p(TERM, properties='<w:pStyle w:val="Article"/>')
    style = b.style("Article", '<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>')
    old = b.word(clause, b.p(FEES), styles=style, numbering=legal)
    for new in (b.word(b.item(FEES), numbering=LIST), b.word(b.p(FEES))):
        assert lines(settled(compared(old, new), accept=False)) == [f"Article I {TERM}", FEES]


def test_a_deleted_cross_reference_keeps_its_target():
    target = b.p('<w:bookmarkStart w:id="1" w:name="_Ref5"/>', FEES, '<w:bookmarkEnd w:id="1"/>')
    old = b.word(target, b.p("See ", b.field("REF _Ref5 \\h \\r", "1.1")), b.p(LAW))
    (bookmark,) = roots(compared(old, b.word(b.p(FEES), b.p(LAW))))[0].iter("{*}bookmarkStart")
    assert (attribute(bookmark, "name"), "".join(bookmark.getparent().itertext())) == ("_Ref5", FEES)


def pictured(*colours):
    document = docx.Document()
    for colour in colours:
        Image.new("RGB", (9, 9), colour).save(picture := io.BytesIO(), "PNG")
        document.add_paragraph("Plan: ").add_run().add_picture(picture)
    document.save(data := io.BytesIO())
    return data.getvalue()


def test_a_picture_is_told_by_its_content_and_comes_along():
    data = compared(pictured("red", "green"), pictured("blue", "green"))
    assert revisions(data) == [("deleted", "text"), ("inserted", "text")]
    assert len({content for path, content in files(data).items() if path.endswith(".png")}) == 3
    assert len({one.get("id") for one in roots(data)[0].iter("{*}docPr")}) == 3


def test_the_new_versions_comments_stay_and_the_old_ones_do_not_come():
    old = b.word(b.p(b.commented(0, TERM)), b.p(FEES), comments=b.comment(0, "Old"))
    new = b.word(b.p(b.commented(0, FEES)), comments=b.comment(0, "New"))
    assert comments(compared(old, new)) == [("New", FEES)]


def test_what_cannot_be_tracked_is_said():
    small = '<w:docDefaults><w:rPrDefault><w:rPr><w:sz w:val="8"/></w:rPr></w:rPrDefault></w:docDefaults>'
    new = b.word(b.p(LAW), styles=small, settings='<w:documentProtection w:edit="readOnly"/>')
    default, protected = written(b.word(b.p(FEES)), new).warnings
    assert "default font" in default
    assert "protected" in protected
    with pytest.raises(Unwritable, match="import different content"):
        written(b.word('<w:altChunk r:id="aFChunk1"/>', b.p(), aFChunk1=b"<p>Old</p>"), new)


def test_the_open_xml_sdk_accepts_every_kind_of_revision():
    full = settled(everywhere(), accept=True)
    old, new = (
        b.word(*(case[side] + b.p(key) for key, case in CASES.items()), numbering=LIST) for side in (0, 1)
    )
    for pair in ((full, new), (new, full), (old, new)):
        data = compared(*pair)
        assert complaints(data, "docx") == []
        keys = [
            attribute(x, "id")
            for root in roots(data)
            for x in root.iter()
            if attribute(x, "author") == "Reviewer"
        ]
        assert len(keys) == len(set(keys))


def test_libreoffice_shows_the_redline(tmp_path):
    (tmp_path / "redline.docx").write_bytes(
        compared(b.word(b.p(FEES)), b.word(b.p(FEES.replace("thirty", "ten"))))
    )
    root = etree.fromstring(libreoffice(tmp_path / "redline.docx", "fodt"))
    assert [name(one) for one in root.iterfind(".//{*}changed-region/*")] == ["deletion", "insertion"]


# A document is drawn as a tree of lists and tuples, so that a second version can be made by editing it.
WORDS = st.sampled_from([FEES, LAW, TERM, "fees ", "the ", "30", ". ", "\t"])
INLINE = {
    "plain": b.run,
    "bold": lambda text: b.run(text, BOLD),
    "link": b.link,
    "control": b.control,
    "reference": lambda text: b.field("REF a", text),
    "field": lambda text: b.field("TITLE", text),
    "box": lambda text: b.text_box(b.p(text)),
    "equation": equation,
    "note": None,
}
PIECES = st.tuples(st.sampled_from(["plain"] * 6 + [*INLINE]), WORDS)
FORMATS = ["", "", CENTRED, '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>', "section"]
PARAGRAPHS = st.tuples(st.just("p"), st.lists(PIECES, max_size=4), st.sampled_from(FORMATS))
CELLS = st.lists(PARAGRAPHS, min_size=1, max_size=2)
TABLES = st.tuples(
    st.just("table"), st.lists(st.lists(CELLS, min_size=1, max_size=3), min_size=1, max_size=3)
)
BLOCKS = PARAGRAPHS | PARAGRAPHS | TABLES | st.tuples(st.just("control"), CELLS)


def built(body, header):
    said = []

    def inline(kind, text, place):
        # A cross-reference that reads the same as typed words is no difference, so each has a sign.
        text = f"§{text}§" if kind == "reference" else text
        if kind != "note" or place == "header":
            return (INLINE[kind] or b.run)(text)
        said.append(text)
        return b.reference("footnote", len(said))

    def blocks(own, place):
        return "".join(block(*one, place=place) for one in own)

    def block(kind, content, form="", *, place):
        if kind == "table":
            rows = (b.row(*(b.cell(blocks(cell, "cell")) for cell in row)) for row in content)
            return b.table(*rows).replace("<w:gridCol/>", "") + b.p()
        if kind == "control":
            return b.control(blocks(content, "control"))
        form = form.replace("section", b.section(extra=WIDE) if place == "body" else "")
        return b.p(*(inline(*piece, place) for piece in content), properties=form)

    content = blocks(body, "body") + block("p", [("plain", "End")], place="body") * (
        not body or body[-1][0] != "p" or body[-1][2] == "section"
    )
    parts = {"footnotes": notes("footnote", *said)} if said else {}
    return b.word(content, b.section("header1"), numbering=LIST, header1=blocks(header, "header"), **parts)


def edited(draw, blocks):
    """Returns the blocks with some deleted, moved, split, joined or changed inside, and some new ones."""
    found = []
    for block in blocks:
        action = draw(
            st.sampled_from(["keep", "keep", "change", "change", "delete", "add", "move", "cut", "join"])
        )
        if action == "change" and block[0] == "table":
            rows = [
                [edited_cell(draw, cell) for cell in row[draw(st.booleans()) and len(row) > 1 :]]
                for row in block[1]
            ]
            found.append(("table", rows[draw(st.booleans()) and len(rows) > 1 :]))
        elif action == "change" and block[0] == "control":
            found.append(("control", edited_cell(draw, block[1])))
        elif action in {"change", "cut"} and block[0] == "p":
            at, form = draw(st.integers(0, len(block[1]))), draw(st.sampled_from([block[2], *FORMATS]))
            before, after = block[1][:at], block[1][at:]
            changed = [*before, *draw(st.lists(PIECES, max_size=2)), *after[draw(st.booleans()) :]]
            found += (
                [("p", before, form), ("p", after, block[2])] if action == "cut" else [("p", changed, form)]
            )
        elif action == "join" and found and found[-1][0] == "p" == block[0]:
            found.append(("p", found.pop()[1] + block[1], block[2]))
        elif action == "move":
            found.insert(0, block)
        elif action != "delete":
            found += [block, draw(PARAGRAPHS)] if action == "add" else [block]
    return found


def edited_cell(draw, paragraphs):
    return edited(draw, paragraphs) or [draw(PARAGRAPHS)]


@settings(max_examples=100)
@given(st.lists(BLOCKS, max_size=6), CELLS, st.data())
def test_any_edits_give_a_redline_that_accepts_to_the_new_and_rejects_to_the_old(body, header, data):
    old, new = built(body, header), built(edited(data.draw, body), edited_cell(data.draw, header))
    compared(old, new)
    compared(new, old)
    assert written(old, old).data == old
