"""Compares the code in a tree with other versions of some of its files, on the calls of a spec.

The search and the processes are those with which every check compares behaviour.
"""

import ast
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from depone.behaviour.rules import values
from depone.behaviour.rules.answers import Answer, Attempt
from depone.behaviour.rules.inputs import Inputs
from depone.behaviour.rules.search import Search, Seed
from depone.core import limits
from depone.core.runs import Problem
from depone.guard.standing import covers
from depone.languages.calling import dialect_of
from depone.languages.roles import TEST_SIDE, role_of
from depone.languages.routines import Encoded, Parameter
from depone.specs.collect import versions
from depone.specs.collect.versions import CannotCompare, Expression, Version, Versions
from depone.specs.collect.versions import Files as Files
from depone.specs.models import Call, Comparison, Difference, Sample
from depone.specs.rules import agreement, domains
from depone.system.git.repository import Entry, Repository, shown
from depone.testrun.collect.executor import SuiteExecutor

# An expression, and the value of each of its names as Python.
Input = tuple[str, Mapping[str, str]]

_REGULAR_FILE_MODE = "100"
_NOT_PRODUCT = (*TEST_SIDE, "docs", "meta", "workflow")
_MOST_SEEDS = 12
_BENCHMARK_ROUNDS = 7
_SHORTEST_ROUND_SECONDS = 0.03


@dataclass(frozen=True)
class Surface:
    """What is called, and with what."""

    imports: Mapping[str, str]
    calls: Sequence[Call] = ()
    samples: Sequence[Sample] = ()
    benchmark: Sample | None = None


def code_in(repo: Repository, tree: str, radius: Sequence[str]) -> dict[str, bytes]:
    """Return the product's files inside a blast radius."""
    entries = []
    for entry in repo.entries(tree):
        if not entry.mode.startswith(_REGULAR_FILE_MODE):
            continue
        path = shown(entry.path)
        if covers(tuple(radius), path) and role_of(path) not in _NOT_PRODUCT:
            entries.append(entry)
    return contents_of(repo, entries)


def contents_of(repo: Repository, entries: Sequence[Entry]) -> dict[str, bytes]:
    """Return the bytes of some entries of a tree, by path."""
    blobs = repo.blobs([entry.sha for entry in entries], limits.PACKET_BYTES)
    return {shown(entry.path): data for entry, (data, _) in zip(entries, blobs, strict=True)}


def compare(
    executor: SuiteExecutor,
    tree: str,
    surface: Surface,
    own: Files,
    reference: Files,
    generations: Sequence[Sequence[Files]] = (),
    before: Files | None = None,
) -> Comparison:
    """Look for an input on which the tree's code, whose files are `own`, differs from the reference.

    The hard zone is where all candidates of one of the `generations` agree, and a difference there comes first.
    Outside it, a difference that the code had `before` does not count.
    """
    try:
        with versions.of_tree(executor, tree, surface.imports, _expressions_of(surface)) as of_tree:
            rivals = _Rivals(of_tree, own, reference, generations, before)
            difference = rivals.difference_on(surface)
            seconds: tuple[tuple[float, ...], ...] = ()
            if surface.benchmark and not difference:
                seconds = _rounds(of_tree, surface.benchmark, own, reference)
            return Comparison(inputs=rivals.inputs, difference=difference, seconds=seconds)
    except CannotCompare as error:
        return Comparison(problem=error.problem)


def answers(
    executor: SuiteExecutor, tree: str, imports: Mapping[str, str], inputs: Sequence[Input]
) -> list[str] | Problem:
    """Return what the tree's code does with each input, in words, or why it could not be run."""
    expressions = [Expression(when, tuple(given)) for when, given in inputs]
    found = []
    try:
        with versions.of_tree(executor, tree, imports, expressions) as of_tree:
            code = of_tree.with_files("the code", {})
            for expression, (_, given) in zip(expressions, inputs, strict=True):
                call = _call_with({name: ast.literal_eval(text) for name, text in given.items()})
                found.append(agreement.in_words(code.ask(expression, [call])[0], dialect_of("python")))
    except CannotCompare as error:
        return error.problem
    return found


