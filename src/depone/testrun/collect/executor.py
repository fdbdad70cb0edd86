"""Runs one suite on one tree, or finds that run in the cache."""

import hashlib
import json
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import depone
from depone.core.change import ChangedFile
from depone.core.runs import CommandResult, Problem, Run, Selection
from depone.languages.javascript.workspace import outdated
from depone.languages.job import Job, Toolchain, last_words, read_report
from depone.languages.recipes import Call
from depone.languages.runners import runner_for
from depone.languages.suites import Suite
from depone.policy.schema import Policy
from depone.scans.rules import secrets
from depone.system import environment
from depone.system.cache import Cache
from depone.system.git.repository import LOCAL_VARIABLES, Repository
from depone.testrun.collect import confinement
from depone.testrun.collect.recorder import Watch
from depone.testrun.collect.reports import clean, run_of
from depone.testrun.collect.scratch import Scratch

Progress = Callable[[str], None]


def test_environment(policy: Policy) -> dict[str, str]:
    env = environment.without_credentials(policy.tests.pass_env)
    return {name: value for name, value in env.items() if name not in LOCAL_VARIABLES}


@dataclass(frozen=True)
class Trial:
    """A run that is never cached. `prepare` may edit the copy and gives variables; `harvest` reads what it left."""

    selection: Selection = None
    seconds: float | None = None
    prepare: Callable[[Job], dict[str, str]] = lambda _: {}
    arguments: Callable[[Job], list[str]] = lambda _: []
    harvest: Callable[[Job], None] = lambda _: None


