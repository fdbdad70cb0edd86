"""`cargo test`, read from its plain output, since stable Rust has no other."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path

from depone.core import limits
from depone.core.runs import Case, Cause, Outcome, Problem
from depone.languages.job import Job, Report, Runner, Toolchain, load_failure, program_on_path
from depone.languages.observed_calls import capture, captured
from depone.languages.suites import Suite
from depone.system.process import Finished

_START = "test --no-fail-fast --color=never"
# These would hide the results, or be given twice.
_DROPPED = (
    "-q",
    "--quiet",
    "--no-fail-fast",
    "--nocapture",
    "--no-capture",
    "-v",
    "-vv",
    "--verbose",
    "--color=*",
    "--format=*",
    "--message-format=*",
)
_DROPPED_WITH_VALUE = ("--color", "--format", "--message-format")
# The user's variables and Cargo's settings can ask for the same.
_PLAIN_OUTPUT = {"CARGO_TERM_QUIET": "false", "CARGO_TERM_VERBOSE": "false", "RUST_TEST_NOCAPTURE": "0"}
_TARGET = re.compile(r"\s+Running (?:unittests )?(\S+) \(.*[/\\](\w+)-\w+(?:\.exe)?\)")
_RESULT = re.compile(r"test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)\b.*")
_DOCTEST = re.compile(r"(\S+\.rs) - (.*?) ?\(line \d+\)")
_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


def _report(job: Job, finished: Finished) -> Report:
    """Return the report in the output of `cargo test`."""
    panics = dict(re.findall(r"^thread '([^']+)'.* panicked at .*\n(.*)", finished.output, re.MULTILINE))
    cases = []
    file = ""
    unfinished = 0
    for line in finished.output.split("\n"):
        target = _TARGET.fullmatch(line)
        result = _RESULT.fullmatch(line)
        if target:
            file = _source(job, target[1], target[2])
        elif re.fullmatch(r"running \d+ tests?", line):
            unfinished += 1
        elif line.startswith("test result: "):
            unfinished -= 1
        elif result:
            cases.append(_case(job, file, result[1], _OUTCOMES[result[2]], panics.get(result[1], "")))

    if not cases and "could not compile" in finished.output:
        error = re.search(r"^error.*", finished.output, re.MULTILINE)
        return Report(finished, [load_failure(error[0] if error else "")])
    has_ended = "test result: " in finished.output and not unfinished
    return Report(finished, cases, complete=has_ended and not finished.cut)


def _case(job: Job, file: str, name: str, outcome: Outcome, message: str) -> Case:
    doctest = _DOCTEST.fullmatch(name)
    if doctest:
        file = job.relative(doctest[1])
        name = f"doctest {doctest[2]}"
    cause: Cause = "assertion" if "assertion" in message else "exception"
    return Case(file=file, name=name, outcome=outcome, cause=cause, message=message)


def _source(job: Job, path: str, crate: str) -> str:
    """Return the file of a test target. Cargo names it from its own package, which in a workspace has to be found."""
    folders = [manifest.parent for manifest in job.folder.glob("**/Cargo.toml")]
    packages = sorted(folder for folder in folders if (folder / path).exists())
    for package in packages:
        if package.name.replace("-", "_") == crate:
            return job.relative(str(package / path))
    if packages:
        return job.relative(str(packages[0] / path))
    return job.relative(path)


class RustRunner(Runner):
    def toolchain(self, suite: Suite, checkouts: Sequence[Path], env: dict[str, str]) -> Toolchain | Problem:
        return program_on_path("cargo", "--version", suite, env)

    def can_select(self) -> bool:
        return False

    def run(self, job: Job) -> Report:
        args = _without_output_options(job.args())
        finished = job.start([job.program, *_START.split(), *args], _variables(job), keep=limits.REPORT_BYTES)
        return _report(job, finished)

    def observe(self, job: Job) -> dict[str, str]:
        capture(
            job,
            "cargo",
            subcommands="test | t",
            start=_START,
            dropped=" | ".join(_DROPPED),
            dropped_with_value=" | ".join(_DROPPED_WITH_VALUE),
            checkers="fmt | clippy",
        )
        return _variables(job)

    def observed(self, job: Job, finished: Finished) -> list[Report]:
        reports = [_report(place, ended) for place, ended in captured(job, "cargo", finished)]
        # `cargo test --no-run` runs nothing.
        return [report for report in reports if report.cases or report.finished.code != 0]


def _without_output_options(args: Sequence[str]) -> list[str]:
    kept = []
    for previous, word in pairwise(["", *args]):
        if word in _DROPPED_WITH_VALUE or previous in _DROPPED_WITH_VALUE:
            continue
        if not any(fnmatchcase(word, pattern) for pattern in _DROPPED):
            kept.append(word)
    return kept


def _variables(job: Job) -> dict[str, str]:
    # The runs of one check share this folder, so that dependencies are built once.
    return {"CARGO_TARGET_DIR": str(job.build_cache / "target"), **_PLAIN_OUTPUT}


RUNNER = RustRunner()
