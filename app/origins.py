"""Where a request comes from, and which host it was meant for."""

from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, ip_address

from fastapi import Request


def answers_to(request: Request, allowed: Collection[str]) -> bool:
    """A site that points its own name at this server still has to send that name as Host."""
    host = host_name(request)
    own_address, _ = request.scope.get("server") or ("", None)
    if is_loopback(host) or host == own_address or host in allowed or "*" in allowed:
        return True
    # No site can own an address, or a name without a dot such as a container's.
    is_private = _address(host) is not None or "." not in host
    return is_private and not allowed and not is_loopback(own_address)


def is_cross_site(request: Request) -> bool:
    """Another port of this host counts as another site, although cookies do not see it so."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def is_https(request: Request) -> bool:
    """Any proxy is believed, since a false claim only makes the answer stricter."""
    return "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))


def host_name(request: Request) -> str:
    host = request.headers.get("host", "").lower()
    name, colon, port = host.rpartition(":")
    return (name if colon and port.isdecimal() else host).strip("[]")


def client_network(request: Request) -> str:
    """The client's address. Under IPv6, one machine has a whole /64 to choose from."""
    host = request.client.host if request.client else ""
    address = _address(host)
    return address.exploded[:19] if isinstance(address, IPv6Address) else host


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host.removeprefix("::ffff:"))
    except ValueError:
        return None
