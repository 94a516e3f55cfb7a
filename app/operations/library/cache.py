"""The libraries and embedding models that this process has loaded."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import structlog

from apostil.app.access.library import LibraryReader
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.services import Services
from apostil.pipelines.library.snapshot import EmbeddingModelId, Snapshot
from apostil.storage.errors import MissingFile
from apostil.storage.library import Snapshots

if TYPE_CHECKING:
    from apostil.pipelines.library.embedding import Embedder
    from apostil.pipelines.library.search import RankedPassage
    from apostil.pipelines.library.view import Library, LibraryView

_KEYWORDS_ALONE = "Search is by keyword alone, since no embedding model is loaded. Use the pages' own words."
_MAX_LIBRARIES = 16
_MODEL_WAIT_SECONDS = 20  # seconds from the start of a model's loading for which searches wait for it
_MODEL_RETRY_SECONDS = 300  # seconds
T = TypeVar("T")
log = structlog.get_logger()


class SearchOutcome(NamedTuple):
    """The hits of a search, best first."""

    hits: "list[RankedPassage]"
    by_keyword_alone: bool

    @property
    def notice(self) -> str | None:
        """Returns what the caller should know about how the search was made."""
        return _KEYWORDS_ALONE if self.by_keyword_alone else None


class LibraryCache:
    """Loads each organisation's library when it is first asked for, and keeps those used last."""

    def __init__(self, services: Services) -> None:
        self._snapshots = Snapshots(services.store)
        self._libraries: OrderedDict[str, tuple[str | None, asyncio.Task[Library]]] = OrderedDict()
        self._models: dict[EmbeddingModelId, tuple[float, asyncio.Task[Embedder | None]]] = {}
        # Few threads, so that a flood of either kind queues up and leaves the interpreter to other callers.
        self._searching, self._querying = ThreadPoolExecutor(2), ThreadPoolExecutor(2)
        for pool in (self._searching, self._querying):
            services.closing.callback(pool.shutdown, wait=False, cancel_futures=True)

    async def view(self, reader: LibraryReader) -> "LibraryView":
        """Returns the part of their organisation's library that the reader may see."""
        return await asyncio.to_thread((await self._library(reader.org)).view, reader.may_see)

    async def search(
        self,
        reader: LibraryReader,
        texts: Sequence[str],
        limit: int,
        version: str | None = None,
        language: str | None = None,
    ) -> SearchOutcome:
        """Returns the passages that best match all of `texts` together."""
        library = await self._library(reader.org)
        embed = await self._model(library.model_id) if library.model_id else None

        def searching() -> SearchOutcome:
            from apostil.pipelines.library.search import SearchQuery

            view = library.view(reader.may_see)
            queries = [SearchQuery(text, embed(text) if embed else None) for text in texts]
            return SearchOutcome(
                view.search(queries, limit, version, language), bool(view.pages) and not embed
            )

        return await asyncio.get_running_loop().run_in_executor(self._searching, searching)

    async def query(self, reader: LibraryReader, work: "Callable[[LibraryView], T]") -> T:
        """Runs `work` on the reader's view, in one of the threads for shell-like commands."""
        return await asyncio.get_running_loop().run_in_executor(self._querying, work, await self.view(reader))

    async def _library(self, org: str) -> "Library":
        """Returns the current library: never an older one, in which a private page may still be public."""
        name = await self._snapshots.current(org)
        held = self._libraries.get(org)
        if held is None or held[0] != name or (held[1].done() and held[1].exception()):
            held = self._libraries[org] = name, asyncio.create_task(self._load(name))
        self._libraries.move_to_end(org)
        if len(self._libraries) > _MAX_LIBRARIES:
            self._libraries.popitem(last=False)
        return await asyncio.shield(held[1])

    async def _load(self, name: str | None) -> "Library":
        try:
            return await asyncio.to_thread(_opened, await self._snapshots.read(name) if name else None)
        except MissingFile:
            message = "The library's file is missing from the store. Run `apostil library sync` again."
            raise Refusal(RefusalCode.UNAVAILABLE, message) from None

    async def _model(self, model_id: EmbeddingModelId) -> "Embedder | None":
        """Returns the embedding model, or None while it is slow to load or cannot be loaded."""
        now, held = time.monotonic(), self._models.get(model_id)
        if held is None or (held[1].done() and not held[1].result() and now > held[0] + _MODEL_RETRY_SECONDS):
            held = self._models[model_id] = now, asyncio.create_task(asyncio.to_thread(_embedder, model_id))
        started, loading = held
        if not loading.done():
            await asyncio.wait([loading], timeout=max(started + _MODEL_WAIT_SECONDS - now, 0))
        return loading.result() if loading.done() else None


def _opened(stored: bytes | None) -> "Library":
    from apostil.pipelines.library.upgrading import load
    from apostil.pipelines.library.view import Library

    return Library(Snapshot() if stored is None else load(stored))


def _embedder(model_id: EmbeddingModelId) -> "Embedder | None":
    from apostil.pipelines.library.embedding import Embedder, NoEmbeddings

    try:
        if (embedder := Embedder(model_id.name, model_id)).model_id.fingerprint == model_id.fingerprint:
            return embedder
        cause = f"{model_id.name} differs here from the model that the library was synced with. Sync again."
    except NoEmbeddings as error:
        cause = str(error)
    log.warning("search is by keyword alone", cause=cause)
    return None
