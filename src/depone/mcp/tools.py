"""The tools. Each calls one operation of the table, as the command line does, and shows its result."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import create_model

from depone.api import check_change as check
from depone.api import judge_pull as pull
from depone.core.base import Value
from depone.core.briefing import Briefing
from depone.core.conclude import digested
from depone.core.errors import DeponeError
from depone.core.untrusted import guarded
from depone.mcp.arguments import (
    CheckArguments,
    GateArguments,
    Here,
    Located,
    OfIssue,
    OfPull,
    PacketArguments,
    ReleaseArguments,
    ReviewArguments,
    StartArguments,
    StepArguments,
)
from depone.mcp.models import CheckedChange, EvidencePacket, GateStatus, ReleaseReadiness, StandardReview
from depone.mcp.table import OPERATIONS, Operation
from depone.mcp.views import briefings, gate, release, review
from depone.packets.commands import evidence
from depone.report import markdown
from depone.system import stopping
from depone.tasks import views as tasks
from depone.tasks.commands import task
from depone.tasks.models.task import TaskReport


@dataclass(frozen=True)
class Call:
    """What a running tool knows of the server: how to report progress, and whether it may write."""

    progress: Callable[[str], None]
    read_only: bool

    def step(self, text: str) -> None:
        """Report progress from a worker thread, which stops here if the call was cancelled."""
        stopping.checkpoint()
        self.progress(text)


def _page_view(result: Briefing) -> str:
    return briefings.page(result).markdown()


def _assessment_view(result: CheckedChange | EvidencePacket) -> str:
    return briefings.notice(result) + markdown.assessment(result)


def _task_view(result: TaskReport) -> str:
    return briefings.notice(result) + tasks.report(result).markdown()


@dataclass(frozen=True)
class Tool:
    """`run` turns the `arguments` into the `output`, and `view` turns that into Markdown."""

    description: str
    arguments: type[Value]
    output: type[Briefing]
    run: Callable[[Call, Any], Awaitable[Any]]
    view: Callable[[Any], str] = _page_view
    writes: bool = False


async def _gate(call: Call, arguments: GateArguments) -> GateStatus:
    """Return the merge gate of a pull request or, without one, the checks of a ref."""
    place = arguments.place()
    if arguments.pull_number is None:
        commit_gate = await pull.commit(place, arguments.ref)
        return guarded(gate.of_commit(commit_gate))
    request = pull.PrRequest(**dict(place), pull=str(arguments.pull_number), blocking_labels=arguments.blocking_labels)
    assessment = await pull.pr(request, call.progress)
    return guarded(gate.of_pull(assessment))


async def _review(call: Call, arguments: ReviewArguments) -> StandardReview:
    """Return the review of a pull request's diff and description."""
    request = pull.PrRequest(
        **dict(arguments.place()),
        pull=str(arguments.pull_number),
        standard=arguments.standard,
        work_type=arguments.work_type,
    )
    assessment = await pull.pr(request, call.progress)
    return guarded(review.of(assessment, with_ownership=arguments.check_ownership))


async def _release(_: Call, arguments: ReleaseArguments) -> ReleaseReadiness:
    """Return whether a pull request's head is ready to release or, without one, a ref."""
    ref = arguments.head_ref
    pull_number = None
    if arguments.pull_number:
        ref = None
        pull_number = str(arguments.pull_number)
    request = evidence.EvidenceRequest(
        **dict(arguments.place()),
        kind="release",
        target=ref,
        pull=pull_number,
        base=arguments.base_ref,
        rollback=arguments.rollback_plan_evidence,
    )
    packet = await evidence.evidence(request)
    return guarded(release.of(packet, arguments.rollback_plan_evidence))


