"""Cuts a replacement down to the words that differ, and keeps what is struck, raised or lowered."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel

from apostil.pipelines.document import folding, markdown, marks, paragraph_diff
from apostil.pipelines.document.changes import Edit
from apostil.pipelines.document.model import Document, Mark, MarkKind, Span, merged_marks
from apostil.pipelines.document.paragraph_diff import END, Difference
from apostil.pipelines.document.typed_numbers import automatic_label, shape, without_number

# Scripts that are written without spaces change by the character.
_TOKEN = re.compile(
    r"[\u2e80-\u9fff]|[\w\u00ad\u0300-\u036f]+(?:['’.,]\w+|(?<=\d)[:/]\d\w*)*|\s+|.", re.DOTALL
)
_UNCLEAR_MARKS = (
    "Some digits of this number are raised or lowered. Quote it as the text view has it, with <sup> or <sub>."
)
_AUTOMATIC_NUMBER = "The paragraph's number is automatic, and cannot be replaced. Quote the words after it."
_BETWEEN_PARAGRAPHS = re.compile(r"[ \t]*\n(?:[ \t]*\n)* *(?:(?:#+ )?\[b\d+\] )?")
_CLASSES = (r"\d", r"[^\W\d]")  # digits, letters


class UnclearReplacement(Exception):
    """The replacement could be made only by guessing. The message says why, for the caller."""


class _Token(NamedTuple):
    text: str
    start: int
    end: int
    marks: frozenset[MarkKind] = frozenset()


def edits(document: Document[object], spans: Sequence[Span], quote: str, replacement: str) -> list[Edit]:
    """Returns the edits that replace the words under `spans`, which the caller typed as `quote`."""
    has_paragraphs = document.format != "pdf" and not _in_a_sheet(document, spans[0])
    if has_paragraphs:
        quote, replacement = _with_plain_ends(document, spans, quote, replacement)
    quote, replacement = _without_markup(document, spans[0], quote, replacement)
    quote, replacement = _without_links(document, spans, quote, replacement)
    tags_are_text = bool(marks.TAG.search(document.words(spans)))
    typed = quote if tags_are_text else marks.TAG.sub("", quote)
    spans, replacement = _with_outer_space(document, list(spans), typed, replacement)
    words, old_marks = document.words(spans), document.marks(spans)
    if typed != words:
        replacement = _without_decoration(words, quote, replacement)
    text, new_marks = (replacement, ()) if tags_are_text else marks.untagged(replacement)
    old = _tokens(words, old_marks)
    if old_marks:
        if folding.keys([typed]) != folding.keys([words]):  # the quote leaves out the struck words
            old = list(_live(old))
        if typed == quote or not new_marks:
            carried = _carried_over(old, text, quote_has_marks=typed != quote)
            new_marks = merged_marks([*new_marks, *carried])
    new = _tokens(text, new_marks)
    # A sign that the caller typed otherwise than the document has it is not one that they ask to change.
    if has_paragraphs and (END in words or END in text):
        differences = _paragraph_differences(old, new, _tokens(typed) if words != typed else None)
    else:
        differences = _differences(old, new, as_typed=words != typed)
    found = []
    for a, b, c, d in differences:
        at = old[a].start if a < len(old) else len(words)
        removed = _runs(old[a:b]) or [(at, at)]
        added = [(kinds, "".join(t.text for t in run)) for kinds, run in groupby(new[c:d], lambda t: t.marks)]
        (kinds, first), *others = added or [(frozenset(), "")]
        found += [Edit(_within(spans, *run), "") for run in removed[:-1]]
        found.append(Edit(_within(spans, *removed[-1]), first, kinds))
        found += [Edit(_within(spans, removed[-1][1], removed[-1][1]), rest, kinds) for kinds, rest in others]
    return found


def _tokens(text: str, marked: Sequence[Mark] = ()) -> list[_Token]:
    return [
        _Token(token[0], *token.span(), kinds)
        for start, end, kinds in marks.stretches(len(text), marked)
        for token in _TOKEN.finditer(text, start, end)
    ]


def _live(tokens: list[_Token]) -> Iterator[_Token]:
    """Yields the tokens that are not struck, with one of the two spaces around struck words."""
    after_space = False
    for token in tokens:
        if "struck" not in token.marks and not (after_space and token.text.isspace()):
            after_space = token.text.isspace()
            yield token


def _runs(tokens: list[_Token]) -> list[tuple[int, int]]:
    """Returns the unbroken stretches that the tokens make."""
    breaks = [n for n in range(1, len(tokens)) if tokens[n - 1].end != tokens[n].start]
    return [(tokens[a].start, tokens[b - 1].end) for a, b in pairwise([0, *breaks, len(tokens)]) if a < b]


def _differences(old: list[_Token], new: list[_Token], *, as_typed: bool) -> list[Difference]:
    ours, theirs = ([_compared(token, as_typed) for token in tokens] for tokens in (old, new))
    return _by_words(old, ours, theirs)


def _paragraph_differences(
    old: list[_Token], new: list[_Token], quote: list[_Token] | None
) -> list[Difference]:
    """Returns the differences where either text has a paragraph's end.

    White space counts as the `quote` has it, so an end that both it and the new text type as a space stays.
    """
    as_typed = quote is not None
    ours, theirs = ([END if END in t.text else _compared(t, as_typed) for t in side] for side in (old, new))
    if quote is not None:
        real, quoted = (
            [_compared(t._replace(marks=frozenset()), True) for t in side] for side in (old, quote)
        )
        for same in Indel.opcodes(real, quoted).as_matching_blocks():
            for at in range(same.a, same.a + same.size):
                if real[at] == " ":
                    ours[at] = END if END in quote[at - same.a + same.b].text else " "

    def by_words(a: int, b: int, c: int, d: int) -> list[Difference]:
        found = _by_words(old[a:b], ours[a:b], theirs[c:d])
        return [[a + start, a + end, c + new_start, c + new_end] for start, end, new_start, new_end in found]

    found = []
    for a, b, c, d in paragraph_diff.differences(ours, theirs, by_words):
        # Deleted words take the space on the side that is no paragraph's end.
        if c == d and b < len(old) and END in old[a].text and ours[a] == old[b].text == " ":
            a, b = a + 1, b + 1
        elif c == d and a and END in old[b - 1].text and ours[b - 1] == old[a - 1].text == " ":
            a, b = a - 1, b - 1
        before, after = ("".join(token.text for token in side) for side in (old[a:b], new[c:d]))
        if before != after or not before.isspace():
            found.append([a, b, c, d])
    return found


def _by_words(old: list[_Token], ours: list[str], theirs: list[str]) -> list[Difference]:
    """Returns the differences between the tokens as compared. Two with only a space between are one."""
    changes: list[Difference] = []
    for change in Indel.opcodes(ours, theirs):
        if change.tag == "equal":
            continue
        between = old[changes[-1][1] : change.src_start] if changes else []
        unbroken = between and len(_runs(old[max(changes[-1][1] - 1, 0) : change.src_start + 1])) == 1
        if changes and (not between or (unbroken and not "".join(t.text for t in between).strip(" "))):
            changes[-1][1::2] = change.src_end, change.dest_end
        else:
            changes.append([change.src_start, change.src_end, change.dest_start, change.dest_end])
    return changes


def _compared(token: _Token, as_typed: bool) -> str:
    if token.text.isspace():
        return " " if as_typed else token.text
    text = folding.plain(token.text).replace(folding.SOFT_HYPHEN, "") if as_typed else token.text
    return "\0".join([text, *sorted(token.marks)]) if token.marks else text


def _carried_over(old: list[_Token], text: str, *, quote_has_marks: bool) -> list[Mark]:
    """Returns the marks that a replacement typed without them keeps.

    A caller who typed the quote with its marks, and the replacement with none, means live words and plain
    numbers; only such marks as the 2 of "CO2" are then kept.
    """
    words = "".join(token.text for token in old)
    kinds = [token.marks for token in old for _ in token.text]
    before, after = _tokens(words), _tokens(text)
    found: list[Mark] = []
    done = shift = 0
    for a, b, c, d in [*_differences(before, after, as_typed=True), [len(before)] * 2 + [len(after)] * 2]:
        for same, twin in zip(before[done:a], after[done + shift : c], strict=True):
            found += _kept(same.text, kinds[same.start : same.end], twin.text, twin.start)
        if a < b and c < d:
            start, end, new_start = before[a].start, before[b - 1].end, after[c].start
            new = text[new_start : after[d - 1].end]
            found += _kept(words[start:end], kinds[start:end], new, new_start, unsure=not quote_has_marks)
        done, shift = b, d - b
    if quote_has_marks:
        return [m for m in found if m.kind != "struck" and not text[max(m.start - 1, 0) : m.start].isdigit()]
    return found


def _kept(
    old: str, kinds: list[frozenset[MarkKind]], new: str, shift: int, *, unsure: bool = False
) -> Iterator[Mark]:
    """Yields the marks of `new`, which replaces `old`, whose characters have `kinds`.

    With `unsure`, raises `UnclearReplacement` where a number loses its raised or lowered digits.
    """
    end = position = 0
    for marked, run in groupby(kinds):
        start, end = end, end + len(list(run))
        if not marked:
            continue
        if end - start == len(old):
            yield from (Mark(kind, shift, shift + len(new)) for kind in marked)
        elif found := _counterpart(old, start, end, new, position, script="struck" not in marked):
            position = found.end()
            yield from (Mark(kind, shift + found.start(), shift + found.end()) for kind in marked)
        elif unsure and start and old[start - 1 : start + 1].isdigit() and any(map(str.isdigit, new)):
            raise UnclearReplacement(_UNCLEAR_MARKS)


def _counterpart(
    old: str, start: int, end: int, new: str, position: int, *, script: bool
) -> re.Match[str] | None:
    """Finds in `new` what stands for `old[start:end]`: itself in like company, else the like in its place."""
    left, right = _class_of(old[max(start - 1, 0) : start]), _class_of(old[end : end + 1])
    behind, ahead = f"(?<={left})" if left else r"(?<!\w)", f"(?={right})" if right else r"(?!\w)"
    patterns = [behind + re.escape(old[start:end]) + ahead]
    if script and left and (own := _class_of(old[start])):
        # Digits after digits show no edge of their own, so all before them must be as it was.
        stem = behind if own != left else f"(?<=^{re.escape(old[:start])})"
        patterns.append(f"{stem}{own}{{{end - start}}}{ahead}")
    return next(filter(None, (re.compile(pattern).search(new, position) for pattern in patterns)), None)


def _class_of(character: str) -> str:
    return next((pattern for pattern in _CLASSES if re.match(pattern, character)), "")


def _without_links(
    document: Document[object], spans: Sequence[Span], quote: str, replacement: str
) -> tuple[str, str]:
    """Drops the markup of the text view's links, from the new text too."""
    addresses = {marks.address(link) for span in spans for link in document.blocks[span.block].links}
    if not addresses:
        return quote, replacement
    cut_off = quote.count("[") > quote.count("]") and "[" not in document.words(spans)
    bare, new = (marks.unlinked(text, addresses, cut_off=cut_off) for text in (quote, replacement))
    if bare != quote and marks.LINK_END.search(new):
        raise UnclearReplacement("A link's address cannot be changed. Change only its words, or comment.")
    return bare, new


