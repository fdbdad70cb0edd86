"""Lays an organisation's policy under a repository's, which can then only tighten it.

The organisation's policy is called the upper one here, since it has more authority, and the repository's the lower.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from depone.core.evidence import PolicySource
from depone.policy.layers import literal_prefix
from depone.policy.load import Effective, digest_of, load
from depone.policy.models import PROFILES, Floor, PolicyProblem
from depone.policy.schema import Policy

# The settings that a policy file writes, by their dotted names, such as "guard.forbid".
_Fields = dict[str, Any]

# A managed floor applies these sections as a layer of its own, so they are not merged.
_LAYERED_SECTIONS = ("guard", "sandbox", "profile")
# These sections count as one field, and are not merged key by key.
_WHOLE_SECTIONS = {"trust", "deep.coverage", "tasks.rollback", "extends"}
# These are not taken from the organisation's policy. Path rules are merged in a step of their own.
_NOT_INHERITED = {"extends", "pathRules", "agents", "schemaVersion", "language"}
_BLOCKING_LABELS = "labels.releaseBlocking"
# These lists cannot hold two entries that differ only in letter case. In any other, such entries differ in meaning.
_IGNORING_CASE = {"requiredChecks", "optionalChecks", "acceptance.producers", "protectedPaths", _BLOCKING_LABELS}

# How the two values of a field combine. For a field that is in none of these, the organisation's stands if it has one.
_UNION = {
    "requiredChecks",
    "protectedPaths",
    _BLOCKING_LABELS,
    "verify.require",
    "guard.forbid",
    "sandbox.hide",
    "waivers.never",
    "riskRules",
    "review.requiredReviewers",
    "tasks.validators",
    "tasks.transitions",
}
_INTERSECTION = {
    "optionalChecks",
    "tests.passEnv",
    "acceptance.producers",
    "guard.domains",
    "guard.writable",
    "sandbox.hosts",
    "guard.tools",
    "tasks.allow",
    "tests.paths",
}
_MAXIMUM = {
    "sandbox.required",
    "tasks.required",
    "tasks.confirmStages",
    "tests.compareBehaviour",
    "deep.minChangedLineCoverage",
    "deep.minMutationScore",
    "release.requireChangelog",
    "release.requireRollbackPlan",
    "review.requireIssueLink",
    "review.requireCodeOwnersForProtectedPaths",
}
_MINIMUM = {
    "guard.breakGlass",
    "waivers.maxDays",
    "waivers.maxPerRule",
    "tests.allowIntended",
    "tests.install",
    "tests.reuse",
}


def under(effective: Effective, floors: Sequence[Floor]) -> Effective:
    """Return the policy in force under some floors. `floors` begins with the highest, which has the last word."""
    for floor in reversed(floors):
        effective = _under_one(effective, floor)
    return effective


def _under_one(lower: Effective, floor: Floor) -> Effective:
    """Return the policy in force under one more floor, with that floor's problems and what it overruled."""
    upper = load(floor.document)
    problems = list(upper.problems)
    if floor.problem:
        problems.append(PolicyProblem(path=floor.source, line=None, message=floor.problem))

    skipped = _LAYERED_SECTIONS if floor.managed else ()
    try:
        policy, overruled = tighten(upper.policy, lower.policy, skipped)
    except ValueError:
        policy = upper.policy
        overruled = []
        message = "together with the repository's policy, a list is past its limit"
        problems.append(PolicyProblem(path=floor.source, line=None, message=message))

    conflicts = list(lower.conflicts)
    for field in overruled:
        conflicts.append(f"{field}: {_place_of(field, lower)} is overruled by {_place_of(field, upper)}")
    source = PolicySource(kind="repository", path=floor.source, ref="organisation", digest=digest_of(policy))
    return replace(
        lower,
        policy=policy,
        sources=(*lower.sources, source),
        problems=(*problems, *lower.problems),
        conflicts=tuple(conflicts),
        floors=(floor, *lower.floors),
    )


def _place_of(field: str, effective: Effective) -> str:
    """Return where a policy sets a field, as PATH:LINE if the line is known."""
    path = effective.path or "the default"
    if not effective.tree:
        return path
    line = effective.tree.line(tuple(field.split(".")))
    if not line:
        return path
    return f"{path}:{line}"


def tighten(upper: Policy, lower: Policy, skip: Sequence[str] = ()) -> tuple[Policy, list[str]]:
    """Return the two policies together, and the fields in which the lower one asked for less.

    `skip` names sections of the upper one to leave out. Raises ValueError if a merged list is past its limit.
    """
    above = _written_fields(upper, skip)
    below = _written_fields(lower)
    _follow_renamed_risk_rules(above, below)
    merged = dict(below)
    overruled = []
    for field, value in above.items():
        if field in _NOT_INHERITED:
            continue
        if field not in below:
            merged[field] = value
            continue
        merged[field] = _combine(field, value, below[field])
        # A union keeps all that the lower policy asked for.
        if field not in _UNION and merged[field] != below[field]:
            overruled.append(field)

    if _BLOCKING_LABELS in above and _BLOCKING_LABELS not in below:
        # The lower policy relies on the default labels, which have to go on blocking.
        merged[_BLOCKING_LABELS] = _union(_BLOCKING_LABELS, above[_BLOCKING_LABELS], lower.labels.release_blocking)

    written_rules = below.get("pathRules", [])
    upper_rules = above.get("pathRules", [])
    rules = [_raise_profile(rule, above.get("profile"), upper_rules) for rule in written_rules]
    if rules != written_rules:
        overruled.append("pathRules")
    for rule in upper_rules:
        rules.append(_raise_profile(rule, below.get("profile"), []))
    if rules or "pathRules" in above:
        merged["pathRules"] = rules
    return Policy.model_validate(_nested(merged)), overruled


