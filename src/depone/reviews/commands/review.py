"""Shows review records, takes a person's word on their findings, and adds a model's."""

import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from depone.agents.collect import presets
from depone.core import limits
from depone.core.clock import now
from depone.core.credentials import redact
from depone.core.errors import DeponeError
from depone.core.evidence import Freshness, Subject
from depone.history.collect import reviews
from depone.history.models.review import Disposed, Disposition, Noted, Record, Records, Revision
from depone.history.rules import remembering
from depone.ledger import audit, store
from depone.system.git import worktree
from depone.system.git.base import find_base
from depone.system.git.repository import Repository
from depone.tasks.collect import record as tasks
from depone.tasks.collect.standing import Settings
from depone.testrun.collect import confinement

Say = Callable[[str], None]


def listed(path: Path, *, everything: bool) -> Records:
    """Return the review records, each with its last revision. Archived ones are there only with `everything`."""
    repo = Repository.find(path)
    tree = worktree.snapshot(repo)
    records = []
    for key in reviews.keys(repo.state_dir):
        record = _record(repo, key, tree, most_revisions=1)
        if everything or not record.archived:
            records.append(record)
    return Records(records=tuple(records))


def show(path: Path, name: str | None) -> Records:
    """Return one record with its revisions. Without a name, it is the open task's or the branch's."""
    repo = Repository.find(path)
    key = _key(repo, name)
    record = _record(repo, key, worktree.snapshot(repo), most_revisions=100)
    return Records(records=(record,))


def dispose(
    path: Path, name: str | None, finding: str, disposition: Disposition, reason: str, by: str | None
) -> Records:
    """Record a person's word on a finding. Raises DeponeError if it is unknown, or blocks and is still there."""
    repo = Repository.find(path)
    key = _key(repo, name)
    noted = _finding_with_id(_last_revision(repo, key), finding.strip().lower())
    if noted is None:
        raise DeponeError(f"{key} has no finding {finding}.", "Copy its id from `depone review show`.")
    if noted.finding.blocks and noted.observation != "not_observed":
        remedy = f"Fix it and check again, or ask for a waiver: `depone waiver request --rule {noted.finding.rule} …`."
        raise DeponeError("That finding blocks, and is still there.", remedy)
    ruling = Disposed(
        finding=noted.id,
        evidence=noted.evidence,
        disposition=disposition,
        by=repo.person(by),
        reason=redact(reason),
        returns=noted.returns,
    )
    store.append(repo.state_dir, kind="disposition", subject=key, body=ruling.model_dump_json(), at=now())
    return show(path, key)


def archive(path: Path, name: str | None) -> Records:
    repo = Repository.find(path)
    key = _key(repo, name)
    reviews.archive(repo.state_dir, key, _last_revision(repo, key).number)
    return show(path, key)


def delete(path: Path, name: str) -> Records:
    """Delete a record, and return those that are left."""
    repo = Repository.find(path)
    entries = reviews.entries_of(repo.state_dir, _key(repo, name))
    # The entries lose only their bodies, so the ledger's chain still verifies.
    audit.prune(repo.state_dir, None, entries, "A review record is deleted.", now())
    return listed(path, everything=False)


