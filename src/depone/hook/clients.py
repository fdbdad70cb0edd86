"""Each client's events and replies."""

import json
import os
import sys

from depone.guard.effects import Unreadable

# Where a project keeps each client's hooks.
SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "cursor": ".cursor/hooks.json",
    "copilot": ".github/hooks/depone.json",
    "vscode": ".github/hooks/depone-vscode.json",
    "gemini": ".gemini/settings.json",
    "qwen": ".qwen/settings.json",
    "opencode": ".opencode/plugins/depone.js",
}
NAMES = tuple(SETTINGS)
# The moments at which the hook is run. The last two are also words of its command line.
TOOL_CALL = "tool"
PROMPT = "prompt"
STOP = "stop"
# All that Depone says begins so. Some clients hand it back as the next prompt.
PREFIX = "Depone: "
# Names of events, in lower case. Those in which the hook has no part are known by how they begin.
_STOP_EVENTS = ("stop", "agentstop", "afteragent")
_PROMPT_EVENTS = ("userpromptsubmit", "userpromptsubmitted", "beforeagent", "beforesubmitprompt")
_SHELL_EVENT = "beforeshellexecution"
_OTHER_EVENTS = ("post", "after", "session", "subagent", "userprompt", "notification", "precompact")
# Codex runs a call that a hook asks about, and so does Cursor, except at these events. OpenCode cannot ask.
# `gemini -p` exits in silence at a question, and its events do not show whether a user is there.
_ASKING_CLIENTS = ("claude", "copilot", "vscode", "qwen")
_CURSORS_ASKING_EVENTS = (_SHELL_EVENT, "beforemcpexecution")
# Keys of a payload that only one client sends.
_CLIENT_BY_KEY = {"cursor_version": "cursor", "toolName": "copilot", "stopReason": "copilot", "hookEventName": "vscode"}
# Every client takes this exit status for a refusal.
_REFUSED = 2
_LONGEST_REPLY = 3000


