"""A library as one reader sees it. Whatever answers a reader is given a `LibraryView`, and nothing more."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np

from apostil.pipelines.library.search import Mask, RankedPassage, SearchIndex, SearchQuery
from apostil.pipelines.library.shell.files import Files
from apostil.pipelines.library.snapshot import Audience, Page, Snapshot


class LibraryView:
    """The pages that one reader may see."""

    def __init__(self, everything: list[Page], index: SearchIndex, audiences: frozenset[Audience]) -> None:
        self._index = index
        self._visible: Mask = np.array([page.audience in audiences for page in everything], bool)
        self.pages: dict[str, Page] = {}
        self._versions: dict[str, list[int]] = {}
        self._languages: dict[str, list[int]] = {}
        for number in np.flatnonzero(self._visible).tolist():
            page = everything[number]
            self.pages[page.path] = page
            for tagged, tags in ((self._versions, page.versions), (self._languages, page.languages)):
                for tag in tags or ("",):
                    tagged.setdefault(tag, []).append(number)
        self.versions = tuple(sorted(filter(None, self._versions)))
        self.languages = tuple(sorted(filter(None, self._languages)))

    @cached_property
    def files(self) -> Files:
        return Files(self.pages)

    def search(
        self,
        queries: Sequence[SearchQuery],
        limit: int,
        version: str | None = None,
        language: str | None = None,
    ) -> list[RankedPassage]:
        """Returns the best passages. A page with no version or language passes that filter."""
        allowed = self._visible
        for tagged, wanted in ((self._versions, version), (self._languages, language)):
            if wanted:
                passing = np.zeros_like(allowed)
                passing[tagged.get(wanted, []) + tagged.get("", [])] = True
                allowed = allowed & passing
        return self._index.search(queries, allowed, limit)


class Library:
    """A snapshot that is ready to search."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.model_id = snapshot.model_id if snapshot.embedded else None
        self._audiences = {page.audience for page in snapshot.pages}
        pages, index = snapshot.pages, SearchIndex(snapshot)
        self._views = lru_cache(maxsize=32)(lambda audiences: LibraryView(pages, index, audiences))

    def view(self, may_see: Callable[[Audience], bool]) -> LibraryView:
        """Returns the view of the pages whose audience `may_see` accepts."""
        return self._views(frozenset(filter(may_see, self._audiences)))
