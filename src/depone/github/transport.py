"""One exchange with GitHub: the deadline, the limit on concurrency, retries, redirects and where the token may go."""

import asyncio
import json
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin

import httpx2

from depone import __version__
from depone.core import limits
from depone.core.gap import Gap
from depone.github import failures
from depone.github.host import Host, is_loopback, origin

API_VERSION = "2022-11-28"
_BACKOFF = (0.2, 0.8, None)
_SILENCE_SECONDS = 12  # GitHub gives up on a request after 10.
_MOST_REDIRECTS = 3
_reserve = ContextVar("seconds kept back for later requests", default=0.0)


@dataclass(frozen=True)
class Ask:
    """`repeatable` is false for a write. With `tail`, only that many last bytes are kept, and they may come from
    GitHub's file storage, which gets no token."""

    url: str
    body: Any = None
    etag: str | None = None
    repeatable: bool = True
    tail: int | None = None


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    content: bytes

    @property
    def message(self) -> str:
        """What GitHub says is wrong, in REST's or GraphQL's form."""
        if self.status < 400 and not (b'"errors"' in self.content and b'"RATE_LIMIT' in self.content):
            return ""
        try:
            said = json.loads(self.content)
            if self.status >= 400:
                return " ".join(str(said["message"]).split())
            return "rate limit" * any(error["type"].startswith("RATE_LIMIT") for error in said["errors"])
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return ""


class Transport:
    def __init__(self, host: Host, token: str | None, seconds: float) -> None:
        self.seconds = seconds
        self.sent = 0
        # The requests that GitHub last said were left, and the refusal once there are none.
        self.quota: int | None = None
        self.limited: Gap | None = None
        self._home, self._token = origin(host.api), token
        self._clock = asyncio.get_running_loop().time
        self._deadline = self._clock() + seconds
        self._quiet_until = 0.0
        self._slots = asyncio.Semaphore(limits.GITHUB_CONCURRENCY)
        self._http = httpx2.AsyncClient(timeout=_SILENCE_SECONDS, trust_env=not is_loopback(self._home[1]))

    @property
    def remaining(self) -> float:
        return self._deadline - _reserve.get() - self._clock()

    @contextmanager
    def leaving_time(self) -> Iterator[None]:
        """What stalls in here ends early, so that the requests after it still get their turn."""
        token = _reserve.set(min(5.0, self.seconds / 4))
        try:
            yield
        finally:
            _reserve.reset(token)

    def is_home(self, url: str) -> bool:
        return origin(url) == self._home

    async def close(self) -> None:
        await self._http.aclose()

    async def send(self, ask: Ask) -> Answer | Gap:
        if self.remaining > 0:
            try:
                async with asyncio.timeout(self.remaining):
                    return await self._with_retries(ask)
            except TimeoutError:
                pass
        detail = f"GitHub did not answer within the deadline of {self.seconds:g} s"
        return Gap(kind="timed_out", detail=detail, remedy="Try again, or raise --timeout.")

    async def _with_retries(self, ask: Ask) -> Answer | Gap:
        for backoff in _BACKOFF:
            try:
                result = await self._following(ask)
            except httpx2.InvalidURL:
                return Gap(kind="malformed", detail="its address is too long, or not valid")
            except httpx2.HTTPError as error:
                result = Gap(kind="unavailable", detail=f"the connection to GitHub failed ({type(error).__name__})")
            if isinstance(result, Gap):
                if result.kind != "unavailable":
                    break
            elif (wait := failures.pause(result.status, result.headers, result.message)) is not None:
                # A rate limit refuses a request before it acts, so a write can be sent again too.
                if backoff is None or wait >= self.remaining:
                    self.limited = failures.rate_limited(wait, self._token is not None)
                    return self.limited
                self._quiet_until = max(self._quiet_until, self._clock() + wait)
                continue
            elif result.status < 500:
                break
            if backoff is None or not ask.repeatable:
                break
            await asyncio.sleep(backoff)
        return result

    async def _following(self, ask: Ask) -> Answer | Gap:
        url = ask.url
        for _ in range(_MOST_REDIRECTS + 1):
            answer = await self._once(url, ask)
            moves = (301, 302, 307, 308) if ask.body is None else (307, 308)
            if isinstance(answer, Gap) or answer.status not in moves:
                return answer
            try:
                url = urljoin(url, answer.headers.get("location", ""))
            except ValueError:
                break
            scheme, host, _ = origin(url)
            if not (self.is_home(url) or (ask.tail and host and scheme in ("https", self._home[0]))):
                return Gap(kind="malformed", detail="GitHub redirected to another host, which was not asked")
        return Gap(kind="malformed", detail="GitHub's redirects led nowhere")

    async def _once(self, url: str, ask: Ask) -> Answer | Gap:
        headers = {"user-agent": f"depone/{__version__}"}
        if self.is_home(url):
            headers |= {"accept": "application/vnd.github+json", "x-github-api-version": API_VERSION}
            headers |= {"authorization": f"Bearer {self._token}"} if self._token else {}
            headers |= {"if-none-match": ask.etag} if ask.etag else {}
        async with self._slots:
            while (wait := self._quiet_until - self._clock()) > 0:
                await asyncio.sleep(wait)
            if self.sent >= limits.GITHUB_REQUESTS:
                return Gap(kind="cut_short", detail=f"the limit of {limits.GITHUB_REQUESTS} requests is reached")
            self.sent += 1
            method = "GET" if ask.body is None else "POST"
            async with self._http.stream(method, url, headers=headers, json=ask.body) as response:
                if (left := response.headers.get("x-ratelimit-remaining", "")[:9]).isdecimal():
                    self.quota = int(left)
                chunks, held = deque[bytes](), 0
                async for chunk in response.aiter_bytes():
                    chunks.append(chunk)
                    held += len(chunk)
                    while ask.tail and held - len(chunks[0]) >= ask.tail:
                        held -= len(chunks.popleft())
                    if held > limits.GITHUB_REPLY_BYTES:
                        return Gap(kind="cut_short", detail=f"the reply is over {limits.GITHUB_REPLY_BYTES:,} bytes")
                return Answer(response.status_code, response.headers, b"".join(chunks)[-(ask.tail or 0) :])
