"""Vitest, Jest and `node --test`."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from depone.core.runs import Case, Outcome, Problem
from depone.guard.paths import Glob, inside
from depone.languages.job import Adapter, Job, Report, Toolchain, last_words, program_on_path, read_report
from depone.languages.settings import read_package
from depone.languages.suites import Suite

PROBES = Path(__file__).parent / "probes"
_ENTRIES = {"vitest": "vitest/vitest.mjs", "jest": "jest/bin/jest.js"}
_TAKES_VALUE = re.compile(
    r"-[crt]|--(config|root|dir|project|environment|env|import|require|loader|conditions|testNamePattern|exclude"
    r"|test-(name-pattern|skip-pattern|concurrency|timeout))"
)
# Options that would keep the runner waiting, stop it early, or take the report away.
_DROPPED = re.compile(r"--(watch|watchAll|ui|bail|json|outputFile|reporters?|test-reporter(-destination)?)(=.*)?")
_DROPPED_WITH_VALUE = ("--outputFile", "--reporter", "--reporters", "--test-reporter", "--test-reporter-destination")
_NODE_DEFAULT = re.compile(r"((^|/)test/.*|(^|/)test(-[^/]*)?|[._-]test)\.[cm]?[jt]s$")
_ASSERTION = re.compile(r"Assertion ?Error|expect\(|Snapshot|assert\.|^Error: (expected|promise resolved)", re.I)


def toolchain(suite: Suite, checkouts: Sequence[Path], env: dict[str, str]) -> Toolchain | Problem:
    if not suite.calls:
        return Problem(
            kind="unavailable",
            detail=f"Depone cannot read the results of `{suite.unknown}`.",
            remedy="Make it write JUnit XML, and name it in .agentic-sdlc.yml under tests.command and tests.junit.",
        )
    for call in suite.calls:
        if call.runner in _ENTRIES and not _entry(call.runner, checkouts[0] / suite.root):
            detail = f"{call.runner} is not in node_modules."
            return Problem(kind="unavailable", detail=detail, remedy="Install the project's packages (`npm ci`).")
    return program_on_path("node", "--version", suite, env)


def _entry(runner: str, folder: Path) -> Path | None:
    paths = (parent / "node_modules" / _ENTRIES[runner] for parent in (folder, *folder.parents))
    return next((path for path in paths if path.exists()), None)


def run(job: Job) -> Report:
    steps = [
        (replace(job, suite=replace(job.suite, root=package.root)), package.script)
        for package in job.outdated
        if any((job.copy / entry).exists() for entry in package.entries)  # Otherwise the tests use its source.
    ]
    for place, step in (*steps, *((job, step) for step in job.suite.build)):
        built = place.start(step, _search_path(place))
        if built.code != 0:
            failure = Case(file="", name="", outcome="failed", cause="load", message=last_words(built.output))
            return Report(built, [failure], complete=built.code is not None)
    options, filters = _split(job.args())
    return (_node if job.call.runner == "node" else _jest_like)(job, options, filters, _search_path(job))


def _search_path(job: Job) -> dict[str, str]:
    inner = (folder for folder in (job.folder, *job.folder.parents) if folder.is_relative_to(job.copy))
    return {
        "PATH": os.pathsep.join([*(str(folder / "node_modules/.bin") for folder in inner), job.env.get("PATH", "")])
    }


def _split(args: list[str]) -> tuple[list[str], list[str]]:
    options: list[str] = []
    filters: list[str] = []
    for previous, word in zip(["", *args], args, strict=False):
        if _DROPPED.fullmatch(word) or previous in _DROPPED_WITH_VALUE or (not previous and word in ("run", "watch")):
            continue
        takes_many = (
            previous and not filters and options and re.match(r"--(testPathIgnorePatterns|selectProjects)", options[-1])
        )
        (options if word.startswith("-") or _TAKES_VALUE.fullmatch(previous) or takes_many else filters).append(word)
    return options, filters


def _selected(job: Job) -> list[str]:
    paths = (job.copy / path for path in job.selection or ())
    return [
        path.relative_to(job.folder).as_posix() for path in paths if path.is_file() and path.is_relative_to(job.folder)
    ]


def _node(job: Job, options: list[str], filters: list[str], env: dict[str, str]) -> Report:
    if job.selection is not None:
        patterns = [os.path.normpath(word) for word in filters]
        filters = [
            f"./{path}"
            for path in _selected(job)
            if any(inside(path, word) or Glob(word).matches(path) for word in patterns)
            or (patterns in ([], ["."]) and _NODE_DEFAULT.search(path))
        ]
        if not filters:
            return Report.nothing()
    events = job.out / "events.jsonl"
    reporter = [f"--test-reporter={(PROBES / 'depone_reporter.mjs').as_uri()}", f"--test-reporter-destination={events}"]
    finished = job.start([job.program, "--test", *options, *reporter, *filters], env)
    rows = [json.loads(line) for line in read_report(events).split("\n")[:-1]]
    cases = [case for row in rows if "file" in row for case in _node_case(job, row)]
    return Report(finished, cases, complete=any("finished" in row for row in rows))


def _node_case(job: Job, row: dict[str, Any]) -> Iterator[Case]:
    file = job.relative(row["file"].removeprefix("file://"))
    if row["titles"] and job.relative(row["titles"][0]) == file:  # The file itself: it crashed, or declared no test.
        failed = row["failed"]
        yield Case(
            file=file,
            name="",
            outcome="failed" if failed else "skipped",
            cause="load",
            message="it failed to load" * failed,
        )
    elif row["failure"] != "subtestsFailed" and (row["failed"] or row["skipped"] or not row["group"]):
        outcome: Outcome = "failed" if row["failed"] else "passed"
        if row["skipped"] or row["todo"]:
            outcome = "xfailed" if row["failed"] else "skipped"
        cause: Any = "assertion" if row["assertion"] else "exception"
        yield Case(file=file, name=" > ".join(row["titles"]), outcome=outcome, cause=cause, message=row["message"])


def _jest_like(job: Job, options: list[str], filters: list[str], env: dict[str, str]) -> Report:
    path = job.out / "report.json"
    is_jest = job.call.runner == "jest"
    if job.selection is not None and not filters:  # The project's own filters cannot be narrowed, only kept.
        filters = [re.escape(name) + "$" if is_jest else name for name in _selected(job)]
        if not filters:
            return Report.nothing()
    entry = _entry(job.call.runner, job.folder) or _entry(job.call.runner, job.checkouts[0] / job.suite.root)
    own = ["--json", "--ci", "--watchman=false", "--bail=0"] if is_jest else ["--reporter=json", "--allowOnly"]
    start = [job.program, *job.call.before, str(entry), *(() if is_jest else ("run",))]
    finished = job.start([*start, *filters, *options, *own, "--passWithNoTests", f"--outputFile={path}"], env)
    files = read_package(read_report(path)).get("testResults")
    cases = [case for result in files or () for case in _jest_cases(job.relative(result["name"]), result)]
    return Report(finished, cases, complete=files is not None)


def _jest_cases(file: str, result: dict[str, Any]) -> Iterator[Case]:
    tests = result.get("assertionResults") or []
    if result.get("status") == "failed" and all(test["status"] != "failed" for test in tests):
        message = (result.get("message") or "").replace("● Test suite failed to run", "")
        yield Case(file=file, name="", outcome="failed", cause="setup" if tests else "load", message=message)
    for test in tests:
        message = "\n".join(test.get("failureMessages") or ()).partition("\n    at ")[0]
        outcome = test["status"] if test["status"] in ("passed", "failed") else "skipped"
        name = " > ".join([*filter(None, test["ancestorTitles"]), test["title"]])
        cause: Any = "assertion" if _ASSERTION.search(re.sub(r"\x1b\[[\d;]*m", "", message[:300])) else "exception"
        yield Case(file=file, name=name, outcome=outcome, cause=cause, message=message)


ADAPTER = Adapter(toolchain, run)
