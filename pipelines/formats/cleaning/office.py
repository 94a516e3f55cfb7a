"""What is cleaned alike in Word, Excel and PowerPoint files."""

from collections.abc import Iterable
from functools import partial

from apostil.pipelines.errors import PipelineError
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.cleaning import archive
from apostil.pipelines.formats.cleaning.parts import Parts, kind_of, remove_with_wrappers
from apostil.pipelines.formats.cleaning.sweep import Kind, Sweep, file_name, is_local_path
from apostil.pipelines.formats.elements import local_name
from apostil.pipelines.formats.package import Element, Package
from apostil.pipelines.formats.protocol import SIGNATURE_REMOVED

_PROPERTIES: dict[str, Kind] = {  # by kind of relationship, as are the next two
    "core-properties": "document property",
    "custom-properties": "custom property",
    "customProperties": "custom property",
    "classificationlabels": "custom property",
}
_DROPPED: dict[str, Kind] = {
    "thumbnail": "thumbnail",
    "printerSettings": "printer settings",
    "customProperty": "custom property",
    "tags": "custom property",
    "webextensiontaskpanes": "application data",
    "intelligence": "application data",
    "metadata": "application data",  # of Google's editors
    "workbookmetadata": "application data",
    "presentationmetadata": "application data",
    "documentmetadata": "application data",
    "changesInfo": "change history",
    "revisionInfo": "change history",
    "origin": "digital signature",
}
_LEFT: dict[str, Kind] = {
    "vbaProject": "macro",
    "oleObject": "embedded file",
    "package": "embedded file",
    "aFChunk": "embedded file",
    "pivotCacheDefinition": "pivot cache",
    "externalLink": "linked workbook",
    "connections": "data connection",
    "powerPivotData": "data connection",
}
_EXTENDED = ("extended-properties", "extendedProperties")
_PROGRAM = {"Application", "AppVersion"}  # by which LibreOffice chooses defaults, and recalculates
_OF_THE_PACKAGE = {"officeDocument", "extensibility", *_EXTENDED}  # the second is the document's own ribbon
_LINKED_BOOKS = ("externalLinkPath", "xlPathMissing")
_DESCRIBED = ("{*}docPr", "{*}cNvPr", "{*}imagedata", "{*}shape", "{*}fill")
_DESCRIPTIONS = {"descr", "title", "name", "alt", "href", "althref"}
_MAX_NESTING = 3  # of files in files


def begin(parts: Parts, sweep: Sweep) -> None:
    """Removes what the file held unused, before any of our own removals leaves more."""
    links = parts.drop_unused_links()
    sweep.took("unused content", max(links, len(parts.unused())))


def finish(parts: Parts, sweep: Sweep) -> bytes:
    """Removes the package's metadata, lists what stays, and returns the copy; nothing if only listing."""
    parts.drop_unused_links()
    _custom_xml(parts, sweep)
    if opc.signature_warnings(parts.package):
        sweep.warnings.append(SIGNATURE_REMOVED)
    _metadata(parts, sweep, _MAX_NESTING)
    if not sweep.listing:
        return parts.saved()
    _list(parts, sweep)
    return b""


def _metadata(parts: Parts, sweep: Sweep, depth: int) -> None:
    package = parts.package
    for kind, trace in _PROPERTIES.items():
        for name in opc.related(package, "", kind):
            sweep.took(trace, max(sum(map(_says_something, package.xml(name))), 1))
        parts.unlink("", [one for one in parts.relationships("") if kind_of(one) == kind])
    for name in parts.named(*_EXTENDED):
        for entry in package.xml(name).findall("*"):
            if local_name(entry) not in _PROGRAM:
                package.edit(name).remove(entry)
                sweep.took("document property", _says_something(entry))
    present = {kind_of(one) for source in ("", *parts.named()) for one in parts.relationships(source)}
    for trace in dict.fromkeys(_DROPPED.values()):
        if kinds := [kind for kind, own in _DROPPED.items() if own == trace and kind in present]:
            sweep.took(trace, parts.drop(*kinds))
    for link in [one for one in parts.relationships("") if kind_of(one) not in _OF_THE_PACKAGE]:
        sweep.took(
            "custom XML" if kind_of(link) == "customXml" else "application data", parts.unlink("", [link])
        )
    for source in parts.named():
        _external_paths(parts, source, sweep)
    for name in parts.named():
        archive.clean_part(package, name, sweep, partial(parts.locate, name))
        if archive.is_xml(name) and parts.relationships(name):
            _described_paths(parts, name, sweep)
    for name in parts.named("package") if depth else ():
        _embedded(parts, name, sweep, depth - 1)


def _says_something(element: Element) -> bool:
    return isinstance(element.tag, str) and any(text.strip() for text in element.itertext())


def _custom_xml(parts: Parts, sweep: Sweep) -> None:
    """Removes the stores of custom XML, but for those that the document's citations or queries need."""
    package, going = parts.package, []
    links = {link.id: link.part for link in opc.links(package, parts.main) if link.kind == "customXml"}
    for relationship in parts.relationships(parts.main):
        if kind_of(relationship) == "customXml":
            name = links.get(relationship.get("Id", ""))
            data = package.read(name).replace(b"\0", b"") if name else b""
            if b"/bibliography" in data and b"Source>" in data and _cites(parts):
                sweep.leave("bibliography")
            elif b"<DataMashup" in data and parts.named("connections"):
                sweep.leave("data connection")
            else:
                going.append(relationship)
    sweep.took("custom XML", parts.unlink(parts.main, going))
    for slide in parts.named("slide", "slideLayout", "slideMaster"):
        stored = [one for one in parts.relationships(slide) if _holds_custom_data(parts, slide, one)]
        sweep.took("custom XML", parts.unlink(slide, stored))


