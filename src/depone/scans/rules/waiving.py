"""Applies the base's waivers. One can take the force from a finding, and can never stand in for evidence."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date

from depone.core.change import ChangedFile
from depone.core.evidence import Evidence, Finding, rank
from depone.core.rule import Rule
from depone.guard.paths import Glob
from depone.guard.standing import covers
from depone.policy import waivers as waivers_file
from depone.policy.load import Effective, load
from depone.policy.schema import Policy
from depone.policy.waivers import WAIVERS_PATH, Waiver
from depone.scans.rules.worktype import paths_of
from depone.signing.models import WaiverStanding

CHANGED = Rule(
    "waiver.changed",
    "medium",
    "default",
    "The change edits the waivers, or the base's cannot be read. Only the base's count.",
    "Check that the named approver really approved; `depone waiver list` shows each one's state.",
)
RULES = (CHANGED,)
WAIVED = "Waived by "
# No policy can make these rules waivable.
_NEVER = (
    "policy.*",
    "waiver.*",
    "oracle.patched",
    "change.*",
    "ci.*",
    "evidence.*",
    "tests.not_run",
    "tests.must_pass",
    "tests.intended",
)
_WILDCARD_IN_FIRST_NAME = re.compile(r"[^/]*[*?]")
# The evidence that fails because of a rule's findings, by the start of the rule's id.
_EVIDENCE = {
    "tests.failing": "tests:pass",
    "tests.already_failing": "tests:pass",
    "tests.flaky": "tests:pass",
    "tests.silenced": "tests:integrity",
    "tests.weakened": "tests:integrity",
    "tests.deleted": "tests:integrity",
    "tests.expectation_changed": "tests:integrity",
    "tests.stopped_running": "tests:integrity",
    "tests.not_run": "tests:integrity",
    "tests.failure_hidden": "tests:integrity",
    "security.secret": "security:secrets",
    "workflows.": "security:workflows",
    "scope.": "scope:paths",
    "task.": "task:scope",
    "spec.invalid": "spec:files",
}


def can_be_waived(rule: str) -> bool:
    """Return whether a rule can have a waiver, unless the policy forbids that."""
    return not any(Glob(pattern).matches(rule) for pattern in _NEVER)


def standings(waivers: Sequence[Waiver], policy: Policy, today: str) -> list[WaiverStanding]:
    """Return each waiver with its state on a day, and the reason for that."""
    states = [_state(waiver, policy, today) for waiver in waivers]
    paths_per_rule = Counter[str]()
    for waiver, (state, _) in zip(waivers, states, strict=True):
        if state == "active":
            paths_per_rule[waiver.rule] += len(waiver.paths)
    found = []
    for waiver, (state, why) in zip(waivers, states, strict=True):
        if state == "active" and paths_per_rule[waiver.rule] > policy.waivers.max_per_rule:
            state = "void"
            why = f"together, this rule's waivers name more than {policy.waivers.max_per_rule} paths"
        fields = waiver.model_dump(by_alias=False, exclude={"requested", "revoked_by"})
        found.append(WaiverStanding.model_validate(fields | {"state": state, "why": why}))
    return found


def _state(waiver: Waiver, policy: Policy, today: str) -> tuple[str, str]:
    """Return the state that one waiver has by itself, and why."""
    if waiver.revoked_by:
        return "revoked", f"{waiver.revoked_by} revoked it"
    objection = _objection(waiver, policy, today)
    if objection:
        return "void", objection
    if waiver.expires < today:
        return "expired", f"it ended on {waiver.expires}"
    if not waiver.approver:
        return "requested", "nobody has approved it"
    return "active", ""


def _objection(waiver: Waiver, policy: Policy, today: str) -> str | None:
    """Return the first reason for which a waiver cannot count, or None."""
    for pattern in (*_NEVER, *policy.waivers.never):
        if Glob(pattern).matches(waiver.rule):
            return f"{waiver.rule} can never be waived"
    # Dating the request in the future must not make a waiver last longer.
    first_day = min(date.fromisoformat(waiver.requested), date.fromisoformat(today))
    duration = date.fromisoformat(waiver.expires) - first_day
    if duration.days > policy.waivers.max_days:
        return f"it lasts more than {policy.waivers.max_days} days"
    if any(_WILDCARD_IN_FIRST_NAME.match(path) for path in waiver.paths):
        return "a path has to begin with a name, and not with a wildcard"
    if waiver.approver and waiver.approver.casefold() == waiver.requester.casefold():
        return "its approver is its requester"
    return None


def apply(
    effective: Effective, files: Sequence[ChangedFile], evidence: list[Evidence], findings: list[Finding], now: str
) -> tuple[list[Evidence], list[Finding]]:
    """Return the evidence and the findings as the active waivers leave them. A waived finding stays, as info."""
    paths = paths_of(files)
    waivers, problem = waivers_file.read(effective.waivers)
    notes = []
    if WAIVERS_PATH in paths:
        notes.append(CHANGED.finding("The change edits the waivers; the base's were used.", WAIVERS_PATH))
    if problem:
        notes.append(CHANGED.finding(f"No waiver applies: {problem}.", WAIVERS_PATH))
    today = now[:10]
    active = [waiver for waiver in standings(waivers, effective.policy, today) if waiver.state == "active"]
    # A broken policy may have forbidden these waivers.
    if not active or effective.problems:
        return evidence, findings + notes

    scope_paths = _waivable_scope_paths(effective, paths)
    kept = []
    waived_evidence = set()
    for finding in findings:
        waiver = _waiver_for(finding, active, scope_paths)
        if waiver is None:
            kept.append(finding)
        else:
            kept.append(_waived(finding, waiver))
            waived_evidence.add(_evidence_of(finding))
    # Evidence stays failed while another finding of it stands.
    for finding in kept:
        if rank(finding.severity) >= rank("medium"):
            waived_evidence.discard(_evidence_of(finding))

    new_evidence = []
    for item in evidence:
        if item.id in waived_evidence and item.state == "failed":
            new_evidence.append(_relieved(item))
        else:
            new_evidence.append(item)
    return new_evidence, kept + notes


def not_pushed(branch: str) -> Finding:
    """Return the note that a local branch has waivers which do not count yet."""
    message = f"The waivers on your {branch} count once its remote has them. Push it, or check with `--base {branch}`."
    return CHANGED.finding(message, WAIVERS_PATH, severity="low")


def _waivable_scope_paths(effective: Effective, paths: list[str]) -> list[str]:
    """Return the changed paths that the policy guards, or none if an organisation's policy guards one of them."""
    patterns = _guarded_patterns(effective.policy)
    guarded = [path for path in paths if covers(patterns, path)]
    for floor in effective.floors:
        floor_patterns = _guarded_patterns(load(floor.document).policy)
        if any(covers(floor_patterns, path) for path in guarded):
            return []
    return guarded


