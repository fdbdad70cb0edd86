"""pytest, unittest and Django's runner."""

import json
import os
import posixpath
import shutil
from collections.abc import Sequence
from pathlib import Path

from depone.core.runs import Problem
from depone.core.text import listing
from depone.languages.functions import Probes
from depone.languages.job import Job, Report, Runner, Toolchain, last_words, load_failure
from depone.languages.observed_calls import as_one
from depone.languages.python import environment as python_env
from depone.languages.python import observer, other_environments, task_runners
from depone.languages.recipes import Call
from depone.languages.suites import Suite
from depone.system.process import Finished


def toolchain(suite: Suite, checkouts: Sequence[Path], env: dict[str, str]) -> Toolchain | Problem:
    needs_pytest = suite.runner == "pytest" and (suite.declared or not suite.unittest_only)
    python = python_env.find(suite.root, checkouts, env, needs_pytest=needs_pytest)
    if python is None:
        remedy = "Create the project's environment (`python -m venv .venv`), and install its test dependencies."
        return Problem(kind="unavailable", detail="No Python was found for the project.", remedy=remedy)
    calls = suite.calls
    # A script may start another runner than the customary one, or make an environment of its own.
    script_decides = bool(suite.script) and not suite.task_runner and (suite.may_install or not suite.declared)
    if not python.has_pytest and suite.runner == "pytest" and (suite.unittest_only or not script_decides):
        if suite.declared or not suite.unittest_only:
            return Problem(
                kind="unavailable",
                detail=f"pytest is not installed in {python.path}.",
                remedy="Install the test dependencies in the project's .venv, or activate the environment with them.",
            )
        calls = _discovery(suite)
    description = f"{python.path} (Python {python.version})"
    lacking = _lacking_for_its_steps(suite, python.path, env)
    others = other_environments.of_suite(suite, python.path, checkouts, env)
    if others:
        description += f", and {suite.task_runner}'s {listing([other.name for other in others])}"
    libraries = (*python.libraries, *(str(other.python.parent.parent) for other in others))
    return Toolchain(python.path, description, python.version, calls, libraries, lacking)


def _lacking_for_its_steps(suite: Suite, python: str, env: dict[str, str]) -> tuple[str, ...]:
    """Return the programs that a task runner would have installed for its steps, and that this environment lacks."""
    if not suite.task_runner:
        return ()
    path = os.pathsep.join([os.path.dirname(python), env.get("PATH", "")])
    programs = dict.fromkeys(map(task_runners.program_of, suite.script.split(" && ")))
    return tuple(program for program in programs if program and shutil.which(program, path=path) is None)


def _discovery(suite: Suite) -> tuple[Call, ...]:
    """unittest enters only packages, so every other folder with tests is a start of its own."""
    starts = ((posixpath.relpath(folder or ".", suite.root or "."), pattern) for folder, pattern in suite.discovery)
    return tuple(Call("unittest", ("discover", "-s", start, "-p", pattern)) for start, pattern in starts)


def _command(job: Job) -> list[str]:
    """Return the words that start a runner by itself."""
    args = job.args()
    if job.call.args[:1] == ("discover",):
        # Its pattern is for unittest to match, and no shell has expanded it.
        args = list(job.call.args)
    if job.call.runner == "django":
        return [job.program, "manage.py", "test", "--noinput", *args]
    if job.call.runner == "django-admin":
        return [job.program, "-m", "django", "test", "--noinput", *args]
    if args[:2] == ["discover", "-s"] and not (job.folder / args[2]).is_dir():
        # An older tree may not have the folder. This pattern matches no file.
        return [job.program, "-m", "unittest", "discover", "-p", "-"]
    return [job.program, "-m", job.call.runner, *args]


class PythonRunner(Runner):
    def toolchain(self, suite: Suite, checkouts: Sequence[Path], env: dict[str, str]) -> Toolchain | Problem:
        return toolchain(suite, checkouts, env)

    def can_select(self) -> bool:
        return True

    def run(self, job: Job) -> Report:
        finished = job.start(_command(job), self.observe(job))
        reports = self.observed(job, finished)
        if not reports and finished.code and "Traceback" in finished.output:
            # Django's settings, or a module that the command names, could not be loaded.
            return Report(finished, [load_failure(last_words(finished.output))])
        return as_one(reports, finished)

    def observe(self, job: Job) -> dict[str, str]:
        return observer.observe(job)

    def observed(self, job: Job, finished: Finished) -> list[Report]:
        return observer.observed(job, finished)

    def script_for(self, job: Job) -> str:
        lacking = _lacking_for_its_steps(job.suite, job.program, job.env)
        if not lacking:
            return job.suite.script
        return task_runners.without_programs(job.suite.script, lacking)

    def run_elsewhere(self, job: Job) -> list[Report]:
        return other_environments.run(job)

    def install_probes(self, job: Job, probes: Probes) -> dict[str, str] | None:
        files = {}
        for path, of_file in probes.items():
            files[str(job.copy / path)] = [(one.number, one.site.line, one.site.column, one.note) for one in of_file]
        orders = job.record.with_name("probes.json")
        reports = {"report": str(job.record), "calls": str(job.recorded_calls)}
        orders.write_text(json.dumps(reports | {"files": files}), encoding="utf-8")
        return {"DEPONE_PROBES": str(orders)}


RUNNER = PythonRunner()
