"""Numbers that are skipped or used twice."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from apostil.pipelines.calendar_names import months
from apostil.pipelines.document import Span
from apostil.pipelines.document.roman import roman_value
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.inline_items import inline_items
from apostil.pipelines.steps.checks.instrument import REDACTION
from apostil.pipelines.steps.checks.outline import CLAUSE, OutlineEntry, canonical, outline
from apostil.pipelines.steps.checks.term_definitions import is_contract

_TITLE = re.compile(r"""\s+[\[("“„«']? ?([^\W\d_])""")
_CONTINUED = re.compile(r"(?i)^[-‑–]\d|\bcont(?:inued|'d|’d|d?\.|\))|suite|fortsetzung")
_MONTH = re.compile(rf"\s+(?:{'|'.join(months('de')).title()})\b")  # "3. März" is no clause
_CAPTIONED_REFERENCE = re.compile(r" ?[(\[][^)\]]+[)\]],? [a-z]")
_PAGE_NUMBER = re.compile(r"(?:\t|\.\.)\s*\d+$")
_PAGE_HEADER = re.compile(r" \d+$")
_MAX_JUMP = 4  # a wider one is more likely an excerpt, or a quantity
_MAX_DISTANCE = 1000  # paragraphs between two numbers of one series
_MAX_NESTING = 4  # lists in lists that are numbered alike


class _Numbered(NamedTuple):
    """A member of a numbered series."""

    value: int
    entry: OutlineEntry


def numbering(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit where a series of clauses, items, schedules or figures skips or repeats a number."""
    series: dict[tuple[object, ...], list[_Numbered]] = defaultdict(list)
    clause: OutlineEntry | None = None  # the one that items are in
    letter = 0  # the value of the last item that had one
    latest: dict[tuple[str, str], OutlineEntry] = {}  # by kind and number
    for entry in context.shared(outline):
        if not _is_of_a_series(context, entry):
            continue
        block = context.document.blocks[entry.span.block]
        look = entry.kind, entry.name.lower(), max(block.depth, 1) if entry.automatic else 1, bool(block.cell)
        if entry.kind == "item":
            for style, value in _item_values(entry.number, letter):
                letter = value if style == "letter" else letter
                series[*look, clause, style, entry.number[0] == "(", entry.number[-1]].append(
                    _Numbered(value, entry)
                )
            continue
        parent, _, last = (number := canonical(entry.number)).rpartition(".")
        above = latest.get((entry.kind, parent))
        if last.isdecimal() or (entry.name and len(last) == 1):
            members = series[*look, parent, above, entry.number.isalpha(), entry.punctuation == ")"]
            if above and above is clause and last == "2" and (CLAUSE, f"{parent}.1") not in latest:
                members.append(_Numbered(0, above._replace(number=f"{parent}.0")))  # 2.2 cannot follow 2
            members.append(_Numbered(int(last) if last.isdecimal() else ord(last) - ord("A") + 1, entry))
        if entry.punctuation != ")":
            latest[entry.kind, number] = entry
        clause = entry if entry.kind == CLAUSE else clause
    for members in series.values():
        yield from _hits(context, members)
    yield from inline_items(context)
    yield from _empty_clauses(context)


def _empty_clauses(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit after each automatic number in a contract that has no words, and no clauses under it."""
    blocks = context.live.original.blocks
    for index, (block, following) in enumerate(pairwise(blocks)):
        if block.text or "." not in block.label.rstrip(".") or block.deleted or block.cell or block.hidden:
            continue
        is_alone = following.label and following.text and following.depth <= block.depth
        if is_alone and context.document.blocks[index + 1].text and context.shared(is_contract):
            words = Span(index + 1, 0, len(context.document.blocks[index + 1].text[:40].rsplit(" ", 1)[0]))
            yield CheckHit([words], f"The clause before this one, {block.label}, has a number and no words.")


def _is_of_a_series(context: CheckContext, entry: OutlineEntry) -> bool:
    """Returns whether a number belongs to a series, and is no quantity, date or reference."""
    block = context.document.blocks[entry.span.block]
    if block.story != "body" or (block.hidden and not context.document.parts):  # a hidden slide has its own
        return False
    if entry.automatic:
        return True
    if entry.name and _CAPTIONED_REFERENCE.match(entry.rest):
        return False
    if entry.name:
        may_head_a_page = context.document.format == "pdf" and entry.kind == CLAUSE and not block.heading
        in_header = may_head_a_page and _PAGE_HEADER.search(block.text)
        return entry.opens_paragraph and not in_header and not _CONTINUED.search(entry.rest)
    title = _TITLE.match(entry.rest)
    if entry.kind == "item" or not title:
        return bool(title)
    if entry.punctuation in {".", ")"}:
        return not _MONTH.match(entry.rest)
    return title[1].isupper() and bool("." in entry.number or block.heading or entry.rest[0] == "\t")


def _item_values(number: str, letter: int) -> Iterator[tuple[str, int]]:
    """Yields each style and value that an item can have: "(i)" is a numeral, and after "(h)" a letter too."""
    bare = number.strip("().")
    if bare.isdecimal():
        yield "digit", int(bare)
        return
    if len(bare) == 1 and (bare != "i" or letter == ord("h") - ord("a") + 1):
        yield "letter", ord(bare) - ord("a") + 1
    if not bare.strip("ivx") and (value := roman_value(bare)):
        yield "numeral", value


def _hits(context: CheckContext, members: list[_Numbered]) -> Iterator[CheckHit]:
    """Yields the jumps and repeats in one series, once it has counted up from 1."""
    previous: _Numbered | None = None
    interrupted: list[int] = []  # where the lists stood that a new one has begun in
    for current, following in zip(members, [*(later.value for later in members[1:]), None], strict=True):
        if current.value <= 1 and not (
            previous and _repeats(previous, current) and "." in current.entry.number[:-1]
        ):
            interrupted = [*interrupted[-_MAX_NESTING:], previous.value] if previous else interrupted
        elif previous and current.value == previous.value + 1:
            pass
        elif current.value - 1 in interrupted and not (previous and previous.value == 1):
            interrupted.remove(current.value - 1)
        elif previous and _repeats(previous, current) and following != current.value:
            yield CheckHit(
                [current.entry.span],
                f"The number {_name(current)} is used twice in a row.",
                key=_key(current),
            )
        elif previous and following != previous.value + 1 and _skips(context, previous, current):
            comment = f"The numbering jumps from {_name(previous)} to {_name(current)}."
            yield CheckHit([current.entry.span], comment, key=_key(current))
        elif not previous or following != previous.value + 1:
            previous = None
            continue
        else:
            continue  # a stray number in a series that goes on
        previous = current


def _repeats(previous: _Numbered, current: _Numbered) -> bool:
    """Returns whether one number comes before other words. A list of contents repeats the words too."""
    if current.value != previous.value or _PAGE_NUMBER.search(previous.entry.rest):
        return False
    one, other = (re.findall(r"\w+", each.entry.rest.lower()) for each in (previous, current))
    shared = min(len(one), len(other), 5)
    return one[:shared] != other[:shared]


def _skips(context: CheckContext, previous: _Numbered, current: _Numbered) -> bool:
    """Returns whether the number after `previous` is nowhere between the two, in any form."""
    number, name = previous.entry.number.strip("()."), re.escape(previous.entry.name)
    if (
        not 1
        < current.value - previous.value
        <= (2 if number.isalpha() or previous.value <= 1 else _MAX_JUMP)
    ):
        return False
    if number.isalpha():
        wanted = chr(ord(number) + 1) if number.strip("IVXivx") else "(?i:[ivx]{1,7}|j)"
        wanted = "[l1I]" if wanted == "l" else wanted  # these look alike
    elif number.endswith((".0", ".00")) and previous.value:
        wanted = rf"{previous.value + 1}(?:\.\d+)?"
    else:
        wanted = re.escape(number[: number.rfind(".") + 1]) + f"0?{previous.value + 1}"
    first, last = previous.entry.span, current.entry.span
    if last.block - first.block > _MAX_DISTANCE:
        return False
    # A clause that is struck out still shows its number.
    (first, last), blocks = context.live.spans([first, last]), context.live.original.blocks
    blocks = blocks[first.block : last.block + 1]
    texts = [f"{block.label} {block.text}" if block.story == "body" else block.text for block in blocks]
    texts[-1] = blocks[-1].text[: last.start]
    texts[0] = blocks[0].text[first.end : last.start if len(blocks) == 1 else None]
    if any(map(REDACTION.search, texts)):
        return False
    opening = rf"(?:^\s*|\t|[.:;] |  )(?:(?i:{name})\s*)?" if name else r"(?:^\s*|[\t(]|[.:;] |  )"
    closing = r"[.)]" if previous.entry.kind == "item" else r"(?!\w|\.\d)"
    return not re.search(opening + wanted + closing, "\n".join(texts), re.MULTILINE)


def _name(current: _Numbered) -> str:
    return f"{current.entry.name} {current.entry.number.rstrip('.').removesuffix('.0')}".strip()


def _key(current: _Numbered) -> tuple[str, str]:
    return current.entry.number, current.entry.rest
