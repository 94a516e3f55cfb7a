"""Describes all that a Word file without revisions shows, sharing no code with the product."""

import hashlib
import posixpath
import re

from lxml import etree

from tests.pipelines.formats.docx.readback import attribute, files, name

_UNSEEN = {
    *("lang", "noProof", "webHidden", "cnfStyle", "proofErr", "lastRenderedPageBreak", "Fallback", "sdtPr"),
    *("sdtEndPr", "smartTagPr", "customXmlPr", "printerSettings", "headerReference", "footerReference"),
    *("bookmarkStart", "bookmarkEnd", "permStart", "permEnd"),
}
_BARE = {"sdt", "sdtContent", "smartTag", "customXml", "AlternateContent", "Choice", "dir", "bdo"}


def shown(data):
    """A line for each paragraph, cell, row and table; notes, pictures and headers are where they show."""
    return _File(data).lines


class _File:
    def __init__(self, data):
        self.files, self.lines, self.margins, self.code = files(data), [], {}, []
        self.main = next(target for kind, target in self.links("").values() if kind == "officeDocument")
        self.parts = dict(self.links(self.main).values())
        styles = (
            self.root(self.parts["styles"]).iterfind("{*}style/{*}name") if "styles" in self.parts else ()
        )
        self.styles = {attribute(one.getparent(), "styleId"): attribute(one, "val").lower() for one in styles}
        self.blocks(self.root(self.main).find("{*}body"), self.main, "")

    def root(self, part):
        return etree.fromstring(self.files[part])

    def links(self, part):
        folder, _, own = part.rpartition("/")
        path = posixpath.join(folder, "_rels", f"{own}.rels")
        return {
            link.get("Id"): (
                link.get("Type").rpartition("/")[2],
                link.get("Target")
                if link.get("TargetMode")
                else posixpath.normpath(posixpath.join("/", folder, link.get("Target")))[1:],
            )
            for link in (self.root(path) if path in self.files else ())
        }

    def blocks(self, holder, part, place):
        for child in holder:
            kind = name(child)
            if kind == "p":
                text = "".join(
                    entry for one in child if name(one) != "pPr" for entry in self.inline(one, part)
                )
                self.lines.append(f"{place}{text}¶{self.look(child.find('{*}pPr'))}")
                self.sections(child.iterfind("{*}pPr/{*}sectPr"))
            elif kind in {"tbl", "tr", "tc"}:
                own = "".join(self.look(one) for one in child if re.search("Pr|Grid", name(one)))
                self.lines.append(f"{place}{kind} {own}")
                self.blocks(child, part, f"{place}  ")
            elif kind == "sectPr":
                self.lines += [f"section {look}"] if (look := self.look(child)) else []
                self.sections([child])
            elif kind in _BARE:
                self.blocks(child, part, place)

    def sections(self, sections):
        for section in sections:
            for reference in section.iter("{*}headerReference", "{*}footerReference"):
                slot = f"{attribute(reference, 'type')} {name(reference)[:6]}"
                self.margins[slot] = self.links(self.main)[_relationships(reference)[0]][1]
            for slot, part in sorted(self.margins.items()):
                if (root := self.root(part)).xpath(".//*[local-name()='r']/*[local-name()!='rPr']"):
                    self.blocks(root, part, f"{slot}: ")

    def inline(self, element, part, look=""):
        kind = name(element)
        if kind in _UNSEEN or kind.startswith("comment") or kind in {"rPr", "ctrlPr", "fldData"}:
            return
        if kind == "t":
            yield from (f"{character}{look}" for character in element.text or "")
        elif kind == "instrText":
            yield _instruction(element.text or "")
        elif kind == "fldChar":
            yield {"begin": "{", "separate": "|", "end": "}"}[attribute(element, "fldCharType")]
        elif kind == "txbxContent":
            self.blocks(element, part, "box: ")
        elif kind in {"footnoteReference", "endnoteReference"}:
            notes = self.parts[kind.replace("Reference", "s")]
            (note,) = (one for one in self.root(notes) if attribute(one, "id") == attribute(element, "id"))
            self.blocks(note, notes, "note: ")
            yield f"[{kind}]"
        else:
            look = self.look(element.find("{*}rPr")) if kind == "r" else look
            inside = "".join(entry for child in element for entry in self.inline(child, part, look))
            targets = "".join(self.target(part, key) for key in _relationships(element) if key)
            if kind == "fldSimple":
                yield f"{{{_instruction(attribute(element, 'instr'))}|{inside}}}"
            elif kind in {
                "tab",
                "br",
                "sym",
                "drawing",
                "pict",
                "hyperlink",
                "oMath",
                "f",
                "footnoteRef",
            } or (kind == "sdt" and not inside):
                yield f"[{kind} {targets}{inside}]"
            else:
                yield targets + inside

    def target(self, part, key):
        kind, target = self.links(part)[key]
        if target not in self.files:
            return target
        return kind if target.endswith(".xml") else hashlib.sha256(self.files[target]).hexdigest()[:8]

    def look(self, element):
        if element is None or (kind := name(element)) in _UNSEEN:
            return ""
        if kind == "numPr":
            return self.number(element)
        if kind.endswith("Style"):
            return f"<{kind} {self.styles.get(attribute(element, 'val'), attribute(element, 'val'))}>"
        values = sorted(value for key, value in element.items() if not re.search("rsid|hint", key))
        inside = "".join(map(self.look, element))
        empty = not inside and (re.search("Pr(Ex)?$|Grid$", kind) or (kind == "rFonts" and not values))
        return "" if empty else f"<{' '.join([kind, *values])}{inside}>"

    def number(self, element):
        level, key = (element.xpath(f"string(*[local-name()='{one}']/@*)") for one in ("ilvl", "numId"))
        lists = self.root(self.parts["numbering"]) if "numbering" in self.parts else element
        abstract = (
            f"*[local-name()='num'][@*[local-name()='numId']='{key}']/*[local-name()='abstractNumId']/@*"
        )
        levels = f"*[@*[local-name()='abstractNumId']=../{abstract}]/*[@*[local-name()='ilvl']={level or 0}]"
        form = lists.xpath(
            f"{levels}/*[local-name()='numFmt' or local-name()='lvlText']/@*[local-name()='val']"
        )
        return f"<number {level or 0} {form}>"


def _relationships(element):
    return [value for key, value in element.items() if "relationships}" in key]


def _instruction(text):
    return re.sub(r"\s|\d|\\\* MERGEFORMAT", "", text)
