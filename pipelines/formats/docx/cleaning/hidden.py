"""Removes what a Word file holds and does not show, and lists what only looks as if it were gone."""

import re
from collections.abc import Iterator
from functools import cache

from apostil.pipelines.formats import opc
from apostil.pipelines.formats.cleaning import office
from apostil.pipelines.formats.cleaning.parts import Parts
from apostil.pipelines.formats.cleaning.sweep import Sweep
from apostil.pipelines.formats.docx.cleaning import fields
from apostil.pipelines.formats.docx.removal import Remover
from apostil.pipelines.formats.docx.source import DocxSource
from apostil.pipelines.formats.docx.styles import ParagraphFormat, Styles
from apostil.pipelines.formats.docx.tree import Tree, mentions, parent_of, story_parts
from apostil.pipelines.formats.elements import detach, is_true, local_name
from apostil.pipelines.formats.package import Element

_OFF = {"0", "false", "off"}
_COUNTERS = {"SEQ", "LISTNUM", "SET"}  # fields that are hidden, and that visible numbers depend on
_CONTENT = ("t", "delText", "instrText", "delInstrText", "drawing", "pict", "object", "sym", "tab", "br")
_BLACK_OR_WHITE = {"000000", "BLACK", "FFFFFF"}
_NOTES = ("footnote", "endnote")
_UNSEEN_SHAPE = re.compile(r"visibility:\s*hidden")


def remove(parts: Parts, source: DocxSource, sweep: Sweep) -> None:
    package = parts.package
    _unshown_margins(parts, source, sweep)
    comments = {comment.key for comment in source.comments.values()}
    for name in story_parts(package):
        tree = Tree(package.xml(name))
        if source.styles.may_hide or mentions(package, name, b"vanish", b"hidden", b"Merge"):
            before = sweep.removed.total()
            _Story(parts, name, tree, source.styles, sweep).remove(Remover(tree, comments))
            if sweep.removed.total() > before:
                package.edit(name)
        if sweep.listing:
            _list_covered(parts, name, tree, sweep)
    _unused_notes(parts, sweep)
    _building_blocks(parts, sweep)


