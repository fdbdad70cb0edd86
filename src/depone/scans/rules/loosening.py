"""A change that makes a linter, a type checker or a coverage floor ask for less."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from depone.core.change import ChangedFile
from depone.core.evidence import Finding
from depone.core.rule import Rule
from depone.core.text import listing
from depone.languages import levels
from depone.languages.checkers import EVERYTHING, Checker, Level
from depone.languages.generated import says_generated
from depone.languages.registry import language_of
from depone.languages.roles import is_workflow
from depone.scans.models import FileVersions, Inspection, Loosening

LOOSENED = Rule(
    "checks.loosened",
    "medium",
    "heuristic",
    "The change loosens a linter, a type checker or a coverage floor, in its settings or for a whole file.",
    "Mend what the checker reports and restore the setting, or confirm that it should ask for less.",
)
RULES = (LOOSENED,)

# Nobody means to check these, so leaving them out loosens nothing.
_NOT_THE_PROJECTS_CODE = re.compile(
    r"node_modules|\b(dist|vendor|venv|generated|__pycache__)\b|\.(git|tox|nox|next|cache)\b"
    # These are common names of modules too, such as `build.py`.
    r"|\b(build|coverage|site|target)\b(?!\.(pyi?|[cm]?[jt]sx?)\b)"
)
_SAMPLES = re.compile(r"(^|/)(fixtures?|__fixtures__|testdata|vendor|_vendor|third_party|node_modules)/")

_MOST_PHRASES = 50

# What makes two levels the same setting: their name, item and scope.
_Key = tuple[str, str, str]


@dataclass(frozen=True)
class _Setting:
    """A level, and the changed file that sets it."""

    file: ChangedFile
    level: Level


@dataclass(frozen=True)
class _Loss:
    """A level that goes down. `how` is a phrase for the reader, and `word` is looked for to find its line."""

    file: ChangedFile
    how: str
    word: str = ""


def judge(inspection: Inspection) -> list[Finding]:
    """Return a finding for each checker that each file loosens."""
    findings = []
    for loosening in inspection.loosenings:
        message = f"{loosening.checker} now asks for less: {listing(loosening.how, 5)}."
        findings.append(LOOSENED.finding(message, loosening.path, loosening.line))
    return findings


def may_loosen(file: ChangedFile) -> bool:
    """Return whether a file's whole texts are needed to tell if it loosens a checker."""
    if _SAMPLES.search(file.path):
        return False
    if any(map(levels.may_set_levels, file.paths)):
        return True
    language = language_of(file.path)
    return language is not None and any(language.may_set_levels(hunk.text) for hunk in file.added)


class Comparison:
    """Takes the changed files one at a time. Settings may move between files, so all are compared at once."""

    def __init__(self) -> None:
        self._old: dict[str, list[_Setting]] = defaultdict(list)
        self._new: dict[str, list[_Setting]] = defaultdict(list)
        self._in_comments: list[Loosening] = []
        self._with_a_table: set[str] = set()

    def read(self, versions: FileVersions) -> None:
        """Note the levels of both versions of one file."""
        file = versions.file
        if not may_loosen(file):
            return
        self._with_a_table.update(levels.tables_in(versions.old_path, versions.old or ""))
        # An empty file of a checker's own sets its defaults, and a missing one sets nothing.
        if versions.old is not None:
            for level in _levels_in_settings(versions.old_path, versions.old):
                self._old[level.checker].append(_Setting(file, level))
        if versions.new is None:
            return
        for level in _levels_in_settings(file.path, versions.new):
            self._new[level.checker].append(_Setting(file, level))
        self._in_comments += _loosenings_in_comments(versions)

    def seems_in_use(self, checker: Checker) -> bool:
        """Return whether a changed file had a table for a checker, or is one of its own, such as a new `ruff.toml`."""
        return checker.name in self._with_a_table

    def loosenings(self, base_uses: Callable[[Checker], bool]) -> list[Loosening]:
        """Return how the change loosens each checker. `base_uses` tells whether the base runs one without settings."""
        adopts_a_checker = any(settings and not self._old[name] for name, settings in self._new.items())
        found = list(self._in_comments)
        for checker in levels.all_checkers():
            old = self._old[checker.name]
            new = self._new[checker.name]
            if not old and not new:
                continue
            if not new and adopts_a_checker:
                continue  # Another checker takes its place.
            if not old and not base_uses(checker):
                continue  # It is new to the project, so it asks for more whatever its settings are.
            losses = _losses(_with_defaults(checker, old, new), _with_defaults(checker, new, old))
            found += _loosenings_by_file(checker.name, losses)
        return found


def _loosenings_in_comments(versions: FileVersions) -> list[Loosening]:
    """Return how a file's own comments, such as `# mypy: ignore-errors`, loosen each checker."""
    # Generators switch linters off in what they write. Only an existing file can lose its checks that way.
    if versions.old is None and says_generated(versions.new or ""):
        return []
    file = versions.file
    old_levels = list(levels.levels_in_comments(versions.old_path, versions.old or ""))
    new_levels = list(levels.levels_in_comments(file.path, versions.new or ""))
    found = []
    for checker in dict.fromkeys(level.checker for level in new_levels):
        old = [_Setting(file, level) for level in old_levels if level.checker == checker]
        new = [_Setting(file, level) for level in new_levels if level.checker == checker]
        found += _loosenings_by_file(checker, _losses(old, new))
    return found


