"""The pages for specs, skeletons, races, challenges and oracles."""

import json

from depone.core.text import count, listing
from depone.deep.rules import proposals
from depone.fanout.models import Candidate, Challenge, Question, Race, Skeletons
from depone.report.page import Page
from depone.specs.models import Comparison, OracleReport, SpecReport


def specs(result: SpecReport) -> Page:
    """Return the page of `depone spec`. It lists the specs only if none has a problem."""
    sections = {"Problems": [str(problem) for problem in result.problems], "Removed": list(result.removed)}
    if not result.problems:
        sections["Specs"] = [f"{spec.path} → {spec.tests} ({spec.criteria:,} to pass)" for spec in result.specs]
    return Page(result.message, [], sections)


def skeletons(result: Skeletons) -> Page:
    """Return the page of `depone fanout skeletons`."""
    lead = []
    if result.convergence is not None:
        lead.append(f"{result.spec}: convergence {result.convergence:.0%}.")
    lead += result.notes
    criteria = [json.dumps(criterion, ensure_ascii=False) for criterion in result.proposed_criteria]
    ambiguities = [f"{example.call} {example.expected} {_authors(example.by)}" for example in result.ambiguity_map]
    sections = {
        "Questions": [_question(question) for question in result.questions],
        "Proposed criteria, which all share": criteria,
        "Ambiguity map": ambiguities,
        "Gaps in the spec": [f"{gap.text} {_authors(gap.by)}" for gap in result.gaps],
        "Strategy menu": result.strategies,
        "Void": [f"{draft.index}, {draft.generator}: {draft.void}" for draft in result.skeletons if draft.void],
    }
    return Page(_title(result), lead, sections)


def race(result: Race) -> Page:
    """Return the page of `depone fanout race`."""
    lead = [f"{result.spec}: mode {result.mode}, because {result.decided_by}.", *result.notes]
    sections = {
        "Candidates": [_candidate(candidate) for candidate in result.candidates],
        "Next": _steps_after(result) or ["Read why each one lost."],
    }
    return Page(_title(result), lead, sections)


def challenge(result: Challenge) -> Page:
    """Return the page of `depone fanout challenge`."""
    assumptions = [f"{assumption.text}\n{listing(assumption.paths)}" for assumption in result.outside_radius]
    sections = {
        "Answered otherwise": _attacks(result, held=False),
        "Not run": _attacks(result, held=None),
        "Assumptions outside the blast radius": assumptions,
        "Rejected entries": [f"Line {entry.line}: {entry.reason}" for entry in result.rejected],
    }
    if result.proposals:
        sections["Proposals"] = [proposals.summary(result.proposals), *proposals.sentences(result.proposals)]
        if result.proposals.command:
            sections["Next"] = [f"To make the admitted attacks criteria of the spec, run `{result.proposals.command}`."]
    return Page(_title(result), [], sections)


def oracle(result: OracleReport) -> Page:
    """Return the page of `depone oracle`."""
    lead = []
    if result.difference:
        lead.append(str(result.difference))
    return Page(result.message, lead, {"Next": result.next_steps})


def _title(result: Skeletons | Race | Challenge) -> str:
    return f"{result.verdict.upper()}  {result.summary}"


def _authors(indexes: tuple[int, ...]) -> str:
    return f"(from {listing(map(str, indexes))})"


def _question(question: Question) -> str:
    answers = [f"{answer.says} {_authors(answer.by)}" for answer in question.answers]
    return "\n".join([question.question, *answers])


def _candidate(candidate: Candidate) -> str:
    lines = [
        f"{candidate.index}: {candidate.verdict}. {candidate.reason}",
        f"{candidate.generator}; {candidate.strategy}",
    ]
    if candidate.comparison:
        lines.append(_against_champion(candidate.comparison))
    return "\n".join(lines)


def _against_champion(comparison: Comparison) -> str:
    if comparison.difference:
        # In this comparison the champion was "the code", and the candidate "the reference".
        sentence = str(comparison.difference).replace("the code", "the champion", 1)
        return sentence.replace("; the reference", "; it", 1)
    if comparison.problem:
        return f"It could not be compared with the champion. {comparison.problem.detail}"
    return f"It answers as the champion does on {count(comparison.inputs, 'input')}."


def _steps_after(result: Race) -> list[str]:
    steps = []
    if result.champion:
        steps.append(f"Read and merge {result.champion.branch}.")
    faster = result.improvement
    if faster:
        steps.append(f"Or take {faster.branch}: no difference was found, and it is {faster.speedup} times as fast.")
    if result.champion:
        steps.append(f"Run `depone fanout challenge {result.spec}`.")
    if result.suggest_oracle:
        steps.append(f"This code changes often, so consider `depone oracle freeze {result.spec}`.")
    return steps


def _attacks(result: Challenge, held: bool | None) -> list[str]:
    shown = []
    for attack in result.attacks:
        if attack.held is held:
            shown.append(f"{attack.input}\n{attack.source}: {attack.expected}\nthe champion: {attack.champion}")
    return shown
