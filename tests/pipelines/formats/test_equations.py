import pytest

from apostil.pipelines.formats.equations import linear_from_markup


def run(text):
    return text if text.startswith("<") else f"<m:r><w:rPr><w:i/></w:rPr><m:t>{text}</m:t></m:r>"


def structure(name, settings=None, **arguments):
    properties = "".join(f'<m:{key} m:val="{value}"/>' for key, value in (settings or {}).items())
    inside = "".join(f"<m:{key}>{run(value)}</m:{key}>" for key, value in arguments.items())
    return f"<m:{name}><m:{name}Pr>{properties}</m:{name}Pr>{inside}</m:{name}>"


HALF, SQUARE = structure("f", num="1", den="2"), structure("sSup", e="v", sup="2")
ROW = f"<m:mr><m:e>{run('1')}</m:e><m:e>{run('0')}</m:e></m:mr>"


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        (["E=", HALF, "m", SQUARE], "E=(1/2)mv^2"),
        (["2", HALF], "2 1/2"),
        (["2", structure("f", num="a", den="b")], "2(a/b)"),
        (["x=", HALF, "+1"], "x=1/2+1"),
        ([structure("f", num="a+b", den="2a")], "(a+b)/(2a)"),
        ([structure("f", num="Revenue", den=SQUARE)], "Revenue/v^2"),
        ([structure("f", num=HALF, den="(a)(b)")], "(1/2)/((a)(b))"),
        ([SQUARE, "3"], "v^2 3"),
        ([structure("sSup", e=HALF, sup="n-1")], "(1/2)^(n-1)"),
        ([structure("sSup", e=structure("d", e="1+r"), sup="n")], "(1+r)^n"),
        ([structure("sSubSup", e="x", sub="max", sup="′")], "x_max′"),
        ([structure("sPre", sub="6", sup="14", e="C")], "_6^14 C"),
        ([structure("nary", {"chr": "∑"}, sub="i=1", sup="n", e="i")], "∑_(i=1)^n i"),
        ([structure("nary", sub="", sup="", e="x dx")], "∫ x dx"),
        ([structure("rad", deg="", e="b-4ac")], "√(b-4ac)"),
        ([structure("rad", deg="n", e="x")], "x^(1/n)"),
        (["r", structure("func", fName="sin", e="x")], "r sin x"),
        ([structure("func", fName=structure("limLow", e="lim", lim="n→∞"), e="a")], "lim_(n→∞) a"),
        ([structure("d", {"begChr": "[", "endChr": "]"}, e=f"<m:m>{ROW}{ROW}</m:m>")], "[1, 0; 1, 0]"),
        ([structure("d", e=structure("f", {"type": "noBar"}, num="n", den="k"))], "(n¦k)"),
        ([structure("bar", {"pos": "top"}, e="x"), structure("phant", {"show": "0"}, e="y")], "x\u0305"),
        (["𝐸&lt;𝜋ℝ", f"<w:del>{run('old')}</w:del>", f"<w:ins>{run('1')}</w:ins>"], "E<πℝ1"),
    ],
)
def test_an_equation_reads_as_it_would_be_typed(pieces, expected):
    assert linear_from_markup(f"<m:oMath>{''.join(map(run, pieces))}</m:oMath>".encode()) == expected


def test_each_equation_of_a_display_has_its_line():
    lines = "".join(f"<m:oMath>{run(text)}</m:oMath>" for text in ("a=1", "b=2"))
    assert linear_from_markup(f"<m:oMathPara>{lines}</m:oMathPara>".encode()) == "a=1\nb=2"
