"""`tests:pass`: do the new tests pass on the new code?"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from depone.core.evidence import Evidence, Finding, State
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.runs import Case
from depone.core.text import count, listing
from depone.languages.edits import Edits
from depone.testrun.rules.cells import Cell, Crossing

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
    "A test fails, or was switched off, and it failed before the change too.",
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


def history(crossing: Crossing, case: Case, cell: Cell) -> Rule:
    """Tells a failure that the change caused from one that it found, given the cell in which it failed."""
    before = crossing.base.outcomes(case.key)
    if cell.recovered(case.key) or {"passed", "failed"} <= set(before):
        return FLAKY
    around = crossing.base.get(case.key)
    if not before and around and around.outcome == "failed" and not crossing.edits.edited(case.key):
        return ALREADY_FAILING
    return ALREADY_FAILING if "failed" in before else FAILING


def judge(factory: EvidenceFactory, edits: Edits, crossings: Sequence[Crossing], notes: Sequence[str]) -> Judgement:
    findings = [finding for crossing in crossings for finding in _findings(crossing)]
    return Judgement([_evidence(factory, edits, crossings, findings, notes)], findings)


def _findings(crossing: Crossing) -> Iterator[Finding]:
    if crossing.grid.first and crossing.main:
        told = f"The base has no test command, so the change's own was run: {crossing.grid.command}"
        yield FIRST_COMMAND.finding(crossing.label(told))
    groups: dict[tuple[Rule, str], list[Case]] = defaultdict(list)
    for case in crossing.main:
        if case.outcome == "failed" and not _never_started(crossing):
            groups[history(crossing, case, crossing.now), case.file].append(case)
    wording = {
        FAILING: "Fails with the change, and did not before",
        ALREADY_FAILING: "Fails with the change, and was already failing without it",
        FLAKY: "Flaky, both passing and failing on the same code",
    }
    for (rule, _), cases in groups.items():
        names = [case.id for case in cases]
        detail = f" ({cases[0].message})" if cases[0].message else ""
        yield rule.finding(f"{wording[rule]}: {listing(names)}{detail}", *crossing.place(cases[0].key), tests=names)


def _never_started(crossing: Crossing) -> bool:
    """No test ran on either side, which points at the environment and not at the change."""
    return not any(case.name and case.cause != "setup" for case in (*crossing.main, *crossing.base.cases))


def gap(crossing: Crossing) -> tuple[str, str] | None:
    """Why a suite's main run is no evidence, and the remedy."""
    problem = crossing.now.problem
    if problem:
        return crossing.label(problem.detail), problem.remedy
    if crossing.grid.dropped or any(case.outcome == "passed" for case in crossing.main):
        return None
    failure = next((case for case in crossing.main if case.outcome == "failed"), None)
    remedy = f"Run `{crossing.grid.command}` yourself, and `depone doctor` to see the environment that Depone uses."
    if failure and _never_started(crossing):
        return crossing.label(f"The tests could not start: {failure.id}: {failure.message}"), remedy
    return None if failure else (crossing.label("Zero tests ran, and that is not a pass."), remedy)


def _evidence(
    factory: EvidenceFactory, edits: Edits, crossings: Sequence[Crossing], findings: list[Finding], notes: Sequence[str]
) -> Evidence:
    testable = bool(edits.product or edits.files or edits.support or edits.settings)
    live = [crossing for crossing in crossings if not crossing.grid.dropped]
    if not live and not testable:
        return factory.evidence("tests:pass", "not_applicable", "The change touches no code or tests.", source="system")
    gaps = [found for crossing in live if (found := gap(crossing))]
    if not live:
        gaps = [("No test command was found for the changed code.", NO_RUNNER)]
    tally = Counter(case.outcome for crossing in live for case in crossing.main)
    quiet = tally["skipped"] + tally["xfailed"] + tally["rewritten"]
    reason = f"{count(tally['passed'], 'test')} passed" + (f", {quiet:,} skipped" if quiet else "")
    failures = {rule: [name for f in findings if f.rule == rule.id for name in f.tests] for rule in RULES}
    state: State = "verified"
    if failures[FAILING]:
        state, reason = "failed", f"{reason}; broken by this change: {listing(failures[FAILING])}"
    elif gaps:
        state, reason = "unverified", gaps[0][0].removesuffix(".")
    elif failures[ALREADY_FAILING] or failures[FLAKY]:
        state = "pending"
        for rule, word in ((ALREADY_FAILING, "already failing"), (FLAKY, "flaky")):
            reason += f"; {word}: {listing(failures[rule])}" if failures[rule] else ""
    return factory.evidence(
        "tests:pass",
        state,
        f"{reason}.",
        source="local_run",
        required=state != "pending" and (testable or state != "unverified"),
        completeness="complete" if not gaps else "partial" if tally else "omitted",
        limitations=[*(detail for detail, _ in gaps[state == "unverified" :]), *notes],
        actions=[remedy for _, remedy in gaps],
        command="; ".join(crossing.label(crossing.grid.command) for crossing in live) or None,
    )
