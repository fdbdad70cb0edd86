"""Sums work up for whoever comes next: a reviewer of a pull request, or another agent."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.github import session
from depone.github.models import Place, Repo
from depone.packets.collect import release
from depone.packets.rules.release import assess_release
from depone.planning.models.handoff import Handoff, HandoffOptions, PullSummary, SummaryOptions
from depone.planning.rules import handoff as rules
from depone.planning.rules.summary import summarise
from depone.policy.load import Effective
from depone.pulls.collect import pull, repository
from depone.pulls.models.snapshots import Asked, UnreadPull
from depone.pulls.rules.pull import assess_pull

K = TypeVar("K")
T = TypeVar("T")


async def summary(place: Place, options: SummaryOptions) -> PullSummary:
    async with session.connect(place) as hosted:
        snapshot, effective = await pull.collect(hosted, options.pull_number, Asked(), scan=True)
    if isinstance(snapshot, UnreadPull):
        raise session.refusal(f"Pull request {snapshot.number} of {snapshot.repo}", snapshot.gap)
    return summarise(snapshot, assess_pull(snapshot, effective, now()))


async def handoff(place: Place, options: HandoffOptions) -> Handoff:
    async with session.connect(place) as hosted:

        async def standing() -> tuple[Repo, Effective]:
            repo = await repository.about(hosted)
            return repo, await repository.policy_at(hosted, repo.default_branch)

        (repo, effective), issue, proposed, released = await asyncio.gather(
            standing(),
            _if_named(options.issue_number, lambda number: session.issue(hosted, number)),
            _if_named(options.pull_number, lambda number: pull.collect(hosted, number, Asked(), scan=True)),
            _if_named(options.release_ref, lambda ref: release.of_ref(hosted, ref, None)),
        )
    at = now()
    found = rules.Found(
        repo,
        issue,
        assess_pull(*proposed, at) if isinstance(proposed, tuple) else proposed,
        assess_release(*released, at) if isinstance(released, tuple) else released,
    )
    governing = next((part[1] for part in (proposed, released) if isinstance(part, tuple)), effective)
    return rules.handoff(found, governing, options, at)


async def _if_named(key: K | None, ask: Callable[[K], Awaitable[T]]) -> T | str | None:
    """One subject that cannot be read leaves the others whole."""
    try:
        return None if key is None else await ask(key)
    except DeponeError as error:
        return str(error)
