"""Shows, or merges into a project, what an agent's client needs to use Depone."""

import json
import shutil
import sys
import tomllib
from collections.abc import Sequence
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
from depone.policy.load import Effective, load
from depone.policy.schema import POLICY_PATH
from depone.setup.collect import clients, hooks
from depone.setup.commands import ci
from depone.setup.models import Client, Forge, Part, SetupFile, SetupReport
from depone.system import files
from depone.system.git.repository import Repository

_NAME = "depone"
_SKILLS = ("depone-review/SKILL.md", "depone-task/SKILL.md")
_BOM = "\ufeff"


@dataclass(frozen=True)
class _ServerSettings:
    """Where a client lists its MCP servers: under `key` in the file at `path`.

    `extra_fields` are what its entries need besides the command. `next_step` tells the user how to switch one on.
    """

    path: str
    next_step: str
    key: str = "mcpServers"
    extra_fields: dict[str, Any] = field(default_factory=dict)


_STDIO = {"type": "stdio"}
# A check runs a project's tests several times, which can take longer than a client waits by default.
_TOOL_SECONDS = 3600
_PATIENT = {"timeout": _TOOL_SECONDS * 1000}
_CLIENTS: dict[Client, _ServerSettings] = {
    "claude": _ServerSettings(".mcp.json", "Restart Claude Code, and approve the server when it asks."),
    "codex": _ServerSettings(
        ".codex/config.toml",
        "Restart Codex. It reads this file in trusted projects only.",
        key="mcp_servers",
        extra_fields={"tool_timeout_sec": _TOOL_SECONDS},
    ),
    "cursor": _ServerSettings(
        ".cursor/mcp.json", "Restart Cursor, and enable the server in its settings.", extra_fields=_STDIO
    ),
    "copilot": _ServerSettings(
        ".mcp.json", "Restart Copilot CLI, and trust the folder.", extra_fields=_STDIO | {"tools": ["*"]} | _PATIENT
    ),
    "vscode": _ServerSettings(
        ".vscode/mcp.json", "Start the server from that file in VS Code.", key="servers", extra_fields=_STDIO
    ),
    "gemini": _ServerSettings(
        ".gemini/settings.json", "Restart Gemini CLI, and trust the folder.", extra_fields=_PATIENT
    ),
    "qwen": _ServerSettings(".qwen/settings.json", "Restart Qwen Code, and trust the folder.", extra_fields=_PATIENT),
    "opencode": _ServerSettings("opencode.json", "Restart OpenCode.", key="mcp"),
}


class InitRequest(Value):
    client: Client | None = None
    path: Path = Path()
    write: bool = False
    read_only: bool = False
    skill: bool = False
    hooks: bool = False
    remove: bool = False
    ci: Forge | None = None
    source: str | None = None


def init(request: InitRequest) -> SetupReport:
    """Set up what a request asks for: the policy from supercoder's settings, the hooks, the MCP server, and CI.

    If it names neither a client nor CI, it is about every client that is in use. Raises DeponeError if there is nothing
    to set up, or if a file cannot be changed safely.
    """
    client = request.client
    repo = Repository.around(request.path)
    folder = repo.root if repo else request.path
    if request.source and not request.ci:
        raise DeponeError("--source is for --ci.", "Add --ci github or --ci gitlab, or leave --source out.")
    if request.remove:
        return _remove_hooks(Repository.find(request.path), client)

    has_settings_to_import = (folder / supercoder.PATH).exists()
    names_a_part = request.hooks or request.skill
    found = []
    if client is None and (names_a_part or not request.ci):
        found = clients.in_use(folder)
        if not found and (names_a_part or not has_settings_to_import):
            remedy = f"Add --client with one of {', '.join(_CLIENTS)}, or --ci."
            raise DeponeError("No client is named, and none was found here.", remedy)

    parts = []
    if has_settings_to_import:
        # Without a client or CI, the import is what was asked for, so it needs no --write.
        parts.append(_import_policy(folder, write=request.write or not (client or request.ci)))
    if request.ci:
        # As with the import, a job that is all that was asked for needs no --write.
        parts.append(ci.set_up(request.path, request.ci, request.source, write=request.write or client is None))
    if client:
        parts += _set_up_client(request, client, folder)
    elif found and names_a_part:
        for one in found:
            parts += _set_up_client(request, one.client, folder)
    elif found:
        parts.append(_set_up_everything(request, [one.client for one in found], repo, folder))
    return _joined(parts).model_copy(update={"client": client, "found": tuple(found)})


