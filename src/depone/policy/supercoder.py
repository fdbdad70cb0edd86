"""Turns superCoder's `.coder-config.yaml` into sections of the policy."""

import shlex
from typing import Any

from depone.core import limits
from depone.core.errors import DeponeError
from depone.guard.paths import normalise
from depone.policy import strict, yamltree

PATH = ".coder-config.yaml"
_COMMANDS = {
    "build": "build",
    "lint": "lint",
    "unit_test": "test",
    "format_check": "format",
    "integration_test": "integration",
}
_CI = (".github/workflows/", ".gitlab-ci.yml", ".circleci/", "Jenkinsfile")


def sections(text: str) -> dict[str, Any]:
    try:
        if mistyped := strict.mistyped(text):
            raise yamltree.YamlError(mistyped[1], mistyped[0])
        tree = yamltree.parse(
            text, depth=limits.POLICY_DEPTH, values=limits.POLICY_VALUES, aliases=limits.POLICY_ALIASES
        )
    except yamltree.YamlError as error:
        raise DeponeError(f"{PATH}:{error.line or 1}: {error}.", "Correct it, then try again.") from None

    def get(kind: type, *keys: str) -> Any:
        value = tree.data
        for key in keys:
            spelt = {name.lower(): held for name, held in value.items()} if isinstance(value, dict) else {}
            value = spelt.get(key)
        if value is not None and not isinstance(value, kind):
            wanted = {list: "a list", str: "text", bool: "true or false"}[kind]
            raise DeponeError(f"{PATH}:{tree.line(keys)}: {'.'.join(keys)} must be {wanted}.", "Correct it.")
        return value

    def globs(*keys: str) -> list[str]:
        try:
            names = [normalise(str(name).strip()) for name in get(list, *keys) or ()]
        except ValueError as error:
            raise DeponeError(f"{PATH}:{tree.line(keys)}: each of {keys[-1]} {error}.", "Correct it.") from None
        return [f"**/{name}" if name.startswith("*.") and "/" not in name else name for name in names]

    def folder(key: str, otherwise: str) -> list[str]:
        return [str(get(str, "paths", key) or otherwise).rstrip("/") + "/"]

    forbid = globs("path_guards", "default_forbidden")
    special = {"migration": folder("migrations_root", "**/migrations"), "config": folder("config_root", "config")}
    for name, places in (special | {"cicd": list(_CI)}).items():
        forbid += places * (get(bool, "path_guards", "special_rules", f"allow_{name}_modification") is False)
    script = get(str, "deviation", "rollback", "strategy") == "script" and get(
        str, "deviation", "rollback", "rollback_script"
    )
    found: dict[str, dict[str, Any]] = {
        "guard": {"forbid": list(dict.fromkeys(forbid))},
        "tasks": {
            "root": get(str, "workspace", "artifact_root"),
            "allow": globs("path_guards", "default_allowed"),
            "rollback": script and {"command": f"sh {shlex.quote(script)}"},
        },
        "commands": {ours: get(str, "validation", theirs, "command") for theirs, ours in _COMMANDS.items()},
    }
    kept = {name: {key: value for key, value in section.items() if value} for name, section in found.items()}
    return {name: section for name, section in kept.items() if section}
