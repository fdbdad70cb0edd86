"""Formats of files that hold both build settings and test settings, and how each is taken apart."""

import configparser
import io
import json
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

Table = dict[str, Any]
# The keys that lead to a setting, such as ("tool", "pytest").
Keys = tuple[str, ...]

# No test setting lies deeper than `tool.pytest` or `scripts.test`.
_SETTING_DEPTH = 2
_UNREADABLE = (ValueError, RecursionError, configparser.Error)


@dataclass(frozen=True)
class Parts:
    """What a file says about building and about tests. Each is for comparing only, and empty if it says nothing."""

    build: str
    tests: str


class MixedFormat(Protocol):
    """A kind of file that holds both build settings and test settings."""

    def split(self, text: str) -> Parts | None:
        """Return the two parts, or None if the text cannot be read."""

    def blend(self, code: str, tests: str) -> str:
        """Return a file with the build settings of `code` and the test settings of `tests`. Both are readable."""


@dataclass(frozen=True)
class KeyedFormat:
    """A format of nested keys and values, in which every spelling of a setting is the same setting."""

    read: Callable[[str], Table]
    write: Callable[[Table], str]
    is_test_setting: Callable[[Keys, object], bool]

    def split(self, text: str) -> Parts | None:
        try:
            build, tests = self._separate(self.read(text))
            # The order of build settings can matter, as it does in the `exports` of a package.json.
            return Parts(_spelt(build, sort=False), _spelt(tests, sort=True))
        except _UNREADABLE:
            return None

    def blend(self, code: str, tests: str) -> str:
        build_settings, _ = self._separate(self.read(code))
        _, test_settings = self._separate(self.read(tests))
        return self.write(_merged(build_settings, test_settings))

    def _separate(self, table: Table, above: Keys = ()) -> tuple[Table, Table]:
        """Return a table's build settings and its test settings."""
        build: Table = {}
        tests: Table = {}
        for key, value in table.items():
            keys = (*above, key)
            if self.is_test_setting(keys, value):
                tests[key] = value
            elif isinstance(value, dict) and len(keys) < _SETTING_DEPTH:
                inner_build, inner_tests = self._separate(value, keys)
                if inner_tests:
                    tests[key] = inner_tests
                # A table that only holds test settings is no build setting.
                if inner_build or not inner_tests:
                    build[key] = inner_build
            else:
                build[key] = value
        return build, tests


def _spelt(table: Table, *, sort: bool) -> str:
    if not table:
        return ""
    return json.dumps(table, sort_keys=sort, ensure_ascii=False, default=repr)


def _merged(build: Table, tests: Table) -> Table:
    merged = dict(build)
    for key, value in tests.items():
        if isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = _merged(merged[key], value)
        else:
            merged[key] = value
    return merged


def read_toml(text: str) -> Table:
    """Return the tables of a TOML file. Raises ValueError if it is not TOML."""
    text = text.removeprefix("\ufeff")
    try:
        # pytest reads with this parser too, and it is many times faster than tomlkit.
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return _read_newer_toml(text)


def _read_newer_toml(text: str) -> Table:
    """Read TOML 1.1, which a project's own tools may know although the Python that runs Depone does not."""
    import tomlkit

    try:
        return tomlkit.parse(text).unwrap()
    except tomlkit.exceptions.TOMLKitError as error:
        raise ValueError(str(error)) from error


def toml_or_nothing(text: str) -> Table:
    """Return the tables of a TOML file, or none if it cannot be read."""
    try:
        return read_toml(text)
    except _UNREADABLE:
        return {}


def write_toml(table: Table) -> str:
    import tomlkit

    return tomlkit.dumps(table)


def read_ini(text: str) -> Table:
    """Return the sections of an INI file. Raises configparser.Error if it is not one."""
    parser = _ini_parser()
    # pytest ends a line wherever `splitlines` does, which is at more characters than a file object knows.
    parser.read_file(text.removeprefix("\ufeff").splitlines())
    return {section: dict(parser[section]) for section in parser.sections()}


def ini_or_nothing(text: str) -> Table:
    """Return the sections of an INI file, or none if it cannot be read."""
    try:
        return read_ini(text)
    except _UNREADABLE:
        return {}


def write_ini(sections: Table) -> str:
    parser = _ini_parser()
    parser.read_dict(sections)
    written = io.StringIO()
    parser.write(written)
    return written.getvalue()


class _CaseKeepingParser(configparser.RawConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr


def _ini_parser() -> configparser.RawConfigParser:
    # No header can hold a line break, so [DEFAULT] stays a section like any other, as it is for pytest.
    return _CaseKeepingParser(strict=False, default_section="\n")


def value_at(table: object, dotted: str) -> Any:
    """Return the value under keys such as `tool.poe.tasks`, or None if there is none."""
    for key in dotted.split("."):
        if not isinstance(table, dict):
            return None
        table = table.get(key)
    return table
