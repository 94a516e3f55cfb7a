"""Builds PDFs from their syntax, so that a test controls every byte, and reads annotations back."""

import random
import struct
import textwrap
import zlib
from dataclasses import dataclass, field
from io import BytesIO

from PIL import Image, ImageDraw, ImageFont
from pypdf import PdfReader, PdfWriter
from pypdf.constants import UserAccessPermissions

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.finding import Finding

SIZE, LEADING, ADVANCE = 10, 12, 6  # of Courier, in which a character's place follows from its column
LEFT, TOP = 72, 660
VOCABULARY = (
    "supplier customer agreement services shall notice payment invoice within days party written "
    "liability goods delivery terms period fees any the of and to in for by under without prior consent"
)


def show(text, x=LEFT, y=TOP, *, size=SIZE, font="F", before=""):
    """Content that draws lines of text downwards from this point."""
    lines = " T* ".join(f"<{line.encode('cp1252').hex()}> Tj" for line in text.split("\n"))
    return f"q BT /{font} {size} Tf {before} {size * 1.2} TL {x} {y} Td {lines} ET Q\n"


@dataclass
class Sheet:
    """A page: its content, and further entries of its dictionary and of its resources."""

    content: str = ""
    entries: str = ""
    resources: str = ""
    fonts: str = ""
    box: str = "0 0 612 792"


