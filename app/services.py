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
        """For links that are made outside any request."""
        return self.settings.public_url or await self.store.server_url() or "http://127.0.0.1:8700"

    def shared(self, make: Callable[["Services"], Shared]) -> Shared:
        """The one `make(services)` of this process, for a feature that keeps a cache or connections."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return cast(Shared, self._shared[make])


async def create_organisation(store: Store, name: str) -> bool:
    """Creates it with the shipped pipelines; false if it exists."""
    shipped = {id_: pipeline.as_json() for id_, pipeline in definition.shipped().items()}
    return await store.organisations.create(name, shipped)


@asynccontextmanager
async def open_services(settings: Settings) -> AsyncIterator[Services]:
    async with open_store(settings.location) as store, AsyncExitStack() as closing:
        if await store.organisations.get(DEFAULT) is None:
            await create_organisation(store, DEFAULT)
        yield Services(settings, store, closing)
