"""Each rule's title and explanation, which `explanations.toml` holds."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib import resources

from depone.report.translation import translated as _


@dataclass(frozen=True)
class Explanation:
    """`why` gives the reason for a rule. `ways` are the ways to clear its finding, beside the rule's own remedy."""

    title: str
    why: str = ""
    example: str = ""
    ways: tuple[str, ...] = ()


@cache
def by_rule() -> dict[str, Explanation]:
    """Return the explanations in English, by the ids of their rules."""
    text = (resources.files(__package__) / "explanations.toml").read_text(encoding="utf-8")
    explanations = {}
    for rule, entry in tomllib.loads(text).items():
        ways = tuple(entry.get("ways", ()))
        explanations[rule] = Explanation(entry["title"], entry["why"], entry["example"].strip("\n"), ways)
    return explanations


def of(rule: str) -> Explanation:
    """Return a rule's explanation. A rule that has none gets a title that is made from its id."""
    if rule in by_rule():
        return by_rule()[rule]
    return Explanation(rule.replace(".", ": ").replace("_", " ").capitalize())


def title(rule: str) -> str:
    """Return a rule's title in the reader's language."""
    return _(of(rule).title)
