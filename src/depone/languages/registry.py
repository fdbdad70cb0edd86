"""The table of languages. Each has a folder, with its `Language` in `language.py`."""

import importlib
import posixpath
from collections.abc import Sequence

from depone.languages.language import Language
from depone.languages.recipes import Call
from depone.languages.roles import SCRIPT_SUFFIXES

_FOLDER_BY_SUFFIX = {".py": "python", **dict.fromkeys(SCRIPT_SUFFIXES, "javascript"), ".go": "go", ".rs": "rust"}


def folder_of(path: str) -> str | None:
    """Return the name of the folder that knows a file's language, if there is one."""
    return _FOLDER_BY_SUFFIX.get(posixpath.splitext(path)[1])


def language_of(path: str) -> Language | None:
    """Return the language of a file, if Depone reads it."""
    folder = folder_of(path)
    if folder is None:
        return None
    return _load(folder)


def all_languages() -> list[Language]:
    """Return every language."""
    return [_load(folder) for folder in dict.fromkeys(_FOLDER_BY_SUFFIX.values())]


def parse_call(words: Sequence[str]) -> Call | None:
    """Return the call that some words of a command line make, if they begin with any language's runner."""
    for language in all_languages():
        call = language.parse_call(words)
        if call:
            return call
    return None


def _load(folder: str) -> Language:
    # A command that reads no code imports no language.
    language: Language = importlib.import_module(f"depone.languages.{folder}.language").LANGUAGE
    return language
