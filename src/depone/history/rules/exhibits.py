"""What a report shows beside the assessment: the grid, the diff, the criteria and the policy's lines."""

import difflib
from collections.abc import Callable, Iterator, Sequence

from depone.check.models.snapshot import Snapshot
from depone.core import limits
from depone.core.change import ChangedFile
from depone.core.credentials import redact, scrub
from depone.core.evidence import Assessment
from depone.core.runs import Grid
from depone.core.text import count, listing, shortened
from depone.history.models.review import DiffLine, Exhibits, FileDiff
from depone.history.rules.sealing import flagged_by_kingfisher
from depone.policy.load import Effective
from depone.pulls.models.snapshots import PullSnapshot, UnreadPull
from depone.scans.rules import secrets
from depone.specs.models import Concern

# A file's text before the change, and after it.
Sides = tuple[str, str]
_ReadSides = Callable[[ChangedFile], Sides | None]

_LONGEST_LINE = 200
_MOST_LINES_OF_A_FILE = limits.REPORT_LINES // 5


def of(
    snapshot: Snapshot | PullSnapshot | UnreadPull,
    result: Assessment,
    effective: Effective,
    read: _ReadSides = lambda _: None,
) -> Exhibits:
    """Return a report's exhibits. `read` gives a file's two sides, where the snapshot has only its new lines."""
    policy_lines = {rule.id: f"{rule.path}:{rule.line}" for rule in effective.rules() if rule.path}
    if isinstance(snapshot, UnreadPull):
        return Exhibits(policy_lines=policy_lines)
    # A pull request has test runs only if it was also checked on this machine.
    local = snapshot if isinstance(snapshot, Snapshot) else snapshot.local
    hidden = secrets.values(snapshot.change.files) | flagged_by_kingfisher(snapshot.change.files, snapshot)
    files = _with_findings_first(snapshot.change.files, result)
    diffs, left_out = _diffs(files, read, hidden, _uncovered_lines(local))
    if not isinstance(snapshot, Snapshot):
        left_out.append("Of most files of a pull request, only the added lines are shown.")
    grids: tuple[Grid, ...] = ()
    if local and local.grids:
        grids = scrub(local.grids, hidden)
    specs: tuple[Concern, ...] = ()
    if local and local.specs:
        specs = local.specs.concerned
    return Exhibits(grids=grids, files=tuple(diffs), left_out=tuple(left_out), specs=specs, policy_lines=policy_lines)


def _with_findings_first(files: Sequence[ChangedFile], result: Assessment) -> list[ChangedFile]:
    paths_with_findings = {finding.path for finding in result.findings}
    return sorted(files, key=lambda file: file.path not in paths_with_findings)


def _uncovered_lines(local: Snapshot | None) -> dict[str, set[int]]:
    """Return, by path, the changed lines that no test ran."""
    if not local or not local.depth:
        return {}
    return {file.path: set(file.uncovered) for file in local.depth.coverage}


def _diffs(
    files: list[ChangedFile], read: _ReadSides, hidden: set[str], uncovered: dict[str, set[int]]
) -> tuple[list[FileDiff], list[str]]:
    """Return as much of the files' diffs as a report has room for, and sentences that say what was left out."""
    diffs = []
    cut_short = []
    room = limits.REPORT_LINES
    for file in files[: limits.REPORT_FILES]:
        if room <= 0:
            break
        lines = list(_lines(file, read(file), hidden, uncovered.get(file.path, set())))
        most = min(room, _MOST_LINES_OF_A_FILE)
        if len(lines) > most:
            cut_short.append(file.path)
            lines = lines[:most]
        diffs.append(FileDiff(path=file.path, status=file.status, lines=tuple(lines)))
        room -= len(lines)
    notes = []
    unshown = [file.path for file in files[len(diffs) :]]
    if unshown:
        notes.append(f"Left out for size: {count(len(unshown), 'file')} ({listing(unshown, 10)}).")
    if cut_short:
        notes.append(f"Only the beginning is shown of {listing(cut_short, 10)}.")
    return diffs, notes


def _lines(file: ChangedFile, sides: Sides | None, hidden: set[str], uncovered: set[int]) -> Iterator[DiffLine]:
    """Return a file's diff, or only its added lines if its sides are unknown or too long to compare."""
    if file.kind != "text":
        return iter(())
    sides = sides or _sides_in_snapshot(file)
    if sides is None or any(side.count("\n") > limits.REPORT_LINES for side in sides):
        return _added_lines(file, hidden, uncovered)
    old, new = sides
    return _compared_lines(_redacted_lines(old, hidden), _redacted_lines(new, hidden), uncovered)


def _sides_in_snapshot(file: ChangedFile) -> Sides | None:
    """Return a file's two sides, if the snapshot holds them whole."""
    if file.excerpt or not (file.old or file.new):
        return None
    return file.old or "", file.new or ""


def _redacted_lines(text: str, hidden: set[str]) -> list[str]:
    if not text:
        return []
    return redact(text, hidden).removesuffix("\n").split("\n")


def _added_lines(file: ChangedFile, hidden: set[str], uncovered: set[int]) -> Iterator[DiffLine]:
    for index, hunk in enumerate(file.added):
        if index > 0:
            yield _line("@", None, "", uncovered)
        texts = redact(hunk.text, hidden).split("\n")
        for number, text in enumerate(texts, hunk.start):
            yield _line("+", number, text, uncovered)


def _compared_lines(old: list[str], new: list[str], uncovered: set[int]) -> Iterator[DiffLine]:
    """Yield the lines that differ, and a few unchanged ones around each stretch of them."""
    stretches = difflib.SequenceMatcher(None, old, new).get_grouped_opcodes()
    for index, stretch in enumerate(stretches):
        if index > 0:
            yield _line("@", None, "", uncovered)
        for operation, old_start, old_end, new_start, new_end in stretch:
            sign = " "
            if operation != "equal":
                sign = "+"
                for text in old[old_start:old_end]:
                    yield _line("-", None, text, uncovered)
            for number, text in enumerate(new[new_start:new_end], new_start + 1):
                yield _line(sign, number, text, uncovered)


def _line(sign: str, number: int | None, text: str, uncovered: set[int]) -> DiffLine:
    return DiffLine(sign=sign, number=number, text=shortened(text, _LONGEST_LINE), uncovered=number in uncovered)
