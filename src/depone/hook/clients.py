"""Each client's events and replies."""

import json
import os
import sys

from depone.guard.effects import Unreadable

NAMES = ("claude", "codex", "cursor", "copilot", "vscode", "gemini", "qwen", "opencode")
_STOPS = ("stop", "agentstop", "afteragent")
_OTHERS = ("post", "after", "session", "subagent", "userprompt", "notification", "precompact")
_REFUSED = 2


class Event:
    def __init__(self, client: str, *, stopping: bool) -> None:
        self.client, self.stopping, self.cwd = client, stopping, os.getcwd()
        self.tool, self.is_idle = "", False
        self.arguments: object = None

    def read(self, payload: object) -> None:
        """Cursor, Copilot and VS Code also run the hooks in Claude's settings, so the payload says who is asking."""
        if not isinstance(payload, dict):
            raise Unreadable("The event is not a JSON object.")
        marks = {"cursor_version": "cursor", "toolName": "copilot", "stopReason": "copilot", "hookEventName": "vscode"}
        if self.client in ("claude", "copilot", "vscode"):
            self.client = next((client for mark, client in marks.items() if mark in payload), self.client)
        fields = {key.replace("_", "").lower(): value for key, value in payload.items()}
        name = str(fields.get("hookeventname", "")).lower()
        self.cwd = os.path.abspath(fields.get("cwd") or (fields.get("workspaceroots") or ["."])[0])
        self.tool = fields.get("toolname") or fields.get("tool") or "shell" * (name == "beforeshellexecution")
        self.arguments = next((fields[key] for key in ("toolinput", "toolargs", "args") if key in fields), None)
        self.stopping |= name in _STOPS or (not self.tool and ("stopreason" in fields or "stophookactive" in fields))
        if self.stopping:
            again = fields.get("stophookactive") or fields.get("loopcount")
            self.is_idle = bool(again) or fields.get("status") in ("aborted", "error")
        elif name.startswith(_OTHERS):
            self.is_idle = True
        elif name == "beforeshellexecution":
            self.arguments = {"command": fields.get("command")}
        elif not (self.tool and isinstance(self.tool, str)):
            raise Unreadable("The event names no tool.")
        elif isinstance(self.arguments, str) and self.arguments.lstrip().startswith("{"):
            self.arguments = json.loads(self.arguments)

    def answer(self, reason: str, *, failed: bool = False) -> int:
        """Prints the objection, and gives the exit status. Every client takes 2 for a refusal."""
        reason = "Depone: " + "".join(char if char.isprintable() else " " for char in reason[:2000])
        print(json.dumps(self._stop(reason) if self.stopping else self._deny(reason)))
        if failed or self.client == "opencode":
            print(reason, file=sys.stderr)
            return _REFUSED
        return 0

    def _deny(self, reason: str) -> dict[str, object]:
        decision: dict[str, object] = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        if self.client == "cursor":
            return {"permission": "deny", "user_message": reason, "agent_message": reason}
        if self.client in ("gemini", "opencode"):
            return {"decision": "deny", "reason": reason}
        return (
            decision
            if self.client == "copilot"
            else {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}
        )

    def _stop(self, reason: str) -> dict[str, object]:
        decision: dict[str, object] = {"decision": "deny" if self.client == "gemini" else "block", "reason": reason}
        if self.client == "cursor":
            return {"followup_message": reason}
        return {"hookSpecificOutput": {"hookEventName": "Stop", **decision}} if self.client == "vscode" else decision
