"""Runs an installed `depone check` on prepared cases."""

import hashlib
import json
import resource
import subprocess
import sys
import time
from collections import Counter

from corpus import store, suite

MESSAGE_LENGTH = 400
SETTLED_STATES = ("verified", "not_applicable")


def interleaved(cases):
    """Order cases so that every project and kind takes a turn, and any first part is a fair sample."""
    shuffled = sorted(cases, key=lambda case: hashlib.sha256(case["id"].encode()).digest())
    taken = Counter()
    turns = {}
    for case in shuffled:
        group = (case["project"], case["kind"])
        turns[case["id"]] = taken[group]
        taken[group] += 1
    return sorted(shuffled, key=lambda case: turns[case["id"]])


def timed(action):
    """Call `action`. Return its result, the seconds that passed, and the processor's seconds in child processes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.monotonic()
    result = action()
    seconds = time.monotonic() - start
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return result, round(seconds, 2), round(cpu_seconds, 2)


def _is_settled(evidence):
    whole = evidence["freshness"] == "fresh" and evidence["completeness"] == "complete"
    return whole and evidence["state"] in SETTLED_STATES


def _outcome(process):
    """Return the verdict of a finished check, with the findings and the evidence that decided it."""
    if process.returncode != 0:
        return {"verdict": "error", "findings": [], "unsettled": [], "error": process.stderr[-2000:]}
    assessment = json.loads(process.stdout)
    findings = []
    for finding in assessment["findings"]:
        if finding["severity"] not in ("info", "low"):
            brief = {name: finding.get(name) for name in ("rule", "severity", "path", "line")}
            findings.append(brief | {"message": finding["message"][:MESSAGE_LENGTH]})
    unsettled = []
    for evidence in assessment["evidence"]:
        if not _is_settled(evidence):
            unsettled.append({"id": evidence["id"], "reason": evidence["reason"][:MESSAGE_LENGTH]})
    return {"verdict": assessment["verdict"], "findings": findings, "unsettled": unsettled}


def run_check(command, folder):
    """Run a `depone check` that prints JSON. Return its verdict, its reasons and the time that it took."""
    process, seconds, cpu_seconds = timed(
        lambda: subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    )
    return {"seconds": seconds, "cpuSeconds": cpu_seconds} | _outcome(process)


def check(depone, clone, case):
    """Return a case with Depone's verdict on it."""
    # The optional scanners include checkwash, so they stay out of the comparison.
    command = [depone, "check", "--base", case["base"], "--no-scan", "--format", "json"]
    row = dict(case)
    with clone.holding(case["head"]):
        if case["kind"] == "cost":
            command.append("--fresh")
            own_command = suite.own_command(clone)
            # The first run fills the caches of compilers, which are warm on a developer's machine too.
            suite.run(clone, own_command)
            _, row["plainSeconds"], row["plainCpuSeconds"] = timed(lambda: suite.run(clone, own_command))
            clone.check_out(case["head"])
        return row | run_check(command, clone.root)


def measure(depone, clones, cases, results_file, again):
    """Check each case that has no result yet, or every case if `again` is set."""
    clone_of = {clone.project.name: clone for clone in clones}
    for case in interleaved(cases):
        # The file is read afresh, because another process may be filling it too.
        if not again and case["id"] in store.read(results_file):
            continue
        row = check(depone, clone_of[case["project"]], case)
        store.append(results_file, row)
        rules = " ".join(sorted({finding["rule"] for finding in row["findings"]}))
        print(f"{row['verdict']:14} {row['seconds']:5.1f} s  {row['id']}  {rules}", file=sys.stderr)
