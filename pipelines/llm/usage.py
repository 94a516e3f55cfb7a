"""What calls to a model have cost."""

from msgspec import Struct


class TokenUsage(Struct):
    """Tokens sent and received. Each call adds its own as it ends, so a job that fails has them too."""

    input: int = 0
    output: int = 0
