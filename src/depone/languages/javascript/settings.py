"""The test settings in package.json and in Vite's configuration."""

import json
import re

from depone.languages import syntax
from depone.languages.formats import KeyedFormat, Keys, MixedFormat, Parts, Table
from depone.languages.javascript.package import parse_package

_TEST_FIELDS = ("jest", "vitest", "mocha", "ava", "c8", "nyc")
_ABOUT_TESTS = re.compile(r"(?<!la)test|jest")
_VITE_CONFIGURATION = re.compile(r"vite\.config\.[cm]?[jt]s")
_NAMES = ("property_identifier", "shorthand_property_identifier", "string_fragment")


def format_of(name: str) -> MixedFormat | None:
    """Return the format of a file with this name, if it can hold both build and test settings."""
    if name == "package.json":
        return KeyedFormat(_read_package, _write_package, _is_test_setting)
    if _VITE_CONFIGURATION.fullmatch(name):
        return _ViteConfiguration()
    return None


def _read_package(text: str) -> Table:
    if not text.strip():
        return {}
    return parse_package(text)


def _write_package(package: Table) -> str:
    return json.dumps(package, indent=2)


def _is_test_setting(keys: Keys, value: object) -> bool:
    if len(keys) == 1:
        return keys[0] in _TEST_FIELDS
    return keys[0] == "scripts" and bool(_ABOUT_TESTS.search(f"{keys[1]} {value}"))


class _ViteConfiguration:
    """A program cannot be taken apart, so one that configures tests goes with them whole."""

    def split(self, text: str) -> Parts:
        lines = [line.strip() for line in text.split("\n") if line.strip()]
        if _configures_tests(text):
            return Parts(build="", tests="\n".join(lines))
        return Parts(build="\n".join(lines), tests="")

    def blend(self, code: str, tests: str) -> str:
        if _configures_tests(tests) or _configures_tests(code):
            return tests
        return code


def _configures_tests(text: str) -> bool:
    """Return whether a program names the property `test`, other than to call a regular expression's method."""
    tree = syntax.parse("vite.config.ts", text)
    assert tree is not None
    for node in syntax.walk(tree.root_node):
        if node.type in _NAMES and syntax.text_of(node) == "test":
            following = node.parent.next_sibling if node.parent else None
            if following is None or following.type != "arguments":
                return True
    return False
