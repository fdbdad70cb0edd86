"""Puts a list together from its pages, and finds the addresses of the pages that follow."""

import re
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

from depone.core.gap import Gap
from depone.github.models import Listing
from depone.github.shapes import MALFORMED, parse_json

T = TypeVar("T")
PAGE_SIZE = 100
_LINK = re.compile(r'<([^<>]*)>;\s*rel="(\w+)"')
_PAGE_NUMBER = re.compile(r"(?<=[?&]page=)\d{1,6}\b")


class PagedList(Generic[T]):
    """The items of the pages read so far. `key` names the list in a reply that also gives `total_count`."""

    def __init__(self, parse: Callable[[Any], T], identity: Callable[[Any], Hashable], key: str | None) -> None:
        self._parse = parse
        self._identity = identity
        self._key = key
        self._items: dict[Hashable, T] = {}
        self._promised = 0

    def __len__(self) -> int:
        return len(self._items)

    def add_page(self, page: Any) -> Gap | None:
        """Add the items of a page. Return a gap if it holds no list, or repeats an item."""
        rows = page[self._key] if self._key else page
        if not isinstance(rows, list):
            return MALFORMED
        if self._key:
            self._promised = max(self._promised, int(page["total_count"]))

        count_before = len(self._items)
        for row in rows:
            self._items[self._identity(row)] = self._parse(row)
        if len(self._items) - count_before < len(rows):
            # The list shifted between two requests.
            return Gap(kind="cut_short", detail="GitHub repeated items, so others may be missing")
        return None

    def listing(self, gap: Gap | None) -> Listing[T]:
        """Return the items, with `gap`, or else with a gap if there are fewer than GitHub counted."""
        if gap is None and len(self._items) < self._promised:
            gap = Gap(kind="cut_short", detail=f"GitHub counts {self._promised:,} and listed {len(self._items):,}")
        return Listing(items=tuple(self._items.values()), gap=gap)


def following_pages(link_header: str, most_pages: int) -> list[str]:
    """Return the address of the next page or, where pages are numbered, of up to `most_pages` that follow."""
    urls = {relation: url for url, relation in _LINK.findall(link_header)}
    if "next" not in urls:
        return []
    next_url = urls["next"]
    next_number = _PAGE_NUMBER.search(next_url)
    last_number = _PAGE_NUMBER.search(urls.get("last", ""))
    if not next_number or not last_number:
        return [next_url]

    first = int(next_number[0])
    last = max(first, int(last_number[0]))
    # At least one is given, so that the caller sees that the list goes on.
    numbers = range(first, last + 1)[: max(most_pages, 1)]
    before = next_url[: next_number.start()]
    after = next_url[next_number.end() :]
    return [f"{before}{number}{after}" for number in numbers]


def link_of_unchanged_page(url: str, text: str, old_link: str) -> str:
    """Return the Link header for a cached page that GitHub confirmed without sending one.

    A full last page stays the same when a page is added after it, so the header is made to name that page.
    """
    if 'rel="next"' in old_link:
        return old_link
    if parse_json(text, _is_full_page) is not True:
        return old_link
    page = re.search(r"[?&]page=(\d+)", url)
    number = int(page[1]) if page else 1
    without_page = re.sub(r"&page=[0-9]+", "", url)
    return f'<{without_page}&page={number + 1}>; rel="next"'


def _is_full_page(rows: Any) -> bool:
    return isinstance(rows, list) and len(rows) == PAGE_SIZE
