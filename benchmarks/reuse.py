"""Measures the reuse of test results on a real project, beside pytest and pytest-testmon. Exits 1 on a missed failure.

    reuse.py edits CLONE COUNT      check after each of some small edits, then again unchanged, then after a break
    reuse.py commits CLONE COUNT    check each of the last commits against its parent
    reuse.py faults CLONE COUNT     inject faults, and compare the failures of a run with reuse and of a whole run
    reuse.py scale FOLDER COUNT     check a made-up suite of COUNT tests, and one of ten times as many

CLONE is a throwaway clone, which this resets freely. It needs a `.venv` with the project, pytest and pytest-testmon.
Times are CPU seconds, with those of all child processes, so other work on the machine disturbs them little.
"""

import argparse
import ast
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from check import ENV, repository

from depone.languages.roles import role_of
from depone.policy.schema import Policy
from depone.system.git import worktree
from depone.system.git.repository import Repository
from depone.testrun.collect import packages
from depone.testrun.collect.executor import SuiteExecutor
from depone.testrun.collect.scratch import Scratch

# The project's own command may do more, such as trying each version of Python, and then no comparison would be fair.
COMMAND = "python -m pytest -q"
SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini")


@dataclass
class Cost:
    seconds: float
    megabytes: float
    output: str


def cost(folder, *command, env=os.environ):
    with tempfile.TemporaryFile("w+") as out:
        child = subprocess.Popen(command, cwd=folder, env=env, stdout=out, stderr=subprocess.DEVNULL)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        out.seek(0)
        return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, out.read())


def git(clone, *args):
    return subprocess.run(["git", *args], cwd=clone, check=True, capture_output=True, text=True).stdout


def pytest(clone, *options):
    env = os.environ | {"TESTMON_DATAFILE": str(clone / ".git/testmon")}
    return cost(clone, clone / ".venv/bin/python", "-m", "pytest", "-q", *options, env=env).seconds


def check(clone, title, base="HEAD", env=os.environ, command=COMMAND):
    options = ("--no-scan", "--format=json", f"--base={base}", f"--test-command={command}")
    done = cost(clone, sys.executable, "-m", "depone", "check", *options, env=env)
    result = json.loads(done.output)
    counts = [item["provenance"].get("reusedTests") for item in result["evidence"] if item["id"] == "tests:pass"]
    reused = counts[0]["reused"] if counts and counts[0] else 0
    print(f"  {title}: {done.seconds:.1f} s, {done.megabytes:.0f} MB, {result['verdict']}, {reused} reused", flush=True)
    return done


def forget(clone):
    git(clone, "checkout", "-q", ".")
    shutil.rmtree(clone / ".git/depone", ignore_errors=True)
    for file in clone.glob(".git/testmon*"):
        file.unlink()


def sources(clone):
    paths = git(clone, "ls-files", "*.py").split("\n")[:-1]
    files = [clone / path for path in paths if role_of(path) == "source"]
    return [file for file in files if file.with_name("__init__.py").exists()]


def nodes(clone, is_wanted):
    """Return each wanted node of the product's code, with its file."""
    modules = {file: ast.parse(file.read_bytes()) for file in sources(clone)}
    return [(file, node) for file, module in modules.items() for node in ast.walk(module) if is_wanted(node)]


def replace_node(file, node, change):
    lines = file.read_bytes().split(b"\n")
    line = lines[node.lineno - 1]
    text = change(line[node.col_offset : node.end_col_offset].decode()).encode()
    lines[node.lineno - 1] = line[: node.col_offset] + text + line[node.end_col_offset :]
    file.write_bytes(b"\n".join(lines))


def is_short_return(node):
    return isinstance(node, ast.Return) and node.value is not None and node.lineno == node.end_lineno


def edits(clone, count, dice):
    """Each edit leaves the answers as they are. It is undone before the next, so each check has one function."""
    forget(clone)
    plain = pytest(clone)
    print(f"  pytest: {plain:.1f} s; testmon's first run: {pytest(clone, '--testmon'):.1f} s", flush=True)
    checks, testmon = [], []
    for file, node in dice.sample(nodes(clone, is_short_return), 1 + count):
        git(clone, "checkout", "-q", ".")
        replace_node(file, node, lambda text: text.replace("return", "answer =", 1) + "; return answer")
        checks.append(check(clone, f"{file.name}:{node.lineno}").seconds)
        testmon.append(pytest(clone, "--testmon"))
    again = check(clone, "the same tree").seconds
    git(clone, "checkout", "-q", ".")
    replace_node(file, node, lambda _: "return None")
    broken = check(clone, "a break of that line").seconds
    git(clone, "checkout", "-q", ".")

    later = median(checks[1:])
    print(f"The first check: {checks[0] / (1.5 * plain + 4):.2f} of 1.5 runs plus 4 s")
    print(f"A later check: {later / plain:.2f} runs, and {later / (2 * median(testmon[1:])):.2f} of two testmon runs")
    print(f"The same tree: {again:.1f} s. The break: {broken / checks[-1]:.2f} times the check that passed")


