"""From a policy file to the policy in force, or to errors at their lines."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from depone.core.change import Document
from depone.core.digest import digest
from depone.core.evidence import PolicySource
from depone.core.gap import Gap
from depone.policy import strict, yamltree
from depone.policy.models import Floor, PolicyProblem, PolicyRule
from depone.policy.schema import MISSPELT_PATHS, POLICY_PATH, Policy
from depone.policy.strict import dotted, suggest
from depone.policy.yamltree import Location

# Sections that agentic-sdlc-mcp lacks count in the digest only where they differ from their defaults, so a file
# that uses none has the same digest in both tools, and a new field never changes an existing file's digest.
_EXTENSIONS = {
    "tests",
    "commands",
    "optional_checks",
    "acceptance",
    "deep",
    "verify",
    "profile",
    "path_rules",
    "guard",
    "tasks",
    "sandbox",
    "agents",
    "fanout",
    "extends",
    "trust",
    "waivers",
}
_RULE_IDS: dict[Location, str] = {
    ("defaultWorkType",): "work.default_type",
    ("requiredChecks",): "ci.required_checks",
    ("optionalChecks",): "ci.optional_checks",
    ("protectedPaths",): "paths.protected",
    ("labels", "releaseBlocking"): "labels.release_blocking",
    ("review", "requireIssueLink"): "review.require_issue_link",
    ("review", "requireCodeOwnersForProtectedPaths"): "review.require_codeowners_for_protected_paths",
    ("release", "requireChangelog"): "release.require_changelog",
    ("release", "requireRollbackPlan"): "release.require_rollback_plan",
    ("tests", "timeoutSeconds"): "tests.timeout_seconds",
    ("tests", "passEnv"): "tests.pass_env",
}


@dataclass(frozen=True)
class Effective:
    """With `problems`, `policy` holds the defaults, and whoever judges under it must say so."""

    policy: Policy
    sources: tuple[PolicySource, ...]
    problems: tuple[PolicyProblem, ...] = ()
    path: str | None = None
    tree: yamltree.Tree | None = None
    document: Document | None = None
    ref: str | None = None
    floors: tuple[Floor, ...] = ()
    conflicts: tuple[str, ...] = ()
    waivers: Document | None = None

    @property
    def digest(self) -> str:
        return self.sources[-1].digest

    def rules(self) -> Iterator[PolicyRule]:
        for location, value in _settings(self.policy.model_dump(mode="json")):
            field = dotted(location)
            rule = value["id"] if isinstance(location[-1], int) else _RULE_IDS.get(location, field)
            if self.tree and _written(self.tree.data, location):
                line = self.tree.line(location)
                yield PolicyRule(id=rule, field=field, value=value, source="repository", path=self.path, line=line)
            else:
                yield PolicyRule(id=rule, field=field, value=value, source="default")


def load(document: Document | Gap | None, ref: str | None = None) -> Effective:
    default = Policy.model_validate({"schemaVersion": 1})
    sources = (PolicySource(kind="default", digest=digest_of(default)),)
    if document is None:
        return Effective(default, sources)
    if isinstance(document, Gap):
        document = Document(path=POLICY_PATH, unread=f"it could not be read: {document.detail}")
    policy, tree, errors = _parse(document)
    if policy is None:
        problems = tuple(PolicyProblem(path=document.path, line=line, message=text) for line, text in errors)
        return Effective(default, sources, problems, document.path, None, document, ref)
    own = PolicySource(
        kind="repository", path=document.path, ref=ref, blob_sha=document.blob_sha, digest=digest_of(policy)
    )
    return Effective(policy, (*sources, own), (), document.path, tree, document, ref)


def _parse(document: Document) -> tuple[Policy | None, yamltree.Tree | None, list[tuple[int | None, str]]]:
    if document.path in MISSPELT_PATHS:
        return None, None, [(None, f"the policy is read only under the name {POLICY_PATH}; rename it")]
    policy, tree, errors = strict.read(document, Policy, "write 'schemaVersion: 1', or delete the file")
    if policy is None or tree is None:
        return None, None, errors
    errors = [(tree.line(location), text) for location, text in _dangling(policy)]
    return (None if errors else policy), tree, errors


def _dangling(policy: Policy) -> Iterator[tuple[Location, str]]:
    known = [rule.id for rule in policy.risk_rules]
    for index, rule in enumerate(policy.review.required_reviewers):
        for place, name in enumerate(rule.risk_rule_ids):
            if name not in known:
                location = ("review", "requiredReviewers", index, "riskRuleIds", place)
                yield location, f"{dotted(location)}: no risk rule has the id '{name}'{suggest(name, known)}"


def digest_of(policy: Policy) -> str:
    shared = policy.model_dump(mode="json", exclude=_EXTENSIONS, exclude_none=True)
    own = policy.model_dump(mode="json", include=_EXTENSIONS, exclude_defaults=True)
    return digest(shared | {key: value for key, value in own.items() if value})


def _settings(data: dict[str, Any], at: Location = ()) -> Iterator[tuple[Location, Any]]:
    for key, value in data.items():
        if isinstance(value, dict):
            yield from _settings(value, (*at, key))
        elif key in ("riskRules", "requiredReviewers"):
            yield from (((*at, key, index), rule) for index, rule in enumerate(value))
        elif key != "schemaVersion":
            yield (*at, key), value


def _written(data: Any, location: Location) -> bool:
    for step in location:
        if step not in (data or ()) if isinstance(step, str) else step >= len(data):
            return False
        data = data[step]
    return True
