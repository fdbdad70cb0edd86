"""Holds what a Python project asks for against what an interpreter has, and says how to install it."""

import os
import posixpath
import re
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion

from depone.languages.building import joined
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
from depone.languages.formats import toml_or_nothing, value_at
from depone.languages.python.declared import LOCKS, Declared, Group, Need
from depone.languages.python.installed import Installed, Package

# Developers install these beside the tests' packages, and no test loads them.
_TOOLS = re.compile(
    r"depone|ruff|black|isort|(auto)?flake8?(-.*)?|pylint(-.*)?|py(code|doc)style|pyflakes|pyupgrade|yapf|autopep8"
    r"|bandit|codespell|mypy|(based)?pyright|ty|pyrefly|types-.*|.*-stubs|pre-commit(-.*)?|prek|.*sphinx.*|.*mkdocs.*"
    r"|furo|myst-.*|pdoc3?|towncrier|twine|build|wheel|pip(-tools|-audit)?|uv|poetry|pdm|hatch|tox(-.*)?|nox"
    r"|bump.*version|commitizen|ipython|ipdb|ipykernel|jupyter(lab)?|notebook|debugpy|import-linter|zizmor|coveralls"
)
ENVIRONMENT = ".venv"
_PYTHON = os.path.join(ENVIRONMENT, "Scripts/python.exe" if sys.platform == "win32" else "bin/python")


