"""Runs the tests of a JavaScript or TypeScript package with the framework that it names."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from depone.core.runs import Problem
from depone.languages.functions import Probes
from depone.languages.javascript import recorder
from depone.languages.javascript.framework import Framework, find_entry
from depone.languages.javascript.jest import JEST, VITEST
from depone.languages.javascript.mocha import MOCHA
from depone.languages.javascript.node_test import NODE_TEST
from depone.languages.job import Job, Report, Runner, Toolchain, program_on_path
from depone.languages.suites import Suite

# The keys are the values of `Call.runner`.
FRAMEWORKS: dict[str, Framework] = {
    "jest": JEST,
    "vitest": VITEST,
    "mocha": MOCHA,
    "node": NODE_TEST,
}


class JavaScriptRunner(Runner):
    def toolchain(self, suite: Suite, checkouts: Sequence[Path], env: dict[str, str]) -> Toolchain | Problem:
        if not suite.calls:
            return Problem(
                kind="unavailable",
                detail=f"Depone cannot read the results of `{suite.unknown}`.",
                remedy="Make it write JUnit XML, and name it in .agentic-sdlc.yml under tests.command and tests.junit.",
            )
        for call in suite.calls:
            entry = FRAMEWORKS[call.runner].entry
            if entry and find_entry(entry, checkouts[0] / suite.root) is None:
                detail = f"{call.runner} is not in node_modules."
                return Problem(kind="unavailable", detail=detail, remedy="Install the project's packages (`npm ci`).")
        return program_on_path("node", "--version", suite, env)

    def can_select(self) -> bool:
        return True

    def run(self, job: Job) -> Report:
        framework = FRAMEWORKS[job.call.runner]
        return framework.run(replace(job, env=job.env | _search_path(job)))

    def install_probes(self, job: Job, probes: Probes) -> dict[str, str] | None:
        return recorder.install(job, probes)


def _search_path(job: Job) -> dict[str, str]:
    """Return a PATH with the installed tools first, as npm sets it for a script."""
    entries = []
    for folder in (job.folder, *job.folder.parents):
        if folder.is_relative_to(job.copy):
            entries.append(str(folder / "node_modules/.bin"))
    entries.append(job.env.get("PATH", ""))
    return {"PATH": os.pathsep.join(entries)}


RUNNER = JavaScriptRunner()
