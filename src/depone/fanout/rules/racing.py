"""Whether to race, who has won, and what the others are good for."""

import statistics
from collections.abc import Mapping, Sequence

from depone.check.rules.task_scope import OUTSIDE
from depone.core.evidence import Assessment, Verdict, rank
from depone.core.text import listing
from depone.fanout.models import Candidate, Mode, Skeletons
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
_OFTEN = 5


def related(history: Sequence[Skeletons], id: str, radius: Sequence[str]) -> list[Skeletons]:
    """The measures of this spec, and of others about the same code."""
    return [
        one
        for one in history
        if one.convergence is not None
        and (one.spec == id or any(a == b or covers([a], b) or covers([b], a) for a in radius for b in one.radius))
    ]


def has_converged(measure: Skeletons, settings: Fanout) -> bool:
    return not measure.questions and 100 * (measure.convergence or 0) >= settings.converged


def is_exempt(history: Sequence[Skeletons], settings: Fanout) -> bool:
    last = history[-settings.exempt_after :]
    return len(last) == settings.exempt_after and all(has_converged(one, settings) for one in last)


def divergence(history: Sequence[Skeletons], settings: Fanout) -> list[str]:
    sudden = history and is_exempt(history[:-1], settings) and not has_converged(history[-1], settings)
    return ["Sudden divergence: work on this code had kept converging, and is no longer exempt."] if sudden else []


def mode_for(spec: Spec, settings: Fanout, history: Sequence[Skeletons], routes: int | None) -> tuple[Mode, str]:
    """`routes` is None until skeletons have been measured, and then no row on routes holds."""
    if is_exempt(history, settings):
        return "single", f"it is exempt: the last {settings.exempt_after} measures of this code converged"
    for number, row in enumerate(settings.matrix or map(MatrixRow.model_validate, _DEFAULT_MATRIX), 1):
        counted = row.min_routes is None and row.max_routes is None
        counted = counted or (routes is not None and (row.min_routes or 0) <= routes <= (row.max_routes or routes))
        placed = not row.paths or any(covers(row.paths, path) for path in spec.blast_radius)
        if counted and placed and spec.risk in (row.risk or [spec.risk]):
            return row.mode, f"row {number} of the {'policy' if settings.matrix else 'default'}'s matrix"
    return "race", "no row of the matrix holds"


def outcome(check: Assessment, criteria: Mapping[str, Met]) -> tuple[Verdict, bool, str]:
    """The verdict, whether it can win, and why. A doubt about its tests loses a race, though it blocks no person."""
    doubts = [
        finding
        for finding in check.findings
        if finding.blocks
        or (finding.rule.startswith("tests.") and finding.rule != ALREADY_FAILING.id and rank(finding.severity) > 1)
    ]
    doubts.sort(key=lambda finding: finding.rule != OUTSIDE.id)
    unmet = [id for id, met in criteria.items() if met == "failed"]
    open_ = [item for item in check.evidence if item.required and not item.settled]
    if unmet and not any(finding.blocks for finding in doubts):
        return "blocked", False, f"It fails {listing(unmet)}."
    if doubts or open_:
        return check.verdict, False, doubts[0].message if doubts else open_[0].reason
    if set(criteria.values()) != {"passed"}:
        return "needs_evidence", False, "Not every criterion was seen to pass."
    return check.verdict, True, "It passes every criterion and gate."


def speedup(candidate: Candidate) -> float | None:
    """For an equivalent candidate whose second slowest round beats the champion's fastest by a tenth."""
    found = candidate.comparison
    if not (candidate.passed and found and found.inputs and found.seconds) or found.difference or found.problem:
        return None
    champion, own = found.seconds
    beyond_noise = sorted(own)[-2] < 0.9 * min(champion)
    return round(statistics.median(champion) / statistics.median(own), 2) if beyond_noise else None


def deserves_oracle(spec: Spec, recent_commits: int) -> bool:
    large = any(generators.is_large(kind) for call in calls.calls_of(spec) for kind in call.forall.values())
    return large and recent_commits >= _OFTEN
