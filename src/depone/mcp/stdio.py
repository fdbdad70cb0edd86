"""Serves one client over standard input and output."""

import asyncio
import contextlib
import re
import signal
import threading
from collections.abc import AsyncIterator, Callable
from typing import Any, BinaryIO, cast

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from depone.core import limits
from depone.core.text import decode

_MOST_BYTES = limits.MCP_REQUEST_BYTES
# This much of each end of an oversized request is kept, to look for its id.
_END_BYTES = 200
_REQUEST_ID = re.compile(r'"id"\s*:\s*(?:(?P<number>\d{1,15})|"(?P<text>[\w-]{1,100})")')

# What the reading thread hands over: a request, the refusal of one, or None at the end of the input.
_Input = str | types.JSONRPCError | None


def serve(server: Server[Any]) -> None:
    """Serve until the input ends or a signal comes."""
    with contextlib.suppress(asyncio.CancelledError):
        asyncio.run(_serve(server))


async def _serve(server: Server[Any]) -> None:
    """Run the server on what a thread reads from standard input. A signal cancels this task."""
    loop = asyncio.get_running_loop()
    serving = asyncio.current_task()
    assert serving
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        # Windows has no such handlers.
        with contextlib.suppress(NotImplementedError):
            loop.add_signal_handler(signal_number, serving.cancel)

    # With room for one, the thread cannot read far ahead of the server and fill the memory.
    inputs = asyncio.Queue[_Input](maxsize=1)

    def hand_over(item: _Input) -> None:
        asyncio.run_coroutine_threadsafe(inputs.put(item), loop).result()

    async def requests() -> AsyncIterator[str]:
        """Yield the requests for the SDK. A refusal goes straight back to the client."""
        while True:
            item = await inputs.get()
            if item is None:
                return
            if isinstance(item, str):
                yield item
            else:
                await writer.send(SessionMessage(item))

    async with stdio_server(stdin=cast(Any, requests())) as (reader, writer):
        # The SDK's own reader has no limit, and its thread would keep the process alive after a signal.
        threading.Thread(target=_read_input, args=(hand_over,), daemon=True).start()
        await server.run(reader, writer, server.create_initialization_options())


def _read_input(hand_over: Callable[[_Input], None]) -> None:
    """Hand over each line of standard input that is not blank, or its refusal if it is too long."""
    # Handing over fails once the server has stopped, and this thread then ends quietly.
    with contextlib.suppress(BaseException), open(0, "rb", closefd=False) as stream:
        while True:
            line = stream.readline(_MOST_BYTES + 1)
            if not line:
                break
            if len(line) > _MOST_BYTES:
                end = _skip_to_end_of_line(stream, line)
                hand_over(_too_large(decode(line[:_END_BYTES]), decode(end)))
            elif line.strip():
                hand_over(decode(line))
        hand_over(None)


def _skip_to_end_of_line(stream: BinaryIO, read_so_far: bytes) -> bytes:
    """Read past the rest of a line without keeping it, and return the line's last bytes."""
    end = read_so_far[-_END_BYTES:]
    while not end.endswith(b"\n"):
        more = stream.readline(_MOST_BYTES)
        if not more:
            break
        end = (end + more)[-_END_BYTES:]
    return end


def _too_large(start: str, end: str) -> types.JSONRPCError:
    message = f"The request is over the limit of {_MOST_BYTES:,} bytes."
    error = types.ErrorData(code=types.INVALID_REQUEST, message=message)
    return types.JSONRPCError(jsonrpc="2.0", id=_request_id(start, end), error=error)


def _request_id(start: str, end: str) -> str | int | None:
    """Return the id by which a client can match a refusal to its request, if it is in one of the request's ends."""
    # An id within the parameters would be some argument's.
    before_parameters = start.partition('"params"')[0]
    after_parameters = end.rpartition("},")[2]
    for text in (before_parameters, after_parameters):
        match = _REQUEST_ID.search(text)
        if match is None:
            continue
        if match["number"]:
            return int(match["number"])
        return match["text"]
    return None