def commits(clone, count, _dice):
    forget(clone)
    history = git(clone, "rev-list", "--first-parent", f"-{1 + count}", "HEAD").split()
    of_plain, of_testmon = [], []
    for commit in reversed(history):
        git(clone, "checkout", "-q", commit)
        seconds = check(clone, commit[:8], base="HEAD^").seconds
        of_plain.append(seconds / pytest(clone))
        of_testmon.append(seconds / (2 * pytest(clone, "--testmon")))
    print(f"A later check: {median(of_plain[1:]):.2f} runs, and {median(of_testmon[1:]):.2f} of two testmon runs")


def run_suite(clone, seconds, fresh):
    policy = Policy.model_validate({"schemaVersion": 1, "tests": {"timeoutSeconds": seconds, "command": COMMAND}})
    repo = Repository.find(clone)
    tree = worktree.snapshot(repo)
    suite = packages.pairs(repo, tree, tree, policy, policy)[0].new
    with closing(Scratch(repo, repo.commit("HEAD"))) as scratch:
        executor = SuiteExecutor(repo, scratch, policy, (), fresh, lambda _: None)
        return executor.run(suite, tree, None, "", main=True, is_traced=True)


def failures(run):
    return {case.key for case in run.cases if case.outcome == "failed"}


def inject(clone, dice):
    """Put one fault into the code, the data or the settings, and return where."""
    if dice.random() < 0.1:
        paths = git(clone, "ls-files").split("\n")[:-1]
        data = [path for path in paths if role_of(path) == "test" and not path.endswith(".py")]
        file = clone / dice.choice([*data, *(name for name in SETTINGS if name in paths)])
        file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
        return file.name
    kind, wrong = dice.choice([(ast.Return, "return None"), (ast.Compare, "(not ({}))"), (ast.BinOp, "(({}) * 2)")])
    file, node = dice.choice(nodes(clone, lambda node: isinstance(node, kind) and node.lineno == node.end_lineno))
    replace_node(file, node, wrong.format)
    return f"{file.name}:{node.lineno}"


def faults(clone, count, dice):
    forget(clone)
    # Some faults make a test hang, and each of those costs this much.
    seconds = 10 + int(4 * pytest(clone))
    known = failures(run_suite(clone, seconds, fresh=False))
    with_reuse = noticed = missed = 0
    for _ in range(count):
        place = inject(clone, dice)
        run = run_suite(clone, seconds, fresh=False)
        # A run that has left nothing out is a whole run.
        whole = run_suite(clone, seconds, fresh=True) if run.reused_tests else run
        git(clone, "checkout", "-q", ".")
        hidden = failures(whole) - failures(run)
        with_reuse += bool(run.reused_tests)
        noticed += bool(failures(whole) - known or whole.problem)
        missed += bool(hidden or (whole.problem and not run.problem))
        reused = run.reused_tests.reused if run.reused_tests else 0
        print(f"  {place}: {reused} reused, {len(failures(whole) - known)} fail, missed: {sorted(hidden)}", flush=True)
    print(f"{count} faults: {noticed} fail a whole run, {with_reuse} had reuse, and reuse missed {missed}")
    sys.exit(1 if missed else 0)


def scale(folder, count, _dice):
    results = []
    for tests in (count, 10 * count):
        files = {}
        for number in range(tests // 100):
            files[f"part{number}.py"] = "".join(f"def f{n}():\n    return {n}\n" for n in range(100))
            cases = "".join(f"    def test_{n}(self):\n        assert part.f{n}() == {n}\n" for n in range(100))
            head = f"import unittest\nimport part{number} as part\nclass Part(unittest.TestCase):\n"
            files[f"test_part{number}.py"] = head + cases
        clone = repository(folder / str(tests), files)
        for title, text in (("first", "return 0 + 7\n"), ("later", "return 1 + 6\n")):
            (clone / "part0.py").write_text(files["part0.py"].replace("return 7\n", text))
            results.append(check(clone, f"{tests} tests, {title}", env=ENV, command="python -m unittest"))
    for title, small, large in zip(("first", "later"), results[:2], results[2:], strict=True):
        times = f"{large.seconds / small.seconds:.1f} times the time"
        print(f"The {title} check: {times}, and {large.megabytes / small.megabytes:.1f} times the memory")


def main():
    kinds = {"edits": edits, "commits": commits, "faults": faults, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("folder", type=Path)
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    kinds[arguments.kind](arguments.folder.resolve(), arguments.count, random.Random(arguments.seed))


if __name__ == "__main__":
    main()
