"""Turns quotes into spans: the one routine that decides which words a finding is on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple, Protocol, runtime_checkable

from apostil.pipelines import limits
from apostil.pipelines.document import folding, markdown, marks
from apostil.pipelines.document.haystack import MARKUP, Haystack, Match
from apostil.pipelines.document.model import FURNITURE, Cell, Document, Mark, Span
from apostil.pipelines.document.places import Place, PlaceError, Places

Spans = Sequence[Span]
PLACES_NAMED = 8  # of a quote that occurs several times
_MAX_COMPARED = 1000  # occurrences, to tell whether a quote settles which of several places is meant


@runtime_checkable
class Printed(Protocol):
    """The source of a document whose lines are fixed, as a PDF's are."""

    def table_lines(self) -> Iterable[Sequence[Span]]:
        """Yields the lines of the pages with tables, once for each order in which they may be copied."""


class Query(NamedTuple):
    """Words to find."""

    quote: str = ""  # none, with `block`, for all of that
    block: str | None = None  # a place as `Places` finds it
    occurrence: int | Literal["all"] | None = None  # from 1
    unique: bool = False  # with no `occurrence`, any further places are to be named
    spans: Spans = ()  # where they are known already


class Anchoring(NamedTuple):
    """Where a query's quote stands."""

    places: Sequence[Spans] = ()  # the one asked for, or each for "all"; none if it was not found
    whole: bool = True  # False where the quote stands only inside a longer word or number
    rivals: Sequence[Spans] = ()  # the first few places of a `unique` query that has several
    occurrences: int = 0  # how many there are, where `occurrence` asked for a later one
    place_error: PlaceError | None = None  # why `block` names no place, or not just one
    cell: Cell | None = None  # the empty cell of a sheet that a query with no quote names
    too_many: bool = False  # "all" would take the job past its limit of places
    formula: bool = False  # the quote is the formula of the cell at each place, and not its words


def anchor(document: Document[object], queries: Sequence[Query]) -> list[Spans]:
    """Returns the words that each query names; none where its quote is not in the document."""
    return [found.places[0] if found.places else () for found in locate(document, queries)]


def locate(document: Document[object], queries: Sequence[Query]) -> list[Anchoring]:
    """Returns where each query stands. Part of a word matches only if the quote is nowhere whole."""
    finder = _Finder(document)
    found = [finder.without_search(query) for query in queries]
    for whole in (True, False):
        haystacks = finder.haystacks()
        while wanted := [n for n, query in enumerate(queries) if _open(query, found[n], whole)]:
            if (haystack := next(haystacks, None)) is None:
                break
            haystack.scan([finder.parsed(queries[n].quote)[0] for n in wanted])
            for n in wanted:
                if (latest := finder.find(haystack, queries[n], whole)).places or not found[n].occurrences:
                    found[n] = latest
        for n, query in enumerate(queries) if whole else ():
            if query.quote.lstrip().startswith("=") and _open(query, found[n], whole=False):
                found[n] = finder.by_formula(query)
    return found


def _open(query: Query, found: Anchoring, whole: bool) -> bool:
    """Returns whether the query is still to be searched for."""
    settled = found.places or found.place_error or (found.occurrences and not whole)
    return not settled and bool(marks.TAG.sub("", query.quote).strip())


class _Scope(NamedTuple):
    """The blocks that a query's `block` names. Where it could mean several places, those of them all."""

    blocks: Sequence[int]
    place: Place | None = None
    error: PlaceError | None = None

    def in_several(self, found: Sequence[Spans]) -> bool:
        """Returns whether these occurrences lie in more than one of the places that could be meant."""
        rivals = self.error.rivals if self.error else ()
        return sum(any(spans[0].block in rival.blocks for spans in found) for rival in rivals) > 1


