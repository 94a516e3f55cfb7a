"""An OpenDocument package as trees of content and styles, and how it is saved."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise

from apostil.pipelines.document.changes import Copy, Outcome
from apostil.pipelines.errors import PasswordProtected, damaged
from apostil.pipelines.formats.odf.names import DRAW, MANIFEST, OFFICE, STYLE, TEXT
from apostil.pipelines.formats.odf.objects import Objects, part_name
from apostil.pipelines.formats.odf.styles import Styles
from apostil.pipelines.formats.package import Element, Package, parse, serialize
from apostil.pipelines.formats.protocol import SIGNATURE_VOID

CONTENT, STYLES = "content.xml", "styles.xml"
_MANIFEST, _SIGNATURES = "META-INF/manifest.xml", "META-INF/documentsignatures.xml"
_SETTINGS = "settings.xml"
_SHOWING = (
    *(DRAW + name for name in ("image", "fill-image", "object", "object-ole", "plugin")),
    STYLE + "background-image",
    TEXT + "list-level-style-image",
)
_STORED_MIMETYPE = re.compile(rb"PK\x03\x04.{4}\0\0.{20}mimetype", re.DOTALL)


def read_content(package: Package) -> bytes:
    """Returns the package's content part, or raises `PasswordProtected`."""
    if _MANIFEST in package and b"encryption-data" in package.read(_MANIFEST):
        encrypted = package.xml(_MANIFEST).iterfind(f"*[{MANIFEST}encryption-data]")
        # A library of macros can have a password of its own.
        if any(entry.get(MANIFEST + "full-path") == CONTENT for entry in encrypted):
            raise PasswordProtected
    return package.read(CONTENT)


