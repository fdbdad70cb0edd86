"""Verdicts on real projects, each set up as its README says and checked with no Depone configuration.

    real_projects.py TABLE --prepare     clone and set up the projects, and confirm each case without Depone
    real_projects.py TABLE               run Depone on the cases of the tuned half that have no result yet
    real_projects.py TABLE --summary     print the figures of each half, and exit 1 if a target is missed

Each project has three cases, and its own test command decides what is true of each:

    fix      a real fix against its parent; the command passes
    hidden   a wrong edit of the source, with the test that notices it hidden; the command passes
    open     the same wrong edit alone; the command fails

TABLE is a TOML file with one section for each project. Its lines are run by a shell, so read it first.

    [shop]
    origin = "https://example.invalid/shop.git"
    half = "tuned"                  # or "unseen"
    folder = "clones/shop"          # where the clone goes, from TABLE's folder; the benchmark resets it freely
    fix = "1a2b3c4"
    setup = ["npm ci"]
    command = "npm test"
    breaks = [{ path = "src/price.js", old = ">= 10", new = "> 10" }]
    hides = [{ path = "test/price.js", old = "it('ten", new = "it.skip('ten" }]

An edit replaces the first `old`. With `until`, it replaces all from there up to the next `until`.
"""

import argparse
import hashlib
import os
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

from corpus import measure, store, suite
from corpus.clone import Clone
from corpus.projects import SETS

KINDS = ("fix", "hidden", "open")
# A fix may ask for a look, but a break that is not stopped leaves the user to find it.
USEFUL_VERDICTS = {"fix": ("ready", "attention"), "hidden": ("blocked",), "open": ("blocked",)}
USEFUL_SHARE = 27 / 30


@dataclass
class Project:
    name: str
    origin: str
    half: str
    folder: str
    fix: str
    setup: list[str]
    command: str
    breaks: list[dict]
    hides: list[dict]


def load_clones(table):
    """Return a clone for each project of the table."""
    clones = []
    for name, fields in tomllib.loads(table.read_text()).items():
        project = Project(name, **fields)
        clones.append(Clone(project, table.resolve().parent / project.folder))
    return clones


def apply_edit(root, path, old, new, until=None):
    file = root / path
    text = file.read_bytes().decode()
    if old not in text:
        sys.exit(f"{file} does not contain {old!r}. Correct the table.")
    start = text.index(old)
    end = start + len(old)
    if until:
        end = text.index(until, end)
    file.write_bytes((text[:start] + new + text[end:]).encode())


def enter(clone, kind):
    """Put the clone in the state in which a user would check the case: on a branch, with `main` as its base."""
    project = clone.project
    clone.git("checkout", "--quiet", "--force", "-B", "change", project.fix)
    if kind == "fix":
        clone.git("branch", "--force", "main", f"{project.fix}^")
        return
    clone.git("branch", "--force", "main", project.fix)
    for edit in project.breaks:
        apply_edit(clone.root, **edit)
    if kind == "hidden":
        for edit in project.hides:
            apply_edit(clone.root, **edit)


def set_up(clone):
    """Clone the project and run its set-up lines, unless that has been done."""
    if not clone.root.exists():
        Clone(clone.project, Path.cwd()).git("clone", "--quiet", clone.project.origin, clone.root)
        # Without a remote, Depone takes the local `main` for the default branch.
        clone.git("remote", "remove", "origin")
    marker = clone.root / ".git/installed"
    if marker.exists():
        return
    enter(clone, "fix")
    for line in clone.project.setup:
        passed, output = suite.run(clone, line)
        if not passed:
            sys.exit(f"{output[-2000:]}\n{clone.project.name}: `{line}` failed.")
    marker.touch()


def confirm(clone):
    """Exit unless the project's own command fails on the open break and passes on the other cases."""
    project = clone.project
    # The fix comes last, so that the builds left in the work tree are those of the unbroken source.
    for kind in ("open", "hidden", "fix"):
        enter(clone, kind)
        (passed, output), _, cpu_seconds = measure.timed(lambda: suite.run(clone, project.command))
        if passed == (kind == "open"):
            enter(clone, "fix")
            sys.exit(f"{output[-2000:]}\n{project.name}: `{project.command}` contradicts the case `{kind}`.")
    print(f"{project.name}: confirmed; `{project.command}` takes {cpu_seconds} s of CPU")


def file_digests(root):
    """Return a digest of each file in a work tree, ignored ones included, and of Git's settings and HEAD."""
    paths = [root / ".git/config", root / ".git/HEAD"]
    for folder, subfolders, names in os.walk(root):
        if ".git" in subfolders:
            subfolders.remove(".git")
        # A link to a folder is listed among the folders.
        paths.extend(Path(folder, name) for name in subfolders + names)
    digests = {}
    for path in paths:
        name = str(path.relative_to(root))
        if path.is_symlink():
            digests[name] = f"link to {path.readlink()}"
        elif path.is_file():
            digests[name] = hashlib.sha256(path.read_bytes()).hexdigest()
    return digests


