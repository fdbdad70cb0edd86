"""Collects a repository on GitHub at one commit."""

import asyncio
from collections.abc import Callable, Sequence

from depone.config.collect import documents
from depone.config.collect.documents import POLICY
from depone.core import credentials, limits
from depone.core.change import Document
from depone.core.gap import Gap
from depone.github import session
from depone.github.models import Checkout, Repo
from depone.github.repository import Hosted
from depone.policy.load import Effective, load
from depone.pulls.collect.pull import each

_UNREAD = Gap(kind="cut_short", detail=f"only {limits.FETCHED_FILES} files are read; name a folder")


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
