"""The commands of a JavaScript package."""

from collections.abc import Iterator
from typing import cast

from depone.languages.javascript.package import read_package, scripts_of
from depone.languages.manifests import Folder, customary, declared, named
from depone.languages.models import Command, Manager

_LOCKS: dict[str, Manager] = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}


def manager_of(folder: Folder) -> tuple[Manager, str]:
    """Return a package's manager, and the file that shows it."""
    for above in folder.upwards():
        package = read_package(above.text("package.json"))
        manager = str(package.get("packageManager", "")).partition("@")[0]
        if manager in _LOCKS.values():
            return cast(Manager, manager), above.at("package.json")
        lock = above.first(*_LOCKS)
        if lock:
            return _LOCKS[lock], above.at(lock)
    return "unknown", ""


def project_commands(folder: Folder) -> Iterator[Command]:
    """Yield the command that installs a package, and its scripts."""
    manager, source = manager_of(folder)
    if manager == "unknown":
        manager = "npm"
        yield from customary(install="npm install")
    elif source.endswith("package-lock.json"):
        yield declared("install", "npm ci", source)
    else:
        yield declared("install", f"{manager} install", source)

    names = []
    for name, body in scripts_of(read_package(folder.text("package.json"))).items():
        if "no test specified" not in body and name not in ("install", "check"):
            names.append(name)
    yield from named(names, f"{manager} run", folder.at("package.json"))
