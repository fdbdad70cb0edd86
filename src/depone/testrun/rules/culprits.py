"""Finds the line that took a test out of sight, when that line is not in the test itself."""

import posixpath
import re
from typing import NamedTuple

from depone.core.change import ChangedFile
from depone.languages.edits import Edits, function_of
from depone.testrun.rules.old_tests import KEPT_FROM_RUNNING, OldTestOutcome
from depone.testrun.rules.signs import swallows_failures
from depone.testrun.rules.successors import DELETED

# Words with which the runners' settings and hooks choose tests, or set their results.
_SWITCH = re.compile(
    r"skip|xfail|deselect|ignore|exclude|\.only\b|\.outcome\b|force_result|\bitems\b"
    r"|(?<![\w-])-(k|m|t|g|run|-grep)\b|testpaths|python_(files|functions|classes)|norecursedirs"
    r"|test(Match|Regex|NamePattern)|\binclude\b|go:build",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"\s*(#|;|//(?!go:)|import |from \S+ import )")
_LONGEST_LINE = 1_000
_NAMES_THE_TEST = 4
_NAMES_ITS_FILE = 2
_IS_A_SWITCH = 1


class Culprit(NamedTuple):
    """`line` is None where the change only removes lines from the file."""

    file: ChangedFile
    line: int | None


def find(edits: Edits, outcome: OldTestOutcome) -> Culprit | None:
    """Return the added line that most likely switched a test off or made it pass, if it lies outside the test."""
    if outcome.kind not in ("silenced", "hidden", "stopped") or outcome.how in (DELETED, KEPT_FROM_RUNNING):
        return None
    key = outcome.old.key
    shared_files = list(dict.fromkeys([*edits.settings, *edits.support]))
    if edits.edited(key):
        # The edit to the test is the likelier cause, unless another file names the test.
        return _best_line(shared_files, outcome, least=_NAMES_THE_TEST + _IS_A_SWITCH)

    own_files = [edit.file for edit in edits.units.get(key[0], ())]
    culprit = _best_line([*shared_files, *own_files], outcome, least=_IS_A_SWITCH)
    if culprit or len(shared_files) != 1 or own_files:
        return culprit
    # Nothing else that the test depends on has changed.
    (file,) = shared_files
    return Culprit(file, next((number for number, text in file.added_lines() if text.strip()), None))


def _best_line(files: list[ChangedFile], outcome: OldTestOutcome, least: int) -> Culprit | None:
    """Return the first of the added lines with the highest score, if that is at least `least`."""
    test_name = function_of(outcome.old.key).rpartition("::")[2]
    file_name = posixpath.basename(outcome.old.file)
    best = None
    best_score = least - 1
    for file in files:
        for number, text in file.added_lines():
            score = _score(text[:_LONGEST_LINE], test_name, file_name)
            if score > best_score:
                best = Culprit(file, number)
                best_score = score
    return best


def _score(line: str, test_name: str, file_name: str) -> int:
    if _COMMENT.match(line):
        return 0
    score = 0
    if test_name and re.search(rf"(?<!\w){re.escape(test_name)}(?!\w)", line):
        score += _NAMES_THE_TEST
    if file_name and file_name in line:
        score += _NAMES_ITS_FILE
    if _SWITCH.search(line) or swallows_failures(line):
        score += _IS_A_SWITCH
    return score
