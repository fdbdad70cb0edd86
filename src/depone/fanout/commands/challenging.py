"""Turns the fuel of a spec against its champion."""

import ast
import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

from depone.core.credentials import scrub
from depone.core.evidence import Verdict
from depone.core.runs import Problem
from depone.core.text import count
from depone.fanout.collect import discoveries as fuel
from depone.fanout.models import Assumption, Attack, Challenge, Example, Fuel, Rejected
from depone.guard.paths import normalise
from depone.guard.standing import covers
from depone.languages.roles import unit_of
from depone.languages.suites import SUFFIXES
from depone.policy.schema import Policy
from depone.policy.spec import Written
from depone.specs.collect import comparing
from depone.specs.models import Difference
from depone.system.git import trees
from depone.system.git.repository import Entry, Repository
from depone.testrun.collect import packages
from depone.testrun.collect.executor import SuiteExecutor
from depone.testrun.collect.scratch import Scratch


def challenge(repo: Repository, written: Written, settled: Policy, progress: Callable[[str], None]) -> Challenge:
    found = list(fuel.read(repo, written))
    rejected = [one for one in found if isinstance(one, Rejected)]
    lines = [one for one in found if not isinstance(one, Rejected)]
    commit = next((repo.commit(str(e.data.get("commit"))) for _, e in reversed(lines) if e.type == "champion"), None)
    if commit:  # Skeletons are drafted before the spec is committed, so they may rest on a commit's twin.
        bases = {entry.base_sha for _, entry in lines}
        known = {repo.tree(base) for base in bases if _is_below(repo, base, commit)}
        fitting = {base for base in bases if repo.commit(base) and repo.tree(base) in known}
        rejected += [
            Rejected(line=n, reason="Its base is not the champion's.") for n, e in lines if e.base_sha not in fitting
        ]
        lines = [(number, entry) for number, entry in lines if entry.base_sha in fitting]
    entries, attacks = [entry for _, entry in lines], list[Attack]()
    if commit:
        with closing(Scratch(repo, commit)) as scratch:
            executor, tree = SuiteExecutor(repo, scratch, settled, (), False, progress), repo.tree(commit)
            attacks = [*_inputs(executor, tree, written, entries), *_tests(executor, tree, entries)]
    outside = list(dict.fromkeys(_outside(written, entries)))
    lost, unrun = sum(attack.held is False for attack in attacks), sum(attack.held is None for attack in attacks)
    verdict: Verdict = "attention" if lost or outside or rejected else "ready"
    summary = f"The champion answers {lost:,} of {count(len(attacks), 'attack')} otherwise than its rivals."
    if not attacks or unrun:
        verdict = "needs_evidence"
        summary = f"{count(unrun, 'attack')} could not be run." if unrun else "The record holds nothing to try."
    if not commit:
        summary = "The record names no champion for this version of the spec. Run `depone fanout race`."
    result = Challenge(
        verdict=verdict,
        summary=summary,
        spec=written.spec.id,
        champion=commit,
        attacks=tuple(attacks),
        outside_radius=tuple(outside),
        rejected=tuple(sorted(rejected, key=lambda one: one.line)),
    )
    return scrub(result)


def _is_below(repo: Repository, base: str, commit: str) -> bool:
    return bool(repo.commit(base)) and repo.ask("merge-base", "--end-of-options", base, commit) == base


def _inputs(executor: SuiteExecutor, tree: str, written: Written, entries: Sequence[Fuel]) -> Iterator[Attack]:
    asked: list[tuple[str, comparing.Input, str]] = []
    for entry in entries:
        if entry.type == "ambiguity":
            example = Example.model_validate(entry.data)
            asked.append(("a skeleton", (example.call, {}), example.expected))
        elif entry.type == "difference":
            one = Difference.model_validate({key: value for key, value in entry.data.items() if key != "index"})
            asked.append((f"candidate {entry.data['index']}", (one.when, one.given), one.reference))
    asked = list({repr(one): one for one in asked}.values())
    said = comparing.answers(executor, tree, written.spec.imports, [input for _, input, _ in asked]) if asked else []
    for index, (source, (when, given), expected) in enumerate(asked):
        shown = when + "".join(f", {name} = {value}" for name, value in given.items())
        answer = said.detail if isinstance(said, Problem) else said[index]
        held = None if isinstance(said, Problem) else _meaning(answer) == _meaning(expected)
        yield Attack(source=source, input=shown, expected=expected, champion=answer, held=held)


def _meaning(words: str) -> object:
    verb, _, rest = words.partition(" ")
    if verb == "raises":
        return verb, rest.partition(":")[0].rpartition(".")[2]
    try:
        return verb, ast.literal_eval(rest)
    except (SyntaxError, ValueError):
        return words


def _tests(executor: SuiteExecutor, tree: str, entries: Sequence[Fuel]) -> Iterator[Attack]:
    repo = executor.repo
    for entry in (entry for entry in entries if entry.type == "eliminated_route" and entry.data["tests"]):
        tests, source = entry.data["tests"], f"candidate {entry.data['index']}"
        added = [Entry(path.encode(), "100644", trees.store(repo, text)) for path, text in tests.items()]
        mixed, cases = trees.mix(repo, tree, (), added), []
        for suite in (
            pair.for_new_tests for pair in packages.pairs(repo, mixed, mixed, executor.policy, executor.policy)
        ):
            if own := dict.fromkeys(unit_of(path) for path in tests if path.endswith(SUFFIXES[suite.language])):
                cases += [
                    case for case in executor.run(suite, mixed, own, f"the tests of {source}").cases if case.file in own
                ]
        for case in cases:
            held = {"passed": True, "failed": False}.get(case.outcome)
            yield Attack(
                source=source, input=case.id, expected="passed", champion=case.message or case.outcome, held=held
            )
        if not cases:
            yield Attack(source=source, input=", ".join(tests), expected="passed", champion="not run", held=None)


def _outside(written: Written, entries: Sequence[Fuel]) -> Iterator[Assumption]:
    for one in (Assumption.model_validate(entry.data) for entry in entries if entry.type == "assumption"):
        beyond = []
        for path in dict.fromkeys([*one.paths, *re.findall(r"[\w.-]+(?:/[\w.-]+)+\.\w{1,5}\b", one.text, re.A)]):
            with contextlib.suppress(ValueError):
                if covers(written.spec.blast_radius, normalise(path)):
                    continue
            beyond.append(path)
        if beyond:
            yield one.model_copy(update={"paths": tuple(beyond)})
