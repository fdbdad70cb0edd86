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
from depone.core.runs import Case, Key, Outcome, Problem
from depone.languages.functions import Probes
from depone.languages.go import recorder
from depone.languages.job import Job, Report, Runner, Toolchain, last_words, program_on_path, read_report
from depone.languages.suites import Suite

_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}


def run(job: Job) -> Report:
    args = [word for word in job.args() if word != "-failfast"]
    if job.selection is not None and "./..." in args and not any(word.startswith("-run") for word in args):
        folders = [job.copy / unit for unit in job.selection if any((job.copy / unit).glob("*_test.go"))]
        if not folders:
            return Report.nothing()
        args = [word for word in args if word != "./..."] + [
            f"./{f.relative_to(job.folder).as_posix()}" for f in folders
        ]
        if None not in job.selection.values():
            args.append(f"-run=^({'|'.join(name for names in job.selection.values() for name in names or ())})$")
    finished = job.start([job.program, "test", "-json", "-count=1", *args], {}, keep=limits.REPORT_BYTES)
    events, plain = [], []
    for line in finished.output.split("\n"):
        try:
            events.append(dict(json.loads(line)))
        except (ValueError, TypeError):
            plain.append(line)
    plain += [event["Output"] for event in events if event.get("Action") == "build-output"]
    cases = list(_cases(job, [event for event in events if event.get("Package")], "\n".join(plain)))
    ended = any(event.get("Action") in _OUTCOMES and "Test" not in event for event in events)
    if not ended and finished.code == 1 and re.search(r"\[(build|setup) failed\]|\.go:\d+", finished.output):
        cases.append(Case(file="", name="", outcome="failed", cause="load", message=_first_error("\n".join(plain))))
        ended = True
    return Report(finished, cases, complete=ended and not finished.cut)


def _cases(job: Job, events: list[dict[str, Any]], build_output: str) -> Iterator[Case]:
    module = re.search(r'^module\s+"?([^\s"]+)', read_report(job.folder / "go.mod"), re.M)
    results: dict[Key, str] = {}
    said: dict[Key, list[str]] = defaultdict(list)
    for event in events:
        below = event["Package"].removeprefix(module[1] if module else "").lstrip("/")
        key = posixpath.normpath(posixpath.join(job.suite.root, below.removeprefix("./"))), event.get("Test", "")
        if event["Action"] == "output":
            said[key].append(event["Output"])
        elif event["Action"] in (*_OUTCOMES, "run"):
            results[key] = event["Action"]
    failed = {key for key, action in results.items() if key[1] and action in ("fail", "run")}
    explained = {(unit, name[:at]) for unit, name in failed for at, char in enumerate(name) if char == "/"}
    tested = {unit for unit, name in results if name}
    panicked = {key[0] for key, lines in said.items() if any(line.startswith("panic: ") for line in lines)}
    for key, action in results.items():
        unit, name = key
        text = "".join(line for line in said[key] if not re.match(r"\s*(===|---) ", line))
        if name and key not in explained:
            cause: Any = "crash" if action == "run" else "exception" if "panic: " in text else "assertion"
            yield Case(file=unit, name=name, outcome=_OUTCOMES.get(action, "failed"), cause=cause, message=text)
        elif not name and action == "pass" and unit not in tested:
            yield Case(file=unit, name="", outcome="skipped")
        elif not name and action == "fail" and re.search(r"\[(build|setup) failed\]", text):
            yield Case(file=unit, name="", outcome="failed", cause="load", message=_first_error(build_output))
        elif not name and action == "fail" and (unit in panicked or all(key[0] != unit for key in failed)):
            yield Case(file=unit, name="", outcome="failed", cause="crash", message="the package's tests ended early")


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
        return run(job)

    def install_probes(self, job: Job, probes: Probes) -> dict[str, str] | None:
        if not recorder.can_record(job):
            return None
        return recorder.install(job, probes)


RUNNER = GoRunner()
