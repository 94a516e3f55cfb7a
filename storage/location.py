"""Where things are stored. Apart from the store, so that reading settings does not load Redis's client."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


class Prices(NamedTuple):
    """What a million tokens cost, in the operator's currency."""

    input: float = 0
    output: float = 0


@dataclass(frozen=True)
class Location:
    """The data folder, and the Redis and S3 bucket that stand in for its own."""

    data_dir: Path
    redis_url: str | None = None
    s3_bucket: str | None = None
    s3_endpoint_url: str | None = None
    s3_public_url: str | None = None
    prices: Prices = field(default_factory=Prices)
