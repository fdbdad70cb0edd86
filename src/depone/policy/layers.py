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
    """What a profile asks before a task is accepted."""

    mode: Mode = "light"
    grows_with_size: bool = True
    failing_test: bool = False
    deep: bool = False
    plan_approval: bool = False
    declared_tools: bool = False
    result_approval: bool = False
    claim_approval: bool = False

    def in_words(self) -> list[str]:
        """Return one sentence for each demand."""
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
    """The profile that one layer names. `at` is its place in the layer's file."""

    layer: Layer
    profile: Profile
    at: Location = ("profile",)


def choices(path: str | None, policy: Policy, outer: Overrides) -> list[Choice]:
    """Return every layer's choice of profile for a path, the winner first."""
    found = []
    if path is not None:
        for index in _rules_by_nearness(path, policy):
            found.append(Choice("path", policy.path_rules[index].profile, ("pathRules", index)))
    if policy.profile:
        found.append(Choice("workspace", policy.profile))
    if outer.task:
        found.append(Choice("task", outer.task))
    if outer.user:
        found.append(Choice("user", outer.user))
    if outer.organisation:
        floor = Choice("organisation", outer.organisation)
        # The organisation's profile is a floor, so a stricter one below it still wins.
        if found and PROFILES.index(found[0].profile) > PROFILES.index(floor.profile):
            found.insert(1, floor)
        else:
            found.insert(0, floor)
    found.append(Choice("default", "assist"))
    return found


def _rules_by_nearness(path: str, policy: Policy) -> list[int]:
    """Return the indexes of the path rules that cover a path.

    The most specific pattern comes first, then the stricter profile, and then the later rule.
    """
    ranked = []
    for index, rule in enumerate(policy.path_rules):
        for pattern in rule.paths:
            if covers([pattern], path):
                specificity = len(literal_prefix(pattern)), len(pattern.replace("*", ""))
                ranked.append((specificity, PROFILES.index(rule.profile), index))
    ranked.sort(reverse=True)
    indexes = [index for _, _, index in ranked]
    return list(dict.fromkeys(indexes))


def literal_prefix(pattern: str) -> str:
    """Return the text of a glob before its first wildcard."""
    return re.split(r"[*?]", pattern)[0]


def profile_of(paths: Iterable[str], policy: Policy, outer: Overrides) -> Profile:
    """Return the strictest profile that any of the paths has."""
    profiles = []
    if policy.path_rules:
        profiles = [choices(path, policy, outer)[0].profile for path in paths]
    if not profiles:
        return choices(None, policy, outer)[0].profile
    return strictest(profiles)


def strictest(profiles: Iterable[Profile]) -> Profile:
    return max(profiles, key=PROFILES.index)
