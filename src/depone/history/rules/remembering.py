"""Tells a revision's findings from the last one's."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from depone.core.change import ChangedFile
from depone.core.digest import digest
from depone.core.evidence import Finding, Subject
from depone.history.models.review import Disposed, Noted, Revision

_PLACES = re.compile(r"(?i)\blines? \d[\d, -]*(and \d+)?|(?<=\w):\d+\b")


def key_of(subject: Subject, task: str | None = None) -> str:
    if subject.number:
        return f"{subject.repo}#{subject.number}"
    return task or subject.ref or "detached"


def observed(findings: Sequence[Finding], files: Sequence[ChangedFile], before: Revision | None) -> tuple[Noted, ...]:
    """A finding that is gone stays, as not observed: silence resolves nothing."""
    wanted = {finding.path for finding in findings}
    lines = {file.path: dict(file.added_lines()) for file in files if file.path in wanted}
    known, seen, now = {one.id: one for one in before.findings} if before else {}, Counter[str](), []
    for finding in findings:
        text = " ".join(lines.get(finding.path or "", {}).get(finding.line or 0, "").split())
        anchor = _short([finding.rule, finding.path, sorted(finding.tests)[:1] or text])
        seen[anchor] += 1
        id = anchor if seen[anchor] == 1 else f"{anchor}-{seen[anchor]}"
        evidence = _short([text, finding.severity, _PLACES.sub("", finding.message), finding.before, finding.after])
        old = known.pop(id, None)
        told = "new" if old is None else "repeated" if old.evidence == evidence else "changed"
        now.append(Noted.model_validate({"id": id, "evidence": evidence, "observation": told, "finding": finding}))
    gone = [one.model_copy(update={"observation": "not_observed"}) for one in known.values()]
    return (*now, *gone[:200])


def disposed(revision: Revision, rulings: Iterable[Disposed]) -> Revision:
    """A disposition holds only for the very evidence that the person saw."""
    last = {(one.finding, one.evidence): one.disposition for one in rulings}
    findings = (
        one.model_copy(update={"disposition": last.get((one.id, one.evidence), "open")}) for one in revision.findings
    )
    return revision.model_copy(update={"findings": tuple(findings)})


def _short(parts: object) -> str:
    return digest(ascii(parts))[:8]
