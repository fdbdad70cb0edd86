"""Knowledge cards, the tree of modules that they touch, and an index that can be deleted at any time."""

import hashlib
import posixpath
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from depone.check.models.task import Task
from depone.check.rules.task_scope import CARD, MODULES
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


def publish(repo: Repository, task: Task, texts: Mapping[str, str]) -> None:
    """Write an accepted task's card, and the page of each module that it changed. `texts` are its documents."""
    card, text = _make_card(task, texts)
    write(repo, repo.root / task.folder / CARD, text)
    cards_by_module = defaultdict(list)
    for known in index(repo, task.root).cards:
        if known.path:  # A light task's card has no file to link to.
            for module in known.modules:
                cards_by_module[module].append(known)
    for module in card.modules:
        folder = posixpath.normpath(f"{task.root}/{MODULES}/{module}")
        write(repo, repo.root / folder / "MODULE.md", views.module(module, folder, cards_by_module[module]))


def module_of(path: str) -> str:
    """Return the module that a file counts under: its first folders, or `.` for a file at the root."""
    folders = path.split("/")[:-1]
    return "/".join(folders[: limits.MODULE_DEPTH]) or "."


def index(repo: Repository, root: str, *, rebuild: bool = False) -> Cards:
    """Return every card, oldest first: those in files under `root`, and those of light tasks."""
    in_files = _cards_in_files(repo, root, rebuild)
    cards = list(in_files.cards)
    for body in store.current(repo.state_dir, "task", by="id"):
        task = Task.model_validate_json(body)
        if task.stage == "accepted" and not task.folder:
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
    body = views.knowledge(task, written)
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
