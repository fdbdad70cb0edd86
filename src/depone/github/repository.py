"""What can be read of one repository on GitHub, one method for each question."""

import asyncio
import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from depone.core import limits
from depone.core.gap import Gap
from depone.github import shapes
from depone.github.client import Client, Endpoint, is_absence, segment
from depone.github.models import (
    AlertSource,
    Checks,
    Comment,
    Issue,
    Listed,
    Listing,
    Protection,
    Pull,
    Push,
    Relation,
    Repo,
    Review,
    SecurityAlert,
    Tip,
    TreeEntry,
)
from depone.github.shapes import Raw

# The permissions that a token needs, as a refusal names them.
_ACTIONS = "Actions: read"
_CHECKS = "Checks: read"
_CONTENTS = "Contents: read"
_ISSUES = "Issues: read"
_MEMBERS = "Members: read"
_METADATA = "Metadata: read"
_PULLS = "Pull requests: read"

_MOST_COMMENTS = 500
_MOST_RELATED = 300
_RELATION_PATHS: dict[Relation, str] = {
    "blocked_by": "dependencies/blocked_by",
    "blocking": "dependencies/blocking",
    "sub_issue": "sub_issues",
    "cross_reference": "timeline",
}


class _AlertApi(NamedTuple):
    path: str
    permission: str
    parse: Callable[[Raw], SecurityAlert]


_ALERT_APIS: dict[AlertSource, _AlertApi] = {
    "code_scanning": _AlertApi("/code-scanning/alerts", "Code scanning alerts: read", shapes.code_alert),
    "dependabot": _AlertApi("/dependabot/alerts", "Dependabot alerts: read", shapes.dependency_alert),
    "secret_scanning": _AlertApi("/secret-scanning/alerts", "Secret scanning alerts: read", shapes.secret_alert),
}


@dataclass(frozen=True)
class Blob:
    """A file's content. `data` is empty if the file is larger than was wanted."""

    sha: str
    size: int
    data: bytes
    kind: str = "file"


@dataclass(frozen=True)
class FileDiff:
    """One file of a pull request. GitHub gives no `patch` for a binary file or a very large edit."""

    path: str
    old_path: str | None
    status: str
    sha: str | None
    additions: int
    deletions: int
    patch: str | None


