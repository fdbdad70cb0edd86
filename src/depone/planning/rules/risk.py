"""How much care the work on an issue needs, and the advice that goes with that."""

from collections.abc import Sequence

from depone.core.choices import Risk, WorkType
from depone.core.evidence import Classification, Confidence, rank
from depone.planning.models.workitem import RiskProfile
from depone.scans.rules import knowledge
from depone.scans.rules.knowledge import Advice, BlastRadius, Domain
from depone.scans.rules.worktype import Hazard

_WIDEST_FIRST: tuple[BlastRadius, ...] = ("cross-tenant", "cross-system", "repository")


def profile(classification: Classification, hazards: Sequence[Hazard], *, policy_applies: bool) -> RiskProfile:
    """Return the risk of work that has these hazards. It is as high as the worst of them."""
    worst_first = sorted(hazards, key=lambda hazard: rank(hazard.level), reverse=True)
    level = worst_first[0].level
    domains = tuple(dict.fromkeys(hazard.domain for hazard in hazards if hazard.domain))
    return RiskProfile(
        level=level,
        domains=domains,
        blast_radius=_blast_radius(domains, level, classification),
        confidence=_confidence(classification, hazards, policy_applies),
        reasons=tuple(dict.fromkeys(hazard.reason for hazard in worst_first)),
    )


def known_domains(names: Sequence[str | None]) -> list[Domain]:
    """Return what Depone knows of the named risk domains. A policy may name one of its own, which is left out."""
    known = knowledge.domains()
    return [known[name] for name in names if name in known]


def _blast_radius(domains: Sequence[str], level: Risk, classification: Classification) -> BlastRadius:
    """Return the widest reach of any of the domains, or else a guess from the level of risk."""
    reaches = {domain.reach for domain in known_domains(domains)}
    for reach in _WIDEST_FIRST:
        if reach in reaches:
            return reach
    if level == "low":
        return "local"
    if classification.confidence == "low":
        return "unknown"
    return "repository"


def _confidence(classification: Classification, hazards: Sequence[Hazard], policy_applies: bool) -> Confidence:
    """Return how sure the level of risk is. A policy's rule says more than the words of a domain do."""
    if not policy_applies:
        return "low"
    if any(hazard.rule for hazard in hazards):
        return "high"
    if any(hazard.domain for hazard in hazards):
        return "medium"
    return classification.confidence


def advice_for(risk: RiskProfile, work_type: WorkType) -> Advice:
    """Return the advice for the risk's domains and for the kind of work, as one."""
    advice = _merged([*known_domains(risk.domains), knowledge.work(work_type)])
    if rank(risk.level) < rank("high"):
        return advice
    if advice.defend and advice.rollback and advice.observe:
        return advice
    # Work of high risk always needs these three, even in a domain that Depone does not know.
    return _merged([advice, knowledge.any_high_risk()])


def _merged(sources: Sequence[Advice]) -> Advice:
    """Return advice that holds each text of the sources once, in their order."""
    merged = {}
    for field in Advice.model_fields:
        texts: list[str] = []
        for source in sources:
            texts.extend(getattr(source, field))
        merged[field] = tuple(dict.fromkeys(texts))
    return Advice(**merged)
