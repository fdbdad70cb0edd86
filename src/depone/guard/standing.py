"""The rules in force in one workspace, in a form that loads without YAML or the ledger."""

import os

from depone.guard.paths import Globs

TASKS_ROOT = ".depone/tasks"
# Each carries the task's `stage_epoch`, and only Depone writes them.
STATE_FILES = ("task.md", "progress.md", "checkpoints.md")
AGENT_FILES = ("analysis.md", "root-cause.md", "plan.md", "slices.md")
DOMAINS = ("github.com", "*.github.com", "*.githubusercontent.com", "gitlab.com")


class GuardRules:
    """`tasks.publish` writes these fields as JSON. Without that file, the values here apply."""

    stamps: dict[str, list[int]] = {}
    # Why the policy cannot be applied.
    problem = ""
    tasks_root = TASKS_ROOT
    # Each as [layer, source, glob], the highest layer first.
    forbidden: list[list[str]] = []
    domains: list[str] = list(DOMAINS)
    writable: list[str] = []
    tools: dict[str, list[str]] = {}
    declared_tools_only = False
    # Each has an `id`, a `kind`, a `scope` and `until`, in seconds since 1970.
    grants: list[dict[str, str]] = []

    # The rest is about the open task, if there is one.
    task = ""
    epoch = 0
    folder = ""
    allow: list[str] = []
    slice: list[str] = []
    # Why no product file may be edited now.
    hold = ""

    def __init__(self, fields: dict[str, object] | None = None) -> None:
        self.__dict__.update(fields or {})

    def forbids(self, path: str) -> list[list[str]]:
        """A rule for a folder covers what is in it, and letter case is no way around one."""
        return [rule for rule in self.forbidden if covers([rule[2].lower()], path.lower())]

    def out_of_step(self, root: str) -> bool:
        return bool(self.folder) and any(
            epoch_in(os.path.join(root, self.folder, name)) != self.epoch for name in STATE_FILES
        )


def covers(patterns: list[str] | tuple[str, ...], path: str) -> bool:
    """A plain name stands for that file, or for that folder with all that it holds."""
    if any(path.startswith(pattern + "/") for pattern in patterns):
        return True
    return Globs(patterns).matches(path)


def epoch_in(file: str) -> int | None:
    try:
        with open(file, "rb") as stream:
            return int(stream.read(2048).partition(b"stage_epoch:")[2].split()[0])
    except (OSError, ValueError, IndexError):
        return None
