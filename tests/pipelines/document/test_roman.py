from apostil.pipelines.document.roman import roman, roman_value


def test_numerals_are_written_and_read():
    assert [roman(number) for number in (4, 49, 1994)] == ["IV", "XLIX", "MCMXCIV"]
    assert [roman_value(roman(number).lower()) for number in range(1, 4000)] == list(range(1, 4000))
    assert (roman_value("A"), roman_value("")) == (0, 0)
