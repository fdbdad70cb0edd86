"""The fake's REST routes. Each returns only the fields that matter; the contract adds the rest."""

import base64
import re
from dataclasses import dataclass

from fake_github.world import blob_sha

REPO = "/repos/{owner}/{repo}"
WEB = "https://github.com"
ROUTES = []
UPGRADE = "Upgrade to GitHub Pro or make this repository public to enable this feature."


class RefusedError(Exception):
    def __init__(self, status=404, message="Not Found"):
        self.status, self.message = status, message


@dataclass
class Paged:
    """`key` names the list in a reply that has a total. With `cursor`, pages are not numbered."""

    rows: list
    key: str | None = None
    cursor: bool = False


@dataclass
class Moved:
    location: str


def route(template, permission, method="GET"):
    pattern = re.compile(re.sub(r"\{(\w+)\}", lambda m: f"(?P<{m[1]}>{'.*' if m[1] == 'path' else '[^/]+'})", template))

    def register(handler):
        ROUTES.append((method, template, pattern, permission, handler))
        return handler

    return register


def _found(mapping, key):
    if key not in mapping:
        raise RefusedError
    return mapping[key]


def user(name):
    return name and {"login": name, "type": "Bot" if name.endswith("[bot]") else "User"}


@route(REPO, "metadata")
def repository(w, _=None):
    about = {"full_name": w.repo, "name": w.repo.split("/")[1], "owner": user(w.repo.split("/")[0])}
    return about | {
        "default_branch": "main",
        "private": not w.public,
        "html_url": f"{WEB}/{w.repo}",
        "language": "Python",
    }


@route("/orgs/{org}/repos", "metadata")
def repositories(w, _):
    return Paged([repository(w) | {"id": id, "full_name": name} for id, name in enumerate((w.repo, *w.twins), 1)])


def _pull_summary(w, pull):
    ends = {
        "head": {"sha": pull.head, "ref": pull.branch, "repo": repository(w), "user": user("acme")},
        "base": {"sha": pull.base, "ref": pull.base_ref, "repo": repository(w), "user": user("acme")},
    }
    return ends | {
        "id": pull.number,
        "number": pull.number,
        "title": pull.title,
        "body": pull.body,
        "html_url": f"{WEB}/{w.repo}/pull/{pull.number}",
        "user": user(pull.author),
        "state": "open" if pull.state == "open" else "closed",
        "merged_at": "2026-01-02T00:00:00Z" if pull.state == "merged" else None,
        "draft": pull.draft,
        "merge_commit_sha": pull.merge_commit,
        "labels": [{"name": name} for name in pull.labels],
        "requested_reviewers": [user(name) for name in pull.requested if "/" not in name],
        "requested_teams": [{"slug": name.split("/")[1]} for name in pull.requested if "/" in name],
    }


@route(f"{REPO}/pulls", "pull_requests")
def pulls(w, q):
    wanted = [p for p in w.pulls.values() if q.get("state", "open") in ("all", p.state.replace("merged", "closed"))]
    wanted = [pull for pull in wanted if q.get("head") in (None, f"{w.repo.split('/')[0]}:{pull.branch}")]
    return Paged([_pull_summary(w, pull) for pull in reversed(wanted)])


@route(f"{REPO}/pulls/{{pull_number}}", "pull_requests")
def one_pull(w, q):
    pull = _found(w.pulls, int(q["pull_number"]))
    files = w.listed(pull)
    return _pull_summary(w, pull) | {
        "merged": pull.state == "merged",
        "mergeable": pull.mergeable,
        "mergeable_state": pull.merge_state,
        "commits": pull.commits,
        "changed_files": len(files),
        **{side: sum(file[side] for file in files) for side in ("additions", "deletions")},
    }


@route(f"{REPO}/pulls/{{pull_number}}/files", "pull_requests")
def files(w, q):
    return Paged(w.listed(_found(w.pulls, int(q["pull_number"])))[:3000])


@route(f"{REPO}/pulls/{{pull_number}}/reviews", "pull_requests")
def reviews(w, q):
    return Paged(
        [
            {
                "id": r["id"],
                "user": user(r["user"]),
                "state": r["state"],
                "commit_id": r["commit"],
                "submitted_at": r["at"],
            }
            for r in _found(w.pulls, int(q["pull_number"])).reviews
        ]
    )


@route(f"{REPO}/pulls/{{pull_number}}/commits", "pull_requests")
def pull_commits(w, q):
    messages = _found(w.pulls, int(q["pull_number"])).messages
    return Paged([{"sha": f"{n:040x}", "commit": {"message": text}} for n, text in enumerate(messages)])


