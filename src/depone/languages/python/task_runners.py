"""Reads the test steps that a project gives to tox, Hatch, nox or a table of tasks, as one line for a shell.

Most of these tools would make environments and install into them. Their steps therefore run in the project's own.
"""

import configparser
import contextlib
import re
import shlex
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from depone.languages.formats import toml_or_nothing, value_at
from depone.languages.suites import Package

MANIFESTS = ("tox.ini", "tox.toml", "noxfile.py", "hatch.toml")

_POSARGS = re.compile(r"\{(?:posargs|args)(?::([^{}]*))?\}|\[\]")
_TOX_PLACES = {
    "toxinidir": ".",
    "tox_root": ".",
    "envpython": "python",
    "env_python": "python",
    "envtmpdir": "${TMPDIR:-/tmp}",
    "env_tmp_dir": "${TMPDIR:-/tmp}",
    "toxworkdir": "${TMPDIR:-/tmp}",
    "envname": "py",
    "env_name": "py",
    "/": "/",
    ":": ":",
}
# A line that begins like this holds only in some of tox's environments.
_CONDITION = re.compile(r"([\w!{},.-]+)\s*:\s")
_UNKNOWN_PLACE = re.compile(r"(?<!\$)\{")
_HATCH_SCRIPTS = ("test", "tests", "unit-tests", "unit", "run")
_ALWAYS_THERE = ("export", "cd", "true", "python", "pytest")
_RUNS_A_TASK = re.compile(r"(?:task|poe|pdm run|pdm) ([\w-]+)")
_ONLY_THE_TOOL_KNOWS = {"args", "cwd", "working_dir", "env_file", "envfile", "interpreter", "use_vars", "ignore_fail"}
_MOST_SCRIPT_DEPTH = 5
_MOST_ENVIRONMENTS = 200


@dataclass(frozen=True)
class TestSteps:
    """`line` has a tool's steps for the tests. `environments` are as `Suite.environments` describes them."""

    tool: str
    line: str
    environments: tuple[tuple[str, str], ...] = ()


def test_steps(package: Package) -> TestSteps | None:
    """Return the test steps of the package's task runner, if it has any that can be read."""
    pyproject = toml_or_nothing(package.text("pyproject.toml")).get("tool", {})
    hatch = toml_or_nothing(package.text("hatch.toml")) or pyproject.get("hatch", {})
    tox = toml_or_nothing(package.text("tox.toml")) or pyproject.get("tox", {})
    readers: Sequence[Callable[[], TestSteps]] = (
        lambda: _of_tox_ini(package.text("tox.ini") or tox.get("legacy_tox_ini", "")),
        lambda: _of_tox_toml(tox),
        lambda: _of_hatch(hatch.get("envs", {})),
        lambda: _of_nox(package.text("noxfile.py")),
        lambda: _of_tasks("pdm", value_at(pyproject, "pdm.scripts")),
        lambda: _of_tasks("poe", value_at(pyproject, "poe.tasks")),
        lambda: _of_tasks("taskipy", value_at(pyproject, "taskipy.tasks")),
    )
    for read in readers:
        try:
            found = read()
        except (ValueError, TypeError, AttributeError, configparser.Error):
            # The tool itself would reject such settings.
            continue
        if _is_usable(found.line):
            return replace(found, environments=tuple(one for one in found.environments if _is_usable(one[1])))
    return None


def _is_usable(line: str) -> bool:
    return bool(line) and not _UNKNOWN_PLACE.search(line)


def without_programs(line: str, lacking: Collection[str]) -> str:
    """Return a line without the steps that need some programs. Tests that ran under coverage.py run without it."""
    kept = []
    for step in line.split(" && "):
        if program_of(step) not in lacking:
            kept.append(step)
            continue
        measured = re.search(r"\bcoverage run (?:\S+ )*?(-m .*|\S+\.py\b.*)", step)
        if measured:
            kept.append(f"python {measured[1]}")
    return " && ".join(kept) or "true"


def program_of(step: str) -> str:
    """Return the program that a step starts, or nothing if that is Python itself or a word of the shell's."""
    words = step.split()
    if words[1:3] == ["-m", "coverage"]:
        return "coverage"
    if not words or words[0] in _ALWAYS_THERE or not re.fullmatch(r"[\w.+-]+", words[0]):
        return ""
    return words[0]


