"""Gives each scratch copy its own build: it makes what the tests need and their command does not make itself."""

import hashlib
import os
import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from depone.core.change import ChangedFile
from depone.core.runs import Problem, Run
from depone.core.text import listing
from depone.languages import outputs
from depone.languages.building import Build, Demand, sign_of
from depone.languages.job import Job, Report
from depone.languages.registry import builds_itself
from depone.system.git.repository import Repository
from depone.testrun.collect.build_plan import BuildPlan
from depone.testrun.collect.build_store import BuildStore
from depone.testrun.collect.forgotten import forgotten_data, names_added
from depone.testrun.collect.scratch import Scratch
from depone.testrun.collect.sources import TreeSources
from depone.testrun.rules.ignored_code import REMEDY

_TELLS_OF_A_MISSING_FILE = re.compile(
    r"cannot (find|import|open|load)|could not (find|resolve|import|load)|failed to (resolve|load)|no module named"
    r"|no such file|not found|ENOENT|does not exist|no matching files|no test files",
    re.IGNORECASE,
)
# An absolute path, or the place of the runner that makes the complaint.
_PATH_ELSEWHERE = re.compile(r"""(?<![\w.])/[^\s"']+|node_modules/(\.pnpm/)?(vite|jest|@jest|@vitest|mocha)\S*""")
_LONGEST_LINE = 2000
_SuiteId = tuple[str, str]


class Builder:
    """Builds for all the runs of one check.

    `python` returns the project's interpreter, which a generator in any language's project may need.
    """

    def __init__(
        self,
        repo: Repository,
        scratch: Scratch,
        files: Sequence[ChangedFile],
        seconds: float,
        python: Callable[[], str],
    ) -> None:
        self.root = repo.root
        self.changed = [path for file in files for path in file.paths]
        self.seconds = seconds
        self.python = python
        new_names = names_added(files)
        sources = cache(lambda tree: TreeSources(repo, tree, scratch.lendable))
        self.forgotten = cache(lambda tree: forgotten_data(repo, scratch.head, new_names, sources(tree)))
        self.plan: Callable[[str], BuildPlan] = cache(lambda tree: BuildPlan(sources(tree), self.forgotten(tree)))
        self.store = BuildStore(lambda: scratch.base / "built")
        # The builds that a suite turned out to need, although its files did not show it.
        self.missed: dict[_SuiteId, set[tuple[str, str]]] = defaultdict(set)

    def for_copy(self, job: Job, tree: str, *, is_whole: bool = False) -> "CopyBuilder":
        """Return the builder of a job's copy. `is_whole` says that the project's own command will run there."""
        return CopyBuilder(self, job, self.plan(tree), Demand(job.suite, is_whole, self.changed))


