"""Has CrossHair check one function's contracts, and passes on its answer for each."""

from __future__ import annotations

import sys

from crosshair.auditwall import engage_auditwall
from crosshair.core_and_libs import analyze_function, run_checkables
from crosshair.options import AnalysisKind, AnalysisOptionSet
from depone_errand import ORDER, load, say, where


def run() -> None:
    function = load(ORDER["function"], ORDER["copy"])
    say(**where(function))
    options = AnalysisOptionSet(
        analysis_kind=[AnalysisKind.PEP316, AnalysisKind.icontract, AnalysisKind.deal],
        per_condition_timeout=ORDER["seconds"],
        max_uninteresting_iterations=sys.maxsize,
        report_all=True,
    )
    engage_auditwall()
    conditions = [one for one in analyze_function(function, options) if one.skip_reason() is None]
    for condition in conditions:
        condition.options = condition.options.overlay(per_condition_timeout=ORDER["seconds"] / len(conditions))
    # One at a time, since CrossHair merges the messages that share a line.
    say(states=[[[m.state.value, m.message[:500]] for m in run_checkables([one])] for one in conditions])