def by_agent(
    path: Path,
    agent: str,
    questions: Sequence[str],
    seconds: float,
    sandbox: bool,
    progress: Say,
    warn: Say,
    name: str | None = None,
) -> Records:
    """Ask an agent to review a record's change, by default the current one's, and add its findings as a new revision.

    It reviews the tree of the last revision, whatever has become of the work tree.
    """
    # Only this command needs the client for agents, which is slow to load.
    from depone.reviews.collect import reviewing

    if len(questions) > limits.FOLLOW_UPS:
        raise DeponeError(f"At most {limits.FOLLOW_UPS} follow-up questions can be asked.", "Leave some out.")
    repo = Repository.find(path)
    key = _key(repo, name)
    settings = Settings.usable(repo.root)
    last = _last_revision(repo, key)
    preset = presets.named(agent, settings.nearest_last)
    policy = confinement.for_agent(settings.workspace.policy, sandbox, warn)[0]
    transcript = repo.state_dir / f"transcripts/review-{uuid.uuid4().hex[:8]}.jsonl"
    subject = last.subject
    if subject.type == "pull_request":
        subject = _as_local_change(repo, subject, progress)
    opinions, notes, completed = reviewing.ask(
        repo, subject, preset.agent, policy, questions, seconds, transcript, progress
    )
    phase = "completed" if completed else "failed"
    revision = last.model_copy(
        update={
            "number": last.number + 1,
            "at": now(),
            "phase": phase,
            # No verdict was reached here, so the dashboard must not count one.
            "seconds": None,
            "opinions": tuple(opinions),
            "notes": tuple(notes),
        }
    )
    store.append(repo.state_dir, kind="review", subject=key, body=revision.model_dump_json(), at=revision.at)
    return show(path, key)


def _as_local_change(repo: Repository, subject: Subject, progress: Say) -> Subject:
    """Fetch a pull request's commits, and return its subject with the head's tree and the commit that it grew from."""
    from depone.pulls.collect import head

    if not (subject.sha and subject.base_sha):
        raise DeponeError("The pull request could not be read.", f"See `depone pr {subject.number}`.")
    head.fetch(repo, subject.repo, (subject.base_sha, subject.sha), progress)
    start = find_base(repo, subject.base_sha, subject.sha)
    return subject.model_copy(update={"tree": repo.tree(subject.sha), "base_sha": start.commit})


def _key(repo: Repository, name: str | None) -> str:
    """Return the key of the named record, or else of the open task's or the branch's. Raises DeponeError if none."""
    task = tasks.opened(repo)
    if name:
        wanted = name
    elif task:
        wanted = task.id
    else:
        wanted = repo.ask("symbolic-ref", "-q", "--short", "HEAD") or "detached"
    keys = reviews.keys(repo.state_dir)
    pull_key = f"{repo.name()}#{wanted.lstrip('#')}"
    for key in (wanted, pull_key):
        if key in keys:
            return key
    raise DeponeError(f"There is no review record for {wanted}.", "Run `depone check`, or see `depone review list`.")


def _last_revision(repo: Repository, key: str) -> Revision:
    return reviews.revisions(repo.state_dir, key, 1)[0]


def _finding_with_id(revision: Revision, finding_id: str) -> Noted | None:
    for noted in revision.findings:
        if noted.id == finding_id:
            return noted
    return None


def _record(repo: Repository, key: str, work_tree: str, *, most_revisions: int) -> Record:
    """Return a record with its newest revisions, in which people's rulings are applied to the findings."""
    rulings = reviews.rulings(repo.state_dir, key)
    stored = reviews.revisions(repo.state_dir, key, most_revisions)
    revisions = tuple(remembering.disposed(revision, rulings) for revision in stored)
    last = revisions[-1]
    availability: Literal["available", "pruned"] = "pruned"
    if _result_is_kept(repo, last.subject):
        availability = "available"
    return Record(
        id=key,
        archived=reviews.is_archived(repo.state_dir, key, last.number),
        freshness=_freshness(repo, key, last.subject, work_tree),
        availability=availability,
        revisions=revisions,
    )


def _freshness(repo: Repository, key: str, subject: Subject, work_tree: str) -> Freshness:
    """Return whether what was judged is still the work tree, or the tip of the record's branch."""
    if not subject.tree:
        # It is a pull request, and only GitHub knows whether that has moved.
        return "unknown"
    if subject.tree == work_tree:
        return "fresh"
    tip = repo.commit(f"refs/heads/{key}")
    if tip and subject.tree == repo.tree(tip):
        return "fresh"
    return "stale"


def _result_is_kept(repo: Repository, subject: Subject) -> bool:
    """Return whether the ledger still has the whole assessment of a local change or a pull request."""
    if subject.tree:
        return bool(store.latest(repo.state_dir, "check", subject.tree, 1))
    return bool(store.latest(repo.state_dir, "pr", subject.sha or "", 1))