def _holds_custom_data(parts: Parts, source: str, relationship: Element) -> bool:
    """Returns whether a relationship leads to custom XML, and not to ink, which shares its kind."""
    if kind_of(relationship) != "customXml":
        return False
    return all(local_name(one) == "custData" for one in parts.referrers(source, relationship.get("Id", "")))


def _cites(parts: Parts) -> bool:
    stories = (parts.main, *parts.named("footnotes", "endnotes"))
    return any(
        word in parts.package.read(name) for name in stories for word in (b"CITATION", b"BIBLIOGRAPHY")
    )


def _external_paths(parts: Parts, source: str, sweep: Sweep) -> None:
    """Cuts the path of each linked file down to its name. A hyperlink is the writer's own, and stays."""
    is_chart = parts.reached[source.lower()].link.kind in {"chart", "chartEx"}
    for relationship in parts.relationships(source):
        kind, target = kind_of(relationship), relationship.get("Target", "")
        if relationship.get("TargetMode") != "External":
            continue
        if kind == "hyperlink":
            if is_local_path(target):
                anchors = parts.referrers(source, relationship.get("Id", ""))
                sweep.leave("link to a local file", parts.locate(source, next(iter(anchors), None)))
        elif is_chart and kind in {"oleObject", "package"}:  # the chart has its own values
            sweep.took("file path", parts.unlink(source, [relationship]))
        elif target != file_name(target) and (
            kind in _LINKED_BOOKS or not target.startswith(("http", "cid:"))
        ):
            parts.package.edit(opc.relationships_part(source))
            relationship.set("Target", file_name(target))
            sweep.took("file path")


def _described_paths(parts: Parts, name: str, sweep: Sweep) -> None:
    """Removes the paths that programs put in a picture's description or name."""
    data = parts.package.read(name)
    if not any(word in data for word in (b"docPr", b"cNvPr", b"imagedata")):
        return
    for element in parts.package.xml(name).iter(_DESCRIBED):
        for key, value in element.items():
            if key.rpartition("}")[2] in _DESCRIPTIONS and is_local_path(value):
                parts.package.edit(name)
                element.set(key, "")
                sweep.took("file path")


def _embedded(parts: Parts, name: str, sweep: Sweep, depth: int) -> None:
    """Removes the metadata of an Office file inside this one. One that cannot be opened is only listed."""
    own = Sweep(comments=False, hidden=False, listing=False)
    try:
        inner = Parts(Package(parts.package.read(name)).working_copy())
        if inner.main:
            _metadata(inner, own, depth)
            own.took("file path", remove_elements(inner, inner.main, ["absPath"]))
        if own.removed:
            parts.package.put(name, inner.saved())
            sweep.removed += own.removed
    except PipelineError:
        return


def remove_elements(parts: Parts, name: str, local_names: Iterable[str]) -> int:
    """Removes a part's elements of these names, each with any wrapper for alternatives. Returns how many."""
    found = list(parts.package.xml(name).iter([f"{{*}}{local}" for local in local_names]))
    for element in found:
        parts.package.edit(name)
        choice = element.getparent()
        is_wrapped = choice is not None and local_name(choice) == "Choice" and len(choice) == 1
        remove_with_wrappers(next(element.iterancestors("{*}AlternateContent")) if is_wrapped else element)
    return len(found)


def _list(parts: Parts, sweep: Sweep) -> None:
    for source, link in parts.reached.values():
        if trace := _LEFT.get(link.kind):
            is_charted = source and parts.reached[source.lower()].link.kind in {"chart", "chartEx"}
            sweep.leave("chart workbook" if is_charted else trace, parts.locate(link.part))
    for name in parts.xml_parts():
        data = parts.package.read(name)
        if b"srcRect " in data or b" crop" in data:
            for element in parts.package.xml(name).iter("{*}srcRect", "{*}imagedata"):
                if _crops(element):
                    sweep.leave("cropped picture", parts.locate(name, element))


def _crops(element: Element) -> bool:
    """Returns whether an a:srcRect or a v:imagedata leaves out more than a hundredth on some side."""
    if local_name(element) == "srcRect":
        return any(_fraction(value, "%", 100, 100_000) > 0.01 for value in element.values())
    crops = (value for key, value in element.items() if key.startswith("crop"))
    return any(_fraction(value, "f", 65_536, 1) > 0.01 for value in crops)


def _fraction(value: str, unit: str, whole: int, whole_without_unit: int) -> float:
    try:
        return float(value.removesuffix(unit)) / (whole if value.endswith(unit) else whole_without_unit)
    except ValueError:
        return 0


def is_black_box(properties: Element | None) -> bool:
    """Returns whether a shape's properties fill it with opaque black, as people cover words."""
    fill = None if properties is None else properties.find("{*}solidFill/*")
    if fill is None or len(fill):
        return False
    return fill.get("val", "").lower() in {"000000", "tx1", "dk1", "black", "windowtext"}
