"""`go test`."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from depone.core import limits
from depone.core.runs import Case, Cause, Key, Outcome, Problem
from depone.languages.functions import Probes
from depone.languages.go import recorder, tracing
from depone.languages.job import Job, Report, Runner, Toolchain, last_words, load_failure, program_on_path, read_report
from depone.languages.observed_calls import capture, captured
from depone.languages.suites import Suite
from depone.system.process import Finished

_START = "test -json -count=1"
_BUILD_FAILED = r"\[(build|setup) failed\]"
_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}


def _arguments(job: Job) -> list[str]:
    """Return the arguments of a bare call, kept to the selected packages and tests. With none there, return none."""
    args = [word for word in job.args() if not re.fullmatch(r"--?(test\.)?failfast(=.*)?", word)]
    if job.selection is None or not can_narrow(args):
        return args or ["."]

    packages = []
    for unit in job.selection:
        folder = job.copy / unit
        if folder.is_relative_to(job.folder) and any(folder.glob("*_test.go")):
            packages.append(f"./{folder.relative_to(job.folder).as_posix()}")
    if not packages:
        return []
    args = [word for word in args if word != "./..."] + packages
    if None not in job.selection.values():
        names = [name for of_unit in job.selection.values() for name in of_unit or ()]
        args.append(f"-run=^({'|'.join(names)})$")
    return args


def can_narrow(args: list[str]) -> bool:
    """Return whether `./...` can give way to some packages and tests, which are added at the end."""
    for previous, word in zip(["", *args], args, strict=False):
        # The command chooses its own tests, or hands the last words to them.
        if re.fullmatch(r"--?(test\.)?(run|args)(=.*)?", word):
            return False
        if word == "./..." and previous.lstrip("-") == "coverpkg":
            return False
    return "./..." in args


def _report(job: Job, finished: Finished) -> Report:
    """Return the report in the output of `go test -json`."""
    events = []
    plain = []
    for line in finished.output.split("\n"):
        try:
            events.append(dict(json.loads(line)))
        except (ValueError, TypeError):
            plain.append(line)
    plain += [event["Output"] for event in events if event.get("Action") == "build-output"]
    build_output = "\n".join(plain)

    cases = list(_cases(job, [event for event in events if event.get("Package")], build_output))
    has_ended = any(event.get("Action") in _OUTCOMES and "Test" not in event for event in events)
    if not has_ended and finished.code == 1 and re.search(rf"{_BUILD_FAILED}|\.go:\d+", finished.output):
        cases.append(load_failure(_first_error(build_output)))
        has_ended = True
    return Report(finished, cases, complete=has_ended and not finished.cut)


def _cases(job: Job, events: list[dict[str, Any]], build_output: str) -> Iterator[Case]:
    module_root, module = _module_around(job)
    last_action: dict[Key, str] = {}
    printed: dict[Key, list[str]] = defaultdict(list)
    for event in events:
        below = event["Package"].removeprefix(module).lstrip("/").removeprefix("./")
        key = posixpath.normpath(posixpath.join(module_root, below)), event.get("Test", "")
        if event["Action"] == "output":
            printed[key].append(event["Output"])
        elif event["Action"] in (*_OUTCOMES, "run"):
            last_action[key] = event["Action"]

    failed = {key for key, action in last_action.items() if key[1] and action in ("fail", "run")}
    failed_packages = {unit for unit, _ in failed}
    explained_by_a_subtest = _parents_of(failed)
    tested = {unit for unit, name in last_action if name}
    panicked = {key[0] for key, lines in printed.items() if any(line.startswith("panic: ") for line in lines)}
    for key, action in last_action.items():
        unit, name = key
        text = "".join(line for line in printed[key] if not re.match(r"\s*(===|---) ", line))
        if name:
            if key not in explained_by_a_subtest:
                outcome = _OUTCOMES.get(action, "failed")
                yield Case(file=unit, name=name, outcome=outcome, cause=_cause(action, text), message=text)
        elif action == "pass" and unit not in tested:
            yield Case(file=unit, name="", outcome="skipped")
        elif action == "fail" and re.search(_BUILD_FAILED, text):
            yield Case(file=unit, name="", outcome="failed", cause="load", message=_first_error(build_output))
        elif action == "fail" and (unit in panicked or unit not in failed_packages):
            yield Case(file=unit, name="", outcome="failed", cause="crash", message="the package's tests ended early")


def _module_around(job: Job) -> tuple[str, str]:
    """Return the folder and the name of the module in which a call was made."""
    root = job.suite.root
    while root and not (job.copy / root / "go.mod").is_file():
        root = posixpath.dirname(root)
    declared = re.search(r'^module\s+"?([^\s"]+)', read_report(job.copy / root / "go.mod"), re.MULTILINE)
    if declared is None:
        return job.suite.root, ""
    return root, declared[1]


def _parents_of(tests: set[Key]) -> set[Key]:
    parents = set()
    for unit, name in tests:
        parts = name.split("/")
        for end in range(1, len(parts)):
            parents.add((unit, "/".join(parts[:end])))
    return parents


def _cause(last_action: str, printed: str) -> Cause:
    if last_action == "run":
        return "crash"
    if "panic: " in printed:
        return "exception"
    return "assertion"


def _first_error(output: str) -> str:
    located = re.search(r"\S+\.go:\d+.*", output)
    return located[0] if located else last_words(output)


class GoRunner(Runner):
    def toolchain(self, suite: Suite, checkouts: Sequence[Path], env: dict[str, str]) -> Toolchain | Problem:
        tools = program_on_path("go", "version", suite, env)
        if isinstance(tools, Problem):
            return tools
        # Go checks the sum of every other module, but a replacement is whatever lies in its folder.
        replacements = re.findall(r"=>\s*(/\S+)", read_report(checkouts[0] / suite.root / "go.mod"))
        return replace(tools, libraries=tuple(replacements))

    def can_select(self) -> bool:
        return True

    def run(self, job: Job) -> Report:
        args = tracing.without_known_packages(job, _arguments(job))
        if not args:
            return Report.nothing()
        finished = job.start([job.program, *_START.split(), *args], {}, keep=limits.REPORT_BYTES)
        return _report(job, finished)

    def observe(self, job: Job) -> dict[str, str]:
        capture(
            job,
            "go",
            subcommands="test",
            start=_START,
            dropped="-failfast | --failfast | -failfast=* | -json",
            checkers="vet",
        )
        return {}

    def observed(self, job: Job, finished: Finished) -> list[Report]:
        reports = [_report(place, ended) for place, ended in captured(job, "go", finished)]
        # `go test -c` and `go test -list` run nothing.
        return [report for report in reports if report.cases or report.finished.code != 0]

    def install_probes(self, job: Job, probes: Probes) -> dict[str, str] | None:
        # A script may ask for the race detector, or hold the sources to a formatter.
        if job.suite.script or not recorder.can_record(job):
            return None
        return recorder.install(job, probes)


RUNNER = GoRunner()
