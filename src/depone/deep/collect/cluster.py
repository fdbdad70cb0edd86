"""Slots on a Dask cluster. A worker shares no disk with the client: it gets the tree as a Git pack."""

import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import distributed

from depone.core import limits
from depone.core.errors import DeponeError
from depone.core.runs import Problem
from depone.deep.collect.executor import ResultT, Slot, Work
from depone.policy.schema import Policy
from depone.system import stopping
from depone.system.git.repository import Repository, git
from depone.testrun.collect.executor import SuiteExecutor
from depone.testrun.collect.scratch import Scratch

_CONNECT_SECONDS = 10
_WAITING_SECONDS = 60
_POLLS_PER_SECOND = 10
_SHA1_DIGITS = 40


@contextmanager
def slots(address: str, repo: Repository, tree: str, policy: Policy) -> Iterator[list[Slot]]:
    """Yield a slot for each thread of each worker. When this ends, however it does, the workers stop what they run.

    Raises DeponeError if the tree is too large to send, or if there is no scheduler or no worker.
    """
    pack = repo.run("pack-objects", "--revs", "--stdout", "-q", stdin=f"{tree}\n".encode())
    if len(pack) > limits.SHIPPED_BYTES:
        raise DeponeError(f"The tree packs to over {limits.SHIPPED_BYTES:,} bytes.", "Leave --cluster out.")
    with _connect(address) as client:
        threads = sum(client.nthreads().values())
        if not threads:
            raise DeponeError("The Dask scheduler has no workers.", "Start `dask worker tcp://HOST:PORT`.")
        ended = distributed.Event(f"depone-{uuid.uuid4().hex}", client)
        # A task and not scattered data, so that the scheduler can make it again when its worker dies.
        shipped_pack = client.submit(bytes, pack, key=f"depone-tree-{tree}")

        def carry_out(work: Work[ResultT]) -> ResultT:
            policy_json = policy.model_dump_json()
            future = client.submit(
                _on_worker, shipped_pack, tree, repo.root.name, policy_json, work, ended.name, pure=False
            )
            return _wait_for(future, work)

        try:
            yield [carry_out] * threads
        finally:
            if client.status == "running":
                ended.set()


def _connect(address: str) -> Any:
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise DeponeError(
            "No Dask scheduler answers at that address.", "Start `dask scheduler`, and give tcp://HOST:PORT."
        ) from None


def _wait_for(future: Any, work: Work[ResultT]) -> ResultT:
    """Return a worker's result, or the result of lost work if the worker fails or stays silent."""
    done = threading.Event()
    future.add_done_callback(lambda _: done.set())
    most_seconds = 2 * work.seconds + _WAITING_SECONDS
    # Short waits let the user's interrupt through.
    for _ in range(int(_POLLS_PER_SECOND * most_seconds)):
        stopping.checkpoint()
        if done.wait(1 / _POLLS_PER_SECOND):
            break
    if future.status == "finished":
        result: ResultT = future.result()
        return result
    cause = "no answer"
    if future.status == "error":
        cause = type(future.exception()).__name__
    remedy = "Give each worker Git, this version of Depone, and the project's test dependencies."
    return work.lost(Problem(kind="unavailable", detail=f"A worker failed ({cause}).", remedy=remedy))


def _on_worker(
    pack: bytes, tree: str, repo_name: str, policy_json: str, work: Work[ResultT], event_name: str
) -> ResultT:
    """Carry out work on a worker. Raises ConnectionAbortedError if the client sets the named event first."""
    # Only the task's own thread can find the worker's client.
    ended = distributed.Event(event_name, distributed.get_client())
    stop = threading.Event()
    listener = threading.Thread(target=_stop_when_ended, args=(ended, stop), daemon=True)
    with tempfile.TemporaryDirectory(prefix="depone-") as folder:
        repo = _unpack(pack, tree, Path(folder), repo_name)
        with closing(Scratch(repo, None)) as scratch:
            policy = Policy.model_validate_json(policy_json)
            suite_executor = SuiteExecutor(repo, scratch, policy, (), True, lambda _: None)
            listener.start()
            try:
                return stopping.watched(stop, lambda: work.carry_out(suite_executor))
            except stopping.Stopped:
                raise ConnectionAbortedError from None
            finally:
                stop.set()  # This ends the listener.


def _stop_when_ended(ended: Any, stop: threading.Event) -> None:
    """Set `stop` once the cluster's event `ended` is set, or can no longer be asked."""
    try:
        while not stop.is_set():
            if ended.wait(0.2):
                break
    finally:
        stop.set()


def _unpack(pack: bytes, tree: str, parent: Path, name: str) -> Repository:
    """Return a new repository in `parent` that holds the pack's objects."""
    object_format = "sha1" if len(tree) == _SHA1_DIGITS else "sha256"
    git(parent, "init", "-q", "--object-format", object_format, "--", name)
    repo = Repository.find(parent / name)
    repo.run("index-pack", "--stdin", stdin=pack)
    return repo
