"""`tests:must-pass`: does the base's version of each named test pass on the new code?"""

from collections.abc import Sequence

from depone.core.evidence import Evidence, Finding
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.runs import Case
from depone.core.text import count, listing
from depone.testrun.models import MustPass
from depone.testrun.rules.cells import reported_path

ID = "tests:must-pass"

NOT_MENDED = Rule(
    "tests.must_pass",
    "high",
    "default",
    "The base's version of a test that `--must-pass` names does not pass on the new code.",
    "Fix the code until these tests pass as the base has them. An edit to the tests does not count.",
)
RULES = (NOT_MENDED,)

_OUTCOME_WORDS = {
    "failed": "still fails",
    "xfailed": "still fails, as its marker expects",
    "skipped": "is skipped",
    "rewritten": "fails, and has its result rewritten",
}


def has_passed(case: Case) -> bool:
    """Return whether a test's own code passed. A strict marker that expected a failure does not undo that."""
    return case.outcome == "passed" or case.cause == "xpass"


def judge(factory: EvidenceFactory, named: Sequence[MustPass]) -> Judgement:
    """Return the evidence about the named tests, and a finding for each name that is not mended."""
    if not named:
        return Judgement()
    findings = []
    for entry in named:
        findings.extend(_findings(entry))
    return Judgement([_evidence(factory, named, findings)], findings)


def _findings(entry: MustPass) -> list[Finding]:
    findings = []
    for outcome, words in _OUTCOME_WORDS.items():
        cases = [case for case in entry.results if case.outcome == outcome and not has_passed(case)]
        if not cases:
            continue
        ids = [case.id for case in cases]
        message = f"Must pass, but on the new code the base's version {words}: {listing(ids)}"
        if cases[0].message:
            message += f" ({cases[0].message})"
        findings.append(NOT_MENDED.finding(message, reported_path(cases[0].key), tests=ids))
    if entry.not_run:
        message = f"Must pass, but on the new code the base's version does not run: {listing(entry.not_run)}"
        findings.append(NOT_MENDED.finding(message, tests=entry.not_run))
    return findings


def _evidence(factory: EvidenceFactory, named: Sequence[MustPass], findings: Sequence[Finding]) -> Evidence:
    if findings:
        ids = [test for finding in findings for test in finding.tests]
        reason = f"The base's version does not pass on the new code: {listing(ids)}."
        return factory.evidence(ID, "failed", reason, source="local_run")

    for entry in named:
        if entry.problem:
            reason = f"{entry.name} gave no result. {entry.problem}"
            return factory.evidence(
                ID, "unverified", reason, source="local_run", completeness="omitted", actions=[entry.remedy]
            )

    passed = {case.id for entry in named for case in entry.results}
    names = listing(entry.name for entry in named)
    reason = f"The base's version of {count(len(passed), 'test')} passes on the new code: {names}."
    return factory.evidence(ID, "verified", reason, source="local_run")
