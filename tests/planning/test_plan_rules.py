"""What a plan holds, and how its drafts are sent as issues."""

import pytest

from depone.core.gap import Gap
from depone.github.models import Draft, Listing
from depone.planning.models.plan import IssueSetOptions, PlanOptions
from depone.planning.rules import drafts, plan
from depone.scans.rules import knowledge
from repository_models import FORBIDDEN, NO_POLICY, checkout, issue, policy_with

MAKEFILE = "build:\n\ttrue\ntest:\n\ttrue\n"
PAYMENT = knowledge.domains()["payment"]
BODY = "Build the basket, and test it."


def plan_for(goal="Add a basket", files=None, effective=NO_POLICY, labels=(), labels_gap=None, **options):
    return plan.plan(
        checkout(files), effective, Listing(items=labels, gap=labels_gap), PlanOptions(goal=goal, **options)
    )


def added_tasks(result):
    """Return the tasks that a plan has beyond the usual ones of its kind of work, for each phase that has any."""
    added = {}
    for phase, step in zip(result.phases, knowledge.work(result.work_type).steps, strict=True):
        if phase.tasks != step.tasks:
            added[phase.phase] = list(phase.tasks[len(step.tasks) :])
    return added


def test_a_risk_domain_adds_defences_and_tests():
    tests = [f"Test: {scenario}" for scenario in PAYMENT.reject]
    assert added_tasks(plan_for("Add refunds")) == {"create": list(PAYMENT.defend), "test": tests}


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("Add a basket", {"test": ["Run `make test`."]}),
        ("Add api/basket.go", {"test": ["Run `make test`.", "Run `make test` in api."]}),
        ("docs: the basket", {}),
    ],
)
def test_the_declared_checks_of_the_named_packages_become_tasks(goal, expected):
    files = {"Makefile": MAKEFILE, "api/go.mod": "", "api/Makefile": MAKEFILE}
    assert added_tasks(plan_for(goal, files)) == expected


REVIEWED = {
    "riskRules": [{"id": "risk.db", "paths": ["db/**"], "level": "high", "domains": ["books"]}],
    "review": {"requiredReviewers": [{"id": "review.db", "riskRuleIds": ["risk.db"], "reviewers": ["@bo"]}]},
}
REVIEWED_BY_PATH = {
    "review": {
        "requiredReviewers": [
            {"id": "review.db", "paths": ["db/**"], "reviewers": ["@bo"]},
            {"id": "review.tables", "paths": ["db/*.sql"], "reviewers": ["@bo"]},
        ]
    },
}


@pytest.mark.parametrize(
    ("goal", "settings", "task"),
    [
        (
            "Add a basket",
            {"requiredChecks": [{"name": "ci", "source": "check_run", "appId": 1}]},
            "Pass the required checks: ci.",
        ),
        ("Add a basket", {"protectedPaths": ["db/**"]}, "Get an owner's review for any change to db/**."),
        ("Add a basket", {"review": {"requireIssueLink": True}}, "Link the issue in the pull request."),
        ("Add db/basket.sql", REVIEWED, "Get the approval of @bo."),
        ("Add a basket", REVIEWED, None),
        ("Add db/basket.sql", REVIEWED_BY_PATH, "Get the approval of @bo."),
        ("Add api/basket.sql", REVIEWED_BY_PATH, None),
        ("Release 2.0", {"release": {"requireChangelog": True}}, "The policy requires a changelog."),
        ("Release 2.0", {"release": {"requireRollbackPlan": True}}, "The policy requires a rollback plan."),
        ("Add a basket", {"release": {"requireChangelog": True}}, None),
    ],
)
def test_what_the_policy_asks_of_this_work_comes_in_the_last_phase(goal, settings, task):
    assert added_tasks(plan_for(goal, effective=policy_with(**settings))) == ({"review": [task]} if task else {})


@pytest.mark.parametrize(
    ("goal", "labels", "level"),
    [
        ("Add a basket", ("Enhancement",), "medium"),
        ("Add refunds", ("Enhancement",), "high"),
        ("Add API keys", ("Enhancement", "Security"), "high"),
        ("docs: the basket", (), "low"),
    ],
)
def test_drafts_have_only_the_repositorys_labels_and_a_risk_of_at_most_high(goal, labels, level):
    result = plan_for(goal, labels=["Security", "bug", "Enhancement"])
    assert {(draft.labels, draft.risk_level) for draft in result.issue_drafts} == {(labels, level)}


def test_labels_that_could_not_be_read_get_a_warning():
    assert plan_for(labels_gap=FORBIDDEN).warnings == ("Labels could not be read: the token may not.",)


@pytest.mark.parametrize(
    ("goal", "criteria", "is_guess", "questions"),
    [
        ("Add a basket", ["It holds items"], False, ()),
        ("Add a basket", [], False, knowledge.work("feature").ask),
        ("Add refunds", ["It pays once"], False, PAYMENT.ask),
        ("A basket", ["It holds items"], True, ("What kind of work is this? Give workType.",)),
    ],
)
def test_a_plan_asks_about_a_guessed_kind_its_domains_and_missing_criteria(goal, criteria, is_guess, questions):
    result = plan_for(goal, acceptance_criteria=criteria)
    assert (result.needs_clarification, result.questions) == (is_guess, questions)