class SuiteExecutor:
    def __init__(
        self,
        repo: Repository,
        scratch: Scratch,
        policy: Policy,
        files: Sequence[ChangedFile],
        fresh: bool,
        progress: Progress,
    ) -> None:
        self.repo, self._scratch, self._files, self._fresh, self._progress = repo, scratch, files, fresh, progress
        self._limit = policy.tests.timeout_seconds
        self._env = test_environment(policy)
        self.policy, self.isolation = confinement.settle(policy)
        self._cache = Cache(repo.state_dir / "cache")
        self._attempts: Counter[str] = Counter()
        self._patience: dict[str, float] = {}
        self.toolchain = cache(lambda suite: runner_for(suite).toolchain(suite, repo.checkouts(), self._env))

    @cached_property
    def _secrets(self) -> set[str]:
        return secrets.values(self._files)

    def can_run(self, suite: Suite) -> bool:
        return isinstance(self.toolchain(suite), Toolchain)

    def run(
        self,
        suite: Suite,
        tree: str,
        selection: Selection,
        label: str,
        *,
        main: bool = False,
        watch: Watch | None = None,
    ) -> Run:
        """Asking for the same run twice repeats it, and each repetition is cached apart."""
        tools = self.toolchain(suite)
        if isinstance(tools, Problem):
            return Run(tree=tree, problem=tools)
        if not runner_for(suite).can_select():
            selection = None
        key = self._key(tools, suite, tree, selection, watch)
        if not self._fresh and (cached := self._cache.get(key, Run)):
            return cached
        self._progress(f"Running {label}{f' in {suite.root}' if suite.root else ''}")
        started = time.monotonic()
        seconds = self._limit if main else self._patience.get(suite.root + suite.language, self._limit)
        run = self._execute(suite, tools, tree, Trial(selection, seconds), main, watch)
        if main:  # Old code may hang where the new does not, and that should not cost the full limit.
            self._patience[suite.root + suite.language] = min(self._limit, 60 + 10 * (time.monotonic() - started))
        if not (main and run.problem and run.problem.kind == "timeout"):
            self._cache.put(key, run)
        return run

    def trial(self, suite: Suite, tree: str, trial: Trial) -> Run:
        tools = self.toolchain(suite)
        return (
            Run(tree=tree, problem=tools)
            if isinstance(tools, Problem)
            else self._execute(suite, tools, tree, trial, False)
        )

    def _execute(
        self, suite: Suite, tools: Toolchain, tree: str, trial: Trial, main: bool, watch: Watch | None = None
    ) -> Run:
        reports = []
        with self.job(suite, tools, tree, trial.selection, trial.seconds or self._limit) as job:
            for_recorder = None
            if watch and job.folder.is_dir():
                for_recorder = runner_for(suite).install_probes(job, watch.probes)
            for index, call in enumerate(tools.calls if job.folder.is_dir() else ()):
                (job.out / str(index)).mkdir()
                own = replace(job, call=call, out=job.out / str(index))
                call = replace(call, args=(*call.args, *trial.arguments(own)))
                own = replace(own, call=call, env=job.env | dict(call.env) | trial.prepare(own) | (for_recorder or {}))
                reports.append(runner_for(suite).run(own))
                trial.harvest(own)
            run = run_of(tree, job, reports, self._secrets, main=main)
            if watch and for_recorder is not None:
                run = run.model_copy(update={"recording": watch.recording(job, self._secrets)})
            return run

    def report_of(self, command: str, pattern: str, tree: str) -> list[str]:
        """The texts of the files that a command writes. One that was there before is not its work."""
        from depone.languages.command.runner import matching, shell

        with self.shell_job(command, tree) as job:
            for stale in matching(job.copy, pattern):
                stale.unlink()
            return [read_report(path) for path in matching(job.copy, pattern)] if shell(job).code == 0 else []

    def command(self, name: str, command: str, tree: str) -> CommandResult:
        from depone.languages.command.runner import shell

        suite, tools = self._shell(command)
        key = self._key(tools, suite, tree, {name: None})
        if not self._fresh and (cached := self._cache.get(key, CommandResult)):
            return cached
        self._progress(f"Running the {name} command")
        with self.job(suite, tools, tree, None, self._limit) as job:
            finished = shell(job)
            said = (
                "it reached the time limit"
                if finished.code is None
                else clean(last_words(finished.output), job, self._secrets)
            )
        passed = None if finished.code in (None, 126, 127) else finished.code == 0
        result = CommandResult(name=name, command=command, passed=passed, output="" if passed else said)
        if passed is not None:
            self._cache.put(key, result)
        return result

    def shell_job(self, command: str, tree: str) -> AbstractContextManager[Job]:
        return self.job(*self._shell(command), tree, None, self._limit)

    def _shell(self, command: str) -> tuple[Suite, Toolchain]:
        suite = Suite("", "command", (Call("command", (command,)),))
        tools = self.toolchain(suite)
        assert isinstance(tools, Toolchain)
        return suite, tools

    @contextmanager
    def job(self, suite: Suite, tools: Toolchain, tree: str, selection: Selection, seconds: float) -> Iterator[Job]:
        boxed = self.policy.sandbox.required
        with self._scratch.copy_of(tree, credentials=not boxed) as copy:
            place = self._scratch.base / "run"
            env = self._env | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(place / "tmp"))
            env["PWD"] = str(copy / suite.root)
            build_cache = self._scratch.base / "build"
            if boxed:  # The user's own caches are read-only there.
                build_cache.mkdir(exist_ok=True)
                env |= {"XDG_CACHE_HOME": str(build_cache / "cache"), "GOCACHE": str(build_cache / "go")}
            named, hidden = [tools.program or "sh", self.policy.tests.command or ""], self._scratch.credentials
            yield Job(
                suite=suite,
                call=tools.calls[0],
                program=tools.program,
                selection=selection,
                copy=copy,
                out=place / "out",
                build_cache=build_cache,
                checkouts=self.repo.checkouts(),
                changed=[file.path for file in self._files if file.role == "source"],
                changed_tests=[file.path for file in self._files if file.role == "test"],
                outdated=outdated(suite.built, self._files),
                env=env,
                seconds=seconds,
                box=confinement.box(self.policy, self.repo, (place, build_cache), hidden, named, env),
            )

    def _key(self, tools: Toolchain, suite: Suite, tree: str, selection: Selection, watch: Watch | None = None) -> str:
        steps = (suite.build, repr(outdated(suite.built, self._files)))
        what = (
            suite.root,
            steps,
            suite.junit,
            suite.nested,
            repr(tools),
            tree,
            selection,
            self._limit,
            watch and watch.digest,
        )
        where = (_own_digest(), environment.deciding(self._env), self._scratch.fingerprint, repr(self.isolation))
        key = hashlib.sha256(json.dumps([what, where], sort_keys=True).encode()).hexdigest()
        self._attempts[key] += 1
        return f"{key}-{self._attempts[key]}"


@cache
def _own_digest() -> str:
    """Two installs from Git can share a version number and still read a runner differently."""
    sources = sorted(
        path for path in Path(depone.__file__).parent.rglob("*") if path.suffix in (".py", ".mjs", ".cjs", ".go")
    )
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
