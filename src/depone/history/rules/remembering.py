"""Makes the revisions of a review record, in which each finding is new, repeated, changed, gone or back."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from depone.check.models.snapshot import Snapshot
from depone.core.change import ChangedFile
from depone.core.digest import digest
from depone.core.evidence import Assessment, Finding, Subject
from depone.history.models.review import Disposed, Disposition, Noted, Observation, Revision
from depone.policy import layers
from depone.policy.models import Overrides
from depone.policy.schema import Policy
from depone.pulls.models.snapshots import PullSnapshot

_MOST_GONE_FINDINGS = 200
# Such as "lines 3 and 5", or the end of "cart.py:12".
_LINE_NUMBERS = re.compile(r"(?i)\blines? \d[\d, -]*(and \d+)?|(?<=\w):\d+\b")


def key_of(subject: Subject, task: str | None = None) -> str:
    """Return the key of a change's review record: its pull request, or else its task, or else its branch."""
    if subject.number:
        return f"{subject.repo}#{subject.number}"
    if task:
        return task
    return subject.ref or "detached"


def next_revision(
    last: Revision | None, result: Assessment, snapshot: Snapshot | PullSnapshot, policy: Policy, seconds: float | None
) -> Revision:
    """Return the revision that a result adds to a record, after its `last` one."""
    files = snapshot.change.files
    number = last.number + 1 if last else 1
    overrides = snapshot.overrides if isinstance(snapshot, Snapshot) else Overrides()
    if seconds is not None:
        seconds = round(seconds, 2)
    return Revision(
        number=number,
        at=result.collected_at,
        subject=result.subject,
        verdict=result.verdict,
        coverage=_coverage(result),
        content_digest=result.content_digest,
        # An empty change is recorded only to show that the earlier findings are gone.
        findings=observed(result.findings if files else (), files, last),
        profile=layers.profile_of((file.path for file in files), policy, overrides),
        seconds=seconds,
    )


def _coverage(result: Assessment) -> Literal["complete", "limited"]:
    for item in result.evidence:
        if item.completeness != "complete" or item.state == "unverified":
            return "limited"
    return "complete"


def observed(findings: Sequence[Finding], files: Sequence[ChangedFile], before: Revision | None) -> tuple[Noted, ...]:
    """Return the findings, each with how it compares with the revision before.

    A finding that is gone stays, as not observed, since silence resolves nothing.
    """
    paths = {finding.path for finding in findings}
    added_lines = {file.path: dict(file.added_lines()) for file in files if file.path in paths}
    earlier = {}
    if before:
        earlier = {noted.id: noted for noted in before.findings}
    times_seen = Counter[str]()
    present = []
    for finding in findings:
        line_text = _line_text(finding, added_lines)
        id = _id_of(finding, line_text)
        times_seen[id] += 1
        if times_seen[id] > 1:
            id = f"{id}-{times_seen[id]}"
        evidence = _evidence_of(finding, line_text)
        last_seen = earlier.pop(id, None)
        observation = _observation(last_seen, evidence)
        returns = last_seen.returns if last_seen else 0
        if observation == "returned":
            returns += 1
        present.append(Noted(id=id, evidence=evidence, observation=observation, finding=finding, returns=returns))
    gone = [noted.model_copy(update={"observation": "not_observed"}) for noted in earlier.values()]
    return tuple(present + gone[:_MOST_GONE_FINDINGS])


def _line_text(finding: Finding, added_lines: dict[str, dict[int, str]]) -> str:
    """Return the added line that a finding points at, without its spacing, or nothing."""
    lines = added_lines.get(finding.path or "", {})
    text = lines.get(finding.line or 0, "")
    return " ".join(text.split())


def _id_of(finding: Finding, line_text: str) -> str:
    """Return an id that survives moved lines. It goes by the finding's first test, or else by its line's text."""
    if finding.tests:
        first_test = min(finding.tests)
        return _short_digest([finding.rule, finding.path, [first_test]])
    return _short_digest([finding.rule, finding.path, line_text])


def _evidence_of(finding: Finding, line_text: str) -> str:
    """Return a digest of what a finding rests on, which line numbers are no part of."""
    message = _LINE_NUMBERS.sub("", finding.message)
    return _short_digest([line_text, finding.severity, message, finding.before, finding.after])


def _observation(earlier: Noted | None, evidence: str) -> Observation:
    if earlier is None:
        return "new"
    if earlier.observation == "not_observed":
        return "returned"
    if earlier.evidence == evidence:
        return "repeated"
    return "changed"


def disposed(revision: Revision, rulings: Iterable[Disposed]) -> Revision:
    """Return a revision with each finding's last disposition, which holds only for the evidence that a person saw."""
    last_rulings = {(ruling.finding, ruling.evidence): ruling for ruling in rulings}
    findings = []
    for noted in revision.findings:
        disposition = _disposition(noted, last_rulings.get((noted.id, noted.evidence)))
        findings.append(noted.model_copy(update={"disposition": disposition}))
    return revision.model_copy(update={"findings": tuple(findings)})


def _disposition(noted: Noted, ruling: Disposed | None) -> Disposition:
    if ruling is None:
        return "open"
    if ruling.disposition == "resolved" and noted.returns > ruling.returns:
        # A person saw it mended, and it has come back since.
        return "open"
    return ruling.disposition


def _short_digest(parts: list[object]) -> str:
    # The ledger stores these digests, so the parts and the way that they are spelt must not change.
    return digest(ascii(parts))[:8]
