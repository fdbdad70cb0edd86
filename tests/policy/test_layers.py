import pytest

from depone.policy import layers
from depone.policy.models import Overrides
from depone.policy.schema import Policy

CHECK = "A check on the very tree that is accepted."
GUARDED = [
    "A test that fails without the change.",
    "A deep check of the changed lines.",
    "A person's approval of the plan.",
    "Only tools whose effects are declared.",
    "A person's approval of a claim that a test was corrected.",
]


def policy(*rules, profile=None):
    path_rules = [{"paths": paths.split(), "profile": name} for paths, name in rules]
    return Policy.model_validate({"schemaVersion": 1, "profile": profile, "pathRules": path_rules})


@pytest.mark.parametrize(
    ("profile", "demands"),
    [
        ("fast", []),
        ("assist", ["A plan, once the change is large."]),
        ("review", ["A plan.", "A test that fails without the change."]),
        ("guarded", ["A plan.", *GUARDED]),
        ("regulated", ["An analysis, a plan and slices.", *GUARDED, "A person's approval of the result."]),
    ],
)
def test_what_each_profile_asks(profile, demands):
    assert layers.DEMANDS[profile].in_words() == [CHECK, *demands]


def test_the_nearer_layer_wins_even_if_it_is_laxer():
    found = layers.choices("a", policy(("a", "fast"), profile="review"), Overrides(task="guarded", user="regulated"))
    assert [(choice.layer, choice.profile) for choice in found] == [
        ("path", "fast"),
        ("workspace", "review"),
        ("task", "guarded"),
        ("user", "regulated"),
        ("default", "assist"),
    ]


@pytest.mark.parametrize(
    ("profile", "user", "order"),
    [
        (None, None, ["organisation"]),
        ("fast", None, ["organisation", "workspace"]),
        ("review", None, ["organisation", "workspace"]),
        ("guarded", "fast", ["workspace", "organisation", "user"]),
    ],
)
def test_only_a_stricter_profile_beats_the_organisations(profile, user, order):
    found = layers.choices(None, policy(profile=profile), Overrides(organisation="review", user=user))
    assert [choice.layer for choice in found] == [*order, "default"]


@pytest.mark.parametrize(
    ("rules", "order"),
    [
        ([("src/pay/**", "fast"), ("src/**/cards.py", "guarded"), ("docs/**", "guarded")], [0, 1]),
        ([("src/**/*.py", "fast"), ("src/**", "guarded")], [0, 1]),
        ([("src/**", "guarded"), ("src/**", "fast")], [0, 1]),
        ([("src/**", "fast"), ("src/**", "fast")], [1, 0]),
        ([("** src/pay", "fast"), ("src/**", "guarded")], [0, 1]),
    ],
)
def test_the_most_specific_path_rule_wins_and_then_the_stricter(rules, order):
    found = layers.choices("src/pay/cards.py", policy(*rules), Overrides())
    assert [choice.at for choice in found[:-1]] == [("pathRules", index) for index in order]


@pytest.mark.parametrize(
    ("paths", "profile"),
    [([], "review"), (["docs/a"], "fast"), (["docs/a", "b"], "review"), (["docs/a", "pay/c", "b"], "guarded")],
)
def test_a_change_has_the_strictest_profile_of_its_paths(paths, profile):
    settings = policy(("docs", "fast"), ("pay", "guarded"), profile="review")
    assert layers.profile_of(paths, settings, Overrides()) == profile
