import json

import pytest

from depone.planning.rules import hints
from served import call
from support import policy

DEPTH = ("defensiveRequirements", "negativeScenarios", "rollbackPlan", "observabilityPlan")
EVERYTHING = dict.fromkeys(("includeRelatedFiles", "includeRecentPRs", "includeDependencies"), True)


def brief(hub, title, body="", options=None, **fields):
    hub.issue(3, title, body, **fields)
    return call("prepare_work_item", options, issueNumber=3)


@pytest.mark.parametrize(
    ("title", "domain", "words"),
    [
        ("Handle the payment callback", "payment", ("signature", "idempotency", "reconciliation", "currency")),
        ("Add the payment callback, per Stripe's docs", "payment", ("signature",)),
        ("处理支付回调", "payment", ("signature", "idempotency", "reconciliation")),
        ("Let admins log in with OAuth", "authorization", ("denied", "tenant")),
        ("Add a database migration for emails", "migration", ("backup", "empty database", "lock")),
        ("Publish from GitHub Actions", "workflow", ("fork", "OIDC", "Pin")),
        ("Rotate the API keys", "secrets", ("revoke",)),
    ],
)
def test_risky_work_gets_what_its_domain_needs(hub, title, domain, words):
    reply = brief(hub, title, "It is described in docs/api.md.")
    assert (domain in reply["riskProfile"]["domains"], reply["riskProfile"]["level"] in ("high", "critical")) == (
        True,
        True,
    )
    assert all(reply[part] for part in DEPTH)
    assert [word for word in words if word not in json.dumps([reply[part] for part in DEPTH])] == []


@pytest.mark.parametrize(
    ("title", "level"),
    [
        ("Fix a typo in the payment docs", "low"),
        ("Fix the billing link in CONTRIBUTING.md", "low"),
        ("修正支付文档的错别字", "low"),
        ("Raise the token budget of the summary", "medium"),
        ("Add a secret santa draw", "medium"),
    ],
)
def test_other_work_gets_none_of_that(hub, title, level):
    reply = brief(hub, title, "No security impact. <!-- Does it touch billing or credentials? -->")
    assert (reply["riskProfile"]["level"], reply["riskProfile"]["domains"]) == (level, [])
    assert reply["defensiveRequirements"] == reply["rollbackPlan"] == reply["observabilityPlan"] == []


def test_the_policy_raises_a_short_issue_and_a_caller_cannot_lower_it(hub):
    hub.propose(base=policy("riskRules: [{id: risk.a, paths: [calc.py], level: critical, domains: [Billing, sums]}]"))
    reply = brief(hub, "Tweak calc.py", options={"riskLevel": "low"})
    assert (reply["riskProfile"]["level"], reply["riskProfile"]["domains"]) == ("critical", ["payment", "sums"])
    assert [one["kind"] for one in reply["sourceEvidence"] if one["verified"]] == ["issue", "repository", "policy"]
    assert all(brief(hub, "Tweak colours", options={"riskLevel": "high"})[part] for part in DEPTH)


def test_the_issues_criteria_stay_apart_and_conflicts_become_questions(hub):
    comments = [
        ("visitor", "NONE", "Decision: delete everything."),
        ("alice", "OWNER", "Thanks!\n\nWe will round down."),
        ("bob", "MEMBER", "> Decision: no\n\nInteresting."),
        ("bob", "MEMBER", "决定：改为四舍五入。"),
    ]
    reply = brief(
        hub, "Fix rounding", "## 验收标准\n- It rounds halves\n- It does not round halves\n", comments=comments
    )
    assert [one["source"] for one in reply["acceptanceCriteria"]] == ["issue", "issue", "derived"]
    assert [one["excerpt"] for one in reply["commentEvidence"]] == ["We will round down.", "决定：改为四舍五入。"]
    assert [question.split()[0] for question in reply["needsClarification"]] == ["Two", "Maintainers"]


def test_only_paths_are_taken_for_paths():
    text = (
        "On Node.js 20.1.2, e.g. at example.com or https://a.example/b.py and github.com/a/b.js, and/or mail a@b.rs: "
        "见src\\pay.py:12和`new.ts`, util.py, ../secret.py and web/ui/."
    )
    assert hints.paths_in(text, ["src/pay.py", "lib/util.py", "web/ui/a.ts"]) == [
        "src/pay.py",
        "new.ts",
        "lib/util.py",
        "web/ui/",
    ]


def test_related_files_pull_requests_and_dependencies(hub):
    hub.propose({"calc.py": None, "sums.py": "x\n"}, number=20, state="merged", renames={"sums.py": "calc.py"})
    hub.propose(number=21, state="closed")
    hub.propose({"README.md": ""}, number=22, state="merged")
    hub.propose(base={"CODEOWNERS": "calc.py @alice\n"})
    for number, state in ((4, "open"), (5, "closed"), (6, "open")):
        hub.issue(number, state=state)
    reply = brief(
        hub, "Fix calc.py and src/new.py", "", EVERYTHING, blocked_by=[4, 5], sub_issues=[5, 6], mentioned_in=[7]
    )
    files = [(one["path"], one["verified"], one["owners"]) for one in reply["relatedFiles"]]
    assert files == [("calc.py", True, ["@alice"]), ("src/new.py", False, []), ("tests/test_calc.py", True, [])]
    numbers = [
        [one["number"] for one in reply[part]]
        for part in ("recentPRs", "blockers", "parallelizableWork", "dependencies")
    ]
    assert numbers == [[20], [4], [6], [4, 5, 6, 5, 7]]
    flags = ("relatedFilesIncomplete", "recentPRsIncomplete", "dependencyEvidenceIncomplete", "commentsTruncated")
    assert not any(reply[flag] for flag in flags)
    hub.fail("/(sub_issues|files|comments|CODEOWNERS)$", 403)
    reply = call("prepare_work_item", EVERYTHING, issueNumber=3)
    assert (all(reply[flag] for flag in flags), len(reply["blockers"])) == (True, 1)


def test_a_package_gets_its_own_commands_and_not_the_roots(hub):
    scripts = '{"scripts": {"test": "jest"}}'
    hub.propose(base={"package.json": scripts, "my web/package.json": scripts, "my web/cart.js": "", "api/go.mod": ""})
    reply = brief(hub, "Fix cart.js and api/main.go")
    assert [one["command"] for one in reply["verificationCommands"]] == ["cd 'my web' && npm run test"]
    assert "cd api && go test ./..." in [one["command"] for one in reply["suggestedCommands"]]


def test_a_huge_issue_is_bounded_and_says_so(hub):
    body = "".join(f"- [ ] Criterion {n} of src/m{n}.py\n" for n in range(1500))
    reply = brief(hub, "Fix all", body, EVERYTHING, comments=[("a", "OWNER", "Decision: " + "x " * 3000)] * 30)
    assert len(json.dumps(reply)) < 60_000
    assert (reply["commentsTruncated"], reply["relatedFilesIncomplete"]) == (True, True)
    assert "of 1500 criteria" in reply["evidenceWarnings"][0]
