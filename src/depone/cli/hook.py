"""What `depone-hook` asks of Depone, because it is too costly for the hook's own process."""

import sys
from pathlib import Path
from typing import Literal

from depone.cli.console import at_terminal, say


def hook(question: Literal["standing", "stop", "pre-push", "tree", "check"], session: str = "", /) -> int:
    """For `depone-hook` alone."""
    if question == "pre-push":
        return _pre_push()
    if question == "standing":
        from depone.tasks.commands import guarding

        print(guarding.rules(Path()))
    elif question == "tree":
        from depone.system.git import worktree
        from depone.system.git.repository import Repository

        print(worktree.snapshot(Repository.find(Path())))
    else:
        _end_of_turn(question, session)
    return 0


def _end_of_turn(question: str, session: str) -> None:
    from depone.turns.commands import stopping
    from depone.turns.models import StopRequest

    if question == "check":
        stopping.work(Path(), session)
        return
    details = "" if at_terminal() else sys.stdin.read()
    request = StopRequest.model_validate_json(details or "{}")
    print(stopping.on_stop(Path(), request).model_dump_json())


def _pre_push() -> int:
    from depone.tasks.commands import guarding

    blockers = guarding.on_push(Path(), sys.stdin.read())
    if not blockers:
        return 0
    say("depone: the push is refused.")
    for blocker in blockers:
        say(blocker)
    say("To push unfinished work, run `depone task handoff` first.")
    return 1
