"""One traced run: gives the tracer its orders, and reads what it found."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from depone.core.runs import Case, Key
from depone.core.traces import CallTrace, Trace
from depone.languages.job import Job, Report, read_report
from depone.languages.suites import Suite
from depone.system import files
from depone.system.process import Finished
from depone.testrun.collect.reuse import notes
from depone.testrun.rules import reuse

# The variable by which each language's tracer finds its orders.
_ORDERS = {"python": "DEPONE_TRACE", "javascript": "DEPONE_TRACE_NODE", "go": "DEPONE_TRACE_GO"}


def has_tracer(suite: Suite) -> bool:
    """Return whether what a suite's tests depend on can be learnt."""
    if suite.language == "javascript":
        return suite.runner in ("jest", "vitest", "script")
    if suite.language == "go":
        return not suite.script
    return suite.language == "python"


@dataclass
class Attempt:
    """`known` is the trace of the tests that may be left out. After the run, `reused` has those that were.

    `code_prefix` is how the paths of compiled modules begin. Without it, they are kept only for this run.
    """

    language: str
    code_prefix: str | None
    known: Trace = field(default_factory=Trace)
    reused: set[Key] = field(default_factory=set)
    trace: Trace | None = None

    def install(self, job: Job) -> dict[str, str]:
        """Write the orders, and return the variable that names them. The copy must not have been built in yet."""
        out = _folder_of(job)
        out.mkdir()
        code_prefix = self.code_prefix or str(job.out / "code-")
        orders = {
            "copy": str(job.copy),
            "tmp": job.env["TMPDIR"],
            "own": [str(job.out), str(job.build_cache), str(Path(code_prefix).parent)],
            "out": str(out),
            "code": code_prefix,
            "copied_at": files.next_tick(job.out / "clock"),
            "reused": [usage.key for usage in self.known.usages if usage.name],
            "stamps": {path: stamp for usage in self.known.usages for path, stamp in usage.stamps.items()},
        }
        file = job.out / "tracing.json"
        file.write_text(json.dumps(orders), encoding="utf-8")
        return {_ORDERS[self.language]: str(file)}

    def harvest(self, job: Job, reports: Collection[Report]) -> list[Report]:
        """Read the run's trace, and return a report of the tests that it left out, if there are any."""
        outcomes = {usage.key: usage.outcome for usage in self.known.usages if usage.outcome}
        try:
            self.trace, left_out = self._read(sorted(_folder_of(job).iterdir()))
        except ValueError:
            # Tests may be missing without a sign of it.
            return [Report(Finished(0, ""), complete=False)] if outcomes else []
        ran = {case.key for report in reports for case in report.cases}
        self.reused = (left_out & outcomes.keys()) - ran
        cases = [Case(file=file, name=name, outcome=outcomes[file, name]) for file, name in self.reused]
        return [Report(Finished(0, ""), cases)] if cases else []

    def _read(self, written: list[Path]) -> tuple[Trace | None, set[Key]]:
        """Return the trace in the tracer's files, and the tests that were left out. Raises ValueError for a bad one."""
        if not written:
            return None, set()
        if self.language == "python":
            calls = [CallTrace.model_validate_json(read_report(file)) for file in written]
            return reuse.joined(calls), {key for call in calls for key in call.left_out}
        trace, left_out = notes.read(written)
        return trace, {usage.key for usage in self.known.usages if usage.file in left_out}


def _folder_of(job: Job) -> Path:
    return job.out / "traces"
