"""Traces acceptance criteria to the tests and trusted checks that satisfy them."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from depone.check.collect import named
from depone.check.collect.snapshot import Collected, collect
from depone.core import limits
from depone.core.change import Document
from depone.core.errors import DeponeError
from depone.core.gap import Gap
from depone.github import session
from depone.github.models import Checks, Place
from depone.packets.models.packet import Link, Trace
from depone.packets.rules import trace as rules
from depone.policy import spec as specs
from depone.policy import yamltree
from depone.policy.spec import Written
from depone.pulls.rules import criteria
from depone.pulls.rules.criteria import Stated
from depone.specs.collect.specs import refusal, suite_of
from depone.specs.rules import compiler
from depone.system.files import read_text
from depone.system.git.repository import Repository

# `12`, `#12`, `owner/name#12` or an address. Anything else names a file.
_ISSUE_REFERENCE = re.compile(r"([\w.-]+/[\w.-]+)?#\d+|\d+|https?://.*")
_MAP_REMEDY = "Write each criterion's id, then its tests: `AC-1: [tests/test_cart.py::test_total]`."


class TraceRequest(Place):
    source: str = Field(description="A Markdown file, or an issue's number or address.")
    map: Path | None = Field(default=None, description="YAML that lists tests under each criterion's id.")
    base: str | None = None
    run: bool = True
    fresh: bool = False


def trace(request: TraceRequest, progress: Callable[[str], None]) -> Trace:
    """Read the criteria of a document, run the tests that they name, and return how each criterion stands."""
    source, text = _read_source(request)
    spec = _read_spec(Document(path=source, text=text))
    if spec:
        stated = _criteria_of_spec(spec)
    else:
        stated = criteria.read(text)
    if len(stated) > limits.CRITERIA:
        raise DeponeError(f"{source} has more than {limits.CRITERIA:,} criteria.", "Split the document.")
    if request.map:
        stated = _with_mapped_tests(stated, request.map)
    if not stated:
        return rules.judge(source, stated, None, None, {}, [])
    if Repository.around(request.path) is None:
        return rules.judge(source, stated, None, None, {}, ["This is not a Git repository, so no test could be run."])

    change = collect(request.path, base=request.base, head=None, run=False, fresh=False, scan=False, progress=progress)
    test_names: set[str] = set()
    for criterion in stated:
        test_names.update(criterion.tests)
    runs = None
    if request.run and test_names:
        suite = suite_of(spec) if spec else None
        runs = named.run(change, test_names, request.fresh, progress, suite)
    reports, notes = _ask_producers(request, change)
    if spec and not _is_compiled(spec, change):
        # Tests that the spec did not compile to prove nothing about it, even if they pass.
        runs = None
        notes.append(f"{spec.tests} is missing, edited or out of date. Run `depone spec compile`.")
    return rules.judge(source, stated, change.snapshot.subject.tree, runs, reports, notes)


def _read_source(request: TraceRequest) -> tuple[str, str]:
    """Return the name and the text of the file or issue that holds the criteria."""
    if not _ISSUE_REFERENCE.fullmatch(request.source.strip()):
        return request.source, read_text(request.path / request.source, limits.PACKET_BYTES)
    place, number = session.target(request.source, "issues", request)
    return asyncio.run(_read_issue(place, number))


async def _read_issue(place: Place, number: int) -> tuple[str, str]:
    """Return an issue's address and text. Raises DeponeError if it cannot be read."""
    async with session.connect(place) as hosted:
        issue = await session.issue(hosted, number)
    if isinstance(issue, Gap):
        raise session.refusal(f"Issue {number} of {hosted.name}", issue)
    return issue.url, issue.body


def _read_spec(document: Document) -> Written | None:
    """Return the spec in a document, or None if it is no spec. Raises DeponeError if it is an invalid one."""
    if not specs.is_spec(document):
        return None
    spec_or_problems = specs.read(document)
    if isinstance(spec_or_problems, list):
        raise refusal(spec_or_problems)
    return spec_or_problems


