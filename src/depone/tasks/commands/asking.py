"""Makes a question for a person, and works out what it asks of the scope."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from depone.check.models.task import Question
from depone.check.rules import task_scope
from depone.core.choices import Reported
from depone.core.errors import DeponeError
from depone.ledger import store
from depone.system.git.repository import shown
from depone.tasks.collect.standing import workspace_of
from depone.tasks.collect.task_change import TaskChange
from depone.tasks.commands import typed
from depone.tasks.rules import widening

_MOST_PATHS = 20


def question(
    change: TaskChange, text: str, looked_at: Sequence[str], allow: Sequence[str], deviation: Reported | None
) -> Question:
    """Return a task's next question. Raises DeponeError unless it asks for scope, or cites a file that was read."""
    citations = tuple(typed.line(citation, "A citation") for citation in looked_at[:50])
    patterns = typed.patterns(change.repo, allow, "--allow")
    # Only what the repository cannot answer is worth a person's time.
    if not patterns and not any(_cites_a_file(change.repo.root, citation) for citation in citations):
        cause = "A question has to cite what was looked at first, and none of its citations is a file here."
        raise DeponeError(cause, "Add --looked-at PATH[:LINE] for each file that did not answer it.")
    text = typed.line(text, "The question")
    if not patterns:
        patterns = _paths_asked_for(change, text, citations)
    number = len(change.task.questions) + 1
    return Question(id=number, text=text, looked_at=citations, deviation=deviation, allow=patterns)


def _paths_asked_for(change: TaskChange, text: str, citations: Sequence[str]) -> tuple[str, ...]:
    """Return the paths outside the scope that a question names, or else those that the task has just run into."""
    refused = [stray.path for stray in change.facts.strays] + _last_refused(change)
    files = {shown(entry.path) for entry in change.repo.entries(change.whole_tree)}
    cited = [_path_of(citation) for citation in citations if _path_of(citation) in files]
    candidates = widening.paths_asked_for(text, files, refused, cited)
    # What is forbidden, or is Depone's own, has to be asked for by name with --allow.
    strays = task_scope.strays(candidates, change.settings.standing())
    return tuple(stray.path for stray in strays if stray.rule == task_scope.OUTSIDE.id)[:_MOST_PATHS]


def _last_refused(change: TaskChange) -> list[str]:
    """Return the path that the guard last refused as outside the task's scope, if there is one."""
    workspace = workspace_of(change.repo)
    for body in reversed(store.current(change.repo.state_dir, "guard")):
        ruling = json.loads(body)
        if ruling.get("task") == change.task.id and ruling.get("rule") == task_scope.OUTSIDE.id:
            path = workspace.relative(str(Path(ruling["target"]).resolve()))
            return [path] if path else []
    return []


def _cites_a_file(root: Path, citation: str) -> bool:
    """Return whether a citation, or its first word, is a path of the repository."""
    first_word = citation.split()[0].rstrip(":,")
    for path in (_path_of(citation), _path_of(first_word)):
        # The system would refuse to look up a longer name.
        if len(path) < 250 and (root / path).exists() and (root / path).resolve().is_relative_to(root):
            return True
    return False


def _path_of(citation: str) -> str:
    """Return a citation without the line or the anchor that may follow its path."""
    return re.sub(r"(:[\d-]+|#.*)$", "", citation)
