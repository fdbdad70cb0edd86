"""Collects the snapshot of a commit, and of its release."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TypeVar, get_args

from depone.config.collect.documents import POLICY, governing
from depone.core.gap import Gap
from depone.github.models import AlertSource, Issue, Listing, TreeEntry
from depone.github.repository import Hosted
from depone.github.session import refusal
from depone.packets.rules import release as rules
from depone.policy.load import Effective
from depone.pulls.collect import pull as pulls
from depone.pulls.collect.pull import each, with_logs
from depone.pulls.models.snapshots import Asked, CommitSnapshot, ReleaseSnapshot, Rollback, UnreadPull

T = TypeVar("T")


async def of_commit(
    hosted: Hosted, ref: str | None, base: str | None, also: Callable[[str, Effective], Awaitable[T]]
) -> tuple[CommitSnapshot, Effective, T]:
    """The policy is the commit's own, and the required checks are those of `base` or of the default branch.

    `also` is given the commit and the policy, and runs beside the last round.
    """
    about, sha = await asyncio.gather(hosted.about(), each([ref] if ref else [], hosted.commit))
    if isinstance(about, Gap):
        raise refusal(f"The repository {hosted.name}", about)
    ref, branch = ref or about.default_branch, base or about.default_branch
    commit = sha.get(ref) or await hosted.commit(ref)
    if isinstance(commit, Gap):
        raise refusal(f"The ref {ref!r} of {hosted.name}", commit)
    with hosted.client.transport.leaving_time():
        checks, guard, root, guess = await asyncio.gather(
            hosted.runs(commit), hosted.rules(branch), hosted.tree(commit, whole=False), POLICY.guess(hosted, commit)
        )
    effective = await governing(hosted, commit, await POLICY.settle(hosted, commit, guess, root))
    again, checks, guard, more = await asyncio.gather(
        hosted.commit(ref), with_logs(hosted, checks), hosted.with_branch(branch, guard), also(commit, effective)
    )
    url = f"{about.url}/commit/{commit}"
    snapshot = CommitSnapshot(
        repo=hosted.name, ref=ref, sha=commit, url=url, again=again, checks=checks, protection=guard
    )
    return snapshot, effective, more


async def of_ref(
    hosted: Hosted, ref: str | None, rollback: Rollback | None, base: str | None = None
) -> tuple[ReleaseSnapshot, Effective]:
    (commit, effective, (paperwork, blockers)), alerts = await asyncio.gather(
        of_commit(hosted, ref, base, partial(_around, hosted)), each(get_args(AlertSource), hosted.alerts)
    )
    return ReleaseSnapshot(
        **dict(commit), blockers=blockers, paperwork=paperwork, alerts=alerts, rollback=rollback
    ), effective


async def _around(hosted: Hosted, sha: str, effective: Effective) -> tuple[Listing[str], Listing[Issue]]:
    tree, blockers = await asyncio.gather(
        hosted.tree(sha, whole=True), _labelled(hosted, rules.blocking_labels(effective.policy))
    )
    return _paperwork(tree), blockers


async def of_pull(hosted: Hosted, number: int, rollback: Rollback | None) -> tuple[ReleaseSnapshot, Effective]:
    """The policy is the base's, so that the pull request cannot loosen its own terms."""
    (found, effective), alerts = await asyncio.gather(
        pulls.collect(hosted, number, Asked()), each(get_args(AlertSource), hosted.alerts)
    )
    if isinstance(found, UnreadPull):
        raise refusal(f"Pull request {number} of {hosted.name}", found.gap)
    paperwork, blockers = await _around(hosted, found.pull.head_sha, effective)
    snapshot = ReleaseSnapshot(
        repo=hosted.name,
        ref=found.pull.head_ref,
        sha=found.pull.head_sha,
        url=found.pull.url,
        again=found.again if isinstance(found.again, Gap) else found.again.head_sha,
        checks=found.checks,
        protection=found.protection,
        pull=found,
        blockers=blockers,
        paperwork=paperwork,
        alerts=alerts,
        rollback=rollback,
    )
    return snapshot, effective


def _paperwork(tree: Listing[TreeEntry]) -> Listing[str]:
    paths = (entry.path for entry in tree.items if entry.mode.startswith("1") and rules.is_paperwork(entry.path))
    return Listing(items=tuple(sorted(paths, key=lambda path: (path.count("/"), path))[:100]), gap=tree.gap)


async def _labelled(hosted: Hosted, labels: Sequence[str]) -> Listing[Issue]:
    """GitHub's filter takes a comma for "and", so a label that holds one means reading every open issue."""
    filters = [{}] if any("," in label for label in labels) else [{"labels": label} for label in labels]
    lists = await asyncio.gather(*(hosted.issues(state="open", **query) for query in filters))
    issues = {issue.number: issue.model_copy(update={"body": ""}) for found in lists for issue in found.items}
    gap = next((found.gap for found in lists if found.gap and found.gap.kind != "disabled"), None)
    return Listing(items=tuple(issues[number] for number in sorted(issues)), gap=gap)
