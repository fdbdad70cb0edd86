"""Sums work up for whoever comes next: a reviewer of a pull request, or another agent."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.github import session
from depone.github.models import Place, Repo
from depone.github.repository import Hosted
from depone.packets.collect import release
from depone.packets.models.packet import Packet
from depone.packets.rules.release import assess_release
from depone.planning.models.handoff import Handoff, HandoffOptions, PullSummary, SummaryOptions
from depone.planning.rules import handoff as rules
from depone.planning.rules.summary import summarise
from depone.policy.load import Effective
from depone.pulls.collect import pull, repository
from depone.pulls.models.gate import PullAssessment
from depone.pulls.models.snapshots import Asked, UnreadPull
from depone.pulls.rules.pull import assess_pull

K = TypeVar("K")
T = TypeVar("T")


async def summary(place: Place, options: SummaryOptions) -> PullSummary:
    """Assess a pull request, and return its summary. Raises DeponeError if it cannot be read."""
    async with session.connect(place) as hosted:
        snapshot, effective = await pull.collect(hosted, options.pull_number, Asked(), scan=True)
    if isinstance(snapshot, UnreadPull):
        raise session.refusal(f"Pull request {snapshot.number} of {snapshot.repo}", snapshot.gap)
    return summarise(snapshot, assess_pull(snapshot, effective, now()))


async def handoff(place: Place, options: HandoffOptions) -> Handoff:
    """Collect and assess the issue, pull request and release that the options name, and return the handoff."""
    async with session.connect(place) as hosted:
        (repo, effective), issue, collected_pull, collected_release = await asyncio.gather(
            _repository_and_policy(hosted),
            _read_if_named(options.issue_number, partial(session.issue, hosted)),
            _read_if_named(options.pull_number, lambda number: pull.collect(hosted, number, Asked(), scan=True)),
            _read_if_named(options.release_ref, lambda ref: release.of_ref(hosted, ref, None)),
        )
    at = now()

    # The handoff is under the pull request's policy, or else the release's, or else the default branch's.
    release_packet: Packet | str | None
    if isinstance(collected_release, tuple):
        release_snapshot, effective = collected_release
        release_packet = assess_release(release_snapshot, effective, at)
    else:
        release_packet = collected_release
    pull_assessment: PullAssessment | str | None
    if isinstance(collected_pull, tuple):
        pull_snapshot, effective = collected_pull
        pull_assessment = assess_pull(pull_snapshot, effective, at)
    else:
        pull_assessment = collected_pull

    subjects = rules.Subjects(repo, issue, pull_assessment, release_packet)
    return rules.handoff(subjects, effective, options, at)


async def _repository_and_policy(hosted: Hosted) -> tuple[Repo, Effective]:
    repo = await repository.about(hosted)
    return repo, await repository.policy_at(hosted, repo.default_branch)


async def _read_if_named(name: K | None, read: Callable[[K], Awaitable[T]]) -> T | str | None:
    """Return what `read` finds, or None without a name.

    A refusal is returned as text, so that one subject that cannot be read leaves the others whole.
    """
    if name is None:
        return None
    try:
        return await read(name)
    except DeponeError as error:
        return str(error)
