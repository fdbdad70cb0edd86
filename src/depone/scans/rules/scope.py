"""`scope:paths`: protected paths, risk rules and CODEOWNERS, on both ends of a rename."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from depone.core.change import ChangedFile, Document
from depone.core.choices import WorkType
from depone.core.evidence import Finding, Severity, rank
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.text import count, listing
from depone.guard.paths import Globs
from depone.policy.codeowners import LOCATIONS, Codeowners
from depone.policy.schema import Policy
from depone.scans.rules.worktype import matching_risks

PROTECTED = Rule(
    "scope.protected_path",
    "medium",
    "policy",
    "The change touches a path that the policy protects.",
    "Have a person who knows these files review them.",
)
RISK = Rule(
    "scope.risk_rule",
    "high",
    "policy",
    "A risk rule of the policy covers the change. The severity is the rule's level. On a pull request the gate asks "
    "for the review instead, so it is at most medium, and info once the rule's reviewers have approved.",
    "Get the review that this risk calls for, or leave these files out of the change.",
)
OWNERS = Rule("scope.code_owners", "info", "platform", "Changed files have code owners.", "Ask them for a review.")
OWNERS_CHANGED = Rule(
    "scope.codeowners_changed",
    "medium",
    "default",
    "The change edits CODEOWNERS. The base's version was used.",
    "Check that no path loses the owners that it should have.",
)
OWNERS_INVALID = Rule(
    "scope.codeowners_invalid", "low", "platform", "GitHub skips a line of CODEOWNERS.", "Correct or remove the line."
)
RULES = (PROTECTED, RISK, OWNERS, OWNERS_CHANGED, OWNERS_INVALID)


def judge(
    factory: EvidenceFactory,
    files: Sequence[ChangedFile],
    policy: Policy,
    codeowners: Document | None,
    work_types: Collection[WorkType],
    reviewed: Collection[str] | None,
) -> Judgement:
    """`reviewed` is None where no review can be seen, and else holds the risk rules whose reviewers approved."""
    paths = [path for file in files for path in file.paths]
    findings = [*_protected(paths, policy), *_risky(files, policy, work_types, reviewed), *_owned(paths, codeowners)]
    notable = sum(finding.severity not in ("info", "low") for finding in findings)
    reason = f"{count(notable, 'rule')} about paths asked for review." if notable else "No protected or risky path."
    unread = [f"{codeowners.path}: {codeowners.unread}."] if codeowners and codeowners.unread else []
    return Judgement(
        [factory.from_findings("scope:paths", findings, reason, unread=unread, source="repository_policy")], findings
    )


def _protected(paths: list[str], policy: Policy) -> Iterator[Finding]:
    globs, hits = Globs(policy.protected_paths), defaultdict(list)
    for path in paths:
        if pattern := globs.first(path):
            hits[pattern].append(path)
    for pattern, matched in hits.items():
        yield PROTECTED.finding(f"Protected by '{pattern}': {listing(matched)}", matched[0])


def _risky(
    files: Sequence[ChangedFile], policy: Policy, work_types: Collection[WorkType], reviewed: Collection[str] | None
) -> Iterator[Finding]:
    for rule, paths in matching_risks(policy, files, work_types):
        level: Severity = rule.level
        if reviewed is not None:  # The gate waits for the review, so the finding need not block.
            level = "info" if rule.id in reviewed else min(level, "medium", key=rank)
        reviewers = [
            name for r in policy.review.required_reviewers if rule.id in r.risk_rule_ids for name in r.reviewers
        ]
        message = f"[{rule.id}] {rule.level} risk ({', '.join(rule.domains)}): {listing(paths)}"
        yield RISK.finding(
            message + (f". Reviewers: {listing(reviewers)}" if reviewers else ""), paths[0], severity=level
        )


def _owned(paths: list[str], document: Document | None) -> Iterator[Finding]:
    yield from (
        OWNERS_CHANGED.finding("The change edits who owns the code.", path) for path in paths if path in LOCATIONS
    )
    if document is None:
        return
    codeowners, owned = Codeowners(document.text), defaultdict(list)
    for line, why in codeowners.invalid:
        yield OWNERS_INVALID.finding(f"This line is skipped: {why}.", document.path, line)
    for path in paths:
        if owners := codeowners.owners(path):
            owned[owners].append(path)
    for owners, matched in owned.items():
        yield OWNERS.finding(f"Owned by {' or '.join(owners)}: {listing(matched, 10)}", matched[0])
