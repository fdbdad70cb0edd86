"""Runs the further environments of tox's or Hatch's default run, such as another version of Python or a linter's.

One that the user has let the tool make runs with its own interpreter. One that was never made runs in the project's
environment, if its steps only test or check and their programs are there. Only the exit status counts, and only a side
as it was written runs in them.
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
from depone.languages.python import interpreters, task_runners
from depone.languages.python.observer import CHECKERS
from depone.languages.suites import Suite
from depone.system.process import Finished

# pre-commit downloads its hooks, and rewrites files.
_FETCHES = re.compile(r"\bpre[-_]commit\b|linkcheck")
_AS_A_MODULE = re.compile(r"^python[\d.]* -m (?!unittest)")
_JUDGES = re.compile(rf"(python[\d.]* -m )?(coverage run (\S+ )*?-m )?({'|'.join(CHECKERS)}|pytest|unittest)( |$)")
_MISSING = re.compile(r"No module named '?[\w.]+|[\w.-]+: (command )?not found")


@dataclass(frozen=True)
class Environment:
    """One environment of a task runner, with the shell line of its steps."""

    name: str
    python: Path
    line: str
    was_made: bool = True


def of_suite(suite: Suite, python: str, checkouts: Sequence[Path], env: Mapping[str, str]) -> list[Environment]:
    """Return the environments that can run here, and have more to run than the suite's script does with `python`."""
    if not suite.environments:
        return []
    found = []
    made = interpreters.made_by_task_runners(checkouts[0] / suite.root, env)
    for name, interpreter in made.items():
        lines = [line for pattern, line in suite.environments if fnmatchcase(name, pattern)]
        if not lines or REACHES_OUT.search(lines[0]) or _FETCHES.search(lines[0]):
            continue
        if (str(interpreter), lines[0]) != (python, suite.script):
            found.append(Environment(name, interpreter, lines[0]))

    for name, line in suite.environments:
        is_new = line not in (suite.script, *(other.line for other in found))
        if is_new and name not in made and _can_run_beside(Path(python), line):
            found.append(Environment(name, Path(python), line, was_made=False))
    return found


def _can_run_beside(python: Path, line: str) -> bool:
    """Return whether a line only tests or checks the code, with programs that are installed beside an interpreter."""
    if REACHES_OUT.search(line) or _FETCHES.search(line):
        return False
    judges = False
    for step in line.split(" && "):
        program = task_runners.program_of(_AS_A_MODULE.sub("", step))
        if program and not (python.parent / program).exists():
            return False
        if step.startswith(("export ", "cd ")):
            continue
        if _JUDGES.match(step):
            judges = True
        elif program != "coverage":
            return False
    return judges


def run(job: Job) -> list[Report]:
    """Return the report of the first environment whose steps fail, or none."""
    for environment in of_suite(job.suite, job.program, job.checkouts, job.env):
        # With no orders the runners write no report, so these results do not mix with those of the first environment.
        variables = python_env.variables(replace(job, program=str(environment.python)))
        finished = job.start(environment.line, variables)
        lacks_its_packages = not environment.was_made and _MISSING.search(finished.output)
        if finished.code != 0 and not lacks_its_packages:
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
