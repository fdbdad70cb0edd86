"""Brings the layers of settings, the open task and the grants together, as the guard reads them."""

import json
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path

from depone.check.models.task import Task
from depone.config.collect import outer
from depone.config.collect.in_force import governing, policy_in
from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.guard.paths import Globs
from depone.guard.standing import DOMAINS, GuardRules
from depone.guard.workspace import Workspace
from depone.ledger import store
from depone.policy import layers
from depone.policy.load import Effective
from depone.policy.models import Layer, Overrides
from depone.policy.schema import POLICY_PATH, Policy
from depone.policy.yamltree import Location
from depone.system import files
from depone.system.git.repository import Repository
from depone.tasks.models.task import Grant
from depone.tasks.rules import gates


@dataclass(frozen=True)
class Settings:
    """The three layers of policy, and the open task if there is one."""

    organisation: Effective
    workspace: Effective
    user: Effective
    task: Task | None

    @classmethod
    def of(cls, root: Path, repo: Repository | None, task: Task | None) -> "Settings":
        """Return the settings of the work tree at `root`. A task that is not open has no part in them."""
        if task and not task.is_open:
            task = None
        workspace = _workspace_policy(root, repo, task)
        return cls(outer.organisation(), workspace, outer.user(), task)

    @classmethod
    def usable(cls, folder: Path) -> "Settings":
        """Return the settings in a folder, without any task. Raises DeponeError if a layer cannot be read."""
        repo = Repository.around(folder)
        root = repo.root if repo else folder
        settings = cls.of(root, repo, None)
        settings.require_usable()
        return settings

    def require_usable(self) -> None:
        """Raise DeponeError if a layer cannot be read."""
        if self.problem:
            raise DeponeError(f"The policy cannot be applied: {self.problem}.", "See `depone policy validate`.")

    @property
    def nearest_last(self) -> list[Effective]:
        """The layers, from the organisation's to the user's."""
        return list(self._by_layer.values())

    @property
    def policy(self) -> Policy:
        """The workspace's policy, with what any layer asks of a task."""
        sections = [effective.policy.tasks for effective in self.nearest_last]
        card_rules = [section.cards for section in sections if section.cards != "auto"]
        demands = {
            "required": any(section.required for section in sections),
            "confirm_stages": any(section.confirm_stages for section in sections),
            "cards": card_rules[0] if card_rules else "auto",
            "validators": list(dict.fromkeys(chain.from_iterable(section.validators for section in sections))),
            "transitions": list(dict.fromkeys(chain.from_iterable(section.transitions for section in sections))),
        }
        own = self.workspace.policy
        return own.model_copy(update={"tasks": own.tasks.model_copy(update=demands)})

    @property
    def overrides(self) -> Overrides:
        """The profiles that are set outside the workspace's policy."""
        task_profile = self.task.profile_override if self.task else None
        return Overrides(
            organisation=self.organisation.policy.profile, task=task_profile, user=self.user.policy.profile
        )

    @property
    def problem(self) -> str:
        """The first problem of any layer, or an empty string."""
        for effective in self.nearest_last:
            if effective.problems:
                return str(effective.problems[0])
        return ""

    @property
    def allows_exceptions(self) -> bool:
        """Whether every layer lets a person grant exceptions. One that cannot be read does not."""
        return all(effective.policy.guard.break_glass and not effective.problems for effective in self.nearest_last)

    def source(self, layer: Layer, at: Location) -> str:
        """Return where a layer's setting comes from, for a reader: a file and a line, the task, or the default."""
        if layer == "path":
            layer = "workspace"  # The rules for paths are a part of the workspace's policy.
        effective = self._by_layer.get(layer)
        if effective and effective.tree:
            return f"{effective.path}:{effective.tree.line(at)}"
        if layer == "task" and self.task:
            return f"task {self.task.id}"
        return "Depone's default"

    def standing(self) -> GuardRules:
        """Return the guard's rules under these settings. `publish` adds the grants."""
        tasks_root = self.workspace.policy.tasks.root
        if self.task:
            tasks_root = self.task.root
        fields: dict[str, object] = {
            "problem": self.problem,
            "tasks_root": tasks_root,
            "forbidden": self._forbidden(),
            "domains": self._domains(),
            "writable": self._writable(),
            "tools": self._tools(),
            "declared_tools_only": self._demands_declared_tools(),
            "allows_exceptions": self.allows_exceptions,
            "task_required": self.policy.tasks.required,
        }
        if self.task:
            fields |= _task_fields(self.task)
        return GuardRules(fields)

    @property
    def _by_layer(self) -> dict[Layer, Effective]:
        return {"organisation": self.organisation, "workspace": self.workspace, "user": self.user}

    def _forbidden(self) -> list[list[str]]:
        """Return each forbidden pattern as [layer, source, pattern], the highest layer first."""
        entries = self._forbidden_by("organisation") + self._forbidden_by("workspace")
        if self.task:
            entries += [["task", f"task {self.task.id}", pattern] for pattern in self.task.forbid]
        return entries + self._forbidden_by("user")

    def _forbidden_by(self, layer: Layer) -> list[list[str]]:
        entries = []
        for index, pattern in enumerate(self._by_layer[layer].policy.guard.forbid):
            entries.append([layer, self.source(layer, ("guard", "forbid", index)), pattern])
        return entries

    def _domains(self) -> list[str]:
        """Return the hosts that an agent may reach. No layer can add to a list that the organisation gives."""
        domains = list(DOMAINS)
        for effective in (self.workspace, self.user, self.organisation):
            if effective.policy.guard.domains is not None:
                domains = list(effective.policy.guard.domains)
                break
        ceiling = self.organisation.policy.guard.domains
        if ceiling is None:
            return domains
        permitted = Globs(ceiling)
        return [domain for domain in domains if permitted.matches(domain)]

    def _writable(self) -> list[str]:
        """Return the places outside the workspace that may be written. The organisation's list stands alone."""
        if self.organisation.policy.guard.writable:
            return list(self.organisation.policy.guard.writable)
        return [*self.workspace.policy.guard.writable, *self.user.policy.guard.writable]

    def _tools(self) -> dict[str, object]:
        """Return the effects of each declared tool. A higher layer's word on a tool replaces a lower one's."""
        effects: dict[str, object] = {}
        for effective in reversed(self.nearest_last):
            for tool in effective.policy.guard.tools:
                effects[tool.name] = tool.effects
        return effects

    def _demands_declared_tools(self) -> bool:
        """Return whether a tool that nobody has declared is refused."""
        policy = self.workspace.policy
        profiles = [layers.profile_of([], policy, self.overrides)]
        if self.task:
            profiles.append(self.task.profile)
        if not (self.task and self.task.allow):
            # With no scope, a tool can reach any path, so the strictest profile that any path has counts for it.
            profiles += [rule.profile for rule in policy.path_rules]
        return layers.DEMANDS[layers.strictest(profiles)].declared_tools


