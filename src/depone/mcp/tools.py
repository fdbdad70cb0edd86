"""The tools. Each calls one operation of the table, as the command line does, and shows its result."""

import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, StrictBool, create_model

from depone.api import check_change as check
from depone.api import judge_pull as pull
from depone.core import limits
from depone.core.base import Value
from depone.core.briefing import Briefing
from depone.core.choices import Standard, WorkType
from depone.core.conclude import digested
from depone.core.errors import DeponeError
from depone.core.untrusted import guarded
from depone.github import session
from depone.github.host import Host
from depone.github.models import Place
from depone.mcp.models import CheckedChange, EvidencePacket, GateStatus, ReleaseReadiness, StandardReview
from depone.mcp.table import OPERATIONS, Operation
from depone.mcp.views import briefings, gate, release, review
from depone.packets.commands import evidence
from depone.packets.models.packet import Claim
from depone.pulls.models.snapshots import Rollback
from depone.report import markdown
from depone.system import stopping
from depone.system.git.repository import Repository
from depone.tasks import views as tasks
from depone.tasks.commands import task
from depone.tasks.models.task import TaskReport


@dataclass(frozen=True)
class Call:
    progress: Callable[[str], None]
    read_only: bool

    def step(self, text: str) -> None:
        stopping.checkpoint()
        self.progress(text)


@dataclass(frozen=True)
class Tool:
    description: str
    arguments: type[Value]
    output: type[Briefing]
    run: Callable[[Call, Any], Awaitable[Any]]
    view: Callable[[Any], str] = lambda result: briefings.page(result).markdown()
    writes: bool = False


class Located(Value):
    owner: str | None = None
    repo: str | None = None

    def place(self) -> Place:
        """A half that is left out comes from the environment, or from the default repository."""
        owner, name = (self.owner or "").strip(), (self.repo or "").strip()
        if not (owner or name) or ("/" in name and not owner):
            return Place(repo=name or None)
        owner, name = owner or os.environ.get("GITHUB_OWNER", ""), name or os.environ.get("GITHUB_REPO", "")
        if not (owner and name):
            usual = session.find_repository(None, Host.of(os.environ), Repository.around(Path())).split("/")
            owner, name = owner or usual[0], name or usual[1]
        return Place(repo=f"{owner}/{name}")


class GateArguments(Located):
    pull_number: int | None = Field(default=None, gt=0)
    ref: str | None = Field(default=None, description="A branch, tag or commit, if there is no pull request: CI only.")
    blocking_labels: tuple[Annotated[str, Field(min_length=1)], ...] = Field(
        default=(), max_length=50, description="Labels that block, besides the policy's."
    )


class ReviewArguments(Located):
    pull_number: int = Field(gt=0)
    standard: Standard = "basic"
    work_type: WorkType | None = None
    check_ownership: StrictBool = True


class ReleaseArguments(Located):
    base_ref: str | None = Field(default=None, description="The branch whose required checks apply.")
    head_ref: str | None = Field(default=None, description="What is to be released. By default, the default branch.")
    pull_number: int | None = Field(default=None, gt=0, description="Release this pull request's head instead.")
    rollback_plan_evidence: Rollback | None = None


class OfPull(Value):
    type: Literal["pull_request"]
    pull_number: int = Field(gt=0)


class OfIssue(Value):
    type: Literal["issue"]
    issue_number: int = Field(gt=0)


class OfRelease(Value):
    type: Literal["release"]
    ref: str = Field(min_length=1, max_length=500)


class PacketArguments(Located):
    subject: OfPull | OfIssue | OfRelease = Field(discriminator="type")
    caller_assertions: tuple[Claim, ...] = Field(default=(), max_length=20, description="Kept as unverified.")


class CheckArguments(Value):
    path: str | None = Field(default=None, description="A folder of the repository. By default, the server's own.")
    base: str | None = Field(default=None, description="Measure from the merge base with this ref.")
    head: str | None = Field(default=None, description="Check this commit instead of the work tree.")
    run: StrictBool = Field(default=True, description="False applies only the rules that need no test run.")
    deep: StrictBool = Field(default=False, description="Also find untested changed lines and surviving mutants.")
    budget: float = Field(default=limits.MUTANT_SECONDS, gt=0, le=3600, description="Seconds for the mutants.")
    fresh: StrictBool = Field(default=False, description="Ignore cached runs.")
    scan: StrictBool = Field(default=True, description="Use the optional scanners that are installed.")
    must_pass: tuple[str, ...] = Field(default=(), description="Tests of the base that the change was to mend.")
    intended: tuple[str, ...] = Field(default=(), description="Tests corrected on purpose, as `TEST: reason`.")


async def _gate(call: Call, given: GateArguments) -> GateStatus:
    if given.pull_number is None:
        return guarded(gate.of_commit(await pull.commit(given.place(), given.ref)))
    request = pull.PrRequest(**dict(given.place()), pull=str(given.pull_number), blocking_labels=given.blocking_labels)
    return guarded(gate.of_pull(await pull.pr(request, call.progress)))


