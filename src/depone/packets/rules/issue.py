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
    if isinstance(issue, Gap):
        merge_blockers = MergeBlockers()
        merge_blockers.unread("issue:metadata", "issue", "The issue", issue)
        return Judgement([merge_blockers.evidence(factory, "issue:metadata", "")])
    labels = f", labelled {listing(issue.labels)}" if issue.labels else ""
    about = factory.evidence("issue:metadata", "verified", f"The issue is {issue.state}{labels}.", source="github_api")
    reason = f"Its text has {count(len(issue.body), 'character')}. Nothing that it claims was checked."
    body = factory.evidence("issue:body", "verified", reason, source="github_api")
    if not issue.body.strip():
        action = "Describe the work and its acceptance criteria in the issue."
        body = factory.evidence(
            "issue:body", "unverified", "It has no text.", source="github_api", required=False, actions=[action]
        )
    suspected = injection.judge(factory, {"title": issue.title, "text": issue.body, "labels": "\n".join(issue.labels)})
    return Judgement([_of(about, issue.title), _of(body, issue.body), *suspected.evidence], suspected.findings)


def _of(item: Evidence, text: str) -> Evidence:
    """An issue has no commit, so evidence about it is bound to its text."""
    return item.model_copy(
        update={"provenance": item.provenance.model_copy(update={"source_content_digest": digest(text)})}
    )
