"""From GitHub's JSON to Depone's values. A field that a verdict depends on must be there, or this raises."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic_core import from_json

from depone.core.evidence import Severity
from depone.core.gap import Gap
from depone.github.models import (
    ACTIONS_APP,
    ACTIONS_SLUG,
    Branch,
    BranchRule,
    CheckRun,
    CheckSuite,
    Comment,
    CommitStatus,
    Demands,
    Issue,
    Listed,
    Milestone,
    NeededCheck,
    Pull,
    Push,
    Repo,
    Review,
    SecurityAlert,
    Tip,
)

T = TypeVar("T")
Raw = dict[str, Any]
MALFORMED = Gap(kind="malformed", detail="GitHub's reply is not in the expected form")
# What reading JSON of an unexpected shape can raise.
_SHAPE_ERRORS = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError)
# GitHub's own name for an account that was deleted.
_DELETED_USER = "ghost"
_SEVERITIES: dict[str, Severity] = {
    "critical": "critical",
    "high": "high",
    "medium": "medium",
    "low": "low",
    "moderate": "medium",
    "error": "medium",
    "warning": "low",
    "note": "info",
    "none": "info",
}


def parse_json(text: str, parse: Callable[[Any], T]) -> T | Gap:
    """Return what `parse` makes of a JSON text, or a gap if the text is not JSON or has another shape."""
    try:
        return parse(from_json(text))
    except _SHAPE_ERRORS:
        return MALFORMED


def login(user: Raw | None) -> str | None:
    """Return a user's login, which for an app ends in `[bot]`, or None if there is no user."""
    if not user:
        return None
    is_app = "Bot" in (user.get("type"), user.get("__typename"))
    name = str(user["login"])
    if is_app:
        # REST writes the suffix, and GraphQL leaves it out.
        return name.removesuffix("[bot]") + "[bot]"
    return name


def _logins(users: list[Raw] | None) -> list[str]:
    names = [login(user) for user in users or ()]
    return [name for name in names if name]


def repo_in_url(url: str) -> str:
    """Return the `OWNER/NAME` in an address such as https://HOST/OWNER/NAME/issues/7."""
    return "/".join(url.split("/")[-4:-2])


def _part(raw: Raw, name: str) -> Raw:
    """Return a nested object, or an empty one if it is null or absent."""
    return raw.get(name) or {}


def sha(value: str) -> str:
    """Return a commit id. It goes into addresses, so this raises ValueError if it is anything more."""
    if not re.fullmatch(r"[0-9A-Za-z]{4,64}", value):
        raise ValueError("not a commit id")
    return value


def labels(raw: Raw) -> tuple[str, ...]:
    """Return the names of the labels, each of which GitHub gives as a name or as an object."""
    names = []
    for label in raw["labels"]:
        name = label if isinstance(label, str) else label["name"]
        names.append(name)
    return tuple(names)


def repo(raw: Raw) -> Repo:
    visibility = raw.get("visibility")
    if not visibility:
        visibility = "private" if raw["private"] else "public"
    return Repo(
        full_name=raw["full_name"],
        description=raw.get("description"),
        default_branch=raw["default_branch"],
        visibility=visibility,
        language=raw.get("language"),
        stars=raw.get("stargazers_count") or 0,
        open_issues=raw.get("open_issues_count") or 0,
        topics=raw.get("topics") or (),
        pushed_at=raw.get("pushed_at"),
        url=raw["html_url"],
    )


def pull(raw: Raw) -> Pull:
    merge_commit = None
    if raw.get("merge_commit_sha"):
        merge_commit = sha(raw["merge_commit_sha"])
    return Pull(
        number=raw["number"],
        title=raw["title"],
        body=raw.get("body") or "",
        url=raw["html_url"],
        author=login(raw["user"]) or _DELETED_USER,
        state=_pull_state(raw),
        draft=raw.get("draft", False),
        mergeable=raw["mergeable"],
        merge_state=raw["mergeable_state"],
        merge_commit=merge_commit,
        head_sha=sha(raw["head"]["sha"]),
        head_ref=raw["head"]["ref"],
        head_repo=_part(raw["head"], "repo").get("full_name"),
        base_sha=sha(raw["base"]["sha"]),
        base_ref=raw["base"]["ref"],
        labels=labels(raw),
        requested=_requested_reviewers(raw),
        commits=raw["commits"],
        additions=raw["additions"],
        deletions=raw["deletions"],
        changed_files=raw["changed_files"],
    )


def _pull_state(raw: Raw) -> Any:
    # GitHub gives the state of a merged pull request as "closed".
    if raw.get("merged") or raw.get("merged_at"):
        return "merged"
    return raw["state"]


def _requested_reviewers(raw: Raw) -> tuple[str, ...]:
    """Return the logins, and the teams as `org/slug`, that are asked for a review."""
    requested = _logins(raw.get("requested_reviewers"))
    owner = raw["html_url"].split("/")[-4]
    for team in raw.get("requested_teams") or ():
        requested.append(f"{owner}/{team['slug']}")
    return tuple(requested)


