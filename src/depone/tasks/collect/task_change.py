"""What has become of the work tree since a task began."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from depone.check.models.task import Task, TaskScope
from depone.check.rules import task_scope
from depone.core.change import ChangedFile
from depone.guard.standing import GuardRules
from depone.system.git import trees, worktree
from depone.system.git.repository import Repository, shown
from depone.tasks.collect import record
from depone.tasks.collect.standing import Settings
from depone.tasks.rules import ceremony, documents
from depone.tasks.rules.gates import Facts
from depone.testrun.collect import change


@dataclass(frozen=True)
class TaskChange:
    """The change from a task's start to a tree. Each part is read when it is first needed.

    `whole_tree` includes the task's documents, though they are no part of the change that is judged.
    """

    repo: Repository
    task: Task
    whole_tree: str

    @classmethod
    def in_work_tree(cls, repo: Repository, task: Task) -> "TaskChange":
        """Return the change as the work tree has it now."""
        return cls(repo, task, worktree.snapshot(repo))

    @cached_property
    def settings(self) -> Settings:
        return Settings.of(self.repo.root, self.repo, self.task)

    @cached_property
    def files(self) -> list[ChangedFile]:
        """The changed files with their texts, without the task's documents."""
        span = (self.task.start, self.whole_tree)
        return list(change.read(self.repo, span, self._product_deltas, self.settings.workspace.policy))

    @cached_property
    def facts(self) -> Facts:
        """What the checkpoints are judged on."""
        tree = self._tree_without_document_changes()
        changed = [delta.path for delta in self._product_deltas]
        changed += trees.edited_submodules(self.repo)
        rules = self._rules_for_slices_so_far()
        texts = record.texts(self.repo, self.task)
        lengths = self._lengths_at_start(texts)
        strays = task_scope.strays(changed, rules)
        return Facts(tree, tuple(changed), tuple(strays), texts, lengths)

    @property
    def scope(self) -> TaskScope:
        """How the change stands against the task's scope, for a check."""
        return TaskScope(task=self.task.id, changed=len(self.facts.changed), strays=self.facts.strays)

    @property
    def out_of_step(self) -> bool:
        """Whether the task's files disagree with the ledger."""
        return self.settings.standing().out_of_step(str(self.repo.root))

    def weighed(self, task: Task) -> Task:
        """Return a task with its risk, mode and profile raised to what this change calls for."""
        # A file outside the scope is refused in any case, so it raises nothing.
        strays = {stray.path for stray in self.facts.strays}
        files = [file for file in self.files if file.path not in strays]
        return ceremony.weigh(task, self.settings.workspace.policy, self.settings.overrides, files)

    @cached_property
    def _deltas(self) -> list[trees.Delta]:
        return trees.compare(self.repo, self.task.start, self.whole_tree, renames=False)

    @cached_property
    def _product_deltas(self) -> list[trees.Delta]:
        return [delta for delta in self._deltas if not task_scope.is_document(delta.path, self.task.root)]

    def _tree_without_document_changes(self) -> str:
        """Return the tree with the tasks' documents as they were at the start."""
        deltas = [delta for delta in self._deltas if task_scope.is_document(delta.path, self.task.root)]
        new_entries = [delta.new for delta in deltas if delta.new]
        old_entries = [delta.old for delta in deltas if delta.old]
        return trees.mix(self.repo, self.whole_tree, new_entries, old_entries)

    def _rules_for_slices_so_far(self) -> GuardRules:
        """Return the guard's rules, with the earlier slices allowed too, since the change holds their edits."""
        rules = self.settings.standing()
        paths: list[str] = []
        if rules.slice:
            for begun in self.task.slices[: self.task.slice + 1]:
                paths += begun.paths
                paths += rules.slice
        return GuardRules(vars(rules) | {"slice": paths})

    def _lengths_at_start(self, texts: Mapping[str, str]) -> dict[str, int]:
        """Return how many lines each file that the root cause names had at the task's start."""
        paths = [path for path, _ in documents.locations(texts) if ".." not in path and not path.startswith("/")]
        entries = []
        if paths:  # Without any, Git would list the whole tree.
            entries = [entry for entry in self.repo.entries(self.task.start, *paths) if shown(entry.path) in paths]
        return {document.path: len(document.text.splitlines()) for document in self.repo.documents(entries)}
