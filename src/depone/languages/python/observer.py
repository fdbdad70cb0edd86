"""Gets a report from every Python runner that a command starts, and keeps that command in the project's environment."""

import json
import os
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from depone.core.runs import Case
from depone.languages.job import Job, Report, last_words, load_failure, printable, read_events, write_script
from depone.languages.observed_calls import ended
from depone.languages.python import environment as python_env
from depone.system.process import Finished

# These only judge the code, and make nothing that a test needs.
CHECKERS = ("ruff", "flake8", "pyflakes", "pycodestyle", "pylint", "black", "isort", "mypy", "pyright", "pre-commit")
# Programs of an environment through which a command may start a runner.
_STARTERS = ("python", "python3", "pytest", "py.test", "coverage", "django-admin", "pip", "pip3")
_MANAGERS = ("uv", "poetry", "pipenv", "pdm", "hatch")

# `PYTHONPATH=src pytest` drops the folder with Depone's probes, so each shim puts it back.
_RESTORE_PROBES = """\
case ":$PYTHONPATH:" in *:{probes}:*) ;; *) export PYTHONPATH={probes}"${{PYTHONPATH:+:$PYTHONPATH}}" ;; esac
"""
# A manager would make a new environment in the copy, or change the user's. `MANAGER run PROGRAM` only has to start
# that program in the environment.
_MANAGER_SHIM = """\
[ "$DEPONE_INSIDE" = {calls} ] && exec {real} "$@"
case "$1 $2" in
  "sync "* | "install "* | "lock "* | "venv "* | "add "* | "pip install" | "pip sync") exit 0 ;;
  "run "*) ;;
  *) exec {real} "$@" ;;
esac
shift
while :; do
  case "$1" in
    -m | --module) set -- python "$@"; break ;;
    --with | --with-* | --group | --only-group | --no-group) shift 2 ;;
    --extra | --package | --python | -p | --project) shift 2 ;;
    --directory) cd "$2" || exit; shift 2 ;;
    --env-file) set -a; . "./$2"; set +a; shift 2 ;;
    -*) shift ;;
    *.py) set -- python "$@"; break ;;
    *) break ;;
  esac
done
{enter}
exec "$@"
"""
# Unlike `python -m pytest`, the console script does not put the working folder on the import path.
_PYTEST_AS_ITS_SCRIPT = (
    "import sys; sys.path[:] = filter(None, sys.path); import pytest; sys.exit(pytest.console_main())"
)


def observe(job: Job) -> dict[str, str]:
    """Write the orders, and return the variables with which every Python process follows them."""
    calls = _calls_folder(job)
    calls.mkdir()
    is_whole = job.call.runner == "script"
    orders = {
        "calls": str(calls),
        "copy": str(job.copy),
        "selection": job.selection,
        "code": str(job.build_cache / "python-code-"),
        # A bare call leaves the packages inside this one to their own suites. The project's command decides for itself.
        "nested": () if is_whole else job.suite.nested,
        "skipped": CHECKERS if job.skips_checkers else (),
        "keeps_going": job.keeps_going,
        "may_install": job.suite.may_install,
    }
    path = job.out / "python.json"
    path.write_text(json.dumps(orders), encoding="utf-8")
    if is_whole and job.program:
        _write_shims(job)
    variables = python_env.variables(job) | {"DEPONE_ORDERS": str(path)}
    # tox gives its commands only the variables that it is told to.
    variables["TOX_OVERRIDE"] = "testenv.pass_env+=DEPONE_*,PYTHONPATH"
    return variables


