"""Runs the tests of a JavaScript or TypeScript package with the framework that it names."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from depone.core.runs import Problem
from depone.languages.functions import Probes
from depone.languages.javascript import observer, recorder
from depone.languages.javascript.framework import find_entry, installed_entry
from depone.languages.javascript.observer import FRAMEWORKS
from depone.languages.job import Job, Report, Runner, Toolchain, program_on_path
from depone.languages.observed_calls import as_one
from depone.languages.suites import Suite
from depone.system.process import Finished


class JavaScriptRunner(Runner):
    def toolchain(self, suite: Suite, checkouts: Sequence[Path], env: dict[str, str]) -> Toolchain | Problem:
        for call in suite.calls:
            if not _is_installed(call.runner, checkouts[0] / suite.root):
                detail = f"{call.runner} is not in node_modules."
                return Problem(kind="unavailable", detail=detail, remedy="Install the project's packages (`npm ci`).")
        if suite.runner == "bun":
            installed = find_entry(".bin/bun", checkouts[0] / suite.root)
            return program_on_path(str(installed or "bun"), "--version", suite, env)
        return program_on_path("node", "--version", suite, env)

    def can_select(self) -> bool:
        return True

    def run(self, job: Job) -> Report:
        job = replace(job, env=job.env | {"PATH": observer.search_path(job)})
        variables = self.observe(job)
        variables["PATH"] = job.path_with_shims(variables)
        finished = job.start(_command(job), variables)
        return as_one(self.observed(job, finished), finished)

    def observe(self, job: Job) -> dict[str, str]:
        return observer.observe(job)

    def observed(self, job: Job, finished: Finished) -> list[Report]:
        return observer.observed(job, finished)

    def script_for(self, job: Job) -> str:
        manager, _, rest = job.suite.script.partition(" ")
        is_missing = shutil.which(manager, path=observer.search_path(job)) is None
        if manager in ("pnpm", "yarn", "bun") and is_missing:
            # The packages are installed already, and npm runs a script just as the others do.
            return f"npm {rest}"
        return job.suite.script

    def install_probes(self, job: Job, probes: Probes) -> dict[str, str] | None:
        if job.suite.runner in ("ava", "bun", "playwright"):
            # The recorder cannot tell which of their tests is running.
            return None
        return recorder.install(job, probes)


def _is_installed(runner: str, folder: Path) -> bool:
    if runner not in FRAMEWORKS or not FRAMEWORKS[runner].entry:
        return True
    if any((parent / ".pnp.cjs").exists() for parent in (folder, *folder.parents)):
        # Yarn keeps the packages in archives, and finds them itself.
        return True
    package = FRAMEWORKS[runner].entry.split("/")[0]
    return find_entry(package, folder) is not None


def _command(job: Job) -> list[str]:
    """Return the words that start a runner by itself."""
    if job.call.runner == "bun":
        return [job.program, "test", *job.args()]
    if job.call.runner == "node":
        return [str(job.shims / "node"), "--test", *job.args()]
    framework = FRAMEWORKS[job.call.runner]
    entry = installed_entry(framework.entry, job)
    if entry is None:
        # Another version keeps its script elsewhere, and its link in node_modules/.bin is on PATH.
        return ["env", job.call.runner, *framework.words, *job.args()]
    return [job.program, *job.call.before, str(entry), *framework.words, *job.args()]


RUNNER = JavaScriptRunner()
