"""Corrects what the project's own suite shows of a waiting spec.

Its tests are marked as expected to fail there. Depone has run them without that mark, and so knows better.
"""

from depone.core.rule import EvidenceFactory, Judgement
from depone.core.text import listing
from depone.specs.models import Specs
from depone.testrun.rules import fail_before, idle_tests


def corrected(factory: EvidenceFactory, of_tests: Judgement, specs: Specs) -> Judgement:
    """Return a judgement in which waiting tests count as run, and those that begin to pass show that a change works."""
    files: set[str] = set()
    newly_met = []
    for concern in specs.concerned:
        if concern.waiting and concern.outcomes and "not_seen" not in concern.outcomes.values():
            files.update(test.partition("::")[0] for test in concern.tests.values())
        newly_met += [f"{concern.id} {criterion}" for criterion in concern.newly_met]

    evidence = []
    for item in of_tests.evidence:
        if newly_met and item.id == fail_before.ID and item.state == "unverified":
            reason = f"These criteria fail without the change, and pass with it: {listing(newly_met)}."
            item = factory.evidence(fail_before.ID, "verified", reason, source="local_run")
        evidence.append(item)
    findings = []
    for finding in of_tests.findings:
        if finding.rule != idle_tests.NOT_RUN.id or finding.path not in files:
            findings.append(finding)
    return Judgement(evidence, findings)
