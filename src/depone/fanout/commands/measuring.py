"""Has each generator draft a skeleton, and measures how far the drafts agree."""

from collections.abc import Callable

from depone.core.clock import now
from depone.core.credentials import scrub
from depone.core.evidence import Verdict
from depone.core.text import count
from depone.deep.collect.executor import Slot
from depone.fanout.collect import discoveries as fuel
from depone.fanout.collect.generators import Generators, Show
from depone.fanout.models import Drafted, Skeletons
from depone.fanout.rules import racing, skeletons
from depone.fanout.rules.skeletons import Skeleton
from depone.ledger import store
from depone.policy.spec import Spec
from depone.specs.rules.expressions import Invalid
from depone.system import pool
from depone.system.git.repository import Repository

_PROMPT = """Read the spec below. Do not build it. Write how you understand it to {file}, in this shape:

{shape}

Give examples for the ordinary cases and for every edge that you can think of. A call takes only plain values.
This is draft {number} of {count}.

{text}"""


def measure(all_generators: Generators, show: Show, warn: Callable[[str], None]) -> Skeletons:
    written, spec = all_generators.written, all_generators.written.spec

    def draft(slot: Slot, index: int) -> Skeleton | str:
        member, place = all_generators.members[index], {"number": index + 1, "count": len(all_generators.members)}
        show(index, member.label, "drafting")
        prompt = _PROMPT.format(file=skeletons.FILE, shape=skeletons.SHAPE, text=written.text, **place)
        made = all_generators.generate(slot, member, prompt, [skeletons.FILE], skeletons.FILE)
        found: Skeleton | str = made.turn.detail or f"It wrote no {skeletons.FILE}."
        if made.turn.outcome == "finished" and made.answer:
            try:
                found = skeletons.read(made.answer, spec.imports)
            except Invalid as invalid:
                found = f"Malformed: {invalid}."
        show(index, member.label, f"void. {found}" if isinstance(found, str) else "drafted")
        return found

    with all_generators.slots() as slots:
        drafts = pool.each(draft, slots, range(len(all_generators.members)))
    result = scrub(_compared(all_generators, drafts))
    sudden = racing.divergence([*history(all_generators.repo, spec), result], all_generators.settled.fanout) * (
        result.convergence is not None
    )
    result = result.model_copy(update={"notes": (*sudden, *all_generators.notes)})
    store.note(all_generators.repo.state_dir, "skeletons", spec.id, result.model_dump_json(), now(), warn)
    fuel.append(
        all_generators.repo,
        written,
        all_generators.base,
        [
            *(("disagreement", one.model_dump(mode="json")) for one in result.questions),
            *(("ambiguity", one.model_dump(mode="json")) for one in result.ambiguity_map),
            *(("assumption", one.model_dump(mode="json")) for one in result.gaps),
        ],
    )
    return result


def history(repo: Repository, spec: Spec) -> list[Skeletons]:
    every = [Skeletons.model_validate_json(entry.body) for entry in store.entries(repo.state_dir, "skeletons")]
    return racing.related(every, spec.id, spec.blast_radius)


def _compared(all_generators: Generators, drafts: list[Skeleton | str]) -> Skeletons:
    spec = all_generators.written.spec
    valid = {index: draft for index, draft in enumerate(drafts) if isinstance(draft, Skeleton)}
    questions, (shared, rest), gaps = list(skeletons.questions(valid)), skeletons.examples(valid), skeletons.gaps(valid)
    convergence = round(len(shared) / len({one.call for one in (*shared, *rest)}), 4) if len(valid) > 1 else None
    verdict: Verdict = "attention" if rest or gaps or len(valid) < len(drafts) else "ready"
    summary = f"No contract disagreement among {count(len(valid), 'skeleton')}."
    if convergence is None:
        verdict, summary = "needs_evidence", f"Only {count(len(valid), 'skeleton')} could be read, and two are needed."
    elif questions:
        verdict, summary = "blocked", f"The spec is ambiguous. Answer {count(len(questions), 'question')} in it."
    taken = {criterion.id for criterion in spec.criteria}
    ids = (id for number in range(1, len(taken) + len(shared) + 1) if (id := f"AC-{number}") not in taken)
    return Skeletons(
        verdict=verdict,
        summary=summary,
        spec=spec.id,
        spec_hash=all_generators.written.hash,
        base_sha=all_generators.base,
        radius=tuple(spec.blast_radius),
        skeletons=tuple(
            Drafted(
                index=index, generator=member.label, **({"void": one} if isinstance(one, str) else {"route": one.route})
            )
            for index, (member, one) in enumerate(zip(all_generators.members, drafts, strict=True))
        ),
        questions=tuple(questions),
        strategies=tuple({one.route.casefold(): one.route for one in valid.values()}.values()),
        proposed_criteria=tuple(skeletons.criterion(next(ids), one, spec.imports) for one in shared),
        ambiguity_map=tuple(rest),
        gaps=gaps,
        convergence=convergence,
        reason=all_generators.request.reason,
    )
