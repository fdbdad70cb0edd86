"""`policy:repository`: was the base's policy readable, and does the change edit it?"""

from collections.abc import Sequence

from depone.core.change import ChangedFile, Document
from depone.core.evidence import Evidence, Finding
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.policy.load import Effective, load
from depone.policy.models import PolicyProblem
from depone.policy.schema import POLICY_PATH

INVALID = Rule(
    "policy.invalid",
    "medium",
    "default",
    "The policy cannot be read, on the base or as the change leaves it. The verdict is at best needs_evidence.",
    "Correct the policy; `depone policy validate` checks it.",
)
CHANGED = Rule(
    "policy.changed",
    "medium",
    "default",
    "The change edits the policy. It is judged under the base's.",
    "Read the edit: it will govern every later change.",
)
OVERRULED = Rule(
    "policy.overruled",
    "low",
    "policy",
    "The repository's policy asks for less than the organisation's, which stands.",
    "Remove the weaker line.",
)
RULES = (INVALID, CHANGED, OVERRULED)

ID = "policy:repository"


def judge(factory: EvidenceFactory, effective: Effective, files: Sequence[ChangedFile]) -> Judgement:
    """Judge the base's policy, and the one that the change would put in its place."""
    problems = [("The base's policy", problem) for problem in effective.problems]
    findings = [OVERRULED.finding(f"{conflict}.", effective.path) for conflict in effective.conflicts]
    for file in files:
        if POLICY_PATH not in file.paths:
            continue
        findings.append(_changed_finding(file))
        for problem in _problems_of_new_policy(file):
            problems.append(("The change's policy", problem))
    for whose, problem in problems:
        findings.append(INVALID.finding(f"{whose}: {problem.message}", problem.path, problem.line))
    if not problems:
        return Judgement([_evidence_of_valid_policy(factory, effective)], findings)
    whose, problem = problems[0]
    reason = f"{whose} does not apply: {problem}"
    evidence = factory.evidence(ID, "unverified", reason, source="repository_policy", actions=[INVALID.remedy])
    return Judgement([evidence], findings)


def _changed_finding(file: ChangedFile) -> Finding:
    verb = "adds" if file.status == "added" else "edits or removes"
    line = file.added[0].start if file.added else None
    return CHANGED.finding(f"The change {verb} the policy, and was judged under the base's.", POLICY_PATH, line)


def _problems_of_new_policy(file: ChangedFile) -> tuple[PolicyProblem, ...]:
    """Return what is wrong with the policy as the change leaves it. One that is moved away or deleted has no fault."""
    if file.path != POLICY_PATH or file.status == "deleted":
        return ()
    proposed = load(Document(path=POLICY_PATH, text=file.new or "", unread=file.unread))
    return proposed.problems


def _evidence_of_valid_policy(factory: EvidenceFactory, effective: Effective) -> Evidence:
    """Return the evidence that says under which policy the change was judged."""
    if effective.floors:
        paths = ", ".join(floor.document.path for floor in effective.floors if floor.document and not floor.managed)
        reason = "Judged under the base's policy, on the organisation's"
        if paths:
            reason += f" ({paths})"
        return factory.evidence(ID, "verified", f"{reason}.", source="repository_policy")
    if effective.path:
        return factory.evidence(ID, "verified", f"Judged under the base's {POLICY_PATH}.", source="repository_policy")
    return factory.evidence(ID, "not_applicable", "The base has no policy; the defaults apply.", source="system")
