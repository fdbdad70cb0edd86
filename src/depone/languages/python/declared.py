"""Reads what a Python project asks to have installed, from its manifests and its lock."""

import ast
import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from depone.languages.building import is_in_repository, joined
from depone.languages.dependencies import Manifests
from depone.languages.formats import ini_or_nothing, toml_or_nothing, value_at
from depone.languages.imports import folders_above

LOCKS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile.lock": "pipenv"}
_PROJECT_FILES = ("pyproject.toml", "setup.cfg", "setup.py", "Pipfile")
_SETTINGS = ("uv.toml", "poetry.toml", "pdm.toml", ".python-version")
_REQUIREMENTS = re.compile(r"(.*[-_.])?requirements([-_.].*)?\.txt")
_FOR_TESTS = re.compile(r"(^|[-_./])(tests?|testing|pytest|dev|develop|development|ci|local)($|[-_./])")
_FOR_RUNNING = re.compile(r"(requirements[-_./])?(requirements|base|common|main|core)\.txt")
# Tools, and sets of versions that are installed in place of the usual ones.
_NOT_FOR_THIS_RUN = re.compile(
    r"(^|[-_./])(docs?|documentation|lint\w*|style|format\w*|mypy|typ(es|ing|echeck\w*)|pre-commit|release|publish"
    r"|build|bench\w*|min\w*|oldest|lowest|latest|nightly|py\d+)($|[-_./])"
)
_ARCHIVE = re.compile(r"([\w.]+?(?:-[A-Za-z][\w.]*?)*)-(\d[^-]*?)(-.*\.whl|\.tar\.gz|\.zip)")

Use = Literal["running", "tests", "optional", "unused"]


@dataclass(frozen=True)
class Group:
    """A list of requirements that is installed as a whole. `name` is that of an extra or a group, or a file's path."""

    kind: Literal["project", "extra", "group", "file", "tool"]
    name: str
    use: Use


@dataclass(frozen=True)
class Need:
    """One requirement. It `is_indirect` if a compiled file lists it only because another package needs it.

    It `is_a_tool` if its group has it from an included one, such as `docs`, that the tests do not use.
    """

    requirement: Requirement
    file: str
    group: Group
    is_indirect: bool = False
    is_a_tool: bool = False

    @property
    def name(self) -> str:
        return canonicalize_name(self.requirement.name)


_PROJECT = Group("project", "", "running")


