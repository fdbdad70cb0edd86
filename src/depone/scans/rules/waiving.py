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
from depone.policy import waivers as file
from depone.policy.load import Effective, load
from depone.policy.schema import Policy
from depone.policy.waivers import WAIVERS_PATH, Waiver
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
_NEVER: tuple[str, ...] = ("policy.*", "waiver.*", "oracle.patched", "change.*", "ci.*", "evidence.*", "tests.not_run")
_NEVER += ("tests.must_pass", "tests.intended")
# The evidence that fails because of a rule's findings, by the start of the rule's id.
_EVIDENCE = {
    **dict.fromkeys(("tests.failing", "tests.already_failing", "tests.flaky"), "tests:pass"),
    **dict.fromkeys(
        ("tests.silenced", "tests.weakened", "tests.deleted", "tests.expectation_changed"), "tests:integrity"
    ),
    **dict.fromkeys(("tests.stopped_running", "tests.not_run", "tests.failure_hidden"), "tests:integrity"),
    "security.secret": "security:secrets",
    "workflows.": "security:workflows",
    "scope.": "scope:paths",
    "task.": "task:scope",
    "spec.invalid": "spec:files",
}


def standings(waivers: Sequence[Waiver], policy: Policy, today: str) -> list[WaiverStanding]:
    drafts = [(waiver, *_state(waiver, policy, today)) for waiver in waivers]
    per_rule = Counter[str]()
    for waiver, state, _ in drafts:
        per_rule[waiver.rule] += len(waiver.paths) * (state == "active")
    found = []
    for waiver, state, why in drafts:
        if state == "active" and per_rule[waiver.rule] > policy.waivers.max_per_rule:
            state, why = "void", f"together, this rule's waivers name more than {policy.waivers.max_per_rule} paths"
        fields = waiver.model_dump(by_alias=False, exclude={"requested", "revoked_by"})
        found.append(WaiverStanding.model_validate(fields | {"state": state, "why": why}))
    return found


def _state(waiver: Waiver, policy: Policy, today: str) -> tuple[str, str]:
    days = (
        date.fromisoformat(waiver.expires) - min(date.fromisoformat(waiver.requested), date.fromisoformat(today))
    ).days
    objections = {
        f"{waiver.rule} can never be waived": any(
            Glob(rule).matches(waiver.rule) for rule in (*_NEVER, *policy.waivers.never)
        ),
        f"it lasts more than {policy.waivers.max_days} days": days > policy.waivers.max_days,
        "a path has to begin with a name, and not with a wildcard": any(
            re.match(r"[^/]*[*?]", path) for path in waiver.paths
        ),
        "its approver is its requester": (waiver.approver or "").casefold() == waiver.requester.casefold(),
    }
    if waiver.revoked_by:
        return "revoked", f"{waiver.revoked_by} revoked it"
    if why := next((words for words, holds in objections.items() if holds), None):
        return "void", why
    if waiver.expires < today:
        return "expired", f"it ended on {waiver.expires}"
    return ("active", "") if waiver.approver else ("requested", "nobody has approved it")


def apply(
    effective: Effective, files: Sequence[ChangedFile], evidence: list[Evidence], findings: list[Finding], now: str
) -> tuple[list[Evidence], list[Finding]]:
    paths = [path for changed in files for path in changed.paths]
    waivers, problem = file.read(effective.waivers)
    notes = [CHANGED.finding("The change edits the waivers; the base's were used.", WAIVERS_PATH)] * (
        WAIVERS_PATH in paths
    )
    notes += [CHANGED.finding(f"No waiver applies: {problem}.", WAIVERS_PATH)] * bool(problem)
    active = [one for one in standings(waivers, effective.policy, now[:10]) if one.state == "active"]
    if not active or effective.problems:
        return evidence, [*findings, *notes]
    floor = [pattern for one in effective.floors for pattern in _guarded(load(one.document).policy)]
    watched = [path for path in paths if covers(_guarded(effective.policy), path)]
    kept, lifted = [], set()
    for finding in findings:
        # A finding about paths names only its first, so it takes a waiver for all of them.
        about = watched if finding.rule.startswith("scope.") else [finding.path]
        fits = (
            one
            for one in active
            if one.rule == finding.rule and about and all(p and covers(one.paths, p) for p in about)
        )
        waiver = next(fits, None)
        if waiver and not (finding.rule.startswith("scope.") and any(covers(floor, path) for path in watched)):
            told = f"{WAIVED}{waiver.id} until {waiver.expires} (it was {finding.severity}): {finding.message}"
            lifted.add(_evidence_of(finding))
            finding = finding.model_copy(update={"severity": "info", "message": told})
        kept.append(finding)
    lifted -= {_evidence_of(finding) for finding in kept if rank(finding.severity) >= rank("medium")}
    return [_relieved(item) if item.id in lifted else item for item in evidence], [*kept, *notes]


def _guarded(policy: Policy) -> list[str]:
    return [*policy.protected_paths, *(path for rule in policy.risk_rules for path in rule.paths)]


def _evidence_of(finding: Finding) -> str | None:
    return next((id for prefix, id in _EVIDENCE.items() if finding.rule.startswith(prefix)), None)


def _relieved(item: Evidence) -> Evidence:
    """What failed still asks for a look. What was only partly seen becomes the missing evidence that it is."""
    if item.state != "failed":
        return item
    whole = item.completeness == "complete" and item.freshness == "fresh"
    update = {"state": "pending" if whole else "unverified", "required": not whole, "reason": f"Waived. {item.reason}"}
    return item.model_copy(update=update)
