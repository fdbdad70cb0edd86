"""Holds what a JavaScript package asks for against its node_modules, and says how to install it."""

import json
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from depone.guard.paths import inside
from depone.languages import outputs
from depone.languages.building import is_in_repository, joined
from depone.languages.dependencies import (
    Dependencies,
    Manifests,
    Mismatch,
    Recipe,
    Site,
    left_over,
    not_installed,
    wrong_version,
)
from depone.languages.formats import value_at
from depone.languages.imports import folders_above
from depone.languages.javascript import locks, ranges
from depone.languages.javascript.package import is_member, read_package, scripts_of
from depone.languages.job import read_report
from depone.languages.recipes import steps
from depone.languages.roles import SCRIPT_SUFFIXES
from depone.system import process

_FIELDS = ("dependencies", "devDependencies", "optionalDependencies")
_OVERRIDES = ("overrides", "resolutions", "pnpm.overrides")
_SETTINGS = (".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml", ".pnpmfile.cjs", "bunfig.toml")
# No test loads these. Each counts only if the test command has the word beside it.
_TOOLS = {
    "eslint": r".*eslint.*|globals|neostandard",
    "prettier": r".*prettier.*",
    "biome": r"@biomejs/.*",
    "tsc": r"@types/.*",
    "": r"husky|lint-staged|lefthook|simple-git-hooks|@?commitlint.*|@changesets/.*|@?semantic-release.*|release-it"
    r"|standard(-version)?|changelogen|bumpp|np|xo|oxlint|knip|@?stylelint.*|markdownlint.*|typedoc.*|jsdoc|vitepress"
    r"|@docusaurus/.*|@?storybook.*|nodemon|@?size-limit.*|publint|gh-pages|coveralls|automd",
}


@dataclass(frozen=True)
class Need:
    name: str
    wanted: str
    file: str
    field: str


@dataclass(frozen=True)
class InstalledPackage:
    folder: Path
    fields: dict[str, Any]

    @property
    def version(self) -> str:
        return str(self.fields.get("version"))

    @property
    def is_linked(self) -> bool:
        """Whether it is only a link to a package that is worked on, such as one of the workspace."""
        return "node_modules" not in self.folder.parts


