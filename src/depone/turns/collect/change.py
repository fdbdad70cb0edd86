"""Tells an agent's own change from the rest of what happened to the work tree during its turn.

The user's uncommitted work, what Git brought in, and what other sessions wrote all become part of the base.
"""

from collections.abc import Collection

from depone.core.errors import DeponeError
from depone.hook.sessions import Mark, Session
from depone.system.git import trees
from depone.system.git.base import find_base
from depone.system.git.repository import Repository

# How the reflog begins the entries at which a commit is written here. At any other, HEAD only moves.
_WRITING_ACTIONS = ("commit:", "commit (amend):", "commit (initial):", "cherry-pick:", "revert:", "am:")


def start_of(repo: Repository, session: Session) -> Mark:
    """Return where a turn began. If the hook saw nothing of that, it is where `depone check` would measure from."""
    start = session.turn() or session.last()
    if start and (start.tree or start.stamp == start.head):
        start.tree = start.tree or repo.tree(start.head)
        return start
    head = repo.commit("HEAD")
    try:
        commit = find_base(repo, None, head).commit
    except DeponeError:
        commit = head
    return Mark({"head": commit or "", "tree": repo.tree(commit), "moves": len(_reflog(repo)), "at": 0.0})


def base_of(repo: Repository, session: Session, start: Mark, tree: str) -> str | None:
    """Return the tree to check a turn's `tree` against, or None if its agent changed nothing."""
    changed = _paths_between(repo, start.tree, tree)
    if not changed:
        return None
    not_own = changed - _written(session, start)
    base = start.tree
    for old, new in _moves_of_git(repo, start):
        base = _with_change(repo, base, old, new, not_own)
    if start.at:
        for other in session.others():
            base = _with_change(repo, base, start.tree, tree, not_own & _written(other, start))
    if base == tree:
        return None

    # Work that did not pass is checked again with each later edit, until it is committed.
    last = session.last()
    if last and last.unsettled_base and last.head == start.head:
        base = _with_change(repo, last.unsettled_base, last.tree, base, _paths_between(repo, last.tree, base))
    if base == tree:
        return None
    return base


def _written(session: Session, start: Mark) -> set[str]:
    return {path for call in session.writes_since(start.at) for path in call}


def _paths_between(repo: Repository, old: str, new: str) -> set[str]:
    return set(trees.changed_paths(repo, old, new))


def _with_change(repo: Repository, base: str, old: str, new: str, paths: Collection[str]) -> str:
    """Return `base` with the change from `old` to `new` made in those of `paths` that it has as `old` has them."""
    if not paths:
        return base
    differing = _paths_between(repo, old, base)
    deltas = trees.compare(repo, old, new, renames=False)
    taken = [delta for delta in deltas if delta.path in paths and delta.path not in differing]
    removed = [delta.old for delta in taken if delta.old]
    return trees.mix(repo, base, removed, [delta.new for delta in taken if delta.new])


def _moves_of_git(repo: Repository, start: Mark) -> list[tuple[str, str]]:
    """Return the commits before and after each checkout, pull, merge, rebase or reset of a turn, oldest first.

    Moves that follow each other count as one, so a rebase brings only what is new upstream.
    """
    moves = []
    before = position = start.head or repo.tree(None)
    if start.at:
        for commit, action in _reflog(repo)[start.moves :]:
            if action.startswith(_WRITING_ACTIONS):
                moves.append((before, position))
                before = commit
            position = commit
        moves.append((before, position))
    if repo.commit("MERGE_HEAD"):  # A merge that is not committed yet has left no entry.
        moves.append((repo.ask("merge-base", "HEAD", "MERGE_HEAD") or repo.tree(None), "MERGE_HEAD"))
    return [(old, new) for old, new in moves if old != new]


def _reflog(repo: Repository) -> list[tuple[str, str]]:
    """Return each commit that HEAD has been at, with the action that led there, oldest first."""
    if not repo.commit("HEAD"):
        return []
    entries = []
    for line in repo.ask("log", "--walk-reflogs", "--format=%H %gs", "HEAD", "--").split("\n"):
        commit, _, action = line.partition(" ")
        if commit:
            entries.append((commit, action))
    return entries[::-1]
