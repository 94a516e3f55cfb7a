"""The settings, read from the environment here and nowhere else."""

from ipaddress import ip_network
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, IPvAnyNetwork, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from apostil.app.errors import Refusal, RefusalCode
from apostil.storage.location import Location, Prices

if TYPE_CHECKING:
    from apostil.pipelines.llm import Model


def _networks(text: object) -> object:
    if not isinstance(text, str):
        return text
    return [ip_network(word, strict=False) for word in text.replace(",", " ").split()]


def _web_address(text: str) -> str:
    if not text.startswith(("http://", "https://")):
        raise ValueError("must start with http:// or https://")
    return text.rstrip("/")


Networks = Annotated[tuple[IPvAnyNetwork, ...], NoDecode, BeforeValidator(_networks)]
WebAddress = Annotated[str, AfterValidator(_web_address)]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
Count = Annotated[int, Field(ge=1)]
Price = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Settings(BaseSettings):
    """Each field is set by `APOSTIL_` and its name in capitals."""

    model_config = SettingsConfigDict(
        env_prefix="APOSTIL_", env_ignore_empty=True, frozen=True, str_strip_whitespace=True
    )

    data_dir: Folder = Field(default_factory=lambda: platformdirs.user_data_path("apostil", appauthor=False))
    redis_url: str | None = Field(None, pattern="^(rediss?|unix)://", repr=False)
    s3_bucket: str | None = None
    s3_endpoint_url: WebAddress | None = None
    s3_public_url: WebAddress | None = None
    public_url: WebAddress | None = None
    trusted_proxies: Networks = ()
    fetch_allow: Networks = ()

    model: str | None = Field(None, pattern="^(anthropic|openai):.+")
    model_base_url: WebAddress | None = None
    model_api_key: str | None = Field(None, repr=False)
    price_input: Price = 0
    price_output: Price = 0

    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    library_requests_per_hour: Count = 5_000
    library_searches_per_hour: Count = 10_000
    library_queries_per_hour: Count = 10_000
    library_authed_searches_per_hour: Count = 5_000
    library_authed_queries_per_hour: Count = 5_000

    gateway_rate: Count = 60
    gateway_burst: Count = 20
    gateway_budget: Count = 1_000
    gateway_servers: Folder | None = None
    relay_url: WebAddress | None = None

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    metrics_token: str | None = Field(None, repr=False)

    @property
    def gateway_limits_given(self) -> bool:
        return not self.model_fields_set.isdisjoint({"gateway_rate", "gateway_burst", "gateway_budget"})

    @property
    def location(self) -> Location:
        prices = Prices(self.price_input, self.price_output)
        return Location(
            self.data_dir, self.redis_url, self.s3_bucket, self.s3_endpoint_url, self.s3_public_url, prices
        )


def model_of(settings: Settings) -> "Model | None":
    """Returns a client for the configured language model, if there is one. The caller closes it."""
    from apostil.pipelines.llm import Model

    return Model(settings.model, settings.model_base_url, settings.model_api_key) if settings.model else None


def load() -> Settings:
    """Reads the settings, or refuses and names each variable that is wrong."""
    try:
        return Settings()
    except ValidationError as error:
        mistakes = (
            f"APOSTIL_{str(e['loc'][0]).upper()}: {e['msg'].removeprefix('Value error, ')}"
            for e in error.errors()
        )
        raise Refusal(RefusalCode.INVALID_ARGUMENTS, f"A setting is wrong. {'; '.join(mistakes)}.") from None
