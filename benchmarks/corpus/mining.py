"""Finds the commits of a project that broke something which a later commit fixed. Nothing here uses Depone.

A regression is found from its fix. The suspects are the commits that last edited the files which the fix edits.
One counts if a test of the fix passes just before it and fails from it until the fix.
"""

import bisect
import json
import re
import shlex
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from corpus import projects, suite

FIX = re.compile(r"\b(fix|bug)", re.I)
SAYS_SO = r"\b(regression(?!s? test)|restor|broke|introduced (in|by|with)|caused by|backwards? compat)"
NEW_LINES = re.compile(r"(?m)^@@ \S+ \+(\d+)(?:,(\d+))? ")
DEFINITION = re.compile(r"\b(?:def|function) (\w+)|^(?:export )?const (\w+) = .*=>")
TEST_FILE = re.compile(r"(^|/)(test\w*|\w+_test)\.py$|(^|/)(test|tests)/[\w.-]+\.[jt]s$")
MOST_SOURCE_FILES = 3
# Older code seldom runs on today's tools.
SINCE = "2016-01-01"
PYTEST_OPTIONS = "-o addopts= -p no:cacheprovider --assert=plain --color=no --tb=no -q -rpf -W ignore"
PYTEST_OPTIONS += " --continue-on-collection-errors"
# Importing pytest takes longer than most of these runs, so one process does it and forks for each.
PYTEST_SERVER = """
import gc, importlib, json, os, resource, sys, pytest, _pytest.config, pdb, unittest.mock
for plugin in _pytest.config.default_plugins:
    importlib.import_module("_pytest." + plugin)
gc.disable()
sys.dont_write_bytecode = True
for line in sys.stdin:
    if not os.fork():
        resource.setrlimit(resource.RLIMIT_CPU, (3, 3))
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
        pytest.main(json.loads(line))
        sys.stdout.flush()
        os._exit(0)
    os.wait()
    print("\\nTHE END", flush=True)
"""
COMMANDS = {
    "mocha": "mocha --reporter json --reporter-option output={report}",
    "vitest": "vitest run --pool=threads --reporter=json --outputFile={report}",
}


def regressions(clone, most_fixes):
    """Yield the commits that brought a regression, each with its fix. Only the likeliest fixes are looked into."""
    found = set()
    for fix, tests, sources, distances in list(_fixes(clone))[:most_fixes]:
        commit = _culprit(clone, fix, tests, sources, distances)
        if commit and commit not in found:
            found.add(commit)
            yield commit, fix
    if clone.project.runner == "pytest":
        _pytest_server(clone.root).communicate()


def _fixes(clone):
    """Yield each fix with its tests, its sources and how far back to look. Avowed regressions come first."""
    options = ["--no-merges", "--min-parents=1", f"--since={SINCE}", clone.project.commit]
    changelogs = clone.git("log", *options, "-U0", "--format=%x00%H", "--", ":(icase)*change*", ":(icase)*history*")
    in_changelog = {part[:40] for part in changelogs.split("\0") if re.search(rf"(?im)^\+.*{SAYS_SO}", part)}
    log = clone.git("log", *options, "--name-only", "--diff-filter=AM", "--format=%x00%H%x00%B%x00")
    fields = log.split("\0")[1:]
    others = []
    for commit, message, paths in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        tests = [path for path in paths.split() if TEST_FILE.search(path)]
        sources = [path for path in paths.split() if projects.is_source(path) and path not in tests]
        if not tests or not 0 < len(sources) <= MOST_SOURCE_FILES:
            continue
        if commit in in_changelog or re.search(SAYS_SO, message, re.I):
            yield commit, tests, sources, (4, 16, 50)
        elif FIX.search(message):
            others.append((commit, tests, sources, (10,)))
    yield from others


def _enclosing(lines, number):
    """Return the name of the last function that begins at or above a line."""
    for line in reversed(lines[:number]):
        found = DEFINITION.search(line)
        if found:
            return found[1] or found[2]
    return ""


def _culprit(clone, fix, tests, sources, distances):
    """Return the commit that broke something which the fix's tests assert, or None."""
    arguments = list(tests)
    edited = _edited_tests(clone, fix, tests) if clone.project.runner == "pytest" else []
    if edited:
        arguments += ["-k", " or ".join(edited)]

    def having(outcome, code):
        with clone.holding(code):
            clone.git("checkout", "--quiet", fix, "--", *tests)
            return {name for name, passed in _outcomes(clone, arguments).items() if passed == outcome}

    failing = having(False, f"{fix}^")
    suspects = clone.git("rev-list", "--no-merges", f"-{distances[-1]}", f"{fix}^", "--", *sources).split()[:-1]
    if not failing or not suspects:
        return None
    for distance in distances:
        good = min(distance, len(suspects)) - 1
        broken = failing & having(True, f"{suspects[good]}^")
        if broken:
            break
    else:
        return None
    # The culprit is the newest suspect before which those tests pass.
    newest = bisect.bisect_left(range(good), True, key=lambda at: bool(broken & having(True, f"{suspects[at]}^")))
    commit = suspects[newest]
    return commit if broken & having(False, commit) & having(True, fix) else None


def _edited_tests(clone, fix, tests):
    """Return the names of the Python tests that a fix adds or edits, or nothing if it may edit their data too."""
    names = set()
    for path in tests:
        lines = clone.read(fix, path).split("\n")
        for start, length in NEW_LINES.findall(clone.git("diff", "-U0", f"{fix}^", fix, "--", path)):
            added = "\n".join(lines[int(start) - 1 : int(start) - 1 + int(length or 1)])
            if re.search(r"(?m)^\s*[(\[\"'].*,$", added) and "def test" not in added:
                # This is a row of a table of cases.
                return []
            if not re.match(r"(from|import) ", added):
                names.update(re.findall(r"def (test\w*)", added) or [_enclosing(lines, int(start))])
    if not all(name.startswith("test") for name in names):
        return []
    return sorted(names)


@cache
def _pytest_server(root):
    command = [root / ".venv/bin/python", "-c", PYTEST_SERVER]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(command, cwd=root, text=True, errors="replace", **pipes)


def _outcomes(clone, arguments):
    """Run some tests, and return whether each passed."""
    runner = clone.project.runner
    if runner == "pytest":
        server = _pytest_server(clone.root)
        print(json.dumps([*PYTEST_OPTIONS.split(), *arguments]), file=server.stdin, flush=True)
        output = "".join(iter(server.stdout.readline, "THE END\n"))
        lines = re.findall(r"(?m)^(PASSED|FAILED) (.*?)(?: - .*)?$", output)
        return {name: word == "PASSED" for word, name in lines}
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        suite.run(clone, f"timeout 60 {COMMANDS[runner].format(report=report)} {shlex.join(arguments)}")
        written = json.loads(report.read_text()) if report.exists() else {}
    if runner == "mocha":
        return {test["fullTitle"]: not test["err"] for test in written.get("passes", []) + written.get("failures", [])}
    tests = [test for file in written.get("testResults", []) for test in file["assertionResults"]]
    return {test["fullName"]: test["status"] == "passed" for test in tests if test["status"] in ("passed", "failed")}
