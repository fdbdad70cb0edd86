"""Collects a repository at one commit, and what lies around an issue."""

import asyncio
from collections.abc import Sequence
from typing import get_args

from depone.config.collect.documents import CODEOWNERS, Found
from depone.core.gap import Gap
from depone.github import session
from depone.github.models import Issue, Listed, Listing, Relation
from depone.github.repository import Hosted
from depone.planning.models.workitem import BriefOptions, Merged, WorkSnapshot
from depone.planning.rules import brief, commands
from depone.policy.load import Effective
from depone.pulls.collect.pull import each
from depone.pulls.collect.repository import checkout

_RECENT_PULLS = 15


async def work_item(hosted: Hosted, options: BriefOptions) -> tuple[WorkSnapshot, Effective]:
    number = options.issue_number
    kinds: tuple[Relation, ...] = get_args(Relation) if options.include_dependencies else ()
    with hosted.client.transport.leaving_time():
        repo, issue, comments, relations, recent = await asyncio.gather(
            hosted.about(),
            session.issue(hosted, number),
            hosted.comments(number),
            each(kinds, lambda relation: hosted.related(number, relation)),
            _recent(hosted, options),
        )
    if isinstance(issue, Gap):
        raise session.refusal(f"Issue {number} of {hosted.name}", issue)
    if isinstance(repo, Gap):
        raise session.refusal(f"The repository {hosted.name}", repo)

    def choose(paths: Sequence[str]) -> list[str]:
        assert isinstance(issue, Issue)
        owners = [path for path in CODEOWNERS.paths if path in paths and options.include_related_files][:1]
        return [*owners, *commands.files_to_read(paths, brief.named_paths(issue, comments.items, paths))]

    (tree, effective), history = await asyncio.gather(checkout(hosted, repo, choose), _with_paths(hosted, recent))
    owners: Found = next((tree.documents[path] for path in CODEOWNERS.paths if path in tree.documents), None)
    snapshot = WorkSnapshot(
        issue=issue, comments=comments, checkout=tree, codeowners=owners, history=history, relations=relations
    )
    return snapshot, effective


async def _recent(hosted: Hosted, options: BriefOptions) -> Listing[Listed]:
    if not options.include_recent_prs:
        return Listing()
    return await hosted.pulls(_RECENT_PULLS, state="closed", sort="updated", direction="desc")


async def _with_paths(hosted: Hosted, recent: Listing[Listed]) -> Listing[Merged]:
    async def paths(pull: Listed) -> Merged:
        found = await hosted.files(pull.number, 200, cached=False)
        names = (name for diff in found.items for name in (diff.path, diff.old_path) if name)
        return Merged(pull=pull, paths=Listing(items=tuple(names), gap=found.gap))

    merged = await asyncio.gather(*(paths(pull) for pull in recent.items[:_RECENT_PULLS] if pull.merged_at))
    return Listing(items=tuple(merged), gap=recent.gap)
