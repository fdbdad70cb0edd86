"""Reads which packages an interpreter has, without importing any of them."""

import importlib.metadata
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from depone.languages.python import environment as python_env
from depone.system import environment


class Package:
    """One installed distribution."""

    def __init__(self, folder: Path) -> None:
        self._distribution = importlib.metadata.PathDistribution(folder)

    @cached_property
    def version(self) -> str:
        return str(self._distribution.version)

    @cached_property
    def origin(self) -> str:
        """The note of the address and commit from which it came. It is empty for a package from an index."""
        return self._distribution.read_text("direct_url.json") or ""

    @cached_property
    def requirements(self) -> list[Requirement]:
        found = []
        for line in self._distribution.requires or ():
            with suppress(InvalidRequirement):
                found.append(Requirement(line))
        return found

    @property
    def modules(self) -> set[str]:
        """The top-level names under which it is imported."""
        rows = (self._distribution.read_text("RECORD") or "").splitlines()
        names = {row.partition("/")[0].partition(".")[0] for row in rows}
        names.update((self._distribution.read_text("top_level.txt") or "").split())
        return {name for name in names if name.isidentifier() and name not in ("__pycache__", "tests")}

    @property
    def is_pytest_plugin(self) -> bool:
        return "[pytest11]" in (self._distribution.read_text("entry_points.txt") or "")

    def is_pinned_by(self, pin: str) -> bool:
        """Return whether it is the version or the commit that a lock names."""
        try:
            return Version(pin) in (Version(self.version), Version(Version(self.version).public))
        except InvalidVersion:
            return pin == self.version or pin in self.origin


class Installed:
    """`packages` has each distribution under its normalised name. It is empty if there is no interpreter."""

    def __init__(self, interpreter: str) -> None:
        self.packages: dict[str, Package] = {}
        self.version = ""
        python = None
        if interpreter:
            python = python_env.describe(Path(interpreter), environment.without_credentials())
        if python is None:
            return
        self.version = python.version
        # An environment's own packages shadow those of the system.
        prefix = str(Path(interpreter).parent.parent)
        for library in sorted(python.libraries, key=lambda folder: not folder.startswith(prefix)):
            with suppress(OSError):
                self._read(Path(library))

    def _read(self, library: Path) -> None:
        for name in sorted(os.listdir(library)):
            stem, suffix = os.path.splitext(name)
            if suffix in (".dist-info", ".egg-info") and _has_metadata(library / name):
                self.packages.setdefault(canonicalize_name(stem.partition("-")[0]), Package(library / name))

    def applies(self, requirement: Requirement, extra: str = "") -> bool:
        """Return whether a requirement's marker holds for this interpreter."""
        if requirement.marker is None:
            return True
        values = {"extra": extra}
        if self.version:
            values["python_full_version"] = self.version
            values["python_version"] = ".".join(self.version.split(".")[:2])
        try:
            return requirement.marker.evaluate(values)
        except (ValueError, KeyError):
            return False


def _has_metadata(path: Path) -> bool:
    return path.is_file() or (path / "METADATA").is_file() or (path / "PKG-INFO").is_file()