class _Story:
    """The hidden runs, shapes and merged-away cells of one part."""

    def __init__(self, parts: Parts, name: str, tree: Tree, styles: Styles, sweep: Sweep) -> None:
        self._parts, self._name, self._tree, self._styles, self._sweep = parts, name, tree, styles, sweep
        self._style_format = cache(lambda style: styles.format(b'<w:pStyle w:val="%b"/>' % style.encode()))

    def remove(self, remover: Remover) -> None:
        tree, sweep = self._tree, self._sweep
        for shape in list(self._hidden_shapes()):
            if sweep.takes("hidden object", self._parts.locate(self._name, shape)):
                detach(shape)
        all_fields = fields.fields(tree)
        needed = {parent_of(one) for field in all_fields if field.name in _COUNTERS for one in field.elements}
        covered = {run for cell in self._covered_cells() for run in cell.iter("{*}r")}
        vanishing = {parent_of(one).getparent() for one in tree.all("vanish")}
        by_style = self._uses_hiding_style()
        hidden = [
            run
            for run in tree.root.iter("{*}r")
            if run in covered or ((by_style or run in vanishing) and self._is_hidden(run))
        ]
        hidden = [run for run in hidden if run not in needed and self._has_content(run)]
        by_paragraph: dict[Element | None, list[Element]] = {}
        for run in hidden:
            by_paragraph.setdefault(tree.ancestor(run, "p"), []).append(run)
        taken = [p for p in by_paragraph if sweep.takes("hidden text", self._parts.locate(self._name, p))]
        going = {run for paragraph in taken for run in by_paragraph[paragraph]}
        for field in all_fields:
            if any(one.getparent() in going for one in field.elements):
                fields.unlink(tree, field)
        for paragraph in taken:
            for run in by_paragraph[paragraph]:
                remover.runs(run)
        for paragraph in taken:
            if paragraph is not None and self._takes_no_room(paragraph):
                remover.paragraph_mark(paragraph)
        remover.finish()

    def _uses_hiding_style(self) -> bool:
        """Returns whether the part uses a style that hides text. Many files only define one."""

        def used(name: str) -> set[str]:
            return {"", *(self._tree.get(one, "val") for one in self._tree.all(name))}

        return self._styles.may_hide and (
            any(map(self._styles.hides, used("rStyle")))
            or any(self._style_format(style).hidden for style in used("pStyle"))
        )

    def _has_content(self, run: Element) -> bool:
        tree = self._tree
        names = (*_CONTENT, "fldChar", "AlternateContent", *(f"{kind}Reference" for kind in _NOTES))
        is_words = run.tag == tree.r or "math}" in str(run.tag)
        return is_words and any(local_name(child) in names for child in run)

    def _is_hidden(self, run: Element) -> bool:
        tree, properties = self._tree, self._tree.child(run, "rPr")
        if (direct := tree.child(properties, "vanish")) is not None:
            return tree.get(direct, "val") not in _OFF
        # Two styles that hide cancel each other.
        by_own = self._styles.hides(tree.get(tree.child(properties, "rStyle"), "val"))
        return self._styles.may_hide and by_own != self._format(tree.ancestor(run, "p")).hidden

    def _format(self, paragraph: Element | None) -> ParagraphFormat:
        tree = self._tree
        return self._style_format(tree.get(tree.child(tree.child(paragraph, "pPr"), "pStyle"), "val"))

    def _takes_no_room(self, paragraph: Element) -> bool:
        """Returns whether nothing shows of a paragraph, and no number or section would change without it."""
        tree, style = self._tree, self._format(paragraph)
        properties = tree.child(paragraph, "pPr")
        mark = tree.child(tree.child(properties, "rPr"), "vanish")
        if not (style.hidden if mark is None else tree.get(mark, "val") not in _OFF) or style.list_id:
            return False
        kept = tree.all("numPr", "sectPr", "ins", "del", "fldChar", *_CONTENT[:-2], within=paragraph)
        return not kept and not any(map(self._has_content, paragraph.iter("{*}r")))

    def _hidden_shapes(self) -> Iterator[Element]:
        for element in self._tree.root.iter("{*}docPr", "{*}cNvPr"):
            if is_true(element.get("hidden")):
                if local_name(element) == "docPr":
                    yield _outermost(parent_of(parent_of(element)))
                elif local_name(member := parent_of(element)) == "wsp" and "graphicData" not in str(
                    parent_of(member).tag
                ):
                    yield member
        for picture in self._tree.all("pict"):
            shapes = [one for one in picture.iterchildren("*") if local_name(one) != "shapetype"]
            is_unseen = shapes and all(_UNSEEN_SHAPE.search(one.get("style", "")) for one in shapes)
            if is_unseen and _outermost(picture) is picture:
                yield picture

    def _covered_cells(self) -> Iterator[Element]:
        """Yields the cells that a merged cell above or before them hides."""
        tree = self._tree
        for table in dict.fromkeys(tree.ancestor(merge, "tbl") for merge in tree.all("vMerge", "hMerge")):
            merging: set[int] = set()  # the columns in which a merge comes down
            for row in () if table is None else tree.members(table, "tr"):
                above, merging = merging, set()
                for number, (column, cell) in enumerate(tree.columns(row).items()):
                    down, across = (tree.child(tree.child(cell, "tcPr"), one) for one in ("vMerge", "hMerge"))
                    goes_on = down is not None and tree.get(down, "val") != "restart" and column in above
                    if down is not None:
                        merging.add(column)
                    if goes_on or (across is not None and tree.get(across, "val") != "restart" and number):
                        yield cell


def _outermost(shape: Element) -> Element:
    """Returns a shape together with its fallback for older programs, if it has one."""
    holder = parent_of(shape)
    return parent_of(holder) if local_name(holder) in {"Choice", "Fallback"} else shape


