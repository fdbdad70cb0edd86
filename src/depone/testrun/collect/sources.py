"""One tree with the checkout's ignored files around it, as `languages.building.Sources` describes."""

import os
import posixpath
import re
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

from depone.guard.paths import inside
from depone.languages import outputs
from depone.languages.imports import Import, Importer, folders_above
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
        self._cached_imports = cache(self._read_imports)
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

    def resolved(self, path: str) -> str:
        root = self._repo.root.resolve()
        return Path(os.path.relpath(os.path.realpath(root / path), root)).as_posix()

    def is_program(self, path: str) -> bool:
        if "." in posixpath.basename(path):
            return outputs.is_code(path)
        return os.access(self._repo.root / path, os.X_OK)

    def importers_of(self, path: str) -> Sequence[str]:
        if path.endswith(".go"):
            # Go compiles every file of a folder, whether or not another names it.
            siblings = [file for file in self.files_in(posixpath.dirname(path)) if file.endswith(".go")]
            if siblings:
                return siblings
        return [file for file in self._mentioning(path) if self._imports(file, path)]

    def users_of(self, path: str) -> Sequence[str]:
        return self._cached_users(path)

    def _find_users(self, path: str) -> list[str]:
        naming = [file for file in self._mentioning(path) if self._names(file, path)]
        return list(dict.fromkeys([*self.importers_of(path), *naming]))

    def _mentioning(self, path: str) -> list[str]:
        if path.endswith((".o", ".obj", ".map")):
            return []
        files = filter(self.may_be_tested, self.matching(_pattern_for_mentions(path), _PROGRAM_FILES))
        # The tests come first, since only so many files are read.
        return sorted(files, key=lambda file: role_of(file) not in TEST_SIDE)[:_MOST_FILES_READ]

    def _read_imports(self, file: str) -> list[Import]:
        importer = _importer_of(file)
        if importer is None:
            return []
        return importer.imports(file, self.text(file))

    def _imports(self, file: str, path: str) -> bool:
        importer = _importer_of(file)
        if importer is None:
            # In a language whose imports Depone cannot follow, a mention of a file of its own kind has to do.
            return posixpath.splitext(file)[1] == posixpath.splitext(path)[1]
        for imported in self._cached_imports(file):
            for candidates in importer.files_wanted(imported, file, self):
                if self.paths.isdisjoint(candidates) and any(_is_in(candidate, path) for candidate in candidates):
                    return True
        return False

    def _names(self, file: str, path: str) -> bool:
        """Return whether a file has a path in a string, to open it or to import it in a roundabout way."""
        text = self.text(file)
        for imported in self._cached_imports(file):
            text = re.sub(rf"""["']{re.escape(imported.module)}["']""", "", text)
        folder, name = posixpath.split(path)
        quoted = re.escape(name)
        if "." in name:
            is_near = self.holds(folder) or posixpath.basename(folder) in text
            return is_near and re.search(rf"""["'`/<]{quoted}["'`>]""", text) is not None
        # A bare word such as "build" is too common to count, unless a test makes it part of a path.
        in_a_path = rf"""["'`]([\w./-]*/)?{quoted}/|/{quoted}["'`]|((join|resolve|Join)\(.*|/ )["']{quoted}["']"""
        return role_of(file) in TEST_SIDE and re.search(in_a_path, text) is not None


def _importer_of(file: str) -> Importer | None:
    language = language_of(file)
    if language is None:
        return None
    return language.importer()


def _pattern_for_mentions(path: str) -> str:
    """Return an extended regular expression for the lines that could import a path, or hold it in a string."""
    folder, name = posixpath.split(path)
    words = [name.partition(".")[0] or name]
    if words[0] in ("index", "__init__") or name.endswith(".go"):
        words.append(posixpath.basename(folder) or words[0])
    word = "|".join(re.sub(r"[^\w-]", ".", word) for word in words)
    in_a_string = rf"""["'`/<.]({word})["'`/.]"""
    in_an_import = rf"(import|from|embed) (.*[^[:alnum:]_])?({word})([^[:alnum:]_]|$)"
    in_a_list_of_imports = rf"^[[:space:]]+({word})( as .*|,)?[[:space:]]*$"
    return f"{in_a_string}|{in_an_import}|{in_a_list_of_imports}"


def _is_in(candidate: str, path: str) -> bool:
    """Return whether an import's candidate is a path, lies in it, or is the module that it is the compiled form of."""
    if inside(os.path.normpath(candidate), path):
        return True
    folder, name = posixpath.split(path)
    return outputs.is_compiled(path) and candidate == posixpath.join(folder, f"{name.partition('.')[0]}.py")
