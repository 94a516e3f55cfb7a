import pytest

from apostil.pipelines import formats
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
        "Which bank?": ("comment", "clause 18.2"),
        "Sign here": ("text box", found["Signatures"].location),
        "Stamp": ("text box", found["Signatures"].location),
        "Confidential": ("header", "header"),
        "Version 2": ("footer", "footer"),
    }
    assert [block.text for block in document.blocks if block.hidden] == ["Ask first.", "Fallback position"]
    assert found["Which bank?"].author == "Finance"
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
    assert labels(f"<text:list {CLAUSES}>{items}</text:list>") == ["", "4.", "", "6."]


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


def test_revisions_are_read_as_accepted():
    document = formats.read(build.rich_odt())
    assert [document.blocks[n].text for n in document.revisions] == ["Invoices are due in thirty days."] * 2
    assert "tracked changes (2)" in document.warnings[0]


def test_a_deletion_that_stays_in_place_is_not_read():
    changes = f"<text:tracked-changes>{build.region('d', 'deletion')}</text:tracked-changes>"
    assert texts(odt(changes + p(f"in {build.marked('d', 'six' + span('ty '))}ten days"))) == ["in ten days"]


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
    assert [(block.text, block.hidden) for block in blocks] == [
        ("a", True),
        ("b", True),
        ("c", False),
        ("d", True),
    ]


def test_a_table_stays_whole_around_what_its_cells_hold():
    inner = f"<table:table-cell>{sheet('Inner', row(cell('b')))}</table:table-cell>"
    blocks = formats.read(odt(sheet("Outer", row(cell("a" + build.footnote("n")), inner, cell("c"))))).blocks
    assert [(b.text, b.cell.table, b.cell.column) for b in blocks] == [
        ("a", 1, 1),
        ("n", 1, 1),
        ("b", 1, 2),
        ("c", 1, 3),
    ]


def test_an_index_is_read_without_its_template():
    template = "<text:index-title-template>T</text:index-title-template>"
    source = f"<text:table-of-content-source>{template}</text:table-of-content-source>"
    body = f"<text:index-body>{p('Terms')}</text:index-body>"
    index = f"<text:table-of-content>{source}{body}</text:table-of-content>"
    assert texts(odt(index)) == ["Terms"]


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