def _joined(parts: Sequence[SetupReport]) -> SetupReport:
    """Return the files and steps of several reports, each once. Clients share some files, and the first word counts."""
    setup_files: dict[tuple[str, Part | None], SetupFile] = {}
    next_steps: list[str] = []
    for part in parts:
        for file in part.files:
            setup_files.setdefault((file.path, file.part), file)
        next_steps += part.next_steps
    return SetupReport(client=None, files=tuple(setup_files.values()), next_steps=tuple(dict.fromkeys(next_steps)))


def _set_up_client(request: InitRequest, client: Client, folder: Path) -> list[SetupReport]:
    """Set up the parts that a request names for one client. The hooks need no --write."""
    parts = []
    if request.hooks:
        parts.append(_install_hooks(Repository.find(request.path), client, write=True))
    if request.write or request.skill or not request.hooks:
        parts.append(_add_server(request, client, folder))
    return parts


def _set_up_everything(request: InitRequest, names: list[Client], repo: Repository | None, folder: Path) -> SetupReport:
    """Offer or write the server, the hooks and the skills for some clients. Only a repository can have hooks."""

    def set_up(*, write: bool) -> SetupReport:
        parts = []
        for client in names:
            parts.append(_add_server(request.model_copy(update={"write": write, "skill": True}), client, folder))
            if repo:
                parts.append(_install_hooks(repo, client, write=write))
        return _joined(parts)

    # The offer is always made first, so that a file that cannot be changed is found before any is written.
    offer = set_up(write=False)
    if not offer.has_proposals:
        return offer.model_copy(update={"next_steps": ("All is set up. `depone doctor` tries the hooks.",)})
    if request.write:
        return set_up(write=True)
    steps = (
        "Run `depone init --write` to add all this. What the files hold now stays.",
        "For one client alone, run `depone init --client NAME --hooks --skill --write`.",
    )
    return offer.model_copy(update={"next_steps": steps})


def _install_hooks(repo: Repository, client: Client, *, write: bool) -> SetupReport:
    shown = [file.model_copy(update={"part": "hooks"}) for file in hooks.install(repo, client, write=write)]
    trust = "trust the hooks through /hooks" if client == "codex" else "trust the hooks if it asks"
    steps = [f"Restart the client, and {trust}. Then run `depone doctor`."]
    if hooks.program() == hooks.PROGRAM:
        steps.append("Commit the client's settings. Depone now checks each change before the agent says it is done.")
    else:
        steps.append(f"`{hooks.PROGRAM}` is not on PATH, so the entry has its full path. Do not commit it.")
    if write and not hooks.has_backstop(repo):
        steps.append(f"core.hooksPath is set, so add `{hooks.PROGRAM} pre-push` to the pre-push hook there yourself.")
    return SetupReport(client=client, files=tuple(shown), next_steps=tuple(steps))


def _remove_hooks(repo: Repository, client: Client | None) -> SetupReport:
    """Take the hooks out of one client's settings, or else out of every client's."""
    removed: list[SetupFile] = []
    for name in [client] if client else _CLIENTS:
        removed += hooks.remove(repo, name)
    if not removed:
        return SetupReport(client=client, files=(), next_steps=("There was nothing to remove.",))
    return SetupReport(client=client, files=tuple(removed), next_steps=())


