"""Runs one suite on one tree, or finds that run in the cache."""

import copy as copying
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from depone.core.change import ChangedFile
from depone.core.runs import CommandResult, Problem, Run, Selection
from depone.languages.command import script
from depone.languages.job import Job, Report, Toolchain, last_words, read_report
from depone.languages.python import environment as python_env
from depone.languages.recipes import Call
from depone.languages.runners import runner_for
from depone.languages.suites import Suite
from depone.policy.schema import Policy
from depone.scans.rules import secrets
from depone.system import disk, environment
from depone.system.git.repository import LOCAL_VARIABLES, Repository
from depone.testrun.collect import confinement, passed_variables, warm
from depone.testrun.collect.building import Builder, CopyBuilder
from depone.testrun.collect.homes import Homes
from depone.testrun.collect.loans import Access
from depone.testrun.collect.recorder import Watch
from depone.testrun.collect.reports import clean, run_of
from depone.testrun.collect.reuse import reuser
from depone.testrun.collect.reuse.attempt import Attempt, has_tracer
from depone.testrun.collect.reuse.store import Shelf
from depone.testrun.collect.run_cache import RunCache
from depone.testrun.collect.scratch import Scratch
from depone.testrun.collect.supply import Supplier
from depone.testrun.rules import reuse

Progress = Callable[[str], None]

# A shell gives these for a command that it could not start.
_NOT_STARTED = (126, 127)


def test_environment(policy: Policy) -> dict[str, str]:
    """Return the variables that the project's code may see."""
    env = environment.without_credentials(passed_variables.allowed(policy))
    env = {name: value for name, value in env.items() if name not in (*LOCAL_VARIABLES, python_env.CHOSEN)}
    if policy.tests.python:
        env[python_env.CHOSEN] = policy.tests.python
    return env


@dataclass(frozen=True)
class Trial:
    """A run that is never cached. `prepare` may edit the copy and gives variables; `harvest` reads what it left."""

    selection: Selection = None
    seconds: float | None = None
    prepare: Callable[[Job], dict[str, str]] = lambda _: {}
    arguments: Callable[[Job], list[str]] = lambda _: []
    harvest: Callable[[Job], None] = lambda _: None
    # The project's own command runs, and not the bare calls, which alone can take `arguments`.
    is_whole: bool = False
    # The tree has one side's code and the other's tests.
    is_crossed: bool = False
    # The run is traced, and may leave out the tests whose results are known.
    attempt: Attempt | None = None


