"""Turns a pull request's list of files into the change that the rules read, fetching whole texts where needed."""

import asyncio
import re
from collections import Counter
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any

from depone.core import agent_files, limits
from depone.core.change import ChangedFile, Kind, Role, Status
from depone.core.gap import Gap
from depone.core.text import decode
from depone.github.models import Listing, Pull
from depone.github.patch import Patch
from depone.github.repository import Blob, FileDiff, Hosted
from depone.languages import settings
from depone.policy.schema import POLICY_PATH, Policy
from depone.testrun.collect import change as changes

RoleOf = Callable[[str], Role]
# The first bytes of one version of a file, and its size.
Content = tuple[bytes, int]

_STATUSES: dict[str, Status] = {"added": "added", "copied": "added", "removed": "deleted", "renamed": "renamed"}
_MEDIA = re.compile(r".*\.(png|jpe?g|gif|webp|avif|ico|bmp|woff2?|ttf|otf|eot|mp[34]|wav|ogg|webm|pdf)", re.I)
_UNFETCHED = Gap(kind="cut_short", detail=f"only {limits.FETCHED_FILES} files are fetched whole")


class _Need(IntEnum):
    """Why a file's whole text is needed. Only so many are fetched, and the lowest number goes first."""

    POLICY_OR_WORKFLOW = 1
    NO_PATCH = 2
    TEST_SETTINGS = 3
    TEST = 4


def gap_in(listed: Listing[FileDiff], pull: Pull) -> Gap | None:
    """Return why the list of files is not whole. The pull request's own count decides whether it was cut short."""
    if listed.gap and listed.gap.kind != "cut_short":
        return listed.gap
    listed_count = len(listed.items)
    if listed_count >= pull.changed_files:
        return None
    remedy = "Try again."
    if listed_count >= limits.PULL_FILES:
        remedy = "Split the pull request, or run `depone check` in a clone."
    detail = f"GitHub listed {listed_count:,} of {pull.changed_files:,} files"
    return Gap(kind="cut_short", detail=detail, remedy=remedy)


def paths_only(diffs: Sequence[FileDiff]) -> list[ChangedFile]:
    """Return the files by their paths alone, for deciding what else to ask before their texts are there."""
    return [
        ChangedFile(path=diff.path, old_path=_old_path(diff), status=_status(diff), role="source") for diff in diffs
    ]


async def read(hosted: Hosted, pull: Pull, diffs: Sequence[FileDiff], policy: Policy) -> tuple[ChangedFile, ...]:
    """Return a changed file for each of `diffs`: with whole texts where needed, and otherwise from its patch."""
    role_of = changes.roles(policy)
    merely_moved = await _merely_moved(hosted, pull, diffs)
    patches = {diff: _usable_patch(diff) for diff in diffs}

    needs: dict[FileDiff, _Need] = {}
    for diff in diffs:
        if diff in merely_moved:
            continue
        need = _need_for_whole_text(diff, patches[diff], role_of)
        if need is not None:
            needs[diff] = need

    chosen = sorted(needs, key=lambda diff: needs[diff])[: limits.FETCHED_FILES]
    results = await asyncio.gather(*[_fetch_whole(hosted, pull, diff, patches[diff], role_of) for diff in chosen])
    fetched = dict(zip(chosen, results, strict=True))

    files = []
    for diff in diffs:
        whole = fetched.get(diff, _UNFETCHED)
        if diff not in needs:
            files.append(_from_patch(diff, patches[diff], role_of, gap=None))
        elif isinstance(whole, Gap):
            files.append(_from_patch(diff, patches[diff], role_of, gap=whole))
        else:
            files.append(whole)
    return tuple(files)


async def _merely_moved(hosted: Hosted, pull: Pull, diffs: Sequence[FileDiff]) -> set[FileDiff]:
    """Return the files that were renamed without an edit."""
    # A rename also comes without a patch if its edit is too large to show, so the blob ids are compared.
    renamed = [diff for diff in diffs if diff.status == "renamed" and diff.patch is None]
    if not renamed:
        return set()
    base_tree = await hosted.tree(pull.base_sha, whole=True)
    base_shas = {entry.path: entry.sha for entry in base_tree.items}
    return {diff for diff in renamed if diff.sha and base_shas.get(diff.old_path or "") == diff.sha}


def _usable_patch(diff: FileDiff) -> Patch | None:
    """Return the file's patch, if it shows every added line."""
    if not diff.patch:
        return None
    patch = Patch.parse(diff.patch)
    if patch.whole or len(patch.added()) >= diff.additions:
        return patch
    return None


