"""Finds how a job of CI installs a project's dependencies, and where it gets Depone."""

import json
import posixpath
import re
import shlex
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from depone.core import limits
from depone.core.text import decode
from depone.languages import registry
from depone.languages.formats import toml_or_nothing, value_at
from depone.languages.manifests import Folder
from depone.languages.roles import in_test_folder
from depone.system.git.repository import Repository

# A manifest in one of these folders is no package of the project's own.
_FOREIGN = re.compile(r"(^|/)(node_modules|vendor|third_party|examples?|docs?|templates?|\.[^/]+)/")
_TEST_REQUIREMENTS = re.compile(r"(requirements[-_/](dev|tests?|testing)|(dev|tests?)[-_/]requirements)\.txt")
_TEST_GROUPS = ("test", "tests", "testing", "dev")
# What must be done before a package manager that runners lack can be used.
_PREPARATIONS = {
    "uv": "pipx install uv",
    "poetry": "pipx install poetry && poetry config virtualenvs.in-project true",
    "pdm": "pipx install pdm",
    "pipenv": "pipx install pipenv && export PIPENV_VENV_IN_PROJECT=1",
    "pnpm": "npm install --global corepack && corepack enable",
    "yarn": "npm install --global --force corepack && corepack enable",
    "bun": "npm install --global bun",
}
_WITH_TEST_TOOLS = {"uv sync": "uv sync --all-extras", "pipenv install": "pipenv install --dev"}


@dataclass(frozen=True)
class Installation:
    """The languages of a project, and the shell commands that install what its tests need."""

    languages: tuple[str, ...]
    commands: tuple[str, ...]


@dataclass(frozen=True)
class _WorkTree:
    root: Path

    def text(self, path: str) -> str:
        try:
            with (self.root / path).open("rb") as stream:
                return decode(stream.read(limits.PACKET_BYTES))
        except OSError:
            return ""


def of_project(repo: Repository) -> Installation:
    """Return how to install the outermost packages of each language. Those inside one are taken for its members."""
    listed = repo.ask("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    paths = frozenset(path for path in listed.split("\0") if path)
    languages = []
    commands = []
    for language, traits in registry.TRAITS.items():
        for path in _outermost_folders(paths, set(traits.package_markers)):
            languages.append(language)
            folder = Folder(_WorkTree(repo.root), paths, path)
            found = registry.project_commands(language, folder)
            installs = [command.command for command in found if command.purpose == "install"]
            if language == "python" and (not installs or installs[0].startswith("pip ")):
                installs = [_with_pip(folder, installs)]
            for install in installs[:1]:
                commands.append(_PREPARATIONS.get(install.split()[0], ""))
                commands.append(_in_folder(path, _WITH_TEST_TOOLS.get(install, install)))
    return Installation(tuple(dict.fromkeys(languages)), tuple(dict.fromkeys(filter(None, commands))))


def _outermost_folders(paths: frozenset[str], markers: set[str]) -> list[str]:
    manifests = [path for path in paths if posixpath.basename(path) in markers]
    folders = {posixpath.dirname(path) for path in manifests if not _FOREIGN.search(path) and not in_test_folder(path)}
    if "" in folders:
        return [""]
    return sorted(folder for folder in folders if not any(folder.startswith(f"{other}/") for other in folders))


def _in_folder(path: str, command: str) -> str:
    if not path:
        return command
    return f"(cd {shlex.quote(f'./{path}')} && {command})"


def _with_pip(folder: Folder, declared: list[str]) -> str:
    """Return a command that makes a `.venv` with a package, the requirements of its tests, and pytest."""
    project = toml_or_nothing(folder.text("pyproject.toml"))
    words = []
    if "pip install -e ." in declared:
        extra = _group_for_tests(value_at(project, "project.optional-dependencies"))
        words += ["-e", f".[{extra}]" if extra else "."]
    prefix = folder.at("")
    for path in sorted(path.removeprefix(prefix) for path in folder.paths if path.startswith(prefix)):
        if path == "requirements.txt" or _TEST_REQUIREMENTS.fullmatch(path):
            words += ["-r", path]

    steps = ["python3 -m venv .venv"]
    group = _group_for_tests(project.get("dependency-groups"))
    if group:
        steps.append(".venv/bin/pip install 'pip>=25.1'")  # The first that knows --group.
        words += ["--group", group]
    steps.append(f".venv/bin/pip install {shlex.join([*words, 'pytest'])}")
    return " && ".join(steps)


def _group_for_tests(groups: object) -> str | None:
    for name in _TEST_GROUPS:
        if isinstance(groups, dict) and name in groups:
            return name
    return None


def source_of_depone() -> str | None:
    """Return what pip can install this very Depone from on another machine, or None if that is not known."""
    # An installer records this for whatever does not come from an index.
    record = json.loads(metadata.distribution("depone").read_text("direct_url.json") or "{}")
    url = str(record.get("url", ""))
    if url.startswith("file:") and "dir_info" in record:
        return _source_of_clone(Path(url2pathname(urlsplit(url).path)))
    if not _is_public_address(url):
        return None
    if "vcs_info" in record:
        return f"git+{url}@{record['vcs_info']['commit_id']}"
    return url


def _source_of_clone(folder: Path) -> str | None:
    clone = Repository.around(folder) if folder.is_dir() else None
    if clone is None or clone.root != folder.resolve():
        return None
    url = re.sub(r"^git@([^:/]+):", r"https://\1/", clone.remote_url() or "")
    if not _is_public_address(url):
        return None
    return f"git+{url}@{clone.commit('HEAD')}"


def _is_public_address(url: str) -> bool:
    """Return whether an address can be committed. A user name or a query in it may be a credential."""
    parts = urlsplit(url)
    return parts.scheme == "https" and "@" not in parts.netloc and not parts.query
