"""Inserting, deleting and splitting paragraphs and rows, tracked and direct."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from apostil.pipelines import formats
from apostil.pipelines.document.changes import Delete, Insert, Run
from apostil.pipelines.document.comment_text import NewComment
from tests.pipelines.formats.docx import build as b
from tests.pipelines.formats.docx.edited import (
    changed,
    insert,
    insert_row,
    lines,
    replacement,
    settled,
    structure,
)
from tests.pipelines.formats.docx.readback import comments, files, name, roots, tracked
from tests.pipelines.formats.docx.test_places import everywhere
from tests.support.needs import libreoffice
from tests.support.open_xml_sdk import complaints

WHY = NewComment("Why")
LIST = b.clauses() + b.instance()
MERGE, MERGED = '<w:vMerge w:val="restart"/>', "<w:vMerge/>"


def numbered(*body, **parts):
    return b.word(*body, numbering=LIST, **parts)


def made(original, *changes):
    """Returns the file with direct changes, and checks that tracked ones come to that or to nothing."""
    redline, direct = changed(original, *changes), changed(original, *changes, track=False)
    assert {outcome.kind for outcome in redline.outcomes} == {"tracked"}
    assert {outcome.kind for outcome in direct.outcomes} == {"changed"}
    assert structure(settled(redline.data, accept=False, author="Reviewer")) == structure(original)
    assert structure(settled(redline.data, accept=True, author="Reviewer")) == structure(direct.data)
    assert not [
        xml for xml in (*files(redline.data).values(), *files(direct.data).values()) if b"apostil" in xml
    ]
    return direct.data


CLAUSES = numbered(b.item("Fees"), b.item("Pay", 1), b.item("Late", 1), b.item("Term"))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([insert(1, "A", "B")], ["1. Fees", "1.1 Pay", "1.2 A", "1.3 B", "1.4 Late", "2. Term"]),
        ([insert(0, "A", before=True)], ["1. A", "2. Fees", "2.1 Pay", "2.2 Late", "3. Term"]),
        (
            [insert(3, "A"), insert(3, "B", like=1)],
            ["1. Fees", "1.1 Pay", "1.2 Late", "2. Term", "3. A", "3.1 B"],
        ),
        ([Delete(1, 1)], ["1. Fees", "1.1 Late", "2. Term"]),
        ([Delete(3, 3)], ["1. Fees", "1.1 Pay", "1.2 Late"]),
        ([Delete(3, 3), Delete(2, 2)], ["1. Fees", "1.1 Pay"]),
        ([Delete(3, 3), insert(3, "A")], ["1. Fees", "1.1 Pay", "1.2 Late", "2. A"]),
        ([Delete(3, 3), insert(3, "A", before=True, like=2)], ["1. Fees", "1.1 Pay", "1.2 Late", "1.3 A"]),
        ([Delete(0, 3)], [""]),
    ],
)
def test_clauses_are_inserted_and_deleted_with_their_numbers(changes, expected):
    assert lines(made(CLAUSES, *changes)) == expected


def test_the_last_mark_of_a_story_or_cell_is_never_tracked():
    data = b.word(b.table(b.row(b.cell(b.p("a"), b.p("b")), "c")), b.p("d"), b.p("e"))
    (root,) = roots(changed(data, Delete(1, 1), insert(2, "x"), Delete(4, 4)).data)
    last = root.xpath("//w:p[not(following-sibling::w:p)]/w:pPr/w:rPr/*", namespaces={"w": b.W})
    assert last == []


@pytest.mark.parametrize(
    ("spans", "text", "expected"),
    [
        ([(1, 0, 3)], "Pay\nNew", ["1. Fees", "1.1 Pay", "1.2 New", "1.3 Late", "2. Term"]),
        ([(1, 0, 3)], "New\nPay", ["1. Fees", "1.1 New", "1.2 Pay", "1.3 Late", "2. Term"]),
        ([(3, 0, 4)], "A\nB\nC", ["1. Fees", "1.1 Pay", "1.2 Late", "2. A", "3. B", "4. C"]),
        ([(0, 0, 4), (1, 0, 3)], "Fees", ["1. Fees", "1.1 Late", "2. Term"]),
        ([(0, 0, 4), (1, 0, 3)], "Pay", ["1.1 Pay", "1.2 Late", "2. Term"]),
        ([(2, 0, 4), (3, 0, 4)], "Late or Term", ["1. Fees", "1.1 Pay", "1.2 Late or Term"]),
    ],
)
def test_a_replacement_makes_and_joins_real_paragraphs(spans, text, expected):
    assert lines(made(CLAUSES, replacement(formats.read(CLAUSES), spans, text))) == expected


def test_a_paragraph_is_split_inside_a_link_and_anothers_insertion():
    data = b.word(b.p(b.link("one two"), b.inserted(" three four")))
    document = formats.read(data)
    splits = [
        replacement(document, [(0, 0, 7)], "one\ntwo"),
        replacement(document, [(0, 8, 18)], "three\nfour"),
    ]
    assert lines(made(data, *splits)) == ["one", "two three", "four"]


def test_a_new_last_line_leaves_the_note_and_link_with_the_old_one():
    data = b.word(
        b.p("See ", b.link("this"), b.reference("footnote", 1)), footnotes=b.note("footnote", 1, b.p("n"))
    )
    copy = made(data, replacement(formats.read(data), [(0, 4, 8)], "this\nMore"))
    assert lines(copy) == ["See this", "1 n", "More"]
    assert len(roots(copy)[0].findall(".//{*}hyperlink")) == 1


def test_a_new_line_among_line_breaks_is_a_line_break():
    data = b.word(b.p("1 Main St", "<w:r><w:br/></w:r>", "Leeds"))
    assert lines(made(data, replacement(formats.read(data), [(0, 0, 15)], "1 Main St\nLeeds\nUK"))) == [
        "1 Main St\nLeeds\nUK"
    ]


def test_new_text_is_set_like_its_neighbours_plain_text():
    size = '<w:sz w:val="20"/>'
    data = b.word(b.p(b.run("A long defined term", "<w:b/>" + size), b.run(" is", size)), b.p())
    runs = (Run("Term", bold=True), Run(" means "), Run("this", italic=True))
    new = roots(made(data, Insert(0, paragraphs=(runs,))))[0].findall(".//{*}p")[1]
    assert [[name(one) for one in run[0]] for run in new.iter("{*}r")] == [
        ["b", "bCs", "sz"],
        ["sz"],
        ["i", "iCs", "sz"],
    ]


def test_a_section_break_stays_after_the_last_paragraph_of_its_section():
    data = b.word(b.p("a"), b.p("b", properties=b.section()), b.p("c"), b.section())
    for change, last in ((insert(1, "x"), "x"), (Delete(1, 1), "a")):
        (ending,) = roots(made(data, change))[0].xpath("//w:p[w:pPr/w:sectPr]", namespaces={"w": b.W})
        assert "".join(ending.itertext()) == last


def test_a_deleted_paragraph_takes_all_that_it_holds():
    equation = "<m:oMath><m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den/></m:f></m:oMath>"
    bookmark = '<w:bookmarkStart w:id="1" w:name="a"/>', '<w:bookmarkEnd w:id="1"/>'
    held = b.link("link"), b.field("REF a", "4"), b.control("name"), b.inserted("new"), b.text_box(b.p("box"))
    data = b.word(
        b.p(bookmark[0], *held, equation, b.reference("footnote", 1), b.run("x", "<w:vanish/>"), bookmark[1]),
        b.control(b.p("Alone")),
        b.p("Next"),
        footnotes=b.note("footnote", 1, b.p("note")),
    )
    assert lines(changed(data, Delete(0, 4)).data) == ["Next"]
    assert structure(changed(data, Delete(0, 4), track=False).data) == structure(
        b.word(b.p("Next"), footnotes="")
    )


def test_a_simple_field_is_deleted_as_a_field():
    data = b.word(b.p(f'<w:fldSimple w:instr=" PAGE ">{b.run("4")}</w:fldSimple>'), b.p("Next"))
    assert structure(settled(changed(data, Delete(0, 0)).data, accept=False)) == structure(
        b.word(b.p(b.field("PAGE", "4")), b.p("Next"))
    )


def test_a_note_keeps_its_mark_and_two_tables_stay_apart():
    note = b.note("footnote", 1, b.p("<w:r><w:footnoteRef/></w:r>", "one"), b.p("two"))
    data = b.word(
        b.table(b.row("a")), b.p("b"), b.table(b.row("c")), b.p(b.reference("footnote", 1)), footnotes=note
    )
    body, notes = roots(made(data, Delete(1, 1), Delete(4, 4)))
    assert [name(block) for block in body[0]] == ["tbl", "p", "tbl", "p"]
    assert [name(node) for node in notes.iterfind(".//{*}r/*")] == ["footnoteRef", "t"]


TABLE = b.word(
    b.p("Before"),
    b.table(
        b.row(b.cell(b.p(b.run("Item", "<w:b/>"))), "Price", properties="<w:tblHeader/>"),
        b.row(b.cell(b.p("Support"), properties=MERGE), "10"),
        b.row(b.cell(b.p(), properties=MERGED), "20"),
    ),
    b.p("After"),
)


def rows(data):
    return [["".join(cell.itertext()) for cell in row.iter("{*}tc")] for row in roots(data)[0].iter("{*}tr")]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (insert_row(5, "A"), [["Item", "Price"], ["Support", "10"], ["", "20"], ["A", ""]]),
        (insert_row(4, "", "15"), [["Item", "Price"], ["Support", "10"], ["", "15"], ["", "20"]]),
        (Delete(5, 5, rows=True), [["Item", "Price"], ["Support", "10"]]),
        (Delete(4, 5, rows=True), [["Item", "Price"]]),
        (Delete(4, 4), [["Item", "Price"], ["Support", ""], ["", "20"]]),
        (Delete(0, 5), []),
    ],
)
def test_rows_are_inserted_and_deleted(change, expected):
    assert rows(made(TABLE, change)) == expected


def test_a_new_row_goes_on_with_a_merged_cell_and_is_no_header():
    copy = formats.read(made(TABLE, insert_row(1, "A", "1"), insert_row(4, "", "15")))
    assert [block.cell.rows for block in copy.blocks if block.text in {"A", "Support"}] == [1, 3]
    assert copy.tables[0].header_rows == 1
    assert files(copy.source.package.data)["word/document.xml"].count(b"<w:b/>") == 1


TOC_BEGIN, TOC_END = b.field("TOC", "@").split(b.run("@"))
LOCKED = '<w:lock w:val="sdtLocked"/>'


@pytest.mark.parametrize(
    ("data", "change", "reason"),
    [
        (TABLE, insert_row(4, "a", "b", "c"), "has 2 cells"),
        (TABLE, insert_row(4, "a"), "inside a merged cell"),
        (TABLE, Delete(3, 3, rows=True), "merged cell"),
        (b.word(b.p(TOC_BEGIN, "a"), b.p("b", TOC_END)), Delete(0, 0), "field"),
        (b.word(b.p(TOC_BEGIN, "a"), b.p("b", TOC_END)), insert(0, "x"), "field"),
        (b.word(b.control(b.p("a"), properties="<w:text/>")), insert(0, "x"), "content control"),
        (b.word(b.p(b.control("a", properties=LOCKED))), Delete(0, 0), "locked"),
        (b.word(b.p("a", b.run("b", "<w:vanish/>"))), Delete(1, 1), "hidden text"),
        (b.word(b.p("a"), settings='<w:documentProtection w:edit="readOnly"/>'), Delete(0, 0), "protected"),
        (b.word(b.p("a"), settings='<w:documentProtection w:edit="forms"/>'), insert(0, "x"), "protected"),
    ],
)
def test_what_cannot_be_made_exactly_is_refused(data, change, reason):
    copy = changed(data, change)
    assert (copy.outcomes[0].kind, reason in copy.outcomes[0].reason, copy.data) == ("refused", True, data)


def test_forced_tracking_allows_no_direct_change():
    data = b.word(b.p("a"), settings='<w:documentProtection w:edit="trackedChanges"/>')
    assert [changed(data, insert(0, "x"), track=track).outcomes[0].kind for track in (True, False)] == [
        "tracked",
        "refused",
    ]


def test_both_copies_of_a_text_box_and_every_header_with_the_line_are_changed():
    data = b.word(
        b.p(b.text_box(b.p("old box"), b.p("gone")), properties=b.section("header1")),
        b.section("header2"),
        header1=b.p("old head"),
        header2=b.p("Annex") + b.p("old head"),
    )
    document = formats.read(data)
    changes = [replacement(document, [(block, 0, 3)], "new") for block in (1, 3)]
    copy = made(data, *changes, Delete(2, 2), insert(3, "more"))
    texts = ["".join(root.itertext()) for root in roots(copy, {"document", "hdr"})]
    assert texts == ["new box" * 2, "new headmore", "Annexnew headmore"]
    assert tracked(changed(data, changes[0]).data, "ins") == ["new", "new"]


@pytest.mark.parametrize("track", [True, False])
@pytest.mark.parametrize(
    ("change", "words"),
    [
        (insert(0, "A", "B", comment=WHY), "AB"),
        (insert_row(5, "", "30", comment=WHY), "30"),
        (Delete(0, 0, comment=WHY), "Before"),
        (Delete(6, 6, comment=WHY), "After"),
        (Delete(1, 2, rows=True, comment=WHY), "Item"),
    ],
)
def test_a_comment_is_on_its_edit_and_outlasts_it(change, words, track):
    gone = isinstance(change, Delete) and not track
    assert comments(changed(TABLE, change, track=track).data) == [("Why", "" if gone else words)]


@pytest.mark.parametrize("track", [True, False])
@pytest.mark.parametrize("kind", ["insert", "delete", "split"])
def test_the_open_xml_sdk_accepts_edits_in_every_kind_of_place(kind, track):
    document = formats.read(everywhere())
    changes = [
        {
            "insert": insert_row(n, "x", comment=WHY) if x.cell else insert(n, "x", "y", comment=WHY),
            "delete": Delete(n, n, comment=WHY),
            "split": replacement(document, [(n, 0, len(x.text))], "one\ntwo", comment=WHY),
        }[kind]
        for n, x in enumerate(document.blocks)
        if not x.hidden
    ]
    copy = changed(everywhere(), *changes, track=track)
    assert sum(outcome.kind in {"tracked", "changed"} for outcome in copy.outcomes) > len(changes) / 2
    assert complaints(copy.data, "docx") == []


def test_libreoffice_shows_new_and_deleted_clauses(tmp_path):
    (tmp_path / "copy.docx").write_bytes(changed(CLAUSES, insert(1, "New"), Delete(2, 2)).data)
    root = etree.fromstring(libreoffice(tmp_path / "copy.docx", "fodt"))
    assert sorted(name(change) for change in root.iterfind(".//{*}changed-region/*")) == [
        "deletion",
        "insertion",
    ]


WRAPPERS = [
    b.run,
    b.link,
    b.inserted,
    lambda text: b.run(text, "<w:b/>"),
    lambda text: b.deleted("x") + b.run(text),
]
FORMATS = ["", "<w:keepNext/>", '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>']
PARAGRAPHS = st.lists(st.tuples(st.sampled_from(WRAPPERS), st.sampled_from(FORMATS)), min_size=1, max_size=4)
ACTIONS = [
    "",
    "delete",
    "replace",
    "split",
    "join",
    "before",
    "after",
    "delete after",
    "before replace after",
]


def containers(body, cell, box, note, header):
    return numbered(
        b.table(b.row(b.cell(cell))),
        b.p("Host", b.text_box(box), b.reference("footnote", 1)),
        body,
        b.section("header1"),
        footnotes=b.note("footnote", 1, b.p("Note") + note),
        header1=header,
    )


@settings(max_examples=150)
@given(st.lists(PARAGRAPHS, min_size=5, max_size=5), st.data())
def test_any_mix_of_edits_rejects_to_the_original_and_accepts_to_the_direct_edit(groups, data):
    texts = [[f"g{g}p{n} word" for n in range(len(group))] for g, group in enumerate(groups)]
    original = containers(
        *(
            "".join(b.p(wrap(text), properties=form) for text, (wrap, form) in zip(own, group, strict=True))
            for own, group in zip(texts, groups, strict=True)
        )
    )
    document = formats.read(original)
    blocks = {block.text: n for n, block in enumerate(document.blocks)}
    changes, expected = [], {}
    for own in texts:
        joined = None
        for text, following in zip(own, [*own[1:], None], strict=True):
            block, actions = blocks[text], data.draw(st.sampled_from(ACTIONS)).split()
            shown = expected[text] = [text]
            if text == joined:
                shown.clear()
            elif "join" in actions and following:
                joined, shown[0] = following, f"{text} & {following}"
                changes.append(replacement(document, [(block, 0, 9), (block + 1, 0, 9)], shown[0]))
            else:
                changes += _edits(document, block, actions, shown)
    result = made(original, *changes) if changes else original
    wanted = [line for block in document.blocks for line in expected.get(block.text, [block.text])]
    assert [block.text for block in formats.read(result).blocks if block.text] == wanted


def _edits(document, block, actions, shown):
    """Yields the changes for the actions, and changes `shown` to what the paragraph then reads."""
    text = shown[0]
    if "delete" in actions:
        shown.clear()
        yield Delete(block, block)
    if "replace" in actions or "split" in actions:
        shown[:] = text.split() if "split" in actions else [text.replace("word", "term")]
        yield replacement(document, [(block, 0, len(text))], "\n".join(shown))
    if "before" in actions:
        shown.insert(0, f"before {text}")
        yield insert(block, shown[0], before=True)
    if "after" in actions:
        shown.append(f"after {text}")
        yield insert(block, shown[-1])
