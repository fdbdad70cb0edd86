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
_REQUEST = re.compile(rb"(?:CONNECT |([A-Z]+ )http://)([\w.-]{1,253})(?::(\d{1,5}))?(/\S*)?( HTTP/1\.[01]\r\n)")


def admits(hosts: Sequence[str], host: str, port: int) -> bool:
    """An entry without a port stands for 80 and 443."""
    return any(
        Glob(name).matches(host.lower().rstrip(".")) and (port == int(only) if only else port in (80, 443))
        for name, _, only in (entry.partition(":") for entry in hosts)
    )


@contextmanager
def opened(hosts: Sequence[str], turned_away: set[str]) -> Iterator[tuple[Path, list[str]]]:
    """The socket's folder, and the words that put the relay in front of a command."""
    local = {int(port) for name, _, port in (entry.partition(":") for entry in hosts) if name in _LOOPBACK and port}

    def answer(client: socket.socket) -> None:
        with suppress(OSError, ValueError, OverflowError), client:
            port = int.from_bytes(client.recv(2, socket.MSG_WAITALL), "big")
            if port in local:
                with socket.create_connection(("localhost", port)) as server:
                    relay.join(client, server)
            elif port == 0:
                _proxy(client, hosts, turned_away)

    def serve() -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=answer, args=(door.accept()[0],), daemon=True).start()

    # Always in /tmp, which no other sandbox sees, and whose name is short enough for a socket.
    with (
        tempfile.TemporaryDirectory(prefix="depone-door-", dir="/tmp") as folder,
        socket.socket(socket.AF_UNIX) as door,
    ):
        door.bind(f"{folder}/door")
        door.listen()
        threading.Thread(target=serve, daemon=True).start()
        try:
            ports = " ".join(map(str, local))
            yield Path(folder), [sys.executable, "-I", "-S", relay.__file__, f"{folder}/door", ports]
        finally:
            door.shutdown(socket.SHUT_RDWR)


def _proxy(client: socket.socket, hosts: Sequence[str], turned_away: set[str]) -> None:
    head = b""
    while b"\r\n\r\n" not in head and len(head) < 64 * limits.KIB and (more := client.recv(4096)):
        head += more
    if not (request := _REQUEST.match(head)):
        return client.sendall(b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n")
    method, host, port = request[1], request[2].decode(), int(request[3] or 80)
    if not admits(hosts, host, port):
        if len(turned_away) < limits.SHOWN_ALERTS:
            turned_away.add(host if port in (80, 443) else f"{host}:{port}")
        return client.sendall(b"HTTP/1.1 403 Not in sandbox.hosts\r\nContent-Length: 0\r\n\r\n")
    with socket.create_connection((host, port), 30) as server:
        server.settimeout(None)
        if method:
            server.sendall(method + (request[4] or b"/") + request[5] + head[request.end() :])
        else:
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            server.sendall(head.partition(b"\r\n\r\n")[2])
        return relay.join(client, server)
