"""The one GitHub client: JSON, pages and an ETag cache. It never raises for what GitHub does; it returns a `Gap`."""

import asyncio
import hashlib
import math
from collections.abc import Awaitable, Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeVar
from urllib.parse import quote, urlencode

from depone.core import limits
from depone.core.base import Value
from depone.core.gap import Gap
from depone.core.text import decode
from depone.github import failures, paging
from depone.github.host import Host
from depone.github.models import Listing
from depone.github.shapes import parse_json
from depone.github.transport import Request, Response, Transport

K = TypeVar("K")
T = TypeVar("T")
V = TypeVar("V", bound=Value)
_SHORTEST_REAL_TOKEN = 16


class Store(Protocol):
    """Where replies are kept between runs."""

    def get(self, key: str, kind: type[V]) -> V | None: ...

    def put_all(self, values: Mapping[str, Value]) -> None: ...


# This is stored, in the cache under `github/`.
class Kept(Value):
    """A reply to ask about again with its ETag, or a file that a commit is known to lack."""

    etag: str = ""
    text: str = ""
    link: str = ""
    absent: Gap | None = None


@dataclass(frozen=True)
class Endpoint:
    """An address of the REST API, and how its replies are cached."""

    path: str
    # What a token needs in order to read it.
    permission: str
    query: Mapping[str, str | int] = field(default_factory=dict)
    # The address names a commit, so a 404 is for ever.
    pinned: bool = False
    cached: bool = True

    def uncached(self) -> "Endpoint":
        """Return the endpoint with caching off, for replies that may quote a secret which no rule will look for."""
        return replace(self, cached=False)

    def at_commit(self) -> "Endpoint":
        """Return the endpoint marked as naming a commit, so that a missing file is remembered."""
        return replace(self, pinned=True)


def segment(text: str | int) -> str:
    """Return a text quoted as one part of an address."""
    quoted = quote(str(text), safe="")
    if quoted.strip("."):
        return quoted
    # A part made of dots alone could climb to another endpoint.
    return quoted.replace(".", "%252E")


def is_absence(gap: Gap) -> bool:
    """Return whether a file is missing from a commit, and not the commit from the repository."""
    return gap.kind == "not_found" and "no commit found" not in gap.detail.lower()


async def each(keys: Iterable[K], ask: Callable[[K], Awaitable[T]]) -> dict[K, T]:
    """Ask about all the distinct keys at once, and return the answers by key."""
    distinct = list(dict.fromkeys(keys))
    answers = await asyncio.gather(*[ask(key) for key in distinct])
    return dict(zip(distinct, answers, strict=True))


def _id_or_content(row: Any) -> Hashable:
    return row.get("id") or repr(row)


