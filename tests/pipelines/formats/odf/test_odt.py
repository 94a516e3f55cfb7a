import pytest

from apostil.pipelines import formats
from apostil.pipelines.document import Cell, Table
from tests.pipelines.formats.odf import build
from tests.pipelines.formats.odf.build import cell, h, listed, master, odt, p, row, sheet, span
from tests.pipelines.formats.odf.copies import texts

CLAUSES = 'text:style-name="Clauses"'


def labels(body):
    return [block.label for block in formats.read(odt(body)).blocks]


def test_every_story_is_read_and_located():
    document = formats.read(build.rich_odt())
    found = {block.text: block for block in document.blocks}
    assert {
        text: (found[text].story, found[text].location) for text in found if found[text].story != "body"
    } == {
        "Calendar days.": ("footnote", "footnote 1"),
        "Sign here": ("text box", found["Signatures"].location),
        "Stamp": ("text box", found["Signatures"].location),
        "Confidential": ("header", "header"),
        "Version 2": ("footer", "footer"),
    }
    assert [block.text for block in document.blocks if block.hidden] == ["Ask first.", "Fallback position"]
    assert [(c.author, c.location, document.words(c.spans)) for c in document.comments] == [
        ("Finance", "clause 18.2", "by transfer")
    ]
    assert found["1,200"].location == "table 1, row 2"
    assert found["without set-off."].location == "clause 18.2(b)"
    assert found["Scope"].heading == 2
    assert {"The Supplier follows clause 18 and the policy.", "The Customer pays by transfer:"} <= set(found)


def test_numbers_go_on_after_a_table():
    shown = [block.label for block in formats.read(build.rich_odt()).blocks if block.label]
    assert shown == ["Part I", "I.1", "18.", "18.1", "18.2", "(a)", "(b)", "•"]


def test_a_list_starts_again_unless_it_continues():
    two = listed(p("a"), p("b"), attributes=CLAUSES)
    going_on = listed(p("c"), attributes=f'{CLAUSES} text:continue-numbering="true"')
    assert labels(two + two + going_on) == ["18.", "19.", "18.", "19.", "20."]


def test_only_the_first_paragraph_of_an_item_is_numbered():
    items = (
        f"<text:list-header>{p('a')}</text:list-header>"
        f'<text:list-item text:start-value="4">{p("b")}{p("c")}</text:list-item>'
        f"<text:list-item>{p('')}</text:list-item><text:list-item>{p('d')}</text:list-item>"
    )
    assert labels(f"<text:list {CLAUSES}>{items}</text:list>") == ["", "4.", "", "5.", "6."]


def test_a_heading_can_leave_the_outline():
    plain = '<text:h text:style-name="Plain" text:outline-level="1">b</text:h>'
    assert labels(h("a") + plain + h("c") + h("d", 2)) == ["Part I", "", "Part II", "II.1"]


@pytest.mark.parametrize(("sync", "label"), [("false", "ab"), ("true", "bb")])
def test_letters_after_z(sync, label):
    level = (
        f'<text:list-level-style-number text:level="1" style:num-format="a" style:num-letter-sync="{sync}"/>'
    )
    styles = f'<text:list-style style:name="Clauses">{level}</text:list-style>'
    assert (
        formats.read(odt(listed(*[p("x")] * 28, attributes=CLAUSES), styles=styles)).blocks[-1].label == label
    )


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("\n  a \t\n b\n", "a b"),
        (f"a {span(' b ')} c", "a b c"),
        ('<text:s/>a <text:s text:c="2"/> b', " a    b"),
        ("a<text:tab/>b<text:line-break/> c", "a\tb\n c"),
        ('a <text:bookmark text:name="m"/> b', "a b"),
        (f"{build.field('1')} {build.field('2')}<text:tab/>3", "1 2\t3"),
        ("a\u00a0\u00a0b<!-- c -->d", "a\u00a0\u00a0bd"),
        (
            "<text:ruby><text:ruby-base>漢</text:ruby-base><text:ruby-text>kan</text:ruby-text></text:ruby>",
            "漢",
        ),
    ],
)
def test_white_space_and_inline_elements(stored, shown):
    assert texts(odt(p(stored))) == [shown]


def test_a_count_of_spaces_cannot_fill_the_memory():
    assert len(texts(odt(p('a<text:s text:c="2000000000"/>b')))[0]) < 1000


