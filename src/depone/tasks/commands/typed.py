"""Checks and tidies the texts and the path patterns that a user or an agent types."""

from collections.abc import Sequence

from depone.core import limits
from depone.core.credentials import redact
from depone.core.errors import DeponeError
from depone.core.untrusted import plain
from depone.guard.paths import normalise
from depone.system.git.repository import Repository


def line(text: str, what: str) -> str:
    """Return a text as one plain line. Raises DeponeError, which calls it `what`, if it is empty or too long."""
    # The text is cut first, so that a huge one is refused quickly.
    one_line = " ".join(plain(text[: 2 * limits.TASK_TEXT]).split())
    if not one_line or len(text) > limits.TASK_TEXT:
        cause = f"{what} is empty, or longer than {limits.TASK_TEXT:,} characters."
        raise DeponeError(cause, "Say it in a few sentences.")
    return one_line


def command(text: str) -> str | None:
    """Return a shell command as it was typed, or None for an empty one. Raises DeponeError if it cannot be stored."""
    if len(text) > limits.TASK_TEXT or redact(text) != text:
        cause = f"The command holds a credential, or is longer than {limits.TASK_TEXT:,} characters."
        raise DeponeError(cause, "Put it in a script, and name that.")
    return text.strip() or None


def patterns(repo: Repository, typed: Sequence[str], flag: str) -> tuple[str, ...]:
    """Return globs in their one spelling, each once. They are read from the root, wherever they are typed.

    Raises DeponeError, which names `flag`, if there are too many or one leads out of the repository.
    """
    if len(typed) > limits.TASK_PATTERNS:
        raise DeponeError(f"{flag} has more than {limits.TASK_PATTERNS} patterns.", "Put a glob in quotes.")
    globs = []
    for text in typed:
        pattern = text.strip().removeprefix(f"{repo.root}/")
        if pattern in (".", "./"):
            pattern = "**"
        try:
            globs.append(normalise(pattern))
        except ValueError as error:
            raise DeponeError(f"{flag} '{pattern[:200]}' {error}.", "Write it from the root, as in 'src/**'.") from None
    return tuple(dict.fromkeys(globs))
