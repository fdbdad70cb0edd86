"""What a task has done to the work tree. What came from other branches, or from the user's stash, is left out."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from depone.check.models.task import Stray, Task, TaskScope
from depone.check.rules import task_scope
from depone.core.change import ChangedFile
from depone.core.text import listing
from depone.guard.standing import GuardRules
from depone.scans.collect import merging
from depone.system.git import trees, worktree
from depone.system.git.repository import Repository, shown
from depone.system.git.trees import Delta
from depone.tasks.collect import record, stashes, upstream
from depone.tasks.collect.position import Position
from depone.tasks.collect.standing import Settings
from depone.tasks.rules import ceremony, documents, guidance
from depone.tasks.rules.gates import Facts
from depone.testrun.collect import change


@dataclass(frozen=True)
class TaskChange:
    """The change from a task's start to a tree. Each part is read when it is first needed.

    `whole_tree` includes the task's documents, though they are no part of the change that is judged. `commit` is
    given where that is a commit's tree, and not the work tree.
    """

    repo: Repository
    task: Task
    whole_tree: str
    commit: str | None = None

    @classmethod
    def in_work_tree(cls, repo: Repository, task: Task) -> "TaskChange":
        """Return the change as the work tree has it now."""
        return cls(repo, task, worktree.snapshot(repo))

    @cached_property
    def settings(self) -> Settings:
        return Settings.of(self.repo.root, self.repo, self.task)

    @cached_property
    def position(self) -> Position:
        return Position(self.repo)

    @cached_property
    def baseline(self) -> upstream.Baseline:
        return upstream.baseline(self.position, self.task, self._heads)

    @cached_property
    def start(self) -> str:
        """The tree from which the change is measured: the task's start, with all that was not the task's doing."""
        deltas = trees.compare(self.repo, self.baseline.tree, self.whole_tree, renames=False)
        deltas = [delta for delta in deltas if not task_scope.is_document(delta.path, self.task.root)]
        if not deltas:
            return self.baseline.tree
        foreign = self._from_elsewhere(deltas) + self._stashed_away(deltas)
        old_entries = [delta.old for delta in foreign if delta.old]
        new_entries = [delta.new for delta in foreign if delta.new]
        return trees.mix(self.repo, self.baseline.tree, old_entries, new_entries)

    @cached_property
    def unfinished(self) -> str:
        """What to do about a merge, a rebase or the like that has stopped half way, or an empty string."""
        state = None if self.commit else merging.unfinished_operation(self.repo)
        if state is None:
            return ""
        resolve = f"Resolve the conflicts in {listing(state.unmerged, 5)}, and stage them with `git add`."
        if state.operation is None:
            return f"Git has stopped at a conflict. {resolve}"
        finish = f"Finish with `git {state.operation} --continue`, or go back with `git {state.operation} --abort`."
        if not state.unmerged:
            return f"Git is in the middle of a {state.operation}. {finish}"
        return f"Git is in the middle of a {state.operation}. {resolve} {finish}"

    @cached_property
    def files(self) -> list[ChangedFile]:
        """The changed files with their texts, without the task's documents."""
        span = (self.start, self.whole_tree)
        return list(change.read(self.repo, span, self._product_deltas, self.settings.workspace.policy))

    @cached_property
    def facts(self) -> Facts:
        """What the checkpoints are judged on."""
        tree = self._tree_without_document_changes()
        changed = [delta.path for delta in self._product_deltas]
        changed += trees.edited_submodules(self.repo)
        rules = self._rules
        texts = record.texts(self.repo, self.task)
        lengths = self._lengths_at_start(texts)
        strays = []
        # Half way through, the tree holds only a part of the commits that it will have.
        if not self.unfinished:
            strays = [self._with_remedy(stray) for stray in task_scope.strays(changed, rules)]
        return Facts(tree, tuple(changed), tuple(strays), texts, lengths, self.unfinished)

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
        if self.unfinished:
            return task
        # A file outside the scope is refused in any case, so it raises nothing.
        strays = {stray.path for stray in self.facts.strays}
        files = [file for file in self.files if file.path not in strays]
        return ceremony.weigh(task, self.settings.policy, self.settings.overrides, files)

    @cached_property
    def _heads(self) -> list[str]:
        """The commits that the tree lies on."""
        if self.commit:
            return [self.commit]
        return list(filter(None, map(self.repo.commit, ("HEAD", "MERGE_HEAD"))))

    def _from_elsewhere(self, deltas: list[Delta]) -> list[Delta]:
        """Return the changes that came from elsewhere without a commit that says so, as in a squash or a stash pop."""
        upstream_versions = upstream.versions_upstream(self.position, self._heads)
        if all(_version(delta) in upstream_versions for delta in deltas) and self.baseline.own_commits:
            # All of it is on the default branch, so it is the task's own work, squashed into that.
            upstream_versions = {version for version in upstream_versions if not self._may_change(version[0])}
        foreign = [delta for delta in deltas if _version(delta) in upstream_versions]

        if not self.task.stashes and not self.baseline.conflicts:
            return foreign
        users_versions = stashes.versions_in(self.repo, self.task.stashes)
        for delta in deltas:
            # Where the user's earlier work met a colleague's, the way in which that was resolved is not the task's.
            is_users = delta.path in self.baseline.conflicts or _version(delta) in users_versions
            if is_users and not self._may_change(delta.path):
                foreign.append(delta)
        return foreign

    def _stashed_away(self, deltas: list[Delta]) -> list[Delta]:
        """Return the changes that only lack what the user had not committed at the start, since that is stashed."""
        newer = [stash for stash in stashes.listed(self.repo) if stash not in self.task.stashes]
        if not newer or not self._heads or not self.baseline.commit:
            return []
        stashed_paths = {path for path, _ in stashes.versions_in(self.repo, newer)}
        users_paths = trees.changed_paths(self.repo, self.repo.tree(self.task.head), self.task.start)
        uncommitted = trees.changed_paths(self.repo, self._heads[0], self.whole_tree)
        paths = stashed_paths.intersection(users_paths).difference(uncommitted)
        if self.task.head:
            paths.difference_update(trees.changed_paths(self.repo, self.baseline.commit, self._heads[0]))
        return [delta for delta in deltas if delta.path in paths]

    def _may_change(self, path: str) -> bool:
        return not any(task_scope.strays([path], self._rules))

    def _with_remedy(self, stray: Stray) -> Stray:
        """Return a stray with the remedy that works for it. A person cannot allow what a policy forbids."""
        pattern: str | None = stray.path
        if stray.rule.endswith(".forbidden"):
            prohibitions = self._rules.forbids(stray.path)
            layer, _, forbidding = prohibitions[0]
            pattern = forbidding if layer == "task" and len(prohibitions) == 1 else None
        remedy = guidance.remedy_for_stray(stray.path, pattern)
        return stray.model_copy(update={"reason": task_scope.bare_reason(stray.reason), "remedy": remedy})

    @cached_property
    def _deltas(self) -> list[trees.Delta]:
        return trees.compare(self.repo, self.start, self.whole_tree, renames=False)

    @cached_property
    def _product_deltas(self) -> list[trees.Delta]:
        return [delta for delta in self._deltas if not task_scope.is_document(delta.path, self.task.root)]

    def _tree_without_document_changes(self) -> str:
        """Return the tree with the tasks' documents as they were at the start."""
        deltas = [delta for delta in self._deltas if task_scope.is_document(delta.path, self.task.root)]
        new_entries = [delta.new for delta in deltas if delta.new]
        old_entries = [delta.old for delta in deltas if delta.old]
        return trees.mix(self.repo, self.whole_tree, new_entries, old_entries)

    @cached_property
    def _rules(self) -> GuardRules:
        """The guard's rules, with the earlier slices allowed too, since the change holds their edits."""
        rules = self.settings.standing()
        paths: list[str] = []
        if rules.slice:
            for begun in self.task.slices[: self.task.slice + 1]:
                paths += begun.paths
                paths += rules.slice
        return GuardRules(vars(rules) | {"slice": paths})

    def _lengths_at_start(self, texts: Mapping[str, str]) -> dict[str, int]:
        """Return how many lines each file that the root cause names had, before or after what came from elsewhere."""
        locations = documents.locations(texts) + documents.locations_in(self.task.cause or "")
        paths = [path for path, _ in locations if path and ".." not in path and not path.startswith("/")]
        if not paths:
            return {}  # Without any, Git would list the whole tree.
        lengths: dict[str, int] = {}
        for tree in {self.task.start, self.start}:
            entries = [entry for entry in self.repo.entries(tree, *paths) if shown(entry.path) in paths]
            for document in self.repo.documents(entries):
                lengths[document.path] = max(len(document.text.splitlines()), lengths.get(document.path, 0))
        return lengths


def _version(delta: Delta) -> tuple[str, str]:
    """Return a changed file's path and its new blob, which is empty if it was deleted."""
    return delta.path, delta.new.sha if delta.new else ""
