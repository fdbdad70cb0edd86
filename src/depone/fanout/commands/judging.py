"""Judges one candidate of a race: against the spec and the gates, and later against the champion."""

from collections.abc import Iterable, Sequence

from depone.check.models.task import Stray, TaskScope
from depone.check.rules import task_scope
from depone.fanout.collect.generators import Generators
from depone.fanout.models import Candidate
from depone.fanout.rules import racing
from depone.guard.paths import inside
from depone.guard.standing import GuardRules, covers
from depone.languages.roles import role_of
from depone.policy.spec import ORACLE_CODE, SPEC_TESTS, SPECS
from depone.proposals.collect.generating import Made
from depone.specs.collect import comparing, specs
from depone.specs.models import Comparison, Met, Sample
from depone.specs.rules import calls
from depone.system.git import trees
from depone.system.git.repository import Entry
from depone.system.git.trees import Delta
from depone.tasks.commands import delegating


def judge(generators: Generators, base: str, candidate: Candidate, made: Made) -> Candidate:
    """Commit what a generator made on top of `base`, and return the candidate with its verdict.

    The cheapest way to lose comes first: a candidate that strays is not run, and one that fails a criterion is only
    read.
    """
    if made.turn.outcome != "finished" or not made.files:
        return candidate.model_copy(update={"reason": made.turn.detail or "It changed nothing."})
    repo = generators.repo
    spec_id = generators.written.spec.id
    tree = made.applied(repo, generators.tree)
    commit = repo.dated_commit(tree, base, f"Implement {spec_id}")
    trees.keep(repo, commit)
    candidate = candidate.model_copy(update={"commit": commit})

    deltas = trees.compare(repo, generators.tree, tree, renames=False)
    scope = TaskScope(task=spec_id, changed=len(deltas), strays=tuple(_strays(generators, deltas)))
    criteria: dict[str, Met] = {}
    if not scope.strays:
        # The criteria run without the candidate's own tests, which could rig them.
        without_own_tests = trees.mix(repo, tree, own_tests(deltas), ())
        with generators.suite_executor() as suite_executor:
            concern = specs.run_criteria(suite_executor, generators.written, without_own_tests)
        criteria = concern.outcomes or {}
        if concern.trouble and "not_seen" in criteria.values() and "failed" not in criteria.values():
            reason = f"Its criteria did not run. {concern.trouble}"
            return candidate.model_copy(update={"criteria": criteria, "reason": reason})

    meets_criteria = set(criteria.values()) == {"passed"}
    check = delegating.judged(
        repo, base, commit, generators.settings, generators.isolation, scope, made.turn, run=meets_criteria
    )
    verdict, passed, reason = racing.outcome(check, criteria)
    return candidate.model_copy(
        update={"criteria": criteria, "check": check, "verdict": verdict, "passed": passed, "reason": reason}
    )


def compare(generators: Generators, champion_commit: str, rival_commit: str, *, timed: bool) -> Comparison:
    """Compare the champion, as "the code", with a rival. With `timed`, also run the spec's benchmark on both."""
    repo = generators.repo
    spec = generators.written.spec
    benchmark = None
    if timed and spec.benchmark:
        benchmark = Sample(when=spec.benchmark.when, given=spec.benchmark.given)
    surface = comparing.Surface(spec.imports, calls.calls_of(spec), calls.samples_of(spec), benchmark)
    champion_code = comparing.code_in(repo, champion_commit, spec.blast_radius)
    rival_code = comparing.code_in(repo, rival_commit, spec.blast_radius)
    with generators.suite_executor() as suite_executor:
        return comparing.compare(suite_executor, repo.tree(champion_commit), surface, champion_code, rival_code)


def own_tests(deltas: Iterable[Delta]) -> list[Entry]:
    """Return the test files that a candidate adds."""
    return [delta.new for delta in deltas if delta.new and _adds_a_test(delta)]


def _adds_a_test(delta: Delta) -> bool:
    return delta.old is None and role_of(delta.path) == "test"


def _strays(generators: Generators, deltas: Sequence[Delta]) -> list[Stray]:
    """Return a candidate's edits that the guard's rules or the spec do not allow."""
    rules = GuardRules(vars(generators.settings.standing()))
    strays = list(task_scope.strays([delta.path for delta in deltas], rules))
    radius = generators.written.spec.blast_radius
    for delta in deltas:
        if any(inside(delta.path, folder) for folder in (SPECS, SPEC_TESTS, ORACLE_CODE)):
            strays.append(Stray(path=delta.path, rule="spec", reason=f"It edits {delta.path}, by which it is judged."))
        elif not covers(radius, delta.path) and not _adds_a_test(delta):
            reason = f"It edits {delta.path}, outside the blast radius."
            strays.append(Stray(path=delta.path, rule="spec", reason=reason))
    return strays
