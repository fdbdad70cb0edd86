"""Joins the result of `check` to a pull request's, so that a reviewer gets one verdict."""

from dataclasses import dataclass
from typing import get_args

from depone.check.models.snapshot import Snapshot
from depone.core.evidence import Assessment, Evidence, Finding, Verdict, verdict_of
from depone.core.rule import EvidenceFactory, Judgement
from depone.pulls.models.snapshots import PullSnapshot
from depone.scans.rules.worktype import paths_of
from depone.testrun.rules import claims

ID = "pr:check"
_WORST_FIRST = get_args(Verdict)


@dataclass(frozen=True)
class Checked:
    """A check's snapshot, and the parents of the commit that it checked."""

    snapshot: Snapshot
    parents: tuple[str, ...]


def objection(checked: Checked, snapshot: PullSnapshot) -> str | None:
    """Return why a check does not speak for a pull request."""
    subject = checked.snapshot.subject
    pull = snapshot.pull
    if subject.sha is None:
        return "it is of a work tree with uncommitted changes"
    is_test_merge = checked.parents[1:] == (pull.head_sha,)
    if not is_test_merge and subject.sha not in (pull.head_sha, snapshot.asked.queue_commit):
        return f"it is of the commit {subject.sha[:8]}, and the head is {pull.head_sha[:8]}"

    if subject.base_sha == pull.base_sha:
        return None
    if subject.sha != pull.head_sha and subject.base_sha in checked.parents[:1]:
        return None
    if set(paths_of(snapshot.change.files)) <= set(paths_of(checked.snapshot.change.files)):
        return None
    return "it was measured from a base that leaves out a part of the pull request"


def evidence(factory: EvidenceFactory, checked: Checked, problem: str | None) -> Evidence:
    """Return the evidence that says whether the check counts."""
    if problem:
        action = "Run `depone check --head HEAD` on the pull request's present head."
        return factory.evidence(ID, "unverified", f"The check does not count: {problem}.", actions=[action])
    subject = checked.snapshot.subject
    reason = f"The commit {subject.sha or '':.8} was checked against {subject.base_sha or '':.8}."
    return factory.evidence(ID, "verified", reason, source="local_run")


def merged(own: Judgement, check: Assessment) -> Judgement:
    """Return a pull request's judgement with all that the check adds. Of two items with one id, the worse stands."""
    items = list(own.evidence)
    places = {item.id: place for place, item in enumerate(items)}
    # Only the pull request knows which guarded paths have been reviewed, so its word on the scope stands.
    for item in check.evidence:
        if item.id not in places:
            items.append(item)
        elif item.id != "scope:paths" and _severity(item) < _severity(items[places[item.id]]):
            items[places[item.id]] = item

    known = {_identity(finding) for finding in own.findings}
    findings = list(own.findings)
    for finding in check.findings:
        if _identity(finding) not in known and not finding.rule.startswith("scope."):
            findings.append(finding)
    return Judgement(items, findings)


def _severity(item: Evidence) -> int:
    return _WORST_FIRST.index(verdict_of([item], ()))


def _identity(finding: Finding) -> tuple[str, str | None, int | None, str]:
    return finding.rule, finding.path, finding.line, finding.message


def with_approval(local: Snapshot, approver: str | None) -> Snapshot:
    """Return a run's snapshot, in which an approving review is the person's word on the author's claims."""
    if approver is None or local.claims is None:
        return local
    return local.model_copy(update={"claims": local.claims.model_copy(update={"approved_by": approver})})


def in_terms_of_reviews(item: Evidence, approver: str | None) -> Evidence:
    """Return the evidence of the author's claims with a review, and not a terminal, as the way to approve them."""
    if item.id != claims.ID:
        return item
    if item.required:
        action = "Have a person other than the author read the claim, and approve the present head."
        return item.model_copy(update={"recommended_next_actions": (action,)})
    if approver:
        return item.model_copy(update={"limitations": (f"{approver} approved the present head in a review.",)})
    return item
