"""How many real regressions the comparison of behaviour catches at the commit that brought them.

    regressions.py WORK --prepare     clone the projects into WORK, and find their regressions
    regressions.py WORK               check the commits that brought them, in the tuned projects
    regressions.py WORK --set unseen  the same for the projects that are set aside
    regressions.py WORK --summary     print the table

`corpus/mining.py` says how a regression is found.

A catch is a reported call whose answer the fix changes again. The call is evaluated here, without Depone's search.
One that cannot be written as code is never a catch.
"""

import argparse
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
from pathlib import Path

from corpus import mining, projects, store, suite
from corpus.clone import Clone

LOADER = Path(__file__).parent.parent / "src/depone/languages/javascript/probes/depone_loading.cjs"
PYTHON_EVALUATOR = """
import collections, datetime, decimal, fractions, importlib, io, json, pathlib, re, sys
def shown(value, depth=0):
    if hasattr(value, "__next__") or type(value) in (list, tuple):
        return [shown(item, depth + 1) for item, _ in zip(value, range(200))]
    if hasattr(value, "__dict__") and depth < 4 and not callable(value):
        return repr(value), {name: shown(field, depth + 1) for name, field in vars(value).items()}
    return repr(value)
for path, call in json.loads(sys.argv[1]):
    print("THE ANSWER")
    try:
        name = path.removeprefix("src/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        module = importlib.import_module(name)
        names = {}
        package = [one for key, one in sorted(sys.modules.items()) if key.split(".")[0] == name.split(".")[0]]
        for one in (collections, decimal, fractions, io, pathlib, re, *package, module, datetime):
            names |= vars(one)
        print(shown(eval(call, names)))
    except (Exception, SystemExit) as error:
        print("raises", type(error).__name__, error)
"""
NODE_EVALUATOR = """
const [loader, calls] = process.argv.slice(1);
(async () => {
  for (const [path, call] of JSON.parse(calls)) {
    console.log("THE ANSWER");
    try {
      const loaded = await require(loader).load(require("path").resolve(path));
      const names = { ...loaded.default, [loaded.default?.name]: loaded.default, ...loaded };
      console.dir(await new Function("names", `with (names) return ${call}`)(names), { depth: 9 });
    } catch (error) {
      console.log("raises", error.name, error.message);
    }
  }
})();
"""


def answers(clone, commit, findings):
    """Return what each finding's call gives at a commit, or None where it cannot be made."""
    if not findings:
        return []
    words = ["node", "-e", NODE_EVALUATOR, str(LOADER)]
    if clone.project.runner == "pytest":
        words = ["env", "PYTHONHASHSEED=0", "python", "-B", "-c", PYTHON_EVALUATOR]
    calls = json.dumps([[finding["path"], finding["message"]] for finding in findings])
    with clone.holding(commit):
        _, output = suite.run(clone, shlex.join(["timeout", "60", *words, calls]))
    found = re.sub(r"0x[0-9a-f]+", "", output).split("THE ANSWER")[1:]
    # A call that names what is not there says nothing about the fix.
    found = [None if re.search(r"raises (Name|Reference|Syntax|ModuleNotFound)Error", one) else one for one in found]
    return found + [None] * (len(findings) - len(found))


def assess(clone, commit, *flags):
    """Return Depone's result for a commit, and the seconds of CPU that it took."""
    command = [sys.executable, "-m", "depone", "check", "--base", f"{commit}^", "--no-scan", "--fresh", *flags]
    with clone.holding(commit):
        before = os.times()
        done = subprocess.run([*command, "--format", "json"], cwd=clone.root, capture_output=True, check=True)
        after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return json.loads(done.stdout), round(seconds, 1)


def check(clone, case, is_timed):
    """Return a case with what Depone reported, and whether the fix changes the answer of a reported call."""
    result, seconds = assess(clone, case["commit"])
    findings = [finding for finding in result["findings"] if finding["rule"].startswith("behaviour.")]
    before, after = (answers(clone, commit, findings) for commit in (f"{case['fix']}^", case["fix"]))
    examples = []
    for finding, *pair in zip(findings, before, after, strict=True):
        example = {name: finding[name] for name in ("rule", "message", "before", "after")}
        examples.append(example | {"catch": None not in pair and pair[0] != pair[1]})
    evidence = {item["id"]: [item["state"], item["reason"], *item["limitations"]] for item in result["evidence"]}
    row = case | {"verdict": result["verdict"], "evidence": evidence, "examples": examples, "seconds": seconds}
    if is_timed:
        row["addedSeconds"] = round(seconds - assess(clone, case["commit"], "--no-behaviour")[1], 1)
    return row


def print_summary(results):
    print("| Set | Projects | Regressions | Caught | As unexplained | Called `ready` | Added seconds of CPU, median |")
    print("|---|---|---|---|---|---|---|")
    for name in projects.SETS:
        rows = [row for row in results if row["set"] == name]
        if not rows:
            continue
        catches = [{example["rule"] for example in row["examples"] if example["catch"]} for row in rows]
        added = [row["addedSeconds"] for row in rows if "addedSeconds" in row]
        figures = [
            len({row["project"] for row in rows}),
            len(rows),
            sum(map(bool, catches)),
            sum("behaviour.unexplained" in rules for rules in catches),
            sum(row["verdict"] == "ready" for row in rows),
            statistics.median(added) if added else "",
        ]
        print("|", " | ".join(map(str, [name, *figures])), "|")


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path, metavar="WORK", help="The folder for clones, cases and results.")
    parser.add_argument("--prepare", action="store_true")
    parser.add_argument("--summary", action="store_true")
    parser.add_argument("--timed", action="store_true", help="Also check each commit without the comparison.")
    parser.add_argument("--set", choices=projects.SETS, default="tuned")
    parser.add_argument("--project", action="append", metavar="NAME", help="Only this project. Repeat for more.")
    parser.add_argument("--case", action="append", metavar="ID", help="Only this regression. Repeat for more.")
    parser.add_argument("--fixes", type=int, default=25, help="How many of a project's fixes to look into.")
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
            is_wanted = case["project"] == project.name and case["id"] in (options.case or [case["id"]])
            if is_wanted and case["id"] not in store.read(results_file):
                store.append(results_file, check(clone, case, options.timed))


if __name__ == "__main__":
    main()
