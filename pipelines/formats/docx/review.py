"""Accepts and rejects revisions throughout a Word package, with the notes and comments that go with them."""

from collections.abc import Container, Iterable

from apostil.pipelines.formats import opc
from apostil.pipelines.formats.docx.settling import Decide, settle_content
from apostil.pipelines.formats.docx.tree import Tree
from apostil.pipelines.formats.elements import detach
from apostil.pipelines.formats.package import WorkingCopy

_NOTES = ("footnote", "endnote")


def settle_stories(
    package: WorkingCopy, trees: Iterable[Tree], decide: Decide, kept_comments: Container[str] = ()
) -> set[str]:
    """Settles all but formatting in these parts, and removes the notes that lose their references.

    Returns the ids of the comments that lost theirs, for `remove_comments`.
    """
    lost: set[tuple[str, str]] = set()
    for tree in trees:
        before = _references(tree)
        settle_content(tree, decide, kept_comments)
        lost |= before - _references(tree)
    for kind in {kind for kind, _ in lost}.intersection(_NOTES):
        for name in opc.related(package, opc.main_part(package) or "", f"{kind}s"):
            tree = Tree(package.edit(name))
            before = _references(tree)
            for note in tree.all(kind):
                if (kind, tree.get(note, "id")) in lost:
                    detach(note)
            lost |= before - _references(tree)
    return {key for kind, key in lost if kind == "comment"}


def _references(tree: Tree) -> set[tuple[str, str]]:
    found = tree.all(*(f"{kind}Reference" for kind in (*_NOTES, "comment")))
    return {(tree.name(one).removesuffix("Reference"), tree.get(one, "id")) for one in found}
