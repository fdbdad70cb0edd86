"""Measures how many mutants of a whole package its tests kill, and watches that score over time."""

import json
from collections.abc import Callable
from pathlib import Path

from pydantic import Field, TypeAdapter, ValidationError

from depone.git import worktree
from depone.git.repository import Repository, shown
from depone.guard.paths import Globs, inside
from depone.ledger import store
from depone.ledger.files import read_json
from depone.model import limits
from depone.model.base import Value
from depone.model.clock import now
from depone.model.deep import Candidate
from depone.model.errors import DeponeError
from depone.model.evidence import Assessment, Subject
from depone.rules import governance
from depone.rules.conclude import conclude
from depone.rules.reading.roles import role_of
from depone.rules.rule import Witness
from depone.rules.tests import depth as rules
from depone.rules.worktype import classify
from depone.verify import packages
from depone.verify.collect import policy_in
from depone.verify.deep.measure import Site, measure

_KIND, _REMEMBERED = "mutants", 5
_EVERY_LINE = range(1, limits.SCANNED_BYTES)


class MutantsRequest(Value):
    path: Path = Path()
    under: tuple[Path, ...] = Field(default=(), description="Files or folders. By default, all Python source.")
    budget: float = Field(default=limits.PACKAGE_MUTANT_SECONDS, gt=0, description="Seconds for the mutants.")
    candidates: Path | None = Field(default=None, description="Proposed mutants, to run in place of the operators'.")


def mutants(request: MutantsRequest, progress: Callable[[str], None], warn: Callable[[str], None]) -> Assessment:
    candidates = _candidates(request.candidates) if request.candidates else None
    repo = Repository.find(request.path)
    head, tree = repo.commit("HEAD"), worktree.snapshot(repo)
    effective = policy_in(repo, repo.tree(head), head)
    policy, scope = effective.policy, _scope(repo, request)
    paths = [shown(entry.path) for entry in repo.entries(tree) if entry.path.endswith(b".py")]
    tests = Globs(policy.tests.paths)
    paths = [path for path in paths if role_of(path, tests) == "source" and any(inside(path, name) for name in scope)]
    if not paths:
        raise DeponeError("There is no Python source file to mutate there.", "Name a folder that holds some.")
    suites = [pair.for_new_tests for pair in packages.pairs(repo, tree, tree, policy, policy)]
    site = Site(repo, head, tree, policy, (), request.budget, progress)
    depth = measure(site, suites, dict.fromkeys(paths, _EVERY_LINE), candidates)
    subject = Subject(type="repository", repo=repo.name(), sha=head if repo.tree(head) == tree else None, tree=tree)
    witness = Witness(subject, now(), effective.digest)
    judged = rules.of_mutants(witness, depth, policy.deep.min_mutation_score)
    item = judged.evidence[0].model_copy(update={"required": judged.evidence[0].state != "pending"})
    # Only whole runs of the operators over the same files can be compared.
    series = json.dumps(scope) if candidates is None and item.completeness == "complete" else ""
    if series and (score := rules.score(item.counts or {})) is not None:
        bodies = store.latest(repo.state_dir, _KIND, series, _REMEMBERED)
        earlier = [rules.score(json.loads(body)["evidence"][0]["counts"]) or 0 for body in bodies]
        judged.findings += rules.trend(score, earlier)
        item = item.model_copy(update={"reason": f"{item.reason} The score is {score:.1f}%."})
    governed = governance.judge(witness, effective, ())
    result = conclude(witness, effective, classify([], [], policy), 0, [item, *governed.evidence], judged.findings, ())
    store.record(repo.state_dir, _KIND, series, result, warn)
    return result


def _scope(repo: Repository, request: MutantsRequest) -> list[str]:
    places = [(request.path / name).resolve() for name in request.under]
    if not all(place.is_relative_to(repo.root.resolve()) for place in places):
        raise DeponeError("A path lies outside the repository.", "Name files or folders inside it.")
    return sorted({"/".join(place.relative_to(repo.root.resolve()).parts) for place in places} or {""})


def _candidates(file: Path) -> list[Candidate]:
    remedy = 'Write a JSON list of {"path": …, "line": …, "before": …, "after": …}.'
    try:
        return TypeAdapter(list[Candidate]).validate_python(read_json(file, limits.PACKET_BYTES, remedy))
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise DeponeError(f"{file}: {'.'.join(map(str, error['loc']))} {error['msg']}.", remedy) from None
