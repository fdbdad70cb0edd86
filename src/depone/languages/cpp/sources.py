"""Finds the source file of a test that CTest ran, from what CMake left in the build folder."""

import posixpath
import re
from collections import defaultdict
from pathlib import Path

from depone.languages.cpp import cmake, outline
from depone.languages.cpp.traits import TRAITS
from depone.languages.job import Job, read_report
from depone.languages.observing_runner import files_below
from depone.languages.roles import role_of

_WILL_FAIL = re.compile(r"\bWILL_FAIL (on|true|yes|y|1)\b", re.I)


class Sources:
    """The test files of a job's copy, and the programs that were built from them."""

    def __init__(self, job: Job) -> None:
        self._job = job
        # The names of the tests that CTest lets pass only if their program fails.
        self.must_fail: set[str] = set()
        self._test_files: list[str] = []
        self._objects: dict[str, list[str]] = defaultdict(list)
        self._commands: dict[str, list[str]] = {}
        self._listed_in: dict[str, str] = {}
        self._files_by_test: dict[str, list[str]] = defaultdict(list)
        for path in files_below(job.copy):
            relative = path.relative_to(job.copy).as_posix()
            built = re.search(r"CMakeFiles/([^/]+)\.dir/(.+)\.o(bj)?$", relative)
            if built:
                self._objects[built[1]].append(built[2].replace("__/", ""))
            elif path.name == "CTestTestfile.cmake":
                self._read_list_of_tests(read_report(path))
            elif path.suffix in TRAITS.suffixes and "/_deps/" not in relative and role_of(relative) == "test":
                self._read_test_file(relative, read_report(path))

    def file_of_function(self, name: str, ctest_name: str) -> str | None:
        """Return the file that defines a test, which ran as a part of one of CTest's tests."""
        files = self._files_by_test.get(name, [])
        compiled = self._compiled_for(ctest_name)
        for file in files:
            if file in compiled:
                return file
        return files[0] if files else None

    def file_of_program(self, ctest_name: str) -> str:
        """Return the test file behind one of CTest's tests, or else the file that lists it."""
        compiled = self._compiled_for(ctest_name)
        # A program may be built from the sources of its test library too.
        for file in compiled:
            if posixpath.splitext(posixpath.basename(file))[0] == self._program_of(ctest_name):
                return file
        # One program may hold many tests, which are then often named after their files.
        for file in compiled:
            subject = re.sub(r"^test_|_?tests?$", "", Path(file).stem, flags=re.IGNORECASE)
            if subject and ctest_name.startswith(f"{subject}_"):
                return file
        if compiled:
            return compiled[0]
        for word in self._commands.get(ctest_name, ()):
            script = self._job.relative(word)
            if not script.startswith("../") and role_of(script) == "test" and Path(word).suffix:
                return script
        return self._listed_in.get(ctest_name, posixpath.join(self._job.suite.root, "CMakeLists.txt"))

    def _program_of(self, ctest_name: str) -> str:
        """Return the target that a test starts, perhaps through another program such as Valgrind."""
        for word in self._commands.get(ctest_name, ()):
            if Path(word).name in self._objects:
                return Path(word).name
        return ctest_name

    def _compiled_for(self, ctest_name: str) -> list[str]:
        endings = tuple(f"/{source}" for source in self._objects.get(self._program_of(ctest_name), ()))
        return [file for file in self._test_files if f"/{file}".endswith(endings)]

    def _read_list_of_tests(self, text: str) -> None:
        folder = re.search(r"^# Source directory: (.*)", text, re.M)
        for command in cmake.commands_or_nothing(text):
            if not command.values:
                continue
            name, *words = command.values
            if command.name == "set_tests_properties" and _WILL_FAIL.search(" ".join(words)):
                self.must_fail.add(name)
            if command.name == "add_test":
                self._commands[name] = words
            if command.name == "add_test" and folder:
                self._listed_in[name] = self._job.relative(f"{folder[1]}/CMakeLists.txt")

    def _read_test_file(self, path: str, text: str) -> None:
        self._test_files.append(path)
        for test in outline.outline(text).definitions:
            self._files_by_test[test.name].append(path)
