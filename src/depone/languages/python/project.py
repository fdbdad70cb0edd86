"""The commands of a Python package."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from depone.languages.formats import toml_or_nothing, value_at
from depone.languages.manifests import Folder, customary, declared, named
from depone.languages.models import Command, Purpose

_INSTALL_BY_LOCK = {
    "uv.lock": "uv sync",
    "poetry.lock": "poetry install",
    "pdm.lock": "pdm install",
    "Pipfile.lock": "pipenv install",
}
# Each tool's purpose, its command, and the files that only it reads.
_TOOLS: tuple[tuple[Purpose, str, tuple[str, ...]], ...] = (
    ("test", "pytest", ("pytest.ini", "pytest.toml")),
    ("test", "tox", ()),
    ("lint", "ruff check", ("ruff.toml", ".ruff.toml")),
    ("lint", "flake8", (".flake8",)),
    ("typecheck", "mypy", ("mypy.ini", ".mypy.ini")),
    ("typecheck", "pyright", ("pyrightconfig.json",)),
)
_NOX_SESSION = re.compile(r"^@(?:nox\.)?session\b(?![^\n]*name=)[^\n]*\ndef (\w+)", re.M)


def project_commands(folder: Folder) -> Iterator[Command]:
    """Yield the commands that a package's manifests declare, and then Python's customary ones."""
    project = toml_or_nothing(folder.text("pyproject.toml"))
    prefix = ""
    lock = folder.nearest(*_INSTALL_BY_LOCK)
    if lock:
        install = _INSTALL_BY_LOCK[posixpath.basename(lock)]
        prefix = f"{install.split()[0]} run "
        yield declared("install", install, lock)
    elif folder.has("requirements.txt"):
        yield declared("install", "pip install -r requirements.txt", folder.at("requirements.txt"))

    callers = {"poe.tasks": f"{prefix}poe", "pdm.scripts": "pdm run", "hatch.envs.default.scripts": "hatch run"}
    for table, caller in callers.items():
        yield from named(value_at(project, f"tool.{table}"), caller, folder.at("pyproject.toml"))
    for purpose, command, own_files in _TOOLS:
        settings = _settings_of(command.split()[0], own_files, folder, project)
        if settings:
            yield declared(purpose, prefix + command, folder.at(settings))
    yield from named(_NOX_SESSION.findall(folder.text("noxfile.py")), "nox -s", folder.at("noxfile.py"))

    yield from customary(test=f"{prefix}pytest")
    if folder.has("setup.py") or "project" in project or "build-system" in project:
        yield from customary(install="pip install -e .", build="python -m build")


def _settings_of(tool: str, own_files: tuple[str, ...], folder: Folder, project: dict[str, Any]) -> str | None:
    """Return the name of the file that sets a tool up, if one does."""
    own = folder.first(*own_files)
    if own:
        return own
    for name in ("setup.cfg", "tox.ini"):
        if re.search(rf"^\[(tool:)?{tool}\]", folder.text(name), re.M):
            return name
    if value_at(project, f"tool.{tool}") is not None:
        return "pyproject.toml"
    return None
