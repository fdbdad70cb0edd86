"""Collects a repository at one commit, and what lies around an issue."""

import asyncio
from collections.abc import Callable, Sequence
from typing import get_args

from depone.github.repository import Hosted
from depone.model import limits
from depone.model.change import Document
from depone.model.github import Gap, Issue, Listed, Listing, Repo
from depone.model.project import Checkout
from depone.model.workitem import BriefOptions, Merged, Relation, WorkSnapshot
from depone.policy.load import Effective, load
from depone.rules import credentials
from depone.rules.work import brief, commands
from depone.verify.remote import documents, session
from depone.verify.remote.documents import CODEOWNERS, POLICY, Found
from depone.verify.remote.pull import each

_UNREAD = Gap(kind="cut_short", detail=f"only {limits.FETCHED_FILES} files are read; name a folder")
_RECENT_PULLS = 15


async def about(hosted: Hosted) -> Repo:
    found = await hosted.about()
    if isinstance(found, Gap):
        raise session.refusal(f"The repository {hosted.name}", found)
    return found


async def policy_at(hosted: Hosted, ref: str) -> Effective:
    sha = await hosted.commit(ref)
    if isinstance(sha, Gap):
        return load(sha)
    root, guess = await asyncio.gather(hosted.tree(sha, whole=False), POLICY.guess(hosted, sha))
    return await documents.governing(hosted, sha, await POLICY.settle(hosted, sha, guess, root))


async def checkout(
    hosted: Hosted, repo: Repo, choose: Callable[[Sequence[str]], Sequence[str]], ref: str | None = None
) -> tuple[Checkout, Effective]:
    """`choose` is given every path, and names those to read, the most important first."""
    sha = await hosted.commit(ref or repo.default_branch)
    if isinstance(sha, Gap):
        if ref and session.is_final(sha):
            raise session.refusal(f"The ref {ref!r} of {hosted.name}", sha)
        return Checkout(repo=repo, sha=None, paths_gap=sha), load(sha)
    tree, guess = await asyncio.gather(hosted.tree(sha, whole=True), POLICY.guess(hosted, sha))
    paths = tuple(entry.path for entry in tree.items if entry.mode.startswith("1"))
    wanted = list(dict.fromkeys(choose(paths)))

    async def read(path: str) -> Document | Gap:
        found = await documents.document(hosted, path, sha, limits.SCANNED_BYTES)
        return found or Gap(kind="not_found", detail="GitHub lists it, and does not give it")

    texts, policy = await asyncio.gather(
        each(wanted[: limits.FETCHED_FILES], read), POLICY.settle(hosted, sha, guess, tree)
    )
    texts |= dict.fromkeys(wanted[limits.FETCHED_FILES :], _UNREAD)
    if any(isinstance(found, Document) and credentials.find(found.text) for found in texts.values()):
        hosted.client.keep_nothing()
    effective = await documents.governing(hosted, sha, policy)
    return Checkout(repo=repo, sha=sha, paths=paths, paths_gap=tree.gap, documents=texts), effective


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
