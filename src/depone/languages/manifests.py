"""The commands that each language's manifests declare, and those that are its custom."""

import posixpath
import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol, cast

from depone.languages import makefile
from depone.languages.models import Command, Language, Manager, Purpose
from depone.languages.settings import read_package, scripts_of

MARKERS: dict[Language, tuple[str, ...]] = {
    "python": ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"),
    "javascript": ("package.json",),
    "go": ("go.mod",),
    "rust": ("Cargo.toml",),
    "java": ("pom.xml", "build.gradle", "build.gradle.kts"),
}
# The files whose text matters. For the others it is enough that they are there.
READ = ("package.json", "pyproject.toml", "setup.cfg", "tox.ini", "noxfile.py", *makefile.NAMES)
_CUSTOM = "the language's custom"
_LOCKS: dict[str, Manager] = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
_PURPOSES: dict[Purpose, str] = {
    "install": r"install|setup|bootstrap|deps",
    "build": r"build|compile",
    "test": r"(unit[:_-]?)?tests?([:_-](unit|all|integration|ci))?|check",
    "lint": r"lint|style|vet|(format|fmt)[:_-]check",
    "typecheck": r"type[:_-]?check|(check|test)[:_-]types?|types|typing|mypy|tsc",
}


class FileTexts(Protocol):
    """The files of a repository, wherever they were read from."""

    def text(self, path: str) -> str:
        """Return a file's text, or an empty string if it was not read."""


@dataclass(frozen=True)
class Folder:
    files: FileTexts
    paths: frozenset[str]
    path: str

    def at(self, name: str) -> str:
        return posixpath.join(self.path, name)

    def has(self, name: str) -> bool:
        return self.at(name) in self.paths

    def text(self, name: str) -> str:
        return self.files.text(self.at(name))

    def upwards(self) -> Iterator["Folder"]:
        yield self
        if self.path:
            yield from Folder(self.files, self.paths, posixpath.dirname(self.path)).upwards()

    def nearest(self, *names: str) -> str | None:
        return next((folder.at(name) for folder in self.upwards() for name in names if folder.has(name)), None)


def declared(purpose: Purpose, command: str, source: str) -> Command:
    return Command(purpose=purpose, command=command, source=source, verified=True)


def _custom(**commands: str) -> Iterator[Command]:
    for purpose, command in commands.items():
        yield Command(purpose=cast(Purpose, purpose), command=command, source=_CUSTOM, verified=False)


def _named(names: Any, caller: str, source: str) -> Iterator[Command]:
    """Scripts, targets or sessions whose name says what they are for."""
    for name in names if isinstance(names, dict | list) else ():
        for purpose, pattern in _PURPOSES.items():
            if re.fullmatch(pattern, name):
                yield declared(purpose, f"{caller} {name}", source)


def make(folder: Folder) -> Iterator[Command]:
    for name in [name for name in makefile.NAMES if folder.has(name)][:1]:
        targets = [
            target for block in makefile.Makefile(folder.text(name)).blocks if block.recipe for target in block.names
        ]
        yield from _named(targets, "make", folder.at(name))


def manager_of(folder: Folder) -> tuple[Manager, str]:
    """The JavaScript package manager, and the file that shows it."""
    for above in folder.upwards():
        named = str(read_package(above.text("package.json")).get("packageManager", "")).partition("@")[0]
        if named in _LOCKS.values():
            return cast(Manager, named), above.at("package.json")
        if lock := next(filter(above.has, _LOCKS), None):
            return _LOCKS[lock], above.at(lock)
    return "unknown", ""


def _javascript(folder: Folder) -> Iterator[Command]:
    manager, source = manager_of(folder)
    if manager == "unknown":
        yield from _custom(install="npm install")
    else:
        yield declared("install", "npm ci" if source.endswith("package-lock.json") else f"{manager} install", source)
    scripts = scripts_of(read_package(folder.text("package.json")))
    names = [
        name for name, body in scripts.items() if "no test specified" not in body and name not in ("install", "check")
    ]
    yield from _named(names, f"{'npm' if manager == 'unknown' else manager} run", folder.at("package.json"))


def toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        return {}


def _table(data: Any, dotted: str) -> Any:
    for key in dotted.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _python(folder: Folder) -> Iterator[Command]:
    project, source = toml(folder.text("pyproject.toml")), folder.at("pyproject.toml")
    run = ""
    if lock := folder.nearest("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"):
        tool = posixpath.basename(lock).removesuffix(".lock").replace("Pipfile", "pipenv")
        run = f"{tool} run "
        yield declared("install", f"{tool} {'sync' if tool == 'uv' else 'install'}", lock)
    elif folder.has("requirements.txt"):
        yield declared("install", "pip install -r requirements.txt", folder.at("requirements.txt"))
    runners = {"poe.tasks": f"{run}poe", "pdm.scripts": "pdm run", "hatch.envs.default.scripts": "hatch run"}
    for table, caller in runners.items():
        yield from _named(_table(project, f"tool.{table}"), caller, source)
    tools: tuple[tuple[Purpose, str, tuple[str, ...]], ...] = (
        ("test", "pytest", ("pytest.ini", "pytest.toml")),
        ("test", "tox", ()),
        ("lint", "ruff check", ("ruff.toml", ".ruff.toml")),
        ("lint", "flake8", (".flake8",)),
        ("typecheck", "mypy", ("mypy.ini", ".mypy.ini")),
        ("typecheck", "pyright", ("pyrightconfig.json",)),
    )
    for purpose, command, files in tools:
        tool = command.split()[0]
        sections = (
            name for name in ("setup.cfg", "tox.ini") if re.search(rf"^\[(tool:)?{tool}\]", folder.text(name), re.M)
        )
        own = next(filter(folder.has, files), None) or next(sections, None)
        if own or _table(project, f"tool.{tool}") is not None:
            yield declared(purpose, run + command, folder.at(own) if own else source)
    sessions = re.findall(r"^@(?:nox\.)?session\b(?![^\n]*name=)[^\n]*\ndef (\w+)", folder.text("noxfile.py"), re.M)
    yield from _named(sessions, "nox -s", folder.at("noxfile.py"))
    yield from _custom(test=f"{run}pytest")
    if folder.has("setup.py") or "project" in project or "build-system" in project:
        yield from _custom(install="pip install -e .", build="python -m build")


def _go(folder: Folder) -> Iterator[Command]:
    if settings := folder.nearest(".golangci.yml", ".golangci.yaml", ".golangci.toml"):
        yield declared("lint", "golangci-lint run", settings)
    yield from _custom(install="go mod download", build="go build ./...", test="go test ./...", lint="go vet ./...")


def _rust(_: Folder) -> Iterator[Command]:
    yield from _custom(install="cargo fetch", build="cargo build", test="cargo test", lint="cargo clippy")


def _java(folder: Folder) -> Iterator[Command]:
    maven = folder.has("pom.xml")
    wrapper = folder.nearest("mvnw" if maven else "gradlew")
    tool = "mvn" if maven else "gradle"
    if wrapper:
        tool = "../" * (folder.at("").count("/") - wrapper.count("/")) or "./"
        tool += posixpath.basename(wrapper)
    if maven:
        yield from _custom(install=f"{tool} dependency:resolve", build=f"{tool} package", test=f"{tool} test")
    else:
        yield from _custom(build=f"{tool} build", test=f"{tool} test", lint=f"{tool} check")


BY_LANGUAGE: dict[Language, Callable[[Folder], Iterator[Command]]] = {
    "python": _python,
    "javascript": _javascript,
    "go": _go,
    "rust": _rust,
    "java": _java,
}