class Declared:
    """The requirements of the package at `root`, and of the tree's other packages that it installs."""

    def __init__(self, files: Manifests, root: str) -> None:
        self._files = files
        self.needs: list[Need] = []
        # The versions or commits that the lock allows for each package.
        self.pins: dict[str, set[str]] = defaultdict(set)
        self.own_names: set[str] = set()
        self.read: list[str] = []
        self.copied: list[str] = []
        self.folder = _nearest_package(files, root)
        self.lock = _lock_of(files, self.folder)
        self.home = posixpath.dirname(self.lock) if self.lock else self.folder

        self._read_project(self.folder)
        self._read_project(self.home)
        self.read += [joined(self.home, name) for name in _SETTINGS]
        if self.lock:
            self._read_lock()
            return
        # Beside a lock, such files are only its exports.
        for path in _requirements_files(files, self.folder):
            self._read_requirements(path, _group_of_file(path, self.folder))
        self._read_test_tools()

    def _text_once(self, path: str) -> str:
        if path in self.read or path not in self._files.paths:
            return ""
        self.read.append(path)
        return self._files.text(path).removeprefix("\ufeff")

    def _add(self, lines: object, file: str, group: Group, *, are_tools: bool = False) -> None:
        if isinstance(lines, str):
            lines = lines.splitlines()
        if not isinstance(lines, list | tuple):
            return
        for line in lines:
            requirement = _parsed(line) if isinstance(line, str) else None
            if requirement:
                self.needs.append(Need(requirement, file, group, is_a_tool=are_tools))

    def _read_project(self, folder: str) -> None:
        pyproject, setup_cfg, setup_py, pipfile = (joined(folder, name) for name in _PROJECT_FILES)
        self._read_pyproject(pyproject, toml_or_nothing(self._text_once(pyproject)))

        sections = ini_or_nothing(self._text_once(setup_cfg))
        self._add(value_at(sections, "options.install_requires"), setup_cfg, _PROJECT)
        self._add_groups(sections.get("options.extras_require"), setup_cfg, "extra")

        arguments = _literal_arguments(self._text_once(setup_py))
        self._add(arguments.get("install_requires"), setup_py, _PROJECT)
        self._add_groups(arguments.get("extras_require"), setup_py, "extra")
        for name in (arguments.get("name"), value_at(sections, "metadata.name")):
            if isinstance(name, str):
                self.own_names.add(canonicalize_name(name))

        tables = toml_or_nothing(self._text_once(pipfile))
        self._read_table(tables.get("packages"), pipfile, _PROJECT)
        self._read_table(tables.get("dev-packages"), pipfile, Group("group", "dev", "tests"))

    def _read_pyproject(self, path: str, tables: dict[str, Any]) -> None:
        for key in ("project.name", "tool.poetry.name"):
            if isinstance(value_at(tables, key), str):
                self.own_names.add(canonicalize_name(value_at(tables, key)))
        development = Group("group", "dev", "tests")
        self._add(value_at(tables, "project.dependencies"), path, _PROJECT)
        self._add_groups(value_at(tables, "project.optional-dependencies"), path, "extra")
        self._add_dependency_groups(_table(tables.get("dependency-groups")), path)
        self._add_groups(value_at(tables, "tool.pdm.dev-dependencies"), path, "group")
        self._add(value_at(tables, "tool.uv.dev-dependencies"), path, development)

        self._read_table(value_at(tables, "tool.poetry.dependencies"), path, _PROJECT)
        self._read_table(value_at(tables, "tool.poetry.dev-dependencies"), path, development)
        for name, group in _table(value_at(tables, "tool.poetry.group")).items():
            self._read_table(value_at(group, "dependencies"), path, Group("group", name, _use_of(name)))

    def _add_groups(self, groups: object, file: str, kind: Literal["extra", "group"]) -> None:
        for name, lines in _table(groups).items():
            self._add(lines, file, Group(kind, str(name), _use_of(str(name))))

    def _add_dependency_groups(self, groups: dict[str, Any], file: str) -> None:
        lists = {name: items for name, items in groups.items() if isinstance(items, list)}
        for name in lists:
            group = Group("group", name, _use_of(name))
            for member in _with_included_groups(name, lists):
                self._add(lists[member], file, group, are_tools=_use_of(member) == "unused")

    def _read_table(self, table: object, file: str, group: Group) -> None:
        """Read requirements as Poetry and Pipenv write them, with the name as the key."""
        for name, value in _table(table).items():
            # A list has one entry for each kind of machine, and the lock tells their versions.
            if name == "python" or isinstance(value, list):
                continue
            details = value if isinstance(value, dict) else {"version": value}
            if "path" in details:
                self._read_local(joined(posixpath.dirname(file), str(details["path"])), file, group, details)
                continue
            line = name + _pep_440(str(details.get("version", "*")))
            if details.get("markers"):
                line += f"; {details['markers']}"
            is_conditional = any(details.get(key) for key in ("optional", "python", "platform", "sys_platform"))
            self._add([line], file, Group("tool", name, "optional") if is_conditional else group)

    def _read_local(self, path: str, file: str, group: Group, options: dict[str, Any]) -> None:
        """Read a requirement that is a file or a folder of the repository."""
        archive = _ARCHIVE.fullmatch(posixpath.basename(path))
        if archive:
            self._add([f"{archive[1]}=={archive[2]}"], file, group)
        if path and not is_in_repository(path):
            return
        is_editable = options.get("develop") or options.get("editable") or path == self.folder
        if not is_editable:
            self.copied.append(path)
        if not archive:
            self._read_project(path)

    def _read_requirements(self, path: str, group: Group, *, only_constrains: bool = False) -> None:
        if group.use == "unused":
            return
        # A file that several groups include is read for the first of them, which is the most widely used.
        text = re.sub(r"\\\r?\n", " ", self._text_once(path))
        for line, comments in _lines_with_comments(text):
            option = re.fullmatch(r"(-[rcef]|--(?:requirement|constraint|editable|find-links))[ =]*(.+)", line)
            flag = option[1].lstrip("-")[0] if option else ""
            value = option[2] if option else re.sub(r"\s+--\w.*", "", line)
            if flag in ("r", "c"):
                included = joined(posixpath.dirname(path), value)
                self._read_requirements(included, group, only_constrains=only_constrains or flag == "c")
            elif flag == "f":
                self.copied += filter(is_in_repository, [joined(posixpath.dirname(path), value)])
            elif re.match(r"\.|file:(?!//)|[\w-]+/", value):
                local = re.sub(r"^file:|\[.*|\s*;.*", "", value)
                self._read_local(joined(self.folder, local), path, group, {"editable": flag == "e"})
                self._add_own_extras(value, path, group)
            else:
                self._add_line(value, path, group, only_constrains or _is_indirect(comments))

    def _add_own_extras(self, value: str, path: str, group: Group) -> None:
        extras = re.fullmatch(r"\./?(\[.*\])", value)
        if extras:
            self._add([name + extras[1] for name in self.own_names], path, group)

    def _add_line(self, line: str, path: str, group: Group, is_indirect: bool) -> None:
        egg = re.fullmatch(r"(\S+://\S+)#egg=([\w.-]+).*", line)
        requirement = _parsed(f"{egg[2]} @ {egg[1]}" if egg else line)
        if requirement:
            self.needs.append(Need(requirement, path, group, is_indirect))

    def _read_test_tools(self) -> None:
        """Read the packages that tox and Hatch would install for the tests, if nothing else names any."""
        if any(need.group.use == "tests" for need in self.needs):
            return
        group = Group("tool", "tests", "tests")
        tox = joined(self.folder, "tox.ini")
        self._add(value_at(ini_or_nothing(self._text_once(tox)), "testenv.deps"), tox, group)
        pyproject = joined(self.folder, "pyproject.toml")
        tables = toml_or_nothing(self._files.text(pyproject))
        for name in ("default", "test", "hatch-test"):
            for key in ("dependencies", "extra-dependencies"):
                self._add(value_at(tables, f"tool.hatch.envs.{name}.{key}"), pyproject, group)

    def _read_lock(self) -> None:
        text = self._text_once(self.lock)
        if self.lock.endswith("Pipfile.lock"):
            self._read_pipenv_lock(text)
            return
        packages = toml_or_nothing(text).get("package")
        for package in map(_table, packages if isinstance(packages, list) else []):
            name = canonicalize_name(str(package.get("name")))
            source = _table(package.get("source"))
            local = source.get("editable") or source.get("virtual") or source.get("directory")
            if local or source.get("type") == "directory":
                self.own_names.add(name)
                self._read_member(joined(self.home, str(local or source.get("url"))), source)
                continue
            if "path" in source or source.get("type") == "file":
                self.copied += filter(is_in_repository, [joined(self.home, source.get("path") or source["url"])])
            commit = source.get("resolved_reference") or str(source.get("git", "")).partition("#")[2]
            self.pins[name].add(str(commit or package.get("version")))

    def _read_member(self, folder: str, source: dict[str, Any]) -> None:
        if "directory" in source and is_in_repository(folder):
            self.copied.append(folder)
        self._read_project(folder)

    def _read_pipenv_lock(self, text: str) -> None:
        try:
            lock = _table(json.loads(text))
        except (ValueError, RecursionError):
            return
        for section in ("default", "develop"):
            for name, package in _table(lock.get(section)).items():
                pin = _table(package).get("version") or _table(package).get("ref")
                if pin:
                    self.pins[canonicalize_name(name)].add(str(pin).lstrip("="))


