"""The evidence about an issue: that it is there, and what its text was. Whether it is done is `trace`'s question."""

from depone.core import injection
from depone.core.digest import digest
from depone.core.evidence import Evidence, Subject
from depone.core.gap import Gap
from depone.core.rule import EvidenceFactory, Judgement
from depone.core.text import count, listing
from depone.github.models import Issue
from depone.pulls.rules.merge_blockers import MergeBlockers


def evidence_factory_for(repo: str, number: int, issue: Issue | Gap, at: str) -> EvidenceFactory:
    url = issue.url if isinstance(issue, Issue) else None
    return EvidenceFactory(Subject(type="issue", repo=repo, number=number), at, None, url)


def judge(factory: EvidenceFactory, issue: Issue | Gap) -> Judgement:
    """Return the evidence of an issue's state and text, and what looks like a prompt injection in it."""
    if isinstance(issue, Gap):
        merge_blockers = MergeBlockers()
        merge_blockers.unread("issue:metadata", "issue", "The issue", issue)
        return Judgement([merge_blockers.evidence(factory, "issue:metadata", "")])
    metadata = _bound_to_text(_metadata_evidence(factory, issue), issue.title)
    body = _bound_to_text(_body_evidence(factory, issue), issue.body)
    texts = {"title": issue.title, "text": issue.body, "labels": "\n".join(issue.labels)}
    injections = injection.judge(factory, texts)
    return Judgement([metadata, body, *injections.evidence], injections.findings)


def _metadata_evidence(factory: EvidenceFactory, issue: Issue) -> Evidence:
    description = f"The issue is {issue.state}"
    if issue.labels:
        description += f", labelled {listing(issue.labels)}"
    return factory.evidence("issue:metadata", "verified", f"{description}.", source="github_api")


def _body_evidence(factory: EvidenceFactory, issue: Issue) -> Evidence:
    """Return the evidence that the issue has a text. An empty one asks for a look, and does not block."""
    if not issue.body.strip():
        action = "Describe the work and its acceptance criteria in the issue."
        return factory.evidence(
            "issue:body", "unverified", "It has no text.", source="github_api", required=False, actions=[action]
        )
    reason = f"Its text has {count(len(issue.body), 'character')}. Nothing that it claims was checked."
    return factory.evidence("issue:body", "verified", reason, source="github_api")


def _bound_to_text(item: Evidence, text: str) -> Evidence:
    """Return the item with the digest of `text`. An issue has no commit to which evidence could be bound."""
    provenance = item.provenance.model_copy(update={"source_content_digest": digest(text)})
    return item.model_copy(update={"provenance": provenance})