async def _packet(_: Call, arguments: PacketArguments) -> EvidencePacket:
    """Return the packet of a pull request, an issue or a release."""
    subject = arguments.subject
    kind: Literal["pr", "issue", "release"]
    if isinstance(subject, OfPull):
        kind = "pr"
        target = str(subject.pull_number)
    elif isinstance(subject, OfIssue):
        kind = "issue"
        target = str(subject.issue_number)
    else:
        kind = "release"
        target = subject.ref
    request = evidence.EvidenceRequest(
        **dict(arguments.place()), kind=kind, target=target, claims=arguments.caller_assertions
    )
    packet = await evidence.evidence(request)
    # Guarding adds fields and may clean texts, so the digest is made again.
    return digested(guarded(EvidencePacket(**dict(packet))))


async def _check(call: Call, arguments: CheckArguments) -> CheckedChange:
    """Return the assessment of the local change. Raises DeponeError if a read-only server is asked to run tests."""
    fields = dict(arguments)
    fields["path"] = arguments.path or "."
    if call.read_only:
        # `run` is true by default, and only a caller who sets it has asked for tests.
        asked_to_run = arguments.run and "run" in arguments.model_fields_set
        if asked_to_run or arguments.deep:
            raise DeponeError(
                "This server was started with --read-only, so it runs no tests.", "Leave `run` and `deep` out."
            )
        fields["run"] = False
    request = check.CheckRequest.model_validate(fields)
    assessment = await stopping.in_thread(lambda: check.check(request, call.step, call.progress))
    # Guarding adds fields and may clean texts, so the digest is made again.
    return digested(guarded(CheckedChange(**dict(assessment))))


async def _task_start(_: Call, arguments: StartArguments) -> TaskReport:
    report = await stopping.in_thread(lambda: task.start(_folder(arguments), arguments))
    return guarded(report)


async def _task_status(_: Call, arguments: Here) -> TaskReport:
    report = await stopping.in_thread(lambda: task.status(_folder(arguments)))
    return guarded(report)


async def _task_step(call: Call, arguments: StepArguments) -> TaskReport:
    report = await stopping.in_thread(lambda: task.step(_folder(arguments), arguments, call.step, call.progress))
    return guarded(report)


def _folder(arguments: Here) -> Path:
    return Path(arguments.path or ".")


def _tool_for(operation: Operation) -> Tool:
    """Return the tool that offers an operation as it is. Its arguments are the operation's options and a repository."""
    options = operation.input
    run_operation = operation.run
    assert options
    assert run_operation
    assert issubclass(operation.output, Briefing)

    async def run(call: Call, arguments: Located) -> Any:
        if operation.writes:
            return await run_operation(arguments.place(), arguments, call.progress)
        return await run_operation(arguments.place(), arguments)

    return Tool(
        description=operation.purpose,
        arguments=create_model(options.__name__, __base__=(options, Located)),
        output=operation.output,
        run=run,
        writes=operation.writes,
    )


# Clients are shown tools.json, which `make docs` generates from this table.
TOOLS: dict[str, Tool] = {
    **{operation.tool: _tool_for(operation) for operation in OPERATIONS if operation.tool},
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
        _assessment_view,
    ),
    "check_change": Tool(
        "Does the local change really work? Runs the old and new tests on the old and new code in a scratch copy, "
        "and catches silenced tests and secrets. Call it before you say that you are done. Needs no token.",
        CheckArguments,
        CheckedChange,
        _check,
        _assessment_view,
        writes=True,
    ),
    "task_start": Tool(
        "Start a task before you edit: it saves the tree, and pins the scope and the test commands. A small change "
        "needs no documents.",
        StartArguments,
        TaskReport,
        _task_start,
        _task_view,
        writes=True,
    ),
    "task_status": Tool(
        "Where does the open task stand? Gives its stage, scope, what is in the way, and the next step.",
        Here,
        TaskReport,
        _task_status,
        _task_view,
    ),
    "task_step": Tool(
        "Take the open task's next step: advance past a checkpoint, verify the change, accept it once verified, ask a "
        "person, hand off, or recover. It cannot answer or approve; only a person does.",
        StepArguments,
        TaskReport,
        _task_step,
        _task_view,
        writes=True,
    ),
}