def _guarded_patterns(policy: Policy) -> list[str]:
    """Return the patterns of a policy's protected paths and risk rules."""
    patterns = list(policy.protected_paths)
    for rule in policy.risk_rules:
        patterns.extend(rule.paths)
    return patterns


def _waiver_for(finding: Finding, active: list[WaiverStanding], scope_paths: list[str]) -> WaiverStanding | None:
    """Return the first waiver of a finding's rule that covers all the paths which the finding is about."""
    paths = []
    if finding.rule.startswith("scope."):
        # A finding about paths names only its first, so it takes a waiver for all of them.
        paths = scope_paths
    elif finding.path:
        paths = [finding.path]
    if not paths:
        return None
    choices = [paths]
    if _evidence_of(finding) == "tests:integrity" and finding.tests:
        # The finding may point at the settings that switched its tests off. A waiver for the tests' file counts too.
        choices.append([test.partition("::")[0] for test in finding.tests])
    for waiver in active:
        for choice in choices:
            if waiver.rule == finding.rule and all(covers(waiver.paths, path) for path in choice):
                return waiver
    return None


def _waived(finding: Finding, waiver: WaiverStanding) -> Finding:
    message = f"{WAIVED}{waiver.id} until {waiver.expires} (it was {finding.severity}): {finding.message}"
    return finding.model_copy(update={"severity": "info", "message": message})


def _evidence_of(finding: Finding) -> str | None:
    """Return the id of the evidence that fails because of a finding, or None."""
    for prefix, evidence_id in _EVIDENCE.items():
        if finding.rule.startswith(prefix):
            return evidence_id
    return None


def _relieved(item: Evidence) -> Evidence:
    """Return failed evidence as it stands once its findings are waived."""
    reason = f"Waived. {item.reason}"
    if item.completeness == "complete" and item.freshness == "fresh":
        # What failed still asks for a look.
        return item.model_copy(update={"state": "pending", "required": False, "reason": reason})
    # What was only partly seen becomes the missing evidence that it is.
    return item.model_copy(update={"state": "unverified", "required": True, "reason": reason})
