"""Tells whether a version lies in one of npm's ranges."""

import operator
import re

_Numbers = tuple[int, ...]
_COMPARATOR = re.compile(r"([<>]=?|~>?|[=^])?v?((?:\d+|[xX*])(?:\.(?:\d+|[xX*])){0,2})(-[\w.-]+)?(\+[\w.-]+)?")
_VERSION = re.compile(r"v?(\d+)\.(\d+)\.(\d+)(-[\w.-]+)?(\+.*)?")


def satisfies(version: str, wanted: str) -> bool | None:
    """Return whether a version lies in a range, or None if that is no range, such as a tag or an address.

    A prerelease counts as its release, unless the range is one exact version.
    """
    parsed = _VERSION.fullmatch(version)
    if parsed is None:
        return None
    exact = _VERSION.fullmatch(wanted.strip().removeprefix("="))
    if exact:
        return exact.groups()[:4] == parsed.groups()[:4]

    numbers = tuple(map(int, parsed.groups()[:3]))
    is_inside = False
    for alternative in wanted.split("||"):
        comparators = [_COMPARATOR.fullmatch(word) for word in _words(alternative)]
        if None in comparators:
            return None
        if all(_holds(numbers, one[1] or "=", one[2]) for one in comparators if one):
            is_inside = True
    return is_inside


def _words(alternative: str) -> list[str]:
    words = alternative.split()
    if len(words) == 3 and words[1] == "-":
        return [f">={words[0]}", f"<={words[2]}"]
    return re.sub(r"([<>=~^])\s+", r"\1", alternative).split()


def _holds(version: _Numbers, sign: str, written: str) -> bool:
    """Return whether one comparator holds. Only as many numbers count as it spells out."""
    bound = tuple(int(part) for part in re.split(r"[xX*]", written)[0].split(".") if part)
    comparisons = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
    if sign in comparisons:
        return bool(comparisons[sign](version[: len(bound)], bound))
    # A tilde keeps two numbers, and a caret keeps those up to the first that is not zero.
    kept = min(2, len(bound))
    if sign == "^":
        kept = min([index + 1 for index, number in enumerate(bound) if number], default=len(bound))
    return version[:kept] == bound[:kept] and version >= bound