def _write_shims(job: Job) -> None:
    restore = _RESTORE_PROBES.format(probes=shlex.quote(str(python_env.PROBES)))
    for name in _STARTERS:
        starts = {python: _start_of(name, python) for python in (job.program, *job.program_by_root.values())}
        if any(starts.values()):
            lines = {python: start or _from_the_path(name, job) for python, start in starts.items()}
            write_script(job.shims / name, restore + _by_folder(job, lines))
        for python, start in starts.items():
            stand_in = _stand_in_for(Path(python).parent / name, job)
            if start and stand_in is not None:
                write_script(stand_in, restore + start)

    # A manager finds the environment of the folder in which it is called.
    paths = {}
    for python in (job.program, *job.program_by_root.values()):
        paths[python] = f'PATH={shlex.quote(f"{job.shims}:{Path(python).parent}")}:"$PATH"'
    enter = _by_folder(job, paths)
    for name in _MANAGERS:
        # `command` finds the real one, or says that it is missing, only if the shim hands a call on.
        real_manager = f"env PATH={shlex.quote(job.env.get('PATH', ''))} {name}"
        script = _MANAGER_SHIM.format(calls=shlex.quote(str(_calls_folder(job))), real=real_manager, enter=enter)
        write_script(job.shims / name, script)


def _start_of(name: str, python: str) -> str | None:
    """Return the line of a shell script that starts one of an environment's programs, if it has that."""
    real = Path(python).parent / name
    if real.exists():
        return f'exec {shlex.quote(str(real))} "$@"'
    if name.startswith("python"):
        return f'exec {shlex.quote(python)} "$@"'
    if name == "pytest" and any(real.parent.parent.glob("lib/*/site-packages/pytest")):
        # The one on PATH may be another environment's.
        return f'exec {shlex.quote(python)} -c {shlex.quote(_PYTEST_AS_ITS_SCRIPT)} "$@"'
    return None


def _from_the_path(name: str, job: Job) -> str:
    return f'exec {shlex.quote(shutil.which(name, path=job.env.get("PATH")) or "false")} "$@"'


def _by_folder(job: Job, line_by_python: Mapping[str, str]) -> str:
    """Return shell code that runs the line for the interpreter of the package in whose folder it is started."""
    if len(line_by_python) == 1:
        return line_by_python[job.program]
    branches = []
    for root in sorted(job.program_by_root, key=len, reverse=True):
        folder = shlex.quote(str(job.copy.resolve() / root))
        branches.append(f"  {folder}/*) {line_by_python[job.program_by_root[root]]} ;;")
    return "\n".join(['case "$(pwd -P)/" in', *branches, f"  *) {line_by_python[job.program]} ;;", "esac"])


def _stand_in_for(program: Path, job: Job) -> Path | None:
    """Return the file that a command such as `.venv/bin/pytest` starts in the copy."""
    if not program.is_relative_to(job.checkouts[0]):
        return None
    stand_in = job.copy / program.relative_to(job.checkouts[0])
    is_inside_the_copy = Path(os.path.realpath(stand_in)).is_relative_to(job.copy.resolve())
    if stand_in.is_file() and is_inside_the_copy:
        return stand_in
    return None


def observed(job: Job, finished: Finished) -> list[Report]:
    """Return the report of each call, in the order in which they began."""
    problem = python_env.foreign_code(job)
    reports = []
    for out in sorted(_calls_folder(job).iterdir()):
        events = read_events(out / "events.jsonl")
        if not events and "conftest" not in finished.output:
            # It ran no session, as with `pytest --version` or a wrong option.
            continue
        report = Report(ended(out, finished), problem=problem)
        if events:
            _read(report, events)
        else:
            report.cases.append(load_failure(last_words(finished.output)))
        reports.append(report)
    return reports


def _calls_folder(job: Job) -> Path:
    return job.out / "python"


def _read(report: Report, events: list[dict[str, Any]]) -> None:
    """Fill in a report's cases, and say whether the runner reached its end."""
    expected = 0
    last_started = None
    has_finished = False
    for event in events:
        if "key" in event:
            report.cases.append(_case(event))
        if "started" in event:
            last_started = (printable(event["started"][0]), printable(event["started"][1]))
        expected = max(expected, event.get("expected", 0))
        has_finished = has_finished or bool(event.get("finished"))

    results = {case.key for case in report.cases}
    report.complete = has_finished and len(results) >= expected
    if not report.complete and last_started and last_started not in results:
        file, name = last_started
        report.cases.append(Case(file=file, name=name, outcome="failed", cause="crash", message="it did not finish"))


def _case(event: dict[str, Any]) -> Case:
    file, name = event["key"]
    message = printable(event["message"])
    return Case(
        file=printable(file), name=printable(name), outcome=event["outcome"], cause=event["cause"], message=message
    )
