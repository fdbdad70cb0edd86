"""Shows review records, takes a person's word on their findings, and adds a model's."""

import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

from depone.agents.collect import presets
from depone.core import limits
from depone.core.clock import now
from depone.core.credentials import redact
from depone.core.errors import DeponeError
from depone.core.evidence import Freshness
from depone.history.collect import reviews
from depone.history.models.review import Disposed, Disposition, Record, Records
from depone.history.rules import remembering
from depone.ledger import audit, store
from depone.system.git import worktree
from depone.system.git.repository import Repository
from depone.tasks.collect import record as tasks
from depone.tasks.collect.standing import Settings
from depone.testrun.collect import confinement

Say = Callable[[str], None]


def listed(path: Path, *, everything: bool) -> Records:
    repo = Repository.find(path)
    tree = worktree.snapshot(repo)
    found = (_record(repo, key, tree, 1) for key in reviews.keys(repo.state_dir))
    return Records(records=tuple(one for one in found if everything or not one.archived))


def show(path: Path, name: str | None) -> Records:
    repo = Repository.find(path)
    return Records(records=(_record(repo, _key(repo, name), worktree.snapshot(repo)),))


def dispose(
    path: Path, name: str | None, finding: str, disposition: Disposition, reason: str, by: str | None
) -> Records:
    repo = Repository.find(path)
    key = _key(repo, name)
    (last,) = reviews.revisions(repo.state_dir, key, 1)
    if not (noted := next((one for one in last.findings if one.id == finding.strip().lower()), None)):
        raise DeponeError(f"{key} has no finding {finding}.", "Copy its id from `depone review show`.")
    if noted.finding.blocks and noted.observation != "not_observed":
        remedy = f"Fix it and check again, or ask for a waiver: `depone waiver request --rule {noted.finding.rule} …`."
        raise DeponeError("That finding blocks, and is still there.", remedy)
    ruling = Disposed(
        finding=noted.id, evidence=noted.evidence, disposition=disposition, by=repo.person(by), reason=redact(reason)
    )
    store.append(repo.state_dir, kind="disposition", subject=key, body=ruling.model_dump_json(), at=now())
    return show(path, key)


def archive(path: Path, name: str | None) -> Records:
    repo = Repository.find(path)
    key = _key(repo, name)
    reviews.archive(repo.state_dir, key, reviews.revisions(repo.state_dir, key, 1)[0].number)
    return show(path, key)


def delete(path: Path, name: str) -> Records:
    """Its entries lose their bodies, so the ledger's chain still verifies."""
    repo = Repository.find(path)
    audit.prune(
        repo.state_dir, None, reviews.entries_of(repo.state_dir, _key(repo, name)), "A review record is deleted.", now()
    )
    return listed(path, everything=False)


def by_agent(
    path: Path, agent: str, questions: Sequence[str], seconds: float, sandbox: bool, progress: Say, warn: Say
) -> Records:
    """The target is the tree of the last revision, whatever has become of the work tree."""
    from depone.reviews.collect import reviewing

    if len(questions) > limits.FOLLOW_UPS:
        raise DeponeError(f"At most {limits.FOLLOW_UPS} follow-up questions can be asked.", "Leave some out.")
    repo = Repository.find(path)
    key, settings = _key(repo, None), Settings.usable(repo.root)
    (last,) = reviews.revisions(repo.state_dir, key, 1)
    known, settled = (
        presets.named(agent, settings.nearest_last),
        confinement.for_agent(settings.workspace.policy, sandbox, warn)[0],
    )
    file = repo.state_dir / f"transcripts/review-{uuid.uuid4().hex[:8]}.jsonl"
    opinions, notes, whole = reviewing.ask(repo, last.subject, known.agent, settled, questions, seconds, file, progress)
    update = {"number": last.number + 1, "at": now(), "phase": "completed" if whole else "failed", "seconds": None}
    revision = last.model_copy(update=update | {"opinions": tuple(opinions), "notes": tuple(notes)})
    store.append(repo.state_dir, kind="review", subject=key, body=revision.model_dump_json(), at=revision.at)
    return show(path, key)


def _key(repo: Repository, name: str | None) -> str:
    """Without a name, the open task's or the branch's."""
    task = tasks.opened(repo)
    wanted = name or (task.id if task else repo.ask("symbolic-ref", "-q", "--short", "HEAD") or "detached")
    keys = reviews.keys(repo.state_dir)
    if key := next((one for one in (wanted, f"{repo.name()}#{wanted.lstrip('#')}") if one in keys), None):
        return key
    raise DeponeError(f"There is no review record for {wanted}.", "Run `depone check`, or see `depone review list`.")


def _record(repo: Repository, key: str, tree: str, most: int = 100) -> Record:
    state, rulings = repo.state_dir, reviews.rulings(repo.state_dir, key)
    revisions = tuple(remembering.disposed(one, rulings) for one in reviews.revisions(state, key, most))
    about, tip = revisions[-1].subject, repo.commit(f"refs/heads/{key}")
    freshness: Freshness = "unknown"
    if about.tree:
        freshness = "fresh" if about.tree in (tree, tip and repo.tree(tip)) else "stale"
    kept = store.latest(state, "check" if about.tree else "pr", about.tree or about.sha or "", 1)
    return Record(
        id=key,
        archived=reviews.is_archived(state, key, revisions[-1].number),
        freshness=freshness,
        availability="available" if kept else "pruned",
        revisions=revisions,
    )
