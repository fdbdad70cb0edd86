"""Runs one of a project's fuzz tests with `go test -fuzz`, and replays each failure that it reports."""

import os
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path

from depone.core import limits
from depone.core.runs import Problem
from depone.core.text import count
from depone.deep.collect import fuzz_inputs
from depone.deep.collect.executor import Site
from depone.deep.collect.fuzz_inputs import Inputs
from depone.deep.collect.measure import nearest_suite, suites_of
from depone.deep.models import Counterexample, Inquiry
from depone.languages.job import Job, last_words
from depone.languages.suites import Suite
from depone.policy.catalogue import Target
from depone.system.process import Finished
from depone.testrun.collect.executor import SuiteExecutor

_COMPLAINT = re.compile(r"panic: .*|\S+\.go:\d+: .*")


def fuzz(site: Site, suite_executor: SuiteExecutor, target: Target, home: Path, seeds: Inputs) -> Inquiry:
    """Return how a Go target came out. `home` keeps its corpus and its failing inputs, in Go's own format."""
    path = target.function.rpartition(":")[0]
    suite = nearest_suite(path, suites_of(site.repo, site.tree, site.policy))
    if suite is None:
        problem = Problem(kind="unavailable", detail=f"No Go module holds {path}.", remedy="Check the name.")
        return Inquiry.unanswered(target.id, problem)
    site.progress(f"Fuzzing {target.id}")
    return _GoFuzzing(site, suite_executor, suite, target, home).run(seeds)


@dataclass(frozen=True)
class _GoFuzzing:
    site: Site
    suite_executor: SuiteExecutor
    suite: Suite
    target: Target
    home: Path

    @property
    def _name(self) -> str:
        return self.target.function.rpartition(":")[2]

    @property
    def _path(self) -> str:
        return self.target.function.rpartition(":")[0]

    def run(self, seeds: Inputs) -> Inquiry:
        id = self.target.id
        tools = self.suite_executor.toolchain(self.suite, self.site.tree)
        if isinstance(tools, Problem):
            return Inquiry.unanswered(id, tools)
        corpus = fuzz_inputs.kept_in(self.home / "corpus")
        # The first build with coverage can take minutes.
        seconds = self.site.budget + self.site.policy.tests.timeout_seconds
        with self.suite_executor.job(self.suite, tools, self.site.tree, None, seconds) as job:
            committed = fuzz_inputs.kept_in(self._testdata(job))
            cache = job.out / "corpus"
            fuzz_inputs.keep(cache / self._name, corpus | seeds)
            flags = [f"-fuzz=^{self._name}$", f"-fuzztime={self.site.budget:g}s", f"-test.fuzzcachedir={cache}"]
            finished = self._go_test(job, "-run=^$", *flags)
            grown = _small_files_in(cache / self._name)
            found = {key: data for key, data in _small_files_in(self._testdata(job)).items() if key not in committed}
        fuzz_inputs.keep(self.home / "corpus", grown)

        # Go stops at its first failure, and writes no file if that is one of the test's own seeds.
        suspects: list[bytes | None] = [*(fuzz_inputs.kept_in(self.home / "crashes") | found).values()]
        if finished.code and not found:
            suspects.append(None)
        failures = {}
        for data in suspects:
            with self.suite_executor.job(self.suite, tools, self.site.tree, None, seconds) as job:
                complaint = self._replay(job, data)
            if complaint and complaint not in failures:
                failures[complaint] = self._counterexample(complaint, data)

        runs = int(max(re.findall(r"execs: (\d+)", finished.output), key=int, default=0))
        counts = {"runs": runs, "corpus": len(grown), "crashes": len(failures), "added": len(grown) - len(corpus)}
        summary = f"{count(runs, 'run')}; the corpus has {len(grown):,} inputs ({counts['added']:,} new)"
        if failures:
            detail = f"{count(len(failures), 'distinct failure')}. {summary}."
            examples = tuple(failures.values())
            return Inquiry(name=id, outcome="refuted", detail=detail, counterexamples=examples, counts=counts)
        if finished.code == 0 and runs:
            return Inquiry(name=id, outcome="stood", detail=f"No crash. {summary}.", counts=counts)
        return Inquiry.unanswered(id, self._reason_for_doubt(finished, found))

    def _reason_for_doubt(self, finished: Finished, found: Inputs) -> Problem:
        if found:
            detail = "An input failed while fuzzing and not when replayed, so it does not count."
            return Problem(kind="crash", detail=detail, remedy="Look for state that the code keeps between calls.")
        if "no fuzz tests to fuzz" in finished.output or (finished.code == 0 and "fuzz: " not in finished.output):
            return Problem(kind="unavailable", detail=f"{self._name} is no fuzz test there.", remedy="Check the name.")
        return Problem(kind="no_report", detail=f"Go reported no runs: {last_words(finished.output)[:200]}")

    def _testdata(self, job: Job) -> Path:
        """Return the folder in which Go looks for a fuzz test's inputs, and to which it writes a failing one."""
        return job.copy / posixpath.dirname(self._path) / "testdata/fuzz" / self._name

    def _go_test(self, job: Job, *flags: str) -> Finished:
        package = os.path.relpath(job.copy / posixpath.dirname(self._path), job.folder)
        return job.start([job.program, "test", f"./{package}", *flags], {})

    def _replay(self, job: Job, data: bytes | None) -> str | None:
        """Run the test on one input, or on its own seeds, without the fuzzer. Return its complaint if it fails."""
        pattern = f"^{self._name}$"
        if data is not None:
            fuzz_inputs.keep(self._testdata(job), {"replayed": data})
            pattern += "/^replayed$"
        finished = self._go_test(job, f"-run={pattern}", "-count=1", f"-timeout={2 * limits.FUZZ_HANG_SECONDS}s")
        has_failed = f"--- FAIL: {self._name}" in finished.output or "\npanic: " in f"\n{finished.output}"
        if not finished.code or not has_failed:
            return None
        complaint = _COMPLAINT.search(finished.output)
        return complaint[0][:300] if complaint else "it fails"

    def _counterexample(self, complaint: str, data: bytes | None) -> Counterexample:
        where = "one of its own seeds"
        if data is not None:
            key = fuzz_inputs.name_of(data)
            fuzz_inputs.keep(self.home / "crashes", {key: data})
            # The first line names the format, and each of the others is an argument.
            arguments = ", ".join(data.decode("utf-8", "replace").strip().split("\n")[1:])
            where = f"{arguments[:100]} (kept in {os.path.relpath(self.home / 'crashes' / key, self.site.repo.root)})"
        return Counterexample(text=f"{self.target.id}: {complaint}, on {where}", path=self._path)


def _small_files_in(folder: Path) -> Inputs:
    """Return the inputs that Go wrote into a folder, except for those past the limit."""
    inputs = {}
    for file in folder.glob("*"):
        if file.is_file() and not file.is_symlink() and file.stat().st_size <= limits.FUZZ_INPUT_BYTES:
            data = file.read_bytes()
            inputs[fuzz_inputs.name_of(data)] = data
    return inputs
