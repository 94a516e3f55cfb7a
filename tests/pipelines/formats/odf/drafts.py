"""Random text documents and random edits to them, and what a reader would see of the result."""

from itertools import groupby

from apostil.pipelines import formats
from apostil.pipelines.apply import apply
from apostil.pipelines.document import Span
from apostil.pipelines.document.changes import (
    Accept,
    AddComment,
    Delete,
    Edit,
    Insert,
    Reject,
    Replace,
    Run,
)
from apostil.pipelines.document.comment_text import NewComment
from apostil.pipelines.formats.odf.inline import Inline
from apostil.pipelines.formats.odf.names import LINK, SPAN, STYLE_NAME
from tests.pipelines.formats.odf import build as b

STYLES = b.TEXT_STYLES + "".join(
    f'<style:style style:name="{name}" style:family="{family}"/>'
    for name, family in (("A", "paragraph"), ("B", "paragraph"), ("Other", "text"))
)


class Author:
    """Makes documents and edits from a seeded source of chance."""

    def __init__(self, chance):
        self.chance, self.count = chance, 0

    def word(self):
        self.count += 1
        return f"w{self.count}"

    def document(self):
        pick, self.lists = self.chance, 0
        makers = [self.paragraph] * 4 + [self.listed] * 2 + [self.heading, self.table]
        body = "".join(pick.choice(makers)() for _ in range(pick.randint(1, 6))) + self.paragraph()
        header = f"<style:header>{self.paragraph(plain=True)}{self.paragraph(plain=True)}</style:header>"
        return b.odt(body, styles=STYLES, masters=b.master(header))

    def text(self, *, plain):
        pick, name = self.chance, self.word()
        makers = [
            *[self.word] * 5,
            lambda: b.span(f"{self.word()} {b.span(self.word(), 'Other')}"),
            lambda: b.link(self.word()),
            lambda: f" {self.word()}<text:s/>",
            lambda: f"{self.word()}<text:tab/>",
        ]
        objects = [
            lambda: self.word() + b.footnote(self.word()),
            lambda: (
                f'<text:bookmark-start text:name="{name}"/>{self.word()}'
                f'<text:bookmark-end text:name="{name}"/>'
            ),
            lambda: (
                b.comment("Old", f'office:name="{name}"')
                + f'{self.word()}<office:annotation-end office:name="{name}"/>'
            ),
        ]
        chosen = pick.sample(makers if plain else makers + objects, pick.choice([0, 1, 2, 3, 3, 4]))
        return " ".join(make() for make in chosen) + "." * bool(chosen)

    def paragraph(self, *, plain=False):
        return f'<text:p text:style-name="{self.chance.choice("AAB")}">{self.text(plain=plain)}</text:p>'

    def heading(self):
        return b.h(self.word(), self.chance.randint(1, 2))

    def listed(self, level=1):
        pick, attributes = self.chance, ""
        items = [
            self.paragraph()
            + (self.paragraph() if pick.random() < 0.15 else "")
            + (self.listed(level + 1) if level < 3 and pick.random() < 0.35 else "")
            for _ in range(pick.randint(1, 3))
        ]
        if level == 1:
            self.lists += 1
            going_on = ["", f'text:continue-list="l{self.lists - 1}"', 'text:continue-numbering="true"']
            attributes = f'text:style-name="Clauses" xml:id="l{self.lists}" '
            attributes += pick.choice(going_on) if self.lists > 1 else ""
        return b.listed(*items, attributes=attributes)

    def table(self):
        def cell():
            held = "".join(self.paragraph() for _ in range(self.chance.choice([1, 1, 2])))
            return f"<table:table-cell>{held}</table:table-cell>"

        rows = [b.row(cell(), cell()) for _ in range(self.chance.randint(1, 3))]
        return b.sheet(self.word(), *rows, columns='<table:table-column table:number-columns-repeated="2"/>')

    def edits(self, document):
        """Returns edits to different blocks, and insertions beside any."""
        pick, blocks, found, index = self.chance, document.blocks, [], 0
        while index < len(blocks):
            block, last = blocks[index], index
            following = blocks[index + 1] if index + 1 < len(blocks) else None
            runs_on = following and (following.story, following.cell) == (block.story, block.cell)
            runs_on = runs_on and not following.deleted and pick.random() < 0.35
            comment = NewComment(self.word() if pick.random() < 0.3 else "")
            kind = pick.choice(["", "", "", "replace", "replace", "delete", "comment"]) * (not block.deleted)
            if kind == "replace":
                found.append(self.replacement(document, index, last := index + bool(runs_on), comment))
            elif kind == "delete":
                rows = bool(block.cell) and block.story == "body" and pick.random() < 0.3
                found.append(Delete(index, last := index + bool(runs_on), rows, comment))
            elif kind == "comment":
                found.append(AddComment((Span(index, 0, len(block.text)),), NewComment(self.word())))
            if not block.deleted and pick.random() < 0.2:
                found.append(self.insertion(document, index))
            index = last + 1
        return found

    def replacement(self, document, first, last, comment):
        pick, blocks = self.chance, document.blocks
        start, end = (pick.choice([0, n := len(blocks[at].text), pick.randint(0, n)]) for at in (first, last))
        spans = (Span(first, *sorted((start, end))),)
        if last > first:
            spans = Span(first, start, len(blocks[first].text)), Span(last, 0, end)
        text = pick.choice(["", "{}", "{}", " {} ", "\n{}", "{}\n", "{}\n\nx"]).format(self.word())
        text = text or ("" if document.words(spans) else self.word())
        return Replace(spans, text, (Edit(spans, text),), comment)

    def insertion(self, document, index):
        pick, block = self.chance, document.blocks[index]
        texts = tuple((Run(self.word()), Run(" b", bold=True)) for _ in range(pick.randint(1, 2)))
        comment, before = NewComment(self.word() if pick.random() < 0.3 else ""), pick.random() < 0.5
        if block.cell and block.story == "body" and pick.random() < 0.5:
            return Insert(index, before, cells=(texts,)[: pick.randint(0, 1)], comment=comment)
        alike = [n for n, one in enumerate(document.blocks) if one.story == block.story and not one.deleted]
        like = pick.choice(alike) if pick.random() < 0.2 and not block.cell else None
        return Insert(index, before, texts, like=like, comment=comment)


