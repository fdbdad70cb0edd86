"""Turns superCoder's `.coder-config.yaml` into sections of the policy."""

import shlex
from typing import Any

from depone.core import limits
from depone.core.errors import DeponeError
from depone.guard.paths import normalise
from depone.policy import strict, yamltree

PATH = ".coder-config.yaml"
# superCoder's name for each command, and the policy's.
_COMMANDS = {
    "build": "build",
    "lint": "lint",
    "unit_test": "test",
    "format_check": "format",
    "integration_test": "integration",
}
_CI = (".github/workflows/", ".gitlab-ci.yml", ".circleci/", "Jenkinsfile")


class _Config:
    """The values of superCoder's file. An error in it raises DeponeError, which names the line."""

    def __init__(self, text: str) -> None:
        try:
            self._tree = _parse(text)
        except yamltree.YamlError as error:
            raise DeponeError(f"{PATH}:{error.line or 1}: {error}.", "Correct it, then try again.") from None

    def get(self, kind: type, *keys: str) -> Any:
        """Return the value of a kind under some nested keys, in any letter case, or None if there is none."""
        value = self._tree.data
        for key in keys:
            if not isinstance(value, dict):
                return None
            by_lower_case = {name.lower(): item for name, item in value.items()}
            value = by_lower_case.get(key)
        if value is not None and not isinstance(value, kind):
            wanted = {list: "a list", str: "text", bool: "true or false"}[kind]
            raise self._error(keys, f"{'.'.join(keys)} must be {wanted}")
        return value

    def globs(self, *keys: str) -> list[str]:
        """Return a list of patterns as the policy's globs."""
        globs = []
        for pattern in self.get(list, *keys) or ():
            try:
                glob = normalise(str(pattern).strip())
            except ValueError as error:
                raise self._error(keys, f"each of {keys[-1]} {error}") from None
            if glob.startswith("*.") and "/" not in glob:
                # superCoder's `*.pem` means any folder, and the policy's only the root.
                glob = f"**/{glob}"
            globs.append(glob)
        return globs

    def folder(self, key: str, default: str) -> str:
        """Return a folder of the `paths` section, with one slash at its end."""
        folder: str = self.get(str, "paths", key) or default
        return folder.rstrip("/") + "/"

    def _error(self, keys: tuple[str, ...], message: str) -> DeponeError:
        return DeponeError(f"{PATH}:{self._tree.line(keys)}: {message}.", "Correct it.")


def sections(text: str) -> dict[str, Any]:
    """Return the policy's sections for what the file sets. Raises DeponeError if the file has an error."""
    config = _Config(text)
    forbidden = _forbidden_paths(config)
    rollback = _rollback(config)
    tasks = {
        "root": config.get(str, "workspace", "artifact_root"),
        "allow": config.globs("path_guards", "default_allowed"),
        "rollback": rollback,
    }
    commands = {ours: config.get(str, "validation", theirs, "command") for theirs, ours in _COMMANDS.items()}
    found = {
        "guard": _without_empty({"forbid": forbidden}),
        "tasks": _without_empty(tasks),
        "commands": _without_empty(commands),
    }
    return _without_empty(found)


def _parse(text: str) -> yamltree.Tree:
    problem = strict.mistyped(text)
    if problem:
        line, message = problem
        raise yamltree.YamlError(message, line)
    return yamltree.parse(text, depth=limits.POLICY_DEPTH, values=limits.POLICY_VALUES, aliases=limits.POLICY_ALIASES)


def _forbidden_paths(config: _Config) -> list[str]:
    """Return the forbidden globs, followed by the places that a special rule closes."""
    forbidden = config.globs("path_guards", "default_forbidden")
    places_by_rule = {
        "allow_migration_modification": [config.folder("migrations_root", "**/migrations")],
        "allow_config_modification": [config.folder("config_root", "config")],
        "allow_cicd_modification": list(_CI),
    }
    for rule, places in places_by_rule.items():
        # A rule that is left out forbids nothing.
        if config.get(bool, "path_guards", "special_rules", rule) is False:
            forbidden.extend(places)
    return list(dict.fromkeys(forbidden))


def _rollback(config: _Config) -> dict[str, str] | None:
    """Return the policy's rollback section, if the file rolls back with a script."""
    if config.get(str, "deviation", "rollback", "strategy") != "script":
        return None
    script = config.get(str, "deviation", "rollback", "rollback_script")
    if not script:
        return None
    return {"command": f"sh {shlex.quote(script)}"}


def _without_empty(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value}
