"""Cleans a PowerPoint file."""

from collections.abc import Iterator

from apostil.pipelines.document import Document
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.cleaning import office
from apostil.pipelines.formats.cleaning.parts import Parts, kind_of
from apostil.pipelines.formats.cleaning.sweep import NO_DATE, HiddenKind, Sweep
from apostil.pipelines.formats.elements import child, descendant, detach, is_false, is_true, local_name
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.pptx import geometry
from apostil.pipelines.formats.pptx.deck import Deck, Shape, Slide

_SHAPES = ("{*}sp", "{*}pic", "{*}graphicFrame", "{*}grpSp", "{*}cxnSp")
_AUTHORS = ("commentAuthors", "authors")
_COVERED = 0.9  # of a text's frame, under a shape of any colour
_MIN_BOX = 76_200  # EMU: 6 points, and so more than a rule
_MAX_BELOW = 200  # texts that one shape is compared with
_ANYWHERE = geometry.Box(0, 0, 2**31, 2**31)  # for a placeholder that takes its place from the layout


def clean(document: Document[Deck], sweep: Sweep) -> bytes:
    """Returns the copy, or nothing if the sweep is only listing."""
    deck = document.source
    locations = {slide.part: f"slide {slide.number}" for slide in deck.slides}
    parts = Parts(deck.package.working_copy(), lambda part, element: locations.get(part, ""))
    locations |= dict.fromkeys(parts.named("slideLayout", "slideMaster"), "master slide")
    office.begin(parts, sweep)
    _comments(parts, sweep)
    hidden = [slide for slide in deck.slides if is_false(slide.root.get("show"))]
    _remove_slides(parts, [one for one in hidden if sweep.takes("hidden slide", locations[one.part])])
    for name in parts.named("slide"):
        _notes(parts, name, sweep)
    size = geometry.point(child(deck.root, "sldSz"), "cx", "cy")
    # A morph moves shapes in from beside the slide.
    morphs = any(descendant(slide.root, "morph") is not None for slide in deck.slides)
    for name in parts.named("slide", "slideLayout", "slideMaster"):
        _unseen_shapes(parts, name, size, sweep, morphs=morphs)
    for name in parts.named("slide") if sweep.listing else ():
        if name in locations and _covers_text(parts.package.xml(name)):
            sweep.leave("text under a box", locations[name])
    for name in parts.named("presProps"):
        sweep.took("file path", office.remove_elements(parts, name, ["htmlPubPr"]))
    return office.finish(parts, sweep)


def _comments(parts: Parts, sweep: Sweep) -> None:
    package = parts.package
    for name in parts.named(*_AUTHORS):
        for author in package.edit(name).iterchildren("*"):
            author.set("name", pseudonym := sweep.pseudonym(author.get("name", "")))
            author.set("initials", "A")
            if "userId" in author.attrib:
                author.attrib.update({"userId": pseudonym, "providerId": "None"})
            author[:] = []
    if sweep.comments:
        sweep.took("comment", parts.drop("comments"))
        parts.drop(*_AUTHORS)
    for name in parts.named("comments"):
        for post in package.edit(name).iter("{*}cm", "{*}reply"):
            post.attrib.pop("dt", None)
            if "created" in post.attrib:
                post.set("created", NO_DATE)
        sweep.took("application data", office.remove_elements(parts, name, ["taskDetails", "reactions"]))


def _remove_slides(parts: Parts, slides: list[Slide]) -> None:
    """Removes slides from the show, its sections and custom shows, and all links to them."""
    if not slides:
        return
    going, ids = {slide.part.lower() for slide in slides}, {slide.id for slide in slides}
    root = parts.package.edit(parts.main)
    for section in list(root.iter("{*}section")):
        listed = list(section.iter("{*}sldId"))
        for entry in listed:
            if entry.get("id") in ids:
                detach(entry)
        if listed and descendant(section, "sldId") is None and sum(1 for _ in root.iter("{*}section")) > 1:
            detach(section)
    for source in parts.named():
        keys = {link.id for link in opc.links(parts.package, source) if link.part.lower() in going}
        links = [one for one in parts.relationships(source) if one.get("Id") in keys]
        for element in (one for key in keys for one in parts.referrers(source, key)):
            # A zoom shows a picture of its slide, which must go too.
            if (zoom := next(element.iterancestors("{*}AlternateContent"), None)) is not None and any(
                local_name(one).endswith("Zm") for one in zoom.iter("*")
            ):
                detach(zoom)
        parts.unlink(source, links)
    for show in list(root.iter("{*}custShow")):
        if child(show, "sldLst") is None:
            show.insert(0, show.makeelement(str(show.tag).replace("custShow", "sldLst")))


