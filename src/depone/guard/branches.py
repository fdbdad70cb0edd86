"""Whose a remote branch is, and so who may rewrite it. `git` runs Git in the workspace, and returns its output."""

from collections.abc import Callable

_SHARED_NAMES = ("main", "master", "trunk", "develop", "development", "stable", "staging", "production", "gh-pages")
_RELEASE_PREFIXES = ("release/", "releases/", "release-", "stable/")


def is_shared(branch: str, git: Callable[[list[str]], str]) -> bool:
    """Return whether others build on a branch: it is a remote's default one, or is named like such a one."""
    if branch in _SHARED_NAMES or branch.startswith(_RELEASE_PREFIXES):
        return True
    defaults = git(["for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD"])
    return branch in defaults.split()


def drops_work_of_others(old: str, new: str, git: Callable[[list[str]], str]) -> bool:
    """Return whether moving a branch from the revision `old` to `new` drops a commit that someone else wrote."""
    # A commit that was only rebased has a twin on the new side, and is not dropped.
    authors = git(["log", "--format=%ae", "--left-only", "--cherry-pick", "--no-merges", f"{old}...{new}", "--"])
    own_address = git(["config", "user.email"]) or git(["log", "-1", "--format=%ce", new, "--"])
    return any(author != own_address.strip().lower() for author in authors.lower().split())
