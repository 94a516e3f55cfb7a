import pytest

from apostil.pipelines.document import Block, Mark
from apostil.pipelines.document.words import cuts_word, cuts_word_in


def cuts(text):
    return cuts_word(text.replace("|", ""), text.index("|"))


@pytest.mark.parametrize(
    "text",
    [
        *[
            "1|30",
            "t|hereof",
            "17|.2",
            "17.|2",
            "150|,000",
            "£150,|000",
            "10:|30",
            "2027|-01-02",
            "1/|2",
            ".|5",
            "30|th",
            "A|-1",
        ],
        *[
            "twenty-|five",
            "can|'t",
            "can’|t",
            "Supplier'|s",
            "max|_size",
            "__|__",
            "Stra|ße",
            "é|t",
            "e|\u0301",
            "e\u0301|t",
        ],
        "150| 000", "1\u202f150\u202f|000", "agree|\u00ad\nment", "agree\u00ad\n|ment", "一百|三十日",
        "шт|раф", "ﬁ|ne", "Vi|ệt", "１|３０",
    ],
)  # fmt: skip
def test_inside_a_word_or_number(text):
    assert cuts(text)


@pytest.mark.parametrize(
    "text",
    [
        *[
            "|a",
            "a|",
            "£|150",
            "17|.",
            "17|(a)",
            "third-|party",
            "Supplier|'s",
            "l'|accord",
            "3–|7",
            "5|%",
            "-|5",
            "end.|Next",
            "m|²",
        ],
        "30| days", "30 |days", "in 2020| 100 units", "17,| 18", "支付|三十日", "支付|30", "Name|___",
    ],
)  # fmt: skip
def test_between_words(text):
    assert not cuts(text)


def test_a_raised_stretch_stands_alone_and_struck_text_is_not_there():
    assert not cuts_word_in(Block("2502", "", marks=(Mark("raised", 3, 4),)), 3)
    assert not cuts_word_in(Block("6030 days", "", marks=(Mark("struck", 0, 2),)), 2)
    assert cuts_word_in(Block("1530 days", "", marks=(Mark("struck", 1, 2),)), 2)