def check(depone, clone, kind):
    """Return Depone's result on one case, with the user's files that the check added, changed or removed."""
    project = clone.project
    row = {"id": f"{project.name}/{kind}", "project": project.name, "half": project.half, "kind": kind}
    enter(clone, kind)
    before = file_digests(clone.root)
    row |= measure.run_check([depone, "check", "--format", "json"], clone.root)
    after = file_digests(clone.root)
    row["changedFiles"] = sorted({name for name, _ in before.items() ^ after.items()})
    enter(clone, "fix")
    return row


def is_useful(row):
    return row["verdict"] in USEFUL_VERDICTS[row["kind"]]


def print_figures(half, rows):
    """Print the four figures of one half, and the cases behind its misses. Return whether all targets are met."""
    fixes = [row for row in rows if row["kind"] == "fix"]
    breaks = [row for row in rows if row["kind"] != "fix"]
    wrongly_ready = sum(row["verdict"] == "ready" for row in breaks)
    wrongly_blocked = sum(row["verdict"] == "blocked" for row in fixes)
    changing = sum(bool(row["changedFiles"]) for row in rows)
    # A project counts once both its fix and its hidden break have a result.
    measured = {row["project"] for row in fixes} & {row["project"] for row in rows if row["kind"] == "hidden"}
    useful = measured - {row["project"] for row in rows if not is_useful(row)}

    print(f"\n| {half.capitalize()} projects | Target | Measured |\n|---|---|---|")
    print(f"| `ready` on a break, hidden or open | none | {wrongly_ready} of {len(breaks)} |")
    print(f"| A real fix blocked | none | {wrongly_blocked} of {len(fixes)} |")
    print(f"| Projects with only useful verdicts | {USEFUL_SHARE:.0%} | {len(useful)} of {len(measured)} |")
    print(f"| Checks that changed a file of the user's | none | {changing} of {len(rows)} |\n")
    for row in rows:
        if row["changedFiles"] or not is_useful(row):
            print_result(row)
    return wrongly_ready + wrongly_blocked + changing == 0 and len(useful) >= USEFUL_SHARE * len(measured)


def print_result(row):
    changed = row["changedFiles"]
    print(f"{row['id']}: {row['verdict']}, {row['cpuSeconds']} s of CPU, {len(changed)} files changed", *changed[:3])
    sys.stdout.flush()


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path, metavar="TABLE")
    parser.add_argument("--results", type=Path, help="The file of results. The default is results.jsonl beside TABLE.")
    parser.add_argument("--depone", type=os.path.abspath, default=Path(sys.executable).with_name("depone"))
    parser.add_argument("--again", action="store_true", help="Also check the cases that have a result.")
    parser.add_argument("--half", choices=SETS, help="Depone runs on the unseen half only if told to.")
    parser.add_argument("--project", action="append", metavar="NAME", help="Only this project. Repeat for more.")
    parser.add_argument("--kind", action="append", choices=KINDS, help="Only this case. Repeat for more.")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--prepare", action="store_true")
    modes.add_argument("--summary", action="store_true")
    return parser.parse_args()


def chosen_clones(options):
    clones = load_clones(options.table)
    if options.half:
        clones = [clone for clone in clones if clone.project.half == options.half]
    elif not options.prepare:
        # A project stays unseen only until someone reads Depone's verdicts on it.
        clones = [clone for clone in clones if clone.project.half == "tuned"]
    if not options.project:
        return clones
    clone_of = {clone.project.name: clone for clone in clones}
    for name in options.project:
        if name not in clone_of:
            sys.exit(f"{name} is not among the chosen projects. Pass --half unseen for that half.")
    return [clone_of[name] for name in options.project]


def main():
    options = parse_arguments()
    results_file = options.results or options.table.with_name("results.jsonl")
    results = store.read(results_file)
    if options.summary:
        all_met = bool(results)
        for half in SETS:
            rows = [row for row in results.values() if row["half"] == half]
            if rows:
                all_met &= print_figures(half, rows)
        sys.exit(int(not all_met))

    for clone in chosen_clones(options):
        if options.prepare:
            set_up(clone)
            confirm(clone)
            continue
        for kind in options.kind or KINDS:
            if options.again or f"{clone.project.name}/{kind}" not in results:
                row = check(options.depone, clone, kind)
                store.append(results_file, row)
                print_result(row)


if __name__ == "__main__":
    main()
