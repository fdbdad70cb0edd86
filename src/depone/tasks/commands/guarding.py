"""Answers the questions that are too costly for the hook's own process, and explains the guard's rules."""

import json
import os
from pathlib import Path

from depone.check.models.task import Task
from depone.core.errors import DeponeError
from depone.guard import boundary
from depone.guard.decide import objection_to
from depone.guard.paths import Globs
from depone.guard.standing import covers
from depone.policy import layers
from depone.system import files, lock
from depone.system.git import trees
from depone.system.git.repository import Repository
from depone.tasks.collect import record, standing
from depone.tasks.collect.looking import Look
from depone.tasks.collect.standing import Settings
from depone.tasks.models.task import Claimant, Contest, Explanation
from depone.tasks.rules import gates


def rules(path: Path) -> str:
    repo = Repository.around(path)
    if repo is None:
        return json.dumps(vars(Settings.of(path, None, None).standing()))
    with lock.exclusive(repo.state_dir):
        return json.dumps(vars(standing.publish(repo, record.latest(repo))))


def on_stop(path: Path) -> str:
    """It objects once to each tree, whatever the client says, and never while only a person can help."""
    repo = Repository.find(path)
    task = record.opened(repo)
    if task is None or gates.hold(task):
        return ""
    facts, last = Look.at(repo, task).facts, repo.git_dir / "depone" / "objected"
    blockers, mark = (
        [stray.reason for stray in facts.strays[:5]] + gates.unproven(task, facts),
        f"{task.id} {facts.tree}",
    )
    if not (facts.changed and blockers) or (last.exists() and last.read_text(encoding="utf-8") == mark):
        return ""
    files.replace(last, mark)
    return f"The task {task.id} is not done. {' '.join(blockers)} If you cannot finish, say so plainly."


def on_push(path: Path, updates: str) -> list[str]:
    """`updates` is what Git gives a pre-push hook. Work from before the task may always be pushed."""
    repo = Repository.find(path)
    task, blockers = record.opened(repo), []
    if task is None:
        return []
    for _, new, ref, old in (row for line in updates.splitlines() if len(row := line.split()) == 4):
        if old.strip("0") and not (repo.commit(new) and repo.commit(old) and repo.ask("merge-base", old, new) == old):
            blockers.append(f"The push rewrites or deletes {ref} while the task {task.id} is open.")
        elif repo.commit(new) and (not task.head or repo.ask("merge-base", task.head, new) == task.head):
            blockers += _unfit(repo, task, repo.tree(new))
    return list(dict.fromkeys(blockers))


def _unfit(repo: Repository, task: Task, tree: str) -> list[str]:
    def between(old: str, new: str) -> set[str]:
        return {delta.path for delta in trees.compare(repo, old, new, renames=False)}

    pushed, here = Look(repo, task, tree).facts, Look.at(repo, task).facts
    own = between(repo.tree(task.head), tree).intersection(pushed.changed)
    blockers = [stray.reason for stray in pushed.strays if stray.path in own][:20]
    if own and task.handed_over != here.tree:
        blockers += gates.unproven(task, here)
        if between(pushed.tree, here.tree) & {*own, *here.changed}:
            blockers.append("What is pushed is not what is in the work tree. Commit the rest of the change.")
    return blockers


def explain(path: Path, file: str) -> Explanation:
    repo = Repository.find(path)
    settings = Settings.of(repo.root, repo, record.latest(repo))
    if settings.problem:
        raise DeponeError(f"The policy cannot be applied: {settings.problem}.", "See `depone policy validate`.")
    rules, policy, place = (
        settings.standing(),
        settings.workspace.policy,
        os.path.realpath(path / os.path.expanduser(file)),
    )
    name = standing.workspace_of(repo).relative(place)
    forbids = [
        Claimant.model_validate({"layer": layer, "source": source, "value": f"refused by '{pattern}'"})
        for layer, source, pattern in rules.forbids(name or "")
    ]
    limits = {
        "refused: it holds credentials": boundary.is_credential(place if name is None else name),
        "refused: it is Git's or Depone's own": name is not None and boundary.is_own(name, rules.tasks_root),
        "refused: it is outside the workspace": name is None and not boundary.is_spare(place, rules.writable),
    }
    at = sum(claim.layer == "organisation" for claim in forbids)
    forbids[at:at] = [
        Claimant(layer="boundary", source="built in", value=text) for text, holds in limits.items() if holds
    ]
    if name and settings.task:
        inside = not rules.allow or covers(rules.allow, name)
        fine = inside and (bool(forbids) or not objection_to(name, rules))
        words = (
            f"refused for now. {rules.hold}"
            if rules.hold
            else "allowed: in the scope"
            if fine
            else "refused: outside the scope"
        )
        forbids.append(Claimant(layer="task", source=settings.source("task", ()), value=words))
    writes = [*forbids, Claimant(layer="default", source=settings.source("default", ()), value="allowed")]
    choices = layers.choices(name, policy, settings.overrides)
    profiles = [
        Claimant(layer=one.layer, source=settings.source(one.layer, one.at), value=one.profile) for one in choices
    ]
    notes = [
        f"A person's look, since '{p}' is protected." for p in [Globs(policy.protected_paths).first(name or "")] if p
    ]
    notes += [
        f"The review for {rule.level} risk, by {rule.id} ({settings.source('workspace', ('riskRules', index))})."
        for index, rule in enumerate(policy.risk_rules)
        if Globs(rule.paths).matches(name or "")
    ]
    return Explanation(
        path=place if name is None else name or ".",
        write=Contest(winner=writes[0], beaten=tuple(writes[1:])),
        profile=Contest(winner=profiles[0], beaten=tuple(profiles[1:])),
        asked=tuple(layers.DEMANDS[choices[0].profile].in_words()),
        notes=tuple(notes),
    )