def _unshown_margins(parts: Parts, source: DocxSource, sweep: Sweep) -> None:
    """Removes the headers and footers that no page shows, unless they are blank."""
    margins = (flow for flow in source.flows if flow.story in {"header", "footer"} and not flow.boxed)
    unshown = {flow.part.name: flow.story for flow in margins if flow.hidden and not flow.drawn}
    relationships = {one.get("Id"): one for one in parts.relationships(parts.main)}
    for link in opc.links(parts.package, parts.main):
        if link.part in unshown:
            filled = Tree(parts.package.xml(link.part)).all(*_CONTENT[:-2])
            if filled and sweep.takes("hidden text", unshown[link.part]):
                parts.unlink(parts.main, [relationships[link.id]])


def _unused_notes(parts: Parts, sweep: Sweep) -> None:
    package = parts.package
    for kind in _NOTES:
        for name in opc.related(package, parts.main, f"{kind}s"):
            trees = [Tree(package.xml(story)) for story in story_parts(package)]
            used = {tree.get(one, "id") for tree in trees for one in tree.all(f"{kind}Reference")}
            tree = Tree(package.xml(name))
            for note in tree.all(kind):
                is_unused = tree.get(note, "type") in {"", "normal"} and tree.get(note, "id") not in used
                if (
                    is_unused
                    and tree.all(*_CONTENT, within=note)
                    and sweep.takes("hidden text", f"unused {kind}")
                ):
                    package.edit(name).remove(note)


def _building_blocks(parts: Parts, sweep: Sweep) -> None:
    """Removes the stored pieces of text, but for the prompts of the document's content controls."""
    for name in parts.named("glossaryDocument"):
        trees = [Tree(parts.package.xml(story)) for story in story_parts(parts.package)]
        prompts = {tree.get(one, "val") for tree in trees for one in tree.all("docPart")}
        tree = Tree(parts.package.xml(name))
        for block in tree.all("docPart"):
            own = tree.child(tree.child(block, "docPartPr"), "name")
            if own is not None and tree.get(own, "val") not in prompts and sweep.takes("building block"):
                parts.package.edit(name)
                detach(block)
        if sweep.hidden and not tree.all("docPartBody"):
            parts.drop("glossaryDocument")


def _list_covered(parts: Parts, name: str, tree: Tree, sweep: Sweep) -> None:
    """Lists words in the colour of what is behind them, and black boxes that float over the page."""
    stark = (one for one in tree.all("color", "highlight") if tree.get(one, "val").upper() in _BLACK_OR_WHITE)
    for properties in dict.fromkeys(one for one in map(parent_of, stark) if tree.name(one) == "rPr"):
        run = parent_of(properties)
        if run.tag != tree.r or not any((one.text or "").strip() for one in tree.all("t", within=run)):
            continue
        colour = tree.get(tree.child(properties, "color"), "val").upper()
        highlight = tree.get(tree.child(properties, "highlight"), "val")
        ground = tree.get(tree.child(properties, "shd"), "fill").upper()
        if (highlight == "black" and colour in {"", "AUTO", "000000"}) or ground == colour == "000000":
            sweep.leave("text under a box", parts.locate(name, run))
        elif (
            colour == "FFFFFF"
            and not highlight
            and ground in {"", "AUTO", "FFFFFF"}
            and _is_on_paper(tree, run)
        ):
            sweep.leave("white text", parts.locate(name, run))
    for anchor in tree.root.iter("{*}anchor"):
        for shape in anchor.iter("{*}wsp") if not is_true(anchor.get("behindDoc")) else ():
            if office.is_black_box(shape.find("{*}spPr")) and not tree.all("t", within=shape):
                sweep.leave("text under a box", parts.locate(name, anchor))


def _is_on_paper(tree: Tree, run: Element) -> bool:
    """Returns whether no cell, shape, paragraph or page is known to put a colour behind a run."""
    shading = tree.child(tree.child(tree.ancestor(run, "p"), "pPr"), "shd")
    framed = tree.ancestor(run, "tc", "txbxContent") is not None
    return not framed and shading is None and tree.child(tree.root, "background") is None
