"""Compares skeletons by their structure and values. No wording is ever compared with another."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations, zip_longest

from depone.fanout.models import Answer, Assumption, Example, Question
from depone.fanout.rules.skeletons import Parameter, Signature, Skeleton
from depone.policy.spec import Spec
from depone.specs.rules.expressions import BUILT_IN

# Each skeleton, by the index of its generator.
Drafts = Mapping[int, Skeleton]


def questions(drafts: Drafts) -> Iterator[Question]:
    """Yield a question for each signature and each call on which the skeletons contradict each other."""
    signatures_by_name: dict[str, dict[int, Signature]] = defaultdict(dict)
    for index, skeleton in drafts.items():
        for name, signature in skeleton.signatures.items():
            signatures_by_name[name][index] = signature
    for name, offered in signatures_by_name.items():
        if any(_signatures_clash(one, other) for one, other in combinations(offered.values(), 2)):
            answers = _grouped({index: signature.text for index, signature in offered.items()})
            yield Question(kind="signature", about=name, answers=answers, question=f"Which signature has {name}?")
    for call, answers in _answers_by_call(drafts).items():
        if len(answers) > 1:
            yield Question(kind="example", about=call, answers=answers, question=f"What does {call} do?")


def examples(drafts: Drafts) -> tuple[list[Example], list[Example]]:
    """Return the examples that all skeletons share, and the rest. A single skeleton shares nothing."""
    shared = []
    rest = []
    for call, answers in _answers_by_call(drafts).items():
        for answer in answers:
            example = Example(call=call, expected=answer.says, by=answer.by)
            if len(drafts) > 1 and len(answer.by) == len(drafts):
                shared.append(example)
            else:
                rest.append(example)
    return shared, rest


def convergence(shared: Sequence[Example], rest: Sequence[Example]) -> float:
    """Return the share of all proposed calls that every skeleton has, with one result."""
    calls = {example.call for example in (*shared, *rest)}
    return round(len(shared) / len(calls), 4)


def gaps(drafts: Drafts) -> tuple[Assumption, ...]:
    """Return the assumptions of all skeletons. Only the very same sentence counts once."""
    by_sentence: dict[str, Assumption] = {}
    for index, skeleton in drafts.items():
        for assumption in skeleton.assumptions:
            sentence = assumption.text.casefold().rstrip(".。")
            known = by_sentence.get(sentence, assumption)
            paths = tuple(dict.fromkeys(known.paths + assumption.paths))
            authors = tuple(dict.fromkeys([*known.by, index]))
            by_sentence[sentence] = Assumption(text=known.text, paths=paths, by=authors)
    return tuple(by_sentence.values())


def routes(drafts: Drafts) -> tuple[str, ...]:
    """Return the ways to build the spec that the skeletons propose, each once."""
    by_folded_text = {skeleton.route.casefold(): skeleton.route for skeleton in drafts.values()}
    return tuple(by_folded_text.values())


def proposed_criteria(spec: Spec, shared: Sequence[Example]) -> tuple[dict[str, str], ...]:
    """Return a criterion for each shared example, with an id that the spec does not use yet."""
    taken = {criterion.id for criterion in spec.criteria}
    criteria = []
    number = 1
    for example in shared:
        while f"AC-{number}" in taken:
            number += 1
        criteria.append(_criterion(f"AC-{number}", example, spec.imports))
        number += 1
    return tuple(criteria)


def _criterion(id: str, example: Example, imported: Collection[str]) -> dict[str, str]:
    verb, _, value = example.expected.partition(" ")
    if verb != "raises":
        return {"id": id, "when": example.call, "then": f"result == {value}"}
    if value not in BUILT_IN and value not in imported:
        value = "Exception"  # A criterion cannot name a class that the spec does not import.
    return {"id": id, "when": example.call, "raises": value}


def _answers_by_call(drafts: Drafts) -> dict[str, tuple[Answer, ...]]:
    """Return, for each call in any skeleton, the results that are expected of it and by whom."""
    expected_by_call: dict[str, dict[int, str]] = defaultdict(dict)
    for index, skeleton in drafts.items():
        for call, expected in skeleton.examples.items():
            expected_by_call[call][index] = expected
    return {call: _grouped(expected) for call, expected in expected_by_call.items()}


def _grouped(words_by_index: Mapping[int, str]) -> tuple[Answer, ...]:
    """Return each distinct answer, with the indexes of those who gave it."""
    indexes_by_words = defaultdict(list)
    for index, words in words_by_index.items():
        indexes_by_words[words].append(index)
    return tuple(Answer(says=words, by=tuple(indexes)) for words, indexes in indexes_by_words.items())


def _signatures_clash(one: Signature, other: Signature) -> bool:
    for left, right in zip_longest(one.positional, other.positional):
        if _parameters_clash(left, right):
            return True
    for name in one.keywords.keys() | other.keywords.keys():
        if _parameters_clash(one.keywords.get(name), other.keywords.get(name)):
            return True
    return _types_clash(one.returns, other.returns)


def _parameters_clash(one: Parameter | None, other: Parameter | None) -> bool:
    """Return whether two parameters disagree. One that only one signature has fits if it has a default."""
    if one is not None and other is not None:
        return _types_clash(one.type, other.type) or one.default != other.default
    only = one or other
    return only is not None and only.default is None


def _types_clash(one: str, other: str) -> bool:
    if not one or not other:
        return False  # A missing type fits any.
    return one != other
