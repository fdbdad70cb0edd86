"""Each client's events and replies."""

import json
import os
import sys

from depone.guard.effects import Unreadable

NAMES = ("claude", "codex", "cursor", "copilot", "vscode", "gemini", "qwen", "opencode")
# Names of events, in lower case. Those in which the hook has no part are known by how they begin.
_STOP_EVENTS = ("stop", "agentstop", "afteragent")
_SHELL_EVENT = "beforeshellexecution"
_OTHER_EVENTS = ("post", "after", "session", "subagent", "userprompt", "notification", "precompact")
# Keys of a payload that only one client sends.
_CLIENT_BY_KEY = {"cursor_version": "cursor", "toolName": "copilot", "stopReason": "copilot", "hookEventName": "vscode"}
# Every client takes this exit status for a refusal.
_REFUSED = 2


class Event:
    """What a client asks the hook about: a call of `tool` with `arguments`, or else that the agent is `stopping`."""

    def __init__(self, client: str, *, stopping: bool) -> None:
        self.client = client
        self.stopping = stopping
        self.cwd = os.getcwd()
        self.tool = ""
        self.arguments: object = None
        self.needs_no_answer = False

    def read(self, payload: object) -> None:
        """Fill this event in from a client's payload. Raises Unreadable if that is no event."""
        if not isinstance(payload, dict):
            raise Unreadable("The event is not a JSON object.")
        self.client = _real_client(self.client, payload)
        # Some clients write `tool_name`, and others `toolName`.
        fields = {key.replace("_", "").lower(): value for key, value in payload.items()}
        name = str(fields.get("hookeventname", "")).lower()

        folder = fields.get("cwd")
        if not folder:
            roots = fields.get("workspaceroots") or ["."]
            folder = roots[0]
        self.cwd = os.path.abspath(folder)
        self.tool = fields.get("toolname") or fields.get("tool") or ""
        if not self.tool and name == _SHELL_EVENT:
            self.tool = "shell"
        self.arguments = _tool_arguments(fields)

        has_stop_fields = "stopreason" in fields or "stophookactive" in fields
        if name in _STOP_EVENTS or (has_stop_fields and not self.tool):
            self.stopping = True
        if self.stopping:
            self.needs_no_answer = _must_let_stop(fields)
        elif name.startswith(_OTHER_EVENTS):
            self.needs_no_answer = True
        elif name == _SHELL_EVENT:
            self.arguments = {"command": fields.get("command")}
        elif not self.tool or not isinstance(self.tool, str):
            raise Unreadable("The event names no tool.")
        elif isinstance(self.arguments, str) and self.arguments.lstrip().startswith("{"):
            self.arguments = json.loads(self.arguments)  # Copilot sends its arguments as JSON inside a string.

    def answer(self, reason: str, *, failed: bool = False) -> int:
        """Print an objection in the client's format, and return the exit status. `failed` says that the guard did."""
        reason = "Depone: " + _printable(reason[:2000])
        if self.stopping:
            reply = self._reply_to_stop(reason)
        else:
            reply = self._reply_to_tool_call(reason)
        print(json.dumps(reply))
        if failed or self.client == "opencode":
            print(reason, file=sys.stderr)
            return _REFUSED
        return 0

    def _reply_to_tool_call(self, reason: str) -> dict[str, object]:
        """Return the reply that makes the client deny a tool call."""
        if self.client == "cursor":
            return {"permission": "deny", "user_message": reason, "agent_message": reason}
        if self.client in ("gemini", "opencode"):
            return {"decision": "deny", "reason": reason}
        decision: dict[str, object] = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        if self.client == "copilot":
            return decision
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}

    def _reply_to_stop(self, reason: str) -> dict[str, object]:
        """Return the reply that makes the client's agent go on working."""
        if self.client == "cursor":
            return {"followup_message": reason}
        if self.client == "gemini":
            return {"decision": "deny", "reason": reason}
        decision: dict[str, object] = {"decision": "block", "reason": reason}
        if self.client == "vscode":
            return {"hookSpecificOutput": {"hookEventName": "Stop", **decision}}
        return decision


def _real_client(named: str, payload: dict[str, object]) -> str:
    """Return the client that sent a payload. Cursor, Copilot and VS Code also run the hooks in Claude's settings."""
    if named not in ("claude", "copilot", "vscode"):
        return named
    for key, client in _CLIENT_BY_KEY.items():
        if key in payload:
            return client
    return named


def _tool_arguments(fields: dict[str, object]) -> object:
    for key in ("toolinput", "toolargs", "args"):
        if key in fields:
            return fields[key]
    return None


def _must_let_stop(fields: dict[str, object]) -> bool:
    """Return whether the agent's turn was cut short, or a hook has already sent it back, so that more would loop."""
    if fields.get("stophookactive") or fields.get("loopcount"):
        return True
    return fields.get("status") in ("aborted", "error")


def _printable(text: str) -> str:
    """Return a text with a space in place of each control character."""
    characters = []
    for character in text:
        if character.isprintable():
            characters.append(character)
        else:
            characters.append(" ")
    return "".join(characters)