def issue(raw: Raw) -> Issue:
    milestone = raw.get("milestone")
    if milestone:
        milestone = _milestone(milestone)
    return Issue(
        repo=repo_in_url(raw["html_url"]),
        number=raw["number"],
        title=raw["title"],
        body=raw.get("body") or "",
        url=raw["html_url"],
        state=raw["state"],
        author=login(raw.get("user")) or _DELETED_USER,
        labels=labels(raw),
        assignees=tuple(_logins(raw.get("assignees"))),
        milestone=milestone,
        created_at=raw.get("created_at") or "",
        is_pull=bool(raw.get("pull_request")),
    )


def _milestone(raw: Raw) -> Milestone:
    return Milestone(
        number=raw["number"], title=raw["title"], state=raw["state"], url=raw["html_url"], due_on=raw["due_on"]
    )


def listed(raw: Raw) -> Listed:
    return Listed(
        number=raw["number"],
        title=raw["title"],
        author=login(raw.get("user")) or _DELETED_USER,
        draft=raw.get("draft", False),
        url=raw["html_url"],
        created_at=raw.get("created_at") or "",
        merged_at=raw.get("merged_at"),
    )


def comment(raw: Raw) -> Comment:
    return Comment(
        author=login(raw["user"]) or _DELETED_USER,
        association=raw.get("author_association") or "NONE",
        body=raw.get("body") or "",
        created_at=raw["created_at"],
        url=raw.get("html_url"),
    )


def mention(event: Raw) -> Issue | None:
    """Return the issue or pull request behind a timeline's cross-reference, or None for any other event."""
    if event.get("event") != "cross-referenced":
        return None
    source = event["source"].get("issue")
    if not source:
        return None
    return issue(source)


def check_run(raw: Raw, *, with_report: bool = False) -> CheckRun:
    report = _published_text(raw) if with_report else ""
    return CheckRun(
        id=raw["id"],
        name=raw["name"],
        status=raw["status"],
        conclusion=raw["conclusion"],
        app_id=_part(raw, "app").get("id"),
        suite_id=_part(raw, "check_suite").get("id"),
        head_sha=raw["head_sha"],
        url=raw.get("html_url") or raw.get("details_url"),
        report=report,
        app_slug=_part(raw, "app").get("slug"),
    )


def _published_text(raw: Raw) -> str:
    """Return the title, summary and text that a check run published."""
    output = _part(raw, "output")
    return "\n".join(output[name] for name in ("title", "summary", "text") if output.get(name))


def status(raw: Raw) -> CommitStatus:
    # A status has no app id, but GitHub files an app's picture under it.
    picture = re.match(r"https://[^/]+(?:/avatars)?/in/(\d{1,15})\b", raw.get("avatar_url") or "")
    app_id = int(picture[1]) if picture else None
    return CommitStatus(context=raw["context"], state=raw["state"], app_id=app_id, url=raw.get("target_url"))


def suite(raw: Raw) -> CheckSuite:
    app = raw["app"] or {}
    # A suite meets no required check, so Actions can have one id here on every host, as it has for a workflow run.
    app_id = ACTIONS_APP if app.get("slug") == ACTIONS_SLUG else app.get("id")
    return CheckSuite(
        id=raw["id"],
        name=app.get("name") or "an app",
        status=raw["status"],
        conclusion=raw["conclusion"],
        app_id=app_id,
        head_sha=raw["head_sha"],
    )


def workflow_run(raw: Raw) -> CheckSuite:
    path = raw.get("path") or str(raw["workflow_id"])
    return CheckSuite(
        id=raw["check_suite_id"],
        name=raw.get("name") or path,
        status=raw["status"],
        conclusion=raw["conclusion"],
        app_id=ACTIONS_APP,
        head_sha=raw["head_sha"],
        run_id=raw["id"],
        workflow=path.partition("@")[0],
        event=raw["event"],
        url=raw.get("html_url"),
        branch=raw.get("head_branch"),
        head_repo=_part(raw, "head_repository").get("full_name"),
        pulls=tuple(listed_pull["number"] for listed_pull in raw.get("pull_requests") or ()),
    )


def review(raw: Raw) -> Review:
    return Review(
        id=raw["id"],
        user=login(raw["user"]),
        state=raw["state"].upper(),
        commit=raw.get("commit_id"),
        submitted_at=raw.get("submitted_at"),
    )


def push(raw: Raw) -> Push:
    # GitHub's schema and its example name these fields differently.
    return Push(
        sha=raw["after"],
        actor=login(raw.get("actor") or raw.get("pusher")),
        at=raw.get("timestamp") or raw["pushed_at"],
    )


def _needed_check(name: str, app_id: int | None) -> NeededCheck:
    # GitHub gives -1 where any app will do.
    if not app_id or app_id <= 0:
        return NeededCheck(name=name, app_id=None)
    return NeededCheck(name=name, app_id=app_id)


