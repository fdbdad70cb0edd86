"""The commands behind the MCP tools: context, plans, briefs, audits and handoffs."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from depone.cli import showing
from depone.cli.console import Destination, say
from depone.cli.flags import GITHUB_DEFAULTS, GitHubFlags
from depone.cli.showing import Readable
from depone.core import limits
from depone.core.choices import WorkType
from depone.core.errors import DeponeError

Texts = Annotated[list[str] | None, Parameter(consume_multiple=False)]


def _run_and_show(
    operation: Callable[..., Awaitable[Any]],
    options_model: Any,
    github: GitHubFlags,
    format: Readable,
    /,
    *arguments: Any,
    **fields: Any,
) -> Any:
    """Run an operation, show its result, and return that.

    The operation is given the place to read, its options made of `fields`, and then `arguments`.
    """
    import asyncio

    from depone.core.untrusted import set_apart
    from depone.github.models import Place
    from depone.mcp.views import briefings

    def view(result: Any) -> Any:
        # An agent may read this page, and it quotes text that strangers wrote.
        return briefings.page(set_apart(result))

    async def run() -> Any:
        return await operation(Place(**github.place), options, *arguments)

    destination = Destination(github.output)
    options = _options(options_model, fields)
    result = asyncio.run(run())
    showing.page(destination, result, format, view)
    return result


def _options(model: Any, fields: dict[str, Any]) -> Any:
    """Return options made of the fields that are set. Raises DeponeError for the first that is not valid."""
    from pydantic import ValidationError

    given = {name: value for name, value in fields.items() if value is not None}
    try:
        return model.model_validate(given)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        field = ".".join(map(str, error["loc"]))
        raise DeponeError(f"{field}: {error['msg']}.", "Correct it; see --help.") from None


def _resolve_target(text: str | None, kind: str, github: GitHubFlags) -> tuple[GitHubFlags, int | None]:
    """Read a number or an address. Return the flags with the repository that an address names, and the number."""
    from depone.github import session
    from depone.github.models import Place

    if text is None:
        return github, None
    place, number = session.target(text, kind, Place(**github.place))
    return replace(github, repo=place.repo), number


def _optional_parts(options_model: Any) -> list[str]:
    """Return the options that --all switches on."""
    return [name for name in options_model.model_fields if name.startswith("include_")]


def _drafts_in(data: Any) -> tuple[Any, str | None]:
    """Return the drafts in a plan or a plain list, and the repository that a plan was made for."""
    if not isinstance(data, dict):
        return data, None
    if "issueDrafts" not in data:
        return data.get("issues"), None
    if not data.get("repo"):
        return data["issueDrafts"], None
    return data["issueDrafts"], str(data["repo"])


def context(
    *, all: bool = False, folder: str | None = None, format: Readable = "text", github: GitHubFlags = GITHUB_DEFAULTS
) -> None:
    """Show how a repository is installed, built, tested and linted.

    Parameters
    ----------
    all
        Add the root manifest, workflows, agent instructions, governance, policy and open work.
    folder
        Only the packages under this folder.
    """
    from depone.planning.commands.context import context
    from depone.planning.models.project import ContextOptions

    # Without --all, each part keeps its own default.
    parts = {}
    if all:
        parts = dict.fromkeys(_optional_parts(ContextOptions), True)
    _run_and_show(context, ContextOptions, github, format, folder=folder, **parts)


def plan(
    goal: str,
    /,
    *,
    type: WorkType | None = None,
    constraint: Texts = None,
    criterion: Texts = None,
    format: Readable = "text",
    github: GitHubFlags = GITHUB_DEFAULTS,
) -> None:
    """Plan the work for a goal, with issue drafts.

    Parameters
    ----------
    type
        The kind of work, if the goal does not make it plain.
    constraint
        Something that the work must respect. Repeat it for more.
    criterion
        An acceptance criterion. Repeat it for more.
    """
    from depone.planning.commands.plan import plan
    from depone.planning.models.plan import PlanOptions

    _run_and_show(
        plan,
        PlanOptions,
        github,
        format,
        goal=goal,
        work_type=type,
        constraints=constraint,
        acceptance_criteria=criterion,
    )


def issues(
    file: Path,
    /,
    *,
    write: bool = False,
    title_prefix: str | None = None,
    format: Readable = "text",
    github: GitHubFlags = GITHUB_DEFAULTS,
) -> int:
    """Preview a set of issues, or create each at most once.

    Exits 1 if one fails.

    Parameters
    ----------
    file
        What `depone plan --format json` wrote, or a JSON list of drafts with title, body and labels.
    write
        Create them on GitHub.
    """
    from depone.planning.commands.issues import create_issues
    from depone.planning.models.plan import IssueSetOptions
    from depone.system.files import read_json

    data = read_json(file, limits.PACKET_BYTES, "Name a file that `depone plan --format json` wrote.")
    drafts, planned_repo = _drafts_in(data)
    github = replace(github, repo=github.repo or planned_repo)
    made = _run_and_show(
        create_issues, IssueSetOptions, github, format, say, issues=drafts, title_prefix=title_prefix, dry_run=not write
    )
    return 1 if made.failures else 0


def brief(
    issue: str,
    /,
    *,
    all: bool = False,
    type: WorkType | None = None,
    risk: Literal["low", "medium", "high", "critical"] | None = None,
    format: Readable = "text",
    github: GitHubFlags = GITHUB_DEFAULTS,
) -> None:
    """Prepare an issue: risk, criteria, defences and rollback.

    Parameters
    ----------
    issue
        Its number or address.
    all
        Add related files, earlier pull requests and dependencies.
    type
        The kind of work, if the issue does not make it plain.
    risk
        The least risk to assume.
    """
    from depone.planning.commands.brief import brief
    from depone.planning.models.workitem import BriefOptions

    github, number = _resolve_target(issue, "issues", github)
    parts = dict.fromkeys(_optional_parts(BriefOptions), all)
    _run_and_show(brief, BriefOptions, github, format, issue_number=number, work_type=type, risk_level=risk, **parts)


def summary(pull: str, /, *, format: Readable = "text", github: GitHubFlags = GITHUB_DEFAULTS) -> None:
    """Summarise a pull request, by its number or address."""
    from depone.planning.commands.handoff import summary
    from depone.planning.models.handoff import SummaryOptions

    github, number = _resolve_target(pull, "pull", github)
    _run_and_show(summary, SummaryOptions, github, format, pull_number=number)


def handoff(
    *,
    issue: str | None = None,
    pull: str | None = None,
    release: str | None = None,
    status: str | None = None,
    goal: str | None = None,
    non_goal: Texts = None,
    done: Texts = None,
    decision: Texts = None,
    next: Texts = None,
    format: Readable = "text",
    github: GitHubFlags = GITHUB_DEFAULTS,
) -> None:
    """Hand work on, with its status taken from evidence.

    What you give with --status, --goal, --non-goal, --done, --decision and --next is passed on as unverified.
    """
    from depone.planning.commands.handoff import handoff
    from depone.planning.models.handoff import HandoffOptions

    github, issue_number = _resolve_target(issue, "issues", github)
    github, pull_number = _resolve_target(pull, "pull", github)
    decisions = [{"summary": text} for text in decision or ()]
    _run_and_show(
        handoff,
        HandoffOptions,
        github,
        format,
        issue_number=issue_number,
        pull_number=pull_number,
        release_ref=release,
        current_status=status,
        goal=goal,
        non_goals=non_goal,
        completed_actions=done,
        next_steps=next,
        decisions=decisions,
    )


def protection(
    branch: str | None = None, /, *, format: Readable = "text", github: GitHubFlags = GITHUB_DEFAULTS
) -> None:
    """Audit a branch's classic rule and rulesets."""
    from depone.audits.commands.audits import protection
    from depone.audits.models.audits import ProtectionOptions

    _run_and_show(protection, ProtectionOptions, github, format, branch=branch)


def workflows(ref: str | None = None, /, *, format: Readable = "text", github: GitHubFlags = GITHUB_DEFAULTS) -> None:
    """Audit the GitHub Actions workflows at a ref."""
    from depone.audits.commands.audits import workflows
    from depone.audits.models.audits import WorkflowOptions

    _run_and_show(workflows, WorkflowOptions, github, format, ref=ref)


def alerts(*, format: Readable = "text", github: GitHubFlags = GITHUB_DEFAULTS) -> None:
    """List open code-scanning, Dependabot and secret-scanning alerts."""
    from depone.audits.commands.audits import alerts
    from depone.audits.models.audits import AlertOptions

    _run_and_show(alerts, AlertOptions, github, format)
