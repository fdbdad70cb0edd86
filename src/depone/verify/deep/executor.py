"""One run of some tests on a tree with some files replaced. It is idempotent, so it can run anywhere, and twice."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from depone.model import limits
from depone.model.runs import Run, Selection
from depone.runner import pool
from depone.verify.bench import Bench, Trial
from depone.verify.runners.job import Job
from depone.verify.suites import Suite


@dataclass(frozen=True)
class Order:
    """With `every_test`, the run goes on after a failure."""

    suite: Suite
    tree: str
    selection: Selection
    seconds: float
    files: Mapping[str, str]
    every_test: bool = False


# Carries out one order at a time. A campaign has one for each core, here or on a cluster.
Slot = Callable[[Order], Run]


def local(bench: Bench) -> Slot:
    def carry_out(order: Order) -> Run:
        def prepare(job: Job) -> dict[str, str]:
            for path, text in order.files.items():
                (job.copy / path).write_bytes(text.encode())
            # The limit on CPU time ends a looping mutant whose parent was killed before it could.
            bounds = f"{limits.MUTANT_BYTES} {int(order.seconds * pool.cores()) + 5}"
            return {"DEPONE_MAXFAIL": str(int(not order.every_test)), "DEPONE_BOUNDS": bounds}

        return bench.trial(order.suite, order.tree, Trial(order.selection, order.seconds, prepare=prepare))

    return carry_out
