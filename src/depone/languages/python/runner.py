"""pytest and unittest."""

import json
import posixpath
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from depone.core.runs import Case, Problem
from depone.languages.functions import Probes
from depone.languages.job import Job, Report, Runner, Toolchain, last_words, printable, read_report
from depone.languages.python import environment as python_env
from depone.languages.recipes import Call
from depone.languages.suites import Suite

_USAGE_ERROR = 4


def toolchain(suite: Suite, checkouts: Sequence[Path], env: dict[str, str]) -> Toolchain | Problem:
    needs_pytest = suite.runner == "pytest" and (suite.declared or not suite.unittest_only)
    python = python_env.find(suite.root, checkouts, env, needs_pytest=needs_pytest)
    if python is None:
        remedy = "Create the project's environment (`python -m venv .venv`), and install its test dependencies."
        return Problem(kind="unavailable", detail="No Python was found for the project.", remedy=remedy)
    calls = suite.calls
    if not python.has_pytest and suite.runner == "pytest":
        if suite.declared or not suite.unittest_only:
            return Problem(
                kind="unavailable",
                detail=f"pytest is not installed in {python.path}.",
                remedy="Install the test dependencies in the project's .venv, or activate the environment with them.",
            )
        calls = _discovery(suite)
    return Toolchain(python.path, f"{python.path} (Python {python.version})", python.version, calls, python.libraries)


def _discovery(suite: Suite) -> tuple[Call, ...]:
    """unittest enters only packages, so every other folder with tests is a start of its own."""
    starts = ((posixpath.relpath(folder or ".", suite.root or "."), pattern) for folder, pattern in suite.discovery)
    return tuple(Call("unittest", ("discover", "-s", start, "-p", pattern)) for start, pattern in starts)


def run(job: Job) -> Report:
    events, order = job.out / "events.jsonl", job.out / "job.json"
    wanted = {"report": str(events), "copy": str(job.copy), "selection": job.selection, "nested": job.suite.nested}
    order.write_text(json.dumps(wanted), encoding="utf-8")
    args = job.args()
    if job.call.runner == "pytest":
        command = [
            "pytest",
            "-p",
            "depone_pytest",
            *args,
            "--continue-on-collection-errors",
            f"--maxfail={job.env.get('DEPONE_MAXFAIL', 0)}",
            "--tb=short",
        ]
    elif args[:2] == ["discover", "-s"] and not (job.folder / args[2]).is_dir():
        command = ["depone_unittest", "discover", "-p", "-"]
    else:
        command = ["depone_unittest", *args]
    finished = job.start([job.program, "-m", *command], python_env.variables(job) | {"DEPONE_JOB": str(order)})
    report = Report(finished, problem=python_env.foreign_code(job))
    _read(report, [json.loads(line) for line in read_report(events).split("\n")[:-1]])
    if not report.cases and finished.code == _USAGE_ERROR and "conftest" in finished.output:
        report.cases = [Case(file="", name="", outcome="failed", cause="load", message=last_words(finished.output))]
        report.complete = True
    return report


def _read(report: Report, events: list[dict[str, Any]]) -> None:
    for event in events:
        if "key" in event:
            file, name = event.pop("key")
            report.cases.append(
                Case(file=printable(file), name=printable(name), **event | {"message": printable(event["message"])})
            )
    results = {case.key for case in report.cases}
    expected = max((event.get("expected", 0) for event in events), default=0)
    report.complete = any(event.get("finished") for event in events) and len(results) >= expected
    started = [tuple(map(printable, event["started"])) for event in events if "started" in event]
    if not report.complete and started and started[-1] not in results:
        file, name = started[-1]
        report.cases.append(Case(file=file, name=name, outcome="failed", cause="crash", message="it did not finish"))


class PythonRunner(Runner):
    def toolchain(self, suite: Suite, checkouts: Sequence[Path], env: dict[str, str]) -> Toolchain | Problem:
        return toolchain(suite, checkouts, env)

    def can_select(self) -> bool:
        return True

    def run(self, job: Job) -> Report:
        return run(job)

    def install_probes(self, job: Job, probes: Probes) -> dict[str, str] | None:
        files = {}
        for path, of_file in probes.items():
            files[str(job.copy / path)] = [(probe.number, probe.site.line, probe.site.column) for probe in of_file]
        orders = job.record.with_name("probes.json")
        orders.write_text(json.dumps({"report": str(job.record), "files": files}), encoding="utf-8")
        return {"DEPONE_PROBES": str(orders)}


RUNNER = PythonRunner()
