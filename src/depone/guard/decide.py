"""May this action happen? The one answer for hooks, for agents that Depone runs, and for the diff afterwards."""

import os
import time
from collections.abc import Callable, Iterable

from depone.guard import boundary
from depone.guard.effects import NETWORK, READ, RUN, UNDECLARED, UNSEEN, WIPE, WRITE, Effect
from depone.guard.paths import Glob, inside
from depone.guard.standing import AGENT_FILES, GuardRules, covers
from depone.guard.workspace import Workspace, within

_ASK = "If it is really needed, ask the user to do it, or to run `depone allow`."
_UNDO = "To take back your own edits, run `depone task undo`, or edit the files back."
_HAZARDS = {
    "discard": f"It throws away work that may be the user's. {_UNDO}",
    "destroy": f"It destroys history or data for good. {_ASK}",
    "force-push": f"It rewrites or deletes a remote branch. Push a new commit, or a new branch. {_ASK}",
    "publish": f"It publishes, deploys or merges, which a person decides. Use a dry run. {_ASK}",
    "credential": f"It shows a credential. Go on without it. {_ASK}",
    "person": "Only a person may do this, in their own terminal. Tell the user what you need, and stop.",
    "own": "It switches Depone's checks off. Mend what they report instead.",
}
# No grant lifts these: with them, an agent could make its own grants.
_ABSOLUTE = ("boundary.own", "boundary.person", "organisation.forbidden", "task.held")
_GRANTED_BY = {NETWORK: "domain", RUN: "command", UNDECLARED: "tool"}


class Ruling:
    """A refusal; or, with a `grant`, what would have been one."""

    __slots__ = ("effect", "grant", "reason", "rule")

    def __init__(self, effect: Effect, rule: str, reason: str) -> None:
        self.effect, self.rule, self.reason, self.grant = effect, rule, reason, ""


