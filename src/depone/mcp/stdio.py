"""Serves one client over standard input and output."""

import asyncio
import contextlib
import re
import signal
import threading
from collections.abc import AsyncIterator, Callable
from typing import Any, cast

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from depone.core import limits
from depone.core.text import decode

_MOST = limits.MCP_REQUEST_BYTES
_ID = r'"id"\s*:\s*(?:(\d{1,15})|"([\w-]{1,100})")'


def serve(server: Server[Any]) -> None:
    with contextlib.suppress(asyncio.CancelledError):
        asyncio.run(_serve(server))


async def _serve(server: Server[Any]) -> None:
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[str | types.JSONRPCError | None](1)
    serving = asyncio.current_task()
    assert serving
    for number in (signal.SIGINT, signal.SIGTERM):
        with contextlib.suppress(NotImplementedError):
            loop.add_signal_handler(number, serving.cancel)

    async def requests() -> AsyncIterator[str]:
        while (line := await lines.get()) is not None:
            if isinstance(line, str):
                yield line
            else:
                await writer.send(SessionMessage(line))

    def hand_over(line: str | types.JSONRPCError | None) -> None:
        asyncio.run_coroutine_threadsafe(lines.put(line), loop).result()

    async with stdio_server(stdin=cast(Any, requests())) as (reader, writer):
        # The SDK's own reader has no limit, and its thread would keep the process alive after a signal.
        threading.Thread(target=_read, args=(hand_over,), daemon=True).start()
        await server.run(reader, writer, server.create_initialization_options())


def _read(hand_over: Callable[[str | types.JSONRPCError | None], None]) -> None:
    with contextlib.suppress(BaseException), open(0, "rb", closefd=False) as stream:
        while line := stream.readline(_MOST + 1):
            if len(line) > _MOST:
                start, end = line[:200], line[-200:]
                while not end.endswith(b"\n") and (more := stream.readline(_MOST)):
                    end = (end + more)[-200:]
                hand_over(_too_large(decode(start), decode(end)))
            elif line.strip():
                hand_over(decode(line))
        hand_over(None)


def _too_large(start: str, end: str) -> types.JSONRPCError:
    """A client can match the refusal to its request only if the id stands before or after the parameters."""
    found = re.search(_ID, start.partition('"params"')[0]) or re.search(_ID, end.rpartition("},")[2])
    error = types.ErrorData(code=types.INVALID_REQUEST, message=f"The request is over the limit of {_MOST:,} bytes.")
    return types.JSONRPCError(jsonrpc="2.0", id=(found[2] or int(found[1])) if found else None, error=error)
