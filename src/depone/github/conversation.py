"""Writes to a pull request: the comments of the token's own account, and a commit status."""

from depone.core.gap import Gap
from depone.github import shapes
from depone.github.client import Endpoint
from depone.github.repository import Hosted
from depone.github.shapes import Raw

_WRITE_COMMENTS = "Pull requests: write"
_VIEWER_QUERY = {"query": "query { viewer { login } }"}


class Conversation:
    """The comments on one pull request. Each method returns a gap for what GitHub refuses."""

    def __init__(self, hosted: Hosted, number: int) -> None:
        self._hosted = hosted
        self._number = number
        self._login: str | None = None

    async def head(self) -> str | Gap:
        """Return the commit that is the pull request's head at this moment."""
        pull = await self._hosted.pull(self._number)
        return pull if isinstance(pull, Gap) else pull.head_sha

    async def own_comments(self) -> dict[int, str] | Gap:
        """Return the text of each comment that the token's account wrote, by its id."""
        login = self._login or await self._ask_login()
        if isinstance(login, Gap):
            return login
        self._login = login
        endpoint = self._hosted.at(f"/issues/{self._number}/comments", "Pull requests: read").uncached()
        listed = await self._hosted.client.pages(endpoint, lambda raw: (int(raw["id"]), shapes.comment(raw)))
        if listed.gap:
            return listed.gap
        return {id: comment.body for id, comment in listed.items if comment.author == login}

    async def create(self, body: str) -> Gap | None:
        endpoint = self._hosted.at(f"/issues/{self._number}/comments", _WRITE_COMMENTS)
        return await self._hosted.client.write("POST", endpoint, {"body": body}, repeatable=False)

    async def update(self, id: int, body: str) -> Gap | None:
        return await self._hosted.client.write("PATCH", self._comment(id), {"body": body}, repeatable=True)

    async def delete(self, id: int) -> Gap | None:
        return await self._hosted.client.write("DELETE", self._comment(id), repeatable=True)

    def _comment(self, id: int) -> Endpoint:
        return self._hosted.at(f"/issues/comments/{id}", _WRITE_COMMENTS)

    async def _ask_login(self) -> str | Gap:
        client = self._hosted.client
        user = await client.get(Endpoint("/user", "Metadata: read").uncached(), lambda raw: str(raw["login"]))
        if not isinstance(user, Gap) or not user.hidden or not client.signed_in:
            return user
        # REST does not tell an app, or a job of Actions, who it is.
        return await client.post(client.host.graphql, _VIEWER_QUERY, "Metadata: read", _app_login, writes=False)


def _app_login(reply: Raw) -> str:
    return str(reply["data"]["viewer"]["login"]).removesuffix("[bot]") + "[bot]"


async def status_description(hosted: Hosted, sha: str, context: str) -> str | Gap:
    """Return the description of a commit's status, or "" if it has none of that name."""
    endpoint = hosted.at(f"/commits/{sha}/status", "Commit statuses: read").uncached()
    listed = await hosted.client.pages(endpoint, _context_and_description, key="statuses")
    return listed.gap or dict(listed.items).get(context.casefold(), "")


def _context_and_description(raw: Raw) -> tuple[str, str]:
    return raw["context"].casefold(), raw.get("description") or ""


async def set_status(hosted: Hosted, sha: str, context: str, state: str, description: str) -> Gap | None:
    """Set a commit's status. The last one of a name counts, so the request may be repeated."""
    endpoint = hosted.at(f"/statuses/{sha}", "Commit statuses: write")
    fields = {"context": context, "state": state, "description": description}
    return await hosted.client.write("POST", endpoint, fields, repeatable=True)
