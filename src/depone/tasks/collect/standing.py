"""Brings the layers of settings, the open task and the grants together, as the guard reads them."""

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from depone.check.models.task import Task
from depone.config.collect import outer
from depone.config.collect.in_force import governing, policy_in
from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.guard.paths import Glob
from depone.guard.standing import DOMAINS, GuardRules
from depone.guard.workspace import Workspace
from depone.ledger import store
from depone.policy import layers
from depone.policy.load import Effective
from depone.policy.models import Layer, Overrides
from depone.policy.schema import POLICY_PATH
from depone.policy.yamltree import Location
from depone.system import files
from depone.system.git.repository import Repository
from depone.tasks.models.task import Grant
from depone.tasks.rules import gates


@dataclass(frozen=True)
class Settings:
    organisation: Effective
    workspace: Effective
    user: Effective
    task: Task | None

    @classmethod
    def of(cls, root: Path, repo: Repository | None, task: Task | None) -> "Settings":
        """A task keeps the policy that it began under, so no edit during it loosens anything."""
        task = task if task and task.is_open else None
        own = policy_in(repo, task.start) if repo and task else outer.in_file(root / POLICY_PATH, POLICY_PATH)
        if repo and own.policy.extends:
            own = governing(repo, task.start if task else repo.tree(repo.commit("HEAD")), None, own, fetch=False)
        return cls(outer.organisation(), own, outer.user(), task)

    @classmethod
    def usable(cls, folder: Path) -> "Settings":
        """Those of the work tree around a folder, if there is one. Raises if a layer cannot be read."""
        repo = Repository.around(folder)
        settings = cls.of(repo.root if repo else folder, repo, None)
        if settings.problem:
            raise DeponeError(f"The policy cannot be applied: {settings.problem}.", "See `depone policy validate`.")
        return settings

    @property
    def nearest_last(self) -> list[Effective]:
        return list(self.each.values())

    @property
    def each(self) -> dict[Layer, Effective]:
        return {"organisation": self.organisation, "workspace": self.workspace, "user": self.user}

    @property
    def overrides(self) -> Overrides:
        task = self.task and self.task.profile_override
        return Overrides(organisation=self.organisation.policy.profile, task=task, user=self.user.policy.profile)

    @property
    def problem(self) -> str:
        return next((str(problem) for one in self.each.values() for problem in one.problems), "")

    @property
    def allows_exceptions(self) -> bool:
        return all(one.policy.guard.break_glass and not one.problems for one in self.each.values())

    def source(self, layer: Layer, at: Location) -> str:
        effective = self.each.get("workspace" if layer == "path" else layer)
        if effective and effective.tree:
            return f"{effective.path}:{effective.tree.line(at)}"
        return f"task {self.task.id}" if self.task and layer == "task" else "Depone's default"

    def standing(self) -> GuardRules:
        task, policy = self.task, self.workspace.policy
        guards = [one.policy.guard for one in self.each.values()]
        forbidden = [
            [layer, self.source(layer, ("guard", "forbid", index)), pattern]
            for layer, one in self.each.items()
            for index, pattern in enumerate(one.policy.guard.forbid)
        ]
        domains = next((guard.domains for guard in guards[1:] + guards[:1] if guard.domains is not None), DOMAINS)
        if (ceiling := guards[0].domains) is not None:
            domains = [name for name in domains if any(Glob(top).matches(name) for top in ceiling)]
        # A tool can reach any path, so the strictest profile that any path has counts for it.
        profiles = [layers.profile_of([], policy, self.overrides), *([task.profile] if task else [])]
        profiles += [rule.profile for rule in policy.path_rules if not (task and task.allow)]
        fields: dict[str, object] = {
            "problem": self.problem,
            "tasks_root": task.root if task else policy.tasks.root,
            "forbidden": forbidden,
            "domains": list(domains),
            "writable": guards[0].writable or [place for guard in guards for place in guard.writable],
            "tools": {tool.name: tool.effects for guard in guards[::-1] for tool in guard.tools},
            "declared_tools_only": layers.DEMANDS[layers.strictest(profiles)].declared_tools,
        }
        if task:
            at = sum(rule[0] != "user" for rule in forbidden)
            forbidden[at:at] = [["task", f"task {task.id}", pattern] for pattern in task.forbid]
            running = task.slices[task.slice : task.slice + 1] if task.stage == "execution" else ()
            fields |= {"task": task.id, "epoch": task.stage_epoch, "folder": task.folder, "hold": gates.hold(task)}
            fields |= {
                "allow": list(task.allow),
                "slice": [path for one in running for path in (*one.paths, *task.added)],
            }
        return GuardRules(fields)


def workspace_of(repo: Repository) -> Workspace:
    return Workspace(str(repo.root), str(repo.git_dir), str(repo.common_dir))


def grants(repo: Repository) -> list[Grant]:
    found = map(Grant.model_validate_json, store.current(repo.state_dir, "grant"))
    return [
        grant.model_copy(update={"state": "expired"})
        if grant.state == "active" and grant.expires_at <= now()
        else grant
        for grant in found
    ]


def publish(repo: Repository, task: Task | None) -> GuardRules:
    """Call it under the lock. The stamps are taken first, so an edit made meanwhile is noticed next time."""
    workspace = workspace_of(repo)
    stamps = workspace.stamps()
    settings = Settings.of(repo.root, repo, task)
    standing = settings.standing()
    standing.stamps = stamps
    standing.grants = [
        {
            "id": one.id,
            "kind": one.kind,
            "scope": one.scope,
            "until": str(datetime.fromisoformat(one.expires_at).timestamp()),
        }
        for one in grants(repo)
        if one.state == "active" and settings.allows_exceptions
    ]
    files.replace(Path(workspace.standing_file), json.dumps(vars(standing)))
    return standing