@route(f"{REPO}/commits", "contents")
def history(w, q):
    sha, rows = w.resolve(q["sha"]), []
    while sha:
        parent = w.parents.get(sha)
        if w.trees[sha].get(q["path"]) != w.trees.get(parent, {}).get(q["path"]):
            rows.append({"sha": sha})
        sha = parent
    return Paged(rows)


@route(f"{REPO}/commits/{{commit_sha}}/pulls", "pull_requests")
def pulls_of_commit(w, q):
    return Paged([_pull_summary(w, p) for p in w.pulls.values() if q["commit_sha"] in (p.head, p.merge_commit)])


def _commit(w, ref):
    if w.resolve(ref) not in w.trees:
        raise RefusedError(422, f"No commit found for SHA: {ref}")
    return w.resolve(ref)


@route(f"{REPO}/commits/{{ref}}", "contents")
def commit(w, q):
    return {"sha": (sha := _commit(w, q["ref"])), "commit": {"tree": {"sha": w.tree_ids.get(sha, sha)}}}


def _progress(conclusion):
    return {"status": "completed" if conclusion else "in_progress", "conclusion": conclusion}


def _app(w, id):
    return {"id": id, "name": "CI", "slug": "github-actions" if id == w.actions_app else "ci"}


@route(f"{REPO}/commits/{{ref}}/check-runs", "checks")
def check_runs(w, q):
    rows = [
        {"id": run["id"], "name": run["name"], "head_sha": run["suite"]["sha"], **_progress(run["conclusion"])}
        | {"app": _app(w, run["suite"]["app"]), "check_suite": {"id": run["suite"]["id"]}}
        | {"html_url": f"{WEB}/{w.repo}/actions/runs/{run['suite']['run']}/job/{run['id']}"}
        | {"output": {"summary": run.get("report")}}
        for run in w.runs
        if run["suite"]["sha"] == w.resolve(q["ref"])
    ]
    return Paged(rows[::-1], "check_runs")


@route(f"{REPO}/commits/{{ref}}/check-suites", "checks")
def check_suites(w, q):
    rows = [
        {"id": s["id"], "head_sha": s["sha"], "app": _app(w, s["app"]), **_progress(s["conclusion"])}
        for s in w.suites
        if s["sha"] == w.resolve(q["ref"])
    ]
    idle = {"id": 1, "head_sha": w.resolve(q["ref"]), "app": {"id": 9}, "status": "queued", "conclusion": None}
    return Paged([idle, *rows], "check_suites")


@route(f"{REPO}/commits/{{ref}}/status", "statuses")
def statuses(w, q):
    last = {s["context"].lower(): s for s in w.statuses if s["sha"] == w.resolve(q["ref"])}
    picture = "https://avatars.githubusercontent.com/"
    rows = [
        {name: s[name] for name in ("id", "context", "state", "description")}
        | {"avatar_url": picture + (f"in/{s['app']}" if s["app"] else "u/1")}
        for s in last.values()
    ]
    return Paged(rows, "statuses")


def _pulls_of_run(w, suite):
    """Every open pull request of that branch and commit, whichever of them started the run."""
    matching = [p for p in w.pulls.values() if (p.state, p.head, p.branch) == ("open", suite["sha"], suite["branch"])]
    return [{"number": pull.number} for pull in matching]


@route(f"{REPO}/actions/runs", "actions")
def workflow_runs(w, q):
    rows = [
        {"id": s["run"], "check_suite_id": s["id"], "name": s["path"].split("/")[-1], "path": s["path"]}
        | {"event": s["event"], "head_sha": s["sha"], **_progress(s["conclusion"])}
        | {"head_branch": s["branch"], "pull_requests": _pulls_of_run(w, s)}
        for s in w.suites
        if s["app"] == w.actions_app and s["sha"] == q.get("head_sha", s["sha"])
    ]
    return Paged(rows[::-1], "workflow_runs")


@route(f"{REPO}/actions/runs/{{run_id}}/jobs", "actions")
def jobs(w, q):
    own = [run for run in w.runs if run["suite"]["run"] == int(q["run_id"])]
    return Paged([{"id": r["id"], "runner_name": r.get("runner"), **_progress(r["conclusion"])} for r in own], "jobs")


@route(f"{REPO}/actions/jobs/{{job_id}}/logs", "actions")
def job_log(w, q):
    _found(w.logs, int(q["job_id"]))
    return Moved(f"{w.storage.url}/logs/{q['job_id']}")


def _classic_checks(w):
    checks = w.classic.get("checks", {})
    return {"contexts": list(checks), "checks": [{"context": name, "app_id": app} for name, app in checks.items()]}


