"""CNB's API, as far as a pool needs it. It has never been tried against the live service."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote

import httpx2

from depone.core.clock import now
from depone.pools.settings import Account, Pool

T = TypeVar("T")
_MEDIA_TYPE = "application/vnd.cnb.api+json"
_PAGE_SIZE = 100
_MOST_PAGES = 100


class Unavailable(Exception):
    """The provider did not answer, or not in the expected form."""


@dataclass(frozen=True)
class Comment:
    body: str
    author: str
    is_agent: bool


class Cnb:
    """One account's API. Every method raises Unavailable if it gets no usable answer.

    A window is an issue of the account's repository. A job is a comment in one, and so is the agent's reply.
    """

    def __init__(self, pool: Pool, account: Account) -> None:
        self._pool = pool
        self._account = account

    def windows(self) -> list[str]:
        """Return the numbers of the windows, fit to be put into a URL."""
        return self._list(f"{self._account.repo}/-/issues", _window_of)

    def comments(self, window: str) -> list[Comment]:
        return self._list(f"{self._account.repo}/-/issues/{window}/comments", _comment_of)

    def is_free(self, window: str) -> bool:
        """Return whether no comment in a window still waits for the agent's reply."""
        comments = self.comments(window)
        if not comments:
            return True
        return comments[-1].is_agent

    def post(self, window: str, text: str) -> None:
        """Add a comment that sets the agent to work."""
        path = f"{self._account.repo}/-/issues/{window}/comments"
        self._ask(path, lambda _: None, body={"body": text, "work_mode": True})

    def seconds(self) -> tuple[float, float]:
        """Return this month's core-seconds: those that the group has, and those that it has used."""
        group = self._account.repo.partition("/")[0]
        total = self._ask(f"{group}/-/charge/quota", lambda data: float(data["dev_in_sec"]["total"]))
        used = self._ask(f"{group}/-/charge/volume", lambda data: float(data["dev_in_sec"]))
        return total, used

    def logged_seconds(self) -> float:
        """Return this month's core-seconds according to the build logs."""
        return sum(self._list(f"{self._account.repo}/-/build/logs", _core_seconds_this_month))

    def latest_cores(self) -> float | None:
        """Return the cores of the latest build, or None if there is none, or if the logs do not name them."""
        return self._ask(f"{self._account.repo}/-/build/logs", _cores_of_the_latest, page=1)

    def _list(self, path: str, read_row: Callable[[Any], T]) -> list[T]:
        """Return all the rows of a list that comes in pages."""

        def read_page(data: Any) -> list[T]:
            return [read_row(row) for row in _rows_of(data)]

        rows: list[T] = []
        for page in range(1, _MOST_PAGES):
            more = self._ask(path, read_page, page=page)
            if not more:
                # A server may give fewer than were asked for, so only an empty page ends a list.
                return rows
            rows += more
        raise Unavailable(f"a list goes on past {_MOST_PAGES} pages")

    def _ask(self, path: str, read: Callable[[Any], T], *, body: Any = None, page: int = 0) -> T:
        """Send a request, and return what `read` makes of its JSON. JSON that `read` fails on is no usable answer."""
        token = os.environ.get(self._account.token_env, "").strip()
        if not token:
            raise Unavailable(f"{self._account.token_env} is not set")
        api = self._pool.api.rstrip("/")
        # The only other address allowed is loopback, which needs no proxy and no certificates.
        is_https = api.startswith("https")
        method = "GET" if body is None else "POST"
        params = None
        if page:
            params = {"page": page, "page_size": _PAGE_SIZE}
        try:
            reply = httpx2.request(
                method,
                f"{api}/{path}",
                params=params,
                json=body,
                headers={"authorization": f"Bearer {token}", "accept": _MEDIA_TYPE, "content-type": _MEDIA_TYPE},
                timeout=30,
                trust_env=is_https,
                verify=is_https,
            )
            if not reply.is_success:
                raise Unavailable(f"CNB answered {reply.status_code}")
            return read(reply.json())
        except (httpx2.HTTPError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise Unavailable(f"CNB gave no usable answer ({type(error).__name__})") from None


def _rows_of(data: Any) -> list[Any]:
    # Some lists come bare, and others inside an object.
    if isinstance(data, dict):
        data = data["data"] or ()
    return list(data)


def _cores_of_the_latest(data: Any) -> float | None:
    latest: dict[str, Any] = max(_rows_of(data), key=lambda build: str(build.get("createTime") or ""), default={})
    labels = latest.get("labels")
    if not isinstance(labels, dict) or "cpus" not in labels:
        return None
    return float(labels["cpus"])


def _window_of(issue: Any) -> str:
    return quote(str(issue["number"]), safe="")


def _comment_of(row: Any) -> Comment:
    body = str(row["body"])
    author = row["author"]
    return Comment(body, str(author.get("username")), is_agent=author.get("is_npc") is True)


def _core_seconds_this_month(build: Any) -> float:
    """Return what one build cost, or 0 if it is from another month. One without a time counts as this month's."""
    month = str(build.get("createTime") or now())[:7]
    core_seconds = float(build["duration"]) / 1000 * float(build["labels"]["cpus"])
    if month != now()[:7]:
        return 0.0
    return core_seconds
