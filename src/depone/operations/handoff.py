"""Sums work up for whoever comes next: a reviewer of a pull request, or another agent."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from depone.model.clock import now
from depone.model.errors import DeponeError
from depone.model.github import Repo
from depone.model.handoff import Handoff, HandoffOptions, PullSummary, SummaryOptions
from depone.model.remote import Asked, Place, UnreadPull
from depone.policy.load import Effective
from depone.rules.remote import handoff as rules
from depone.rules.remote.pull import assess_pull
from depone.rules.remote.release import assess_release
from depone.rules.remote.summary import summarise
from depone.verify.remote import project, pull, release, session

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
            repo = await project.about(hosted)
            return repo, await project.policy_at(hosted, repo.default_branch)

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
