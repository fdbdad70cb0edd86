"""How many real regressions the comparison of behaviour catches at the commit that brought them.

    regressions.py WORK --prepare     clone the history benchmark's projects into WORK, and find their regressions
    regressions.py WORK               check the commits that brought them, in the tuned projects
    regressions.py WORK --set unseen  the same for the projects that are set aside
    regressions.py WORK --summary     print the table

A regression is found from its fix. Git's blame of the lines that the fix edits names a suspect. The suspect counts if
its own suite passes, and one of the fix's new tests passes just before it and fails with it.

A catch is a reported call whose answer the fix changes again. The call is evaluated here, without Depone's search.
One that cannot be written as code is never a catch.
"""

import argparse
import json
import re
import shlex
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from corpus import projects, store, suite
from corpus.clone import Clone

FIX = re.compile(r"\b(fix|regress|revert|restore)", re.I)
HUNK = re.compile(r"(?m)^@@ -(\d+)(?:,(\d+))? ")
MOST_SUSPECTS = 2
LOADER = Path(__file__).parent.parent / "src/depone/languages/javascript/probes/depone_loading.cjs"
PYTHON_EVALUATOR = """
import datetime, decimal, fractions, importlib, sys
path, call = sys.argv[1:]
module = importlib.import_module(path.removeprefix("src/").removesuffix(".py").replace("/", "."))
names = {**vars(datetime), **vars(decimal), **vars(fractions)}
names |= {name: value for name, value in vars(module).items() if name not in ("datetime", "time")}
try:
    result = eval(call, names)
    print(list(result) if hasattr(result, "__next__") else getattr(result, "__dict__", None) or repr(result))
except Exception as error:
    print("raises", type(error).__name__)
"""
NODE_EVALUATOR = """
const [loader, path, call] = process.argv.slice(1);
require(loader).load(require("path").resolve(path)).then(async (loaded) => {
  const names = { ...loaded.default, [loaded.default?.name]: loaded.default, ...loaded };
  try {
    console.dir(await new Function("names", `with (names) return ${call}`)(names), { depth: 9 });
  } catch (error) {
    console.log("raises", error.name);
  }
});
"""


def suspects(clone, fix):
    """Return the commits that last touched the source lines which a fix edits, the most often blamed first."""
    blamed = Counter()
    for path in filter(projects.is_source, clone.changed_files(f"{fix}^", fix)):
        if not clone.read(f"{fix}^", path):
            continue
        for start, length in HUNK.findall(clone.git("diff", "-U0", f"{fix}^", fix, "--", path)):
            lines = f"{max(1, int(start))},+{max(1, int(length or 1))}"
            blame = clone.git("blame", "-w", "-l", "-s", "-L", lines, f"{fix}^", "--", path)
            # The first commit of all is marked with a caret, and has no parent to compare with.
            blamed.update(line.split()[0] for line in blame.splitlines() if not line.startswith("^"))
    return [commit for commit, _ in blamed.most_common(MOST_SUSPECTS)]


def failing(clone, commit, fix):
    """Return the names of the fix's tests that fail on a commit's code, or None if they do not even load."""
    tests = [path for path in clone.changed_files(f"{fix}^", fix) if projects.is_test(path) and clone.read(fix, path)]
    with clone.holding(commit):
        clone.git("checkout", "--quiet", fix, "--", *tests)
        names = {failure.name for failure in suite.failures(clone)}
        return names if names or suite.is_green(clone) else None


def regressions(clone, most_commits):
    """Yield each commit that passed its tests and broke something, with the fix."""
    log = clone.git("log", "--no-merges", f"-{most_commits}", "--min-parents=1", "--format=%H %s", clone.project.commit)
    for fix, _, subject in (line.partition(" ") for line in log.splitlines()):
        changed = clone.changed_files(f"{fix}^", fix) if FIX.search(subject) else []
        if not any(projects.is_test(path) and clone.read(fix, path) for path in changed):
            continue
        commits = suspects(clone, fix)
        mended = failing(clone, f"{fix}^", fix) if commits else None
        for commit in commits if mended else ():
            before = failing(clone, f"{commit}^", fix)
            if before is None or not mended - before or not (mended - before) & (failing(clone, commit, fix) or set()):
                continue
            with clone.holding(commit):
                is_green = suite.is_green(clone)
            if is_green:
                project = clone.project
                identity = {"id": f"{project.name}-{commit[:10]}", "project": project.name, "set": project.set}
                yield identity | {"commit": commit, "fix": fix}
                break


