"""What a judge of one row returns, and the readings of a transcript that several judges share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from depone.agents.models import Exchange, Line, Status, Trial
from depone.agents.rules import shapes
from depone.agents.rules.shapes import at

# Every case that was tried, by its id.
Trials = dict[str, Trial]


@dataclass(frozen=True)
class Result:
    """How one row came out. `lines` are those of `trial` that show it, and `stage` is where it failed."""

    status: Status
    note: str = ""
    trial: Trial | None = None
    lines: Sequence[Line | None] = ()
    stage: str | None = None


# A judge gets the row's key, the trial of the row's own case, and all the trials.
Judge = Callable[[str, Trial, Trials], Result]


def answered(
    trial: Trial, method: str, exchange: Exchange | None, complaint: str = "", *, check_shape: bool = True
) -> Result:
    """Return whether a request got a result of the right shape. `complaint` is what else is wrong with the result."""
    if exchange is None:
        return not_shown(f"The case did not get as far as {method}.", trial)
    lines = (exchange.request, exchange.response)
    if exchange.response is None:
        return Result("FAIL", trial.trouble or "There was no answer.", trial, lines, method)
    if exchange.error is not None:
        return Result("FAIL", f"It answered with the error {exchange.error}.", trial, lines, method)
    if check_shape:
        # A result that needs no field may be null.
        result = {} if exchange.result is None else exchange.result
        flaw = shapes.flaw(result, shapes.RESULTS.get(method, {}))
        if flaw:
            return Result("FAIL", f"In its answer, {flaw}.", trial, lines, method)
    if complaint:
        return Result("FAIL", complaint, trial, lines, method)
    return Result("PASS", "", trial, lines)


def not_shown(note: str, trial: Trial, lines: Sequence[Line | None] = ()) -> Result:
    """Return MISSING, with what ended the case early, if anything did."""
    return Result("MISSING", f"{note} {trial.trouble}".strip(), trial, lines)


def update_kind(line: Line) -> Any:
    """Return what a `session/update` gives as its kind."""
    return at(line.message, "params", "update", "sessionUpdate")
