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
from depone.policy.schema import Policy, RiskRule
from depone.scans.rules.worktype import matching_risks, paths_of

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
    """Judge the paths that a change touches.

    `reviewed` is None where no review can be seen, and else holds the risk rules whose reviewers approved.
    """
    paths = paths_of(files)
    findings = list(_protected_findings(paths, policy))
    for rule, covered in matching_risks(policy, files, work_types):
        findings.append(_risk_finding(rule, covered, policy, reviewed))
    for path in paths:
        if path in LOCATIONS:
            findings.append(OWNERS_CHANGED.finding("The change edits who owns the code.", path))
    unread = []
    if codeowners is not None:
        findings.extend(_owner_findings(paths, codeowners))
        if codeowners.unread:
            unread.append(f"{codeowners.path}: {codeowners.unread}.")

    notable = [finding for finding in findings if finding.severity not in ("info", "low")]
    if notable:
        reason = f"{count(len(notable), 'rule')} about paths asked for review."
    else:
        reason = "No protected or risky path."
    evidence = factory.from_findings("scope:paths", findings, reason, unread=unread, source="repository_policy")
    return Judgement([evidence], findings)


def _protected_findings(paths: list[str], policy: Policy) -> Iterator[Finding]:
    """Yield a finding for each pattern that is the first to protect some of the paths."""
    globs = Globs(policy.protected_paths)
    by_pattern = defaultdict(list)
    for path in paths:
        pattern = globs.first(path)
        if pattern:
            by_pattern[pattern].append(path)
    for pattern, matched in by_pattern.items():
        yield PROTECTED.finding(f"Protected by '{pattern}': {listing(matched)}", matched[0])


def _risk_finding(rule: RiskRule, paths: list[str], policy: Policy, reviewed: Collection[str] | None) -> Finding:
    """Return the finding of a risk rule that covers some paths, which names the reviewers that the rule calls for."""
    reviewers = []
    for reviewer_rule in policy.review.required_reviewers:
        if rule.id in reviewer_rule.risk_rule_ids:
            reviewers.extend(reviewer_rule.reviewers)
    message = f"[{rule.id}] {rule.level} risk ({', '.join(rule.domains)}): {listing(paths)}"
    if reviewers:
        message += f". Reviewers: {listing(reviewers)}"
    return RISK.finding(message, paths[0], severity=_risk_severity(rule, reviewed))


def _risk_severity(rule: RiskRule, reviewed: Collection[str] | None) -> Severity:
    """Return the rule's level, or less on a pull request."""
    if reviewed is None:
        return rule.level
    if rule.id in reviewed:
        return "info"
    # The gate waits for the review, so the finding need not block.
    if rank(rule.level) > rank("medium"):
        return "medium"
    return rule.level


def _owner_findings(paths: list[str], document: Document) -> Iterator[Finding]:
    """Yield a finding for each line of CODEOWNERS that is skipped, and for each group of owners of the paths."""
    codeowners = Codeowners(document.text)
    for line, why in codeowners.invalid:
        yield OWNERS_INVALID.finding(f"This line is skipped: {why}.", document.path, line)
    by_owners = defaultdict(list)
    for path in paths:
        owners = codeowners.owners(path)
        if owners:
            by_owners[owners].append(path)
    for owners, matched in by_owners.items():
        yield OWNERS.finding(f"Owned by {' or '.join(owners)}: {listing(matched, 10)}", matched[0])
