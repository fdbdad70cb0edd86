"""Any runner, through a shell command and the JUnit XML that it writes."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from depone.core import limits
from depone.core.runs import Case, Problem
from depone.languages.command import junit
from depone.languages.job import Job, Report, Runner, Toolchain, last_words
from depone.languages.python import environment as python_env
from depone.languages.roles import role_of
from depone.languages.suites import Suite
from depone.system.process import Finished


def toolchain(suite: Suite, checkouts: Sequence[Path], env: dict[str, str]) -> Toolchain:
    python = python_env.find("", checkouts, env)
    if python is None:
        return Toolchain("", "the shell", "", suite.calls)
    return Toolchain(
        python.path, f"the shell, with {python.path} first on PATH", python.version, suite.calls, python.libraries
    )


def shell(job: Job) -> Finished:
    """Runs the call's command with the project's own tools first on PATH."""
    env = python_env.variables(job)
    env["PATH"] = os.pathsep.join([str(job.copy / "node_modules/.bin"), env.get("PATH", job.env.get("PATH", ""))])
    return job.start(job.call.args[0], env)


def run(job: Job) -> Report:
    for stale in matching(job.copy, job.suite.junit):
        stale.unlink()
    report = Report(shell(job), problem=python_env.foreign_code(job))
    paths = matching(job.copy, job.suite.junit)
    detail = (
        None if paths else f"The command wrote no report at {job.suite.junit}: {last_words(report.finished.output)}"
    )
    locate = cache(lambda name: _locate(job, name))
    for path in paths:
        try:
            if path.stat().st_size > limits.REPORT_BYTES:
                raise ValueError(f"it is larger than {limits.REPORT_BYTES // limits.MIB} MiB")
            root = ElementTree.parse(path).getroot()
            # Every <testcase>, wherever it sits: Node puts some directly under <testsuites>.
            report.cases += [_case(element, locate) for element in root.iter("testcase")]
            report.cases += junit.suite_failures(root)
            missing = junit.missing_cases(root)
            if missing:
                detail = f"{job.relative(str(path))} is not a whole report: {missing}."
        except (SyntaxError, ValueError, LookupError) as error:
            detail = f"{job.relative(str(path))} is not readable JUnit XML: {error}"
    if detail and report.finished.code is not None:
        report.problem = Problem(
            kind="no_report", detail=detail, remedy="Check tests.command and tests.junit in the policy."
        )
    return report


def matching(copy: Path, pattern: str) -> list[Path]:
    return sorted(path for path in copy.glob(pattern) if path.is_file() and path.resolve().is_relative_to(copy))


def _case(element: ElementTree.Element, locate: Callable[[str], tuple[str, list[str]]]) -> Case:
    classname = element.get("classname")
    file, groups = locate(classname or element.get("file") or "")
    name = element.get("name") or "unnamed"
    case = junit.case_of(element, file, "::".join([*groups, name]))
    # pytest gives these for a whole module.
    if not classname and case.message in ("collection failure", "collection skipped"):
        return case.model_copy(update={"file": locate(name)[0], "name": "", "cause": "load"})
    return case


def _locate(job: Job, classname: str) -> tuple[str, list[str]]:
    """The file that a class name stands for, and what is left of the name."""
    if "/" in classname and role_of(classname) == "test":
        return job.relative(classname), []
    parts = classname.split(".")
    for guess, rest in _guesses(parts):
        if all(part.isidentifier() for part in parts) and (job.copy / guess).is_file():
            return guess, rest
    return classname or "(report)", []


def _guesses(parts: list[str]) -> Iterator[tuple[str, list[str]]]:
    for length in range(len(parts), 0, -1):
        for pattern in ("{}.py", "tests/{}.py", "src/test/java/{}.java", "src/test/kotlin/{}.kt"):
            yield pattern.format("/".join(parts[:length])), parts[length:]


class CommandRunner(Runner):
    def toolchain(self, suite: Suite, checkouts: Sequence[Path], env: dict[str, str]) -> Toolchain | Problem:
        return toolchain(suite, checkouts, env)

    def can_select(self) -> bool:
        return False

    def run(self, job: Job) -> Report:
        return run(job)


RUNNER = CommandRunner()
