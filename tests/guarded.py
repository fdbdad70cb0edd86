"""The guard and the task commands, as tests use them."""

import json
import os
import pty
import subprocess
import sys

from depone.guard import journal, tools
from depone.guard.decide import Guard, Ruling
from depone.guard.effects import Effect, Unreadable
from depone.guard.standing import GuardRules
from depone.guard.workspace import Workspace
from depone.hook import outside
from depone.tasks.commands import guarding, task


def objection(project, tool, **arguments):
    """The ruling that refuses a call or asks about it, or None. It is what the hook does, without starting it."""
    workspace = Workspace.around(str(project.root))
    if not os.path.exists(workspace.standing_file) or stored(workspace).stamps != workspace.stamps():
        guarding.rules(project.root)
    rules = stored(workspace)
    guard = Guard(workspace, rules, lambda words: outside.git(workspace, words))
    try:
        effects = tools.effects_of(tool, arguments, str(project.root), rules.tools, wants_bounds=bool(rules.task))
        rulings = guard.judge(effects)
    except Unreadable as error:
        return Ruling(Effect("unknown", tool), "guard.unreadable", str(error))
    journal.record(guard, rulings, "test")
    return next((ruling for ruling in rulings if not ruling.grant), None)


def refusal(project, tool, **arguments):
    """The rule that refuses a call in a client that cannot ask, or None."""
    ruling = objection(project, tool, **arguments)
    return ruling.rule if ruling else None


def stored(workspace):
    with open(workspace.standing_file) as stream:
        return GuardRules(json.load(stream))


def shell(project, command):
    return refusal(project, "Bash", command=command)


def write(project, path):
    return refusal(project, "Write", file_path=str(project.root / path), content="")


def hook(project, client, event, *more):
    data = event if isinstance(event, bytes) else json.dumps({"cwd": str(project.root), **event}).encode()
    return subprocess.run(["depone-hook", client, *more], cwd=project.root, input=data, capture_output=True)


def start(project, goal="Add a greeting", *allow, profile=None, **options):
    return task.start(project.root, task.StartOptions(goal=goal, allow=allow, **options), profile)


def step(project, action, **options):
    return task.step(project.root, task.StepOptions(action=action, **options), lambda _: None, print)


def fill(project, report, **documents):
    project.write({f"{report.task.folder}/{name.replace('_', '-')}.md": text for name, text in documents.items()})


def at_terminal(project, *args):
    ours, theirs = pty.openpty()
    try:
        command = [sys.executable, "-m", "depone", *args]
        return subprocess.run(command, cwd=project.root, stdin=theirs, capture_output=True, text=True)
    finally:
        os.close(ours)
        os.close(theirs)
