"""Reads how strict a file makes the project's checkers: in settings, in command lines, and in comments."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from depone.core import limits
from depone.languages import formats
from depone.languages.checkers import Checker, Level, Setting, required_paths
from depone.languages.javascript import literals
from depone.languages.javascript.package import read_package, scripts_of
from depone.languages.makefile import NAMES as MAKEFILES
from depone.languages.makefile import Makefile
from depone.languages.python.checkers import commands_in_noxfile
from depone.languages.registry import all_languages, language_of
from depone.languages.roles import SCRIPT_SUFFIXES, is_workflow
from depone.policy import jsonc, yamltree

# The name of the level that says that a command runs a checker, and heeds its result.
RUNS = "runs"

_HOLDS_COMMANDS = re.compile(
    r"package\.json|pyproject\.toml|setup\.cfg|tox\.ini|\.?pytest\.(ini|toml)|noxfile\.py|[jJ]ustfile|.*\.sh"
    r"|\.(pre-commit-config|gitlab-ci)\.ya?ml"
)
_COMMAND_KEYS = ("run", "script", "entry", "commands", "scripts", "tasks", "cmd")
_IGNORES_FAILURE = re.compile(r"\|\|\s*(true|:|exit 0|echo)|;\s*(true|exit 0)\s*$|^\s*@?-\s*\w")
_LAUNCHERS = re.compile(r"[@-]|\w+=.*|-.*|python[\d.]*|npx|uvx?|run|poetry|pipx|pnpm|yarn|exec|bunx?|cross-env|\$.*")
_UNREADABLE = (ValueError, RecursionError, yamltree.YamlError)


@cache
def all_checkers() -> list[Checker]:
    """Return the checkers of every language."""
    return [checker for language in all_languages() for checker in language.checkers()]


def may_set_levels(path: str) -> bool:
    """Return whether a file can hold a checker's settings or command line."""
    return _holds_commands(path) or any(checker.file_rank(path) is not None for checker in all_checkers())


def tables_in(path: str, text: str) -> dict[str, Any]:
    """Return the settings that a file has for each checker, by the checker's name."""
    checkers = [checker for checker in all_checkers() if checker.file_rank(path) is not None]
    if not checkers:
        return {}
    data = _parsed(path, text)
    tables = {checker.name: checker.table_in(path, data) for checker in checkers}
    return {name: table for name, table in tables.items() if table is not None}


def levels_in_comments(path: str, text: str) -> list[Level]:
    """Return the levels that a code file's comments set for the whole of it."""
    language = language_of(path)
    if language is None:
        return []
    return language.levels_in_comments(path, text)


def levels_in_commands(path: str, text: str) -> list[Level]:
    """Return the levels of the command lines in a file."""
    if not _holds_commands(path):
        return []
    levels = []
    for line in _command_lines(path, text):
        is_heeded = not _IGNORES_FAILURE.search(line)
        for command in re.split(r"&&|\|\||[;|]", line):
            levels += _levels_of_command(command, is_heeded)
    return levels


def _holds_commands(path: str) -> bool:
    name = posixpath.basename(path)
    return is_workflow(path) or name in MAKEFILES or bool(_HOLDS_COMMANDS.fullmatch(name))


def _levels_of_command(command: str, is_heeded: bool) -> list[Level]:
    try:
        words = shlex.split(command.strip().lstrip("@-"), comments=True)
    except ValueError:
        return []
    while words and _LAUNCHERS.fullmatch(words[0]) and "/" not in words[0]:
        words.pop(0)
    if not words:
        return []
    words[0] = posixpath.basename(words[0])

    for checker in all_checkers():
        for program in map(str.split, checker.programs):
            if words[: len(program)] == program and words[1:2] != ["format"]:
                return _levels_of_call(checker, words[len(program) :], is_heeded)
    return []


def _levels_of_call(checker: Checker, arguments: list[str], is_heeded: bool) -> list[Level]:
    levels, others = checker.read_flags(arguments)
    if checker.runs_tests:
        return levels
    if is_heeded:
        levels.append(Level(checker=checker.name, name=RUNS, strictness=1, default=0, shown="a command that runs it"))
    paths = [word for word in others if re.fullmatch(r"[\w./*-]+", word)]
    levels += required_paths(Setting(checker.name, "the path", "include", paths or ["."]))
    # Without the command no path is checked, and that is said once, by the level above.
    return [replace(level, implied_by=level.implied_by or RUNS) if level.is_path else level for level in levels]


