"""Measures `check --deep` on real fixes, and exits 1 if a target is missed.

    python benchmarks/deep.py [--mutmut PYTHON] CLONE@COMMIT...   against mutmut, in CPU seconds, and for wrong results
    python benchmarks/deep.py --cores FILE CLONE@COMMIT           `verify mutants FILE` on two cores against one

Each clone needs a .venv in which its tests pass, and is left on that commit. PYTHON has mutmut installed, and is this
one by default. --cores goes by the clock, so it needs a machine that does nothing else.
"""

import argparse
import ast
import json
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from depone.deep.collect import mutating

# The `depone` command, which also prints the CPU seconds that the coverage and the mutants took.
WITH_A_STOPWATCH = """
import os
from depone import cli
from depone.deep.collect import measure

def of_change(*arguments, original=measure.of_change):
    before = sum(os.times()[:4])
    depth = original(*arguments)
    print("stopwatch", sum(os.times()[:4]) - before, flush=True)
    return depth

measure.of_change = of_change
cli.main()
"""


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command: list, cwd: Path, **options) -> tuple[float, subprocess.CompletedProcess]:
    """Return the CPU seconds of a command and of all that it waited for, and how it ended."""
    before = cpu_seconds()
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)
    return cpu_seconds() - before, done


def check(clone: Path, *more_flags: str) -> tuple[float, float, dict]:
    """Return the CPU seconds of a deep check, those of its coverage and mutants alone, and what it measured."""
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "snapshot.json")
        flags = ["--deep", "--fresh", "--no-scan", "--budget=900", "--base=HEAD~1", f"--save-snapshot={saved}"]
        seconds, done = timed([sys.executable, "-c", WITH_A_STOPWATCH, "check", *flags, *more_flags], clone, check=True)
        of_mutants = float(re.search(r"^stopwatch (.+)", done.stdout, re.MULTILINE)[1])
        return seconds, of_mutants, json.loads(saved.read_bytes())["snapshot"]["depth"]


def whole_file(clone: Path, path: str, cores: set[int]) -> tuple[float, float, int]:
    """Return the seconds of `verify mutants`, those from its first mutant on, and the number of mutants."""
    from depone.deep.commands.mutants import MutantsRequest, mutants

    # The commands that it starts inherit this.
    os.sched_setaffinity(0, cores)
    steps = {}
    started = time.monotonic()
    request = MutantsRequest(path=clone, under=(Path(path),))
    result = mutants(request, lambda step: steps.setdefault(step.split()[0], time.monotonic()), print)
    ended = time.monotonic()
    return ended - started, ended - steps["Running"], sum(result.evidence[0].counts.values())


def copy_of(clone: Path, folder: str) -> tuple[Path, dict]:
    copy = Path(shutil.copytree(clone, Path(folder, "copy"), ignore=shutil.ignore_patterns(".venv", "__pycache__")))
    return copy, os.environ | {
        "PYTHONPATH": os.pathsep.join([str(copy / "src"), str(copy)]),
        "PYTHONDONTWRITEBYTECODE": "1",
    }


def wrong_results(clone: Path, mutants: list[dict]) -> int:
    """How many kills and survivals a plain run of the whole suite contradicts."""
    wrong = 0
    with tempfile.TemporaryDirectory() as folder:
        copy, env = copy_of(clone, folder)
        for mutant in (m for m in mutants if m["fate"] in ("killed", "survived", "uncovered")):
            file, source = copy / mutant["path"], (clone / mutant["path"]).read_text()
            edits = mutating.of_lines(mutant["path"], source, {mutant["line"]})
            file.write_text(next(edit for edit in edits if edit.mutant.after == mutant["after"]).applied(source))
            _, done = timed([clone / ".venv/bin/python", "-m", "pytest", "-xq"], copy, env=env)
            wrong += (done.returncode != 0) != (mutant["fate"] == "killed")
            file.write_text(source)
    return wrong


