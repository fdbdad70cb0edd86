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
# The seconds to wait after each failed attempt. None marks the last attempt.
_BACKOFF = (0.2, 0.8, None)
_SILENCE_SECONDS = 12  # GitHub gives up on a request after 10.
_MOST_REDIRECTS = 3
_reserved_seconds = ContextVar("seconds kept back for later requests", default=0.0)


@dataclass(frozen=True)
class Request:
    """A request to GitHub. Unless it names a `method`, it is a POST if it has a body, and else a GET."""

    url: str
    body: Any = None
    etag: str | None = None
    # False for a write, which must not take effect twice.
    repeatable: bool = True
    # Keep only this many last bytes. They may come from GitHub's file storage, which gets no token.
    tail: int | None = None
    method: str | None = None


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    content: bytes

    @property
    def message(self) -> str:
        """Return what GitHub says is wrong, in REST's or GraphQL's form, or "" if it says nothing."""
        try:
            if self.status >= 400:
                message = str(json.loads(self.content)["message"])
                return " ".join(message.split())
            if self._is_graphql_rate_limit():
                return "rate limit"
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return ""
        return ""

    def _is_graphql_rate_limit(self) -> bool:
        """Return whether the body reports a rate limit, which GraphQL does under a status of success."""
        # Search the bytes first, so that ordinary replies are not parsed twice.
        if b'"errors"' not in self.content or b'"RATE_LIMIT' not in self.content:
            return False
        errors = json.loads(self.content)["errors"]
        return any(error["type"].startswith("RATE_LIMIT") for error in errors)


