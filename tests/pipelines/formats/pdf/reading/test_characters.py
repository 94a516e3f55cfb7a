"""Characters that a file gives otherwise than a person reads them. Courier at 10 points is 6 wide."""

import pytest

from apostil.pipelines import formats
from tests.pipelines.formats.pdf.build import TOP, File, Sheet, annotated, annotations, boxes, pdf, show


def texts(data):
    return [block.text for block in formats.read(data).blocks]


def drawn(letters, codes=None):
    """A page that draws each of these strings as one glyph, from the left. `codes` is a TJ array for them."""
    file = File()
    codes = codes or f"({''.join(chr(65 + n) for n in range(len(letters)))})"
    return file.save(Sheet(f"BT /M 10 Tf 72 660 Td [{codes}] TJ ET", fonts=f"/M {file.mapped_font(letters)}"))


def marked(data, quote):
    (mark,) = annotations(annotated(data, quote).data, "/Highlight")
    return [(round(left), round(right)) for left, _, right, _ in boxes(mark)]


@pytest.mark.parametrize(
    ("letters", "codes", "text"),
    [
        ("f´evr", "(AB) 600 (CDE)", "févr"),
        ("ac¸on", "(AB) 600 (CDE)", "açon"),
        ("a¨ıve", "(AB) 600 (CDE)", "aïve"),
        ("a˙qve", "(AB) 600 (CDE)", "aq\u0307ve"),
        ("it´s", None, "it´s"),
    ],
)
def test_an_accent_over_or_under_a_letter_is_part_of_it(letters, codes, text):
    assert texts(drawn(letters, codes)) == [text]


def test_a_highlight_after_an_accent_is_on_its_letters():
    assert marked(drawn("f´evr xy", "(AB) 600 (CDEFGH)"), "xy") == [(102, 114)]


def test_a_space_that_takes_no_room_after_a_ligature_is_none():
    data = pdf(Sheet("BT /F 10 Tf 72 660 Td [(The offi ) 600 (ce staff will confi ) 600 (rm)] TJ ET"))
    assert texts(data) == ["The office staff will confirm"]
    assert marked(data, "confirm") == [(204, 246)]


def test_look_alikes_are_the_usual_characters():
    assert texts(drawn(["a", "\u037e", "\xa0", "\xa0", "b", "\xad", "c"])) == ["a; b-c"]


@pytest.mark.parametrize(
    ("font", "code", "sign"), [("Symbol", 0xF0B7, "•"), ("AB+Wingdings-Regular", 0xF0FE, "☑")]
)
def test_the_signs_of_symbol_fonts_are_read(font, code, sign):
    data = drawn([chr(code), "x"]).replace(b"/Courier/ToUnicode", f"/{font}/ToUnicode".encode())
    assert texts(data)[0][0] == sign


def test_a_number_that_is_drawn_apart_gets_its_space():
    assert texts(pdf(Sheet(show("10.3.1") + show("Effect", 108)))) == ["10.3.1 Effect"]
    assert texts(pdf("2.5G networks")) == ["2.5G networks"]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("the Cooling-\nOff period", "the Cooling-Off period"),
        ("a non-\nexclusive right", "a non-exclusive right"),
        ("a co-owner or co-\nowner", "a co-owner or co-owner"),
        ("all reason-\nable steps", "all reason\xadable steps"),
        ("with out, or without, or with-\nout", "with out, or without, or with\xadout"),
    ],
)
def test_a_hyphen_at_a_line_end_stays_if_it_belongs_to_the_word(text, read):
    data = pdf(text)
    assert texts(data) == [read]
    assert annotated(data, text).annotations[0].placed


@pytest.mark.parametrize(
    ("shown", "typed"),
    [
        ("וה )דג( בא", "אב (גד) הו"),
        ("וה (דג) בא", "אב (גד) הו"),
        (".דג 1,250 בא", "אב 1,250 גד."),
        ("וה Acme Ltd דג בא", "אב גד Acme Ltd הו"),
        ("It says דג בא here", "It says אב גד here"),
    ],
)
def test_right_to_left_text_reads_as_it_was_typed(shown, typed):
    assert texts(drawn(shown)) == [typed]


def test_a_vowel_mark_follows_its_letter_wherever_it_is_drawn():
    file = File()
    font = file.mapped_font(["ا", "د", "ق", "ن", "\u064b"])
    data = file.save(Sheet(show("E", 78, 661, font="M") + show("ABCD", font="M"), fonts=f"/M {font}"))
    assert texts(data) == ["نقد\u064bا"]
    assert marked(data, "نقد\u064bا") == [(72, 96)]


def test_a_ligature_that_is_one_character_keeps_its_order():
    assert texts(drawn(["م", "\ufefb", "س"])) == ["سلام"]


def test_letters_of_a_fallback_font_go_into_the_holes_that_were_left_for_them():
    file = File()
    own = show("A") + show("ik", 90) + show("a for sale", 108)
    fallback = f"BT /M 10 Tf 84 {TOP} Td [(A) -1200 (B)] TJ ET"
    data = file.save(Sheet(own + fallback, fonts=f"/M {file.mapped_font('ṭқ')}"))
    assert texts(data) == ["A ṭikқa for sale"]
    assert marked(data, "ṭikқa") == [(84, 114)]
