"""Measures how many mutants of a whole package its tests kill, and watches that score; or referees properties."""

import json
from collections.abc import Callable
from pathlib import Path

from pydantic import Field, TypeAdapter, ValidationError

from depone.core import limits
from depone.core.base import Value
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment
from depone.core.rule import EvidenceFactory, Judgement
from depone.deep.collect.executor import Site
from depone.deep.collect.measure import measure
from depone.deep.collect.verify_context import VerifyContext
from depone.deep.models import Candidate, Depth
from depone.deep.rules import depth as rules
from depone.deep.rules import properties
from depone.guard.paths import Globs, inside
from depone.languages.roles import role_of
from depone.ledger import store
from depone.policy.schema import Policy
from depone.system.files import read_json
from depone.system.git.repository import Repository, shown
from depone.testrun.collect import packages

_KIND, _REMEMBERED = "mutants", 5
_EVERY_LINE = range(1, limits.SCANNED_BYTES)


class MutantsRequest(Value):
    path: Path = Path()
    under: tuple[Path, ...] = Field(default=(), description="Files or folders. By default, all Python source.")
    budget: float = Field(default=limits.PACKAGE_MUTANT_SECONDS, gt=0, description="Seconds for the mutants.")
    candidates: Path | None = Field(default=None, description="Proposed mutants, to run in place of the operators'.")
    properties: tuple[Path, ...] | None = Field(
        default=None, description="Judge these files, or else the catalogue's, in place of the suite."
    )
    cluster: str | None = Field(default=None, description="The address of a Dask scheduler.")


def mutants(request: MutantsRequest, progress: Callable[[str], None], warn: Callable[[str], None]) -> Assessment:
    candidates = _candidates(request.candidates) if request.candidates else None
    verify_context = VerifyContext.at(request.path)
    repo, tree, policy = verify_context.repo, verify_context.tree, verify_context.effective.policy
    scope = _inside(repo, request.path, request.under) or [""]
    paths = [shown(entry.path) for entry in repo.entries(tree) if entry.path.endswith(b".py")]
    tests = Globs(policy.tests.paths)
    paths = [path for path in paths if role_of(path, tests) == "source" and any(inside(path, name) for name in scope)]
    claims = _inside(repo, request.path, request.properties or ())
    if request.properties == ():
        claims = _inside(repo, repo.root, tuple(map(Path, verify_context.catalogue().properties)))
        if not claims:
            raise DeponeError("No file of properties is named.", "Try `depone verify properties tests/test_laws.py`.")
    paths = [path for path in paths if path not in claims]
    if not paths:
        raise DeponeError("There is no Python source file to mutate there.", "Name a folder that holds some.")
    suites = [pair.for_new_tests for pair in packages.pairs(repo, tree, tree, policy, policy)]
    site = Site(repo, verify_context.head, tree, policy, (), request.budget, progress, request.cluster)
    depth = measure(site, suites, dict.fromkeys(paths, _EVERY_LINE), candidates, claims)
    factory = verify_context.evidence_factory()
    # Only whole runs of the operators over the same files can be compared.
    series = json.dumps(scope) if candidates is None and not claims else ""
    judged = properties.judge(factory, depth) if claims else _scored(factory, depth, policy, repo, series)
    result = verify_context.conclude(factory, judged)
    store.record(repo.state_dir, _KIND, series * (result.evidence[0].completeness == "complete"), result, warn)
    if scope == [""] and candidates is None and not request.properties:
        verify_context.record("properties" if claims else "mutants", result, warn)
    return result


def _scored(factory: EvidenceFactory, depth: Depth, policy: Policy, repo: Repository, series: str) -> Judgement:
    judged = rules.of_mutants(factory, depth, policy.deep.min_mutation_score)
    item = judged.evidence[0].model_copy(update={"required": judged.evidence[0].state != "pending"})
    if series and item.completeness == "complete" and (score := rules.score(item.counts or {})) is not None:
        bodies = store.latest(repo.state_dir, _KIND, series, _REMEMBERED)
        judged.findings += rules.trend(
            score, [rules.score(json.loads(b)["evidence"][0]["counts"]) or 0 for b in bodies]
        )
        item = item.model_copy(update={"reason": f"{item.reason} The score is {score:.1f}%."})
    return Judgement([item], judged.findings)


def _inside(repo: Repository, start: Path, names: tuple[Path, ...]) -> list[str]:
    root, places = repo.root.resolve(), [(start / name).resolve() for name in names]
    for name, place in zip(names, places, strict=True):
        if not (place.is_relative_to(root) and place.exists()):
            raise DeponeError(f"{name} is not in this repository.", "Name files or folders inside it.")
    return sorted({"/".join(place.relative_to(root).parts) for place in places})


def _candidates(file: Path) -> list[Candidate]:
    remedy = 'Write a JSON list of {"path": …, "line": …, "before": …, "after": …}.'
    try:
        return TypeAdapter(list[Candidate]).validate_python(read_json(file, limits.PACKET_BYTES, remedy))
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise DeponeError(f"{file}: {'.'.join(map(str, error['loc']))} {error['msg']}.", remedy) from None
