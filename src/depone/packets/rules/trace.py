"""Keeps a criterion that is linked apart from one that is satisfied."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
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

# A line of a check's report, such as `AC-1: passed`.
_REPORTED = re.compile(r"^[-* ]*(AC-[\w.~-]+): *(passed|failed)\b", re.M | re.I)
_ACTION_BY_STATUS = {
    "failed": "Fix the code until the linked tests pass.",
    "linked": "Check the names of the linked tests, and that they run here: `depone doctor`.",
    "unlinked": "Name a test for each criterion, as `path::test_name` in its text, or in a --map file.",
}

_Status = Literal["satisfied", "failed", "linked", "unlinked"]


def judge(
    source: str,
    stated: Sequence[Stated],
    tree: str | None,
    runs: Sequence[Run] | None,
    reports: Mapping[str, Sequence[Link]],
    notes: Sequence[str],
) -> Trace:
    """Return how each criterion stands, and the verdict on them all.

    `runs` is None if no test was run. `reports` holds what checks said, by criterion.
    """
    cases = _cases_by_name(runs or ())
    criteria = []
    for criterion in stated:
        links = [_test_link(name, cases, tests_ran=runs is not None) for name in criterion.tests]
        links.extend(reports.get(criterion.id, ()))
        criteria.append(_judged_criterion(criterion, links))
    statuses = [criterion.status for criterion in criteria]
    result = Trace(
        verdict=_verdict(statuses),
        summary=_summary(statuses),
        source=source,
        tree=tree,
        criteria=tuple(criteria),
        limitations=_limitations(notes, runs or (), statuses),
        recommended_next_actions=_next_actions(statuses),
    )
    return scrub(result)


def _verdict(statuses: list[_Status]) -> Verdict:
    """Return the verdict on criteria with these statuses. A document without any is never ready."""
    if "failed" in statuses:
        return "blocked"
    if set(statuses) == {"satisfied"}:
        return "ready"
    return "needs_evidence"


def _summary(statuses: list[_Status]) -> str:
    if not statuses:
        return "No acceptance criteria were found."
    return f"Criteria satisfied: {statuses.count('satisfied'):,} of {len(statuses):,}."


def _limitations(notes: Sequence[str], runs: Sequence[Run], statuses: list[_Status]) -> tuple[str, ...]:
    """Return the notes, followed by what else the trace cannot show."""
    limitations = list(notes)
    for run in runs:
        if run.problem:
            limitations.append(f"A test run gave no usable result: {run.problem.detail}")
    if "satisfied" in statuses:
        limitations.append("Whether a test really checks its criterion is for a person to say.")
    return tuple(limitations)


def _next_actions(statuses: list[_Status]) -> tuple[str, ...]:
    if not statuses:
        return ("List the criteria under a heading 'Acceptance criteria'.",)
    return tuple(action for status, action in _ACTION_BY_STATUS.items() if status in statuses)


def reported(checks: Checks, policy: Policy) -> dict[str, list[Link]]:
    """Return what the checks on this commit say in lines such as `AC-1: passed`, by criterion."""
    trusted = {(producer.name.casefold(), producer.app_id) for producer in policy.acceptance.producers}
    reports = {run.id: run.report for run in checks.runs.items}
    read_whole = not checks.runs.gap and not checks.workflows.gap
    links = defaultdict(list)
    for check in results.counted(MergeBlockers(), checks):
        is_trusted = (check.name.casefold(), check.app_id) in trusted
        succeeded = check.state == "passing" and read_whole
        report = reports.get(check.id or 0, "")
        for criterion_id, said in _REPORTED.findall(report):
            link = _check_link(check.name, said.lower(), is_trusted=is_trusted, succeeded=succeeded)
            links[spelt(criterion_id)].append(link)
    return links


def _check_link(name: str, said: str, *, is_trusted: bool, succeeded: bool) -> Link:
    """Return the link to a check that `said` "passed" or "failed" of a criterion."""
    if not is_trusted:
        detail = "The base's policy does not list it under acceptance.producers."
        return Link(kind="check", name=name, outcome="not_trusted", detail=detail)
    # A failure counts at once, but a pass only when the whole check is known to have succeeded.
    if said == "failed":
        return Link(kind="check", name=name, outcome="failed", detail="It reports the criterion as failed.")
    if not succeeded:
        detail = "The check has not succeeded, or could not be read whole."
        return Link(kind="check", name=name, outcome="not_seen", detail=detail)
    return Link(kind="check", name=name, outcome="passed", detail=f"It reports the criterion as {said}.")


def _cases_by_name(runs: Sequence[Run]) -> dict[str, list[Case]]:
    """Return the test cases of the usable runs, under each name by which a criterion can refer to them.

    A name without parameters stands for all of them, and one without a file for all its namesakes.
    """
    by_name = defaultdict(list)
    for run in runs:
        if run.problem is not None:
            continue
        for case in run.cases:
            if not case.name:
                continue
            without_parameters = f"{case.file}::{function_of(case.key)}"
            for name in {case.id, without_parameters, bare_of(case.key)}:
                by_name[name].append(case)
    return by_name


def _as_reported(name: str) -> str:
    """Return the name of a test that an author wrote, in the form in which runs report it."""
    path, separator, rest = name.partition("::")
    path = path.replace("\\", "/").removeprefix("./")
    if path.endswith(".go"):
        # Go reports a test under its package's folder, and not under its file.
        path = path.rpartition("/")[0] or "."
    return path + separator + rest


def _test_link(name: str, cases: Mapping[str, list[Case]], *, tests_ran: bool) -> Link:
    """Return the link to a named test. It has passed only if every case of that name has."""
    outcomes = {case.outcome for case in cases.get(_as_reported(name), ())}
    if "failed" in outcomes:
        return Link(kind="test", name=name, outcome="failed", detail="It fails on this tree.")
    if outcomes == {"passed"}:
        return Link(kind="test", name=name, outcome="passed", detail="Depone saw it pass on this tree.")
    if outcomes:
        detail = "It was skipped, wholly or in part."
    elif tests_ran:
        detail = "No test of this name ran."
    else:
        detail = "No test was run."
    return Link(kind="test", name=name, outcome="not_seen", detail=detail)


def _status(links: list[Link]) -> _Status:
    """Return the status of a criterion with these links. What an untrusted check says has no weight."""
    if not links:
        return "unlinked"
    outcomes = {link.outcome for link in links if link.outcome != "not_trusted"}
    if "failed" in outcomes:
        return "failed"
    if outcomes == {"passed"}:
        return "satisfied"
    return "linked"


def _judged_criterion(stated: Stated, links: list[Link]) -> Criterion:
    status = _status(links)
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