async def _review(call: Call, given: ReviewArguments) -> StandardReview:
    chosen = {"standard": given.standard, "work_type": given.work_type}
    request = pull.PrRequest.model_validate({**dict(given.place()), "pull": str(given.pull_number), **chosen})
    return guarded(review.of(await pull.pr(request, call.progress), with_ownership=given.check_ownership))


async def _release(_: Call, given: ReleaseArguments) -> ReleaseReadiness:
    request = evidence.EvidenceRequest(
        **dict(given.place()),
        kind="release",
        target=None if given.pull_number else given.head_ref,
        pull=str(given.pull_number) if given.pull_number else None,
        base=given.base_ref,
        rollback=given.rollback_plan_evidence,
    )
    return guarded(release.of(await evidence.evidence(request), given.rollback_plan_evidence))


async def _packet(_: Call, given: PacketArguments) -> EvidencePacket:
    kind, target = (value for _, value in given.subject)
    fields = {
        "kind": "pr" if kind == "pull_request" else kind,
        "target": str(target),
        "claims": given.caller_assertions,
    }
    packet = await evidence.evidence(evidence.EvidenceRequest.model_validate(dict(given.place()) | fields))
    return digested(guarded(EvidencePacket(**dict(packet))))


async def _check(call: Call, given: CheckArguments) -> CheckedChange:
    if call.read_only and (given.deep or (given.run and "run" in given.model_fields_set)):
        raise DeponeError(
            "This server was started with --read-only, so it runs no tests.", "Leave `run` and `deep` out."
        )
    chosen = {"path": given.path or ".", "run": given.run and not call.read_only}
    request = check.CheckRequest.model_validate(dict(given) | chosen)

    result = await stopping.in_thread(lambda: check.check(request, call.step, call.progress))
    return digested(guarded(CheckedChange(**dict(result))))


class Here(Value):
    path: str | None = Field(default=None, description="A folder of the repository. By default, the server's own.")


class StartArguments(task.StartOptions, Here):
    pass


class StepArguments(task.StepOptions, Here):
    pass


async def _task(call: Call, given: Here) -> TaskReport:
    def work() -> TaskReport:
        path = Path(given.path or ".")
        if isinstance(given, StepArguments):
            return task.step(path, given, call.step, call.progress)
        return task.start(path, given) if isinstance(given, StartArguments) else task.status(path)

    return guarded(await stopping.in_thread(work))


def _task_view(result: TaskReport) -> str:
    return briefings.notice(result) + tasks.report(result).markdown()


def _direct(operation: Operation) -> Tool:
    options, output, run = operation.input, operation.output, operation.run
    assert options
    assert run
    assert issubclass(output, Briefing)

    async def call(call: Call, given: Located) -> Any:
        return await (run(given.place(), given, call.progress) if operation.writes else run(given.place(), given))

    return Tool(
        operation.purpose,
        create_model(options.__name__, __base__=(options, Located)),
        output,
        call,
        writes=operation.writes,
    )


TOOLS: dict[str, Tool] = {
    **{operation.tool: _direct(operation) for operation in OPERATIONS if operation.tool},
    "quality_gate_status": Tool(
        "Can this pull request merge? Reads its checks, reviews, owners, labels and GitHub's real branch rules, and "
        "lists what stands in the way. To judge the diff itself, use review_pr_against_standard.",
        GateArguments,
        GateStatus,
        _gate,
    ),
    "review_pr_against_standard": Tool(
        "Review a pull request's diff and description for its kind of work: tests, secrets, workflows, scope, "
        "ownership and rollback. It posts nothing. To learn whether it can merge, use quality_gate_status.",
        ReviewArguments,
        StandardReview,
        _review,
    ),
    "release_readiness_check": Tool(
        "Is this commit ready to release? Checks CI on the exact commit, blocking issues, the changelog, the "
        "rollback plan and security alerts. For a record to keep, use sdlc_evidence_packet.",
        ReleaseArguments,
        ReleaseReadiness,
        _release,
    ),
    "sdlc_evidence_packet": Tool(
        "Collect a versioned record of the evidence on one pull request, issue or release, to archive or compare. "
        "Each item says whether it is verified, fresh and complete.",
        PacketArguments,
        EvidencePacket,
        _packet,
        lambda result: briefings.notice(result) + markdown.assessment(result),
    ),
    "check_change": Tool(
        "Does the local change really work? Runs the old and new tests on the old and new code in a scratch copy, "
        "and catches silenced tests and secrets. Call it before you say that you are done. Needs no token.",
        CheckArguments,
        CheckedChange,
        _check,
        lambda result: briefings.notice(result) + markdown.assessment(result),
        writes=True,
    ),
    "task_start": Tool(
        "Start a task before you edit: it saves the tree, and pins the scope and the test commands. A small change "
        "needs no documents.",
        StartArguments,
        TaskReport,
        _task,
        _task_view,
        writes=True,
    ),
    "task_status": Tool(
        "Where does the open task stand? Gives its stage, scope, what is in the way, and the next step.",
        Here,
        TaskReport,
        _task,
        _task_view,
    ),
    "task_step": Tool(
        "Take the open task's next step: advance past a checkpoint, verify the change, accept it once verified, ask a "
        "person, hand off, or recover. It cannot answer or approve; only a person does.",
        StepArguments,
        TaskReport,
        _task,
        _task_view,
        writes=True,
    ),
}
