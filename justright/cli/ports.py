"""Is a port free, and does a server answer on it?"""

import errno
import socket
from contextlib import closing
from http.client import HTTPConnection, HTTPException

from justright.errors import JustrightError

LOOPBACK = "127.0.0.1"


def free_port(host: str, port: int, command: str) -> int:
    """The port, once it is known that a server can listen there. 0 asks for any free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise JustrightError(
                f"Port {port} is in use. Choose another: justright {command} --port {port + 1}"
            ) from error
        raise JustrightError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            f"See: justright {command} --help"
        ) from error


def is_healthy(port: int, route: str = "/livez") -> bool:
    """By default only whether the server answers: it takes jobs even while its broker does not."""
    # http.client, unlike urllib and httpx, never sends a loopback request to a proxy.
    with closing(HTTPConnection(LOOPBACK, port, timeout=2)) as connection:
        try:
            connection.request("GET", route)
            return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False