def settled(data, action, author=None):
    """Returns the file with all changes, or those of one author, accepted or rejected."""
    document = formats.read(data)
    chosen = tuple(one.id for one in document.revisions if author in {None, one.author})
    return apply(document, [action(chosen)]).data if chosen else data


def accepted(data, author=None):
    return settled(data, Accept, author)


def rejected(data, author=None):
    return settled(data, Reject, author)


def wording(data):
    return [(one.story, one.text, one.cell) for one in formats.read(data).blocks if not one.deleted]


def appearance(data):
    """Returns each paragraph's place, number and style, and the formatting of its characters."""
    document = formats.read(data)
    parsed = document.source.take()
    found = []
    for index, block in enumerate(document.blocks):
        paragraph = parsed.contents.elements[index]
        pieces = Inline(paragraph, parsed.file.styles).pieces(paragraph)
        characters = [(letter, _formatting(piece, paragraph)) for piece in pieces for letter in piece.text]
        runs = [
            ("".join(letter for letter, _ in same), style)
            for style, same in groupby(characters[: len(block.text)], lambda one: one[1])
        ]
        looks = block.label, block.depth, block.heading, paragraph.get(STYLE_NAME)
        found += [] if block.deleted else [(block.story, runs, block.cell, *looks)]
    return found


def _formatting(piece, paragraph):
    around = [piece.node, *piece.node.iterancestors()][piece.slot != "text" :]
    return [
        one.get(STYLE_NAME, "link") for one in around[: around.index(paragraph)] if one.tag in {SPAN, LINK}
    ]
