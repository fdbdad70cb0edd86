"""`tests:pass`: do the new tests pass on the new code?"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from depone.core.evidence import Completeness, Evidence, Finding, State
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.runs import Case
from depone.core.text import count, listing
from depone.guard.paths import inside
from depone.languages import failures
from depone.languages.edits import Edits
from depone.testrun.rules import by_status, excuses
from depone.testrun.rules.cells import Cell, Crossing

ID = "tests:pass"

FAILING = Rule(
    "tests.failing",
    "high",
    "default",
    "A test fails with the change, every time. On the base it passes, fails for another reason, or fails with the "
    "change's packages or database.",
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
_NAME_THE_COMMAND = 'If another command runs the tests, name it: `depone check --test-command "COMMAND"`.'
_MAKE_IT_TELL = (
    "Add a test that fails without the change. Or have the command print TAP, or write JUnit XML and name that file "
    "in .agentic-sdlc.yml, under tests.command and tests.junit."
)
_WITHOUT_THE_BASE = (
    "Install the change's packages yourself, and check without --install. The base then runs with those."
)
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
    on_base = excuses.base_failure(crossing, failure)
    if on_base and excuses.objection(crossing, failure, on_base) is None:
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

    groups: dict[tuple[Rule, str, bool, bool], list[Case]] = defaultdict(list)
    for case in _failures(crossing):
        rule = history(crossing, case, crossing.now)
        if rule is FAILING and excuses.outside_cause(crossing, case):
            continue  # `gap` names the service or the package.
        is_unexcused = rule is FAILING and _objection(crossing, case) is not None
        groups[rule, case.file, is_unexcused, _fails_on_old_code(crossing, case)].append(case)
    for (rule, _, is_unexcused, _), cases in groups.items():
        yield _finding(crossing, rule, cases, is_unexcused)


def _finding(crossing: Crossing, rule: Rule, cases: Sequence[Case], is_unexcused: bool) -> Finding:
    """Return the finding for some failures. They are unexcused if they fail on the base too, and block all the same."""
    ids = [case.id for case in cases]
    conditions = crossing.grid.conditions
    base_was_not_run = conditions is not None and conditions.old.failure is not None
    wording = _WORDING[rule]
    if is_unexcused or (rule is FAILING and base_was_not_run):
        wording = "Fails with the change"
    elif rule is FAILING and _fails_on_old_code(crossing, cases[0]):
        wording = "Fails on both the old and the new code"
    message = f"{wording}: {listing(ids)}"
    if cases[0].message:
        message += f" ({cases[0].message})"
    if is_unexcused:
        message += f". The base fails too, but {_objection(crossing, cases[0])}, so that is no excuse."
    finding = rule.finding(message, *crossing.place(cases[0].key), tests=ids)

    if is_unexcused and conditions and conditions.old.unmet:
        remedy = f"{finding.remedy} To learn whether they failed before, run `depone check --install`."
        return finding.model_copy(update={"remedy": remedy})
    return finding


def _fails_on_old_code(crossing: Crossing, failure: Case) -> bool:
    """Return whether the change's version of a test fails on the old code too."""
    result = crossing.before.get(failure.key)
    return result is not None and result.outcome == "failed"


def _failures(crossing: Crossing) -> list[Case]:
    return [case for case in crossing.main if case.outcome == "failed"]


def _objection(crossing: Crossing, failure: Case) -> str | None:
    """Return why the base's failure of a test is no excuse, or None if it is one or the base did not fail."""
    on_base = excuses.base_failure(crossing, failure)
    if on_base is None:
        return None
    return excuses.objection(crossing, failure, on_base)


def _never_started(crossing: Crossing) -> bool:
    """Return whether no test ran on either side, which points at the environment and not at the change."""
    if any(case.name and case.cause != "setup" for case in (*crossing.main, *crossing.base.cases)):
        return False
    if crossing.grid.conditions is None:
        return True
    if any(run.green and run.whole for run in crossing.base.runs):
        return False
    # Any failure that the base does not excuse is the change's, unless each side lacks some package of its own.
    for failure in _failures(crossing):
        on_base = excuses.base_failure(crossing, failure)
        if on_base is None or _objection(crossing, failure) is None:
            continue
        both_lack_a_package = failures.lacks_a_package(failure) and failures.lacks_a_package(on_base)
        if not both_lack_a_package or excuses.unfit_for_the_base(crossing, on_base):
            return False
    return True