def _filled(line: str) -> str:
    """Return a line of tox or Hatch with the places that Depone knows filled in."""
    for name, value in _TOX_PLACES.items():
        line = line.replace(f"{{{name}}}", value)
    line = re.sub(r"\{env_?bin_?dir\}/", "", line)
    line = re.sub(r"\{env:(\w+)(?::([^{}]*))?\}", r"${\1:-\2}", line)
    return _POSARGS.sub(lambda place: place[1] or "", line).strip()


def _of_tox_ini(text: str) -> TestSteps:
    settings = configparser.ConfigParser(interpolation=None, strict=False)
    settings.read_string(text)
    listed = "\n".join(settings.get("tox", key, fallback="") for key in ("envlist", "env_list"))
    environments = [(name, " && ".join(_steps_in_tox_ini(settings, name))) for name in _names_in(listed)]
    return TestSteps("tox", " && ".join(_steps_in_tox_ini(settings, "")), tuple(environments))


def _names_in(listed: str) -> list[str]:
    """Return the names in a list such as `py{311,312}-django5, lint`."""
    waiting = re.findall(r"(?:[^,\s{}]|\{[^{}]*\})+", listed)
    names: list[str] = []
    while waiting and len(names) < _MOST_ENVIRONMENTS:
        name = waiting.pop(0)
        choice = re.search(r"\{([^{}]*)\}", name)
        if choice is None:
            names.append(name)
            continue
        waiting[:0] = [name.replace(choice[0], word.strip(), 1) for word in choice[1].split(",")]
    return names


def _holds_in(condition: str, environment: str) -> bool:
    """Return whether a condition such as `py311-!slow,lint` holds in an environment. In the base, none does."""
    factors = environment.split("-")
    for alternative in _names_in(condition) if environment else ():
        if all((word.lstrip("!") in factors) != word.startswith("!") for word in alternative.split("-")):
            return True
    return False


def _steps_in_tox_ini(settings: configparser.ConfigParser, environment: str) -> list[str]:
    """Return the steps of one environment. The empty name stands for the base of them all."""
    sections = [name for name in settings.sections() if environment in _names_in(name.partition("testenv:")[2])]
    sections.append("testenv")

    def lines_of(*keys: str) -> list[str]:
        texts = []
        for key in keys:
            texts += [settings[name][key] for name in sections if settings.has_option(name, key)][:1]
        lines = []
        for line in re.sub(r"\\\n", " ", "\n".join(texts)).split("\n"):
            condition = _CONDITION.match(line)
            if condition is None:
                lines.append(line)
            elif _holds_in(condition[1], environment):
                lines.append(line[condition.end() :])
        return [_filled(line) for line in lines if line.strip()]

    steps = []
    for assignment in lines_of("setenv", "set_env"):
        name, _, value = assignment.partition("=")
        steps.append(_export(name.strip(), value.strip()))
    for folder in lines_of("changedir", "change_dir"):
        steps.append(f"cd {folder}")
    if not lines_of("commands"):
        return []
    for command in lines_of("commands_pre", "commands", "commands_post"):
        # tox ignores the status of a command with a dash in front.
        steps.append(f"({command[1:].strip()} || true)" if command.startswith("-") else command)
    return steps


def _export(name: str, value: str) -> str:
    if not name.isidentifier():
        raise ValueError(f"{name} is no variable")
    escaped = re.sub(r'["`\\]', r"\\\g<0>", value)
    return f'export {name}="{escaped}"'


def _of_tox_toml(settings: dict[str, Any]) -> TestSteps:
    base = settings.get("env_run_base", {})
    environments = []
    for name in settings.get("env_list", ())[:_MOST_ENVIRONMENTS]:
        # A table in the list has tox make up names, and a table in a setting refers to another.
        with contextlib.suppress(TypeError, AttributeError):
            own = settings.get("env", {}).get(name, {})
            environments.append((name, " && ".join(_steps_in_tox_toml(base | own))))
    return TestSteps("tox", " && ".join(_steps_in_tox_toml(base)), tuple(environments))


def _steps_in_tox_toml(settings: dict[str, Any]) -> list[str]:
    if "commands" not in settings:
        return []
    steps = [_export(name, _filled(value)) for name, value in settings.get("set_env", {}).items()]
    for key in ("commands_pre", "commands", "commands_post"):
        for command in settings.get(key, ()):
            words: list[str] = []
            for word in command:
                # A table stands for the user's own arguments, and may have a default.
                words.extend(word.get("default", ()) if isinstance(word, dict) else [word])
            steps.append(" ".join(_quoted(_filled(word)) for word in words if _filled(word)))
    return steps


