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
# A setting that is not here has its dotted name as its id.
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
    """The policy in force, and where it comes from.

    With `problems`, `policy` holds the defaults, and whoever judges under it must say so.
    """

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
        """Yield each setting in force, with the line that writes it unless it is a default."""
        for location, value in _settings(self.policy.model_dump(mode="json")):
            field = dotted(location)
            if isinstance(location[-1], int):
                # A risk rule or a reviewer rule has an id of its own.
                rule = value["id"]
            else:
                rule = _RULE_IDS.get(location, field)
            if self.tree and _is_written(self.tree.data, location):
                line = self.tree.line(location)
                yield PolicyRule(id=rule, field=field, value=value, source="repository", path=self.path, line=line)
            else:
                yield PolicyRule(id=rule, field=field, value=value, source="default")


def load(document: Document | Gap | None, ref: str | None = None) -> Effective:
    """Return the policy that a file sets. With no file, or one that has problems, that is the default policy."""
    default = Policy.model_validate({"schemaVersion": 1})
    default_source = PolicySource(kind="default", digest=digest_of(default))
    if document is None:
        return Effective(default, (default_source,))
    if isinstance(document, Gap):
        document = Document(path=POLICY_PATH, unread=f"it could not be read: {document.detail}")
    policy, tree, errors = _parse(document)
    if policy is None:
        problems = tuple(PolicyProblem(path=document.path, line=line, message=text) for line, text in errors)
        return Effective(default, (default_source,), problems, path=document.path, document=document, ref=ref)
    file_source = PolicySource(
        kind="repository", path=document.path, ref=ref, blob_sha=document.blob_sha, digest=digest_of(policy)
    )
    return Effective(policy, (default_source, file_source), path=document.path, tree=tree, document=document, ref=ref)


def _parse(document: Document) -> tuple[Policy | None, yamltree.Tree | None, list[strict.LineError]]:
    """Return a file's policy, its YAML and its errors. The policy is None if there are errors."""
    if document.path in MISSPELT_PATHS:
        return None, None, [(None, f"the policy is read only under the name {POLICY_PATH}; rename it")]
    policy, tree, errors = strict.read(document, Policy, "write 'schemaVersion: 1', or delete the file")
    if policy is None or tree is None:
        return None, None, errors
    errors = [(tree.line(location), text) for location, text in _unknown_risk_rules(policy)]
    if errors:
        return None, tree, errors
    return policy, tree, []


def _unknown_risk_rules(policy: Policy) -> Iterator[tuple[Location, str]]:
    """Yield a place and a message wherever a reviewer rule names a risk rule that does not exist."""
    known = [rule.id for rule in policy.risk_rules]
    for rule_index, rule in enumerate(policy.review.required_reviewers):
        for name_index, name in enumerate(rule.risk_rule_ids):
            if name not in known:
                location = ("review", "requiredReviewers", rule_index, "riskRuleIds", name_index)
                yield location, f"{dotted(location)}: no risk rule has the id '{name}'{suggest(name, known)}"


def digest_of(policy: Policy) -> str:
    """Return the digest of a policy's settings. Stored results hold it, so it must not change for an existing file."""
    # The language changes only how a result is shown.
    settings = policy.model_dump(mode="json", exclude=_EXTENSIONS | {"language"}, exclude_none=True)
    extensions = policy.model_dump(mode="json", include=_EXTENSIONS, exclude_defaults=True)
    for key, value in extensions.items():
        if value:
            settings[key] = value
    return digest(settings)


def _settings(data: dict[str, Any], at: Location = ()) -> Iterator[tuple[Location, Any]]:
    """Yield each setting with its place. Each risk rule and each reviewer rule counts as one."""
    for key, value in data.items():
        location = (*at, key)
        if isinstance(value, dict):
            yield from _settings(value, location)
        elif key in ("riskRules", "requiredReviewers"):
            for index, rule in enumerate(value):
                yield (*location, index), rule
        elif key != "schemaVersion":
            yield location, value


def _is_written(data: Any, location: Location) -> bool:
    """Return whether a file's data has a value at a place."""
    for step in location:
        if isinstance(step, str):
            if not data or step not in data:
                return False
        elif step >= len(data):
            return False
        data = data[step]
    return True
