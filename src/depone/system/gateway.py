"""The one way out of a sandbox: a socket behind which only the listed hosts answer."""

import re
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from depone.core import limits
from depone.guard.paths import Glob
from depone.system import relay

_LOOPBACK = ("localhost", "127.0.0.1")
_WEB_PORTS = (80, 443)
_PROXY_PORT = 0
# A tunnel has no method here.
_REQUEST = re.compile(
    rb"(?:CONNECT |(?P<method>[A-Z]+ )http://)(?P<host>[\w.-]{1,253})(?::(?P<port>\d{1,5}))?(?P<path>/\S*)?"
    rb"(?P<version> HTTP/1\.[01]\r\n)"
)


def admits(hosts: Sequence[str], host: str, port: int) -> bool:
    """Return whether some entry allows a host and port. An entry without a port stands for 80 and 443."""
    for entry in hosts:
        pattern, _, named_port = entry.partition(":")
        ports = (int(named_port),) if named_port else _WEB_PORTS
        if port in ports and Glob(pattern).matches(host.lower().rstrip(".")):
            return True
    return False


@contextmanager
def opened(hosts: Sequence[str], turned_away: set[str]) -> Iterator[tuple[Path, list[str]]]:
    """Serve the gateway. Yield its socket's folder, and the words that put the relay in front of a command."""
    local_ports = _local_ports(hosts)

    def answer(client: socket.socket) -> None:
        with suppress(OSError, ValueError, OverflowError), client:
            # The relay first says which port its client has called.
            port = int.from_bytes(client.recv(2, socket.MSG_WAITALL), "big")
            if port in local_ports:
                with socket.create_connection(("localhost", port)) as server:
                    relay.join(client, server)
            elif port == _PROXY_PORT:
                _proxy(client, hosts, turned_away)

    def serve() -> None:
        with suppress(OSError):
            while True:
                client, _ = door.accept()
                threading.Thread(target=answer, args=(client,), daemon=True).start()

    # Always in /tmp, which no other sandbox sees, and whose name is short enough for a socket.
    with (
        tempfile.TemporaryDirectory(prefix="depone-door-", dir="/tmp") as folder,
        socket.socket(socket.AF_UNIX) as door,
    ):
        door.bind(f"{folder}/door")
        door.listen()
        threading.Thread(target=serve, daemon=True).start()
        try:
            ports = " ".join(map(str, local_ports))
            yield Path(folder), [sys.executable, "-I", "-S", relay.__file__, f"{folder}/door", ports]
        finally:
            door.shutdown(socket.SHUT_RDWR)


def _local_ports(hosts: Sequence[str]) -> set[int]:
    """Return the ports of this machine that the entries name. These are passed on as they are, with no proxy."""
    ports = set()
    for entry in hosts:
        name, _, port = entry.partition(":")
        if name in _LOOPBACK and port:
            ports.add(int(port))
    return ports


def _proxy(client: socket.socket, hosts: Sequence[str], turned_away: set[str]) -> None:
    """Answer one request as an HTTP proxy that knows only the listed hosts."""
    head = _read_head(client)
    request = _REQUEST.match(head)
    if request is None:
        client.sendall(b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n")
        return

    host = request["host"].decode()
    port = int(request["port"] or 80)
    if not admits(hosts, host, port):
        if len(turned_away) < limits.SHOWN_ALERTS:
            turned_away.add(host if port in _WEB_PORTS else f"{host}:{port}")
        client.sendall(b"HTTP/1.1 403 Not in sandbox.hosts\r\nContent-Length: 0\r\n\r\n")
        return

    with socket.create_connection((host, port), 30) as server:
        server.settimeout(None)
        if request["method"]:
            # The server expects only the path, where a proxy is given the whole address.
            first_line = request["method"] + (request["path"] or b"/") + request["version"]
            server.sendall(first_line + head[request.end() :])
        else:
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            server.sendall(head.partition(b"\r\n\r\n")[2])
        relay.join(client, server)


def _read_head(client: socket.socket) -> bytes:
    """Return a request's headers, with whatever has arrived behind them."""
    head = b""
    while b"\r\n\r\n" not in head and len(head) < 64 * limits.KIB:
        more = client.recv(4096)
        if not more:
            break
        head += more
    return head