@route(f"{REPO}/branches/{{branch}}/protection", "administration")
def protection(w, q):
    if w.free_plan:
        raise RefusedError(403, UPGRADE)
    _found(w.refs, q["branch"])
    if w.classic is None:
        raise RefusedError(404, "Branch not protected")
    flags = ("dismiss_stale_reviews", "require_code_owner_reviews", "require_last_push_approval")
    wanted = {flag: flag in w.classic for flag in flags} | {
        "required_approving_review_count": w.classic.get("approvals")
    }
    switches = ("required_conversation_resolution", "required_linear_history", "required_signatures", "lock_branch")
    return {
        "required_status_checks": _classic_checks(w) | {"strict": "strict" in w.classic},
        **({"required_pull_request_reviews": wanted} if "approvals" in w.classic else {}),
        **{
            name: {"enabled": name in w.classic}
            for name in (*switches, "enforce_admins", "allow_force_pushes", "allow_deletions")
        },
    }


@route(f"{REPO}/branches/{{branch}}", "contents")
def branch(w, q):
    shown = {"enabled": True, "required_status_checks": _classic_checks(w)} if w.classic else {"enabled": False}
    return {
        "commit": {"sha": (tip := _found(w.refs, q["branch"])), "commit": {"tree": {"sha": w.tree_ids.get(tip, tip)}}},
        "protected": bool(w.classic or w.rules),
        "protection": shown,
    }


@route(f"{REPO}/rules/branches/{{branch}}", "metadata")
def rules(w, _):
    if w.free_plan:
        raise RefusedError(403, UPGRADE)
    return Paged(w.rules)


@route(f"{REPO}/collaborators/{{username}}/permission", "metadata")
def permission(w, q):
    return {"permission": "write" if q["username"] in w.writers else "read"}


@route("/orgs/{org}/teams", "members")
def teams(w, _):
    return Paged([{"slug": name.split("/")[1]} for name in w.teams])


@route("/orgs/{org}/teams/{team_slug}/members", "members")
def members(w, q):
    return Paged([user(name) for name in _found(w.teams, f"{q['org']}/{q['team_slug']}")])


@route(f"{REPO}/activity", "contents")
def activity(w, _):
    return Paged([{"after": p["sha"], "actor": user(p["by"]), "timestamp": p["at"]} for p in w.pushes], cursor=True)


@route(f"{REPO}/git/trees/{{tree_sha}}", "contents")
def tree(w, q):
    held = _found(w.trees, w.resolve(q["tree_sha"]))
    folders = {path[:at] for path in held for at, char in enumerate(path) if char == "/"}
    rows = [
        {"path": path, "mode": "040000", "type": "tree", "sha": blob_sha(path.encode())} for path in sorted(folders)
    ]
    rows += [{"path": path, "mode": "100644", "type": "blob", "sha": blob_sha(data)} for path, data in held.items()]
    shown = [row for row in rows if "recursive" in q or "/" not in row["path"]]
    return {"sha": w.resolve(q["tree_sha"]), "tree": shown, "truncated": False}


def _encoded(data):
    return {
        "sha": blob_sha(data),
        "size": len(data),
        "encoding": "base64",
        "content": base64.encodebytes(data).decode(),
    }


@route(f"{REPO}/git/blobs/{{file_sha}}", "contents")
def blob(w, q):
    return _encoded(_found({blob_sha(d): d for held in w.trees.values() for d in held.values()}, q["file_sha"]))


@route(f"{REPO}/contents/{{path}}", "contents")
def contents(w, q):
    if w.resolve(q.get("ref", "main")) not in w.trees:
        raise RefusedError(404, "No commit found for the ref")
    data = _found(w.trees[w.resolve(q.get("ref", "main"))], q["path"])
    return {"type": "file", "path": q["path"], **_encoded(data)} | (
        {"encoding": "none", "content": ""} if len(data) > 2**20 else {}
    )


def issue_row(w, number):
    if number in w.pulls:
        pull = w.pulls[number]
        about = {"title": pull.title, "state": "open", "labels": pull.labels, "pull_request": {"merged_at": None}}
        return about | {"id": number, "number": number, "html_url": f"{WEB}/{w.repo}/pull/{number}"}
    issue = _found(w.issues, number)
    return {name: issue[name] for name in ("number", "title", "body", "state")} | {
        "id": number,
        "html_url": f"{WEB}/{w.repo}/issues/{number}",
        "user": user(issue["by"]),
        "labels": [{"name": name} for name in issue["labels"]],
        "assignees": [user(name) for name in issue["assignees"]],
        "milestone": issue.get("milestone"),
        "comments": len(issue["comments"]),
    }


@route(f"{REPO}/issues", "issues")
def issues(w, q):
    wanted = set(filter(None, q.get("labels", "").lower().split(",")))
    rows = [issue_row(w, number) for number in sorted([*w.issues, *w.pulls], reverse=True)]
    return Paged(
        [
            row
            for row in rows
            if q.get("state", "open") in ("all", row["state"])
            and wanted <= {(label if isinstance(label, str) else label["name"]).lower() for label in row["labels"]}
        ]
    )


