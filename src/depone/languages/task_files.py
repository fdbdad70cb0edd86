"""Reads the `test` task of a justfile or a Taskfile.

A task whose steps can be read is run as those steps, so that `just` or `task` need not be installed. Any other is left
to its tool.
"""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from depone.languages.makefile import TestTarget

JUSTFILES = ("justfile", "Justfile", ".justfile")
TASKFILES = ("Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml")
NAMES = (*JUSTFILES, *TASKFILES)

_TEST_TASKS = ("test", "tests")
_QUOTED = r"""(?:"[^"\\]*"|'[^']*')"""
_VARIABLE = re.compile(rf"(export\s+)?([\w-]+)\s*:=\s*({_QUOTED})\s*(#.*)?")
_PARAMETER = re.compile(rf"[*+$]*([\w-]+)(?:=({_QUOTED}))?")
_RECIPE = re.compile(rf"""@?(?P<name>[\w-]+)(?P<parameters>(?:[^:"']|{_QUOTED})*):(?!=)(?P<needs>[^#]*)(#.*)?""")
# These change how a recipe runs, in ways that only `just` itself knows.
_BEYOND_PLAIN_RECIPES = re.compile(
    r"^(set (?!windows-|quiet|positional-arguments)|import\b|export [\w-]+ *:= *[^\"' ]"
    r"|\[.*\b(script|working-directory|linux|unix|macos|windows|env)\b)",
    re.MULTILINE,
)
_TEMPLATE = re.compile(r"\{\{\s*\.?([\w-]+)\s*\}\}")
_PLAIN_TASK_KEYS = {"cmds", "cmd", "deps", "desc", "summary", "aliases", "silent", "sources", "generates", "internal"}
_MOST_TASKS = 200


@dataclass
class _Task:
    """`steps` are shell lines. One that is the tool's name and a task's, such as `just lint`, runs that task."""

    steps: list[str] = field(default_factory=list)
    values: dict[str, str] = field(default_factory=dict)
    is_readable: bool = True


def test_target(name: str, text: str) -> TestTarget | None:
    """Return the task that runs the tests, if the file with this name has one."""
    text = text.replace("\r\n", "\n")
    if name in JUSTFILES:
        tool = "just"
        tasks, variables = _read_justfile(text)
    else:
        tool = "task"
        tasks, variables = _read_taskfile(text)
    wanted = next((task for task in _TEST_TASKS if task in tasks), None)
    if wanted is None:
        return None

    seen: set[str] = set()
    lines = _lines_of(tool, wanted, tasks, seen)
    if not all(tasks[task].is_readable for task in seen) or any("{{" in line for line in lines):
        return TestTarget(wanted, f"{tool} {wanted}", tuple(lines), variables, is_plain=False)
    if not lines:
        return None
    exports = [f"export {variable}={shlex.quote(value)}" for variable, value in variables.items()]
    steps = [_in_its_own_shell(tool, line) for line in lines]
    command = " && ".join([*exports, *steps])
    return TestTarget(wanted, command, tuple(lines), variables, is_plain=not variables)


def _lines_of(tool: str, name: str, tasks: Mapping[str, _Task], seen: set[str]) -> list[str]:
    """Return the shell lines of a task and of those that it runs. Their names are added to `seen`."""
    if name in seen or len(seen) > _MOST_TASKS:
        return []
    seen.add(name)
    task = tasks[name]
    lines = []
    for step in task.steps:
        program, _, other = step.partition(" ")
        if program == tool and other in tasks:
            lines += _lines_of(tool, other, tasks, seen)
        else:
            lines.append(_TEMPLATE.sub(lambda place: task.values.get(place[1], place[0]), step).strip())
    return lines


def _in_its_own_shell(tool: str, line: str) -> str:
    """Return a line in a form that can be joined to others, without its `cd`, `||` or comment reaching them."""
    if not re.search(r"[;|&#\n]|\b(cd|export|exit)\b", line):
        return line
    if tool == "task":
        # Task has a shell of its own, which is like Bash and stops at the first failure.
        return f"bash -ec {shlex.quote(line)}"
    return f"sh -c {shlex.quote(line)}"


