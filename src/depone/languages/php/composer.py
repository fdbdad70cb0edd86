"""Reads composer.json."""

import json

from depone.languages.formats import Table


def read(text: str) -> Table:
    """Return the settings in a composer.json. Raises ValueError if it is not a JSON object."""
    settings = json.loads(text.removeprefix("\ufeff") or "{}")
    if not isinstance(settings, dict):
        raise ValueError("composer.json holds no object.")
    return settings


def section(text: str, name: str) -> Table:
    """Return one section of a composer.json, such as `scripts`, or nothing if it cannot be read."""
    try:
        found = read(text).get(name)
    except (ValueError, RecursionError):
        return {}
    if not isinstance(found, dict):
        return {}
    return found
