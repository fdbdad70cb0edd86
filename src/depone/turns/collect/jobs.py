"""Runs a turn's check in a process of its own, which outlives a hook whose time is up."""

import contextlib
import subprocess
import sys
import threading
import time
from pathlib import Path

from depone.core.errors import DeponeError
from depone.hook.sessions import Session
from depone.system import faults, files, lock, stopping
from depone.system.cache import Cache
from depone.system.git.repository import Repository
from depone.turns.models import Job, Outcome

_LOOK_SECONDS = 1
_LONGEST_QUEUE_SECONDS = 24 * 3600


def wanted(session: Session) -> Job | None:
    """Return the job that a session's turn is waiting for, or was last judged by."""
    return Cache(Path(session.folder)).get("job", Job)


def want(session: Session, job: Job) -> None:
    """Make a job the one that a session waits for. The check of any other stops."""
    files.replace(Path(session.file("job")), job.model_dump_json())


def outcome(repo: Repository, session: Session, job: Job, deadline: float) -> Outcome | None:
    """Return a job's outcome, or None if it is still running at the `deadline`, which is in seconds since 1970."""
    found = _finished(session, job)
    if found:
        return found
    want(session, job)
    command = [sys.executable, "-P", "-m", "depone", "hook", "check", session.id]
    # A client waits for every process that holds the hook's streams, and may end its whole group.
    worker = subprocess.Popen(
        command,
        cwd=repo.root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        worker.wait(max(deadline - time.time(), 0))
    except subprocess.TimeoutExpired:
        return None
    return _finished(session, job) or Outcome(job=job, fault="The check was ended early. Run `depone check`.")


def work(repo: Repository, session: Session) -> None:
    """Run the job that a session wants, and leave its outcome. Give up once the session wants another, or none."""
    from depone.turns.collect import checking  # The process that only waits need not load the check.

    job = wanted(session)
    if job is None:
        return
    is_unwanted = threading.Event()
    threading.Thread(target=_watch, args=(session, job, is_unwanted), daemon=True).start()
    # An earlier process may still be at this very job, or be cleaning up after another.
    with lock.attempt(Path(session.folder), _LONGEST_QUEUE_SECONDS), contextlib.suppress(stopping.Stopped):
        if is_unwanted.is_set() or _finished(session, job):
            return
        try:
            found = Outcome(job=job, result=stopping.watched(is_unwanted, lambda: checking.check(repo, job)))
        except DeponeError as error:
            found = Outcome(job=job, fault=f"{error.cause} {error.remedy}")
        except Exception as error:
            found = Outcome(job=job, fault=f"An internal fault left no verdict. {faults.log(error, 'depone hook')}")
        if wanted(session) == job:
            files.replace(Path(session.file("outcome")), found.model_dump_json())


def _watch(session: Session, job: Job, is_unwanted: threading.Event) -> None:
    while wanted(session) == job:
        time.sleep(_LOOK_SECONDS)
    is_unwanted.set()


def _finished(session: Session, job: Job) -> Outcome | None:
    found = Cache(Path(session.folder)).get("outcome", Outcome)
    if found is None or found.job != job:
        return None
    return found
