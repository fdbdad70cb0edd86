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


class TraceRequest(Place):
    source: str = Field(description="A Markdown file, or an issue's number or address.")
    map: Path | None = Field(default=None, description="YAML that lists tests under each criterion's id.")
    base: str | None = None
    run: bool = True
    fresh: bool = False


def trace(request: TraceRequest, progress: Callable[[str], None]) -> Trace:
    source, text = _source(request)
    spec = specs.read(document) if specs.is_spec(document := Document(path=source, text=text)) else None
    if isinstance(spec, list):
        raise refusal(spec)
    stated = _of_spec(spec) if spec else criteria.read(text)
    if len(stated) > limits.CRITERIA:
        raise DeponeError(f"{source} has more than {limits.CRITERIA:,} criteria.", "Split the document.")
    stated = _mapped(stated, request.map) if request.map else stated
    if not stated or Repository.around(request.path) is None:
        notes = ["This is not a Git repository, so no test could be run."] * bool(stated)
        return rules.judge(source, stated, None, None, {}, notes)
    found = collect(request.path, base=request.base, head=None, run=False, fresh=False, scan=False, progress=progress)
    names = {name for criterion in stated for name in criterion.tests}
    runs = (
        named.run(found, names, request.fresh, progress, suite_of(spec) if spec else None)
        if request.run and names
        else None
    )
    reports, notes = _reports(request, found)
    tests = (
        found.repo.document(found.snapshot.subject.tree or "", spec.tests, most=limits.SNAPSHOT_BYTES) if spec else None
    )
    if spec and (tests is None or tests.text != compiler.compiled(spec)):
        runs, notes = None, [*notes, f"{spec.tests} is missing, edited or out of date. Run `depone spec compile`."]
    return rules.judge(source, stated, found.snapshot.subject.tree, runs, reports, notes)


def _of_spec(written: Written) -> list[Stated]:
    return [
        Stated(
            criteria.spelt(one.id),
            one.text or one.property or one.invariant or f"{one.when or one.command}: {one.then or one.raises or 'ok'}",
            written.tree.line(("criteria", index)) or 1,
            False,
            (written.test_of(one),),
        )
        for index, one in enumerate(written.spec.criteria)
    ]


def _source(request: TraceRequest) -> tuple[str, str]:
    if not re.fullmatch(r"([\w.-]+/[\w.-]+)?#\d+|\d+|https?://.*", request.source.strip()):
        return request.source, read_text(request.path / request.source, limits.PACKET_BYTES)
    place, number = session.target(request.source, "issues", request)

    async def read() -> tuple[str, str]:
        async with session.connect(place) as hosted:
            issue = await session.issue(hosted, number)
        if isinstance(issue, Gap):
            raise session.refusal(f"Issue {number} of {hosted.name}", issue)
        return issue.url, issue.body

    return asyncio.run(read())


def _mapped(stated: list[Stated], file: Path) -> list[Stated]:
    remedy = "Write each criterion's id, then its tests: `AC-1: [tests/test_cart.py::test_total]`."
    try:
        text = read_text(file, limits.PACKET_BYTES)
        tree = yamltree.parse(text, depth=3, values=limits.WORKFLOW_VALUES, aliases=limits.WORKFLOW_ALIASES)
    except yamltree.YamlError as error:
        raise DeponeError(f"{file}:{error.line or 1}: {error}.", remedy) from None
    if not isinstance(tree.data, dict):
        raise DeponeError(f"{file} is not a list of criteria with their tests.", remedy)
    more: dict[str, list[str]] = {criterion.id: [] for criterion in stated}
    for id, given in tree.data.items():
        tests = given if isinstance(given, list) else [given]
        if criteria.spelt(id) not in more:
            cause = f"{file}:{tree.line((id,))}: no criterion has the id {id}."
            raise DeponeError(cause, "Run `depone trace` without --map to see the ids. Rewording changes one.")
        if not all(isinstance(name, str) for name in tests):
            raise DeponeError(f"{file}:{tree.line((id,))}: a test's name must be text.", remedy)
        more[criteria.spelt(id)] += map(str.strip, tests)
    return [replace(one, tests=tuple(dict.fromkeys([*one.tests, *more[one.id]]))) for one in stated]


def _reports(request: TraceRequest, found: Collected) -> tuple[dict[str, list[Link]], list[str]]:
    policy, sha = found.policy.policy, found.snapshot.subject.sha
    if found.policy.problems:
        return {}, [f"The base's policy does not apply, so no producer is trusted: {found.policy.problems[0]}"]
    if not policy.acceptance.producers:
        return {}, []
    if sha is None:
        return {}, ["The work tree has uncommitted edits, which no producer has seen."]

    async def read() -> Checks:
        async with session.connect(request) as hosted:
            return await hosted.runs(sha, with_reports=True)

    try:
        checks = asyncio.run(read())
    except DeponeError as error:
        return {}, [f"The producers could not be asked. {error}"]
    gap = checks.runs.gap or checks.workflows.gap
    return rules.reported(checks, policy), [f"The producers could not be read: {gap.detail}."] if gap else []
