"""The share of mutants that Depone's suite kills, from a random sample. Exits 1 under 85%.

Usage, after `make coverage`: mutants.py SAMPLE SEED FOLDER…

The mutants are those of `depone verify mutants`, which would take days for them all. Each meets the tests that reach
its line, the quickest first, for as long as they are worth SECONDS. A kill counts if its test passes unmutated.
So the share is a lower bound.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from coverage import CoverageData

from depone.deep.collect.edits import behaviour
from depone.deep.collect.mutating import of_lines

ROOT = Path(__file__).parent.parent.resolve()
SECONDS = 150


def timings():
    """Of the tests that passed, under coverage."""
    cases = ElementTree.parse(ROOT / "build/coverage/junit.xml").iter("testcase")
    return {
        f"{case.get('classname').replace('.', '/')}.py::{case.get('name')}": float(case.get("time"))
        for case in cases
        if len(case) == 0
    }


def reaching(data, path, line):
    """A line that runs on import stands for its whole file."""
    by_line = data.contexts_by_lineno(str(ROOT / path))
    contexts = by_line.get(line) or by_line.get(max((at for at in by_line if at < line), default=0), ())
    if "" in contexts:
        contexts = {context for found in by_line.values() if "" not in found for context in found}
    return {context.removesuffix(" (call)").removesuffix(" (setup)") for context in contexts}


def fate(edit, tests, seconds):
    chosen, spent = [], 0
    for test in sorted(tests & seconds.keys(), key=seconds.get):
        if (spent := spent + seconds[test]) <= SECONDS:
            chosen.append(test)
    if not chosen:
        return "uncovered"
    try:
        status, failed = tried(edit, chosen)
    except subprocess.TimeoutExpired:
        return "timed out"
    if status == 0:
        return "survived"
    return "killed" if passes_unmutated(failed or chosen[0]) else "void"


@cache
def passes_unmutated(test):
    return tried(None, [test])[0] == 0


def tried(edit, tests):
    """pytest's exit status on a copy of the package, and the test that failed."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "src", Path(folder, "src"))
        if edit:
            file = Path(folder, edit.mutant.path)
            file.write_text(edit.applied(file.read_text()))
            shutil.rmtree(file.parent / "__pycache__", ignore_errors=True)
        command = [sys.executable, "-m", "pytest", "-xq", "-p", "no:cacheprovider", f"--basetemp={folder}/t", *tests]
        env = os.environ | {"PYTHONPATH": f"{folder}/src"}
        done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=2 * SECONDS)
    if "ERROR: not found" in done.stderr and "error" not in done.stdout:  # No fault of the mutant's.
        return 0, None
    failed = (test for test in tests if f"FAILED {test}" in done.stdout or f"ERROR {test}" in done.stdout)
    return done.returncode, max(failed, key=len, default=None)


def main(size, seed, *folders):
    (data := CoverageData(ROOT / "build/coverage/data")).read()
    paths = sorted(str(path.relative_to(ROOT)) for folder in folders for path in (ROOT / folder).rglob("*.py"))
    texts = {path: (ROOT / path).read_text() for path in paths}
    edits = [edit for path, text in texts.items() for edit in of_lines(path, text, range(1, text.count("\n") + 1))]
    random.Random(seed).shuffle(edits)
    sound = (edit for edit in edits if behaviour(edit.applied(texts[edit.mutant.path])))
    sample = [
        (edit, reaching(data, edit.mutant.path, edit.mutant.line))
        for _, edit in zip(range(int(size)), sound, strict=False)
    ]
    seconds, tally = timings(), Counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for (edit, _), found in zip(sample, pool.map(lambda one: fate(*one, seconds), sample), strict=True):
            tally[found] += 1
            print(f"{found}: {edit.mutant.path}:{edit.mutant.line}: {edit.mutant.after}", flush=True)
    print(f"{len(sample)} of {len(edits):,} mutants: {dict(tally)}")
    return tally["killed"] >= 0.85 * len(sample)


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
