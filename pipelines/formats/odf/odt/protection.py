"""What forbids changes in a text document."""

from apostil.pipelines.formats.odf import grid, names
from apostil.pipelines.formats.odf.file import OdfFile
from apostil.pipelines.formats.odf.names import DRAW, STYLE, TABLE, TEXT, H, P
from apostil.pipelines.formats.package import Element


def guard(file: OdfFile, paragraph: Element) -> str:
    """Returns what protects the paragraph, if anything does: "section", "table cell" or "frame"."""
    for holder in paragraph.iterancestors(TEXT + "section", names.CELL, DRAW + "frame"):
        if holder.get(TEXT + "protected") == "true":
            return "section"
        if "true" in (holder.get(TABLE + "protected"), holder.get(TABLE + "protect")):
            return "table cell"
        if "content" in (
            file.styles_of(holder).get("graphic", holder.get(DRAW + "style-name"), STYLE + "protect") or ""
        ):
            return "frame"
    return ""


def locks_changes(file: OdfFile) -> bool:
    """Returns whether it takes a password to change text for good: directly, or by settling a change."""
    changes = file.body.find(names.TRACKED_CHANGES)
    if changes is not None and changes.get(TEXT + "protection-key"):
        return True
    return file.has_setting("RedlineProtectionKey") or file.needs_password_to_modify


def takes_comments(file: OdfFile, element: Element) -> bool:
    """Returns whether a comment would last: LibreOffice drops one in a drawing, and Word in a header."""
    return (
        element.tag in {P, H}
        and file.in_content(element)
        and next(element.iterancestors(*grid.COVERED), None) is None
        and not in_drawing(file, element)
    )


def in_drawing(file: OdfFile, paragraph: Element) -> bool:
    """Returns whether a paragraph is in a shape that LibreOffice gives no comments or tracked changes."""
    for ancestor in paragraph.iterancestors(DRAW + "*"):
        if ancestor.tag == DRAW + "frame":
            # A frame whose automatic style has no parent is a drawing too.
            style = file.styles_of(ancestor).automatic("graphic", ancestor.get(DRAW + "style-name"))
            if style is not None and not style.get(STYLE + "parent-style-name"):
                return True
        elif ancestor.tag not in {DRAW + "text-box", DRAW + "a"}:
            return True
    return False
