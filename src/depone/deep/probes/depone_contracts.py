"""Has CrossHair check one function's contracts, and passes on its answer for each."""

from __future__ import annotations

import sys

from crosshair.auditwall import engage_auditwall
from crosshair.core_and_libs import analyze_function, run_checkables
from crosshair.options import AnalysisKind, AnalysisOptionSet
from depone_engine import ORDER, load, location_of, report


def run() -> None:
    """Report, for each condition, the state and the text of each of CrossHair's messages."""
    function = load(ORDER["function"], ORDER["copy"])
    report(**location_of(function))
    options = AnalysisOptionSet(
        analysis_kind=[AnalysisKind.PEP316, AnalysisKind.icontract, AnalysisKind.deal],
        per_condition_timeout=ORDER["seconds"],
        max_uninteresting_iterations=sys.maxsize,
        report_all=True,
    )
    engage_auditwall()  # From here on, CrossHair refuses side effects.
    conditions = [condition for condition in analyze_function(function, options) if condition.skip_reason() is None]
    states = []
    for condition in conditions:
        condition.options = condition.options.overlay(per_condition_timeout=ORDER["seconds"] / len(conditions))
        # One at a time, since CrossHair merges the messages that share a line.
        messages = run_checkables([condition])
        states.append([[message.state.value, message.message[:500]] for message in messages])
    report(states=states)
