"""Reads what an ACP tool call would do. Agents put the same fact in different fields, so all of them are read."""

import re
from collections.abc import Mapping
from typing import Any

from depone.agents.rules.shapes import at
from depone.guard.effects import Effect
from depone.guard.tools import effects_of

# ACP's kinds of call, and the guard's names for such tools.
_TOOLS = {
    "edit": "edit",
    "delete": "delete",
    "move": "movefile",
    "read": "read",
    "search": "grep",
    "fetch": "fetch",
    "think": "think",
    "switch_mode": "think",
}
_FOLDER_REMARK = re.compile(r"\[(?:current working directory|in) ([^\]\n]*)\]")


def of_call(call: Mapping[str, Any], cwd: str, declared: dict[str, list[str]]) -> list[Effect]:
    """Return the effects of a tool call. `declared` is what the policy says of tools that the guard does not know."""
    kind = str(call.get("kind") or "other")
    title = str(call.get("title") or "")
    given = _input_of(call)
    diff_paths = [part.get("path") for part in _objects(call.get("content")) if part.get("type") == "diff"]
    effects = []
    if diff_paths:
        # A diff is an edit, whatever kind the call claims to be.
        effects += effects_of("edit", {"paths": diff_paths}, cwd, declared)

    has_command = bool(given.get("command") or given.get("cmd"))
    if has_command and kind in ("execute", "other"):
        # `parsed_cmd` is only the agent's own reading of the command.
        shell_input = {key: value for key, value in given.items() if key != "parsed_cmd"}
        return effects + effects_of("shell", shell_input, cwd, declared)
    if kind == "execute":
        # gemini-cli gives a command only as a title, and its folder only as a remark.
        shell_input = {"command": title or None, "cwd": _remarked_folder(call)}
        return effects + effects_of("shell", shell_input, cwd, declared)

    paths = [location.get("path") for location in _objects(call.get("locations"))]
    paths += diff_paths
    if isinstance(given.get("changes"), dict):
        paths += list(given["changes"])
    tool = _TOOLS.get(kind)
    if tool is None:
        tool = str(call.get("name") or title)
    return effects + effects_of(tool, {"paths": paths, "given": given}, cwd, declared)


def _input_of(call: Mapping[str, Any]) -> dict[str, Any]:
    raw_input = call.get("rawInput")
    if isinstance(raw_input, dict):
        return raw_input
    return {"input": raw_input}


def _remarked_folder(call: Mapping[str, Any]) -> str | None:
    """Return the folder in a remark such as "[in src]" among a call's content."""
    for part in _objects(call.get("content")):
        remark = _FOLDER_REMARK.match(str(at(part, "content", "text")))
        if remark:
            return remark[1]
    return None


def _objects(value: Any) -> list[dict[str, Any]]:
    """Return the objects in what should be a list of them."""
    if not isinstance(value, list):
        return []
    return [part for part in value if isinstance(part, dict)]
