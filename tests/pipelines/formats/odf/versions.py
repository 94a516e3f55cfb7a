"""Random pairs of versions of a text document, each written on its own, and what a reader sees of one."""

import copy
import hashlib
from itertools import groupby

from apostil.pipelines import formats
from apostil.pipelines.formats.odf.inline import Inline, around
from apostil.pipelines.formats.odf.names import DRAW, FO, HREF, LINK, SPAN, STYLE_NAME
from tests.pipelines.formats.odf import build as b

STYLES = b.TEXT_STYLES + "".join(
    f'<style:style style:name="{name}" style:family="paragraph"/>' for name in "AB"
)
LOOKS = {"bold": 'fo:font-weight="bold"', "italic": 'fo:font-style="italic"'}
FRAMED = 'draw:style-name="Frame" text:anchor-type="{}" svg:width="1cm" svg:height="1cm"'
MATH = (
    '<?xml version="1.0"?><math xmlns="http://www.w3.org/1998/Math/MathML"><semantics><mi>{0}</mi>'
    '<annotation encoding="StarMath 5.0">{0}</annotation></semantics></math>'
)
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><text y="8">{}</text></svg>'


class Versions:
    """A block is a dict with a `kind`, and a paragraph's `words` are lists of a kind, a value and a look."""

    def __init__(self, chance, *, equations=True):
        self.pick, self.count, self.equations = chance, 0, equations

    def pair(self):
        old = {"body": [*self.blocks(self.pick.randint(0, 7)), self.paragraph()]}
        old["header"] = [self.paragraph(depth=9) for _ in range(self.pick.randint(1, 2))]
        new = copy.deepcopy(old)
        self.change(new["body"], depth=0)
        self.change(new["header"], depth=9)
        return [Writer(self.pick).file(one) for one in self.pick.sample([old, new], 2)]

    def word(self, depth=9):
        pick, self.count = self.pick, self.count + 1
        kinds = ["word"] * 14 + ["link", "field", "tab", "spaces"]
        objects = ["note", "box", "picture", "floating", "equation" if self.equations else "picture"]
        kind = pick.choice(kinds + objects * (depth < 2))
        value = [self.paragraph(depth=9)] if kind in {"note", "box"} else f"word{self.count}"
        return [kind, value, pick.choice([None, None, None, *LOOKS])]

    def paragraph(self, depth=0):
        pick = self.pick
        level = pick.choice(["", "", "", "heading", 1, 1, 2]) if depth < 2 else ""
        words = [self.word(depth) for _ in range(pick.choice([0, 1, 3, 5, 8, 8]))]
        return {"kind": "paragraph", "level": level, "style": pick.choice("AAAB"), "words": words}

    def row(self, depth):
        return [
            [*self.blocks(self.pick.choice([0, 0, 0, 1]), depth + 1), self.paragraph(depth + 1)] for _ in "ab"
        ]

    def blocks(self, count, depth=0):
        pick, found = self.pick, []
        for kind in (pick.choice("ppppppts" if depth < 2 else "p") for _ in range(count)):
            if kind == "t":
                found.append({"kind": "table", "rows": [self.row(depth) for _ in range(pick.randint(1, 3))]})
            elif kind == "s" and not depth:
                found.append({"kind": "section", "blocks": [*self.blocks(1, 1), self.paragraph(1)]})
            else:
                found.append(self.paragraph(depth))
        return found

    def change(self, blocks, depth):
        pick = self.pick
        for block in blocks:
            if block["kind"] == "section":
                self.change(block["blocks"], depth + 1)
            elif block["kind"] == "table":
                self.change_rows(block["rows"], depth)
            elif pick.random() < 0.5:
                self.change_words(block["words"], depth)
        for _ in range(pick.choice([0, 0, 1, 2, 3] if not depth else [0, 0, 0, 1])):
            self.rearrange(blocks, pick.randrange(len(blocks)), depth)
            if not blocks or blocks[-1]["kind"] != "paragraph":
                blocks.append(self.paragraph(depth))

    def rearrange(self, blocks, at, depth):
        pick, block = self.pick, blocks[at]
        action = pick.choice(["insert", "insert", "delete", "move", "split", "level"])
        if action == "insert":
            blocks[(at := at + pick.randint(0, 1)) : at] = self.blocks(pick.randint(1, 2), depth)
        elif action == "delete":
            del blocks[at : at + pick.randint(1, 2)]
        elif action == "move":
            blocks.insert(pick.randrange(len(blocks)), blocks.pop(at))
        elif block["kind"] == "paragraph" and action == "split":
            words, cut = block["words"], pick.randint(0, len(block["words"]))
            blocks[at : at + 1] = block | {"words": words[:cut]}, block | {"words": words[cut:]}
        elif block["kind"] == "paragraph" and depth < 2:
            block["level"] = pick.choice(["", "heading", 1, 2])

    def change_rows(self, rows, depth):
        for cell in (cell for row in rows for cell in row if self.pick.random() < 0.3):
            self.change(cell, depth + 1)
        if self.pick.random() < 0.4:
            rows.insert(self.pick.randint(0, len(rows)), self.row(depth))
        if self.pick.random() < 0.1:
            for row in rows:
                row.append([self.paragraph(9)])

    def change_words(self, words, depth):
        pick = self.pick
        for word in words:
            if isinstance(word[1], list) and pick.random() < 0.5:
                self.change(word[1], 9)
            elif pick.random() < 0.15:
                word[2] = pick.choice([None, *LOOKS])
        for _ in range(pick.randint(0, 2)):
            at = pick.randint(0, len(words))
            words[at : at + pick.randint(0, 2)] = [self.word(depth) for _ in range(pick.randint(0, 2))]


