"""May this action happen? The one answer for hooks, for agents that Depone runs, and for the diff afterwards."""

import os
import time
from collections.abc import Callable, Iterable

from depone.guard import boundary
from depone.guard.effects import (
    CLEAN_IGNORED,
    ENDLESS,
    FLOOD,
    HIDDEN_WRITE,
    LEASE,
    LONG_DIFF,
    LONG_LOG,
    NETWORK,
    PUBLIC_PAGE,
    READ,
    RESTORE,
    RUN,
    UNDECLARED,
    UNSEEN,
    WIPE,
    WRITE,
    Effect,
)
from depone.guard.paths import Glob, inside
from depone.guard.standing import AGENT_FILES, DOMAINS, GuardRules, covers
from depone.guard.workspace import Workspace, within

_ASK = "If it is really needed, ask the user to do it, or to run `depone allow`."
_HAZARDS = {
    "discard": "It throws away work that may be the user's.",
    "destroy": f"It destroys history or data for good. {_ASK}",
    "force-push": "It rewrites or deletes a remote branch. Push a new commit or a new branch or, on a branch of your "
    f"own, use --force-with-lease. {_ASK}",
    "publish": f"It publishes, deploys or merges, which a person decides. Use a dry run. {_ASK}",
    "credential": f"It shows a credential. Go on without it. {_ASK}",
    "person": "Only a person may do this, in their own terminal. Tell the user what you need, and stop.",
    "own": "It switches Depone's checks off. Mend what they report instead.",
}
_START_A_TASK = 'The policy asks for a task before any edit. Run `depone task start "GOAL"` first.'
# No grant lifts these: with them, an agent could make its own grants.
_ABSOLUTE = ("boundary.own", "boundary.person", "organisation.forbidden", "task.held")
# The kind of grant that can allow each kind of effect. All other effects are on a path.
_GRANTED_BY = {NETWORK: "domain", RUN: "command", UNDECLARED: "tool"}
_MOST_LOGGED_COMMITS = 200
_MOST_DIFFERING_LINES = 2000

# The id of the rule that an action breaks, and a reason that tells the agent what to do instead.
Objection = tuple[str, str]


class Doubt(tuple[str, str]):
    """An objection to what is merely unusual. Its reason only states the facts, since it may be put to the user."""


class Ruling:
    """A refusal of one effect. If `grant` holds the id of a grant, that grant let the effect pass.

    With a `question`, a client that can ask its user does so instead of refusing.
    """

    __slots__ = ("effect", "grant", "question", "reason", "rule")

    def __init__(self, effect: Effect, rule: str, reason: str) -> None:
        self.effect = effect
        self.rule = rule
        self.reason = reason
        self.grant = ""
        self.question = ""


