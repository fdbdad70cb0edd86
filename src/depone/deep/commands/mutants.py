"""Measures how many mutants of a whole package its tests kill, and watches that score; or referees properties."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from pydantic import Field, TypeAdapter, ValidationError

from depone.core import limits
from depone.core.base import Value
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment
from depone.core.rule import EvidenceFactory, Judgement
from depone.deep.collect.executor import Site
from depone.deep.collect.measure import measure, nearest_suite, suites_of
from depone.deep.collect.verify_context import VerifyContext
from depone.deep.models import Candidate, Depth
from depone.deep.rules import depth as rules
from depone.deep.rules import properties
from depone.guard.paths import Globs, inside
from depone.languages.roles import role_of
from depone.ledger import store
from depone.policy.models import Instrument
from depone.policy.schema import Policy
from depone.system.files import read_json
from depone.system.git.repository import Repository, shown

_LEDGER_KIND = "mutants"
_NO_SERIES = ""
_RUNS_COMPARED = 5
WHOLE_REPOSITORY = [""]
EVERY_LINE = range(1, limits.SCANNED_BYTES)


class MutantsRequest(Value):
    path: Path = Path()
    under: tuple[Path, ...] = Field(default=(), description="Files or folders. By default, all Python and Go source.")
    budget: float = Field(default=limits.PACKAGE_MUTANT_SECONDS, gt=0, description="Seconds for the mutants.")
    candidates: Path | None = Field(default=None, description="Proposed mutants, to run in place of the operators'.")
    properties: tuple[Path, ...] | None = Field(
        default=None, description="Judge these files, or else the catalogue's, in place of the suite."
    )
    cluster: str | None = Field(default=None, description="The address of a Dask scheduler.")


def mutants(request: MutantsRequest, progress: Callable[[str], None], warn: Callable[[str], None]) -> Assessment:
    """Run mutants against the suite, or against files of properties, and record the result.

    Raises DeponeError if the request names nothing to mutate, or something outside the repository.
    """
    candidates = None
    if request.candidates:
        candidates = read_candidates(request.candidates)
    context = VerifyContext.at(request.path)
    repo = context.repo
    policy = context.effective.policy
    scope = scope_of(repo, request)
    property_files = _property_files(context, request)
    suites = suites_of(repo, context.tree, policy)
    paths = [path for path in sources_in(context, scope) if path not in property_files]
    # Candidates and properties are about Python.
    uses_operators = candidates is None and not property_files
    go_paths = []
    if uses_operators:
        go_paths = [path for path in sources_in(context, scope, ".go") if nearest_suite(path, suites)]
    paths += go_paths
    if not paths:
        languages = "Python or Go" if uses_operators else "Python"
        raise DeponeError(f"There is no {languages} source file to mutate there.", "Name a folder that holds some.")

    site = Site(repo, context.head, context.tree, policy, (), request.budget, progress, request.cluster)
    depth = measure(site, suites, dict.fromkeys(paths, EVERY_LINE), candidates, property_files)

    # Only whole runs of the operators over the same files can be compared. They form a series, under one ledger key.
    series = _NO_SERIES
    if uses_operators:
        series = json.dumps(scope)
        if go_paths:
            series += " with Go"
    factory = context.evidence_factory()
    if property_files:
        judged = properties.judge(factory, depth)
    else:
        judged = _judge_with_score(factory, depth, policy, repo, series)
    assessment = context.conclude(factory, judged)

    if assessment.evidence[0].completeness != "complete":
        series = _NO_SERIES
    store.record(repo.state_dir, _LEDGER_KIND, series, assessment, warn)
    # A check takes only a run that the caller has not narrowed.
    if scope == WHOLE_REPOSITORY and candidates is None and not request.properties:
        instrument: Instrument = "properties" if property_files else "mutants"
        context.record(instrument, assessment, warn)
    return assessment


def scope_of(repo: Repository, request: MutantsRequest) -> list[str]:
    """Return the files and folders to mutate, as paths in the repository."""
    return _repository_paths(repo, request.path, request.under) or WHOLE_REPOSITORY


def sources_in(context: VerifyContext, scope: Sequence[str], suffix: str = ".py") -> list[str]:
    """Return the source files of the tree that have a suffix and lie in the scope."""
    test_paths = Globs(context.effective.policy.tests.paths)
    sources = []
    for entry in context.repo.entries(context.tree):
        if not entry.path.endswith(suffix.encode()):
            continue
        path = shown(entry.path)
        if role_of(path, test_paths) == "source" and any(inside(path, place) for place in scope):
            sources.append(path)
    return sources


def _property_files(context: VerifyContext, request: MutantsRequest) -> list[str]:
    """Return the files of properties to judge: none, those that the request names, or else the catalogue's."""
    if request.properties is None:
        return []
    if request.properties:
        return _repository_paths(context.repo, request.path, request.properties)
    listed = [Path(name) for name in context.catalogue().properties]
    if not listed:
        raise DeponeError("No file of properties is named.", "Try `depone verify properties tests/test_laws.py`.")
    return _repository_paths(context.repo, context.repo.root, listed)


def _judge_with_score(
    factory: EvidenceFactory, depth: Depth, policy: Policy, repo: Repository, series: str
) -> Judgement:
    """Judge the mutants. For a complete run of a series, also give the score and compare it with earlier ones."""
    judged = rules.of_mutants(factory, depth, policy.deep.min_mutation_score)
    item = judged.evidence[0]
    # Measuring is this command's whole job, so the result is required even without a floor in the policy.
    item = item.model_copy(update={"required": item.state != "pending"})
    if series and item.completeness == "complete":
        score = rules.score(item.counts or {})
        if score is not None:
            judged.findings += rules.trend(score, _earlier_scores(repo, series))
            item = item.model_copy(update={"reason": f"{item.reason} The score is {score:.1f}%."})
    return Judgement([item], judged.findings)


def _earlier_scores(repo: Repository, series: str) -> list[float]:
    scores = []
    for body in store.latest(repo.state_dir, _LEDGER_KIND, series, _RUNS_COMPARED):
        counts = json.loads(body)["evidence"][0]["counts"]
        scores.append(rules.score(counts) or 0)
    return scores


def _repository_paths(repo: Repository, start: Path, names: Sequence[Path]) -> list[str]:
    """Return names that are relative to `start` as sorted paths in the repository. Raises DeponeError for others."""
    root = repo.root.resolve()
    paths = set()
    for name in names:
        place = (start / name).resolve()
        if not place.is_relative_to(root) or not place.exists():
            raise DeponeError(f"{name} is not in this repository.", "Name files or folders inside it.")
        paths.add("/".join(place.relative_to(root).parts))
    return sorted(paths)


def read_candidates(file: Path) -> list[Candidate]:
    """Return the proposed mutants in a JSON file. Raises DeponeError, naming the first mistake, if it has one."""
    remedy = 'Write a JSON list of {"path": …, "line": …, "before": …, "after": …}.'
    try:
        return TypeAdapter(list[Candidate]).validate_python(read_json(file, limits.PACKET_BYTES, remedy))
    except ValidationError as invalid:
        error = invalid.errors()[0]
        location = ".".join(map(str, error["loc"]))
        raise DeponeError(f"{file}: {location} {error['msg']}.", remedy) from None