@pytest.mark.parametrize(
    ("goal", "risks"),
    [
        ("Add a basket", ()),
        ("Add a webhook", ("It touches network-boundary ('webhook').",)),
        ("Close the XSS", ("It is security work.",)),
    ],
)
def test_a_hazard_is_named_as_a_risk_if_it_is_high_or_lies_in_a_domain(goal, risks):
    result = plan_for(goal)
    assert result.risks == knowledge.work(result.work_type).risks + risks


def test_the_callers_criteria_go_to_the_draft_that_does_the_work():
    result = plan_for("Add a\nbasket", acceptance_criteria=["It holds\nitems"])
    assert result.suggested_issues == ("Design: Add a basket", "Implement: Add a basket", "Test: Add a basket")
    assert ["- [ ] It holds items\n" in draft.body for draft in result.issue_drafts] == [False, True, False]


def test_a_draft_has_a_section_only_if_there_is_something_to_say():
    assert "### Constraints\n\n- No new library" in plan_for(constraints=["No new\nlibrary"]).issue_drafts[0].body
    headings = [line for line in plan_for().issue_drafts[0].body.splitlines() if line.startswith("#")]
    assert headings == ["### Goal", "### Tasks", "### Acceptance criteria"]


def outgoing(*written, prefix=None):
    issues = [Draft(**{"title": "Basket", "body": BODY, "labels": ["bug"]} | fields) for fields in written]
    return drafts.outgoing(IssueSetOptions(title_prefix=prefix, issues=issues))


def test_a_title_is_sent_on_one_line_after_its_prefix():
    assert outgoing({"title": " A\nbasket"}, prefix="[shop]")[0].title == "[shop] A basket"
    assert outgoing({})[0].title == "Basket"


@pytest.mark.parametrize(
    ("fields", "is_same"),
    [
        ({"title": "Cafe\u0301"}, True),
        ({"labels": []}, True),
        ({"body": BODY.replace(" ", "\r\n")}, True),
        ({"title": "Tea"}, False),
        ({"body": f"{BODY} Soon."}, False),
    ],
)
def test_drafts_with_the_same_words_are_one_issue(fields, is_same):
    one, other = outgoing({"title": "Caf\u00e9"}, {"title": "Caf\u00e9"} | fields)
    assert (one.key == other.key) is is_same


def test_an_issue_is_found_again_by_its_marker_but_a_pull_request_that_quotes_it_is_not():
    [item] = outgoing({})
    assert item.body == f"<!-- depone:issue:{item.key} -->\n{BODY}"
    assert drafts.key_in(issue(body=item.body)) == item.key
    assert drafts.key_in(issue(body=item.body, is_pull=True)) is None
    assert drafts.key_in(issue(body=BODY)) is None


@pytest.mark.parametrize(
    ("fields", "warning"),
    [
        ({"title": "a" * 256}, None),
        ({"title": "a" * 257}, "will be refused. Its title must have 1 to 256 characters."),
        ({"title": " "}, "will be refused. Its title must have 1 to 256 characters."),
        ({"body": "word " * 13_000}, None),
        ({"body": "word " * 13_000 + "."}, "will be refused. Its body is over 65,000 characters."),
        (
            {"body": "Use ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0eF2hJ4"},
            "will be refused. It holds a GitHub token. Take that out.",
        ),
        ({"title": "Basket"}, "repeats an earlier draft, and is made only once."),
        ({"body": "To do." + " " * 30}, "has little or no body."),
        ({"labels": []}, "has no labels."),
        ({"labels": ["BUG", "urgent"]}, "has labels that the repository lacks: urgent."),
    ],
)
def test_a_preview_warns_of_what_is_amiss_in_a_draft(fields, warning):
    items = outgoing({}, {"title": "Other"} | fields)
    assert list(drafts.warnings(items, ["Bug"])) == ([f"Draft 2 {warning}"] if warning else [])


def test_labels_are_not_doubted_if_the_repositorys_are_unknown():
    assert list(drafts.warnings(outgoing({}), None)) == []


def test_a_preview_names_the_issue_that_exists_and_a_failure_its_draft():
    _, item = outgoing({}, {})
    assert (item.preview(issue()).existing_number, item.preview(None).existing_number) == (3, None)
    assert item.failed("No.").input_index == 1


@pytest.mark.parametrize(
    ("kind", "status", "outcome"),
    [
        ("unavailable", 400, "It was not created"),
        ("rate_limited", None, "It was not created"),
        ("unavailable", 500, "It may not have been created"),
        ("malformed", 201, "It may not have been created"),
        ("timed_out", None, "It may not have been created"),
    ],
)
def test_only_a_refusal_proves_that_no_issue_was_created(kind, status, outcome):
    reason = drafts.failure_reason(Gap(kind=kind, detail="it failed", status=status))
    assert reason == f"{outcome}: it failed. Try again. Repeating the call is safe."


@pytest.mark.parametrize(
    ("existing", "has", "losses"),
    [
        (False, {"labels": ["BUG"], "assignees": ["Ann"]}, []),
        (False, {"labels": ["bug"]}, ["GitHub dropped the assignees ann from #3. Setting them takes push access."]),
        (True, {"assignees": ["ann"]}, ["#3 was there already, and lacks the labels bug. It was not edited."]),
    ],
)
def test_what_an_issue_lacks_of_its_draft_is_told(existing, has, losses):
    [item] = outgoing({"assignees": ["ann"]})
    assert list(drafts.losses(item.made(issue(**has), existing=existing))) == losses
