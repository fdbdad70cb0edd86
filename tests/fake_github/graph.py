"""The fake's GraphQL: GitHub's published schema, executed over the same state as REST."""

import threading
from functools import cache

from graphql import GraphQLError, build_schema, graphql_sync

from fake_github.contract import OCTOKIT
from fake_github.rest import WEB

_BUILDING = threading.Lock()


@cache
def schema():
    return build_schema((OCTOKIT / "graphql-schema/schema.graphql").read_text(encoding="utf-8"), assume_valid=True)


def _connection(nodes):
    def page(_, first=100, after=None, **__):
        start = int(after or 0)
        more = start + first < len(nodes)
        info = {"hasNextPage": more, "endCursor": str(start + first)}
        return {"nodes": nodes[start : start + first], "pageInfo": info, "totalCount": len(nodes)}

    return page


def _actor(name):
    return name and {"__typename": "Bot" if name.endswith("[bot]") else "User", "login": name.removesuffix("[bot]")}


def _refuse(*_, **__):
    raise GraphQLError("Resource not accessible by integration")


def _pull(w, pull):
    opinions = {r["user"]: r for r in pull.reviews if r["state"] in ("APPROVED", "CHANGES_REQUESTED")}
    checked = any(item["sha"] == pull.merge_commit for item in (*w.suites, *w.statuses))
    rule = w.classic and {
        "requiredApprovingReviewCount": w.classic.get("approvals"),
        "requiredStatusCheckContexts": list(w.classic.get("checks", ())),
        "requiresCodeOwnerReviews": "require_code_owner_reviews" in w.classic,
        "requiresConversationResolution": "required_conversation_resolution" in w.classic,
        "requiresLinearHistory": "required_linear_history" in w.classic,
        "requiresSignatures": "required_signatures" in w.classic,
    }
    fields = {
        "id": f"PR_{pull.number}",
        "number": pull.number,
        "title": pull.title,
        "state": pull.state.upper(),
        "isDraft": pull.draft,
        "headRefOid": pull.head,
        "mergeStateStatus": pull.merge_state.upper(),
        "reviewDecision": pull.decision,
        "reviewThreads": _connection([{"isResolved": resolved} for resolved in pull.threads]),
        "closingIssuesReferences": _connection(
            [{"number": n, "title": w.issues[n]["title"], "url": f"{WEB}/{w.repo}/issues/{n}"} for n in pull.closes]
        ),
        "latestOpinionatedReviews": _connection(
            [{"author": _actor(name), "authorCanPushToRepository": name in w.writers} for name in opinions]
        ),
        "mergeQueueEntry": pull.queue and {"state": pull.queue},
        "potentialMergeCommit": {
            "oid": pull.merge_commit,
            "statusCheckRollup": {"state": "SUCCESS"} if checked else None,
        },
        "baseRef": {"refUpdateRule": rule},
    }
    return fields | dict.fromkeys(w.refused_fields, _refuse)


def execute(w, body):
    """The reply, and what is wrong with the request."""
    pulls = {"pullRequest": lambda _, number: _pull(w, w.pulls[number])}
    root = {
        "viewer": {"login": w.viewer},
        "repository": lambda _, owner, name, **__: pulls if f"{owner}/{name}".lower() in (w.repo, *w.twins) else None,
    }
    with _BUILDING:
        built = schema()
    result = graphql_sync(built, body["query"], root, variable_values=body.get("variables"))
    reply = result.formatted
    for error in reply.get("errors", ()):
        error["type"] = "FORBIDDEN"
    return reply, [error.message for error in result.errors or () if not error.path]
