"""Decides whether an agent may stop, by checking what it changed."""

import os
import shutil
import time
from pathlib import Path

from depone.check.collect import intent
from depone.check.models.snapshot import Snapshot
from depone.check.models.task import Task
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment
from depone.history.models.saved import Saved
from depone.hook.sessions import KEPT_SECONDS, Mark, Session
from depone.setup.collect import hooks
from depone.system.cache import Cache
from depone.system.git import worktree
from depone.system.git.repository import Repository
from depone.tasks.collect import record
from depone.tasks.collect.standing import workspace_of
from depone.tasks.collect.task_change import TaskChange
from depone.tasks.rules import gates
from depone.turns import rules, views
from depone.turns.collect import change, jobs
from depone.turns.models import Answer, Job, StopRequest

# The part of the client's time limit that is kept for the answer to reach it.
_SPARE_SHARE = 0.2
_MOST_SPARE_SECONDS = 15


def on_stop(path: Path, request: StopRequest) -> Answer:
    """Return what to say at the end of a turn. The turn is over unless the agent is sent back, or its check runs on."""
    began = request.began or time.time()
    repo = Repository.find(path)
    session = Session(workspace_of(repo), request.session)
    limit = hooks.stop_seconds(repo, request.client)
    deadline = began + limit - min(limit * _SPARE_SHARE, _MOST_SPARE_SECONDS)
    _forget_old_sessions(session)
    try:
        return _answer(repo, session, request, deadline)
    except DeponeError as error:
        session.end_turn()
        return Answer(to_user=views.fault(f"{error.cause} {error.remedy}"))


def work(path: Path, session: str) -> None:
    """Run the check that a session waits for."""
    repo = Repository.find(path)
    jobs.work(repo, Session(workspace_of(repo), session))


def job_of(repo: Repository, session: Session, task: Task | None, tree: str) -> Job | None:
    """Return the check that a turn calls for, or None if it needs none. `tree` is the work tree's."""
    start = change.start_of(repo, session)
    base = change.base_of(repo, session, start, tree)
    if base is None and (start.at or task is None):
        return None
    if session.turn() is None:
        # Opening the turn here makes each later attempt to stop count from the same start.
        session.keep("turn", Mark(vars(start) | {"at": time.time()}))
    names = tuple(session.texts("names"))
    claims = _claims(repo, session, start, tree)
    if task is None:
        return Job(base=base or tree, tree=tree, head=repo.commit(start.head), names=names, claims=claims)
    facts = TaskChange(repo, task, tree).facts
    is_proven = not gates.unproven(task, facts) and not facts.strays and not names
    if is_proven or not facts.changed:
        return None
    return Job(base=task.start, tree=tree, head=repo.commit(task.head or ""), task=task.id, names=names, claims=claims)


def _answer(repo: Repository, session: Session, request: StopRequest, deadline: float) -> Answer:
    end = Mark.now(workspace_of(repo))
    end.tree = worktree.snapshot(repo)
    task = record.opened(repo)
    job = job_of(repo, session, task, end.tree)
    if job is None:
        last = session.last()
        session.end_turn(None if last and last.unsettled_base else end)
        return Answer()

    made = session.texts("objections")
    waiting = rules.objection_to(job.tree, None)
    if waiting in session.texts("told"):
        deadline = min(deadline, time.time())  # The user knows of this check, and has gone on to something else.
    outcome = jobs.outcome(repo, session, job, deadline)
    may_send_back = not request.is_final and not (task and _waits_for_person(task))
    if outcome is None:
        if may_send_back and rules.may_object(waiting, made, "", ()):
            session.note("objections", [waiting])
            return Answer(to_agent=views.STILL_RUNNING_TO_AGENT)
        session.note("told", [waiting])
        return Answer(to_user=views.STILL_RUNNING_TO_USER)
    result = outcome.result
    if result is None:
        session.end_turn(end)
        return Answer(to_user=views.fault(outcome.fault))

    command = _command_for(repo, job)
    if not rules.has_passed(result):
        if may_send_back and _objects(session, job, result):
            return Answer(to_agent=views.objection(result, command, gates.hold(task) if task else ""))
        end.unsettled_base = "" if task else job.base
    session.end_turn(end)
    lines = views.verdict(result, command, session.texts("told"))
    if result.verdict == "attention":
        old_failures = [rules.old_failure_of(finding) for finding in result.findings]
        session.note("told", [name for name in old_failures if name])
    return Answer(to_user=lines)


def _objects(session: Session, job: Job, result: Assessment) -> bool:
    """Return whether to send the agent back for a result that did not pass. If so, remember that."""
    objection = rules.objection_to(job.tree, result)
    gap = rules.gap_of(result)
    if not rules.may_object(objection, session.texts("objections"), gap, session.texts("told")):
        return False
    session.note("objections", [objection])
    session.note("told", [gap] if gap else [])
    return True


def _waits_for_person(task: Task) -> bool:
    """Return whether the agent has to stop before a task can go on. At a planning stage, the next step is its own."""
    return bool(task.waiting) or (bool(gates.hold(task)) and not task.is_planning)


def _claims(repo: Repository, session: Session, start: Mark, tree: str) -> tuple[str, ...]:
    """Return what the agent has said of corrected tests: in this turn's commits, or to a check of this very tree."""
    earlier = jobs.wanted(session)
    claims = list(earlier.claims) if earlier else []
    claims += intent.claims_in_commits(repo, repo.commit(start.head), repo.commit("HEAD"))
    saved = Cache(repo.state_dir / "snapshots").get(f"{tree}.json", Saved)
    if saved and isinstance(saved.snapshot, Snapshot) and saved.snapshot.claims:
        claims += saved.snapshot.claims.texts
    return tuple(dict.fromkeys(claims))


def _command_for(repo: Repository, job: Job) -> str:
    """Return the command that shows a job's change. Once that is committed, the default base may not."""
    if job.head is None or job.head == repo.commit("HEAD"):
        return "depone check"
    return f"depone check --base {job.head[:12]}"


def _forget_old_sessions(session: Session) -> None:
    for other in session.others():
        if os.path.getmtime(other.folder) < time.time() - KEPT_SECONDS:
            shutil.rmtree(other.folder, ignore_errors=True)