def _import_policy(folder: Path, *, write: bool) -> SetupReport:
    """Add the sections of supercoder's settings that the policy lacks. One that it has is the user's, and stays.

    Raises DeponeError if the policy would not be valid with them.
    """
    imported = supercoder.sections(files.read_text(folder / supercoder.PATH, limits.POLICY_BYTES))
    if not imported:
        step = f"{supercoder.PATH} sets nothing that a policy needs, so nothing was imported."
        return SetupReport(client=None, files=(), next_steps=(step,))
    file = folder / POLICY_PATH
    old_text = "schemaVersion: 1\n"
    if file.exists():
        old_text = files.read_verbatim(file, limits.POLICY_BYTES)
    old_tree = _load_policy(old_text).tree

    new_sections = {}
    steps = []
    for name, section in imported.items():
        if not old_tree or name not in old_tree.data:
            new_sections[name] = section
        elif old_tree.data[name] != section:
            steps.append(
                f"The policy has its own `{name}`, which stays. {supercoder.PATH} gives: {json.dumps(section)}"
            )
    addition = ""
    if new_sections:
        addition = yaml.safe_dump(new_sections, allow_unicode=True, sort_keys=False, width=2000)
    new_text = _with_lines_added(old_text, addition)
    problems = _load_policy(new_text).problems
    if problems:
        raise DeponeError(f"{supercoder.PATH} was not imported: {problems[0]}.", "Correct it, and try again.")

    if not new_sections:
        shown = SetupFile(path=POLICY_PATH, addition=addition, state="present", part="policy")
    elif write:
        files.replace(file, new_text)
        shown = SetupFile(path=POLICY_PATH, addition=addition, state="written", part="policy")
        steps.append(f"Read and commit {POLICY_PATH}.")
    else:
        shown = SetupFile(path=POLICY_PATH, addition=addition, state="proposed", part="policy")
        steps.append("Run this again with --write to add it.")
    return SetupReport(client=None, files=(shown,), next_steps=tuple(steps))


def _load_policy(text: str) -> Effective:
    return load(Document.of(POLICY_PATH, text.encode(), limits.POLICY_BYTES))


def _with_lines_added(text: str, lines: str) -> str:
    """Return a text with some lines at its end, in its own kind of line ends."""
    if not text.endswith("\n"):
        lines = "\n" + lines
    if "\r\n" in text:
        lines = lines.replace("\n", "\r\n")
    return text + lines


@dataclass(frozen=True)
class _PlannedFile:
    """`text` is all that a file is to hold, or None if it stays as it is. `addition` is Depone's part of that."""

    path: str
    text: str | None
    addition: str
    part: Part


def _add_server(request: InitRequest, client: Client, folder: Path) -> SetupReport:
    """Show or write the entry for Depone's MCP server, and the skills if they are asked for."""
    is_on_path = shutil.which(_NAME) is not None
    command = [_NAME, "mcp"]
    if not is_on_path:
        command = [sys.executable, "-P", "-m", _NAME, "mcp"]
    if request.read_only:
        command.append("--read-only")
    # Every file is planned before any is written, so that one that is refused leaves all as they were.
    planned = [_plan_server_file(client, folder, command)]
    if request.skill:
        planned += [_plan_skill(client, folder, skill) for skill in _SKILLS]
    shown = [_carry_out(file, folder, write=request.write) for file in planned]

    steps = []
    if any(file.state == "proposed" for file in shown):
        steps.append("Run this again with --write to add it.")
    steps.append(_CLIENTS[client].next_step)
    steps.append(
        "No token is written. The server uses GITHUB_TOKEN or GH_TOKEN from its environment, or `gh auth login`."
    )
    if not is_on_path:
        steps.append("`depone` is not on PATH, so the entry names this machine's Python. Do not commit it.")
    return SetupReport(client=client, files=tuple(shown), next_steps=tuple(steps))


