"""One traced run: gives the tracer its orders, and reads what it found."""

import json
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from depone.core.runs import Case, Key
from depone.core.traces import CallTrace, Trace
from depone.languages.job import Job, Report, read_report
from depone.system.process import Finished
from depone.testrun.rules import reuse


@dataclass
class Attempt:
    """`known` is the trace of the tests that may be left out. After the run, `reused` has those that were."""

    code_prefix: str
    known: Trace = field(default_factory=Trace)
    reused: set[Key] = field(default_factory=set)
    trace: Trace | None = None

    def install(self, job: Job) -> dict[str, str]:
        """Write the orders, and return the variable that names them. The copy must not have been built in yet."""
        out = _folder_of(job)
        out.mkdir()
        orders = {
            "copy": str(job.copy),
            "tmp": job.env["TMPDIR"],
            "own": [str(job.out), str(job.build_cache), str(Path(self.code_prefix).parent)],
            "out": str(out),
            "code": self.code_prefix,
            "copied_at": _next_tick(job.out / "clock"),
            "reused": [usage.key for usage in self.known.usages if usage.name],
            "stamps": {path: stamp for usage in self.known.usages for path, stamp in usage.stamps.items()},
        }
        file = job.out / "tracing.json"
        file.write_text(json.dumps(orders), encoding="utf-8")
        return {"DEPONE_TRACE": str(file)}

    def harvest(self, job: Job, reports: Collection[Report]) -> list[Report]:
        """Read the run's trace, and return a report of the tests that it left out, if there are any."""
        calls = []
        is_whole = True
        for file in sorted(_folder_of(job).iterdir()):
            try:
                calls.append(CallTrace.model_validate_json(read_report(file)))
            except ValidationError:
                is_whole = False
        if calls and is_whole:
            self.trace = reuse.joined(calls)
        outcomes = {usage.key: usage.outcome for usage in self.known.usages if usage.outcome}
        ran = {case.key for report in reports for case in report.cases}
        self.reused = {key for call in calls for key in call.left_out if key in outcomes} - ran
        if not is_whole and outcomes:
            # Tests may be missing without a sign of it.
            return [Report(Finished(0, ""), complete=False)]
        cases = [Case(file=file, name=name, outcome=outcomes[file, name]) for file, name in self.reused]
        return [Report(Finished(0, ""), cases)] if cases else []


def _folder_of(job: Job) -> Path:
    return job.out / "traces"


def _next_tick(file: Path) -> int:
    """Return a time of the file system's own clock that is later than that of every file written so far."""
    file.touch()
    before = file.stat().st_mtime_ns
    while file.stat().st_mtime_ns == before:
        time.sleep(0.001)
        file.write_text("tick")
    return file.stat().st_mtime_ns
