"""What can be read of one repository on GitHub, one method for each question."""

import asyncio
import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from depone.core import limits
from depone.core.gap import Gap
from depone.github import shapes
from depone.github.client import Client, Endpoint, is_absence, segment
from depone.github.models import (
    ACTIONS_APP,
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
    TreeEntry,
)
from depone.github.shapes import Raw

_CONTENTS, _PULLS, _ISSUES, _CHECKS = "Contents: read", "Pull requests: read", "Issues: read", "Checks: read"
_RELATIONS: dict[Relation, str] = {
    "blocked_by": "dependencies/blocked_by",
    "blocking": "dependencies/blocking",
    "sub_issue": "sub_issues",
    "cross_reference": "timeline",
}
_ALERTS: dict[AlertSource, tuple[str, str, Callable[[Raw], SecurityAlert]]] = {
    "code_scanning": ("/code-scanning/alerts", "Code scanning alerts: read", shapes.code_alert),
    "dependabot": ("/dependabot/alerts", "Dependabot alerts: read", shapes.dependency_alert),
    "secret_scanning": ("/secret-scanning/alerts", "Secret scanning alerts: read", shapes.secret_alert),
}


@dataclass(frozen=True)
class Blob:
    """`data` is empty if the file is larger than was wanted."""

    sha: str
    size: int
    data: bytes
    kind: str = "file"


@dataclass(frozen=True)
class FileDiff:
    path: str
    old_path: str | None
    status: str
    sha: str | None
    additions: int
    deletions: int
    patch: str | None