class OdfFile:
    """A package with trees of its own, which a writer may change."""

    def __init__(self, package: Package, root: Element | None = None) -> None:
        self.package = package
        self.root = parse(read_content(package)) if root is None else root
        body = self.root.find(f"{OFFICE}body/{OFFICE}*")
        if body is None or not str(self.root.tag).startswith(OFFICE + "document"):
            raise damaged("its content has no body")
        self.body = body
        self.objects = Objects(package, body)
        self._styles_changed = False

    @cached_property
    def styles_root(self) -> Element | None:
        return parse(self.package.read(STYLES)) if STYLES in self.package else None

    @cached_property
    def styles(self) -> Styles:
        return Styles([self.shared("styles"), self.root.find(OFFICE + "automatic-styles")])

    @cached_property
    def master_styles(self) -> Styles:
        """The styles of headers, footers and master slides, which have automatic ones of their own."""
        return Styles([self.shared("styles"), self.shared("automatic-styles")])

    @cached_property
    def masters(self) -> dict[str | None, Element]:
        """The master pages, by name."""
        holder = self.shared("master-styles")
        pages = () if holder is None else holder.iterchildren(STYLE + "master-page")
        return {page.get(STYLE + "name"): page for page in pages}

    @cached_property
    def needs_password_to_modify(self) -> bool:
        return self.has_setting("ModifyPasswordInfo")

    def has_setting(self, name: str) -> bool:
        """Returns whether the program's settings give this one a value."""
        pattern = rf"""["']{name}["'][^<>]*(?<!/)>\s*(?!</)\S""".encode()
        return _SETTINGS in self.package and bool(re.search(pattern, self.package.read(_SETTINGS)))

    def in_content(self, element: Element) -> bool:
        """Returns whether the element lies in the content, and not in a master page."""
        return self.styles_root is None or element.getroottree().getroot() is not self.styles_root

    @property
    def roots(self) -> list[Element]:
        """The body and the master pages, which hold all text."""
        return [self.body, *self.masters.values()]

    def top_of(self, element: Element) -> Element:
        """Returns the body, or the header, footer or master's shape, in which an element lies."""
        if self.in_content(element):
            return self.body
        holders = pairwise([element, *element.iterancestors()])
        return next((one for one, parent in holders if parent.tag == STYLE + "master-page"), self.body)

    def styles_of(self, element: Element) -> Styles:
        """Returns the styles that an element can use."""
        return self.styles if self.in_content(element) else self.master_styles

    def note_change(self, element: Element) -> None:
        """Sees to it that the part with this element is saved."""
        self._styles_changed = self._styles_changed or not self.in_content(element)

    def add_style(self, style: Element, user: Element) -> None:
        """Adds an automatic style to the part that holds its `user`."""
        root = self.root if self.styles_root is None or self.in_content(user) else self.styles_root
        holder = root.find(OFFICE + "automatic-styles")
        if holder is None:
            holder = root.makeelement(OFFICE + "automatic-styles")
            next(root.iterchildren(OFFICE + "body", OFFICE + "master-styles")).addprevious(holder)
        self.add_definition(style, holder)

    def add_definition(self, definition: Element, holder: Element) -> None:
        """Adds a style, font or fill to the element that holds its kind."""
        holder.append(definition)
        self.note_change(definition)
        named = holder.tag == OFFICE + "styles"
        for styles in (self.styles, self.master_styles) if named else (self.styles_of(definition),):
            styles.add(definition)

    def shown_parts(self) -> set[str]:
        """Returns the names of the pictures and objects that the content and the styles now refer to."""
        roots = [self.root] if self.styles_root is None else [self.root, self.styles_root]
        return {part_name(one) for root in roots for one in root.iter(*_SHOWING)} - {""}

    def parts_gone(self, earlier: set[str]) -> dict[str, None]:
        """Returns, for `copy`, the parts of those `shown_parts` to which nothing refers any more."""
        gone = earlier - self.shown_parts() if earlier else set()
        held = (name for name in self.package.names if name in gone or name.partition("/")[0] in gone)
        return dict.fromkeys([*held, *(f"{name}/" for name in gone)]) if gone else {}

    def copy(
        self,
        outcomes: Sequence[Outcome],
        warnings: Sequence[str] = (),
        parts: Mapping[str, bytes | None] = {},
    ) -> Copy:
        """Returns the package with the content as it now is, or as it came if every change was refused.

        `parts` are written too, and may stand in for the content's tree. One that is `None` is removed.
        """
        if all(outcome.kind in {"present", "refused"} for outcome in outcomes):
            return Copy(self.package.data, outcomes, warnings)
        package = self.package.working_copy()
        if CONTENT not in parts:
            package.put(CONTENT, serialize(self.root))
        if self._styles_changed and self.styles_root is not None:
            package.put(STYLES, serialize(self.styles_root))
        for name, data in parts.items():
            package.remove(name) if data is None else package.put(name, data)
        if None in parts.values() and _MANIFEST in package:
            for entry in (manifest := package.edit(_MANIFEST)).findall(MANIFEST + "file-entry"):
                if parts.get(entry.get(MANIFEST + "full-path", ""), b"") is None:
                    manifest.remove(entry)
        if _SIGNATURES in package and b"SignatureValue" in package.read(_SIGNATURES):
            warnings = [SIGNATURE_VOID, *warnings]
        return Copy(_with_mimetype_first(package.save()), outcomes, warnings)

    def shared(self, name: str) -> Element | None:
        """Returns a child of the styles part."""
        return None if self.styles_root is None else self.styles_root.find(OFFICE + name)


def _with_mimetype_first(data: bytes) -> bytes:
    """Returns the package with that part first and stored, as the standard asks and some programs forget."""
    if _STORED_MIMETYPE.match(data):
        return data
    package, repacked = Package(data), io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(repacked, "w") as new:
        for entry in sorted(old.infolist(), key=lambda entry: entry.filename != "mimetype"):
            method = zipfile.ZIP_STORED if entry.filename == "mimetype" else entry.compress_type
            new.writestr(entry, package.read(entry.filename), method, compresslevel=1)
    return repacked.getvalue()
