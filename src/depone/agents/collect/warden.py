"""Puts an agent's requests to the guard that the hook uses."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol

from depone.agents.collect.workspace import AgentWorkspace
from depone.agents.models import Refusal
from depone.agents.rules.shapes import at
from depone.core import limits
from depone.core.credentials import redact
from depone.guard import boundary, journal
from depone.guard.decide import Guard, Ruling
from depone.guard.effects import UNSEEN, WIPE, WRITE, WRITE_ALL, Effect, Unreadable
from depone.guard.standing import GuardRules
from depone.guard.tools import effects_of
from depone.guard.workspace import Workspace, within

_TOOLS = {"edit": "edit", "delete": "delete", "move": "movefile", "read": "read", "search": "grep", "fetch": "fetch"}
# gemini-cli gives a command only as a title, and its folder only as a remark.
_FOLDER = re.compile(r"\[(?:current working directory|in) ([^\]\n]*)\]")


class Authority(Protocol):
    def objection(self, method: str, call: Mapping[str, Any]) -> str:
        """Why a request is refused, or nothing. `call` has the shape of an ACP tool call."""


class Warden:
    def __init__(
        self, agent_workspace: AgentWorkspace, standing: GuardRules, name: str, progress: Callable[[str], None]
    ) -> None:
        self.refusals: list[Refusal] = []
        self._agent_workspace, self._name, self._progress = agent_workspace, name, progress
        private = agent_workspace.place.parent
        (private / "depone").mkdir(exist_ok=True)
        self._guard = Guard(
            Workspace(str(agent_workspace.folder), str(private), str(agent_workspace.repo.common_dir)),
            standing,
            self._git,
        )

    def objection(self, method: str, call: Mapping[str, Any]) -> str:
        self._guard.written.clear()
        try:
            effects = of_call(call, str(self._agent_workspace.folder), self._guard.standing.tools)
            rulings = self._outside(effects) or self._guard.judge(effects)
        except (Unreadable, ValueError) as doubt:
            rulings = [Ruling(Effect("unknown", method), "guard.unreadable", str(doubt))]
        if len(self.refusals) < limits.FINDINGS_PER_RULE:
            journal.record(self._guard, rulings, self._name)
        refused = next((ruling for ruling in rulings if not ruling.grant), None)
        if refused and len(self.refusals) < limits.FINDINGS_PER_RULE:
            self.refusals.append(
                Refusal(rule=refused.rule, reason=redact(refused.reason, self._agent_workspace.secrets.values()))
            )
            self._progress(f"Refused: {self.refusals[-1].reason}")
        return refused.reason if refused else ""

    def _outside(self, effects: Iterable[Effect]) -> list[Ruling]:
        """The hook leaves the temporary folder free, but the user's checkout may lie there, as this work tree does."""
        agent_workspace = self._agent_workspace
        own = [
            str(folder)
            for folder in (
                agent_workspace.folder,
                agent_workspace.place / "tmp",
                agent_workspace.place / "home",
                agent_workspace.place / "out",
            )
        ]
        precious = [os.path.realpath(folder) for folder in (agent_workspace.place.parent, *agent_workspace.checkouts)]
        for effect in effects:
            if effect.kind in (WRITE, WRITE_ALL, WIPE) and not effect.target.startswith(UNSEEN):
                place = os.path.realpath(effect.target.replace(UNSEEN, "…"))
                if boundary.is_device(effect.target) or any(within(place, folder) for folder in own):
                    continue
                if agent_workspace.box is None or any(within(place, folder) for folder in precious):
                    reason = f"{place} is outside the work tree. Use the work tree, or the folder in TMPDIR."
                    return [Ruling(effect, "boundary.outside", reason)]
        return []

    def _git(self, words: list[str]) -> str:
        return os.fsdecode(self._agent_workspace.repo.run(*words, ok=(0, 1, 128)))


def of_call(call: Mapping[str, Any], cwd: str, declared: dict[str, list[str]]) -> list[Effect]:
    """Agents put the same fact in different fields, so all of them are read."""
    kind, title = str(call.get("kind") or "other"), str(call.get("title") or "")
    given: dict[str, Any] = (
        call["rawInput"] if isinstance(call.get("rawInput"), dict) else {"input": call.get("rawInput")}
    )
    diffs = [part.get("path") for part in _objects(call.get("content")) if part.get("type") == "diff"]
    paths = [place.get("path") for place in _objects(call.get("locations"))]
    found = effects_of("edit", {"paths": diffs}, cwd, declared) if diffs else []
    has_command = bool(given.get("command") or given.get("cmd"))
    if kind == "execute" or (kind == "other" and has_command):
        remarks = (_FOLDER.match(str(at(part, "content", "text"))) for part in _objects(call.get("content")))
        spelt = {"command": title or None, "cwd": next((remark[1] for remark in remarks if remark), None)}
        own = {key: value for key, value in given.items() if key != "parsed_cmd"}
        return found + effects_of("shell", own if has_command else spelt, cwd, declared)
    changes = list(given["changes"]) if isinstance(given.get("changes"), dict) else []
    tool = _TOOLS.get(kind) or ("think" if kind in ("think", "switch_mode") else str(call.get("name") or title))
    return found + effects_of(tool, {"paths": [*paths, *diffs, *changes], "given": given}, cwd, declared)


def _objects(value: Any) -> list[dict[str, Any]]:
    return [part for part in value if isinstance(part, dict)] if isinstance(value, list) else []
