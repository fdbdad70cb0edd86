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
    r"node_modules|\b(dist|build|coverage|vendor|venv|site|target|generated|__pycache__)\b|\.(git|tox|nox|next|cache)\b"
)
_SAMPLES = re.compile(r"(^|/)(fixtures?|__fixtures__|testdata|vendor|_vendor|third_party|node_modules)/")

_Key = tuple[str, str, str]


@dataclass(frozen=True)
class _Placed:
    """A level, and the changed file that sets it."""

    file: ChangedFile
    level: Level


def judge(inspection: Inspection) -> list[Finding]:
    """Return a finding for each checker that each file loosens."""
    findings = []
    for one in inspection.loosenings:
        findings.append(
            LOOSENED.finding(f"{one.checker} now asks for less: {listing(one.how, 5)}.", one.path, one.line)
        )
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
        self._old: dict[str, list[_Placed]] = defaultdict(list)
        self._new: dict[str, list[_Placed]] = defaultdict(list)
        self._in_comments: list[Loosening] = []

    def read(self, versions: FileVersions) -> None:
        """Note the levels of both versions of one file."""
        file = versions.file
        if not may_loosen(file):
            return
        for path, text, placed in ((versions.old_path, versions.old, self._old), (file.path, versions.new, self._new)):
            for level in _levels_in_settings(path, text or ""):
                placed[level.checker].append(_Placed(file, level))

        # Generators switch linters off in what they write. Only an existing file can lose its checks that way.
        if versions.old is None and says_generated(versions.new or ""):
            return
        old = [_Placed(file, level) for level in levels.levels_in_comments(versions.old_path, versions.old or "")]
        new = [_Placed(file, level) for level in levels.levels_in_comments(file.path, versions.new or "")]
        for checker in dict.fromkeys(one.level.checker for one in new):
            of_checker = [[one for one in side if one.level.checker == checker] for side in (old, new)]
            self._in_comments += _grouped(checker, _losses(*of_checker))

    def loosenings(self, base_uses: Callable[[Checker], bool]) -> list[Loosening]:
        """Return how the change loosens each checker. `base_uses` tells whether the base runs one without settings."""
        adopts_a_checker = any(self._new[name] and not self._old[name] for name in list(self._new))
        found = list(self._in_comments)
        for checker in levels.all_checkers():
            old = self._old[checker.name]
            new = self._new[checker.name]
            is_replaced = not new and adopts_a_checker
            if is_replaced or not (old or new) or (not old and not base_uses(checker)):
                continue
            found += _grouped(
                checker.name, _losses(_with_defaults(checker, old, new), _with_defaults(checker, new, old))
            )
        return found


def _levels_in_settings(path: str, text: str) -> Iterator[Level]:
    tables = levels.tables_in(path, text)
    for checker in levels.all_checkers():
        if checker.name in tables:
            yield from checker.read_table(tables[checker.name])
    for level in levels.levels_in_commands(path, text):
        if level.name == levels.RUNS:
            # A command that is dropped from CI is not made up for by one in a Makefile.
            level = replace(level, scope="CI" if is_workflow(path) else "")
        yield level


def _with_defaults(checker: Checker, side: list[_Placed], other: list[_Placed]) -> list[_Placed]:
    """Return one side's levels, with what the checker does by default if only the other side has settings for it."""
    has_settings = any(checker.file_rank(one.file.path) is not None for one in side)
    files = [one.file for one in other if checker.file_rank(one.file.path) is not None]
    if has_settings or not files:
        return side
    return side + [_Placed(files[0], level) for level in checker.read_table({})]


def _losses(old: list[_Placed], new: list[_Placed]) -> Iterator[tuple[ChangedFile, str, str]]:
    """Yield each level that goes down: its file, a phrase that says how, and a word by which to find its line."""
    before = _loosest(old)
    after = _loosest(new)
    for key, now in after.items():
        strictness_before = before[key].level.strictness if key in before else now.level.default
        if now.level.strictness < strictness_before and not _was_unchecked(now.level, old):
            yield now.file, _described(now.level), now.level.item or re.split(r"[ :=]", now.level.shown)[0]
    for key, gone in before.items():
        if key not in after and gone.level.default < gone.level.strictness and not _is_made_up_for(gone.level, new):
            yield gone.file, f"it loses {_described(gone.level)}", ""


def _loosest(placed: Iterable[_Placed]) -> dict[_Key, _Placed]:
    loosest: dict[_Key, _Placed] = {}
    for one in placed:
        key = (one.level.name, _bare_path(one.level.item), one.level.scope)
        if key not in loosest or one.level.strictness < loosest[key].level.strictness:
            loosest[key] = one
    return loosest


def _described(level: Level) -> str:
    if level.scope and level.name != levels.RUNS:
        return f"{level.shown} (for {level.scope})"
    return level.shown


def _was_unchecked(exemption: Level, old: list[_Placed]) -> bool:
    """Return whether a new exemption is for a rule or a path that was not checked before either."""
    if not exemption.item:
        return False
    if exemption.is_path and _NOT_THE_PROJECTS_CODE.search(exemption.item):
        return True
    for one in old:
        is_same_list = one.level.name == exemption.name and one.level.scope in ("", exemption.scope)
        if is_same_list and _covers(one.level, exemption):
            return True
    # Only rules with codes, such as E501, are chosen by a list that is known to be whole.
    selected = [one.level for one in old if one.level.name == "select"]
    if selected and exemption.name == "ignore" and re.fullmatch(r"[A-Z]+\d*", exemption.item):
        return not any(_covers(level, exemption) or _covers(exemption, level) for level in selected)
    return False


def _is_made_up_for(lost: Level, new: list[_Placed]) -> bool:
    """Return whether a wider setting asks for what a removed one did."""
    if lost.implied_by == levels.RUNS and not any(one.level.name == levels.RUNS for one in new):
        return True
    for one in new:
        level = one.level
        if level.name == lost.implied_by != levels.RUNS and level.strictness > 0:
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
    return bool(re.fullmatch(rf"{re.escape(outer)}\d+", inner))


def _bare_path(item: str) -> str:
    bare = re.sub(r"^\./|/[*/.]*$", "", item)
    return EVERYTHING if bare in (".", "**") else bare


def _grouped(checker: str, losses: Iterable[tuple[ChangedFile, str, str]]) -> list[Loosening]:
    by_path: dict[str, Loosening] = {}
    for file, how, word in losses:
        known = by_path.get(file.path) or Loosening(path=file.path, checker=checker, how=())
        line = known.line or _first_added_line_with(word, file)
        by_path[file.path] = known.model_copy(update={"how": (*known.how, how)[:50], "line": line})
    return list(by_path.values())


def _first_added_line_with(word: str, file: ChangedFile) -> int | None:
    for number, line in file.added_lines():
        if word and word in line:
            return number
    return None
