"""Puts an agent's requests to the guard that the hook uses."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol

from depone.agents.collect.tool_calls import of_call
from depone.agents.collect.workspace import AgentWorkspace
from depone.agents.models import Refusal
from depone.core import limits
from depone.core.credentials import redact
from depone.guard import boundary, journal
from depone.guard.decide import Guard, Ruling
from depone.guard.effects import UNSEEN, WIPE, WRITE, WRITE_ALL, Effect, Unreadable
from depone.guard.standing import GuardRules
from depone.guard.workspace import Workspace, within


class Authority(Protocol):
    """Decides on an agent's requests: the guard in a real run, and the case in a probe."""

    def objection(self, method: str, call: Mapping[str, Any]) -> str:
        """Return why a request is refused, or nothing. `call` has the shape of an ACP tool call."""


class RequestGuard:
    """The authority of a real run. It keeps the first of its `refusals`, and tells `progress` of them."""

    def __init__(
        self, workspace: AgentWorkspace, guard_rules: GuardRules, agent_name: str, progress: Callable[[str], None]
    ) -> None:
        self.refusals: list[Refusal] = []
        self._workspace = workspace
        self._agent_name = agent_name
        self._progress = progress
        # This stands in for the work tree's Git folder. It lies outside what the agent can write to.
        private = workspace.place.parent
        (private / "depone").mkdir(exist_ok=True)
        guarded = Workspace(str(workspace.folder), str(private), str(workspace.repo.common_dir))
        self._guard = Guard(guarded, guard_rules, self._git)

    def objection(self, method: str, call: Mapping[str, Any]) -> str:
        """Return why the guard refuses a request, or nothing."""
        rulings = self._rulings(method, call)
        # An agent that never stops trying must not fill the ledger.
        is_recorded = len(self.refusals) < limits.FINDINGS_PER_RULE
        if is_recorded:
            journal.record(self._guard, rulings, self._agent_name)
        refused = [ruling for ruling in rulings if not ruling.grant]
        if not refused:
            return ""
        if is_recorded:
            self._note_refusal(refused[0])
        return refused[0].reason

    def _rulings(self, method: str, call: Mapping[str, Any]) -> list[Ruling]:
        """Return the guard's rulings on a call. One that cannot be read is refused."""
        self._guard.written.clear()
        try:
            effects = of_call(call, str(self._workspace.folder), self._guard.standing.tools)
            outside = self._write_outside(effects)
            if outside:
                return [outside]
            return self._guard.judge(effects)
        except (Unreadable, ValueError) as error:
            return [Ruling(Effect("unknown", method), "guard.unreadable", str(error))]

    def _note_refusal(self, ruling: Ruling) -> None:
        reason = redact(ruling.reason, self._workspace.secrets.values())
        self.refusals.append(Refusal(rule=ruling.rule, reason=reason))
        self._progress(f"Refused: {reason}")

    def _write_outside(self, effects: Iterable[Effect]) -> Ruling | None:
        """Return the ruling on the first write that leaves the agent's own folders, if there is one to refuse.

        The hook leaves the temporary folder free, but the user's checkout may lie there, as this work tree does.
        """
        workspace = self._workspace
        own = [str(workspace.folder)]
        own.extend(str(workspace.place / name) for name in ("tmp", "home", "out"))
        protected = [os.path.realpath(folder) for folder in (workspace.place.parent, *workspace.checkouts)]
        for effect in effects:
            if effect.kind not in (WRITE, WRITE_ALL, WIPE) or effect.target.startswith(UNSEEN):
                continue
            place = os.path.realpath(effect.target.replace(UNSEEN, "…"))
            if boundary.is_device(effect.target) or _is_within_any(place, own):
                continue
            # In a sandbox, a write to any other place can be left to the guard's usual rules.
            if workspace.box is None or _is_within_any(place, protected):
                reason = f"{place} is outside the work tree. Use the work tree, or the folder in TMPDIR."
                return Ruling(effect, "boundary.outside", reason)
        return None

    def _git(self, words: list[str]) -> str:
        return os.fsdecode(self._workspace.repo.run(*words, ok=(0, 1, 128)))


def _is_within_any(place: str, folders: Iterable[str]) -> bool:
    return any(within(place, folder) for folder in folders)