class Event:
    """What a client tells the hook of: a `prompt`, a call of `tool` with `arguments`, or that its agent stops.

    `named_client` is the client in whose settings the hook stands, and `client` is the one that has run it.
    """

    def __init__(self, client: str, moment: str) -> None:
        self.named_client = client
        self.client = client
        self.moment = moment
        self.cwd = os.getcwd()
        self.session = ""
        self.prompt = ""
        # The file in which the client keeps the conversation.
        self.transcript = ""
        self.tool = ""
        self.arguments: object = None
        self.annotations: object = None
        self.can_ask = False
        # Whether the client is about to exit, so that its agent cannot be sent back.
        self.is_final = False
        self.needs_no_answer = False

    def read(self, payload: object) -> None:
        """Fill this event in from a client's payload. Raises Unreadable if that is no event."""
        if not isinstance(payload, dict):
            raise Unreadable("The event is not a JSON object.")
        self.client = _real_client(self.client, payload)
        # Some clients write `tool_name`, and others `toolName`.
        fields = {key.replace("_", "").lower(): value for key, value in payload.items()}
        name = str(fields.get("hookeventname", "")).lower()
        self.tool = fields.get("toolname") or fields.get("tool") or ""
        self.moment = self._moment_of(name, fields)

        folder = fields.get("cwd")
        if not folder:
            roots = fields.get("workspaceroots") or ["."]
            folder = roots[0]
        self.cwd = os.path.abspath(folder)
        self.session = str(fields.get("conversationid") or fields.get("sessionid") or "")
        self.prompt = str(fields.get("prompt") or "")
        if self.moment == STOP:
            # The turn was cut short, so the agent has not said that it is done.
            self.needs_no_answer = fields.get("status") in ("aborted", "error")
            self.transcript = str(fields.get("transcriptpath") or "")
            self.is_final = fields.get("final") is True
        elif self.moment == TOOL_CALL and name.startswith(_OTHER_EVENTS):
            self.needs_no_answer = True
        elif self.moment == TOOL_CALL:
            self._read_tool_call(name, fields)

    def _moment_of(self, name: str, fields: dict[str, object]) -> str:
        """Return the moment that a payload tells of. One that does not say keeps that of the command line."""
        if name in _PROMPT_EVENTS:
            return PROMPT
        if name in _STOP_EVENTS:
            return STOP
        if name or self.tool:
            return self.moment
        if "stopreason" in fields or "stophookactive" in fields:
            return STOP
        if "prompt" in fields and self.moment == TOOL_CALL:
            return PROMPT
        return self.moment

    def _read_tool_call(self, name: str, fields: dict[str, object]) -> None:
        self.can_ask = self.client in _ASKING_CLIENTS or name in _CURSORS_ASKING_EVENTS
        self.arguments = _first_of(fields, "toolinput", "toolargs", "args")
        self.annotations = _first_of(fields, "toolannotations", "annotations")
        server = fields.get("mcpcontext")
        if self.annotations is None and isinstance(server, dict):
            self.annotations = _first_of(server, "tool_annotations", "annotations")
        if name == _SHELL_EVENT:
            self.tool = self.tool or "shell"
            self.arguments = {"command": fields.get("command")}
        elif not self.tool or not isinstance(self.tool, str):
            raise Unreadable("The event names no tool.")
        elif isinstance(self.arguments, str) and self.arguments.lstrip().startswith("{"):
            self.arguments = json.loads(self.arguments)  # Copilot sends its arguments as JSON inside a string.

    def refuse(self, reason: str, *, failed: bool = False) -> int:
        """Print the refusal of a tool call, and return the exit status. `failed` says that the guard did."""
        reason = _printable(reason)
        print(json.dumps(self._reply_to_tool_call("deny", reason)))
        if failed or self.client == "opencode":
            print(reason, file=sys.stderr)
            return _REFUSED
        return 0

    def ask(self, question: str) -> None:
        """Have the client ask its user whether a tool call may run."""
        print(json.dumps(self._reply_to_tool_call("ask", _printable(question))))

    def send_back(self, reasons: list[str]) -> None:
        """Have the client's agent go on working, for the reasons in some lines."""
        reason = _printable(*reasons)
        decision = {"decision": "block", "reason": reason}
        reply: object = decision
        if self.client == "cursor":
            reply = {"followup_message": reason}
        elif self.client == "gemini":
            reply = {"decision": "deny", "reason": reason}
        elif self.client == "vscode":
            reply = {"hookSpecificOutput": {"hookEventName": "Stop", **decision}}
        print(json.dumps(reply))

    def tell_user(self, lines: list[str]) -> None:
        """Let the agent stop, and have the client show some lines to its user."""
        message = _printable(*lines)
        reply = {"systemMessage": message}
        if self.client == "copilot":
            reply = {"type": "progress", "message": message}  # It shows nothing else that a stop hook prints.
        elif self.client == "cursor":
            reply = {"user_message": message}
            print(message, file=sys.stderr)  # Its log of hooks has this.
        print(json.dumps(reply))

    def _reply_to_tool_call(self, decision: str, reason: str) -> dict[str, object]:
        """Return the reply that makes the client `deny` a tool call, or `ask` about it."""
        if self.client == "cursor":
            return {"permission": decision, "user_message": reason, "agent_message": reason}
        if self.client in ("gemini", "opencode"):
            return {"decision": decision, "reason": reason}
        fields: dict[str, object] = {"permissionDecision": decision, "permissionDecisionReason": reason}
        if self.client == "copilot":
            return fields
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **fields}}


def _real_client(named: str, payload: dict[str, object]) -> str:
    """Return the client that sent a payload. Cursor, Copilot and VS Code also run the hooks in Claude's settings."""
    if named not in ("claude", "copilot", "vscode"):
        return named
    for key, client in _CLIENT_BY_KEY.items():
        if key in payload:
            return client
    return named


def _first_of(fields: dict[str, object], *keys: str) -> object:
    for key in keys:
        if key in fields:
            return fields[key]
    return None


def _printable(*lines: str) -> str:
    """Return Depone's words from some lines, with a space in place of each control character in them."""
    characters = []
    for line in lines:
        for character in line[:_LONGEST_REPLY]:
            characters.append(character if character.isprintable() else " ")
        characters.append("\n")
    return PREFIX + "".join(characters)[:_LONGEST_REPLY].rstrip()
