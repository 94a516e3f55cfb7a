"""Tells a repeated submission from another that reuses its idempotency key."""

import hashlib
import json
from typing import Any

from apostil.app.errors import Refusal, invalid
from apostil.app.operations.jobs.intake import GivenFile, content_of
from apostil.app.operations.jobs.submission import Submission
from apostil.pipelines.errors import TooLarge
from apostil.storage.accounts.usage import Account
from apostil.storage.jobs.records import Job
from apostil.storage.redis.connection import digest

_NOT_COMPARED = {"idempotency_key", "wait_seconds"}  # they do not change what the job does
_CALLERS_OWN = {"extraction", "sources"}  # a field named "path" in these is no file


def name_of(account: Account, key: str) -> str:
    """Returns the name under which this account's idempotency key is stored."""
    return digest(f"{account.org}|{account.owner}|{account.pipeline}|{key}")


def fingerprint(given: Submission) -> str:
    """Returns a digest of the arguments, in which a file counts by its content."""

    def compared(value: Any, argument: str = "") -> Any:
        if argument in _CALLERS_OWN:
            return value
        if isinstance(value, dict):
            return {name: compared(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [compared(item) for item in value]
        if argument in {"content_base64", "path"}:
            try:
                content = hashlib.sha256(content_of(GivenFile("", **{argument: value}))).hexdigest()
            except (Refusal, TooLarge):  # in a batch, that file fails alone
                content = digest(value)
            return [value, content] if argument == "path" else content
        return value.lower() if argument == "sha256" else value

    dumped = given.model_dump(exclude=_NOT_COMPARED, exclude_defaults=True)
    if given.file:  # its address is new each time
        del dumped["file"]["download_url"]
    arguments = {name: value for name, value in dumped.items() if value not in ("", [])}
    return digest(json.dumps(compared(arguments), sort_keys=True))[:32]


def check_repeat(first: Job, repeated_fingerprint: str) -> None:
    """Refuses a repeat whose arguments differ from those of the first job."""
    if first.fingerprint not in {"", repeated_fingerprint}:
        raise invalid(
            (
                "idempotency_key",
                f"was used for {first.id}, with another file or other arguments; give this job a new key",
            )
        )
