"""Documents for the tests of views, made without a file."""

from unittest import mock

from apostil.pipelines.document import Block, Cell, Document, Part, Table
from apostil.pipelines.document.cell_names import cell_name
from apostil.pipelines.views import stored
from apostil.pipelines.views.stored import StoredDocument


def prose(*texts):
    blocks = (
        text if isinstance(text, Block) else Block(text, f"paragraph {n}") for n, text in enumerate(texts, 1)
    )
    return Document("docx", tuple(blocks), None)


def sheet(*rows):
    """A text that starts with "=" is a formula, whose result is its row's number."""
    blocks = []
    for row, values in enumerate(rows, 1):
        for column, value in enumerate(values, 1):
            formula = value if str(value).startswith("=") else None
            cell = Cell(0, row, column, row if formula else value, formula)
            if value is not None:
                blocks.append(Block(str(cell.value), f"Costs!{cell_name(row, column)}", cell))
    return Document("xlsx", tuple(blocks), None, (Part("sheet", "Costs", 0),), (Table("Costs"),))


def storing(document, indexed=None):
    """With `indexed`, the document is stored with its indexes or without, whatever its size."""
    if indexed is None:
        return StoredDocument.from_bytes(stored.encode(document))
    limit = -1 if indexed else 10**12
    with mock.patch.object(stored, "_MAX_WITHOUT_INDEXES", limit):
        return storing(document)


def listed(view, document, at=None, **arguments):
    """All pages of a view, which must be the same with stored indexes and without."""
    results = []
    for indexed in (False, True):
        opened, entries, start = storing(document, indexed), [], 0
        while start is not None:
            page, _, start = view(opened, opened.places.find(at) if at else None, start, **arguments)
            entries += page
        results.append(entries)
    assert results[0] == results[1]
    return results[0]
