import io

import openpyxl
import pytest

from apostil.pipelines import formats
from apostil.pipelines.apply import apply
from apostil.pipelines.document import Span
from apostil.pipelines.document.changes import AddComment, RemoveComments, Reply, Resolve
from apostil.pipelines.document.comment_text import NewComment
from tests.pipelines.formats.xlsx.build import parts_of, rich_xlsx, with_threads
from tests.support.open_xml_sdk import new_complaints

both_kinds = pytest.mark.parametrize("data", [rich_xlsx(), with_threads()], ids=["note", "thread"])


def changed(data, *changes):
    return apply(formats.read(data), changes, "Tax")


def comments(copy):
    return formats.read(copy.data).comments


def test_a_reply_is_a_post_in_a_thread_and_more_text_in_a_note():
    thread, note = (changed(data, Reply("c1", "It is.")) for data in (with_threads(), rich_xlsx()))
    assert [(c.text, c.author, c.parent) for c in comments(thread)[1:]] == [("It is.", "Tax", "c1")]
    assert [c.text for c in comments(note)] == ["Agreed in March\n\nTax:\nIt is."]
    assert (thread.outcomes[0].reason, "no replies" in note.outcomes[0].reason) == ("", True)
    assert changed(note.data, Reply("c1", "It is.")).data == note.data


@pytest.mark.parametrize(
    ("data", "kind"), [(rich_xlsx(), "commented"), (with_threads(), "changed")], ids=["note", "thread"]
)
def test_a_thread_is_resolved_and_reopened(data, kind):
    resolved = changed(data, Resolve(("c1",)), Reply("c1", "Done."))
    reopened = changed(resolved.data, Resolve(("c1",), resolved=False))
    assert [comments(copy)[0].resolved for copy in (resolved, reopened)] == [True, False]
    assert resolved.outcomes[0].kind == kind
    assert new_complaints(reopened.data, data, "xlsx") == []


@pytest.mark.parametrize("more", [[], ["Third."]])
def test_a_removed_reply_goes_from_the_threads_twin_too(more):
    answered = changed(with_threads(), Reply("c1", "Secret."), Reply("c1", "Second."))
    copy = changed(answered.data, RemoveComments(("c2",)), *(Reply("c1", text) for text in more))
    assert [comment.text for comment in comments(copy)] == ["Is this net?", "Second.", *more]
    twin = openpyxl.load_workbook(io.BytesIO(copy.data)).active["A1"].comment.text
    assert twin.split("Comment:\n    ")[1].split("\nReply:\n    ") == ["Is this net?", "Second.", *more]


@both_kinds
def test_a_removed_comment_takes_its_box_and_the_last_takes_its_parts(data):
    two = changed(data, Reply("c1", "Yes."), AddComment((Span(1, 0, 1),), NewComment("Other."))).data
    keys = {c.text.endswith("Other."): c.id for c in reversed(formats.read(two).comments)}
    one = changed(two, RemoveComments((keys[False],)))
    assert [comment.text[-6:] for comment in comments(one)] == ["Other."]
    assert sum(part.count(b'ObjectType="Note"') for part in parts_of(one.data).values()) == 1
    none = changed(one.data, RemoveComments(("c1",))).data
    assert not any(
        word in part
        for part in parts_of(none).values()
        for word in (b"/comment", b"Comments/", b"legacyDrawing")
    )
    assert new_complaints(none, data, "xlsx") == []


@both_kinds
def test_a_new_comment_can_take_the_place_of_a_removed_one(data):
    (old,) = formats.read(data).comments
    copy = changed(data, AddComment(old.spans, NewComment("New.")), RemoveComments(("c1",)))
    assert [(c.text, c.author, c.location) for c in comments(copy)] == [("Tax:\nNew.", "Tax", old.location)]
