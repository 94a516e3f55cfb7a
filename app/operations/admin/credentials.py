"""Managing an organisation's client credentials."""

from apostil.app.access.callers import Caller
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations.admin.keys import checked_label
from apostil.app.operations.admin.organisations import audit, timestamp
from apostil.app.operations.operation import Json
from apostil.storage.accounts.credentials import Credential
from apostil.storage.store import Store


async def create(store: Store, caller: Caller, label: str) -> Json:
    """The result has the secret, which can never be shown again."""
    caller.require("manager")
    credential, secret = await store.credentials.create(caller.org.name, checked_label(label, "label"))
    await audit(store, caller, "credential.create", credential.client_id, label=credential.label)
    return _shown(credential) | {"client_secret": secret}


async def listing(store: Store, caller: Caller) -> list[Json]:
    caller.require("manager")
    return [_shown(credential) for credential in await store.credentials.all(caller.org.name)]


async def revoke(store: Store, caller: Caller, client_id: str) -> Json:
    caller.require("manager")
    credential = await store.credentials.get(client_id)
    if credential is None or credential.org != caller.org.name:
        raise Refusal(
            RefusalCode.NOT_FOUND,
            f"{caller.org.name} has no such credential. Check the list of its credentials.",
        )
    await store.credentials.revoke(client_id)
    await audit(store, caller, "credential.revoke", client_id, label=credential.label)
    return _shown(credential)


def _shown(credential: Credential) -> Json:
    return {
        "client_id": credential.client_id,
        "label": credential.label,
        "created": timestamp(credential.created),
    }
