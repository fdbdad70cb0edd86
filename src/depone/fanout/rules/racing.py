"""Whether to race, who has won, and what the others are good for."""

import itertools
import statistics
from collections.abc import Mapping, Sequence

from depone.check.rules.task_scope import OUTSIDE
from depone.core.evidence import Assessment, Finding, Verdict, rank
from depone.core.text import listing
from depone.fanout.models import Candidate, Mode, Skeletons, Winner
from depone.guard.standing import covers
from depone.policy.schema import Fanout, MatrixRow
from depone.policy.spec import Spec
from depone.specs.models import Met
from depone.specs.rules import calls, generators
from depone.testrun.rules.passing import ALREADY_FAILING

STRATEGIES = (
    "Write the simplest code that could work.",
    "Lean on the standard library.",
    "Write it from first principles, step by step.",
    "Make it fast on large inputs.",
)
_DEFAULT_MATRIX: tuple[dict[str, object], ...] = (
    {"mode": "merge", "risk": ["critical"]},
    {"mode": "single", "maxRoutes": 1},
)
# Code changes often if it has had this many recent commits.
_OFTEN = 5
# A faster candidate must take less than this share of the champion's best time.
_FASTER_SHARE = 0.9


def related(history: Sequence[Skeletons], id: str, radius: Sequence[str]) -> list[Skeletons]:
    """Return the measures of this spec, and of others about the same code, that have a convergence."""
    found = []
    for measure in history:
        if measure.convergence is None:
            continue
        if measure.spec == id or _overlap(radius, measure.radius):
            found.append(measure)
    return found


def _overlap(radius: Sequence[str], other_radius: Sequence[str]) -> bool:
    for pattern in radius:
        for other in other_radius:
            if pattern == other or covers([pattern], other) or covers([other], pattern):
                return True
    return False


def has_converged(measure: Skeletons, settings: Fanout) -> bool:
    """Return whether some skeletons raised no question, and agreed as far as the policy asks."""
    if measure.questions:
        return False
    # Shares are compared, since 100 * 0.58 is a little less than 58.
    return (measure.convergence or 0) >= settings.converged / 100


def is_exempt(history: Sequence[Skeletons], settings: Fanout) -> bool:
    """Return whether enough measures in a row have converged for the code to need no race."""
    latest = history[-settings.exempt_after :]
    return len(latest) == settings.exempt_after and all(has_converged(measure, settings) for measure in latest)


def divergence(history: Sequence[Skeletons], settings: Fanout) -> list[str]:
    """Return a note if the latest measure has ended the code's exemption."""
    if history and is_exempt(history[:-1], settings) and not has_converged(history[-1], settings):
        return ["Sudden divergence: work on this code had kept converging, and is no longer exempt."]
    return []


def mode_for(spec: Spec, settings: Fanout, history: Sequence[Skeletons], routes: int | None) -> tuple[Mode, str]:
    """Return the mode in which to build a spec, and why. `routes` is how many ways its skeletons proposed."""
    if is_exempt(history, settings):
        return "single", f"it is exempt: the last {settings.exempt_after} measures of this code converged"
    matrix = settings.matrix or [MatrixRow.model_validate(row) for row in _DEFAULT_MATRIX]
    owner = "policy" if settings.matrix else "default"
    for number, row in enumerate(matrix, 1):
        if _row_holds(row, spec, routes):
            return row.mode, f"row {number} of the {owner}'s matrix"
    return "race", "no row of the matrix holds"


def _row_holds(row: MatrixRow, spec: Spec, routes: int | None) -> bool:
    if row.risk and spec.risk not in row.risk:
        return False
    if row.paths and not any(covers(row.paths, path) for path in spec.blast_radius):
        return False
    if row.min_routes is None and row.max_routes is None:
        return True
    if routes is None:
        return False  # Until skeletons have been measured, no row on routes holds.
    fewest = row.min_routes or 0
    most = row.max_routes or routes
    return fewest <= routes <= most


def strategies_for(routes: Sequence[str], count: int) -> tuple[str, ...]:
    """Return a strategy for each of some candidates: the skeletons' routes in turn, and stock ones if those are few."""
    choices = list(routes)
    if len(routes) < 2:
        choices += STRATEGIES
    return tuple(itertools.islice(itertools.cycle(choices), count))


def outcome(check: Assessment, criteria: Mapping[str, Met]) -> tuple[Verdict, bool, str]:
    """Return a candidate's verdict, whether it can win, and why."""
    objections = [finding for finding in check.findings if finding.blocks or _doubts_the_tests(finding)]
    # An edit outside the blast radius is named first.
    objections.sort(key=lambda finding: finding.rule != OUTSIDE.id)
    unmet = [id for id, met in criteria.items() if met == "failed"]
    if unmet and not any(finding.blocks for finding in objections):
        return "blocked", False, f"It fails {listing(unmet)}."
    if objections:
        return check.verdict, False, objections[0].message
    for item in check.evidence:
        if item.required and not item.settled:
            return check.verdict, False, item.reason
    if set(criteria.values()) != {"passed"}:
        return "needs_evidence", False, "Not every criterion was seen to pass."
    return check.verdict, True, "It passes every criterion and gate."


def _doubts_the_tests(finding: Finding) -> bool:
    """Return whether a finding casts doubt on a candidate's tests. That loses a race, though it blocks no person."""
    if not finding.rule.startswith("tests.") or finding.rule == ALREADY_FAILING.id:
        return False
    return rank(finding.severity) >= rank("medium")


def conclusion(candidates: Sequence[Candidate], champion: Winner | None) -> tuple[Verdict, str]:
    """Return the verdict and the summary of a race."""
    verdicts = {candidate.index: candidate.verdict for candidate in candidates}
    if champion:
        summary = f"Candidate {champion.index} is champion. A person merges the branch {champion.branch}."
        return verdicts[champion.index], summary
    summary = "No candidate passed every criterion and gate."
    if "blocked" in verdicts.values():
        return "blocked", summary
    return "needs_evidence", summary


def speedup(candidate: Candidate) -> float | None:
    """Return how many times as fast as the champion a candidate is, or None unless it is equivalent and clearly faster.

    It is clearly faster if its second slowest round beats the champion's fastest by a tenth.
    """
    comparison = candidate.comparison
    if not candidate.passed or comparison is None:
        return None
    if comparison.difference or comparison.problem or not comparison.inputs or not comparison.seconds:
        return None
    champion_rounds, own_rounds = comparison.seconds
    second_slowest = sorted(own_rounds)[-2]
    if second_slowest >= _FASTER_SHARE * min(champion_rounds):
        return None
    return round(statistics.median(champion_rounds) / statistics.median(own_rounds), 2)


def deserves_oracle(spec: Spec, recent_commits: int) -> bool:
    """Return whether a spec's code changes often, and has too many inputs to list them in tests."""
    if recent_commits < _OFTEN:
        return False
    described: list[object] = []
    for call in calls.calls_of(spec):
        described += call.forall.values()
    return any(generators.is_large(values) for values in described)