def _expressions_of(surface: Surface) -> list[Expression]:
    expressions = [Expression(sample.when, tuple(sample.given)) for sample in surface.samples]
    for call in surface.calls:
        expressions.append(Expression(call.when, tuple(call.forall)))
        if call.assume:
            expressions.append(_assumption_of(call))
    if surface.benchmark:
        for is_repeated in (False, True):
            expressions.append(Expression(surface.benchmark.when, tuple(surface.benchmark.given), is_repeated))
    return expressions


def _assumption_of(call: Call) -> Expression:
    return Expression(f"not not ({call.assume}\n)", tuple(call.forall))


def _call_with(given: Mapping[str, Any]) -> Encoded:
    return values.call_of([values.encoded(value) for value in given.values()])


class _Rivals:
    """The code and its reference, with the versions that decide what a difference between them weighs."""

    def __init__(
        self,
        of_tree: Versions,
        own: Files,
        reference: Files,
        generations: Sequence[Sequence[Files]],
        before: Files | None,
    ) -> None:
        self.inputs = 0
        self._code = of_tree.with_files("the code", own, is_marked=True)
        self._reference = of_tree.with_files("the reference", reference, is_marked=True)
        self._generations = [[of_tree.with_files("a candidate", files) for files in one] for one in generations]
        self._before = None if before is None else of_tree.with_files("the base", before)
        self._has_entered_code = False
        self._deadline = time.monotonic() + limits.COMPARISON_SECONDS

    def difference_on(self, surface: Surface) -> Difference | None:
        """Return the first hard difference, or else the first new one. Raises CannotCompare."""
        soft = None
        subjects: list[Sample | Call] = [*surface.samples, *surface.calls]
        for subject in subjects:
            if isinstance(subject, Sample):
                found = self._on_sample(subject)
            else:
                found = self._on_call(subject, surface.samples)
            if found and (found.hard or not self._generations):
                return found
            soft = soft or found
        if self.inputs and self._code.has_functions and not self._has_entered_code:
            detail = "The spec's calls ran none of the code in its blast radius."
            remedy = "Check the blast radius, and install the project in editable mode (`pip install -e .`)."
            raise CannotCompare(Problem(kind="foreign_code", detail=detail, remedy=remedy))
        return soft

    def _ask(self, expression: Expression, calls: Sequence[Encoded]) -> list[tuple[Answer, Answer]]:
        of_code = self._code.ask(expression, calls)
        of_reference = self._reference.ask(expression, calls)
        self._has_entered_code |= any(answer.get("marks") for answer in of_code)
        pairs = zip(of_reference, of_code, strict=False)
        return [(agreement.essentials(one), agreement.essentials(other)) for one, other in pairs]

    def _on_sample(self, sample: Sample) -> Difference | None:
        expression = Expression(sample.when, tuple(sample.given))
        call = _call_with(sample.given)
        attempt = Attempt(call, *self._ask(expression, [call])[0])
        if not agreement.differs(attempt):
            self.inputs += attempt.is_answered
            return None
        self.inputs += 1
        if self._generations or self._is_new(expression, attempt):
            return self._difference(expression, attempt, is_hard=bool(self._generations))
        return None

    def _on_call(self, call: Call, samples: Sequence[Sample]) -> Difference | None:
        expression = Expression(call.when, tuple(call.forall))
        search = self._search(call, expression, samples)
        differing = [attempt for attempt in search.attempts if agreement.differs(attempt)]
        differing.sort(key=lambda attempt: values.size_of(attempt.call))
        self.inputs += sum(attempt.is_answered or agreement.differs(attempt) for attempt in search.attempts)

        def is_hard(attempt: Attempt) -> bool:
            return agreement.differs(attempt) and self._is_hard(expression, attempt)

        def is_new(attempt: Attempt) -> bool:
            return agreement.differs(attempt) and self._is_new(expression, attempt)

        for counts in (is_hard, is_new):
            found = next(filter(counts, differing), None)
            if found:
                return self._difference(expression, search.shrunk(found, counts), is_hard=counts is is_hard)
        return None

    def _search(self, call: Call, expression: Expression, samples: Sequence[Sample]) -> Search:
        """Return the finished search among the values that a call's generators describe."""
        by_name = {name: domains.domain_of(described) for name, described in call.forall.items()}

        def admits(arguments: Encoded) -> bool:
            return all(map(domains.Domain.admits, by_name.values(), arguments["items"]))

        def ask(calls: Sequence[Encoded]) -> list[tuple[Answer, Answer]]:
            pairs = self._ask(expression, calls)
            if not call.assume:
                return pairs
            unfit: Answer = {"unfit": "the spec assumes other values"}
            holding = [answer.get("returned") for answer in self._reference.ask(_assumption_of(call), calls)]
            return [pair if holds else (unfit, unfit) for pair, holds in zip(pairs, holding, strict=False)]

        rows = domains.Domain("tuple", tuple(by_name.values())).examples()[:_MOST_SEEDS]
        seeds = [values.call_of(row["items"]) for row in rows]
        for sample in samples:
            if sample.given.keys() >= by_name.keys():
                seeds.insert(0, _call_with({name: sample.given[name] for name in by_name}))
        seeds = list(filter(admits, seeds))

        parameters = [Parameter(name, tuple(domain.examples())) for name, domain in by_name.items()]
        constants = [*self._code.constants, *self._reference.constants]
        shared = set(self._code.constants) & set(self._reference.constants)
        likeliest = [constant for constant in constants if constant not in shared]
        likeliest += [constant for domain in by_name.values() for constant in domain.constants()]
        inputs = Inputs(parameters, seeds, likeliest, constants, admits)
        search = Search(ask, inputs, limits.COMPARED_INPUTS, lambda: time.monotonic() > self._deadline)
        search.run([Seed(seed, is_real=True) for seed in seeds])
        return search

    def _is_hard(self, expression: Expression, attempt: Attempt) -> bool:
        for candidates in self._generations:
            first, *others = [_answer_of(candidate, expression, attempt.call) for candidate in candidates]
            if all(agreement.agree(first, other) for other in others):
                return True
        return False

    def _is_new(self, expression: Expression, attempt: Attempt) -> bool:
        if self._before is None:
            return True
        return not agreement.agree(_answer_of(self._before, expression, attempt.call), attempt.new)

    def _difference(self, expression: Expression, attempt: Attempt, *, is_hard: bool) -> Difference:
        """Return a difference in words. Raises CannotCompare if the reference's answer is a matter of chance."""
        reference = _answer_of(self._reference, expression, attempt.call)
        if attempt.old["random"] or not agreement.agree(reference, attempt.old):
            detail = f"It could not be run: {expression.text} answers the same input in different ways."
            raise CannotCompare(Problem(kind="unavailable", detail=detail, remedy="Compare only what is repeatable."))
        code = attempt.new
        if "raised" in code:
            # Its message was left out of the comparison.
            code = _answer_of(self._code, expression, attempt.call)
        dialect = dialect_of("python")
        return Difference(
            when=expression.text,
            given=dict(zip(expression.names, map(dialect.spell, attempt.call["items"]), strict=True)),
            code=agreement.in_words(code, dialect),
            reference=agreement.in_words(reference, dialect),
            hard=is_hard,
        )