class Guard:
    """Judges effects under the rules of one workspace.

    `git` runs Git in the workspace and returns its output. Starting Git is slow, so it is asked only about folders,
    and before a refusal. `written` collects the files of the workspace that the allowed actions write.
    """

    def __init__(self, workspace: Workspace, standing: GuardRules, git: Callable[[list[str]], str]) -> None:
        self.workspace = workspace
        self.standing = standing
        self._git = git
        self.written: list[str] = []

    def judge(self, effects: Iterable[Effect]) -> list[Ruling]:
        """Return the first outright refusal alone. Failing that, return each ruling that has a question or a grant."""
        rulings = []
        for effect in effects:
            objection = self._judge_effect(effect)
            if objection is None:
                continue
            ruling = self._ruling_on(effect, objection)
            if not ruling.grant and not ruling.question:
                self.written.clear()  # The whole action is refused, so it writes nothing.
                return [ruling]
            rulings.append(ruling)
        return rulings

    def _ruling_on(self, effect: Effect, objection: Objection) -> Ruling:
        rule, reason = objection
        ruling = Ruling(effect, rule, reason)
        if rule not in _ABSOLUTE:
            ruling.grant = self._grant_for(effect)
        if not isinstance(objection, Doubt) or ruling.grant:
            return ruling
        if self.standing.allows_exceptions:
            ruling.question = reason
            ruling.reason += f" Go on without it. {_ASK}"
        else:
            ruling.reason += " The policy allows no exceptions, so go on without it."
        return ruling

    def _judge_effect(self, effect: Effect) -> Objection | None:
        """Return the objection to one effect, if there is one. Grants are not looked at here."""
        if effect.kind == HIDDEN_WRITE:
            return None
        if effect.kind == RUN:
            return self._judge_command(effect)
        if effect.kind == NETWORK:
            return self._judge_host(effect.target, only_reads_page=effect.detail == PUBLIC_PAGE)
        if effect.kind == UNDECLARED:
            return self._judge_undeclared_tool(effect.target, effect.hazard)
        if UNSEEN in effect.target:
            return self._judge_partly_seen_path(effect)
        if boundary.is_device(effect.target):
            return None
        return self._judge_path(effect.kind, effect.target, name_is_known=True)

    def _judge_command(self, effect: Effect) -> Objection | None:
        """Judge a command that has a hazard."""
        command = effect.target.replace(UNSEEN, "…")[:200]
        if effect.hazard == LEASE:
            return self._judge_push_with_lease(command, *effect.detail.split(" "))
        if effect.hazard == ENDLESS:
            return "task.unbounded", f"`{command}` does not end by itself. Run `{effect.detail}` instead."
        if effect.hazard in (FLOOD, LONG_LOG, LONG_DIFF):
            if not self._prints_much(effect):
                return None
            return "task.unbounded", f"`{command}` prints more than you can use. Run `{effect.detail}` instead."
        if effect.hazard == CLEAN_IGNORED:
            return Doubt(("boundary.discard", f"`{command}` deletes the files that Git ignores, such as `.env`."))
        if effect.hazard == RESTORE and self._is_committed(*effect.detail.split(UNSEEN)):
            return Doubt(("boundary.discard", f"`{command}` puts back files that have no uncommitted edits yet."))
        if effect.hazard in ("discard", RESTORE):
            return "boundary.discard", f"`{command}` is refused. {_HAZARDS['discard']} {self._how_to_undo()}"
        return f"boundary.{effect.hazard}", f"`{command}` is refused. {_HAZARDS[effect.hazard]}"

    def _judge_push_with_lease(self, command: str, remote: str, branch: str, current: str) -> Objection | None:
        """Judge the rewriting of a remote's branch. `current` is the branch that is checked out."""
        from depone.guard import branches  # Seldom needed.

        rule = "boundary.force-push"
        if UNSEEN in branch:
            return Doubt((rule, f"`{command}` rewrites a remote branch, and does not show which."))
        if branches.is_shared(branch, self._git):
            return rule, f"`{command}` rewrites {branch}, which others build on. Push a new commit instead. {_ASK}"
        if branch != current:
            return Doubt((rule, f"`{command}` rewrites {branch}, which is not the branch that is checked out."))
        if UNSEEN in remote or branches.drops_work_of_others(f"refs/remotes/{remote}/{branch}", "HEAD", self._git):
            return Doubt((rule, f"`{command}` may drop commits of {branch} that someone else wrote."))
        return None

    def _prints_much(self, effect: Effect) -> bool:
        if effect.hazard == LONG_LOG:
            return bool(self._git(["rev-list", "-1", f"--skip={_MOST_LOGGED_COMMITS}", "HEAD", "--"]))
        if effect.hazard == LONG_DIFF:
            sides = [word for word in effect.target.split() if word in ("--cached", "--staged", "HEAD")]
            summary = self._git(["diff", "--shortstat", "--no-ext-diff", "--no-textconv", *sides, "--"])
            counts = [int(word) for word in summary.split() if word.isdecimal()]
            return sum(counts[1:]) > _MOST_DIFFERING_LINES  # The first count is that of the files.
        return True

    def _how_to_undo(self) -> str:
        if self.standing.task:
            return "To take back your own edits, run `depone task undo`, or edit the files back."
        return f"To take back your own edits, edit the files back. {_ASK}"

    def _judge_host(self, host: str, *, only_reads_page: bool) -> Objection | None:
        if UNSEEN in host or _is_local(host):
            return None
        if any(Glob(domain).matches(host) for domain in self.standing.domains):
            return None
        if self.standing.domains != list(DOMAINS):  # A policy that lists hosts forbids all others.
            return "boundary.network", f"{host} is not in the policy's `guard.domains`. Work without it. {_ASK}"
        if only_reads_page:
            return None
        return Doubt(("boundary.network", f"This reaches {host}, which the policy's `guard.domains` does not list."))

    def _judge_undeclared_tool(self, tool: str, risk: str) -> Objection | None:
        """Judge a tool that nobody has declared. `risk` is what it says of itself, if it destroys or sends."""
        if self.standing.declared_tools_only:
            return "tool.undeclared", (
                f"Nobody has declared what {tool} does. Use the built-in tools, or ask the user to list it "
                "in `guard.tools`."
            )
        if risk:
            return Doubt(("tool.risky", f"{tool} says that it {risk} something, and `guard.tools` does not list it."))
        return None

    def _judge_partly_seen_path(self, effect: Effect) -> Objection | None:
        """Judge the folder that comes before the unseen part of a path. Nothing more is known of it."""
        seen_part = effect.target.partition(UNSEEN)[0]
        folder = os.path.dirname(seen_part)
        if effect.kind == READ or not folder:
            return None
        if within(self.workspace.root, os.path.realpath(folder)):
            return None  # The folder holds the workspace, so the path may well lead to an allowed file.
        return self._judge_path(WRITE, os.path.join(folder, "…"), name_is_known=False)

    def _judge_path(self, kind: str, spelt: str, *, name_is_known: bool) -> Objection | None:
        """Judge an absolute path, as the action spelt it."""
        spelt_as_inside = self.workspace.relative(os.path.normpath(spelt)) is not None
        for place in _places_affected(kind, spelt):
            path = self.workspace.relative(place)
            if path is None:
                is_credential = boundary.is_credential(place)
            else:
                is_credential = boundary.is_credential(path)
            if is_credential:
                return "boundary.credential", f"{path or place} holds credentials. Go on without it. {_ASK}"
            if kind == READ:
                continue
            if path is None:
                objection = self._judge_write_outside(kind, place, through_link=spelt_as_inside)
            else:
                objection = self._judge_write_inside(kind, path, name_is_known=name_is_known)
            if objection:
                return objection
        return None

    def _judge_write_outside(self, kind: str, place: str, *, through_link: bool) -> Objection | None:
        """Judge a change to a place outside the workspace. `through_link` says that a link inside leads there."""
        workspace = self.workspace
        writable = self.standing.writable
        is_in_git_folder = bool(workspace.git_dir) and within(place, workspace.common_dir)
        if is_in_git_folder or boundary.is_own_setting_outside(place):
            return _own_state_objection(place)
        if kind != WRITE:
            if within(workspace.root, place) or place in boundary.temporary_folders():
                return "boundary.destroy", f"That would change all of {place}. Name the files that you mean."
        if through_link and not boundary.is_listed(place, writable):
            return "boundary.outside", f"A link leads out of the workspace, to {place}. Write to a real file inside."
        if boundary.is_spare(place, writable):
            return None
        is_destructive = kind != WRITE or place.startswith("/dev/") or boundary.is_system_file(place)
        if not is_destructive:
            return Doubt(("boundary.outside", f"This changes {place}, which is outside the workspace."))
        reason = f"{place} is outside the workspace. Use the workspace or the temporary folder. {_ASK}"
        return "boundary.outside", reason

    def _judge_write_inside(self, kind: str, path: str, *, name_is_known: bool) -> Objection | None:
        """Judge a change to a path of the workspace."""
        if boundary.is_own(path, self.standing.tasks_root):
            return _own_state_objection(path)
        if not name_is_known:
            return None
        place = os.path.join(self.workspace.root, path)
        if os.path.isdir(place) and not os.path.islink(place):
            return self._judge_folder(kind, path)
        if kind != WRITE and not os.path.lexists(place):
            return None  # Moving or removing what is not there changes nothing.
        return self._judge_file(path)

    def _judge_folder(self, kind: str, path: str) -> Objection | None:
        """Judge a change to a folder of the workspace, by the files in it that Git does not ignore."""
        if kind == WRITE:  # Git records files, and not folders.
            return None
        if kind == WIPE and not path:
            return "boundary.destroy", "That would delete the whole workspace. Name the files that you mean."
        if path and boundary.holds_own(path, self.standing.tasks_root):
            return _own_state_objection(path)
        listing = self._git(["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", f":(literal){path}"])
        doubt = None
        if kind == WIPE and listing:
            if boundary.is_cache(path) and not self._git(["ls-files", "--cached", "--", f":(literal){path}"]):
                return None
            doubt = self._judge_deletion(path)
            if not isinstance(doubt, Doubt):
                return doubt
        for file in listing.split("\0")[:-1]:
            objection = self._judge_file(file, may_be_ignored=False)
            if objection:
                return objection
        return doubt

    def _judge_deletion(self, folder: str) -> Objection:
        """Return the objection to deleting a folder with files that Git does not ignore."""
        rule = "boundary.destroy"
        if boundary.is_made_by_tools(folder):
            return Doubt((rule, f"This deletes {folder}/, which looks generated, though Git does not ignore it."))
        # Deleting a folder at the top, such as `src`, is hardly ever meant.
        if "/" in folder and self._is_committed(folder):
            return Doubt((rule, f"This deletes {folder}/. Git can bring back the files that it tracks there."))
        return rule, (
            f"{folder}/ holds files that Git does not ignore, which may be the user's work. Delete them by name, "
            "use `git rm -r`, or move the folder to the temporary one."
        )

    def _is_committed(self, *paths: str) -> bool:
        """Return whether some files or folders hold no edit and no new file."""
        if not self.workspace.git_dir:
            return False
        status = ["--no-optional-locks", "status", "--porcelain", "--branch", "--untracked-files=normal"]
        # The branch has a line of its own, so no output at all means that Git failed.
        return self._git(["--literal-pathspecs", *status, "--", *paths]).count("\n") == 1

    def _judge_file(self, path: str, *, may_be_ignored: bool = True) -> Objection | None:
        """Judge a write to a file of the workspace under the policy and the open task, and add it to `written`."""
        rules = self.standing
        if rules.problem:
            return "policy.invalid", f"The policy cannot be applied: {rules.problem}. Ask the user to correct it."
        if rules.task and inside(path, rules.tasks_root):
            return self._judge_task_document(path)
        objection = objection_to(path, rules)
        is_forbidden = objection is not None and objection[0].endswith("forbidden")
        if rules.task_required and not rules.task and not is_forbidden:
            if (may_be_ignored and self._is_ignored(path)) or self._is_unmerged(path):
                return None
            return "task.required", _START_A_TASK
        if rules.task and not is_forbidden:
            hold = self._hold_on_edits()
            if hold:
                objection = "task.held", f"The task allows no product edit now. {hold}"
            # A file that Git ignores is no part of the change, so neither the scope nor a hold applies to it.
            if objection and may_be_ignored and self._is_ignored(path):
                return None
            # Git cannot go on until a conflict is resolved, wherever it lies.
            if objection and self._is_unmerged(path):
                return None
        self.written.append(path)
        return objection

    def _judge_task_document(self, path: str) -> Objection | None:
        """Under the tasks' folder, an agent may write only its own documents of the open task."""
        folder = self.standing.folder
        if folder and any(path == f"{folder}/{name}" for name in AGENT_FILES):
            return None
        if boundary.is_module_page(path, self.standing.tasks_root):
            return None
        return _own_state_objection(path)

    def _hold_on_edits(self) -> str:
        """Return why the open task allows no product edit now, or an empty string."""
        # A rebase goes through the commits that hold the task's earlier files.
        if self.standing.out_of_step(self.workspace.root) and not self.workspace.is_rebasing():
            return "Its files disagree. Run `depone task recover`."
        return self.standing.hold

    def _is_unmerged(self, path: str) -> bool:
        if not self.workspace.git_dir or not self.workspace.may_be_merging():
            return False
        return bool(self._git(["ls-files", "--unmerged", "--", f":(literal){path}"]))

    def _is_ignored(self, path: str) -> bool:
        # The index can be large, so it is read only to see whether a file that looks ignored is tracked.
        if not self._git(["check-ignore", "--no-index", "--", f"./{path}"]):
            return False
        return bool(self._git(["check-ignore", "--", f"./{path}"]))

    def _grant_for(self, effect: Effect) -> str:
        """Return the id of a grant in force that covers an effect, or an empty string."""
        kind = _GRANTED_BY.get(effect.kind, "path")
        target = effect.target
        if kind == "path":
            target = os.path.realpath(target.replace(UNSEEN, "…")).replace(os.sep, "/")
        for grant in self.standing.grants:
            in_force = grant["kind"] == kind and time.time() < float(grant["until"])
            if in_force and _grant_covers(grant, target):
                return grant["id"]
        return ""