class Transport:
    """Sends requests to one GitHub host, all under one deadline."""

    def __init__(self, host: Host, token: str | None, seconds: float) -> None:
        self.seconds = seconds
        self.sent = 0
        # The requests that GitHub last said were left, and the refusal once there are none.
        self.quota: int | None = None
        self.limited: Gap | None = None
        self._home = origin(host.api)
        self._token = token
        self._clock = asyncio.get_running_loop().time
        self._deadline = self._clock() + seconds
        self._paused_until = 0.0
        self._slots = asyncio.Semaphore(limits.GITHUB_CONCURRENCY)
        # A proxy named in the environment could not reach this machine's loopback.
        may_use_proxy = not is_loopback(self._home.host)
        self._http = httpx2.AsyncClient(timeout=_SILENCE_SECONDS, trust_env=may_use_proxy)

    @property
    def remaining(self) -> float:
        """Return the seconds that a request made from here may take."""
        return self._deadline - _reserved_seconds.get() - self._clock()

    @contextmanager
    def leaving_time(self) -> Iterator[None]:
        """Bring the deadline forward inside the block, so that a stall there leaves time for later requests."""
        previous = _reserved_seconds.set(min(5.0, self.seconds / 4))
        try:
            yield
        finally:
            _reserved_seconds.reset(previous)

    def is_home(self, url: str) -> bool:
        """Return whether an address is on the API's own host, the only one that gets the token."""
        return origin(url) == self._home

    async def close(self) -> None:
        await self._http.aclose()

    async def send(self, request: Request) -> Response | Gap:
        """Return GitHub's response, which may be a refusal, or why there is none."""
        if self.remaining <= 0:
            return self._timed_out()
        try:
            async with asyncio.timeout(self.remaining):
                return await self._send_with_retries(request)
        except TimeoutError:
            return self._timed_out()

    def _timed_out(self) -> Gap:
        detail = f"GitHub did not answer within the deadline of {self.seconds:g} s"
        return Gap(kind="timed_out", detail=detail, remedy="Try again, or raise --timeout.")

    async def _send_with_retries(self, request: Request) -> Response | Gap:
        """Send a request, and again after a rate limit, a failed connection or a server error."""
        for backoff in _BACKOFF:
            result = await self._attempt(request)

            wait = _rate_limit_wait(result)
            if wait is not None:
                if backoff is None or wait >= self.remaining:
                    self.limited = failures.rate_limited(wait, signed_in=self._token is not None)
                    return self.limited
                # A rate limit refuses a request before it acts, so a write can be sent again too.
                self._paused_until = max(self._paused_until, self._clock() + wait)
                continue

            if backoff is None or not request.repeatable or not _is_temporary_failure(result):
                break
            await asyncio.sleep(backoff)
        return result

    async def _attempt(self, request: Request) -> Response | Gap:
        """Make one attempt, and return a network error as a gap."""
        try:
            return await self._follow_redirects(request)
        except httpx2.InvalidURL:
            return Gap(kind="malformed", detail="its address is too long, or not valid")
        except httpx2.HTTPError as error:
            return Gap(kind="unavailable", detail=f"the connection to GitHub failed ({type(error).__name__})")

    async def _follow_redirects(self, request: Request) -> Response | Gap:
        url = request.url
        for _ in range(_MOST_REDIRECTS + 1):
            response = await self._exchange(url, request)
            if isinstance(response, Gap) or not _is_redirect(response, request):
                return response
            try:
                url = urljoin(url, response.headers.get("location", ""))
            except ValueError:
                break
            if not self._may_follow(url, request):
                return Gap(kind="malformed", detail="GitHub redirected to another host, which was not asked")
        return Gap(kind="malformed", detail="GitHub's redirects led nowhere")

    def _may_follow(self, url: str, request: Request) -> bool:
        """Return whether a redirect may be followed. Only a request for a file's tail may leave the API's host."""
        if self.is_home(url):
            return True
        if not request.tail:
            return False
        target = origin(url)
        return bool(target.host) and target.scheme in ("https", self._home.scheme)

    async def _exchange(self, url: str, request: Request) -> Response | Gap:
        """Wait for a free slot and for any rate limit to pass, then send one HTTP request."""
        method = request.method or ("GET" if request.body is None else "POST")
        headers = self._headers(url, request)
        async with self._slots:
            await self._wait_out_rate_limit()
            if self.sent >= limits.GITHUB_REQUESTS:
                return Gap(kind="cut_short", detail=f"the limit of {limits.GITHUB_REQUESTS} requests is reached")
            self.sent += 1
            async with self._http.stream(method, url, headers=headers, json=request.body) as stream:
                requests_left = stream.headers.get("x-ratelimit-remaining", "")[:9]
                if requests_left.isdecimal():
                    self.quota = int(requests_left)
                content = await _read_body(stream, request.tail)
                if isinstance(content, Gap):
                    return content
                return Response(stream.status_code, stream.headers, content)

    def _headers(self, url: str, request: Request) -> dict[str, str]:
        headers = {"user-agent": f"depone/{__version__}"}
        if not self.is_home(url):
            return headers
        headers["accept"] = "application/vnd.github+json"
        headers["x-github-api-version"] = API_VERSION
        if self._token:
            headers["authorization"] = f"Bearer {self._token}"
        if request.etag:
            headers["if-none-match"] = request.etag
        return headers

    async def _wait_out_rate_limit(self) -> None:
        # Another request may lengthen the pause while this one sleeps.
        while True:
            wait = self._paused_until - self._clock()
            if wait <= 0:
                return
            await asyncio.sleep(wait)


def _rate_limit_wait(result: Response | Gap) -> float | None:
    if isinstance(result, Gap):
        return None
    return failures.rate_limit_wait(result.status, result.headers, result.message)


def _is_temporary_failure(result: Response | Gap) -> bool:
    if isinstance(result, Gap):
        return result.kind == "unavailable"
    return result.status >= 500


def _is_redirect(response: Response, request: Request) -> bool:
    if request.body is None:
        return response.status in (301, 302, 307, 308)
    # Only these two ask for the body to be sent again.
    return response.status in (307, 308)


async def _read_body(stream: httpx2.Response, tail: int | None) -> bytes | Gap:
    """Return a response's body, or only its last `tail` bytes, or a gap if it is too large to hold."""
    chunks = deque[bytes]()
    held_bytes = 0
    async for chunk in stream.aiter_bytes():
        chunks.append(chunk)
        held_bytes += len(chunk)
        while tail and held_bytes - len(chunks[0]) >= tail:
            dropped = chunks.popleft()
            held_bytes -= len(dropped)
        if held_bytes > limits.GITHUB_REPLY_BYTES:
            return Gap(kind="cut_short", detail=f"the reply is over {limits.GITHUB_REPLY_BYTES:,} bytes")
    body = b"".join(chunks)
    if tail:
        return body[-tail:]
    return body
