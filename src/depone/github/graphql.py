"""The one GraphQL query, for what REST lacks. A refused field is a gap that leaves the other fields whole."""

from typing import Any

from depone.core import limits
from depone.core.gap import Gap
from depone.github import failures
from depone.github.client import Client
from depone.github.models import Demands, Extras, Issue, Listing, NeededCheck, Thread
from depone.github.shapes import Raw, login, repo_in_url, sha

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
_THREADS_PER_PAGE = 100
_QUERY_REFUSED = Gap(kind="unavailable", detail="GraphQL refused the query")


async def read_extras(client: Client, repo: str, number: int) -> Extras:
    """Return what only GraphQL tells of a pull request, with every page of its review threads."""
    if not client.signed_in:
        return _unread(Gap(kind="forbidden", detail="GitHub's GraphQL needs a token", remedy=failures.TOKEN_REMEDY))

    pages: list[Extras] = []
    threads: list[Thread] = []
    used_cursors: list[str] = []
    cursor = None
    while True:
        page, cursor = await _read_page(client, repo, number, cursor)
        pages.append(page)
        threads.extend(page.threads.items)
        gap = page.threads.gap
        if not cursor:
            break
        if cursor in used_cursors or len(pages) * _THREADS_PER_PAGE >= limits.LISTED_ITEMS:
            gap = Gap(kind="cut_short", detail="GitHub's pages of threads do not end")
        if gap:
            break
        used_cursors.append(cursor)

    # Later pages are read for their threads alone.
    return pages[0].model_copy(update={"threads": Listing[Thread](items=tuple(threads), gap=gap)})


async def _read_page(client: Client, repo: str, number: int, cursor: str | None) -> tuple[Extras, str | None]:
    """Return the page after `cursor`, and the cursor of the next page if there is one."""
    owner, name = repo.split("/")
    body = {"query": QUERY, "variables": {"owner": owner, "name": name, "number": number, "after": cursor}}
    reply = await client.post(client.host.graphql, body, _PERMISSION, _parse_page, writes=False)
    if isinstance(reply, Gap):
        return _unread(reply), None
    return reply


def _unread(gap: Gap) -> Extras:
    return Extras(threads=Listing(gap=gap), classic=gap, gap=gap)


def _parse_page(reply: Raw) -> tuple[Extras, str | None]:
    """Return what a reply holds, and the cursor of the next page if there is one."""
    refused = {_refused_field(error): _gap_of(error) for error in reply.get("errors") or ()}
    data = reply.get("data") or {}
    repository = data.get("repository") or {}
    pull = repository.get("pullRequest")
    if not pull:
        return _unread(_first_gap(refused) or _QUERY_REFUSED), None

    # A refusal of the classic rule is a gap in that field alone, so it is taken out of the others.
    classic = refused.pop("baseRef", None) or _classic_rule(pull["baseRef"])
    queue_entry = pull["mergeQueueEntry"] or {}
    extras = Extras(
        decision=pull["reviewDecision"],
        threads=_threads(pull["reviewThreads"], refused.get("reviewThreads")),
        closes=tuple(_closed_issue(node) for node in _nodes(pull["closingIssuesReferences"])),
        writers=_write_access(pull["latestOpinionatedReviews"]),
        queue=queue_entry.get("state"),
        classic=classic,
        checked_merge_commit=_checked_commit(pull["potentialMergeCommit"]),
        gap=_first_gap(refused),
    )
    return extras, _next_cursor(pull["reviewThreads"])


def _nodes(connection: Raw | None) -> list[Any]:
    """Return the nodes of a connection, without the nulls that stand for those the token may not see."""
    if not connection:
        return []
    return [node for node in connection["nodes"] if node]


def _next_cursor(connection: Raw | None) -> str | None:
    if not connection or not connection["pageInfo"]["hasNextPage"]:
        return None
    cursor: str | None = connection["pageInfo"]["endCursor"]
    return cursor


def _threads(connection: Raw | None, refusal: Gap | None) -> Listing[Thread]:
    if not connection:
        return Listing(items=(), gap=refusal or _QUERY_REFUSED)
    threads = tuple(Thread(resolved=node["isResolved"]) for node in _nodes(connection))
    return Listing(items=threads, gap=refusal)


def _write_access(reviews: Raw | None) -> dict[str, bool]:
    """Return whether each reviewer, by login in lower case, may push to the repository."""
    can_push = {}
    for node in _nodes(reviews):
        name = login(node["author"])
        if name:
            can_push[name.lower()] = node["authorCanPushToRepository"]
    return can_push


def _checked_commit(commit: Raw | None) -> str | None:
    """Return the id of the test merge commit, if any check has reported on it."""
    if not commit or not commit["statusCheckRollup"]:
        return None
    return sha(commit["oid"])


def _closed_issue(node: Raw) -> Issue:
    url = node["url"]
    return Issue(repo=repo_in_url(url), number=node["number"], title=node["title"], url=url, state="unknown")


def _classic_rule(base_ref: Raw | None) -> Demands | None:
    """Return the part of the base branch's classic rule that needs no admin rights, or None if it has no rule."""
    if not base_ref:
        return None
    rule = base_ref.get("refUpdateRule")
    if rule is None:
        return None

    others = []
    if rule["requiresLinearHistory"]:
        others.append("required_linear_history")
    if rule["requiresSignatures"]:
        others.append("required_signatures")
    check_names = rule["requiredStatusCheckContexts"] or ()
    return Demands(
        checks=tuple(NeededCheck(name=name) for name in check_names if name),
        approvals=rule["requiredApprovingReviewCount"] or None,
        code_owners=rule["requiresCodeOwnerReviews"],
        threads=rule["requiresConversationResolution"],
        others=tuple(others),
    )


def _refused_field(error: Raw) -> str:
    """Return the field of the pull request that an error is about, or "" if it names none."""
    # The path is ["repository", "pullRequest", FIELD, ...].
    path = error.get("path") or []
    name = "".join(path[2:3])
    # The name goes into a message, so it must be one that the query holds.
    if name.isalpha() and name in QUERY:
        return name
    return ""


def _gap_of(error: Raw) -> Gap:
    what = _refused_field(error) or "the query"
    detail = f"GraphQL refused {what}"
    if error.get("type") in ("FORBIDDEN", "INSUFFICIENT_SCOPES"):
        remedy = "Use a token that can read pull requests, issues, checks and commit statuses."
        return Gap(kind="forbidden", detail=detail, remedy=remedy)
    return Gap(kind="unavailable", detail=detail)


def _first_gap(refused: dict[str, Gap]) -> Gap | None:
    return next(iter(refused.values()), None)
