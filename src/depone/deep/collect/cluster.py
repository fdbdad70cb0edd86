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
from depone.deep.collect.executor import R, Slot, Work
from depone.policy.schema import Policy
from depone.system import stopping
from depone.system.git.repository import Repository, git
from depone.testrun.collect.executor import SuiteExecutor
from depone.testrun.collect.scratch import Scratch

_CONNECT_SECONDS, _WAITING_SECONDS = 10, 60


@contextmanager
def slots(address: str, repo: Repository, tree: str, policy: Policy) -> Iterator[list[Slot]]:
    """One for each thread of each worker. When this ends, however it does, the workers stop what they are running."""
    pack = repo.run("pack-objects", "--revs", "--stdout", "-q", stdin=f"{tree}\n".encode())
    if len(pack) > limits.SHIPPED_BYTES:
        raise DeponeError(f"The tree packs to over {limits.SHIPPED_BYTES:,} bytes.", "Leave --cluster out.")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise DeponeError(
            "No Dask scheduler answers at that address.", "Start `dask scheduler`, and give tcp://HOST:PORT."
        ) from None
    with client:
        threads = sum(client.nthreads().values())
        if not threads:
            raise DeponeError("The Dask scheduler has no workers.", "Start `dask worker tcp://HOST:PORT`.")
        ended = distributed.Event(f"depone-{uuid.uuid4().hex}", client)
        # A task and not scattered data, so that the scheduler can make it again when its worker dies.
        shipped = client.submit(bytes, pack, key=f"depone-tree-{tree}")

        def carry_out(order: Work[R]) -> R:
            future = client.submit(
                _on_worker, shipped, tree, repo.root.name, policy.model_dump_json(), order, ended.name, pure=False
            )
            return _awaited(future, order)

        try:
            yield [carry_out] * threads
        finally:
            if client.status == "running":
                ended.set()


def _awaited(future: Any, order: Work[R]) -> R:
    done = threading.Event()
    future.add_done_callback(lambda _: done.set())
    for _ in range(int(10 * (2 * order.seconds + _WAITING_SECONDS))):
        stopping.checkpoint()
        if done.wait(0.1):
            break
    if future.status == "finished":
        result: R = future.result()
        return result
    cause = type(future.exception()).__name__ if future.status == "error" else "no answer"
    remedy = "Give each worker Git, this version of Depone, and the project's test dependencies."
    return order.lost(Problem(kind="unavailable", detail=f"A worker failed ({cause}).", remedy=remedy))


def _on_worker(pack: bytes, tree: str, name: str, policy: str, order: Work[R], event: str) -> R:
    # Only the task's own thread can find the worker's client.
    ended, signal = distributed.Event(event, distributed.get_client()), threading.Event()

    def listen() -> None:
        try:
            while not signal.is_set() and not ended.wait(0.2):
                pass
        finally:
            signal.set()

    listener = threading.Thread(target=listen, daemon=True)
    with tempfile.TemporaryDirectory(prefix="depone-") as folder:
        git(Path(folder), "init", "-q", "--object-format", "sha1" if len(tree) == 40 else "sha256", "--", name)
        repo = Repository.find(Path(folder, name))
        repo.run("index-pack", "--stdin", stdin=pack)
        with closing(Scratch(repo, None)) as scratch:
            suite_executor = SuiteExecutor(repo, scratch, Policy.model_validate_json(policy), (), True, lambda _: None)
            listener.start()
            try:
                return stopping.watched(signal, lambda: order.carry_out(suite_executor))
            except stopping.Stopped:
                raise ConnectionAbortedError from None
            finally:
                signal.set()