def _criteria_of_spec(written: Written) -> list[Stated]:
    """Return a spec's criteria, each linked to the test that it compiles to."""
    stated = []
    for index, criterion in enumerate(written.spec.criteria):
        stated.append(
            Stated(
                id=criteria.spelt(criterion.id),
                text=_describe(criterion),
                line=written.tree.line(("criteria", index)) or 1,
                ticked=False,
                tests=(written.test_of(criterion),),
            )
        )
    return stated


def _describe(criterion: specs.Criterion) -> str:
    """Return a criterion's own words, or else what it runs and what it expects."""
    for words in (criterion.text, criterion.property, criterion.invariant):
        if words:
            return words
    action = criterion.when or criterion.command
    expected = criterion.then or criterion.raises or "ok"
    return f"{action}: {expected}"


def _is_compiled(spec: Written, change: Collected) -> bool:
    """Return whether the tree holds exactly the tests that the spec compiles to."""
    tree = change.snapshot.subject.tree or ""
    tests = change.repo.document(tree, spec.tests, most=limits.SNAPSHOT_BYTES)
    return tests is not None and tests.text == compiler.compiled(spec)


def _with_mapped_tests(stated: list[Stated], file: Path) -> list[Stated]:
    """Return the criteria, each with the tests that a map file lists for it after its own."""
    mapped = _read_map(file, stated)
    extended = []
    for criterion in stated:
        tests = [*criterion.tests, *mapped[criterion.id]]
        extended.append(replace(criterion, tests=tuple(dict.fromkeys(tests))))
    return extended


def _read_map(file: Path, stated: list[Stated]) -> dict[str, list[str]]:
    """Return the tests that a map file lists, by criterion. Raises DeponeError if it is invalid or has a wrong id."""
    text = read_text(file, limits.PACKET_BYTES)
    try:
        tree = yamltree.parse(text, depth=3, values=limits.WORKFLOW_VALUES, aliases=limits.WORKFLOW_ALIASES)
    except yamltree.YamlError as error:
        raise DeponeError(f"{file}:{error.line or 1}: {error}.", _MAP_REMEDY) from None
    if not isinstance(tree.data, dict):
        raise DeponeError(f"{file} is not a list of criteria with their tests.", _MAP_REMEDY)
    mapped: dict[str, list[str]] = {criterion.id: [] for criterion in stated}
    for key, value in tree.data.items():
        criterion_id = criteria.spelt(key)
        if criterion_id not in mapped:
            cause = f"{file}:{tree.line((key,))}: no criterion has the id {key}."
            raise DeponeError(cause, "Run `depone trace` without --map to see the ids. Rewording changes one.")
        names = value if isinstance(value, list) else [value]
        for name in names:
            if not isinstance(name, str):
                raise DeponeError(f"{file}:{tree.line((key,))}: a test's name must be text.", _MAP_REMEDY)
            mapped[criterion_id].append(name.strip())
    return mapped


def _ask_producers(request: TraceRequest, change: Collected) -> tuple[dict[str, list[Link]], list[str]]:
    """Return what the commit's checks report, by criterion, and notes on why they could not all be read.

    A producer is a check that the base's policy trusts to report on criteria.
    """
    if change.policy.problems:
        return {}, [f"The base's policy does not apply, so no producer is trusted: {change.policy.problems[0]}"]
    policy = change.policy.policy
    if not policy.acceptance.producers:
        return {}, []
    sha = change.snapshot.subject.sha
    if sha is None:
        return {}, ["The work tree has uncommitted edits, which no producer has seen."]
    try:
        checks = asyncio.run(_read_checks(request, sha))
    except DeponeError as error:
        return {}, [f"The producers could not be asked. {error}"]
    notes = []
    gap = checks.runs.gap or checks.workflows.gap
    if gap:
        notes.append(f"The producers could not be read: {gap.detail}.")
    return rules.reported(checks, policy), notes


async def _read_checks(place: Place, sha: str) -> Checks:
    async with session.connect(place) as hosted:
        return await hosted.runs(sha, with_reports=True)
