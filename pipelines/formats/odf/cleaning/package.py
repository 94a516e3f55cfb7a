"""Cleans an OpenDocument package around its content: properties, settings, versions and unused files."""

import html
import re
from collections.abc import Container
from urllib.parse import unquote

from apostil.pipelines.formats.cleaning import archive
from apostil.pipelines.formats.cleaning.sweep import WHOLE_FILE, Kind, Sweep, is_local_path
from apostil.pipelines.formats.elements import detach, local_name
from apostil.pipelines.formats.odf.file import CONTENT, STYLES
from apostil.pipelines.formats.odf.names import MANIFEST, OFFICE
from apostil.pipelines.formats.package import WorkingCopy
from apostil.pipelines.formats.protocol import SIGNATURE_REMOVED

_MANIFEST, _META, _SETTINGS = "META-INF/manifest.xml", "meta.xml", "settings.xml"
_CONFIG = "{urn:oasis:names:tc:opendocument:xmlns:config:1.0}"
_OWN = {"mimetype", _MANIFEST, CONTENT, STYLES, _META, _SETTINGS}
_MACROS = ("Basic/", "Scripts/", "Dialogs/")
_ALWAYS_KEPT = (*_MACROS, "Configurations2/", "Settings/")
_DROPPED: list[tuple[re.Pattern[str], Kind]] = [
    (re.compile(r"(^|/)Thumbnails/"), "thumbnail"),
    (re.compile(r"^Versions/|^VersionList\.xml$"), "earlier version"),
    (re.compile(r"^META-INF/documentsignatures\.xml$"), "digital signature"),
    (re.compile(r"\.rdf$|^layout-cache$"), "application data"),
]
_PROPERTY_KINDS: dict[str, Kind] = {"user-defined": "custom property", "template": "template path"}
_SETTING_KINDS: list[tuple[re.Pattern[str], Kind]] = [
    (re.compile("Printer(Name|Setup)|PrintFaxName"), "printer settings"),
    (re.compile("Rsid(Root)?"), "editing ids"),
    (re.compile("CurrentDatabase(DataSource|Command)"), "mail merge source"),
]
_LINK = re.compile(rb"""(?:href|image-data)\s*=\s*(?:"([^"]*)"|'([^']*)')""")


def note_unused(package: WorkingCopy, sweep: Sweep) -> None:
    """Notes the files that the copy will lack, before our own removals leave more unused."""
    kept = set(_kept(package))
    for name in package.names:
        if name not in kept and not name.endswith("/") and (data := package.read(name)):
            kind: Kind = next((own for pattern, own in _DROPPED if pattern.search(name)), "unused content")
            if kind != "digital signature" or b"SignatureValue" in data:
                sweep.took(kind)
    if sweep.removed["digital signature"]:
        sweep.warnings.append(SIGNATURE_REMOVED)


def has_macros(package: WorkingCopy) -> bool:
    indexes = ("script-lc.xml", "script-lb.xml", "dialog-lc.xml", "dialog-lb.xml", "/")
    return any(name.startswith(_MACROS) and not name.endswith(indexes) for name in package.names)


def forget_sheets(package: WorkingCopy, names: Container[str]) -> None:
    """Removes the view settings of sheets that have gone."""
    for entry in list(package.edit(_SETTINGS).iter(_CONFIG + "*")) if _SETTINGS in package else ():
        is_view = entry.tag == _CONFIG + "config-item-map-entry" and entry.get(_CONFIG + "name", "") in names
        if is_view or (entry.get(_CONFIG + "name") == "ActiveTable" and entry.text in names):
            detach(entry)


def finish(package: WorkingCopy, sweep: Sweep) -> bytes:
    """Removes the properties and settings, and returns the copy; nothing if only listing."""
    kept = _kept(package)
    for name in kept:
        own = name.rpartition("/")[2]
        if own == _META and package.read(name):
            _properties(package, name, sweep)
        elif own == _SETTINGS and package.read(name):
            _settings(package, name, sweep)
        if not name.startswith(_ALWAYS_KEPT):
            archive.clean_part(package, name, sweep, lambda: WHOLE_FILE)
    if has_macros(package):
        sweep.leave("macro")
    if sweep.listing:
        return b""
    listed = {"/", *kept, *(name[: end.end()] for name in kept for end in re.finditer("/", name))}
    for entry in (
        list(package.edit(_MANIFEST).iterchildren(MANIFEST + "file-entry")) if _MANIFEST in package else ()
    ):
        if entry.get(MANIFEST + "full-path") not in listed:
            detach(entry)
    return archive.repacked(package, kept)


def _properties(package: WorkingCopy, name: str, sweep: Sweep) -> None:
    for holder in package.edit(name).iter(OFFICE + "meta"):
        for entry in holder.findall("*"):
            if local_name(entry) != "generator":  # by which LibreOffice chooses defaults, and recalculates
                sweep.took(_PROPERTY_KINDS.get(local_name(entry), "document property"))
                holder.remove(entry)


def _settings(package: WorkingCopy, name: str, sweep: Sweep) -> None:
    for item in list(package.edit(name).iter(_CONFIG + "config-item")):
        key, value = item.get(_CONFIG + "name", ""), (item.text or "").strip()
        kind = next((kind for pattern, kind in _SETTING_KINDS if pattern.fullmatch(key)), None)
        if value and (kind or is_local_path(value)):
            detach(item)
            sweep.took(kind or "file path")


def _kept(package: WorkingCopy) -> list[str]:
    """Returns the document's own files, and the pictures and objects that those lead to."""
    files = [name for name in dict.fromkeys(package.names) if not name.endswith("/")]
    files = [name for name in files if not any(pattern.search(name) for pattern, _ in _DROPPED)]
    targets = set[str]()
    for name in (CONTENT, STYLES):
        for found in set(_LINK.findall(package.read(name))) if name in package else ():
            target = (
                html.unescape(b"".join(found).decode(errors="replace")).removeprefix("#").removeprefix("./")
            )
            targets |= {target.strip("/").lower(), unquote(target).strip("/").lower()}

    def is_used(name: str) -> bool:
        path = name.lower().split("/")
        return any("/".join(path[: depth + 1]) in targets for depth in range(len(path)))

    return [name for name in files if name in _OWN or name.startswith(_ALWAYS_KEPT) or is_used(name)]
