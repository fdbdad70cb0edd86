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

_DRAFT = re.compile(r"\.[\w-]+\.md\.[0-9a-f]{32}")


def latest(repo: Repository) -> Task | None:
    """Each work tree has its own, open or not."""
    return next(map(Task.model_validate_json, store.latest(repo.state_dir, "task", _place(repo), 1)), None)


def opened(repo: Repository) -> Task | None:
    task = latest(repo)
    return task if task and task.is_open else None


def everything(repo: Repository) -> list[Task]:
    return [Task.model_validate_json(body) for body in store.current(repo.state_dir, "task", by="id")]


def save(repo: Repository, before: Task | None, after: Task, event: str) -> Task:
    """`before` is what the caller saw. If another transition came first, this one loses.

    The guard's rules are removed before the entry is written, so a kill leaves it none that are out of date.
    """
    with lock.exclusive(repo.state_dir):
        found = latest(repo)
        if (found and (found.id, found.stage_epoch)) != (before and (before.id, before.stage_epoch)):
            raise DeponeError("Another command changed the task meanwhile.", "See `depone task status`, and try again.")
        rules = Path(standing.workspace_of(repo).standing_file)
        unfinished = rules.with_name("unfinished")
        if found and found.id != after.id and unfinished.exists():
            _write(repo, found)
        files.replace(unfinished, "")
        rules.unlink(missing_ok=True)
        epoch, at = after.stage_epoch + 1, now()
        task = after.but(stage_epoch=epoch, log=(*after.log[-limits.TASK_LOG :], f"{at[:16]}Z, epoch {epoch}: {event}"))
        store.append(repo.state_dir, kind="task", subject=_place(repo), body=task.model_dump_json(), at=at)
        _write(repo, task)
        standing.publish(repo, task)
        unfinished.unlink()
        return task


def texts(repo: Repository, task: Task) -> dict[str, str]:
    paths = {name: repo.root / task.folder / name for name in documents.names(task)}
    texts = {name: files.read_text(path, limits.PACKET_BYTES) for name, path in paths.items() if path.is_file()}
    return {name: text.replace("\r", "\n") for name, text in texts.items()}  # Markdown ends a line there too.


def in_file(repo: Repository, file: Path) -> Task:
    name = file.relative_to(repo.root).as_posix()
    task = frontmatter.read(name, files.read_text(file, limits.PACKET_BYTES), Task, "Restore it from Git.")
    if f"{task.folder}/task.md" != name:
        raise DeponeError(f"{name} belongs to another folder, or to a task without documents.", "Move it back.")
    return task


def _write(repo: Repository, task: Task) -> None:
    if not task.folder:
        return
    folder = repo.root / task.folder
    for draft in (repo.root / task.root).rglob(".*.md.*"):
        if _DRAFT.fullmatch(draft.name):
            draft.unlink()
    for name in documents.names(task):
        if task.is_open and not (folder / name).exists():
            template = resources.files("depone.tasks").joinpath("templates", name).read_text(encoding="utf-8")
            cards.write(repo, folder / name, Template(template).substitute(goal=markdown(task.goal)))
    head = {"stage_epoch": task.stage_epoch}
    fields = task.model_dump(mode="json", by_alias=False, exclude={"log", "recovery_points"}, exclude_defaults=True)
    cards.write(
        repo, folder / "task.md", frontmatter.join(head | {"schema_version": 1} | fields, views.card(task).markdown())
    )
    cards.write(repo, folder / "progress.md", frontmatter.join(head, views.progress(task).markdown()))
    cards.write(
        repo, folder / "checkpoints.md", frontmatter.join(head, views.checkpoints(task, gates.CHECKPOINTS).markdown())
    )
    if task.stage == "accepted":
        cards.publish(repo, task, texts(repo, task))


def _place(repo: Repository) -> str:
    return "" if repo.git_dir == repo.common_dir else repo.git_dir.name
