"""Reads package.json."""

import json
import posixpath
import re
from collections.abc import Callable
from typing import Any

from depone.guard.paths import inside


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


def is_member(text_of: Callable[[str], str], package: str, home: str) -> bool:
    """Return whether the patterns of the workspace in the folder `home` name a package's folder."""
    if package == home or not inside(package, home):
        return False
    patterns = read_package(text_of(posixpath.join(home, "package.json"))).get("workspaces")
    if isinstance(patterns, dict):
        patterns = patterns.get("packages")
    if not isinstance(patterns, list):
        listed = re.search(r"^packages:(.*(\n[\s#-].*)*)", text_of(posixpath.join(home, "pnpm-workspace.yaml")), re.M)
        patterns = re.findall(r"[!\w.*@][\w.*@/-]*", re.sub(r"#.*", "", listed[1])) if listed else []

    relative = posixpath.relpath(package, home or ".")
    is_named = False
    for pattern in map(str, patterns):
        glob = re.escape(posixpath.normpath(pattern.removeprefix("!")))
        if re.fullmatch(glob.replace(r"\*\*", ".+").replace(r"\*", "[^/]*"), relative):
            is_named = not pattern.startswith("!")
    return is_named
