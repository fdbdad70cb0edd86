"""Decides whether a signed `check` speaks for a pull request's head."""

from depone.core.clock import now
from depone.core.evidence import Assessment, Evidence, Subject
from depone.github.models import Pull
from depone.github.repository import Hosted
from depone.policy.load import Effective
from depone.pulls.models.snapshots import PullSnapshot
from depone.signing import envelope
from depone.signing.models import Attested, SignedEvidence
from depone.signing.trust import vouching

# The families of evidence and findings that come from running code. The gate judges the others for itself.
_FROM_RUNS = ("tests", "behaviour", "commands", "run", "spec", "oracle", "verify")
_DEPENDS_ON_BASE = ("tests:integrity", "tests:fail-before", "behaviour:changes")
_NOT_A_CHECK = "it is not the result of `depone check`"


async def of(hosted: Hosted, held: envelope.Envelope, snapshot: PullSnapshot, effective: Effective) -> Attested:
    """Return the evidence and findings that a signed check vouches for, or why it does not count."""
    trust = effective.policy.trust
    signers, problem = vouching(held, trust, "source", now(), acting=True)
    if problem and not trust.signers:
        return Attested(problem="the base's policy trusts no signer")
    if problem:
        return Attested(problem=problem)

    try:
        predicate_type, predicate = held.content
        if predicate_type != envelope.EVIDENCE:
            return Attested(problem=_NOT_A_CHECK)
        signed = SignedEvidence.model_validate(predicate)
        result = Assessment.model_validate(signed.result)
    except ValueError:
        return Attested(problem=_NOT_A_CHECK)

    is_about_head = await _is_about_head(hosted, result.subject, snapshot.pull)
    objection = _objection(signed, result, snapshot, effective)
    if objection:
        return Attested(problem=objection)
    if not is_about_head:
        return Attested(problem="it is about another tree")

    same_base = result.subject.base_sha == snapshot.pull.base_sha
    evidence = [item for item in result.evidence if _carries_over(item, same_base)]
    findings = [finding for finding in result.findings if finding.rule.partition(".")[0] in _FROM_RUNS]
    return Attested(signers=tuple(signers), evidence=tuple(evidence), findings=tuple(findings))


async def _is_about_head(hosted: Hosted, subject: Subject, pull: Pull) -> bool:
    """Return whether the check was of the head commit, or of the same tree."""
    if subject.sha == pull.head_sha:
        return True
    return subject.tree == await hosted.tree_of(pull.head_sha)


def _objection(signed: SignedEvidence, result: Assessment, snapshot: PullSnapshot, effective: Effective) -> str | None:
    """Return the first reason why a rightly signed result does not fit this pull request."""
    subject = result.subject
    pull = snapshot.pull
    if signed.stage != "source":
        return f"it is {signed.stage} evidence"
    if subject.type != "change":
        return _NOT_A_CHECK
    if subject.repo.casefold() != snapshot.repo.casefold():
        return f"it is about {subject.repo}"
    if result.policy_digest != effective.digest:
        return "it was judged under another policy"
    if subject.base_sha != pull.base_sha and result.changed_files != pull.changed_files:
        return "it was measured from another base"
    return None


def _carries_over(item: Evidence, same_base: bool) -> bool:
    """Return whether an item of the signed check holds for the pull request."""
    if item.id.partition(":")[0] not in _FROM_RUNS:
        return False
    if not same_base and item.id in _DEPENDS_ON_BASE:
        # From another base, the run did not see all of the pull request's edits to the tests, so a pass says nothing.
        return not item.settled
    return True
