from apostil.pipelines.steps.extract import tree
from apostil.pipelines.steps.extract.tree import Evidence, Leaf, Merger


def held(value, page):
    return Leaf(value, Evidence(str(value), f"page {page}"))


def merged(*trees):
    merger = Merger(last_wins=["total"])
    for each in trees:
        merger.add(each)
    return merger


def test_a_row_that_the_document_repeats_stays_and_one_that_the_model_repeats_does_not():
    found = merged(
        [held(5, 1), Leaf(7), held("Legal", 1)], [Leaf(5), held(7, 2), held("Legal", 2)], [held(5, 3)]
    )
    assert found.merged == [held(5, 1), held(7, 2), held("Legal", 1), held(5, 3)]


def test_of_two_values_one_with_a_source_wins_and_a_real_conflict_is_named():
    found = merged(
        {"name": Leaf("Guess"), "total": held(10, 1), "signed": held(False, 1), "party": {"city": None}},
        {"name": held("Real", 2), "total": held(25, 2), "signed": held(True, 2), "party": None},
        {"name": Leaf("Other"), "party": {"city": held("Lyon", 3)}},
    )
    assert tree.plain(found.merged) == {
        "name": "Real",
        "total": 25,
        "signed": True,
        "party": {"city": "Lyon"},
    }
    assert found.conflicts[0] == "/total is 25 (page 2), but the document also gives 10 (page 1)."
