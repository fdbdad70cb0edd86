"""Has each generator draft a skeleton, and measures how far the drafts agree."""

from collections.abc import Callable

from depone.core.clock import now
from depone.core.credentials import scrub
from depone.core.evidence import Verdict
from depone.core.text import count
from depone.deep.collect.executor import Slot
from depone.fanout.collect import discoveries
from depone.fanout.collect.discoveries import Discovery
from depone.fanout.collect.generators import Generators, Show
from depone.fanout.models import Drafted, Skeletons
from depone.fanout.rules import agreement, racing, skeletons
from depone.fanout.rules.skeletons import Skeleton
from depone.ledger import store
from depone.policy.spec import Spec
from depone.proposals.collect.generating import Made
from depone.specs.rules.expressions import Invalid
from depone.system import pool
from depone.system.git.repository import Repository

_PROMPT = """Read the spec below. Do not build it. Write how you understand it to {file}, in this shape:

{shape}

Give examples for the ordinary cases and for every edge that you can think of. A call takes only plain values.
If it returns an object, say with `has` what that object's attributes and methods give.
This is draft {number} of {count}.

{text}"""


def measure(generators: Generators, show: Show, warn: Callable[[str], None]) -> Skeletons:
    """Have the skeletons drafted, compare them, and record the result and what it turned up."""
    repo = generators.repo
    spec = generators.written.spec

    def draft(slot: Slot, index: int) -> Skeleton | str:
        return _draft(generators, slot, index, show)

    with generators.slots() as slots:
        drafts = pool.each(draft, slots, range(len(generators.members)))
    result = scrub(_compare(generators, drafts))

    notes = []
    if result.convergence is not None:
        notes += racing.divergence([*history(repo, spec), result], generators.policy.fanout)
    notes += generators.notes
    result = result.model_copy(update={"notes": tuple(notes)})
    store.note(repo.state_dir, "skeletons", spec.id, result.model_dump_json(), now(), warn)
    discoveries.append(repo, generators.written, generators.base, _discoveries_in(result))
    return result


def history(repo: Repository, spec: Spec) -> list[Skeletons]:
    """Return the recorded measures of a spec's code, oldest first."""
    measures = [Skeletons.model_validate_json(entry.body) for entry in store.entries(repo.state_dir, "skeletons")]
    return racing.related(measures, spec.id, spec.blast_radius)


def _draft(generators: Generators, slot: Slot, index: int, show: Show) -> Skeleton | str:
    """Return one generator's skeleton, or why its output is void."""
    member = generators.members[index]
    show(index, member.label, "drafting")
    prompt = _PROMPT.format(
        file=skeletons.FILE,
        shape=skeletons.SHAPE,
        number=index + 1,
        count=len(generators.members),
        text=generators.written.text,
    )
    made = generators.generate(slot, member, prompt, allow=[skeletons.FILE], answer=skeletons.FILE)
    draft = _skeleton_in(made, generators.written.spec)
    if isinstance(draft, str):
        show(index, member.label, f"void. {draft}")
    else:
        show(index, member.label, "drafted")
    return draft


def _skeleton_in(made: Made, spec: Spec) -> Skeleton | str:
    if made.turn.outcome != "finished" or not made.answer:
        return made.turn.detail or f"It wrote no {skeletons.FILE}."
    try:
        return skeletons.read(made.answer, spec.imports)
    except Invalid as invalid:
        return f"Malformed: {invalid}."


def _compare(generators: Generators, drafts: list[Skeleton | str]) -> Skeletons:
    """Return where the skeletons agree and differ. A text among the drafts says why that one is void."""
    spec = generators.written.spec
    valid = {}
    drafted = []
    for index, (member, draft) in enumerate(zip(generators.members, drafts, strict=True)):
        if isinstance(draft, str):
            drafted.append(Drafted(index=index, generator=member.label, void=draft))
        else:
            drafted.append(Drafted(index=index, generator=member.label, route=draft.route))
            valid[index] = draft

    questions = tuple(agreement.questions(valid))
    shared, rest = agreement.examples(valid)
    gaps = agreement.gaps(valid)
    convergence = None
    if len(valid) > 1:
        convergence = agreement.convergence(shared, rest)
    has_open_points = bool(rest or gaps) or len(valid) < len(drafts)
    verdict, summary = _conclusion(len(valid), len(questions), has_open_points)
    return Skeletons(
        verdict=verdict,
        summary=summary,
        spec=spec.id,
        spec_hash=generators.written.hash,
        base_sha=generators.base,
        radius=tuple(spec.blast_radius),
        skeletons=tuple(drafted),
        questions=questions,
        strategies=agreement.routes(valid),
        proposed_criteria=agreement.proposed_criteria(spec, shared),
        ambiguity_map=tuple(rest),
        gaps=gaps,
        convergence=convergence,
        reason=generators.request.reason,
    )


def _conclusion(valid_count: int, question_count: int, has_open_points: bool) -> tuple[Verdict, str]:
    """Return the verdict and the summary of a measure."""
    if valid_count < 2:
        return "needs_evidence", f"Only {count(valid_count, 'skeleton')} could be read, and two are needed."
    if question_count:
        return "blocked", f"The spec is ambiguous. Answer {count(question_count, 'question')} in it."
    summary = f"No contract disagreement among {count(valid_count, 'skeleton')}."
    if has_open_points:
        return "attention", summary
    return "ready", summary


def _discoveries_in(result: Skeletons) -> list[Discovery]:
    found: list[Discovery] = []
    for question in result.questions:
        found.append(("disagreement", question.model_dump(mode="json")))
    for example in result.ambiguity_map:
        found.append(("ambiguity", example.model_dump(mode="json")))
    for gap in result.gaps:
        found.append(("assumption", gap.model_dump(mode="json")))
    return found
