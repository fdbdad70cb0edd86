"""`tests:pass`: do the new tests pass on the new code?"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from depone.core.evidence import Completeness, Evidence, Finding, State
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.runs import Case
from depone.core.text import count, listing
from depone.languages.edits import Edits
from depone.testrun.rules.cells import Cell, Crossing

ID = "tests:pass"

FAILING = Rule(
    "tests.failing",
    "high",
    "default",
    "A test fails with the change, every time, and did not fail before it.",
    "Fix the code until these tests pass.",
)
ALREADY_FAILING = Rule(
    "tests.already_failing",
    "medium",
    "default",
    "A test failed before the change. It still fails, or its own machinery was mended so that it runs.",
    "If the change was meant to fix these tests, it has not. Otherwise fix them, or their environment, separately.",
)
FLAKY = Rule(
    "tests.flaky",
    "medium",
    "default",
    "A test both passed and failed on the same code.",
    "Find out why the result varies; until then it says nothing about the change.",
)
FIRST_COMMAND = Rule(
    "tests.first_command",
    "low",
    "default",
    "The base has no test command, so the one that the change brings was used.",
    "Check that this command runs the tests that you expect.",
)
RULES = (FAILING, ALREADY_FAILING, FLAKY, FIRST_COMMAND)

NO_RUNNER = "Add tests, or name the command in .agentic-sdlc.yml under tests.command and tests.junit."
_WORDING = {
    FAILING: "Fails with the change, and did not before",
    ALREADY_FAILING: "Fails with the change, and was already failing without it",
    FLAKY: "Flaky, both passing and failing on the same code",
}


class Gap(NamedTuple):
    """Why a suite's main run is no evidence."""

    detail: str
    remedy: str


def is_flaky(crossing: Crossing, failure: Case, cell: Cell) -> bool:
    """Return whether a test that failed in one cell also passes there, or varies on the base."""
    on_base = set(crossing.base.outcomes(failure.key))
    return cell.recovered(failure.key) or {"passed", "failed"} <= on_base


def history(crossing: Crossing, failure: Case, cell: Cell) -> Rule:
    """Tell a failure that the change caused from one that it found, given the cell in which it failed."""
    if is_flaky(crossing, failure, cell):
        return FLAKY
    on_base = crossing.base.outcomes(failure.key)
    if "failed" in on_base:
        return ALREADY_FAILING
    container = crossing.base.get(failure.key)
    failed_with_its_file = not on_base and container is not None and container.outcome == "failed"
    if failed_with_its_file and not crossing.edits.edited(failure.key):
        return ALREADY_FAILING
    return FAILING


def judge(factory: EvidenceFactory, edits: Edits, crossings: Sequence[Crossing], notes: Sequence[str]) -> Judgement:
    """Return the evidence of the change's own runs, and a finding for the failures of each file."""
    findings = [finding for crossing in crossings for finding in _findings(crossing)]
    return Judgement([_evidence(factory, edits, crossings, findings, notes)], findings)


def _findings(crossing: Crossing) -> Iterator[Finding]:
    if crossing.grid.first and crossing.main:
        message = f"The base has no test command, so the change's own was run: {crossing.grid.command}"
        yield FIRST_COMMAND.finding(crossing.label(message))
    if _never_started(crossing):
        return

    groups: dict[tuple[Rule, str], list[Case]] = defaultdict(list)
    for case in crossing.main:
        if case.outcome == "failed":
            groups[history(crossing, case, crossing.now), case.file].append(case)
    for (rule, _), cases in groups.items():
        ids = [case.id for case in cases]
        message = f"{_WORDING[rule]}: {listing(ids)}"
        if cases[0].message:
            message += f" ({cases[0].message})"
        yield rule.finding(message, *crossing.place(cases[0].key), tests=ids)


def _never_started(crossing: Crossing) -> bool:
    """Return whether no test ran on either side, which points at the environment and not at the change."""
    return not any(case.name and case.cause != "setup" for case in (*crossing.main, *crossing.base.cases))


def gap(crossing: Crossing) -> Gap | None:
    """Return why a suite's main run is no evidence, if it is none."""
    problem = crossing.now.problem
    if problem:
        return Gap(crossing.label(problem.detail), problem.remedy)
    if crossing.grid.dropped or any(case.outcome == "passed" for case in crossing.main):
        return None

    failures = [case for case in crossing.main if case.outcome == "failed"]
    remedy = f"Run `{crossing.grid.command}` yourself, and `depone doctor` to see the environment that Depone uses."
    if not failures:
        return Gap(crossing.label("Zero tests ran, and that is not a pass."), remedy)
    if _never_started(crossing):
        return Gap(crossing.label(f"The tests could not start: {failures[0].id}: {failures[0].message}"), remedy)
    return None


def _evidence(
    factory: EvidenceFactory, edits: Edits, crossings: Sequence[Crossing], findings: list[Finding], notes: Sequence[str]
) -> Evidence:
    is_testable = bool(edits.product or edits.files or edits.support or edits.settings)
    live = [crossing for crossing in crossings if not crossing.grid.dropped]
    if not live and not is_testable:
        return factory.evidence(ID, "not_applicable", "The change touches no code or tests.", source="system")

    gaps = list(filter(None, map(gap, live)))
    if not live:
        gaps = [Gap("No test command was found for the changed code.", NO_RUNNER)]
    tally = Counter[str](case.outcome for crossing in live for case in crossing.main)
    state, reason = _state_and_reason(tally, findings, gaps)

    completeness: Completeness = "complete"
    if gaps:
        completeness = "partial" if tally else "omitted"
    other_gaps = gaps[1:] if state == "unverified" else gaps
    return factory.evidence(
        ID,
        state,
        f"{reason}.",
        source="local_run",
        required=state != "pending" and (is_testable or state != "unverified"),
        completeness=completeness,
        limitations=[*(one.detail for one in other_gaps), *notes],
        actions=[one.remedy for one in gaps],
        command="; ".join(crossing.label(crossing.grid.command) for crossing in live) or None,
    )


def _state_and_reason(tally: Counter[str], findings: Sequence[Finding], gaps: Sequence[Gap]) -> tuple[State, str]:
    reason = f"{count(tally['passed'], 'test')} passed"
    not_run = tally["skipped"] + tally["xfailed"] + tally["rewritten"]
    if not_run:
        reason += f", {not_run:,} skipped"

    tests_by_rule: dict[str, list[str]] = defaultdict(list)
    for finding in findings:
        tests_by_rule[finding.rule].extend(finding.tests)
    if tests_by_rule[FAILING.id]:
        return "failed", f"{reason}; broken by this change: {listing(tests_by_rule[FAILING.id])}"
    if gaps:
        return "unverified", gaps[0].detail.removesuffix(".")

    state: State = "verified"
    for rule, words in ((ALREADY_FAILING, "already failing"), (FLAKY, "flaky")):
        if tests_by_rule[rule.id]:
            state = "pending"
            reason += f"; {words}: {listing(tests_by_rule[rule.id])}"
    return state, reason
