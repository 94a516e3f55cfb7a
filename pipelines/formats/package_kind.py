"""Tells which kind of document a ZIP package holds."""

from apostil.pipelines import names
from apostil.pipelines.errors import PasswordProtected, UnsupportedFormat
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.package import Package
from apostil.pipelines.formats.sniff import TAKEN

_ODF = {"text": "odt", "spreadsheet": "ods", "presentation": "odp"}
_MANIFEST = "META-INF/manifest.xml"
_OOXML = {"document": "docx", "workbook": "xlsx", "presentation": "pptx"}


def packaged_format(package: Package) -> tuple[str, str]:
    """Returns the format, and the extension under which its program opens the file."""
    if "encrypted-package" in package:  # how LibreOffice locks a whole document
        raise PasswordProtected
    if "content.xml" in package:
        stated = _media_type(package)
        kind = _ODF.get(stated.strip().rpartition(".")[2].removesuffix("-template"))
    elif main := opc.main_part(package):
        stated = opc.content_type(package, main)
        kind = None if main.endswith(".bin") else _OOXML.get(package.root_name(main))
    else:
        kind = None
    if kind is None:
        raise UnsupportedFormat(f"The file is a ZIP archive that holds no document of a known kind. {TAKEN}")
    return kind, names.extension_for_type(kind, stated)


def _media_type(package: Package) -> str:
    """Returns the media type of an OpenDocument file, which need not have the part that states it."""
    if "mimetype" in package:
        return package.read("mimetype").decode(errors="replace")
    if _MANIFEST not in package:
        return ""
    return str(package.xml(_MANIFEST).xpath("string(*[@* = '/']/@*[local-name() = 'media-type'])"))
