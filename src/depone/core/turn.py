"""How an agent's turn ended."""

from typing import Literal

from depone.core.base import Value

Outcome = Literal["finished", "stopped", "timed_out", "crashed", "failed"]


class Turn(Value):
    """`stopped`: the agent gave a `stopReason` other than end_turn. `failed`: it answered with an error."""

    outcome: Outcome
    stop_reason: str | None = None
    detail: str = ""
    remedy: str = ""
