"""Gives a test that the JVM reports by its class the file and the name that it has in the source."""

import re
from collections import defaultdict
from pathlib import Path

from depone.core.runs import Key
from depone.languages.java.traits import JVM_SUFFIXES
from depone.languages.job import Job, printable, read_report
from depone.languages.observing_runner import files_below

_PACKAGE = re.compile(r"^\s*package\s+([\w.`]+)", re.M)
# A method, the types of its parameters, and then the number or title of one row of its table.
_METHOD = re.compile(r"(?P<method>[^\[]*?)((?<! )[({][\w.$,\[\] ]*[)}])? ?(?P<row>\[.*)?", re.S)
# Runners give these names to what happens to a class as a whole.
_WHOLE_CLASS = ("", "initializationError", "classMethod", "executionError")


class Sources:
    """The source files of one module. `module` is its folder in the job's copy."""

    def __init__(self, job: Job, module: Path) -> None:
        self._job = job
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        self._files: dict[str, str | None] = {}
        for path in files_below(module):
            if path.suffix in JVM_SUFFIXES:
                self._by_stem[path.stem].append(path)

    def key(self, class_name: str, reported: str) -> Key:
        """Return a test's file and name. The name is empty for a result of the whole class."""
        file = self.file_of(class_name) or printable(class_name) or "(report)"
        if reported in (*_WHOLE_CLASS, class_name):
            return file, ""

        parts = _METHOD.fullmatch(reported)
        assert parts
        classes = class_name.rpartition(".")[2].split("$")
        return file, printable("::".join([*classes, parts["method"]]) + (parts["row"] or ""))

    def file_of(self, class_name: str) -> str | None:
        """Return the file that declares a class, or the class around it."""
        outermost = class_name.partition("$")[0]
        if outermost not in self._files:
            self._files[outermost] = self._search(outermost)
        return self._files[outermost]

    def _search(self, class_name: str) -> str | None:
        package, _, name = class_name.rpartition(".")
        for path in self._by_stem.get(name, ()):
            if _package_of(read_report(path)) == package:
                return self._job.relative(str(path))

        # A class that is not public, or is in Kotlin, may lie in a file of any name.
        declaration = re.compile(rf"\b(class|object)\s+`?{re.escape(name)}\b")
        for paths in self._by_stem.values():
            for path in paths:
                text = read_report(path)
                if declaration.search(text) and _package_of(text) == package:
                    return self._job.relative(str(path))
        return None


def _package_of(text: str) -> str:
    declared = _PACKAGE.search(text.removeprefix("\ufeff"))
    if declared is None:
        return ""
    return declared[1].replace("`", "")
