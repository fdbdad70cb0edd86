"""Stores a task. The ledger's entry is the transition; the files and the guard's rules follow from it."""

import re
import uuid
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from string import Template

from depone.check.models.task import Task
from depone.config.collect import language
from depone.core import limits
from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.ledger import store
from depone.policy import frontmatter
from depone.report import translation
from depone.report.escape import markdown
from depone.system import files, lock
from depone.system.git.repository import Repository
from depone.tasks import views
from depone.tasks.collect import cards, standing
from depone.tasks.collect.position import Position
from depone.tasks.rules import documents, gates, guidance

# The temporary file of a write to a document.
_DRAFT = re.compile(r"\.[\w-]+\.md\.[0-9a-f]{32}")
# These mean something only in this clone, so a task's file leaves them out.
LOCAL_FIELDS = {"branch", "work_tree", "reflog_mark", "joined_at", "own_commits", "stashes"}
# The last state of each task, the newest first. Beside max(), SQLite gives the columns of the very row that has it.
_TASKS = """SELECT subject, json_extract(body, '$.stage'), json_extract(body, '$.branch'), body, max(seq) FROM entries
    WHERE kind = 'task' AND body IS NOT NULL GROUP BY json_extract(body, '$.id') ORDER BY 5 DESC"""


@dataclass(frozen=True)
class Sorted:
    """`here` is the task that is open in this work tree, or else the last that ended here.

    `elsewhere` has the other open tasks. Each names the branch to which it has gone.
    """

    here: Task | None
    elsewhere: tuple[Task, ...]
    position: Position

    def whereabouts(self) -> dict[str, str]:
        """Return how to get to each of the other open tasks, by its id."""
        return {task.id: guidance.whereabouts(task, self.position.local_branches) for task in self.elsewhere}

    def loose_files(self) -> tuple[str, ...]:
        """Return a warning for each task that waits elsewhere, and whose uncommitted files have come along."""
        repo = self.position.repo
        warnings = []
        for task in self.elsewhere:
            if task.folder and repo.run("ls-files", "--others", "--exclude-standard", "--", f":(literal){task.folder}"):
                warnings.append(f"{task.folder}/ belongs to a task that waits elsewhere. Do not commit it here.")
        return tuple(warnings)


def by_place(repo: Repository) -> Sorted:
    """Return the tasks that matter here. One belongs to its branch, in whichever work tree has that."""
    position = Position(repo)
    candidates = _candidates(position)
    found_here = []
    elsewhere = []
    for task in candidates:
        if task.branch is None:
            found_here.append(task)
            continue
        rivals = [other for other in candidates if other.is_open or other.started_at > task.started_at]
        trail = position.trail_of(task, taken={other.branch or "" for other in rivals if other.id != task.id})
        moved = task.but(branch=trail.branch)
        if position.is_at(task, trail):
            found_here.append(moved)
        elif task.is_open:
            elsewhere.append(moved)
    found_here.sort(key=lambda task: not task.is_open)
    elsewhere += [task for task in found_here[1:] if task.is_open]
    return Sorted(found_here[0] if found_here else None, tuple(elsewhere), position)


def _candidates(position: Position) -> list[Task]:
    """Return the open tasks, and the last that ended on this branch and in this work tree, the newest first."""
    tasks = []
    places_seen: set[str] = set()
    for work_tree, stage, branch, body, _ in store.rows(position.repo.state_dir, _TASKS):
        places = set()
        if work_tree == position.work_tree:
            places.add("work tree")
        elif branch is None:
            continue  # A task without a branch stays in its work tree.
        if branch and branch == position.branch:
            places.add("branch")
        if stage not in ("accepted", "closed") or places - places_seen:
            tasks.append(Task.model_validate_json(body))
        places_seen |= places
    return tasks


def latest(repo: Repository) -> Task | None:
    """Return the task that is open here, or else the last one that ended here."""
    return by_place(repo).here


def stored(repo: Repository, id: str) -> Task | None:
    """Return the last state of one task, as the ledger has it."""
    query = "SELECT body FROM entries WHERE kind = 'task' AND json_extract(body, '$.id') = ? ORDER BY seq DESC LIMIT 1"
    bodies = [body for (body,) in store.rows(repo.state_dir, query, id)]
    return Task.model_validate_json(bodies[0]) if bodies else None


def opened(repo: Repository) -> Task | None:
    """Return the task that is open here, if there is one."""
    task = latest(repo)
    if task is None or not task.is_open:
        return None
    return task


def everything(repo: Repository) -> list[Task]:
    """Return the last state of every task, of all work trees."""
    return [Task.model_validate_json(body) for body in store.current(repo.state_dir, "task", by="id")]


