"""Finds and kills the processes that a command leaves behind."""

import contextlib
import os
import uuid

import psutil

_ROUNDS = 10  # A process can start another while it is being killed.


def new_mark() -> str:
    """Return the name of a variable by which a command's descendants can be told from all other processes."""
    return f"DEPONE_RUN_{uuid.uuid4().hex}"


def kill_descendants(process_id: int) -> None:
    """Kill everything below a process that is still running, whatever group or session it has moved to."""
    with contextlib.suppress(psutil.Error):
        parent = psutil.Process(process_id)
        for _ in range(_ROUNDS):
            if not _kill(parent.children(recursive=True)):
                return


def kill_marked(mark: str) -> None:
    """Kill every other process that has the variable `mark`."""
    for _ in range(_ROUNDS):
        if not _kill(_marked(mark)):
            return


def _marked(mark: str) -> list[psutil.Process]:
    found = []
    for process_id in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(process_id)
            if mark in process.environ() and process_id != os.getpid():
                found.append(process)
    return found


def _kill(processes: list[psutil.Process]) -> bool:
    """Kill processes, and return whether any of them was still alive."""
    any_alive = False
    for process in processes:
        with contextlib.suppress(psutil.Error):
            if process.status() != psutil.STATUS_ZOMBIE:
                process.kill()
                any_alive = True
    return any_alive
