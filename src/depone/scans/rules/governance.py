"""`policy:repository`: was the base's policy readable, and does the change edit it?"""

from collections.abc import Sequence

from depone.core.change import ChangedFile, Document
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.policy.load import Effective, load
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
    problems = [("The base's policy", problem) for problem in effective.problems]
    findings = [OVERRULED.finding(f"{conflict}.", effective.path) for conflict in effective.conflicts]
    for file in files:
        if POLICY_PATH in file.paths:
            message = f"The change {'adds' if file.status == 'added' else 'edits or removes'} the policy, and was "
            line = file.added[0].start if file.added else None
            findings.append(CHANGED.finding(message + "judged under the base's.", POLICY_PATH, line))
            if file.path == POLICY_PATH and file.status != "deleted":
                proposed = load(Document(path=POLICY_PATH, text=file.new or "", unread=file.unread))
                problems += [("The change's policy", problem) for problem in proposed.problems]
    findings += [INVALID.finding(f"{whose}: {p.message}", p.path, p.line) for whose, p in problems]
    if problems:
        reason = f"{problems[0][0]} does not apply: {problems[0][1]}"
        evidence = factory.evidence(ID, "unverified", reason, source="repository_policy", actions=[INVALID.remedy])
    elif effective.floors:
        above = ", ".join(floor.document.path for floor in effective.floors if floor.document and not floor.managed)
        reason = f"Judged under the base's policy, on the organisation's{f' ({above})' * bool(above)}."
        evidence = factory.evidence(ID, "verified", reason, source="repository_policy")
    elif effective.path:
        evidence = factory.evidence(
            ID, "verified", f"Judged under the base's {POLICY_PATH}.", source="repository_policy"
        )
    else:
        evidence = factory.evidence(
            ID, "not_applicable", "The base has no policy; the defaults apply.", source="system"
        )
    return Judgement([evidence], findings)
