"""The commands behind the MCP tools: context, plans, briefs, audits and handoffs."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from depone.cli import showing
from depone.cli.console import Destination, say
from depone.cli.remote import HERE, On
from depone.cli.showing import Readable
from depone.core import limits
from depone.core.choices import WorkType
from depone.core.errors import DeponeError

Texts = Annotated[list[str] | None, Parameter(consume_multiple=False)]


def _show(run: Callable[..., Awaitable[Any]], kind: Any, on: On, format: Readable, /, *more: Any, **given: Any) -> Any:
    """Runs an operation on options of `kind`, made of those `given` that are set."""
    import asyncio

    from pydantic import ValidationError

    from depone.core.untrusted import set_apart
    from depone.github.models import Place
    from depone.mcp.views import briefings

    async def result() -> Any:
        return await run(Place(**on.place), options, *more)

    destination = Destination(on.output)
    try:
        options = kind.model_validate({name: value for name, value in given.items() if value is not None})
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise DeponeError(f"{'.'.join(map(str, error['loc']))}: {error['msg']}.", "Correct it; see --help.") from None
    found = asyncio.run(result())
    showing.page(destination, found, format, lambda found: briefings.page(set_apart(found)))
    return found


def _number(text: str | None, kind: str, on: On) -> tuple[On, int | None]:
    from depone.github import session
    from depone.github.models import Place

    if text is None:
        return on, None
    place, number = session.target(text, kind, Place(**on.place))
    return On(place.repo, on.timeout, on.output), number


def context(*, all: bool = False, folder: str | None = None, format: Readable = "text", on: On = HERE) -> None:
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

    parts = {name: True for name in ContextOptions.model_fields if all and name.startswith("include_")}
    _show(context, ContextOptions, on, format, folder=folder, **parts)


def plan(
    goal: str,
    /,
    *,
    type: WorkType | None = None,
    constraint: Texts = None,
    criterion: Texts = None,
    format: Readable = "text",
    on: On = HERE,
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

    _show(
        plan, PlanOptions, on, format, goal=goal, work_type=type, constraints=constraint, acceptance_criteria=criterion
    )


def issues(
    file: Path, /, *, write: bool = False, title_prefix: str | None = None, format: Readable = "text", on: On = HERE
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
    drafts = data.get("issueDrafts", data.get("issues")) if isinstance(data, dict) else data
    planned = data.get("repo") if isinstance(data, dict) and "issueDrafts" in data else None
    on = On(on.repo or (str(planned) if planned else None), on.timeout, on.output)
    made = _show(
        create_issues, IssueSetOptions, on, format, say, issues=drafts, title_prefix=title_prefix, dry_run=not write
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
    on: On = HERE,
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

    on, number = _number(issue, "issues", on)
    parts = {name: all for name in BriefOptions.model_fields if name.startswith("include_")}
    _show(brief, BriefOptions, on, format, issue_number=number, work_type=type, risk_level=risk, **parts)


def summary(pull: str, /, *, format: Readable = "text", on: On = HERE) -> None:
    """Summarise a pull request, by its number or address."""
    from depone.planning.commands.handoff import summary
    from depone.planning.models.handoff import SummaryOptions

    on, number = _number(pull, "pull", on)
    _show(summary, SummaryOptions, on, format, pull_number=number)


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
    on: On = HERE,
) -> None:
    """Hand work on, with its status taken from evidence.

    What you give with --status, --goal, --non-goal, --done, --decision and --next is passed on as unverified.
    """
    from depone.planning.commands.handoff import handoff
    from depone.planning.models.handoff import HandoffOptions

    on, issue_number = _number(issue, "issues", on)
    on, pull_number = _number(pull, "pull", on)
    about = {"issue_number": issue_number, "pull_number": pull_number, "release_ref": release}
    said = {
        "current_status": status,
        "goal": goal,
        "non_goals": non_goal,
        "completed_actions": done,
        "next_steps": next,
    }
    _show(
        handoff, HandoffOptions, on, format, **about, **said, decisions=[{"summary": text} for text in decision or ()]
    )


def protection(branch: str | None = None, /, *, format: Readable = "text", on: On = HERE) -> None:
    """Audit a branch's classic rule and rulesets."""
    from depone.audits.commands.audits import protection
    from depone.audits.models.audits import ProtectionOptions

    _show(protection, ProtectionOptions, on, format, branch=branch)


def workflows(ref: str | None = None, /, *, format: Readable = "text", on: On = HERE) -> None:
    """Audit the GitHub Actions workflows at a ref."""
    from depone.audits.commands.audits import workflows
    from depone.audits.models.audits import WorkflowOptions

    _show(workflows, WorkflowOptions, on, format, ref=ref)


def alerts(*, format: Readable = "text", on: On = HERE) -> None:
    """List open code-scanning, Dependabot and secret-scanning alerts."""
    from depone.audits.commands.audits import alerts
    from depone.audits.models.audits import AlertOptions

    _show(alerts, AlertOptions, on, format)
