"""`--test-command` and `--python`: settings that a user tries at once, before any policy has them."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from depone.core.errors import DeponeError
from depone.policy.schema import Policy
from depone.system.git.worktree import interpreter_in
from depone.testrun.collect import discovery


@dataclass(frozen=True)
class TestFlags:
    """With `yield_to_policy`, a flag counts only where the base's policy is silent."""

    command: str | None = None
    python: str | None = None
    yield_to_policy: bool = False

    def applied_to(self, policy: Policy, folder: Path) -> tuple[Policy, list[str]]:
        """Return the policy to run under, and a sentence on each flag. Raises DeponeError for one that cannot work."""
        settings: dict[str, object] = {}
        notes = []
        if self.command is not None and not self.command.strip():
            raise DeponeError("--test-command is empty.", "Give the command that runs the tests, or leave it out.")
        if self.command and self.yield_to_policy and discovery.names_suites(policy):
            notes.append("The flag --test-command was not used, since --enforce prefers the base's policy.")
        elif self.command:
            settings |= {"command": self.command.strip(), "junit": None, "suites": []}
            notes.append("The test command came from the flag --test-command, and not from the repository.")

        if self.python is not None and self.yield_to_policy and policy.tests.python:
            notes.append("The flag --python was not used, since --enforce prefers the base's policy.")
        elif self.python is not None:
            settings["python"] = str(_interpreter_named(self.python, folder))
            notes.append("The interpreter came from the flag --python, and not from the repository.")

        tests = policy.tests.model_copy(update=settings)
        return policy.model_copy(update={"tests": tests}), notes


def _interpreter_named(name: str, folder: Path) -> Path:
    """Return the interpreter that a path, an environment's folder or a name on PATH stands for."""
    # The path is not resolved, since an environment's interpreter is a link to one that lacks its packages.
    path = Path(os.path.abspath(folder / os.path.expanduser(name)))
    found = interpreter_in(path) if path.is_dir() else shutil.which(path) or shutil.which(name)
    if not found:
        raise DeponeError(
            f"--python names '{name}', which is no interpreter.",
            "Give the path of a Python, or of a virtual environment.",
        )
    return Path(found).absolute()