class Client:
    """Serves one collection, under one deadline. Replies reach the store when it is closed."""

    def __init__(self, host: Host, token: str | None, store: Store, seconds: float) -> None:
        self.host = host
        self.signed_in = token is not None
        self.transport = Transport(host, token, seconds)
        self._token = token or ""
        self._store = store
        # None once `keep_nothing` has been called.
        self._unsaved: dict[str, Kept] | None = {}

    def keep_nothing(self) -> None:
        """Store none of this client's replies, because one of them holds a secret."""
        self._unsaved = None

    async def close(self) -> None:
        self._store.put_all(self._unsaved or {})
        await self.transport.close()

    async def get(self, endpoint: Endpoint, parse: Callable[[Any], T]) -> T | Gap:
        """Return what `parse` makes of an endpoint's JSON."""
        reply = await self._read(self._url(endpoint), endpoint)
        if isinstance(reply, Gap):
            return reply
        return parse_json(reply.text, parse)

    async def pages(
        self,
        endpoint: Endpoint,
        parse: Callable[[Any], T],
        *,
        identity: Callable[[Any], Hashable] = _id_or_content,
        key: str | None = None,
        most: int = limits.LISTED_ITEMS,
    ) -> Listing[T]:
        """Return every item of a list, or those that could be read and why the rest could not.

        `identity` tells one row from another. `key` names the list in a reply that also gives `total_count`.
        """
        items = paging.PagedList(parse, identity, key)
        most_pages = math.ceil(most / paging.PAGE_SIZE)
        urls = [self._url(endpoint, per_page=min(paging.PAGE_SIZE, most))]
        pages_asked = 0
        gap = None
        while urls and gap is None:
            pages_asked += len(urls)
            replies = await asyncio.gather(*[self._read(url, endpoint) for url in urls])
            gap = _add_pages(items, replies)
            last_reply = replies[-1]
            if isinstance(last_reply, Gap):
                break

            urls = paging.following_pages(last_reply.link, most_pages - pages_asked)
            if not all(self.transport.is_home(url) for url in urls):
                gap = Gap(kind="malformed", detail="GitHub's next page is on another host, which was not asked")
            elif urls and gap is None:
                gap = _reason_to_stop(len(items), pages_asked, most)
        return items.listing(gap)

    async def post(self, url: str, body: Any, permission: str, parse: Callable[[Any], T], *, writes: bool) -> T | Gap:
        """Send JSON, and return what `parse` makes of the reply. A request that `writes` is not retried on failure."""
        result = await self.transport.send(Request(url, body, repeatable=not writes))
        response = self._success_or_gap(result, permission)
        if isinstance(response, Gap):
            return response
        return parse_json(decode(response.content), parse)

    async def write(self, method: str, endpoint: Endpoint, body: Any = None, *, repeatable: bool) -> Gap | None:
        """Send a request that changes something, and return why it failed, if it did."""
        result = await self.transport.send(Request(self._url(endpoint), body, repeatable=repeatable, method=method))
        response = self._success_or_gap(result, endpoint.permission)
        return response if isinstance(response, Gap) else None

    async def tail(self, endpoint: Endpoint, size: int) -> str | Gap:
        """Return the last `size` bytes of a file, as text."""
        result = await self.transport.send(Request(self._url(endpoint), tail=size))
        response = self._success_or_gap(result, endpoint.permission)
        if isinstance(response, Gap):
            return response
        return self._without_token(decode(response.content))

    def _url(self, endpoint: Endpoint, **extra_query: int) -> str:
        url = self.host.api + endpoint.path
        query = urlencode({**endpoint.query, **extra_query})
        if query:
            return f"{url}?{query}"
        return url

    async def _read(self, url: str, endpoint: Endpoint) -> Kept | Gap:
        """Return the reply at an address, from the cache if GitHub says that it has not changed."""
        # The token is part of the key, since another token may be allowed to see other things.
        key = hashlib.sha256(f"{self._token}\n{url}".encode()).hexdigest()
        cached = self._recall(key, endpoint)
        if cached and cached.absent and endpoint.pinned:
            return cached.absent

        etag = cached.etag if cached else None
        result = await self.transport.send(Request(url, etag=etag))
        if cached and etag and isinstance(result, Response) and result.status == 304:
            link = result.headers.get("link") or paging.link_of_unchanged_page(url, cached.text, cached.link)
            return cached.model_copy(update={"link": link})

        response = self._success_or_gap(result, endpoint.permission)
        if isinstance(response, Gap):
            if endpoint.pinned and is_absence(response):
                self._remember(key, endpoint, Kept(absent=response))
            return response

        reply = Kept(
            etag=response.headers.get("etag", ""),
            text=self._without_token(decode(response.content)),
            link=response.headers.get("link", ""),
        )
        # The ETag must go back in a header, which takes only ASCII.
        if reply.etag and reply.etag.isascii():
            self._remember(key, endpoint, reply)
        return reply

    def _recall(self, key: str, endpoint: Endpoint) -> Kept | None:
        if not endpoint.cached:
            return None
        if self._unsaved and key in self._unsaved:
            return self._unsaved[key]
        return self._store.get(key, Kept)

    def _remember(self, key: str, endpoint: Endpoint, reply: Kept) -> None:
        if endpoint.cached and self._unsaved is not None:
            self._unsaved[key] = reply

    def _success_or_gap(self, result: Response | Gap, permission: str) -> Response | Gap:
        """Return a successful response as it is, and a refusal as a gap."""
        if isinstance(result, Gap) or result.status in (200, 201, 204):
            return result
        return failures.refusal(result.status, result.headers, result.message, permission, self.signed_in)

    def _without_token(self, text: str) -> str:
        if len(self._token) < _SHORTEST_REAL_TOKEN:
            # A stand-in token can be an ordinary word, which must not be cut out of the data.
            return text
        return text.replace(self._token, "[redacted]")


def _add_pages(items: paging.PagedList[T], replies: Sequence[Kept | Gap]) -> Gap | None:
    """Add every page that could be read to `items`, and return the first gap."""
    first_gap = None
    for reply in replies:
        gap: Gap | None
        if isinstance(reply, Gap):
            gap = reply
        else:
            gap = parse_json(reply.text, items.add_page)
        first_gap = first_gap or gap
    return first_gap


def _reason_to_stop(item_count: int, pages_asked: int, most: int) -> Gap | None:
    """Return why no more pages should be read, although GitHub has more."""
    if item_count >= most:
        return Gap(kind="cut_short", detail=f"there are more than {most:,}", remedy="Look at the rest on GitHub.")
    if pages_asked > item_count:
        return Gap(kind="cut_short", detail="GitHub's pages go on without new items")
    return None
