"""Looks things up in the knowledge cards."""

from collections.abc import Sequence
from pathlib import Path

from depone.core.errors import DeponeError
from depone.guard.standing import covers
from depone.policy.strict import suggest
from depone.system.git.repository import Repository
from depone.tasks.collect import cards
from depone.tasks.collect.standing import Settings
from depone.tasks.commands import typed
from depone.tasks.models.task import Card, Cards


def every(path: Path, *, rebuild: bool = False) -> Cards:
    """Return every card of a repository, with its sections."""
    repo = Repository.find(path)
    tasks_root = Settings.of(repo.root, repo, None).workspace.policy.tasks.root
    return cards.index(repo, tasks_root, rebuild=rebuild)


def rebuilt(path: Path) -> Cards:
    """Read every card's file again, and list the cards."""
    known = every(path, rebuild=True)
    return _without_sections(known.cards, known.problems)


def one(path: Path, id: str, section: str | None = None) -> Cards:
    """Return the card with an id, or the start of one, and with the one section that is asked for.

    Raises DeponeError if there is no such card or section.
    """
    card = _card_named(id, every(path).cards)
    sections = {}
    if section:
        name = section.lower()
        if name not in card.sections:
            raise DeponeError(f"The card has no section '{section}'.", f"It has {', '.join(card.sections)}.")
        sections[name] = card.sections[name]
    return Cards(cards=(card.model_copy(update={"sections": sections}),))


def find(path: Path, words: tuple[str, ...], issue: int | None) -> Cards:
    """List the cards that hold all the words, and belong to the issue if one is given."""
    known = every(path)
    wanted_words = " ".join(words).casefold().split()
    matching = [card for card in known.cards if issue in (None, card.issue) and _has_all_words(card, wanted_words)]
    return _without_sections(matching, known.problems)


def impact(path: Path, places: tuple[str, ...]) -> Cards:
    """List the cards of the tasks that changed any of some places."""
    globs = typed.patterns(Repository.find(path), places, "The path")
    known = every(path)
    matching = []
    for card in known.cards:
        if any(covers(globs, changed) for changed in card.paths):
            matching.append(card)
    return _without_sections(matching, known.problems)


def _card_named(id: str, known: Sequence[Card]) -> Card:
    matching = [card for card in known if card.id == id]
    if not matching:
        matching = [card for card in known if card.id.startswith(id)]
    if len(matching) == 1:
        return matching[0]
    subject = "Several cards have" if matching else "No card has"
    suggestion = suggest(id, [card.id for card in known])
    raise DeponeError(f"{subject} the id '{id}'{suggestion}.", "See `depone cards find`.")


def _has_all_words(card: Card, words: list[str]) -> bool:
    text = " ".join([card.id, card.goal, *card.sections.values()])
    # Markdown's escapes would hide a word such as `snake_case`.
    text = text.replace("\\", "").casefold()
    return all(word in text for word in words)


def _without_sections(found: Sequence[Card], problems: tuple[str, ...]) -> Cards:
    return Cards(cards=tuple(card.model_copy(update={"sections": {}}) for card in found), problems=problems)
