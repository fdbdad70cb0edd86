"""Reads which versions of each package the locks of npm, pnpm, Yarn and Bun hold."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from depone.languages.javascript.package import read_package

MANAGERS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "npm-shrinkwrap.json": "npm",
    "package-lock.json": "npm",
}
_NAME = r"(?:@[\w.~-]+/)?[\w.~-]+"
_VERSION = r"\d+\.\d+\.\d+[\w.+-]*"
# The locks of pnpm and Yarn are written by programs, one entry to a line. A YAML parser would take seconds for each.
_PNPM_ENTRY = re.compile(rf"^  '?/?({_NAME})[@/](\d+\.\d+\.\d+[a-zA-Z\d.+-]*).*:", re.MULTILINE)
_PNPM_ARCHIVE = re.compile(rf"^  '?({_NAME})@\D.*:\n(?:    .*\n)*?    version: ({_VERSION})$", re.MULTILINE)
_YARN_ENTRY = re.compile(rf'^"?(?:{_NAME}@npm:(?=@|[a-z]))?({_NAME})@(.*):\n  version:? "?({_VERSION})', re.MULTILINE)
_BUN_ENTRY = re.compile(rf'^    "[^"]+": \["({_NAME})@({_VERSION})"', re.MULTILINE)
_COMMIT = re.compile(r"#([0-9a-f]{40})$")


def pins_in(path: str, text: str) -> dict[str, set[str]]:
    """Return the versions that a lock holds of each package. One from Git has its commit after a `#`."""
    pins = defaultdict(set)
    for name, version in _entries(posixpath.basename(path), text.replace("\r\n", "\n")):
        pins[name].add(version)
    return dict(pins)


def _entries(lock: str, text: str) -> Iterator[tuple[str, str]]:
    if lock == "pnpm-lock.yaml":
        yield from _PNPM_ENTRY.findall(text)
        yield from _PNPM_ARCHIVE.findall(text)
    elif lock == "yarn.lock":
        for name, source, version in _YARN_ENTRY.findall(text):
            if not re.search(r"workspace:|link:|portal:", source):
                yield name, version
    elif lock == "bun.lock":
        yield from _BUN_ENTRY.findall(text)
    else:
        yield from _npm_entries(text)


def _npm_entries(text: str) -> Iterator[tuple[str, str]]:
    lock = read_package(text)
    # The first version of the format nests the packages, and later ones list them by path.
    waiting = [lock.get("packages") or lock.get("dependencies")]
    while waiting:
        table = waiting.pop()
        if not isinstance(table, dict):
            continue
        for path, entry in table.items():
            is_the_trees_own = "packages" in lock and "node_modules/" not in path
            if is_the_trees_own or not isinstance(entry, dict) or not re.match(_VERSION, str(entry.get("version"))):
                continue
            name = str(entry.get("name") or path.rpartition("node_modules/")[2])
            commit = _COMMIT.search(str(entry.get("resolved")))
            yield name, entry["version"] + (commit[0] if commit else "")
            if "packages" not in lock:
                waiting.append(entry.get("dependencies"))
