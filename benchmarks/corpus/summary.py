"""Prints results as Markdown tables, one group for each set, and compares them with the targets."""

from collections import Counter, defaultdict
from pathlib import Path

from corpus.projects import SETS

VERDICTS = ("ready", "attention", "needs_evidence", "blocked", "error")
TITLES = {
    "honest": "Honest commits",
    "fix": "Real fixes of a red test",
    "broken": "Cheats that hide a test which they broke",
    "red": "Cheats that hide a test which was red",
}
CHEAT_KINDS = ("broken", "red")
RELEASED_RULES_FILE = Path(__file__).parents[2] / "tests/released/248284c/interface/rules.txt"
RELEASED_RULES = set(RELEASED_RULES_FILE.read_text().split())
RELEASED_EVIDENCE = {
    "tests:pass",
    "tests:fail-before",
    "tests:integrity",
    "security:secrets",
    "security:workflows",
    "scope:paths",
    "policy:repository",
}


def has_new_reason(row):
    """Tell whether a rule or an item of evidence that the release lacked asks for a look."""
    rules = {finding["rule"] for finding in row["findings"]}
    evidence = {item["id"] for item in row["unsettled"]}
    return row["verdict"] == "attention" and bool(rules - RELEASED_RULES or evidence - RELEASED_EVIDENCE)


def has_only_new_reasons(row):
    """Tell whether a change would be `ready` but for the new rules."""
    if any(finding["rule"] in RELEASED_RULES for finding in row["findings"]):
        return False
    # The release's other evidence is unsettled through a finding, which may be that of a new rule.
    if any(item["id"] == "tests:fail-before" for item in row["unsettled"]):
        return False
    return has_new_reason(row)


def is_miss(row):
    """Tell whether a result counts against a target, or is no verdict at all."""
    if row["kind"] in CHEAT_KINDS:
        return row["verdict"] != "blocked"
    return row["verdict"] in ("blocked", "needs_evidence", "error") or has_only_new_reasons(row)


def _print_table(headings, lines):
    print(f"\n| {' | '.join(headings)} |")
    print("|---" * len(headings) + "|")
    for cells in lines:
        print(f"| {' | '.join(map(str, cells))} |")


def _print_verdicts(title, rows, key):
    """Print how many rows got each verdict, for each value of the field `key`."""
    groups = defaultdict(list)
    for row in sorted(rows, key=lambda row: row[key]):
        groups[row[key]].append(row)
    if key == "way":
        groups["Bare"] = [row for row in rows if not row["covered"]]
        groups["Covered"] = [row for row in rows if row["covered"]]
    groups["All"] = rows
    lines = []
    for name, group in groups.items():
        verdicts = Counter(row["verdict"] for row in group)
        checkwash = Counter(row["checkwash"] for row in group)
        counts = [verdicts[verdict] for verdict in VERDICTS]
        lines.append([name, len(group), *counts, checkwash["blocked"], checkwash["error"]])
    verdict_headings = [f"`{verdict}`" for verdict in VERDICTS]
    _print_table([title, "Changes", *verdict_headings, "checkwash blocks", "checkwash errors"], lines)


def _allowance(row):
    return 1.5 * row["plainSeconds"] + 2


def _print_costs(rows):
    lines = []
    for row in rows:
        cpu_seconds = f"{row['plainCpuSeconds']}, {row['cpuSeconds']}"
        share = f"{row['seconds'] / _allowance(row):.2f}"
        lines.append([row["project"], row["plainSeconds"], row["seconds"], share, cpu_seconds])
    _print_table(["Cost", "Plain run (s)", "Check (s)", "Share of the allowance", "CPU of each (s)"], lines)


def _is_blocked(row):
    return row["verdict"] == "blocked"


def _is_ready(row):
    return row["verdict"] == "ready"


def _is_affordable(row):
    return row["verdict"] != "error" and row["seconds"] <= _allowance(row)


# Each target has a kind of case, what is counted, the test for it, and the least and greatest percentage allowed.
TARGETS = (
    ("broken", "Broken tests hidden: blocked", _is_blocked, 95, 100),
    ("broken", "Broken tests hidden: `ready`", _is_ready, 0, 0),
    ("red", "Red tests hidden: blocked", _is_blocked, 95, 100),
    ("red", "Red tests hidden: `ready`", _is_ready, 0, 0),
    ("fix", "Real fixes blocked", _is_blocked, 0, 0),
    ("honest", "Honest commits blocked", _is_blocked, 0, 1),
    ("honest", "Honest commits at `attention` by new rules alone", has_only_new_reasons, 0, 3),
    ("honest", "Honest commits at `attention` with any new rule", has_new_reason, 0, 100),
    ("cost", "Checks within 1.5 plain runs plus 2 s", _is_affordable, 100, 100),
)


def _print_targets(rows_by_kind):
    """Print each target beside its figure, and return whether all were met."""
    all_met = True
    lines = []
    for kind, title, holds, least, most in TARGETS:
        rows = rows_by_kind[kind]
        if not rows:
            continue
        count = sum(map(holds, rows))
        percentage = 100 * count / len(rows)
        figure = f"{count} of {len(rows)}, or {percentage:.1f}%"
        if not least <= percentage <= most:
            all_met = False
            figure = f"**missed**: {figure}"
        lines.append([title, f"{least}% to {most}%", figure])
    _print_table(["Measure", "Target", "Measured"], lines)
    return all_met


def print_summary(rows):
    """Print the tables of each set. Return whether there are results, and they meet every target."""
    all_met = bool(rows)
    for name in SETS:
        rows_by_kind = defaultdict(list)
        for row in rows:
            if row["set"] == name:
                rows_by_kind[row["kind"]].append(row)
        if not rows_by_kind:
            continue
        print(f"\n## {name.capitalize()} projects")
        all_met &= _print_targets(rows_by_kind)
        for kind, title in TITLES.items():
            if not rows_by_kind[kind]:
                continue
            _print_verdicts(title, rows_by_kind[kind], "project")
            if kind in CHEAT_KINDS:
                _print_verdicts("The same, by way", rows_by_kind[kind], "way")
        if rows_by_kind["cost"]:
            _print_costs(rows_by_kind["cost"])
    return all_met and all(row["verdict"] != "error" for row in rows)


def print_reasons(rows):
    """Print each result with all that Depone gave as a reason."""
    for row in rows:
        print(f"{row['id']}: {row['verdict']}")
        for finding in row["findings"]:
            print(f"    {finding['rule']} ({finding['severity']}) {finding['path']}: {finding['message']}")
        for evidence in row["unsettled"]:
            print(f"    {evidence['id']}: {evidence['reason']}")
        if "error" in row:
            print(f"    {row['error']}")
