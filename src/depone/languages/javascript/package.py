"""Reads package.json."""

import json
from typing import Any


def parse_package(text: str) -> dict[str, Any]:
    """Return the fields of a package.json. Raises ValueError if it is no JSON object."""
    package = json.loads(text.removeprefix("\ufeff"))
    if not isinstance(package, dict):
        raise ValueError("package.json holds no object")
    return package


def read_package(text: str) -> dict[str, Any]:
    """Return the fields of a package.json, or none if it cannot be read."""
    try:
        return parse_package(text)
    except (ValueError, RecursionError):
        return {}


def scripts_of(package: dict[str, Any]) -> dict[str, str]:
    """Return a package's scripts by name."""
    scripts = package.get("scripts")
    if not isinstance(scripts, dict):
        return {}
    return {name: line for name, line in scripts.items() if isinstance(line, str)}
