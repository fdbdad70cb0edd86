"""Finds the agents' clients that a project or its user works with."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from depone.hook.clients import SETTINGS
from depone.setup.models import Client, FoundClient


@dataclass(frozen=True)
class _Signs:
    """What shows that a client is in use: a path in the project, a program on PATH, or a path in the home folder."""

    in_project: tuple[str, ...]
    programs: tuple[str, ...] = ()
    at_home: tuple[str, ...] = ()


# AGENTS.md and .mcp.json show no one client, since several read them. VS Code is often used without an agent.
_SIGNS: dict[Client, _Signs] = {
    "claude": _Signs((".claude", "CLAUDE.md", "CLAUDE.local.md"), ("claude",), (".claude",)),
    "codex": _Signs((".codex",), ("codex",), (".codex",)),
    "cursor": _Signs((".cursor", ".cursorrules"), ("cursor", "cursor-agent"), (".cursor",)),
    "copilot": _Signs((".github/copilot-instructions.md", SETTINGS["copilot"]), ("copilot",), (".copilot",)),
    "vscode": _Signs((".vscode/mcp.json", SETTINGS["vscode"])),
    "gemini": _Signs((".gemini", "GEMINI.md"), ("gemini",), (".gemini",)),
    "qwen": _Signs((".qwen", "QWEN.md"), ("qwen",), (".qwen",)),
    "opencode": _Signs((".opencode", "opencode.json", "opencode.jsonc"), ("opencode",), (".config/opencode",)),
}


def in_use(folder: Path) -> list[FoundClient]:
    """Return each client that has left a sign in a project's folder or on this machine. None of them is started."""
    found = []
    for client, signs in _SIGNS.items():
        sign = _first_sign(signs, folder)
        if sign:
            found.append(FoundClient(client=client, sign=sign))
    return found


def _first_sign(signs: _Signs, folder: Path) -> str | None:
    for path in signs.in_project:
        if (folder / path).exists():
            return path
    for program in signs.programs:
        if shutil.which(program):
            return f"`{program}` on PATH"
    for path in signs.at_home:
        if (Path.home() / path).exists():
            return f"~/{path}"
    return None
