"""Collects the snapshot of a pull request in three rounds: itself, what it names, and what those leave open."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar, get_args

from depone.config.collect import documents
from depone.config.collect.documents import CODEOWNERS, POLICY, Found
from depone.core import credentials, limits
from depone.core.change import Change, ChangedFile, Document
from depone.core.choices import WorkType
from depone.core.gap import Gap
from depone.github import graphql
from depone.github.models import Checks, Demands, Extras, Issue, Listing, Protection, Pull, Push, Review
from depone.github.repository import Hosted
from depone.github.session import is_final, refusal
from depone.policy.load import Effective, load
from depone.policy.schema import Policy
from depone.pulls.collect import files, inspection
from depone.pulls.models.snapshots import Asked, PullSnapshot, UnreadPull
from depone.pulls.rules import ci, links, logs, reviews, scanner
from depone.pulls.rules.reviewer_states import last_words
from depone.scans.collect import scanners
from depone.scans.models import Inspection
from depone.scans.rules import secrets
from depone.system import stopping

K = TypeVar("K")
T = TypeVar("T")
_PAUSES = (0.5, 1.0, 1.5)  # GitHub starts to work out mergeability when it is first asked.


async def each(keys: Iterable[K], ask: Callable[[K], Awaitable[T]]) -> dict[K, T]:
    unique = list(dict.fromkeys(keys))
    return dict(zip(unique, await asyncio.gather(*map(ask, unique)), strict=True))


async def collect(
    hosted: Hosted, number: int, asked: Asked, *, scan: bool = False
) -> tuple[PullSnapshot | UnreadPull, Effective]:
    pull = await hosted.pull(number)
    if isinstance(pull, Gap):
        if is_final(pull):
            raise refusal(f"Pull request {number} of {hosted.name}", pull)
        return UnreadPull(repo=hosted.name, number=number, asked=asked, gap=pull), load(None)
    base = pull.base_sha
    with hosted.client.transport.leaving_time():
        (diffs, said, extras, checks, guard), (root, policy_guess, owners_guess) = await asyncio.gather(
            asyncio.gather(
                hosted.files(number),
                hosted.reviews(number),
                graphql.read_extras(hosted.client, hosted.name, number),
                hosted.runs(pull.head_sha),
                hosted.rules(pull.base_ref),
            ),
            asyncio.gather(hosted.tree(base, whole=False), POLICY.guess(hosted, base), CODEOWNERS.guess(hosted, base)),
        )
    found, has_own = await POLICY.settle(hosted, base, policy_guess, root), any(e.path == ".depone" for e in root.items)
    effective = await documents.governing(hosted, base, found, with_waivers=has_own)
    policy = effective.policy
    named = files.named(diffs.items)

    async def read_files() -> tuple[tuple[ChangedFile, ...], Inspection]:
        read = await files.read(hosted, pull, diffs.items, policy)
        return read, await inspection.inspect(hosted, pull, diffs.items, read)

    async def people() -> tuple[Found, dict[str, tuple[str, ...] | Gap]]:
        owners = await CODEOWNERS.settle(hosted, base, owners_guess, root)
        return owners, await _teams(hosted, said, owners, named, policy)

    (again, read, (owners, teams), writers, push), (checks, merge, guard, mentioned, flows) = await asyncio.gather(
        asyncio.gather(
            _again(hosted, pull),
            read_files(),
            people(),
            each((name for name in last_words(said.items) if name not in extras.writers), hosted.can_write),
            _last_push(hosted, pull, said, guard, policy),
        ),
        asyncio.gather(
            with_logs(hosted, checks),
            _merge_checks(hosted, extras),
            hosted.with_branch(pull.base_ref, guard),
            _mentioned(hosted, pull, extras),
            _scanner_workflows(hosted, checks, base, asked),
        ),
    )
    changed, inspected = read
    scans = await stopping.in_thread(lambda: tuple(scanners.on_diff(changed))) if scan else ()
    if (
        secrets.values(changed)
        or credentials.find(pull.body)
        or any(s.alerts for s in scans if s.scanner == "kingfisher")
    ):
        hosted.client.keep_nothing()
    same = isinstance(again, Pull) and _ends(again) == _ends(pull)
    snapshot = PullSnapshot(
        repo=hosted.name,
        asked=asked,
        pull=again if same and isinstance(again, Pull) else pull,
        again=again,
        change=Change(files=changed, branch=pull.head_ref),
        files_gap=files.gap_in(diffs, pull),
        checks=checks,
        merge_checks=merge,
        protection=guard,
        reviews=said,
        extras=extras,
        writers=writers,
        teams=teams,
        last_push=push,
        mentioned=mentioned,
        codeowners=owners,
        base_workflows=flows,
        scans=scans,
        inspection=inspected,
    )
    return snapshot, effective


async def with_logs(hosted: Hosted, checks: Checks) -> Checks:
    async def excerpt(job: str) -> str | Gap:
        log = await hosted.log(int(job))
        return log if isinstance(log, Gap) else logs.excerpt(log)

    jobs = map(str, ci.failed_jobs(checks)[: limits.FAILED_LOGS])
    checks, excerpts = await asyncio.gather(hosted.with_suites(checks), each(jobs, excerpt))
    return checks.model_copy(update={"logs": excerpts})


def _ends(pull: Pull) -> tuple[str, str, str]:
    return pull.head_sha, pull.base_sha, pull.base_ref


async def _again(hosted: Hosted, first: Pull) -> Pull | Gap:
    pull = await hosted.pull(first.number)
    for pause in _PAUSES:
        settled = isinstance(pull, Gap) or pull.state != "open" or pull.mergeable is not None
        if settled or hosted.client.transport.remaining < pause + 1:
            break
        await asyncio.sleep(pause)
        pull = await hosted.pull(first.number)
    return pull


async def _teams(
    hosted: Hosted, said: Listing[Review], owners: Found, changed: list[ChangedFile], policy: Policy
) -> dict[str, tuple[str, ...] | Gap]:
    """Of each team that may have a say, only those members are kept who reviewed."""
    reviewers = last_words(said.items)
    names = [who for group in reviews.owners_of(owners, changed) for who in group]
    risks = reviews.risks_of(policy, changed, get_args(WorkType))
    names += [who for rule in reviews.reviewer_rules(policy, changed, risks) for who in rule.reviewers]

    async def members(team: str) -> tuple[str, ...] | Gap:
        found = await hosted.members(team)
        return found.gap or tuple(sorted(reviewers.keys() & {name.lower() for name in found.items}))

    teams = (who.lower()[1:] for who in names if who.startswith("@") and "/" in who)
    return await each(teams if reviewers else (), members)


async def _last_push(
    hosted: Hosted, pull: Pull, said: Listing[Review], guard: Protection, policy: Policy
) -> Push | Gap | None:
    rules = [*(rule.demands for rule in guard.rules.items), guard.classic]
    by_github = any(isinstance(rule, Demands) and rule.last_push for rule in rules)
    by_policy = policy.review.required_reviewers or policy.review.require_code_owners_for_protected_paths
    if not (by_github or by_policy or policy.risk_rules) or not any(r.state == "APPROVED" for r in said.items):
        return None
    if pull.head_repo is None:
        return Gap(kind="not_found", detail="the head's repository is gone")
    return await Hosted(hosted.client, pull.head_repo).last_push(pull.head_ref, pull.head_sha)


async def _merge_checks(hosted: Hosted, extras: Extras) -> Checks | None:
    return await hosted.runs(extras.checked_merge_commit) if extras.checked_merge_commit else None


async def _mentioned(hosted: Hosted, pull: Pull, extras: Extras) -> tuple[Issue | Gap, ...]:
    closed = {(issue.repo.lower(), issue.number) for issue in extras.closes}
    named = links.mentions(pull.body, hosted.name, pull.url.split("/")[2].lower() if "//" in pull.url else "")
    asks = (Hosted(hosted.client, repo).issue(number) for repo, number in named if (repo.lower(), number) not in closed)
    found = await asyncio.gather(*asks)
    if any(isinstance(item, Issue) and credentials.find(item.body) for item in found):
        hosted.client.keep_nothing()
    return tuple(item if isinstance(item, Gap) else item.model_copy(update={"body": ""}) for item in found)


async def _scanner_workflows(hosted: Hosted, checks: Checks, base: str, asked: Asked) -> tuple[Document, ...]:
    paths = scanner.workflows_wanted(checks) if asked.standard == "security-focused" else []
    found = await each(paths, lambda path: documents.document(hosted, path, base, limits.SCANNED_BYTES))
    return tuple(document for document in found.values() if isinstance(document, Document))
