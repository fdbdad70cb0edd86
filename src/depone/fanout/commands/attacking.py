"""`fanout challenge` with generators: they propose calls on which the champion is wrong."""

from collections.abc import Collection, Sequence
from typing import Any

from depone.core.change import Document
from depone.core.runs import Problem
from depone.core.text import decode
from depone.deep.models import Proposals
from depone.fanout.models import Attack, Example, Fuel
from depone.fanout.rules import agreement, skeletons
from depone.policy import spec as specs
from depone.policy.spec import Written
from depone.proposals.collect.rounds import Round
from depone.proposals.rules import additions
from depone.proposals.rules.answers import Refused
from depone.proposals.rules.briefs import Brief
from depone.specs.collect import comparing
from depone.specs.rules import compiler, expressions
from depone.specs.rules.agreement import can_be_compared
from depone.specs.rules.expressions import Invalid
from depone.system.git import worktree
from depone.testrun.collect.executor import SuiteExecutor

ATTACKS = Brief(
    "attacks",
    skeletons.WrittenExample,
    "The code in your working directory won a race to build the spec below. Propose calls for which it does anything\n"
    "other than the spec means. Draw on the assumptions of those who read the spec, the cases on which they\n"
    "disagreed, and the candidates that lost. A call is a Python expression that uses only the spec's imports.",
    '{"call": "slugify(\'a_b\')", "returns": "any JSON value"}, or with "raises": "ValueError" in place of "returns"',
    "the code gives another answer than yours, and the same one again in a fresh process",
)
# The key under which the prompt lists each type of recorded entry.
_HEADINGS = {
    "assumption": "assumptions",
    "disagreement": "disputed",
    "ambiguity": "disputed",
    "difference": "disputed",
    "eliminated_route": "beaten",
}
_MOST_OF_A_HEADING = 100


def propose_attacks(
    round: Round, executor: SuiteExecutor, written: Written, entries: Sequence[Fuel]
) -> tuple[list[Attack], Proposals]:
    """Return the proposed attacks that reproduce on the round's tree, and what became of all proposals."""
    attacks: list[Attack] = []
    for offer in round.ask(ATTACKS, _subject(written, entries)):
        try:
            call, expected = _claim(offer.entry, written.spec.imports)
            if any(attack.input == call for attack in attacks):
                raise Refused(f"an earlier entry attacks {call}")
            answer = _other_answer(executor, round.site.tree, written, call, expected)
        except (Refused, Invalid) as reason:
            round.refuse(offer, reason)
            continue
        round.admit(offer, f"{call} {answer}, where the generator says that it {expected}")
        source = f"generator {offer.generator}"
        attacks.append(Attack(source=source, input=call, expected=expected, champion=answer, held=False))
    work_tree = worktree.snapshot(round.site.repo)
    amended = _amended(written, round.text_of(written.path, work_tree), attacks)
    return attacks, round.finish(ATTACKS, amended, work_tree)


def _subject(written: Written, entries: Sequence[Fuel]) -> dict[str, Any]:
    recorded: dict[str, list[Any]] = {heading: [] for heading in _HEADINGS.values()}
    for entry in entries:
        if entry.type in _HEADINGS:
            # A rival's tests are run anyway, and can be long.
            fields = {key: value for key, value in entry.data.items() if key != "tests"}
            recorded[_HEADINGS[entry.type]].append(fields)
    latest = {heading: found[-_MOST_OF_A_HEADING:] for heading, found in recorded.items()}
    return {"spec": written.text, "imports": written.spec.imports, **latest}


def _claim(example: skeletons.WrittenExample, imported: Collection[str]) -> tuple[str, str]:
    """Return an attack's call, and the answer that it expects. Raises Invalid or Refused."""
    call = example.call.strip()
    if expressions.used(expressions.parse(call, imported)).isdisjoint(imported):
        raise Refused(f"{call} calls nothing that the spec imports")
    return call, skeletons.expected_of(example)


def _other_answer(executor: SuiteExecutor, tree: str, written: Written, call: str, expected: str) -> str:
    """Return the answer that the code gives twice in place of the expected one. Raises Refused if it does not."""

    def ask() -> str:
        answers = comparing.answers(executor, tree, written.spec.imports, [(call, {})])
        if isinstance(answers, Problem):
            raise Refused(f"{call} could not be run. {answers.detail}")
        if not can_be_compared(answers[0]):
            raise Refused(f"{call} gave no answer to compare: it {answers[0]}")
        return answers[0]

    answer = ask()
    if skeletons.meaning(answer) == skeletons.meaning(expected):
        raise Refused(f"the champion holds: {call} {answer}")
    if skeletons.meaning(ask()) != skeletons.meaning(answer):
        raise Refused(f"{call} does not give the same answer twice")
    return answer


def _amended(written: Written, text: str, attacks: Sequence[Attack]) -> dict[str, str]:
    """Return the spec with a criterion for each attack, and its compiled tests. Return no file if that fails."""
    if not attacks:
        return {}
    examples = [Example(call=attack.input, expected=attack.expected, by=()) for attack in attacks]
    text = additions.added(text, ("criteria",), list(agreement.proposed_criteria(written.spec, examples)))
    amended = specs.read(Document(path=written.path, text=decode(text.encode("utf-8", "surrogateescape"))))
    if isinstance(amended, list):
        return {}
    compiled = compiler.compiled(amended)
    if isinstance(compiled, list):
        return {}
    return {written.path: text, written.tests: compiled}
