"""Managing an organisation's client credentials."""

from apostil.app.access.callers import Caller
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations import audit
from apostil.app.operations.admin.labels import checked_label
from apostil.app.operations.operation import Result
from apostil.app.operations.timestamps import timestamp
from apostil.storage.accounts.credentials import Credential
from apostil.storage.store import Store


class CredentialInfo(Result):
    """A client credential as managers see it."""

    client_id: str
    label: str
    created: str
    client_secret: str = ""  # only `create` can give it


async def create(store: Store, caller: Caller, label: str) -> CredentialInfo:
    """Creates a credential. The result has its secret, which can never be shown again."""
    caller.require("manager")
    credential, secret = await store.credentials.create(caller.org.name, checked_label(label, "label"))
    await audit.record(store, caller, "credential.create", credential.client_id, label=credential.label)
    return _info(credential, secret)


async def listing(store: Store, caller: Caller) -> list[CredentialInfo]:
    caller.require("manager")
    return [_info(credential) for credential in await store.credentials.all(caller.org.name)]


async def revoke(store: Store, caller: Caller, client_id: str) -> CredentialInfo:
    caller.require("manager")
    credential = await store.credentials.get(client_id)
    if credential is None or credential.org != caller.org.name:
        raise Refusal(
            RefusalCode.NOT_FOUND,
            f"{caller.org.name} has no such credential. Check the list of its credentials.",
        )
    await store.credentials.revoke(client_id)
    await audit.record(store, caller, "credential.revoke", client_id, label=credential.label)
    return _info(credential)


def _info(credential: Credential, secret: str = "") -> CredentialInfo:
    return CredentialInfo(credential.client_id, credential.label, timestamp(credential.created), secret)
