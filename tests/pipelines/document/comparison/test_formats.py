"""What holds for a comparison in every format."""

import pytest

from apostil.pipelines import compare, read
from tests.pipelines.formats.samples import LARGE, RICH


@pytest.mark.parametrize("kind", RICH)
def test_a_document_has_no_differences_from_itself(kind):
    data = RICH[kind]()
    compared = compare(read(data), read(data))
    assert (compared.differences, compared.summary) == ([], "No differences.")


@pytest.mark.parametrize("new", RICH)
def test_any_two_formats_give_a_copy_that_shows_their_differences(new):
    document = read(RICH[new]())
    for old in RICH:
        compared = compare(read(LARGE[old](3, 1)), document)
        copy = read(compared.data)
        assert compared.differences
        assert copy.format == new
        assert copy.revisions if compared.is_redline else len(copy.comments) > len(document.comments)
