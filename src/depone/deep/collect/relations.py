"""Tries a catalogue's metamorphic relations."""

from collections.abc import Sequence

from depone.core import limits
from depone.core.text import count
from depone.deep.collect.engine_job import Answer, EngineJob, roots
from depone.deep.collect.executor import Site
from depone.deep.models import Inquiry
from depone.policy.catalogue import Relation
from depone.system import pool


def try_all(site: Site, relations: Sequence[Relation]) -> list[Inquiry]:
    site.progress(f"Trying {count(len(relations), 'relation')}")
    engine_jobs = [
        EngineJob(
            root,
            site.tree,
            "depone_relations",
            ("hypothesis",),
            relation.model_dump() | {"examples": limits.RELATION_EXAMPLES},
            site.budget,
        )
        for relation, root in zip(relations, roots(site, [one.function for one in relations]), strict=True)
    ]
    with site.suite_executors() as suite_executors:
        answers = pool.each(
            lambda suite_executor, engine_job: engine_job.carry_out(suite_executor), suite_executors, engine_jobs
        )
    return list(map(_inquiry, relations, answers))


def _inquiry(relation: Relation, answer: Answer) -> Inquiry:
    claim = (relation.says or f"The {relation.kind} relation of {relation.function}").rstrip(".。")
    counts = answer.said.get("counts", {})
    if text := answer.said.get("counterexample"):
        found = (answer.counterexample(f"{relation.id}: {text}"),)
        return Inquiry(name=relation.id, outcome="refuted", detail=f"{claim}: false.", counterexamples=found)
    if answer.problem:
        return Inquiry.unanswered(relation.id, answer.problem)
    if not counts.get("telling"):
        detail = f"{claim}: no input put it to the test. All were refused, or too short to reorder or split."
        return Inquiry(name=relation.id, outcome="unknown", detail=detail, remedy="Name richer `inputs`.")
    detail = f"{claim}: it stood on {count(counts['telling'], 'input')}."
    return Inquiry(name=relation.id, outcome="stood", detail=detail, counts=counts)
