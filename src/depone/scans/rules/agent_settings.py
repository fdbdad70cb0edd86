"""Compares two versions of a client's settings, and says what gives the agent more room."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from depone.policy import jsonc

Settings = dict[str, Any]
# The keys that lead to a value, and the value as JSON. Each item of a list counts by itself.
_Leaf = tuple[tuple[str, ...], str]

_SERVER_KEYS = ("mcpServers", "servers", "mcp_servers", "mcp")
_TIME_KEYS = ("timeout", "timeoutSec", "tool_timeout_sec", "startup_timeout_sec")
_OWN_HOOK = re.compile(r"depone-hook \w+( prompt| stop)?")
# Where a missing hook would deny every call, `depone init` first tests whether it is installed.
_OWN_HOOK_IF_INSTALLED = re.compile(
    rf"if command -v depone-hook >/dev/null; then {_OWN_HOOK.pattern}; else echo '[\w ,.]+' >&2; fi"
    rf"|if \(Get-Command depone-hook -ErrorAction Ignore\) {{ {_OWN_HOOK.pattern} }} "
    r"else { \[Console\]::Error\.WriteLine\('[\w ,.]+'\) }"
)
_OWN_SERVERS = (["depone", "mcp"], ["depone", "mcp", "--read-only"])
# Settings that change how a client looks or which model it asks, and nothing that the agent may do.
_HARMLESS_KEY = re.compile(
    r"\$schema|\$?version|model|small_model|model_(reasoning_\w+|verbosity)|theme|ui|tui|keybinds|language"
    r"|includeCoAuthoredBy|attribution|cleanupPeriodDays|spinner\w+|alwaysThinkingEnabled|effortLevel|autoupdate"
)
_AGENT_KEY_OF_EDITOR = re.compile(r"(chat|mcp|github\.copilot|claude-?code|geminicodeassist|cursor)\b", re.I)
_ALLOWING_KEY = re.compile(r"allow|allowed\w*|additionalDirectories|enabledMcpjsonServers|writable_roots")
_DENYING_KEY = re.compile(r"deny|ask|exclude|excludeTools|disabledMcpjsonServers")
_STRICT_VALUES = ('"deny"', '"plan"', '"read-only"', '"untrusted"')


def parse(path: str, text: str | None) -> Settings:
    """Return the settings in a file's text, which is None if there is no file. Raises ValueError."""
    text = (text or "").removeprefix("\ufeff")
    if not text.strip():
        return {}
    try:
        settings = tomllib.loads(text) if path.endswith(".toml") else jsonc.parse(text)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if not isinstance(settings, dict):
        raise ValueError("not an object")
    return settings


def of_editor(settings: Settings) -> Settings:
    """Return those of an editor's settings that are about its agent."""
    return {key: value for key, value in settings.items() if _AGENT_KEY_OF_EDITOR.match(key)}


def hook_changes(old: Settings, new: Settings) -> Iterator[str]:
    """Yield a phrase for each hook that is removed, added or given less time. Adding Depone's own needs none."""
    old_hooks = _hooks(old)
    new_hooks = _hooks(new)
    for key, handler in old_hooks.items():
        event = key[0]
        if key not in new_hooks:
            yield f"removes or alters the {event} hook `{_command_of(handler)}`"
        elif _has_less_time(handler, new_hooks[key]):
            yield f"gives the {event} hook `{_command_of(handler)}` less time"
    for key, handler in new_hooks.items():
        if key not in old_hooks and not _is_own_hook(handler):
            yield f"adds the {key[0]} hook `{_command_of(handler)}`"


def server_changes(old: Settings, new: Settings) -> Iterator[str]:
    """Yield a phrase for each MCP server that is added or altered. Adding Depone's own needs none."""
    old_servers = _servers(old)
    for name, server in _servers(new).items():
        if name not in old_servers and not _is_own_server(server):
            yield f"adds the MCP server `{name}`"
        elif name in old_servers and server != old_servers[name]:
            yield f"alters the MCP server `{name}`"