@dataclass
class File:
    """Object 1 is the catalog, 2 the root of the pages, 3 Courier."""

    objects: list = field(
        default_factory=lambda: [
            b"",
            b"",
            b"<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>",
        ]
    )

    def add(self, body):
        self.objects.append(body if isinstance(body, bytes) else body.encode())
        return f"{len(self.objects)} 0 R"

    def stream(self, content, entries=""):
        data = zlib.compress(content if isinstance(content, bytes) else content.encode())
        return self.add(
            b"<<%b/Filter/FlateDecode/Length %d>>stream\n%b\nendstream" % (entries.encode(), len(data), data)
        )

    def mapped_font(self, letters):
        """Courier, with the codes from "A" on standing for these strings."""
        pairs = " ".join(f"<{65 + n:02x}> <{s.encode('utf-16-be').hex()}>" for n, s in enumerate(letters))
        cmap = (
            f"1 begincodespacerange <00> <ff> endcodespacerange {len(letters)} beginbfchar {pairs} endbfchar"
        )
        return self.add(f"<</Type/Font/Subtype/Type1/BaseFont/Courier/ToUnicode {self.stream(cmap)}>>")

    def scan(self, image, entries="", over=""):
        """A page that the picture fills, at two pixels a point."""
        kind = f"/Subtype/Image/Width {image.width}/Height {image.height}"
        kind += "/ColorSpace/DeviceGray/BitsPerComponent 8"
        width, height = image.width / 2, image.height / 2
        resources = f"/XObject<</I {self.stream(image.convert('L').tobytes(), kind)}>>"
        return Sheet(
            f"q {width} 0 0 {height} 0 0 cm /I Do Q {over}", entries, resources, box=f"0 0 {width} {height}"
        )

    def save(self, *sheets, catalog="", index="table", group=0):
        """`index` is "table", "stream" or "hybrid". `group` gives the pages parents of this many each."""
        sheets = [Sheet(show(sheet)) if isinstance(sheet, str) else sheet for sheet in sheets]
        kids = []
        for start in range(0, len(sheets), group or len(sheets)):
            parent = self.add("") if group else "2 0 R"
            pages = [self._page(sheet, parent) for sheet in sheets[start : start + (group or len(sheets))]]
            if group:
                node = f"<</Type/Pages/Parent 2 0 R/Count {len(pages)}/Kids[{' '.join(pages)}]>>"
                self.objects[int(parent.split()[0]) - 1] = node.encode()
            kids += [parent] if group else pages
        self.objects[0] = f"<</Type/Catalog/Pages 2 0 R{catalog}>>".encode()
        self.objects[1] = f"<</Type/Pages/Count {len(sheets)}/Kids[{' '.join(kids)}]>>".encode()
        return self._serialised(index)

    def _page(self, sheet, parent):
        resources = f"/Resources<</Font<</F 3 0 R{sheet.fonts}>>{sheet.resources}>>"
        entries = f"{resources}/Contents {self.stream(sheet.content)}{sheet.entries}"
        return self.add(f"<</Type/Page/Parent {parent}/MediaBox[{sheet.box}]{entries}>>")

    def _serialised(self, index):
        plain = [
            n
            for n, body in enumerate(self.objects, 1)
            if not body.endswith(b"endstream") and b"/ByteRange" not in body
        ]
        packed = {"table": [], "stream": plain, "hybrid": [3]}[index]
        rows = {0: (0, 0, 65535)}
        if packed:
            header, bodies = b"", b""
            for position, number in enumerate(packed):
                header += b"%d %d " % (number, len(bodies))
                bodies += self.objects[number - 1] + b"\n"
                rows[number] = (2, len(self.objects) + 1, position)
            self.stream(header + bodies, f"/Type/ObjStm/N {len(packed)}/First {len(header)}")
        out = bytearray(b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n")
        for number, body in enumerate(self.objects, 1):
            if number not in rows:
                rows[number] = (1, len(out), 0)
                out += b"%d 0 obj\n%b\nendobj\n" % (number, body)
        start = len(out)
        trailer = b"/Root 1 0 R/ID[<0123456789abcdef><0123456789abcdef>]/Size %d" % (len(rows) + bool(packed))
        if packed:
            rows[len(rows)] = (1, start, 0)
            data = b"".join(struct.pack(">BIH", *rows[n]) for n in sorted(rows))
            out += b"%d 0 obj\n<</Type/XRef/W[1 4 2]%b/Length %d>>" % (len(rows) - 1, trailer, len(data))
            out += b"stream\n%b\nendstream\nendobj\n" % data
        if index != "stream":
            stream, start = start, len(out)
            out += b"xref\n0 %d\n" % len(rows)
            for kind, offset, _ in (rows[n] for n in sorted(rows)):
                out += b"%010d 00000 n \n" % offset if kind == 1 else b"0000000000 00000 f \n"
            out += b"trailer\n<<%b>>\n" % trailer
            if packed:  # as Word writes it
                table, start = start, len(out)
                out += b"xref\n0 0\ntrailer\n<<%b/Prev %d/XRefStm %d>>\n" % (trailer, table, stream)
        return bytes(out + b"startxref\n%d\n%%%%EOF\n" % start)


def pdf(*sheets, **options):
    return File().save(*sheets, **options)


def encrypted(data, algorithm, permissions=UserAccessPermissions.ADD_OR_MODIFY):
    writer, out = PdfWriter(clone_from=BytesIO(data)), BytesIO()
    writer.encrypt("", "owner", algorithm=algorithm, permissions_flag=permissions)
    writer.write(out)
    return out.getvalue()


def printed(*rows, size=(700, 240)):
    """A picture of text. A row is a line, or its pieces as (x, text)."""
    image = Image.new("RGB", size, "white")
    for number, row in enumerate(rows):
        for x, text in [(30, row)] if isinstance(row, str) else row:
            ImageDraw.Draw(image).text((x, 40 + 40 * number), text, "black", ImageFont.load_default(28))
    return image


def rich_pdf():
    file = File()
    comment = file.add("<</Subtype/Text/Rect[300 655 318 673]/Contents(Is this agreed?)/T(Legal)>>")
    name = file.add("<</Subtype/Widget/FT/Tx/T(Customer)/V(Example Ltd)/Rect[72 300 272 320]>>")
    attached = file.add(f"<</Type/Filespec/F(terms.txt)/EF<</F {file.stream('Terms')}>>>>")
    head = show("Supply agreement", y=760)
    first = (
        show("Payment", y=700, size=18)
        + show("The customer shall pay each invoice with-\nin thirty days of its date.")
        + show("Unseen words", y=500, before="3 Tr")
    )
    return file.save(
        Sheet(head + first, f"/Annots {file.add(f'[{comment} {name}]')}"),
        Sheet(head + show("Either party may end this agreement."), "/Rotate 90", box="20 0 632 792"),
        catalog=f"/AcroForm<</Fields[{name}]>>/Names<</EmbeddedFiles<</Names[(terms.txt) {attached}]>>>>",
        index="stream",
    )


def large_pdf(size, seed):
    """`size` pages of prose, with headings and page numbers."""
    chance = random.Random(seed)

    def sentence():
        return " ".join(chance.choices(VOCABULARY.split(), k=chance.randint(8, 22))).capitalize() + "."

    def page(number):
        content, y = show(f"Section {number}", y=690, size=14) + show(f"Page {number}", y=40), TOP
        while y > 200:
            lines = textwrap.wrap(" ".join(sentence() for _ in range(chance.randint(2, 5))), 78)
            content += show("\n".join(lines), y=y)
            y -= LEADING * (len(lines) + 1)
        return Sheet(content)

    return pdf(*map(page, range(1, size + 1)), group=10)


def annotated(data, *findings):
    """A finding is a `Finding`, or a quote."""
    findings = [Finding("Check this.", f) if isinstance(f, str) else f for f in findings]
    return annotate(formats.read(data), findings, "Reviewer")


def annotations(data, kind, page=0):
    found = PdfReader(BytesIO(data[data.index(b"%PDF") :])).pages[page].get("/Annots")
    return [
        a
        for a in (a.get_object() for a in (found.get_object() if found else ()))
        if a and a["/Subtype"] == kind
    ]


def boxes(annotation):
    """(left, bottom, right, top) of each of its quadrilaterals."""
    points = [float(value) for value in annotation["/QuadPoints"]]
    quads = [(points[n : n + 8 : 2], points[n + 1 : n + 8 : 2]) for n in range(0, len(points), 8)]
    return [(min(xs), min(ys), max(xs), max(ys)) for xs, ys in quads]


def covered(annotation, text, place=lambda x, y: (x, y)):
    """The characters of `show(text)` that the annotation lies on. `place` is how the page moved them."""
    under = boxes(annotation)
    centres = (
        (character, *place(LEFT + ADVANCE * (column + 0.5), TOP - LEADING * row + SIZE / 3))
        for row, line in enumerate(text.split("\n"))
        for column, character in enumerate(line)
    )
    return "".join(c for c, x, y in centres if any(a <= x <= e and b <= y <= f for a, b, e, f in under))