class Hosted:
    """A repository on GitHub, named `OWNER/NAME`. What cannot be read comes back as a gap."""

    def __init__(self, client: Client, name: str) -> None:
        self.client = client
        self.name = name

    def at(self, path: str, permission: str, /, **query: str | int) -> Endpoint:
        """Return the endpoint at a path below the repository's own."""
        return Endpoint(f"/repos/{_quote_path(self.name)}{path}", permission, query)

    async def about(self) -> Repo | Gap:
        return await self.client.get(self.at("", _METADATA), shapes.repo)

    # Commits and files

    async def commit(self, ref: str) -> str | Gap:
        """Return the id of the commit that a ref names."""
        return await self.client.get(self._commit_endpoint(ref), lambda raw: shapes.sha(raw["sha"]))

    async def tree_of(self, sha: str) -> str | Gap:
        """Return the id of a commit's tree."""
        return await self.client.get(self._commit_endpoint(sha), lambda raw: shapes.sha(raw["commit"]["tree"]["sha"]))

    def _commit_endpoint(self, ref: str) -> Endpoint:
        # The reply also holds the commit's patches, which are not wanted and may quote a secret.
        return self.at(f"/commits/{segment(ref)}", _CONTENTS, per_page=1).uncached()

    async def tree(self, ref: str, *, whole: bool) -> Listing[TreeEntry]:
        """Return the entries of the root folder or, if `whole`, every path."""
        query = {"recursive": 1} if whole else {}
        found = await self.client.get(self.at(f"/git/trees/{segment(ref)}", _CONTENTS, **query), _tree)
        if isinstance(found, Gap):
            return Listing(gap=found)
        return found

    async def root(self, ref: str) -> tuple[str | None, Listing[TreeEntry]]:
        """Return the id of what GitHub took a ref for, which is a commit or its tree, and its root folder."""
        endpoint = self.at(f"/git/trees/{segment(ref)}", _CONTENTS)
        found = await self.client.get(endpoint, lambda raw: (raw.get("sha"), _tree(raw)))
        if isinstance(found, Gap):
            return None, Listing(gap=found)
        return found

    async def tip(self, branch: str) -> Tip | Gap:
        return await self.client.get(self.at(f"/branches/{segment(branch)}", _CONTENTS), shapes.tip)

    async def file(self, path: str, ref: str, most: int, *, pinned: bool = False) -> Blob | Gap | None:
        """Return a file, or None if there is no such file. One of over `most` bytes may come without its data.

        With `pinned`, `ref` is a commit's id, and the absence of the file is cached.
        """
        endpoint = self.at(f"/contents/{_quote_path(path)}", _CONTENTS, ref=ref)
        if pinned:
            endpoint = endpoint.at_commit()
        found = await self.client.get(endpoint, _blob)
        if found is None:
            return None
        if isinstance(found, Gap):
            return None if is_absence(found) else found
        if found.kind == "file" and not found.data and 0 < found.size <= most:
            # GitHub leaves out the content of a file over 1 MB, which takes a request of its own.
            return await self.blob(found.sha)
        return found

    async def blob(self, sha: str) -> Blob | Gap:
        found = await self.client.get(self.at(f"/git/blobs/{segment(sha)}", _CONTENTS), _blob)
        return found or Gap(kind="malformed", detail="GitHub gave no file")

    async def history(self, path: str, sha: str, most: int) -> Listing[str]:
        """Return the ids of the commits up to `sha` that changed a file, the newest first."""
        endpoint = self.at("/commits", _CONTENTS, path=path, sha=sha).uncached()
        return await self.client.pages(endpoint, _sha, identity=_sha, most=most)

    async def last_push(self, branch: str, sha: str) -> Push | Gap:
        """Return the push that made `sha` the head of a branch."""
        endpoint = self.at("/activity", _CONTENTS, ref=f"refs/heads/{branch}", per_page=10)
        pushes = await self.client.get(endpoint, _pushes)
        if isinstance(pushes, Gap):
            return pushes
        for push in pushes:
            if push.sha == sha:
                return push
        return Gap(kind="not_found", detail="the branch's activity does not show this head")

    # Pull requests

    async def pull(self, number: int) -> Pull | Gap:
        return await self.client.get(self.at(f"/pulls/{number}", _PULLS), shapes.pull)

    async def pulls(self, most: int, /, **query: str) -> Listing[Listed]:
        endpoint = self.at("/pulls", _PULLS, **query).uncached()
        return await self.client.pages(endpoint, shapes.listed, identity=_number, most=most)

    async def files(self, number: int, most: int = limits.PULL_FILES, *, cached: bool = True) -> Listing[FileDiff]:
        """Return the files that a pull request changes."""
        endpoint = self.at(f"/pulls/{number}/files", _PULLS)
        if not cached:
            endpoint = endpoint.uncached()
        return await self.client.pages(endpoint, _file_diff, identity=_path_and_status, most=most)

    async def reviews(self, number: int) -> Listing[Review]:
        return await self.client.pages(self.at(f"/pulls/{number}/reviews", _PULLS), shapes.review)

    async def messages(self, number: int) -> Listing[str]:
        """Return the messages of a pull request's commits."""
        endpoint = self.at(f"/pulls/{number}/commits", _PULLS).uncached()
        return await self.client.pages(endpoint, lambda raw: str(raw["commit"]["message"]), identity=_sha)

    async def merged_with(self, sha: str) -> Listing[tuple[Listed, str]]:
        """Return each merged pull request that brought a commit, with its last head."""
        endpoint = self.at(f"/commits/{sha}/pulls", _PULLS).uncached()
        found = await self.client.pages(endpoint, lambda raw: (shapes.listed(raw), _sha(raw["head"])))
        merged = tuple((pull, head) for pull, head in found.items if pull.merged_at)
        return Listing(items=merged, gap=found.gap)

    # Issues

    async def issue(self, number: int) -> Issue | Gap:
        return await self.client.get(self.at(f"/issues/{number}", _ISSUES), shapes.issue)

    async def issues(self, most: int = limits.LISTED_ITEMS, /, **query: str) -> Listing[Issue]:
        """Return the issues that match a query. Pull requests are among them."""
        endpoint = self.at("/issues", _ISSUES, **query).uncached()
        return await self.client.pages(endpoint, shapes.issue, identity=_number, most=most)

    async def comments(self, number: int) -> Listing[Comment]:
        endpoint = self.at(f"/issues/{number}/comments", _ISSUES).uncached()
        return await self.client.pages(endpoint, shapes.comment, most=_MOST_COMMENTS)

    async def related(self, number: int, relation: Relation) -> Listing[Issue]:
        """Return the issues that stand in one relation to an issue, each once."""
        endpoint = self.at(f"/issues/{number}/{_RELATION_PATHS[relation]}", _ISSUES).uncached()
        parse = shapes.mention if relation == "cross_reference" else shapes.issue
        found = await self.client.pages(endpoint, parse, identity=repr, most=_MOST_RELATED)
        by_url = {issue.url: issue for issue in found.items if issue}
        return Listing(items=tuple(by_url.values()), gap=found.gap)

    async def labels(self) -> Listing[str]:
        return await self.client.pages(self.at("/labels", _ISSUES), lambda raw: str(raw["name"]))

    async def create_issue(self, title: str, body: str, labels: Sequence[str], assignees: Sequence[str]) -> Issue | Gap:
        """Create an issue, and return it. The request is not repeated after a failure, since it may have acted."""
        fields = {"title": title, "body": body, "labels": list(labels), "assignees": list(assignees)}
        url = self.client.host.api + self.at("/issues", _ISSUES).path
        return await self.client.post(url, fields, "Issues: write", shapes.issue, writes=True)

    # Checks

    async def runs(self, sha: str, *, with_reports: bool = False) -> Checks:
        """Return the check runs, commit statuses and workflow runs of a commit."""
        runs_endpoint = self.at(f"/commits/{sha}/check-runs", _CHECKS, filter="latest")
        statuses_endpoint = self.at(f"/commits/{sha}/status", "Commit statuses: read")
        workflows_endpoint = self.at("/actions/runs", _ACTIONS, head_sha=sha)
        parse_run = partial(shapes.check_run, with_report=with_reports)
        runs, statuses, workflows = await asyncio.gather(
            self.client.pages(runs_endpoint, parse_run, key="check_runs"),
            self.client.pages(statuses_endpoint, shapes.status, key="statuses"),
            self.client.pages(workflows_endpoint, shapes.workflow_run, key="workflow_runs"),
        )
        return Checks(sha=sha, runs=runs, statuses=statuses, workflows=workflows)

    async def with_suites(self, checks: Checks) -> Checks:
        """Return `checks` with the commit's check suites, if they are needed."""
        # Suites say less than workflow runs, so they are read only where those leave something unexplained.
        workflow_suites = {suite.id for suite in checks.workflows.items}
        actions_app = checks.actions_app
        jobs = [run for run in checks.runs.items if run.app_id == actions_app]
        if workflow_suites and all(job.suite_id in workflow_suites for job in jobs):
            return checks
        endpoint = self.at(f"/commits/{checks.sha}/check-suites", _CHECKS)
        suites = await self.client.pages(endpoint, shapes.suite, key="check_suites")
        return checks.model_copy(update={"suites": suites})

    async def log(self, job: int) -> str | Gap:
        """Return the end of an Actions job's log."""
        return await self.client.tail(self.at(f"/actions/jobs/{job}/logs", _ACTIONS), limits.LOG_TAIL_BYTES)

    async def running_jobs(self, run: int) -> Listing[tuple[int, str | None]]:
        """Return the id of each job of a workflow run, with its runner's name if it is running."""
        endpoint = self.at(f"/actions/runs/{run}/jobs", _ACTIONS)
        return await self.client.pages(endpoint, _job_and_runner, key="jobs")

    # Protection and people

    async def rules(self, branch: str) -> Protection:
        """Return a branch's classic protection rule, and the rules of its rulesets."""
        name = segment(branch)
        classic, rules = await asyncio.gather(
            self.client.get(self.at(f"/branches/{name}/protection", "Administration: read"), shapes.classic),
            self.client.pages(self.at(f"/rules/branches/{name}", _METADATA), shapes.rule, identity=repr),
        )
        # GitHub answers 404 both for a rule that is hidden and for none at all. Only its message tells which.
        if isinstance(classic, Gap) and "branch not protected" in classic.detail.lower():
            return Protection(classic=None, rules=rules)
        return Protection(classic=classic, rules=rules)

    async def with_branch(self, branch: str, found: Protection) -> Protection:
        """Return `found` with the part of the classic rule that the branch itself shows, if that rule is hidden."""
        if not isinstance(found.classic, Gap):
            return found
        shown = await self.client.get(self.at(f"/branches/{segment(branch)}", _CONTENTS), shapes.branch)
        return found.model_copy(update={"branch": shown})

    async def can_write(self, user: str) -> bool | Gap:
        endpoint = self.at(f"/collaborators/{segment(user)}/permission", _METADATA)
        return await self.client.get(endpoint, lambda raw: raw["permission"] in ("admin", "maintain", "write"))

    async def members(self, team: str) -> Listing[str]:
        """Return the logins in a team, named `org/slug`, and in its child teams."""
        org, _, slug = team.partition("/")
        endpoint = Endpoint(f"/orgs/{segment(org)}/teams/{segment(slug)}/members", _MEMBERS)
        return await self.client.pages(endpoint, lambda raw: str(raw["login"]), identity=lambda raw: raw["login"])

    def teams_endpoint(self) -> Endpoint:
        """Return an endpoint that shows whether the token may read the owner's teams."""
        owner = self.name.partition("/")[0]
        return Endpoint(f"/orgs/{segment(owner)}/teams", _MEMBERS, {"per_page": 1})

    # Security alerts

    async def alerts(self, source: AlertSource) -> Listing[SecurityAlert]:
        """Return the open alerts of one source."""
        return await self.client.pages(self.alerts_endpoint(source), _ALERT_APIS[source].parse, identity=_number)

    def alerts_endpoint(self, source: AlertSource, **query: int) -> Endpoint:
        api = _ALERT_APIS[source]
        filters = {"state": "open"}
        if source == "secret_scanning":
            filters["hide_secret"] = "true"
        return self.at(api.path, api.permission, **filters, **query).uncached()