def other_changes(old: Settings, new: Settings) -> Iterator[str]:
    """Yield a phrase for each other setting that differs, unless it is known to be harmless or to allow less."""
    old_leaves = _other_leaves(old)
    new_leaves = _other_leaves(new)
    for keys, value in new_leaves:
        if (keys, value) in old_leaves or value in _STRICT_VALUES or _DENYING_KEY.fullmatch(keys[-1]):
            continue
        if _ALLOWING_KEY.fullmatch(keys[-1]):
            yield f"adds {value} to `{'.'.join(keys)}`"
        elif "env" in keys:
            yield f"sets `{'.'.join(keys)}`"  # Its value may be a secret.
        else:
            yield f"sets `{'.'.join(keys)}` to {value}"
    set_keys = {keys for keys, _ in new_leaves}
    for keys, value in old_leaves:
        if (keys, value) in new_leaves or _ALLOWING_KEY.fullmatch(keys[-1]):
            continue
        if _DENYING_KEY.fullmatch(keys[-1]):
            yield f"takes {value} out of `{'.'.join(keys)}`"
        elif keys not in set_keys:
            yield f"no longer sets `{'.'.join(keys)}`"


def _hooks(settings: Settings) -> dict[tuple[str, str], Settings]:
    """Return each hook's handler under its event and all else that decides when and what it runs."""
    hooks = {}
    for event, entries in _table(settings.get("hooks")).items():
        if not _is_list_of_hooks(entries):
            continue
        for entry in entries:
            # Some clients list handlers under `hooks`, and for others the entry is the handler.
            handlers = entry["hooks"] if _is_list_of_hooks(entry.get("hooks")) else [entry]
            for handler in handlers:
                identity = [entry.get("matcher"), _without_times(handler)]
                hooks[event, json.dumps(identity, sort_keys=True, default=str)] = handler
    return hooks


def _is_list_of_hooks(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _command_of(handler: Settings) -> str:
    command = str(handler.get("command") or handler.get("bash") or handler.get("url") or handler.get("type"))
    own = _OWN_HOOK.search(command)
    if own and _OWN_HOOK_IF_INSTALLED.fullmatch(command):
        return own[0]
    return command


def _has_less_time(old: Settings, new: Settings) -> bool:
    """Return whether a handler's time limit may be shorter. A client goes on without a hook whose time is up."""
    for key in _TIME_KEYS:
        before = old.get(key)
        after = new.get(key)
        are_numbers = isinstance(before, int | float) and isinstance(after, int | float)
        if before != after and not (are_numbers and new[key] > old[key]):
            return True
    return False


def _is_own_hook(handler: Settings) -> bool:
    commands = [str(value) for key, value in _without_times(handler).items() if key != "type"]
    return all(_OWN_HOOK.fullmatch(command) or _OWN_HOOK_IF_INSTALLED.fullmatch(command) for command in commands)


def _servers(settings: Settings) -> dict[str, Settings]:
    servers = {}
    for key in _SERVER_KEYS:
        for name, server in _table(settings.get(key)).items():
            if isinstance(server, dict):
                servers[name] = _without_times(server)
    return servers


def _is_own_server(server: Settings) -> bool:
    if not server.keys() <= {"command", "args", "type", "tools", "enabled"}:
        return False
    command = server.get("command")
    arguments = server.get("args")
    if isinstance(arguments, list):
        command = [command, *arguments]
    return command in _OWN_SERVERS


def _other_leaves(settings: Settings) -> dict[_Leaf, None]:
    """Return, in order, the values that are no hook, no server and not harmless."""
    leaves: list[_Leaf] = []
    for key, value in settings.items():
        if key == "hooks" and isinstance(value, dict):
            value = {name: item for name, item in value.items() if not _is_list_of_hooks(item)}
        elif key in _SERVER_KEYS and isinstance(value, dict):
            value = {name: item for name, item in value.items() if not isinstance(item, dict)}
        elif key == "general" and isinstance(value, dict):
            value = {name: item for name, item in value.items() if "approval" in name.lower()}
        elif _HARMLESS_KEY.fullmatch(key):
            continue
        leaves += _leaves((key,), value)
    return dict.fromkeys(leaves)


def _leaves(keys: tuple[str, ...], value: object) -> Iterator[_Leaf]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves((*keys, key), item)
        return
    for item in value if isinstance(value, list) else [value]:
        yield keys, json.dumps(item, sort_keys=True, ensure_ascii=False, default=str)


def _table(value: object) -> Settings:
    return value if isinstance(value, dict) else {}


def _without_times(entry: Settings) -> Settings:
    return {key: value for key, value in entry.items() if key not in _TIME_KEYS}
