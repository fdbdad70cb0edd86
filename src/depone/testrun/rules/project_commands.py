"""`commands:*`: the lint, type and build commands that the policy lists."""

from depone.core.evidence import Evidence, State
from depone.core.rule import EvidenceFactory
from depone.core.runs import CommandResult


def judge(factory: EvidenceFactory, result: CommandResult) -> Evidence:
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
    return factory.evidence(
        f"commands:{result.name}",
        state,
        reason,
        source="local_run",
        required=state != "pending",
        actions=[action],
        command=result.command,
    )


def reproduction(factory: EvidenceFactory, result: CommandResult) -> Evidence:
    """A bug's reproduction has to fail on the old code, and pass on the new."""
    outcomes: dict[tuple[bool | None, bool | None], tuple[State, str]] = {
        (False, True): ("verified", "fails on the old code, and passes on the new."),
        (True, True): ("failed", "passes on the old code too, so it does not show the bug."),
    }
    otherwise: tuple[State, str] = ("unverified", f"could not be run on both the old and the new code. {result.output}")
    if result.passed is False:
        otherwise = "failed", f"still fails: {result.output}"
    state, told = outcomes.get((result.passed_before, result.passed), otherwise)
    actions = ["Mend the fix, or the command under Reproduction in root-cause.md."] * (state != "verified")
    reason = f"`{result.command}` {told}"
    return factory.evidence(
        "task:reproduction", state, reason, source="local_run", actions=actions, command=result.command
    )
