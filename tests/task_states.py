"""Builds tasks, their checks and approvals, and the facts of a work tree, without a repository."""

from depone.check.models.task import Approval, Question, Slice, Stray, Task, Verification
from depone.tasks.rules import documents
from depone.tasks.rules.gates import Facts

FOLDER = ".depone/tasks/t1"
ANALYSIS = "## Requirement\nHalve it.\n## Evidence\ncalc.py floors.\n## Risks\nCallers round.\n"
PLAN = "## Approach\nDivide.\n## Steps\n- [ ] Edit calc.py\n## Validation\nRun the tests.\n"
ROOT_CAUSE = "## Symptom\nIt gives 1.\n## Location\ncalc.py:6\n## Conclusion\nIt floors.\n"
SLICING = "## Code\nPaths: `src/a.py`\n## Docs\nPaths: `docs`\n"
TEXTS = {"analysis.md": ANALYSIS, "plan.md": PLAN, "root-cause.md": ROOT_CAUSE, "slices.md": SLICING}
SLICES = (Slice(title="Code", paths=("src/a.py",)), Slice(title="Docs", paths=("docs",)))
QUESTION = Question(id=2, text="Round up?", looked_at=("calc.py",))
STRAY = Stray(path="x.py", rule="task.scope", reason="x.py is outside the scope.", remedy="Take x.py back.")


def task(**fields):
    """Return a light task at work, unless the fields say otherwise."""
    usual = {
        "stage_epoch": 0,
        "id": "t1",
        "goal": "Greet the user",
        "work_type": "feature",
        "risk": "low",
        "mode": "light",
        "stage": "execution",
        "root": ".depone/tasks",
        "started_at": "2026-01-01T00:00:00Z",
        "start": "a" * 40,
        "exact": "",
        "ignored": "",
        "reflog_mark": "1+1",
    }
    return Task(**usual | fields)


def facts(**fields):
    """Return a work tree with one changed file and complete documents."""
    usual = {"tree": "now", "changed": ("calc.py",), "strays": (), "texts": TEXTS, "lengths": {"calc.py": 6}}
    return Facts(**usual | fields)


def check(**fields):
    """Return a check that passed on the tree of `facts()`."""
    usual = {"tree": "now", "reproduction": "", "at": "", "passed": True, "verdict": "ready", "content_digest": ""}
    return Verification(**usual | fields)


def approval(**fields):
    """Return a person's approval of the documents and the tree of `facts()`."""
    usual = {"by": "ann", "at": "", "documents": documents.stamp(TEXTS), "tree": "now", "step": "execution 0"}
    return Approval(**usual | fields)
