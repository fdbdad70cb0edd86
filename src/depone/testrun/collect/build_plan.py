"""Which ignored files are build output, and which builds make them again for one tree."""

import posixpath
from collections.abc import Collection, Sequence
from functools import cached_property

from depone.guard.paths import inside
from depone.languages import generators, outputs
from depone.languages.building import Build, Demand, Sources
from depone.languages.javascript import building as javascript
from depone.languages.python import building as python
from depone.languages.suites import SUFFIXES

_MOST_PATHS_SEARCHED = 40
_MOST_SEARCHED_IN_A_FOLDER = 5


class BuildPlan:
    """`builds` lists all that a tree can build. Generators come first, since compilers read what they write.

    `forgotten` is the ignored data that the change starts to use. A copy does without it, as a fresh clone would.
    """

    def __init__(self, sources: Sources, forgotten: Sequence[str]) -> None:
        self.sources = sources
        self.forgotten = forgotten
        self.builds = [
            *javascript.package_generators(sources),
            *python.native_builds(sources),
            *javascript.package_builds(sources),
        ]
        for find in (generators.go_generators, generators.make_generators, javascript.script_generators):
            self.builds = [*find(sources, self._unclaimed_files()), *self.builds]

    def _unclaimed_files(self) -> list[str]:
        files = [file for path in self.sources.ignored for file in self.sources.ignored_files(path)]
        return [file for file in files if not self.makes(file)]

    def makes(self, path: str) -> bool:
        """Return whether one of the builds writes a file or a folder."""
        return any(inside(path, output) for build in self.builds for output in build.outputs)

    @cached_property
    def withheld(self) -> frozenset[str]:
        """The ignored files and folders that no copy of this tree borrows."""
        made = [output for build in self.builds for output in build.outputs]
        return frozenset([*made, *self.unmade_outputs, *self.forgotten])

    @cached_property
    def unmade_outputs(self) -> list[str]:
        """Build output for which no build was found."""
        found = []
        for path in self.sources.ignored:
            files = self._unclaimed_in(path)
            if files == [path]:
                is_output = outputs.is_compiled(path)
            else:
                is_output = outputs.is_output_folder(path) and any(map(outputs.is_code, files))
            # CMake's build folder may have any name, and holds the paths of the user's own checkout.
            if is_output or f"{path}/CMakeCache.txt" in files:
                found.append(path)
        return found

    @cached_property
    def borrowed_code(self) -> list[str]:
        """The other ignored programs, which every copy borrows. A whole ignored folder counts as one."""
        found = []
        for path in self.sources.ignored:
            if path in self.unmade_outputs or any(part.startswith(".") for part in path.split("/")):
                continue
            if self.makes(path):
                continue
            if self._code_in(path):
                found.append(path)
        return found

    def _code_in(self, path: str) -> list[str]:
        return [
            file for file in self._unclaimed_in(path) if self.sources.is_program(file) and not outputs.is_local(file)
        ]

    def _unclaimed_in(self, path: str) -> list[str]:
        return [file for file in self.sources.ignored_files(path) if not self.makes(file)]

    def needed(self, demand: Demand, missed: Collection[tuple[str, str]]) -> list[Build]:
        """Return the builds to run, in order. `missed` are the ids of those that an earlier run has lacked."""
        chosen: list[Build] = []
        for build in reversed(self.builds):
            if build.id in missed or build.is_needed(demand, chosen):
                chosen = [*build.prerequisites(), build, *chosen]
        first_of_each: dict[tuple[str, str], Build] = {}
        for build in chosen:
            first_of_each.setdefault(build.id, build)
        return list(first_of_each.values())

    def used(self, paths: Sequence[str], demand: Demand) -> list[str]:
        """Return those of some ignored paths that the suite's code imports or names."""
        suffixes = SUFFIXES.get(demand.suite.language, ("",))
        # Files beside the tree's own are likelier to be loaded than a folder of somebody's notes.
        likeliest = sorted(paths, key=lambda path: not posixpath.dirname(path))[:_MOST_PATHS_SEARCHED]
        found = []
        for path in likeliest:
            if any(demand.covers(user) and user.endswith(suffixes) for user in self._users_of_code(path)):
                found.append(path)
        return sorted(found)

    def _users_of_code(self, path: str) -> list[str]:
        """Return the files that load an ignored path's code. To read the data beside that code is no such use."""
        code = self._code_in(path)
        users: list[str] = []
        if code != [path] and not any(inside(output, path) for output in self.withheld):
            users += self.sources.importers_of(path)
        for file in code[:_MOST_SEARCHED_IN_A_FOLDER]:
            users += self.sources.users_of(file)
        return users
