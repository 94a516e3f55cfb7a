"""Annotates files, and reads the copies back with odfpy, apart from our own reader."""

import io
import zipfile

from odf import office, opendocument, teletype, text

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.edit_request import EditRequest
from apostil.pipelines.finding import Finding

_CHARACTERS = {"tab": "\t", "line-break": "\n"}


def annotated(data, *findings):
    return annotate(formats.read(data), findings, "Legal")


def edited(data, *edits, track=True):
    return annotate(
        formats.read(data), [], "Legal", edits=[EditRequest(**edit) for edit in edits], track=track
    )


def replaced(data, *pairs, track=True):
    """Returns the copy with each quote, or each cell that a name with "!" gives, replaced."""
    findings = [
        Finding(block=old, replacement=new) if "!" in old else Finding(quote=old, replacement=new)
        for old, new in pairs
    ]
    return annotate(formats.read(data), findings, "Legal", track=track)


def lines(data):
    return [f"{block.label} {block.text}".strip() for block in formats.read(data).blocks if block.text]


def commented(data, *quotes):
    return annotated(data, *(Finding(f"On {quote}", quote) for quote in quotes)).data


def texts(data, *stories):
    return [
        block.text
        for block in formats.read(data).blocks
        if block.text and block.story in (stories or ["body"])
    ]


def cells(data):
    return {
        block.location: block.text
        for block in formats.read(data).blocks
        if block.cell and block.story == "body"
    }


def comments(data):
    return [comment.text for comment in formats.read(data).comments]


def part(data, name="content.xml"):
    return zipfile.ZipFile(io.BytesIO(data)).read(name).decode()


def said(annotation):
    return "\n".join(map(teletype.extractText, annotation.getElementsByType(text.P)))


def annotations(data):
    return opendocument.load(io.BytesIO(data)).body.getElementsByType(office.Annotation)


class Reading:
    """A text document with all changes accepted, or all rejected, and white space as LibreOffice takes it."""

    def __init__(self, data, *, accept=True):
        body = opendocument.load(io.BytesIO(data)).body
        self.accept, self.skipping, self.after_space = accept, False, True
        self.regions = {_get(r, "id"): r.firstChild for r in body.getElementsByType(text.ChangedRegion)}
        self.characters = []  # each with the style of its innermost span
        self.starts, self.comments = {}, {}
        self._children(body, None)

    @property
    def text(self):
        return "".join(character for character, _ in self.characters).removesuffix("\n")

    def _children(self, parent, style):
        for node in parent.childNodes:
            if node.nodeType == node.TEXT_NODE:
                self._stored(node.data, style)
            else:
                self._element(node, node.qname[1], style)

    def _stored(self, data, style):
        for character in data:
            space = character in " \t\r\n"
            if not (space and self.after_space):
                self._add(" " if space else character, style)
            self.after_space = space

    def _add(self, characters, style):
        self.after_space = False
        if not self.skipping:
            self.characters += [(character, style) for character in characters]

    def _element(self, node, name, style):
        if name in {"p", "h"}:
            self.after_space = True
            self._children(node, None)
            self._add("\n", None)
        elif name == "s" or name in _CHARACTERS:
            self._add(_CHARACTERS.get(name) or " " * int(_get(node, "c") or 1), style)
        elif name == "annotation":
            self.starts[_get(node, "name")] = said(node), len(self.characters)
            self.comments[said(node)], self.after_space = None, False
        elif name == "annotation-end":
            wording, start = self.starts[_get(node, "name")]
            self.comments[wording] = "".join(character for character, _ in self.characters[start:])
            self.after_space = False
        elif name.startswith("change"):
            self._change(self.regions[_get(node, "change-id")], name)
        elif name not in {"tracked-changes", "note-citation"}:
            self._children(node, _get(node, "style-name") if name == "span" else style)

    def _change(self, region, mark):
        if mark == "change" and not self.accept:
            after_space = self.after_space
            for paragraph in region.childNodes[1:]:
                self._element(paragraph, "p", None)
            self.characters.pop()
            self.after_space = after_space
        elif region.qname[1] == "insertion":
            self.skipping = mark == "change-start" and not self.accept


def _get(node, name):
    return next((value for (_, local), value in node.attributes.items() if local == name), None)