def answer(clone, commit, finding):
    """Return what a finding's call gives at a commit."""
    words = ["node", "-e", NODE_EVALUATOR, str(LOADER)]
    if finding["path"].endswith(".py"):
        words = ["env", "PYTHONHASHSEED=0", "python", "-B", "-c", PYTHON_EVALUATOR]
    with clone.holding(commit):
        has_run, output = suite.run(clone, shlex.join(["timeout", "30", *words, finding["path"], finding["message"]]))
    # A call that names what is not there says nothing about the fix.
    is_unknown = not has_run or re.search(r"raises (Name|Reference|Syntax)Error", output)
    return None if is_unknown else re.sub(r"0x[0-9a-f]+", "", output)


def check(clone, case):
    """Return a case with what Depone reported, and whether the fix changes the answer of a reported call."""
    command = [sys.executable, "-m", "depone", "check", "--base", f"{case['commit']}^", "--no-scan", "--fresh"]
    seconds = []
    with clone.holding(case["commit"]):
        for flags in (["--no-behaviour"], []):
            started = time.monotonic()
            done = subprocess.run(
                [*command, *flags, "--format", "json"], cwd=clone.root, capture_output=True, check=True
            )
            seconds.append(time.monotonic() - started)
    result = json.loads(done.stdout)
    examples = []
    for finding in result["findings"]:
        if finding["rule"].startswith("behaviour."):
            answers = [answer(clone, commit, finding) for commit in (f"{case['fix']}^", case["fix"])]
            is_catch = None not in answers and answers[0] != answers[1]
            examples.append(
                {name: finding[name] for name in ("rule", "message", "before", "after")} | {"catch": is_catch}
            )
    reasons = [item["reason"] for item in result["evidence"] if item["id"] == "behaviour:changes"]
    added = round(seconds[1] - seconds[0], 1)
    return case | {"verdict": result["verdict"], "reasons": reasons, "examples": examples, "addedSeconds": added}


def print_summary(results):
    print(
        "| Set | Projects | Regressions | Caught | Called `ready` | Added seconds, median |\n|---|---|---|---|---|---|"
    )
    for name in projects.SETS:
        rows = [row for row in results if row["set"] == name]
        if rows:
            caught = sum(any(example["catch"] for example in row["examples"]) for row in rows)
            ready = sum(row["verdict"] == "ready" for row in rows)
            added = statistics.median(row["addedSeconds"] for row in rows)
            print(f"| {name} | {len({row['project'] for row in rows})} | {len(rows)} | {caught} | {ready} | {added} |")


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path, metavar="WORK", help="The folder for clones, cases and results.")
    parser.add_argument("--prepare", action="store_true")
    parser.add_argument("--summary", action="store_true")
    parser.add_argument("--set", choices=projects.SETS, default="tuned")
    parser.add_argument("--project", action="append", metavar="NAME", help="Only this project. Repeat for more.")
    parser.add_argument("--commits", type=int, default=400, help="How many of the newest commits to search for fixes.")
    parser.add_argument("--mirror", type=Path, help="Clone from MIRROR/SET/PROJECT instead of from GitHub.")
    return parser.parse_args()


def main():
    options = parse_arguments()
    cases_file = options.work / "regressions.jsonl"
    results_file = options.work / "regression-results.jsonl"
    if options.summary:
        print_summary(store.read(results_file).values())
        return
    for project in projects.load():
        is_chosen = project.set == options.set and project.name in (options.project or [project.name])
        if not is_chosen or project.runner == "go":
            continue
        clone = Clone(project, options.work.resolve() / "clones" / project.name)
        if options.prepare:
            mirrored = options.mirror and options.mirror / project.set / project.name
            clone.create(mirrored or f"https://github.com/{project.github}")
            for case in regressions(clone, options.commits):
                store.append(cases_file, case)
            continue
        for case in store.read(cases_file).values():
            if case["project"] == project.name and case["id"] not in store.read(results_file):
                store.append(results_file, check(clone, case))


if __name__ == "__main__":
    main()
