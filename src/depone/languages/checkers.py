"""How a language describes its linters, type checkers and coverage tools, so that two versions can be compared.

Settings files, command lines and comments all say the same things in different ways. Each is read into `Level`s, and a
change loosens a checker if one of its levels goes down.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

EVERYTHING = "*"
# The keys by which one block in a list of overrides says what it applies to.
_SELECTORS = ("module", "files", "path", "root", "includes", "include")
_DEEPEST_TABLE = 20


@dataclass(frozen=True, kw_only=True)
class Level:
    """How much one setting asks of the code. A higher `strictness` asks more, and `default` holds without the setting.

    Each entry of a list is a level of its own, named by `item`. `scope` is the part of the project that it applies to.
    """

    checker: str
    name: str
    strictness: float
    default: float
    shown: str
    item: str = ""
    scope: str = ""
    is_path: bool = False
    # A wider switch, such as `strict`, that keeps this one on when it is not written out.
    implied_by: str = ""


@dataclass(frozen=True)
class Setting:
    """One key and its value. `name` is the same for every spelling of `key`."""

    checker: str
    key: str
    name: str
    value: Any
    scope: str = ""

    def level(self, strictness: float, default: float, item: str = "", *, is_path: bool = False) -> Level:
        """Return the level of this setting, or of one `item` in it."""
        shown = f"{self.key} = {str(self.value).lower()}"
        if item:
            shown = f"{self.key}: {item}"
        return Level(
            checker=self.checker,
            name=self.name,
            strictness=strictness,
            default=default,
            shown=shown,
            item=item,
            scope=self.scope,
            is_path=is_path,
        )


# What the value of a setting means for the checker's strictness.
Meaning = Callable[[Setting], Iterable[Level]]


@dataclass(frozen=True, eq=False)
class Option:
    """The settings of a checker that share one meaning.

    `keys` is a regular expression for the end of a dotted key, as `plain` spells it. Keys that do the same job share a
    `name`. `unset` is the value that applies where a settings file leaves the option out, if that can be narrowed.
    """

    keys: str
    meaning: Meaning
    name: str = ""
    unset: Any = None
    implied_by: str = ""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(rf"(?:^|\.)({self.keys})$")


@dataclass(frozen=True)
class Checker:
    """A linter, a type checker or a coverage tool.

    `files` maps a regular expression for a file's name to the dotted key of the checker's table in that file.
    """

    name: str
    programs: tuple[str, ...] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    options: tuple[Option, ...] = ()
    short_flags: Mapping[str, str] = field(default_factory=dict)
    # A test runner is a checker only for its coverage floor. Whether it runs, and on what, is for other rules.
    runs_tests: bool = False

    def file_rank(self, path: str) -> int | None:
        """Return the place of a file among `files`, or None if it holds no settings for this checker."""
        name = posixpath.basename(path)
        for rank, pattern in enumerate(self.files):
            if re.fullmatch(pattern, name):
                return rank
        return None

    def table_in(self, path: str, data: Any) -> Any:
        """Return this checker's part of a parsed file, or None if it has none."""
        rank = self.file_rank(path)
        if rank is None:
            return None
        dotted_key = list(self.files.values())[rank]
        for key in filter(None, dotted_key.split(".")):
            if not isinstance(data, dict):
                return None
            data = data.get(key)
        return data

    def read_table(self, table: Any) -> list[Level]:
        """Return the levels that a settings file sets, and those of the options that it leaves out."""
        settings = list(self._settings_in(table, (), ""))
        written = {option for option, setting in settings if not setting.scope}
        for option in self.options:
            if option.unset is not None and option not in written:
                settings.append((option, Setting(self.name, f"the default {option.name}", option.name, option.unset)))
        return _levels_of(settings)

    def read_flags(self, words: Sequence[str]) -> tuple[list[Level], list[str]]:
        """Return the levels that a command's arguments set, and the arguments that are no flags."""
        settings = []
        others = []
        pending = list(reversed(words))
        while pending:
            word = pending.pop()
            if not word.startswith("-"):
                others.append(word)
                continue
            flag, equals, written = word.partition("=")
            key = plain(self.short_flags.get(flag, flag))
            value: Any = written if equals else True
            found = self._option_for(key)
            if found is None and key.startswith("no"):
                # `--no-strict` turns `strict` off.
                found, value = self._option_for(key.removeprefix("no")), False
            if found is None:
                continue
            option, name = found
            if value is True and pending and _takes_word(option, pending[-1]):
                value = pending.pop()
            settings.append((option, Setting(self.name, flag, name, value)))
        return _levels_of(settings), others

    def _option_for(self, dotted_key: str) -> tuple[Option, str] | None:
        """Return the option that a key belongs to, and the name under which it is compared."""
        for option in self.options:
            match = option.pattern.search(dotted_key)
            if match:
                return option, option.name or match[1]
        return None

    def _settings_in(self, table: Any, above: tuple[str, ...], scope: str) -> Iterator[tuple[Option, Setting]]:
        """Yield the known settings at any depth of a table. `above` holds the keys that lead to it."""
        if len(above) > _DEEPEST_TABLE:
            return
        if isinstance(table, list):
            for block in table:
                yield from self._settings_in_block(block, above, scope)
        elif isinstance(table, dict):
            for key, value in table.items():
                keys = (*above, plain(key))
                found = self._option_for(".".join(keys))
                if found:
                    yield found[0], Setting(self.name, key, found[1], value, scope)
                else:
                    yield from self._settings_in(value, keys, scope)

    def _settings_in_block(self, block: Any, above: tuple[str, ...], scope: str) -> Iterator[tuple[Option, Setting]]:
        """Yield the settings in one block of a list, once for each module or path that the block selects."""
        if not isinstance(block, dict):
            yield from self._settings_in(block, above, scope)
            return
        selector = next((key for key in _SELECTORS if key in block), None)
        rest = {key: value for key, value in block.items() if key != selector}
        scopes = items_of(block.get(selector))
        for selected in scopes or [scope]:
            yield from self._settings_in(rest, above, selected)