def _without_markup(document: Document[object], first: Span, quote: str, replacement: str) -> tuple[str, str]:
    """Drops a block id or clause number that came along with the quote, from the new text too."""
    replacement, quote = markdown.MARKUP.sub("", replacement), markdown.MARKUP.sub("", quote)
    block = document.blocks[first.block]
    label = block.label
    if label and first.start == 0 and quote.lstrip().startswith(label) and not block.text.startswith(label):
        number = next(iter(replacement.split()), "")
        if number != label and shape(number) == shape(label):
            raise UnclearReplacement(_AUTOMATIC_NUMBER)
        quote = quote.lstrip().removeprefix(label).lstrip()
        replacement = re.sub(rf"^\s*{re.escape(label)}\s+|^\s+", "", replacement)
    return quote, replacement


def _in_a_sheet(document: Document[object], span: Span) -> bool:
    return document.format in {"xlsx", "ods"} and document.blocks[span.block].cell is not None


def _with_plain_ends(
    document: Document[object], spans: Sequence[Span], quote: str, replacement: str
) -> tuple[str, str]:
    """Makes all that the text view shows between two paragraphs one line feed, in the new text too."""
    first, last = document.blocks[spans[0].block], document.blocks[spans[-1].block]
    if first.cell and "<br>" not in first.text + last.text:
        quote, replacement = quote.replace("<br>", END), replacement.replace("<br>", END)
    if END not in quote + replacement or any(END in document.words([span]) for span in spans):
        return quote, replacement
    labels = {automatic_label(document, document.blocks[span.block]) for span in spans} - {""}
    by_shape = {shape(label): label for label in sorted(labels, key=lambda label: (len(label), label))[::-1]}
    reach = len(spans) + replacement.count(END)

    def plain(text: str) -> str:
        opening, *lines = _BETWEEN_PARAGRAPHS.split(text)
        for number, line in enumerate(lines):
            typed = next(iter(line.split()), "")
            label = typed if typed in labels else by_shape.get(shape(typed), automatic_label(document, last))
            lines[number] = without_number(line, label, reach)
        text = END.join([opening, *lines])
        text = text.lstrip(END) if spans[0].start == 0 else text
        return text.rstrip(END) if spans[-1].end == len(last.text) else text

    return plain(quote), plain(replacement)


