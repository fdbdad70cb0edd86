"""The table of heuristics. Each is a module with a `RULE`, and a function `judge` that takes the changed code."""

from depone.testrun.rules.heuristics import (
    always_equal,
    either_outcome,
    invented_name,
    made_up_data,
    only_tests_call,
    placeholder,
    runner_detected,
    special_cased,
)

HEURISTICS = (
    special_cased,
    runner_detected,
    always_equal,
    placeholder,
    made_up_data,
    either_outcome,
    invented_name,
    only_tests_call,
)
RULES = tuple(heuristic.RULE for heuristic in HEURISTICS)
