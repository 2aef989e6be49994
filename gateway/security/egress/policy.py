"""Which hosts may be dialled."""

import asyncio
import socket
from collections.abc import Collection
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from yarl import URL

from gateway.core.tool.definition import ToolError

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# `is_global` passes these: the first on older Pythons, and the second is how an Azure machine talks to its host.
_INTERNAL = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))


class FetchError(ToolError):
    """A failed request. The text names the host and never the rest of the address, which may hold a key."""


class BlockedAddress(FetchError):
    """A forbidden address. The egress policy refused, so nothing was sent to that host."""


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if carried := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(carried)
        return address in _GLOBAL_UNICAST and address.is_global
    return address.is_global and not address.is_multicast and not any(address in block for block in _INTERNAL)


def host_name(written: str) -> str:
    """A host in its one spelling: lower case, ASCII, and with no brackets or last dot."""
    return (URL.build(host=written.strip().strip("[]")).raw_host or "").rstrip(".")


async def look_up(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


@dataclass(frozen=True)
class EgressPolicy:
    """The rules for outgoing connections.

    Hosts in `allow_hosts` may be private. With `only_hosts`, even an empty one, no other host is dialled at all.
    """

    allow_hosts: Collection[str] = ()
    only_hosts: Collection[str] | None = None

    async def addresses(self, host: str) -> list[str]:
        """Dial these and never the name, since a second look-up could give another answer."""
        try:
            name = host_name(host)
            if self.only_hosts is not None and name not in map(host_name, self.only_hosts):
                raise BlockedAddress(f"{name} is not among the hosts that may be fetched")
            found = _literal(name) or await look_up(name)
        except (OSError, ValueError):
            raise FetchError(f"there is no host `{host[:100]}`") from None
        if name not in map(host_name, self.allow_hosts) and not all(is_public(ip_address(each)) for each in found):
            raise BlockedAddress(f"{name} is a private address. An operator can allow it under `tools.allow_hosts`")
        return found


def _literal(host: str) -> list[str]:
    try:
        return [str(ip_address(host))]
    except ValueError:
        return []
