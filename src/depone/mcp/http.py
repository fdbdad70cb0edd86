"""Serves Streamable HTTP, on loopback only."""

import signal
import socket
from collections.abc import Callable
from typing import Any

import uvicorn
from mcp.server import Server
from mcp.server.transport_security import TransportSecuritySettings

from depone.core import limits
from depone.core.errors import DeponeError

_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")


def serve(server: Server[Any], port: int, say: Callable[[str], None]) -> None:
    """Serve until a signal comes. Port 0 takes any that is free. Raises DeponeError if the port cannot be used."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise DeponeError(f"Port {port} cannot be used: {error.strerror}.", "Name another with --port.") from None
    port = listener.getsockname()[1]
    # Another page on this machine is not let in: a call can run the project's tests, and spend the user's token.
    security = TransportSecuritySettings(
        allowed_hosts=[f"{name}:*" for name in _LOOPBACK_NAMES],
        allowed_origins=[f"http://{name}:{port}" for name in _LOOPBACK_NAMES],
    )
    app = server.streamable_http_app(transport_security=security, max_request_body_size=limits.MCP_REQUEST_BYTES)
    web_server = uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=2))

    def stop(*_: object) -> None:
        web_server.should_exit = True

    # uvicorn raises the signal again once it has shut down. With this handler, the process still ends cleanly.
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, stop)
    say(f"Serving MCP at http://127.0.0.1:{port}/mcp")
    with listener:
        web_server.run([listener])
