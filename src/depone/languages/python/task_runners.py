"""Reads the test steps that a project gives to tox, Hatch or nox, as one line for a shell.

These tools would make new environments and install into them. Their steps are therefore run in the project's own.
"""

import configparser
import re
import shlex
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

from depone.languages.formats import toml_or_nothing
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
_CONDITION = re.compile(r"[\w!{},.-]+\s*:\s")
_UNKNOWN_PLACE = re.compile(r"(?<!\$)\{")
_HATCH_SCRIPTS = ("test", "tests", "unit-tests", "unit", "run")
_MOST_SCRIPT_DEPTH = 5


def test_steps(package: Package) -> tuple[str, str] | None:
    """Return the name of the package's task runner and its test steps, if it has any that can be read."""
    pyproject = toml_or_nothing(package.text("pyproject.toml")).get("tool", {})
    hatch = toml_or_nothing(package.text("hatch.toml")) or pyproject.get("hatch", {})
    tox = toml_or_nothing(package.text("tox.toml")) or pyproject.get("tox", {})
    readers: Sequence[tuple[str, Callable[[], list[str]]]] = (
        ("tox", lambda: _of_tox_ini(package.text("tox.ini") or tox.get("legacy_tox_ini", ""))),
        ("tox", lambda: _of_tox_toml(tox.get("env_run_base", {}))),
        ("hatch", lambda: _of_hatch(hatch.get("envs", {}))),
        ("nox", lambda: _of_nox(package.text("noxfile.py"))),
    )
    for name, read in readers:
        try:
            lines = read()
        except (ValueError, TypeError, AttributeError, configparser.Error):
            # The tool itself would reject such settings.
            continue
        line = " && ".join(lines)
        if line and not _UNKNOWN_PLACE.search(line):
            return name, line
    return None


def _filled(line: str) -> str:
    """Return a line of tox or Hatch with the places that Depone knows filled in."""
    for name, value in _TOX_PLACES.items():
        line = line.replace(f"{{{name}}}", value)
    line = re.sub(r"\{env_?bin_?dir\}/", "", line)
    line = re.sub(r"\{env:(\w+)(?::([^{}]*))?\}", r"${\1:-\2}", line)
    return _POSARGS.sub(lambda place: place[1] or "", line).strip()


def _of_tox_ini(text: str) -> list[str]:
    settings = configparser.ConfigParser(interpolation=None, strict=False)
    settings.read_string(text)
    if not settings.has_option("testenv", "commands"):
        return []

    def lines_of(*keys: str) -> list[str]:
        joined = "\n".join(settings.get("testenv", key, fallback="") for key in keys)
        lines = [line.strip() for line in re.sub(r"\\\n", " ", joined).split("\n")]
        return [_filled(line) for line in lines if line and not _CONDITION.match(line)]

    steps = []
    for assignment in lines_of("setenv", "set_env"):
        name, _, value = assignment.partition("=")
        steps.append(_export(name.strip(), value.strip()))
    for folder in lines_of("changedir", "change_dir"):
        steps.append(f"cd {folder}")
    commands = lines_of("commands_pre", "commands", "commands_post")
    if not commands:
        return []
    for command in commands:
        # tox ignores the status of a command with a dash in front.
        steps.append(f"({command[1:].strip()} || true)" if command.startswith("-") else command)
    return steps


def _export(name: str, value: str) -> str:
    if not name.isidentifier():
        raise ValueError(f"{name} is no variable")
    escaped = re.sub(r'["`\\]', r"\\\g<0>", value)
    return f'export {name}="{escaped}"'


def _of_tox_toml(settings: dict[str, Any]) -> list[str]:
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


def _of_hatch(environments: dict[str, Any]) -> list[str]:
    for environment, script in product(("default", "test", "hatch-test"), _HATCH_SCRIPTS):
        settings = environments.get(environment, {})
        scripts = settings.get("scripts", {})
        # In the default environment, `run` starts the program and not its tests.
        if script in scripts and (environment, script) != ("default", "run"):
            steps = [_export(name, _filled(value)) for name, value in settings.get("env-vars", {}).items()]
            return steps + _hatch_script(script, scripts, 0)
    return []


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


def _of_nox(text: str) -> list[str]:
    """A noxfile is a program, so nox itself runs its session, without making an environment or installing."""
    session = re.search(r"^def (tests?|unit(?:_?tests?)?|pytest)\(", text, re.MULTILINE)
    needs_its_own_environment = re.search(r"\bsession\.(virtualenv|bin)\b", text)
    if session is None or needs_its_own_environment:
        return []
    return [f"nox --no-venv --no-install --session {session[1]}"]
