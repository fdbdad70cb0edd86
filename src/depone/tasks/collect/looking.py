"""What has become of the work tree since a task began."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from depone.check.collect import intent
from depone.check.collect.snapshot import Collected, with_must_pass
from depone.check.models.task import Task, TaskScope
from depone.check.rules import task_scope
from depone.config.collect import outer
from depone.core.change import ChangedFile
from depone.core.errors import DeponeError
from depone.guard.standing import GuardRules
from depone.system.git import trees, worktree
from depone.system.git.repository import Repository, shown
from depone.tasks.collect import record
from depone.tasks.collect.standing import Settings, workspace_of
from depone.tasks.rules import ceremony, documents
from depone.tasks.rules.gates import Facts
from depone.testrun.collect import change
from depone.testrun.collect.executor import Progress


@dataclass(frozen=True)
class Look:
    """`whole` is the tree with the task's documents. They are no part of the change that is judged."""

    repo: Repository
    task: Task
    whole: str

    @classmethod
    def at(cls, repo: Repository, task: Task) -> "Look":
        return cls(repo, task, worktree.snapshot(repo))

    @cached_property
    def settings(self) -> Settings:
        return Settings.of(self.repo.root, self.repo, self.task)

    @cached_property
    def _deltas(self) -> tuple[list[trees.Delta], list[trees.Delta]]:
        """Those of the product, and those of the documents."""
        every = trees.compare(self.repo, self.task.start, self.whole, renames=False)
        papers = [delta for delta in every if task_scope.is_document(delta.path, self.task.root)]
        return [delta for delta in every if not task_scope.is_document(delta.path, self.task.root)], papers

    @cached_property
    def files(self) -> list[ChangedFile]:
        return list(change.read(self.repo, self._deltas[0], self.settings.workspace.policy))

    @cached_property
    def facts(self) -> Facts:
        repo, task, (product, papers) = self.repo, self.task, self._deltas
        tree = trees.mix(repo, self.whole, (d.new for d in papers if d.new), (d.old for d in papers if d.old))
        changed = (*(delta.path for delta in product), *trees.edited_submodules(repo))
        scope = self.settings.standing()
        so_far = (
            [path for one in task.slices[: task.slice + 1] for path in (*one.paths, *scope.slice)]
            if scope.slice
            else []
        )
        texts = record.texts(repo, task)
        named = [path for path, _ in documents.locations(texts) if ".." not in path and path[0] != "/"]
        entries = [entry for entry in repo.entries(task.start, *named) if shown(entry.path) in named] if named else []
        lengths = {document.path: len(document.text.splitlines()) for document in repo.documents(entries)}
        strays = task_scope.strays(changed, GuardRules(vars(scope) | {"slice": so_far}))
        return Facts(tree, changed, tuple(strays), texts, lengths)

    @property
    def remit(self) -> TaskScope:
        return TaskScope(task=self.task.id, changed=len(self.facts.changed), strays=self.facts.strays)

    @property
    def out_of_step(self) -> bool:
        return self.settings.standing().out_of_step(str(self.repo.root))

    def weighed(self, task: Task) -> Task:
        """What strays is refused in any case, so it raises nothing."""
        strays = {stray.path for stray in self.facts.strays}
        files = [file for file in self.files if file.path not in strays]
        return ceremony.weigh(task, self.settings.workspace.policy, self.settings.overrides, files)


def required(repo: Repository) -> Task:
    if task := record.opened(repo):
        return task
    raise DeponeError("No task is open here.", 'Run `depone task start "GOAL"`, or `depone task resume`.')


def in_context(
    found: Collected, *, with_task: bool, fresh: bool = False, progress: Progress = lambda _: None
) -> Collected:
    """A check with what lies outside the repository: the other layers of settings, and the open task."""
    repo = found.repo
    try:
        task = record.opened(repo) if with_task else None
    except DeponeError:  # A damaged ledger costs the result only where a task may be open.
        if Path(workspace_of(repo).standing_file).exists():
            raise
        task = None
    settings = Settings.of(repo.root, repo, task)
    outer.both()
    found = replace(found, snapshot=found.snapshot.model_copy(update={"overrides": settings.overrides}))
    if task is None:
        return found

    tree = found.snapshot.subject.tree or ""
    claimed = found.snapshot.claims.texts if found.snapshot.claims else ()
    claims = intent.claims_about(repo, tree, [*claimed, *task.intended])
    scope = Look(repo, task, tree).remit
    found = replace(found, snapshot=found.snapshot.model_copy(update={"remit": scope, "claims": claims}))
    return with_must_pass(found, task.must_pass, fresh, progress, old_tree=task.start)