@dataclass(frozen=True)
class CopyBuilder:
    """Builds in one copy, and afterwards tells what the run there has lacked."""

    builder: Builder
    job: Job
    plan: BuildPlan
    demand: Demand

    @property
    def _missed(self) -> set[tuple[str, str]]:
        return self.builder.missed[self.job.suite.root, self.job.suite.language]

    def make(self) -> Report | None:
        """Run the needed builds on the copy as it is, with any edits. Return a report only if one of them fails."""
        key = ""
        for build in self.plan.needed(self.demand, self._missed):
            key = self._key(build, key)
            failure = self._restore_or_run(build, key)
            if failure is not None:
                return failure
        return None

    def _restore_or_run(self, build: Build, key: str) -> Report | None:
        store = self.builder.store
        if store.restore(key, self.job.copy):
            return None
        before = store.state_of(self.job.copy)
        failure = build.run(self._job_for_builds(), self.demand)
        if failure is None and build.is_reusable:
            store.keep(key, self.job.copy, before)
        return failure

    def _job_for_builds(self) -> Job:
        job = self.job
        out = job.out / "building"
        out.mkdir(exist_ok=True)
        program = job.program if job.suite.language == "python" else self.builder.python()
        return replace(job, out=out, program=program, seconds=self.builder.seconds)

    def _key(self, build: Build, earlier: str) -> str:
        """Return a digest of a build, its inputs as they lie in the copy, and the builds before it."""
        digest = hashlib.sha256(repr((build.id, self.job.program, earlier)).encode())
        for path in sorted(filter(build.reads, self.plan.sources.paths)):
            digest.update(repr((path, _digest_of(self.job.copy / path))).encode())
        return digest.hexdigest()

    def learns_from(self, reports: Sequence[Report], *, main: bool) -> bool:
        """Return whether a run may have failed for want of a build. If so, later copies get that build.

        `main` says that this is the first run of the change's own tests, in which no failure is expected.
        """
        if not any(map(_has_failed, reports)):
            return False
        complaints = self._complaints(reports)
        done = {build.id for build in self.plan.needed(self.demand, self._missed)}
        missed = set()
        for build in self.plan.builds:
            if build.id in done or not self._is_absent(build):
                continue
            if _has_any(complaints, build.signs()) or (main and build.may_be_needed(self.demand)):
                missed.add(build.id)
        self._missed.update(missed)
        return bool(missed)

    def _is_absent(self, build: Build) -> bool:
        return not all(self.job.can_see(self.job.copy / output) for output in build.outputs)

    def accounted(self, run: Run, reports: Sequence[Report]) -> Run:
        """Return a run with the ignored code that its tests load, and that was not made again for this side."""
        complaints = self._complaints(reports)
        forgotten = [path for path in self.plan.forgotten if posixpath.basename(path) in complaints]
        if forgotten and not run.green:
            detail = f"The change starts to use {listing(forgotten)}, which Git ignores, so a fresh clone lacks it."
            remedy = f"Add it to the change with `git add --force {shlex.join(forgotten)}`, or let the tests make it."
            return run.model_copy(update={"problem": Problem(kind="unavailable", detail=detail, remedy=remedy)})
        if builds_itself(self.job.suite.language):
            return run
        absent = [path for path in self.plan.unmade_outputs if not self.job.can_see(self.job.copy / path)]
        lacking = [path for path in absent if _has_any(complaints, [sign_of(path)])]
        if lacking and not run.green:
            detail = f"The tests load {listing(lacking)}: ignored build output that Depone cannot make again."
            return run.model_copy(update={"problem": Problem(kind="unavailable", detail=detail, remedy=REMEDY)})

        borrowed = [path for path in self.plan.borrowed_code if not self._was_written(path)]
        # Code often goes on without a compiled part, and then its tests are skipped or pass on a substitute.
        compiled = [path for path in absent if outputs.is_compiled(path)]
        used = self.plan.used([*compiled, *borrowed], self.demand)
        return run.model_copy(update={"ignored_code": tuple(sorted({*used, *lacking}))})

    def _complaints(self, reports: Sequence[Report]) -> str:
        """Return the lines in which a run says that something is missing, without the paths of other places."""
        texts = []
        for report in reports:
            texts += [case.message for case in report.cases]
            if _has_failed(report):
                texts.append(report.finished.output)
        lines = "\n".join(texts).split("\n")
        text = "\n".join(line[:_LONGEST_LINE] for line in lines if _TELLS_OF_A_MISSING_FILE.search(line))
        text = text.replace(f"file://{self.job.copy}/", "./").replace(f"{self.job.copy}/", "./")
        return _PATH_ELSEWHERE.sub("", text)

    def _was_written(self, path: str) -> bool:
        """Return whether the run has made a borrowed file anew. A copy keeps the time of the user's file."""
        for file in self.plan.sources.ignored_files(path):
            try:
                if (self.job.copy / file).stat().st_mtime_ns != (self.builder.root / file).stat().st_mtime_ns:
                    return True
            except OSError:
                continue  # Only the run itself sees a file that an overlay shows, unless it wrote that file.
        return False


def _has_failed(report: Report) -> bool:
    lacked_a_tool = report.problem is not None and report.problem.kind == "unavailable"
    return report.finished.code not in (0, None) and not lacked_a_tool


def _has_any(text: str, patterns: Sequence[str]) -> bool:
    return any(re.search(pattern, text) for pattern in patterns)


def _digest_of(file: Path) -> str:
    if file.is_symlink():
        return os.readlink(file)
    if not file.is_file():
        return ""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
