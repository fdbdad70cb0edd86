"""Measures `check --deep` on real fixes: python benchmarks/deep.py [--whole-file] CLONE@COMMIT ...

Each clone needs a .venv in which its tests pass, and is left on that commit. mutmut must be installed beside Depone.
--whole-file also times `verify mutants` on the first changed file. It exits 1 if a target is missed.
"""

import ast
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from depone.deep.collect import mutating


def timed(command: list, cwd: Path, **options) -> tuple[float, subprocess.CompletedProcess]:
    started = time.monotonic()
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)
    return time.monotonic() - started, done


def deep(clone: Path, cores: set[int]) -> tuple[float, dict]:
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "snapshot.json")
        flags = ["--deep", "--fresh", "--no-scan", "--budget=900", "--base=HEAD~1", f"--save-snapshot={saved}"]
        command = [sys.executable, "-m", "depone", "check", *flags]
        seconds, _ = timed(command, clone, check=True, preexec_fn=lambda: os.sched_setaffinity(0, cores))
        return seconds, json.loads(saved.read_bytes())["snapshot"]["depth"]


def whole_file(clone: Path, path: str, cores: set[int]) -> float:
    command = [sys.executable, "-m", "depone", "verify", "mutants", path]
    return timed(command, clone, preexec_fn=lambda: os.sched_setaffinity(0, cores))[0]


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
            _, done = timed([clone / ".venv/bin/python", "-m", "pytest", "-q"], copy, env=env)
            wrong += (done.returncode != 0) != (mutant["fate"] == "killed")
            file.write_text(source)
    return wrong


def mutmut(clone: Path, coverage: list[dict]) -> tuple[float, int]:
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
        seconds, _ = timed(
            [sys.executable, "-m", "mutmut", "run", *names], copy, env=os.environ | {"PYTHONPATH": str(packages)}
        )
        codes = [json.loads(meta.read_bytes())["exit_code_by_key"] for meta in copy.glob("mutants/**/*.meta")]
        return seconds, sum(code is not None for found in codes for code in found.values())


def main() -> None:
    met = []
    two = set(sorted(os.sched_getaffinity(0))[:2])
    for given in [word for word in sys.argv[1:] if word != "--whole-file"] or sys.exit(__doc__):
        folder, _, commit = given.rpartition("@")
        clone = Path(folder).resolve()
        subprocess.run(["git", "checkout", "-q", "--detach", commit], cwd=clone, check=True)
        (seconds, depth), (alone, _) = deep(clone, two), deep(clone, {min(two)})
        theirs, their_count = mutmut(clone, depth["coverage"])
        wrong, fates = wrong_results(clone, depth["mutants"]), [mutant["fate"] for mutant in depth["mutants"]]
        met += [bool(their_count and fates) and theirs / seconds >= 5, wrong == 0, alone / seconds >= 1.6]
        against = f"mutmut {their_count}, {theirs / seconds:.1f} times sooner (at least 5)"
        print(
            f"{clone.name} {commit}: {len(fates)} mutants ({fates.count('survived')} survived);",
            f"{against if their_count else 'mutmut ran none, so there is no comparison'}; {wrong} wrong (none);",
            f"two cores {alone / seconds:.2f} times one (at least 1.6); {seconds:.0f} s",
            flush=True,
        )
        if "--whole-file" in sys.argv:
            path = depth["coverage"][0]["path"]
            gain = whole_file(clone, path, {min(two)}) / whole_file(clone, path, two)
            met.append(gain >= 1.6)
            print(f"  verify mutants {path}: two cores {gain:.2f} times one (at least 1.6)", flush=True)
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
