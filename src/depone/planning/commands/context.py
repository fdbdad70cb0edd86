"""Briefs a newcomer on a repository."""

import asyncio

from depone.github import session
from depone.github.models import Issue, Listed, Listing, Place
from depone.github.repository import Hosted
from depone.planning.models.project import ContextOptions, RepoContext
from depone.planning.rules import context as rules
from depone.pulls.collect import repository


async def context(place: Place, options: ContextOptions) -> RepoContext:
    async with session.connect(place) as hosted:
        repo = await repository.about(hosted)
        (checkout, effective), issues, pulls = await asyncio.gather(
            repository.checkout(hosted, repo, lambda paths: rules.files_to_read(paths, options)),
            _issues(hosted, options),
            _pulls(hosted, options),
        )
    return rules.describe(checkout, effective, issues, pulls, options)


async def _issues(hosted: Hosted, options: ContextOptions) -> Listing[Issue]:
    """GitHub lists pull requests among them, so more are read than are wanted."""
    return await hosted.issues(200, state="open") if options.include_open_issues else Listing()


async def _pulls(hosted: Hosted, options: ContextOptions) -> Listing[Listed]:
    return await hosted.pulls(options.pr_limit, state="open") if options.include_open_prs else Listing()
