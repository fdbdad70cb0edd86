"""The rules in force in one workspace, in a form that loads without YAML or the ledger."""

import os

from depone.guard.paths import Globs

TASKS_ROOT = ".depone/tasks"
# Each carries the task's `stage_epoch`, and only Depone writes them.
STATE_FILES = ("task.md", "progress.md", "checkpoints.md")
# The documents of a task that its agent writes.
AGENT_FILES = ("analysis.md", "root-cause.md", "plan.md", "slices.md")
DOMAINS = ("github.com", "*.github.com", "*.githubusercontent.com", "gitlab.com")


class GuardRules:
    """The policy's layers, the open task and the grants, as the guard needs them.

    Stored: `tasks.collect.standing` writes these fields to `guard.json`. Without that file, the values here apply.
    """

    # What `Workspace.stamps` returned when the rules were made.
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
    # Whether the policy allows no product edit outside a task.
    task_required = False
    # Whether the policy lets a person overrule the guard.
    allows_exceptions = True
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
        """Return the entries of `forbidden` that cover a path. Letter case is no way around one."""
        found = []
        for entry in self.forbidden:
            pattern = entry[2]
            if covers([pattern.lower()], path.lower()):
                found.append(entry)
        return found

    def out_of_step(self, root: str) -> bool:
        """Return whether a state file of the open task is missing, or is from another epoch than these rules."""
        if not self.folder:
            return False
        folder = os.path.join(root, self.folder)
        return any(epoch_in(os.path.join(folder, name)) != self.epoch for name in STATE_FILES)


def covers(patterns: list[str] | tuple[str, ...], path: str) -> bool:
    """Return whether any pattern covers a path. A plain name stands for that file, or that folder and all in it."""
    if any(path.startswith(pattern + "/") for pattern in patterns):
        return True
    return Globs(patterns).matches(path)


def epoch_in(file: str) -> int | None:
    """Return the `stage_epoch` at the head of a state file, or None if it cannot be read."""
    try:
        with open(file, "rb") as stream:
            head = stream.read(2048)
        after_key = head.partition(b"stage_epoch:")[2]
        return int(after_key.split()[0])
    except (OSError, ValueError, IndexError):
        return None
