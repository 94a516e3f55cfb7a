"""An organisation's jobs, as people see them: a manager all of them, an editor their own."""

from datetime import UTC, datetime, timedelta

from apostil.app.access.callers import OPERATOR, Caller
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations import audit
from apostil.storage.accounts.usage import UsageRow
from apostil.storage.jobs.records import Job
from apostil.storage.store import Store

_MAX_DAYS = 400


async def listing(
    store: Store, caller: Caller, filters: dict[str, str], after: str | None, limit: int
) -> list[Job]:
    """Returns jobs, newest first. `filters` may name a status, a pipeline and an owner."""
    caller.require("editor")
    if not caller.has("manager"):
        filters = filters | {"owner": caller.id}
    return await store.history.newest(caller.org.name, filters, after, limit)


async def show(store: Store, caller: Caller, job_id: str, wait: float = 0) -> Job:
    """Returns the job once it has ended, or after `wait` seconds."""
    caller.require("editor")
    job = await store.jobs.get(job_id)
    if job is None or not caller.sees_jobs_of(job.org, job.owner):
        raise Refusal(
            RefusalCode.NOT_FOUND, "There is no such job. It may have been deleted after its time was up."
        )
    return (await store.jobs.wait(job.id, wait, job.account) or job) if wait else job


async def cancel(store: Store, caller: Caller, job_id: str) -> None:
    job = await show(store, caller, job_id)
    if not job.ended and await store.jobs.cancel(job.id) == "cancelled" and job.owner != caller.id:
        await audit.record(store, caller, "job.cancel", job.id)


async def senders(store: Store, caller: Caller) -> list[UsageRow]:
    """Returns who has used which pipeline while jobs are kept. Either may have been removed since."""
    caller.require("editor")
    today, days = datetime.now(UTC).date(), min(int(caller.org.retention_days) + 3, _MAX_DAYS)
    rows = await store.usage.rows(caller.org.name, [today - timedelta(ago) for ago in range(days)])
    return [row for row in rows if caller.has("manager") or row.owner == caller.id]


async def owners(store: Store, caller: Caller) -> dict[str, str]:
    """Returns, by id, the names of the users and keys whose jobs the caller sees."""
    if not caller.has("manager"):
        return {caller.id: caller.name}
    users = {user.id: user.email for user in await store.users.all(caller.org.name)}
    keys = {key.id: key.name for key in await store.keys.all(caller.org.name)}
    return users | keys | {OPERATOR: "command line"}
