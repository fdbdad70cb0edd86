"""A pytest plugin that writes each result as a line of JSON, and narrows a run to a selection.

It runs in the project's interpreter. A line is written as soon as it is known, so a crash still shows how far the
run got.
"""

from __future__ import annotations

import gc
import json
import os
import sys
from collections.abc import Generator
from typing import Any

import depone_watch
import pytest

with open(os.environ["DEPONE_JOB"], encoding="utf-8") as _file:
    JOB = json.load(_file)
IS_WORKER = "PYTEST_XDIST_WORKER" in os.environ
IS_MEASURING = "DEPONE_WATCH" in os.environ or "DEPONE_MAXFAIL" in os.environ
ROOTS: list[str] = []


def keep_rewritten_modules(prefix: str) -> None:
    """A check repeats single tests several times, and rewriting a large file takes longer than such a test."""
    from _pytest.assertion import rewrite
    from depone_marks import CodeStore

    usual = rewrite._rewrite_test
    store = CodeStore(prefix)

    def rewrite_once(file: Any, config: Any) -> tuple[Any, Any]:
        if not sys.dont_write_bytecode:
            return usual(file, config)
        kind = f"pytest {pytest.__version__} {config.getini('enable_assertion_pass_hook')}"
        code, _ = store.get(kind, str(file), file.read_bytes(), lambda: (usual(file, config)[1], None))
        return None, code

    setattr(rewrite, "_rewrite_test", rewrite_once)  # noqa: B010


if hasattr(gc, "freeze"):  # pytest collects garbage several times as it ends, and need not search its own modules.
    gc.freeze()
if depone_watch.TRACERS:
    import depone_pytest_tracing

    depone_pytest_tracing.mark_rewritten_modules(depone_watch.TRACERS[0])
elif JOB["selection"] is not None and not IS_MEASURING:
    keep_rewritten_modules(JOB["code"])


def emit(**event: Any) -> None:
    with open(JOB["report"], "a", encoding="utf-8") as report:
        report.write(json.dumps(event) + "\n")


def relative(path: Any) -> str:
    return os.path.relpath(str(path), JOB["copy"]).replace(os.sep, "/")


def split(nodeid: str) -> list[str]:
    file, _, name = nodeid.partition("::")
    return [relative(os.path.join(ROOTS[0], file)), name]


def pytest_configure(config: Any) -> None:
    ROOTS.append(str(config.rootdir))
    # A test may start a session of its own in this process.
    if depone_watch.TRACERS and len(ROOTS) == 1:
        config.pluginmanager.register(depone_pytest_tracing.Tracing(depone_watch.TRACERS[0], split), "depone_tracing")


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: Any) -> None:
    """A property must meet the same inputs with a mutant as without. Nobody sees colours, which are slow to load."""
    config.option.code_highlight = "no"
    if IS_MEASURING and getattr(config.option, "hypothesis_seed", "") is None:
        config.option.hypothesis_seed = "0"


def pytest_ignore_collect(collection_path: Any) -> bool | None:
    path, selection = relative(collection_path), JOB["selection"]
    if path in JOB["nested"]:
        return True
    if selection is None or path in selection or os.path.isdir(collection_path) or path.endswith("__init__.py"):
        return None
    return True


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(config: Any, items: list[Any]) -> Generator[None, Any, None]:
    yield
    if JOB["selection"] is not None:
        items[:] = [item for item in items if is_selected(*split(item.nodeid))]
    tracing = config.pluginmanager.get_plugin("depone_tracing")
    if tracing:
        tracing.leave_out_known_tests(items)
    emit(expected=len({item.nodeid for item in items}))


def is_selected(file: str, name: str) -> bool:
    names = JOB["selection"].get(file, [])
    return names is None or name.partition("[")[0].rpartition("::")[2] in names


def pytest_collectreport(report: Any) -> None:
    if report.outcome != "passed":
        lines = [line[1:].strip() for line in str(report.longrepr).splitlines() if line.startswith("E ")]
        file = split(report.nodeid)[0]
        message = lines[-1] if lines else str(report.longrepr)
        emit(key=[file if file.endswith(".py") else "", ""], outcome=report.outcome, cause="load", message=message)


def cause_of(kind: type, phase: str) -> str:
    if phase != "call":
        return "setup"
    if issubclass(kind, ImportError):
        return "load"
    if issubclass(kind, AssertionError) or kind.__name__ in ("Failed", "DocTestFailure"):
        return "assertion"
    return "exception"


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(call: Any) -> Generator[None, Any, None]:
    """Note what a test raised, before and after other plugins have had their chance to hide it."""
    raised = call.excinfo
    report = (yield).get_result()
    raised = raised or call.excinfo
    if raised is not None:
        report.depone_cause = cause_of(raised.type, call.when)
        report.depone_message = raised.exconly(tryshort=True)[:2000]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> Generator[None, Any, None]:
    """pytest-cov would take the tracer away, and fail a run of a few tests for its low total."""
    if IS_MEASURING and getattr(early_config.known_args_namespace, "cov_source", None):
        early_config.known_args_namespace.no_cov = True
        args.append("--no-cov")
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any) -> Generator[None, Any, None]:
    """What a shared fixture runs belongs to every test that uses it, and not only to the first."""
    sharing = depone_watch.RECORDERS if fixturedef.scope != "function" else []
    tests = [recorder.test for recorder in sharing]
    for recorder in sharing:
        recorder.switch_to("")
    yield
    for recorder, test in zip(sharing, tests):
        recorder.switch_to(test)


def pytest_runtest_logfinish() -> None:
    depone_watch.now("")


def pytest_runtest_logstart(nodeid: str) -> None:
    depone_watch.now(json.dumps(split(nodeid)))
    if not IS_WORKER:
        emit(started=split(nodeid))


def pytest_runtest_logreport(report: Any) -> None:
    cause, outcome = getattr(report, "depone_cause", None), report.outcome
    if outcome == "skipped" and hasattr(report, "wasxfail"):
        outcome = "xfailed"
    elif outcome == "passed" and cause:
        outcome = "rewritten"
    elif outcome == "failed" and str(report.longrepr).startswith("[XPASS"):
        cause = "xpass"
    is_result = report.when == "call" or outcome != "passed"
    is_subtest = hasattr(report, "context") and outcome == "skipped"
    if is_result and not IS_WORKER and not is_subtest and outcome != "rerun":
        message = getattr(report, "depone_message", "")
        emit(key=split(report.nodeid), outcome=outcome, cause=cause, message=message)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_sessionfinish(session: Any) -> Generator[None, Any, None]:
    yield
    if IS_WORKER:
        return
    emit(finished=True)
    with open(JOB["status"], "w", encoding="utf-8") as status:
        status.write(str(int(session.exitstatus)))
    has_none_selected = JOB["selection"] is not None and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED
    if JOB["keeps_going"] or has_none_selected:
        session.exitstatus = 0