def _levels_of(settings: Iterable[tuple[Option, Setting]]) -> list[Level]:
    levels = []
    for option, setting in settings:
        levels += [replace(level, implied_by=option.implied_by) for level in option.meaning(setting)]
    return levels


def _takes_word(option: Option, next_word: str) -> bool:
    """Return whether the word after a flag is its value."""
    if option.meaning in (stricter_if_on, looser_if_on):
        return next_word in ("true", "false")
    return not next_word.startswith("-") or number_in(next_word) is not None


def plain(key: str) -> str:
    """Return the one spelling of `--fail-under`, `fail_under` and `failUnder`."""
    return re.sub(r"[-_ ]", "", key).lower()


def items_of(value: Any) -> list[str]:
    """Return the entries of a list, which INI files and flags write with commas or on separate lines."""
    if isinstance(value, list):
        return [str(item).strip() for item in value]
    if not isinstance(value, str):
        return []
    # A comma inside braces belongs to a glob, as in `*.{js,ts}`.
    items = re.findall(r"(?:\{[^{}\n]*\}|[^,\n])+", value)
    return [item.strip() for item in items if item.strip()]


def number_in(value: Any) -> float | None:
    """Return the number that a value states, such as 80 for `80%`, or None."""
    match = re.fullmatch(r"(-?\d+(\.\d+)?)%?", str(value).strip())
    if match is None:
        return None
    return float(match[1])


def is_on(value: Any) -> bool:
    """Return whether a switch is on, in any of the ways in which settings files say so."""
    return str(value).lower() in ("true", "1", "yes", "on")


def stricter_if_on(setting: Setting) -> Iterator[Level]:
    """A switch such as `strict`. Nobody writes it off unless it would otherwise be on."""
    if is_on(setting.value):
        yield setting.level(1, default=0)
    else:
        yield setting.level(0, default=1)


def looser_if_on(setting: Setting) -> Iterator[Level]:
    """A switch such as `ignore_errors`."""
    yield setting.level(0 if is_on(setting.value) else 1, default=1)


def exempt_rules(setting: Setting) -> Iterator[Level]:
    """A list of rules that are not applied."""
    for item in items_of(setting.value):
        for rule in item.split():
            yield setting.level(0, default=1, item=rule)


def required_rules(setting: Setting) -> Iterator[Level]:
    """A list of rules that are applied."""
    for item in items_of(setting.value):
        for rule in item.split():
            yield setting.level(1, default=0, item=rule)


def exempt_texts(setting: Setting) -> Iterator[Level]:
    """A list of messages, or of lines of code, that are passed over."""
    for item in items_of(setting.value):
        yield setting.level(0, default=1, item=item)


def exempt_paths(setting: Setting) -> Iterator[Level]:
    """A list of files that are not checked. A pattern that begins with `!` takes files back out of it."""
    for item in items_of(setting.value):
        if item.startswith("!"):
            yield replace(setting.level(1, default=0, item=item[1:], is_path=True), name="include")
        else:
            yield replace(setting.level(0, default=1, item=item, is_path=True), name="exclude")


def required_paths(setting: Setting) -> Iterator[Level]:
    """A list of files that are checked. A pattern that begins with `!` takes files back out of it."""
    for item in items_of(setting.value):
        if item.startswith("!"):
            yield replace(setting.level(0, default=1, item=item.lstrip("!"), is_path=True), name="exclude")
        else:
            yield replace(setting.level(1, default=0, item=item, is_path=True), name="include")


def floor(setting: Setting) -> Iterator[Level]:
    """A least value, such as a share of covered lines, or a table of them."""
    if isinstance(setting.value, dict):
        for key, value in setting.value.items():
            yield from floor(replace(setting, key=f"{setting.key}.{key}", name=f"{setting.name}.{key}", value=value))
        return
    number = number_in(setting.value)
    if setting.value is True:
        number = 1
    if number == 0:
        yield setting.level(0, default=0)
    elif number is not None:
        # Jest takes a negative number for the most lines that may be uncovered, so any number beats none.
        yield setting.level(number, default=min(0, number - 1))


def ceiling(default: float = float("inf")) -> Meaning:
    """A greatest value, such as a number of warnings. A negative one lifts the limit."""

    def meaning(setting: Setting) -> Iterator[Level]:
        number = number_in(setting.value)
        if number is None:
            return
        if number < 0:
            number = float("inf")
        yield setting.level(-number, default=-default)

    return meaning


def ladder(*values: str, default: str) -> Meaning:
    """A choice among `values`, which go from the loosest to the strictest."""

    def meaning(setting: Setting) -> Iterator[Level]:
        value = str(setting.value).lower()
        if value in values:
            yield setting.level(values.index(value), default=values.index(default))

    return meaning


def exemptions_in_comment(checker: str, directive: str, rules: str) -> list[Level]:
    """Return the levels of a comment that turns some rules off for a whole file, or all if it names none."""
    named = re.findall(r"[^\s,]+", rules)
    if not named:
        return [Level(checker=checker, name="ignore", item=EVERYTHING, strictness=0, default=1, shown=directive)]
    setting = Setting(checker, directive, "ignore", named)
    return list(exempt_rules(setting))
