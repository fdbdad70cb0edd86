"""`tests:changed-lines` and `tests:mutants`: would the tests notice if the change were wrong?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import get_args

from depone.core.evidence import Evidence, Finding, State
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.runs import Problem
from depone.core.text import count, listing
from depone.deep.models import Depth, FileCoverage, OldTestOutcome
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

LINES, MUTANTS = "tests:changed-lines", "tests:mutants"
_NOISE_POINTS = 2


def judge(factory: EvidenceFactory, depth: Depth, floors: Deep) -> Judgement:
    if depth == Depth():
        reason = "The change adds no line of source code."
        return Judgement([factory.evidence(id, "not_applicable", reason, source="system") for id in (LINES, MUTANTS)])
    mutated = of_mutants(factory, depth, floors.min_mutation_score)
    covered = _lines(factory, depth, floors.min_changed_line_coverage)
    return Judgement([covered, *mutated.evidence], [*_uncovered(depth.coverage), *mutated.findings])


def score(counts: dict[str, int]) -> float | None:
    """The percentage that was killed. A timeout is no kill, and no survivor either."""
    decided = counts["killed"] + counts["survived"] + counts["uncovered"]
    return 100 * counts["killed"] / decided if decided else None


def of_mutants(factory: EvidenceFactory, depth: Depth, floor: int | None) -> Judgement:
    tally = Counter(mutant.fate for mutant in depth.mutants)
    counts = {fate.replace("_o", "O").replace("_r", "R"): tally[fate] for fate in get_args(OldTestOutcome)}
    told = ", ".join(f"{tally[fate]:,} {fate.replace('_', ' ')}" for fate in get_args(OldTestOutcome))
    reason, gaps = f"{count(len(depth.mutants), 'mutant')}: {told}.", list(depth.mutant_gaps)
    if tally["not_run"]:
        gaps.append(Problem(kind="timeout", detail=reason, remedy="Raise --budget, to run the other mutants."))
    if score(counts) is None and not gaps:
        detail = reason if depth.mutants else "No mutant could be made of these lines, and that is no evidence."
        gaps.append(Problem(kind="no_report", detail=detail))
    survivors = [mutant for mutant in depth.mutants if mutant.fate == "survived"]
    findings = [
        SURVIVED.finding(
            "The whole suite passes with this edit."
            if m.confirmed
            else "The tests that run this line pass with this edit.",
            m.path,
            m.line,
            confidence="high" if m.confirmed else "medium",
            before=m.before,
            after=m.after,
        )
        for m in survivors
    ]
    # The score can be held against the floor only once the mutants that were not run cannot lift it.
    best = score(counts | {"killed": tally["killed"] + tally["not_run"]})
    item = _evidence(
        factory, MUTANTS, reason if depth.mutants else "", best, floor, gaps, bool(survivors or tally["uncovered"])
    )
    limitations = tuple(dict.fromkeys([*item.limitations, *depth.notes]))
    return Judgement([item.model_copy(update={"counts": counts, "limitations": limitations})], findings)


def trend(now: float, earlier: Sequence[float]) -> Iterator[Finding]:
    if earlier and now < max(earlier) - _NOISE_POINTS:
        yield FELL.finding(f"The score is {now:.1f}%, down from {max(earlier):.1f}%.")


def _lines(factory: EvidenceFactory, depth: Depth, floor: int | None) -> Evidence:
    counts = {side: sum(len(getattr(file, side)) for file in depth.coverage) for side in ("covered", "uncovered")}
    total = sum(counts.values())
    if not total and not depth.coverage_gaps:
        return factory.evidence(LINES, "not_applicable", "No changed line holds a statement.", source="local_run")
    reason = f"The tests run {counts['covered']:,} of {count(total, 'changed line')}." if total else ""
    share = 100 * counts["covered"] / total if total else None
    item = _evidence(factory, LINES, reason, share, floor, depth.coverage_gaps, bool(counts["uncovered"]))
    return item.model_copy(update={"counts": counts})


def _evidence(
    factory: EvidenceFactory,
    id: str,
    reason: str,
    share: float | None,
    floor: int | None,
    gaps: Sequence[Problem],
    weak: bool,
) -> Evidence:
    """Without a floor in the policy, nothing here does more than ask for a look."""
    state: State = "unverified" if gaps else "pending" if weak else "verified"
    if floor is not None and share is not None and share < floor:
        state, reason = "failed", f"{reason} That is {int(share)}%, and the policy asks for {floor}%."
    return factory.evidence(
        id,
        state,
        reason or gaps[0].detail,
        source="local_run",
        required=floor is not None and state != "pending",
        completeness="complete" if not gaps else "partial" if reason else "omitted",
        limitations=[gap.detail for gap in gaps],
        actions=[gap.remedy for gap in gaps],
    )


def _uncovered(coverage: Sequence[FileCoverage]) -> Iterator[Finding]:
    for file in coverage:
        runs = (
            [line for _, line in run] for _, run in groupby(enumerate(file.uncovered), lambda pair: pair[1] - pair[0])
        )
        if spans := [f"{run[0]}" + f"-{run[-1]}" * (len(run) > 1) for run in runs]:
            yield UNCOVERED.finding(
                f"No test runs {count(len(file.uncovered), 'changed line')}: {listing(spans)}.",
                file.path,
                file.uncovered[0],
            )
