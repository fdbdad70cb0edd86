"""Reads the changed files into what the rules need, holding one file's bytes at a time."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from depone.core import limits
from depone.core.change import ChangedFile, Hunk, Kind, Role, Status
from depone.core.text import decode
from depone.guard.paths import Globs
from depone.guard.standing import STATE_FILES
from depone.languages import settings
from depone.languages.edits import may_hold_tests
from depone.languages.roles import PRODUCT, role_of
from depone.languages.sameness import same_program
from depone.policy.schema import POLICY_PATH, Policy
from depone.system.git.repository import Entry, Repository, shown
from depone.system.git.trees import Delta

_Blob = tuple[bytes, int]
_WHOLE_TEXT: frozenset[Role] = frozenset({"test", "settings", "workflow"})
_SUPPORT_BYTES = 64 * limits.KIB


def read(repo: Repository, deltas: Sequence[Delta], policy: Policy) -> Iterator[ChangedFile]:
    role = roles(policy)
    sides = [entry for delta in deltas for entry in (delta.old, delta.new) if _has_blob(entry)]
    blobs = repo.blobs([entry.sha for entry in sides if entry], limits.SCANNED_BYTES)
    acted = False  # After the first edit that changes the program, the others need no comparing.
    for delta in deltas:
        old, new = (next(blobs) if _has_blob(entry) else None for entry in (delta.old, delta.new))
        file = _file(delta, old, new, role)
        if not acted and file.roles & PRODUCT:
            acted = not _same_program(delta, old, new)
            file = file.model_copy(update={"same_program": not acted})
        yield file


def _same_program(delta: Delta, old: _Blob | None, new: _Blob | None) -> bool:
    if not (delta.old and delta.new and old and new) or max(old[1], new[1]) > limits.SCANNED_BYTES:
        return False
    in_place = delta.old.path == delta.new.path and delta.old.mode == delta.new.mode != "120000"
    return in_place and same_program(delta.path, decode(old[0]), decode(new[0]))


def _has_blob(entry: Entry | None) -> bool:
    return entry is not None and entry.mode != "160000"


def roles(policy: Policy) -> Callable[[str], Role]:
    """A script that the policy's test command names decides how tests run, so it is a setting."""
    more = Globs(policy.tests.paths)
    named = {posixpath.normpath(word) for word in re.findall(r"[\w./-]+", policy.tests.command or "")}

    def role(path: str) -> Role:
        found = role_of(path, more)
        return "settings" if found == "source" and path in named and re.search(r"test|check|run|ci\b", path) else found

    return role


def _file(delta: Delta, old: _Blob | None, new: _Blob | None, role_for: Callable[[str], Role]) -> ChangedFile:
    path, entry = delta.path, delta.new or delta.old
    assert entry
    old_path = shown(delta.old.path) if delta.old and delta.old.path != entry.path else None
    status: Status = "added" if not delta.old else "deleted" if not delta.new else "renamed" if old_path else "modified"
    kind: Kind = "submodule" if entry.mode == "160000" else "link" if entry.mode == "120000" else "text"
    same = bool(delta.old and delta.old.sha == entry.sha)
    file = describe(path, old_path, status, kind, old, new, role_for)
    return file.model_copy(update={"unread": None}) if same and file.unread else file


def describe(
    path: str,
    old_path: str | None,
    status: Status,
    kind: Kind,
    old: _Blob | None,
    new: _Blob | None,
    role_for: Callable[[str], Role],
) -> ChangedFile:
    """Each side is the first bytes of the file, and its size."""
    if kind == "text" and b"\0" in (new or old or (b"", 0))[0][:8000]:
        kind = "binary"
    old_text, new_text = (None if blob is None else _text(blob[0], kind) for blob in (old, new))
    role, old_role = role_for(path), role_for(old_path) if old_path else None
    mixed = settings.is_mixed(path) and role != "support"
    if mixed and not old_path and settings.only_tests_differ(path, old_text, new_text):
        differs = settings.test_part(path, old_text) != settings.test_part(path, new_text)
        role = "settings" if differs else role
    whole = kind == "text" and (
        mixed
        or path == POLICY_PATH
        or posixpath.basename(path) in STATE_FILES
        or not _WHOLE_TEXT.isdisjoint({role, old_role})
        or (role == "support" and max(len(old_text or ""), len(new_text or "")) <= _SUPPORT_BYTES)
        or (role != "support" and any(may_hold_tests(path, text) for text in (old_text, new_text) if text))
    )
    cut = new is not None and new[1] > limits.SCANNED_BYTES
    return ChangedFile(
        path=path,
        old_path=old_path,
        status=status,
        kind=kind,
        role=role,
        old_role=old_role,
        added=_added(old_text, new_text),
        old=old_text if whole else None,
        new=new_text if whole else None,
        unread=f"only its first {limits.SCANNED_BYTES // limits.MIB} MiB are read" if cut else None,
    )


def _text(data: bytes, kind: Kind) -> str:
    if kind == "binary":  # Its readable stretches, so that a stray NUL cannot hide a token.
        return b"\n".join(re.findall(rb"[ -~]{20,}", data.replace(b"\0", b""))).decode()
    return decode(data)


def _added(old: str | None, new: str | None) -> tuple[Hunk, ...]:
    """The lines that only the new text has. A line that merely moved is not one."""
    if not old:
        return (Hunk(start=1, text=new.removesuffix("\n")),) if new else ()
    lines = new.removesuffix("\n").split("\n") if new else ()
    return hunks(enumerate(lines, 1), Counter(old.removesuffix("\n").split("\n")))


def hunks(lines: Iterable[tuple[int, str]], unmatched: Counter[str]) -> tuple[Hunk, ...]:
    """Numbered lines in runs, without those that `unmatched` accounts for."""
    runs: list[tuple[int, list[str]]] = []
    for number, line in lines:
        if unmatched[line] > 0:
            unmatched[line] -= 1
        elif runs and runs[-1][0] + len(runs[-1][1]) == number:
            runs[-1][1].append(line)
        else:
            runs.append((number, [line]))
    return tuple(Hunk(start=start, text="\n".join(lines)) for start, lines in runs)
