"""Reads the policy that is in force in a local tree."""

from dataclasses import replace

from depone.config.collect import outer
from depone.core import limits
from depone.policy.load import Effective, load
from depone.policy.schema import MISSPELT_PATHS, POLICY_PATH
from depone.policy.waivers import WAIVERS_PATH
from depone.system.git.repository import Repository


def policy_in(repo: Repository, tree: str, ref: str | None = None) -> Effective:
    """Return a tree's own policy, without the organisation's."""
    document = repo.document(tree, POLICY_PATH, *MISSPELT_PATHS, most=limits.POLICY_BYTES)
    return load(document, ref)


def with_latest_waivers(repo: Repository, effective: Effective, base: str | None, head: str | None) -> Effective:
    """Return a policy with the waivers at the tip of the branch `base`, if they changed there since `head` left it.

    So a waiver counts, or stops counting, as soon as it is merged.
    """
    if not (base and head and has_newer_waivers(repo, base, head)):
        return effective
    return replace(effective, waivers=repo.document(base, WAIVERS_PATH, most=limits.PACKET_BYTES))


def has_newer_waivers(repo: Repository, branch: str, other: str) -> bool:
    """Return whether a branch has changed the waivers since it parted from another. One that is not here has not."""
    span = f"{other}...{branch}"
    return bool(repo.run("diff", "--name-only", "--end-of-options", span, "--", WAIVERS_PATH, ok=(0, 128)))


def governing(
    repo: Repository, tree: str, ref: str | None = None, own: Effective | None = None, *, fetch: bool = True
) -> Effective:
    """Return a tree's policy, or else `own`, combined with the organisation's, and with the tree's waivers.

    Without `fetch`, a bundle on GitHub is asked for only if no good copy is kept.
    """

    def read_from_tree(path: str) -> str | None:
        if ".." in path:
            return None
        document = repo.document(tree, path.removeprefix("./"), most=limits.PACKET_BYTES)
        return document.text if document else None

    own = own or policy_in(repo, tree, ref)
    waivers = repo.document(tree, WAIVERS_PATH, most=limits.PACKET_BYTES)
    # The name costs a call to Git, and only a bundle needs it.
    name = repo.name() if own.policy.extends else ""
    return outer.governed(own, name, read_from_tree, waivers, fetch=fetch)
