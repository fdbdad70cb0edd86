"""A job that drives an engine on the project's code, in the project's own Python."""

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
from depone.testrun.collect import discovery
from depone.testrun.collect.executor import SuiteExecutor

GRACE_SECONDS = 30
_PACKAGES = {"crosshair": "crosshair-tool"}

PROBES = Path(__file__).parent.parent / "probes"


@dataclass(frozen=True)
class Answer:
    """`said` is the probe's answers, merged. `files` are those in its folder `given` when it ended."""

    said: Mapping[str, Any] = field(default_factory=dict)
    problem: Problem | None = None
    files: Mapping[str, bytes] = field(default_factory=dict)
    output: str = ""

    def counterexample(self, text: str) -> Counterexample:
        return Counterexample(text=text, path=self.said.get("path"), line=self.said.get("line"))


@dataclass(frozen=True)
class EngineJob:
    """`root` is the package whose Python it runs in. `given` are files for the probe."""

    root: str
    tree: str
    probe: str
    engines: tuple[str, ...]
    order: Mapping[str, Any]
    seconds: float
    given: Mapping[str, bytes] = field(default_factory=dict)

    def carry_out(self, suite_executor: SuiteExecutor) -> Answer:
        suite = Suite(self.root, "python", (Call("unittest"),))
        tools = suite_executor.toolchain(suite)
        if isinstance(tools, Problem):
            return Answer(problem=tools)
        with suite_executor.job(suite, tools, self.tree, None, self.seconds) as job:
            return self._run(job)

    def lost(self, problem: Problem) -> Answer:
        return Answer(problem=problem)

    def _run(self, job: Job) -> Answer:
        given = job.out / "given"
        given.mkdir()
        for name, data in self.given.items():
            (given / name).parent.mkdir(parents=True, exist_ok=True)
            (given / name).write_bytes(data)
        homes = [str(Path(s.origin).parent.parent) for s in map(find_spec, self.engines) if s and s.origin]
        order = {"probe": self.probe, "engines": self.engines, "lent": homes, "lentTo": sys.implementation.cache_tag}
        order |= {"copy": str(job.copy), "out": str(job.out), **self.order}
        (job.out / "order.json").write_text(json.dumps(order), encoding="utf-8")
        env = python_env.variables(job) | executor.bounds(self.seconds)
        env |= {"DEPONE_ERRAND": str(job.out / "order.json"), "PYTHONHASHSEED": "0"}
        env["PYTHONPATH"] = os.pathsep.join([str(PROBES), env["PYTHONPATH"]])
        finished = job.start([job.program, "-m", "depone_errand"], env)
        said: dict[str, Any] = {}
        for line in read_report(job.out / "answers").replace(f"{job.copy}/", "").split("\n")[:-1]:
            for key, value in json.loads(line).items():
                said[key] = value.encode("utf-8", "backslashreplace").decode() if isinstance(value, str) else value
        problem = python_env.foreign_code(job) or _problem(said, finished.code, finished.output)
        files = {file.relative_to(given).as_posix(): file.read_bytes() for file in given.rglob("*") if file.is_file()}
        return Answer(said, problem, files, finished.output)


def _problem(said: Mapping[str, Any], code: int | None, output: str) -> Problem | None:
    if missing := " ".join(_PACKAGES.get(name, name) for name in said.get("missing", ())):
        own = f"If the project's Python is another version than Depone's, run `pip install {missing}` in it."
        return Problem(kind="unavailable", detail=f"{missing} is not installed.", remedy=f"{executor.INSTALL} {own}")
    if "trouble" in said:
        remedy = "Check the name, and that the project's environment can import it."
        return Problem(kind="unavailable", detail=f"It could not be run: {said['trouble']}.", remedy=remedy)
    if code is None:
        return Problem(kind="timeout", detail="It ran out of time.", remedy="Raise --budget, or look for a hang.")
    if "finished" not in said:
        return Problem(kind="crash", detail=f"Its process ended with status {code}: {last_words(output)[:200]}")
    return None


def roots(site: Site, references: Sequence[str]) -> list[str]:
    """For each function, the folder of the Python package that holds it."""
    known = [suite.root for suite in discovery.discover(site.repo, site.tree) if suite.language == "python"]
    only = known[0] if len(known) == 1 else ""
    places = (reference.rpartition(":")[0] for reference in references)
    return [
        max((root for root in known if inside(place, root)), key=len, default="") if place.endswith(".py") else only
        for place in places
    ]
