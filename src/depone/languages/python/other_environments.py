"""Runs the steps of tox or Hatch in each further environment that the user has let that tool make.

Those are the ones in which the user's own command runs: another version of Python, or a linter's. Only their exit
status counts, and only a side as it was written runs in them.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from depone.core.runs import EXIT_STATUS, Case, Problem
from depone.languages.building import REACHES_OUT
from depone.languages.job import Job, Report, last_words
from depone.languages.python import environment as python_env
from depone.languages.python import interpreters
from depone.languages.suites import Suite
from depone.system.process import Finished

# pre-commit downloads its hooks, and rewrites files.
_FETCHES = re.compile(r"\bpre[-_]commit\b|linkcheck")
_MISSING = re.compile(r"No module named '?[\w.]+|[\w.-]+: (command )?not found")


@dataclass(frozen=True)
class Environment:
    """One environment of a task runner, with the shell line of its steps."""

    name: str
    python: Path
    line: str


def of_suite(suite: Suite, python: str, checkouts: Sequence[Path], env: Mapping[str, str]) -> list[Environment]:
    """Return the environments that exist and have more to run than the suite's script does with `python`."""
    if not suite.environments:
        return []
    found = []
    for name, interpreter in interpreters.made_by_task_runners(checkouts[0] / suite.root, env).items():
        lines = [line for pattern, line in suite.environments if fnmatchcase(name, pattern)]
        if not lines or REACHES_OUT.search(lines[0]) or _FETCHES.search(lines[0]):
            continue
        if (str(interpreter), lines[0]) != (python, suite.script):
            found.append(Environment(name, interpreter, lines[0]))
    return found


def run(job: Job) -> list[Report]:
    """Return the report of the first environment whose steps fail, or none."""
    for environment in of_suite(job.suite, job.program, job.checkouts, job.env):
        # With no orders the runners write no report, so these results do not mix with those of the first environment.
        variables = python_env.variables(replace(job, program=str(environment.python)))
        finished = job.start(environment.line, variables)
        if finished.code != 0:
            return [_failure(job.suite.task_runner, environment.name, finished)]
    return []


def _failure(tool: str, name: str, finished: Finished) -> Report:
    missing = _MISSING.search(finished.output)
    if missing:
        # The tool itself would have brought the environment up to date first.
        renew = f"tox -e {name} --notest" if tool == "tox" else f"hatch -e {name} run true"
        detail = f"{tool}'s environment {name} lacks something that the tests need: {missing[0]}."
        remedy = f"Run `{renew}`, and check again. If it is still missing, the change does not work in {name}."
        return Report(finished, problem=Problem(kind="unavailable", detail=detail, remedy=remedy))
    message = f"in {tool}'s environment {name}: {last_words(finished.output)}"
    return Report(finished, [Case(file=EXIT_STATUS, name="", outcome="failed", cause="crash", message=message)])
