"""The commands about pull requests, packets and snapshots."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import App, Parameter, validators

from depone.cli import showing
from depone.cli.console import Destination, progress, say
from depone.cli.flags import GITHUB_DEFAULTS, GitHubFlags
from depone.cli.showing import Paged, Readable
from depone.core.choices import Channel, Format, Standard, WorkType
from depone.core.errors import DeponeError

if TYPE_CHECKING:
    from depone.core.evidence import Assessment

evidence = App(name="evidence", help="Write a packet on a pull request, issue or release.", sort_key=0)


def pr(
    pull: str,
    /,
    *,
    standard: Standard = "basic",
    type: WorkType | None = None,
    run: bool = False,
    attestation: Path | None = None,
    post: list[Channel] | None = None,
    wait: Annotated[float, Parameter(validator=validators.Number(gte=0, lte=86_400))] = 0,
    enforce: bool = False,
    format: Format = "text",
    save_snapshot: Path | None = None,
    own_job: str | None = None,
    no_scan: bool = False,
    github: GitHubFlags = GITHUB_DEFAULTS,
) -> int:
    """Read a pull request's real merge gate; give a verdict.

    Parameters
    ----------
    pull
        Its number, its address, or the OWNER:BRANCH that it comes from.
    standard
        How much the review asks for.
    type
        The kind of work, if the title does not make it plain.
    run
        Also run old and new tests on its code, in the sandbox. Needs a clone.
    attestation
        A signed `check` of its head, whose test runs then count.
    post
        Keep one comment on it up to date, which a bare --post does, or set a commit status. Repeat for both.
    wait
        Seconds to wait for checks that are running.
    enforce
        Exit 1 for blocked and 3 for needs_evidence.
    format
        How to show the result.
    save_snapshot
        Also write what was collected to this new file, for `depone replay`.
    own_job
        RUN_ID:JOB_ID of the Actions job that is asking, to leave it out of the gate.
    no_scan
        Leave out the optional scanners.
    """
    import asyncio

    from depone.api import judge_pull as operation
    from depone.history.models.review import Beside

    destination = Destination(github.output)
    keep = showing.snapshot_writer(save_snapshot, github.output)
    request = operation.PrRequest(
        pull=pull,
        standard=standard,
        work_type=type,
        own_job=own_job,
        scan=not no_scan,
        run=run,
        attestation=attestation,
        sets_status="status" in (post or ()),
        wait=wait,
        **github.place,
    )
    beside = Beside(wanted=format == "html")
    with progress() as step:
        step("Reading the pull request")
        result = asyncio.run(operation.pr(request, say, keep, step, beside))
    status = showing.verdict(destination, result, format, enforce, beside)
    if post:
        _post(result, post, github.timeout)
    return status


def _post(result: "Assessment", channels: Sequence[Channel], timeout: float, queue_commit: str | None = None) -> None:
    """Post a pull request's verdict, and say what became of it."""
    import asyncio

    from depone.api import posting
    from depone.github.models import Place

    for sentence in asyncio.run(posting.on_pull(result, channels, Place(timeout=timeout), queue_commit)):
        say(sentence)


@evidence.command(name="pr")
def pull_packet(
    pull: str,
    /,
    *,
    standard: Standard = "basic",
    no_scan: bool = False,
    enforce: bool = False,
    format: Paged = "json",
    github: GitHubFlags = GITHUB_DEFAULTS,
) -> int:
    """What `depone pr` finds, as a packet. PULL is a number or an address."""
    return _packet(github, format, enforce, kind="pr", target=pull, standard=standard, scan=not no_scan)


@evidence.command(name="issue")
def issue_packet(
    issue: str, /, *, enforce: bool = False, format: Paged = "json", github: GitHubFlags = GITHUB_DEFAULTS
) -> int:
    """An issue's state and text. ISSUE is a number or an address."""
    return _packet(github, format, enforce, kind="issue", target=issue)


