"""The library's four tools, for every door."""

import asyncio
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, Literal
from urllib.parse import unquote

from pydantic import Field, StringConstraints, create_model

from apostil.app.access.library import QUERY, SEARCH, LibraryReader, count_call
from apostil.app.errors import Refusal, RefusalCode, refusing
from apostil.app.operations import paging
from apostil.app.operations.library.cache import LibraryCache
from apostil.app.operations.operation import Arguments, Operation, OperationTable, Result, by_name
from apostil.app.operations.timestamps import timestamp
from apostil.app.services import Services
from apostil.pipelines.library.snapshot import Page
from apostil.storage.library import Snapshots
from apostil.storage.redis.connection import now_ms
from apostil.storage.store import Store
from apostil.workers.sweeper import Chore

if TYPE_CHECKING:
    from apostil.pipelines.library.search import RankedPassage
    from apostil.pipelines.library.view import LibraryView

URI = "file://docs/"
_GRACE_MS = 3_600_000  # for a server or a backup that has read the pointer and not yet the file
_LIST_BYTES = paging.MAX_RESULT_BYTES - 200
_CONTINUED = re.compile(r"(.*)#from-(\d{1,12})")
_LIST = (
    "Lists the documentation's pages by path, with their titles. If `truncated` is true, narrow the list "
    "with `prefix`."
)
_READ = (
    "Reads one page as raw Markdown, by a path from search_docs or list_docs. A very long page comes in "
    "parts: if the result has `next_path`, read that for the rest."
)
_SEARCH = (
    "Searches the documentation by keywords and by meaning, and returns the best sections with excerpts. "
    "Start here for any question that the documentation may answer, then read the page with read_doc."
)
_QUERY = (
    "Runs a read-only shell-like command on the documentation, whose pages lie under /. Use it for exact "
    "words and regular expressions, for the folders' layout, or for parts of several pages at once: "
    '`rg -n -C2 "rate limit" /`, `tree -L 2 /`, `head -40 /a.md /b.md`, `sed -n 80,160p /a.md`. It has ls, '
    "tree, find, cat, head, tail, sed, grep, rg, wc, sort, uniq, cut, xargs, echo, cd and pwd, with globs, "
    "pipes, && and ||. It is not a real shell: nothing can be written, and each call starts afresh in /."
)


@dataclass(frozen=True)
class LibraryCall:
    """One call to the library, by one reader."""

    services: Services
    reader: LibraryReader
    address: str
    counted: str | None = None  # the tool whose hourly limit the door has already counted this call against

    @property
    def cache(self) -> LibraryCache:
        return self.services.shared(LibraryCache)

    async def view(self) -> "LibraryView":
        with refusing():
            return await self.cache.view(self.reader)

    async def count(self, tool: str) -> None:
        """Counts the call against the tool's hourly limit, unless the door has done so."""
        if tool != self.counted:
            await count_call(self.services, self.reader, tool)


class ListArguments(Arguments):
    prefix: str | None = Field(None, max_length=2_000, description="Only paths that start so, as in guides/.")
    limit: int = Field(200, ge=1, le=500)


class ReadArguments(Arguments):
    path: str = Field(min_length=1, max_length=2_000)


class SearchArguments(Arguments):
    query: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2_000)]
    k: int = Field(5, ge=1, le=20, description="How many hits.")


class QueryArguments(Arguments):
    command: str = Field(min_length=1, max_length=8_000)


class PageTitle(Result):
    path: str
    title: str


class PageList(Result):
    status: Literal["ok"]
    documents: list[PageTitle]
    truncated: bool


class PageMetadata(Result):
    mtime: str
    content_hash: str
    size_bytes: int


class PageText(Result):
    """A page, or one part of a long page."""

    status: Literal["ok"]
    path: str
    title: str
    content: str
    metadata: PageMetadata
    truncated: bool = False
    next_path: str | None = None


class SearchHit(Result):
    path: str
    section: str
    score: float
    excerpt: str
    title: str
    url: str | None = None


class SearchResult(Result):
    status: Literal["ok"]
    hits: list[SearchHit]
    notice: str | None = None


class CommandOutput(Result):
    stdout: str
    stderr: str
    exit_code: int