def _workspace_policy(root: Path, repo: Repository | None, task: Task | None) -> Effective:
    """Return the workspace's layer, with the policy that it extends."""
    if repo and task:
        # A task keeps the policy that it began under, so no edit during it loosens anything.
        own = policy_in(repo, task.start)
    else:
        own = outer.in_file(root / POLICY_PATH, POLICY_PATH)
    if repo is None or not own.policy.extends:
        return own
    if task:
        tree = task.start
    else:
        tree = repo.tree(repo.commit("HEAD"))
    return governing(repo, tree, None, own, fetch=False)


def _task_fields(task: Task) -> dict[str, object]:
    """Return the fields of `GuardRules` that are about the open task."""
    slice_paths = []
    if task.stage == "execution" and task.slice < len(task.slices):
        slice_paths = [*task.slices[task.slice].paths, *task.added]
    return {
        "task": task.id,
        "epoch": task.stage_epoch,
        "folder": task.folder,
        "hold": gates.hold(task),
        "allow": list(task.allow),
        "slice": slice_paths,
    }


def workspace_of(repo: Repository) -> Workspace:
    return Workspace(str(repo.root), str(repo.git_dir), str(repo.common_dir))


def grants(repo: Repository) -> list[Grant]:
    """Return every grant in the ledger, with those whose time is up marked as expired."""
    found = []
    for body in store.current(repo.state_dir, "grant"):
        grant = Grant.model_validate_json(body)
        if grant.state == "active" and grant.expires_at <= now():
            grant = grant.model_copy(update={"state": "expired"})
        found.append(grant)
    return found


def publish(repo: Repository, task: Task | None) -> GuardRules:
    """Write the file of rules that the hook reads, and return those rules. Call this under the lock."""
    workspace = workspace_of(repo)
    # The stamps are taken first, so that an edit made meanwhile is noticed next time.
    stamps = workspace.stamps()
    settings = Settings.of(repo.root, repo, task)
    rules = settings.standing()
    rules.stamps = stamps
    rules.grants = []
    for grant in grants(repo):
        if grant.state == "active" and settings.allows_exceptions:
            until = datetime.fromisoformat(grant.expires_at).timestamp()
            rules.grants.append({"id": grant.id, "kind": grant.kind, "scope": grant.scope, "until": str(until)})
    files.replace(Path(workspace.standing_file), json.dumps(vars(rules)))
    return rules
