import pytest

from apostil.pipelines.document.changes import Run
from apostil.pipelines.document.emphasis import runs


def shown(line):
    return "".join(
        f"<{'b' * run.bold}{'i' * run.italic}>{run.text}</>" if run.bold or run.italic else run.text
        for run in runs(line)
    )


@pytest.mark.parametrize(
    ("typed", "formatted"),
    [
        ("**Fees.** Due *at once*.", "<b>Fees.</> Due <i>at once</>."),
        ("***Both***", "<bi>Both</>"),
        ("**a *b* c**", "<b>a </><bi>b</><b> c</>"),
        ("***a** b*", "<bi>a</><i> b</>"),
        ("(the “**Fund**”)", "(the “<b>Fund</>”)"),
        ('the "**Fund**" and **"Fee"**', 'the "<b>Fund</>" and <b>"Fee"</>'),
        ("**un**able", "<b>un</>able"),
        ("本**契約**は", "本<b>契約</>は"),
        ("**[***] days**", "<b>[***] days</>"),
        (r"\*not italic\*", "*not italic*"),
    ],
)
def test_emphasis_is_formatting(typed, formatted):
    assert shown(typed) == formatted


@pytest.mark.parametrize(
    "text",
    [
        "5 * 3 * 2",
        "2*3*4 and 2**3 or 4**5",
        "[***] shall pay [***] within [*] or [*] days",
        '"***" and "***"',
        "$*** or ***% of (**) and (**)",
        "* Prices are net.",
        "Net price* and gross price*",
        "*See the note",
        "**** and ****",
        "a*b and c*d",
    ],
)
def test_a_literal_asterisk_stays_one(text):
    assert runs(text) == (Run(text),)


def test_marks_are_typed_as_in_the_text_view():
    assert runs("**m<sup>2</sup>**") == (Run("m", bold=True), Run("2", True, False, frozenset({"raised"})))
