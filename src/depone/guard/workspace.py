"""The work tree that an agent is in, and the files in which the guard's rules for it are kept."""

import os
import sys

POLICY_FILE = ".agentic-sdlc.yml"
INBOX = "inbox"
REBASE_FOLDERS = ("rebase-merge", "rebase-apply")
# A stash pop or a squash that stops at a conflict leaves only AUTO_MERGE.
_MERGE_STATE = (*REBASE_FOLDERS, "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "AUTO_MERGE")


class Workspace:
    """A work tree, by its real paths. Without a `git_dir`, it is a folder that is no repository."""

    __slots__ = ("common_dir", "git_dir", "root")

    def __init__(self, root: str, git_dir: str = "", common_dir: str = "") -> None:
        self.root = os.path.realpath(root)
        self.git_dir = os.path.realpath(git_dir) if git_dir else ""
        self.common_dir = self.git_dir
        if common_dir:
            self.common_dir = os.path.realpath(common_dir)

    @classmethod
    def around(cls, folder: str) -> "Workspace | None":
        """Return the work tree that a folder lies in, if any. A submodule belongs to the work tree around it.

        This reads Git's files, since starting Git would cost more than the whole decision.
        """
        folder = os.path.realpath(folder)
        while True:
            git_dir = os.path.join(folder, ".git")
            if os.path.isfile(git_dir):  # In a linked work tree or a submodule, this file names the real folder.
                git_dir = os.path.join(folder, _first_line(git_dir).removeprefix("gitdir: "))
            common_dir_file = os.path.join(git_dir, "commondir")
            if os.path.isfile(common_dir_file):
                return cls(folder, git_dir, os.path.join(git_dir, _first_line(common_dir_file)))
            is_submodule = ".git/modules/" in git_dir.replace(os.sep, "/")
            if os.path.isfile(os.path.join(git_dir, "HEAD")) and not is_submodule:
                return cls(folder, git_dir)
            parent = os.path.dirname(folder)
            if parent == folder:
                return None
            folder = parent

    @property
    def standing_file(self) -> str:
        """The file that holds this work tree's `GuardRules`."""
        return os.path.join(self.git_dir, "depone", "guard.json")

    @property
    def seen_file(self) -> str:
        """The paths that the guard let the agent write during the open task, each ended by a NUL."""
        return os.path.join(self.git_dir, "depone", "seen")

    @property
    def state_dir(self) -> str:
        return os.path.join(self.common_dir, "depone")

    @property
    def branch_tasks_file(self) -> str:
        """This file exists once a task has belonged to a branch. It is written anew when one leaves its branch."""
        return os.path.join(self.state_dir, "branch-tasks")

    def may_be_merging(self) -> bool:
        """Return whether Git may be in a merge, a rebase or the like. If not, no file needs its conflict resolved."""
        return any(os.path.exists(os.path.join(self.git_dir, name)) for name in _MERGE_STATE)

    def is_rebasing(self) -> bool:
        return any(os.path.isdir(os.path.join(self.git_dir, name)) for name in REBASE_FOLDERS)

    def branch(self) -> str:
        """Return the branch that is checked out, or an empty string if there is none or HEAD's file does not say."""
        head = _first_line(os.path.join(self.git_dir, "HEAD"))
        # A repository that keeps its refs in a reftable has this name in the file.
        if not head.startswith("ref: refs/heads/") or head.endswith("/.invalid"):
            return ""
        return head.removeprefix("ref: refs/heads/")

    def relative(self, path: str) -> str | None:
        """Return a path as Git names it, or None if it lies outside. The root itself is the empty string."""
        if not within(path, self.root):
            return None
        return path[len(self.root) + 1 :].replace(os.sep, "/")

    def stamps(self) -> dict[str, list[int]]:
        """Return the times and size of each file that the rules are made from, so that a change to one shows."""
        files = [organisation_file(), os.path.join(self.root, POLICY_FILE), user_file()]
        if self.git_dir:
            files.append(os.path.join(self.state_dir, "grants"))
        if self.git_dir and os.path.exists(self.branch_tasks_file):
            # With the reftable format, HEAD is a row of a table.
            files += [os.path.join(self.git_dir, name) for name in ("HEAD", "reftable/tables.list")]
            files.append(self.branch_tasks_file)
        stamps = {}
        for file in files:
            if os.path.exists(file):
                status = os.stat(file)
                stamps[file] = [status.st_mtime_ns, status.st_ctime_ns, status.st_size]
            elif file == os.environ.get("DEPONE_ORG_POLICY"):
                stamps[file] = []  # A policy that is named but missing must not pass for no policy.
        return stamps


def organisation_file() -> str:
    """Return where the organisation's policy lies on this machine, if it has one."""
    system_folder = "/etc"
    if sys.platform == "win32":
        system_folder = os.environ.get("PROGRAMDATA", "")
    return os.environ.get("DEPONE_ORG_POLICY") or os.path.join(system_folder, "depone", "policy.yml")


def user_file() -> str:
    """Return where the user's own policy lies, if they have one."""
    settings_folder = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return os.path.join(settings_folder, "depone", "policy.yml")


def within(path: str, folder: str) -> bool:
    """Return whether an absolute path is `folder` or lies below it."""
    path = os.path.normcase(path)
    folder = os.path.normcase(folder)
    if _begins_with(path, folder):
        return True
    # The usual disk of macOS ignores letter case, and `realpath` does not correct it.
    return _begins_with(path.lower(), folder.lower()) and _is_other_spelling(path[: len(folder)], folder)


def _is_other_spelling(spelt: str, folder: str) -> bool:
    """Return whether a path that differs from a folder's only in case leads to it, and to no folder of its own."""
    if not os.path.exists(spelt):
        return False
    parent = ""
    for name, real_name in zip(spelt.split(os.sep), folder.split(os.sep), strict=False):
        if name != real_name and name in os.listdir(parent):
            return False
        parent += real_name + os.sep
    return True


def _begins_with(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def _first_line(file: str) -> str:
    with open(file, "rb") as stream:
        return os.fsdecode(stream.readline(4096).rstrip(b"\r\n"))
