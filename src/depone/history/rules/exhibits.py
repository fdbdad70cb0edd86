"""What a report shows beside the assessment: the grid, the diff, the criteria and the policy's lines."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from depone.check.models.snapshot import Snapshot
from depone.core import limits
from depone.core.change import ChangedFile
from depone.core.credentials import redact, scrub
from depone.core.evidence import Assessment
from depone.core.runs import Grid
from depone.core.text import decode, listing
from depone.history.models.review import DiffLine, Exhibits, FileDiff
from depone.history.rules import diffs, file_notes
from depone.history.rules.diffs import Stretch
from depone.history.rules.file_notes import Version
from depone.history.rules.sealing import flagged_by_kingfisher
from depone.policy.load import Effective
from depone.pulls.models.snapshots import PullSnapshot, UnreadPull
from depone.report.translation import counted
from depone.report.translation import translated as _
from depone.scans.rules import secrets
from depone.specs.models import Concern


class Sides(NamedTuple):
    """A file before the change and after it, and where the two differ, as far as these are known."""

    old: Version | None = None
    new: Version | None = None
    stretches: Sequence[Stretch] | None = None


_ReadSides = Callable[[ChangedFile], Sides]
_MOST_LINES_OF_A_FILE = limits.REPORT_LINES // 5


def of(
    snapshot: Snapshot | PullSnapshot | UnreadPull,
    result: Assessment,
    effective: Effective,
    read: _ReadSides = lambda file: Sides(),
) -> Exhibits:
    """Return a report's exhibits. `read` gives a file's two sides, where the snapshot has only its new lines."""
    policy_lines = {rule.id: f"{rule.path}:{rule.line}" for rule in effective.rules() if rule.path}
    if isinstance(snapshot, UnreadPull):
        return Exhibits(policy_lines=policy_lines)
    # A pull request has test runs only if it was also checked on this machine.
    local = snapshot if isinstance(snapshot, Snapshot) else snapshot.local
    hidden = secrets.values(snapshot.change.files) | flagged_by_kingfisher(snapshot.change.files, snapshot)
    files = _with_findings_first(snapshot.change.files, result)
    shown, left_out = _diffs(files, read, hidden, _uncovered_lines(local))
    grids: tuple[Grid, ...] = ()
    if local and local.grids:
        grids = scrub(local.grids, hidden)
    specs: tuple[Concern, ...] = ()
    if local and local.specs:
        specs = scrub(local.specs.concerned, hidden)
    return Exhibits(grids=grids, files=tuple(shown), left_out=tuple(left_out), specs=specs, policy_lines=policy_lines)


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
    """Return as much of the files' diffs as a report has room for, and a sentence on the files that are left out."""
    shown = []
    room = limits.REPORT_LINES
    for file in files[: limits.REPORT_FILES]:
        if room <= 0:
            break
        diff = _diff(file, read(file), hidden, min(room, _MOST_LINES_OF_A_FILE), uncovered.get(file.path, set()))
        shown.append(diff)
        room -= len(diff.lines)
    unshown = [file.path for file in files[len(shown) :]]
    if not unshown:
        return shown, []
    left_out = counted("Left out for size: {n} file.", "Left out for size: {n} files.", len(unshown))
    return shown, [f"{left_out} ({listing(unshown, 10)})"]


def _diff(file: ChangedFile, sides: Sides, hidden: set[str], most: int, uncovered: set[int]) -> FileDiff:
    """Return up to `most` rows of a file's diff, with notes on all that they do not show."""
    notes = [redact(note, hidden) for note in file_notes.of(file, sides.old, sides.new)]
    rows = _compared_rows(file, sides, hidden)
    if rows is None:
        rows = diffs.only_added(file, hidden)
        notes += _why_only_added(file, sides)
    lines = []
    for row in islice(rows, most):
        lines.append(row.model_copy(update={"uncovered": row.number in uncovered}))
    rest = Counter(row.sign for row in rows)
    if rest["-"] or rest["+"]:
        sentence = _("Only the beginning is shown. Left out: {removed} removed and {added} added lines.")
        notes.append(sentence.format(removed=f"{rest['-']:,}", added=f"{rest['+']:,}"))
    return FileDiff(path=file.path, status=file.status, lines=tuple(lines), notes=tuple(notes))


def _compared_rows(file: ChangedFile, sides: Sides, hidden: set[str]) -> Iterator[DiffLine] | None:
    """Return the rows of a file's whole diff, or None if its two texts cannot be compared."""
    versions = [version for version in (sides.old, sides.new) if version]
    if any(version.is_text and version.size > len(version.data) for version in versions):
        return None
    if versions:
        old = _text_of(sides.old)
        new = _text_of(sides.new)
    elif file.kind != "text":
        return iter(())
    elif file.excerpt or not (file.old or file.new):
        return None
    else:
        old = file.old or ""
        new = file.new or ""

    stretches = sides.stretches
    if stretches is None:
        if old and new and max(old.count("\n"), new.count("\n")) > limits.REPORT_LINES:
            return None
        stretches = diffs.stretches_between(old, new)
    return diffs.compared(old, new, stretches, hidden)


def _text_of(version: Version | None) -> str:
    if version is None or not version.is_text:
        return ""
    return decode(version.data)


def _why_only_added(file: ChangedFile, sides: Sides) -> list[str]:
    if sides.old or sides.new:
        sentence = _("It is too large to compare. Only the added lines of its first {size} MiB are shown.")
        return [sentence.format(size=limits.SCANNED_BYTES // limits.MIB)]
    if file.status == "added" and not file.unread:
        return []
    return [_("Only the added lines are shown. See the pull request for any removed lines, or a change of mode.")]
