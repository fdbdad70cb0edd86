"""Knowledge cards, the tree of modules that they touch, and an index that can be deleted at any time."""

import hashlib
import posixpath
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from depone.check.models.task import Task
from depone.check.rules.task_scope import CARD, MODULES
from depone.core import limits
from depone.core.digest import digest
from depone.core.errors import DeponeError
from depone.ledger import store
from depone.policy import frontmatter
from depone.report.escape import markdown
from depone.system import files
from depone.system.cache import Cache
from depone.system.git.repository import Repository
from depone.tasks import views
from depone.tasks.models.task import Card, Cards
from depone.tasks.rules import documents


def write(repo: Repository, file: Path, text: str) -> None:
    """A link among a repository's files must not lead Depone to write elsewhere."""
    if file.resolve() != repo.root.resolve() / file.relative_to(repo.root):
        raise DeponeError(f"{file.relative_to(repo.root)} is behind a link.", "Put a real file or folder there.")
    files.replace(file, text)


def made(task: Task, texts: Mapping[str, str]) -> tuple[Card, str]:
    """The card, and its Markdown."""
    assert task.verification
    written = {
        "requirement": documents.section(texts, "analysis.md", "Requirement"),
        "decisions": documents.section(texts, "plan.md", "Approach"),
        "risks": documents.section(texts, "analysis.md", "Risks"),
    }
    body = views.knowledge(task, written)
    sections = _sections(body)
    card = Card(
        **task.model_dump(include={"id", "goal", "issue", "work_type", "risk"}),
        accepted_at=task.verification.at,
        tree=task.verification.tree,
        modules=tuple(sorted(set(map(module_of, task.changed)))),
        paths=task.changed,
        digests={name: _stamp(text) for name, text in sections.items()},
    )
    fields = card.model_dump(mode="json", by_alias=False, exclude={"path", "edited", "sections"})
    return card.model_copy(update={"sections": sections}), frontmatter.join(fields, body)


def publish(repo: Repository, task: Task, texts: Mapping[str, str]) -> None:
    card, text = made(task, texts)
    write(repo, repo.root / task.folder / CARD, text)
    by_module = defaultdict(list)
    for one in (one for one in index(repo, task.root).cards if one.path):
        for module in one.modules:
            by_module[module].append(one)
    for module in card.modules:
        folder = posixpath.normpath(f"{task.root}/{MODULES}/{module}")
        rows = [
            f"- [{markdown(one.id)}]({quote(posixpath.relpath(one.path or '', folder))}): {markdown(one.goal)}\n"
            for one in by_module[module]
        ]
        write(repo, repo.root / folder / "MODULE.md", f"# {markdown(module)}\n\nAccepted tasks:\n\n{''.join(rows)}")


def module_of(path: str) -> str:
    return "/".join(path.split("/")[:-1][: limits.MODULE_DEPTH]) or "."


def index(repo: Repository, root: str, *, rebuild: bool = False) -> Cards:
    """Every card: those in files, and those of light tasks. The index is keyed by the files, so it is never stale."""
    paths = sorted((repo.root / root).glob(f"*/{CARD}"))
    key = digest([(str(path), str(path.stat().st_mtime_ns), path.stat().st_size) for path in paths])
    cache = Cache(repo.state_dir / "cards")
    if rebuild or (found := cache.get(key, Cards)) is None:
        cache.put(key, found := _read(repo, paths))
    tasks = map(Task.model_validate_json, store.current(repo.state_dir, "task", by="id"))
    light = [made(task, {})[0] for task in tasks if task.stage == "accepted" and not task.folder]
    cards = sorted([*found.cards, *light], key=lambda card: (card.accepted_at, card.id))
    return Cards(cards=tuple(cards), problems=found.problems)


def _read(repo: Repository, paths: list[Path]) -> Cards:
    cards, problems = [], []
    for path in paths:
        name = path.relative_to(repo.root).as_posix()
        try:
            text = files.read_text(path, limits.PACKET_BYTES)
            card = frontmatter.read(name, text, Card, "")
        except DeponeError as error:
            problems.append(error.cause)
            continue
        sections = _sections(frontmatter.split(text)[1])
        edited = tuple(part for part, stamp in card.digests.items() if stamp != _stamp(sections.get(part, "")))
        cards.append(card.model_copy(update={"path": name, "sections": sections, "edited": edited}))
    return Cards(cards=tuple(cards), problems=tuple(problems))


def _sections(body: str) -> dict[str, str]:
    return {title.lower(): text for title, text in documents.sections(body)}


def _stamp(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()
