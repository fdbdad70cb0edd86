"""Collects the snapshot of a commit, and of its release."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TypeVar, get_args

from depone.config.collect.documents import POLICY, governing
from depone.core.gap import Gap
from depone.github.client import each
from depone.github.models import AlertSource, Issue, Listing, TreeEntry
from depone.github.repository import Hosted
from depone.github.session import refusal
from depone.packets.rules import release as rules
from depone.policy.load import Effective
from depone.pulls.collect import pull as pulls
from depone.pulls.collect.pull import with_logs
from depone.pulls.models.snapshots import Asked, CommitSnapshot, ReleaseSnapshot, Rollback, UnreadPull

T = TypeVar("T")

_MOST_PAPERWORK_FILES = 100


async def of_commit(
    hosted: Hosted, ref: str | None, base: str | None, also: Callable[[str, Effective], Awaitable[T]]
) -> tuple[CommitSnapshot, Effective, T]:
    """Return the snapshot of the commit at `ref`, its policy, and what `also` returned.

    The policy is the commit's own, and the required checks are those of `base` or of the default branch.
    `also` is given the commit and the policy, and runs beside the last round of requests.
    Raises DeponeError if the repository or the ref cannot be read.
    """
    # A named ref is resolved in the first round. The default branch has to wait until its name is known.
    named_refs = [ref] if ref else []
    about, resolved = await asyncio.gather(hosted.about(), each(named_refs, hosted.commit))
    if isinstance(about, Gap):
        raise refusal(f"The repository {hosted.name}", about)
    ref = ref or about.default_branch
    branch = base or about.default_branch
    sha = resolved.get(ref)
    if not sha:
        sha = await hosted.commit(ref)
    if isinstance(sha, Gap):
        raise refusal(f"The ref {ref!r} of {hosted.name}", sha)

    with hosted.client.transport.leaving_time():
        checks, protection, root, guessed_policy = await asyncio.gather(
            hosted.runs(sha), hosted.rules(branch), hosted.tree(sha, whole=False), POLICY.guess(hosted, sha)
        )
    policy_file = await POLICY.settle(hosted, sha, guessed_policy, root)
    effective = await governing(hosted, sha, policy_file)

    # The ref is resolved again, so that the rules can tell whether it moved in the meantime.
    sha_again, checks, protection, extra = await asyncio.gather(
        hosted.commit(ref), with_logs(hosted, checks), hosted.with_branch(branch, protection), also(sha, effective)
    )
    snapshot = CommitSnapshot(
        repo=hosted.name,
        ref=ref,
        sha=sha,
        url=f"{about.url}/commit/{sha}",
        again=sha_again,
        checks=checks,
        protection=protection,
    )
    return snapshot, effective, extra


async def of_ref(
    hosted: Hosted, ref: str | None, rollback: Rollback | None, base: str | None = None
) -> tuple[ReleaseSnapshot, Effective]:
    """Return the snapshot of a release of the commit at `ref`, and that commit's policy."""
    collected, alerts = await asyncio.gather(
        of_commit(hosted, ref, base, partial(_paperwork_and_blockers, hosted)),
        each(get_args(AlertSource), hosted.alerts),
    )
    commit, effective, (paperwork, blockers) = collected
    snapshot = ReleaseSnapshot(**dict(commit), blockers=blockers, paperwork=paperwork, alerts=alerts, rollback=rollback)
    return snapshot, effective


async def of_pull(hosted: Hosted, number: int, rollback: Rollback | None) -> tuple[ReleaseSnapshot, Effective]:
    """Return the snapshot of a release of a pull request's head, and the policy that governs it.

    The policy is the base's, so that the pull request cannot loosen its own terms.
    Raises DeponeError if the pull request cannot be read.
    """
    collected, alerts = await asyncio.gather(
        pulls.collect(hosted, number, Asked()), each(get_args(AlertSource), hosted.alerts)
    )
    pull_snapshot, effective = collected
    if isinstance(pull_snapshot, UnreadPull):
        raise refusal(f"Pull request {number} of {hosted.name}", pull_snapshot.gap)
    pull = pull_snapshot.pull
    paperwork, blockers = await _paperwork_and_blockers(hosted, pull.head_sha, effective)
    sha_again: str | Gap
    if isinstance(pull_snapshot.again, Gap):
        sha_again = pull_snapshot.again
    else:
        sha_again = pull_snapshot.again.head_sha
    snapshot = ReleaseSnapshot(
        repo=hosted.name,
        ref=pull.head_ref,
        sha=pull.head_sha,
        url=pull.url,
        again=sha_again,
        checks=pull_snapshot.checks,
        protection=pull_snapshot.protection,
        pull=pull_snapshot,
        blockers=blockers,
        paperwork=paperwork,
        alerts=alerts,
        rollback=rollback,
    )
    return snapshot, effective


async def _paperwork_and_blockers(
    hosted: Hosted, sha: str, effective: Effective
) -> tuple[Listing[str], Listing[Issue]]:
    """Return the commit's changelogs and rollback plans, and the open issues that may block its release."""
    labels = rules.blocking_labels(effective.policy)
    tree, blockers = await asyncio.gather(hosted.tree(sha, whole=True), _open_issues_labelled(hosted, labels))
    return _paperwork(tree), blockers


def _paperwork(tree: Listing[TreeEntry]) -> Listing[str]:
    """Return the paths of the changelogs and rollback plans in a tree, those nearest its root first."""
    paths = []
    for entry in tree.items:
        # Every Git mode but a folder's starts with 1.
        if entry.mode.startswith("1") and rules.is_paperwork(entry.path):
            paths.append(entry.path)
    paths.sort(key=lambda path: (path.count("/"), path))
    return Listing(items=tuple(paths[:_MOST_PAPERWORK_FILES]), gap=tree.gap)


async def _open_issues_labelled(hosted: Hosted, labels: Sequence[str]) -> Listing[Issue]:
    """Return the open issues that may have one of the labels, by number and without their text."""
    if any("," in label for label in labels):
        # GitHub's filter takes a comma for "and", so a label that holds one means reading every open issue.
        requests = [hosted.issues(state="open")]
    else:
        requests = [hosted.issues(state="open", labels=label) for label in labels]
    by_number = {}
    gap = None
    for answer in await asyncio.gather(*requests):
        for issue in answer.items:
            by_number[issue.number] = issue.model_copy(update={"body": ""})
        # A repository that has turned issues off has none that could block.
        if gap is None and answer.gap and answer.gap.kind != "disabled":
            gap = answer.gap
    return Listing(items=tuple(by_number[number] for number in sorted(by_number)), gap=gap)