def _need_for_whole_text(diff: FileDiff, patch: Patch | None, role_of: RoleOf) -> _Need | None:
    """Return why a file must be fetched whole, or None if its patch will do."""
    if diff.status == "removed":
        return None
    if diff.status == "added" and patch and patch.whole:
        return None
    if diff.path == POLICY_PATH or role_of(diff.path) == "workflow":
        return _Need.POLICY_OR_WORKFLOW
    if patch is None:
        if _MEDIA.fullmatch(diff.path) and not diff.additions:
            return None
        return _Need.NO_PATCH
    if settings.is_mixed(diff.path) or agent_files.kind_of(diff.path) == "settings":
        return _Need.TEST_SETTINGS
    if "test" in (role_of(diff.path), role_of(diff.old_path or diff.path)):
        return _Need.TEST
    return None


async def _fetch_whole(
    hosted: Hosted, pull: Pull, diff: FileDiff, patch: Patch | None, role_of: RoleOf
) -> ChangedFile | Gap:
    """Return a changed file with its whole old and new texts, or why they cannot be had."""
    status = _status(diff)
    has_whole_patch = patch is not None and patch.whole
    old = None
    if status == "added" or has_whole_patch:
        # A whole patch gives the old text from the new one, which saves a request.
        new = await _fetch(hosted, diff.path, pull.head_sha)
    else:
        new, old = await asyncio.gather(
            _fetch(hosted, diff.path, pull.head_sha), _fetch(hosted, diff.old_path or diff.path, pull.base_sha)
        )

    if new is None:
        return Gap(kind="not_found", detail="GitHub does not give the file")
    if isinstance(new, Gap):
        return new
    new_bytes, new_size = new
    if patch and new_size > limits.SCANNED_BYTES:
        return Gap(kind="cut_short", detail=f"it is larger than {limits.SCANNED_BYTES:,} bytes")

    if patch and patch.whole and status != "added":
        old_text = patch.undo(decode(new_bytes))
        if old_text is None:
            return Gap(kind="malformed", detail="GitHub's patch does not fit the file")
        old = (old_text.encode(), len(old_text))
    if isinstance(old, Gap):
        return old
    return changes.describe(diff.path, _old_path(diff), status, "text", old, new, role_of)


async def _fetch(hosted: Hosted, path: str, sha: str) -> Content | Gap | None:
    found = await hosted.file(path, sha, limits.SCANNED_BYTES)
    if isinstance(found, Blob):
        return found.data[: limits.SCANNED_BYTES], found.size
    return found


def _from_patch(diff: FileDiff, patch: Patch | None, role_of: RoleOf, gap: Gap | None) -> ChangedFile:
    """Return a changed file from what its patch shows. `gap` says why the whole text is missing, if it was needed."""
    status = _status(diff)
    old = None if status == "added" else _excerpt(patch, without="+")
    new = None if status == "deleted" else _excerpt(patch, without="-")
    kind: Kind = "text"
    if patch is None and _MEDIA.fullmatch(diff.path):
        kind = "binary"
    file = changes.describe(diff.path, _old_path(diff), status, kind, old, new, role_of)
    if patch and patch.whole and status in ("added", "deleted"):
        # Such a patch is the whole file.
        return file

    # The line numbers of an excerpt are not those of the file, so the added lines are taken from the patch.
    added = changes.hunks(patch.added(), Counter(patch.removed())) if patch else ()
    unread = _why_unread(file, patch, gap)
    update: dict[str, Any] = {"added": added, "excerpt": patch is not None or gap is not None, "unread": unread}
    if unread:
        update["old"] = None
        update["new"] = None
    return file.model_copy(update=update)


def _excerpt(patch: Patch | None, without: str) -> Content:
    if patch is None:
        return b"", 0
    data = patch.excerpt(without).encode()
    return data, len(data)


def _why_unread(file: ChangedFile, patch: Patch | None, gap: Gap | None) -> str | None:
    """Return why a file cannot be judged at all, or None if its patch is enough."""
    if gap is None:
        return None
    if patch is None:
        return f"GitHub gave no patch, so it is unscanned: {gap.detail}"
    if file.role == "workflow" or file.path == POLICY_PATH:
        # These are parsed as YAML, for which an excerpt is of no use.
        return gap.detail
    return None


def _status(diff: FileDiff) -> Status:
    return _STATUSES.get(diff.status, "modified")


def _old_path(diff: FileDiff) -> str | None:
    """Return the path before a rename. GitHub also gives one for a copy, which counts as a new file."""
    return diff.old_path if diff.status == "renamed" else None