def _command_lines(path: str, text: str) -> Iterator[str]:
    name = posixpath.basename(path)
    if name in MAKEFILES:
        makefile = Makefile(text)
        commands = [makefile.expand(line) for line in text.replace("\\\n", " ").split("\n") if line.startswith("\t")]
    elif name == "package.json":
        commands = list(scripts_of(read_package(text)).values())
    elif name == "noxfile.py":
        commands = commands_in_noxfile(text)
    elif name.endswith((".sh", "ustfile")):
        commands = [text]
    else:
        commands = list(_commands_in(_parsed(path, text), is_command=False))
    for command in commands:
        yield from command.replace("\\\n", " ").split("\n")


def _commands_in(value: Any, *, is_command: bool) -> Iterator[str]:
    """Yield the commands at any depth of parsed settings: workflow steps, hooks, tasks and pytest's options."""
    if isinstance(value, str) and is_command:
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _commands_in(item, is_command=is_command)
    elif isinstance(value, dict):
        yield from _commands_in_table(value, is_command=is_command)


def _commands_in_table(table: dict[str, Any], *, is_command: bool) -> Iterator[str]:
    if table.get("if") is False or table.get("stages") == ["manual"]:
        return
    commands = []
    for key, value in table.items():
        if key == "addopts":
            commands.append(f"pytest {_joined(value)}")
        elif key == "hooks" and isinstance(value, list):
            commands += [_command_of_hook(hook) for hook in value if isinstance(hook, dict)]
        else:
            commands += _commands_in(value, is_command=is_command or key in _COMMAND_KEYS)
    for command in commands:
        if table.get("continue-on-error") is True or table.get("allow_failure") is True:
            command = command.replace("\n", " || true\n") + " || true"
        yield command


def _command_of_hook(hook: dict[str, Any]) -> str:
    """Return the command of one of pre-commit's hooks, whose id is usually its program."""
    if hook.get("stages") == ["manual"]:
        return ""
    command = f"{hook.get('entry', hook.get('id', ''))} {_joined(hook.get('args', []))}"
    if "exclude" in hook:
        command += f" --exclude={shlex.quote(str(hook['exclude']))}"
    return command


def _joined(arguments: Any) -> str:
    if isinstance(arguments, list):
        return shlex.join(map(str, arguments))
    return str(arguments).replace("\n", " ")


def _parsed(path: str, text: str) -> Any:
    """Return a settings file as plain data, or None if it cannot be read."""
    name = posixpath.basename(path)
    try:
        if name.endswith((".toml", ".conf")):
            return formats.toml_or_nothing(text)
        if name.endswith(SCRIPT_SUFFIXES):
            return literals.values_in(path, text)
        if name.endswith("ignore"):
            return {"ignore": [line for line in text.split("\n") if line.strip() and not line.startswith("#")]}
        if name.endswith((".json", ".jsonc")) or text.lstrip().startswith("{"):
            return jsonc.parse(text)
        if name.endswith((".yml", ".yaml", ".eslintrc", ".taprc")):
            bounds = {"depth": limits.WORKFLOW_DEPTH, "values": limits.WORKFLOW_VALUES}
            return yamltree.parse(text, aliases=limits.WORKFLOW_ALIASES, floats=True, **bounds).data
    except _UNREADABLE:
        return None
    return _nested(formats.ini_or_nothing(text))


def _nested(sections: dict[str, Any]) -> dict[str, Any]:
    """Return INI sections in the shape that the same settings have in TOML."""
    tables: dict[str, Any] = {}
    for section, values in sections.items():
        tool, _, inner = section.replace(":", ".").partition(".")
        if section.startswith("mypy-"):
            override = {"module": section.removeprefix("mypy-"), **values}
            tables.setdefault("mypy", {}).setdefault("overrides", []).append(override)
        elif inner:
            tables.setdefault(tool, {})[inner] = values
        else:
            tables.setdefault(tool, {}).update(values)
    return tables
