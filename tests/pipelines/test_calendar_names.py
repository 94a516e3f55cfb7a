import pytest

from apostil.pipelines.calendar_names import months, weekdays


@pytest.mark.parametrize("language", ["en", "fr", "de", "es", "it", "nl", "pt", "abbreviated"])
def test_each_language_has_twelve_months_and_contradicts_no_other(language):
    assert set(months(language).values()) == set(range(1, 13))
    assert months(language).items() <= months().items()


def test_weekdays_count_from_monday():
    assert [weekdays()[name] for name in ("monday", "mardi", "sonnabend", "sun")] == [0, 1, 5, 6]
