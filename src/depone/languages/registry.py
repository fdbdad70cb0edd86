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
    from depone.languages.language import Language
    from depone.languages.manifests import Folder
    from depone.languages.models import Command
    from depone.languages.recipes import Call

LanguageName = Literal["python", "javascript", "go", "rust", "java"]

TRAITS: dict[LanguageName, Traits] = {
    name: importlib.import_module(f"depone.languages.{name}.traits").TRAITS for name in get_args(LanguageName)
}
# Java has commands, and as yet no `Language` or `Runner`.
READ: list[LanguageName] = [name for name in TRAITS if name != "java"]
_FOLDER_BY_SUFFIX = {suffix: name for name in READ for suffix in TRAITS[name].suffixes}


def from_all(trait: str) -> tuple[str, ...]:
    """Return what all the languages list under one field of `Traits`."""
    values: list[str] = []
    for traits in TRAITS.values():
        values.extend(getattr(traits, trait))
    return tuple(values)


def pattern_of_all(trait: str, common: Iterable[str] = ()) -> re.Pattern[str]:
    """Return one pattern for those that the languages list under a field of `Traits`, and some `common` to all."""
    return re.compile("|".join([*from_all(trait), *common]))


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
    return [_load(name) for name in READ]


def project_commands(name: LanguageName, folder: Folder) -> Iterator[Command]:
    """Yield the commands that a language's package declares, and those that are the language's custom."""
    yield from importlib.import_module(f"depone.languages.{name}.project").project_commands(folder)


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
