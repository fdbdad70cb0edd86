"""Decides whether a signed `check` speaks for a pull request's head."""

from depone.core.clock import now
from depone.core.evidence import Assessment
from depone.github.repository import Hosted
from depone.policy.load import Effective
from depone.pulls.models.snapshots import PullSnapshot
from depone.signing import envelope
from depone.signing.models import Attested, SignedEvidence
from depone.signing.trust import vouching

_FROM_RUNS = ("tests", "commands", "run", "spec", "oracle", "verify")


async def of(hosted: Hosted, held: envelope.Envelope, snapshot: PullSnapshot, effective: Effective) -> Attested:
    signers, problem = vouching(held, effective.policy.trust, "source", now(), acting=True)
    if problem:
        return Attested(problem=problem if effective.policy.trust.signers else "the base's policy trusts no signer")
    try:
        signed = SignedEvidence.model_validate(held.content[1] if held.content[0] == envelope.EVIDENCE else None)
        result = Assessment.model_validate(signed.result)
    except ValueError:
        return Attested(problem="it is not the result of `depone check`")
    pull, subject = snapshot.pull, result.subject
    objections = {
        f"it is {signed.stage} evidence": signed.stage != "source",
        "it is not the result of `depone check`": subject.type != "change",
        f"it is about {subject.repo}": subject.repo.casefold() != snapshot.repo.casefold(),
        "it was judged under another policy": result.policy_digest != effective.digest,
        "it was measured from another base": subject.base_sha != pull.base_sha
        and result.changed_files != pull.changed_files,
        "it is about another tree": subject.sha != pull.head_sha
        and subject.tree != await hosted.tree_of(pull.head_sha),
    }
    if problem := next((words for words, holds in objections.items() if holds), ""):
        return Attested(problem=problem)
    # From another base, the run did not see all of the pull request's edits to the tests.
    unseen = () if subject.base_sha == pull.base_sha else ("tests:integrity", "tests:fail-before")
    return Attested(
        signers=tuple(signers),
        evidence=tuple(
            item
            for item in result.evidence
            if item.id.partition(":")[0] in _FROM_RUNS and (item.id not in unseen or not item.settled)
        ),
        findings=tuple(finding for finding in result.findings if finding.rule.partition(".")[0] in _FROM_RUNS),
    )