def _read_justfile(text: str) -> tuple[dict[str, _Task], dict[str, str]]:
    """Return the recipes of a justfile, and the variables that it exports."""
    tasks: dict[str, _Task] = {}
    values: dict[str, str] = {}
    exported = {}
    current = _Task()
    for line in re.sub(r"\\\n\s*", " ", text).split("\n"):
        variable = _VARIABLE.fullmatch(line)
        recipe = _RECIPE.fullmatch(line)
        if line.startswith((" ", "\t")):
            _add_step(current, line.strip())
        elif variable:
            values[variable[2]] = variable[3][1:-1]
            if variable[1]:
                exported[variable[2]] = values[variable[2]]
        elif recipe:
            current = tasks[recipe["name"]] = _task_of_header(recipe)

    is_plain = _BEYOND_PLAIN_RECIPES.search(text) is None
    for task in tasks.values():
        task.values = values | task.values
        task.is_readable = task.is_readable and is_plain
    return tasks, exported


def _task_of_header(recipe: re.Match[str]) -> _Task:
    task = _Task(steps=[f"just {name}" for name in recipe["needs"].split()])
    # `$name` exports a parameter, `(name value)` passes one on, and `&&` puts recipes after the body.
    task.is_readable = "$" not in recipe["parameters"] and re.search(r"[(&]", recipe["needs"]) is None
    for name, default in _PARAMETER.findall(recipe["parameters"]):
        task.values[name] = default[1:-1]
    return task


def _add_step(task: _Task, line: str) -> None:
    if line.startswith("#!"):
        task.is_readable = False
    if not line or line.startswith("#"):
        return
    step = line.lstrip("@-")
    ignores_its_status = "-" in line.removesuffix(step)
    if ignores_its_status:
        step += " || true"
    task.steps.append(step)


def _read_taskfile(text: str) -> tuple[dict[str, _Task], dict[str, str]]:
    """Return the tasks of a Taskfile, and the variables that it gives to them all."""
    try:
        settings = yaml.safe_load(text)
        values = {"CLI_ARGS": ""} | _texts_in(settings.get("vars", {}))
        exported = _texts_in(settings.get("env", {}))
        tasks = {name: _task_of_entry(entry, values) for name, entry in settings["tasks"].items()}
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError, RecursionError):
        # The tool itself would reject such a file.
        return {}, {}
    computes_variables = "dotenv" in settings or len(exported) != len(settings.get("env", {}))
    for task in tasks.values():
        task.is_readable = task.is_readable and not computes_variables
    return tasks, exported


def _texts_in(variables: Mapping[str, Any]) -> dict[str, str]:
    """Return those of some variables that are written out, and that no command or template computes."""
    texts = {}
    for name, value in variables.items():
        if isinstance(value, str | int) and str(name).isidentifier() and "{{" not in str(value):
            texts[name] = str(value)
    return texts


def _task_of_entry(entry: Any, values: dict[str, str]) -> _Task:
    if isinstance(entry, str):
        entry = [entry]
    if isinstance(entry, list):
        entry = {"cmds": entry}
    task = _Task(values=values, is_readable=entry.keys() <= _PLAIN_TASK_KEYS)
    needs = [{"task": need} if isinstance(need, str) else need for need in entry.get("deps", [])]
    for step in [*needs, *entry.get("cmds", []), entry.get("cmd", "")]:
        if isinstance(step, str):
            task.steps.append(step.strip())
        elif step.keys() == {"task"}:
            task.steps.append("task " + step["task"])
        elif step.keys() == {"cmd"}:
            task.steps.append(step["cmd"].strip())
        else:
            task.is_readable = False
    task.steps = [step for step in task.steps if step]
    return task
