"""Looks things up in the knowledge cards."""

from collections.abc import Callable
from pathlib import Path

from depone.core.errors import DeponeError
from depone.guard.standing import covers
from depone.policy.strict import suggest
from depone.system.git.repository import Repository
from depone.tasks.collect import cards
from depone.tasks.collect.standing import Settings
from depone.tasks.commands import starting
from depone.tasks.models.task import Card, Cards


def every(path: Path, *, rebuild: bool = False) -> Cards:
    repo = Repository.find(path)
    return cards.index(repo, Settings.of(repo.root, repo, None).workspace.policy.tasks.root, rebuild=rebuild)


def rebuilt(path: Path) -> Cards:
    return _those(every(path, rebuild=True), lambda _: True)


def one(path: Path, id: str, section: str | None = None) -> Cards:
    known = every(path).cards
    found = [card for card in known if card.id == id] or [card for card in known if card.id.startswith(id)]
    if len(found) != 1:
        cause = f"{'Several cards have' if found else 'No card has'} the id '{id}'{suggest(id, (c.id for c in known))}."
        raise DeponeError(cause, "See `depone cards find`.")
    card, wanted = found[0], [section.lower()] if section else []
    if wanted and wanted[0] not in card.sections:
        raise DeponeError(f"The card has no section '{section}'.", f"It has {', '.join(card.sections)}.")
    return Cards(cards=(card.model_copy(update={"sections": {name: card.sections[name] for name in wanted}}),))


def find(path: Path, words: tuple[str, ...], issue: int | None) -> Cards:
    def matches(card: Card) -> bool:
        text = " ".join([card.id, card.goal, *card.sections.values()]).replace("\\", "").casefold()
        return issue in (None, card.issue) and all(word in text for word in " ".join(words).casefold().split())

    return _those(every(path), matches)


def impact(path: Path, places: tuple[str, ...]) -> Cards:
    globs = starting.patterns(Repository.find(path), places, "The path")
    return _those(every(path), lambda card: any(covers(globs, changed) for changed in card.paths))


def _those(found: Cards, wanted: Callable[[Card], bool]) -> Cards:
    chosen = (card.model_copy(update={"sections": {}}) for card in found.cards if wanted(card))
    return Cards(cards=tuple(chosen), problems=found.problems)
