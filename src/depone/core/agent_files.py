"""The files of a project that steer a coding agent, told from their paths."""

import re
from typing import Literal

# `settings` hold hooks, servers and permissions as JSON or TOML. An agent reads `instructions` as orders. The `other`
# files are scripts, plug-ins and lists that a client loads.
AgentFile = Literal["settings", "instructions", "other"]

EDITOR_SETTINGS = ".vscode/settings.json"
OWN_PLUGIN = ".opencode/plugins/depone.js"

_CLIENT_FOLDER = r"\.(claude|codex|cursor|gemini|qwen|opencode|agents|windsurf|roo|kiro|junie|continue|amazonq)"
_SETTINGS = (
    r"\.mcp\.json|opencode\.jsonc?|\.vscode/(mcp|settings)\.json|\.github/(mcp|hooks/[^/]+|copilot/[^/]+)\.json"
    rf"|{_CLIENT_FOLDER}/(settings(\.local)?|hooks|mcp|cli|config|settings/mcp)\.(json|toml)"
)
_INSTRUCTIONS = (
    r"(agents?|claude|gemini|qwen)(\.local|\.override)?\.md|\.(cursor|windsurf|cline|roo)rules(/.+)?"
    r"|\.github/(copilot-instructions\.md|(instructions|prompts|agents|chatmodes|skills)/.+\.md)"
    rf"|{_CLIENT_FOLDER}/.+\.mdc?"
)
_OTHER = rf"{_CLIENT_FOLDER}/.+|\.github/(hooks|skills)/.+|\.(cursorignore|geminiignore|qwenignore|aiexclude)"
_PATTERNS: dict[AgentFile, re.Pattern[str]] = {
    "settings": re.compile(rf"(^|/)({_SETTINGS})$", re.I),
    "instructions": re.compile(rf"(^|/)({_INSTRUCTIONS})$", re.I),
    "other": re.compile(rf"(^|/)({_OTHER})$", re.I),
}
# No client looks here for its own files.
_SAMPLES = re.compile(r"(^|/)(_*fixtures?_*|test[-_]?data|node_modules)/", re.I)
# A page of the docs may be called `agents.md`. At the root, a disk that ignores case makes that name count.
_PAGE_ABOUT_AGENTS = re.compile(r"^[^.].*/(agents?|claude|gemini|qwen)\.md$")


def kind_of(path: str) -> AgentFile | None:
    """Return how a file steers an agent, or None if it does not."""
    for kind, pattern in _PATTERNS.items():
        if pattern.search(path) and not _SAMPLES.search(path) and not _PAGE_ABOUT_AGENTS.search(path):
            return kind
    return None
