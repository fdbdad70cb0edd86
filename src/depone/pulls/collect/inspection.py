"""Inspects the files of a pull request, fetching the few whole texts that this needs."""

import asyncio
from collections.abc import Awaitable, Sequence

from depone.core import limits
from depone.core.change import ChangedFile
from depone.core.text import decode
from depone.github.models import Pull
from depone.github.patch import Patch
from depone.github.repository import Blob, FileDiff, Hosted
from depone.scans.models import FileVersions, Inspection
from depone.scans.rules import inspection


async def inspect(hosted: Hosted, pull: Pull, diffs: Sequence[FileDiff], files: Sequence[ChangedFile]) -> Inspection:
    """Inspect a pull request. `files` describes `diffs`, in the same order."""
    reads: list[Awaitable[FileVersions]] = []
    for diff, file in zip(diffs, files, strict=True):
        if inspection.needs_whole_texts(file):
            may_fetch = len(reads) < limits.FETCHED_FILES
            reads.append(_versions(hosted, pull, diff, file, may_fetch=may_fetch))
    return inspection.inspect_files(await asyncio.gather(*reads))


async def _versions(hosted: Hosted, pull: Pull, diff: FileDiff, file: ChangedFile, *, may_fetch: bool) -> FileVersions:
    """Return a file's whole texts, or else what the patch shows of them."""
    if not file.excerpt and (file.old is not None or file.new is not None):
        return FileVersions(file, file.old, file.new)
    patch = Patch.parse(diff.patch or "")
    if file.status == "deleted":
        return FileVersions(file, old=patch.excerpt(without="+"), new=None)
    if file.status == "added":
        return FileVersions(file, old=None, new=_added_lines_in_place(file))
    if may_fetch:
        new = await _fetch(hosted, file.path, pull.head_sha)
        old = patch.undo(new or "")
        if old is None:
            old = await _fetch(hosted, file.paths[0], pull.base_sha)
        if old is not None and new is not None:
            return FileVersions(file, old, new)
    return FileVersions(file, old="\n".join(patch.removed()), new=_added_lines_in_place(file))


async def _fetch(hosted: Hosted, path: str, sha: str) -> str | None:
    found = await hosted.file(path, sha, limits.SCANNED_BYTES)
    if isinstance(found, Blob) and found.size <= limits.SCANNED_BYTES:
        return decode(found.data)
    return None


def _added_lines_in_place(file: ChangedFile) -> str:
    """Return a text that has each added line at its own number, and empty lines between them."""
    lines = dict(file.added_lines())
    last_number = max(lines, default=0)
    return "\n".join(lines.get(number, "") for number in range(1, last_number + 1))
