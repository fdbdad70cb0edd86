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
from depone.pulls.models.snapshots import ReleaseSnapshot
from depone.pulls.rules import alerts, commit
from depone.pulls.rules.merge_blockers import MergeBlockers
from depone.pulls.rules.pull import assess_pull
from depone.scans.rules import governance

READINESS, BLOCKERS, TARGET = "release:readiness", "release:blockers", "release:target"
_CHANGELOG = re.compile(
    r"((docs?|packages/[^/]+)/)?(change[-_]?log|changes|history|news|releases|release[-_]?notes|更新日志)"
    r"([._-][\w.-]{1,12})?(?<!\.py)(?<!\.js)(?<!\.ts)(?<!\.go)(?<!\.rs)(?<!\.sh)|(changelog\.d|\.changeset)/.+",
    re.I,
)
_ROLLBACK = re.compile(r"((docs?|runbooks?|ops)/([^/]+/)?)?(roll[-_]?back|回滚)[\w-]*\.(md|rst|txt|adoc)", re.I)


def is_paperwork(path: str) -> bool:
    return bool(_CHANGELOG.fullmatch(path) or _ROLLBACK.fullmatch(path))


def blocking_labels(policy: Policy) -> list[str]:
    return list({name.casefold(): name for name in ("bug", *policy.labels.release_blocking)}.values())


def evidence_factory_for(snapshot: ReleaseSnapshot, effective: Effective, at: str) -> EvidenceFactory:
    number = snapshot.pull.pull.number if snapshot.pull else None
    subject = Subject(type="release", repo=snapshot.repo, number=number, ref=snapshot.ref, sha=snapshot.sha)
    return EvidenceFactory(subject, at, effective.digest, snapshot.url)


def assess_release(snapshot: ReleaseSnapshot, effective: Effective, at: str, claims: Sequence[Evidence] = ()) -> Packet:
    factory, policy, merge_blockers = evidence_factory_for(snapshot, effective, at), effective.policy, MergeBlockers()
    tested = _of_pull(snapshot, effective, at) if snapshot.pull else _of_commit(factory, snapshot, effective)
    moved = commit.moved(merge_blockers, snapshot, TARGET)
    blockers = _blockers(merge_blockers, snapshot.blockers, policy)
    changelog = next((path for path in snapshot.paperwork.items if _CHANGELOG.fullmatch(path)), None)
    triage = alerts.judge(factory, snapshot.alerts)
    parts = [
        merge_blockers.evidence(factory, TARGET, f"{snapshot.ref} is the commit {snapshot.sha}."),
        *tested.evidence,
        merge_blockers.evidence(factory, BLOCKERS, f"No open issue is labelled {listing(blocking_labels(policy))}."),
        _changelog(factory, changelog, snapshot.paperwork.gap, policy),
        _rollback(factory, snapshot, policy),
    ]
    summed = factory.summing(READINESS, [*parts, *triage.evidence[1:]], "Nothing stands in the way of a release.")
    evidence = [parts[0], summed, *parts[1:], *triage.evidence]
    if moved:
        evidence = [item.model_copy(update={"freshness": "stale"}) for item in evidence]
    facts = Readiness(
        blocking_issues=tuple(issue.number for issue in blockers),
        open_bugs=sum("bug" in map(str.casefold, issue.labels) for issue in blockers),
        changelog=changelog,
        policy=summary.standing(effective),
    )
    findings = [*tested.findings, *triage.findings]
    return packet(factory, evidence, findings, claims, sources=effective.sources, release=facts)


def _of_pull(snapshot: ReleaseSnapshot, effective: Effective, at: str) -> Judgement:
    """The pull request's own assessment, so that the two cannot disagree."""
    assert snapshot.pull
    result = assess_pull(snapshot.pull, effective, at)
    return Judgement(list(result.evidence), list(result.findings))


def _of_commit(factory: EvidenceFactory, snapshot: ReleaseSnapshot, effective: Effective) -> Judgement:
    merge_blockers, governed = MergeBlockers(), governance.judge(factory, effective, ())
    outcome = commit.ci_of(merge_blockers, snapshot, effective.policy)
    return Judgement(
        [outcome.evidence(merge_blockers, factory), *governed.evidence], [*outcome.findings, *governed.findings]
    )


def _blockers(merge_blockers: MergeBlockers, found: Listing[Issue], policy: Policy) -> list[Issue]:
    names = {name.casefold() for name in blocking_labels(policy)}
    issues = [
        issue
        for issue in found.items
        if issue.state == "open" and not issue.is_pull and not names.isdisjoint(map(str.casefold, issue.labels))
    ]
    merge_blockers.unread(BLOCKERS, "issues", "Open issues", found.gap)
    if issues:
        named = listing(f"#{i.number} ({listing(n for n in i.labels if n.casefold() in names)})" for i in issues)
        message = f"{count(len(issues), 'open issue')} with a blocking label: {named}."
        merge_blockers.add("failing", BLOCKERS, message, "Close these issues, or have their labels changed.")
    return issues


def _changelog(factory: EvidenceFactory, path: str | None, gap: Gap | None, policy: Policy) -> Evidence:
    id, required = "release:changelog", policy.release.require_changelog
    if path:
        return factory.evidence(id, "verified", f"{path} is in this commit.", limitations=["Its text was not read."])
    if gap:
        reason = f"The commit's files could not be listed: {gap.detail}."
        return factory.evidence(
            id, "unverified", reason, required=required, completeness="partial", actions=[gap.remedy]
        )
    if required:
        reason = "[release.require_changelog] The policy requires a changelog, and this commit has none."
        return factory.evidence(id, "failed", reason, actions=["Add a changelog, such as CHANGELOG.md."])
    return factory.evidence(id, "not_applicable", "There is no changelog, and the policy asks for none.")


def _rollback(factory: EvidenceFactory, snapshot: ReleaseSnapshot, policy: Policy) -> Evidence:
    id, required, claim = "release:rollback", policy.release.require_rollback_plan, snapshot.rollback
    plan = next((path for path in snapshot.paperwork.items if _ROLLBACK.fullmatch(path)), None)
    remedy = "Commit a plan as ROLLBACK.md, or name a tested one with --rollback and --rollback-tested."
    if claim and (claim.tested or not required):
        reason = f"The caller names {'a tested' if claim.tested else 'an untested'} plan: {claim.reference}"
        action = "Confirm the rollback plan yourself: Depone has only the caller's word for it."
        return factory.evidence(id, "unverified", reason, source="caller_assertion", required=False, actions=[action])
    if plan and not claim:
        untried = "Nothing shows that it was tried."
        return factory.evidence(id, "verified", f"{plan} is in this commit.", limitations=[untried])
    if not required:
        return factory.evidence(id, "not_applicable", "The policy asks for no rollback plan.")
    if not claim and (gap := snapshot.paperwork.gap):
        reason = f"The commit's files could not be listed: {gap.detail}."
        return factory.evidence(id, "unverified", reason, completeness="partial", actions=[gap.remedy])
    lack = "the one named is untested" if claim else "there is none"
    reason = f"[release.require_rollback_plan] The policy requires a rollback plan, and {lack}."
    return factory.evidence(id, "failed", reason, source="repository_policy", actions=[remedy])