async def operations(call: LibraryCall) -> OperationTable[LibraryCall]:
    """Returns the four tools, with the search filters that suit the pages which this reader sees."""
    view = await call.view()
    return _operations(view.versions, view.languages)


async def list_docs(call: LibraryCall, given: ListArguments) -> PageList:
    prefix = _relative(given.prefix or "")
    matching = (page for path, page in (await call.view()).pages.items() if path.startswith(prefix))
    documents = [PageTitle(page.path, page.title) for page in islice(matching, given.limit + 1)]
    end = min(paging.page_end(documents, 0, _LIST_BYTES), given.limit)
    return PageList("ok", documents[:end], truncated=end < len(documents))


async def read_doc(call: LibraryCall, given: ReadArguments) -> PageText:
    continued = _CONTINUED.fullmatch(given.path)
    page = page_at(await call.view(), continued[1] if continued else given.path)
    start = int(continued[2]) if continued else 0
    content = paging.text_page(page.content[start : start + paging.PAGE_BYTES].encode()).decode()
    origin, end = page.origin, start + len(content)
    metadata = PageMetadata(timestamp(origin.mtime * 1000), f"sha256:{origin.sha256}", origin.size)
    next_path = f"{page.path}#from-{end}" if end < len(page.content) else None
    return PageText("ok", page.path, page.title, content, metadata, bool(next_path), next_path)


async def search_docs(call: LibraryCall, given: SearchArguments) -> SearchResult:
    await call.count(SEARCH)
    filters = given.model_dump(include={"version", "language"})
    found = await call.cache.search(call.reader, [given.query], given.k, **filters)
    hits = await asyncio.to_thread(lambda: [_search_hit(hit, given.query) for hit in found.hits])
    return SearchResult("ok", hits[: paging.page_end(hits, 0, _LIST_BYTES)], found.notice)


async def query_docs_filesystem(call: LibraryCall, given: QueryArguments) -> CommandOutput:
    def run(view: "LibraryView") -> CommandOutput:
        from apostil.pipelines.library import shell

        return CommandOutput(*shell.run(given.command, view.files, paging.PAGE_BYTES))

    await call.count(QUERY)
    return await call.cache.query(call.reader, run)


async def remove_old_snapshots(store: Store) -> None:
    """Deletes the snapshots that a later sync has replaced."""
    await Snapshots(store).remove_spare(now_ms() - _GRACE_MS)


CHORES: list[Chore] = [remove_old_snapshots]


def _search_hit(hit: "RankedPassage", query: str) -> SearchHit:
    page = hit.page
    return SearchHit(
        page.path, hit.passage.section, hit.score, hit.excerpt(query), page.title, page.declared.url or None
    )


def _relative(path: str) -> str:
    return unquote(path.removeprefix(URI)) if path.startswith(URI) else path.removeprefix("./").lstrip("/")


def page_at(view: "LibraryView", path: str) -> Page:
    """Returns the page at a path, which may also be given as a link in another page would give it."""
    name = _relative(path)
    bare = unquote(name.partition("#")[0]).rstrip("/")
    for candidate in (name, bare, f"{bare}.md", f"{bare}.mdx", f"{bare}/index.md", f"{bare}/index.mdx"):
        if candidate in view.pages:
            return view.pages[candidate]
    raise Refusal(
        RefusalCode.NOT_FOUND, f"There is no page {path[:200]!r}. Take a path from list_docs or search_docs."
    )


@lru_cache(maxsize=256)
def _operations(versions: tuple[str, ...], languages: tuple[str, ...]) -> OperationTable[LibraryCall]:
    filters: dict[str, Any] = {
        name: (Literal[values] | None, Field(None, description=f"Only pages of this {name}, or of none."))
        for name, values in (("version", versions), ("language", languages))
        if len(values) > 1
    }
    filtered = create_model("Search", __base__=SearchArguments, **filters)
    return by_name(
        Operation("list_docs", _LIST, ListArguments, list_docs, read_only=True),
        Operation("read_doc", _READ, ReadArguments, read_doc, read_only=True),
        Operation(SEARCH, _SEARCH, filtered, search_docs, read_only=True),
        Operation(QUERY, _QUERY, QueryArguments, query_docs_filesystem, read_only=True),
    )
