"""Finds the inbox of a repository."""

from pathlib import Path

from depone.core import limits
from depone.core.credentials import redact
from depone.core.errors import DeponeError
from depone.system.git.repository import Repository
from depone.tasks.collect.inbox import Inbox
from depone.tasks.models.inbox import InboxReport


def of(path: Path) -> Inbox:
    return Inbox(Repository.find(path).state_dir)


def add(path: Path, id: str, text: str) -> InboxReport:
    """Add an item, with any credential in its text redacted. Raises DeponeError if a part is empty or too long."""
    id_fits = 0 < len(id.strip()) <= 200
    text_fits = 0 < len(text.strip()) <= limits.FIELD_CHARACTERS
    if not (id_fits and text_fits):
        cause = f"An item needs an id of up to 200 characters, and a text of up to {limits.FIELD_CHARACTERS:,}."
        raise DeponeError(cause, "Give both.")
    return of(path).add(id.strip(), redact(text))
