"""Answers the questions that are too costly for the hook's own process, and explains the guard's rules."""

import json
import os
from pathlib import Path

from depone.check.models.task import Task
from depone.guard import boundary, branches
from depone.guard.decide import objection_to
from depone.guard.paths import Globs
from depone.guard.standing import GuardRules, covers
from depone.policy import disagreements, layers, project_rules
from depone.policy.project_rules import Found
from depone.system import lock
from depone.system.git import trees
from depone.system.git.repository import Repository
from depone.tasks.collect import project_rules as rule_files
from depone.tasks.collect import record, standing
from depone.tasks.collect.standing import Settings
from depone.tasks.collect.task_change import TaskChange
from depone.tasks.models.task import Claimant, Contest, Explanation
from depone.tasks.rules import gates


def rules(path: Path) -> str:
    """Return the guard's rules as JSON. In a repository, also store them for the hook's next call."""
    repo = Repository.around(path)
    if repo is None:
        return json.dumps(vars(Settings.of(path, None, None).standing()))
    with lock.exclusive(repo.state_dir):
        return json.dumps(vars(standing.publish(repo, record.latest(repo))))


def on_push(path: Path, updates: str) -> list[str]:
    """Return what stands against a push. `updates` is what Git gives a pre-push hook."""
    repo = Repository.find(path)
    task = record.opened(repo)
    if task is None:
        return []
    blockers = []
    for line in updates.splitlines():
        fields = line.split()
        if len(fields) != 4:
            continue
        _, new, remote_ref, old = fields
        if _rewrites_history(repo, old, new) and not _rewrites_only_own_work(repo, remote_ref, old, new):
            blockers.append(f"The push rewrites or deletes {remote_ref} while the task {task.id} is open.")
        elif _may_hold_work_of(task, repo, new):
            blockers += _blockers_of_pushed_tree(repo, task, new)
    return list(dict.fromkeys(blockers))


def _rewrites_history(repo: Repository, old: str, new: str) -> bool:
    """Return whether moving a remote ref from `old` to `new` could lose commits."""
    if not old.strip("0"):
        return False  # An id of zeros stands for a ref that does not exist.
    if not repo.commit(new) or not repo.commit(old):
        return True
    return repo.ask("merge-base", old, new) != old


def _rewrites_only_own_work(repo: Repository, remote_ref: str, old: str, new: str) -> bool:
    """Return whether a push rewrites the branch that is checked out, and drops only the user's own known commits."""
    if remote_ref != repo.ask("symbolic-ref", "-q", "HEAD") or not repo.commit(old) or not repo.commit(new):
        return False

    def git(words: list[str]) -> str:
        return repo.ask(*words)

    if branches.is_shared(remote_ref.removeprefix("refs/heads/"), git):
        return False
    return not branches.drops_work_of_others(old, new, git)


def _may_hold_work_of(task: Task, repo: Repository, commit: str) -> bool:
    """Return whether a commit is HEAD, or builds on one of the task's. Earlier work may always be pushed."""
    if not repo.commit(commit):
        return False
    if not task.head or commit == repo.commit("HEAD"):
        return True
    own_commits = TaskChange(repo, task, task.start).baseline.own_commits
    return any(repo.ask("merge-base", own, commit) == own for own in own_commits[:1])


def _blockers_of_pushed_tree(repo: Repository, task: Task, commit: str) -> list[str]:
    """Return why the task's work in a commit may not be pushed: it strays, is unchecked, or is only a part."""
    tree = repo.tree(commit)
    pushed = TaskChange(repo, task, tree, commit).facts
    here = TaskChange.in_work_tree(repo, task).facts
    # These differ both from the commit and from the work tree at the task's start, so they are the task's work.
    task_paths = _paths_between(repo, repo.tree(task.head), tree).intersection(pushed.changed)
    blockers = [stray.reason for stray in pushed.strays if stray.path in task_paths][:20]
    if not task_paths or task.handed_over == here.tree:  # A task that is handed over may be pushed unfinished.
        return blockers
    blockers += gates.unproven(task, here)
    not_pushed = _paths_between(repo, pushed.tree, here.tree)
    if not_pushed & task_paths.union(here.changed):
        blockers.append("What is pushed is not what is in the work tree. Commit the rest of the change.")
    return blockers


def _paths_between(repo: Repository, old: str, new: str) -> set[str]:
    return {delta.path for delta in trees.compare(repo, old, new, renames=False)}


