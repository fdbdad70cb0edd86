"""Chooses the language in which a person is shown results."""

import os
from pathlib import Path

from depone.config.collect import outer
from depone.policy.schema import POLICY_PATH

# In gettext's order of precedence.
_LOCALE_VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")


def in_force(folder: Path) -> str:
    """Return "zh" or "en": what the repository's policy says, or else the user's policy, or else the locale.

    The language changes no verdict, so the policy is read from the work tree and not from the base.
    """
    return _of_repository(folder) or outer.user().policy.language or _of_locale()


def _of_repository(folder: Path) -> str | None:
    folder = folder.resolve()
    for candidate in (folder, *folder.parents):
        if (candidate / ".git").exists():
            return outer.in_file(candidate / POLICY_PATH, POLICY_PATH).policy.language
    return None


def _of_locale() -> str:
    for name in _LOCALE_VARIABLES:
        value = os.environ.get(name)
        if value:
            return "zh" if value.lower().startswith("zh") else "en"
    return "en"
