import io

import pptx
import pytest

from apostil.pipelines import formats
from apostil.pipelines.apply import apply
from apostil.pipelines.document import Span
from apostil.pipelines.document.changes import AddComment, RemoveComments, Reply, Resolve
from apostil.pipelines.document.comment_text import NewComment
from tests.pipelines.formats.pptx import build
from tests.support.open_xml_sdk import new_complaints

CLASSIC, MODERN = build.rich_pptx(), build.rich_pptx(modern=True)
both_kinds = pytest.mark.parametrize("data", [CLASSIC, MODERN], ids=["classic", "modern"])


def changed(data, *changes):
    return apply(formats.read(data), changes, "Tax")


def comments(copy):
    return formats.read(copy.data).comments


@both_kinds
def test_a_reply_joins_its_thread_in_the_place_of_one_that_is_removed(data):
    copy = changed(data, Reply("c1", "Noted <b>."), RemoveComments(("c2",)), Reply("c1", "And more."))
    assert [(c.text, c.author, c.parent) for c in comments(copy)[1:3]] == [
        ("Noted <b>.", "Tax", "c1"),
        ("And more.", "Tax", "c1"),
    ]
    assert [outcome.kind for outcome in copy.outcomes] == ["commented", "changed", "commented"]
    assert new_complaints(copy.data, data, "pptx") == []


@pytest.mark.parametrize(
    ("data", "kind"), [(CLASSIC, "commented"), (MODERN, "changed")], ids=["classic", "modern"]
)
def test_a_thread_is_resolved_and_reopened(data, kind):
    resolved = changed(data, Resolve(("c1",)), Reply("c1", "Done."))
    reopened = changed(resolved.data, Resolve(("c1",), resolved=False))
    assert [comments(copy)[0].resolved for copy in (resolved, reopened)] == [True, False]
    assert (resolved.outcomes[0].kind, bool(resolved.outcomes[0].reason)) == (kind, data is CLASSIC)
    assert changed(resolved.data, Resolve(("c1",))).data == resolved.data


@both_kinds
def test_removing_every_comment_leaves_no_part_behind(data):
    everything = RemoveComments(tuple(comment.id for comment in formats.read(data).comments))
    copy = changed(data, everything)
    assert not any(
        b"comments/" in name.encode() + part or b"commentRel" in part
        for name, part in build.parts(copy.data).items()
    )
    assert len(pptx.Presentation(io.BytesIO(copy.data)).slides) == 3
    assert new_complaints(copy.data, data, "pptx") == []
    replaced = changed(data, everything, AddComment((Span(0, 0, 6),), NewComment("New.")))
    assert [comment.text for comment in comments(replaced)] == ["New."]
