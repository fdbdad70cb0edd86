"""The one GraphQL query, for what REST lacks. A refused field is a gap that leaves the other fields whole."""

from typing import Any

from depone.core import limits
from depone.core.gap import Gap
from depone.github import failures
from depone.github.client import Client
from depone.github.models import Demands, Extras, Issue, Listing, NeededCheck, Thread
from depone.github.shapes import Raw, login, sha

QUERY = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewDecision
      reviewThreads(first: 100, after: $after) { nodes { isResolved } pageInfo { hasNextPage endCursor } }
      closingIssuesReferences(first: 20) { nodes { number title url } }
      latestOpinionatedReviews(first: 100) { nodes { author { __typename login } authorCanPushToRepository } }
      mergeQueueEntry { state }
      potentialMergeCommit { oid statusCheckRollup { state } }
      baseRef {
        refUpdateRule {
          requiredApprovingReviewCount requiredStatusCheckContexts requiresCodeOwnerReviews
          requiresConversationResolution requiresLinearHistory requiresSignatures
        }
      }
    }
  }
}
"""
_PERMISSION = "Pull requests: read"


async def read(client: Client, repo: str, number: int) -> Extras:
    if not client.signed_in:
        return _unread(Gap(kind="forbidden", detail="GitHub's GraphQL needs a token", remedy=failures.TOKEN_REMEDY))
    owner, name = repo.split("/")
    pages: list[Extras] = []
    cursors: list[str | None] = [None]
    while True:
        body = {"query": QUERY, "variables": {"owner": owner, "name": name, "number": number, "after": cursors[-1]}}
        reply = await client.post(client.host.graphql, body, _PERMISSION, _page, writes=False)
        page, cursor = (_unread(reply), None) if isinstance(reply, Gap) else reply
        pages.append(page)
        gap = page.threads.gap
        if cursor and (cursor in cursors or len(pages) * 100 >= limits.LISTED_ITEMS):
            gap = Gap(kind="cut_short", detail="GitHub's pages of threads do not end")
        if gap or not cursor:
            threads = tuple(thread for page in pages for thread in page.threads.items)
            return pages[0].model_copy(update={"threads": Listing[Thread](items=threads, gap=gap)})
        cursors.append(cursor)


def _unread(gap: Gap) -> Extras:
    return Extras(threads=Listing(gap=gap), classic=gap, gap=gap)


def _page(reply: Raw) -> tuple[Extras, str | None]:
    refused = {_field(error): _gap(error) for error in reply.get("errors") or ()}
    pull = ((reply.get("data") or {}).get("repository") or {}).get("pullRequest")
    if not pull:
        return _unread(next(iter(refused.values()), _gap({}))), None
    classic = refused.pop("baseRef", None) or _classic((pull["baseRef"] or {}).get("refUpdateRule"))
    threads, merge = pull["reviewThreads"], pull["potentialMergeCommit"]
    extras = Extras(
        decision=pull["reviewDecision"],
        threads=Listing(
            items=tuple(Thread(resolved=node["isResolved"]) for node in _nodes(threads)),
            gap=refused.get("reviewThreads") or (None if threads else _gap({})),
        ),
        closes=tuple(map(_closed, _nodes(pull["closingIssuesReferences"]))),
        writers={
            name.lower(): node["authorCanPushToRepository"]
            for node in _nodes(pull["latestOpinionatedReviews"])
            if (name := login(node["author"]))
        },
        queue=(pull["mergeQueueEntry"] or {}).get("state"),
        classic=classic,
        checked_merge_commit=sha(merge["oid"]) if merge and merge["statusCheckRollup"] else None,
        gap=next(iter(refused.values()), None),
    )
    return extras, threads["pageInfo"]["endCursor"] if threads and threads["pageInfo"]["hasNextPage"] else None


def _nodes(connection: Raw | None) -> list[Any]:
    return [node for node in connection["nodes"] if node] if connection else []


def _field(error: Raw) -> str:
    """The field of the pull request that an error is about."""
    name = "".join((error.get("path") or [])[2:3])
    return name if name.isalpha() and name in QUERY else ""


def _gap(error: Raw) -> Gap:
    detail = f"GraphQL refused {_field(error) or 'the query'}"
    if error.get("type") in ("FORBIDDEN", "INSUFFICIENT_SCOPES"):
        remedy = "Use a token that can read pull requests, issues, checks and commit statuses."
        return Gap(kind="forbidden", detail=detail, remedy=remedy)
    return Gap(kind="unavailable", detail=detail)


def _closed(node: Raw) -> Issue:
    repo = "/".join(node["url"].split("/")[-4:-2])
    return Issue(repo=repo, number=node["number"], title=node["title"], url=node["url"], state="unknown")


def _classic(rule: Raw | None) -> Demands | None:
    if rule is None:
        return None
    others = {"required_linear_history": "requiresLinearHistory", "required_signatures": "requiresSignatures"}
    return Demands(
        checks=tuple(NeededCheck(name=name) for name in rule["requiredStatusCheckContexts"] or () if name),
        approvals=rule["requiredApprovingReviewCount"] or None,
        code_owners=rule["requiresCodeOwnerReviews"],
        threads=rule["requiresConversationResolution"],
        others=tuple(name for name, field in others.items() if rule[field]),
    )
