"""Finds what a change is measured against."""

from dataclasses import dataclass

from depone.core.errors import DeponeError
from depone.system.git.repository import Repository

_USUAL = ("main", "master", "trunk", "develop")


@dataclass(frozen=True)
class Base:
    """`commit` is None in a repository that has no commit yet."""

    ref: str | None
    commit: str | None
    tree: str


def resolve(repo: Repository, ref: str, flag: str) -> str:
    commit = repo.commit(ref)
    if commit is None:
        remedy = "Check the spelling with `git branch -a`, or fetch it first."
        raise DeponeError(f"{flag} {ref!r} names no commit in this repository.", _deepen(repo) or remedy)
    return commit


def find_base(repo: Repository, ref: str | None, head: str | None) -> Base:
    """The merge base of `head` with `ref`, or with the default branch."""
    if ref is None and head is None:
        return Base(None, None, repo.tree(None))
    full = _default_branch(repo) if ref is None else ref
    name = ref or full.split("/", 2)[2]
    tip = resolve(repo, full, "--base")
    commit = repo.ask("merge-base", tip, head) if head else tip
    if not commit:
        raise DeponeError(
            f"The change and {name} have no commit in common here.",
            _deepen(repo) or "Name a commit that the change grew from with --base.",
        )
    return Base(name, commit, repo.tree(commit))


def _default_branch(repo: Repository) -> str:
    rows = repo.ask("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes").split("\n")
    refs = {name: target for name, _, target in (row.partition(" ") for row in rows if row)}
    others = sorted({name.split("/")[2] for name in refs if name.startswith("refs/remotes/")} - {"origin"})
    places = [f"refs/remotes/{remote}" for remote in ("origin", *others)]
    names = (*_USUAL, repo.ask("config", "init.defaultBranch"))
    candidates = [refs.get(f"{place}/HEAD", "") for place in places]
    candidates += [f"{place}/{name}" for place in (*places, "refs/heads") for name in names]
    if len(refs) == 1:
        candidates += [name for name in refs if name.startswith("refs/heads/")]
    for candidate in candidates:
        if candidate in refs:
            return candidate
    raise DeponeError(
        f"No default branch was found: there is no origin/HEAD, and no branch named {', '.join(_USUAL)}.",
        "Name the base with --base REF; in a shallow or single-branch clone, fetch that branch first.",
    )


def _deepen(repo: Repository) -> str | None:
    if repo.ask("rev-parse", "--is-shallow-repository") != "true":
        return None
    return "This is a shallow clone: run `git fetch --unshallow` (in GitHub Actions, check out with fetch-depth: 0)."
