"""The work tree that an agent is in, and the files in which the guard's rules for it are kept."""

import os
import sys

POLICY_FILE = ".agentic-sdlc.yml"
INBOX = "inbox"


class Workspace:
    __slots__ = ("common_dir", "git_dir", "root")

    def __init__(self, root: str, git_dir: str = "", common_dir: str = "") -> None:
        """Without `git_dir`, it is a folder that is no repository."""
        self.root = os.path.realpath(root)
        self.git_dir = git_dir and os.path.realpath(git_dir)
        self.common_dir = os.path.realpath(common_dir) if common_dir else self.git_dir

    @classmethod
    def around(cls, folder: str) -> "Workspace | None":
        """Starting Git would cost more than the whole decision. A submodule belongs to the work tree around it."""
        folder = os.path.realpath(folder)
        while True:
            git_dir = os.path.join(folder, ".git")
            if os.path.isfile(git_dir):
                git_dir = os.path.join(folder, _line(git_dir).removeprefix("gitdir: "))
            if os.path.isfile(os.path.join(git_dir, "commondir")):
                return cls(folder, git_dir, os.path.join(git_dir, _line(os.path.join(git_dir, "commondir"))))
            if os.path.isfile(os.path.join(git_dir, "HEAD")) and ".git/modules/" not in git_dir.replace(os.sep, "/"):
                return cls(folder, git_dir)
            if folder == (folder := os.path.dirname(folder)):
                return None

    @property
    def standing_file(self) -> str:
        return os.path.join(self.git_dir, "depone", "guard.json")

    @property
    def seen_file(self) -> str:
        """The paths that the guard let the agent write during the open task, each ended by a NUL."""
        return os.path.join(self.git_dir, "depone", "seen")

    @property
    def state_dir(self) -> str:
        return os.path.join(self.common_dir, "depone")

    def relative(self, path: str) -> str | None:
        """None for a path outside. The root itself is the empty string."""
        return path[len(self.root) + 1 :].replace(os.sep, "/") if within(path, self.root) else None

    def stamps(self) -> dict[str, list[int]]:
        """Changes when a file that the rules are made from does."""
        found = {}
        grants = [os.path.join(self.state_dir, "grants")] if self.git_dir else []
        for file in (organisation_file(), os.path.join(self.root, POLICY_FILE), user_file(), *grants):
            if os.path.exists(file):
                status = os.stat(file)
                found[file] = [status.st_mtime_ns, status.st_ctime_ns, status.st_size]
            elif file == os.environ.get("DEPONE_ORG_POLICY"):
                found[file] = []
        return found


def organisation_file() -> str:
    system = os.environ.get("PROGRAMDATA", "") if sys.platform == "win32" else "/etc"
    return os.environ.get("DEPONE_ORG_POLICY") or os.path.join(system, "depone", "policy.yml")


def user_file() -> str:
    return os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "depone", "policy.yml")


def within(path: str, folder: str) -> bool:
    path, folder = os.path.normcase(path), os.path.normcase(folder)
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def _line(file: str) -> str:
    with open(file, "rb") as stream:
        return os.fsdecode(stream.readline(4096).rstrip(b"\r\n"))
