"""CNB's API, as far as a pool needs it. It has never been tried against the live service."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote

import httpx2

from depone.core.clock import now
from depone.pools.settings import Account, Pool

T = TypeVar("T")
_TYPE, _PAGE, _MOST_PAGES = "application/vnd.cnb.api+json", 100, 100


class Unavailable(Exception):
    """The provider did not answer, or not in the expected form."""


@dataclass(frozen=True)
class Comment:
    body: str
    author: str
    is_agent: bool


class Cnb:
    def __init__(self, pool: Pool, account: Account) -> None:
        self._pool, self._account = pool, account

    def windows(self) -> list[str]:
        return list(self._pages(f"{self._account.repo}/-/issues", lambda row: quote(str(row["number"]), safe="")))

    def comments(self, window: str) -> list[Comment]:
        def read(row: Any) -> Comment:
            return Comment(str(row["body"]), str(row["author"].get("username")), row["author"].get("is_npc") is True)

        return list(self._pages(f"{self._account.repo}/-/issues/{window}/comments", read))

    def is_free(self, window: str) -> bool:
        return all(comment.is_agent for comment in self.comments(window)[-1:])

    def post(self, window: str, text: str) -> None:
        self._ask(f"{self._account.repo}/-/issues/{window}/comments", id, body={"body": text, "work_mode": True})

    def seconds(self) -> tuple[float, float]:
        """This month's core-seconds: those that the group has, and those that it has used."""
        group = self._account.repo.partition("/")[0]
        total = self._ask(f"{group}/-/charge/quota", lambda data: float(data["dev_in_sec"]["total"]))
        return total, self._ask(f"{group}/-/charge/volume", lambda data: float(data["dev_in_sec"]))

    def logged_seconds(self) -> float:
        def cost(row: Any) -> float:
            this_month = str(row.get("createTime") or now())[:7] == now()[:7]
            return float(row["duration"]) / 1000 * float(row["labels"]["cpus"]) * this_month

        return sum(self._pages(f"{self._account.repo}/-/build/logs", cost))

    def _pages(self, path: str, read: Callable[[Any], T]) -> Iterator[T]:
        """A server may give fewer than were asked for, so only an empty page ends a list."""
        for page in range(1, _MOST_PAGES):
            rows = self._ask(
                path, lambda data: [*map(read, data["data"] or () if isinstance(data, dict) else data)], page=page
            )
            if not rows:
                return
            yield from rows
        raise Unavailable(f"a list goes on past {_MOST_PAGES} pages")

    def _ask(self, path: str, read: Callable[[Any], T], *, body: Any = None, page: int = 0) -> T:
        if not (token := os.environ.get(self._account.token_env, "").strip()):
            raise Unavailable(f"{self._account.token_env} is not set")
        api = self._pool.api.rstrip("/")
        try:
            reply = httpx2.request(
                "GET" if body is None else "POST",
                f"{api}/{path}",
                params={"page": page, "page_size": _PAGE} if page else None,
                json=body,
                headers={"authorization": f"Bearer {token}", "accept": _TYPE, "content-type": _TYPE},
                timeout=30,
                trust_env=api.startswith("https"),
                verify=api.startswith("https"),  # The only other is loopback, for which no certificates need loading.
            )
            if not reply.is_success:
                raise Unavailable(f"CNB answered {reply.status_code}")
            return read(reply.json())
        except (httpx2.HTTPError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise Unavailable(f"CNB gave no usable answer ({type(error).__name__})") from None
