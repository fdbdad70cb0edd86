"""A job that drives an engine, such as Hypothesis or CrossHair, on the project's code in the project's own Python.

The code that runs there is called a probe. It reads an order from a file, and answers in lines of JSON.
"""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from depone.core.runs import Problem
from depone.deep.collect import executor
from depone.deep.collect.executor import Site
from depone.deep.models import Counterexample
from depone.guard.paths import inside
from depone.languages.job import Job, last_words, read_report
from depone.languages.python import environment as python_env
from depone.languages.recipes import Call
from depone.languages.suites import Suite
from depone.system import pool
from depone.testrun.collect import discovery
from depone.testrun.collect.executor import SuiteExecutor

GRACE_SECONDS = 30
PROBES = Path(__file__).parent.parent / "probes"

# The names to install, where they differ from the names to import.
_DISTRIBUTIONS = {"crosshair": "crosshair-tool"}


@dataclass(frozen=True)
class Answer:
    """What a probe left. `fields` are its lines of JSON, merged. `files` were in its folder `given` when it ended."""

    fields: Mapping[str, Any] = field(default_factory=dict)
    problem: Problem | None = None
    files: Mapping[str, bytes] = field(default_factory=dict)
    output: str = ""

    def counterexample(self, text: str) -> Counterexample:
        """Return a counterexample at the place that the probe named."""
        return Counterexample(text=text, path=self.fields.get("path"), line=self.fields.get("line"))


@dataclass(frozen=True)
class EngineJob:
    """One run of a probe. `root` is the package whose Python it runs in, and `given` are files for the probe."""

    root: str
    tree: str
    probe: str
    engines: tuple[str, ...]
    order: Mapping[str, Any]
    seconds: float
    given: Mapping[str, bytes] = field(default_factory=dict)

    def carry_out(self, suite_executor: SuiteExecutor) -> Answer:
        """Run the probe in a fresh copy of the tree, and return its answer."""
        # No test is run. The suite only serves to find the package's Python.
        suite = Suite(self.root, "python", (Call("unittest"),))
        toolchain = suite_executor.toolchain(suite, self.tree)
        if isinstance(toolchain, Problem):
            return Answer(problem=toolchain)
        with suite_executor.job(suite, toolchain, self.tree, None, self.seconds) as job:
            return self._run(job)

    def lost(self, problem: Problem) -> Answer:
        return Answer(problem=problem)

    def _run(self, job: Job) -> Answer:
        given_folder = job.out / "given"
        _write_files(given_folder, self.given)
        order_file = job.out / "order.json"
        order_file.write_text(json.dumps(self._whole_order(job)), encoding="utf-8")

        env = python_env.variables(job) | executor.bounds(self.seconds)
        env["DEPONE_ENGINE_ORDER"] = str(order_file)
        env["PYTHONHASHSEED"] = "0"
        env["PYTHONPATH"] = os.pathsep.join([str(PROBES), env["PYTHONPATH"]])
        finished = job.start([job.program, "-m", "depone_engine"], env)

        fields = _read_answers(job)
        problem = python_env.foreign_code(job) or _problem(fields, finished.code, finished.output)
        return Answer(fields, problem, _read_files(given_folder), finished.output)

    def _whole_order(self, job: Job) -> dict[str, Any]:
        """Return the probe's own order, with what every probe needs to know."""
        return {
            "probe": self.probe,
            "engines": self.engines,
            # Depone lends its own copies of the engines to a Python of the same version.
            "lent": _installation_folders(self.engines),
            "lentTo": sys.implementation.cache_tag,
            "copy": str(job.copy),
            "out": str(job.out),
            **self.order,
        }


def run_locally(site: Site, jobs: Sequence[EngineJob]) -> list[Answer]:
    """Carry out jobs on this machine's cores, and return their answers in the same order."""

    def carry_out(suite_executor: SuiteExecutor, job: EngineJob) -> Answer:
        return job.carry_out(suite_executor)

    with site.suite_executors() as suite_executors:
        return pool.each(carry_out, suite_executors, jobs)


def package_roots(site: Site, references: Sequence[str]) -> list[str]:
    """Return, for each reference to a function, the folder of the Python package that holds it."""
    suites = discovery.discover(site.repo, site.tree)
    roots = [suite.root for suite in suites if suite.language == "python"]
    return [_package_root(reference, roots) for reference in references]


def _package_root(reference: str, roots: Sequence[str]) -> str:
    place = reference.rpartition(":")[0]
    if place.endswith(".py"):
        holding = [root for root in roots if inside(place, root)]
        return max(holding, key=len, default="")
    # A module's name does not say where it lies.
    if len(roots) == 1:
        return roots[0]
    return ""


def _installation_folders(engines: Sequence[str]) -> list[str]:
    """Return the folders from which Depone's own Python imports those of the engines that it has."""
    folders = []
    for engine in engines:
        spec = find_spec(engine)
        if spec and spec.origin:
            folders.append(str(Path(spec.origin).parent.parent))
    return folders


def _write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.mkdir()
    for name, data in files.items():
        file = folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)


def _read_files(folder: Path) -> dict[str, bytes]:
    files = {}
    for file in folder.rglob("*"):
        if file.is_file():
            files[file.relative_to(folder).as_posix()] = file.read_bytes()
    return files


def _read_answers(job: Job) -> dict[str, Any]:
    """Return the fields of all lines that the probe wrote. A later line overrides an earlier one."""
    text = read_report(job.out / "answers").replace(f"{job.copy}/", "")
    # What follows the last line break is empty, or was cut off.
    whole_lines = text.split("\n")[:-1]
    fields: dict[str, Any] = {}
    for line in whole_lines:
        for key, value in json.loads(line).items():
            if isinstance(value, str):
                # A generated text can hold lone surrogates, which cannot be printed or stored.
                value = value.encode("utf-8", "backslashreplace").decode()
            fields[key] = value
    return fields


def _problem(fields: Mapping[str, Any], exit_code: int | None, output: str) -> Problem | None:
    """Return what kept the probe from finishing, if anything did."""
    missing = " ".join(_DISTRIBUTIONS.get(name, name) for name in fields.get("missing", ()))
    if missing:
        remedy = (
            f"{executor.INSTALL} "
            f"If the project's Python is another version than Depone's, run `pip install {missing}` in it."
        )
        return Problem(kind="unavailable", detail=f"{missing} is not installed.", remedy=remedy)
    if "trouble" in fields:
        remedy = "Check the name, and that the project's environment can import it."
        return Problem(kind="unavailable", detail=f"It could not be run: {fields['trouble']}.", remedy=remedy)
    if exit_code is None:
        return Problem(kind="timeout", detail="It ran out of time.", remedy="Raise --budget, or look for a hang.")
    if "finished" not in fields:
        return Problem(kind="crash", detail=f"Its process ended with status {exit_code}: {last_words(output)[:200]}")
    return None
