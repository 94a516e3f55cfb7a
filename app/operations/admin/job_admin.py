"""An organisation's jobs, as people see them: a manager all of them, an editor their own."""

from apostil.app.access.callers import OPERATOR, Caller
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations import audit
from apostil.storage.jobs.records import Job
from apostil.storage.store import Store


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
    if job is None or job.org != caller.org.name or not (caller.has("manager") or job.owner == caller.id):
        raise Refusal(
            RefusalCode.NOT_FOUND, "There is no such job. It may have been deleted after its time was up."
        )
    return (await store.jobs.wait(job.id, wait, job.account) or job) if wait else job


async def cancel(store: Store, caller: Caller, job_id: str) -> None:
    job = await show(store, caller, job_id)
    if not job.ended and await store.jobs.cancel(job.id) == "cancelled" and job.owner != caller.id:
        await audit.record(store, caller, "job.cancel", job.id)


async def owners(store: Store, caller: Caller) -> dict[str, str]:
    """Returns, by id, the names of the users and keys whose jobs the caller sees."""
    if not caller.has("manager"):
        return {caller.id: caller.name}
    users = {user.id: user.email for user in await store.users.all(caller.org.name)}
    keys = {key.id: key.name for key in await store.keys.all(caller.org.name)}
    return users | keys | {OPERATOR: "command line"}