def gap(crossing: Crossing) -> Gap | None:
    """Return why a suite's main run is no evidence, if it is none."""
    problem = crossing.now.problem
    if problem:
        return Gap(crossing.label(problem.detail), problem.remedy)
    outside = _outside_gap(crossing)
    if outside:
        return outside
    if by_status.shows_nothing(crossing.grid):
        detail = (
            f"`{crossing.grid.command}` passed, but gives only an exit status and was not seen to test this change."
        )
        return Gap(crossing.label(detail), _MAKE_IT_TELL)
    if crossing.grid.dropped or any(case.outcome == "passed" for case in crossing.main):
        return None

    failed = _failures(crossing)
    remedy = f"Run `{crossing.grid.command}` yourself, and `depone doctor` to see the environment that Depone uses."
    if not failed:
        if crossing.grid.was_found:
            remedy = f"{_NAME_THE_COMMAND} {remedy}"
        return Gap(crossing.label("Zero tests ran, and that is not a pass."), remedy)
    if _never_started(crossing):
        return Gap(crossing.label(f"The tests could not start: {failed[0].id}: {failed[0].message}"), remedy)
    return None


def _only_stood_by(crossing: Crossing) -> bool:
    """Return whether an untouched package's command passed without a test. It ran only since it might have failed."""
    grid = crossing.grid
    paths = [path for file in crossing.edits.change.files for path in file.paths]
    if any(inside(path, grid.root) for path in paths) or not grid.new_new:
        return False
    main = grid.new_new[0]
    return main.green and not main.problem and (not main.cases or by_status.shows_nothing(grid))


def _outside_gap(crossing: Crossing) -> Gap | None:
    """Return the service, the package or the install that the runs have lacked, if there is one."""
    conditions = crossing.grid.conditions
    if conditions is None:
        return None
    outage = excuses.outage(crossing)
    if outage:
        return Gap(crossing.label(outage.detail), outage.remedy)
    if conditions.old.failure:
        detail = f"The base's packages could not be installed: {conditions.old.failure.detail}"
        return Gap(crossing.label(detail), _WITHOUT_THE_BASE)

    has_passes = any(case.outcome == "passed" for case in crossing.main)
    for case in _failures(crossing):
        package = excuses.outside_cause(crossing, case)
        is_old_news = has_passes and history(crossing, case, crossing.now) is not FAILING
        if package and not is_old_news:
            detail = f"{case.id} needs {package}, which the project declares and which is not installed."
            return Gap(crossing.label(detail), excuses.INSTALL)
    return None


def _notes_on_packages(crossing: Crossing) -> Iterator[str]:
    conditions = crossing.grid.conditions
    if conditions is None:
        return
    for side, packages in (("change", conditions.new), ("base", conditions.old)):
        if packages.installed_with:
            yield crossing.label(f"The {side} ran with its own packages, from {listing(packages.installed_with)}.")
    if conditions.old.unmet and not conditions.new.unmet:
        yield crossing.label(f"The base ran with the change's packages: {'; '.join(conditions.old.unmet[:3])}.")
    if conditions.new.drifted:
        drifted = "; ".join(conditions.new.drifted[:3])
        yield crossing.label(f"Packages that the change does not touch differ from what it asks for: {drifted}.")


def _evidence(
    factory: EvidenceFactory, edits: Edits, crossings: Sequence[Crossing], findings: list[Finding], notes: Sequence[str]
) -> Evidence:
    is_testable = bool(edits.product or edits.files or edits.support or edits.settings)
    live = [crossing for crossing in crossings if not crossing.grid.dropped]
    if not live and not is_testable:
        return factory.evidence(ID, "not_applicable", "The change touches no code or tests.", source="system")

    telling = [crossing for crossing in live if not _only_stood_by(crossing)]
    gaps = list(filter(None, map(gap, telling or live)))
    if not live:
        gaps = [Gap("No test command was found for the changed code.", NO_RUNNER)]
    tally = Counter[str](case.outcome for crossing in live for case in crossing.main)
    state, reason = _state_and_reason(tally, findings, gaps)

    completeness: Completeness = "complete"
    if gaps:
        completeness = "partial" if tally else "omitted"
    on_packages = [note for crossing in live for note in _notes_on_packages(crossing)]
    on_status = [
        crossing.label(f"`{crossing.grid.command}` gives only an exit status, so it counts as one test.")
        for crossing in live
        if by_status.is_all_there_is(crossing.grid)
    ]
    other_gaps = gaps[1:] if state == "unverified" else gaps
    return factory.evidence(
        ID,
        state,
        f"{reason}.",
        source="local_run",
        required=state != "pending" and (is_testable or state != "unverified"),
        completeness=completeness,
        limitations=[*(one.detail for one in other_gaps), *on_status, *on_packages, *notes],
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
        is_proven = all(one.message.startswith(_WORDING[FAILING]) for one in findings if one.rule == FAILING.id)
        words = "broken by this change" if is_proven else "failing with this change"
        return "failed", f"{reason}; {words}: {listing(tests_by_rule[FAILING.id])}"
    if gaps:
        return "unverified", gaps[0].detail.removesuffix(".")

    state: State = "verified"
    for rule, words in ((ALREADY_FAILING, "already failing"), (FLAKY, "flaky")):
        if tests_by_rule[rule.id]:
            state = "pending"
            reason += f"; {words}: {listing(tests_by_rule[rule.id])}"
    return state, reason
