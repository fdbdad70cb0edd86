"""The test settings in CMakeLists.txt: the tests that it lists, and the programs that it builds for them."""

import re
from collections.abc import Iterator, Sequence

from depone.languages.cpp import cmake
from depone.languages.cpp.cmake import Command
from depone.languages.formats import MixedFormat
from depone.languages.nested import NestedFormat, Piece
from depone.languages.roles import role_of

_BLOCKS = ("if", "foreach", "while", "function", "macro", "block")
# The word on its own or as a part of a name, and not as in "latest".
_NAMES_TESTS = re.compile(r"(?<![a-zA-Z])(?i:(unit|c|g|google|doc)?test|catch|gmock)|[a-z]Test")
# The first argument of these is a name or a text of the project's own, whatever words it has.
_NEVER_ABOUT_TESTS = ("project", "message")


def _read(text: str) -> Sequence[Piece]:
    commands = cmake.commands(text)
    return _pieces(iter(commands), _test_programs(commands), "")


def _test_programs(commands: Sequence[Command]) -> set[str]:
    """Return the targets that are built from a test file."""
    programs = set()
    for command in commands:
        if command.name == "add_executable" and any(role_of(source) == "test" for source in command.values[1:]):
            programs.add(command.values[0])
    return programs


def _pieces(commands: Iterator[Command], programs: set[str], end: str) -> tuple[Piece, ...]:
    """Return the pieces up to the command named `end`, or to the end of the script."""
    pieces: list[Piece] = []
    for command in commands:
        if command.name == end:
            return tuple(pieces)
        is_test = _is_test_setting(command, programs)
        if command.name in _BLOCKS:
            closing = f"end{command.name}"
            pieces.append(Piece(str(command), is_test, _pieces(commands, programs, closing), f"{closing}()"))
        else:
            pieces.append(Piece(str(command), is_test))
    if end:
        raise ValueError(f"{end} is missing.")
    return tuple(pieces)


def _is_test_setting(command: Command, programs: set[str]) -> bool:
    if _NAMES_TESTS.search(command.name):
        return True
    if command.name in _NEVER_ABOUT_TESTS:
        return False
    if command.name in ("if", "foreach"):
        subjects = command.values
    elif command.name in ("list", "file", "set_property"):
        # The first argument is only a verb, or the kind of the second.
        subjects = command.values[:2]
    else:
        subjects = command.values[:1]
    return any(subject in programs or _NAMES_TESTS.search(subject) for subject in subjects)


FORMATS: dict[str, MixedFormat] = {"CMakeLists.txt": NestedFormat(_read)}