class PythonDependencies(Dependencies):
    """`command` is the text of the test command. `installed` reads an interpreter's packages."""

    language = "python"

    def __init__(self, files: Manifests, root: str, command: str, installed: Callable[[str], Installed]) -> None:
        super().__init__(files)
        self._declared = Declared(files, root)
        self._command_words = {canonicalize_name(word) for word in re.findall(r"[\w-]+", command)}
        self._installed = installed
        self.home = self._declared.home
        self.manifests = self._declared.read
        self.copied = self._declared.copied

    @cached_property
    def entries(self) -> dict[str, set[str]]:
        entries = defaultdict(set)
        for need in self._declared.needs:
            requirement = need.requirement
            if need.group.use != "unused":
                said = (sorted(requirement.extras), requirement.specifier, requirement.url, requirement.marker)
                entries[need.name].add(" ".join(map(str, said)))
        for name, pins in self._declared.pins.items():
            entries[name].update(pins)
        return dict(entries)

    def mismatches(self, site: Site, other: Dependencies) -> list[Mismatch]:
        installed = self._installed(site.python)
        direct = self._direct_needs(installed)
        found = []
        for need in direct:
            if need.name in installed.packages:
                found += _lacking_extras(need, installed)
            elif need.group.use != "optional" or need.name not in other.entries:
                found.append(not_installed(need.name, need.file))

        loaded = _reached([need.requirement for need in direct], installed)
        for name in sorted(loaded - self._declared.own_names):
            found += self._wrong_versions(name, installed)
        return list(dict.fromkeys(found))

    def _direct_needs(self, installed: Installed) -> list[Need]:
        """Return the requirements that the project names itself, and that its tests may load on this machine."""
        direct = []
        for need in self._declared.needs:
            if need.is_indirect or need.group.use == "unused" or need.name in self._declared.own_names:
                continue
            is_known_tool = need.name == "depone" or (need.group.use != "running" and _TOOLS.fullmatch(need.name))
            if (need.is_a_tool or is_known_tool) and need.name not in self._command_words:
                continue
            if installed.applies(need.requirement):
                direct.append(need)
        return direct

    @cached_property
    def _needs_by_name(self) -> dict[str, list[Need]]:
        needs = defaultdict(list)
        for need in self._declared.needs:
            if need.group.use != "unused":
                needs[need.name].append(need)
        return dict(needs)

    def _wrong_versions(self, name: str, installed: Installed) -> list[Mismatch]:
        package = installed.packages[name]
        pins = sorted(self._declared.pins.get(name, ()))
        if pins and not any(map(package.is_pinned_by, pins)):
            return [wrong_version(name, " or ".join(pins), self._declared.lock, package.version)]

        needs = [need for need in self._needs_by_name.get(name, ()) if installed.applies(need.requirement)]
        unmet = [need for need in needs if not _satisfies(package, need.requirement, is_locked=bool(pins))]
        # Optional parts may exclude one another, so it is enough that one of them is served.
        if len(unmet) < len(needs):
            unmet = [need for need in unmet if need.group.use != "optional"]
        if not unmet:
            return []
        wanted = unmet[0].requirement
        return [wrong_version(name, wanted.url or str(wanted.specifier), unmet[0].file, package.version)]

    def leftovers(self, site: Site, other: Dependencies) -> list[Mismatch]:
        dropped = set(other.entries) - set(self.entries) - self._declared.own_names
        if not dropped:
            return []
        installed = self._installed(site.python)
        kept = _reached([need.requirement for need in self._declared.needs if need.name not in dropped], installed)
        found = []
        for name in sorted(dropped.intersection(installed.packages) - kept):
            user = self._user_of(name, installed.packages[name])
            if user:
                found.append(left_over(name, user))
        return found

    def _user_of(self, name: str, package: Package) -> str | None:
        """Return a file that imports a package, or the runner if that loads it by itself."""
        if package.is_pytest_plugin and name.startswith("pytest-"):
            return "pytest"
        # A module that the project has taken in is the project's own.
        own = {part.removesuffix(".py") for path in self.files.paths for part in path.split("/")[:2]}
        modules = "|".join(sorted(package.modules - own))
        if not modules:
            return None
        pattern = rf"^[[:space:]]*(from|import) ({modules})([^[:alnum:]_]|$)"
        for path in self.files.matching(pattern, [joined(self.home, "*.py")]):
            if not re.search(r"(^|/)(docs?|examples?|scripts?|benchmarks?)/", path):
                return path
        return None

    def recipe(self, site: Site, other: Dependencies, env: dict[str, str]) -> Recipe:
        # What the system's Python happens to have says nothing about this project.
        installed = self._installed(site.python if site.has_an_environment else "")
        groups = self._groups_to_install(installed, self.altered(other))
        tools = self._undeclared_test_tools(installed, other, groups)
        python = os.path.realpath(site.python or shutil.which("python3", path=env.get("PATH")) or sys.executable)
        platform = f"{python} {self._installed(python).version}"
        manager = self._manager
        if manager == "uv":
            # uv would make hard links to the very files that the user's environment has.
            return Recipe("uv", tuple(self._uv_steps(groups, tools, python)), {"UV_LINK_MODE": "copy"}, platform)

        steps: list[tuple[str, ...]] = [(python, "-m", "venv", ENVIRONMENT)]
        pip = (_PYTHON, "-m", "pip", "install", "--no-input", "--disable-pip-version-check")
        if manager == "pip":
            tools = [*self._pip_arguments(groups), *tools]
        else:
            steps.append(self._manager_step(manager, groups))
        if tools:
            steps.append((*pip, *tools))
        # Each manager would otherwise follow the user's settings to an environment of the user's.
        own = {"POETRY_VIRTUALENVS_CREATE": "true", "POETRY_VIRTUALENVS_IN_PROJECT": "true"}
        own |= {"PIPENV_VENV_IN_PROJECT": "1", "PDM_USE_VENV": "1", "PDM_CHECK_UPDATE": "false"}
        return Recipe(manager, tuple(steps), own, platform)

    @cached_property
    def _pyproject(self) -> dict[str, object]:
        return toml_or_nothing(self.files.text(joined(self._declared.folder, "pyproject.toml")))

    @property
    def _manager(self) -> str:
        if self._declared.lock:
            return LOCKS[posixpath.basename(self._declared.lock)]
        if value_at(self._pyproject, "tool.poetry.dependencies"):
            return "poetry"
        if value_at(self._pyproject, "tool.uv.sources"):
            return "uv"
        return "pip"

    def _groups_to_install(self, installed: Installed, altered: set[str]) -> list[Group]:
        """Return the groups for running and testing, and the optional ones that the user or the change works with."""
        members = defaultdict(set)
        for need in self._declared.needs:
            is_own = posixpath.dirname(need.file) == self._declared.folder or need.group.kind == "file"
            if is_own and need.group.use != "unused" and installed.applies(need.requirement):
                members[need.group].add(need.name)
        usual = {name for group, names in members.items() if group.use != "optional" for name in names}

        groups = []
        for group, names in members.items():
            particular = names - usual - self._declared.own_names
            is_in_use = bool(particular) and particular <= set(installed.packages)
            if group.use != "optional" or is_in_use or particular & altered:
                groups.append(group)
        return groups

    def _undeclared_test_tools(self, installed: Installed, other: Dependencies, groups: Sequence[Group]) -> list[str]:
        """Return pytest and its plug-ins, where the project leaves it to each developer to install them."""
        chosen = {need.name for need in self._declared.needs if need.group in groups}
        if "pytest" not in self._command_words or "pytest" in chosen:
            return []
        plugins = [name for name in sorted(installed.packages) if name.startswith("pytest-")]
        undeclared = [name for name in plugins if name not in self.entries and name not in other.entries]
        return ["pytest", *undeclared]

    def _uv_steps(self, groups: Sequence[Group], tools: Sequence[str], python: str) -> Iterator[tuple[str, ...]]:
        sync = ["uv", "sync"]
        if self._declared.folder != self.home:
            sync += ["--package", str(value_at(self._pyproject, "project.name"))]
        elif value_at(self._pyproject, "tool.uv.workspace") is not None:
            sync.append("--all-packages")
        # uv chooses an interpreter by itself where the project names one, or the user's is too old.
        if joined(self.home, ".python-version") not in self.files.paths and self._python_fits(python):
            sync += ["--python", python]
        for group in groups:
            if group.kind in ("extra", "group"):
                sync += [f"--{group.kind}", group.name]
        yield tuple(sync)
        if tools:
            yield ("uv", "pip", "install", "--python", _PYTHON, *tools)

    def _python_fits(self, python: str) -> bool:
        wanted = value_at(self._pyproject, "project.requires-python") or ""
        try:
            return Requirement(f"python{wanted}").specifier.contains(self._installed(python).version, prereleases=True)
        except ValueError:
            return False

    def _manager_step(self, manager: str, groups: Sequence[Group]) -> tuple[str, ...]:
        if manager == "pipenv":
            return ("pipenv", "sync", "--dev")
        if manager == "pdm":
            named = [f"--group={group.name}" for group in groups if group.kind in ("extra", "group")]
            return ("pdm", "install", *named)
        step = ["poetry", "install", "--no-interaction"]
        if not self._has_a_package_for_poetry():
            step.append("--no-root")
        for group in groups:
            if group.kind == "extra":
                step.append(f"--extras={group.name}")
            elif group.kind == "group":
                step.append(f"--with={group.name}")
            elif group.kind == "tool":
                step += [f"--extras={extra}" for extra in self._poetry_extras_with(group.name)[:1]]
        return tuple(dict.fromkeys(step))

    def _poetry_extras_with(self, name: str) -> list[str]:
        extras = value_at(self._pyproject, "tool.poetry.extras") or {}
        return [extra for extra, names in extras.items() if name in names]

    def _has_a_package_for_poetry(self) -> bool:
        """Return whether Poetry can install the project itself. It fails on an application that is no package."""
        if value_at(self._pyproject, "tool.poetry.packages"):
            return True
        name = value_at(self._pyproject, "project.name") or value_at(self._pyproject, "tool.poetry.name")
        module = canonicalize_name(str(name)).replace("-", "_")
        places = [f"{folder}{module}{ending}" for folder in ("", "src/") for ending in (".py", "/__init__.py")]
        return any(joined(self.home, place) in self.files.paths for place in places)

    def _pip_arguments(self, groups: Sequence[Group]) -> list[str]:
        arguments = []
        for group in groups:
            if group.kind == "file":
                arguments += ["-r", posixpath.relpath(group.name, self.home or ".")]
        is_package = self._is_a_package()
        for need in self._declared.needs:
            is_installed_with_it = is_package and need.group.kind in ("project", "extra")
            is_own = need.name in self._declared.own_names
            if need.group in groups and need.group.kind != "file" and not (is_installed_with_it or is_own):
                arguments.append(str(need.requirement))
        installs_itself = any(re.search(r"^\.(/|\[|\s*$)", self.files.text(path), re.M) for path in self.manifests)
        if is_package and not installs_itself:
            extras = ",".join(group.name for group in groups if group.kind == "extra")
            arguments += ["-e", f".[{extras}]" if extras else "."]
        return arguments

    def _is_a_package(self) -> bool:
        """Return whether the project can be installed. An application may have a [project] table and no build."""
        has_src = any(path.startswith(joined(self.home, "src") + "/") for path in self.files.paths)
        is_buildable = "build-system" in self._pyproject or ("project" in self._pyproject and has_src)
        return is_buildable or joined(self.home, "setup.py") in self.files.paths


