"""Finds the test command that a folder declares for whatever languages it has: a target, a task or a script."""

from __future__ import annotations

import posixpath
import re
from dataclasses import replace
from typing import TYPE_CHECKING

from depone.languages import makefile, task_files
from depone.languages.recipes import is_one_plain_call
from depone.languages.registry import parse_call

if TYPE_CHECKING:
    from depone.languages.suites import Suite, TreeFiles

SCRIPTS = (
    *("scripts/test.sh", "scripts/test", "script/test", "bin/test", "test.sh"),
    *("run-tests.sh", "run_tests.sh", "runtests.sh", "runtests.py", "run_tests.py", "tests/runtests.py"),
)
SCRIPT_NAMES = tuple(posixpath.basename(path) for path in SCRIPTS)
# A container would hold the user's own tree or services, and no observer could follow the tests into it.
_STARTS_A_CONTAINER = re.compile(r"^[^#\n]*\b(docker|podman)[- ](compose|run|exec|build)\b", re.MULTILINE)


def test_target(files: TreeFiles, root: str) -> makefile.TestTarget | None:
    """Return what runs the tests in a folder's Makefile, or else in its justfile or Taskfile."""
    target = _target_of_makefile(files, root)
    for name in task_files.NAMES:
        text = files.texts.get(posixpath.join(root, name))
        if target is None and text:
            target = task_files.test_target(name, text)
    return target


def _target_of_makefile(files: TreeFiles, root: str) -> makefile.TestTarget | None:
    for name in makefile.NAMES:
        path = posixpath.join(root, name)
        if files.texts.get(path):
            text = makefile.with_includes(path, files.texts, files.texts.__getitem__)
            return makefile.Makefile(text).test_target()
    return None


def applied_to(suite: Suite, files: TreeFiles) -> Suite:
    """Return a suite with its folder's own command, unless it has none or a bare call is known to be the same."""
    target = test_target(files, suite.root)
    if target is not None:
        is_one_line = target.is_plain and len(target.lines) == 1
        if suite.declared and not suite.nested and is_one_line and is_one_plain_call(target.lines[0], parse_call):
            return suite
        # Many a `check` only lints.
        if target.name != "check" or suite.declared:
            return _through(suite, target.command, "\n".join(target.lines))

    for script in SCRIPTS:
        path = posixpath.join(suite.root, script)
        if path in files.paths:
            text = files.texts.get(path, "")
            return _through(suite, f"{_interpreter_of(script, text)} {script}", text)
    return suite


def _through(suite: Suite, command: str, text: str) -> Suite:
    if _STARTS_A_CONTAINER.search(text):
        return replace(suite, not_run=f"`{command}` starts a container")
    return suite.through(command)


def _interpreter_of(script: str, text: str) -> str:
    """Return the program that runs a script, which Git may hold without the right to be executed."""
    if script.endswith(".py"):
        return "python"
    first_line = text.partition("\n")[0].strip()
    named = re.fullmatch(r"#!\s*(?:\S*/env\s+)?(?:\S*/)?([\w.]+(?: -\w+)?)", first_line)
    return named[1] if named else "sh"