def _notes(parts: Parts, slide: str, sweep: Sweep) -> None:
    for name in opc.related(parts.package, slide, "notesSlide"):
        root = parts.package.xml(name)
        typed = any((one.text or "").strip() for one in root.iterfind(".//{*}r/{*}t"))
        if sweep.takes("speaker notes", parts.locate(slide)) if typed else sweep.hidden:
            parts.unlink(slide, [one for one in parts.relationships(slide) if kind_of(one) == "notesSlide"])


def _unseen_shapes(parts: Parts, name: str, size: complex, sweep: Sweep, *, morphs: bool) -> None:
    """Removes shapes that are hidden or beside the slide, and merged-away text. An animated shape stays."""
    root, location = parts.package.xml(name), parts.locate(name)
    animated = {one.get("spid") for one in root.iterfind("{*}timing//*[@spid]")}
    is_template, removed = local_name(root) != "sld", set[str | None]()
    for kind, shape in list(_unseen(descendant(root, "spTree"), size)):
        ids = {one.get("id") for one in shape.iter("{*}cNvPr")}
        inherited = is_template and descendant(shape, "ph") is not None
        if ids & animated or (morphs and kind == "off-slide content"):
            sweep.leave(kind, location)
        elif not inherited and sweep.takes(kind, location):
            parts.package.edit(name)
            detach(shape)
            removed |= ids
    for end in list(root.iter("{*}stCxn", "{*}endCxn")):
        if end.get("id") in removed:
            detach(end)
    for cell in root.iter("{*}tc"):
        runs = cell.findall(".//{*}r") if is_true(cell.get("hMerge")) or is_true(cell.get("vMerge")) else []
        if any((run.findtext("{*}t") or "").strip() for run in runs) and sweep.takes("hidden text", location):
            parts.package.edit(name)
            for run in runs:
                detach(run)


def _unseen(group: Element | None, size: complex) -> Iterator[tuple[HiddenKind, Element]]:
    for member in () if group is None else group.iterchildren(*_SHAPES, "{*}AlternateContent"):
        if (element := next(member.iter(_SHAPES), None)) is None:
            continue
        properties = element.find("*/{*}cNvPr")
        has_content = next(element.iter("{*}t", "{*}graphicData", "{*}blip"), None) is not None
        if properties is not None and is_true(properties.get("hidden")):
            yield "hidden object", member
        elif local_name(element) == "grpSp":
            yield from _unseen(element, size)
        elif size and has_content and geometry.is_outside(Shape(element, "", hidden=False), size):
            yield "off-slide content", member


def _covers_text(slide: Element) -> bool:
    """Returns whether an empty, opaque shape lies over text: over nearly all of it, or in black."""
    below: list[geometry.Box] = []
    animated = {one.get("spid") for one in slide.iterfind("{*}timing//*[@spid]")}
    for element in slide.iter("{*}sp", "{*}graphicFrame"):
        box = geometry.slide_box(Shape(element, "", hidden=False))
        properties, identity = child(element, "spPr"), descendant(element, "cNvPr")
        fill = None if properties is None else child(properties, "solidFill")
        if any((one.text or "").strip() for one in element.iter("{*}t")):
            below.append(box or _ANYWHERE)
        elif box and fill is not None and descendant(fill, "alpha") is None:
            is_rectangle = properties is not None and properties.find("{*}prstGeom[@prst='rect']") is not None
            least = 0 if office.is_black_box(properties) and box.bottom - box.top > _MIN_BOX else _COVERED
            stays = identity is None or identity.get("id") not in animated
            if is_rectangle and stays and any(_overlap(text, box) > least for text in below[-_MAX_BELOW:]):
                return True
    return False


def _overlap(text: geometry.Box, cover: geometry.Box) -> float:
    """Returns the share of one box that lies under another."""
    width = min(text.right, cover.right) - max(text.left, cover.left)
    height = min(text.bottom, cover.bottom) - max(text.top, cover.top)
    area = (text.right - text.left) * (text.bottom - text.top)
    return width * height / area if min(width, height, area) > 0 else 0
