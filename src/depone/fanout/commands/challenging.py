"""Tries a spec's champion on what its fan-outs turned up: the inputs and tests of skeletons and rival candidates."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import NamedTuple

from depone.core.credentials import scrub
from depone.core.errors import DeponeError
from depone.core.evidence import Verdict
from depone.core.runs import Case, Problem
from depone.core.text import count
from depone.deep.collect.executor import Site
from depone.fanout.collect import discoveries
from depone.fanout.commands import attacking
from depone.fanout.models import Assumption, Attack, Challenge, Example, Fuel, Rejected
from depone.fanout.rules.skeletons import meaning
from depone.guard.paths import normalise
from depone.guard.standing import covers
from depone.languages.roles import unit_of
from depone.languages.suites import SUFFIXES
from depone.policy.schema import Policy
from depone.policy.spec import Written
from depone.proposals.collect.rounds import Proposers, Round
from depone.specs.collect import comparing
from depone.specs.models import Difference
from depone.specs.rules.agreement import can_be_compared
from depone.system.git import trees
from depone.system.git.repository import Entry, Repository
from depone.testrun.collect import packages
from depone.testrun.collect.executor import SuiteExecutor
from depone.testrun.collect.scratch import Scratch

# Something in a sentence that looks like the path of a file in a folder.
_PATH_IN_TEXT = re.compile(r"[\w.-]+(?:/[\w.-]+)+\.\w{1,5}\b", re.ASCII)
# Whether the champion held against a test, by the test's outcome. Any other outcome says nothing.
_HELD = {"passed": True, "failed": False}


class _Expectation(NamedTuple):
    """What a skeleton or a rival, the `source`, expects of an input, in words."""

    source: str
    input: comparing.Input
    expected: str


def challenge(
    repo: Repository,
    written: Written,
    policy: Policy,
    progress: Callable[[str], None],
    proposers: Proposers | None = None,
) -> Challenge:
    """Return how the latest champion of a spec answers each recorded input and test, and each proposed attack."""
    by_line: dict[int, Fuel] = {}
    rejected = []
    for line in discoveries.read(repo, written):
        if isinstance(line, Rejected):
            rejected.append(line)
        else:
            number, entry = line
            by_line[number] = entry
    entries = list(by_line.values())
    champion = _latest_champion(repo, entries)

    if proposers and not written.spec.imports:
        raise DeponeError(f"{written.spec.id} imports nothing that an attack could call.", "Give the spec `imports`.")
    attacks = []
    proposals = None
    if champion:
        bases = _bases_of(repo, champion, entries)
        for number, entry in by_line.items():
            if entry.base_sha not in bases:
                rejected.append(Rejected(line=number, reason="Its base is not the champion's."))
        entries = [entry for entry in entries if entry.base_sha in bases]
        with closing(Scratch(repo, champion)) as scratch:
            executor = SuiteExecutor(repo, scratch, policy, (), False, progress)
            tree = repo.tree(champion)
            attacks += _attacks_with_inputs(executor, tree, written, entries)
            attacks += _attacks_with_tests(executor, tree, entries)
            if proposers:
                # The caller has warned already if there is no sandbox.
                round = Round.at(Site(repo, champion, tree, policy, (), 0, progress), proposers, lambda _: None)
                proposed, proposals = attacking.propose_attacks(round, executor, written, entries)
                attacks += proposed

    outside = _assumptions_outside_radius(written, entries)
    verdict, summary = _conclusion(champion, attacks, has_open_points=bool(outside or rejected))
    result = Challenge(
        verdict=verdict,
        summary=summary,
        spec=written.spec.id,
        champion=champion,
        attacks=tuple(attacks),
        outside_radius=tuple(outside),
        proposals=proposals,
        rejected=tuple(sorted(rejected, key=lambda rejection: rejection.line)),
    )
    return scrub(result)


def _conclusion(champion: str | None, attacks: Sequence[Attack], has_open_points: bool) -> tuple[Verdict, str]:
    """Return the verdict and the summary of a challenge."""
    if not champion:
        return "needs_evidence", "The record names no champion for this version of the spec. Run `depone fanout race`."
    if not attacks:
        return "needs_evidence", "The record holds nothing to try."
    held = [attack.held for attack in attacks]
    if None in held:
        return "needs_evidence", f"{count(held.count(None), 'attack')} could not be run."
    lost = held.count(False)
    summary = f"The champion answers {lost:,} of {count(len(attacks), 'attack')} otherwise than expected."
    if lost or has_open_points:
        return "attention", summary
    return "ready", summary


def _latest_champion(repo: Repository, entries: Sequence[Fuel]) -> str | None:
    """Return the commit of the last recorded champion, or None if there is none or the repository has lost it."""
    for entry in reversed(entries):
        if entry.type == "champion":
            return repo.commit(str(entry.data.get("commit")))
    return None


def _bases_of(repo: Repository, champion: str, entries: Sequence[Fuel]) -> set[str]:
    """Return those of the entries' bases that have the same tree as one that the champion descends from.

    Skeletons are drafted before the spec is committed, so they may rest on another commit with the same files.
    """
    bases = {entry.base_sha for entry in entries}
    existing = [base for base in bases if repo.commit(base)]
    ancestor_trees = {repo.tree(base) for base in existing if _is_ancestor(repo, base, champion)}
    return {base for base in existing if repo.tree(base) in ancestor_trees}


def _is_ancestor(repo: Repository, base: str, commit: str) -> bool:
    return repo.ask("merge-base", "--end-of-options", base, commit) == base


def _attacks_with_inputs(executor: SuiteExecutor, tree: str, written: Written, entries: Sequence[Fuel]) -> list[Attack]:
    """Call the champion on each recorded input, and compare its answer with the expected one."""
    expectations = _expectations(entries)
    if not expectations:
        return []
    inputs = [expectation.input for expectation in expectations]
    answers = comparing.answers(executor, tree, written.spec.imports, inputs)
    attacks = []
    for index, (source, (when, given), expected) in enumerate(expectations):
        if isinstance(answers, Problem):
            answer = answers.detail
            held = None
        else:
            answer = answers[index]
            held = None
            if can_be_compared(answer):
                held = meaning(answer) == meaning(expected)
        values = "".join(f", {name} = {value}" for name, value in given.items())
        attacks.append(Attack(source=source, input=when + values, expected=expected, champion=answer, held=held))
    return attacks


def _expectations(entries: Sequence[Fuel]) -> list[_Expectation]:
    """Return, each once, the skeletons' unshared examples and the inputs on which a rival differed."""
    found = []
    for entry in entries:
        if entry.type == "ambiguity":
            example = Example.model_validate(entry.data)
            found.append(_Expectation("a skeleton", (example.call, {}), example.expected))
        elif entry.type == "difference":
            fields = {key: value for key, value in entry.data.items() if key != "index"}
            difference = Difference.model_validate(fields)
            source = f"candidate {entry.data['index']}"
            found.append(_Expectation(source, (difference.when, difference.given), difference.reference))
    # An input holds a dictionary, so it cannot be a key itself.
    distinct = {repr(expectation): expectation for expectation in found}
    return list(distinct.values())


