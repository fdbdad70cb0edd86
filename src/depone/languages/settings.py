"""Files that hold both build settings and the test runner's, and how to take the two apart."""

import json
import posixpath
import re
from typing import Any

from depone.core.change import ChangedFile
from depone.languages import makefile
from depone.languages.makefile import Makefile

_TEST_SECTION = re.compile(r"\[+\s*(tool[.:]\s*)?[\"']?(pytest|coverage|tox|testenv|test)\b")
_HEADER = re.compile(r"^(?=[ \t]*\[+[\w.:\"' -]+\]+[ \t]*(?:#.*)?$)", re.M)
_PACKAGE_KEYS = ("jest", "vitest", "mocha", "ava", "c8", "nyc")
_VITE = re.compile(r"vite\.config\.[cm]?[jt]s")


def is_mixed(path: str) -> bool:
    name = posixpath.basename(path)
    return name in ("pyproject.toml", "setup.cfg", "Cargo.toml", "package.json", *makefile.NAMES) or bool(
        _VITE.fullmatch(name)
    )


def test_part(path: str, text: str | None) -> str:
    """What a mixed file says about tests, in a form that ignores comments and layout."""
    lines = _split(path, text or "")[1].split("\n")
    return "\n".join(line.strip() for line in lines if line.strip() and not line.lstrip().startswith("#"))


def only_tests_differ(path: str, old: str | None, new: str | None) -> bool:
    return _split(path, old or "")[0].split() == _split(path, new or "")[0].split()


def touches_settings(file: ChangedFile) -> bool:
    if is_mixed(file.path) and file.role != "support":
        return file.unread is not None or test_part(file.path, file.old) != test_part(file.path, file.new)
    return "settings" in file.roles


def blend(path: str, code: str, tests: str) -> str:
    """The file with one version's build settings and another's test settings."""
    own, theirs = _split(path, code)[0], _split(path, tests)[1]
    if posixpath.basename(path) != "package.json":
        return f"{own}\n{theirs}\n"
    package, wanted = read_package(own), read_package(theirs)
    return json.dumps(package | wanted | {"scripts": scripts_of(package) | scripts_of(wanted)}, indent=2)


def read_package(text: str) -> dict[str, Any]:
    try:
        package = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return package if isinstance(package, dict) else {}


def scripts_of(package: dict[str, Any]) -> dict[str, str]:
    scripts = package.get("scripts")
    return {key: value for key, value in scripts.items() if isinstance(value, str)} if isinstance(scripts, dict) else {}


def _split(path: str, text: str) -> tuple[str, str]:
    """The part about building and the part about tests."""
    name = posixpath.basename(path)
    if name == "package.json":
        return _split_package(text)
    if _VITE.fullmatch(name):  # A program cannot be taken apart, so one that configures tests goes with them.
        return ("", text) if re.search(r"\btest\s*:", text) else (text, "")
    if name in makefile.NAMES:
        parsed = Makefile(text)
        names = parsed.test_names()
        pieces = [(block.text + "\n", bool(names.intersection(block.names))) for block in parsed.blocks]
    else:
        pieces = [(part, bool(_TEST_SECTION.match(part.lstrip()))) for part in _HEADER.split(text)]
    return "".join(part for part, tests in pieces if not tests), "".join(part for part, tests in pieces if tests)


def _split_package(text: str) -> tuple[str, str]:
    package = read_package(text)
    scripts = scripts_of(package)
    tests = {key: package.pop(key) for key in _PACKAGE_KEYS if key in package}
    about = {key: value for key, value in scripts.items() if re.search(r"(?<!la)test|jest", f"{key} {value}")}
    if about:
        tests["scripts"] = about
    package["scripts"] = {key: value for key, value in scripts.items() if key not in about}
    return json.dumps(package), json.dumps(tests, indent=0, sort_keys=True, ensure_ascii=False) if tests else ""
