"""The JavaScript packages of a tree: what each one builds, and which of the others it depends on."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from depone.guard.paths import inside
from depone.languages import outputs
from depone.languages.building import Sources, is_in_repository, joined
from depone.languages.imports import folders_above
from depone.languages.javascript.package import read_package, scripts_of
from depone.languages.roles import SCRIPT_SUFFIXES

_DEPENDENCY_FIELDS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_ENTRY_FIELDS = ("main", "module", "exports", "imports", "bin", "types", "typings")
# A tsconfig.json may hold comments, so it is searched and not parsed.
_OUT_DIR = re.compile(r'^(?:(?!//).)*"(?:outDir|declarationDir|outFile)"\s*:\s*"([^"$]+)"', re.MULTILINE)
_OUT_OPTION = re.compile(r"--out-?(?:dir|file)[= ]+([\w./-]+)", re.IGNORECASE)
_EMITTED = re.compile(r"(.*?)(\.d\.[cm]?ts|\.[cm]?js)(\.map)?")


@dataclass(frozen=True)
class Package:
    root: str
    fields: dict[str, Any]

    @property
    def name(self) -> str:
        return str(self.fields.get("name") or "")

    @property
    def scripts(self) -> dict[str, str]:
        return scripts_of(self.fields)

    def paths_in(self, *fields: str) -> list[str]:
        """Return the files that some of its fields name, or for a pattern the part before the star."""
        written = _strings([self.fields.get(field) for field in fields])
        paths = [joined(self.root, path.partition("*")[0]) for path in written]
        return [path for path in paths if is_in_repository(path)]


class Workspace:
    """Every package of a tree, whether or not a package manager ties them together."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.packages: dict[str, Package] = {}
        for path in sources.named("package.json"):
            root = posixpath.dirname(path)
            self.packages[root] = Package(root, read_package(sources.text(path)))

    @cached_property
    def _by_name(self) -> dict[str, Package]:
        return {package.name: package for package in self.packages.values() if package.name}

    def around(self, path: str) -> list[Package]:
        """Return the packages that hold a path, the nearest first."""
        return [self.packages[folder] for folder in folders_above(path) if folder in self.packages]

    def dependencies_of(self, package: Package) -> list[Package]:
        """Return the tree's packages that one depends on, directly or not, each after its own dependencies."""
        order = []
        seen = {package.root}
        trail = [(package, self._declared_by(package))]
        while trail:
            current, waiting = trail[-1]
            following = next(waiting, None)
            if following is None:
                order.append(current)
                trail.pop()
            elif following.root not in seen:
                seen.add(following.root)
                trail.append((following, self._declared_by(following)))
        return order[:-1]

    def _declared_by(self, package: Package) -> Iterator[Package]:
        for field in _DEPENDENCY_FIELDS:
            names = package.fields.get(field)
            if isinstance(names, dict):
                yield from (self._by_name[name] for name in names if name in self._by_name)

    def copies_for(self, user: Package) -> Iterator[tuple[Package, str]]:
        """Yield each of the tree's packages that another has installed as a copy and not as a link, and its place."""
        for field in _DEPENDENCY_FIELDS:
            versions = user.fields.get(field)
            if not isinstance(versions, dict):
                continue
            for name, version in versions.items():
                package = self._local_package(user, name, str(version))
                place = self._installed_at(user, name) if package else None
                if package and place and "node_modules" in place.split("/") and not inside(place, package.root):
                    yield package, place

    def _local_package(self, user: Package, name: str, version: str) -> Package | None:
        if version.startswith("file:"):
            return self.packages.get(joined(user.root, version.removeprefix("file:")))
        if version.startswith("workspace:"):
            return self._by_name.get(name)
        return None

    def _installed_at(self, user: Package, name: str) -> str | None:
        for folder in folders_above(joined(user.root, "package.json")):
            place = self._sources.resolved(joined(folder, f"node_modules/{name}"))
            if is_in_repository(place) and self._sources.text_on_disk(f"{place}/package.json"):
                return place
        return None

    def compiler_settings(self, package: Package) -> str:
        """Return the texts of a package's tsconfig files."""
        files = self._sources.files_in(package.root)
        settings = [path for path in files if re.fullmatch(r"tsconfig.*\.json", posixpath.basename(path))]
        return "\n".join(map(self._sources.text, settings))

    def outputs_of(self, package: Package) -> list[str]:
        """Return the files and folders that a package's build writes, and that the tree lacks."""
        written = _OUT_DIR.findall(self.compiler_settings(package))
        written += _OUT_OPTION.findall(" ".join(package.scripts.values()))
        folders = [joined(package.root, path) for path in written]
        found = set()
        for path in [*package.paths_in(*_ENTRY_FIELDS), *filter(is_in_repository, folders)]:
            if not self.has_source(path):
                found.add(self._outermost_missing(path))

        for path in self._sources.ignored:
            if self.around(path)[:1] != [package]:
                continue
            is_usual = posixpath.dirname(path) == package.root and outputs.is_output_folder(path)
            if is_usual or self._is_emitted(path) or self._lies_in_any(path, folders, package):
                found.add(path)
        return sorted(path for path in found if not outputs.is_installed(path))

    def has_source(self, entry: str) -> bool:
        """Return whether the tree has an entry point, whose suffix may be left out."""
        return any(self._sources.holds(entry + ending) for ending in ("", *SCRIPT_SUFFIXES, ".json"))

    def _outermost_missing(self, path: str) -> str:
        for folder in reversed(folders_above(path)):
            if folder and not self._sources.holds(folder):
                return folder
        return path

    def _is_emitted(self, path: str) -> bool:
        """Return whether TypeScript has written a file beside its source."""
        emitted = _EMITTED.fullmatch(path)
        if emitted is None:
            return False
        return any(emitted[1] + suffix in self._sources.paths for suffix in (".ts", ".tsx", ".mts", ".cts"))

    @staticmethod
    def _lies_in_any(path: str, folders: list[str], package: Package) -> bool:
        """Return whether an ignored file lies in an output folder, of which Git holds another part."""
        return any(inside(path, folder) for folder in folders if folder not in ("", package.root))


def _strings(value: object) -> Iterator[str]:
    """Yield the strings among the values of some JSON."""
    waiting = [value]
    while waiting:
        part = waiting.pop()
        if isinstance(part, str):
            yield part
        elif isinstance(part, dict):
            waiting.extend(part.values())
        elif isinstance(part, list):
            waiting.extend(part)
