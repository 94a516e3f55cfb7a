"""A document's headings and numbered clauses, and how far each reaches."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from apostil.pipelines.document.model import FURNITURE, Block
from apostil.pipelines.document.roman import roman_value

ANNEXES = frozenset({"schedule", "exhibit", "annex", "appendix", "attachment", "addendum"})
_DIVISIONS = ["book", "title", "part", "chapter", "article", "section", "§", "clause"]  # from the largest
_NAME = re.compile(r"(?:(?P<word>[^\W\d]+)\.?\s+|(?P<sign>§)\s*)?(?P<number>[^\s,“]+)")
_NO_CLAUSE = ("paragraph ", "table ", "after ", "item ", "page ", "slide ", "start ", "heading ", "“")
_STEP = re.compile(r"\d+[^\W\d]*|[^\W\d]+")
_ROMAN = re.compile("[ivx]|[ivxl]{2,7}")
_PAGE = re.compile(r", page \S+$")
_END_OF_TITLE = re.compile(r"[.:;](?:\s|$)|\s[–—-]\s|\t")
_SIGNATURES = re.compile(
    r"\W*(?:(?:in|as) witness\b|signature pages?\b|signatures? (?:to )?follows?|executed (?:as a deed|on the)"
    r"|signed (?:by|for and on)|(?:the )?remainder of (?:this |the )?page"
    r"|this agreement has been entered into on)",
    re.IGNORECASE,
)
_MAX_TITLE, _OPENING = 100, 50  # characters of a title, and of the text that stands in for a missing one


class ClauseName(NamedTuple):
    """A clause's name, in a form that is the same however it was typed."""

    word: str  # in lower case: "clause", "article", "schedule"; empty if none was given
    number: tuple[str, ...]  # ("21", "2", "a") for 21.2(a), and ("4",) for IV


class Section(NamedTuple):
    """A heading or clause, with all that lies under it."""

    start: int  # its first block
    end: int  # the block after its last
    level: int  # from 1
    name: str  # "clause 21.2" or "Article IV"; empty for a heading with no number
    title: str  # where it has none, its first words and "…"
    listed: bool = False  # it is only an item of a numbered list inside a clause


@lru_cache(maxsize=4096)
def clause_name(text: str) -> ClauseName | None:
    """Returns the word and number of a name such as "Section 4.02(b)", or None if it is no such name."""
    if not (found := _NAME.fullmatch(text.casefold())):
        return None
    steps = [step.lstrip("0") or "0" for step in _STEP.findall(found["number"])]
    if steps and _ROMAN.fullmatch(steps[0]) and not found["number"].startswith("("):
        steps[0] = str(roman_value(steps[0]))
    return ClauseName(found["word"] or found["sign"] or "", tuple(steps)) if steps else None


class _Open(NamedTuple):
    """A section whose end is still to come."""

    position: int  # in the list of sections
    name: str
    clause: ClauseName | None
    heading: int
    listed: bool = False


def sections(blocks: Sequence[Block]) -> list[Section]:
    """Returns the sections of a body of text in reading order, each before those inside it."""
    found: list[Section] = []
    stack: list[_Open] = []
    last = title_block = -1  # the latest block with content, and one that is its forerunner's title

    def close(depth: int) -> None:
        for one in stack[depth:]:
            found[one.position] = found[one.position]._replace(end=last + 1)
        del stack[depth:]

    for index, block in enumerate(blocks):
        if block.story in FURNITURE or not (block.text or block.cell):
            continue
        if block.story == "body" and block.text and index != title_block:
            name, clause = ("", None) if "paragraph " in block.location else _own_name(block)
            if clause and not block.label and any(one.name == name for one in stack):
                name, clause = "", None  # text of the clause that happens to start with its number
            if clause or (block.heading and not block.cell):
                new = _Open(len(found), name, clause, block.heading)
                if (depth := _depth_in_a_list(stack, new)) is not None:
                    new = new._replace(listed=True)
                else:
                    depth = next((n for n, outer in enumerate(stack) if not _holds(outer, new)), len(stack))
                close(depth)
                title = _title(block, name)
                if not title and (following := _title_after(blocks, index)) is not None:
                    title_block, title = following, _title(blocks[following], "")
                stack.append(new)
                found.append(Section(index, index + 1, len(stack), name, title, new.listed))
            elif stack and stack[-1].clause and _SIGNATURES.match(block.text):
                close(sum(1 for _ in takewhile(_outlasts_signatures, stack)))
            elif not block.cell:  # text after a lettered list belongs to the clause again
                while (
                    stack and stack[-1].name.endswith(")") and not block.location.startswith(stack[-1].name)
                ):
                    close(len(stack) - 1)
        last = index
    close(0)
    return found


