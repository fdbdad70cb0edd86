"""Finds what a change is measured against."""

from collections.abc import Mapping
from dataclasses import dataclass

from depone.core.errors import DeponeError
from depone.system.git.repository import Repository

_USUAL_NAMES = ("main", "master", "trunk", "develop")


@dataclass(frozen=True)
class Base:
    """What a change grew from. `commit` is None in a repository that has no commit yet."""

    ref: str | None
    commit: str | None
    tree: str


def resolve(repo: Repository, ref: str, flag: str) -> str:
    """Return the commit that `ref` names. If there is none, the error names the `flag` that gave it."""
    commit = repo.commit(ref)
    if commit is None:
        raise DeponeError(
            f"{flag} {ref!r} names no commit in this repository.",
            _remedy(repo, "Check the spelling with `git branch -a`, or fetch it first."),
        )
    return commit


def find_base(repo: Repository, ref: str | None, head: str | None) -> Base:
    """Return the merge base of `head` with `ref`, or with the default branch."""
    if ref is None and head is None:
        return Base(None, None, repo.tree(None))
    if ref is None:
        ref = default_branch(repo)
        name = ref.split("/", 2)[2]
    else:
        name = ref
    commit = resolve(repo, ref, "--base")
    if head:
        commit = repo.ask("merge-base", commit, head)
    if not commit:
        raise DeponeError(
            f"The change and {name} have no commit in common here.",
            _remedy(repo, "Name a commit that the change grew from with --base."),
        )
    return Base(name, commit, repo.tree(commit))


def default_branch(repo: Repository) -> str:
    """Return the full name of the default branch. A remote's branch wins over a local one."""
    branches = _branches(repo)
    remotes = _remotes(branches)
    candidates = []
    for remote in remotes:
        candidates.append(branches.get(f"{remote}/HEAD", ""))
    names = (*_USUAL_NAMES, repo.ask("config", "init.defaultBranch"))
    for place in (*remotes, "refs/heads"):
        for name in names:
            candidates.append(f"{place}/{name}")
    if len(branches) == 1:
        candidates += [name for name in branches if name.startswith("refs/heads/")]
    for candidate in candidates:
        if candidate in branches:
            return candidate
    raise DeponeError(
        f"No default branch was found: there is no origin/HEAD, and no branch named {', '.join(_USUAL_NAMES)}.",
        "Name the base with --base REF; in a shallow or single-branch clone, fetch that branch first.",
    )


def _branches(repo: Repository) -> dict[str, str]:
    """Return each local and remote branch, with its target if it is a symbolic ref."""
    branches = {}
    for row in repo.ask("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes").split("\n"):
        if row:
            name, _, target = row.partition(" ")
            branches[name] = target
    return branches


def _remotes(branches: Mapping[str, str]) -> list[str]:
    """Return the prefix of each remote's branches, with origin's first."""
    names = {name.split("/")[2] for name in branches if name.startswith("refs/remotes/")}
    others = sorted(names - {"origin"})
    return [f"refs/remotes/{name}" for name in ("origin", *others)]


def _remedy(repo: Repository, usual: str) -> str:
    """Return the usual remedy for a missing commit, unless a shallow clone explains it."""
    if repo.ask("rev-parse", "--is-shallow-repository") == "true":
        return (
            "This is a shallow clone: run `git fetch --unshallow` (in GitHub Actions, check out with fetch-depth: 0; "
            "in GitLab CI, set GIT_DEPTH to 0)."
        )
    return usual
