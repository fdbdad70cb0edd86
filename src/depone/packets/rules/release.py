"""Is one exact commit ready to be released?"""

import re
from collections.abc import Sequence

from depone.core.evidence import Evidence, Subject
from depone.core.gap import Gap
from depone.core.rule import EvidenceFactory, Judgement
from depone.core.text import count, listing
from depone.github.models import Issue, Listing
from depone.packets.models.packet import Packet, Readiness
from depone.packets.rules.packet import packet
from depone.policy import summary
from depone.policy.load import Effective
from depone.policy.schema import Policy
from depone.pulls.models.snapshots import ReleaseSnapshot, Rollback
from depone.pulls.rules import alerts, commit
from depone.pulls.rules.merge_blockers import MergeBlockers
from depone.pulls.rules.pull import assess_pull
from depone.scans.rules import governance

# The ids of a release's own evidence.
READINESS = "release:readiness"
BLOCKERS = "release:blockers"
TARGET = "release:target"
_CHANGELOG_ID = "release:changelog"
_ROLLBACK_ID = "release:rollback"

# A changelog, though not a source file such as `history.py`, or a fragment in a changelog tool's folder.
_CHANGELOG = re.compile(
    r"((docs?|packages/[^/]+)/)?(change[-_]?log|changes|history|news|releases|release[-_]?notes|更新日志)"
    r"([._-][\w.-]{1,12})?(?<!\.py)(?<!\.js)(?<!\.ts)(?<!\.go)(?<!\.rs)(?<!\.sh)|(changelog\.d|\.changeset)/.+",
    re.I,
)
_ROLLBACK = re.compile(r"((docs?|runbooks?|ops)/([^/]+/)?)?(roll[-_]?back|回滚)[\w-]*\.(md|rst|txt|adoc)", re.I)


def is_paperwork(path: str) -> bool:
    """Return whether a path is that of a changelog or a rollback plan."""
    return bool(_CHANGELOG.fullmatch(path) or _ROLLBACK.fullmatch(path))


def blocking_labels(policy: Policy) -> list[str]:
    """Return the labels with which an open issue blocks a release. Letter case does not tell two labels apart."""
    by_folded_name = {"bug": "bug"}
    for name in policy.labels.release_blocking:
        by_folded_name[name.casefold()] = name
    return list(by_folded_name.values())


def evidence_factory_for(snapshot: ReleaseSnapshot, effective: Effective, at: str) -> EvidenceFactory:
    number = snapshot.pull.pull.number if snapshot.pull else None
    subject = Subject(type="release", repo=snapshot.repo, number=number, ref=snapshot.ref, sha=snapshot.sha)
    return EvidenceFactory(subject, at, effective.digest, snapshot.url)


def assess_release(snapshot: ReleaseSnapshot, effective: Effective, at: str, claims: Sequence[Evidence] = ()) -> Packet:
    """Return the packet that says whether a commit is ready to be released."""
    factory = evidence_factory_for(snapshot, effective, at)
    policy = effective.policy
    tested = _judge_code(factory, snapshot, effective)
    triage = alerts.judge(factory, snapshot.alerts)
    changelog = _first_match(_CHANGELOG, snapshot.paperwork.items)

    merge_blockers = MergeBlockers()
    ref_moved = commit.moved(merge_blockers, snapshot, TARGET)
    blocking_issues = _add_blocking_issues(merge_blockers, snapshot.blockers, policy)
    target = merge_blockers.evidence(factory, TARGET, f"{snapshot.ref} is the commit {snapshot.sha}.")
    conditions = [
        *tested.evidence,
        merge_blockers.evidence(factory, BLOCKERS, f"No open issue is labelled {listing(blocking_labels(policy))}."),
        _changelog_evidence(factory, changelog, snapshot.paperwork.gap, policy),
        _rollback_evidence(factory, snapshot, policy),
    ]
    # The triage's first item only sums up its others.
    summed = [target, *conditions, *triage.evidence[1:]]
    readiness = factory.summing(READINESS, summed, "Nothing stands in the way of a release.")
    evidence = [target, readiness, *conditions, *triage.evidence]
    if ref_moved:
        evidence = [item.model_copy(update={"freshness": "stale"}) for item in evidence]

    bugs = [issue for issue in blocking_issues if _labels_among(issue, {"bug"})]
    facts = Readiness(
        blocking_issues=tuple(issue.number for issue in blocking_issues),
        open_bugs=len(bugs),
        changelog=changelog,
        policy=summary.standing(effective),
    )
    findings = tested.findings + triage.findings
    return packet(factory, evidence, findings, claims, sources=effective.sources, release=facts)


