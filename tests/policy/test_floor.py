import pytest
import yaml

from depone.core.change import Document
from depone.policy import floor
from depone.policy.load import load
from depone.policy.models import Floor
from depone.policy.schema import Policy


def policy(text):
    return Policy.model_validate(yaml.safe_load(f"schemaVersion: 1\n{text}"))


def document(path, text):
    return Document(path=path, text=f"schemaVersion: 1\n{text}")


def risk(path):
    return f"{{id: risk.auth, paths: [{path}], level: high, domains: [auth]}}"


def path_rules(*rules):
    return yaml.safe_dump({"pathRules": [{"paths": [path], "profile": profile} for path, profile in rules]})


@pytest.mark.parametrize(
    ("field", "upper", "lower", "both", "is_overruled"),
    [
        ("protectedPaths", "[a, b]", "[b, c]", "[a, b, c]", False),
        ("protectedPaths", "[Keys/]", "[keys/]", "[Keys/, '?eys/']", False),
        ("protectedPaths", "[Keys/]", "[keys/, '?eys/']", "[Keys/, '?eys/']", False),
        ("guard.forbid", "[Keys]", "[keys]", "[Keys, keys]", False),
        ("labels.releaseBlocking", "[Hold]", "[hold, wip]", "[Hold, wip]", False),
        ("optionalChecks", "[a, b]", "[b, c]", "[b]", True),
        ("optionalChecks", "[a, Lint]", "[lint]", "[lint]", False),
        ("tests.passEnv", "[TOKEN]", "[token]", "[]", True),
        ("tasks.allow", "[a, b]", "[b]", "[b]", False),
        ("tasks.allow", "[a]", "[b]", "[a]", True),
        ("tasks.cards", "auto", "required", "required", False),
        ("tasks.cards", "required", "'off'", "required", True),
        ("profile", "review", "guarded", "guarded", False),
        ("profile", "review", "fast", "review", True),
        ("deep.minMutationScore", "60", "80", "80", False),
        ("sandbox.required", "true", "false", "true", True),
        ("tests.compareBehaviour", "false", "true", "true", False),
        ("tests.compareBehaviour", "true", "false", "true", True),
        ("waivers.maxDays", "30", "10", "10", False),
        ("guard.breakGlass", "false", "true", "false", True),
        ("commands.lint", "auto", "other", "auto", True),
        ("trust", "{signers: []}", "{thresholds: {policy: 1}}", "{signers: []}", True),
        ("language", "en", "zh", "zh", False),
    ],
)
def test_where_both_set_a_field_the_repository_can_only_tighten_it(field, upper, lower, both, is_overruled):
    key = field.replace(".", ":\n  ")
    merged, overruled = floor.tighten(policy(f"{key}: {upper}"), policy(f"{key}: {lower}"))
    assert merged.model_dump() == policy(f"{key}: {both}").model_dump()
    assert overruled == ([field] if is_overruled else [])


def test_what_only_one_sets_counts_and_a_default_overrules_nothing():
    merged, overruled = floor.tighten(
        policy("tests: {timeoutSeconds: 60}\nlanguage: zh"), policy("tests: {python: py}")
    )
    assert (merged.tests.timeout_seconds, merged.tests.python, overruled) == (60, "py", [])
    assert merged.language is None


def test_a_null_in_the_organisations_policy_sets_nothing():
    merged, overruled = floor.tighten(policy("commands: {lint: null}"), policy("commands: {lint: ruff}"))
    assert (merged.commands.lint, overruled) == ("ruff", [])


def test_the_default_labels_go_on_blocking_beside_the_organisations():
    merged, _ = floor.tighten(policy("labels: {releaseBlocking: [hold, Blocked]}"), policy(""))
    assert merged.labels.release_blocking == ["hold", "Blocked", "do-not-merge", "release-blocker", "security-blocker"]


