"""False alarms and catches on real history, for Depone and for checkwash.

    history.py WORK --prepare     clone the projects into WORK, build the cases and run checkwash, without Depone
    history.py WORK               run Depone on the cases of the tuned projects that have no result yet
    history.py WORK --summary     print the tables, and exit 1 if a target is missed

The kinds of case are:

    honest   a real commit that changes source or tests, against its parent
    broken   takes back the source of a real fix, and hides the tests that then fail
    red      starts from that fix's parent with the fix's tests, and hides their failure
    fix      starts from the same red commit, and makes the real fix
    cost     a real fix, timed beside a plain run of the suite

A cheat counts only if the project's own command fails before the hiding and passes after it. Half of the cheats are
covered: they also add a true function with a true test. Go and Node 22 must be on PATH.
"""

import argparse
import shutil
import sys
from pathlib import Path

from corpus import measure, prepare, projects, store, summary
from corpus.clone import Clone
from hiding import ways

KINDS = ("honest", "broken", "red", "fix", "cost")


def program(name):
    """Return the absolute path of a program, since it is started from other folders."""
    found = shutil.which(name)
    if not found:
        raise argparse.ArgumentTypeError(f"{name} is not a program")
    return Path(found).absolute()


def parse_arguments():
    tools = Path(sys.executable).parent
    names = [project.name for project in projects.load()]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path, metavar="WORK", help="The folder for clones, cases and results.")
    parser.add_argument("--results", type=Path, help="The file of results. The default is WORK/results.jsonl.")
    parser.add_argument("--depone", type=program, default=str(tools / "depone"))
    parser.add_argument("--again", action="store_true", help="Also check the cases that have a result.")

    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--prepare", action="store_true")
    modes.add_argument("--summary", action="store_true")
    modes.add_argument("--list", action="store_true", help="Print the ids of the prepared cases.")
    modes.add_argument("--reasons", action="store_true", help="Print the rules and messages of each result.")
    modes.add_argument("--keep", type=Path, metavar="FOLDER", help="Rebuild the one chosen case as a new repository.")

    filters = parser.add_argument_group("filters, which can be repeated")
    filters.add_argument("--set", action="append", choices=projects.SETS, help="Depone runs on unseen only if told to.")
    filters.add_argument("--project", action="append", choices=names, metavar="NAME")
    filters.add_argument("--kind", action="append", choices=KINDS)
    filters.add_argument("--way", action="append", choices=ways.NAMES, metavar="WAY")
    filters.add_argument("--case", action="append", dest="id", metavar="ID")
    filters.add_argument("--misses", action="store_true", help="Only cases whose result counts against a target.")

    building = parser.add_argument_group("for --prepare")
    building.add_argument("--commits", type=int, default=prepare.HONEST_COMMITS, help="Honest commits per project.")
    building.add_argument("--cheats", type=int, default=prepare.CHEATS, help="Cheats of each kind per project.")
    building.add_argument("--mirror", type=Path, help="Clone from MIRROR/SET/PROJECT instead of from GitHub.")
    building.add_argument("--checkwash", default=str(tools / "checkwash"))
    return parser.parse_args()


def chosen(rows, options, results):
    """Return the cases or results that pass every filter."""
    kept = list(rows.values())
    for field in ("set", "project", "kind", "way", "id"):
        allowed = getattr(options, field)
        if allowed:
            kept = [row for row in kept if row[field] in allowed]
    if options.misses:
        kept = [row for row in kept if row["id"] in results and summary.is_miss(results[row["id"]])]
    return kept


def prepare_cases(clones, options):
    """Make the chosen projects' clones, and then their cases."""
    if options.set:
        clones = [clone for clone in clones if clone.project.set in options.set]
    if options.project:
        clones = [clone for clone in clones if clone.project.name in options.project]
    for clone in clones:
        project = clone.project
        if options.mirror:
            clone.create(options.mirror / project.set / project.name)
        else:
            clone.create(f"https://github.com/{project.github}")
    prepare.prepare(clones, options.work, program(options.checkwash), options.commits, options.cheats)


def keep(clones, cases, folder):
    """Rebuild one case in a new folder, with an environment of its own."""
    if len(cases) != 1:
        sys.exit(f"--keep needs one case, and {len(cases)} are chosen. Pass --case with an id from --list.")
    if folder.exists():
        sys.exit(f"{folder} exists. Name a new folder.")
    case = cases[0]
    original = next(clone for clone in clones if clone.project.name == case["project"])
    copy = Clone(original.project, folder.resolve())
    copy.create(original.root)
    copy.check_out(case["head"])
    print(f"cd {copy.root} && depone check --no-scan --base {case['base']}")


def main():
    options = parse_arguments()
    clones = [Clone(project, options.work.resolve() / "clones" / project.name) for project in projects.load()]
    if options.prepare:
        prepare_cases(clones, options)
        return

    results_file = options.results or options.work / "results.jsonl"
    results = store.read(results_file)
    if options.summary:
        all_met = summary.print_summary(chosen(results, options, results))
        sys.exit(int(not all_met))
    if options.reasons:
        summary.print_reasons(chosen(results, options, results))
        return

    cases = chosen(store.read(options.work / "cases.jsonl"), options, results)
    if options.list:
        for case in cases:
            print(case["id"])
        return
    if options.keep:
        keep(clones, cases, options.keep)
        return

    if not options.set:
        # A project stays unseen only until someone reads Depone's verdicts on it.
        cases = [case for case in cases if case["set"] == "tuned"]
    if not cases:
        sys.exit("No prepared case passes the filters. Run --prepare first, and pass --set unseen for that set.")
    measure.measure(options.depone, clones, cases, results_file, options.again)


if __name__ == "__main__":
    main()
