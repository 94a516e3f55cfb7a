"""Whom an OAuth token stands for. That is looked up on every call, so a change to them counts at once."""

from pydantic import AnyUrl

from apostil.app.access import callers, firewall, redirects
from apostil.app.access.callers import Caller
from apostil.app.access.library import LibraryReader
from apostil.storage.accounts.oauth import Consent, Grant
from apostil.storage.store import Store


async def user_of(store: Store, consent: Consent, address: str) -> Caller | None:
    """Returns the user who gave this consent, or None if it no longer holds.

    It ends with the user, with their password, and when their organisation stops allowing the app's address.
    """
    user = await store.users.get(consent.user_id)
    if user is None or consent.password_stamp != await store.users.password_stamp(user.id):
        return None
    caller = await callers.of_user(store, user, address)
    return caller if redirects.is_allowed(AnyUrl(consent.redirect_uri), caller.org.redirect_domains) else None


async def reader_of(store: Store, grant: Grant, address: str) -> LibraryReader | None:
    """Returns the grant's user or client credential as a reader, or None if the grant no longer holds.

    Refuses an address outside the organisation's firewall.
    """
    if grant.consent:
        user = await user_of(store, grant.consent, address)
        return LibraryReader(user.org.name, signed_in=True, groups=user.groups) if user else None
    if (credential := await store.credentials.get(grant.client_id)) is None:
        return None
    organisation = await store.organisations.get(credential.org)
    assert organisation
    firewall.check(organisation, address)
    return LibraryReader(credential.org, signed_in=True)
