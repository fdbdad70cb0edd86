"""Turns a pull request's list of files into the change that the rules read, fetching whole texts where needed."""

import asyncio
import re
from collections import Counter
from collections.abc import Callable, Sequence

from depone.core import limits
from depone.core.change import ChangedFile, Kind, Role, Status
from depone.core.gap import Gap
from depone.core.text import decode
from depone.github.models import Listing, Pull
from depone.github.patch import Patch
from depone.github.repository import Blob, FileDiff, Hosted
from depone.languages import settings
from depone.policy.schema import POLICY_PATH, Policy
from depone.testrun.collect import change as changes

_STATUSES: dict[str, Status] = {"added": "added", "copied": "added", "removed": "deleted", "renamed": "renamed"}
_MEDIA = re.compile(r".*\.(png|jpe?g|gif|webp|avif|ico|bmp|woff2?|ttf|otf|eot|mp[34]|wav|ogg|webm|pdf)", re.I)
_UNFETCHED = Gap(kind="cut_short", detail=f"only {limits.FETCHED_FILES} files are fetched whole")


def gap_in(listed: Listing[FileDiff], pull: Pull) -> Gap | None:
    """The pull request's own count decides whether the list is whole."""
    have = len(listed.items)
    if listed.gap and listed.gap.kind != "cut_short":
        return listed.gap
    if have >= pull.changed_files:
        return None
    detail = f"GitHub listed {have:,} of {pull.changed_files:,} files"
    remedy = "Split the pull request, or run `depone check` in a clone." if have >= limits.PULL_FILES else "Try again."
    return Gap(kind="cut_short", detail=detail, remedy=remedy)


def named(diffs: Sequence[FileDiff]) -> list[ChangedFile]:
    """The files by their paths alone, for deciding what else to ask before their texts are there."""
    return [ChangedFile(path=d.path, old_path=_old_path(d), status=_status(d), role="source") for d in diffs]


async def read(hosted: Hosted, pull: Pull, diffs: Sequence[FileDiff], policy: Policy) -> tuple[ChangedFile, ...]:
    role = changes.roles(policy)
    unchanged = await _merely_moved(hosted, pull, diffs)
    patches = {diff: _patch(diff) for diff in diffs}
    urgency = {diff: _urgency(diff, patches[diff], role) for diff in diffs if diff not in unchanged}
    wanted = sorted((diff for diff in urgency if urgency[diff]), key=urgency.__getitem__)[: limits.FETCHED_FILES]
    fetched = await asyncio.gather(*(_whole(hosted, pull, diff, patches[diff], role) for diff in wanted))
    whole = dict(zip(wanted, fetched, strict=True))
    files = []
    for diff in diffs:
        found = whole.get(diff, _UNFETCHED if urgency.get(diff) else None)
        files.append(found if isinstance(found, ChangedFile) else _from_patch(diff, patches[diff], role, found))
    return tuple(files)


async def _merely_moved(hosted: Hosted, pull: Pull, diffs: Sequence[FileDiff]) -> set[FileDiff]:
    """A rename without a patch is one without an edit, or one whose edit is too large to show."""
    moved = [diff for diff in diffs if diff.status == "renamed" and diff.patch is None]
    if not moved:
        return set()
    before = {entry.path: entry.sha for entry in (await hosted.tree(pull.base_sha, whole=True)).items}
    return {diff for diff in moved if diff.sha and before.get(diff.old_path or "") == diff.sha}


def _patch(diff: FileDiff) -> Patch | None:
    """The patch, if it shows every added line."""
    patch = Patch.parse(diff.patch) if diff.patch else None
    return patch if patch and (patch.whole or len(patch.added()) >= diff.additions) else None


def _urgency(diff: FileDiff, patch: Patch | None, role: Callable[[str], Role]) -> int:
    """0 if the patch will do; else 1 for the most urgent."""
    if diff.status == "removed" or (patch and patch.whole and diff.status == "added"):
        return 0
    if diff.path == POLICY_PATH or role(diff.path) == "workflow":
        return 1
    if patch is None:
        return 0 if _MEDIA.fullmatch(diff.path) and not diff.additions else 2
    roles = {role(diff.path), role(diff.old_path or diff.path)}
    return 3 if settings.is_mixed(diff.path) else 4 if "test" in roles else 0


async def _whole(
    hosted: Hosted, pull: Pull, diff: FileDiff, patch: Patch | None, role: Callable[[str], Role]
) -> ChangedFile | Gap:
    async def side(path: str, sha: str) -> tuple[bytes, int] | Gap | None:
        found = await hosted.file(path, sha, limits.SCANNED_BYTES)
        return (found.data[: limits.SCANNED_BYTES], found.size) if isinstance(found, Blob) else found

    asks = [side(diff.path, pull.head_sha)]
    if _status(diff) != "added" and not (patch and patch.whole):
        asks.append(side(diff.old_path or diff.path, pull.base_sha))
    new, old = (*await asyncio.gather(*asks), None)[:2]
    if not isinstance(new, tuple):
        return new or Gap(kind="not_found", detail="GitHub does not give the file")
    if patch and new[1] > limits.SCANNED_BYTES:
        return Gap(kind="cut_short", detail=f"it is larger than {limits.SCANNED_BYTES:,} bytes")
    if patch and patch.whole and _status(diff) != "added":
        text = patch.undo(decode(new[0]))
        if text is None:
            return Gap(kind="malformed", detail="GitHub's patch does not fit the file")
        old = text.encode(), len(text)
    if isinstance(old, Gap):
        return old
    return changes.describe(diff.path, _old_path(diff), _status(diff), "text", old, new, role)


def _from_patch(diff: FileDiff, patch: Patch | None, role: Callable[[str], Role], gap: Gap | None) -> ChangedFile:
    """`gap` says why the whole text is missing, if it was wanted."""
    status = _status(diff)
    old, new = (patch.excerpt(sign).encode() if patch else b"" for sign in "+-")
    sides = None if status == "added" else (old, len(old)), None if status == "deleted" else (new, len(new))
    kind: Kind = "binary" if patch is None and _MEDIA.fullmatch(diff.path) else "text"
    file = changes.describe(diff.path, _old_path(diff), status, kind, *sides, role)
    if patch and patch.whole and status in ("added", "deleted"):
        return file
    unread = None
    if gap and (patch is None or file.role == "workflow" or file.path == POLICY_PATH):
        unread = ("GitHub gave no patch, so it is unscanned: " if patch is None else "") + gap.detail
    update = {
        "added": changes.hunks(patch.added(), Counter(patch.removed())) if patch else (),
        "excerpt": bool(patch) or bool(gap),
        "unread": unread,
    }
    return file.model_copy(update=update | {"old": None, "new": None} if unread else update)


def _status(diff: FileDiff) -> Status:
    return _STATUSES.get(diff.status, "modified")


def _old_path(diff: FileDiff) -> str | None:
    return diff.old_path if diff.status == "renamed" else None