def _own_name(block: Block) -> tuple[str, ClauseName | None]:
    """Returns the name of the clause that a block opens, if it opens one."""
    name = block.location
    if name.startswith(_NO_CLAUSE) or ("," in name and "," in (name := _PAGE.sub("", name))):
        return "", None
    if not (clause := clause_name(name)):
        return "", None
    # In a PDF, every paragraph of a clause has the clause's location. The first starts with the number.
    own = (
        name[name.rindex("(") + 1 : -1]
        if name.endswith(")") and "(" in name
        else name.removeprefix("clause ")
    )
    opening = " ".join(block.text[: len(own) + 12].split()).lstrip("(").casefold()
    typed = opening.startswith(own.casefold()) and not opening[len(own) : len(own) + 1].isalnum()
    if typed and name.endswith(")"):
        typed = opening[len(own) : len(own) + 1] in {")", "."}
    return (name, clause) if typed or any(map(str.isalnum, block.label)) else ("", None)


def _outlasts_signatures(section: _Open) -> bool:
    """Returns whether signatures are part of a section. They are not of the clause that comes before them."""
    return section.clause is None or section.clause.word in ANNEXES


def _depth_in_a_list(stack: Sequence[_Open], new: _Open) -> int | None:
    """Returns how many open sections lie around a clause that only starts or continues a numbered list."""
    if new.heading or not new.clause or new.clause.word != "clause":
        return None
    number = new.clause.number
    for depth in reversed(range(len(stack))):
        if not (own := stack[depth].clause) or own.word in ANNEXES:
            break
        if not stack[depth].listed:
            plain = own.word == "clause" and len(own.number) == 1 and not stack[depth].heading
            return depth + 1 if number == ("1",) and not plain and own.word not in _DIVISIONS[:4] else None
        if number[:-1] == own.number and new.name.endswith(")"):
            return depth + 1
        if len(own.number) == 1 and own.number[0].isdecimal() and number == (str(int(own.number[0]) + 1),):
            return depth
    return None


def _holds(outer: _Open, new: _Open) -> bool:
    """Returns whether a new section lies inside an open one."""
    own, inner = outer.clause, new.clause
    if inner and inner.word in ANNEXES:
        return own is None and 0 < outer.heading < new.heading
    if own and own.word in ANNEXES:
        return bool(inner) or not 0 < new.heading <= outer.heading
    if own and inner:
        stem = own.number[:1] if own.number[1:] == ("0",) != inner.number[1:] else own.number  # 1.0 holds 1.1
        if len(stem) < len(inner.number) and inner.number[: len(stem)] == stem:
            return True
        # Section 5.1 is no part of Article IV, but may be of Part 2.
        dotted = len(inner.number) > 1 and inner.number[1].isdecimal() and not new.name.endswith(")")
        if _rank(own) < min(_rank(inner), _DIVISIONS.index("article" if dotted else "section")):
            return True
    return 0 < outer.heading < new.heading or (own is None and not new.heading)


def _rank(clause: ClauseName) -> int:
    return _DIVISIONS.index(clause.word) if clause.word in _DIVISIONS else _DIVISIONS.index("article")


def _title(block: Block, name: str) -> str:
    """Returns a section's heading, or the caption that runs into its text, or else its first words."""
    text = block.text[: 3 * _MAX_TITLE].replace("\u00ad", "").strip()
    if name and not block.label:
        words = 1 if name.startswith("clause ") or name.endswith(")") else len(name.split())
        text = "".join(text.split(None, words)[words:]).lstrip(".:–—- \t\n")
    caption = " ".join(_END_OF_TITLE.split(text, 1)[0].split())
    whole = " ".join(text.split())
    if len(whole) <= _MAX_TITLE and (
        not name or (block.heading and not whole.endswith((";", ",", "and", "or")))
    ):
        return whole.removesuffix(".")
    words_in_caption = [word for word in caption.split() if len(word) > 4]
    capitalised = 2 * sum(not word[0].islower() for word in words_in_caption) > len(words_in_caption)
    short = len(caption.split()) <= 4
    if len(caption) <= _MAX_TITLE and not caption[:1].islower() and (capitalised or short):
        return caption
    return f"{whole if len(whole) <= _OPENING else whole[:_OPENING].rsplit(' ', 1)[0]}…"


def _title_after(blocks: Sequence[Block], index: int) -> int | None:
    """Returns the block that has the title for a line such as "ARTICLE IV", if the next one does."""
    for following in range(index + 1, min(index + 4, len(blocks))):
        if (block := blocks[following]).text:
            fits = block.story == "body" and len(block.text) <= _MAX_TITLE and not block.cell
            return following if fits and not _own_name(block)[1] else None
    return None
