"""`cargo test`, read from its plain output, since stable Rust has no other."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from depone.core import limits
from depone.core.runs import Case, Outcome, Problem
from depone.languages.job import Job, Report, Runner, Toolchain, program_on_path
from depone.languages.suites import Suite

_TARGET = re.compile(r"\s+Running (?:unittests )?(\S+) \(.*[/\\](\w+)-\w+(?:\.exe)?\)")
_RESULT = re.compile(r"test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)\b.*")
_DOCTEST = re.compile(r"(\S+\.rs) - (.*?) ?\(line \d+\)")
_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


def run(job: Job) -> Report:
    args = [word for word in job.args() if word not in ("-q", "--quiet", "--no-fail-fast", "--nocapture")]
    target = str(job.build_cache)  # Shared by the runs of one check, so dependencies build once.
    command = [job.program, "test", "--no-fail-fast", "--color=never", *args]
    finished = job.start(command, {"CARGO_TARGET_DIR": target}, keep=limits.REPORT_BYTES)
    panics = dict(re.findall(r"^thread '([^']+)'.* panicked at .*\n(.*)", finished.output, re.M))
    cases, file, unfinished = [], "", 0
    for line in finished.output.split("\n"):
        if running := _TARGET.fullmatch(line):
            file = _source(job, running[1], running[2])
        elif re.fullmatch(r"running \d+ tests?", line):
            unfinished += 1
        elif line.startswith("test result: "):
            unfinished -= 1
        elif result := _RESULT.fullmatch(line):
            doctest, message = _DOCTEST.fullmatch(result[1]), panics.get(result[1], "")
            where, name = (job.relative(doctest[1]), f"doctest {doctest[2]}") if doctest else (file, result[1])
            cause: Any = "assertion" if "assertion" in message else "exception"
            cases.append(Case(file=where, name=name, outcome=_OUTCOMES[result[2]], cause=cause, message=message))
    if not cases and "could not compile" in finished.output:
        error = re.search(r"^error.*", finished.output, re.M)
        return Report(
            finished, [Case(file="", name="", outcome="failed", cause="load", message=error[0] if error else "")]
        )
    return Report(finished, cases, complete="test result: " in finished.output and not unfinished and not finished.cut)


def _source(job: Job, path: str, crate: str) -> str:
    """Cargo names a file from its own package, which in a workspace has to be found."""
    packages = sorted(
        manifest.parent for manifest in job.folder.glob("**/Cargo.toml") if (manifest.parent / path).exists()
    )
    named = [package for package in packages if package.name.replace("-", "_") == crate]
    return job.relative(str((named or packages or [job.folder])[0] / path))


class RustRunner(Runner):
    def toolchain(self, suite: Suite, checkouts: Sequence[Path], env: dict[str, str]) -> Toolchain | Problem:
        return program_on_path("cargo", "--version", suite, env)

    def can_select(self) -> bool:
        return False

    def run(self, job: Job) -> Report:
        return run(job)


RUNNER = RustRunner()