def _quoted(word: str) -> str:
    if "${" in word:
        return f'"{word}"'
    return shlex.quote(word)


def _of_hatch(environments: dict[str, Any]) -> TestSteps:
    for environment, script in product(("default", "test", "hatch-test"), _HATCH_SCRIPTS):
        settings = environments.get(environment, {})
        scripts = settings.get("scripts", {})
        # In the default environment, `run` starts the program and not its tests.
        if script in scripts and (environment, script) != ("default", "run"):
            steps = [_export(name, _filled(value)) for name, value in settings.get("env-vars", {}).items()]
            line = " && ".join(steps + _hatch_script(script, scripts, 0))
            # Hatch puts the environment's name before the values of its matrix, unless it is the default one.
            names = "py[0-9]*" if environment == "default" else f"{environment}.*"
            return TestSteps("hatch", line, ((names, line),) if "matrix" in settings else ())
    return TestSteps("hatch", "")


def _hatch_script(name: str, scripts: dict[str, Any], depth: int) -> list[str]:
    """Return the lines of a script. One that begins with the name of another script runs that."""
    written = scripts[name]
    lines = []
    for line in [written] if isinstance(written, str) else written:
        first, _, rest = _filled(line).partition(" ")
        if first in scripts and first != name and depth < _MOST_SCRIPT_DEPTH:
            *earlier, last = _hatch_script(first, scripts, depth + 1)
            lines += [*earlier, f"{last} {rest}".strip()]
        else:
            lines.append(_filled(line))
    return lines


def _of_tasks(tool: str, tasks: Any) -> TestSteps:
    """Read the task `test` of PDM, Poe the Poet or taskipy, which spell their tasks much alike."""
    for name in ("test", "tests"):
        if tasks and name in tasks:
            return TestSteps(tool, " && ".join(_task_with_hooks(name, tasks, 0)))
    return TestSteps(tool, "")


def _task_with_hooks(name: str, tasks: dict[str, Any], depth: int) -> list[str]:
    if depth > _MOST_SCRIPT_DEPTH:
        raise ValueError("tasks run each other without end")
    lines = []
    for one in (f"pre_{name}", name, f"post_{name}"):
        if one in tasks:
            lines += _lines_of_task(tasks[one], tasks, depth)
    return lines


def _lines_of_task(task: Any, tasks: dict[str, Any], depth: int) -> list[str]:
    """Return the lines of a task. Raises ValueError for one that is no command, such as a call of a function."""
    if isinstance(task, str):
        task = {"cmd": task}
    if isinstance(task, list):
        task = {"sequence": task}
    if not task.keys() & {"cmd", "shell", "sequence", "composite", "ref"} or task.keys() & _ONLY_THE_TOOL_KNOWS:
        raise ValueError("only the tool can run this task")

    lines = [_export(name, value) for name, value in task.get("env", {}).items()]
    for part in (*task.get("deps", ()), *task.get("sequence", ()), *task.get("composite", ()), task.get("ref")):
        if isinstance(part, str) and part in tasks:
            lines += _task_with_hooks(part, tasks, depth + 1)
        elif part:
            lines += _lines_of_task(part, tasks, depth + 1)

    command = task.get("cmd") or task.get("shell") or ""
    if isinstance(command, list):
        command = shlex.join(command)
    for step in filter(None, _filled(command).split(" && ")):
        called = _RUNS_A_TASK.fullmatch(step)
        if called and called[1] in tasks:
            lines += _task_with_hooks(called[1], tasks, depth + 1)
        elif "cmd" in task:
            # A long command may be wrapped over several lines.
            lines.append(step.replace("\n", " "))
        else:
            lines.append(step)
    return lines


def _of_nox(text: str) -> TestSteps:
    """A noxfile is a program, so nox itself runs its session, without making an environment or installing."""
    session = re.search(r"^def (tests?|unit(?:_?tests?)?|pytest)\(", text, re.MULTILINE)
    needs_its_own_environment = re.search(r"\bsession\.(virtualenv|bin)\b", text)
    if session is None or needs_its_own_environment:
        return TestSteps("nox", "")
    return TestSteps("nox", f"nox --no-venv --no-install --session {session[1]}")
