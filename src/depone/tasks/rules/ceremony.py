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
from depone.policy.models import Overrides, Profile
from depone.policy.schema import Policy
from depone.scans.rules.worktype import Hazard, foresee
from depone.tasks.models.task import MODES

FIRST_STAGE: dict[Mode, Stage] = {"light": "execution", "standard": "plan", "controlled": "analysis"}
_MODE_BY_RISK: dict[Risk, Mode] = {"low": "light", "medium": "standard", "high": "controlled", "critical": "controlled"}


def weigh(task: Task, policy: Policy, outer: Overrides, files: Sequence[ChangedFile] = ()) -> Task:
    """Return a task with its risk, mode and profile raised to what it calls for.

    That is told from the changed `files`, or from the goal and the scope while there are none.
    """
    changed: list[str] = []
    for file in files:
        changed += file.paths
    paths = changed or [_path_in(pattern) for pattern in task.allow]

    hazards = _hazards(task, policy, paths, has_changes=bool(changed))
    if hazards:
        worst = max(hazards, key=lambda hazard: rank(hazard.level))
        if rank(worst.level) > rank(task.risk):
            task = task.but(risk=worst.level, reasons=(*task.reasons, worst.reason))

    profile_of_paths = layers.profile_of([_as_file(path) for path in paths], policy, outer)
    profile = layers.strictest([task.profile, profile_of_paths])
    mode, reason = _mode_needed(task, profile, files)
    if MODES.index(mode) > MODES.index(task.mode):
        # A higher mode begins again, at its own first stage.
        task = task.but(mode=mode, stage=FIRST_STAGE[mode], reasons=(*task.reasons, reason), checkpoints={})
    return task.but(profile=profile, confirm_stages=policy.tasks.confirm_stages, cards=policy.tasks.cards)


def after_run(task: Task, passed: bool) -> Task:
    """Return a task with a check counted. Too many failures in a row raise its risk, once, and void its approval."""
    failures = 0 if passed else task.failures + 1
    if failures != limits.FAILURES_IN_A_ROW:
        return task.but(failures=failures)
    risk = "high"
    if rank(task.risk) >= rank("high"):
        risk = "critical"
    reason = f"Verification failed {failures} times in a row."
    return task.but(failures=failures, risk=risk, approval=None, reasons=(*task.reasons, reason))


def needs_plan_approval(task: Task) -> bool:
    return rank(task.risk) >= rank("high") or DEMANDS[task.profile].plan_approval or task.confirm_stages


def _path_in(pattern: str) -> str:
    """Return a path that stands for a pattern of the scope, such as `src/` for `src/**`."""
    return pattern.replace("*", "").replace("//", "/").lstrip("/") or "_"


def _as_file(path: str) -> str:
    """Return the path of a file. A folder is stood for by a made-up file in it."""
    if path.endswith("/"):
        return path + "_"
    return path


def _hazards(task: Task, policy: Policy, paths: list[str], *, has_changes: bool) -> list[Hazard]:
    """Return what could raise a task's risk. Words count only where code acts, but the policy's rules for any path."""
    acting_roles = {*PRODUCT, "workflow"}
    acting_paths = [path for path in paths if role_of(_as_file(path)) in acting_roles]
    titles = [task.goal]
    work_type = task.work_type
    if has_changes:
        titles = []  # The change itself says more than the goal.
        if work_type == "docs":
            work_type = "feature"  # To call a task docs does not make the code that it changes harmless.
    _, from_words = foresee(titles, "", acting_paths, policy, work_type)
    _, from_paths = foresee([], "", paths, policy, task.work_type)
    hazards = [hazard for hazard in from_words if rank(hazard.level) > rank("medium")]
    hazards += [hazard for hazard in from_paths if hazard.rule]
    return hazards


def _mode_needed(task: Task, profile: Profile, files: Sequence[ChangedFile]) -> tuple[Mode, str]:
    """Return the highest mode that anything calls for, with the first reason for it."""
    demands = DEMANDS[profile]
    needs: list[tuple[Mode, str]] = []
    needs.append((_MODE_BY_RISK[task.risk], f"The risk is {task.risk}."))
    needs.append((demands.mode, "The settings ask for this much here; `depone policy explain PATH` says where."))
    if demands.grows_with_size and _is_large(files):
        reason = f"The change is past {limits.LIGHT_FILES} files or {limits.LIGHT_LINES} new lines of code."
        needs.append(("standard", reason))
    return max(needs, key=lambda need: MODES.index(need[0]))


def _is_large(files: Sequence[ChangedFile]) -> bool:
    """Return whether a change is too large for a light task."""
    new_lines = 0
    for file in files:
        if file.role == "source":
            new_lines += sum(1 for _ in file.added_lines())
    return len(files) > limits.LIGHT_FILES or new_lines > limits.LIGHT_LINES
