"""`tests:changed-lines` and `tests:mutants`: would the tests notice if the change were wrong?"""

from collections import Counter
from collections.abc import Iterator, Sequence

from depone.core.evidence import Completeness, Evidence, Finding, State
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.runs import Problem, Run
from depone.core.text import count, listing
from depone.deep.models import Depth, FileCoverage, Mutant, MutantFate
from depone.policy.schema import Deep

UNCOVERED = Rule(
    "tests.line_uncovered", "medium", "default", "No test runs a changed line.", "Add a test that reaches these lines."
)
SURVIVED = Rule(
    "tests.mutant_survived",
    "medium",
    "default",
    "The tests still pass when a changed line is made wrong. The mutant may also be one that changes nothing.",
    "Add a test that tells the two versions apart, or satisfy yourself that none can.",
)
FELL = Rule(
    "tests.mutation_score_fell",
    "medium",
    "default",
    "The mutation score is over two points below the best of the last five whole runs.",
    "Add tests for the survivors and the uncovered lines.",
)
RULES = (UNCOVERED, SURVIVED, FELL)

LINES = "tests:changed-lines"
MUTANTS = "tests:mutants"

# A score may fall by this many points before that is reported.
_NOISE_POINTS = 2
# The name of each fate in the evidence's `counts`, which are stored.
_COUNT_NAMES: dict[MutantFate, str] = {
    "killed": "killed",
    "survived": "survived",
    "uncovered": "uncovered",
    "timed_out": "timedOut",
    "not_run": "notRun",
}


def judge(factory: EvidenceFactory, depth: Depth, floors: Deep) -> Judgement:
    """Judge the coverage and the mutants of a change's lines against the policy's floors."""
    if depth == Depth():
        reason = "The change adds no line of source code."
        return Judgement([factory.evidence(id, "not_applicable", reason, source="system") for id in (LINES, MUTANTS)])
    of_mutation = of_mutants(factory, depth, floors.min_mutation_score)
    coverage = _coverage_evidence(factory, depth, floors.min_changed_line_coverage)
    findings = [_uncovered_finding(file) for file in depth.coverage if file.uncovered]
    return Judgement([coverage, *of_mutation.evidence], findings + of_mutation.findings)


def why_unmeasurable(run: Run) -> Problem | None:
    """Return why a run of the suite is nothing to measure against, or None if it is green."""
    if run.problem:
        return run.problem
    failed = [case.id for case in run.cases if case.outcome == "failed"]
    if failed:
        cause = f"The suite is red ({listing(failed, 3)})"
    elif not any(case.outcome == "passed" for case in run.cases):
        cause = "No test passes"
    else:
        return None
    detail = f"{cause}, so there is nothing to measure."
    return Problem(kind="crash", detail=detail, remedy="Make the suite pass first.")


def score(counts: dict[str, int]) -> float | None:
    """Return the percentage that was killed, or None if none was decided. A timeout is no kill, and no survivor."""
    decided = counts["killed"] + counts["survived"] + counts["uncovered"]
    if not decided:
        return None
    return 100 * counts["killed"] / decided


def of_mutants(factory: EvidenceFactory, depth: Depth, floor: int | None) -> Judgement:
    """Return one item of evidence on the mutants, and a finding for each survivor."""
    tally = Counter(mutant.fate for mutant in depth.mutants)
    counts = {name: tally[fate] for fate, name in _COUNT_NAMES.items()}
    summary = ""
    if depth.mutants:
        fates = ", ".join(f"{tally[fate]:,} {fate.replace('_', ' ')}" for fate in _COUNT_NAMES)
        summary = f"{count(len(depth.mutants), 'mutant')}: {fates}."

    gaps = list(depth.mutant_gaps)
    if tally["not_run"]:
        gaps.append(Problem(kind="timeout", detail=summary, remedy="Raise --budget, to run the other mutants."))
    if score(counts) is None and not gaps:
        detail = summary or "No mutant could be made of these lines, and that is no evidence."
        gaps.append(Problem(kind="no_report", detail=detail))

    # The score can be held against the floor only once the mutants that were not run cannot lift it.
    best_possible = score(counts | {"killed": tally["killed"] + tally["not_run"]})
    has_weak_spots = tally["survived"] > 0 or tally["uncovered"] > 0
    item = _evidence(factory, MUTANTS, summary, best_possible, floor, gaps, has_weak_spots)
    limitations = tuple(dict.fromkeys([*item.limitations, *depth.notes]))
    item = item.model_copy(update={"counts": counts, "limitations": limitations})
    findings = [_survivor_finding(mutant) for mutant in depth.mutants if mutant.fate == "survived"]
    return Judgement([item], findings)