def _satisfies(package: Package, requirement: Requirement, *, is_locked: bool) -> bool:
    if requirement.url:
        # The last part of an address is its file, its commit or its tag.
        last_part = re.split(r"[@/]", requirement.url.partition("#")[0].rstrip("/"))[-1]
        return is_locked or last_part in package.origin
    try:
        return requirement.specifier.contains(package.version, prereleases=True)
    except InvalidVersion:
        return not requirement.specifier


def _lacking_extras(need: Need, installed: Installed) -> list[Mismatch]:
    """Return the packages that an extra such as `celery[redis]` brings, and that are missing."""
    found = []
    for extra in sorted(need.requirement.extras):
        for brought in installed.packages[need.name].requirements:
            name = canonicalize_name(brought.name)
            if installed.applies(brought, extra) and name not in installed.packages:
                words = f"{need.file} asks for {need.name}[{extra}], and its {name} is not installed"
                found.append(Mismatch(need.name, words, missing=name))
    return found


def _reached(requirements: Sequence[Requirement], installed: Installed) -> set[str]:
    """Return the installed packages that some requirements lead to, directly or not."""
    seen: set[tuple[str, str]] = set()
    waiting = list(requirements)
    while waiting:
        requirement = waiting.pop()
        name = canonicalize_name(requirement.name)
        for extra in ("", *requirement.extras):
            if name in installed.packages and (name, extra) not in seen:
                seen.add((name, extra))
                waiting += [one for one in installed.packages[name].requirements if installed.applies(one, extra)]
    return {name for name, _ in seen}