class _Finder:
    def __init__(self, document: Document[object]) -> None:
        self._document, self._blocks = document, document.blocks
        self._built: list[Haystack] = []
        self._unbuilt = _haystacks(document)
        self._searches: dict[tuple[Haystack, str, str | None, bool], _Search] = {}
        self._room = limits.PLACES
        self._places = Places(document)
        self._scopes: dict[str, _Scope] = {}

    def haystacks(self) -> Iterator[Haystack]:
        """Yields each haystack, built when it is first needed."""
        yield from self._built[:]
        for haystack in self._unbuilt:
            self._built.append(haystack)
            yield haystack

    def without_search(self, query: Query) -> Anchoring:
        if query.spans:
            return Anchoring([query.spans])
        if query.block is None:
            return Anchoring()
        scope = self._scope(query.block)
        if scope.place is None:
            return Anchoring() if scope.blocks and query.quote else Anchoring(place_error=scope.error)
        if query.quote:
            return Anchoring()
        named = self._places.paragraphs(scope.place)
        spans = [Span(n, 0, len(self._blocks[n].text)) for n in named if self._blocks[n].text]
        spans = spans or [Span(n, 0, 0) for n in named[:1]]
        return Anchoring([spans] if spans else (), cell=scope.place.cell)

    def parsed(self, quote: str) -> tuple[str, tuple[Mark, ...]]:
        """Returns the quote's text and marks. Tags and brackets that the document itself has are text."""
        if ("[" in quote or "](" in quote) and self._addresses:
            whole = marks.unlinked(quote, self._addresses)
            bare = markdown.plain(whole)
            cut_off = bare.count("[") > bare.count("]") and not next(self.haystacks()).holds(bare)
            quote = marks.unlinked(quote, self._addresses, cut_off=True) if cut_off else whole
        if marks.TAG.search(quote) and not next(self.haystacks()).holds(quote):
            return marks.untagged(quote)
        return quote, ()

    @cached_property
    def _addresses(self) -> set[str]:
        return {marks.address(link) for block in self._blocks for link in block.links}

    def find(self, haystack: Haystack, query: Query, whole: bool) -> Anchoring:
        key = (haystack, query.quote, query.block, whole)
        if key not in self._searches:
            text, quoted_marks = self.parsed(query.quote)
            named = None if query.block is None else self._scope(query.block).blocks
            marked = _marked_words(text, quoted_marks)
            self._searches[key] = _Search(
                Match(spans, exact and self._marked_alike(spans, marked))
                for spans, exact in haystack.matches(text, named, whole=whole)
            )
        search = self._searches[key]
        scope = _Scope(()) if query.block is None or query.occurrence else self._scope(query.block)
        if scope.error and scope.in_several(search.best(_MAX_COMPARED)):
            return Anchoring(place_error=scope.error)
        return self._chosen(search, query, whole)

    def by_formula(self, query: Query) -> Anchoring:
        """Returns the cells whose whole formula is the quote."""
        cells = self._formulas.get(query.quote.strip(), [])
        if query.block is not None:
            named = set(self._scope(query.block).blocks)
            cells = [n for n in cells if n in named]
        search = _Search(Match([Span(n, 0, len(self._blocks[n].text))], exact=True) for n in cells)
        return self._chosen(search, query, whole=True)._replace(formula=True)

    @cached_property
    def _formulas(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for index, block in enumerate(self._blocks):
            if block.cell and block.cell.formula:
                found[block.cell.formula].append(index)
        return found

    def _chosen(self, search: "_Search", query: Query, whole: bool) -> Anchoring:
        """Returns the occurrences that the query asks for."""
        if query.occurrence == "all":
            places = search.best(self._room + 1)
            if len(places) > self._room:
                return Anchoring(places[:1], whole, too_many=True)
            self._room -= len(places)
            return Anchoring(places, whole)
        if query.occurrence is None and query.unique:
            places = search.best(PLACES_NAMED + 1)
            return Anchoring(places[:1], whole, places if len(places) > 1 else ())
        places = search.first(number := query.occurrence or 1)
        return Anchoring(places[-1:], whole) if len(places) == number else Anchoring(occurrences=len(places))

    def _scope(self, typed: str) -> _Scope:
        if typed not in self._scopes:
            try:
                place = self._places.find(typed)
                self._scopes[typed] = _Scope([*self._places.indexes(place), *self._places.over(place)], place)
            except PlaceError as error:
                blocks = [index for rival in error.rivals for index in self._places.indexes(rival)]
                self._scopes[typed] = _Scope(blocks, error=error)
        return self._scopes[typed]

    def _marked_alike(self, spans: Spans, wanted: list[tuple[str, bytes]]) -> bool:
        """Returns whether these words are marked as the quote is.

        A quote with no marks fits any, except words that are all struck and numbers that are partly raised.
        """
        if not wanted and not any(self._blocks[span.block].marks for span in spans):
            return True
        text, found = self._document.words(spans), self._document.marks(spans)
        if wanted:
            return _marked_words(text, found) == wanted
        return not any(
            mark.end - mark.start == len(text)
            if mark.kind == "struck"
            else any(0 < at < len(text) and text[at - 1 : at + 1].isdigit() for at in (mark.start, mark.end))
            for mark in found
        )


def _marked_words(text: str, found: Sequence[Mark]) -> list[tuple[str, bytes]]:
    keys = folding.keys([text[mark.start : mark.end] for mark in found])
    return sorted((mark.kind, key) for mark, key in zip(found, keys, strict=True) if key)


def _haystacks(document: Document[object]) -> Iterator[Haystack]:
    """Yields each form in which a quote may have been copied.

    These are the text, body first; that without struck words; the text as a viewer has it, with the notes
    and furniture at a page's end; the text view, with numbers and markup; and printed tables line by line.
    """
    blocks = document.blocks
    order = [n for n, block in enumerate(blocks) if block.story == "body" and not block.hidden]
    if len(order) < len(blocks):
        order += [n for n, block in enumerate(blocks) if block.story != "body" or block.hidden]
    yield Haystack(blocks, [blocks[n].text for n in order], order, "\n")
    if any(mark.kind == "struck" for block in blocks for mark in block.marks):
        yield Haystack(
            blocks, [marks.without_struck(blocks[n].text, blocks[n].marks) for n in order], order, "\n"
        )
    if any(block.story in FURNITURE or block.story == "footnote" for block in blocks):
        yield Haystack(blocks, [block.text for block in blocks], list(range(len(blocks))), "\n")
    owners = [MARKUP] * (2 * len(blocks) + 1)
    owners[1::2] = range(len(blocks))
    for ids in (False, True):
        yield Haystack(blocks, markdown.pieces(document, ids=ids, tags=False, comments=False), owners, "")
    if isinstance(document.source, Printed):
        for lines in document.source.table_lines():
            pieces = [blocks[block].text[start:end] for block, start, end in lines]
            yield Haystack(
                blocks, pieces, [line.block for line in lines], "\n", [line.start for line in lines]
            )


class _Search:
    """The occurrences of one quote, verified only as far as they are asked for.

    Exact ones count first: "in to" is not "into" while the document also says "in to".
    """

    def __init__(self, matches: Iterator[Match]) -> None:
        self._matches = matches
        self._exact: list[Spans] = []
        self._others: list[Spans] = []

    def first(self, count: int) -> list[Spans]:
        """Returns up to `count` occurrences."""
        while len(self._exact) < count and (match := next(self._matches, None)):
            (self._exact if match.exact else self._others).append(match.spans)
        return [*self._exact[:count], *islice(self._others, max(count - len(self._exact), 0))]

    def best(self, count: int) -> list[Spans]:
        """Returns up to `count` occurrences, and only exact ones if there are any."""
        return self.first(count)[: len(self._exact) or count]