def _nearest_package(files: Manifests, root: str) -> str:
    """Return the nearest folder that declares packages. A pyproject.toml may hold only the settings of tools."""
    for folder in folders_above(joined(root, "file")):
        pyproject = files.text(joined(folder, "pyproject.toml"))
        if re.search(r"^\W*\[(project|tool\.poetry|tool\.uv|dependency-groups)\b", pyproject, re.MULTILINE):
            return folder
        has_setup = any(joined(folder, name) in files.paths for name in ("setup.py", "Pipfile"))
        if has_setup or _requirements_files(files, folder):
            return folder
    return root


def _lock_of(files: Manifests, package: str) -> str:
    """Return a package's own lock, or that of the uv workspace of which it is a member."""
    for name in LOCKS:
        if joined(package, name) in files.paths:
            return joined(package, name)
    for folder in folders_above(package):
        member = re.escape(posixpath.relpath(package, folder or "."))
        if re.search(rf'(editable|virtual) = "{member}"', files.text(joined(folder, "uv.lock"))):
            return joined(folder, "uv.lock")
    return ""


def _requirements_files(files: Manifests, folder: str) -> list[str]:
    """Return a package's requirements files, those for running it first, and then those for its tests."""
    found = [path for path in files.files_in(joined(folder, "requirements")) if path.endswith(".txt")]
    for place in (folder, joined(folder, "tests"), joined(folder, "test")):
        found += [path for path in files.files_in(place) if _REQUIREMENTS.fullmatch(posixpath.basename(path))]
    order = ("running", "tests", "optional", "unused")
    return sorted(found, key=lambda path: (order.index(_group_of_file(path, folder).use), path))


