"""Has an agent do a task in a work tree of its own, and judges what it leaves."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace

from depone.agents.models import Refusal
from depone.check.collect.snapshot import collect
from depone.check.models.task import Task, TaskScope
from depone.check.rules import task_scope
from depone.check.rules.assess import assess
from depone.core import limits, untrusted
from depone.core.clock import now
from depone.core.evidence import Assessment
from depone.core.runs import Isolation
from depone.core.turn import Turn
from depone.guard.standing import GuardRules
from depone.ledger import store
from depone.policy import layers
from depone.report import markdown
from depone.system.git import trees
from depone.system.git.repository import Repository
from depone.tasks.collect.standing import Settings
from depone.testrun.collect.executor import Progress


@dataclass(frozen=True)
class Assignment:
    """`base` is the commit that the agent starts from."""

    repo: Repository
    base: str
    task: Task
    settings: Settings
    isolation: Isolation

    @property
    def standing(self) -> GuardRules:
        return replace(self.settings, task=self.task).standing()

    def briefing(self, prompt: str) -> str:
        """A refused permission carries no reason, so the agent is told the rules beforehand."""
        standing = self.standing
        rules = [f"Change only: {', '.join(standing.allow)}."] if standing.allow else []
        rules += [f"Leave alone: {', '.join(rule[2] for rule in standing.forbidden)}."] if standing.forbidden else []
        return "\n".join([prompt, "", *rules, "The tests will be run afterwards. Do not skip or weaken any."])

    def commit(self, tree: str) -> str:
        return self.repo.dated_commit(tree, self.base, self.task.goal)

    def judge(self, commit: str, turn: Turn, progress: Progress, warn: Callable[[str], None]) -> Assessment:
        changed = [delta.path for delta in trees.compare(self.repo, self.base, commit, renames=False)]
        scope = TaskScope(
            task=self.task.id, changed=len(changed), strays=tuple(task_scope.strays(changed, self.standing))
        )
        result = judged(self.repo, self.base, commit, self.settings, self.isolation, scope, turn, progress)
        store.record(self.repo.state_dir, "check", result.subject.tree or "", result, warn)
        return result


def judged(
    repo: Repository,
    base: str,
    commit: str,
    settings: Settings,
    isolation: Isolation,
    scope: TaskScope,
    turn: Turn,
    progress: Progress = lambda _: None,
    *,
    run: bool = True,
) -> Assessment:
    """In the user's repository, under the base's policy: nothing that the agent could write has a say."""
    changed = [delta.path for delta in trees.compare(repo, base, commit, renames=False)]
    profile = layers.profile_of(changed, settings.workspace.policy, settings.overrides)
    found = collect(
        repo.root,
        base=base,
        head=commit,
        run=run,
        fresh=False,
        scan=run,
        progress=progress,
        budget=limits.MUTANT_SECONDS if layers.DEMANDS[profile].deep else None,
        sandbox=isolation.level != "none",
    )
    snapshot = found.snapshot
    update = {
        "subject": snapshot.subject.model_copy(update={"ref": scope.task, "base_ref": "the task's start"}),
        "change": snapshot.change.model_copy(update={"branch": None}),
        "isolation": snapshot.isolation if isolation.level != "none" else isolation,
        "overrides": settings.overrides,
        "remit": scope,
        "turn": turn,
    }
    return assess(snapshot.model_copy(update=update), found.policy, now())


def is_repairable(result: Assessment) -> bool:
    """Whether another turn could help. An agent cannot mend a missing toolchain."""
    return result.verdict == "blocked" or (result.verdict == "needs_evidence" and not result.changed_files)


def feedback(result: Assessment, refusals: list[Refusal]) -> str:
    refused = [f"Refused: {reason}" for reason in dict.fromkeys(refusal.reason for refusal in refusals[-10:])]
    report = markdown.assessment(untrusted.set_apart(result))
    return "\n\n".join(["Your change was checked, and it is not ready. Repair it.", *refused, report])


def new_branch(repo: Repository, name: str, commit: str) -> str:
    """No branch that exists is ever moved."""
    stem = f"depone{'-' if repo.commit('refs/heads/depone') else '/'}{name}"
    names = (f"{stem}{f'-{number}' * (number > 1)}" for number in itertools.count(1))
    branch = next(one for one in names if not repo.commit(f"refs/heads/{one}"))
    repo.run("update-ref", "-m", "Depone", f"refs/heads/{branch}", commit, "")
    return branch
