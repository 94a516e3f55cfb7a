"""How results give a moment."""

from datetime import UTC, datetime


def timestamp(milliseconds: float) -> str:
    """Returns a time since the epoch in ISO 8601, in UTC and to the second."""
    return f"{datetime.fromtimestamp(milliseconds / 1000, UTC):%Y-%m-%dT%H:%M:%SZ}"
