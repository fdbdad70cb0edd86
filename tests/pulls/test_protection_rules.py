"""What a branch's classic rule and rulesets demand together."""

import pytest

from depone.github.models import Branch, Demands
from depone.pulls.rules.merge_blockers import MergeBlockers
from depone.pulls.rules.protection import judge, shows_checks, strictest
from pull_snapshots import DISABLED, FORBIDDEN, TIMED_OUT, needed, protection, rule

REVIEWED = Demands(approvals=1)
RULESET = rule(approvals=1)
OPEN = Branch(protected=False, classic=False)
BY_RULESETS = Branch(protected=True, classic=False)
BY_CLASSIC = Branch(protected=True, classic=True)
WITH_CHECK = Branch(protected=False, classic=False, checks=[needed("test", 5)])


def test_the_strictest_setting_wins():
    loose = Demands(
        checks=[needed("b"), needed("a", 9)],
        approvals=0,
        others=["workflows"],
        merge_methods=["merge", "squash"],
        force_pushes=True,
        deletions=True,
    )
    switches = dict.fromkeys(["strict", "code_owners", "dismiss_stale", "last_push", "threads", "locked"], True)
    tight = Demands(
        checks=[needed("b"), needed("a", 1), needed("a"), needed("a", 5)],
        approvals=2,
        others=["merge_queue"],
        merge_methods=["rebase", "squash"],
        enforce_admins=False,
        force_pushes=False,
        **switches,
    )
    assert strictest([loose, Demands(), tight]) == Demands(
        checks=[needed("a"), needed("a", 1), needed("a", 5), needed("a", 9), needed("b")],
        approvals=2,
        others=["merge_queue", "workflows"],
        merge_methods=["squash"],
        enforce_admins=False,
        force_pushes=False,
        deletions=True,
        **switches,
    )


def test_a_setting_of_which_no_rule_speaks_stays_unset():
    assert strictest([Demands(), Demands()]) == Demands()


@pytest.mark.parametrize(
    ("demands", "state"),
    [
        ({"approvals": 0}, "protected"),
        ({"checks": [needed("test")]}, "protected"),
        ({"threads": True}, "protected"),
        ({"locked": True}, "protected"),
        ({"others": ["merge_queue"]}, "protected"),
        ({"others": ["copilot_code_review", "required_linear_history", "never_heard_of"]}, "unprotected"),
        ({"force_pushes": False, "deletions": False}, "unprotected"),
    ],
)
def test_a_rule_protects_only_if_it_makes_a_merge_wait(demands, state):
    assert judge(MergeBlockers(), protection(rule(**demands)), None).state == state


@pytest.mark.parametrize(
    ("found", "visible", "state", "classic", "signals"),
    [
        (protection(), None, "unprotected", False, []),
        (protection(classic=REVIEWED), None, "protected", True, []),
        (protection(gap=TIMED_OUT), None, "unknown", False, ["branch_rules"]),
        (protection(classic=REVIEWED, gap=FORBIDDEN), None, "protected", True, ["branch_rules"]),
        # A private repository on the free plan.
        (protection(gap=DISABLED), None, "unavailable", False, []),
        (protection(classic=DISABLED, gap=DISABLED), None, "unavailable", False, []),
        (protection(classic=FORBIDDEN, gap=DISABLED), None, "unavailable", False, []),
        (protection(classic=TIMED_OUT, gap=DISABLED), None, "unknown", None, ["branch_protection"]),
        (protection(classic=REVIEWED, gap=DISABLED), None, "protected", True, []),
        # A token without admin rights.
        (protection(classic=FORBIDDEN, branch=OPEN), None, "unprotected", False, []),
        (protection(RULESET, classic=FORBIDDEN, branch=BY_RULESETS), None, "protected", False, []),
        (protection(classic=FORBIDDEN, branch=BY_CLASSIC), REVIEWED, "protected", True, []),
        (protection(classic=FORBIDDEN, branch=OPEN), REVIEWED, "protected", True, []),
    ],
)
def test_no_rule_an_unread_rule_and_a_plan_without_rules_are_told_apart(found, visible, state, classic, signals):
    blockers = MergeBlockers()
    branch = judge(blockers, found, visible)
    assert (branch.state, branch.classic) == (state, classic)
    assert [obstacle.signal for obstacle in blockers.obstacles] == signals


@pytest.mark.parametrize(
    ("found", "visible"),
    [
        (protection(classic=TIMED_OUT, branch=OPEN), None),
        (protection(classic=TIMED_OUT, branch=BY_CLASSIC), REVIEWED),
        (protection(classic=FORBIDDEN, branch=TIMED_OUT), REVIEWED),
        (protection(classic=FORBIDDEN, branch=WITH_CHECK), None),
        (protection(classic=FORBIDDEN, branch=BY_RULESETS), None),
        (protection(RULESET, classic=FORBIDDEN, branch=BY_RULESETS), TIMED_OUT),
        (protection(RULESET, classic=FORBIDDEN, branch=BY_CLASSIC), None),
        (protection(RULESET, classic=FORBIDDEN, branch=Branch(protected=True, classic=None)), None),
    ],
)
def test_the_classic_rule_is_a_gap_if_the_branch_and_graphql_show_too_little(found, visible):
    blockers = MergeBlockers()
    assert judge(blockers, found, visible).classic is None
    assert [obstacle.signal for obstacle in blockers.obstacles] == ["branch_protection"]


def test_a_hidden_classic_rule_is_pieced_together_and_the_rest_is_left_to_github():
    blockers = MergeBlockers()
    visible = Demands(approvals=2, checks=[needed("test"), needed("lint")])
    branch = judge(blockers, protection(RULESET, classic=FORBIDDEN, branch=WITH_CHECK), visible)
    assert branch.demands == Demands(approvals=2, checks=[needed("lint"), needed("test", 5)])
    assert branch.rule_types == ("pull_request",)
    assert blockers.left_to_github == ["the classic rule's settings that need admin rights to read"]


@pytest.mark.parametrize(
    ("found", "are_known"),
    [
        (protection(), True),
        (protection(classic=DISABLED, gap=DISABLED), True),
        (protection(classic=FORBIDDEN, branch=BY_CLASSIC), True),
        (protection(classic=FORBIDDEN, branch=TIMED_OUT), False),
        (protection(gap=FORBIDDEN), False),
    ],
)
def test_the_required_checks_can_be_known_while_other_settings_are_not(found, are_known):
    assert shows_checks(found) is are_known
