"""The generators of one fan-out, the commit that they start from, and where they run."""

import itertools
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import Field

from depone.agents.collect import presets
from depone.core import limits
from depone.core.base import Value
from depone.core.credentials import redact
from depone.core.errors import DeponeError
from depone.core.runs import Isolation
from depone.deep.collect.executor import LocalSlot, Site, Slot
from depone.fanout.collect import generating
from depone.fanout.collect.generating import Generate, Made
from depone.guard.standing import GuardRules
from depone.policy.schema import Agent, Policy
from depone.policy.spec import Written
from depone.specs.collect import specs
from depone.specs.rules import compiler
from depone.system.git import trees, worktree
from depone.system.git.repository import Entry, Repository
from depone.tasks.collect.standing import Settings
from depone.testrun.collect import confinement
from depone.testrun.collect.executor import SuiteExecutor
from depone.testrun.collect.scratch import Scratch

Kind = Literal["agent", "command", "pool"]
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
class Member:
    kind: Kind
    name: str
    agent: Agent

    @property
    def label(self) -> str:
        return f"{self.kind} {redact(' '.join(self.name.split()))[:100]}"


@dataclass(frozen=True)
class Generators:
    """`base` is HEAD, with the spec as it is in the work tree and its compiled tests."""

    request: FanoutRequest
    repo: Repository
    written: Written
    base: str
    settings: Settings
    settled: Policy
    isolation: Isolation
    members: Sequence[Member]
    notes: Sequence[str]

    @classmethod
    def of(cls, request: FanoutRequest, warn: Callable[[str], None]) -> "Generators":
        repo = Repository.find(request.path)
        settings, now = Settings.usable(repo.root), worktree.snapshot(repo)
        written = specs.named(repo, now, request.path, request.spec)
        members = _members(request, settings)
        if (head := repo.commit("HEAD")) is None:
            raise DeponeError("The repository has no commit for the generators to start from.", "Make a first commit.")
        tests = Entry(written.tests.encode(), "100644", trees.store(repo, str(compiler.compiled(written))))
        tree = trees.mix(repo, repo.tree(head), (), [*repo.entries(now, written.path), tests])
        base = head if tree == repo.tree(head) else repo.dated_commit(tree, head, f"Specify {written.spec.id}")
        trees.keep(repo, *[base] * (base != head))
        dirty = any(delta.path != written.tests for delta in trees.compare(repo, tree, now))
        notes = ["The generators started from HEAD and the spec, without your other uncommitted edits."] * dirty
        settled, isolation = confinement.for_agent(settings.workspace.policy, request.sandbox, warn)
        return cls(request, repo, written, base, settings, settled, isolation, members, notes)

    @cached_property
    def tree(self) -> str:
        return self.repo.tree(self.base)

    @contextmanager
    def suite_executor(self, progress: Callable[[str], None] = lambda _: None) -> Iterator[SuiteExecutor]:
        with closing(Scratch(self.repo, self.base)) as scratch:
            yield SuiteExecutor(self.repo, scratch, self.settled, (), False, progress)

    @contextmanager
    def slots(self) -> Iterator[list[Slot]]:
        """Generators mostly wait for a model, so here all run at once."""
        site = Site(self.repo, self.base, self.tree, self.settled, (), 0, lambda _: None, self.request.cluster)
        if problem := site.missing_dask():
            raise DeponeError(problem.detail, problem.remedy)
        with (
            self.suite_executor() as suite_executor,
            site.slots([suite_executor] * min(len(self.members), limits.CANDIDATES_UNEXPLAINED)) as slots,
        ):
            yield slots

    def generate(self, slot: Slot, member: Member, prompt: str, allow: Sequence[str], answer: str = "") -> Made:
        standing = vars(GuardRules(vars(self.settings.standing()) | {"allow": list(allow)}))
        file = self.repo.state_dir / f"transcripts/{self.written.spec.id}-{uuid.uuid4().hex[:8]}.jsonl"
        kept = file if isinstance(slot, LocalSlot) else None
        job = Generate(member.kind, member.agent, self.tree, prompt, standing, self.request.timeout, answer, kept)
        if member.kind != "pool":
            return slot(job)

        def locally(kind: Kind, name: str) -> Made:
            other = _member(kind, name, self.request, self.settings)
            return slot(replace(job, kind=kind, agent=other.agent))

        return generating.hosted()(member.name, self.repo, self.base, job, locally)


def _members(request: FanoutRequest, settings: Settings) -> list[Member]:
    """Several generators give one candidate each, unless a count says otherwise; they then take turns."""
    listed = next((found for layer in settings.nearest_last[::-1] if (found := layer.policy.fanout.generators)), [])
    named = request.generators or [next(iter(one.model_dump(exclude_none=True).items())) for one in listed]
    if not named:
        raise DeponeError("No generator is named.", "Give --agent NAME or --command CMD, or set fanout.generators.")
    count = request.count or (len(named) if len(named) > 1 else limits.CANDIDATES)
    if count < len(request.generators):
        raise DeponeError(f"--count {count} leaves out some of the generators.", "Raise it, or name fewer.")
    if count > limits.CANDIDATES_UNEXPLAINED and not (request.reason or "").strip():
        cause = f"More than {limits.CANDIDATES_UNEXPLAINED} candidates need a reason, which is recorded."
        raise DeponeError(cause, 'Add --reason "WHY".')
    members = [_member(kind, name, request, settings) for kind, name in named]  # type: ignore[arg-type]
    return list(itertools.islice(itertools.cycle(members), count))


def _member(kind: Kind, name: str, request: FanoutRequest, settings: Settings) -> Member:
    if kind == "agent":
        return Member(kind, name, presets.named(name, settings.nearest_last).passing(request.pass_env).agent)
    if kind == "pool":
        generating.hosted()
    return Member(kind, name, Agent.model_construct(name=kind, command=["sh", name], pass_env=list(request.pass_env)))
