"""`commands:*`: the lint, type and build commands that the policy lists."""

from depone.model.evidence import Evidence, State
from depone.model.runs import CommandResult
from depone.rules.rule import Witness


def judge(witness: Witness, result: CommandResult) -> Evidence:
    state: State = "verified"
    reason, action = f"`{result.command}` passed.", ""
    if result.passed is None:
        state, reason = "unverified", f"`{result.command}` gave no answer: {result.output}"
        action = f"Make `{result.command}` run in the project's environment."
    elif not result.passed:
        state = "pending" if result.passed_before is False else "failed"
        reason = (
            f"`{result.command}` fails{', and failed before the change too' * (state == 'pending')}: {result.output}"
        )
        action = f"Run `{result.command}` and fix what it reports."
    return witness.evidence(
        f"commands:{result.name}",
        state,
        reason,
        source="local_run",
        required=state != "pending",
        actions=[action],
        command=result.command,
    )
