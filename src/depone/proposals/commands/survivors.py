"""`check --deep` with generators: asks for a test for each mutant that survived."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from depone.check.collect.snapshot import Collected
from depone.core import limits
from depone.deep.collect.executor import SuiteRun
from depone.deep.collect.measure import sources_of
from depone.deep.models import Depth, Mutant, Proposals
from depone.languages.suites import Suite
from depone.proposals.collect.new_tests import Placed
from depone.proposals.collect.rounds import Offer, Proposers, Round
from depone.proposals.rules.answers import Refused
from depone.proposals.rules.briefs import KILLING_TESTS, KillingTest
from depone.testrun.collect.executor import Progress, SuiteExecutor

_FAILING_RUNS = 2


def with_proposed_tests(
    found: Collected, proposers: Proposers, budget: float, progress: Progress, warn: Progress
) -> Collected:
    """Return a deep check with what became of the tests proposed for its survivors. With none, nobody is asked."""
    round = Round.at(found.site(budget, progress), proposers, warn)
    depth = found.snapshot.depth or Depth()
    survivors = [mutant for mutant in depth.mutants if mutant.fate == "survived"]
    if not survivors:
        return found
    return replace(found, snapshot=found.snapshot.model_copy(update={"proposals": _propose_tests(round, survivors)}))


def _propose_tests(round: Round, survivors: Sequence[Mutant]) -> Proposals:
    numbered = dict(enumerate(survivors[: limits.PROPOSALS], 1))
    listed = []
    for number, mutant in numbered.items():
        listed.append({"mutant": number, **mutant.model_dump(include={"path", "line", "before", "after"})})
    offers = round.ask(KILLING_TESTS, {"mutants": listed})

    sources = sources_of(round.site, {mutant.path for mutant in survivors})
    killing: dict[Placed, Offer[KillingTest]] = {}
    with round.site.suite_executors() as (suite_executor, *_):
        for offer in offers:
            number = offer.entry.mutant
            try:
                if number not in numbered:
                    raise Refused(f"there is no mutant {number}")
                if any(earlier.entry.mutant == number for earlier in killing.values()):
                    raise Refused(f"an earlier test kills mutant {number}")
                placed = Placed.of(round, offer.entry, [test.path for test in killing], round.site.budget)
                round.site.progress(f"Trying {placed.path}")
                _require_a_kill(suite_executor, placed, numbered[number], sources)
                killing[placed] = offer
            except Refused as reason:
                round.refuse(offer, reason)
        disturbing = _disturbing(round, suite_executor, {test: offer.entry.code for test, offer in killing.items()})

    admitted = {}
    for placed, offer in killing.items():
        if placed in disturbing:
            round.refuse(offer, f"with {placed.path}, the whole suite fails: {disturbing[placed]}")
            continue
        mutant = numbered[offer.entry.mutant]
        round.admit(offer, f"{placed.path} kills `{mutant.after}` at {mutant.path}:{mutant.line}")
        admitted[placed.path] = offer.entry.code
    return round.finish(KILLING_TESTS, admitted)


def _require_a_kill(suite_executor: SuiteExecutor, test: Placed, mutant: Mutant, sources: Mapping[str, str]) -> None:
    """Raise Refused unless a test passes on the code and fails on the mutant, each time."""
    assert mutant.span
    start, end, text = mutant.span
    source = sources[mutant.path]
    before, own, after = source[:start], source[start:end], source[end:]
    test.require_passing(suite_executor, {}, "does not pass on the code")
    for attempt in range(_FAILING_RUNS):
        run = test.run(suite_executor, {mutant.path: before + text + after})
        if not any(case.outcome == "failed" and case.cause != "crash" for case in run.cases):
            raise Refused(f"{test.path} is flaky" if attempt else f"{test.path} does not fail on the mutant")
    test.require_passing(suite_executor, {}, "is flaky")

    # A test that searches the file for the right text would fail on any mutant, and check no behaviour.
    is_first_on_its_line = not before.rpartition("\n")[2].strip()
    spaced = f"{own} " if is_first_on_its_line else f" {own} "
    test.require_passing(suite_executor, {mutant.path: before + spaced + after}, "is flaky, or reads the source's text")


def _disturbing(round: Round, suite_executor: SuiteExecutor, codes: Mapping[Placed, str]) -> dict[Placed, str]:
    """Return those of some tests that make their whole suite fail, each with the first failure."""

    def failures_with(suite: Suite, added: Sequence[Placed]) -> set[str]:
        tree = round.tree_with({test.path: codes[test] for test in added})
        seconds = round.site.policy.tests.timeout_seconds
        run = SuiteRun(suite, tree, None, seconds, {}, every_test=True).carry_out(suite_executor)
        failures = {case.id for case in run.cases if case.outcome == "failed"}
        if run.problem:
            failures.add(run.problem.detail)
        return failures

    # A test's own suite is found in the tree that has it, so two of them need not be equal.
    tests_by_suite = defaultdict(list)
    for test in codes:
        tests_by_suite[test.suite.root, test.suite.language].append(test)
    disturbing = {}
    for tests in tests_by_suite.values():
        suite = tests[0].suite
        round.site.progress("Running the whole suite with the proposed tests")
        if not failures_with(suite, tests):
            continue
        # A test of the project's may fail in the sandbox, whatever is added.
        known = failures_with(suite, [])
        kept: list[Placed] = []
        for test in tests:
            new = failures_with(suite, [*kept, test]) - known
            if new:
                disturbing[test] = min(new)
            else:
                kept.append(test)
    return disturbing
