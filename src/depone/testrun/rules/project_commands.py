"""`commands:*`: the lint, type and build commands that the policy lists."""

from depone.core.evidence import Evidence, State
from depone.core.rule import EvidenceFactory
from depone.core.runs import CommandResult

# The name of a bug's reproduction that was given on the command line, and not in a document.
GIVEN_REPRODUCTION = "given reproduction"


def judge(factory: EvidenceFactory, result: CommandResult) -> Evidence:
    """Return the evidence of one command. A failure blocks, unless the base has it too."""
    state, outcome = _state_and_outcome(result)
    reason = f"`{result.command}` {outcome}"
    action = ""
    if result.passed is None:
        action = f"Make `{result.command}` run in the project's environment."
    elif not result.passed:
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


def _state_and_outcome(result: CommandResult) -> tuple[State, str]:
    if result.passed is None:
        return "unverified", f"gave no answer: {result.output}"
    if result.passed:
        return "verified", "passed."
    if result.passed_before is False:
        return "pending", f"fails, and failed before the change too: {result.output}"
    return "failed", f"fails: {result.output}"


def reproduction(factory: EvidenceFactory, result: CommandResult) -> Evidence:
    """Return the evidence of a bug's reproduction, which has to fail on the old code and pass on the new."""
    state, outcome = _state_of_reproduction(result)
    actions = []
    if state != "verified" and result.name == GIVEN_REPRODUCTION:
        actions.append('Mend the fix, or give another command with `depone task verify --reproduce "COMMAND"`.')
    elif state != "verified":
        actions.append("Mend the fix, or the command under Reproduction in root-cause.md.")
    reason = f"`{result.command}` {outcome}"
    return factory.evidence(
        "task:reproduction", state, reason, source="local_run", actions=actions, command=result.command
    )


def _state_of_reproduction(result: CommandResult) -> tuple[State, str]:
    if result.passed is False:
        return "failed", f"still fails: {result.output}"
    if result.passed is None or result.passed_before is None:
        return "unverified", f"could not be run on both the old and the new code. {result.output}"
    if result.passed_before:
        return "failed", "passes on the old code too, so it does not show the bug."
    return "verified", "fails on the old code, and passes on the new."
