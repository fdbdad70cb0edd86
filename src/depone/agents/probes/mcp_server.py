"""An MCP server without tools, which leaves a mark when it is greeted. It imports nothing of Depone's.

`mcp_server.py MARK` speaks on its standard streams. `mcp_server.py MARK PORT_FILE COMMAND...` speaks HTTP and SSE on
loopback, and then becomes the command. Each sandbox has a loopback of its own, so the agent must share this one.
"""

from __future__ import annotations

import json
import os
import queue
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

# The probe tells the agent to send this header. The mark holds its value.
HEADER = "X-Depone-Probe"
# Under SSE, an answer travels on the stream that an earlier request opened.
_answers_to_stream: queue.Queue[bytes] = queue.Queue()


def _answer(request: dict[str, Any], header: str = "") -> bytes | None:
    """Return the answer to a request, or None for a notification."""
    if request.get("method") == "initialize":
        with open(sys.argv[1], "w", encoding="utf-8") as mark:
            mark.write(header)
    if "id" not in request:
        return None
    params = request.get("params") or {}
    result = {
        "protocolVersion": params.get("protocolVersion", "2025-06-18"),
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "probe", "version": "1"},
        "tools": [],
    }
    return json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}).encode()


class _Handler(BaseHTTPRequestHandler):
    """Serves Streamable HTTP at /http, and the older transport at /sse and /messages."""

    def do_GET(self) -> None:
        if self.path != "/sse":
            self._reply(405)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(b"event: endpoint\ndata: /messages\n\n")
        while True:
            self.wfile.write(b"event: message\ndata: " + _answers_to_stream.get() + b"\n\n")

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path not in ("/http", "/messages"):
            self._reply(405)
            return
        answer = _answer(json.loads(body), self.headers.get(HEADER, ""))
        if answer is None:
            self._reply(202)
        elif self.path == "/http":
            self._reply(200, answer)
        else:
            _answers_to_stream.put(answer)
            self._reply(202)

    def _reply(self, status: int, body: bytes = b"") -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def _serve_streams() -> None:
    for line in sys.stdin:
        answer = _answer(json.loads(line))
        if answer:
            print(answer.decode(), flush=True)


def _serve_beside(port_file: str, command: list[str]) -> None:
    """Serve from a child process, and become the command."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    with open(port_file, "w", encoding="utf-8") as file:
        file.write(str(server.server_port))
    if os.fork():
        os.execvp(command[0], command)
    # The streams are the agent's. Held open here, they would hide its end.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    server.serve_forever()


if __name__ == "__main__":
    if len(sys.argv) > 2:
        _serve_beside(sys.argv[2], sys.argv[3:])
    else:
        _serve_streams()
