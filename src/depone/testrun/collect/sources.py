"""One tree with the checkout's ignored files around it, as `languages.building.Sources` describes."""

import os
import posixpath
import re
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import islice

from depone.guard.paths import inside
from depone.languages import outputs
from depone.languages.imports import folders_above
from depone.languages.registry import language_of
from depone.languages.roles import PROGRAM_SUFFIXES, TEST_SIDE, in_test_folder, role_of
from depone.scans.collect.imports import TreeOnDisk
from depone.system.git.repository import Repository
from depone.testrun.collect import ignored

_SAMPLES = re.compile(r"(^|/)(examples?|samples?|demos?|docs?|website|templates?|benchmarks?|bench|playground)/")
_TOOLS = re.compile(
    r"^(scripts?|tools?|hack|ci)/|(^|/)(\.[^/]+|setup\.py|noxfile\.py|(gulp|Grunt)file\.\w+|build\.[cm]?[jt]s"
    r"|[^/]*\.config\.[cm]?[jt]s|[^/]*\.d\.ts)$|(^|/)\.[^/]+/"
)
_PROGRAM_FILES = [f"*{suffix}" for suffix in (*PROGRAM_SUFFIXES, ".pyx", ".cc", ".hpp")]
_MOST_FILES_OF_A_FOLDER = 200
_MOST_FILES_READ = 100


class TreeSources(TreeOnDisk):
    def __init__(self, repo: Repository, tree: str, lendable: Sequence[str]) -> None:
        super().__init__(repo, tree)
        self._lendable = lendable
        self._cached_matches = cache(lambda pattern, paths: repo.matching(tree, pattern, paths))
        self._cached_users = cache(self._find_users)
        self._cached_files = cache(self._list_files)

    @cached_property
    def ignored(self) -> Sequence[str]:
        return [path for path in self._lendable if not outputs.is_installed(path) and path not in self.paths]

    def ignored_files(self, path: str) -> Sequence[str]:
        return self._cached_files(path)

    def _list_files(self, path: str) -> list[str]:
        root = self._repo.root
        if not (root / path).is_dir():
            return [path]
        files = ignored.files_below(root / path)
        below = [file.relative_to(root).as_posix() for file in islice(files, _MOST_FILES_OF_A_FOLDER)]
        return [file for file in below if not outputs.is_installed(file)]

    @cached_property
    def _folders(self) -> set[str]:
        return {folder for parent in self._by_folder for folder in (parent, *folders_above(parent))}

    def holds(self, path: str) -> bool:
        return path in self.paths or path in self._folders

    def named(self, *names: str) -> list[str]:
        found = [path for path in self.paths if posixpath.basename(path) in names]
        return sorted(path for path in found if not (outputs.is_installed(path) or in_test_folder(path)))

    def matching(self, pattern: str, paths: Sequence[str]) -> list[str]:
        return self._cached_matches(pattern, tuple(paths))

    def may_be_tested(self, path: str) -> bool:
        if role_of(path) in TEST_SIDE and not _SAMPLES.search(path):
            return role_of(path) != "settings" or ".config." not in path
        return not (_SAMPLES.search(path) or _TOOLS.search(path) or outputs.is_installed(path))

    def users_of(self, path: str) -> Sequence[str]:
        return self._cached_users(path)

    def _find_users(self, path: str) -> list[str]:
        if path.endswith((".o", ".obj", ".map")):
            return []
        if path.endswith(".go"):
            # Go compiles every file of a folder, whether or not another names it.
            siblings = [file for file in self.files_in(posixpath.dirname(path)) if file.endswith(".go")]
            if siblings:
                return siblings
        mentioning = self.matching(_pattern_for_mentions(path), _PROGRAM_FILES)
        # The tests come first, since only so many files are read.
        candidates = sorted(filter(self.may_be_tested, mentioning), key=lambda file: role_of(file) not in TEST_SIDE)
        return [file for file in candidates[:_MOST_FILES_READ] if self._uses(file, path)]

    def _uses(self, file: str, path: str) -> bool:
        """Return whether a file imports a path, or has its name in a string."""
        text = self.text(file)
        name = re.escape(posixpath.basename(path))
        language = language_of(file)
        importer = language.importer() if language else None
        if importer is None:
            return outputs.is_code(path) or re.search(rf"""["'/]{name}["'/]""", text) is not None

        imports = importer.imports(file, text)
        for imported in imports:
            for candidates in importer.files_wanted(imported, file, self):
                if self.paths.isdisjoint(candidates) and any(_is_in(candidate, path) for candidate in candidates):
                    return True

        # What is left may be opened, or imported by a name that is put together.
        for imported in imports:
            text = re.sub(rf"""["']{re.escape(imported.module)}["']""", "", text)
        if "." in posixpath.basename(path):
            return re.search(rf"""["'`/]{name}["'`]""", text) is not None
        # A bare word such as "build" is too common to count, unless it is part of a path.
        as_a_path = rf"""["'`](\.{{0,2}}/)*([\w./-]*/)?{name}/|[./]/{name}["'`]|(join|resolve|Join)\(.*["']{name}["']"""
        return role_of(file) in TEST_SIDE and re.search(rf"""{as_a_path}|/ ["']{name}["']""", text) is not None


def _pattern_for_mentions(path: str) -> str:
    """Return an extended regular expression for the lines that could name a path."""
    folder, name = posixpath.split(path)
    words = [name.partition(".")[0] or name]
    if words[0] in ("index", "__init__") or name.endswith(".go"):
        words.append(posixpath.basename(folder) or words[0])
    alternatives = "|".join(re.sub(r"[^\w-]", ".", word) for word in words)
    return rf"(^|[^[:alnum:]_])({alternatives})([^[:alnum:]_]|$)"


def _is_in(candidate: str, path: str) -> bool:
    """Return whether an import's candidate is a path, lies in it, or is the module that it is the compiled form of."""
    if inside(os.path.normpath(candidate), path):
        return True
    folder, name = posixpath.split(path)
    return outputs.is_compiled(path) and candidate == posixpath.join(folder, f"{name.partition('.')[0]}.py")