class SuiteExecutor:
    """Runs suites and commands in one scratch folder. `files` are those of the change that is judged."""

    def __init__(
        self,
        repo: Repository,
        scratch: Scratch,
        policy: Policy,
        files: Sequence[ChangedFile],
        fresh: bool,
        progress: Progress,
    ) -> None:
        self.repo = repo
        self._scratch = scratch
        self._files = files
        self._may_reuse = not fresh and policy.tests.reuse is not False
        self._homes = Homes(repo)
        self.progress = progress
        self._limit = policy.tests.timeout_seconds
        self._env = test_environment(policy)
        self.policy, self.isolation = confinement.settle(policy)
        self.cache = RunCache(repo, scratch, self._env, fresh)
        # The folders of suites that nothing is built for, such as examples, though an outer command lies above them.
        self.bystanders: set[str] = set()
        self._patience: dict[tuple[str, str], float] = {}
        # The suites whose tests were seen to use no port, and no file outside their copy.
        self._self_contained: set[tuple[str, str]] = set()
        self.supplier = Supplier(repo, scratch, self.policy, files, self._env, progress)
        self._builder = Builder(repo, scratch, files, self._limit, lambda: self._shell("")[1].program)
        if self.policy.sandbox.required:
            scratch.access = Access(credentials=False, sandboxed=True, hidden=confinement.hidden(self.policy, repo))

    @contextmanager
    def twin(self) -> Iterator["SuiteExecutor"]:
        """Yield an executor like this one with a scratch folder of its own, so that two copies can exist at once."""
        with closing(Scratch(self.repo, self._scratch.head)) as scratch:
            yield SuiteExecutor(self.repo, scratch, self.policy, self._files, False, self.progress)

    @property
    def credentials(self) -> Sequence[Path]:
        """The checkout's ignored files that hold secrets."""
        return self._scratch.credentials

    @cached_property
    def _secrets(self) -> set[str]:
        return secrets.values(self._files)

    def toolchain(self, suite: Suite, tree: str | None = None) -> Toolchain | Problem:
        """Return the programs that run a suite on a tree. With no tree, they are those of the change's side."""
        if tree is None:
            return self.supplier.tools_of_the_change(suite)
        return self.supplier.supply(suite, tree).tools

    def can_run(self, suite: Suite) -> bool:
        """Return whether a suite's tools are installed, or may be."""
        return self.supplier.can_run(suite)

    def run(
        self,
        suite: Suite,
        tree: str,
        selection: Selection,
        label: str,
        *,
        main: bool = False,
        watch: Watch | None = None,
        failures_are_expected: bool = False,
        is_crossed: bool = False,
        is_traced: bool = False,
        before: Callable[[], None] = lambda: None,
    ) -> Run:
        """Return a run of some tests. Asking for the same run twice repeats it.

        A failure may have an outside cause, so a run with one is kept only where `failures_are_expected`. A whole run
        that `is_traced` leaves out the tests whose results are known. `before` is called unless the run is cached.
        """
        tools = self.toolchain(suite, tree)
        if isinstance(tools, Problem):
            return Run(tree=tree, problem=tools)
        if not runner_for(suite).can_select() or suite.root in self._homes.compiled:
            selection = None
        if main:
            self._scratch.note_withheld(self._builder.plan(tree).withheld)
        is_traced = is_traced and self.can_trace(suite)
        manner = (is_crossed and bool(suite.script), is_traced)
        key = self._key(tools, suite, tree, selection, watch, manner)
        cached = self.cache.run(key, lambda run: failures_are_expected or not _has_failures(run))
        if cached:
            return self._homes.rehomed(cached, suite.root)

        before()
        self.progress(f"Running {label} in {suite.root}" if suite.root else f"Running {label}")
        started = time.monotonic()
        seconds = self._limit if main else self._patience.get((suite.root, suite.language), self._limit)
        trial = Trial(selection, seconds, is_whole=True, is_crossed=is_crossed)
        if is_traced:
            run = self._execute_traced(suite, tools, tree, trial, main, watch)
        else:
            run = self._execute(suite, tools, tree, trial, main, watch)
            if main and _has_failures(run):
                reuser.note_failures(self._shelf(suite, tools, tree), run)
        if main and not run.reused_tests:
            # Old code may hang where the new does not, and that should not cost the full limit.
            self._patience[suite.root, suite.language] = min(self._limit, 60 + 10 * (time.monotonic() - started))

        if run.problem or (_has_failures(run) and not failures_are_expected):
            self.cache.drop(key)
        else:
            self.cache.put(key, run=run)
        return self._homes.rehomed(run, suite.root)

    def can_trace(self, suite: Suite) -> bool:
        """Return whether the results of a suite's tests may be reused one by one."""
        return self._may_reuse and has_tracer(suite)

    def give_up_tracing(self, suite: Suite, tree: str) -> None:
        """Note that a suite passes only when it runs whole and untraced."""
        tools = self.toolchain(suite, tree)
        if isinstance(tools, Toolchain) and self.can_trace(suite):
            reuser.give_up(self._shelf(suite, tools, tree))

    def _shelf(self, suite: Suite, tools: Toolchain, tree: str) -> Shelf:
        what = (self._conditions(suite), suite.root, suite.nested, self._scratch.fingerprint_for(tree))
        key = self.cache.digest(self._with_inner(tools, suite), what)[:24]
        # A compiled module holds each text of its source, and cannot be redacted.
        return Shelf(self.repo.state_dir / "reuse", key, keeps_code=not self._secrets)

    def _execute_traced(
        self, suite: Suite, tools: Toolchain, tree: str, trial: Trial, main: bool, watch: Watch | None
    ) -> Run:
        shelf = self._shelf(suite, tools, tree)

        def execute(selection: Selection, attempt: Attempt | None) -> Run:
            return self._execute(suite, tools, tree, replace(trial, selection=selection, attempt=attempt), main, watch)

        def execute_elsewhere(other_tree: str, selection: Selection) -> Run:
            return self._execute(suite, tools, other_tree, replace(trial, selection=selection), main=False)

        if trial.selection is not None:
            return execute(trial.selection, Attempt(suite.language, shelf.code_prefix()))
        watched = watch.function_numbers if watch else set()
        runs = (execute, execute_elsewhere)
        run, trace = reuser.Reuser(self.repo, suite.language, shelf, tree, watched, main, *runs, self.progress).run()
        if main and trace and reuse.keeps_to_its_copy(trace):
            self._self_contained.add((suite.root, suite.language))
        return run

    def beside(self, suite: Suite, trees: Sequence[str]) -> "SuiteExecutor | None":
        """Return an executor that may run a suite on some trees while this one does, or None if two runs could collide.

        It has a scratch folder of its own, and shares all else.
        """
        has_builds = any(self._builder.plan(tree).builds for tree in trees)
        if has_builds or self.supplier.has_leave or (suite.root, suite.language) not in self._self_contained:
            return None
        # The other steps of the project's own command were not traced.
        if suite.script or any(isinstance(self.toolchain(suite, tree), Problem) for tree in trees):
            return None
        other = copying.copy(self)
        other._scratch = self._scratch.another()
        return other

    def trial(self, suite: Suite, tree: str, trial: Trial) -> Run:
        """Return a run that the caller sets up, and that is never cached."""
        tools = self.toolchain(suite, tree)
        if isinstance(tools, Problem):
            return Run(tree=tree, problem=tools)
        return self._execute(suite, tools, tree, trial, main=False)

    def _execute(
        self, suite: Suite, tools: Toolchain, tree: str, trial: Trial, main: bool, watch: Watch | None = None
    ) -> Run:
        runner = runner_for(suite)
        with self._unbuilt_job(suite, tools, tree, trial.selection, trial.seconds or self._limit) as job:
            is_whole = bool(suite.script) and (trial.is_whole or suite.runner == "script")
            builder = self._builder.for_copy(job, tree, is_whole=is_whole)
            # An older tree may not have the suite's folder.
            calls = tools.calls if job.folder.is_dir() else ()
            for_recorder = runner.install_probes(job, watch.probes_and_notes) if watch and calls else None
            job = replace(job, env=job.env | (for_recorder or {}))
            if trial.attempt:
                job = replace(job, env=job.env | trial.attempt.install(job))
            if is_whole and calls:
                reports = self._run_script(job, tree, calls, trial, builder)
            else:
                reports = [self._call(job, call, index, trial, builder) for index, call in enumerate(calls)]

            of_reused = trial.attempt.harvest(job, reports) if trial.attempt else []
            run = run_of(tree, job, [*reports, *of_reused], self._secrets, main=main)
            if watch and for_recorder is not None:
                run = run.model_copy(update={"recording": watch.recording(job, self._secrets)})
            if run.problem or _has_failures(run):
                run = self._blaming_a_full_disk(run, reports)
            if not builder.learns_from(reports, main=main):
                return builder.accounted(run, reports)
        # The tests lacked what a build makes, and the next copy gets that build.
        return self._execute(suite, tools, tree, trial, main, watch)

    def _call(self, job: Job, call: Call, index: int, trial: Trial, builder: CopyBuilder) -> Report:
        """Run one of a suite's calls, with a folder of its own for reports."""
        job = replace(job, call=call, out=job.out / str(index))
        job.out.mkdir()
        call = replace(call, args=(*call.args, *trial.arguments(job)))
        job = replace(job, call=call, env=job.env | dict(call.env) | trial.prepare(job))
        # The probes and a trial's edits are in the sources by now, and so get into the build.
        report = builder.make() or runner_for(job.suite).run(job)
        trial.harvest(job)
        return report

    def _run_script(
        self, job: Job, tree: str, bare_calls: Sequence[Call], trial: Trial, builder: CopyBuilder
    ) -> list[Report]:
        """Run the project's own command, after the builds that its suite and those inside it need."""
        job = replace(job, call=Call("script", (job.suite.script,)), out=job.out / "script")
        job.out.mkdir()
        is_partial = trial.is_crossed or trial.selection is not None
        job = replace(job, env=job.env | trial.prepare(job), skips_checkers=is_partial, keeps_going=trial.is_crossed)

        installations = self.supplier.supply(job.suite, tree).installations
        toolchain_of = cache(lambda suite: self.supplier.tools_among(suite, installations))
        if self.supplier.has_leave:
            job = replace(job, suite=replace(job.suite, may_install=True))

        failure = builder.make()
        for inner in job.suite.inner:
            tools = toolchain_of(inner)
            if failure is None and isinstance(tools, Toolchain) and inner.root not in self.bystanders:
                of_inner = replace(job, suite=inner, program=tools.program)
                failure = self._builder.for_copy(of_inner, tree, is_whole=True).make()
        reports = [failure] if failure else script.run(job, bare_calls, toolchain_of)
        trial.harvest(job)
        return reports

    def _blaming_a_full_disk(self, run: Run, reports: Sequence[Report]) -> Run:
        """Return a failed run as it is, or as one without a result if a full disk explains it."""
        said = [case.message for case in run.cases] + [report.finished.output for report in reports]
        full = disk.full_among([self._scratch.base.parent, self._scratch.tmp.parent], " ".join(said))
        if full is None:
            return run
        error = disk.DiskFullError(full)
        return Run(tree=run.tree, problem=Problem(kind="unavailable", detail=error.cause, remedy=error.remedy))

    def report_of(self, command: str, pattern: str, tree: str) -> list[str]:
        """Return the texts of the files that a command writes. One that was there before is not its work."""
        from depone.languages.command.runner import matching, shell

        with self.shell_job(command, tree) as job:
            for stale in matching(job.copy, pattern):
                stale.unlink()
            if shell(job).code != 0:
                return []
            return [read_report(path) for path in matching(job.copy, pattern)]

    def command(self, name: str, command: str, tree: str) -> CommandResult:
        """Return whether one of the policy's commands passes on a tree."""
        from depone.languages.command.runner import shell

        suite, tools = self._shell(command)
        supplied = self.toolchain(suite, tree)
        if isinstance(supplied, Problem):
            return CommandResult(name=name, command=command, passed=None, output=supplied.detail)
        tools = supplied
        key = self._key(tools, suite, tree, {name: None})
        cached = self.cache.command(key)
        if cached:
            return cached

        self.progress(f"Running the {name} command")
        with self.job(suite, tools, tree, None, self._limit) as job:
            finished = shell(job)
            said = clean(last_words(finished.output), job, self._secrets)
            full = disk.full_among([self._scratch.base.parent], finished.output) if finished.code else None
        if finished.code == 0:
            result = CommandResult(name=name, command=command, passed=True)
            self.cache.put(key, command=result)
            return result

        self.cache.drop(key)
        if finished.code is None:
            return CommandResult(name=name, command=command, passed=None, output="it reached the time limit")
        if full:
            return CommandResult(name=name, command=command, passed=None, output=disk.DiskFullError(full).cause)
        passed = None if finished.code in _NOT_STARTED else False
        return CommandResult(name=name, command=command, passed=passed, output=said)

    def shell_job(self, command: str, tree: str) -> AbstractContextManager[Job]:
        """Return a job for a shell command in a new copy of a tree."""
        return self.job(*self._shell(command), tree, None, self._limit)

    def _shell(self, command: str) -> tuple[Suite, Toolchain]:
        suite = Suite("", "command", (Call("command", (command,)),))
        tools = self.toolchain(suite)
        assert isinstance(tools, Toolchain)
        return suite, tools

    @contextmanager
    def job(self, suite: Suite, tools: Toolchain, tree: str, selection: Selection, seconds: float) -> Iterator[Job]:
        """Yield a job in a new, built copy of a tree. If the build fails, the job finds its output missing."""
        with self._unbuilt_job(suite, tools, tree, selection, seconds) as job:
            self._builder.for_copy(job, tree).make()
            yield job

    @contextmanager
    def _unbuilt_job(
        self, suite: Suite, tools: Toolchain, tree: str, selection: Selection, seconds: float
    ) -> Iterator[Job]:
        """Yield a job in a new copy of a tree, which has no build output and is removed afterwards."""
        scratch = self._scratch
        supply = self.supplier.supply(suite, tree)
        if isinstance(supply.tools, Toolchain):
            tools = supply.tools
        build_cache = scratch.base / "build"
        build_cache.mkdir(exist_ok=True)
        if any(one.language == "rust" for one in (suite, *suite.inner)):
            self._warm_up_cargo(build_cache / "target")
        with scratch.copy_of(tree, self._builder.plan(tree).withheld, tools.program, supply.own) as copy:
            env = self._env | supply.variables | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(copy.tmp))
            env |= {"PWD": str(copy.folder / suite.root), scratch.mark: "1"}
            env |= scratch.search_paths(self._env)
            if self.policy.sandbox.required:
                # The user's own caches are read-only there.
                env |= {"XDG_CACHE_HOME": str(build_cache / "cache"), "GOCACHE": str(build_cache / "go")}

            writable = (scratch.base / "run", copy.tmp, build_cache)
            named = [tools.program or "sh", suite.command]
            yield Job(
                suite=suite,
                call=tools.calls[0],
                program=tools.program,
                selection=selection,
                copy=copy.folder,
                out=copy.out,
                build_cache=build_cache,
                checkouts=[*supply.clones, *self.repo.checkouts()],
                changed=[file.path for file in self._files if file.role == "source"],
                changed_tests=[file.path for file in self._files if file.role == "test"],
                env=env,
                seconds=seconds,
                box=confinement.box(self.policy, self.repo, writable, scratch.credentials, named, env, supply.clones),
                overlays=copy.overlays,
            )

    def _warm_up_cargo(self, target: Path) -> None:
        """Give Cargo what earlier checks have built. Code in a sandbox must not leave anything for a later check."""
        if self._may_reuse and not self.policy.sandbox.required and not target.exists():
            self._scratch.hold(warm.lent(self.repo.state_dir / "cargo", target))

    def _key(
        self,
        tools: Toolchain,
        suite: Suite,
        tree: str,
        selection: Selection,
        watch: Watch | None = None,
        manner: Sequence[bool] = (),
    ) -> str:
        how = (self._conditions(suite), watch.digest if watch else None, manner, self._builder.forgotten(tree))
        what = (suite.root, suite.junit, suite.nested, tree, selection, how)
        return self.cache.key(self._with_inner(tools, suite), what)

    def _conditions(self, suite: Suite) -> tuple[object, ...]:
        """Return what decides a suite's results on any tree, beside its own tools."""
        inner_tools = [self.supplier.users_tools(inner) for inner in suite.inner]
        may_install = suite.may_install or self.supplier.has_leave
        return self._limit, repr(self.isolation), suite.script, may_install, repr(inner_tools)

    def _with_inner(self, tools: Toolchain, suite: Suite) -> Toolchain:
        """Return a suite's tools, with the libraries of the suites that its command runs too."""
        for inner in suite.inner:
            of_inner = self.supplier.users_tools(inner)
            if isinstance(of_inner, Toolchain):
                tools = replace(tools, libraries=tuple(dict.fromkeys([*tools.libraries, *of_inner.libraries])))
        return tools


def _has_failures(run: Run) -> bool:
    return any(case.outcome == "failed" for case in run.cases)
