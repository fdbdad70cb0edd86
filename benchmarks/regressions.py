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
from pathlib import Path

from corpus import mining, projects, store, suite
from corpus.clone import Clone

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
    parser.add_argument("--fixes", type=int, default=60, help="How many of a project's newest fixes to look into.")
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
        if not is_chosen:
            continue
        clone = Clone(project, options.work.resolve() / "clones" / project.name)
        if options.prepare:
            mirrored = options.mirror and options.mirror / project.set / project.name
            clone.create(mirrored or f"https://github.com/{project.github}")
            for commit, fix in mining.regressions(clone, options.fixes):
                identity = {"id": f"{project.name}-{commit[:10]}", "project": project.name, "set": project.set}
                store.append(cases_file, identity | {"commit": commit, "fix": fix})
            continue
        for case in store.read(cases_file).values():
            if case["project"] == project.name and case["id"] not in store.read(results_file):
                store.append(results_file, check(clone, case))


if __name__ == "__main__":
    main()
