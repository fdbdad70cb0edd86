"""Shows, or merges into a project, what an agent's client needs to use Depone."""

import json
import shutil
import sys
import tomllib
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any

import yaml

from depone.core import limits
from depone.core.base import Value
from depone.core.change import Document
from depone.core.errors import DeponeError
from depone.policy import jsonc, supercoder
from depone.policy.load import load
from depone.policy.schema import POLICY_PATH
from depone.setup.collect import hooks
from depone.setup.models import Client, SetupFile, SetupReport
from depone.system import files
from depone.system.git.repository import Repository

_NAME, _SKILLS = "depone", ("depone-review/SKILL.md", "depone-task/SKILL.md")


@dataclass(frozen=True)
class _Settings:
    path: str
    then: str
    key: str = "mcpServers"
    more: dict[str, Any] = field(default_factory=dict)


_STDIO = {"type": "stdio"}
_CLIENTS: dict[Client, _Settings] = {
    "claude": _Settings(".mcp.json", "Restart Claude Code, and approve the server when it asks."),
    "codex": _Settings(
        ".codex/config.toml", "Restart Codex. It reads this file in trusted projects only.", "mcp_servers"
    ),
    "cursor": _Settings(".cursor/mcp.json", "Restart Cursor, and enable the server in its settings.", more=_STDIO),
    "copilot": _Settings(".mcp.json", "Restart Copilot CLI, and trust the folder.", more=_STDIO | {"tools": ["*"]}),
    "vscode": _Settings(".vscode/mcp.json", "Start the server from that file in VS Code.", "servers", _STDIO),
    "gemini": _Settings(".gemini/settings.json", "Restart Gemini CLI, and trust the folder."),
    "qwen": _Settings(".qwen/settings.json", "Restart Qwen Code, and trust the folder."),
    "opencode": _Settings("opencode.json", "Restart OpenCode.", "mcp"),
}


class InitRequest(Value):
    client: Client | None = None
    path: Path = Path()
    write: bool = False
    read_only: bool = False
    skill: bool = False
    hooks: bool = False
    remove: bool = False


def init(request: InitRequest) -> SetupReport:
    client, root = request.client, Repository.around(request.path)
    folder = root.root if root else request.path
    if client is None and (request.hooks or request.remove or request.skill or not (folder / supercoder.PATH).exists()):
        raise DeponeError("No client is named.", f"Add --client with one of {', '.join(_CLIENTS)}.")
    if request.remove:
        assert client
        removed = tuple(hooks.remove(Repository.find(request.path), client))
        return SetupReport(
            client=client, files=removed, next_steps=() if removed else ("There was nothing to remove.",)
        )
    parts = [_imported(folder, client is None or request.write)] if (folder / supercoder.PATH).exists() else []
    if client and request.hooks:
        parts.append(_guard(Repository.find(request.path), client))
    if client and (request.write or request.skill or not request.hooks):
        parts.append(_server(request, client, folder))
    shown, steps = (file for part in parts for file in part.files), (step for part in parts for step in part.next_steps)
    return SetupReport(client=client, files=tuple(shown), next_steps=tuple(dict.fromkeys(steps)))


def _guard(repo: Repository, client: Client) -> SetupReport:
    written = tuple(hooks.install(repo, client))
    steps = [
        "Restart the client, and trust the hooks if it asks (in Codex, through /hooks). Then run `depone doctor`.",
        "Commit the client's settings. Give the agent a scope with `depone task start GOAL --allow GLOB`.",
        *[f"`{hooks.PROGRAM}` is not on PATH, so the entry has its full path. Do not commit it."]
        * (hooks.program() != hooks.PROGRAM),
        *[f"core.hooksPath is set, so add `{hooks.PROGRAM} pre-push` to the pre-push hook there yourself."]
        * (not hooks.has_backstop(repo)),
    ]
    return SetupReport(client=client, files=written, next_steps=tuple(steps))


