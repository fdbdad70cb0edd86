"""Collects the snapshot of a local change."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from depone.check.models.snapshot import Snapshot
from depone.config.collect.in_force import governing, policy_in
from depone.core import limits
from depone.core.change import Change, Document
from depone.core.evidence import Subject
from depone.core.runs import CommandResult, Grid
from depone.core.text import listing
from depone.deep.collect.stored import required_results
from depone.languages.edits import Edits
from depone.languages.roles import role_of
from depone.languages.suites import Suite
from depone.policy import codeowners
from depone.policy.load import Effective
from depone.policy.schema import POLICY_PATH, Policy
from depone.scans.collect import inspection, scanners
from depone.scans.models import Scan
from depone.specs.models import Specs
from depone.system.git import trees, worktree
from depone.system.git.base import Base, find_base, resolve
from depone.system.git.repository import Repository, shown
from depone.system.git.trees import Delta
from depone.testrun.collect import change as changes
from depone.testrun.collect import confinement, packages
from depone.testrun.collect.crossing import cross
from depone.testrun.collect.executor import Progress, SuiteExecutor
from depone.testrun.collect.fourway import FourWay
from depone.testrun.collect.scratch import Scratch
from depone.testrun.rules import gaming


@dataclass(frozen=True)
class Collected:
    repo: Repository
    snapshot: Snapshot
    policy: Effective
    edits: Edits


def collect(
    folder: Path,
    *,
    base: str | None,
    head: str | None,
    run: bool,
    fresh: bool,
    scan: bool,
    progress: Progress,
    budget: float | None = None,
    cluster: str | None = None,
    sandbox: bool = False,
) -> Collected:
    """With a `budget`, the tests themselves are measured too."""
    progress("Reading the change")
    repo = Repository.find(folder)
    commit = repo.commit("HEAD") if head is None else resolve(repo, head, "--head")
    start = find_base(repo, base, commit)
    tree = worktree.snapshot(repo) if head is None else repo.tree(commit)
    effective = governing(repo, start.tree, start.commit)
    policy, isolation = confinement.settle(effective.policy, sandbox) if run else (effective.policy, None)
    deltas = trees.compare(repo, start.tree, tree)
    branch = (repo.ask("symbolic-ref", "-q", "--short", "HEAD") or None) if head is None else head
    change = Change(
        files=tuple(changes.read(repo, deltas, effective.policy)),
        messages=tuple(repo.messages(start.commit, commit)) if commit and commit != start.commit else (),
        branch=branch,
        edited_submodules=tuple(trees.edited_submodules(repo)) if head is None else (),
    )
    edits = Edits(change)
    inspected = inspection.inspect(repo, start.tree, tree, deltas, change.files, is_work_tree=head is None)
    subject = Subject(
        type="change",
        repo=repo.name(),
        ref=branch,
        sha=commit if repo.tree(commit) == tree else None,
        tree=tree,
        base_ref=start.ref,
        base_sha=start.commit,
    )
    grids, commands, notes, suites = (
        _run(repo, start, tree, deltas, edits, policy, fresh, progress) if run else (None, (), (), [])
    )
    depth = None
    if budget and grids is not None:
        from depone.deep.collect import executor, measure

        site = executor.Site(repo, start.commit, tree, policy, change.files, budget, progress, cluster)
        depth = measure.of_change(site, suites, grids)
    specs = _specs(repo, start, tree, change, policy, run and bool(change.files), fresh, progress)
    scans = tuple(_scans(repo, start, tree, edits, grids, progress)) if scan else ()
    now = worktree.snapshot(repo) if head is None and (grids or commands or scans) else tree
    snapshot = Snapshot(
        subject=subject,
        change=change,
        codeowners=repo.document(start.tree, *codeowners.LOCATIONS, most=limits.CODEOWNERS_BYTES),
        related_tests=_related_tests(repo, tree, change),
        scans=scans,
        inspection=inspected,
        grids=grids,
        run_notes=notes,
        depth=depth,
        specs=specs,
        verified=dict(required_results(repo, tree, start.tree, effective.policy)),
        commands=commands,
        isolation=isolation and isolation.model_copy(update={"cluster": cluster is not None}),
        edited_since=tuple(delta.path for delta in trees.compare(repo, tree, now)) if now != tree else (),
    )
    return Collected(repo, snapshot, effective, edits)


def _run(
    repo: Repository,
    start: Base,
    tree: str,
    deltas: list[Delta],
    edits: Edits,
    policy: Policy,
    fresh: bool,
    progress: Progress,
) -> tuple[tuple[Grid, ...], tuple[CommandResult, ...], tuple[str, ...], list[Suite]]:
    files = edits.change.files
    if not files:
        return (), (), (), []
    proposed = policy_in(repo, tree).policy if any(file.path == POLICY_PATH for file in files) else policy
    found = packages.pairs(repo, start.tree, tree, policy, proposed)
    chosen = packages.affected(repo, tree, found, edits.change)
    crossed = cross(repo, start.tree, tree, deltas, files)
    with closing(Scratch(repo, start.commit, policy.tests.junit or "")) as scratch:
        suite_executor = SuiteExecutor(repo, scratch, policy, files, fresh, progress)
        chosen = packages.without_bystanders(chosen, edits.change, suite_executor.can_run)
        grids = tuple(FourWay(suite_executor, crossed, edits, pair).run() for pair in chosen)
        commands = []
        for name, command in policy.commands.model_dump(exclude_none=True).items():
            result = suite_executor.command(name, command, tree)
            before = suite_executor.command(name, command, start.tree).passed if result.passed is False else None
            commands.append(result.model_copy(update={"passed_before": before}))
        notes = scratch.notes() if grids else []
    if others := [pair.for_new_tests for pair in found if pair not in chosen]:
        names = (f"{suite.root or '.'} ({suite.language})" for suite in others)
        notes.append(f"Suites that the change does not touch were not run: {listing(names)}.")
    return grids, tuple(commands), tuple(notes), [pair.for_new_tests for pair in chosen if pair.new]


def _specs(
    repo: Repository, start: Base, tree: str, change: Change, policy: Policy, run: bool, fresh: bool, progress: Progress
) -> Specs | None:
    places = ("specs", "tests/specs", ".depone/oracles")
    if not (
        repo.entries(tree, *places) or any(path.startswith(places) for file in change.files for path in file.paths)
    ):
        return None
    from depone.specs.collect import contracts  # Most repositories have no spec, and need not load the compiler.

    with closing(Scratch(repo, start.commit)) as scratch:
        suite_executor = SuiteExecutor(repo, scratch, policy, change.files, fresh, progress) if run else None
        return contracts.collect(repo, start.tree, tree, change.files, suite_executor)


def _scans(
    repo: Repository, start: Base, tree: str, edits: Edits, grids: tuple[Grid, ...] | None, progress: Progress
) -> Iterator[Scan]:
    files = edits.change.files
    progress("Scanning")
    yield from scanners.on_diff(files)
    undecided = not grids or any(run.problem for grid in grids for run in (*grid.new_new, *grid.new_old))
    if undecided and any(
        file.status != "added" for file in (*(e.file for e in edits.files), *edits.settings, *edits.support)
    ):
        yield scanners.checkwash(repo, start.tree, tree, files)


def _related_tests(repo: Repository, tree: str, change: Change) -> tuple[Document, ...]:
    words = gaming.search_words(change)
    paths = {path for path in repo.mentioning(tree, words) if role_of(path) == "test"} if words else set()
    entries = [entry for entry in repo.entries(tree) if shown(entry.path) in paths] if paths else []
    return tuple(repo.documents(entries[: limits.RELATED_TEST_FILES]))
