"""Runs independent jobs on this machine's cores. However it ends, no job's process is left."""

import os
import queue
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

from depone.system import stopping

J = TypeVar("J")
R = TypeVar("R")
W = TypeVar("W")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def each(work: Callable[[W, J], R], workers: Sequence[W], jobs: Sequence[J]) -> list[R]:
    """The jobs' results, in their order. A worker, such as a scratch folder, serves one job at a time."""
    signal, idle = threading.Event(), queue.SimpleQueue[W]()
    for worker in workers:
        idle.put(worker)

    def run(job: J) -> R:
        worker = idle.get()
        try:
            return stopping.watched(signal, lambda: work(worker, job))
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(len(workers))
    try:
        futures = [threads.submit(run, job) for job in jobs]
        waiting = set(futures)
        while waiting:
            stopping.checkpoint()
            done, waiting = wait(waiting, 0.1, FIRST_EXCEPTION)
            for future in done:
                future.result()
        return [future.result() for future in futures]
    finally:
        signal.set()
        threads.shutdown(cancel_futures=True)
