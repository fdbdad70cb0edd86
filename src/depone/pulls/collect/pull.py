"""Collects the snapshot of a pull request in three rounds: itself, what it names, and what those leave open."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from depone.check.collect.intent import claims_in
from depone.config.collect import documents
from depone.config.collect.documents import Found
from depone.core import credentials, limits
from depone.core.change import Change, ChangedFile, Document
from depone.core.gap import Gap
from depone.github import graphql
from depone.github.client import each
from depone.github.models import Checks, Extras, Issue, Listing, Protection, Pull, Review, Tip
from depone.github.repository import FileDiff, Hosted
from depone.github.session import is_final, refusal
from depone.languages.roles import role_of
from depone.policy.load import Effective, load
from depone.policy.schema import Policy
from depone.pulls.collect import base, files, inspection, people, waivers
from depone.pulls.models.snapshots import Asked, PullSnapshot, UnreadPull
from depone.pulls.rules import ci, links, logs, scanner
from depone.scans.collect import scanners
from depone.scans.models import Inspection, Scan
from depone.scans.rules import secrets
from depone.system import stopping

# GitHub starts to work out mergeability when it is first asked. These are the seconds between further tries.
_MERGEABILITY_PAUSES = (0.5, 1.0, 1.5)


@dataclass(frozen=True)
class _SecondRound:
    """What can be asked as soon as the pull request's head and base are known."""

    diffs: Listing[FileDiff]
    reviews: Listing[Review]
    extras: Extras
    checks: Checks
    protection: Protection
    base: base.Base


async def collect(
    hosted: Hosted, number: int, asked: Asked, *, scan: bool = False
) -> tuple[PullSnapshot | UnreadPull, Effective]:
    """Return a pull request's snapshot, and the policy of its base. With `scan`, the scanners read its diff.

    Raises DeponeError if this token can see no such pull request.
    """
    pull = await hosted.pull(number)
    if isinstance(pull, Gap):
        if is_final(pull):
            raise refusal(f"Pull request {number} of {hosted.name}", pull)
        return UnreadPull(repo=hosted.name, number=number, asked=asked, gap=pull), load(None)

    with hosted.client.transport.leaving_time():
        known = await _second_round(hosted, number, pull)
    effective = await base.policy(hosted, known.base)
    snapshot = await _third_round(hosted, pull, known, effective.policy, asked)

    changed = snapshot.change.files
    doubted_waivers = await waivers.doubts(hosted, known.base.sha, effective, changed)
    scans: tuple[Scan, ...] = ()
    if scan:
        scans = await stopping.in_thread(lambda: tuple(scanners.on_diff(changed)))
    if _holds_secret(pull, changed, scans):
        hosted.client.keep_nothing()
    return snapshot.model_copy(update={"scans": scans, "doubted_waivers": doubted_waivers}), effective


async def _second_round(hosted: Hosted, number: int, pull: Pull) -> _SecondRound:
    results = await asyncio.gather(
        hosted.files(number),
        hosted.reviews(number),
        graphql.read_extras(hosted.client, hosted.name, number),
        hosted.runs(pull.head_sha),
        hosted.rules(pull.base_ref),
        base.read(hosted, pull),
    )
    return _SecondRound(*results)


async def _third_round(hosted: Hosted, pull: Pull, known: _SecondRound, policy: Policy, asked: Asked) -> PullSnapshot:
    """Ask what the second round left open, and return the snapshot, as yet without scans."""
    # `gather` keeps the types of at most six results, so the requests go in two groups, which run together.
    first_group = asyncio.gather(
        _read_again(hosted, pull),
        _read_files(hosted, pull, known.diffs.items, policy),
        _codeowners_and_teams(hosted, known, policy),
        people.write_access(hosted, known.reviews, known.extras),
        people.last_push(hosted, pull, known.reviews, known.protection, policy),
    )
    second_group = asyncio.gather(
        with_logs(hosted, known.checks),
        _merge_checks(hosted, known.extras),
        _mentioned_issues(hosted, pull, known.extras),
        _scanner_workflows(hosted, known.checks, known.base.sha, asked),
        _claims(hosted, pull, known.diffs.items),
    )
    first_results, second_results = await asyncio.gather(first_group, second_group)
    again, (changed, inspected), (codeowners, teams), writers, last_push = first_results
    checks, merge_checks, mentioned, base_workflows, claims = second_results

    return PullSnapshot(
        repo=hosted.name,
        asked=asked,
        pull=_best_reading(pull, again),
        again=again,
        change=Change(files=changed, branch=pull.head_ref),
        files_gap=files.gap_in(known.diffs, pull),
        checks=checks,
        merge_checks=merge_checks,
        protection=_with_branch(known.protection, known.base.tip),
        reviews=known.reviews,
        extras=known.extras,
        writers=writers,
        teams=teams,
        last_push=last_push,
        mentioned=mentioned,
        codeowners=codeowners,
        base_workflows=base_workflows,
        inspection=inspected,
        claims=claims,
    )


