"""Reads the files that govern a pull request, at the tip of its base branch.

A pull request's `base.sha` stays where it was at the last push, so it can lack rules that were added since. The tip is
not known until the second round, which therefore guesses that those files are still as they were at `base.sha`.
"""

import asyncio
from dataclasses import dataclass

from depone.config.collect import documents
from depone.config.collect.documents import CODEOWNERS, POLICY, Found
from depone.core.change import Document
from depone.core.gap import Gap
from depone.github.models import Listing, Pull, Tip, TreeEntry
from depone.github.repository import Hosted
from depone.policy.load import Effective


@dataclass(frozen=True)
class Base:
    """`sha` is the commit that governs, and `root` its root folder. The guesses were read at `guessed_at`."""

    tip: Tip | Gap
    sha: str
    root: Listing[TreeEntry]
    guessed_at: str
    policy_guess: Found
    codeowners_guess: Found


async def read(hosted: Hosted, pull: Pull) -> Base:
    """Return what one round of requests tells of the base."""
    is_open = pull.state == "open"
    tip, (root_id, root), policy, codeowners = await asyncio.gather(
        hosted.tip(pull.base_ref),
        hosted.root(pull.base_ref if is_open else pull.base_sha),
        POLICY.guess(hosted, pull.base_sha),
        CODEOWNERS.guess(hosted, pull.base_sha),
    )
    if not is_open:
        # Later rules do not bind it, and its base branch may be gone.
        return Base(tip, pull.base_sha, root, pull.base_sha, policy, codeowners)
    if isinstance(tip, Gap):
        return Base(tip, pull.base_sha, root, pull.base_sha, policy_guess=tip, codeowners_guess=tip)
    if root_id and root_id not in (tip.sha, tip.tree):
        # The branch has just moved, or a tag has its name.
        _, root = await hosted.root(tip.sha)
    return Base(tip, tip.sha, root, pull.base_sha, policy, codeowners)


async def policy(hosted: Hosted, base: Base) -> Effective:
    """Return the policy in force, with the waivers."""
    guess = base.policy_guess
    if base.sha != base.guessed_at and not _root_confirms(guess, base.root):
        guess = await POLICY.guess(hosted, base.sha)
    found = await POLICY.settle(hosted, base.sha, guess, base.root)
    may_have_waivers = any(entry.path == ".depone" for entry in base.root.items)
    return await documents.governing(hosted, base.sha, found, with_waivers=may_have_waivers)


def _root_confirms(guess: Found, root: Listing[TreeEntry]) -> bool:
    """Return whether a root folder lists the very policy file that was guessed, or lacks one as well."""
    if root.gap or isinstance(guess, Gap):
        return False
    listed = {entry.path: entry.sha for entry in root.items}
    guessed_blob = guess.blob_sha if isinstance(guess, Document) else None
    return listed.get(POLICY.paths[0]) == guessed_blob


async def codeowners(hosted: Hosted, base: Base) -> Found:
    guess = base.codeowners_guess
    if base.sha != base.guessed_at:
        guess = await CODEOWNERS.guess(hosted, base.sha)
    return await CODEOWNERS.settle(hosted, base.sha, guess, base.root)
