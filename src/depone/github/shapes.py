"""From GitHub's JSON to Depone's values. A field that a verdict depends on must be there, or this raises."""

import re
from typing import Any

from depone.core.evidence import Severity
from depone.github.models import (
    ACTIONS_APP,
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
)

Raw = dict[str, Any]
# These say who may make or move the branch, which a merge through a pull request never does wrongly.
_NOT_ABOUT_MERGING = ("creation", "deletion", "non_fast_forward")
_LEVELS: dict[str, Severity] = {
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


def login(user: Raw | None) -> str | None:
    """REST writes an app as `name[bot]`. GraphQL leaves the suffix out."""
    if not user:
        return None
    is_app = "Bot" in (user.get("type"), user.get("__typename"))
    return str(user["login"]).removesuffix("[bot]") + "[bot]" if is_app else str(user["login"])


def sha(value: str) -> str:
    """It goes into addresses, so it must be nothing but an id."""
    if not re.fullmatch(r"[0-9A-Za-z]{4,64}", value):
        raise ValueError("not a commit id")
    return value


def labels(raw: Raw) -> tuple[str, ...]:
    return tuple(label if isinstance(label, str) else label["name"] for label in raw["labels"])


def repo(raw: Raw) -> Repo:
    return Repo(
        full_name=raw["full_name"],
        description=raw.get("description"),
        default_branch=raw["default_branch"],
        visibility=raw.get("visibility") or ("private" if raw["private"] else "public"),
        language=raw.get("language"),
        stars=raw.get("stargazers_count") or 0,
        open_issues=raw.get("open_issues_count") or 0,
        topics=raw.get("topics") or (),
        pushed_at=raw.get("pushed_at"),
        url=raw["html_url"],
    )


def pull(raw: Raw) -> Pull:
    owner = raw["html_url"].split("/")[-4]
    teams = [f"{owner}/{team['slug']}" for team in raw.get("requested_teams") or ()]
    return Pull(
        number=raw["number"],
        title=raw["title"],
        body=raw.get("body") or "",
        url=raw["html_url"],
        author=login(raw["user"]) or "ghost",
        state="merged" if raw.get("merged") or raw.get("merged_at") else raw["state"],
        draft=raw.get("draft", False),
        mergeable=raw["mergeable"],
        merge_state=raw["mergeable_state"],
        merge_commit=sha(raw["merge_commit_sha"]) if raw.get("merge_commit_sha") else None,
        head_sha=sha(raw["head"]["sha"]),
        head_ref=raw["head"]["ref"],
        head_repo=(raw["head"].get("repo") or {}).get("full_name"),
        base_sha=sha(raw["base"]["sha"]),
        base_ref=raw["base"]["ref"],
        labels=labels(raw),
        requested=(*filter(None, map(login, raw.get("requested_reviewers") or ())), *teams),
        commits=raw["commits"],
        additions=raw["additions"],
        deletions=raw["deletions"],
        changed_files=raw["changed_files"],
    )


def issue(raw: Raw) -> Issue:
    goal = raw.get("milestone")
    return Issue(
        repo="/".join(raw["html_url"].split("/")[-4:-2]),
        number=raw["number"],
        title=raw["title"],
        body=raw.get("body") or "",
        url=raw["html_url"],
        state=raw["state"],
        author=login(raw.get("user")) or "ghost",
        labels=labels(raw),
        assignees=tuple(filter(None, map(login, raw.get("assignees") or ()))),
        milestone=goal
        and Milestone(
            number=goal["number"], title=goal["title"], state=goal["state"], url=goal["html_url"], due_on=goal["due_on"]
        ),
        created_at=raw.get("created_at") or "",
        is_pull=bool(raw.get("pull_request")),
    )


def listed(raw: Raw) -> Listed:
    return Listed(
        number=raw["number"],
        title=raw["title"],
        author=login(raw.get("user")) or "ghost",
        draft=raw.get("draft", False),
        url=raw["html_url"],
        created_at=raw.get("created_at") or "",
        merged_at=raw.get("merged_at"),
    )


def comment(raw: Raw) -> Comment:
    return Comment(
        author=login(raw["user"]) or "ghost",
        association=raw.get("author_association") or "NONE",
        body=raw.get("body") or "",
        created_at=raw["created_at"],
        url=raw.get("html_url"),
    )


def mention(event: Raw) -> Issue | None:
    """The issue or pull request behind a timeline's cross-reference."""
    source = event["source"].get("issue") if event.get("event") == "cross-referenced" else None
    return issue(source) if source else None


def check_run(raw: Raw, *, with_report: bool = False) -> CheckRun:
    output = (raw.get("output") or {}) if with_report else {}
    return CheckRun(
        id=raw["id"],
        name=raw["name"],
        status=raw["status"],
        conclusion=raw["conclusion"],
        app_id=(raw.get("app") or {}).get("id"),
        suite_id=(raw.get("check_suite") or {}).get("id"),
        head_sha=raw["head_sha"],
        url=raw.get("html_url") or raw.get("details_url"),
        report="\n".join(filter(None, map(output.get, ("title", "summary", "text")))),
    )


def status(raw: Raw) -> CommitStatus:
    # A status has no app id, but GitHub files an app's picture under it.
    app = re.match(r"https://[^/]+(?:/avatars)?/in/(\d{1,15})\b", raw.get("avatar_url") or "")
    return CommitStatus(
        context=raw["context"], state=raw["state"], app_id=int(app[1]) if app else None, url=raw.get("target_url")
    )


def suite(raw: Raw) -> CheckSuite:
    app = raw["app"] or {}
    return CheckSuite(
        id=raw["id"],
        name=app.get("name") or "an app",
        status=raw["status"],
        conclusion=raw["conclusion"],
        app_id=app.get("id"),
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
    """GitHub's schema and its example name these fields differently."""
    return Push(
        sha=raw["after"],
        actor=login(raw.get("actor") or raw.get("pusher")),
        at=raw.get("timestamp") or raw["pushed_at"],
    )


def _needed(name: str, app: int | None) -> NeededCheck:
    return NeededCheck(name=name, app_id=app if app and app > 0 else None)


def _classic_checks(raw: Raw | None) -> tuple[NeededCheck, ...]:
    if not raw or raw.get("enforcement_level") == "off":
        return ()
    pinned = [_needed(check["context"], check.get("app_id")) for check in raw.get("checks") or ()]
    names = {check.name for check in pinned}
    return (*pinned, *(_needed(name, None) for name in raw["contexts"] if name not in names))


def classic(raw: Raw) -> Demands:
    def on(name: str) -> bool:
        return bool((raw.get(name) or {}).get("enabled"))

    reviews, checks = raw.get("required_pull_request_reviews"), raw.get("required_status_checks")
    others = [name for name in ("required_linear_history", "required_signatures") if on(name)]
    return Demands(
        checks=_classic_checks(checks),
        strict=bool(checks and checks.get("strict")),
        approvals=reviews.get("required_approving_review_count", 0) if reviews else None,
        code_owners=bool(reviews and reviews.get("require_code_owner_reviews")),
        dismiss_stale=bool(reviews and reviews.get("dismiss_stale_reviews")),
        last_push=bool(reviews and reviews.get("require_last_push_approval")),
        threads=on("required_conversation_resolution"),
        locked=on("lock_branch"),
        others=(*others, *["push_restrictions"] * bool(raw.get("restrictions"))),
        enforce_admins=on("enforce_admins"),
        force_pushes=on("allow_force_pushes"),
        deletions=on("allow_deletions"),
    )


def branch(raw: Raw) -> Branch:
    shown = raw.get("protection") or {}
    checks = _classic_checks(shown.get("required_status_checks"))
    return Branch(protected=raw["protected"], classic=shown.get("enabled"), checks=checks)


def rule(raw: Raw) -> BranchRule:
    kind = raw["type"]
    if kind == "required_status_checks":
        given = raw["parameters"]
        checks = tuple(_needed(c["context"], c.get("integration_id")) for c in given["required_status_checks"])
        demands = Demands(checks=checks, strict=bool(checks and given.get("strict_required_status_checks_policy")))
    elif kind == "pull_request":
        given = raw["parameters"]
        demands = Demands(
            approvals=given["required_approving_review_count"],
            code_owners=given.get("require_code_owner_review", False),
            dismiss_stale=given.get("dismiss_stale_reviews_on_push", False),
            last_push=given.get("require_last_push_approval", False),
            threads=given.get("required_review_thread_resolution", False),
            others=("required_reviewers",) * bool(given.get("required_reviewers")),
            merge_methods=given.get("allowed_merge_methods"),
        )
    else:
        demands = Demands(
            others=(kind,) * (kind not in _NOT_ABOUT_MERGING),
            force_pushes=False if kind == "non_fast_forward" else None,
            deletions=False if kind == "deletion" else None,
        )
    return BranchRule(type=kind, demands=demands)


def code_alert(raw: Raw) -> SecurityAlert:
    found = raw["rule"]
    return SecurityAlert(
        source="code_scanning",
        number=raw["number"],
        severity=_LEVELS.get(found.get("security_severity_level") or found.get("severity"), "medium"),
        summary=found.get("description") or found["id"],
        url=raw.get("html_url"),
    )


def dependency_alert(raw: Raw) -> SecurityAlert:
    advisory, package = raw["security_advisory"], (raw.get("dependency") or {}).get("package") or {}
    return SecurityAlert(
        source="dependabot",
        number=raw["number"],
        severity=_LEVELS.get(advisory["severity"], "high"),
        summary=": ".join(filter(None, (package.get("name"), advisory["summary"]))),
        url=raw.get("html_url"),
    )


def secret_alert(raw: Raw) -> SecurityAlert:
    return SecurityAlert(
        source="secret_scanning",
        number=raw["number"],
        severity="critical",
        summary=f"Leaked {raw.get('secret_type_display_name') or raw.get('secret_type') or 'secret'}",
        url=raw.get("html_url"),
    )
