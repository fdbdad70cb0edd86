"""The last work tree that passed a check during a task, kept byte for byte so that undo can return to it."""

from depone.core.clock import now
from depone.ledger import store
from depone.system.git import trees, worktree
from depone.tasks.collect import undo_state
from depone.tasks.collect.task_change import TaskChange
from depone.tasks.models.task import PassedTree

_KIND = "passed"


def remember(change: TaskChange) -> None:
    """Keep the work tree as one that has passed, unless it was edited since the `change` that was checked."""
    repo = change.repo
    task = change.task
    known = last(change)
    if known and (known.checked, known.start) == (change.facts.tree, change.start):
        return
    saved = undo_state.present(repo, task, undo_state.layout_at_start(repo, task), change.whole_tree).saved
    if worktree.snapshot(repo) != change.whole_tree:
        return
    layout = saved.layout.store(repo)
    trees.keep(repo, change.facts.tree, change.start, saved.tree, layout)
    passed = PassedTree(checked=change.facts.tree, start=change.start, exact=saved.tree, layout=layout)
    store.append(repo.state_dir, kind=_KIND, subject=task.id, body=passed.model_dump_json(), at=now())


def last(change: TaskChange) -> PassedTree | None:
    bodies = store.latest(change.repo.state_dir, _KIND, change.task.id, 1)
    if not bodies:
        return None
    return PassedTree.model_validate_json(bodies[0])