def trend(now: float, earlier: Sequence[float]) -> Iterator[Finding]:
    """Yield a finding if a score has fallen clearly below the best of the earlier ones."""
    if earlier and now < max(earlier) - _NOISE_POINTS:
        yield FELL.finding(f"The score is {now:.1f}%, down from {max(earlier):.1f}%.")


def _survivor_finding(mutant: Mutant) -> Finding:
    message = "Depone broke this line on purpose, and none of the tests that run it noticed."
    if mutant.confirmed:
        message = "Depone broke this line on purpose, and no test in the whole suite noticed."
    return SURVIVED.finding(
        message,
        mutant.path,
        mutant.line,
        confidence="high" if mutant.confirmed else "medium",
        before=mutant.before,
        after=mutant.after,
    )


def _coverage_evidence(factory: EvidenceFactory, depth: Depth, floor: int | None) -> Evidence:
    """Return the evidence on how many of the changed lines the tests run."""
    covered = sum(len(file.covered) for file in depth.coverage)
    uncovered = sum(len(file.uncovered) for file in depth.coverage)
    total = covered + uncovered
    if not total and not depth.coverage_gaps:
        return factory.evidence(LINES, "not_applicable", "No changed line holds a statement.", source="local_run")
    summary = ""
    percentage = None
    if total:
        summary = f"The tests run {covered:,} of {count(total, 'changed line')}."
        percentage = 100 * covered / total
    item = _evidence(factory, LINES, summary, percentage, floor, depth.coverage_gaps, has_weak_spots=uncovered > 0)
    return item.model_copy(update={"counts": {"covered": covered, "uncovered": uncovered}})


def _evidence(
    factory: EvidenceFactory,
    id: str,
    summary: str,
    percentage: float | None,
    floor: int | None,
    gaps: Sequence[Problem],
    has_weak_spots: bool,
) -> Evidence:
    """Return the evidence of one measurement. `summary` is empty if nothing was measured.

    Without a floor in the policy, it does no more than ask for a look.
    """
    state: State
    if floor is not None and percentage is not None and percentage < floor:
        state = "failed"
        summary = f"{summary} That is {int(percentage)}%, and the policy asks for {floor}%."
    elif gaps:
        state = "unverified"
    elif has_weak_spots:
        state = "pending"
    else:
        state = "verified"
    return factory.evidence(
        id,
        state,
        summary or gaps[0].detail,
        source="local_run",
        required=floor is not None and state != "pending",
        completeness=_completeness(summary, gaps),
        limitations=[gap.detail for gap in gaps],
        actions=[gap.remedy for gap in gaps],
    )


def _completeness(summary: str, gaps: Sequence[Problem]) -> Completeness:
    if not gaps:
        return "complete"
    if summary:
        return "partial"
    return "omitted"


def _uncovered_finding(file: FileCoverage) -> Finding:
    message = f"No test runs {count(len(file.uncovered), 'changed line')}: {listing(_spans(file.uncovered))}."
    return UNCOVERED.finding(message, file.path, file.uncovered[0])


def _spans(lines: Sequence[int]) -> list[str]:
    """Return line numbers with each run of consecutive ones as a span: 1, 2, 3, 7 gives "1-3" and "7"."""
    runs: list[list[int]] = []
    for line in lines:
        if runs and line == runs[-1][-1] + 1:
            runs[-1].append(line)
        else:
            runs.append([line])
    spans = []
    for run in runs:
        if len(run) == 1:
            spans.append(str(run[0]))
        else:
            spans.append(f"{run[0]}-{run[-1]}")
    return spans
