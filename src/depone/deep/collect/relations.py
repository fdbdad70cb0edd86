"""Tries a catalogue's metamorphic relations."""

from collections.abc import Sequence

from depone.core import limits
from depone.core.text import count
from depone.deep.collect import engine_job
from depone.deep.collect.engine_job import Answer, EngineJob
from depone.deep.collect.executor import Site
from depone.deep.models import Inquiry
from depone.policy.catalogue import Relation


def try_all(site: Site, relations: Sequence[Relation]) -> list[Inquiry]:
    """Try each relation on generated inputs, and return how each came out."""
    site.progress(f"Trying {count(len(relations), 'relation')}")
    roots = engine_job.package_roots(site, [relation.function for relation in relations])
    jobs = []
    for relation, root in zip(relations, roots, strict=True):
        order = relation.model_dump() | {"examples": limits.RELATION_EXAMPLES}
        jobs.append(EngineJob(root, site.tree, "depone_relations", ("hypothesis",), order, site.budget))
    answers = engine_job.run_locally(site, jobs)
    return [_inquiry(relation, answer) for relation, answer in zip(relations, answers, strict=True)]


def _inquiry(relation: Relation, answer: Answer) -> Inquiry:
    """Return how one relation came out."""
    claim = relation.says or f"The {relation.kind} relation of {relation.function}"
    claim = claim.rstrip(".。")
    counterexample = answer.fields.get("counterexample")
    if counterexample:
        example = answer.counterexample(f"{relation.id}: {counterexample}")
        return Inquiry(name=relation.id, outcome="refuted", detail=f"{claim}: false.", counterexamples=(example,))
    if answer.problem:
        return Inquiry.unanswered(relation.id, answer.problem)
    # `telling` counts the inputs on which the relation could have failed.
    counts = answer.fields.get("counts", {})
    if not counts.get("telling"):
        detail = f"{claim}: no input put it to the test. All were refused, or too short to reorder or split."
        return Inquiry(name=relation.id, outcome="unknown", detail=detail, remedy="Name richer `inputs`.")
    detail = f"{claim}: it stood on {count(counts['telling'], 'input')}."
    return Inquiry(name=relation.id, outcome="stood", detail=detail, counts=counts)
