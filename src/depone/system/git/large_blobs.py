"""Keeps snapshots of the work tree from filling the user's object store.

Each snapshot of a changing file adds a blob, which Git would keep for two weeks. So Depone notes the large blobs
that it added itself, and deletes old ones once they pass a budget. It never deletes a blob that was there before,
that another program has stored since, or that a ref, a reflog or an index leads to.
"""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from depone.core import limits
from depone.core.base import Value
from depone.core.errors import DeponeError
from depone.system import files
from depone.system.git.repository import Repository, split_rows


class _Note(Value):
    """A blob that a snapshot added. It is stored under the blob's id, and may be lost at no harm."""

    size: int
    # Git renews an object's time whenever a program stores it again.
    stored_at: int
    # When the newest snapshot that holds the blob was taken.
    used_at: int
    # The processes that took such a snapshot, and may still be reading it.
    readers: tuple[int, ...] = ()


@contextmanager
def bounded(repo: Repository, index: Mapping[str, str]) -> Iterator[None]:
    """Note the large blobs that the block adds to the index in this environment, then delete old ones."""
    if repo.own_index:
        # This is an agent's work tree, and the snapshot is the only copy of its work.
        yield
        return
    notes = _own_blobs(repo)
    before = _loose_objects(repo)
    yield
    # A clean-up that fails, as when Git packs its objects meanwhile, must not cost the snapshot.
    with suppress(OSError, DeponeError):
        added = _large_among(repo, _loose_objects(repo) - before)
        if added or notes:
            notes |= _note_use(repo, index, added | notes)
            _delete(repo, _surplus(notes))


def _own_blobs(repo: Repository) -> dict[str, _Note]:
    """Return the noted blobs that no other program has stored or packed since, and forget the others."""
    notes = {}
    for file in _notes_folder(repo).glob("[0-9a-f]*"):
        with suppress(OSError, ValueError):
            note = _Note.model_validate_json(file.read_bytes())
            if _object_file(repo, file.name).stat().st_mtime_ns == note.stored_at:
                notes[file.name] = note
                continue
        with suppress(OSError):
            file.unlink()
    return notes


def _loose_objects(repo: Repository) -> set[str]:
    """Return the ids of the objects that have a file of their own."""
    objects = repo.common_dir / "objects"
    ids: set[str] = set()
    with suppress(OSError):
        for prefix in os.listdir(objects):
            if len(prefix) == 2:
                ids.update(prefix + rest for rest in os.listdir(objects / prefix))
    return ids


def _large_among(repo: Repository, ids: set[str]) -> dict[str, _Note]:
    notes = {}
    for sha in ids:
        status = _object_file(repo, sha).stat()
        if status.st_size >= limits.LARGE_BLOB_BYTES:
            notes[sha] = _Note(size=status.st_size, stored_at=status.st_mtime_ns, used_at=0)
    return notes


def _note_use(repo: Repository, index: Mapping[str, str], notes: Mapping[str, _Note]) -> dict[str, _Note]:
    """Write and return a fresh note for each of these blobs that the snapshot holds."""
    rows = split_rows(repo.run("ls-files", "--stage", "-z", env=index))
    in_snapshot = {row.split()[1].decode() for row in rows}
    now = time.time_ns()
    fresh = {}
    for sha in in_snapshot.intersection(notes):
        fresh[sha] = _Note(
            size=notes[sha].size,
            stored_at=_object_file(repo, sha).stat().st_mtime_ns,
            used_at=now,
            readers=(*_other_readers(notes[sha]), os.getpid()),
        )
        files.replace(_notes_folder(repo) / sha, fresh[sha].model_dump_json())
    return fresh


def _surplus(notes: Mapping[str, _Note]) -> dict[str, _Note]:
    """Return the old blobs, if together they are past the budget."""
    # A check reads the work tree before and after the tests, and then compares the two snapshots.
    newest_two = sorted({note.used_at for note in notes.values()})[-2:]
    old = {}
    for sha, note in notes.items():
        if note.used_at not in newest_two and not _other_readers(note):
            old[sha] = note
    if sum(note.size for note in old.values()) <= limits.OLD_BLOBS_BYTES:
        return {}
    return old


def _other_readers(note: _Note) -> list[int]:
    """Return the other processes that used the blob and are still running."""
    import psutil  # Most repositories have no large blob, and need not load it.

    return [pid for pid in note.readers if pid != os.getpid() and psutil.pid_exists(pid)]


def _delete(repo: Repository, notes: Mapping[str, _Note]) -> None:
    """Delete those of the blobs that Git itself would prune. The others are the user's or a task's from now on."""
    if not notes:
        return
    unreachable = set(repo.ask("prune", "--dry-run").split())
    for sha, note in notes.items():
        file = _object_file(repo, sha)
        if sha in unreachable and file.stat().st_mtime_ns == note.stored_at:
            if os.name == "nt":
                # Git makes its objects read-only, and Windows does not delete such a file.
                file.chmod(0o644)
            file.unlink()
        (_notes_folder(repo) / sha).unlink(missing_ok=True)


def _object_file(repo: Repository, sha: str) -> Path:
    return repo.common_dir / "objects" / sha[:2] / sha[2:]


def _notes_folder(repo: Repository) -> Path:
    return repo.state_dir / "large-blobs"
