"""Removes what a PDF records about its making, and lists the files and scripts that it carries."""

from lxml import etree
from pypdf.generic import DictionaryObject, NameObject, StreamObject, TextStringObject

from apostil.pipelines.errors import Unreadable
from apostil.pipelines.formats.cleaning import pictures
from apostil.pipelines.formats.cleaning.sweep import Kind, Sweep, file_name, is_local_path
from apostil.pipelines.formats.package import Element, parse
from apostil.pipelines.formats.pdf.cleaning.graph import Graph, content_of, entry, items, set_content
from apostil.pipelines.formats.pdf.objects import Objects
from apostil.pipelines.formats.protocol import SIGNATURE_REMOVED

_ANYWHERE: dict[str, Kind] = {
    "/PieceInfo": "application data",
    "/LastModified": "application data",
    "/SpiderInfo": "application data",
    "/Thumb": "thumbnail",
    "/PTEX.FileName": "file path",
    "/PTEX.InfoDict": "document property",
    "/OPI": "file path",
}
_CAPTURED = {"/IDS", "/URLS"}  # the files and addresses that Acrobat made the pages from
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_TITLE = "{http://purl.org/dc/elements/1.1/}title"
_ACCESSIBLE = "aiim.org/pdfua/"
# What says that the file conforms to a standard, or where its invoice is.
_CLAIMS = (
    "aiim.org/pdf",
    "npes.org/pdfx/ns/id",
    "npes.org/pdfvt/ns/id",
    "crossindustrydocument",
    "pdfa.org/declarations",
)
_PACKET = b'<?xpacket begin="\xef\xbb\xbf" id="W5M0MpCehiHzreSzNTczkc9d"?>%b<?xpacket end="w"?>'
_FOR_PRINT = {"/GTS_PDFXVersion", "/GTS_PDFXConformance"}


def remove_history(objects: Objects, graph: Graph, sweep: Sweep) -> None:
    """Notes the earlier versions that a new file will lack, and removes the signatures that it would void."""
    is_linearized = b"/Linearized" in objects.data[:1024]
    if "/Prev" in graph.trailer and not sweep.listing:
        sweep.took("earlier version", max(objects.data.count(b"startxref") - 1 - is_linearized, 0))
    pages, signed = set(map(id, graph.pages)), 0
    for holder in graph.dictionaries():
        if entry(holder, "/V", "/ByteRange") is not None:
            del holder["/V"]
            signed += 1
        elif entry(holder, "/Type") == "/Page" and id(holder) not in pages:  # deleted, and still linked to
            graph.drop(holder)
            sweep.took("unused content")
    for key in ("/Perms", "/DSS", "/Legal"):
        graph.catalog.pop(key, None)
    if signed:
        (entry(graph.catalog, "/AcroForm") or {}).pop("/SigFlags", None)
        sweep.took("digital signature", signed)
        sweep.warnings.append(SIGNATURE_REMOVED)


def remove(graph: Graph, sweep: Sweep) -> None:
    if isinstance(info := entry(graph.trailer, "/Info"), DictionaryObject):
        for key in set(info) - _FOR_PRINT:
            del info[key]
            sweep.took("document property")
    _document_metadata(graph.catalog, sweep)
    if isinstance(names := entry(graph.catalog, "/Names"), DictionaryObject):
        for key in _CAPTURED.intersection(names):
            del names[key]
            sweep.took("file path")
    for holder in graph.dictionaries():
        for key in _ANYWHERE.keys() & holder.keys():
            del holder[key]
            sweep.took(_ANYWHERE[key])
        if holder is not graph.catalog and isinstance(entry(holder, "/Metadata"), StreamObject):
            del holder["/Metadata"]
            sweep.took("picture metadata" if entry(holder, "/Subtype") == "/Image" else "document property")
        if isinstance(holder, StreamObject) and items(holder, "/Filter") == ["/DCTDecode"]:
            bare = pictures.without_metadata(holder._data)
            sweep.took("picture metadata", bare != holder._data)
            holder._data = bare
        elif "/EF" in holder:
            _attachment(holder, sweep)
        elif "/JS" in holder:
            sweep.leave("macro")
        elif "/XFA" in holder:
            sweep.leave("form data")
        elif "/S" in holder and any(map(is_local_path, _targets(holder))):
            sweep.leave("link to a local file")


def _targets(action: DictionaryObject) -> list[str]:
    named = (entry(action, "/URI"), entry(action, "/F"), entry(action, "/F", "/F"))
    return [target for target in named if isinstance(target, str)]


def _attachment(specification: DictionaryObject, sweep: Sweep) -> None:
    name = ""
    for key in ("/DOS", "/Mac", "/Unix", "/F", "/UF"):
        path = entry(specification, key)
        if isinstance(path, str) and (name := file_name(path)) != path and is_local_path(path):
            specification[NameObject(key)] = TextStringObject(name)
            sweep.took("file path")
    sweep.leave("attachment", name or "whole file")


def _document_metadata(catalog: DictionaryObject, sweep: Sweep) -> None:
    """Keeps of the XMP only the claims to standards, and the title that PDF/UA requires."""
    if (stream := entry(catalog, "/Metadata")) is None:
        return
    try:
        root = parse(content_of(stream).strip(b"\0 \r\n"))
    except (Unreadable, etree.XMLSyntaxError):
        root = etree.Element("unreadable")
    descriptions = [one for holder in root.iter(_RDF + "RDF") for one in holder.iterchildren("*")]
    names = [name for description in descriptions for name in _properties(description)]
    kept = {name for name in names if any(claim in name.lower() for claim in _CLAIMS)}
    if _TITLE in names and any(_ACCESSIBLE in name for name in kept):
        kept.add(_TITLE)
        sweep.leave("document property", "title")
    if not kept:
        del catalog["/Metadata"]
        sweep.took("document property", len(names) or 1)
        return
    for description in descriptions:
        description[:] = [one for one in description.iterchildren("*") if one.tag in kept]
        for name in set(description.attrib) - kept:
            del description.attrib[name]
        description.set(_RDF + "about", "")
    root.attrib.clear()
    etree.cleanup_namespaces(root)
    sweep.took("document property", sum(name not in kept for name in names))
    set_content(stream, _PACKET % etree.tostring(root, encoding="utf-8"), compress=False)


def _properties(description: Element) -> list[str]:
    attributes = [name for name, _ in description.items() if not name.startswith(_RDF)]
    return attributes + [str(one.tag) for one in description.iterchildren("*")]