def _answer_of(version: Version, expression: Expression, call: Encoded) -> Answer:
    try:
        return version.ask(expression, [call])[0]
    except CannotCompare:
        return {"unfit": "it cannot be loaded"}


def _rounds(of_tree: Versions, benchmark: Sample, own: Files, reference: Files) -> tuple[tuple[float, ...], ...]:
    """Return the seconds that a call takes in each round, for the code and the reference, if they agree on it.

    The versions take turns and are timed from outside, so that neither one's word is taken.
    """
    names = tuple(benchmark.given)
    call = _call_with(benchmark.given)
    timed = [of_tree.with_files("the code", files, is_timed=True) for files in (own, reference)]
    results = [_answer_of(version, Expression(benchmark.when, names), call) for version in timed]
    if "returned" not in results[0] or not agreement.agree(*results):
        return ()

    def seconds_for(version: Version, times: int) -> float:
        began = time.perf_counter()
        repeated = values.call_of([times, *call["items"]])
        answer = _answer_of(version, Expression(benchmark.when, names, is_repeated=True), repeated)
        if "returned" not in answer:
            return limits.BEHAVIOUR_TIMED_CALL_SECONDS
        # A sleep returns at once in that process.
        slept: float = answer["slept"]
        return time.perf_counter() - began + slept

    # A quick call is repeated, until a round is long enough to measure.
    times = 1
    while max(seconds_for(version, times) for version in timed) < _SHORTEST_ROUND_SECONDS:
        times *= 4
    rounds = [[seconds_for(version, times) / times for version in timed] for _ in range(_BENCHMARK_ROUNDS)]
    return tuple(zip(*rounds, strict=True))
