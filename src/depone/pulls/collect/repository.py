"""Collects a repository on GitHub at one commit."""

import asyncio
from collections.abc import Callable, Sequence

from depone.config.collect import documents
from depone.config.collect.documents import POLICY
from depone.core import credentials, limits
from depone.core.change import Document
from depone.core.gap import Gap
from depone.github import session
from depone.github.client import each
from depone.github.models import Checkout, Repo
from depone.github.repository import Hosted
from depone.policy.load import Effective, load

_UNREAD = Gap(kind="cut_short", detail=f"only {limits.FETCHED_FILES} files are read; name a folder")


async def about(hosted: Hosted) -> Repo:
    """Return the repository's description. Raises DeponeError if it cannot be read."""
    repo = await hosted.about()
    if isinstance(repo, Gap):
        raise session.refusal(f"The repository {hosted.name}", repo)
    return repo


async def policy_at(hosted: Hosted, ref: str) -> Effective:
    """Return the policy that is in force at a ref."""
    sha = await hosted.commit(ref)
    if isinstance(sha, Gap):
        return load(sha)
    root, guess = await asyncio.gather(hosted.tree(sha, whole=False), POLICY.guess(hosted, sha))
    policy_file = await POLICY.settle(hosted, sha, guess, root)
    return await documents.governing(hosted, sha, policy_file)


async def checkout(
    hosted: Hosted, repo: Repo, choose: Callable[[Sequence[str]], Sequence[str]], ref: str | None = None
) -> tuple[Checkout, Effective]:
    """Return the paths, some texts and the policy at `ref`, or else at the default branch.

    `choose` is given every path, and names those to read, the most important first.
    Raises DeponeError if a `ref` is given that this token cannot see.
    """
    sha = await hosted.commit(ref or repo.default_branch)
    if isinstance(sha, Gap):
        if ref and session.is_final(sha):
            raise session.refusal(f"The ref {ref!r} of {hosted.name}", sha)
        return Checkout(repo=repo, sha=None, paths_gap=sha), load(sha)

    tree, guess = await asyncio.gather(hosted.tree(sha, whole=True), POLICY.guess(hosted, sha))
    # The mode of a folder is 040000. Those of files, links and submodules begin with 1.
    paths = tuple(entry.path for entry in tree.items if entry.mode.startswith("1"))
    wanted = list(dict.fromkeys(choose(paths)))
    texts, policy_file = await asyncio.gather(
        each(wanted[: limits.FETCHED_FILES], lambda path: _read_listed_file(hosted, path, sha)),
        POLICY.settle(hosted, sha, guess, tree),
    )
    for path in wanted[limits.FETCHED_FILES :]:
        texts[path] = _UNREAD

    if any(_holds_credential(document) for document in texts.values()):
        hosted.client.keep_nothing()
    effective = await documents.governing(hosted, sha, policy_file)
    return Checkout(repo=repo, sha=sha, paths=paths, paths_gap=tree.gap, documents=texts), effective


async def _read_listed_file(hosted: Hosted, path: str, sha: str) -> Document | Gap:
    document = await documents.document(hosted, path, sha, limits.SCANNED_BYTES)
    return document or Gap(kind="not_found", detail="GitHub lists it, and does not give it")


def _holds_credential(document: Document | Gap) -> bool:
    return isinstance(document, Document) and bool(credentials.find(document.text))
