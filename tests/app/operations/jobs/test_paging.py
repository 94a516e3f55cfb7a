import msgspec
from hypothesis import given
from hypothesis import strategies as st

from apostil.app.operations.jobs import paging
from apostil.app.operations.paging import PAGE_BYTES, encoded_size, text_page
from apostil.pipelines.runners import ExtractionReport


def pages_of(report):
    report = msgspec.convert(report | {"warnings": []}, ExtractionReport)
    start = 0
    while start is not None:
        page, start = paging.extraction_page(report, start)
        yield {
            name: value
            for name, value in msgspec.to_builtins(page).items()
            if name not in {"kind", "warnings"}
        }


def test_a_long_table_arrives_whole_by_pages_with_its_sources():
    lines = [{"text": f"Item {n} " * 8, "amount": f"{n}.00"} for n in range(500)]
    sources = {f"/lines/{n}/amount": {"quote": f"{n}.00", "location": "page 1"} for n in range(500)}
    sources["/total"] = {"quote": "9", "location": "page 9"}
    errors = [{"path": "/lines/499/amount", "message": "wrong"}]
    report = {
        "extraction": {"lines": lines, "total": "9"},
        "valid": False,
        "errors": errors,
        "sources": sources,
    }
    pages = list(pages_of(report))
    assert len(pages) > 2
    assert pages[0]["extraction"]["total"] == "9"
    assert [line for page in pages for line in page["extraction"]["lines"]] == lines
    assert {path: source for page in pages for path, source in page["sources"].items()} == sources
    assert pages[-1]["errors"] == errors
    assert max(map(encoded_size, pages)) <= PAGE_BYTES + 100


def test_a_small_extraction_is_one_page():
    report = {"extraction": {"a": [], "b": None}, "valid": True, "errors": [], "sources": {}}
    assert list(pages_of(report)) == [report]


@given(st.text(min_size=1, max_size=8), st.integers(1, 30_000))
def test_a_text_page_is_a_whole_start_that_fits(unit, times):
    data = (unit * times).encode()[:30_000].decode(errors="ignore").encode()
    page = text_page(data)
    assert page
    assert data.startswith(page)
    assert encoded_size(page.decode()) <= PAGE_BYTES
