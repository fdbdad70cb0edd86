"""Briefs a newcomer on a repository."""

import asyncio
from collections.abc import Sequence

from depone.github import session
from depone.github.models import Issue, Listed, Listing, Place
from depone.github.repository import Hosted
from depone.planning.models.project import ContextOptions, RepoContext
from depone.planning.rules import context as rules
from depone.pulls.collect import repository


async def context(place: Place, options: ContextOptions) -> RepoContext:
    """Read a repository's default branch, and return the briefing on it."""

    def choose_files(paths: Sequence[str]) -> list[str]:
        return rules.files_to_read(paths, options)

    async with session.connect(place) as hosted:
        repo = await repository.about(hosted)
        (checkout, effective), issues, pulls = await asyncio.gather(
            repository.checkout(hosted, repo, choose_files), _open_issues(hosted, options), _open_pulls(hosted, options)
        )
    return rules.describe(checkout, effective, issues, pulls, options)


async def _open_issues(hosted: Hosted, options: ContextOptions) -> Listing[Issue]:
    if not options.include_open_issues:
        return Listing()
    # GitHub lists pull requests among the issues, so more are read than are wanted.
    return await hosted.issues(200, state="open")


async def _open_pulls(hosted: Hosted, options: ContextOptions) -> Listing[Listed]:
    if not options.include_open_prs:
        return Listing()
    return await hosted.pulls(options.pr_limit, state="open")
