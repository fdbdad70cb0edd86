import pytest

from depone.core.change import ChangedFile, Hunk
from depone.policy.models import Overrides
from depone.policy.schema import Policy
from depone.tasks.rules import ceremony
from task_states import approval, task


def changed(path, role="source", lines=1, **fields):
    hunk = Hunk(start=1, text="\n".join(["x"] * lines))
    return ChangedFile(path=path, status="modified", role=role, added=(hunk,), **fields)


def weighed(fields, files=(), **settings):
    return ceremony.weigh(task(**fields), Policy.model_validate({"schemaVersion": 1, **settings}), Overrides(), files)


@pytest.mark.parametrize(
    ("fields", "files", "mode"),
    [
        ({}, [], "light"),
        ({"risk": "medium"}, [], "standard"),
        ({"risk": "high"}, [], "controlled"),
        ({"risk": "critical"}, [], "controlled"),
        ({"mode": "controlled"}, [], "controlled"),
        ({"profile": "review"}, [], "standard"),
        ({"profile": "regulated"}, [], "controlled"),
        ({}, [changed(f"{number}.py") for number in range(10)], "light"),
        ({}, [changed(f"{number}.py") for number in range(11)], "standard"),
        ({}, [changed("a.py", lines=200), changed("b.py", lines=200)], "light"),
        ({}, [changed("a.py", lines=200), changed("b.py", lines=201)], "standard"),
        ({}, [changed("tests/test_a.py", "test", lines=401)], "light"),
    ],
)
def test_risk_profile_and_size_decide_the_mode(fields, files, mode):
    assert weighed(fields, files).mode == mode


def test_under_the_fast_profile_size_asks_for_no_plan():
    assert weighed({"profile": "fast"}, [changed("a.py", lines=401)], profile="fast").mode == "light"


def test_only_a_higher_mode_sends_a_task_back_to_its_first_stage():
    working = {"mode": "standard", "checkpoints": {"CP1": "passed"}, "reasons": ("It was asked for.",)}
    assert weighed(working | {"risk": "medium"}) == task(**working, risk="medium")
    raised = weighed(working | {"risk": "high"})
    assert (raised.stage, raised.checkpoints) == ("analysis", {})
    assert raised.reasons == ("It was asked for.", "The risk is high.")


@pytest.mark.parametrize(
    ("fields", "files", "risk"),
    [
        ({"goal": "Add a database migration"}, [], "high"),
        ({"goal": "Add a database migration"}, [changed("calc.py")], "low"),
        ({"allow": ("migrations/**",)}, [], "high"),
        ({"allow": ("migrations/**",)}, [changed("calc.py")], "low"),
        ({}, [changed("migrations/a.py")], "high"),
        ({}, [changed("calc.py", old_path="migrations/a.py")], "high"),
        ({}, [changed("docs/migrations/a.md", "docs")], "low"),
        ({"work_type": "docs", "goal": "Document the database migration"}, [], "low"),
        ({"work_type": "docs"}, [changed("migrations/a.py")], "high"),
        ({"work_type": "security"}, [changed("calc.py")], "high"),
        ({"risk": "critical"}, [changed("migrations/a.py")], "critical"),
    ],
)
def test_the_goal_and_the_scope_tell_the_risk_until_changed_code_does(fields, files, risk):
    assert weighed(fields, files).risk == risk


def test_a_risk_rule_counts_for_any_path_and_gives_its_reason_once():
    rules = [{"id": "risk.terms", "paths": ["docs/**"], "level": "medium", "domains": ["legal"]}]
    files = [changed("docs/terms.md", "docs")]
    raised = weighed({}, files, riskRules=rules)
    assert raised.reasons == ("The risk rule risk.terms covers docs/terms.md.", "The risk is medium.")
    assert weighed(dict(raised), files, riskRules=rules) == raised


@pytest.mark.parametrize(
    ("allow", "profile"),
    [
        ("lib/**", "guarded"),
        ("lib/**/*.py", "guarded"),
        ("lib/a.py", "guarded"),
        ("docs/**", "assist"),
        ("**", "assist"),
    ],
)
def test_a_scope_has_the_profile_of_the_paths_in_it(allow, profile):
    assert weighed({"allow": (allow,)}, pathRules=[{"paths": ["lib/?*"], "profile": "guarded"}]).profile == profile


def test_a_task_takes_the_policys_settings_for_stages_and_cards():
    after = weighed({}, tasks={"confirmStages": True, "cards": "off"})
    assert (after.confirm_stages, after.cards) == (True, "off")


@pytest.mark.parametrize(("risk", "raised"), [("low", "high"), ("medium", "high"), ("high", "critical")])
def test_the_third_failure_in_a_row_raises_the_risk_and_voids_the_approval(risk, raised):
    after = ceremony.after_run(task(risk=risk, failures=2, approval=approval()), passed=False)
    assert (after.risk, after.approval, after.reasons) == (raised, None, ("Verification failed 3 times in a row.",))


@pytest.mark.parametrize(("failures", "passed", "counted"), [(1, False, 2), (3, False, 4), (2, True, 0)])
def test_any_other_check_is_only_counted(failures, passed, counted):
    assert ceremony.after_run(task(failures=failures), passed) == task(failures=counted)
