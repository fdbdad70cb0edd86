"""Runs a project's own test command, and reads which tests failed. Nothing here uses Depone."""

import json
import os
import re
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path

from hiding.red_tree import Failure

from corpus.projects import is_test

TIME_LIMIT_SECONDS = 1200
# These options change only how a run is reported.
REPORT_OPTIONS = {
    "pytest": "--color=no -rfE --tb=line",
    "vitest": "--reporter=json --includeTaskLocation --outputFile={report}",
    "jest": "--json --testLocationInResults --outputFile={report}",
}


def own_command(clone):
    """Return the test command of the commit that is checked out, as a line for the shell."""
    if not clone.project.script:
        return clone.project.test
    scripts = json.loads((clone.root / "package.json").read_text())["scripts"]
    call = re.search(r"node [^&]*--test[^&]*", scripts.get(clone.project.script, ""))
    if not call:
        # The commit is older than the project's move to node:test.
        return "false"
    return call[0]


def run(clone, command):
    """Run a command with the project's tools first on PATH. Return whether it exited 0, and its output."""
    path = os.pathsep.join([f"{clone.root}/.venv/bin", f"{clone.root}/node_modules/.bin", os.environ["PATH"]])
    # Go would answer from its cache of test results, without running anything.
    env = os.environ | {"PATH": path, "GOFLAGS": "-count=1"}
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command,
            shell=True,
            cwd=clone.root,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            process.wait(TIME_LIMIT_SECONDS)
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
        output.seek(0)
        return process.returncode == 0, output.read().decode(errors="replace")


def is_green(clone):
    """Run the project's own command, exactly as it is, and tell whether it passed."""
    # Python could take the bytecode of the previous checkout for this one's, within the same second.
    green, _ = run(clone, f"export PYTHONDONTWRITEBYTECODE=1; {own_command(clone)}")
    return green


def failures(clone):
    """Run the suite and return its failing tests. The list is empty if it passes, or if a file does not even load."""
    runner = clone.project.runner
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        options = REPORT_OPTIONS.get(runner, "").format(report=shlex.quote(str(report)))
        command = re.sub(r" --test(?= |$)", " --test --test-reporter=tap", own_command(clone))
        green, output = run(clone, f"export PYTHONDONTWRITEBYTECODE=1; {command} {options}")
        if green:
            return []
        if report.exists():
            return _json_failures(clone, json.loads(report.read_text()))
    if runner == "pytest":
        return _pytest_failures(output)
    if runner == "unittest":
        return _defined_in_tests(clone, re.findall(r"(?m)^(?:FAIL|ERROR): (\w+)", output), "def")
    if runner == "go":
        return _defined_in_tests(clone, re.findall(r"(?m)^--- FAIL: (\w+)", output), "func")
    return _tap_failures(clone, output)


def _pytest_failures(output):
    if re.search(r"(?m)^ERROR ", output):
        return []
    found = re.findall(r"(?m)^FAILED (\S+?\.py)::(?:\w+::)*(\w+)", output)
    return [Failure(path, name) for path, name in sorted(set(found))]


def _defined_in_tests(clone, names, keyword):
    """Return a failure for each test file that defines one of the names, or none if a name is defined nowhere."""
    found = []
    for path in clone.files("HEAD"):
        if not is_test(path) or not path.endswith((".py", ".go")):
            continue
        text = (clone.root / path).read_text(errors="replace")
        for name in sorted(set(names)):
            if f"{keyword} {name}(" in text:
                found.append(Failure(path, name))
    if {failure.name for failure in found} != set(names):
        return []
    return found


def _json_failures(clone, report):
    """Read the report of Jest or Vitest, which share a format."""
    found = []
    for file in report["testResults"]:
        failed = [test for test in file["assertionResults"] if test["status"] == "failed"]
        if file["status"] == "failed" and not failed:
            return []
        for test in failed:
            location = test.get("location") or {"line": 0}
            found.append(Failure(os.path.relpath(file["name"], clone.root), test["title"], location["line"]))
    return found


def _tap_failures(clone, output):
    found = []
    for title, details in re.findall(r"(?ms)^ *not ok \d+ - ([^\n]*)\n(.*?)^ *\.\.\.$", output):
        if "failureType: 'subtestsFailed'" in details:
            continue
        location = re.search(r"location: '(.*):(\d+):\d+'", details)
        # Only a file that did not load is reported with an exit code.
        if not location or "exitCode:" in details:
            return []
        found.append(Failure(os.path.relpath(location[1], clone.root), title, int(location[2])))
    return found