def _imported(folder: Path, write: bool) -> SetupReport:
    """Adds the sections that the policy lacks. One that it has is the user's."""
    file, wanted = (
        folder / POLICY_PATH,
        supercoder.sections(files.read_text(folder / supercoder.PATH, limits.POLICY_BYTES)),
    )
    old = files.read_verbatim(file, limits.POLICY_BYTES) if file.exists() else "schemaVersion: 1\n"
    before = load(Document.of(POLICY_PATH, old.encode(), limits.POLICY_BYTES))
    new = {name: section for name, section in wanted.items() if not (before.tree and name in before.tree.data)}
    addition = yaml.safe_dump(new, allow_unicode=True, sort_keys=False, width=2000) if new else ""
    whole = old + ("\n" * (not old.endswith("\n")) + addition).replace("\n", "\r\n" if "\r\n" in old else "\n")
    if problems := load(Document.of(POLICY_PATH, whole.encode(), limits.POLICY_BYTES)).problems:
        raise DeponeError(f"{supercoder.PATH} was not imported: {problems[0]}.", "Correct it, and try again.")
    if new and write:
        files.replace(file, whole)
    kept = [name for name in wanted if name not in new and before.tree and before.tree.data[name] != wanted[name]]
    steps = [
        f"The policy has its own `{name}`, which stays. {supercoder.PATH} gives: {json.dumps(wanted[name])}"
        for name in kept
    ]
    steps += [f"Read and commit {POLICY_PATH}." if write else "Run this again with --write to add it."] * bool(new)
    shown = SetupFile(
        path=POLICY_PATH, addition=addition, state="present" if not new else "written" if write else "proposed"
    )
    return SetupReport(client=None, files=(shown,), next_steps=tuple(steps))


def _server(request: InitRequest, client: Client, folder: Path) -> SetupReport:
    settings = _CLIENTS[client]
    name = "opencode.jsonc" if request.client == "opencode" and (folder / "opencode.jsonc").exists() else settings.path
    on_path = shutil.which(_NAME) is not None
    command = [
        *([_NAME] if on_path else [sys.executable, "-P", "-m", _NAME]),
        "mcp",
        *["--read-only"] * request.read_only,
    ]
    entry = settings.more | {"command": command[0], "args": command[1:]}
    if request.client == "opencode":
        entry = {"type": "local", "command": command, "enabled": True}
    old = files.read_verbatim(folder / name, limits.PACKET_BYTES) if (folder / name).exists() else ""
    whole, addition = (_merged(name, text, settings.key, entry) for text in (old, ""))
    if client == "opencode":
        whole, addition = (text and _with_schema(text) for text in (whole, addition))
    planned = {name: (whole, addition)}
    for skill in _SKILLS if request.skill else ():
        path = f"{'.claude' if request.client == 'claude' else '.agents'}/skills/{skill}"
        text = resources.files("depone").joinpath("skills", skill).read_text(encoding="utf-8")
        planned[path] = None if (folder / path).exists() else text, text
    for path, (whole, _) in planned.items():
        if whole and request.write:
            files.replace(folder / path, whole)
    shown = tuple(
        SetupFile(
            path=path,
            addition=addition or "",
            state="present" if not whole else "written" if request.write else "proposed",
        )
        for path, (whole, addition) in planned.items()
    )
    steps = [
        *["Run this again with --write to add it."] * any(file.state == "proposed" for file in shown),
        settings.then,
        "No token is written. The server uses GITHUB_TOKEN or GH_TOKEN from its environment, or `gh auth login`.",
        *["`depone` is not on PATH, so the entry names this machine's Python. Do not commit it."] * (not on_path),
    ]
    return SetupReport(client=request.client, files=shown, next_steps=tuple(steps))


def _merged(name: str, old: str, key: str, entry: dict[str, Any]) -> str | None:
    """The file with the entry added, or None if it has one of that name already."""
    mark, text = "\ufeff" * old.startswith("\ufeff"), old.removeprefix("\ufeff")
    parse = tomllib.loads if name.endswith(".toml") else jsonc.parse
    text = text if text.strip() or name.endswith(".toml") else "{}\n"
    try:
        before = parse(text)
        if _NAME in before.get(key, {}).keys():  # noqa: SIM118 - a list has no keys, and must be refused
            return None
        new = _with_table(text, key, entry) if name.endswith(".toml") else jsonc.add(text, (key, _NAME), entry)
        if parse(new) == before | {key: before.get(key, {}) | {_NAME: entry}}:
            return mark + new
    except (ValueError, AttributeError, RecursionError):
        pass
    raise DeponeError(
        f"{name} is not valid, or its {key} is not a plain table of servers, so it was left alone.",
        f"Correct it, or add this under {key} yourself: {json.dumps({_NAME: entry})}",
    )


def _with_schema(text: str) -> str:
    """OpenCode adds this line as it starts, which would be an edit outside the scope of the first task."""
    has_one = "$schema" in jsonc.parse(text.removeprefix("\ufeff"))
    mark = "\ufeff" * text.startswith("\ufeff")
    return text if has_one else mark + jsonc.add(text[len(mark) :], ("$schema",), "https://opencode.ai/config.json")


def _with_table(text: str, key: str, entry: dict[str, Any]) -> str:
    lines = [
        f"[{key}.{_NAME}]",
        *(f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in entry.items()),
        "",
    ]
    gap = [""] * (1 if text.endswith("\n") else 2) if text.strip() else []
    return text + ("\r\n" if "\r\n" in text else "\n").join([*gap, *lines])
