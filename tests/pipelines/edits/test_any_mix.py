"""Any mix of edits on a document that already has the other side's."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apostil.pipelines import EditRequest as Edit
from apostil.pipelines import Finding, read
from tests.pipelines.edits.test_edits import RETURNED, lines, run

FILES = {"docx": RETURNED}
MADE = {"tracked", "changed"}


@st.composite
def mixes(draw, data):
    """Edits that settle, edits that draft, and replacements."""
    document = read(data)
    blocks = st.integers(0, len(document.blocks) - 1)
    ids = st.sampled_from([revision.id for revision in document.revisions])
    settling = [
        Edit(action, id=draw(ids))
        for action in draw(st.lists(st.sampled_from(["accept", "reject"]), max_size=2))
    ]
    drafting, findings = [], []
    for number, kind in enumerate(draw(st.lists(st.sampled_from("iirddww"), min_size=1, max_size=5))):
        block, comment = draw(blocks), draw(st.sampled_from([None, f"Why {number}."]))
        place = {draw(st.sampled_from(["after", "before"])): f"b{block + 1}", "comment": comment}
        if kind in "ir":
            new = {"text": f"New {number}."} if kind == "i" else {"cells": [f"Row {number}"]}
            drafting.append(Edit("insert", **place, **new))
        elif kind == "d":
            through, row = f"b{block + 1 + draw(st.integers(0, 2))}", draw(st.booleans())
            drafting.append(Edit("delete", block=f"b{block + 1}", through=through, row=row, comment=comment))
        else:
            words = "\n".join(b.text for b in document.blocks[block : block + draw(st.integers(1, 2))])
            new = draw(st.sampled_from(["{} too", "Then {}", "{}\nMore.", "Other", ""])).format(words)
            findings.append(
                Finding(comment or "", words, replacement=new, block=f"b{block + 1}", occurrence=1)
            )
    return settling, drafting, findings


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=150)
@given(st.data())
def test_rejecting_ours_undoes_them_and_accepting_them_is_making_them_directly(name, draws):
    data = FILES[name]
    settling, drafting, findings = draws.draw(mixes(data))
    tracked, outcomes = run(data, *settling, *drafting, findings=findings)
    direct, others = run(data, *settling, *drafting, findings=findings, track=False)
    assert lines(run(tracked, Edit("reject", author="Buyer"))[0]) == lines(run(data, *settling)[0])
    assert [outcome in MADE for outcome in outcomes] == [outcome in MADE for outcome in others]
    assert lines(run(tracked, Edit("accept", author="Buyer"))[0]) == lines(direct)
    comments = [edit.comment for edit in drafting] + [finding.comment for finding in findings]
    for copy in (tracked, direct):
        written = " ".join(comment.text for comment in read(copy).comments)
        assert all(
            c in written
            for c, made in zip(comments, outcomes[len(settling) :], strict=True)
            if c and made in MADE
        )