def _classic_checks(raw: Raw | None) -> tuple[NeededCheck, ...]:
    """Return the checks that a classic rule requires."""
    if not raw or raw.get("enforcement_level") == "off":
        return ()
    # `checks` names each check with its app. `contexts` is the older list, of names alone.
    checks = [_needed_check(check["context"], check.get("app_id")) for check in raw.get("checks") or ()]
    listed_names = {check.name for check in checks}
    for name in raw["contexts"]:
        if name not in listed_names:
            checks.append(_needed_check(name, None))
    return tuple(checks)


def classic(raw: Raw) -> Demands:
    """Return what a classic branch protection rule demands."""

    def is_enabled(setting: str) -> bool:
        return bool(_part(raw, setting).get("enabled"))

    checks = _part(raw, "required_status_checks")
    reviews = _part(raw, "required_pull_request_reviews")
    approvals = None
    if reviews:
        approvals = reviews.get("required_approving_review_count", 0)
    others = [name for name in ("required_linear_history", "required_signatures") if is_enabled(name)]
    if raw.get("restrictions"):
        others.append("push_restrictions")

    return Demands(
        checks=_classic_checks(checks),
        strict=bool(checks.get("strict")),
        approvals=approvals,
        code_owners=bool(reviews.get("require_code_owner_reviews")),
        dismiss_stale=bool(reviews.get("dismiss_stale_reviews")),
        last_push=bool(reviews.get("require_last_push_approval")),
        threads=is_enabled("required_conversation_resolution"),
        locked=is_enabled("lock_branch"),
        others=tuple(others),
        enforce_admins=is_enabled("enforce_admins"),
        force_pushes=is_enabled("allow_force_pushes"),
        deletions=is_enabled("allow_deletions"),
    )


def branch(raw: Raw) -> Branch:
    protection = _part(raw, "protection")
    checks = _classic_checks(protection.get("required_status_checks"))
    return Branch(protected=raw["protected"], classic=protection.get("enabled"), checks=checks)


def tip(raw: Raw) -> Tip:
    tree = _part(_part(raw["commit"], "commit"), "tree")
    return Tip(sha=sha(raw["commit"]["sha"]), tree=tree.get("sha"), branch=branch(raw))


def rule(raw: Raw) -> BranchRule:
    """Return one rule of a ruleset, with what it demands."""
    kind = raw["type"]
    if kind == "required_status_checks":
        demands = _check_demands(raw["parameters"])
    elif kind == "pull_request":
        demands = _review_demands(raw["parameters"])
    elif kind == "non_fast_forward":
        demands = Demands(force_pushes=False)
    elif kind == "deletion":
        demands = Demands(deletions=False)
    elif kind == "creation":
        # Like the two above, this says who may make or move the branch, and never stands in the way of a merge.
        demands = Demands()
    else:
        demands = Demands(others=(kind,))
    return BranchRule(type=kind, demands=demands)


def _check_demands(parameters: Raw) -> Demands:
    checks = []
    for check in parameters["required_status_checks"]:
        checks.append(_needed_check(check["context"], check.get("integration_id")))
    # The setting has no effect unless a check is required.
    strict = bool(checks and parameters.get("strict_required_status_checks_policy"))
    return Demands(checks=tuple(checks), strict=strict)


def _review_demands(parameters: Raw) -> Demands:
    others = []
    if parameters.get("required_reviewers"):
        others.append("required_reviewers")
    return Demands(
        approvals=parameters["required_approving_review_count"],
        code_owners=parameters.get("require_code_owner_review", False),
        dismiss_stale=parameters.get("dismiss_stale_reviews_on_push", False),
        last_push=parameters.get("require_last_push_approval", False),
        threads=parameters.get("required_review_thread_resolution", False),
        others=tuple(others),
        merge_methods=parameters.get("allowed_merge_methods"),
    )


def code_alert(raw: Raw) -> SecurityAlert:
    broken_rule = raw["rule"]
    level = broken_rule.get("security_severity_level") or broken_rule.get("severity")
    return SecurityAlert(
        source="code_scanning",
        number=raw["number"],
        severity=_SEVERITIES.get(level, "medium"),
        summary=broken_rule.get("description") or broken_rule["id"],
        url=raw.get("html_url"),
    )


def dependency_alert(raw: Raw) -> SecurityAlert:
    advisory = raw["security_advisory"]
    package = _part(_part(raw, "dependency"), "package")
    summary_parts = (package.get("name"), advisory["summary"])
    return SecurityAlert(
        source="dependabot",
        number=raw["number"],
        severity=_SEVERITIES.get(advisory["severity"], "high"),
        summary=": ".join(part for part in summary_parts if part),
        url=raw.get("html_url"),
    )


def secret_alert(raw: Raw) -> SecurityAlert:
    secret_type = raw.get("secret_type_display_name") or raw.get("secret_type") or "secret"
    return SecurityAlert(
        source="secret_scanning",
        number=raw["number"],
        severity="critical",
        summary=f"Leaked {secret_type}",
        url=raw.get("html_url"),
    )
