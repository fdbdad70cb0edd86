"""The one GitHub client: JSON, pages and an ETag cache. It never raises for what GitHub does; it returns a `Gap`."""

import asyncio
import hashlib
import re
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeVar
from urllib.parse import quote, urlencode

from pydantic_core import from_json

from depone.core import limits
from depone.core.base import Value
from depone.core.gap import Gap
from depone.core.text import decode
from depone.github import failures
from depone.github.host import Host
from depone.github.models import Listing
from depone.github.transport import Answer, Ask, Transport

T = TypeVar("T")
V = TypeVar("V", bound=Value)
PAGE = 100
MISSHAPEN = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError)
MALFORMED = Gap(kind="malformed", detail="GitHub's reply is not in the expected form")


class Store(Protocol):
    def get(self, key: str, kind: type[V]) -> V | None: ...

    def put_all(self, values: Mapping[str, Value]) -> None: ...


class Kept(Value):
    """A reply to ask about again with its ETag, or a file that a commit is known to lack."""

    etag: str = ""
    text: str = ""
    link: str = ""
    absent: Gap | None = None


@dataclass(frozen=True)
class Endpoint:
    """`permission` is what a token needs for it. `pinned`: the address names a commit, so a 404 is for ever."""

    path: str
    permission: str
    query: Mapping[str, str | int] = field(default_factory=dict)
    pinned: bool = False
    cached: bool = True

    def uncached(self) -> "Endpoint":
        """For replies that may quote a secret which no rule will look for."""
        return replace(self, cached=False)

    def at_commit(self) -> "Endpoint":
        return replace(self, pinned=True)


def segment(text: str | int) -> str:
    """One part of an address. Dots are spelt out where they could climb to another endpoint."""
    quoted = quote(str(text), safe="")
    return quoted if quoted.strip(".") else quoted.replace(".", "%252E")