class NodeDependencies(Dependencies):
    """`command` is the text of the test command."""

    language = "javascript"

    def __init__(self, files: Manifests, root: str, command: str) -> None:
        super().__init__(files)
        self._root = root
        self._command = command
        self.home = _home_of(files, root)
        self._lock = ""
        for name in sorted(locks.MANAGERS, key=lambda name: locks.MANAGERS[name] != self._named_manager):
            if not self._lock and joined(self.home, name) in files.paths:
                self._lock = joined(self.home, name)

        self.manifests = [*self._packages, self._lock, *(joined(self.home, name) for name in _SETTINGS)]
        self.opaque = [path for path in files.files_in(joined(self.home, "patches")) if path.endswith(".patch")]
        if self._lock.endswith(".lockb"):
            self.opaque.append(self._lock)
        # Prisma writes its client into node_modules while that is installed.
        self.copied = sorted(path for path in files.paths if path.endswith(".prisma") and inside(path, self.home))
        for need in _needs_in(self._packages):
            local = joined(posixpath.dirname(need.file), need.wanted.removeprefix("file:"))
            if need.wanted.startswith(("file:", ".")) and is_in_repository(local):
                self.copied.append(local)

    def _package_in(self, folder: str) -> dict[str, Any]:
        return read_package(self.files.text(joined(folder, "package.json")))

    @property
    def _named_manager(self) -> str:
        return str(self._package_in(self.home).get("packageManager", "")).partition("@")[0]

    @cached_property
    def _packages(self) -> dict[str, dict[str, Any]]:
        """The fields of each package.json that an install in the home reads."""
        paths = [joined(self.home, "package.json"), joined(self._root, "package.json")]
        for path in sorted(self.files.paths):
            folder, name = posixpath.split(path)
            if (
                name == "package.json"
                and not outputs.is_installed(path)
                and is_member(self.files.text, folder, self.home)
            ):
                paths.append(path)
        return {path: read_package(self.files.text(path)) for path in paths if path in self.files.paths}

    @cached_property
    def _needs(self) -> list[Need]:
        """The needs of the suite's own packages, of the workspace's root, and of the members that they lead to."""
        by_name = {str(fields.get("name")): path for path, fields in self._packages.items()}
        chosen = []
        for path in self._packages:
            if inside(path, self._root) or posixpath.dirname(path) == self.home:
                chosen.append(path)
        needs = []
        for path in chosen:  # The list grows as members are found.
            for need in _needs_in({path: self._packages[path]}):
                needs.append(need)
                if need.name in by_name and by_name[need.name] not in chosen:
                    chosen.append(by_name[need.name])
        return needs

    @cached_property
    def _pins(self) -> dict[str, set[str]]:
        return locks.pins_in(self._lock, self.files.text(self._lock))

    @cached_property
    def _overrides(self) -> dict[str, str]:
        overrides: dict[str, str] = {}
        for field in _OVERRIDES:
            table = value_at(self._package_in(self.home), field)
            if isinstance(table, dict):
                overrides |= {name.removeprefix("**/"): str(wanted) for name, wanted in table.items()}
        return overrides

    @cached_property
    def entries(self) -> dict[str, set[str]]:
        entries = defaultdict(set)
        for need in self._needs:
            entries[need.name].add(f"{need.file} {need.wanted}")
        for name, wanted in self._overrides.items():
            entries[name].add(f"override {wanted}")
        for name, versions in self._pins.items():
            entries[name].update(versions)
        return dict(entries)

    @cached_property
    def _test_script(self) -> str:
        scripts = scripts_of(self._package_in(self._root))
        lines = [scripts.get(name, "") for name in ("pretest", "test", "posttest")]
        words = [word for step in steps(" ; ".join(lines), scripts) for word in step]
        return " ".join([self._command, *words])

    def _is_a_tool(self, need: Need) -> bool:
        if need.field != "devDependencies":
            return False
        for program, pattern in _TOOLS.items():
            if re.fullmatch(pattern, need.name):
                return re.search(rf"\b{re.escape(program or need.name)}\b", self._test_script) is None
        return False

    def mismatches(self, site: Site, other: Dependencies) -> list[Mismatch]:
        found = []
        direct = []
        for need in self._needs:
            if self._is_a_tool(need):
                continue
            package = _resolve(need.name, site.checkout / posixpath.dirname(need.file))
            if package is None and need.field != "optionalDependencies":
                found.append(not_installed(need.name, need.file))
            elif package is not None and not package.is_linked:
                direct.append(package)
                if not self._serves(package, need, site, other):
                    found.append(wrong_version(need.name, self._wanted_by(need), need.file, package.version))

        named = {mismatch.entry for mismatch in found}
        for package in _reached(direct):
            mismatch = self._against_the_lock(package, site)
            if mismatch and mismatch.entry not in named:
                found.append(mismatch)
        return list(dict.fromkeys(found))

    def _wanted_by(self, need: Need) -> str:
        pins = sorted(self._pins.get(need.name, ()))
        if not pins or need.wanted in pins:
            return need.wanted
        return f"{need.wanted} (locked at {' or '.join(pins)})"

    def _serves(self, package: InstalledPackage, need: Need, site: Site, other: Dependencies) -> bool:
        """Return whether an installed package is what a package.json asks for."""
        if need.name in self._overrides:
            return True
        wanted = re.sub(r"^npm:.+@", "", need.wanted)
        is_inside = ranges.satisfies(package.version, wanted)
        if is_inside is None:
            return self._serves_an_address(package, need, site, other)
        if not is_inside:
            return False
        # The lock may keep the installed version for another package, and have a newer one for this.
        had = other.entries.get(need.name, ())
        if need.name not in self._pins or not had:
            return True
        gained = [pin for pin in self._pins[need.name] if pin not in had and ranges.satisfies(pin, wanted)]
        return not gained or package.version in gained or _is_installed_anywhere(need.name, gained, site, self.home)

    def _serves_an_address(self, package: InstalledPackage, need: Need, site: Site, other: Dependencies) -> bool:
        """Judge a need that is a tag, a file or an address, and so does not say which version it means."""
        if f"{need.file} {need.wanted}" in other.entries.get(need.name, ()):
            has_same_pins = self.entries[need.name] == other.entries[need.name]
            return has_same_pins or need.name in self._pins or self._was_installed_from(need.wanted, site)
        if re.fullmatch(r"[a-z]+|catalog:.*", need.wanted):
            return True
        return self._was_installed_from(need.wanted, site) or self._is_only_pin(need.name, package, other)

    def _is_only_pin(self, name: str, package: InstalledPackage, other: Dependencies) -> bool:
        """Return whether the lock has moved to the installed version with the address."""
        versions = {pin.partition("#")[0] for pin in self._pins.get(name, ())}
        return versions == {package.version} and self._pins[name].isdisjoint(other.entries.get(name, ()))

    def _was_installed_from(self, address: str, site: Site) -> bool:
        last_part = re.split(r"[#/:]", address.rstrip("/"))[-1]
        return last_part in _install_notes(site.checkout / self.home)

    def _against_the_lock(self, package: InstalledPackage, site: Site) -> Mismatch | None:
        name = str(package.fields.get("name"))
        if ranges.satisfies(package.version, self._overrides.get(name, "*")) is False:
            return wrong_version(name, self._overrides[name], joined(self.home, "package.json"), package.version)
        pins = sorted(self._pins.get(name, ()))
        for pin in pins:
            version, _, commit = pin.partition("#")
            if version == package.version and (not commit or self._was_installed_from(commit, site)):
                return None
        if not pins:
            return None
        return wrong_version(name, " or ".join(pins), self._lock, package.version)

    def leftovers(self, site: Site, other: Dependencies) -> list[Mismatch]:
        assert isinstance(other, NodeDependencies)
        declared = {need.name for need in self._needs} | {str(fields.get("name")) for fields in self._packages.values()}
        dropped = [need for need in other._needs if need.name not in declared and not self._is_a_tool(need)]
        if not dropped:
            return []
        # Except with pnpm, a package can import what its dependencies bring.
        brought = set()
        if self._manager != "pnpm":
            direct = [_resolve(need.name, site.checkout / posixpath.dirname(need.file)) for need in self._needs]
            brought = {package.fields.get("name") for package in _reached(list(filter(None, direct)))}
        found = []
        for need in dropped:
            folder = posixpath.dirname(need.file)
            if need.name in brought or _resolve(need.name, site.checkout / folder) is None:
                continue
            user = self._user_of(need.name, folder)
            if user:
                found.append(left_over(need.name, user))
        return found

    def _user_of(self, name: str, folder: str) -> str | None:
        if name in self._test_script.split():
            return "the test script"
        quoted = name.replace(".", r"\.")
        pattern = rf"""(from|import|require|preset|[eE]nvironment)[ (:]*["']{quoted}["'/]"""
        for path in self.files.matching(pattern, [joined(folder, f"*{suffix}") for suffix in SCRIPT_SUFFIXES]):
            if not re.search(r"(^|/)(docs?|examples?|scripts?|bench\w*|node_modules)/", path):
                return path
        return None

    @property
    def _manager(self) -> str:
        if self._named_manager in locks.MANAGERS.values():
            return self._named_manager
        if self._lock:
            return locks.MANAGERS[posixpath.basename(self._lock)]
        if joined(self.home, "pnpm-workspace.yaml") in self.files.paths:
            return "pnpm"
        return "npm"

    def recipe(self, site: Site, other: Dependencies, env: dict[str, str]) -> Recipe:
        manager = self._manager
        step = [manager, "install"]
        if manager == "npm":
            step = ["npm", "ci" if self._lock else "install", "--include=dev", "--no-audit", "--no-fund"]
        elif manager == "yarn" and "__metadata:" in self.files.text(self._lock):
            step.append("--immutable")
        elif self._lock:
            step.append("--frozen-lockfile")
        if manager == "pnpm" and joined(self.home, "pnpm-workspace.yaml") not in self.files.paths:
            # The clone lies below the user's checkout, whose workspace pnpm would otherwise find and install.
            step.append("--ignore-workspace")
        # These two would make hard links to the very files that the user's node_modules has.
        if manager == "pnpm":
            step.append("--package-import-method=copy")
        elif manager == "bun":
            step.append("--backend=copyfile")
        own = {"HUSKY": "0", "YARN_NODE_LINKER": "node-modules", "npm_config_update_notifier": "false"}
        node = process.run(["node", "--version"], cwd=site.checkout, env=env, seconds=60).output.strip()
        return Recipe(manager, (tuple(step),), own, node)


