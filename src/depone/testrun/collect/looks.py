"""What a file's name and text suggest about its side. A look moves no file: it says where to ask who uses one.

Imports alone cannot tell a helper of the tests from a public module, since only tests import either.
"""

import posixpath
import re
from collections.abc import Collection
from enum import Enum, auto

from depone.languages.registry import language_of
from depone.languages.roles import PROGRAM_SUFFIXES, in_test_folder, role_of

_MATERIAL_WORD = re.compile(
    r"fixtures?|mocks?|fakes?|stubs?|golden|goldens|snapshots?|expected|expectations|setup"
    r"|(test|spec)(s|ing|utils?|helpers?|data|cases?|support|kit|lib)?"
)
_DOUBTFUL_WORD = re.compile(r"helpers?|support|factory|factories|samples?|cases|harness|matchers?|assert\w*|\w{3,}test")
_DATA_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml", ".toml", ".xml", ".csv", ".tsv", ".txt", ".out")
_DEFINES_OR_IMPORTS = re.compile(r"\b(def|class|func|function|import|require|from|lambda)\b|=>|\w\(")
_DEFINES_A_CHECK = re.compile(r"\b(def|func|function|const) (assert|expect)\w*", re.IGNORECASE)
_TOOLING = re.compile(
    r"^(scripts?|tools?|hack|ci)/|(^|/)(bench(es|marks?)?|fuzz|\.[^/]+)/|\.(config|stories|bench)\.\w+$"
    r"|(^|/)(setup\.py|(gulp|Grunt)file\.\w+)$"
)
_SAMPLES = re.compile(r"(^|/)(examples?|samples?|demos?|docs?|playground)/")
# Products have folders with these names too.
_DOUBTFUL_FOLDER = re.compile(r"(.*/)?(spec|e2e|testing|snapshots)/")
_STANDS_FOR_ITS_FOLDER = ("index", "__init__", "mod")


class Look(Enum):
    PRODUCT = auto()
    # Data, or code that could be either.
    DOUBTFUL = auto()
    MATERIAL = auto()
    # In the file's language the imports alone decide.
    IRRELEVANT = auto()


def of(path: str, text: str) -> Look:
    """Return how much a file looks like test material. Of a file among the tests, only its own name counts."""
    language = language_of(path)
    importer = language.importer() if language else None
    if importer and importer.declares_every_file:
        return Look.IRRELEVANT
    if importer is None and path.endswith(PROGRAM_SUFFIXES):
        # Nobody could tell who imports it.
        return Look.PRODUCT

    words = _words(posixpath.basename(path) if in_test_folder(path) else path)
    if any(map(_MATERIAL_WORD.fullmatch, words)) or (importer and importer.uses_a_test_library(text)):
        return Look.MATERIAL
    if any(map(_DOUBTFUL_WORD.fullmatch, words)) or path.endswith(_DATA_SUFFIXES):
        return Look.DOUBTFUL
    if importer and text.strip() and (_DEFINES_A_CHECK.search(text) or not _DEFINES_OR_IMPORTS.search(text)):
        return Look.DOUBTFUL
    return Look.PRODUCT


def material_folder(path: str) -> str | None:
    """Return the name of the nearest folder around a file that is named like test material."""
    for name in reversed(path.split("/")[:-1]):
        if any(map(_MATERIAL_WORD.fullmatch, _words(name))):
            return name
    return None


def doubtful_folder(path: str) -> str | None:
    """Return the folder, with its last slash, that makes a file a test, if a product could have it too."""
    folder = _DOUBTFUL_FOLDER.match(path)
    if folder is None or in_test_folder(folder[1] or "") or in_test_folder(path[folder.end() :]):
        return None
    return folder[0]


def is_inside_a_package(folder: str, paths: Collection[str]) -> bool:
    """Return whether a folder is named `spec`, and does not lie beside a manifest, where runners look for one."""
    parent, name = posixpath.split(folder.rstrip("/"))
    if name != "spec" or not parent:
        return False
    return not any(posixpath.join(parent, manifest) in paths for manifest in ("package.json", "Gemfile"))


def word_that_says_tests(path: str) -> str:
    """Return the folder or module name that gives a file its place among the tests. The product would spell it out."""
    names = path.split("/")
    for count in range(1, len(names)):
        if in_test_folder("/".join(names[:count]) + "/"):
            return names[count - 1]
    return posixpath.splitext(names[-1])[0]


def words_that_name(path: str) -> list[str]:
    """Return words of which each user of a file has at least one."""
    words = {_module_name(path), *words_that_load(path)}
    if path.endswith(".go"):
        words.add(posixpath.basename(posixpath.dirname(path)))
    return sorted(words - {""})


def words_that_load(path: str) -> set[str]:
    """Return the words of which product code would have one in a string, if it loaded a file by a computed name."""
    is_code = path.endswith(PROGRAM_SUFFIXES)
    folder = material_folder(path)
    if folder:
        return {folder} if is_code else {folder, posixpath.basename(path)}
    if is_code:
        return {_module_name(path)}
    return {_module_name(path), posixpath.basename(posixpath.dirname(path))} - {"", "src"}


def is_named_as_test(path: str) -> bool:
    """Return whether a file's own name is that of a test."""
    return role_of(posixpath.basename(path)) == "test"


def is_test_of(test: str, path: str) -> bool:
    """Return whether a test file is named after a module, which is then a subject of the tests and not their tool."""
    if not path.endswith(PROGRAM_SUFFIXES) or "/internal/" in f"/{path}":
        return False
    if path.endswith(".go") and posixpath.dirname(test) != posixpath.dirname(path):
        return False
    name = _module_name(path).lstrip("_")
    stem = posixpath.basename(test).partition(".")[0]
    return role_of(test) == "test" and stem in (name, f"test_{name}", f"{name}_test")


def is_documented(path: str, prose: str) -> bool:
    """Return whether a page of the docs shows how to import a module."""
    if not path.endswith(PROGRAM_SUFFIXES):
        return False
    name = re.escape(_module_name(path))
    return re.search(rf"\w\.{name}\b|\b(import|require|from)\b.{{0,200}}\b{name}\b['\"]", prose) is not None


def is_tooling(path: str) -> bool:
    """Return whether a file serves development. What it imports says nothing about the product."""
    return bool(_TOOLING.search(path)) and not in_test_folder(path)


def is_sample(path: str) -> bool:
    """Return whether a file shows how the product is used."""
    return bool(_SAMPLES.search(path))


def _module_name(path: str) -> str:
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    if stem in _STANDS_FOR_ITS_FOLDER and folder:
        return posixpath.basename(folder)
    return stem


def _words(path: str) -> list[str]:
    """Return the words of a path in lower case: `testUtils.ts` has `test`, `utils` and `ts`."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", path)]