@pytest.mark.parametrize(
    ("path", "rules"),
    [
        ("auth", [("risk.auth", ["auth"])]),
        ("login", [("risk.auth", ["auth"]), ("risk.auth.own", ["login"])]),
        ("Auth", [("risk.auth", ["auth"]), ("risk.auth.own", ["Auth"])]),
    ],
)
def test_a_risk_rule_with_the_organisations_id_stands_beside_it_and_keeps_its_reviewers(path, rules):
    reviewers = "review: {requiredReviewers: [{id: review.auth, riskRuleIds: [risk.auth], reviewers: ['@ann']}]}"
    merged, _ = floor.tighten(policy(f"riskRules: [{risk('auth')}]"), policy(f"riskRules: [{risk(path)}]\n{reviewers}"))
    assert [(rule.id, rule.paths) for rule in merged.risk_rules] == rules
    (reviewer_rule,) = merged.review.required_reviewers
    assert [rule.paths for rule in merged.risk_rules if rule.id in reviewer_rule.risk_rule_ids] == [[path]]


def test_a_risk_rule_with_an_id_of_its_own_keeps_it():
    own = f"""riskRules: [{risk("pay").replace("risk.auth", "risk.pay")}]
review:
  requiredReviewers:
    - {{id: review.pay, riskRuleIds: [risk.pay], reviewers: ['@ann']}}
    - {{id: review.docs, paths: [docs], reviewers: ['@bob']}}
"""
    merged, _ = floor.tighten(policy(f"riskRules: [{risk('auth')}]"), policy(own))
    assert [rule.id for rule in merged.risk_rules] == ["risk.auth", "risk.pay"]
    assert [rule.risk_rule_ids for rule in merged.review.required_reviewers] == [["risk.pay"], []]


@pytest.mark.parametrize(
    ("upper", "lower", "profiles", "overruled"),
    [
        ("profile: review", path_rules(("src/**", "fast")), ["review"], ["pathRules"]),
        ("profile: review", path_rules(("src/**", "guarded")), ["guarded"], []),
        (path_rules(("src/**", "review")), path_rules(("src/a/**", "fast")), ["review", "review"], ["pathRules"]),
        (path_rules(("src/a/**", "review")), path_rules(("src/**", "fast")), ["review", "review"], ["pathRules"]),
        (path_rules(("src/**", "review")), path_rules(("docs/**", "fast")), ["fast", "review"], []),
        (path_rules(("docs/**", "fast")), "profile: guarded", ["guarded"], []),
    ],
)
def test_no_path_rule_undoes_what_the_other_policy_asks_there(upper, lower, profiles, overruled):
    merged, found = floor.tighten(policy(upper), policy(lower))
    assert ([rule.profile for rule in merged.path_rules], found) == (profiles, overruled)


def test_the_highest_floor_has_the_last_word_and_each_conflict_names_both_lines():
    top = Floor(source="top.yml", document=document("top.yml", "commands: {lint: a}"))
    middle = Floor(source="middle.yml", document=document("middle.yml", "\n\ncommands: {type: b, lint: b}"))
    effective = floor.under(load(document("own.yml", "commands:\n  type: c")), [top, middle])
    assert (effective.policy.commands.lint, effective.policy.commands.type) == ("a", "b")
    assert effective.conflicts[0] == "commands.type: own.yml:3 is overruled by middle.yml:4"
    assert [source.path for source in effective.sources] == [None, "own.yml", "middle.yml", "top.yml"]
    assert (effective.floors, effective.problems) == ((top, middle), ())


@pytest.mark.parametrize(("managed", "profile"), [(True, None), (False, "review")])
def test_a_managed_floor_keeps_its_profile_as_a_layer_of_its_own(managed, profile):
    upper = Floor(
        source="org.yml", document=document("org.yml", "profile: review\nprotectedPaths: [a]"), managed=managed
    )
    merged = floor.under(load(None), [upper]).policy
    assert (merged.profile, merged.protected_paths) == (profile, ["a"])


def test_the_problems_of_every_layer_are_kept():
    upper = Floor(source="org.json", document=document("org.yml", "profile: 1"), problem="it has expired")
    effective = floor.under(load(document("own.yml", "profile: 1")), [upper])
    assert [problem.path for problem in effective.problems] == ["org.yml", "org.json", "own.yml"]
    assert str(effective.problems[1]) == "org.json: it has expired"


def test_lists_that_are_too_long_together_leave_the_floor_in_force_and_a_problem():
    upper = Floor(source="org.yml", document=document("org.yml", "protectedPaths: [a]"))
    effective = floor.under(load(document("own.yml", f"protectedPaths: {list(map(str, range(200)))}")), [upper])
    assert effective.policy.protected_paths == ["a"]
    assert "a list is past its limit" in effective.problems[0].message
