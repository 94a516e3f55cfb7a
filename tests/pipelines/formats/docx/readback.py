"""Reads a Word file as a tree, sharing no code with the product."""

import io
import zipfile

from lxml import etree

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate

_SHOWN = {"tab": "\t", "br": "\n", "noBreakHyphen": "\u2011"}
_STORIES = {"document", "footnotes", "endnotes"}


def annotated(data, *findings):
    return annotate(formats.read(data), findings, "Reviewer").data


def name(element):
    return etree.QName(element).localname


def attribute(element, key):
    return element.get(f"{{{etree.QName(element).namespace}}}{key}")


def files(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {path: archive.read(path) for path in archive.namelist()}


def roots(data, names=_STORIES):
    parsed = (etree.fromstring(xml) for path, xml in files(data).items() if path.endswith(".xml") and xml)
    return [root for root in parsed if name(root) in names]


def _ours(element, kind):
    return any(attribute(found, "author") == "Reviewer" for found in element.iterancestors(f"{{*}}{kind}"))


def _text(element):
    if element.getparent() is None or name(element.getparent()) != "r":
        return ""
    return (element.text or "") if name(element) in {"t", "delText"} else _SHOWN.get(name(element), "")


def characters(data, *, without):
    """Each character, instruction and paragraph mark with its formatting, but for our "ins" or "del"."""
    found = []
    for root in roots(data):
        for _, element in etree.iterwalk(root, tag=etree.Element):
            if name(element) == "p":
                marks = element.findall(f"{{*}}pPr/{{*}}rPr/{{*}}{without}")
                if all(attribute(mark, "author") != "Reviewer" for mark in marks):
                    found.append(("¶",))
            elif name(element) in {"instrText", "delInstrText", "fldChar"} and not _ours(element, without):
                found.append(("", element.text, attribute(element, "fldCharType")))
            elif (text := _text(element)) and not _ours(element, without):
                properties = [name(child) for child in element.getparent().iterfind("{*}rPr//*")]
                revisions = element.iterancestors("{*}ins", "{*}del", "{*}moveTo")
                others = [name(node) for node in revisions if attribute(node, "author") != "Reviewer"]
                found += [(character, properties, others) for character in text]
    return found


def rejected(data):
    return characters(data, without="ins")


def accepted(data):
    return "".join(entry[0] for entry in characters(data, without="del"))


def tracked(data, kind):
    revisions = (node for root in roots(data) for node in root.iter(f"{{*}}{kind}"))
    return ["".join(map(_text, node.iter())) for node in revisions if attribute(node, "author") == "Reviewer"]


def comments(data):
    """(text, the words in its range) for each comment that would outlast accepting all changes."""
    ranges, open_ranges, referred = {}, {}, set()
    for root in roots(data):
        for element in root.iter(etree.Element):
            key = attribute(element, "id")
            if name(element) == "commentRangeStart":
                assert key not in ranges
                open_ranges[key] = ranges[key] = []
            elif name(element) == "commentRangeEnd":
                open_ranges.pop(key, None)
            elif name(element) == "commentReference" and next(element.iterancestors("{*}del"), None) is None:
                referred.add(key)
            elif text := _text(element):
                for pieces in open_ranges.values():
                    pieces.append(text)
    return [
        ("\n".join("".join(map(_text, p.iter())) for p in comment.iter("{*}p")), "".join(ranges.get(key, ())))
        for root in roots(data, {"comments"})
        for comment in root
        if (key := attribute(comment, "id")) in referred and key not in open_ranges
    ]