def _without_decoration(words: str, quote: str, replacement: str) -> str:
    """Drops from the replacement what the quote has and the words have not, such as a table's bars."""
    key, wanted = folding.keys([words, marks.TAG.sub("", quote)])
    if len(wanted) <= len(key):
        return replacement
    real, quoted, new = ([_compared(t, True) for t in _tokens(text)] for text in (words, quote, replacement))
    tags = [tag.span() for tag in marks.TAG.finditer(quote)]
    starts = [token.start for token in _tokens(quote)]
    extra = {
        n
        for change in Indel.opcodes(quoted, real)
        if change.tag != "equal"
        for n in range(change.src_start, change.src_end)
        if not any(start <= starts[n] < end for start, end in tags)
    }
    dropped = {
        same.b + n
        for same in Indel.opcodes(quoted, new).as_matching_blocks()
        for n in range(same.size)
        if same.a + n in extra
    }
    return "".join(token.text for n, token in enumerate(_tokens(replacement)) if n not in dropped)


def _with_outer_space(
    document: Document[object], spans: list[Span], quote: str, replacement: str
) -> tuple[list[Span], str]:
    """Widens the spans by a space that the quote takes along, since the replacement may mean to delete it."""
    words = document.words(spans)
    if quote[:1].isspace() and not words[0].isspace():
        block, start, end = spans[0]
        if start and document.blocks[block].text[start - 1].isspace():
            spans[0] = Span(block, start - 1, end)
        else:
            replacement = replacement.lstrip()
    if quote[-1:].isspace() and not words[-1].isspace():
        block, start, end = spans[-1]
        if document.blocks[block].text[end : end + 1].isspace():
            spans[-1] = Span(block, start, end + 1)
        else:
            replacement = replacement.rstrip()
    return spans, replacement


def _within(spans: Sequence[Span], start: int, end: int) -> tuple[Span, ...]:
    """Returns the spans of `Document.words(spans)[start:end]`."""
    found = []
    offset = 0
    for block, first, last in spans:
        if start <= offset + last - first and end >= offset:
            found.append(Span(block, first + max(start - offset, 0), min(first + end - offset, last)))
        offset += last - first + 1
    return tuple(found)