def _needs_in(packages: dict[str, dict[str, Any]]) -> Iterator[Need]:
    for path, fields in packages.items():
        for field in _FIELDS:
            table = fields.get(field)
            if isinstance(table, dict):
                yield from (Need(name, str(wanted), path, field) for name, wanted in table.items())


def _home_of(files: Manifests, root: str) -> str:
    """Return the root of the workspace that a package is a member of, or else the package's own folder."""
    folders = [one for one in folders_above(joined(root, "file")) if joined(one, "package.json") in files.paths]
    if not folders:
        return root
    package = folders[0]
    if any(joined(package, name) in files.paths for name in locks.MANAGERS):
        return package
    for folder in folders_above(package):
        if is_member(files.text, package, folder):
            return folder
    return package


def _resolve(name: str, start: Path) -> InstalledPackage | None:
    """Return the package that Node would load from a folder."""
    for folder in (start, *start.parents):
        place = os.path.join(folder, "node_modules", name)
        try:
            with open(os.path.join(place, "package.json"), encoding="utf-8", errors="replace") as file:
                return InstalledPackage(Path(os.path.realpath(place)), read_package(file.read()))
        except (OSError, ValueError):
            continue
    return None


def _reached(direct: Sequence[InstalledPackage]) -> list[InstalledPackage]:
    """Return some installed packages, and all those that they lead to."""
    found = {package.folder: package for package in direct}
    waiting = list(found.values())
    while waiting:
        package = waiting.pop()
        for need in _needs_in({"": package.fields}):
            following = None if need.field == "devDependencies" else _resolve(need.name, package.folder)
            if following and not following.is_linked and following.folder not in found:
                found[following.folder] = following
                waiting.append(following)
    return list(found.values())


def _is_installed_anywhere(name: str, versions: Sequence[str], site: Site, home: str) -> bool:
    """Return whether some versions of a package lie deeper in node_modules, for the sake of another package."""
    packages = site.checkout / home / "node_modules"
    for pattern in ("*", "@*/*", ".pnpm/*", ".bun/*", "*/node_modules/*", "@*/*/node_modules/*"):
        for manifest in packages.glob(f"{pattern}/node_modules/{name}/package.json"):
            if read_package(read_report(manifest)).get("version") in versions:
                return True
    return False


def _install_notes(home: Path) -> str:
    """Return what the package manager has noted about where the installed packages came from."""
    packages = read_package(read_report(home / "node_modules/.package-lock.json")).get("packages")
    notes = [read_report(home / "node_modules" / name) for name in (".pnpm/lock.yaml", ".yarn-integrity")]
    return "\n".join([json.dumps(packages), *notes])
