"""The table of languages. Each has a folder, with its `Language` in `language.py`."""

import importlib
import posixpath

from depone.languages.language import Language
from depone.languages.roles import SCRIPT_SUFFIXES

_FOLDER_BY_SUFFIX = {".py": "python", ".go": "go", ".rs": "rust", **dict.fromkeys(SCRIPT_SUFFIXES, "javascript")}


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


def _load(folder: str) -> Language:
    # A check imports only the languages that it meets.
    language: Language = importlib.import_module(f"depone.languages.{folder}.language").LANGUAGE
    return language
