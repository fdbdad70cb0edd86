"""Puts the recorder's probes into the changed JavaScript and TypeScript files of a scratch copy."""

import json
from pathlib import Path

from depone.languages.functions import Probe, Probes, with_insertions
from depone.languages.javascript.framework import PROBES
from depone.languages.job import Job


def install(job: Job, probes: Probes) -> dict[str, str]:
    """Edit the watched files, and return the variables with which Node loads the recorder."""
    for path, of_file in probes.items():
        file = job.copy / path
        is_typed = path.endswith((".ts", ".tsx", ".mts", ".cts"))
        insertions = [insertion for probe in of_file for insertion in _insertions(probe, is_typed)]
        original = file.read_bytes()
        file.write_bytes(with_insertions(original, insertions))
        kept = originals_of(job) / path
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(original)
    preload = f"--require {json.dumps(str(PROBES / 'depone_recorder.cjs'), ensure_ascii=False)}"
    return {"NODE_OPTIONS": f"{preload} {job.env.get('NODE_OPTIONS', '')}", "DEPONE_RECORD": str(job.record)}


def originals_of(job: Job) -> Path:
    """Return the folder that has the watched files without their probes, which a linter would reject."""
    return job.copy.parent.parent / "unprobed"


def _insertions(probe: Probe, is_typed: bool) -> list[tuple[int, int, str]]:
    scope = "(globalThis as any)" if is_typed else "globalThis"
    # The code may be sent to a browser, or to a process without the recorder, and must work there too.
    statement = f";try{{{scope}.process.__depone({probe.number},globalThis)}}catch(_){{}}"
    site = probe.site
    if site.until is None:
        return [(site.line, site.column, statement)]
    # The body of an arrow function is an expression, and becomes a block that returns it.
    return [(site.line, site.column, f"{{{statement}return "), (*site.until, "}")]
