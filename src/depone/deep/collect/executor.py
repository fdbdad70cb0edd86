"""Work that can run on this machine or on a cluster. It may safely run twice, and names its tree by content."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Protocol, TypeVar

from depone.core import limits
from depone.core.change import ChangedFile
from depone.core.runs import Key, Problem, Run, Selection
from depone.languages.edits import bare_of
from depone.languages.job import Job
from depone.languages.suites import Suite
from depone.policy.schema import Policy
from depone.system import pool
from depone.system.git.repository import Repository
from depone.testrun.collect.executor import Progress, SuiteExecutor, Trial
from depone.testrun.collect.scratch import Scratch

ResultT = TypeVar("ResultT", covariant=True)

INSTALL = "Install Depone with its `deep` extra, for example `pip install '.[deep]'` in a clone."
_INSTALL_CLUSTER = "Install Depone with its `cluster` extra, for example `pip install '.[cluster]'` in a clone."


class Work(Protocol[ResultT]):
    """One piece of work for a slot."""

    @property
    def seconds(self) -> float:
        """The time that it may take."""

    def carry_out(self, suite_executor: SuiteExecutor) -> ResultT:
        """Do the work, and return its result."""

    def lost(self, problem: Problem) -> ResultT:
        """Return the result that says that a cluster's worker gave no answer."""


class Slot(Protocol):
    """Carries out one piece of work at a time. There is one for each core, here or on a cluster."""

    def __call__(self, work: Work[ResultT], /) -> ResultT: ...


@dataclass(frozen=True)
class LocalSlot:
    """A slot on this machine."""

    suite_executor: SuiteExecutor

    def __call__(self, work: Work[ResultT], /) -> ResultT:
        return work.carry_out(self.suite_executor)


@dataclass(frozen=True)
class SuiteRun:
    """A run of some tests, on a tree with some files replaced. With `every_test`, it goes on after a failure."""

    suite: Suite
    tree: str
    selection: Selection
    seconds: float
    files: Mapping[str, str]
    every_test: bool = False

    def carry_out(self, suite_executor: SuiteExecutor) -> Run:
        trial = Trial(self.selection, self.seconds, prepare=self._prepare)
        return suite_executor.trial(self.suite, self.tree, trial)

    def lost(self, problem: Problem) -> Run:
        return Run(tree=self.tree, problem=problem)

    def _prepare(self, job: Job) -> dict[str, str]:
        """Replace the files in the copy, and return the variables for the run."""
        for path, text in self.files.items():
            (job.copy / path).write_bytes(text.encode())
        most_failures = "0" if self.every_test else "1"  # Zero means no limit.
        return {"DEPONE_MAXFAIL": most_failures, **bounds(self.seconds)}


def selection_of(keys: Iterable[Key]) -> Selection:
    """Return the selection of the test functions that some cases belong to."""
    functions_by_file = defaultdict(set)
    for key in keys:
        file = key[0]
        functions_by_file[file].add(bare_of(key))
    return {file: tuple(sorted(functions)) for file, functions in sorted(functions_by_file.items())}


def bounds(seconds: float) -> dict[str, str]:
    """Return the variable that limits a run's memory and CPU time."""
    # The limit on CPU time ends a looping process whose parent was killed before it could end it.
    cpu_seconds = int(seconds * pool.cores()) + 5
    return {"DEPONE_BOUNDS": f"{limits.MUTANT_BYTES} {cpu_seconds}"}


@dataclass(frozen=True)
class Site:
    """Where work runs, and on what. `budget` is the seconds that it may take, and `cluster` a scheduler's address."""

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
        """Yield an executor for each core of this machine, each with a scratch folder of its own."""
        with ExitStack() as stack:
            executors = []
            for _ in range(pool.cores()):
                scratch = stack.enter_context(closing(Scratch(self.repo, self.head)))
                executors.append(SuiteExecutor(self.repo, scratch, self.policy, self.files, True, self.progress))
            yield executors

    @contextmanager
    def slots(self, suite_executors: list[SuiteExecutor]) -> Iterator[list[Slot]]:
        """Yield the cluster's slots or, if there is no cluster, one for each of the local executors."""
        if self.cluster is None:
            yield [LocalSlot(suite_executor) for suite_executor in suite_executors]
            return
        # Dask is optional, and slow to import.
        from depone.deep.collect import cluster

        with cluster.slots(self.cluster, self.repo, self.tree, self.policy) as slots:
            yield slots

    def missing_dask(self) -> Problem | None:
        """Return a problem if a cluster is named and Dask is not installed."""
        if self.cluster is None or find_spec("distributed"):
            return None
        return Problem(kind="unavailable", detail="Dask is not installed.", remedy=_INSTALL_CLUSTER)
