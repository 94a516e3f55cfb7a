from lxml import etree

from apostil.pipelines import formats
from apostil.pipelines.formats.drawingml import DRAWING
from tests.pipelines.formats.pptx import build


def test_the_codes_of_a_symbol_font_read_as_the_signs_that_they_show():
    deck, slide = build.blank()
    run = build.add_box(slide, "\uf0a8 No \uf0fd Yes").text_frame.paragraphs[0].runs[0]
    etree.SubElement(run.font._element, f"{{{DRAWING}}}sym", typeface="Wingdings")
    assert formats.read(build.saved(deck)).blocks[0].text == "☐ No ☒ Yes"
