import pytest

from apostil.pipelines import formats
from apostil.pipelines.document import revisions
from tests.pipelines.formats.xlsx.build import LINKS, MAIN, raw_parts, relationships, text_row, zipped
from tests.support.needs import libreoffice

ROWS = text_row("Item") + text_row("New", row=2) + '<row r="3"><c r="B3" s="1"><v>0.07</v></c></row>'
ROW_INSERTED = '<rrc rId="8" sId="1" ref="A2:XFD2" action="insertRow"/>'


def changed(cell, old, new, number=1):
    cells = "".join(
        f'<{name} r="{cell}"><v>{value}</v></{name}>' for name, value in (("oc", old), ("nc", new))
    )
    return f'<rcc rId="{number}" sId="1">{cells}</rcc>'


def shared(*logs, reviewed=""):
    """A workbook with one log for each of the authors A, B and so on."""
    parts = raw_parts(ROWS, formats=["0%"])
    link = f'<Relationship Id="rId9" Type="{LINKS}/revisionHeaders" Target="headers.xml"/></Relationships>'
    parts["xl/_rels/workbook.xml.rels"] = parts["xl/_rels/workbook.xml.rels"].replace(
        "</Relationships>", link
    )
    headers = "".join(
        f'<header userName="{"ABC"[n]}" dateTime="2026-01-05T09:00:00" r:id="r{n}">{reviewed}</header>'
        for n in range(len(logs))
    )
    parts["xl/headers.xml"] = f'<headers xmlns="{MAIN}" xmlns:r="{LINKS}">{headers}</headers>'
    parts["xl/_rels/headers.xml.rels"] = relationships(
        *((f"r{n}", "revisionLog", f"log{n}.xml") for n in range(len(logs)))
    )
    parts |= {f"xl/log{n}.xml": f'<revisions xmlns="{MAIN}">{log}</revisions>' for n, log in enumerate(logs)}
    return formats.read(zipped(parts))


def listed(document):
    return [
        (
            change.kind,
            change.revisions[0].author,
            change.revisions[0].deleted,
            document.words(change.spans).strip(),
        )
        for change in revisions.grouped(document)
    ]


def test_a_change_follows_its_cell_past_a_later_insertion():
    document = shared(changed("B2", 0.05, 0.07), ROW_INSERTED)
    assert listed(document) == [("inserted", "B", "", "New"), ("replaced", "A", "5%", "7%")]
    assert document.revisions[0].subject == "row"


@pytest.mark.parametrize(
    ("cell", "later"),
    [
        ("B5", '<rrc rId="8" sId="1" ref="A1:XFD2" action="deleteRow" ra="1"/>'),
        ("A3", '<rrc rId="8" sId="1" ref="A1:A1048576" action="insertCol" ra="1"/>'),
        ("D9", '<rm rId="8" sheetId="1" source="C7:D9" destination="A1:B3" sourceSheetId="1" ra="1"/>'),
    ],
)
def test_a_change_follows_deletions_columns_and_moves(cell, later):
    assert listed(shared(changed(cell, 0.05, 0.07), later)) == [("replaced", "A", "5%", "7%")]


def test_a_value_that_was_typed_over_is_withdrawn():
    document = shared(changed("B3", 0.05, 0.06), changed("B3", 0.06, 0.07, 2))
    assert [(r.kind, r.author, r.deleted, r.withdrawn) for r in document.revisions] == [
        ("deleted", "A", "5%", ""),
        ("inserted", "A", "", "6%"),
        ("deleted", "B", "", "6%"),
        ("inserted", "B", "", ""),
    ]


def test_an_accepted_change_is_not_pending():
    document = shared(changed("B3", 0.05, 0.07), reviewed='<reviewedList><reviewed rId="1"/></reviewedList>')
    assert (document.revisions, document.warnings) == ((), ())


def test_a_change_that_its_cell_does_not_bear_out_is_only_counted():
    document = shared(changed("B3", 0.05, 0.09))
    assert not document.revisions
    assert "cannot be placed (1)" in document.warnings[0]


def test_libreoffices_log_reads_like_excels(tmp_path):
    def signed(author):
        date = "<dc:date>2026-01-05T09:00:00</dc:date>"
        return f"<office:change-info><dc:creator>{author}</dc:creator>{date}</office:change-info>"

    number = 'office:value-type="float" office:value="{}"'.format
    (path := tmp_path / "shared.fods").write_text(
        '<?xml version="1.0"?><office:document xmlns:dc="http://purl.org/dc/elements/1.1/" '
        'xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0" office:version="1.2" '
        'xmlns:t="urn:oasis:names:tc:opendocument:xmlns:table:1.0" '
        'office:mimetype="application/vnd.oasis.opendocument.spreadsheet">'
        '<office:body><office:spreadsheet><t:tracked-changes><t:cell-content-change t:id="ct1">'
        f'<t:cell-address t:column="0" t:row="1" t:table="0"/>{signed("A")}'
        f"<t:previous><t:change-track-table-cell {number(5)}/></t:previous></t:cell-content-change>"
        f'<t:insertion t:id="ct2" t:type="row" t:position="0" t:table="0">{signed("B")}</t:insertion>'
        f"</t:tracked-changes><t:table><t:table-row><t:table-cell {number(1)}/></t:table-row>"
        f"<t:table-row><t:table-cell {number(7)}/></t:table-row></t:table>"
        "</office:spreadsheet></office:body></office:document>"
    )
    assert listed(formats.read(libreoffice(path, "xlsx"))) == [
        ("inserted", "B", "", "1"),
        ("replaced", "A", "5", "7"),
    ]