def mutmut(python: str, clone: Path, coverage: list[dict]) -> tuple[float, int]:
    """The time that it takes on the changed functions, and the mutants that it ran."""
    names = []
    for file in coverage:
        module = file["path"].removeprefix("src/").removesuffix(".py").replace("/", ".")
        for node in ast.walk(ast.parse((clone / file["path"]).read_text())):
            lines = (*file["covered"], *file["uncovered"])
            if isinstance(node, ast.FunctionDef) and any(node.lineno <= line <= node.end_lineno for line in lines):
                names.append(f"{module}.x*{node.name}__mutmut_*")
    with tempfile.TemporaryDirectory() as folder:
        copy, _ = copy_of(clone, folder)
        only = "\n  ".join(file["path"] for file in coverage)
        with (copy / "setup.cfg").open("a") as settings:
            settings.write(f"\n[mutmut]\nsource_paths={coverage[0]['path'].split('/')[0]}\nonly_mutate={only}\n")
        packages = next((clone / ".venv").glob("lib/*/site-packages"))
        env = os.environ | {"PYTHONPATH": str(packages)}
        seconds, done = timed([python, "-m", "mutmut", "run", *names], copy, env=env)
        if done.returncode:
            print((done.stdout + done.stderr)[-1500:], file=sys.stderr)
        codes = [json.loads(meta.read_bytes())["exit_code_by_key"] for meta in copy.glob("mutants/**/*.meta")]
        return seconds, sum(code is not None for found in codes for code in found.values())


def against_mutmut(python: str, clone: Path) -> bool:
    seconds, of_mutants, depth = check(clone)
    fates = [mutant["fate"] for mutant in depth["mutants"]]
    print(f"  check --deep: {seconds:.1f} s, of which coverage and mutants are {of_mutants:.1f} s", flush=True)
    without_behaviour, _, _ = check(clone, "--no-behaviour")
    print(f"  with --no-behaviour: {without_behaviour:.1f} s", flush=True)
    if not fates:
        print(f"  no mutants: {depth['mutantGaps']}")
        return False
    wrong = wrong_results(clone, depth["mutants"])
    print(f"  {len(fates)} mutants {dict(Counter(fates))}, {wrong} wrong (target: none)", flush=True)
    theirs, their_count = mutmut(python, clone, depth["coverage"])
    if not their_count:
        print("  mutmut ran no mutant, so there is no comparison")
        return False
    print(f"  mutmut: {theirs:.1f} s for {their_count} mutants, {theirs / seconds:.1f} times as long (target: 3),")
    print(f"  and {theirs / of_mutants:.1f} times as long as the coverage and mutants", flush=True)
    return wrong == 0 and theirs / seconds >= 3


def two_cores_against_one(clone: Path, path: str) -> bool:
    two = set(sorted(os.sched_getaffinity(0))[:2])
    whole, of_mutants, count = whole_file(clone, path, two)
    whole_alone, of_mutants_alone, _ = whole_file(clone, path, {min(two)})
    os.sched_setaffinity(0, two)
    gain = of_mutants_alone / of_mutants
    print(f"  {count} mutants: {of_mutants_alone:.1f} s on one core and {of_mutants:.1f} s on two,", end=" ")
    print(f"{gain:.2f} times (target: 1.6); the whole command {whole_alone / whole:.2f} times")
    return gain >= 1.6


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("fixes", nargs="+")
    parser.add_argument("--mutmut", default=sys.executable)
    parser.add_argument("--cores")
    arguments = parser.parse_args()
    met = []
    for fix in arguments.fixes:
        folder, _, commit = fix.rpartition("@")
        clone = Path(folder).resolve()
        subprocess.run(["git", "checkout", "-q", "--detach", commit], cwd=clone, check=True)
        print(clone.name, commit, flush=True)
        if arguments.cores:
            met.append(two_cores_against_one(clone, arguments.cores))
        else:
            met.append(against_mutmut(arguments.mutmut, clone))
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