def _levels_in_settings(path: str, text: str) -> Iterator[Level]:
    """Yield the levels that a file sets, in checkers' tables and in the commands that run them."""
    tables = levels.tables_in(path, text)
    for checker in levels.all_checkers():
        if checker.name in tables:
            yield from checker.read_table(tables[checker.name])
    for level in levels.levels_in_commands(path, text):
        if level.name == levels.RUNS:
            # A command that is dropped from CI is not made up for by one in a Makefile.
            scope = "CI" if is_workflow(path) else ""
            level = replace(level, scope=scope)
        yield level


def _with_defaults(checker: Checker, side: list[_Setting], other: list[_Setting]) -> list[_Setting]:
    """Return one side's levels, with what the checker does by default if only the other side has settings for it."""
    has_settings = any(checker.file_rank(setting.file.path) is not None for setting in side)
    files = [setting.file for setting in other if checker.file_rank(setting.file.path) is not None]
    if has_settings or not files:
        return side
    return side + [_Setting(files[0], level) for level in checker.read_table({})]


def _losses(old: list[_Setting], new: list[_Setting]) -> Iterator[_Loss]:
    """Yield each level that goes down: first those that are set lower, and then those that are removed."""
    before = _loosest(old)
    after = _loosest(new)
    for key, setting in after.items():
        level = setting.level
        if key in before:
            old_strictness = before[key].level.strictness
        else:
            old_strictness = level.default
        if level.strictness < old_strictness and not _was_unchecked(level, old):
            yield _Loss(setting.file, _described(level), _telling_word(level))
    for key, setting in before.items():
        if key in after:
            continue
        level = setting.level
        if level.strictness > level.default and not _is_made_up_for(level, new):
            yield _Loss(setting.file, f"it loses {_described(level)}")


def _loosest(settings: Iterable[_Setting]) -> dict[_Key, _Setting]:
    """Return the loosest of each setting, since several files may hold the same one."""
    loosest: dict[_Key, _Setting] = {}
    for setting in settings:
        key = (setting.level.name, _bare_path(setting.level.item), setting.level.scope)
        if key not in loosest or setting.level.strictness < loosest[key].level.strictness:
            loosest[key] = setting
    return loosest


def _described(level: Level) -> str:
    if level.scope and level.name != levels.RUNS:
        return f"{level.shown} (for {level.scope})"
    return level.shown


def _telling_word(level: Level) -> str:
    """Return a word that stands on the line which sets a level."""
    # A comment that turns every rule off does not write the item that stands for them.
    if level.item and level.item != EVERYTHING:
        return level.item
    # A comment's setting is shown as a flag, though it is written without the dashes.
    return re.split(r"[ :=]", level.shown.lstrip("-"))[0]


def _was_unchecked(exemption: Level, old: list[_Setting]) -> bool:
    """Return whether a new exemption is for a rule or a path that was not checked before either."""
    if not exemption.item:
        return False
    if exemption.is_path and _NOT_THE_PROJECTS_CODE.search(exemption.item):
        return True
    for setting in old:
        is_same_list = setting.level.name == exemption.name and setting.level.scope in ("", exemption.scope)
        if is_same_list and _covers(setting.level, exemption):
            return True
    # Only rules with codes, such as E501, are chosen by a list that is known to be whole.
    selected = [setting.level for setting in old if setting.level.name == "select"]
    if selected and exemption.name == "ignore" and re.fullmatch(r"[A-Z]+\d*", exemption.item):
        return not any(_covers(level, exemption) or _covers(exemption, level) for level in selected)
    return False


def _is_made_up_for(lost: Level, new: list[_Setting]) -> bool:
    """Return whether a wider setting asks for what a removed one did."""
    is_still_run = any(setting.level.name == levels.RUNS for setting in new)
    if lost.implied_by == levels.RUNS and not is_still_run:
        # The whole command is gone, which is a loss of its own, so its parts need no mention.
        return True
    for setting in new:
        level = setting.level
        if level.name == lost.implied_by and level.name != levels.RUNS and level.strictness > 0:
            return True
        if level.name == lost.name and level.strictness >= lost.strictness and _covers(level, lost):
            return True
    return False


def _covers(wide: Level, narrow: Level) -> bool:
    """Return whether one entry of a list takes in another, as `E` does `E501`, and `src` does `src/a.py`."""
    if wide.name == levels.RUNS:
        return wide.scope == narrow.scope
    outer = _bare_path(wide.item)
    inner = _bare_path(narrow.item)
    if outer in (EVERYTHING, "ALL", "all", inner):
        return True
    if wide.is_path:
        return inner.startswith(f"{outer}/")
    if outer == "PL":
        # In Ruff, this one prefix stands for four others.
        return bool(re.fullmatch(r"PL[CERW]\d*", inner))
    return bool(re.fullmatch(rf"{re.escape(outer)}\d+", inner))


def _bare_path(item: str) -> str:
    """Return an item without the marks that make no difference to a path, so that `./src/**` is `src`."""
    bare = re.sub(r"^\./|/[*/.]*$", "", item)
    if bare in (".", "**"):
        return EVERYTHING
    return bare


def _loosenings_by_file(checker: str, losses: Iterable[_Loss]) -> list[Loosening]:
    """Return one loosening for each file that has losses, at the line of the first that can be found."""
    phrases: dict[str, list[str]] = defaultdict(list)
    lines: dict[str, int | None] = {}
    for loss in losses:
        path = loss.file.path
        phrases[path].append(loss.how)
        if not lines.get(path):
            lines[path] = _first_added_line_with(loss.word, loss.file)
    found = []
    for path, how in phrases.items():
        found.append(Loosening(path=path, line=lines[path], checker=checker, how=tuple(how[:_MOST_PHRASES])))
    return found


def _first_added_line_with(word: str, file: ChangedFile) -> int | None:
    for number, line in file.added_lines():
        if word and word in line:
            return number
    return None