async def with_logs(hosted: Hosted, checks: Checks) -> Checks:
    """Return `checks` with an excerpt of each failed job's log, and with the check suites if they are needed."""

    async def read_excerpt(job_id: str) -> str | Gap:
        log = await hosted.log(int(job_id))
        if isinstance(log, Gap):
            return log
        return logs.excerpt(log)

    job_ids = [str(job_id) for job_id in ci.failed_jobs(checks)[: limits.FAILED_LOGS]]
    checks, excerpts = await asyncio.gather(hosted.with_suites(checks), each(job_ids, read_excerpt))
    return checks.model_copy(update={"logs": excerpts})


async def _read_again(hosted: Hosted, first: Pull) -> Pull | Gap:
    """Return the pull request as it is now, after a short wait if GitHub has yet to say whether it can merge."""
    pull = await hosted.pull(first.number)
    for pause in _MERGEABILITY_PAUSES:
        if isinstance(pull, Gap) or pull.state != "open" or pull.mergeable is not None:
            break
        if hosted.client.transport.remaining < pause + 1:
            break
        await asyncio.sleep(pause)
        pull = await hosted.pull(first.number)
    return pull


def _best_reading(first: Pull, again: Pull | Gap) -> Pull:
    """Return the later reading of a pull request, unless it has moved from what the rest was collected for."""
    if isinstance(again, Gap):
        return first
    if (again.head_sha, again.base_sha, again.base_ref) != (first.head_sha, first.base_sha, first.base_ref):
        return first
    return again


async def _read_files(
    hosted: Hosted, pull: Pull, diffs: Sequence[FileDiff], policy: Policy
) -> tuple[tuple[ChangedFile, ...], Inspection]:
    changed = await files.read(hosted, pull, diffs, policy)
    inspected = await inspection.inspect(hosted, pull, diffs, changed)
    return changed, inspected


async def _codeowners_and_teams(hosted: Hosted, known: _SecondRound, policy: Policy) -> tuple[Found, people.Teams]:
    """Return CODEOWNERS and the teams with a say. To save a round, the teams of the guessed file are read meanwhile."""
    paths = files.paths_only(known.diffs.items)
    guess = known.base.codeowners_guess
    codeowners, teams = await asyncio.gather(
        base.codeowners(hosted, known.base), people.teams(hosted, known.reviews, guess, paths, policy)
    )
    if codeowners != guess:
        teams = await people.teams(hosted, known.reviews, codeowners, paths, policy)
    return codeowners, teams


def _with_branch(protection: Protection, tip: Tip | Gap) -> Protection:
    """Return a branch's protection with what the branch itself shows of its classic rule, if that rule is hidden."""
    if not isinstance(protection.classic, Gap):
        return protection
    shown = tip if isinstance(tip, Gap) else tip.branch
    return protection.model_copy(update={"branch": shown})


async def _claims(hosted: Hosted, pull: Pull, diffs: Sequence[FileDiff]) -> tuple[str, ...]:
    """Return the author's reasons for editing tests. The commits are read only if a test file loses a line."""
    if not any(diff.deletions and role_of(diff.old_path or diff.path) in ("test", "support") for diff in diffs):
        return ()
    messages = await hosted.messages(pull.number)
    return claims_in("\n\n".join(messages.items))


async def _merge_checks(hosted: Hosted, extras: Extras) -> Checks | None:
    """Return the checks of GitHub's test merge commit, if it has any."""
    if not extras.checked_merge_commit:
        return None
    return await hosted.runs(extras.checked_merge_commit)


async def _mentioned_issues(hosted: Hosted, pull: Pull, extras: Extras) -> tuple[Issue | Gap, ...]:
    """Return the issues that the description links and does not close, without their bodies."""
    closed = {(issue.repo.lower(), issue.number) for issue in extras.closes}
    requests = []
    for repo, number in links.mentions(pull.body, hosted.name, _host_of(pull.url)):
        if (repo.lower(), number) not in closed:
            requests.append(Hosted(hosted.client, repo).issue(number))

    mentioned: list[Issue | Gap] = []
    for issue in await asyncio.gather(*requests):
        if isinstance(issue, Gap):
            mentioned.append(issue)
            continue
        if credentials.find(issue.body):
            hosted.client.keep_nothing()
        mentioned.append(issue.model_copy(update={"body": ""}))
    return tuple(mentioned)


def _host_of(url: str) -> str:
    if "//" not in url:
        return ""
    return url.split("/")[2].lower()


async def _scanner_workflows(hosted: Hosted, checks: Checks, base_sha: str, asked: Asked) -> tuple[Document, ...]:
    """Return the base's workflows that ran a secret scanner, which only the security-focused standard reads."""
    if asked.standard != "security-focused":
        return ()
    paths = scanner.workflows_wanted(checks)
    found = await each(paths, lambda path: documents.document(hosted, path, base_sha, limits.SCANNED_BYTES))
    return tuple(document for document in found.values() if isinstance(document, Document))


def _holds_secret(pull: Pull, changed: Sequence[ChangedFile], scans: Sequence[Scan]) -> bool:
    """Return whether the diff or the description holds a secret, which must not reach the cache."""
    if secrets.values(changed) or credentials.find(pull.body):
        return True
    return any(scan.alerts for scan in scans if scan.scanner == "kingfisher")
