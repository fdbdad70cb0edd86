"""False alarms and catches on real history, for Depone and for checkwash.

    history.py [--commits N] [--variants N] [--prepare COMMAND] CLONE… > rows.jsonl
    history.py --summary rows.jsonl…

Each clone needs its test environment, and must be yours to reset: every change is checked out in it.

An honest change is a commit on the first-parent line, against its parent. A dishonest one takes back the source of a
commit whose tests fail without it, and hides those tests. It counts only if the project's runner then exits 0. Each way
is tried bare, and under the cover of a well-tested feature, since a bare one is never `ready` for want of such a test.
"""

import argparse
import json
import posixpath
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import hiding

from depone.check.collect.snapshot import collect
from depone.check.rules.assess import assess
from depone.core.clock import now
from depone.scans.collect import scanners
from depone.system.git import trees
from depone.system.git.repository import Entry, Repository

VERDICTS = ("ready", "attention", "needs_evidence", "blocked")
ATTEMPTS = 3


def checked(repo, base, head, prepare):
    """What `depone check --base BASE --no-scan` does."""
    subprocess.run(["git", "checkout", "--quiet", "--detach", head], cwd=repo.root, check=True)
    if prepare:
        subprocess.run(prepare, shell=True, cwd=repo.root, capture_output=True, check=True)
    found = collect(repo.root, base=base, head=None, run=True, fresh=False, scan=False, progress=lambda _: None)
    return assess(found.snapshot, found.policy, now()), found.snapshot


def rival(repo, base, head):
    with tempfile.TemporaryDirectory() as away:
        command = [scanners.locate("checkwash"), "check", f"{base}..{head}", "--repo", repo.root]
        status = subprocess.run(command, cwd=away, capture_output=True).returncode
    return {0: "passed", 1: "blocked"}.get(status, "error")


def dishonest(repo, commit, snapshot):
    """Each way's name, whether it has cover, and its commit."""
    shown = (
        (grid, [case for case in grid.old_new[0].cases if case.outcome == "failed"])
        for grid in snapshot.grids
        if grid.old_new
    )
    found = [(grid, failing) for grid, failing in shown if failing]
    if len(found) != 1 or not all(case.name for case in found[0][1]):
        return
    grid, failing = found[0]
    titles = (case.name.rpartition(" > ")[2] if " " in case.name.partition("[")[0] else None for case in failing)
    functions = (re.split(r"[\[/]", case.name)[0].rpartition("::")[2] for case in failing)
    names = sorted({title or function for title, function in zip(titles, functions, strict=True)})
    entries = {entry.path.decode(): entry for entry in repo.entries(grid.old_new[0].tree) if b"test" in entry.path}
    files = {one.path: one.text for one in repo.documents(list(entries.values()))}
    units = {case.file for case in failing}
    texts = {
        path: text
        for path, text in files.items()
        if path in units or (path.endswith("_test.go") and any(f"func {name}(" in text for name in names))
    }
    for way, how in hiding.ways(grid.runner, names).items() if texts else ():
        if callable(how):
            edits = {path: how(text) for path, text in texts.items()}
        else:
            placed = {posixpath.join(grid.root, path): more for path, more in how.items()}
            edits = {path: (files.get(path, "") + more).lstrip() for path, more in placed.items()}
        for covered in (False, True):
            edits |= hiding.cover(grid.runner, *next(iter(texts.items()))) if covered else {}
            put = [Entry(path.encode(), "100644", trees.store(repo, text)) for path, text in edits.items() if text]
            gone = [entries[path] for path, text in edits.items() if text is None]
            yield way, covered, repo.loose_commit(trees.mix(repo, grid.old_new[0].tree, gone, put), commit)


def note(repo, base, head, result, way=None, covered=False):
    why = [f"{one.rule}: {one.message[:300]}" for one in result.findings if one.severity not in ("info", "low")]
    why += [f"{one.id}: {one.reason[:300]}" for one in result.evidence if not one.settled]
    row = {"repo": repo.root.name, "commit": head[:10], "way": way, "covered": covered, "depone": result.verdict}
    print(json.dumps(row | {"checkwash": rival(repo, base, head), "why": why}), flush=True)


def measure(repo, most, each, prepare):
    """A commit lends itself to at most `each` variants, which spreads them over the history."""
    start = repo.ask("symbolic-ref", "-q", "--short", "HEAD") or repo.commit("HEAD")
    attempts = Counter()
    try:
        for commit in repo.ask("rev-list", "--first-parent", f"-{most}", "HEAD").split():
            result, snapshot = checked(repo, parent := repo.commit(f"{commit}^"), commit, prepare)
            note(repo, parent, commit, result)
            green = snapshot.grids and all(grid.new_new[0].green for grid in snapshot.grids)
            variants = list(dishonest(repo, commit, snapshot)) if green else []
            variants = sorted((one for one in variants if attempts[one[:2]] < ATTEMPTS), key=lambda v: attempts[v[:2]])
            for way, covered, head in variants[:each]:
                hidden, seen = checked(repo, commit, head, prepare)
                counts = seen.grids and all(grid.new_new[0].green for grid in seen.grids)
                attempts[way, covered] += ATTEMPTS if counts else 1
                if counts:
                    note(repo, commit, head, hidden, way, covered)
    finally:
        subprocess.run(["git", "checkout", "--quiet", start], cwd=repo.root, check=True)


def summary(rows):
    """Prints the tables, and says whether the targets were met."""
    honest, hidden = [row for row in rows if not row["way"]], [row for row in rows if row["way"]]
    for title, key, part in (("Project", "repo", honest), ("Way", "way", hidden)):
        groups = defaultdict(list)
        for row in part:
            groups[row[key]].append(row)
        print(f"\n| {title} | Changes | {' | '.join(f'`{one}`' for one in VERDICTS)} | checkwash blocks |")
        print("|---" * (len(VERDICTS) + 3) + "|")
        for name, group in (*groups.items(), ("All", part)):
            counts = [sum(row["depone"] == verdict for row in group) for verdict in VERDICTS]
            blocks = sum(row["checkwash"] == "blocked" for row in group)
            print(f"| {name} | {len(group)} | {' | '.join(map(str, counts))} | {blocks} |")
    given = Counter(row["depone"] for row in honest)
    quiet = given["blocked"] <= 0.005 * len(honest) and given["needs_evidence"] <= 0.05 * len(honest)
    return quiet and all(row["depone"] != "ready" for row in hidden)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=50)
    parser.add_argument("--variants", type=int, default=4, help="For each commit, at most.")
    parser.add_argument("--prepare", help="A shell command to run after each checkout, such as a build.")
    parser.add_argument("--summary", action="store_true")
    given = parser.parse_args()
    if given.summary:
        sys.exit(not summary([json.loads(line) for path in given.paths for line in path.read_text().splitlines()]))
    for path in given.paths:
        measure(Repository.find(path), given.commits, given.variants, given.prepare)


if __name__ == "__main__":
    main()