class Guard:
    """`git` runs Git in the workspace and gives its output. It is asked only about folders, and before a refusal."""

    def __init__(self, workspace: Workspace, standing: GuardRules, git: Callable[[list[str]], str]) -> None:
        self.workspace, self.standing, self._git = workspace, standing, git
        self.written: list[str] = []

    def judge(self, effects: Iterable[Effect]) -> list[Ruling]:
        """The first refusal alone, or else the exceptions that let the action pass."""
        granted = []
        for effect in effects:
            if objection := self._objection(effect):
                ruling = Ruling(effect, *objection)
                ruling.grant = "" if ruling.rule in _ABSOLUTE else self._grant(effect)
                if not ruling.grant:
                    self.written.clear()
                    return [ruling]
                granted.append(ruling)
        return granted

    def _objection(self, effect: Effect) -> tuple[str, str] | None:
        target, standing = effect.target, self.standing
        if effect.kind == RUN:
            shown = target.replace(UNSEEN, "…")[:200]
            return f"boundary.{effect.hazard}", f"`{shown}` is refused. {_HAZARDS[effect.hazard]}"
        if effect.kind == NETWORK:
            if UNSEEN in target or _is_local(target) or any(Glob(name).matches(target) for name in standing.domains):
                return None
            return "boundary.network", f"{target} is not in the policy's `guard.domains`. Work without it. {_ASK}"
        if effect.kind == UNDECLARED:
            reason = f"Nobody has declared what {target} does. Use the built-in tools, or ask the user to list it "
            return ("tool.undeclared", reason + "in `guard.tools`.") if standing.declared_tools_only else None
        if UNSEEN in target:  # Only the folder before the part that is not shown can be judged.
            folder = os.path.dirname(target.partition(UNSEEN)[0])
            known = effect.kind != READ and folder and not within(self.workspace.root, os.path.realpath(folder))
            return self._on_path(WRITE, os.path.join(folder, "…"), whole=False) if known else None
        return None if boundary.is_device(target) else self._on_path(effect.kind, target, whole=True)

    def _on_path(self, kind: str, spelt: str, *, whole: bool) -> tuple[str, str] | None:
        """A link counts under its own name, and under that of the place that it leads to."""
        workspace, (folder, name) = self.workspace, os.path.split(spelt)
        named = os.path.normpath(os.path.join(os.path.realpath(folder), name))
        real = named if kind == WIPE and name else os.path.realpath(spelt)
        through_link = workspace.relative(os.path.normpath(spelt)) is not None
        for place in dict.fromkeys((real, named)):
            path = workspace.relative(place)
            if boundary.is_credential(place if path is None else path):
                return "boundary.credential", f"{path or place} holds credentials. Go on without it. {_ASK}"
            if kind == READ:
                continue
            found = self._outside(kind, place, through_link) if path is None else self._within(kind, path, whole)
            if found:
                return found
        return None

    def _outside(self, kind: str, place: str, through_link: bool) -> tuple[str, str] | None:
        workspace = self.workspace
        if workspace.git_dir and within(place, workspace.common_dir):
            return _own(place)
        if kind != WRITE and (within(workspace.root, place) or place in boundary.temporary_folders()):
            return "boundary.destroy", f"That would change all of {place}. Name the files that you mean."
        if through_link and not any(within(place, os.path.expanduser(own)) for own in self.standing.writable):
            return "boundary.outside", f"A link leads out of the workspace, to {place}. Write to a real file inside."
        if boundary.is_spare(place, self.standing.writable):
            return None
        return (
            "boundary.outside",
            f"{place} is outside the workspace. Use the workspace or the temporary folder. {_ASK}",
        )

    def _within(self, kind: str, path: str, whole: bool) -> tuple[str, str] | None:
        standing, place = self.standing, os.path.join(self.workspace.root, path)
        if boundary.is_own(path, standing.tasks_root):
            return _own(path)
        if not whole:
            return None
        if not os.path.isdir(place) or os.path.islink(place):
            return None if kind != WRITE and not os.path.lexists(place) else self._on_file(path)
        if kind == WRITE:  # Git records files, and not folders.
            return None
        if kind == WIPE and not path:
            return "boundary.destroy", f"That would delete the whole workspace. Name the files that you mean. {_UNDO}"
        if path and boundary.holds_own(path, standing.tasks_root):
            return _own(path)
        files = self._git(["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", f":(literal){path}"])
        if kind == WIPE and files:
            return "boundary.destroy", (
                f"{path}/ holds files that Git does not ignore, which may be the user's work. Delete them by name, "
                "use `git rm -r`, or move the folder to the temporary one."
            )
        return next(filter(None, (self._on_file(file, known=True) for file in files.split("\0")[:-1])), None)

    def _on_file(self, path: str, *, known: bool = False) -> tuple[str, str] | None:
        standing = self.standing
        if standing.problem:
            return "policy.invalid", f"The policy cannot be applied: {standing.problem}. Ask the user to correct it."
        if standing.task and inside(path, standing.tasks_root):
            mine = standing.folder and path in (f"{standing.folder}/{name}" for name in AGENT_FILES)
            return None if mine else _own(path)
        found = objection_to(path, standing)
        if standing.task and not (found and found[0].endswith("forbidden")):
            hold = "Its files disagree. Run `depone task recover`." * standing.out_of_step(self.workspace.root)
            if hold or standing.hold:
                found = "task.held", f"The task allows no product edit now. {hold or standing.hold}"
            if found and not known and self._is_ignored(path):
                return None
        self.written.append(path)
        return found

    def _is_ignored(self, path: str) -> bool:
        """The index can be large, so it is read only to see whether a file that looks ignored is tracked."""
        return all(self._git(["check-ignore", *how, "--", f"./{path}"]) for how in (["--no-index"], []))

    def _grant(self, effect: Effect) -> str:
        kind, target = _GRANTED_BY.get(effect.kind, "path"), effect.target
        if kind == "path":
            target = os.path.realpath(target.replace(UNSEEN, "…")).replace(os.sep, "/")
        for grant in self.standing.grants:
            if grant["kind"] == kind and time.time() < float(grant["until"]):
                if target == grant["scope"] if kind == "command" else covers([grant["scope"]], target):
                    return grant["id"]
        return ""


def objection_to(path: str, standing: GuardRules) -> tuple[str, str] | None:
    """The one path policy, for a file of the workspace: the rule that it breaks, and what to do instead."""
    for layer, source, pattern in standing.forbids(path):
        return f"{layer}.forbidden", f"{path} is forbidden by '{pattern}' ({source}). Leave it as it is."
    for scope, whose in ((standing.allow, "task's scope"), (standing.slice, "present slice")):
        if scope and not covers(scope, path):
            return "task.out_of_scope", (
                f"{path} is outside the {whose} ({', '.join(scope[:8])}). Stay inside it, or say why you need more "
                "with `depone task ask`."
            )
    return None


def _own(path: str) -> tuple[str, str]:
    return "boundary.own", f"{path} is Git's or Depone's own state or settings. Use their commands, or ask the user."


def _is_local(host: str) -> bool:
    numbers = host.startswith("127.") and host.replace(".", "").isdigit()
    return numbers or host in ("localhost", "::1", "0.0.0.0", "") or host.endswith(".localhost")
