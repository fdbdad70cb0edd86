"""Reads the policy that is in force in a local tree."""

from depone.config.collect import outer
from depone.core import limits
from depone.policy.load import Effective, load
from depone.policy.schema import MISSPELT_PATHS, POLICY_PATH
from depone.policy.waivers import WAIVERS_PATH
from depone.system.git.repository import Repository


def policy_in(repo: Repository, tree: str, ref: str | None = None) -> Effective:
    return load(repo.document(tree, POLICY_PATH, *MISSPELT_PATHS, most=limits.POLICY_BYTES), ref)


def governing(
    repo: Repository, tree: str, ref: str | None = None, own: Effective | None = None, *, fetch: bool = True
) -> Effective:
    """A tree's policy on the organisation's, with its waivers."""

    def beside(path: str) -> str | None:
        found = repo.document(tree, path.removeprefix("./"), most=limits.PACKET_BYTES) if ".." not in path else None
        return found.text if found else None

    own = own or policy_in(repo, tree, ref)
    waivers = repo.document(tree, WAIVERS_PATH, most=limits.PACKET_BYTES)
    return outer.governed(own, repo.name() if own.policy.extends else "", beside, waivers, fetch=fetch)
