from hypothesis import given, settings
from hypothesis import strategies as st

from apostil.pipelines.document import Block, Cell, Comment, Document, Mark, Part, Revision, Span, Table
from apostil.pipelines.views import stored
from apostil.pipelines.views.stored import StoredDocument


def numbered(count):
    return Document("docx", tuple(Block(f"Text {n}", f"paragraph {n}") for n in range(count)), None)


def test_all_but_the_source_comes_back():
    outer = Cell(0, 2, 1, rows=2)
    document = Document(
        "xlsx",
        (
            Block("m² שלום 🙂", "A!A1", Cell(0, 1, 1, 1.5, "=B1"), marks=(Mark("raised", 1, 2),)),
            Block("TRUE", "A!B1", Cell(1, 1, 2, True), hidden=True),
            Block("", "", deleted=True),
        ),
        None,
        (Part("sheet", "A", 0),),
        (Table("A", header_rows=1), Table("table 2", outer)),
        (Comment("c1", "Why?", "A!A1", 0, (Span(0, 0, 2),), "Legal", resolved=True),),
        (Revision("r1", "deleted", "text", (Span(2, 0, 0),), deleted="gone"),),
        pages=1,
    )
    assert StoredDocument.from_bytes(stored.encode(document)).whole() == document


@settings(derandomize=True, deadline=None)
@given(st.sampled_from([0, 1, 256, 257, 700]), *[st.none() | st.integers(-800, 800)] * 2)
def test_any_slice_is_that_of_the_document(count, start, stop):
    document = numbered(count)
    blocks = StoredDocument.from_bytes(stored.encode(document)).blocks
    assert blocks[start:stop] == list(document.blocks[start:stop])


def test_a_few_blocks_of_a_long_document_are_read_without_the_rest():
    data, lengths = stored.encode(numbered(200_000)), []

    def read(start, length):
        lengths.append(length)
        return data[start : start + length]

    blocks = StoredDocument(read).blocks
    assert [block.text for block in blocks[150_000:151_000]] == [f"Text {n}" for n in range(150_000, 151_000)]
    assert len(lengths) == 2
    assert sum(lengths) < len(data) / 20
