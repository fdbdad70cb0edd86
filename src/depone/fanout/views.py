"""Specs, skeletons, races, challenges and oracles."""

import json

from depone.core.text import count, listing
from depone.fanout.models import Candidate, Challenge, Race, Skeletons
from depone.report.page import Page
from depone.specs.models import OracleReport, SpecReport


def specs(result: SpecReport) -> Page:
    listed = [f"{one.path} → {one.tests} ({one.criteria:,} to pass)" for one in result.specs]
    sections = {"Problems": [str(problem) for problem in result.problems], "Removed": result.removed}
    return Page(result.message, [], sections | ({} if result.problems else {"Specs": listed}))


def skeletons(result: Skeletons) -> Page:
    def by(indexes: tuple[int, ...]) -> str:
        return f"(from {listing(map(str, indexes))})"

    lead = [] if result.convergence is None else [f"{result.spec}: convergence {result.convergence:.0%}."]
    sections = {
        "Questions": ["\n".join([q.question, *(f"{a.says} {by(a.by)}" for a in q.answers)]) for q in result.questions],
        "Proposed criteria, which all share": [json.dumps(one, ensure_ascii=False) for one in result.proposed_criteria],
        "Ambiguity map": [f"{one.call} {one.expected} {by(one.by)}" for one in result.ambiguity_map],
        "Gaps in the spec": [f"{one.text} {by(one.by)}" for one in result.gaps],
        "Strategy menu": result.strategies,
        "Void": [f"{one.index}, {one.generator}: {one.void}" for one in result.skeletons if one.void],
    }
    return Page(f"{result.verdict.upper()}  {result.summary}", [*lead, *result.notes], sections)


def _candidate(one: Candidate) -> str:
    lines = [f"{one.index}: {one.verdict}. {one.reason}", f"{one.generator}; {one.strategy}"]
    if found := one.comparison:
        same = f"It answers as the champion does on {count(found.inputs, 'input')}."
        trouble = found.problem and f"It could not be compared with the champion. {found.problem.detail}"
        differs = found.difference and str(found.difference).replace("the code", "the champion", 1)
        lines.append((differs or "").replace("; the reference", "; it", 1) or trouble or same)
    return "\n".join(lines)


def race(result: Race) -> Page:
    steps = [f"Read and merge {result.champion.branch}."] if result.champion else []
    if better := result.improvement:
        steps.append(f"Or take {better.branch}: no difference was found, and it is {better.speedup} times as fast.")
    steps += [f"Run `depone fanout challenge {result.spec}`."] * bool(result.champion)
    steps += [f"This code changes often, so consider `depone oracle freeze {result.spec}`."] * result.suggest_oracle
    lead = [f"{result.spec}: mode {result.mode}, because {result.decided_by}.", *result.notes]
    sections = {"Candidates": list(map(_candidate, result.candidates)), "Next": steps or ["Read why each one lost."]}
    return Page(f"{result.verdict.upper()}  {result.summary}", lead, sections)


def challenge(result: Challenge) -> Page:
    def attacks(held: bool | None) -> list[str]:
        chosen = (one for one in result.attacks if one.held is held)
        return [f"{one.input}\n{one.source}: {one.expected}\nthe champion: {one.champion}" for one in chosen]

    sections = {
        "Answered otherwise": attacks(False),
        "Not run": attacks(None),
        "Assumptions outside the blast radius": [f"{one.text}\n{listing(one.paths)}" for one in result.outside_radius],
        "Rejected entries": [f"Line {one.line}: {one.reason}" for one in result.rejected],
    }
    return Page(f"{result.verdict.upper()}  {result.summary}", [], sections)


def oracle(result: OracleReport) -> Page:
    return Page(result.message, [str(result.difference)] if result.difference else [], {"Next": result.next_steps})