class Writer:
    """Names styles, pictures and lists as it goes, so that one name means different things in two files."""

    def __init__(self, chance):
        self.names = dict(zip(LOOKS, chance.sample(["T1", "T2"], 2), strict=True))
        self.parts, self.count, self.has_list = {}, 0, False

    def file(self, version):
        automatic = "".join(
            f'<style:style style:name="{self.names[look]}" style:family="text">'
            f"<style:text-properties {properties}/></style:style>"
            for look, properties in LOOKS.items()
        )
        body, header = self.blocks(version["body"]), self.blocks(version["header"])
        masters = b.master(f"<style:header>{header}</style:header>")
        options = {"automatic": automatic, "master_automatic": automatic, "parts": self.parts}
        return b.odt(body, styles=STYLES, masters=masters, **options)

    def blocks(self, blocks):
        found = ""
        for listed, group in groupby(blocks, lambda one: one.get("level") in {1, 2}):
            same = list(group)
            found += self.listed(same) if listed else "".join(map(self.block, same))
        return found

    def listed(self, paragraphs):
        going_on, self.has_list, items = ' text:continue-numbering="true"' * self.has_list, True, []
        for level, group in groupby(paragraphs, lambda one: one["level"]):
            written = [self.block(one) for one in group]
            items = items + written if level == 1 else [*items[:-1], "".join(items[-1:]) + b.listed(*written)]
        return b.listed(*items, attributes=f'text:style-name="Clauses"{going_on}')

    def block(self, block):
        name = f"N{(count := self.count + 1)}"
        self.count = count
        if block["kind"] == "section":
            return f'<text:section text:name="{name}">{self.blocks(block["blocks"])}</text:section>'
        if block["kind"] == "table":
            cell = "<table:table-cell>{}</table:table-cell>"
            rows = [b.row(*(cell.format(self.blocks(one)) for one in row)) for row in block["rows"]]
            return b.sheet(name, *rows, columns="<table:table-column/>" * len(block["rows"][0]))
        words = " ".join(
            b.span(self.word(*one[:2]), self.names[one[2]]) if one[2] else self.word(*one[:2])
            for one in block["words"]
        )
        if block["level"] == "heading":
            return b.h(words)
        return f'<text:p text:style-name="{block["style"]}">{words}</text:p>'

    def word(self, kind, value):
        frame, number = (
            f"<draw:frame {FRAMED.format('char' if kind == 'floating' else 'as-char')}>",
            len(self.parts),
        )
        if kind in {"picture", "floating"}:
            self.parts[name := f"Pictures/{number}.svg"] = PICTURE.format(value)
            return f'{frame}<draw:image xlink:type="simple" xlink:href="{name}"/></draw:frame>x'
        if kind == "equation":
            self.parts[f"Object {number}/content.xml"] = MATH.format(value)
            return f'{frame}<draw:object xlink:type="simple" xlink:href="./Object {number}"/></draw:frame>'
        if kind == "note":
            return "n" + b.footnote("").replace(b.p(""), self.blocks(value))
        if kind == "box":
            return f"{frame}<draw:text-box>{self.blocks(value)}</draw:text-box></draw:frame>b"
        return {
            "word": value,
            "link": f'<text:a xlink:type="simple" xlink:href="https://example.com/{value}">link</text:a>',
            "field": f'<text:text-input text:description="d">{value}</text:text-input>',
            "tab": f"{value}<text:tab/>",
            "spaces": f"<text:s/>{value}",
        }[kind]


def seen(data):
    """Returns each paragraph's place, number and style, with its letters' looks and its pictures."""
    document = formats.read(data)
    file, contents, *_ = document.source.take()
    found = []
    for index, block in enumerate(document.blocks):
        paragraph = contents.elements[index]
        styles, letters = file.styles_of(paragraph), []
        for piece in Inline(paragraph, styles, file.objects).pieces(paragraph):
            holders = list(around(piece, paragraph))
            spans = [one.get(STYLE_NAME) for one in holders if one.tag == SPAN]
            look = [
                next(filter(None, (styles.get("text", name, FO + key) for name in spans)), "normal")
                for key in ("font-weight", "font-style")
            ]
            look += (one.get(HREF) for one in holders if one.tag == LINK)
            plain = piece.slot == "field" and str(piece.node.tag).startswith(DRAW)
            letters += ((one, [] if one.isspace() or plain else look) for one in piece.text)
            for picture in piece.node.iterchildren(DRAW + "image") if piece.slot == "object" else ():
                letters.append((hashlib.sha256(file.package.read(picture.get(HREF))).hexdigest()[:4], []))
        runs = [
            ("".join(one[0] for one in same), look) for look, same in groupby(letters, lambda one: one[1])
        ]
        found.append(
            (block.story, block.cell, runs, block.label, block.depth, runs and paragraph.get(STYLE_NAME))
        )
    return found
