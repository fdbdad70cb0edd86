"""What the hook cannot work out from the event alone. The common case reads one file, and starts no process.

`subprocess` is slow to load, so each function that needs it imports it itself.
"""

import json
import os
import sys

from depone.guard.effects import Unreadable
from depone.guard.standing import GuardRules
from depone.guard.workspace import Workspace


def limit_time(seconds: int) -> None:
    """Have Unreadable raised in this process after so many seconds, or never with 0. Windows has no signal for that."""
    if sys.platform != "win32":
        import _signal  # type: ignore[import-not-found]  # `signal` would first build its enums.

        def give_up(*_: object) -> None:
            raise Unreadable(f"The guard did not decide within {seconds} s.")

        _signal.signal(_signal.SIGALRM, give_up)
        _signal.alarm(seconds)


def load_rules(workspace: Workspace) -> GuardRules:
    """Return the stored rules while their sources are unchanged. Otherwise have Depone make them again."""
    stamps = workspace.stamps()
    try:
        with open(workspace.standing_file, "rb") as stream:
            stored = GuardRules(json.load(stream))
        # The class has values of its own, so a file that lacks these could pass for current.
        if workspace.git_dir and stored.stamps == stamps and {"stamps", "allows_exceptions"} <= vars(stored).keys():
            return stored
    except (OSError, ValueError, TypeError):
        if not stamps and not _has_ledger(workspace):
            return GuardRules()  # There is no policy, and there can be no task.
    return GuardRules(json.loads(ask_depone(workspace, "standing")))


def _has_ledger(workspace: Workspace) -> bool:
    if not workspace.git_dir:
        return False
    return os.path.exists(os.path.join(workspace.state_dir, "ledger.sqlite"))


def ask_depone(workspace: Workspace, question: str, details: str = "") -> str:
    """Return what `depone hook QUESTION` prints. Raises Unreadable, with the end of its complaint, if it fails."""
    import subprocess

    command = [sys.executable, "-P", "-m", "depone", "hook", question]
    done = subprocess.run(command, cwd=workspace.root, input=details.encode(), capture_output=True)
    if done.returncode:
        complaint = " ".join(done.stderr.decode("utf-8", "replace").split())
        raise Unreadable(complaint[-500:])
    return done.stdout.decode().strip()


def pre_push() -> int:
    """Hand Git's pre-push event on to Depone, and return its exit status."""
    import subprocess

    return subprocess.run([sys.executable, "-P", "-m", "depone", "hook", "pre-push"]).returncode


def git(workspace: Workspace, words: list[str]) -> str:
    """Run Git in the workspace, and return what it prints."""
    if not workspace.git_dir:
        # Outside a repository nothing is ignored, so a listing is never empty.
        if words[0] == "ls-files":
            return "…\0"
        return ""
    # The repository's settings could otherwise make Git run a program of their choice.
    return os.fsdecode(_output_of(["git", "-C", workspace.root, "-c", "core.fsmonitor=false", *words]))


def _output_of(command: list[str]) -> bytes:
    """Run a program to its end, and return what it prints. Loading `subprocess` would cost more than a run of Git."""
    if sys.platform == "win32":
        import subprocess

        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout
    reading_end, writing_end = os.pipe()
    streams = [
        (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
        (os.POSIX_SPAWN_DUP2, writing_end, 1),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    with open(reading_end, "rb") as stream:
        try:
            process_id = os.posix_spawnp(command[0], command, os.environ, file_actions=streams)
        finally:
            os.close(writing_end)
        output = stream.read()
    os.waitpid(process_id, 0)
    return output