@route(f"{REPO}/issues/{{issue_number}}", "issues")
def one_issue(w, q):
    return issue_row(w, int(q["issue_number"]))


@route(f"{REPO}/issues", "issues_write", "POST")
def create_issue(w, q):
    asked = q["body"]
    kept = {name: asked[name] if w.can_push else [] for name in ("labels", "assignees")}
    return issue_row(w, w.issue(title=asked["title"], body=asked["body"], **kept)["number"])


@route(f"{REPO}/labels", "issues")
def labels(w, _):
    return Paged([{"id": number, "name": name} for number, name in enumerate(w.labels, 1)])


def _of_issue(w, q, part):
    return _found(w.issues, int(q["issue_number"]))[part]


@route(f"{REPO}/issues/{{issue_number}}/comments", "issues")
def comments(w, q):
    if int(q["issue_number"]) in w.pulls:
        return Paged(w.pulls[int(q["issue_number"])].comments)
    said = enumerate(_of_issue(w, q, "comments"), 1)
    return Paged(
        [{"id": n, "user": user(who), "author_association": role, "body": text} for n, (who, role, text) in said]
    )


def _comment_body(q):
    if len(q["body"]["body"]) > 65_536:
        raise RefusedError(422, "Validation Failed")
    return q["body"]["body"]


@route(f"{REPO}/issues/{{issue_number}}/comments", "pull_requests_write", "POST")
def create_comment(w, q):
    comment = {"id": w.id(), "user": user(w.viewer), "body": _comment_body(q)}
    _found(w.pulls, int(q["issue_number"])).comments.append(comment)
    return comment


def _comment(w, q):
    return _found({c["id"]: (p, c) for p in w.pulls.values() for c in p.comments}, int(q["comment_id"]))


@route(f"{REPO}/issues/comments/{{comment_id}}", "pull_requests_write", "PATCH")
def update_comment(w, q):
    """Write access suffices to edit anybody's comment."""
    _, comment = _comment(w, q)
    comment["body"] = _comment_body(q)
    return comment


@route(f"{REPO}/issues/comments/{{comment_id}}", "pull_requests_write", "DELETE")
def delete_comment(w, q):
    pull, comment = _comment(w, q)
    pull.comments.remove(comment)


@route(f"{REPO}/statuses/{{sha}}", "statuses_write", "POST")
def create_status(w, q):
    asked = q["body"]
    if len(asked["description"]) > 140:
        raise RefusedError(422, "Validation Failed")
    return w.status(asked["context"], asked["state"], sha=q["sha"], description=asked["description"])


@route("/user", "metadata")
def viewer(w, _):
    if w.viewer.endswith("[bot]"):
        raise RefusedError(403, "Resource not accessible by integration")
    return user(w.viewer)


@route(f"{REPO}/issues/{{issue_number}}/dependencies/blocked_by", "issues")
def blocked_by(w, q):
    return Paged([issue_row(w, number) for number in _of_issue(w, q, "blocked_by")])


@route(f"{REPO}/issues/{{issue_number}}/dependencies/blocking", "issues")
def blocking(w, q):
    return Paged([issue_row(w, n) for n, other in w.issues.items() if int(q["issue_number"]) in other["blocked_by"]])


@route(f"{REPO}/issues/{{issue_number}}/sub_issues", "issues")
def sub_issues(w, q):
    return Paged([issue_row(w, number) for number in _of_issue(w, q, "sub_issues")])


@route(f"{REPO}/issues/{{issue_number}}/timeline", "issues")
def timeline(w, q):
    numbers = _of_issue(w, q, "mentioned_in")
    return Paged([{"event": "cross-referenced", "source": {"issue": issue_row(w, number)}} for number in numbers])


def _alerts(w, kind, disabled):
    if w.alerts[kind] is None:
        raise RefusedError(*disabled)
    return [{"number": number, "state": "open", **alert} for number, alert in enumerate(w.alerts[kind], 1)]


@route(f"{REPO}/code-scanning/alerts", "security_events")
def code_alerts(w, _):
    return Paged(_alerts(w, "code-scanning", (404, "no analysis found")))


@route(f"{REPO}/dependabot/alerts", "vulnerability_alerts")
def dependency_alerts(w, _):
    return Paged(_alerts(w, "dependabot", (403, "Dependabot alerts are disabled for this repository.")), cursor=True)


@route(f"{REPO}/secret-scanning/alerts", "secret_scanning_alerts")
def secret_alerts(w, q):
    rows = _alerts(w, "secret-scanning", (404, "Secret scanning is disabled on this repository."))
    return Paged([{k: v for k, v in row.items() if k != "secret" or q.get("hide_secret") != "true"} for row in rows])
