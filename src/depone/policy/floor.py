"""Lays an organisation's policy under a repository's, which can then only tighten it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from depone.core.evidence import PolicySource
from depone.policy.load import Effective, digest_of, load
from depone.policy.models import PROFILES, Floor, PolicyProblem
from depone.policy.schema import Policy

_LAYERED = ("guard", "sandbox", "profile")
# How the two values of a field combine. For a field that is not here, the organisation's stands if it has one.
_SUMMED = {"requiredChecks", "protectedPaths", "labels.releaseBlocking", "verify.require", "guard.forbid"}
_SUMMED |= {"sandbox.hide", "waivers.never", "riskRules", "review.requiredReviewers"}
_NARROWED = {"optionalChecks", "tests.passEnv", "acceptance.producers", "guard.domains", "guard.writable"}
_NARROWED |= {"sandbox.hosts", "guard.tools", "tasks.allow", "tests.paths"}
_HIGHER = {"sandbox.required", "deep.minChangedLineCoverage", "deep.minMutationScore", "release.requireChangelog"}
_HIGHER |= {"release.requireRollbackPlan", "review.requireIssueLink", "review.requireCodeOwnersForProtectedPaths"}
_LOWER = {"guard.breakGlass", "waivers.maxDays", "waivers.maxPerRule", "tests.allowIntended"}
_OWN = {"extends", "pathRules", "agents", "schemaVersion"}
_WHOLE = {"trust", "deep.coverage", "tasks.rollback", "extends"}


def under(effective: Effective, floors: Sequence[Floor]) -> Effective:
    """`floors` begins with the highest, which has the last word."""
    for floor in reversed(floors):
        upper = load(floor.document)
        problems = (
            *upper.problems,
            *[PolicyProblem(path=floor.source, line=None, message=floor.problem)] * bool(floor.problem),
        )
        try:
            policy, fields = tighten(upper.policy, effective.policy, _LAYERED if floor.managed else ())
        except ValueError:
            told = "together with the repository's policy, a list is past its limit"
            policy, fields, problems = (
                upper.policy,
                [],
                (*problems, PolicyProblem(path=floor.source, line=None, message=told)),
            )
        conflicts = [f"{field}: {_at(effective, field)} is overruled by {_at(upper, field)}" for field in fields]
        source = PolicySource(kind="repository", path=floor.source, ref="organisation", digest=digest_of(policy))
        effective = replace(
            effective,
            policy=policy,
            sources=(*effective.sources, source),
            problems=(*problems, *effective.problems),
            conflicts=(*effective.conflicts, *conflicts),
            floors=(floor, *effective.floors),
        )
    return effective


def tighten(upper: Policy, lower: Policy, skip: Sequence[str] = ()) -> tuple[Policy, list[str]]:
    """The two together, and the fields in which the lower one asked for less."""
    above, below = (
        dict(_flat(one.model_dump(mode="json", exclude_unset=True, exclude_none=True))) for one in (upper, lower)
    )
    above = {field: value for field, value in above.items() if field.partition(".")[0] not in skip}
    merged, overruled = dict(below), []
    for field, value in above.items():
        if field in _OWN:
            continue
        merged[field] = _combined(field, value, below[field]) if field in below else value
        if field in below and field not in _SUMMED and merged[field] != below[field]:
            overruled.append(field)
    if "labels.releaseBlocking" not in below and "labels.releaseBlocking" in above:
        merged["labels.releaseBlocking"] = _combined(
            "protectedPaths", above["labels.releaseBlocking"], lower.labels.release_blocking
        )
    rules = [_raised(rule, above) for rule in below.get("pathRules", ())]
    overruled += ["pathRules"] * (rules != below.get("pathRules", []))
    if rules or "pathRules" in above:
        merged["pathRules"] = [
            *rules,
            *(_raised(rule, {"profile": below.get("profile")}) for rule in above.get("pathRules", ())),
        ]
    nested: dict[str, Any] = {}
    for field, value in merged.items():
        section, _, key = field.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[key] = value
    return Policy.model_validate(nested), overruled


def _flat(data: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in data.items():
        if isinstance(value, dict) and key not in _WHOLE:
            yield from ((f"{key}.{inner}", held) for inner, held in value.items())
        else:
            yield key, value


def _combined(field: str, upper: Any, lower: Any) -> Any:
    if field in _SUMMED:
        taken = {one["id"].lower() for one in upper if isinstance(one, dict) and "id" in one}
        known = {repr(one).lower() for one in upper}
        fresh = [one for one in lower if repr(one).lower() not in known]
        # A rule with the id of one of the organisation's stands beside it, and not in its place.
        return [
            *upper,
            *(one | {"id": f"{one['id'][:90]}.own"} if taken and one["id"].lower() in taken else one for one in fresh),
        ]
    if field in _NARROWED:
        return [one for one in lower if one in upper] or (upper if field == "tasks.allow" else [])
    if field == "profile":
        return max(upper, lower, key=PROFILES.index)
    return max(upper, lower) if field in _HIGHER else min(upper, lower) if field in _LOWER else upper


def _raised(rule: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    """The nearest rule decides a path, so one gets the profile of every rule that it could shadow."""

    def meets(paths: list[str]) -> bool:
        stems = [[re.split(r"[*?]", pattern)[0] for pattern in side] for side in (paths, rule["paths"])]
        return any(one.startswith(two) or two.startswith(one) for one in stems[0] for two in stems[1])

    asked = [
        rule["profile"],
        other.get("profile"),
        *(one["profile"] for one in other.get("pathRules", ()) if meets(one["paths"])),
    ]
    return rule | {"profile": max(filter(None, asked), key=PROFILES.index)}


def _at(effective: Effective, field: str) -> str:
    line = effective.tree.line(tuple(field.split("."))) if effective.tree else None
    return f"{effective.path or 'the default'}{f':{line}' if line else ''}"
