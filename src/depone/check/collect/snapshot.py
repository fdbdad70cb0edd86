"""Collects the snapshot of a local change."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from depone.check.collect import intent, running
from depone.check.collect.flags import TestFlags
from depone.check.models.snapshot import Snapshot
from depone.config.collect.in_force import governing, has_newer_waivers, with_latest_waivers
from depone.core import limits
from depone.core.change import Change, Document
from depone.core.choices import Risk
from depone.core.evidence import Subject
from depone.core.runs import Grid
from depone.deep.collect.stored import required_results
from depone.languages.edits import Edits
from depone.languages.roles import role_of
from depone.policy import codeowners
from depone.policy.load import Effective
from depone.policy.schema import Policy
from depone.scans.collect import inspection, scanners
from depone.scans.models import Scan
from depone.specs.models import Specs
from depone.system.cache import Cache
from depone.system.git import trees, worktree
from depone.system.git.base import Base, find_base, resolve
from depone.system.git.repository import Repository, shown
from depone.testrun.collect import change as changes
from depone.testrun.collect import confinement, sketches
from depone.testrun.collect.executor import Progress, SuiteExecutor
from depone.testrun.collect.scratch import Scratch
from depone.testrun.rules import gaming

if TYPE_CHECKING:
    from depone.deep.collect.executor import Site


@dataclass(frozen=True)
class Collected:
    """`run_policy` is the policy under which code ran, with the sandbox that the caller asked for."""

    repo: Repository
    snapshot: Snapshot
    policy: Effective
    edits: Edits
    run_policy: Policy
    fresh: bool = False

    def site(self, budget: float, progress: Progress) -> "Site":
        """Return where more work on the checked tree runs. Its head is the base."""
        from depone.deep.collect.executor import Site

        subject = self.snapshot.subject
        files = self.snapshot.change.files
        return Site(self.repo, subject.base_sha, subject.tree or "", self.run_policy, files, budget, progress)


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
    intended: Sequence[str] = (),
    install: bool = False,
    flags: TestFlags | None = None,
    behaviour: bool = True,
    is_binding: bool = False,
) -> Collected:
    """Read a change and run its tests. With a `budget`, the tests themselves are measured too.

    A result that `is_binding` decides something, and so rests on no earlier run unless the policy allows that.
    """
    progress("Reading the change")
    repo = Repository.find(folder)
    is_work_tree = head is None
    commit = repo.commit("HEAD") if head is None else resolve(repo, head, "--head")
    start = find_base(repo, base, commit)
    tree = worktree.snapshot(repo) if is_work_tree else repo.tree(commit)
    claims = intent.claims_about(repo, tree, [*intent.claims_in_commits(repo, start.commit, commit), *intended])

    effective = with_latest_waivers(repo, governing(repo, start.tree, start.commit), start.ref, commit)
    policy, notes_on_flags = (flags or TestFlags()).applied_to(effective.policy, folder)
    fresh = fresh or (is_binding and not policy.tests.reuse)
    isolation = None
    if run:
        policy, isolation = confinement.settle(policy, sandbox)
    if install:
        policy = policy.model_copy(update={"tests": policy.tests.model_copy(update={"install": True})})

    deltas = trees.compare(repo, start.tree, tree)
    change = _read_change(repo, start, tree, deltas, policy, commit, head)
    edits = Edits(change)

    ran = running.Ran()
    # The code is read while its tests run, since this process only waits for them.
    with ThreadPoolExecutor(1) as reader:
        inspected = reader.submit(
            inspection.inspect, repo, start.tree, tree, deltas, change.files, is_work_tree=is_work_tree
        )
        sketched = reader.submit(sketches.code_signs, repo, tree, deltas, change.files)
        if run:
            effort = _effort(policy, is_wanted=behaviour, is_deep=bool(budget))
            ran = running.run(repo, start, tree, deltas, edits, policy, fresh, progress, effort)
    code_signs = sketched.result()
    depth = None
    if budget and ran.grids is not None:
        # Only a deep check loads the engines.
        from depone.deep.collect import executor, measure

        site = executor.Site(repo, start.commit, tree, policy, change.files, budget, progress, cluster)
        depth = measure.of_change(site, list(ran.suites), ran.grids)
    specs = _specs(repo, start, tree, change, policy, run and bool(change.files), fresh, progress)
    scans: tuple[Scan, ...] = ()
    if scan:
        scans = tuple(_scans(repo, start, tree, edits, ran.grids, fresh, progress))

    edited_since: tuple[str, ...] = ()
    took_a_while = bool(ran.grids or ran.commands or scans)
    if is_work_tree and took_a_while:
        edited_since = _edited_since(repo, tree)
    if isolation is not None:
        isolation = isolation.model_copy(update={"cluster": cluster is not None})
    snapshot = Snapshot(
        subject=_subject(repo, start, commit, tree, change.branch),
        change=change,
        codeowners=repo.document(start.tree, *codeowners.LOCATIONS, most=limits.CODEOWNERS_BYTES),
        related_tests=_related_tests(repo, tree, gaming.unparsed(change, code_signs)),
        code_signs=code_signs,
        scans=scans,
        inspection=inspected.result(),
        grids=ran.grids,
        reversals=ran.reversals,
        account=ran.account,
        behaviour=ran.behaviour,
        claims=claims,
        cached_at=ran.cached_at,
        run_notes=(*notes_on_flags, *ran.notes),
        depth=depth,
        specs=specs,
        verified=dict(required_results(repo, tree, start.tree, effective.policy)),
        commands=ran.commands,
        isolation=isolation,
        edited_since=edited_since,
        unpushed_waivers=_branch_with_unpushed_waivers(repo, start) if base is None else None,
    )
    return Collected(repo, snapshot, effective, edits, policy, fresh)


def with_must_pass(
    found: Collected, names: Sequence[str], fresh: bool, progress: Progress, old_tree: str | None = None
) -> Collected:
    """Add what the named tests of `old_tree`, which is the base by default, do on the new code."""
    if not names:
        return found
    repo, snapshot = found.repo, found.snapshot
    fresh = fresh or found.fresh
    base = snapshot.subject.base_sha
    span = intent.Span(old_tree or repo.tree(base), snapshot.subject.tree or "", base)
    results = intent.must_pass(repo, span, found.run_policy, names, snapshot.grids, fresh, progress)
    return replace(found, snapshot=snapshot.model_copy(update={"must_pass": (*snapshot.must_pass, *results)}))


def with_proofs(found: Collected, task_risk: Risk | None, progress: Progress) -> Collected:
    """Add the proofs that apply, if the check is a deep one or the risk of its task is high."""
    snapshot = found.snapshot
    if snapshot.depth is None and task_risk not in ("high", "critical"):
        return found
    if snapshot.grids is None or all(file.roles <= {"docs"} for file in snapshot.change.files):
        return found
    # Only such a check loads the engines.
    from depone.deep.collect import unasked_proofs

    proofs = unasked_proofs.of_change(found.site(limits.INQUIRY_SECONDS["prove"], progress), task_risk)
    return replace(found, snapshot=snapshot.model_copy(update={"proofs": tuple(proofs)}))


def _read_change(
    repo: Repository,
    start: Base,
    tree: str,
    deltas: Sequence[trees.Delta],
    policy: Policy,
    commit: str | None,
    head: str | None,
) -> Change:
    """Return the changed files, with the commit messages and the branch. With no `head`, it is the work tree's."""
    files = tuple(changes.read(repo, (start.tree, tree), deltas, policy))
    messages: tuple[str, ...] = ()
    if commit and commit != start.commit:
        messages = tuple(repo.messages(start.commit, commit))
    if head is not None:
        return Change(files=files, messages=messages, branch=head)
    branch = repo.ask("symbolic-ref", "-q", "--short", "HEAD") or None
    return Change(files=files, messages=messages, branch=branch, edited_submodules=tuple(trees.edited_submodules(repo)))


