"""A batch's workbook."""

import zipfile

import msgspec
import openpyxl
import pytest

from apostil.pipelines import read
from apostil.pipelines.definition import shipped
from apostil.pipelines.formats.xlsx import new_workbook
from apostil.pipelines.runners import EndedDocument, ExtractionReport, batch_table
from apostil.pipelines.steps.extract.results import Evidence, FieldError
from tests.support import open_xml_sdk

TEXTS = ["=1+1", "+A1", "-2", "@SUM(A1)", "#N/A", "007", "1/2", "TRUE", " <a> & 😀 שלום ", "_x0041_", "a\nb"]


@pytest.fixture
def written(tmp_path):
    def write(*reports):
        documents = []
        for number, report in enumerate(reports):
            (path := tmp_path / f"{number}.json").write_bytes(msgspec.json.encode(report))
            documents.append(
                EndedDocument(f"job_{number}", f"={number}.pdf", "succeeded", "", "", path, None, None)
            )
        batch_table.write(tmp_path / "table.xlsx", shipped()["invoice"], documents, lambda done: None)
        return tmp_path / "table.xlsx"

    return write


def extraction(data, errors=(), **sources):
    return ExtractionReport(data, not errors, list(errors), sources, [])


def test_text_stays_text_in_every_cell_and_header(written):
    path = written(
        extraction(
            {text: text for text in TEXTS} | {"bell": "a\x07b", "long": "😀" * 20_000, "id": 10**18 + 1}
        )
    )
    book = openpyxl.load_workbook(path)
    # openpyxl writes every font's properties in an order that the schema allows and the SDK does not.
    faults = open_xml_sdk.complaints(path.read_bytes(), "xlsx")
    assert [fault for fault in faults if not fault.endswith(("main:b'.", "main:color'."))] == []
    assert {cell.data_type for sheet in book for row in sheet for cell in row if cell.value} == {"s", "b"}
    with zipfile.ZipFile(path) as package:
        assert not any(b"<f>" in package.read(name) for name in package.namelist())
    assert {text.strip() for text in TEXTS} <= {
        block.text.strip() for block in read(path.read_bytes()).blocks
    }
    *_, bell, long, number = (cell.value for cell in book["Extractions"][2])
    assert (bell, len(long.encode("utf-16-le")) <= 2 * 32_767, long[-1], number) == (
        "ab",
        True,
        "…",
        str(10**18 + 1),
    )


def test_nested_values_get_columns_and_lists_of_records_a_sheet(written):
    lines = [{"what": "Nails", "count": 3}, {"what": "Glue", "price": "2.50"}]
    first = {"seller": {"name": "Heron"}, "tags": ["a", "b"], "lines/all": lines}
    errors = [FieldError("/date", "is required")]
    book = openpyxl.load_workbook(
        written(
            extraction(first, errors, **{"/seller/name": Evidence("Heron Ltd", "page 1")}),
            extraction([{"a": 1}]),
        )
    )
    assert book.sheetnames == ["Extractions", "List lines all", "List value", "Evidence", "Documents"]
    assert list(book["Extractions"].values)[:2] == [
        ("File", "Valid", "Warning count", "seller.name", "tags", "lines/all", "value"),
        ("=0.pdf", False, 0, "Heron", "a\nb", "2 items", None),
    ]
    assert list(book["List lines all"].values)[1:] == [
        ("=0.pdf", 1, "Nails", 3, None),
        ("=0.pdf", 2, "Glue", None, "2.50"),
    ]
    evidence = list(book["Evidence"].values)
    assert evidence[1] == ("=0.pdf", "/seller/name", "Heron", "Heron Ltd", "page 1", None, "job_0")
    assert ("=0.pdf", "/date", None, None, None, "is required", "job_0") in evidence


def test_rows_past_a_sheets_limit_go_on_another(written, monkeypatch):
    monkeypatch.setattr(new_workbook, "MAX_ROWS", 2)
    book = openpyxl.load_workbook(written(*(extraction({"n": n}) for n in range(4))))
    assert [[row[3] for row in sheet.values] for sheet in book if sheet.title.startswith("Extractions")] == [
        ["n", 0, 1],
        ["n", 2, 3],
    ]
