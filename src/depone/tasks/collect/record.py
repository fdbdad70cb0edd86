"""Stores a task. The ledger's entry is the transition; the files and the guard's rules follow from it."""

import re
from importlib import resources
from pathlib import Path
from string import Template

from depone.check.models.task import Task
from depone.core import limits
from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.ledger import store
from depone.policy import frontmatter
from depone.report.escape import markdown
from depone.system import files, lock
from depone.system.git.repository import Repository
from depone.tasks import views
from depone.tasks.collect import cards, standing
from depone.tasks.rules import documents, gates

# The temporary file of a write to a document.
_DRAFT = re.compile(r"\.[\w-]+\.md\.[0-9a-f]{32}")


def latest(repo: Repository) -> Task | None:
    """Return this work tree's last task, open or not. Each work tree has its own."""
    bodies = store.latest(repo.state_dir, "task", _work_tree_name(repo), 1)
    if not bodies:
        return None
    return Task.model_validate_json(bodies[0])


def opened(repo: Repository) -> Task | None:
    """Return this work tree's open task, if it has one."""
    task = latest(repo)
    if task is None or not task.is_open:
        return None
    return task


def everything(repo: Repository) -> list[Task]:
    """Return the last state of every task, of all work trees."""
    return [Task.model_validate_json(body) for body in store.current(repo.state_dir, "task", by="id")]


def save(repo: Repository, before: Task | None, after: Task, event: str) -> Task:
    """Make a transition, and return the task as it is stored, with its next epoch and `event` in its log.

    `before` is what the caller saw. Raises DeponeError if another transition came first.
    """
    with lock.exclusive(repo.state_dir):
        stored = latest(repo)
        if _version_of(stored) != _version_of(before):
            raise DeponeError("Another command changed the task meanwhile.", "See `depone task status`, and try again.")
        rules_file = Path(standing.workspace_of(repo).standing_file)
        # This marker exists while a transition is under way, and so after one that was killed.
        unfinished = rules_file.with_name("unfinished")
        if stored and stored.id != after.id and unfinished.exists():
            _write_files(repo, stored)  # No later step of that task will come to finish its files.
        files.replace(unfinished, "")
        # The guard's rules go before the entry is written, so that a kill leaves it none that are out of date.
        rules_file.unlink(missing_ok=True)

        epoch = after.stage_epoch + 1
        at = now()
        log = (*after.log[-limits.TASK_LOG :], f"{at[:16]}Z, epoch {epoch}: {event}")
        task = after.but(stage_epoch=epoch, log=log)
        store.append(repo.state_dir, kind="task", subject=_work_tree_name(repo), body=task.model_dump_json(), at=at)
        _write_files(repo, task)
        standing.publish(repo, task)
        unfinished.unlink()
        return task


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
    return task


def _version_of(task: Task | None) -> tuple[str, int] | None:
    if task is None:
        return None
    return task.id, task.stage_epoch


def _write_files(repo: Repository, task: Task) -> None:
    """Bring a task's folder in line with the task. A light task has none."""
    if not task.folder:
        return
    # A write that was killed leaves its draft behind.
    for draft in (repo.root / task.root).rglob(".*.md.*"):
        if _DRAFT.fullmatch(draft.name):
            draft.unlink()
    if task.is_open:
        _write_missing_templates(repo, task)
    _write_state_files(repo, task)
    if task.stage == "accepted":
        cards.publish(repo, task, texts(repo, task))


def _write_missing_templates(repo: Repository, task: Task) -> None:
    for name in documents.names(task):
        file = repo.root / task.folder / name
        if not file.exists():
            template = resources.files("depone.tasks").joinpath("templates", name).read_text(encoding="utf-8")
            cards.write(repo, file, Template(template).substitute(goal=markdown(task.goal)))


def _write_state_files(repo: Repository, task: Task) -> None:
    """Write the files that only Depone writes. Each begins with the epoch, which is where the guard looks for it."""
    folder = repo.root / task.folder
    head = {"stage_epoch": task.stage_epoch}
    fields = task.model_dump(mode="json", by_alias=False, exclude={"log", "recovery_points"}, exclude_defaults=True)
    card = views.card(task).markdown()
    cards.write(repo, folder / "task.md", frontmatter.join(head | {"schema_version": 1} | fields, card))
    progress = views.progress(task).markdown()
    cards.write(repo, folder / "progress.md", frontmatter.join(head, progress))
    checkpoints = views.checkpoints(task, gates.checkpoints_of(task)).markdown()
    cards.write(repo, folder / "checkpoints.md", frontmatter.join(head, checkpoints))


def _work_tree_name(repo: Repository) -> str:
    """Return the subject of this work tree's tasks in the ledger. That of the main work tree is empty."""
    if repo.git_dir == repo.common_dir:
        return ""
    return repo.git_dir.name