def _judge_code(factory: EvidenceFactory, snapshot: ReleaseSnapshot, effective: Effective) -> Judgement:
    """Return the judgement of the pull request that is to be released, or else of the commit's checks and policy."""
    if snapshot.pull:
        # This is the pull request's own assessment, so that the two cannot disagree.
        assessment = assess_pull(snapshot.pull, effective, factory.at)
        return Judgement(list(assessment.evidence), list(assessment.findings))
    merge_blockers = MergeBlockers()
    ci = commit.ci_of(merge_blockers, snapshot, effective.policy)
    judgement = Judgement([ci.evidence(merge_blockers, factory)], list(ci.findings))
    judgement.extend(governance.judge(factory, effective, ()))
    return judgement


def _first_match(pattern: re.Pattern[str], paths: Sequence[str]) -> str | None:
    for path in paths:
        if pattern.fullmatch(path):
            return path
    return None


def _labels_among(issue: Issue, folded_names: set[str]) -> list[str]:
    return [label for label in issue.labels if label.casefold() in folded_names]


def _add_blocking_issues(merge_blockers: MergeBlockers, candidates: Listing[Issue], policy: Policy) -> list[Issue]:
    """Add the open issues that have a blocking label to `merge_blockers`, and return them."""
    merge_blockers.unread(BLOCKERS, "issues", "Open issues", candidates.gap)
    folded_names = {name.casefold() for name in blocking_labels(policy)}
    issues = []
    descriptions = []
    for issue in candidates.items:
        # GitHub lists pull requests among the issues.
        if issue.state != "open" or issue.is_pull:
            continue
        labels = _labels_among(issue, folded_names)
        if labels:
            issues.append(issue)
            descriptions.append(f"#{issue.number} ({listing(labels)})")
    if issues:
        message = f"{count(len(issues), 'open issue')} with a blocking label: {listing(descriptions)}."
        merge_blockers.add("failing", BLOCKERS, message, "Close these issues, or have their labels changed.")
    return issues


def _changelog_evidence(factory: EvidenceFactory, path: str | None, gap: Gap | None, policy: Policy) -> Evidence:
    """Return the evidence of a changelog. `path` is the one that was found, and `gap` is why one could be missed."""
    required = policy.release.require_changelog
    if path:
        reason = f"{path} is in this commit."
        return factory.evidence(_CHANGELOG_ID, "verified", reason, limitations=["Its text was not read."])
    if gap:
        return _files_unlisted(factory, _CHANGELOG_ID, gap, required=required)
    if required:
        reason = "[release.require_changelog] The policy requires a changelog, and this commit has none."
        return factory.evidence(_CHANGELOG_ID, "failed", reason, actions=["Add a changelog, such as CHANGELOG.md."])
    return factory.evidence(_CHANGELOG_ID, "not_applicable", "There is no changelog, and the policy asks for none.")


def _rollback_evidence(factory: EvidenceFactory, snapshot: ReleaseSnapshot, policy: Policy) -> Evidence:
    """Return the evidence of a rollback plan. One that the caller names takes the place of one in the commit."""
    required = policy.release.require_rollback_plan
    if snapshot.rollback:
        return _named_plan_evidence(factory, snapshot.rollback, required)
    path = _first_match(_ROLLBACK, snapshot.paperwork.items)
    if path:
        reason = f"{path} is in this commit."
        return factory.evidence(_ROLLBACK_ID, "verified", reason, limitations=["Nothing shows that it was tried."])
    if not required:
        return factory.evidence(_ROLLBACK_ID, "not_applicable", "The policy asks for no rollback plan.")
    if snapshot.paperwork.gap:
        return _files_unlisted(factory, _ROLLBACK_ID, snapshot.paperwork.gap, required=True)
    return _required_plan_lacking(factory, "there is none")


def _named_plan_evidence(factory: EvidenceFactory, plan: Rollback, required: bool) -> Evidence:
    """Return the evidence of a rollback plan that the caller names, which is never verified."""
    if required and not plan.tested:
        return _required_plan_lacking(factory, "the one named is untested")
    quality = "a tested" if plan.tested else "an untested"
    return factory.evidence(
        _ROLLBACK_ID,
        "unverified",
        f"The caller names {quality} plan: {plan.reference}",
        source="caller_assertion",
        required=False,
        actions=["Confirm the rollback plan yourself: Depone has only the caller's word for it."],
    )


def _required_plan_lacking(factory: EvidenceFactory, lack: str) -> Evidence:
    reason = f"[release.require_rollback_plan] The policy requires a rollback plan, and {lack}."
    remedy = "Commit a plan as ROLLBACK.md, or name a tested one with --rollback and --rollback-tested."
    return factory.evidence(_ROLLBACK_ID, "failed", reason, source="repository_policy", actions=[remedy])


def _files_unlisted(factory: EvidenceFactory, id: str, gap: Gap, *, required: bool) -> Evidence:
    reason = f"The commit's files could not be listed: {gap.detail}."
    return factory.evidence(id, "unverified", reason, required=required, completeness="partial", actions=[gap.remedy])
