from itertools import combinations
from typing import get_args

import pytest

from depone.core.choices import WorkType
from served import call
from support import policy

NEEDS = {
    "docs": ["example", "git diff --check"],
    "feature": ["unit tests", "integration test", "pull request summary"],
    "bugfix": ["reproduce", "regression test", "cause"],
    "refactor": ["behaviour", "public api", "commit"],
    "security": ["threat", "permissions", "secrets", "dependency"],
    "release": ["version", "changelog", "tag", "ci", "rollback"],
    "infra": ["workflows", "permissions", "environment variables", "rollback"],
}


def tasks(plan):
    return [task for phase in plan["phases"] for task in phase["tasks"]]


def test_the_seven_kinds_of_work_get_really_different_plans(hub):
    plans = {kind: call("plan_from_context", goal="The thing", workType=kind) for kind in get_args(WorkType)}
    for kind, plan in plans.items():
        assert [word for word in NEEDS[kind] if word not in str(plan["phases"]).lower()] == [], kind
        assert 3 <= len(plan["issueDrafts"]) <= 5
        assert {label for draft in plan["issueDrafts"] for label in draft["labels"]} <= set(hub.labels)
    assert all(len(set(tasks(one)) & set(tasks(other))) <= 1 for one, other in combinations(plans.values(), 2))
    assert "unit test" not in str(plans["docs"])


@pytest.mark.parametrize(
    ("goal", "kind"),
    [
        ("补充 MCP 配置和 dryRun 使用文档", "docs"),
        ("Fix a typo in the payment guide", "docs"),
        ("Fix the crash when the docs folder is empty", "bugfix"),
        ("Add refunds and update the docs", "feature"),
        ("规划一个 bugfix：没有 checks 的 PR 不应该显示 passing", "bugfix"),
        ("规划一个 security 任务：审计 workflow permissions", "security"),
        ("Prepare the release of 2.0", "release"),
        ("Ship v2.1.0", "release"),
        ("Speed up the deploy pipeline", "infra"),
        ("重构解析器模块", "refactor"),
        ("Move CI to GitHub Actions", "infra"),
    ],
)
def test_the_kind_of_work_is_inferred_with_its_reason(hub, goal, kind):
    plan = call("plan_from_context", goal=goal)
    assert (plan["workType"], plan["needsClarification"]) == (kind, False)
    assert plan["reasoning"]


def test_a_vague_goal_gets_questions(hub):
    plan = call("plan_from_context", goal="Make it better")
    assert (plan["confidence"], plan["needsClarification"], len(plan["questions"])) == ("low", True, 3)


def test_a_plan_follows_the_policy_the_risk_and_the_repositorys_labels(hub):
    hub.labels = ["Enhancement", "wontfix"]
    rules = "protectedPaths: ['.github/**']\nrequiredChecks: [{name: types, source: check_run, appId: 1}]"
    hub.propose(base={**policy(rules), "Makefile": "test:\n\tpytest\n"})
    plan = call("plan_from_context", goal="Add refunds", acceptanceCriteria=["Pays\nonce"], constraints=["No SDK"])
    said = " ".join(tasks(plan))
    assert all(words in said for words in ("required checks: types", ".github/**", "`make test`", "idempotency"))
    draft = plan["issueDrafts"][1]
    assert (draft["labels"], draft["riskLevel"]) == (["Enhancement"], "high")
    assert "- [ ] Pays once" in draft["body"]
    hub.fail("/labels", 500)
    assert call("plan_from_context", goal="Add refunds")["issueDrafts"][0]["labels"] == []
