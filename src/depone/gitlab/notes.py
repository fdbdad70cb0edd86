"""The notes on a merge request. It has never been tried against a live GitLab."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

import httpx2

from depone.core.gap import Gap
from depone.gitlab.pipeline import TOKEN_VARIABLE, MergeRequest

T = TypeVar("T")
_PAGE_SIZE = 100
_MOST_PAGES = 100
_SECONDS = 20
# The seconds to wait before each further try of a request that may be repeated.
_PAUSES = (0.5, 2.0)
TOKEN_REMEDY = f"Set {TOKEN_VARIABLE} to an access token with the scope api. CI_JOB_TOKEN cannot write notes."


class Notes:
    """The notes on one merge request. Each method returns a gap for what GitLab refuses."""

    def __init__(self, request: MergeRequest, token: str) -> None:
        self._api = request.api
        self._path = f"/projects/{request.project}/merge_requests/{request.iid}"
        # Redirects are not followed, so the token reaches no other host. Plain HTTP is loopback, and needs no proxy.
        self._http = httpx2.AsyncClient(
            headers={"private-token": token}, timeout=_SECONDS, trust_env=request.api.startswith("https:")
        )

    async def close(self) -> None:
        await self._http.aclose()

    async def head(self) -> str | Gap:
        """Return the commit that is the merge request's head at this moment."""
        return await self._ask("GET", self._path, lambda reply: str(reply.json()["sha"]))

    async def own_comments(self) -> dict[int, str] | Gap:
        """Return the text of each note that the token's account wrote, by its id."""
        own_id = await self._ask("GET", "/user", lambda reply: int(reply.json()["id"]))
        if isinstance(own_id, Gap):
            return own_id
        own = {}
        for number in range(1, _MOST_PAGES + 1):
            # With the oldest first, a note that is added meanwhile shifts no page.
            query = f"sort=asc&order_by=created_at&per_page={_PAGE_SIZE}&page={number}"
            page = await self._ask("GET", f"{self._path}/notes?{query}", _page)
            if isinstance(page, Gap):
                return page
            notes, is_last = page
            own.update({id: body for id, author, body in notes if author == own_id})
            if is_last:
                return own
        return Gap(kind="cut_short", detail=f"there are more than {_MOST_PAGES * _PAGE_SIZE:,} notes")

    async def create(self, body: str) -> Gap | None:
        return await self._ask("POST", f"{self._path}/notes", lambda _: None, {"body": body})

    async def update(self, id: int, body: str) -> Gap | None:
        return await self._ask("PUT", f"{self._path}/notes/{id}", lambda _: None, {"body": body})

    async def delete(self, id: int) -> Gap | None:
        return await self._ask("DELETE", f"{self._path}/notes/{id}", lambda _: None)

    async def _ask(self, method: str, path: str, read: Callable[[httpx2.Response], T], body: Any = None) -> T | Gap:
        """Return what `read` makes of a reply. A POST is sent only once, since one that failed may have acted."""
        result = await self._attempt(method, path, read, body)
        for pause in _PAUSES:
            if method == "POST" or not isinstance(result, Gap) or result.kind != "unavailable":
                break
            await asyncio.sleep(pause)
            result = await self._attempt(method, path, read, body)
        return result

    async def _attempt(self, method: str, path: str, read: Callable[[httpx2.Response], T], body: Any) -> T | Gap:
        try:
            reply = await self._http.request(method, self._api + path, json=body)
        except httpx2.HTTPError as error:
            return Gap(kind="unavailable", detail=f"the connection to GitLab failed ({type(error).__name__})")
        answer = f"GitLab answered {reply.status_code}"
        if reply.status_code in (401, 403, 404):
            return Gap(kind="forbidden", detail=f"the token may not do that: {answer}", remedy=TOKEN_REMEDY)
        if not reply.is_success:
            return Gap(kind="unavailable", detail=answer)
        try:
            return read(reply)
        except (ValueError, LookupError, TypeError):
            return Gap(kind="malformed", detail="GitLab's reply is not in the expected form")


def _page(reply: httpx2.Response) -> tuple[list[tuple[int, int, str]], bool]:
    """Return each note's id, author and text, and whether this is the last page."""
    notes = [(int(note["id"]), int(note["author"]["id"]), str(note["body"])) for note in reply.json()]
    has_next = bool(reply.headers.get("x-next-page")) or "next" in reply.links
    return notes, not has_next
