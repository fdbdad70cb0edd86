"""Builds what the rules are told of a repository: its files, policy, issues and pull requests, and results on them."""

import json

from depone.core.change import Document
from depone.core.evidence import Assessment, Classification, Evidence, Finding, Provenance, Subject, verdict_of
from depone.core.gap import Gap
from depone.github.models import Checkout, Issue, Listed, Pull, Repo
from depone.policy import summary
from depone.policy.load import load
from depone.pulls.models import gate

AT = "2026-03-04T10:00:00Z"
HEAD = "a" * 40
URL = "https://github.com/acme/shop"
REPO = Repo(full_name="acme/shop", default_branch="main", visibility="public", url=URL)
SUBJECT = Subject(type="pull_request", repo="acme/shop", number=7, sha=HEAD)
FORBIDDEN = Gap(kind="forbidden", detail="the token may not")
CUT_SHORT = Gap(kind="cut_short", detail="there are too many")
NO_POLICY = load(None)
_STANDING = summary.standing(NO_POLICY)


def policy_with(**settings):
    text = json.dumps({"schemaVersion": 1, **settings})
    return load(Document(path=".agentic-sdlc.yml", text=text, blob_sha="b" * 40))


def checkout(files=None, **fields):
    """Return the default branch with some files, each of which has its text or the gap that hides it."""
    documents = {}
    for path, text in (files or {}).items():
        documents[path] = text if isinstance(text, Gap) else Document(path=path, text=text)
    return Checkout(**{"repo": REPO, "sha": HEAD, "paths": tuple(documents), "documents": documents} | fields)


def issue(title="Add a basket", body="", number=3, state="open", **fields):
    url = f"{URL}/issues/{number}"
    return Issue(repo="acme/shop", number=number, title=title, body=body, url=url, state=state, **fields)


def listed(number, created_at=AT, draft=False):
    url = f"{URL}/pull/{number}"
    return Listed(number=number, title="Fix", author="ann", draft=draft, url=url, created_at=created_at, merged_at=None)


def pull(state="open", body=""):
    words = {"title": "Add a basket", "body": body, "url": f"{URL}/pull/7", "author": "ann"}
    refs = {"head_sha": HEAD, "head_ref": "basket", "base_sha": "c" * 40, "base_ref": "main"}
    sizes = {"commits": 1, "additions": 5, "deletions": 2, "changed_files": 1}
    return Pull(number=7, state=state, draft=False, mergeable=True, merge_state="clean", **words, **refs, **sizes)


def evidence(id, state="verified", **fields):
    origin = {"subject": SUBJECT, "source": "system", "collected_at": AT, "provenance": Provenance(ref="main")}
    return Evidence(id=id, kind="check", state=state, reason=f"{id} is {state}.", **origin, **fields)


def finding(severity, rule="tests.silenced", **fields):
    words = {"message": f"{rule} is {severity}.", "remedy": "Mend it."}
    return Finding(rule=rule, severity=severity, confidence="high", origin="default", **words | fields)


def assessment(*parts, risk="medium", **fields):
    """Return the result that has some evidence and findings beside passing tests, unless they say otherwise."""
    items = [part for part in parts if isinstance(part, Evidence)]
    if not any(item.id == "tests:pass" for item in items):
        items.insert(0, evidence("tests:pass"))
    findings = [part for part in parts if isinstance(part, Finding)]
    kind = Classification(
        work_type="feature", confidence="high", reasons=(), risk=risk, risk_reasons=(f"It is {risk}.",)
    )
    return Assessment(
        **{"subject": SUBJECT, "changed_files": 1, "collected_at": AT} | fields,
        generator_version="1",
        verdict=verdict_of(items, findings),
        summary="The summary.",
        classification=kind,
        evidence=items,
        findings=findings,
        recommended_next_actions=(),
        policy_digest=NO_POLICY.digest,
        policy_sources=NO_POLICY.sources,
        content_digest="",
    )


def pull_assessment(*parts, state="open", blockers=(), coverage="adequate", **fields):
    """Return the result on a pull request. With no `state`, GitHub did not give the pull request."""
    obstacles = [gate.Obstacle(conclusion="failing", evidence="ci", message=text, remedy="") for text in blockers]
    return gate.PullAssessment(
        **dict(assessment(*parts, **fields)),
        pull=pull(state) if state else None,
        policy=_STANDING,
        standard="basic",
        gate=gate.Gate(conclusion="failing" if blockers else "passing", blockers=obstacles),
        tests=gate.TestChanges(written=2, removed=1, coverage=coverage),
    )