class Client:
    """It serves one collection, under one deadline. Replies reach the store when it is closed."""

    def __init__(self, host: Host, token: str | None, store: Store, seconds: float) -> None:
        self.host, self.signed_in = host, token is not None
        self.transport = Transport(host, token, seconds)
        self._token, self._store = token or "", store
        self._unsaved: dict[str, Kept] | None = {}

    def keep_nothing(self) -> None:
        """For when a reply turns out to hold a secret."""
        self._unsaved = None

    async def close(self) -> None:
        self._store.put_all(self._unsaved or {})
        await self.transport.close()

    async def get(self, endpoint: Endpoint, parse: Callable[[Any], T]) -> T | Gap:
        kept = await self._read(self._url(endpoint), endpoint)
        return kept if isinstance(kept, Gap) else _parsed(kept.text, parse)

    async def pages(
        self,
        endpoint: Endpoint,
        parse: Callable[[Any], T],
        *,
        identity: Callable[[Any], Hashable] = lambda raw: raw.get("id") or repr(raw),
        key: str | None = None,
        most: int = limits.LISTED_ITEMS,
    ) -> Listing[T]:
        """Every item of a list. `key` names the list in a reply that also gives `total_count`."""
        items: dict[Hashable, T] = {}
        totals = [0]

        def take(data: Any) -> Gap | None:
            rows = data[key] if key else data
            if not isinstance(rows, list):
                return MALFORMED
            totals.append(int(data["total_count"]) if key else 0)
            before = len(items)
            items.update((identity(row), parse(row)) for row in rows)
            repeated = len(items) - before < len(rows)
            return Gap(kind="cut_short", detail="GitHub repeated items, so others may be missing") if repeated else None

        urls, gap = [self._url(endpoint, per_page=min(PAGE, most))], None
        too_many = Gap(kind="cut_short", detail=f"there are more than {most:,}", remedy="Look at the rest on GitHub.")
        asked = 0
        while urls and gap is None:
            asked += len(urls)
            replies = await asyncio.gather(*(self._read(url, endpoint) for url in urls))
            gaps = [reply if isinstance(reply, Gap) else _parsed(reply.text, take) for reply in replies]
            gap = next(filter(None, gaps), None)
            urls = [] if isinstance(last := replies[-1], Gap) else _following(last.link, -(-most // PAGE) - asked)
            if not all(map(self.transport.is_home, urls)):
                gap = Gap(kind="malformed", detail="GitHub's next page is on another host, which was not asked")
            elif urls and len(items) >= most:
                gap = gap or too_many
            elif urls and asked > len(items):
                gap = gap or Gap(kind="cut_short", detail="GitHub's pages go on without new items")
        if gap is None and len(items) < max(totals):
            gap = Gap(kind="cut_short", detail=f"GitHub counts {max(totals):,} and listed {len(items):,}")
        return Listing(items=tuple(items.values()), gap=gap)

    async def post(self, url: str, body: Any, permission: str, parse: Callable[[Any], T], *, writes: bool) -> T | Gap:
        answer = self._checked(await self.transport.send(Ask(url, body, repeatable=not writes)), permission)
        return answer if isinstance(answer, Gap) else _parsed(decode(answer.content), parse)

    async def tail(self, endpoint: Endpoint, size: int) -> str | Gap:
        answer = self._checked(await self.transport.send(Ask(self._url(endpoint), tail=size)), endpoint.permission)
        return answer if isinstance(answer, Gap) else self._without_token(decode(answer.content))

    def _url(self, endpoint: Endpoint, **more: int) -> str:
        query = urlencode({**endpoint.query, **more})
        return self.host.api + endpoint.path + f"?{query}" * bool(query)

    async def _read(self, url: str, endpoint: Endpoint) -> Kept | Gap:
        key = hashlib.sha256(f"{self._token}\n{url}".encode()).hexdigest()
        old = ((self._unsaved or {}).get(key) or self._store.get(key, Kept)) if endpoint.cached else None
        if old and old.absent and endpoint.pinned:
            return old.absent
        sent = await self.transport.send(Ask(url, etag=old.etag if old else None))
        if old and old.etag and isinstance(sent, Answer) and sent.status == 304:
            # A full last page stays the same when a page is added after it. Only the Link header says so.
            return old.model_copy(update={"link": sent.headers.get("link") or _past_full_page(url, old)})
        answer = self._checked(sent, endpoint.permission)
        if isinstance(answer, Gap):
            kept = Kept(absent=answer if endpoint.pinned and is_absence(answer) else None)
        else:
            text = self._without_token(decode(answer.content))
            kept = Kept(etag=answer.headers.get("etag", ""), text=text, link=answer.headers.get("link", ""))
        if self._unsaved is not None and endpoint.cached and ((kept.etag and kept.etag.isascii()) or kept.absent):
            self._unsaved[key] = kept
        return answer if isinstance(answer, Gap) else kept

    def _checked(self, answer: Answer | Gap, permission: str) -> Answer | Gap:
        if isinstance(answer, Gap) or answer.status in (200, 201):
            return answer
        return failures.refusal(answer.status, answer.headers, answer.message, permission, self.signed_in)

    def _without_token(self, text: str) -> str:
        """A stand-in token can be an ordinary word, which must not be cut out of the data."""
        return text.replace(self._token, "[redacted]") if len(self._token) >= 16 else text


def is_absence(gap: Gap) -> bool:
    """Whether a file is missing from a commit, and not the commit from the repository."""
    return gap.kind == "not_found" and "no commit found" not in gap.detail.lower()


def _parsed(text: str, parse: Callable[[Any], T]) -> T | Gap:
    try:
        return parse(from_json(text))
    except MISSHAPEN:
        return MALFORMED


def _following(link: str, room: int) -> list[str]:
    """The next page or, where pages are numbered, all that follow, up to `room` of them."""
    urls = {relation: url for url, relation in re.findall(r'<([^<>]*)>;\s*rel="(\w+)"', link)}
    first, last = (re.search(r"(?<=[?&]page=)\d{1,6}\b", urls.get(name, "")) for name in ("next", "last"))
    if not (first and last):
        return [urls["next"]] if "next" in urls else []
    numbers = range(int(first[0]), max(int(first[0]), int(last[0])) + 1)[: max(room, 1)]
    return [first.string[: first.start()] + str(number) + first.string[first.end() :] for number in numbers]


def _past_full_page(url: str, old: Kept) -> str:
    if 'rel="next"' in old.link or _parsed(old.text, lambda rows: isinstance(rows, list) and len(rows)) != PAGE:
        return old.link
    page = re.search(r"[?&]page=(\d+)", url)
    return f'<{re.sub(r"&page=[0-9]+", "", url)}&page={int(page[1]) + 1 if page else 2}>; rel="next"'
