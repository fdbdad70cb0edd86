"""What the hook cannot work out from the event alone. The common case reads one file, and starts no process."""

import json
import os
import sys

from depone.guard.effects import Unreadable
from depone.guard.standing import GuardRules
from depone.guard.workspace import Workspace


def limit(seconds: int) -> None:
    if sys.platform != "win32":
        import _signal  # type: ignore[import-not-found]  # `signal` would first build its enums.

        def give_up(*_: object) -> None:
            raise Unreadable(f"The guard did not decide within {seconds} s.")

        _signal.signal(_signal.SIGALRM, give_up)
        _signal.alarm(seconds)


def standing(workspace: Workspace) -> GuardRules:
    """The stored rules while their sources are unchanged. Otherwise Depone itself makes them again."""
    stamps = workspace.stamps()
    try:
        with open(workspace.standing_file, "rb") as stream:
            stored = GuardRules(json.load(stream))
        if workspace.git_dir and stored.stamps == stamps and "stamps" in vars(stored):
            return stored
    except (OSError, ValueError, TypeError):
        if not stamps and not (
            workspace.git_dir and os.path.exists(os.path.join(workspace.state_dir, "ledger.sqlite"))
        ):
            return GuardRules()
    return GuardRules(json.loads(ask_depone(workspace, "standing")))


def ask_depone(workspace: Workspace, question: str) -> str:
    import subprocess

    command = [sys.executable, "-P", "-m", "depone", "hook", question]
    done = subprocess.run(command, cwd=workspace.root, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        raise Unreadable(" ".join(done.stderr.decode("utf-8", "replace").split())[-500:])
    return done.stdout.decode().strip()


def pre_push() -> int:
    import subprocess

    return subprocess.run([sys.executable, "-P", "-m", "depone", "hook", "pre-push"]).returncode


def git(workspace: Workspace, words: list[str]) -> str:
    """Outside a repository nothing is ignored, so a listing is never empty."""
    import subprocess

    if not workspace.git_dir:
        return "…\0" * (words[0] == "ls-files")
    command = ["git", "-c", "core.fsmonitor=false", *words]
    done = subprocess.run(command, cwd=workspace.root, stdin=subprocess.DEVNULL, capture_output=True)
    return os.fsdecode(done.stdout)
