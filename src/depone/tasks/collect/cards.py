"""Knowledge cards, and an index of them that can be deleted at any time."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from depone.check.models.task import Task
from depone.check.rules.task_scope import CARD
from depone.core import limits
from depone.core.digest import digest
from depone.core.errors import DeponeError
from depone.ledger import store
from depone.policy import frontmatter
from depone.system import files
from depone.system.cache import Cache
from depone.system.git.repository import Repository
from depone.tasks import views
from depone.tasks.models.task import Card, Cards
from depone.tasks.rules import documents


def write(repo: Repository, file: Path, text: str) -> None:
    """Write a file of the work tree. Raises DeponeError if a link would lead Depone to write elsewhere."""
    if file.resolve() != repo.root.resolve() / file.relative_to(repo.root):
        raise DeponeError(f"{file.relative_to(repo.root)} is behind a link.", "Put a real file or folder there.")
    files.replace(file, text)


def file_of(task: Task) -> str | None:
    """Return the path of a task's card, or None if it has none. That of a light task is in the ledger, unless it
    mends a bug or the policy requires a file.
    """
    if task.stage != "accepted" or task.cards == "off":
        return None
    if task.folder or task.cards == "required" or _is_short_fix(task):
        return f"{task.root}/{task.id}/{CARD}"
    return None


def publish(repo: Repository, task: Task, texts: Mapping[str, str]) -> None:
    """Write a task's card, if it has one. `texts` are its documents."""
    path = file_of(task)
    if path:
        _, text = _make_card(task, texts)
        write(repo, repo.root / path, text)


def _is_short_fix(task: Task) -> bool:
    return not task.folder and task.work_type == "bugfix" and task.cause is not None


def module_of(path: str) -> str:
    """Return the module that a file counts under: its first folders, or `.` for a file at the root."""
    folders = path.split("/")[:-1]
    return "/".join(folders[: limits.MODULE_DEPTH]) or "."


def index(repo: Repository, root: str, *, rebuild: bool = False) -> Cards:
    """Return every card, oldest first: those in files under `root`, and those of light tasks."""
    in_files = _cards_in_files(repo, root, rebuild)
    cards = list(in_files.cards)
    ids_in_files = {card.id for card in cards}
    for body in store.current(repo.state_dir, "task", by="id"):
        task = Task.model_validate_json(body)
        if task.stage == "accepted" and not task.folder and task.cards != "off" and task.id not in ids_in_files:
            card, _ = _make_card(task, {})
            cards.append(card)
    cards.sort(key=lambda card: (card.accepted_at, card.id))
    return Cards(cards=tuple(cards), problems=in_files.problems)


def _make_card(task: Task, texts: Mapping[str, str]) -> tuple[Card, str]:
    """Return an accepted task's card, and the text of its file."""
    assert task.verification
    written = {
        "requirement": documents.section(texts, "analysis.md", "Requirement"),
        "decisions": documents.section(texts, "plan.md", "Approach"),
        "risks": documents.section(texts, "analysis.md", "Risks"),
    }
    if "root-cause.md" in texts:
        parts = [documents.section(texts, "root-cause.md", heading) for heading in ("Location", "Conclusion")]
        written["root cause"] = "\n\n".join(parts)
    body = views.short_fix(task) if _is_short_fix(task) else views.knowledge(task, written)
    sections = _sections(body)
    modules = {module_of(path) for path in task.changed}
    card = Card(
        **task.model_dump(include={"id", "goal", "issue", "work_type", "risk"}),
        accepted_at=task.verification.at,
        tree=task.verification.tree,
        modules=tuple(sorted(modules)),
        paths=task.changed,
        digests={name: _section_digest(text) for name, text in sections.items()},
    )
    fields = card.model_dump(mode="json", by_alias=False, exclude={"path", "edited", "sections"})
    if not task.folder:
        # A tuple stays on one line, which keeps the page short.
        fields |= {"modules": card.modules, "paths": card.paths}
    return card.model_copy(update={"sections": sections}), frontmatter.join(fields, body)


def _cards_in_files(repo: Repository, root: str, rebuild: bool) -> Cards:
    """Return the cards in files, from the cache if it has them. It is keyed by the files, so it is never stale."""
    paths = sorted((repo.root / root).glob(f"*/{CARD}"))
    key = digest([(str(path), str(path.stat().st_mtime_ns), path.stat().st_size) for path in paths])
    cache = Cache(repo.state_dir / "cards")
    if not rebuild:
        cached = cache.get(key, Cards)
        if cached is not None:
            return cached
    cards = _read_cards(repo, paths)
    cache.put(key, cards)
    return cards


def _read_cards(repo: Repository, paths: list[Path]) -> Cards:
    """Read the files of some cards. One that cannot be read becomes a problem, and does not hide the others."""
    cards = []
    problems = []
    for path in paths:
        name = path.relative_to(repo.root).as_posix()
        try:
            text = files.read_text(path, limits.PACKET_BYTES)
            card = frontmatter.read(name, text, Card, "")
        except DeponeError as error:
            problems.append(error.cause)
            continue
        sections = _sections(frontmatter.split(text)[1])
        edited = []
        for title, accepted_digest in card.digests.items():
            if _section_digest(sections.get(title, "")) != accepted_digest:
                edited.append(title)
        cards.append(card.model_copy(update={"path": name, "sections": sections, "edited": tuple(edited)}))
    return Cards(cards=tuple(cards), problems=tuple(problems))


def _sections(body: str) -> dict[str, str]:
    return {title.lower(): text for title, text in documents.sections(body)}


def _section_digest(text: str) -> str:
    """Return a digest of a section's words, which wrapping its lines anew does not change. Cards store it."""
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()
