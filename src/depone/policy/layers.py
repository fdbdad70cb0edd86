"""Which layer decides a path's profile, and what each profile asks."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from depone.core.choices import Mode
from depone.guard.standing import covers
from depone.policy.models import PROFILES, Layer, Overrides, Profile
from depone.policy.schema import Policy
from depone.policy.yamltree import Location


@dataclass(frozen=True)
class Demands:
    mode: Mode = "light"
    grows_with_size: bool = True
    failing_test: bool = False
    deep: bool = False
    plan_approval: bool = False
    declared_tools: bool = False
    result_approval: bool = False
    claim_approval: bool = False

    def in_words(self) -> list[str]:
        words = {
            "A check on the very tree that is accepted.": True,
            "A plan, once the change is large.": self.mode == "light" and self.grows_with_size,
            "A plan.": self.mode == "standard",
            "An analysis, a plan and slices.": self.mode == "controlled",
            "A test that fails without the change.": self.failing_test,
            "A deep check of the changed lines.": self.deep,
            "A person's approval of the plan.": self.plan_approval,
            "Only tools whose effects are declared.": self.declared_tools,
            "A person's approval of a claim that a test was corrected.": self.claim_approval,
            "A person's approval of the result.": self.result_approval,
        }
        return [text for text, asked in words.items() if asked]


DEMANDS: dict[Profile, Demands] = {
    "fast": Demands(grows_with_size=False),
    "assist": Demands(),
    "review": Demands("standard", failing_test=True),
    "guarded": Demands(
        "standard", failing_test=True, deep=True, plan_approval=True, declared_tools=True, claim_approval=True
    ),
    "regulated": Demands(
        "controlled",
        failing_test=True,
        deep=True,
        plan_approval=True,
        declared_tools=True,
        result_approval=True,
        claim_approval=True,
    ),
}


@dataclass(frozen=True)
class Choice:
    """`at` is the place in the layer's file."""

    layer: Layer
    profile: Profile
    at: Location = ("profile",)


def choices(path: str | None, policy: Policy, outer: Overrides) -> list[Choice]:
    """The winner first. The organisation's profile is a floor, so a stricter one below it still wins."""
    near = sorted(
        (
            (len(re.split(r"[*?]", pattern)[0]), len(pattern.replace("*", "")), PROFILES.index(rule.profile), index)
            for index, rule in enumerate(policy.path_rules)
            for pattern in rule.paths
            if path is not None and covers([pattern], path)
        ),
        reverse=True,
    )
    indexes = dict.fromkeys(index for *_, index in near)
    found = [Choice("path", policy.path_rules[index].profile, ("pathRules", index)) for index in indexes]
    named: dict[Layer, Profile | None] = {"workspace": policy.profile, "task": outer.task, "user": outer.user}
    found += [Choice(layer, profile) for layer, profile in named.items() if profile]
    if outer.organisation:
        stricter = bool(found) and PROFILES.index(found[0].profile) > PROFILES.index(outer.organisation)
        found.insert(stricter, Choice("organisation", outer.organisation))
    return [*found, Choice("default", "assist")]


def profile_of(paths: Iterable[str], policy: Policy, outer: Overrides) -> Profile:
    """The strictest that any of the paths has."""
    wanted: list[str | None] = [*paths] if policy.path_rules else []
    return strictest(choices(path, policy, outer)[0].profile for path in wanted or [None])


def strictest(profiles: Iterable[Profile]) -> Profile:
    return max(profiles, key=PROFILES.index)
