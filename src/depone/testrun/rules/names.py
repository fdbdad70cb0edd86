"""Matches a name that a person typed with the tests that a runner reported."""

import difflib
import posixpath
import re
import unicodedata
from collections.abc import Iterable

from depone.core.runs import Key
from depone.languages.edits import function_of

_NEAREST = 5


def tidy(name: str) -> str:
    """Return a name in one spelling, whichever runner printed it and whichever system it was typed on."""
    name = unicodedata.normalize("NFC", name).strip("\ufeff \t\r\n")
    printed_by_unittest = re.fullmatch(r"(\w+) \(([\w.]+)\)", name)
    if printed_by_unittest:
        method, dotted_path = printed_by_unittest.groups()
        name = dotted_path.removesuffix(f".{method}") + f".{method}"
    name = re.sub(r" [>›] ", "::", name)
    file, separator, title = name.partition("::")
    file = file.replace("\\", "/").removeprefix("./")
    return file + separator + title


def is_exactly(name: str, key: Key) -> bool:
    """Return whether a name is the full id under which Depone reports a test."""
    file, title = key
    if file in ("", "."):
        return tidy(name) == tidy(title)
    return tidy(name) == tidy(f"{file}::{title}")


def names_test(name: str, key: Key, path: str | None = None) -> bool:
    """Return whether a name stands for a test, for a group that holds it, or for its file.

    `path` is the file that holds the test, where the runner reports it under something else, such as a Go package.
    """
    name = tidy(name)
    homes = [key[0]]
    if path:
        homes.append(path)
    if key[0].endswith(".rs") and "src/" in key[0]:
        # Cargo itself reports a unit test under the root of its crate.
        source = key[0][: key[0].rindex("src/")] + "src"
        homes += [f"{source}/{root}" for root in ("lib.rs", "main.rs") if name.endswith(f"{root}::{key[1]}")]
    if not _may_match(name, " ".join([key[1], *homes])):
        return False

    titles = _title_spellings(key)
    if name in titles:
        return True
    for home in homes:
        is_file = bool(posixpath.splitext(home)[1])
        for prefix in _path_spellings(home):
            if name == prefix and is_file:
                return True
            if _follows(name, prefix, titles):
                return True
    return False


def names_folder_of(name: str, key: Key) -> bool:
    """Return whether a name is a folder, or a Go package, in which a test lies."""
    folder = tidy(name).removesuffix("/...").rstrip("/")
    return bool(folder) and f"{key[0]}/".startswith(f"{folder}/")


def nearest(name: str, ids: Iterable[str]) -> list[str]:
    """Return the ids that are most like a name that matched none."""
    wanted = tidy(name).casefold()
    wanted_title = wanted.rpartition("::")[2]
    scores = {}
    for test_id in ids:
        spelt = tidy(test_id).casefold()
        title = spelt.rpartition("::")[2]
        scores[test_id] = _likeness(wanted_title, title) + _likeness(wanted, spelt)
    return sorted(scores, key=lambda test_id: -scores[test_id])[:_NEAREST]


def _likeness(one: str, other: str) -> float:
    # The quick ratio ignores the order of letters, but takes linear time, and a suite may have many thousand tests.
    matcher = difflib.SequenceMatcher(None, one[:200], other[:200])
    rough = matcher.quick_ratio()
    if rough < 0.7:
        return rough / 2
    return matcher.ratio()


def _may_match(name: str, text: str) -> bool:
    """Rule out most tests cheaply, before their spellings are listed."""
    words = re.findall(r"\w+", name)
    return not words or words[-1] in unicodedata.normalize("NFC", text)


def _follows(name: str, prefix: str, titles: set[str]) -> bool:
    for separator in ("::", "."):
        if name.startswith(prefix + separator) and name.removeprefix(prefix + separator) in titles:
            return True
    return False


def _title_spellings(key: Key) -> set[str]:
    """Return each run of a title's parts: its groups, its function, and its parameters or subtests."""
    title = _with_one_separator(key[1])
    function_end = len(_with_one_separator(function_of(key)))
    separators = [match.start() for match in re.finditer("::", title[:function_end])]
    subtests = [index for index in range(function_end, len(title)) if title[index] == "/"]
    starts = [0, *(index + 2 for index in separators)]
    ends = [*separators, function_end, *subtests, len(title)]

    spellings: set[str] = set()
    for start in starts:
        for end in ends:
            part = title[start:end]
            # unittest joins the parts with dots, and Jest with spaces.
            spellings.update((part, part.replace("::", "."), part.replace("::", " ")))
    return spellings - {""}


def _with_one_separator(title: str) -> str:
    return re.sub(r" [>›] ", "::", unicodedata.normalize("NFC", title))


def _path_spellings(path: str) -> set[str]:
    """Return a path as seen from each folder above it, and the same as dotted module names."""
    parts = unicodedata.normalize("NFC", path).split("/")
    spellings: set[str] = set()
    for start in range(len(parts)):
        tail = "/".join(parts[start:])
        module = posixpath.splitext(tail)[0].replace("/", ".")
        spellings.update((tail, module))
    return spellings - {""}