def test_hidden_by_a_field_or_an_inherited_style():
    styles = (
        '<style:style style:name="Off" style:family="paragraph"><style:text-properties text:display="none"/>'
        "</style:style>"
        '<style:style style:name="Child" style:family="paragraph" style:parent-style-name="Off"/>'
    )
    body = (
        '<text:p text:style-name="Child">a</text:p>'
        + p('b<text:hidden-paragraph text:condition="1" text:is-hidden="true"/>')
        + p('c<text:hidden-text text:condition="1" text:is-hidden="true">d</text:hidden-text>')
    )
    blocks = formats.read(odt(body, styles=styles)).blocks
    assert [(block.text, block.hidden) for block in blocks if block.text] == [
        ("a", True),
        ("b", True),
        ("c", False),
        ("d", True),
    ]


def test_a_nested_table_has_its_own_rows_and_cells():
    inner = f"<table:table-cell>{sheet('Inner', row(cell('b')), row(cell('c')))}</table:table-cell>"
    head = row(cell("wide", 'table:number-columns-spanned="2"'), "<table:covered-table-cell/>")
    outer = sheet("Outer", f"<table:table-header-rows>{head}</table:table-header-rows>", row(inner, cell()))
    document = formats.read(odt(outer + sheet("Next", row(cell("d")))))
    assert [(b.text, b.location, b.cell) for b in document.blocks] == [
        ("wide", "table 1, row 1", Cell(0, 1, 1, columns=2)),
        ("b", "table 1, row 2", Cell(1, 1, 1)),
        ("c", "table 1, row 2", Cell(1, 2, 1)),
        ("", "table 1, row 2", Cell(0, 2, 2)),
        ("d", "table 2, row 1", Cell(2, 1, 1)),
    ]
    assert document.tables == (Table("table 1", None, 1), Table("table 1.1", Cell(0, 2, 1)), Table("table 2"))


def test_an_empty_paragraph_is_a_block_that_is_not_counted():
    blocks = formats.read(odt(p("a") + p("") + p("<text:s/>") + p("b"))).blocks
    assert [(b.text, b.location[-1]) for b in blocks] == [("a", "1"), ("", "1"), ("", "1"), ("b", "2")]


@pytest.mark.parametrize("parent", ['loext:parent-name="c"', ""])
def test_a_reply_follows_its_comment(parent):
    first = build.comment("Too long.", 'office:name="c" loext:resolved="true"')
    other = build.comment("Halve it.", 'office:name="d"')
    ranged = (
        f'{first}10 {other}days<office:annotation-end office:name="c"/>{build.comment("Agreed.", parent)}'
    )
    document = formats.read(odt(p(f'In {ranged} or so<office:annotation-end office:name="d"/>.')))
    assert [(c.id, c.text, document.words(c.spans), c.parent, c.resolved) for c in document.comments] == [
        ("c1", "Too long.", "10 days", None, True),
        ("c2", "Agreed.", "10 days", "c1", True),
        ("c3", "Halve it.", "days or so", None, False),
    ]


def test_an_index_is_read_without_its_template():
    template = "<text:index-title-template>T</text:index-title-template>"
    source = f"<text:table-of-content-source>{template}</text:table-of-content-source>"
    body = f"<text:index-body>{p('Terms')}</text:index-body>"
    index = f"<text:table-of-content>{source}{body}</text:table-of-content>"
    assert texts(odt(index), "contents") == ["Terms"]


def test_headers_in_use_are_read_once():
    def page(name, words, attributes=""):
        return master(f"<style:header>{p(words)}{p('Draft')}</style:header>", name, attributes)

    masters = (
        page("Standard", "Unused")
        + page("First", "Cover", 'style:next-style-name="Rest"')
        + page("Rest", "Inside")
    )
    turn = '<style:style style:name="P1" style:family="paragraph" style:master-page-name="First"/>'
    data = odt('<text:p text:style-name="P1">a</text:p>', automatic=turn, masters=masters)
    assert texts(data, "header") == ["Cover", "Draft", "Inside"]


def test_embedded_objects_are_named():
    data = odt(p('a<draw:frame><draw:object xlink:href="./Object 1"/></draw:frame>'))
    assert "embedded objects" in formats.read(data).warnings[0]