def _written_fields(policy: Policy, skip: Sequence[str] = ()) -> _Fields:
    """Return the settings that a policy's file writes, outside the sections in `skip`."""
    written = policy.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    fields = {}
    for name, value in written.items():
        if name in skip:
            continue
        if isinstance(value, dict) and name not in _WHOLE_SECTIONS:
            for key, setting in value.items():
                fields[f"{name}.{key}"] = setting
        else:
            fields[name] = value
    return fields


def _nested(fields: _Fields) -> dict[str, Any]:
    """Return settings in sections, as a policy file has them."""
    data: dict[str, Any] = {}
    for field, value in fields.items():
        section, _, key = field.rpartition(".")
        if section:
            data.setdefault(section, {})[key] = value
        else:
            data[key] = value
    return data


def _combine(field: str, upper: Any, lower: Any) -> Any:
    """Return the value of a field that both policies write."""
    if field == "protectedPaths":
        return _union(field, upper, [_kept_apart(pattern, upper) for pattern in lower])
    if field in _UNION:
        return _union(field, upper, lower)
    if field in _INTERSECTION:
        permitted = {_spelling(field, item) for item in upper}
        shared = [item for item in lower if _spelling(field, item) in permitted]
        if field == "tasks.allow" and not shared:
            # An empty scope would allow everything.
            return upper
        return shared
    if field == "tasks.cards" and upper == "auto":
        return lower
    if field == "profile":
        return max(upper, lower, key=PROFILES.index)
    if field in _MAXIMUM:
        return max(upper, lower)
    if field in _MINIMUM:
        return min(upper, lower)
    return upper


def _kept_apart(pattern: str, upper_patterns: list[str]) -> str:
    """Return a protected path that can stand in one list with the organisation's.

    `Keys/` and `keys/` match different paths, but a list cannot hold both. So the second becomes `?eys/`.
    """
    namesakes = [other for other in upper_patterns if other.lower() == pattern.lower()]
    if not namesakes:
        return pattern
    letters = list(pattern)
    for position, letter in enumerate(pattern):
        if letter.isalpha() and not namesakes[0].startswith(letter, position):
            letters[position] = "?"
    return "".join(letters)


def _spelling(field: str, item: Any) -> str:
    """Return a text that two items of a field's list share if they count as the same."""
    if field in _IGNORING_CASE:
        return repr(item).lower()
    return repr(item)


def _union(field: str, upper: list[Any], lower: list[Any]) -> list[Any]:
    """Return the upper list, followed by the items of the lower one that it lacks."""
    known = {_spelling(field, item) for item in upper}
    taken_ids = {item["id"].lower() for item in upper if isinstance(item, dict) and "id" in item}
    items = list(upper)
    for item in lower:
        if _spelling(field, item) in known:
            continue
        if taken_ids and item["id"].lower() in taken_ids:
            # A rule with the id of one of the organisation's stands beside it, and not in its place.
            items.append(item | {"id": _own_id(item["id"])})
        else:
            items.append(item)
        known.add(_spelling(field, item))
    return items


def _own_id(taken_id: str) -> str:
    return f"{taken_id[:90]}.own"


def _follow_renamed_risk_rules(above: _Fields, below: _Fields) -> None:
    """Make the lower policy's reviewer rules name its risk rules by the ids that those have after the union.

    Otherwise they would name the organisation's rule of that id, and ask for nobody on the paths that they were for.
    """
    upper_rules = above.get("riskRules", [])
    taken_ids = {rule["id"].lower() for rule in upper_rules}
    new_ids = {}
    for rule in below.get("riskRules", []):
        if rule["id"].lower() in taken_ids and rule not in upper_rules:
            new_ids[rule["id"]] = _own_id(rule["id"])
    for rule in below.get("review.requiredReviewers", []):
        if "riskRuleIds" in rule:
            rule["riskRuleIds"] = [new_ids.get(name, name) for name in rule["riskRuleIds"]]


def _raise_profile(
    rule: dict[str, Any], other_profile: str | None, other_rules: list[dict[str, Any]]
) -> dict[str, Any]:
    """Return a path rule with the strictest profile among its own and those of the other policy that it could shadow.

    The nearest rule alone decides a path, so a lax one would otherwise undo what the other policy asks there.
    """
    profiles = [rule["profile"]]
    if other_profile:
        profiles.append(other_profile)
    for other in other_rules:
        if _may_overlap(other["paths"], rule["paths"]):
            profiles.append(other["profile"])
    return rule | {"profile": max(profiles, key=PROFILES.index)}


def _may_overlap(first_patterns: list[str], second_patterns: list[str]) -> bool:
    """Return whether two lists of globs could match one path, judged by the text before their first wildcards."""
    first_prefixes = [literal_prefix(pattern) for pattern in first_patterns]
    second_prefixes = [literal_prefix(pattern) for pattern in second_patterns]
    for first in first_prefixes:
        for second in second_prefixes:
            if first.startswith(second) or second.startswith(first):
                return True
    return False
