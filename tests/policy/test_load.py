import hashlib
import json

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from depone.core import limits
from depone.core.change import Document
from depone.governance.commands.policy import policy_schema
from depone.policy import yamltree
from depone.policy.load import load

FULL = """schemaVersion: 1
defaultWorkType: bugfix
requiredChecks:
  - {name: test, source: check_run, appId: 15368}
protectedPaths: ["支付/**"]
riskRules:
  - id: risk.auth
    paths: ["auth/**"]
    level: high
    domains: [authorization]
labels:
  releaseBlocking: []
review:
  requireIssueLink: true
  requiredReviewers:
    - id: review.auth
      riskRuleIds: [risk.auth]
      reviewers: ["@org/security", "@managed_user"]
release:
  requireChangelog: true
"""


def read(text):
    return load(Document.of("p.yml", text if isinstance(text, bytes) else text.encode(), limits.POLICY_BYTES))


def test_every_field_loads_with_its_source():
    rules = {rule.id: rule for rule in read(FULL).rules()}
    assert (rules["risk.auth"].line, rules["review.require_issue_link"].line) == (7, 14)
    assert rules["release.require_rollback_plan"].source == "default"
    jsonschema.validate(yaml.safe_load(FULL), policy_schema())


def test_the_default_digest_is_that_of_the_compatible_fields():
    fields = {
        "schemaVersion": 1,
        "requiredChecks": [],
        "protectedPaths": [],
        "riskRules": [],
        "labels": {"releaseBlocking": ["do-not-merge", "blocked", "release-blocker", "security-blocker"]},
        "review": {"requireIssueLink": False, "requireCodeOwnersForProtectedPaths": False, "requiredReviewers": []},
        "release": {"requireChangelog": False, "requireRollbackPlan": False},
    }
    assert (
        load(None).digest
        == hashlib.sha256(json.dumps(fields, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
    )
    assert read("schemaVersion: 1\ncommands: {lint: x}").digest != load(None).digest


@pytest.mark.parametrize(
    "text", ["\ufeff" + FULL, FULL.replace("\n", "\r\n"), f"---\n\n{FULL}\n\n", FULL.replace("true", "True")]
)
def test_how_it_was_saved_changes_nothing(text):
    assert read(text).digest == read(FULL).digest != load(None).digest


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        (FULL.replace("protectedPaths", "protectedPath"), 5, "did you mean 'protectedPaths'"),
        (FULL.replace("requireIssueLink", "require_issue_link"), 14, "did you mean 'requireIssueLink'"),
        (FULL.replace("high", "High"), 9, "did you mean 'high'"),
        (FULL.replace("[risk.auth]", "[risk.Auth]"), 17, "did you mean 'risk.auth'"),
        (FULL.replace("Link: true", "Link: 'yes'"), 14, "true or false"),
        (FULL.replace('"auth/**"', '"../x"'), 8, "'..'"),
        (FULL.replace('["支付/**"]', "[a, A]"), 5, "twice"),
        (FULL.replace("15368", "0"), 4, "greater than 0"),
        (FULL + "labels: {}\n", 21, "repeated"),
        (FULL + "tests:\n  junit: a.xml\n", 21, "needs the command"),
        ("schemaVersion: true", 1, "number 1"),
        ("schemaVersion：1\n", 1, "full-width"),
        ("schemaVersion: 1\nlabels:\n\treleaseBlocking: []", 3, "tab"),
        ("# nothing\n", 1, "empty"),
        ("schemaVersion:\xa01", 1, "no-break"),
        (FULL.encode("gbk"), 5, "UTF-8"),
        (FULL.encode("utf-16"), 1, "UTF-8"),
        ("a: " + "[" * 30 + "]" * 30, 1, "deeper than 20"),
        ("a: &a [" + "1," * 900 + "]\nb: [*a, *a]", 2, "2,000 values"),
        ("a: &a 1\nb: [" + "*a," * 21 + "]", 2, "20 aliases"),
        ("#" * 70_000, None, "limit"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_errors_name_line_and_cause(text, line, says):
    effective = read(text)
    assert (effective.problems[0].line, effective.digest) == (line, load(None).digest)
    assert says in effective.problems[0].message


WORDS = st.text("abc 文:#-", min_size=1, max_size=5) | st.sampled_from(["on", "true", "12"])
DATA = st.recursive(
    WORDS | st.booleans() | st.integers(-99, 99),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)


@given(DATA)
def test_yaml_round_trips(data):
    assert yamltree.parse(yaml.safe_dump([data]), depth=20, values=2000, aliases=20).data == [data]


@given(st.integers(0, len(FULL)), st.text("[]{}:&*!|>'\"\n -?<", max_size=4))
def test_damage_gives_a_policy_or_a_problem(at, junk):
    effective = read(FULL[:at] + junk + FULL[at + 1 :])
    assert bool(effective.problems) != (len(effective.sources) == 2)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("---\na: 1", "more than one YAML document"),
        ("protectedPaths: [!a b]", "tags are not supported"),
        ("? [a]\n: b", "a key must be plain text"),
        ("protectedPaths: [*a]", "names no anchor"),
        ("a: \x01", "control characters"),
        ('protectedPaths: ["a\\x01"]', "control characters"),
        ("review: {requiredReviewers: [{id: review.a, reviewers: ['@a']}]}", "needs riskRuleIds or paths"),
        ("fanout: {generators: [{agent: a, command: b}]}", "exactly one of agent, command and pool"),
    ],
)
def test_what_a_policy_cannot_hold_is_named(text, said):
    assert [said in problem.message for problem in read(f"schemaVersion: 1\n{text}\n").problems] == [True]