def save(repo: Repository, before: Task | None, after: Task, event: str, *, is_here: bool = True) -> Task:
    """Make a transition, and return the task as it is stored, with its next epoch and `event` in its log.

    `before` is the task that the caller saw: this one, or else the last one here. A task that is not here gets no
    files here. Raises DeponeError if another transition came first.
    """
    with lock.exclusive(repo.state_dir):
        found = by_place(repo)
        here = found.here
        known = stored(repo, after.id)
        _require_first(before, after, here, known)
        workspace = standing.workspace_of(repo)
        rules_file = Path(workspace.standing_file)
        # This marker exists while a transition is under way, and so after one that was killed.
        unfinished = rules_file.with_name("unfinished")
        if here and here.id != after.id and unfinished.exists():
            _write_files(repo, here)  # No later step of that task will come to finish its files.
        files.replace(unfinished, "")
        # The guard's rules go before the entry is written, so that a kill leaves it none that are out of date.
        rules_file.unlink(missing_ok=True)
        if after.is_open:
            after = _bound(after, found.position)
        branch_tasks = Path(workspace.branch_tasks_file)
        if not branch_tasks.exists() or not is_here or (known and known.branch != after.branch):
            files.replace(branch_tasks, uuid.uuid4().hex)  # Every work tree's guard then reads its rules again.

        epoch = after.stage_epoch + 1
        at = now()
        log = (*after.log[-limits.TASK_LOG :], f"{at[:16]}Z, epoch {epoch}: {event}")
        task = after.but(stage_epoch=epoch, log=log)
        work_tree = found.position.work_tree if is_here else task.work_tree
        store.append(repo.state_dir, kind="task", subject=work_tree, body=task.model_dump_json(), at=at)
        if is_here or (repo.root / task.folder / "task.md").exists():
            _write_files(repo, task)
        is_other_open = here is not None and here.is_open and here.id != task.id
        standing.publish(repo, here if is_other_open else task)
        unfinished.unlink()
        return task


def _require_first(before: Task | None, after: Task, here: Task | None, known: Task | None) -> None:
    """Raise DeponeError if the task has changed since the caller saw it, or another has been opened in its place."""
    seen = before if before and before.id == after.id else None
    is_crowded = after.is_open and here is not None and here.is_open and _version_of(here) != _version_of(before)
    if _version_of(known) != _version_of(seen) or is_crowded:
        raise DeponeError("Another command changed the task meanwhile.", "See `depone task status`, and try again.")


def _bound(task: Task, position: Position) -> Task:
    """Return an open task that is bound to a branch, and to the work tree in which that is checked out now."""
    if task.branch is None:
        return task.but(branch=position.branch, work_tree=position.work_tree)
    if task.work_tree == position.work_tree:
        return task
    own_commits = sorted({*task.own_commits, *position.trail_of(task).made})
    return task.but(**position.binding(), own_commits=tuple(own_commits))


def texts(repo: Repository, task: Task) -> dict[str, str]:
    """Return the text of each document that a task's agent fills in, by its name. A missing one is left out."""
    found = {}
    for name in documents.names(task):
        path = repo.root / task.folder / name
        if path.is_file():
            # Markdown ends a line at a carriage return too.
            found[name] = files.read_text(path, limits.PACKET_BYTES).replace("\r", "\n")
    return found


def in_file(repo: Repository, file: Path) -> Task:
    """Return the task in a `task.md`. Raises DeponeError if it is not valid, or lies in the wrong folder."""
    name = file.relative_to(repo.root).as_posix()
    task = frontmatter.read(name, files.read_text(file, limits.PACKET_BYTES), Task, "Restore it from Git.")
    if f"{task.folder}/task.md" != name:
        raise DeponeError(f"{name} belongs to another folder, or to a task without documents.", "Move it back.")
    # Anybody can write the file, so it has no say in which commits are the task's.
    return task.but(**{name: Task.model_fields[name].default for name in LOCAL_FIELDS})


def _version_of(task: Task | None) -> tuple[str, int] | None:
    if task is None:
        return None
    return task.id, task.stage_epoch


def _write_files(repo: Repository, task: Task) -> None:
    """Bring a task's folder in line with the task. A light task has at most a card."""
    if not task.folder:
        cards.publish(repo, task, {})
        return
    # A write that was killed leaves its draft behind.
    for draft in (repo.root / task.root).rglob(".*.md.*"):
        if _DRAFT.fullmatch(draft.name):
            draft.unlink()
    if task.is_open:
        _write_missing_templates(repo, task)
    _write_state_files(repo, task)
    cards.publish(repo, task, texts(repo, task))


def _write_missing_templates(repo: Repository, task: Task) -> None:
    for name in documents.names(task):
        file = repo.root / task.folder / name
        if not file.exists():
            template = resources.files("depone.tasks").joinpath("templates", name).read_text(encoding="utf-8")
            cards.write(repo, file, Template(_translated(repo, template)).substitute(goal=markdown(task.goal)))


def _translated(repo: Repository, template: str) -> str:
    """Return a template in the repository's language, also when the task is started over MCP."""
    with translation.speaking(lambda: language.in_force(repo.root)):
        return "\n".join(translation.translated(line) for line in template.split("\n"))


def _write_state_files(repo: Repository, task: Task) -> None:
    """Write the files that only Depone writes. Each begins with the epoch, which is where the guard looks for it."""
    folder = repo.root / task.folder
    head = {"stage_epoch": task.stage_epoch}
    left_out = {"log", "recovery_points", *LOCAL_FIELDS}
    fields = task.model_dump(mode="json", by_alias=False, exclude=left_out, exclude_defaults=True)
    card = views.card(task).markdown()
    cards.write(repo, folder / "task.md", frontmatter.join(head | {"schema_version": 1} | fields, card))
    progress = views.progress(task).markdown()
    cards.write(repo, folder / "progress.md", frontmatter.join(head, progress))
    checkpoints = views.checkpoints(task, gates.checkpoints_of(task)).markdown()
    cards.write(repo, folder / "checkpoints.md", frontmatter.join(head, checkpoints))
