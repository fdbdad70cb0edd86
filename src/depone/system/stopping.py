"""Lets a server cancel blocking work, and with it the processes that the work has started."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
_signal = ContextVar[threading.Event | None]("stop", default=None)


class Stopped(BaseException):
    """Unwinds like an interrupt, so that nothing takes it for a result."""


def checkpoint() -> None:
    """Raise Stopped if the work of this thread has been cancelled."""
    signal = _signal.get()
    if signal is not None and signal.is_set():
        raise Stopped


def watched(signal: threading.Event, work: Callable[[], T]) -> T:
    """Run `work` in this thread, so that it stops at a checkpoint once `signal` is set."""
    token = _signal.set(signal)
    try:
        return work()
    finally:
        # Later work in this thread has nothing to do with the signal.
        _signal.reset(token)


@contextmanager
def beside(work: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Do work in another thread during a block, and yield a function that waits for its result.

    If the block ends first, the work stops at its next checkpoint.
    """
    signal = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(watched, signal, work)

        def result() -> T:
            while not wait([future], timeout=0.1).done:
                checkpoint()
            return future.result()

        try:
            yield result
        finally:
            signal.set()


async def in_thread(work: Callable[[], T]) -> T:
    """Return the result of work in another thread.

    When this is cancelled, the work stops at its next checkpoint, and cleans up in its own thread.
    """
    import asyncio  # A command that never needs it should not pay for loading it.

    signal = threading.Event()
    try:
        return await asyncio.to_thread(watched, signal, work)
    finally:
        signal.set()
