"""Every operation, with its input and output models. The MCP tools and the reference docs are made from this table."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from depone.agents.models import AgentRun, Agents, Matrix
from depone.api.check_change import CheckRequest
from depone.api.judge_pull import PrRequest
from depone.audits.commands import audits
from depone.audits.models.audits import (
    AlertOptions,
    ProtectionOptions,
    ProtectionStatus,
    Triage,
    WorkflowAudit,
    WorkflowOptions,
)
from depone.audits.models.triage import TriageReport
from depone.core.base import Value
from depone.core.evidence import Assessment
from depone.deep.commands.inquire import InquiryRequest
from depone.deep.commands.mutants import MutantsRequest
from depone.explain.models import ExplainedRules
from depone.fanout.commands.fanout import FanoutRequest
from depone.fanout.models import Challenge, Race, Skeletons
from depone.github.models import Place
from depone.governance.commands.attest import VerifyRequest
from depone.governance.commands.policy import PolicyRequest
from depone.governance.commands.replay import ReplayRequest
from depone.governance.models.estate import ChangeSet, Fleet
from depone.history.models.review import Dashboard, Lineage, Records
from depone.ledger.models import LedgerReport
from depone.packets.commands.diff import DiffRequest
from depone.packets.commands.evidence import EvidenceRequest
from depone.packets.commands.trace import TraceRequest
from depone.packets.models.packet import Packet, PacketDiff, Trace
from depone.planning.commands import brief, context, handoff, issues, plan
from depone.planning.models.handoff import Handoff, HandoffOptions, PullSummary, SummaryOptions
from depone.planning.models.plan import IssueSet, IssueSetOptions, Plan, PlanOptions
from depone.planning.models.project import ContextOptions, RepoContext
from depone.planning.models.workitem import BriefOptions, WorkBrief
from depone.policy.models import PolicyReport
from depone.pulls.models.gate import PullAssessment
from depone.setup.commands.doctor import DoctorRequest
from depone.setup.commands.init import InitRequest
from depone.setup.models import DemoReport, DoctorReport, SetupReport
from depone.signing.models import Decisions, Signature, Simulation, Waivers
from depone.specs.commands import SpecRequest
from depone.specs.models import OracleReport, SpecReport
from depone.tasks.commands.agent import ProbeRequest, RunRequest, Which
from depone.tasks.commands.task import StepOptions
from depone.tasks.models.inbox import Claimed, InboxReport
from depone.tasks.models.task import Cards, Explanation, Grants, TaskList, TaskReport


@dataclass(frozen=True)
class Operation:
    """A command's `name`, with the models of what it takes and returns.

    `writes` says that it changes something beyond Depone's own local state.

    One with a `tool` is offered over MCP as it is, under that name and with `purpose` as its description. Its `run`
    takes a place and the input and, if it writes, a function that reports progress.
    """

    name: str
    input: type[Value] | None
    output: type[Value]
    run: Callable[..., Awaitable[Any]] | None = None
    tool: str | None = None
    purpose: str = ""
    writes: bool = False


OPERATIONS = (
    Operation("check", CheckRequest, Assessment),
    Operation("verify mutants", MutantsRequest, Assessment),
    Operation("verify relations|fuzz|behaviour|prove", InquiryRequest, Assessment),
    Operation("pr", PrRequest, PullAssessment),
    Operation("agent run", RunRequest, AgentRun),
    Operation("agent probe", ProbeRequest, Matrix),
    Operation("agent list", Which, Agents),
    Operation("spec compile|check", SpecRequest, SpecReport),
    Operation("fanout skeletons", FanoutRequest, Skeletons),
    Operation("fanout race", FanoutRequest, Race),
    Operation("fanout challenge", SpecRequest, Challenge),
    Operation("oracle freeze|replace|retire|bisect", SpecRequest, OracleReport),
    Operation("attest verify", VerifyRequest, Signature),
    Operation("decide", Place, Decisions),
    Operation("waiver", Place, Waivers),
    Operation("ledger verify|prune", Place, LedgerReport),
    Operation("policy simulate", ReplayRequest, Simulation),
    Operation("changeset", Place, ChangeSet),
    Operation("fleet", Place, Fleet),
    Operation("review", Place, Records),
    Operation("why", Place, Lineage),
    Operation("report", Place, Dashboard),
    Operation("inbox", Place, InboxReport),
    Operation("inbox claim", Place, Claimed),
    Operation("evidence", EvidenceRequest, Packet),
    Operation("diff", DiffRequest, PacketDiff),
    Operation("trace", TraceRequest, Trace),
    Operation("replay", ReplayRequest, Assessment),
    Operation(
        "context",
        ContextOptions,
        RepoContext,
        context.context,
        "repo_context",
        "Start here in a repository that you do not know: what it is, and how each package is installed, built, tested "
        "and linted. Options add agent instructions, policy and open work. For one issue, use prepare_work_item.",
    ),
    Operation(
        "plan",
        PlanOptions,
        Plan,
        plan.plan,
        "plan_from_context",
        "Turn a goal that has no issue yet into a plan for its kind of work, with 3 to 5 issue drafts for "
        "create_issue_set. It creates nothing.",
    ),
    Operation(
        "issues",
        IssueSetOptions,
        IssueSet,
        issues.create_issues,
        "create_issue_set",
        "Preview a set of GitHub issues or, with dryRun false, create them. Repeating a call is safe: an issue with "
        "the same title and body is returned, and not made again.",
        writes=True,
    ),
    Operation(
        "brief",
        BriefOptions,
        WorkBrief,
        brief.brief,
        "prepare_work_item",
        "Get the brief for one existing issue before you write code: its risk, acceptance criteria, defensive "
        "requirements, negative tests, rollback and maintainers' decisions.",
    ),
    Operation(
        "summary",
        SummaryOptions,
        PullSummary,
        handoff.summary,
        "create_pr_summary",
        "Summarise an existing pull request for its description: what changed, what was verified, and the risks. It "
        "posts nothing.",
    ),
    Operation(
        "handoff",
        HandoffOptions,
        Handoff,
        handoff.handoff,
        "agent_handoff_packet",
        "Hand work to the next agent. The status comes from the evidence on the issue, pull request or release that "
        "you name; what you say yourself is passed on as unverified.",
    ),
    Operation(
        "protection",
        ProtectionOptions,
        ProtectionStatus,
        audits.protection,
        "branch_protection_status",
        "Audit what a branch's classic rule and rulesets require, apart from any pull request. By default, the default "
        "branch.",
    ),
    Operation(
        "workflows",
        WorkflowOptions,
        WorkflowAudit,
        audits.workflows,
        "workflow_permissions_audit",
        "Audit all GitHub Actions workflows at a ref for broad token permissions, untrusted checkouts and script "
        "injection.",
    ),
    Operation(
        "alerts",
        AlertOptions,
        Triage,
        audits.alerts,
        "security_triage",
        "List a repository's open code-scanning, Dependabot and secret-scanning alerts, worst first. A source that is "
        "disabled or forbidden is named, and never counted as clean.",
    ),
    Operation("task", StepOptions, TaskReport, writes=True),
    Operation("task list", None, TaskList),
    Operation("allow", None, Grants),
    Operation("cards", None, Cards),
    Operation("policy explain", None, Explanation),
    Operation("triage", None, TriageReport, writes=True),
    Operation("init", InitRequest, SetupReport, writes=True),
    Operation("doctor", DoctorRequest, DoctorReport),
    Operation("policy", PolicyRequest, PolicyReport),
    Operation("demo", None, DemoReport),
    Operation("explain", None, ExplainedRules),
)
