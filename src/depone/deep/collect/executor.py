"""The jobs that can run anywhere, and twice: each is idempotent, and names its tree by content."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Protocol, TypeVar

from depone.core import limits
from depone.core.change import ChangedFile
from depone.core.runs import Problem, Run, Selection
from depone.languages.job import Job
from depone.languages.suites import Suite
from depone.policy.schema import Policy
from depone.system import pool
from depone.system.git.repository import Repository
from depone.testrun.collect.executor import Progress, SuiteExecutor, Trial
from depone.testrun.collect.scratch import Scratch

R = TypeVar("R", covariant=True)
INSTALL = "Install Depone with its `deep` extra, for example `pip install '.[deep]'` in a clone."


class Work(Protocol[R]):
    @property
    def seconds(self) -> float: ...

    def carry_out(self, suite_executor: SuiteExecutor) -> R: ...

    def lost(self, problem: Problem) -> R: ...


class Slot(Protocol):
    """Carries out one job at a time. There is one for each core, here or on a cluster."""

    def __call__(self, work: Work[R], /) -> R: ...


@dataclass(frozen=True)
class Local:
    suite_executor: SuiteExecutor

    def __call__(self, work: Work[R], /) -> R:
        return work.carry_out(self.suite_executor)


@dataclass(frozen=True)
class Order:
    """Some tests, on a tree with some files replaced. With `every_test`, the run goes on after a failure."""

    suite: Suite
    tree: str
    selection: Selection
    seconds: float
    files: Mapping[str, str]
    every_test: bool = False

    def carry_out(self, suite_executor: SuiteExecutor) -> Run:
        def prepare(job: Job) -> dict[str, str]:
            for path, text in self.files.items():
                (job.copy / path).write_bytes(text.encode())
            return {"DEPONE_MAXFAIL": str(int(not self.every_test)), **bounds(self.seconds)}

        return suite_executor.trial(self.suite, self.tree, Trial(self.selection, self.seconds, prepare=prepare))

    def lost(self, problem: Problem) -> Run:
        return Run(tree=self.tree, problem=problem)


def bounds(seconds: float) -> dict[str, str]:
    """The limit on CPU time ends a looping process whose parent was killed before it could."""
    return {"DEPONE_BOUNDS": f"{limits.MUTANT_BYTES} {int(seconds * pool.cores()) + 5}"}


@dataclass(frozen=True)
class Site:
    """Where jobs run, and on what. `budget` is the seconds that they may take."""

    repo: Repository
    head: str | None
    tree: str
    policy: Policy
    files: tuple[ChangedFile, ...]
    budget: float
    progress: Progress
    cluster: str | None = None

    @contextmanager
    def suite_executors(self) -> Iterator[list[SuiteExecutor]]:
        with ExitStack() as stack:
            scratches = (stack.enter_context(closing(Scratch(self.repo, self.head))) for _ in range(pool.cores()))
            yield [SuiteExecutor(self.repo, one, self.policy, self.files, True, self.progress) for one in scratches]

    @contextmanager
    def slots(self, suite_executors: list[SuiteExecutor]) -> Iterator[list[Slot]]:
        if self.cluster is None:
            yield [Local(suite_executor) for suite_executor in suite_executors]
            return
        from depone.deep.collect import cluster

        with cluster.slots(self.cluster, self.repo, self.tree, self.policy) as slots:
            yield slots

    def without_dask(self) -> Problem | None:
        if self.cluster is None or find_spec("distributed"):
            return None
        return Problem(kind="unavailable", detail="Dask is not installed.", remedy=INSTALL.replace("deep", "cluster"))
