"""The summary of a pull request. What it says was verified comes from the assessment, never from the description."""

from collections import defaultdict

from depone.core.text import count, listing
from depone.core.untrusted import guarded
from depone.planning.models.handoff import PullSummary
from depone.pulls.models.gate import PullAssessment
from depone.pulls.models.snapshots import PullSnapshot
from depone.pulls.rules.merge_blockers import CI, FILES, REVIEW


def summarise(snapshot: PullSnapshot, result: PullAssessment) -> PullSummary:
    """Return what a pull request changes, what was verified, and what is risky in it."""
    pull = snapshot.pull
    evidence_by_id = {item.id: item for item in result.evidence}
    verification = [f"{count(result.tests.written, 'test')} added or edited, {result.tests.removed} removed."]
    for item in (evidence_by_id[CI], evidence_by_id[REVIEW]):
        verification.append(f"{item.state}: {item.reason}")
    summary = PullSummary(
        pull_number=pull.number,
        title=pull.title,
        author=pull.author,
        is_draft=pull.draft,
        base_ref=pull.base_ref,
        head_ref=pull.head_ref,
        commits=pull.commits,
        total_additions=pull.additions,
        total_deletions=pull.deletions,
        total_files=pull.changed_files,
        work_type=result.classification.work_type,
        verdict=result.verdict,
        changes=_changes(snapshot),
        has_tests=result.tests.coverage == "adequate",
        docs_only=_is_docs_only(snapshot),
        files_truncated=snapshot.files_gap is not None,
        verification=tuple(verification),
        risks=_risks(result),
        labels=pull.labels,
        evidence=evidence_by_id[FILES].model_copy(update={"id": "pr:summary", "kind": "pull_request_summary"}),
    )
    return guarded(summary, {"description": pull.body})


def _changes(snapshot: PullSnapshot) -> tuple[str, ...]:
    """Return a line for each role of the changed files, such as `test, 1 file: test_cart.py (added)`."""
    names_by_role = defaultdict(list)
    for file in snapshot.change.files:
        name = file.path
        if file.status != "modified":
            name += f" ({file.status})"
        names_by_role[file.role].append(name)
    lines = []
    for role, names in names_by_role.items():
        lines.append(f"{role}, {count(len(names), 'file')}: {listing(names, 10)}")
    return tuple(lines)


def _is_docs_only(snapshot: PullSnapshot) -> bool:
    """Return whether all the changed files are known, and all of them are documentation."""
    if snapshot.files_gap:
        return False
    roles: set[str] = set()
    for file in snapshot.change.files:
        roles.update(file.roles)
    return roles == {"docs"}


def _risks(result: PullAssessment) -> tuple[str, ...]:
    """Return why the work is of high risk, if it is, then what blocks its merge, then the findings that matter."""
    risks: list[str] = []
    if result.classification.risk in ("high", "critical"):
        risks.extend(result.classification.risk_reasons)
    for blocker in result.gate.blockers[:10]:
        risks.append(blocker.message)
    for finding in result.findings[:20]:
        if finding.blocks or finding.severity == "medium":
            risks.append(f"{finding.path or finding.rule}: {finding.message}")
    return tuple(risks)
