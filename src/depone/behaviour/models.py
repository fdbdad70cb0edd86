"""What the comparison of old and new code found. These values are stored in snapshots: add optional fields only."""

from typing import Literal

from depone.core.base import Value

Kind = Literal[
    "raises", "accepts", "exception", "hangs", "type", "format", "order", "value", "prints", "arguments", "calls"
]


class ChangedAnswer(Value):
    """One call that the versions answer differently.

    `is_shown` says that the new or edited tests show this kind of difference, and `is_untested` that none of them takes
    this call's path through the change. `fits_only_tests` says that the answer changed for their inputs and for no
    input near them. `test` asserts the new answer, if that can be written as code.
    """

    path: str
    line: int
    function: str
    call: str
    before: str
    after: str
    kind: Kind
    is_shown: bool = False
    is_untested: bool = False
    fits_only_tests: bool = False
    test: str = ""


class Behaviour(Value):
    """`inputs` were answered by both versions. `gaps` says what of the change they did not cover, and why."""

    functions: int = 0
    inputs: int = 0
    lines: int = 0
    changes: tuple[ChangedAnswer, ...] = ()
    gaps: tuple[str, ...] = ()

    def __add__(self, other: "Behaviour") -> "Behaviour":
        return Behaviour(**{name: own + getattr(other, name) for name, own in self})
