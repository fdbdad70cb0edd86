"""The generators of one fan-out, the commit that they start from, and where they run."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import Field

from depone.core import limits
from depone.core.base import Value
from depone.core.errors import DeponeError
from depone.core.runs import Isolation
from depone.deep.collect.executor import LocalSlot, Site, Slot
from depone.policy.schema import Policy
from depone.policy.spec import Written
from depone.proposals.collect import generating
from depone.proposals.collect.generating import Generate, Made
from depone.proposals.collect.members import Kind, Member, new_transcript, rules_allowing
from depone.specs.collect import specs
from depone.specs.rules import compiler
from depone.system.git import trees, worktree
from depone.system.git.repository import Entry, Repository
from depone.tasks.collect.standing import Settings
from depone.testrun.collect import confinement
from depone.testrun.collect.executor import SuiteExecutor
from depone.testrun.collect.scratch import Scratch

# Tells the user how one generator is doing: its index, its label and its state.
Show = Callable[[int, str, str], None]


class FanoutRequest(Value):
    path: Path = Field(default=Path(), description="Any folder of the repository.")
    spec: str = Field(description="Its path or id.")
    generators: tuple[tuple[Kind, str], ...] = ()
    count: int | None = Field(default=None, ge=1, le=limits.CANDIDATES_AT_MOST)
    reason: str | None = None
    timeout: float = Field(default=limits.TURN_SECONDS, gt=0)
    pass_env: tuple[str, ...] = ()
    cluster: str | None = None
    sandbox: bool = True


@dataclass(frozen=True)
class Generators:
    """The generators of one fan-out, and what they share.

    `base` is HEAD, with the spec as it is in the work tree and its compiled tests. `policy` has its sandbox settled.
    """

    request: FanoutRequest
    repo: Repository
    written: Written
    base: str
    settings: Settings
    policy: Policy
    isolation: Isolation
    members: Sequence[Member]
    notes: Sequence[str]

    @classmethod
    def of(cls, request: FanoutRequest, warn: Callable[[str], None]) -> "Generators":
        """Prepare a fan-out. Raises DeponeError if its spec, its generators or a first commit are missing."""
        repo = Repository.find(request.path)
        settings = Settings.usable(repo.root)
        work_tree = worktree.snapshot(repo)
        written = specs.named(repo, work_tree, request.path, request.spec)
        members = _members(request, settings)
        base = _base_commit(repo, work_tree, written)
        notes = []
        left_out = trees.compare(repo, repo.tree(base), work_tree)
        if any(delta.path != written.tests for delta in left_out):
            notes.append("The generators started from HEAD and the spec, without your other uncommitted edits.")
        policy, isolation = confinement.for_agent(settings.workspace.policy, request.sandbox, warn)
        return cls(request, repo, written, base, settings, policy, isolation, members, notes)

    @cached_property
    def tree(self) -> str:
        return self.repo.tree(self.base)

    @contextmanager
    def suite_executor(self, progress: Callable[[str], None] = lambda _: None) -> Iterator[SuiteExecutor]:
        with closing(Scratch(self.repo, self.base)) as scratch:
            yield SuiteExecutor(self.repo, scratch, self.policy, (), False, progress)

    @contextmanager
    def slots(self) -> Iterator[list[Slot]]:
        """Yield the slots in which the generators run. Raises DeponeError if the cluster cannot be used."""
        site = Site(self.repo, self.base, self.tree, self.policy, (), 0, lambda _: None, self.request.cluster)
        problem = site.missing_dask()
        if problem:
            raise DeponeError(problem.detail, problem.remedy)
        # Generators mostly wait for a model, so on this machine the number of cores is no limit.
        at_once = min(len(self.members), limits.CANDIDATES_UNEXPLAINED)
        with self.suite_executor() as suite_executor, site.slots([suite_executor] * at_once) as slots:
            yield slots

    def generate(self, slot: Slot, member: Member, prompt: str, allow: Sequence[str], answer: str = "") -> Made:
        """Have one generator work on a prompt. It may write the paths in `allow`, and is asked for any `answer`."""
        rules = rules_allowing(self.settings, allow)
        transcript = None
        if isinstance(slot, LocalSlot):  # A cluster's worker cannot write to this machine's disk.
            transcript = new_transcript(self.repo, self.written.spec.id)
        seconds = self.request.timeout
        job = Generate(member.kind, member.agent, self.tree, prompt, rules, seconds, answer, transcript)
        if member.kind != "pool":
            return slot(job)

        def run_fallback(kind: Kind, name: str) -> Made:
            fallback = Member.named(kind, name, self.request.pass_env, self.settings)
            return slot(replace(job, kind=kind, agent=fallback.agent))

        generate_in_pool = generating.hosted()
        return generate_in_pool(member.name, self.repo, self.base, job, run_fallback)


def _base_commit(repo: Repository, work_tree: str, written: Written) -> str:
    """Return HEAD, or a commit on top of it if it lacks the work tree's spec or that spec's compiled tests."""
    head = repo.commit("HEAD")
    if head is None:
        raise DeponeError("The repository has no commit for the generators to start from.", "Make a first commit.")
    compiled = str(compiler.compiled(written))
    tests = Entry(written.tests.encode(), "100644", trees.store(repo, compiled))
    head_tree = repo.tree(head)
    tree = trees.mix(repo, head_tree, (), [*repo.entries(work_tree, written.path), tests])
    if tree == head_tree:
        return head
    commit = repo.dated_commit(tree, head, f"Specify {written.spec.id}")
    trees.keep(repo, commit)
    return commit


def _members(request: FanoutRequest, settings: Settings) -> list[Member]:
    """Return the generator of each candidate. If there are more candidates than generators, they take turns."""
    named = request.generators or _generators_in_policy(settings)
    if not named:
        raise DeponeError("No generator is named.", "Give --agent NAME or --command CMD, or set fanout.generators.")
    count = _candidate_count(request, len(named))
    members = [Member.named(kind, name, request.pass_env, settings) for kind, name in named]
    return list(itertools.islice(itertools.cycle(members), count))


def _generators_in_policy(settings: Settings) -> list[tuple[Kind, str]]:
    """Return the kind and the name of each generator in the nearest layer of policy that lists any."""
    for layer in reversed(settings.nearest_last):
        named: list[Any] = []
        for generator in layer.policy.fanout.generators or ():
            # Exactly one field is set, and its name is the kind.
            named += generator.model_dump(exclude_none=True).items()
        if named:
            return named
    return []


def _candidate_count(request: FanoutRequest, generators: int) -> int:
    """Return how many candidates to make. Raises DeponeError for too few, or for many without a reason."""
    if request.count:
        count = request.count
    elif generators > 1:
        count = generators
    else:
        count = limits.CANDIDATES
    if count < len(request.generators):
        raise DeponeError(f"--count {count} leaves out some of the generators.", "Raise it, or name fewer.")
    reason = request.reason or ""
    if count > limits.CANDIDATES_UNEXPLAINED and not reason.strip():
        cause = f"More than {limits.CANDIDATES_UNEXPLAINED} candidates need a reason, which is recorded."
        raise DeponeError(cause, 'Add --reason "WHY".')
    return count