def _quote_path(path: str) -> str:
    return "/".join(segment(part) for part in path.split("/"))


def _number(raw: Raw) -> Any:
    return raw["number"]


def _sha(raw: Raw) -> str:
    return shapes.sha(raw["sha"])


def _path_and_status(raw: Raw) -> tuple[str, str]:
    return raw["filename"], raw["status"]


def _pushes(rows: list[Raw]) -> list[Push]:
    return [shapes.push(row) for row in rows]


def _job_and_runner(raw: Raw) -> tuple[int, str | None]:
    job_id = int(raw["id"])
    if raw["status"] == "in_progress":
        return job_id, raw["runner_name"]
    return job_id, None


def _tree(raw: Raw) -> Listing[TreeEntry]:
    entries = tuple(TreeEntry(path=row["path"], mode=row["mode"], sha=row["sha"]) for row in raw["tree"])
    gap = None
    if raw.get("truncated"):
        gap = Gap(kind="cut_short", detail="the tree is too large for GitHub to list", remedy="Look at a clone.")
    return Listing(items=entries, gap=gap)


def _blob(raw: Raw | list[Raw]) -> Blob | None:
    """Return a file, or None for a folder, which GitHub gives as a list."""
    if isinstance(raw, list):
        return None
    kind = raw.get("type", "file")
    data = b""
    if kind == "file" and raw["encoding"] == "base64":
        data = base64.b64decode(raw["content"])
    return Blob(str(raw["sha"]), int(raw["size"]), data, kind)


def _file_diff(raw: Raw) -> FileDiff:
    """Return one file of a pull request. A dataclass checks nothing, so this raises if a field is misshapen."""
    diff = FileDiff(
        path=raw["filename"],
        old_path=raw.get("previous_filename"),
        status=raw["status"],
        sha=raw.get("sha"),
        additions=int(raw["additions"]),
        deletions=int(raw["deletions"]),
        patch=raw.get("patch"),
    )
    texts = (diff.path, diff.old_path or "", diff.patch or "", diff.status, diff.sha or "")
    if not diff.path or not all(isinstance(text, str) for text in texts):
        raise TypeError("not text")
    if diff.status == "renamed" and not diff.old_path:
        raise KeyError("previous_filename")
    return diff
