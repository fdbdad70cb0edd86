"""Judges a change set: pull requests in several repositories that belong together."""

import asyncio
import os
from collections.abc import Callable
from pathlib import Path

from depone.core import limits
from depone.core.change import Document
from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.github import host as hosts
from depone.github import session
from depone.github.models import Place
from depone.governance.models.estate import ChangeSet
from depone.governance.rules import changeset
from depone.policy import strict
from depone.policy.changeset import ChangeFile
from depone.pulls.collect.pull import collect
from depone.pulls.models.gate import PullAssessment
from depone.pulls.models.snapshots import Asked
from depone.pulls.rules.pull import assess_pull
from depone.system import files

_PULLS_AT_ONCE = 4


async def change_set(file: Path, timeout: float, progress: Callable[[str], None]) -> ChangeSet:
    """Judge each pull request that a file lists, and then the set as a whole."""
    document = Document(path=str(file), text=files.read_text(file, limits.POLICY_BYTES))
    listed = strict.demand(document, ChangeFile, "docs/estate.md shows the fields.")
    # This refuses a circle of dependencies before any request is made.
    changeset.ordered(listed.changes)
    places = _places(listed)
    slots = asyncio.Semaphore(_PULLS_AT_ONCE)

    async def assess(repo: str, number: int) -> PullAssessment | str:
        """Return the assessment of one pull request, or why it could not be read."""
        async with slots, session.connect(Place(repo=repo, timeout=timeout)) as hosted:
            progress(f"Reading {repo}#{number}")
            try:
                snapshot, policy = await collect(hosted, number, Asked())
                return assess_pull(snapshot, policy, now())
            except DeponeError as error:
                return str(error)

    assessments = [assess(repo, number) for repo, number in places.values()]
    results = await asyncio.gather(*assessments)
    return changeset.judge(listed.changes, places, dict(zip(places, results, strict=True)))


def _places(listed: ChangeFile) -> dict[str, tuple[str, int]]:
    """Return the repository and the number of each change, by its id."""
    places: dict[str, tuple[str, int]] = {}
    for change in listed.changes:
        repo, number = hosts.target(change.pull, "pull", hosts.Host.of(os.environ))
        if repo is None or (repo.lower(), number) in places.values():
            raise DeponeError(f"{change.id} names no repository, or a pull request twice.", "Write OWNER/NAME#NUMBER.")
        places[change.id] = repo.lower(), number
    return places