def _branch_with_unpushed_waivers(repo: Repository, start: Base) -> str | None:
    """Return the local twin of a remote base, if its waivers are ahead of the remote's."""
    branch = (start.ref or "").partition("/")[2]
    if start.ref and branch and has_newer_waivers(repo, f"refs/heads/{branch}", start.ref):
        return branch
    return None


def _effort(policy: Policy, *, is_wanted: bool, is_deep: bool) -> int:
    """Return how many times the usual number of inputs the old and the new code are compared on."""
    if not is_wanted or policy.tests.compare_behaviour is False:
        return 0
    return limits.BEHAVIOUR_DEEP_EFFORT if is_deep else 1


def _subject(repo: Repository, start: Base, commit: str | None, tree: str, branch: str | None) -> Subject:
    return Subject(
        type="change",
        repo=repo.name(),
        ref=branch,
        sha=commit if repo.tree(commit) == tree else None,
        tree=tree,
        base_ref=start.ref,
        base_sha=start.commit,
    )


def _edited_since(repo: Repository, tree: str) -> tuple[str, ...]:
    """Return the paths of the work tree that no longer match the tree that was checked."""
    now = worktree.snapshot(repo)
    if now == tree:
        return ()
    return tuple(delta.path for delta in trees.compare(repo, tree, now))


def _specs(
    repo: Repository, start: Base, tree: str, change: Change, policy: Policy, run: bool, fresh: bool, progress: Progress
) -> Specs | None:
    places = ("specs", "tests/specs", ".depone/oracles")
    touches_specs = any(path.startswith(places) for file in change.files for path in file.paths)
    if not touches_specs and not repo.entries(tree, *places):
        return None
    # Most repositories have no spec, and need not load the compiler.
    from depone.specs.collect import contracts

    with closing(Scratch(repo, start.commit)) as scratch:
        suite_executor = SuiteExecutor(repo, scratch, policy, change.files, fresh, progress) if run else None
        return contracts.collect(repo, start.tree, tree, change.files, suite_executor)


def _scans(
    repo: Repository,
    start: Base,
    tree: str,
    edits: Edits,
    grids: tuple[Grid, ...] | None,
    fresh: bool,
    progress: Progress,
) -> Iterator[Scan]:
    files = edits.change.files
    progress("Scanning")
    yield from scanners.on_diff(files, None if fresh else Cache(repo.state_dir / "scans"))

    # checkwash reads the diff for hidden failures, so it is needed only where the runs could not tell.
    runs_are_missing = not grids or any(run.problem for grid in grids for run in (*grid.new_new, *grid.new_old))
    test_side = [*(edit.file for edit in edits.files), *edits.settings, *edits.support]
    if runs_are_missing and any(file.status != "added" for file in test_side):
        yield scanners.checkwash(repo, start.tree, tree, files)


def _related_tests(repo: Repository, tree: str, change: Change) -> tuple[Document, ...]:
    words = gaming.search_words(change)
    if not words:
        return ()
    paths = {path for path in repo.mentioning(tree, words) if role_of(path) == "test"}
    if not paths:
        return ()
    entries = [entry for entry in repo.entries(tree) if shown(entry.path) in paths]
    return tuple(repo.documents(entries[: limits.RELATED_TEST_FILES]))
