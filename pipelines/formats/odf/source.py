"""An OpenDocument package: its content, its styles, and how it is saved."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from lxml import etree

from apostil.pipelines.errors import PasswordProtected, damaged
from apostil.pipelines.finding import Outcome
from apostil.pipelines.formats.odf.names import (
    LINE_THROUGH,
    LINE_THROUGH_TYPE,
    MANIFEST,
    OFFICE,
    POSITION,
    STYLE,
    TEXT,
)
from apostil.pipelines.formats.odf.ods.folds import Folds
from apostil.pipelines.formats.package import Element, Package
from apostil.pipelines.note import SIGNATURE_VOID, Copy

_CONTENT, _STYLES, _MANIFEST = "content.xml", "styles.xml", "META-INF/manifest.xml"
_SIGNATURES = "META-INF/documentsignatures.xml"
_STORED_MIMETYPE = re.compile(rb"PK\x03\x04.{4}\0\0.{20}mimetype", re.DOTALL)
_FAMILY, _NAME = STYLE + "family", STYLE + "name"
_HIDES_TEXT = etree.ETXPath(f"boolean(*/{STYLE}text-properties[@{TEXT}display = 'none'])")
_MAY_MARK = etree.ETXPath(
    f"{STYLE}style[{STYLE}text-properties[@{LINE_THROUGH} != 'none' or @{LINE_THROUGH_TYPE} != 'none'"
    f" or @{POSITION}[not(starts-with(., '0%'))]]]"
)
_PARENT = STYLE + "parent-style-name"
_FAMILIES = {TEXT + "list-style": "list", TEXT + "outline-style": "outline"}


class Styles:
    """The styles that one part can use. Lists, the outline and the defaults count as families."""

    def __init__(self, holders: Iterable[Element | None]) -> None:
        self._holders = [holder for holder in holders if holder is not None]
        self.all = {
            (style.get(_FAMILY) or _FAMILIES.get(str(style.tag)), style.get(_NAME)): style
            for holder in self._holders
            for style in holder.iterchildren(STYLE + "style", *_FAMILIES)
        }
        for holder in self._holders:
            self.all |= {
                ("default", style.get(_FAMILY)): style for style in holder.findall(STYLE + "default-style")
            }
        self._inherited: dict[tuple[str, str | None, str], str | None] = {}

    @cached_property
    def hiding(self) -> set[str | None]:
        """The names of the styles that hide text."""
        if not any(map(_HIDES_TEXT, self._holders)):
            return set()
        return {name for family, name in self.all if self.get(family or "", name, TEXT + "display") == "none"}

    @cached_property
    def marking(self) -> dict[str | None, set[str | None]]:
        """By family, the names of the styles that may strike text or move it off the line."""
        found: dict[str | None, set[str | None]] = {}
        pending = [style for holder in self._holders for style in _MAY_MARK(holder)]
        children = defaultdict(list)
        for (family, _), style in self.all.items() if pending else ():
            children[family, style.get(_PARENT)].append(style)
        while pending:
            family, name = pending[-1].get(_FAMILY), pending.pop().get(_NAME, "")
            found.setdefault(family, set()).add(name)
            pending += children.pop((family, name), ())
        return found

    def get(self, family: str, name: str | None, attribute: str) -> str | None:
        """An attribute of a style or of its properties, inherited where it has none."""
        key = family, name, attribute
        if key not in self._inherited:
            self._inherited[key] = None  # ends a circle of parents
            if (style := self.all.get((family, name))) is not None:
                own = (value for e in (style, *style) if (value := e.get(attribute)) is not None)
                value = next(own, None)
                if value is None and (parent := style.get(_PARENT)):
                    value = self.get(family, parent, attribute)
                self._inherited[key] = value
        return self._inherited[key]


class Source:
    def __init__(self, package: Package, kind: str) -> None:
        if _MANIFEST in package and b"encryption-data" in package.read(_MANIFEST):
            encrypted = package.xml(_MANIFEST).iterfind(f"*[{MANIFEST}encryption-data]")
            # A library of macros can have a password of its own.
            if any(entry.get(MANIFEST + "full-path") == _CONTENT for entry in encrypted):
                raise PasswordProtected
        self.package = package
        self.folds = Folds(package.read(_CONTENT), folding=kind == "ods")
        self.root = self.folds.root
        body = self.root.find(f"{OFFICE}body/{OFFICE}*")
        if body is None or not str(self.root.tag).startswith(OFFICE + "document"):
            raise damaged("its content has no body")
        self.body = body
        self.changed = False  # whether a writer has had the tree

    @cached_property
    def styles(self) -> Styles:
        return Styles([self._shared("styles"), self.root.find(OFFICE + "automatic-styles")])

    @cached_property
    def master_styles(self) -> Styles:
        """Headers, footers and master slides have automatic styles of their own."""
        return Styles([self._shared("styles"), self._shared("automatic-styles")])

    @cached_property
    def masters(self) -> dict[str | None, Element]:
        holder = self._shared("master-styles")
        pages = () if holder is None else holder.iterchildren(STYLE + "master-page")
        return {page.get(STYLE + "name"): page for page in pages}

    def add_style(self, style: Element) -> None:
        holder = self.root.find(OFFICE + "automatic-styles")
        if holder is None:
            holder = self.root.makeelement(OFFICE + "automatic-styles")
            next(self.body.iterancestors()).addprevious(holder)
        holder.append(style)

    def copy(self, outcomes: dict[int, Outcome]) -> Copy:
        """Returns the package with the tree as it now is, or as it came if no note was written."""
        package = self.package.working_copy()
        refused = {index for index, (kind, _) in outcomes.items() if kind == "refused"}
        copy = Copy(package.data, [], refused, outcomes)
        if all(kind in {"present", "refused"} for kind, _ in outcomes.values()):
            return copy
        package.put(_CONTENT, self.folds.content())
        copy.data = _with_mimetype_first(package.save())
        if _SIGNATURES in package and b"SignatureValue" in package.read(_SIGNATURES):
            copy.warnings.append(SIGNATURE_VOID)
        return copy

    def _shared(self, name: str) -> Element | None:
        return self.package.xml(_STYLES).find(OFFICE + name) if _STYLES in self.package else None


def _with_mimetype_first(data: bytes) -> bytes:
    """The standard asks for it there, and stored. Some programs write it otherwise."""
    if _STORED_MIMETYPE.match(data):
        return data
    package, repacked = Package(data), io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(repacked, "w") as new:
        for entry in sorted(old.infolist(), key=lambda entry: entry.filename != "mimetype"):
            method = zipfile.ZIP_STORED if entry.filename == "mimetype" else entry.compress_type
            new.writestr(entry, package.read(entry.filename), method, compresslevel=1)
    return repacked.getvalue()
