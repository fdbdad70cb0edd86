"""Runs inside a sandbox, in front of its command: passes loopback ports on to the gateway's socket.

Usage: relay.py SOCKET PORTS COMMAND... It uses only the standard library.
"""

import os
import socket
import sys
import threading
from contextlib import suppress


def join(one: socket.socket, other: socket.socket) -> None:
    """Copy between two sockets, both ways, until both have ended."""
    back = threading.Thread(target=_copy, args=(other, one), daemon=True)
    back.start()
    _copy(one, other)
    back.join()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while True:
            data = source.recv(1 << 16)
            if not data:
                break
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def _pass_on(client: socket.socket, door: str, port: int) -> None:
    """Connect a client to the gateway, whose first two bytes say which port the client has called."""
    with suppress(OSError), client, socket.socket(socket.AF_UNIX) as outside:
        outside.connect(door)
        outside.sendall(port.to_bytes(2, "big"))
        join(client, outside)


def _serve(listener: socket.socket, door: str, port: int) -> None:
    while True:
        client, _ = listener.accept()
        threading.Thread(target=_pass_on, args=(client, door, port), daemon=True).start()


def main(door: str, ports: str, *command: str) -> None:
    """Listen on the ports in a child process, and become the command. Port 0 is the HTTP proxy, on any free port."""
    listeners = {int(port): socket.create_server(("127.0.0.1", int(port))) for port in [*ports.split(), "0"]}
    if os.fork() == 0:
        # The child must not hold the command's pipes open.
        for stream in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        for port, listener in listeners.items():
            threading.Thread(target=_serve, args=(listener, door, port)).start()
        return
    proxy = f"http://127.0.0.1:{listeners[0].getsockname()[1]}"
    for name, value in {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "localhost,127.0.0.1"}.items():
        os.environ[name] = os.environ[name.upper()] = value
    os.environ["NODE_USE_ENV_PROXY"] = "1"
    os.execv("/bin/sh", ["sh", "-c", 'exec "$@"', "sh", *command])


if __name__ == "__main__":
    main(*sys.argv[1:])
