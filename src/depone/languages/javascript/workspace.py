"""Packages of a JavaScript workspace that their siblings import through build output, which Git does not hold."""

import posixpath
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from depone.core.change import ChangedFile
from depone.guard.paths import inside
from depone.languages.roles import PRODUCT
from depone.languages.settings import read_package, scripts_of


@dataclass(frozen=True)
class Built:
    root: str
    script: str
    entries: tuple[str, ...]


class Workspace:
    def __init__(self, texts: Mapping[str, str], tracked: Collection[str]) -> None:
        self._tracked = tracked
        manifests = (path for path in texts if posixpath.basename(path) == "package.json")
        self._packages = {posixpath.dirname(path): read_package(texts[path]) for path in manifests}
        self._roots = {str(package.get("name")): root for root, package in self._packages.items()}

    def built_for(self, root: str) -> tuple[Built, ...]:
        """Those that this package depends on, each after its own dependencies."""
        order: list[str] = []
        seen, pending = {root}, [(root, self._needs(root))]
        while pending:
            following = next((other for other in pending[-1][1] if other not in seen), None)
            if following is None:
                order.append(pending.pop()[0])
            else:
                seen.add(following)
                pending.append((following, self._needs(following)))
        return tuple(filter(None, map(self._built, order[:-1])))

    def _needs(self, root: str) -> Iterator[str]:
        for kind in ("dependencies", "devDependencies", "peerDependencies"):
            names = self._packages.get(root, {}).get(kind)
            yield from (self._roots[name] for name in (names if isinstance(names, dict) else ()) if name in self._roots)

    def _built(self, root: str) -> Built | None:
        package = self._packages[root]
        script = scripts_of(package).get("build")
        named = _paths([package.get(key) for key in ("main", "module", "exports")])
        places = {posixpath.normpath(posixpath.join(root, path)) for path in named}
        entries = tuple(sorted(path for path in places if path not in self._tracked))
        return Built(root, script, entries) if script and entries else None


def outdated(built: Sequence[Built], files: Sequence[ChangedFile]) -> Sequence[Built]:
    """The first package that the change edits, and every later one, since a build may bundle its dependencies."""
    edited = [path for file in files if file.roles & PRODUCT for path in file.paths] if built else []
    return next((built[at:] for at, one in enumerate(built) if any(inside(path, one.root) for path in edited)), ())


def _paths(value: object) -> Iterator[str]:
    pending = [value]
    while pending:
        part = pending.pop()
        if isinstance(part, str):
            yield part.partition("*")[0]
        elif isinstance(part, dict | list):
            pending += part.values() if isinstance(part, dict) else part
