"""The names of months and weekdays, in lower case. A slash parts two spellings of one name."""

_MONTHS = {
    "en": "january february march april may june july august september october november december",
    "fr": "janvier février/fevrier mars avril mai juin juillet août/aout septembre octobre novembre "
    "décembre/decembre",
    "de": "januar/jänner februar märz/maerz april mai juni juli august september oktober november dezember",
    "es": "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "it": "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "nl": "januari februari maart april mei juni juli augustus september oktober november december",
    "pt": "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "abbreviated": (
        "jan/janv feb/févr mar/mrz/mrt apr/avr may jun jul/juil aug sep/sept oct/okt nov dec/déc/dez"
    ),
}
_WEEKDAYS = {
    "en": "monday tuesday wednesday thursday friday saturday sunday",
    "fr": "lundi mardi mercredi jeudi vendredi samedi dimanche",
    "de": "montag dienstag mittwoch donnerstag freitag samstag/sonnabend sonntag",
    "abbreviated": "mon tue/tues wed thu/thur/thurs fri sat sun",
}
ENGLISH_MONTHS = tuple(_MONTHS["en"].title().split())  # as they are written
ENGLISH_WEEKDAYS = tuple(_WEEKDAYS["en"].title().split())  # from Monday


def months(*languages: str) -> dict[str, int]:
    """Returns the number of each month's name, from 1, in these languages or else in all."""
    return _numbered([_MONTHS[language] for language in languages or _MONTHS], 1)


def weekdays() -> dict[str, int]:
    """Returns the number of each weekday's name, with 0 for Monday."""
    return _numbered(list(_WEEKDAYS.values()), 0)


def _numbered(rows: list[str], first: int) -> dict[str, int]:
    return {
        name: number
        for row in rows
        for number, names in enumerate(row.split(), first)
        for name in names.split("/")
    }