def explain(path: Path, file: str) -> Explanation:
    """Return what each layer says about a file. Raises DeponeError if a layer cannot be read."""
    repo = Repository.find(path)
    settings = Settings.of(repo.root, repo, record.latest(repo))
    settings.require_usable()
    place = os.path.realpath(path / os.path.expanduser(file))
    name = standing.workspace_of(repo).relative(place)
    shown_path = place
    if name is not None:
        shown_path = name or "."

    choices = layers.choices(name, settings.workspace.policy, settings.overrides)
    profile_claims = []
    for choice in choices:
        source = settings.source(choice.layer, choice.at)
        profile_claims.append(Claimant(layer=choice.layer, source=source, value=choice.profile))
    write = _contest(_write_claims(settings, place, name))
    found = Found() if name is None else rule_files.in_work_tree(repo, name)
    conflicts = disagreements.among(found.rules) + disagreements.with_policy(
        found.rules,
        shown_path,
        is_writable=write.winner.value.startswith("allowed"),
        decided_by=write.winner.source,
    )
    return Explanation(
        path=shown_path,
        write=write,
        profile=_contest(profile_claims),
        asked=tuple(layers.DEMANDS[choices[0].profile].in_words()),
        notes=tuple(_review_notes(settings, name or "")) + found.problems,
        project_rules=tuple(project_rules.bounded(rule) for rule in found.rules),
        conflicts=tuple(conflicts),
    )


def _contest(claims: list[Claimant]) -> Contest:
    return Contest(winner=claims[0], beaten=tuple(claims[1:]))


def _write_claims(settings: Settings, place: str, name: str | None) -> list[Claimant]:
    """Return what each layer says about a write, the winner first. `name` is None outside the workspace."""
    guard_rules = settings.standing()
    prohibitions = []
    for layer, source, pattern in guard_rules.forbids(name or ""):
        fields = {"layer": layer, "source": source, "value": f"refused by '{pattern}'"}
        prohibitions.append(Claimant.model_validate(fields))
    # The boundary ranks below the organisation, and above every other layer.
    claims = [claim for claim in prohibitions if claim.layer == "organisation"]
    for refusal in _boundary_refusals(guard_rules, place, name):
        claims.append(Claimant(layer="boundary", source="built in", value=refusal))
    claims += [claim for claim in prohibitions if claim.layer != "organisation"]
    if name and settings.task:
        answer = _answer_of_task(guard_rules, name, is_refused_already=bool(claims))
        claims.append(Claimant(layer="task", source=settings.source("task", ()), value=answer))
    elif name and guard_rules.task_required:
        claims.append(Claimant(layer="workspace", source="tasks.required", value="refused until a task is started"))
    claims.append(Claimant(layer="default", source=settings.source("default", ()), value="allowed"))
    return claims


def _boundary_refusals(guard_rules: GuardRules, place: str, name: str | None) -> list[str]:
    refusals = []
    path = place if name is None else name
    if boundary.is_credential(path):
        refusals.append("refused: it holds credentials")
    if name is not None and boundary.is_own(name, guard_rules.tasks_root):
        refusals.append("refused: it is Git's or Depone's own")
    if name is None and not boundary.is_spare(place, guard_rules.writable):
        refusals.append("refused: it is outside the workspace")
    return refusals


def _answer_of_task(guard_rules: GuardRules, name: str, *, is_refused_already: bool) -> str:
    """Return what the open task's hold and scope say about a write."""
    if guard_rules.hold:
        return f"refused for now. {guard_rules.hold}"
    if guard_rules.allow and not covers(guard_rules.allow, name):
        return "refused: outside the scope"
    # Where nothing else refuses the write, an objection can only come from the present slice.
    if not is_refused_already and objection_to(name, guard_rules):
        return "refused: outside the scope"
    return "allowed: in the scope"


def _review_notes(settings: Settings, name: str) -> list[str]:
    """Return the reviews that the policy asks of a change to a path."""
    policy = settings.workspace.policy
    notes = []
    protecting_pattern = Globs(policy.protected_paths).first(name)
    if protecting_pattern:
        notes.append(f"A person's look, since '{protecting_pattern}' is protected.")
    for index, rule in enumerate(policy.risk_rules):
        if Globs(rule.paths).matches(name):
            source = settings.source("workspace", ("riskRules", index))
            notes.append(f"The review for {rule.level} risk, by {rule.id} ({source}).")
    return notes