def _plan_server_file(client: Client, folder: Path, command: list[str]) -> _PlannedFile:
    """Return a client's list of servers, with an entry that runs `command`."""
    settings = _CLIENTS[client]
    name = settings.path
    entry = settings.extra_fields | {"command": command[0], "args": command[1:]}
    if client == "opencode":
        entry = {"type": "local", "command": command, "enabled": True} | _PATIENT
        if (folder / "opencode.jsonc").exists():
            name = "opencode.jsonc"
    old_text = ""
    if (folder / name).exists():
        old_text = files.read_verbatim(folder / name, limits.PACKET_BYTES)
    text = _with_server(name, old_text, settings.key, entry)
    # Depone's part is shown as the file would be if it held nothing else.
    addition = _with_server(name, "", settings.key, entry) or ""
    if client == "opencode":
        addition = _with_schema(addition)
        if text:
            text = _with_schema(text)
    return _PlannedFile(name, text, addition, "server")


def _plan_skill(client: Client, folder: Path, skill: str) -> _PlannedFile:
    """Return a skill's file. One that exists may have been edited, and stays."""
    skills_folder = ".claude/skills" if client == "claude" else ".agents/skills"
    path = f"{skills_folder}/{skill}"
    text = resources.files("depone").joinpath("skills", skill).read_text(encoding="utf-8")
    if (folder / path).exists():
        return _PlannedFile(path, None, text, "skill")
    return _PlannedFile(path, text, text, "skill")


def _carry_out(planned: _PlannedFile, folder: Path, *, write: bool) -> SetupFile:
    """Write a planned file, if that is wanted and needed, and return what became of it."""
    if not planned.text:
        return SetupFile(path=planned.path, addition=planned.addition, state="present", part=planned.part)
    if not write:
        return SetupFile(path=planned.path, addition=planned.addition, state="proposed", part=planned.part)
    files.replace(folder / planned.path, planned.text)
    return SetupFile(path=planned.path, addition=planned.addition, state="written", part=planned.part)


def _with_server(name: str, old_text: str, key: str, entry: dict[str, Any]) -> str | None:
    """Return a JSON or TOML file with Depone's entry added under `key`, or None if it has one already.

    Raises DeponeError if the file is not valid, or the entry cannot be added without changing anything else.
    """
    mark, text = _split_off_bom(old_text)
    is_toml = name.endswith(".toml")
    parse = tomllib.loads if is_toml else jsonc.parse
    if not is_toml and not text.strip():
        text = "{}\n"
    try:
        settings = parse(text)
        servers = settings.get(key, {})
        if _NAME in servers.keys():  # noqa: SIM118 - a list has no keys, and must be refused
            return None
        if is_toml:
            new_text = _with_table(text, key, entry)
        else:
            new_text = jsonc.add(text, (key, _NAME), entry)
        # The edit is made in the text, to keep comments and layout, so its result is read back to be sure of it.
        expected = settings | {key: servers | {_NAME: entry}}
        if parse(new_text) == expected:
            return mark + new_text
    except (ValueError, AttributeError, RecursionError):
        pass
    raise DeponeError(
        f"{name} is not valid, or its {key} is not a plain table of servers, so it was left alone.",
        f"Correct it, or add this under {key} yourself: {json.dumps({_NAME: entry})}",
    )


def _with_schema(saved: str) -> str:
    """Return OpenCode's settings with a `$schema`.

    OpenCode would add that line as it starts, which would be an edit outside the scope of the first task.
    """
    mark, text = _split_off_bom(saved)
    if "$schema" in jsonc.parse(text):
        return saved
    return mark + jsonc.add(text, ("$schema",), "https://opencode.ai/config.json")


def _with_table(text: str, key: str, entry: dict[str, Any]) -> str:
    """Return a TOML text with Depone's table at its end, after a blank line."""
    table = f"[{key}.{_NAME}]\n"
    for name, value in entry.items():
        table += f"{name} = {json.dumps(value, ensure_ascii=False)}\n"  # TOML spells these values as JSON does.
    if text.strip():
        return _with_lines_added(text, "\n" + table)
    if "\r\n" in text:
        table = table.replace("\n", "\r\n")
    return text + table


def _split_off_bom(text: str) -> tuple[str, str]:
    """Return a text's byte-order mark, or an empty string, and the rest of the text."""
    if text.startswith(_BOM):
        return _BOM, text.removeprefix(_BOM)
    return "", text