@evidence.command(name="release")
def release_packet(
    ref: str | None = None,
    /,
    *,
    pull: str | None = None,
    base: str | None = None,
    rollback: str | None = None,
    rollback_tested: bool = False,
    enforce: bool = False,
    format: Paged = "json",
    github: GitHubFlags = GITHUB_DEFAULTS,
) -> int:
    """Whether a commit is ready to release: CI, blocking issues, changelog, rollback and security alerts.

    Parameters
    ----------
    ref
        A tag, branch or commit. By default, the default branch.
    pull
        Release this pull request's head instead.
    base
        The branch whose required checks apply. By default, the default branch.
    rollback
        Where the rollback plan is. It is recorded as your word.
    rollback_tested
        You say that this plan was tested.
    enforce
        Exit 1 for blocked and 3 for needs_evidence.
    """
    if rollback_tested and not rollback:
        raise DeponeError("--rollback-tested names no plan.", "Add --rollback REFERENCE.")
    plan = None
    if rollback:
        plan = {"reference": rollback, "tested": rollback_tested}
    return _packet(github, format, enforce, kind="release", target=ref, pull=pull, base=base, rollback=plan)


def _packet(github: GitHubFlags, format: Paged, enforce: bool, **fields: Any) -> int:
    """Make and show the packet that the `fields` of an EvidenceRequest describe. Return the exit status."""
    import asyncio

    from depone.packets.commands import evidence as operation

    destination = Destination(github.output)
    request = operation.EvidenceRequest(**fields, **github.place)
    result = asyncio.run(operation.evidence(request))
    return showing.verdict(destination, result, format, enforce)


def diff(
    old: Path, new: Path, /, *, enforce: bool = False, format: Readable = "text", output: Path | None = None
) -> int:
    """Show what changed between two packets of one subject.

    Parameters
    ----------
    enforce
        Exit 3 if the old packet's evidence must be verified again.
    """
    from depone.core.evidence import EXIT_CODES
    from depone.packets import views
    from depone.packets.commands import diff as operation

    destination = Destination(output)
    result = operation.diff(operation.DiffRequest(old=old, new=new))
    showing.page(destination, result, format, views.difference)
    if enforce and result.verify_again:
        return EXIT_CODES["needs_evidence"]
    return 0


def trace(
    source: str | None = None,
    /,
    *,
    issue: str | None = None,
    map: Path | None = None,
    base: str | None = None,
    no_run: bool = False,
    fresh: bool = False,
    enforce: bool = False,
    format: Readable = "text",
    github: GitHubFlags = GITHUB_DEFAULTS,
) -> int:
    """Show which acceptance criteria a passing test satisfies.

    Parameters
    ----------
    source
        A Markdown file, or an issue's number or address.
    issue
        Another way to name an issue.
    map
        A YAML file that lists tests under each criterion's id.
    base
        Take the policy and the test command from the merge base with this ref.
    no_run
        Only list the criteria and their links.
    fresh
        Ignore cached runs.
    enforce
        Exit 1 if a linked test fails, and 3 if a criterion is not satisfied.
    """
    from depone.packets import views
    from depone.packets.commands import trace as operation

    if (source is None) == (issue is None):
        raise DeponeError("`depone trace` needs one Markdown file or one issue.", "Try `depone trace docs/spec.md`.")
    destination = Destination(github.output)
    request = operation.TraceRequest(
        source=source or issue or "", map=map, base=base, run=not no_run, fresh=fresh, **github.place
    )
    with progress() as step:
        result = operation.trace(request, step)
    showing.page(destination, result, format, views.trace)
    return showing.exit_status(result, enforce)


def replay(
    file: Path,
    /,
    *,
    policy: Path | None = None,
    check: Path | None = None,
    post: list[Channel] | None = None,
    enforce: bool = False,
    format: Format = "text",
    output: Path | None = None,
) -> int:
    """Judge a saved snapshot again, offline.

    Parameters
    ----------
    file
        What --save-snapshot wrote.
    policy
        Judge under this policy instead of the saved one.
    check
        A check's snapshot, to join to a pull request's in one verdict.
    post
        Post a pull request's verdict, as `depone pr --post` does. Only this reaches GitHub.
    enforce
        Exit 1 for blocked and 3 for needs_evidence.
    """
    from depone.governance.commands import replay as operation

    destination = Destination(output)
    queue_commit = operation.queue_commit(file) if post else None
    result = operation.replay(operation.ReplayRequest(file=file, policy=policy, check=check))
    status = showing.verdict(destination, result, format, enforce)
    if post:
        _post(result, post, GITHUB_DEFAULTS.timeout, queue_commit)
    return status
