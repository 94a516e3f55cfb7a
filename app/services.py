"""What one process has open: its settings, the store and the model."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, cast

from apostil.app.settings import Settings, model_of
from apostil.pipelines import definition
from apostil.storage.accounts.organisations import DEFAULT
from apostil.storage.store import Store, open_store

if TYPE_CHECKING:
    from apostil.pipelines.llm import Model

Shared = TypeVar("Shared")


@dataclass(eq=False)
class Services:
    """The settings, connections and caches that all callers of one process share."""

    settings: Settings
    store: Store
    closing: AsyncExitStack  # unwound before the store closes
    _shared: dict[Callable[..., Any], Any] = field(default_factory=dict)

    @cached_property
    def model(self) -> "Model | None":
        if model := model_of(self.settings):
            self.closing.push_async_callback(model.aclose)
        return model

    async def base_url(self) -> str:
        """Returns the server's address, for links that are made outside any request."""
        return self.settings.public_url or await self.store.server_url() or "http://127.0.0.1:8700"

    def shared(self, make: Callable[["Services"], Shared]) -> Shared:
        """Returns this process's one `make(services)`, for a feature that keeps a cache or connections."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return cast(Shared, self._shared[make])


async def create_organisation(store: Store, name: str) -> bool:
    """Creates an organisation with the shipped pipelines. Returns false if it exists."""
    shipped = {id_: pipeline.as_json() for id_, pipeline in definition.shipped().items()}
    return await store.organisations.create(name, shipped)


@asynccontextmanager
async def open_services(settings: Settings) -> AsyncIterator[Services]:
    """Opens the store for as long as the context lasts, and creates the default organisation if need be."""
    async with open_store(settings.location) as store, AsyncExitStack() as closing:
        if await store.organisations.get(DEFAULT) is None:
            await create_organisation(store, DEFAULT)
        yield Services(settings, store, closing)
