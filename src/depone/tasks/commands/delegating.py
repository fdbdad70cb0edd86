"""Has an agent do a task in a work tree of its own, and judges what it leaves."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from depone.agents.models import Refusal
from depone.check.collect.snapshot import collect, with_proofs
from depone.check.models.task import Task, TaskScope
from depone.check.rules import task_scope
from depone.check.rules.assess import assess
from depone.core import limits, untrusted
from depone.core.choices import Risk
from depone.core.clock import now
from depone.core.evidence import Assessment
from depone.core.runs import Isolation
from depone.core.turn import Turn
from depone.guard.standing import GuardRules
from depone.ledger import store
from depone.policy import disagreements, layers, project_rules
from depone.report import markdown
from depone.system.git import trees
from depone.system.git.repository import Repository
from depone.tasks.collect import project_rules as rule_files
from depone.tasks.collect.standing import Settings
from depone.testrun.collect.executor import Progress


@dataclass(frozen=True)
class Assignment:
    """A task that is given to an agent. `repo` is the user's, and `base` is the commit that the agent starts from."""

    repo: Repository
    base: str
    task: Task
    settings: Settings
    isolation: Isolation

    @property
    def rules(self) -> GuardRules:
        return replace(self.settings, task=self.task).standing()

    def briefing(self, prompt: str) -> str:
        """Return a prompt with the rules added. A refused permission carries no reason, so the agent is told before."""
        rules = self.rules
        lines = [prompt, ""]
        if rules.allow:
            lines.append(f"Change only: {', '.join(rules.allow)}.")
        if rules.forbidden:
            patterns = [pattern for _, _, pattern in rules.forbidden]
            lines.append(f"Leave alone: {', '.join(patterns)}.")
        lines.append("The tests will be run afterwards. Do not skip or weaken any.")
        found = rule_files.for_task(self.repo, self.task, self.task.start)
        if found.rules:
            lines += ["", "The project's own rules for these paths, the nearest first. They lift none of the above."]
            lines += [f"\n{rule.source}:\n{project_rules.bounded(rule).text}" for rule in found.rules]
            lines += [f"\nThey disagree: {conflict}" for conflict in disagreements.among(found.rules)]
        return "\n".join(lines)

    def commit(self, tree: str) -> str:
        """Make a commit of a tree on top of the base, on no branch, and return its id."""
        return self.repo.dated_commit(tree, self.base, self.task.goal)

    def judge(self, commit: str, turn: Turn, progress: Progress, warn: Callable[[str], None]) -> Assessment:
        """Check a commit of the agent's, record the result in the ledger, and return it."""
        changed = [delta.path for delta in trees.compare(self.repo, self.base, commit, renames=False)]
        strays = tuple(task_scope.strays(changed, self.rules))
        scope = TaskScope(task=self.task.id, changed=len(changed), strays=strays)
        result = judged(
            self.repo, self.base, commit, self.settings, self.isolation, scope, turn, progress, risk=self.task.risk
        )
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
    risk: Risk | None = None,
) -> Assessment:
    """Return the check of an agent's commit. Without `run`, no test and no scanner is run.

    It is made in the user's repository, under the base's policy: nothing that the agent could write has a say.
    """
    changed = [delta.path for delta in trees.compare(repo, base, commit, renames=False)]
    profile = layers.profile_of(changed, settings.workspace.policy, settings.overrides)
    budget = limits.MUTANT_SECONDS if layers.DEMANDS[profile].deep else None
    was_sandboxed = isolation.level != "none"
    found = collect(
        repo.root,
        base=base,
        head=commit,
        run=run,
        fresh=False,
        scan=run,
        progress=progress,
        budget=budget,
        sandbox=was_sandboxed,
    )
    snapshot = with_proofs(found, risk, progress).snapshot
    # Where the agent had no sandbox, the report says so. Otherwise it names the one in which the tests ran.
    reported_isolation = snapshot.isolation if was_sandboxed else isolation
    update = {
        "subject": snapshot.subject.model_copy(update={"ref": scope.task, "base_ref": "the task's start"}),
        "change": snapshot.change.model_copy(update={"branch": None}),
        "isolation": reported_isolation,
        "overrides": settings.overrides,
        "remit": scope,
        "turn": turn,
    }
    return assess(snapshot.model_copy(update=update), found.policy, now())


def is_repairable(result: Assessment) -> bool:
    """Return whether another turn could help."""
    if result.verdict == "needs_evidence":
        # An agent that changed nothing can try again, but it cannot mend a missing toolchain.
        return not result.changed_files
    return result.verdict == "blocked"


def feedback(result: Assessment, refusals: list[Refusal]) -> str:
    """Return the prompt for a repair: the last things that the guard refused, and the check's report."""
    parts = ["Your change was checked, and it is not ready. Repair it."]
    reasons = dict.fromkeys(refusal.reason for refusal in refusals[-10:])
    parts += [f"Refused: {reason}" for reason in reasons]
    parts.append(markdown.assessment(untrusted.set_apart(result)))
    return "\n\n".join(parts)


def new_branch(repo: Repository, name: str, commit: str) -> str:
    """Make the branch `depone/NAME` at a commit, and return its name. No branch that exists is ever moved."""
    stem = f"depone/{name}"
    if repo.commit("refs/heads/depone"):
        stem = f"depone-{name}"  # Git cannot have both a branch `depone` and branches below it.
    branch = stem
    number = 1
    while repo.commit(f"refs/heads/{branch}"):
        number += 1
        branch = f"{stem}-{number}"
    # With an empty old value, Git refuses if the branch has been made meanwhile.
    repo.run("update-ref", "-m", "Depone", f"refs/heads/{branch}", commit, "")
    return branch