class Hosted:
    def __init__(self, client: Client, name: str) -> None:
        self.client, self.name = client, name

    def at(self, path: str, permission: str, /, **query: str | int) -> Endpoint:
        return Endpoint(f"/repos/{'/'.join(map(segment, self.name.split('/')))}{path}", permission, query)

    async def about(self) -> Repo | Gap:
        return await self.client.get(self.at("", "Metadata: read"), shapes.repo)

    async def commit(self, ref: str) -> str | Gap:
        endpoint = self.at(f"/commits/{segment(ref)}", _CONTENTS, per_page=1)
        return await self.client.get(endpoint.uncached(), lambda raw: shapes.sha(raw["sha"]))

    async def tree_of(self, sha: str) -> str | Gap:
        endpoint = self.at(f"/commits/{segment(sha)}", _CONTENTS, per_page=1)
        return await self.client.get(endpoint.uncached(), lambda raw: shapes.sha(raw["commit"]["tree"]["sha"]))

    async def pull(self, number: int) -> Pull | Gap:
        return await self.client.get(self.at(f"/pulls/{number}", _PULLS), shapes.pull)

    async def pulls(self, most: int, /, **query: str) -> Listing[Listed]:
        endpoint = self.at("/pulls", _PULLS, **query).uncached()
        return await self.client.pages(endpoint, shapes.listed, identity=_number, most=most)

    async def files(self, number: int, most: int = limits.PULL_FILES, *, cached: bool = True) -> Listing[FileDiff]:
        endpoint = self.at(f"/pulls/{number}/files", _PULLS)
        return await self.client.pages(
            endpoint if cached else endpoint.uncached(),
            _file_diff,
            identity=lambda raw: (raw["filename"], raw["status"]),
            most=most,
        )

    async def reviews(self, number: int) -> Listing[Review]:
        return await self.client.pages(self.at(f"/pulls/{number}/reviews", _PULLS), shapes.review)

    async def issue(self, number: int) -> Issue | Gap:
        return await self.client.get(self.at(f"/issues/{number}", _ISSUES), shapes.issue)

    async def issues(self, most: int = limits.LISTED_ITEMS, /, **query: str) -> Listing[Issue]:
        """Pull requests are among them."""
        endpoint = self.at("/issues", _ISSUES, **query).uncached()
        return await self.client.pages(endpoint, shapes.issue, identity=_number, most=most)

    async def comments(self, number: int) -> Listing[Comment]:
        return await self.client.pages(
            self.at(f"/issues/{number}/comments", _ISSUES).uncached(), shapes.comment, most=500
        )

    async def related(self, number: int, relation: Relation) -> Listing[Issue]:
        endpoint = self.at(f"/issues/{number}/{_RELATIONS[relation]}", _ISSUES).uncached()
        parse = shapes.mention if relation == "cross_reference" else shapes.issue
        found = await self.client.pages(endpoint, parse, identity=repr, most=300)
        return Listing(items=tuple({issue.url: issue for issue in found.items if issue}.values()), gap=found.gap)

    async def labels(self) -> Listing[str]:
        return await self.client.pages(self.at("/labels", _ISSUES), lambda raw: str(raw["name"]))

    async def create_issue(self, title: str, body: str, labels: Sequence[str], assignees: Sequence[str]) -> Issue | Gap:
        """It is sent once, and never again."""
        fields = {"title": title, "body": body, "labels": list(labels), "assignees": list(assignees)}
        url = self.client.host.api + self.at("/issues", _ISSUES).path
        return await self.client.post(url, fields, "Issues: write", shapes.issue, writes=True)

    async def runs(self, sha: str, *, with_reports: bool = False) -> Checks:
        pages, commit = self.client.pages, f"/commits/{sha}"
        parse = partial(shapes.check_run, with_report=with_reports)
        runs, statuses, workflows = await asyncio.gather(
            pages(self.at(f"{commit}/check-runs", _CHECKS, filter="latest"), parse, key="check_runs"),
            pages(self.at(f"{commit}/status", "Commit statuses: read"), shapes.status, key="statuses"),
            pages(self.at("/actions/runs", "Actions: read", head_sha=sha), shapes.workflow_run, key="workflow_runs"),
        )
        return Checks(sha=sha, runs=runs, statuses=statuses, workflows=workflows)

    async def with_suites(self, checks: Checks) -> Checks:
        """Suites say less than workflow runs, so they are read only where those leave something unexplained."""
        known = {suite.id for suite in checks.workflows.items}
        if known and all(run.suite_id in known for run in checks.runs.items if run.app_id == ACTIONS_APP):
            return checks
        endpoint = self.at(f"/commits/{checks.sha}/check-suites", _CHECKS)
        return checks.model_copy(update={"suites": await self.client.pages(endpoint, shapes.suite, key="check_suites")})

    async def log(self, job: int) -> str | Gap:
        return await self.client.tail(self.at(f"/actions/jobs/{job}/logs", "Actions: read"), limits.LOG_TAIL_BYTES)

    async def running_jobs(self, run: int) -> Listing[tuple[int, str | None]]:
        """The id of each job of a workflow run, with its runner's name if it is running."""
        return await self.client.pages(
            self.at(f"/actions/runs/{run}/jobs", "Actions: read"),
            lambda raw: (int(raw["id"]), raw["runner_name"] if raw["status"] == "in_progress" else None),
            key="jobs",
        )

    async def rules(self, branch: str) -> Protection:
        name = segment(branch)
        classic, rules = await asyncio.gather(
            self.client.get(self.at(f"/branches/{name}/protection", "Administration: read"), shapes.classic),
            self.client.pages(self.at(f"/rules/branches/{name}", "Metadata: read"), shapes.rule, identity=repr),
        )
        unprotected = isinstance(classic, Gap) and "branch not protected" in classic.detail.lower()
        return Protection(classic=None if unprotected else classic, rules=rules)

    async def with_branch(self, branch: str, found: Protection) -> Protection:
        """Where the classic rule is hidden, the branch itself shows a part of it."""
        if not isinstance(found.classic, Gap):
            return found
        shown = await self.client.get(self.at(f"/branches/{segment(branch)}", _CONTENTS), shapes.branch)
        return found.model_copy(update={"branch": shown})

    async def can_write(self, user: str) -> bool | Gap:
        endpoint = self.at(f"/collaborators/{segment(user)}/permission", "Metadata: read")
        return await self.client.get(endpoint, lambda raw: raw["permission"] in ("admin", "maintain", "write"))

    async def members(self, team: str) -> Listing[str]:
        """`team` is `org/slug`. Members of its child teams are included."""
        org, _, slug = team.partition("/")
        endpoint = Endpoint(f"/orgs/{segment(org)}/teams/{segment(slug)}/members", "Members: read")
        return await self.client.pages(endpoint, lambda raw: str(raw["login"]), identity=lambda raw: raw["login"])

    async def last_push(self, branch: str, sha: str) -> Push | Gap:
        endpoint = self.at("/activity", _CONTENTS, ref=f"refs/heads/{branch}", per_page=10)
        pushes = await self.client.get(endpoint, lambda rows: [shapes.push(row) for row in rows])
        if isinstance(pushes, Gap):
            return pushes
        unseen = Gap(kind="not_found", detail="the branch's activity does not show this head")
        return next((push for push in pushes if push.sha == sha), unseen)

    async def tree(self, ref: str, *, whole: bool) -> Listing[TreeEntry]:
        """The root folder or, if `whole`, every path."""

        def parse(raw: Raw) -> Listing[TreeEntry]:
            entries = (TreeEntry(path=row["path"], mode=row["mode"], sha=row["sha"]) for row in raw["tree"])
            cut = Gap(kind="cut_short", detail="the tree is too large for GitHub to list", remedy="Look at a clone.")
            return Listing(items=tuple(entries), gap=cut if raw.get("truncated") else None)

        endpoint = self.at(f"/git/trees/{segment(ref)}", _CONTENTS, **({"recursive": 1} if whole else {}))
        found = await self.client.get(endpoint, parse)
        return Listing(gap=found) if isinstance(found, Gap) else found

    async def file(self, path: str, ref: str, most: int, *, pinned: bool = False) -> Blob | Gap | None:
        """None if there is no such file."""
        endpoint = self.at(f"/contents/{'/'.join(map(segment, path.split('/')))}", _CONTENTS, ref=ref)
        found = await self.client.get(endpoint.at_commit() if pinned else endpoint, _blob)
        if isinstance(found, Gap):
            return None if is_absence(found) else found
        if found and found.kind == "file" and not found.data and 0 < found.size <= most:  # Over 1 MB, it comes apart.
            return await self.blob(found.sha)
        return found

    async def blob(self, sha: str) -> Blob | Gap:
        found = await self.client.get(self.at(f"/git/blobs/{segment(sha)}", _CONTENTS), _blob)
        return found or Gap(kind="malformed", detail="GitHub gave no file")

    async def alerts(self, source: AlertSource) -> Listing[SecurityAlert]:
        return await self.client.pages(self.alerts_endpoint(source), _ALERTS[source][2], identity=_number)

    def alerts_endpoint(self, source: AlertSource, **query: int) -> Endpoint:
        hide = {"hide_secret": "true"} if source == "secret_scanning" else {}
        path, permission, _ = _ALERTS[source]
        return self.at(path, permission, state="open", **hide, **query).uncached()

    def teams_endpoint(self) -> Endpoint:
        return Endpoint(f"/orgs/{segment(self.name.partition('/')[0])}/teams", "Members: read", {"per_page": 1})


def _number(raw: Raw) -> Any:
    return raw["number"]


def _blob(raw: Raw | list[Raw]) -> Blob | None:
    if isinstance(raw, list):
        return None
    kind = raw.get("type", "file")
    inline = kind == "file" and raw["encoding"] == "base64"
    return Blob(str(raw["sha"]), int(raw["size"]), base64.b64decode(raw["content"]) if inline else b"", kind)


def _file_diff(raw: Raw) -> FileDiff:
    path, old_path, patch = raw["filename"], raw.get("previous_filename"), raw.get("patch")
    if not path or not all(
        isinstance(text, str) for text in (path, old_path or "", patch or "", raw["status"], raw.get("sha") or "")
    ):
        raise TypeError("not text")
    if raw["status"] == "renamed" and not old_path:
        raise KeyError("previous_filename")
    return FileDiff(path, old_path, raw["status"], raw.get("sha"), int(raw["additions"]), int(raw["deletions"]), patch)