def _group_of_file(path: str, folder: str) -> Group:
    name = posixpath.relpath(path, folder or ".")
    if _FOR_RUNNING.fullmatch(name):
        return Group("file", path, "running")
    if "constraints" in name:
        return Group("file", path, "unused")
    return Group("file", path, _use_of(name))


def _use_of(name: str) -> Use:
    if _NOT_FOR_THIS_RUN.search(name.lower()):
        return "unused"
    if _FOR_TESTS.search(name.lower()):
        return "tests"
    return "optional"


def _lines_with_comments(text: str) -> Iterator[tuple[str, str]]:
    """Yield each line of a requirements file, with its own comment and the indented ones that follow it."""
    for found in re.finditer(r"^[ \t]*([^#\s].*)((?:\n[ \t]+#.*)*)", text, re.MULTILINE):
        line, *comment = re.split(r"\s+#", found[1], maxsplit=1)
        yield line.strip(), " ".join([*comment, found[2]])


def _is_indirect(comments: str) -> bool:
    """Return whether the `# via` note of pip-compile names only other packages."""
    if not re.search(r"\bvia\b", comments):
        return False
    return re.search(r"-r |\((\S+/)?(pyproject\.toml|setup\.)", comments) is None


def _parsed(line: str) -> Requirement | None:
    try:
        return Requirement(re.sub(r"\s+#.*", "", line).strip())
    except InvalidRequirement:
        return None


def _pep_440(constraint: str) -> str:
    """Return one of Poetry's constraints in the standard spelling. Alternatives are left to the lock."""
    constraint = constraint.strip()
    if constraint == "*" or "|" in constraint:
        return ""
    short = re.fullmatch(r"([\^~])\s*(\d+(?:\.\d+)*)(.*)", constraint)
    if short is None:
        return f"=={constraint}" if constraint[:1].isdigit() else constraint
    numbers = [int(part) for part in short[2].split(".")]
    # A caret keeps the numbers up to the first that is not zero, and a tilde keeps two.
    kept = min(2, len(numbers))
    if short[1] == "^":
        kept = min([index + 1 for index, number in enumerate(numbers) if number], default=len(numbers))
    ceiling = [*numbers[: kept - 1], numbers[kept - 1] + 1]
    return f">={short[2]}{short[3]},<{'.'.join(map(str, ceiling))}"


def _with_included_groups(name: str, lists: dict[str, list[Any]]) -> list[str]:
    """Return the name of a dependency group, and those of all the groups that it includes."""
    members = [name]
    for member in members:  # The list grows as includes are found.
        for item in lists[member]:
            included = str(_table(item).get("include-group"))
            if included in lists and included not in members:
                members.append(included)
    return members


def _literal_arguments(setup_py: str) -> dict[str, Any]:
    """Return the keyword arguments in a setup.py that are literals, or names of literals."""
    try:
        module = ast.parse(setup_py)
    except (SyntaxError, ValueError, RecursionError):
        return {}
    assigned = {ast.unparse(node.targets[0]): node.value for node in module.body if isinstance(node, ast.Assign)}
    arguments = {}
    for call in ast.walk(module):
        if not (isinstance(call, ast.Call) and ast.unparse(call.func).endswith("setup")):
            continue
        for keyword in call.keywords:
            value = assigned.get(ast.unparse(keyword.value), keyword.value)
            try:
                arguments[str(keyword.arg)] = ast.literal_eval(value)
            except (ValueError, TypeError):
                continue  # Only running the file would tell.
    return arguments


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
