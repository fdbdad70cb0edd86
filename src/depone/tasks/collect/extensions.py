"""Runs what the policy adds to a task: its validators at a checkpoint, and its commands at a transition."""

import shlex
from collections.abc import Collection
from contextlib import closing

from depone.check.models.task import Task
from depone.core.credentials import redact
from depone.policy.schema import Policy
from depone.system import process
from depone.system.git.repository import Repository
from depone.tasks.collect.task_change import TaskChange
from depone.testrun.collect import confinement
from depone.testrun.collect.executor import Progress, SuiteExecutor, test_environment
from depone.testrun.collect.scratch import Scratch

_SHOWN_OUTPUT = 1_000


def validate(change: TaskChange, checkpoints: Collection[str], progress: Progress) -> list[str]:
    """Run the validators of some checkpoints in a copy of the work tree, and return why any does not pass."""
    policy = change.settings.policy
    validators = [validator for validator in policy.tasks.validators if validator.checkpoint in checkpoints]
    if not validators:
        return []
    run_policy, _ = confinement.settle(policy)
    variables = " ".join(f"{name}={shlex.quote(value)}" for name, value in _variables(change.task).items())
    blockers = []
    with closing(Scratch(change.repo, change.repo.commit("HEAD"))) as scratch:
        # No result is taken from the cache, since a validator may ask something outside the tree.
        executor = SuiteExecutor(change.repo, scratch, run_policy, change.files, True, progress)
        for validator in validators:
            result = executor.command("validator", f"export {variables}\n{validator.command}", change.whole_tree)
            if not result.passed:
                name = validator.name or redact(validator.command)
                outcome = "gave no answer" if result.passed is None else "does not pass"
                blockers.append(f"{validator.checkpoint}: The policy's validator '{name}' {outcome}. {result.output}")
    return [blocker.strip() for blocker in blockers]


def after_transition(repo: Repository, policy: Policy, before: Task | None, after: Task) -> list[str]:
    """Run the commands for what a task has arrived at, and return a warning for each that failed.

    The transition stands in any case.
    """
    arrivals: list[str] = []
    if before is None:
        arrivals.append("started")
    if before is None or (before.stage, before.slice) != (after.stage, after.slice):
        arrivals.append(after.stage)
    commands = [transition.command for transition in policy.tasks.transitions if transition.to in arrivals]
    if not commands:
        return []
    if confinement.settle(policy)[0].sandbox.required:
        return ["The policy's commands for this step did not run: they need the work tree, and it requires a sandbox."]

    env = test_environment(policy) | _variables(after) | {"DEPONE_TASK_FROM": before.stage if before else ""}
    warnings = []
    for command in commands:
        finished = process.run(command, cwd=repo.root, env=env, seconds=policy.tests.timeout_seconds)
        if finished.code != 0:
            outcome = "reached the time limit" if finished.code is None else "failed"
            warnings.append(redact(f"The policy's command '{command}' {outcome}. {finished.output[-_SHOWN_OUTPUT:]}"))
    return [warning.strip() for warning in warnings]


def _variables(task: Task) -> dict[str, str]:
    return {"DEPONE_TASK": task.id, "DEPONE_TASK_FOLDER": task.folder, "DEPONE_TASK_STAGE": task.stage}
