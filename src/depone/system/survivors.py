"""Finds and kills the processes that a command leaves behind."""

import contextlib
import os
import time
import uuid

import psutil

from depone.core import limits

_ROUNDS = 10  # A process can start another while it is being killed.
_POLL_SECONDS = 0.002


def new_mark() -> str:
    """Return the name of a variable by which a command's descendants can be told from all other processes."""
    return f"DEPONE_RUN_{uuid.uuid4().hex}"


def kill_descendants(process_id: int) -> list[psutil.Process]:
    """Kill everything below a process that is still running, whatever group or session it has moved to.

    Return what was killed, which may not be dead yet.
    """
    killed = []
    with contextlib.suppress(psutil.Error):
        parent = psutil.Process(process_id)
        for _ in range(_ROUNDS):
            in_this_round = _kill(parent.children(recursive=True))
            if not in_this_round:
                break
            killed += in_this_round
    return killed


def kill_marked(mark: str) -> None:
    """Kill every other process that has the variable `mark`, and wait until they are dead."""
    killed = []
    for _ in range(_ROUNDS):
        in_this_round = _kill(_marked(mark))
        if not in_this_round:
            break
        killed += in_this_round
    wait_until_dead(killed)


def wait_until_dead(processes: list[psutil.Process]) -> None:
    """Wait a short while for killed processes, which hold their files and ports until they are dead."""
    # psutil.wait_procs would take a child's exit status from its owner, and would wait for zombies too.
    deadline = time.monotonic() + limits.DYING_SECONDS
    for process in processes:
        while _is_alive(process) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)


def _marked(mark: str) -> list[psutil.Process]:
    found = []
    for process_id in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(process_id)
            if mark in process.environ() and process_id != os.getpid():
                found.append(process)
    return found


def _kill(processes: list[psutil.Process]) -> list[psutil.Process]:
    """Kill processes, and return those that were still alive."""
    killed = []
    for process in filter(_is_alive, processes):
        with contextlib.suppress(psutil.Error):
            process.kill()
            killed.append(process)
    return killed


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
