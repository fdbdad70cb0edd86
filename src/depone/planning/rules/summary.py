"""The summary of a pull request. What it says was verified comes from the assessment, never from the description."""

from collections import defaultdict

from depone.core.text import count, listing
from depone.core.untrusted import guarded
from depone.planning.models.handoff import PullSummary
from depone.pulls.models.gate import PullAssessment
from depone.pulls.models.snapshots import PullSnapshot
from depone.pulls.rules.merge_blockers import CI, FILES, REVIEW


def summarise(snapshot: PullSnapshot, result: PullAssessment) -> PullSummary:
    pull, groups = snapshot.pull, defaultdict(list)
    for file in snapshot.change.files:
        groups[file.role].append(file.path + f" ({file.status})" * (file.status != "modified"))
    by_id = {item.id: item for item in result.evidence}
    risky = result.classification.risk in ("high", "critical")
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
        changes=tuple(f"{role}, {count(len(paths), 'file')}: {listing(paths, 10)}" for role, paths in groups.items()),
        has_tests=result.tests.coverage == "adequate",
        docs_only=not snapshot.files_gap
        and {role for file in snapshot.change.files for role in file.roles} == {"docs"},
        files_truncated=snapshot.files_gap is not None,
        verification=(
            f"{count(result.tests.written, 'test')} added or edited, {result.tests.removed} removed.",
            *(f"{by_id[id].state}: {by_id[id].reason}" for id in (CI, REVIEW)),
        ),
        risks=(
            *(result.classification.risk_reasons if risky else ()),
            *(obstacle.message for obstacle in result.gate.blockers[:10]),
            *(f"{f.path or f.rule}: {f.message}" for f in result.findings[:20] if f.blocks or f.severity == "medium"),
        ),
        labels=pull.labels,
        evidence=by_id[FILES].model_copy(update={"id": "pr:summary", "kind": "pull_request_summary"}),
    )
    return guarded(summary, {"description": pull.body})
