"""The list of languages. Each has a folder of that name, with these modules:

- `traits.py`, with its `Traits`: the names of its files. All are loaded with this module.
- `project.py`, with `project_commands`: how its packages are installed, built, tested and linted.
- `language.py`, with its `Language`, which reads code.
- `runner.py`, with its `Runner`, which runs tests. `languages/runners.py` loads that one, since it is not pure.

The last three are loaded only when they are needed, so that a command which reads no code starts quickly.
"""

from __future__ import annotations

import importlib
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Literal, get_args

from depone.languages.traits import Traits

if TYPE_CHECKING:
    from depone.languages.formats import MixedFormat
    from depone.languages.language import Language
    from depone.languages.manifests import Folder
    from depone.languages.models import Command
    from depone.languages.recipes import Call

LanguageName = Literal["python", "javascript", "go", "rust", "java", "ruby", "php", "cpp"]

TRAITS: dict[LanguageName, Traits] = {
    name: importlib.import_module(f"depone.languages.{name}.traits").TRAITS for name in get_args(LanguageName)
}
_FOLDER_BY_SUFFIX = {suffix: name for name, traits in TRAITS.items() for suffix in traits.suffixes}


def from_all(trait: str) -> tuple[str, ...]:
    """Return what all the languages list under one field of `Traits`."""
    values: list[str] = []
    for traits in TRAITS.values():
        values.extend(getattr(traits, trait))
    return tuple(values)


def pattern_of_all(trait: str, common: Iterable[str] = ()) -> re.Pattern[str]:
    """Return one pattern for those that the languages list under a field of `Traits`, and some `common` to all."""
    return re.compile("|".join([*from_all(trait), *common]))


def builds_itself(language: str) -> bool:
    """Return whether a suite's test command builds all that its tests load."""
    return any(name == language and traits.builds_itself for name, traits in TRAITS.items())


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
    return [_load(name) for name in TRAITS]


def project_commands(name: LanguageName, folder: Folder) -> Iterator[Command]:
    """Yield the commands that a language's package declares, and those that are the language's custom."""
    yield from importlib.import_module(f"depone.languages.{name}.project").project_commands(folder)


def mixed_format_of(file_name: str) -> MixedFormat | None:
    """Return the format of a file that a language lists among its `mixed_files`."""
    for name, traits in TRAITS.items():
        if file_name in traits.mixed_files:
            formats: dict[str, MixedFormat] = importlib.import_module(f"depone.languages.{name}.settings").FORMATS
            return formats[file_name]
    return None


def suffixes_where(trait: str) -> tuple[str, ...]:
    """Return the endings of the source files of each language for which a field of `Traits` is true."""
    suffixes: list[str] = []
    for traits in TRAITS.values():
        if getattr(traits, trait):
            suffixes.extend(traits.suffixes)
    return tuple(suffixes)


def parse_call(words: Sequence[str]) -> Call | None:
    """Return the call that some words of a command line make, if they begin with any language's runner."""
    for language in all_languages():
        call = language.parse_call(words)
        if call:
            return call
    return None


def _load(folder: str) -> Language:
    language: Language = importlib.import_module(f"depone.languages.{folder}.language").LANGUAGE
    return language
