"""What is cleaned alike in any ZIP package: its pictures, the comments in its XML, and the archive itself."""

import io
import zipfile
from collections.abc import Callable, Iterable

from lxml import etree

from apostil.pipelines.formats.cleaning import pictures
from apostil.pipelines.formats.cleaning.sweep import Sweep
from apostil.pipelines.formats.package import WorkingCopy

_XML = (".xml", ".rels", ".rdf")
_COMPRESSED = (b"\xff\xd8\xff", b"\x89PNG", b"PK\x03\x04")
_NO_TIME = (1980, 1, 1, 0, 0, 0)


def is_xml(name: str) -> bool:
    return name.lower().endswith(_XML)


def clean_part(package: WorkingCopy, name: str, sweep: Sweep, locate: Callable[[], str]) -> None:
    """Removes a picture's metadata, or the comments in a part's XML, in which programs sign their work."""
    data = package.read(name)
    if is_xml(name):
        if b"<!--" in data and package.xml(name).xpath("boolean(//comment())"):
            etree.strip_elements(package.edit(name).getroottree(), etree.Comment, with_tail=False)
            sweep.took("application data")
    elif (bare := pictures.without_metadata(data)) != data:
        package.put(name, bare)
        sweep.took("picture metadata")
    elif sweep.listing and pictures.keeps_metadata(data):
        sweep.leave("picture metadata", locate())


def repacked(package: WorkingCopy, names: Iterable[str]) -> bytes:
    """Returns a new archive of these parts, without the times, comments and owners that the old one noted."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(names, key=lambda name: name != "mimetype"):
            data = package.read(name)
            is_stored = name == "mimetype" or not data or data.startswith(_COMPRESSED)
            method = zipfile.ZIP_STORED if is_stored else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name, _NO_TIME), data, method)
    return buffer.getvalue()
