"""Asks GitHub who approved a waiver, since the name in the file is only what somebody typed."""

import asyncio
from collections.abc import Sequence

from depone.config.collect import documents
from depone.core import limits
from depone.core.change import ChangedFile, Document
from depone.core.clock import now
from depone.core.gap import Gap
from depone.github.client import each
from depone.github.repository import Hosted
from depone.guard.standing import covers
from depone.policy import waivers
from depone.policy.load import Effective
from depone.policy.waivers import WAIVERS_PATH, Waiver
from depone.pulls.rules.reviewer_states import latest_opinions
from depone.scans.rules import waiving
from depone.scans.rules.worktype import paths_of

_MOST_VERSIONS = 100


async def doubts(hosted: Hosted, sha: str, effective: Effective, files: Sequence[ChangedFile]) -> dict[str, str]:
    """Return why GitHub does not confirm a waiver's approver, by the id of each such waiver in the commit `sha`."""
    written, _ = waivers.read(effective.waivers)
    standings = waiving.standings(written, effective.policy, now()[:10])
    paths = paths_of(files)
    relevant = []
    for waiver, standing in zip(written, standings, strict=True):
        # A finding about a test can lie in a file that the change leaves alone.
        may_apply = waiver.rule.startswith("tests.") or any(covers(waiver.paths, path) for path in paths)
        if standing.state == "active" and may_apply:
            relevant.append(waiver)
    if not relevant:
        return {}

    origins = await _origins(hosted, sha, relevant)
    if isinstance(origins, Gap):
        return {waiver.id: f"its history could not be read: {origins.detail}" for waiver in relevant}
    approvers = await each(origins.values(), lambda commit: _approvers(hosted, commit))

    doubted = {}
    for waiver in relevant:
        commit = origins[waiver.id]
        logins = approvers[commit]
        if isinstance(logins, Gap):
            doubted[waiver.id] = f"the reviews of {commit[:8]} could not be read: {logins.detail}"
        elif (waiver.approver or "").lower().removeprefix("@") not in logins:
            doubted[waiver.id] = f"{waiver.approver} approved no pull request that brought it, in {commit[:8]}"
    return doubted


async def _origins(hosted: Hosted, sha: str, wanted: Sequence[Waiver]) -> dict[str, str] | Gap:
    """Return the commit since which each waiver has been just as it is, by the waiver's id."""
    history = await hosted.history(WAIVERS_PATH, sha, _MOST_VERSIONS)
    if history.gap and not history.items:
        return history.gap
    origins = {waiver.id: sha for waiver in wanted}
    unchanged = list(wanted)
    for commit in history.items:
        version = await documents.document(hosted, WAIVERS_PATH, commit, limits.PACKET_BYTES, pinned=True)
        if isinstance(version, Gap):
            return version
        then = waivers.read(version)[0] if isinstance(version, Document) else []
        unchanged = [waiver for waiver in unchanged if waiver in then]
        if not unchanged:
            break
        origins.update({waiver.id: commit for waiver in unchanged})
    return origins


async def _approvers(hosted: Hosted, commit: str) -> set[str] | Gap:
    """Return the logins, in lower case, of the writers who approved the last head of a commit's pull request."""
    merged = await hosted.merged_with(commit)
    if merged.gap:
        return merged.gap
    names = []
    for pull, head in merged.items:
        reviews = await hosted.reviews(pull.number)
        if reviews.gap:
            return reviews.gap
        for name, review in latest_opinions(reviews.items).items():
            if review.state == "APPROVED" and review.commit == head and name != pull.author.lower():
                names.append(name)

    # Anyone can leave an approval on a public repository.
    can_write = await asyncio.gather(*[hosted.can_write(name) for name in names])
    return {name for name, answer in zip(names, can_write, strict=True) if answer is True}
