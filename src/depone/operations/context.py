"""Briefs a newcomer on a repository."""

import asyncio

from depone.github.repository import Hosted
from depone.model.github import Issue, Listed, Listing
from depone.model.project import ContextOptions, RepoContext
from depone.model.remote import Place
from depone.rules.work import context as rules
from depone.verify.remote import project, session


async def context(place: Place, options: ContextOptions) -> RepoContext:
    async with session.connect(place) as hosted:
        repo = await project.about(hosted)
        (checkout, effective), issues, pulls = await asyncio.gather(
            project.checkout(hosted, repo, lambda paths: rules.files_to_read(paths, options)),
            _issues(hosted, options),
            _pulls(hosted, options),
        )
    return rules.describe(checkout, effective, issues, pulls, options)


async def _issues(hosted: Hosted, options: ContextOptions) -> Listing[Issue]:
    """GitHub lists pull requests among them, so more are read than are wanted."""
    return await hosted.issues(200, state="open") if options.include_open_issues else Listing()


async def _pulls(hosted: Hosted, options: ContextOptions) -> Listing[Listed]:
    return await hosted.pulls(options.pr_limit, state="open") if options.include_open_prs else Listing()
