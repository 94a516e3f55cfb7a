"""The checks' word lists: a folder for each language, and in it a text file for each list.

A file has entries with white space between them. A line that starts with "#" is a comment.
"""

from functools import cache
from importlib import resources


@cache
def listed(name: str, *languages: str) -> frozenset[str]:
    """Returns the entries of the list with this name in each of these languages."""
    files = [resources.files(__name__).joinpath(language, f"{name}.txt") for language in languages]
    lines = [line for file in files for line in file.read_text("utf-8").splitlines()]
    return frozenset(entry for line in lines if not line.startswith("#") for entry in line.split())


@cache
def phrases(name: str, *languages: str) -> frozenset[str]:
    """Returns `listed`, with a space for each underscore."""
    return frozenset(entry.replace("_", " ") for entry in listed(name, *languages))


@cache
def paired(name: str, language: str) -> dict[str, str]:
    """Returns a list whose entries are "this>that", with a space for each underscore."""
    return dict(entry.split(">") for entry in sorted(phrases(name, language)))
