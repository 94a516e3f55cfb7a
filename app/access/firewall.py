"""An organisation's firewall: the networks from which its keys and users may connect."""

from collections.abc import Sequence
from ipaddress import ip_address, ip_network

from apostil.app.errors import Refusal, RefusalCode
from apostil.storage.accounts.organisations import Organisation


def allows(networks: Sequence[str], address: str) -> bool:
    """Returns whether the address is in one of the networks. With none, every address is allowed."""
    unmapped = address.removeprefix("::ffff:") if "." in address else address  # IPv4 on a dual-stack socket
    try:
        return not networks or any(ip_address(unmapped) in ip_network(network) for network in networks)
    except ValueError:
        return False


def check(org: Organisation, address: str) -> None:
    """Refuses an address outside the organisation's firewall."""
    if not allows(org.allow_ips, address):
        message = f"The organisation's firewall does not allow {address}. Ask its manager."
        raise Refusal(RefusalCode.FORBIDDEN, message)
