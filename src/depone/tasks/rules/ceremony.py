"""How much ceremony a task needs. Its risk, mode and profile only ever rise."""

from collections.abc import Sequence

from depone.check.models.task import Stage, Task
from depone.core import limits
from depone.core.change import ChangedFile
from depone.core.choices import Mode, Risk
from depone.core.evidence import rank
from depone.languages.roles import PRODUCT, role_of
from depone.policy import layers
from depone.policy.layers import DEMANDS
from depone.policy.models import Overrides
from depone.policy.schema import Policy
from depone.scans.rules.worktype import foresee
from depone.tasks.models.task import MODES

FIRST_STAGE: dict[Mode, Stage] = {"light": "execution", "standard": "plan", "controlled": "analysis"}
_BY_RISK: dict[Risk, Mode] = {"low": "light", "medium": "standard", "high": "controlled", "critical": "controlled"}


def weigh(task: Task, policy: Policy, outer: Overrides, files: Sequence[ChangedFile] = ()) -> Task:
    """From the goal and the scope at first, and from the diff later. A higher mode begins at its first stage."""
    changed = [path for file in files for path in file.paths]
    named = changed or [pattern.replace("*", "").replace("//", "/").lstrip("/") or "_" for pattern in task.allow]
    acting = [path for path in named if role_of(path + "_" * path.endswith("/")) in {*PRODUCT, "workflow"}]
    # Words count only where code acts, but the policy's rules count for any path.
    kind = "feature" if task.work_type == "docs" and changed else task.work_type
    hazards = [
        *(
            one
            for one in foresee([task.goal] * (not changed), "", acting, policy, kind)[1]
            if rank(one.level) > rank("medium")
        ),
        *(one for one in foresee([], "", named, policy, task.work_type)[1] if one.rule),
    ]
    top = max(hazards, key=lambda hazard: rank(hazard.level), default=None)
    if top and rank(top.level) > rank(task.risk):
        task = task.but(risk=top.level, reasons=(*task.reasons, top.reason))
    paths = [path + "_" * path.endswith("/") for path in named]
    profile = layers.strictest([task.profile, layers.profile_of(paths, policy, outer)])
    lines = sum(1 for file in files if file.role == "source" for _ in file.added_lines())
    large = len(files) > limits.LIGHT_FILES or lines > limits.LIGHT_LINES
    needs: list[tuple[Mode, str]] = [
        ("controlled" if task.work_type == "bugfix" else "light", "A bug fix has to show its root cause."),
        (_BY_RISK[task.risk], f"The risk is {task.risk}."),
        (DEMANDS[profile].mode, "The settings ask for this much here; `depone policy explain PATH` says where."),
        (
            "standard" if large and DEMANDS[profile].grows_with_size else "light",
            f"The change is past {limits.LIGHT_FILES} files or {limits.LIGHT_LINES} new lines of code.",
        ),
    ]
    mode, why = max(needs, key=lambda need: MODES.index(need[0]))
    if MODES.index(mode) > MODES.index(task.mode):
        task = task.but(mode=mode, stage=FIRST_STAGE[mode], reasons=(*task.reasons, why), checkpoints={})
    return task.but(profile=profile)


def after_run(task: Task, passed: bool) -> Task:
    failures = 0 if passed else task.failures + 1
    if failures != limits.FAILURES_IN_A_ROW:
        return task.but(failures=failures)
    risk = "critical" if rank(task.risk) >= rank("high") else "high"
    why = f"Verification failed {failures} times in a row."
    return task.but(failures=failures, risk=risk, approval=None, reasons=(*task.reasons, why))


def needs_plan_approval(task: Task) -> bool:
    return rank(task.risk) >= rank("high") or DEMANDS[task.profile].plan_approval
