"""`tests:fail-before`: which of the new tests fail without the change?"""

from collections.abc import Sequence

from depone.core.evidence import Evidence
from depone.core.rule import EvidenceFactory
from depone.core.text import count, listing
from depone.languages.edits import Edits
from depone.testrun.rules.cells import Crossing
from depone.testrun.rules.shared import SharedFile

ID = "tests:fail-before"


def not_applicable(factory: EvidenceFactory) -> Evidence:
    return factory.evidence(ID, "not_applicable", "The change touches no source code.", source="system")


def judge(
    factory: EvidenceFactory, edits: Edits, crossings: Sequence[Crossing], shared: Sequence[SharedFile]
) -> Evidence:
    if not edits.product:
        return not_applicable(factory)
    cases = [case for crossing in crossings for case in (*crossing.failing_before, *crossing.loading_before)]
    if not (cases or edits.acts):
        reason = "Only comments, layout, the version, or a manifest's description or linters differ."
        return factory.evidence(ID, "not_applicable", reason, source="system")
    limitations = [file.limitation for file in shared]
    limitations += [
        crossing.label(f"On the old code: {run.problem.detail}")
        for crossing in crossings
        for run in crossing.grid.old_new
        if run.problem
    ]
    if not cases:
        reason = "No test fails without the change, so none shows that it works."
        action = "Add a test that fails without the change. If behaviour is meant to stay the same, read the diff."
        if any(case.cause == "load" for crossing in crossings for case in crossing.before.cases):
            reason = "On the old code only an import or build fails, and no new or edited test shows the change."
        elif not any(crossing.before.cases for crossing in crossings):
            reason = "The tests gave no result on the old code, so none shows that the change works."
        elif not any(run.whole for crossing in crossings for run in crossing.grid.old_new):
            limitations.append(
                "Only the test files that were edited, or are named after the change, ran on the old code."
            )
        if all("source" not in file.roles or file.same_program for file in edits.change.files):
            reason = "Only build files differ. Depone installs nothing, so both sides ran with the same packages."
            action = "Read what the change does to the build, and see that the tests ran with the packages it asks for."
        if shared:
            reason += f" {shared[0].limitation}"
        return factory.evidence(
            ID, "unverified", reason, source="local_run", required=False, limitations=limitations, actions=[action]
        )
    kinds = (
        (("assertion",), "on an assertion"),
        (("exception", "setup", "crash", None), "with an error"),
        (("load",), "only on an import or compile error, which is weaker evidence"),
    )
    parts = [
        f"{count(len(names), 'test')} fail{'s' * (len(names) == 1)} without the change {how}: {listing(names)}"
        for causes, how in kinds
        if (names := [case.id for case in cases if case.cause in causes])
    ]
    return factory.evidence(ID, "verified", f"{'; '.join(parts)}.", source="local_run", limitations=limitations)
