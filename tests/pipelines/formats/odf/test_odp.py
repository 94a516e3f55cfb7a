import re

from apostil.pipelines import formats
from apostil.pipelines.finding import Finding
from tests.pipelines.formats.odf import build
from tests.pipelines.formats.odf.build import frame, odp, p, slide
from tests.pipelines.formats.odf.copies import annotated, commented, part, texts


def test_slides_are_read_in_order():
    document = formats.read(build.rich_odp())
    first, second = document.blocks[: document.parts[1].start], document.blocks[document.parts[1].start :]
    assert [(block.text, block.story) for block in first] == [
        ("Results", "body"),
        ("Left above", "body"),
        ("Left below", "body"),
        ("Right column", "body"),
        ("", "empty placeholder"),
        ("Board pack", "footer"),
        ("Internal", "footer"),
        ("Pause here", "speaker notes"),
    ]
    assert [(c.text, c.author, c.location, c.block) for c in document.comments] == [
        ("Source?", "Finance", "slide 1", 7)
    ]
    assert (first[0].heading, first[1].label) == (1, "•")
    assert [(b.text, b.cell.row, b.hidden, b.location) for b in second[::2]] == [
        ("Region", 1, True, "slide 2"),
        ("North", 2, True, "slide 2"),
    ]
    assert [slide.hidden for slide in document.parts] == [False, True]


def test_the_order_that_the_author_set_comes_first():
    shapes = frame(p("top"), 1, 1, 'xml:id="a"'), frame(p("bottom"), 1, 9, 'xml:id="b"')
    assert texts(odp(slide(*shapes, attributes='draw:nav-order="b a"'))) == ["bottom", "top"]


def test_an_empty_cell_is_a_block():
    table = build.sheet(
        "T", build.row(build.cell("a"), build.cell(), f"<table:table-cell>{p('')}</table:table-cell>")
    )
    document = formats.read(odp(slide(f"<draw:frame>{table}</draw:frame>", frame(p("")))))
    assert [(block.text, block.cell.column) for block in document.blocks] == [("a", 1), ("", 2), ("", 3)]


def test_a_hidden_group_hides_its_shapes():
    data = odp(slide(f'<draw:g draw:display="none">{frame(p("a"))}</draw:g>'))
    assert [block.hidden for block in formats.read(data).blocks] == [True]


def test_comments_quote_their_words_on_their_slide():
    found = formats.read(commented(build.rich_odp(), "North", "Pause")).comments
    assert [(c.location, c.text) for c in found if c.author == "Legal"] == [
        ("slide 1", "In the speaker notes: On Pause"),
        ("slide 2", "On North"),
    ]


def test_markers_lie_beside_their_shape_and_apart():
    copy = commented(commented(odp(slide(frame(p("one two"), 14, 7))), "one"), "two")
    markers = re.findall(r'<officeooo:annotation [^>]*svg:x="([\d.]+)cm" svg:y="([\d.]+)cm"', part(copy))
    assert markers == [("13.30", "7.00"), ("13.30", "7.70")]


def test_without_a_slide_nothing_is_written():
    result = annotated(odp(), Finding("Empty.", ""))
    assert result.data == odp()
    assert not result.annotations[0].placed


def test_an_equation_reads_on_one_line():
    math = '<math xmlns="http://www.w3.org/1998/Math/MathML"><msup><mi>v</mi><mn>2</mn></msup></math>'
    data = build.odp(build.slide(f"<draw:frame><draw:object>{math}</draw:object></draw:frame>"))
    assert [block.text for block in formats.read(data).blocks] == ["v^2"]
