"""Collects a repository at one commit, and what lies around an issue."""

import asyncio
from collections.abc import Collection, Sequence
from functools import partial
from typing import get_args

from depone.config.collect.documents import CODEOWNERS, Found
from depone.core.gap import Gap
from depone.github import session
from depone.github.client import each
from depone.github.models import Comment, Issue, Listed, Listing, Relation
from depone.github.repository import Hosted
from depone.planning.models.workitem import BriefOptions, Merged, WorkSnapshot
from depone.planning.rules import brief, commands
from depone.policy import project_rules
from depone.policy.load import Effective
from depone.pulls.collect.repository import checkout

_RECENT_PULLS = 15
_FILES_PER_PULL = 200


async def work_item(hosted: Hosted, options: BriefOptions) -> tuple[WorkSnapshot, Effective]:
    """Return the snapshot of an issue and what lies around it, and the default branch's policy.

    Raises DeponeError if the issue or the repository cannot be read.
    """
    number = options.issue_number
    wanted_relations: tuple[Relation, ...] = ()
    if options.include_dependencies:
        wanted_relations = get_args(Relation)
    with hosted.client.transport.leaving_time():
        repo, issue, comments, relations, closed_pulls = await asyncio.gather(
            hosted.about(),
            session.issue(hosted, number),
            hosted.comments(number),
            each(wanted_relations, partial(hosted.related, number)),
            _closed_pulls(hosted, options),
        )
    if isinstance(issue, Gap):
        raise session.refusal(f"Issue {number} of {hosted.name}", issue)
    if isinstance(repo, Gap):
        raise session.refusal(f"The repository {hosted.name}", repo)

    choose_files = partial(_files_to_read, issue, comments.items, options)
    (tree, effective), history = await asyncio.gather(
        checkout(hosted, repo, choose_files), _merged_with_paths(hosted, closed_pulls)
    )
    codeowners: Found = None
    codeowners_path = _codeowners_among(tree.documents)
    if codeowners_path:
        codeowners = tree.documents[codeowners_path]
    snapshot = WorkSnapshot(
        issue=issue, comments=comments, checkout=tree, codeowners=codeowners, history=history, relations=relations
    )
    return snapshot, effective


def _files_to_read(issue: Issue, comments: Sequence[Comment], options: BriefOptions, paths: Sequence[str]) -> list[str]:
    """Return those of the repository's `paths` whose text the brief needs."""
    wanted = []
    codeowners_path = _codeowners_among(paths)
    if codeowners_path and options.include_related_files:
        wanted.append(codeowners_path)
    named = brief.named_paths(issue, comments, paths)
    wanted.extend(commands.files_to_read(paths, named))
    wanted.extend(project_rules.files_to_read(paths, brief.paths_for_rules(named)))
    return wanted


def _codeowners_among(paths: Collection[str]) -> str | None:
    """Return the CODEOWNERS file that counts, which is the first of its possible places that exists."""
    for path in CODEOWNERS.paths:
        if path in paths:
            return path
    return None


async def _closed_pulls(hosted: Hosted, options: BriefOptions) -> Listing[Listed]:
    if not options.include_recent_prs:
        return Listing()
    return await hosted.pulls(_RECENT_PULLS, state="closed", sort="updated", direction="desc")


async def _merged_with_paths(hosted: Hosted, closed: Listing[Listed]) -> Listing[Merged]:
    """Return those of the closed pull requests that were merged, each with the paths that it changed."""
    merged = [pull for pull in closed.items[:_RECENT_PULLS] if pull.merged_at]
    requests = [_with_paths(hosted, pull) for pull in merged]
    return Listing(items=tuple(await asyncio.gather(*requests)), gap=closed.gap)


async def _with_paths(hosted: Hosted, pull: Listed) -> Merged:
    """Return a pull request with the paths that it changed. A renamed file counts under both its names."""
    files = await hosted.files(pull.number, _FILES_PER_PULL, cached=False)
    paths = []
    for file in files.items:
        for path in (file.path, file.old_path):
            if path:
                paths.append(path)
    return Merged(pull=pull, paths=Listing(items=tuple(paths), gap=files.gap))