def _attacks_with_tests(executor: SuiteExecutor, tree: str, entries: Sequence[Fuel]) -> list[Attack]:
    """Run on the champion the tests that each of its rivals wrote."""
    attacks = []
    for entry in entries:
        if entry.type != "eliminated_route" or not entry.data["tests"]:
            continue
        tests = entry.data["tests"]
        source = f"candidate {entry.data['index']}"
        cases = _run_tests(executor, tree, tests, source)
        for case in cases:
            answer = case.message or case.outcome
            held = _HELD.get(case.outcome)
            attacks.append(Attack(source=source, input=case.id, expected="passed", champion=answer, held=held))
        if not cases:
            paths = ", ".join(tests)
            attacks.append(Attack(source=source, input=paths, expected="passed", champion="not run", held=None))
    return attacks


def _run_tests(executor: SuiteExecutor, tree: str, tests: Mapping[str, str], source: str) -> list[Case]:
    """Add some test files, given as texts by path, to a tree, and return the cases in them."""
    repo = executor.repo
    added = [Entry(path.encode(), "100644", trees.store(repo, text)) for path, text in tests.items()]
    with_tests = trees.mix(repo, tree, (), added)
    cases = []
    for pair in packages.pairs(repo, with_tests, with_tests, executor.policy, executor.policy):
        suite = pair.for_new_tests
        selection = dict.fromkeys(unit_of(path) for path in tests if path.endswith(SUFFIXES[suite.language]))
        if selection:
            run = executor.run(suite, with_tests, selection, f"the tests of {source}")
            cases += [case for case in run.cases if case.file in selection]
    return cases


def _assumptions_outside_radius(written: Written, entries: Sequence[Fuel]) -> list[Assumption]:
    """Return, each once, the assumptions that name files outside the blast radius, with just those files."""
    found = []
    for entry in entries:
        if entry.type != "assumption":
            continue
        assumption = Assumption.model_validate(entry.data)
        named = dict.fromkeys([*assumption.paths, *_PATH_IN_TEXT.findall(assumption.text)])
        outside = tuple(path for path in named if not _is_in_radius(written, path))
        if outside:
            found.append(assumption.model_copy(update={"paths": outside}))
    return list(dict.fromkeys(found))


def _is_in_radius(written: Written, path: str) -> bool:
    try:
        return covers(written.spec.blast_radius, normalise(path))
    except ValueError:  # It is no path inside the repository.
        return False
