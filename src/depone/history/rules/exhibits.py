"""What a report shows beside the assessment: the grid, the diff, the criteria and the policy's lines."""

import difflib
from collections.abc import Callable, Iterator

from depone.check.models.snapshot import Snapshot
from depone.core import limits
from depone.core.change import ChangedFile
from depone.core.credentials import redact, scrub
from depone.core.evidence import Assessment
from depone.core.text import count, listing, shortened
from depone.history.models.review import DiffLine, Exhibits, FileDiff
from depone.policy.load import Effective
from depone.pulls.models.snapshots import PullSnapshot, UnreadPull
from depone.scans.rules import secrets

Sides = tuple[str, str]


def of(
    snapshot: Snapshot | PullSnapshot | UnreadPull,
    result: Assessment,
    effective: Effective,
    read: Callable[[ChangedFile], Sides | None] = lambda _: None,
) -> Exhibits:
    """Files with findings come first. `read` gives a file's two sides, where the snapshot has only its new lines."""
    lines = {rule.id: f"{rule.path}:{rule.line}" for rule in effective.rules() if rule.path}
    if isinstance(snapshot, UnreadPull):
        return Exhibits(policy_lines=lines)
    ran = snapshot if isinstance(snapshot, Snapshot) else snapshot.local
    every, flagged = snapshot.change.files, {finding.path for finding in result.findings}
    hidden = secrets.values(every) | secrets.flagged(
        every, next((s for s in snapshot.scans if s.scanner == "kingfisher"), None)
    )
    uncovered = {one.path: set(one.uncovered) for one in ran.depth.coverage} if ran and ran.depth else {}
    ordered, shown, cut, room = sorted(every, key=lambda file: file.path not in flagged), [], [], limits.REPORT_LINES
    for file in ordered[: limits.REPORT_FILES]:
        if room <= 0:
            break
        rows = list(_lines(file, read(file), hidden, uncovered.get(file.path, set())))
        most = min(room, limits.REPORT_LINES // 5)
        cut += [file.path] * (len(rows) > most)
        shown.append(FileDiff(path=file.path, status=file.status, lines=tuple(rows[:most])))
        room -= len(shown[-1].lines)
    rest = [file.path for file in ordered[len(shown) :]]
    left_out = [f"Left out for size: {count(len(rest), 'file')} ({listing(rest, 10)})."] * bool(rest)
    left_out += [f"Only the beginning is shown of {listing(cut, 10)}."] * bool(cut)
    left_out += ["Of most files of a pull request, only the added lines are shown."] * (ran is not snapshot)
    return Exhibits(
        grids=scrub(ran.grids or (), hidden) if ran else (),
        files=tuple(shown),
        left_out=tuple(left_out),
        specs=ran.specs.concerned if ran and ran.specs else (),
        policy_lines=lines,
    )


def _lines(file: ChangedFile, sides: Sides | None, hidden: set[str], uncovered: set[int]) -> Iterator[DiffLine]:
    def line(sign: str, number: int | None, text: str) -> DiffLine:
        return DiffLine(sign=sign, number=number, text=shortened(text, 200), uncovered=number in uncovered)

    if file.kind != "text":
        return
    sides = sides or ((file.old or "", file.new or "") if (file.old or file.new) and not file.excerpt else None)
    if sides is None or max(side.count("\n") for side in sides) > limits.REPORT_LINES:
        for index, hunk in enumerate(file.added):
            yield from [line("@", None, "")] * bool(index)
            yield from (line("+", *pair) for pair in enumerate(redact(hunk.text, hidden).split("\n"), hunk.start))
        return
    old, new = (redact(side, hidden).removesuffix("\n").split("\n") if side else [] for side in sides)
    for index, group in enumerate(difflib.SequenceMatcher(None, old, new).get_grouped_opcodes()):
        yield from [line("@", None, "")] * bool(index)
        for kind, first, last, start, end in group:
            yield from (line("-", None, text) for text in old[first:last] if kind != "equal")
            yield from (line(" " if kind == "equal" else "+", at + 1, new[at]) for at in range(start, end))