def objection_to(path: str, rules: GuardRules) -> Objection | None:
    """Return the objection to changing a file of the workspace, if there is one. This is the one path policy."""
    prohibitions = rules.forbids(path)
    if prohibitions:
        layer, source, pattern = prohibitions[0]
        return f"{layer}.forbidden", f"{path} is forbidden by '{pattern}' ({source}). Leave it as it is."
    for scope, scope_name in ((rules.allow, "task's scope"), (rules.slice, "present slice")):
        if scope and not covers(scope, path):
            patterns = ", ".join(scope[:8])
            # shlex.quote would load `re`, which takes the hook longer than all else.
            quoted = path.replace("'", "'\\''")
            return "task.out_of_scope", (
                f"{path} is outside the {scope_name} ({patterns}). Stay inside it, or say why you need more "
                f"with `depone task ask 'WHY' --allow='{quoted}'`."
            )
    return None


def _places_affected(kind: str, spelt: str) -> list[str]:
    """Return the places that a path stands for. A link counts as the place that it leads to, and then as itself."""
    folder, name = os.path.split(spelt)
    itself = os.path.normpath(os.path.join(os.path.realpath(folder), name))
    if kind == WIPE and name:
        return [itself]  # Removing a link leaves its target alone, unless a slash follows its name.
    target = os.path.realpath(spelt)
    if target == itself:
        return [itself]
    return [target, itself]


def _grant_covers(grant: dict[str, str], target: str) -> bool:
    if grant["kind"] == "command":
        return target == grant["scope"]
    return covers([grant["scope"]], target)


def _own_state_objection(path: str) -> Objection:
    return "boundary.own", f"{path} is Git's or Depone's own state or settings. Use their commands, or ask the user."


def _is_local(host: str) -> bool:
    # The digits matter, since `127.0.0.1.example.com` is anyone's host.
    if host.startswith("127.") and host.replace(".", "").isdigit():
        return True
    return host in ("localhost", "::1", "0.0.0.0", "") or host.endswith(".localhost")
