"""Reports each test under the file that it is written in, where its runner names another.

A test that was compiled into `dist/` is reported there, and Cargo reports every unit test under its crate's root.
"""

import posixpath
from collections import defaultdict
from functools import cache

from depone.core.runs import Key, Run
from depone.languages.registry import language_of
from depone.languages.roles import SCRIPT_SUFFIXES
from depone.system.git.repository import Repository, shown

_OUTPUT_FOLDERS = frozenset({"dist", "build", "out", "lib", "esm", "cjs", "compiled"})


class Homes:
    """Finds the files of the tests in one repository's trees."""

    def __init__(self, repo: Repository) -> None:
        self._files_of = cache(lambda tree: _Files(repo, tree))
        # The folders of the suites that were seen to run compiled tests, which no path of a source can select.
        self.compiled: set[str] = set()

    def rehomed(self, run: Run, suite_root: str) -> Run:
        """Return a run whose tests, and what was recorded of them, have the paths of their sources."""
        if not any(case.file.endswith((".rs", *SCRIPT_SUFFIXES)) for case in run.cases):
            return run
        files = self._files_of(run.tree)
        cases = tuple(case.model_copy(update={"file": files.home_of(case.key)}) for case in run.cases)
        if {case.file for case in cases} != {case.file for case in run.cases}:
            self.compiled.add(suite_root)
        recording = run.recording
        if recording:
            footprints = []
            for footprint in recording.footprints:
                tests = tuple((files.home_of(key), key[1]) for key in footprint.tests)
                footprints.append(footprint.model_copy(update={"tests": tests}))
            recording = recording.model_copy(update={"footprints": tuple(footprints)})
        return run.model_copy(update={"cases": cases, "recording": recording})


class _Files:
    def __init__(self, repo: Repository, tree: str) -> None:
        self._paths = {shown(entry.path) for entry in repo.entries(tree)}
        self._scripts_by_stem = defaultdict(list)
        for path in sorted(self._paths):
            if path.endswith(SCRIPT_SUFFIXES):
                self._scripts_by_stem[_stem(path)].append(path)

    def home_of(self, key: Key) -> str:
        file, name = key
        if file.endswith(SCRIPT_SUFFIXES) and file not in self._paths:
            return self._source_of(file)
        language = language_of(file)
        if language:
            for candidate in language.module_file(file, name):
                if candidate in self._paths:
                    return candidate
        return file

    def _source_of(self, compiled: str) -> str:
        """Return the one script of the same name that shares the most folders with a compiled one."""
        folders = set(compiled.split("/")[:-1]) - _OUTPUT_FOLDERS
        by_likeness = defaultdict(list)
        for path in self._scripts_by_stem.get(_stem(compiled), ()):
            own_folders = set(path.split("/")[:-1])
            by_likeness[len(folders & own_folders), -len(own_folders - folders)].append(path)
        if not by_likeness:
            return compiled
        likeliest = by_likeness[max(by_likeness)]
        return likeliest[0] if len(likeliest) == 1 else compiled


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]
