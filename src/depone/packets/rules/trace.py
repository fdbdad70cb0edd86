"""Keeps a criterion that is linked apart from one that is satisfied."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from depone.core.credentials import scrub
from depone.core.evidence import Verdict
from depone.core.runs import Case, Run
from depone.github.models import Checks
from depone.languages.edits import bare_of, function_of
from depone.packets.models.packet import Criterion, Link, Trace
from depone.policy.schema import Policy
from depone.pulls.rules import results
from depone.pulls.rules.criteria import Stated, spelt
from depone.pulls.rules.merge_blockers import MergeBlockers

_REPORTED = re.compile(r"^[-* ]*(AC-[\w.~-]+): *(passed|failed)\b", re.M | re.I)


def judge(
    source: str,
    stated: Sequence[Stated],
    tree: str | None,
    runs: Sequence[Run] | None,
    reports: Mapping[str, Sequence[Link]],
    notes: Sequence[str],
) -> Trace:
    """`runs` is None if no test was run. `reports` holds what checks said, by criterion."""
    cases = _by_name(case for run in runs or () if run.problem is None for case in run.cases)
    criteria = tuple(
        _criterion(one, [*(_test(name, cases, runs is not None) for name in one.tests), *reports.get(one.id, ())])
        for one in stated
    )
    statuses = [criterion.status for criterion in criteria]
    verdict: Verdict = "ready" if set(statuses) == {"satisfied"} else "needs_evidence"
    actions = {
        "failed": "Fix the code until the linked tests pass.",
        "linked": "Check the names of the linked tests, and that they run here: `depone doctor`.",
        "unlinked": "Name a test for each criterion, as `path::test_name` in its text, or in a --map file.",
    }
    summary = f"Criteria satisfied: {statuses.count('satisfied'):,} of {len(criteria):,}."
    result = Trace(
        verdict="blocked" if "failed" in statuses else verdict,
        summary=summary if criteria else "No acceptance criteria were found.",
        source=source,
        tree=tree,
        criteria=criteria,
        limitations=(
            *notes,
            *(f"A test run gave no usable result: {run.problem.detail}" for run in runs or () if run.problem),
            *["Whether a test really checks its criterion is for a person to say."] * ("satisfied" in statuses),
        ),
        recommended_next_actions=tuple(action for status, action in actions.items() if status in statuses)
        or ("List the criteria under a heading 'Acceptance criteria'.",) * (not criteria),
    )
    return scrub(result)


def reported(checks: Checks, policy: Policy) -> dict[str, list[Link]]:
    """What checks on this commit say of criteria, in lines such as `AC-1: passed`."""
    trusted = {(producer.name.casefold(), producer.app_id) for producer in policy.acceptance.producers}
    texts = {run.id: run.report for run in checks.runs.items}
    links = defaultdict(list)
    for check in results.counted(MergeBlockers(), checks):
        for id, said in _REPORTED.findall(texts.get(check.id or 0, "")):
            outcome: Literal["passed", "failed", "not_seen", "not_trusted"] = "passed"
            detail = f"It reports the criterion as {said.lower()}."
            if (check.name.casefold(), check.app_id) not in trusted:
                outcome, detail = "not_trusted", "The base's policy does not list it under acceptance.producers."
            elif said.lower() == "failed":
                outcome = "failed"
            elif check.state != "passing" or checks.runs.gap or checks.workflows.gap:
                outcome, detail = "not_seen", "The check has not succeeded, or could not be read whole."
            links[spelt(id)].append(Link(kind="check", name=check.name, outcome=outcome, detail=detail))
    return links


def _by_name(cases: Iterator[Case]) -> dict[str, list[Case]]:
    """A name without parameters stands for all of them, and one without a file for all its namesakes."""
    found = defaultdict(list)
    for case in (case for case in cases if case.name):
        for name in {case.id, f"{case.file}::{function_of(case.key)}", bare_of(case.key)}:
            found[name].append(case)
    return found


def _test(name: str, cases: Mapping[str, list[Case]], ran: bool) -> Link:
    path, separator, rest = name.partition("::")
    path = path.replace("\\", "/").removeprefix("./")
    path = (path.rpartition("/")[0] or ".") if path.endswith(".go") else path
    outcomes = {case.outcome for case in cases.get(path + separator + rest, ())}
    if "failed" in outcomes:
        return Link(kind="test", name=name, outcome="failed", detail="It fails on this tree.")
    if outcomes == {"passed"}:
        return Link(kind="test", name=name, outcome="passed", detail="Depone saw it pass on this tree.")
    detail = "No test of this name ran." if ran else "No test was run."
    return Link(
        kind="test", name=name, outcome="not_seen", detail="It was skipped, wholly or in part." if outcomes else detail
    )


def _criterion(stated: Stated, links: list[Link]) -> Criterion:
    outcomes = {link.outcome for link in links} - {"not_trusted"}
    status: Literal["satisfied", "failed", "linked", "unlinked"] = "linked" if links else "unlinked"
    if "failed" in outcomes:
        status = "failed"
    elif outcomes == {"passed"}:
        status = "satisfied"
    return Criterion(
        id=stated.id,
        text=stated.text[:2000],
        line=stated.line,
        ticked=stated.ticked,
        status=status,
        linked=bool(links),
        satisfied=status == "satisfied",
        links=tuple(links),
    )
