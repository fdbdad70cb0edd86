"""One verdict from `check` and `pr`, and what GitHub's reviews say for a person."""

import json
from datetime import date, timedelta

import pytest

from fake_github.world import CHANGE
from support import BROKEN, FIXED, TESTS, noise, policy, pr


@pytest.fixture
def joined(project, hub, depone, tmp_path):
    """Checks the last commit, makes it the pull request, and returns a function that gives the one verdict."""

    def prepare(flags=""):
        depone(f"check --base HEAD~1 {flags} --save-snapshot '{tmp_path}/check.json'")
        hub.mirror(project, project.git("rev-parse", "HEAD~1"), project.git("rev-parse", "HEAD"))
        return judge

    def judge(*says):
        (tmp_path / "pr.json").unlink(missing_ok=True)
        depone(f"pr 7 --save-snapshot '{tmp_path}/pr.json'")
        return json.loads(
            depone(f"replay '{tmp_path}/pr.json' --check '{tmp_path}/check.json' --format json --post", *says)
        )

    return prepare


def test_a_persons_review_of_the_present_head_approves_a_claim(project, hub, joined):
    project.calc(policy("profile: guarded"))
    edit = {"calc.py": BROKEN, "tests/test_calc.py": TESTS.partition("def test_add")[0] + TESTS.rpartition("\n\n\n")[2]}
    project.commit(edit, "Subtract\n\nTest-Change: test_add: adding is given up")
    judge = joined()

    def claim():
        return next(item for item in judge()["evidence"] if item["id"] == "tests:intended")

    assert claim()["limitations"] == ["alice approved the present head in a review."]
    hub.writers.add("helper[bot]")
    hub.pull.reviews[0]["at"] = "2025-01-01T00:00:00Z"
    for name in ("dev", "helper[bot]", "visitor"):
        hub.review(name)
    assert claim()["required"]
    assert "adding is given up" in hub.pull.comments[0]["body"]


def test_a_check_of_another_commit_counts_for_nothing_and_is_not_posted(project, hub, joined):
    project.calc().commit({"calc.py": FIXED})
    judge = joined("--no-run")
    hub.push({"calc.py": BROKEN})
    assert judge("Nothing was posted")["verdict"] == "needs_evidence"
    assert hub.pull.comments == []


@pytest.mark.parametrize("how", ["approved", "by another", "before a push", "pushed directly", "widened since"])
def test_a_waiver_applies_only_if_its_approver_approved_its_pull_request(hub, how):
    def waivers(*paths):
        days = {"requested": str(date.today()), "expires": str(date.today() + timedelta(days=9))}
        waiver = {"id": "W-1", "rule": "security.secret", "paths": paths, "reason": "Revoked", "control": "None"}
        return {
            ".depone/waivers.yml": json.dumps({"waivers": [waiver | days | {"requester": "dev", "approver": "Bob"}]})
        }

    earlier = hub.propose(waivers("keys.py"), number=5, state="merged", approved=False)
    hub.review("alice" if how == "by another" else "bob")
    if how == "before a push":
        hub.push({"README.md": "More\n"})
    hub.propose({**CHANGE, "keys.py": f"key = 'ghp_{noise(36)}'\n"})
    merge = hub.advance(waivers("keys.py"))
    if how != "pushed directly":
        earlier.merge_commit = merge
    if how == "widened since":
        hub.advance(waivers("keys.py", "src/**"))
    result = pr()
    expected = ("attention", False) if how == "approved" else ("blocked", True)
    assert (result.verdict, "waiver.unconfirmed" in result.rules) == expected, result


def test_the_gate_can_wait_for_a_running_check(hub):
    suite = hub.workflow({"slow": None}, path="slow.yml")

    def finish():
        suite["conclusion"] = hub.runs[-1]["conclusion"] = "success"

    hub.fail("/pulls/7$", before=finish, skip=2)
    assert pr(wait=120).verdict == "ready"
