"""`tests:fail-before`: which tests run the changed code, and fail without the change?"""

from collections.abc import Sequence

from depone.core.evidence import Evidence
from depone.core.rule import EvidenceFactory
from depone.core.runs import BY_STATUS, Case
from depone.core.text import count, listing
from depone.languages.edits import Edits
from depone.testrun.rules import reach
from depone.testrun.rules.cells import Crossing
from depone.testrun.rules.shared import SharedFile

ID = "tests:fail-before"

_WORDS_FOR_CAUSES = (
    (("assertion",), "on an assertion"),
    (("exception", "setup", "crash", None), "with an error"),
    (("load",), "only on an import or compile error, which is weaker evidence"),
)
_ADD_A_TEST = "Add a test that fails without the change. If behaviour is meant to stay the same, read the diff."
_KEEP_THE_PROBES = (
    "Let that process inherit the test's environment, and start Python without -I, -E or -S. "
    "Or read the test, and see that it runs the changed code."
)


def not_applicable(factory: EvidenceFactory) -> Evidence:
    """Return the evidence for a change that has no source code to show."""
    return factory.evidence(ID, "not_applicable", "The change touches no source code.", source="system")


def judge(
    factory: EvidenceFactory, edits: Edits, crossings: Sequence[Crossing], shared: Sequence[SharedFile]
) -> Evidence:
    """Return whether some test shows that the change works."""
    if not edits.product:
        return not_applicable(factory)
    showing = []
    hollow = []
    for crossing in crossings:
        for case in (*crossing.failing_before, *crossing.loading_before):
            if reach.runs_changed_code(crossing, case):
                showing.append(case)
            else:
                hollow.append(case.id)
    if not (showing or edits.acts):
        reason = "Only comments, layout, the version, or a manifest's description or linters differ."
        if edits.inline:
            reason = "Only the tests inside the source differ."
        return factory.evidence(ID, "not_applicable", reason, source="system")

    limitations = [file.limitation for file in shared] + _problems_on_old_code(crossings)
    if showing:
        unwatched = reach.shown_out_of_sight(crossings)
        if unwatched:
            limitations.append(f"These start a process in which nothing was recorded: {listing(unwatched)}.")
        watched_hollow = [test for test in hollow if test not in unwatched]
        if watched_hollow:
            limitations.append(
                f"These fail without the change too, but run none of its code: {listing(watched_hollow)}."
            )
        return factory.evidence(ID, "verified", _how_they_fail(showing), source="local_run", limitations=limitations)

    reason, action = _why_none_shows(edits, crossings, hollow)
    if shared:
        reason += f" {shared[0].limitation}"
    if reason.startswith("No test fails") and not _ran_whole_on_old_code(crossings):
        limitations.append("Only the test files that were edited, or are named after the change, ran on the old code.")
    return factory.evidence(
        ID, "unverified", reason, source="local_run", required=False, limitations=limitations, actions=[action]
    )


def _problems_on_old_code(crossings: Sequence[Crossing]) -> list[str]:
    problems = []
    for crossing in crossings:
        for run in crossing.grid.old_new:
            if run.problem:
                problems.append(crossing.label(f"On the old code: {run.problem.detail}"))
    return problems


def _how_they_fail(cases: Sequence[Case]) -> str:
    sentences = []
    if any(case.key == BY_STATUS for case in cases):
        sentences.append("The test command fails without the change")
        cases = [case for case in cases if case.key != BY_STATUS]
    for causes, how in _WORDS_FOR_CAUSES:
        ids = [case.id for case in cases if case.cause in causes]
        if ids:
            verb = "fails" if len(ids) == 1 else "fail"
            sentences.append(f"{count(len(ids), 'test')} {verb} without the change {how}: {listing(ids)}")
    return "; ".join(sentences) + "."


def _why_none_shows(edits: Edits, crossings: Sequence[Crossing], hollow: Sequence[str]) -> tuple[str, str]:
    """Return the reason why no test counts, and what to do about it."""
    if all("source" not in file.roles or file.same_program for file in edits.change.files):
        reason = "Only build files differ. Depone installs nothing, so both sides ran with the same packages."
        if any(crossing.grid.conditions for crossing in crossings):
            reason = "Only build files differ, and no test shows what that does."
        return (
            reason,
            "Read what the change does to the build, and see that the tests ran with the packages it asks for.",
        )
    unwatched = reach.shown_out_of_sight(crossings)
    if unwatched:
        reason = (
            "No test that fails without the change was seen to run the changed code. "
            f"These start a process in which nothing was recorded: {listing(unwatched)}."
        )
        return reason, _KEEP_THE_PROBES
    if hollow:
        reason = f"The tests that fail without the change run none of the changed code: {listing(hollow)}."
        return reason, "Make a test call the real code. Reading its text, copying it or mocking it shows nothing."
    on_old_code = [case for crossing in crossings for case in crossing.before.cases]
    if any(case.cause == "load" for case in on_old_code):
        return "On the old code only an import or build fails, and no new or edited test shows the change.", _ADD_A_TEST
    if not on_old_code:
        return "The tests gave no result on the old code, so none shows that the change works.", _ADD_A_TEST
    if any(case.outcome == "failed" for case in on_old_code):
        return "No test fails without the change and passes with it, so none shows that it works.", _ADD_A_TEST
    return "No test fails without the change, so none shows that it works.", _ADD_A_TEST


def _ran_whole_on_old_code(crossings: Sequence[Crossing]) -> bool:
    return any(run.whole for crossing in crossings for run in crossing.grid.old_new)
