"""Puts the recorder's probes into the changed JavaScript and TypeScript files of a scratch copy."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from depone.languages.functions import Probe, Probes, Site, with_insertions
from depone.languages.javascript.framework import PROBES
from depone.languages.job import Job


def install(job: Job, probes: Probes) -> dict[str, str]:
    """Edit the watched files, and return the variables with which Node loads the recorder."""
    for path, of_file in probes.items():
        file = job.copy / path
        is_typed = path.endswith((".ts", ".tsx", ".mts", ".cts"))
        kept = originals_of(job) / path
        if kept.exists():
            # An earlier call of the same run has put the probes in.
            continue
        original = file.read_bytes()
        file.write_bytes(with_insertions(original, _insertions(of_file, is_typed)))
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(original)
    preload = f"--require {json.dumps(str(PROBES / 'depone_recorder.cjs'), ensure_ascii=False)}"
    variables = {"NODE_OPTIONS": f"{preload} {job.env.get('NODE_OPTIONS', '')}", "DEPONE_RECORD": str(job.record)}
    if any(probe.note for of_file in probes.values() for probe in of_file):
        variables["DEPONE_CALLS"] = str(job.recorded_calls)
    return variables


def originals_of(job: Job) -> Path:
    """Return the folder that has the watched files without their probes, which a linter would reject."""
    return job.copy.parent.parent / "unprobed"


def _insertions(probes: Sequence[Probe], is_typed: bool) -> list[tuple[int, int, str]]:
    scope = "(globalThis as any)" if is_typed else "globalThis"
    statements: dict[Site, str] = defaultdict(str)
    for probe in probes:
        call = f"__deponeCalls.{probe.note}" if probe.note else f"__depone({probe.number},globalThis)"
        # The code may be sent to a browser, or to a process without the recorder, and must work there too.
        statements[probe.site] += f";try{{{scope}.process.{call}}}catch(_){{}}"
    closings = [(*site.until, "}") for site in statements if site.until]
    # The body of an arrow function is an expression, and becomes a block that returns it.
    openings = [
        (site.line, site.column, f"{{{text}return " if site.until else text) for site, text in statements.items()
    ]
    return closings + openings
