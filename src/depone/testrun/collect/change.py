"""Reads the changed files into what the rules need, holding one file's bytes at a time."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

from depone.core import agent_files, limits
from depone.core.change import ChangedFile, Hunk, Kind, Role, Status
from depone.core.text import decode
from depone.guard.paths import Globs
from depone.guard.standing import STATE_FILES
from depone.languages import settings
from depone.languages.edits import blend, inline_outline, may_hold_tests
from depone.languages.outline import squeeze
from depone.languages.registry import language_of
from depone.languages.roles import PRODUCT, role_of
from depone.languages.sameness import same_program
from depone.policy.schema import POLICY_PATH, Policy
from depone.system.git.repository import LINK, SUBMODULE, Entry, Repository, shown
from depone.system.git.trees import Delta
from depone.testrun.collect import sides

# The first bytes of a file, and its size.
_Blob = tuple[bytes, int]
_WHOLE_TEXT: frozenset[Role] = frozenset({"test", "settings", "workflow"})
_SUPPORT_BYTES = 64 * limits.KIB
_PAGES = (".md", ".markdown", ".rst", ".txt")
# The files in which a project would switch doctests on.
_MAY_RUN_DOCTESTS = ("*.py", "*.toml", "*.ini", "*.cfg", "*.sh", "*.yml", "*.yaml", "*akefile")


def read(repo: Repository, span: tuple[str, str], deltas: Sequence[Delta], policy: Policy) -> Iterator[ChangedFile]:
    """Yield each changed file. `span` has the two trees between which the `deltas` lie."""
    guess = roles(policy)
    decided = sides.decide(repo, span, deltas, guess)

    def role_for(path: str) -> Role:
        return decided[path].role if path in decided else guess(path)

    @cache
    def may_run_doctests() -> bool:
        return any(repo.matching(tree, "doctest", _MAY_RUN_DOCTESTS) for tree in span)

    blobs = repo.blobs(_blob_ids(deltas), limits.SCANNED_BYTES)
    # After the first edit that changes the program, the others need no comparing.
    program_differs = False
    for delta in deltas:
        old = next(blobs) if _has_blob(delta.old) else None
        new = next(blobs) if _has_blob(delta.new) else None
        file = _file(delta, old, new, role_for)
        doubts = [decided[path].doubt for path in file.paths if path in decided]
        if any(doubts):
            file = file.model_copy(update={"doubt": doubts[0]})
        # A blend would lose the bytes that are not UTF-8.
        can_be_blended = _is_utf8(old) and _is_utf8(new)
        if can_be_blended and _inline_tests_differ(file) and (file.path.endswith(".rs") or may_run_doctests()):
            file = file.model_copy(update={"crosses_inside": True})
        if not program_differs and file.roles & PRODUCT:
            program_differs = not _same_program(delta, old, new, file)
            file = file.model_copy(update={"same_program": not program_differs})
        yield file


def _blob_ids(deltas: Sequence[Delta]) -> list[str]:
    ids = []
    for delta in deltas:
        for entry in (delta.old, delta.new):
            if entry and _has_blob(entry):
                ids.append(entry.sha)
    return ids


def _has_blob(entry: Entry | None) -> bool:
    return entry is not None and entry.mode != SUBMODULE


def _is_utf8(blob: _Blob | None) -> bool:
    if blob is None:
        return True
    try:
        blob[0].decode()
    except UnicodeDecodeError:
        return False
    return True


def _inline_tests_differ(file: ChangedFile) -> bool:
    """Return whether a source file or page has tests inside that differ, and that can be taken apart from the rest."""
    if not file.roles <= {"source", "docs"} or file.unread or (file.old is None and file.new is None):
        return False
    if language_of(file.path) is None and not file.path.endswith(_PAGES):
        return False
    versions = []
    for text in (file.old, file.new):
        tests = inline_outline(file.path, text)
        if not tests.whole:
            return False
        parts = [(test.name, test.code, test.around) for test in tests.definitions]
        versions.append((parts, [squeeze(statement.text) for statement in tests.rest]))
    return versions[0] != versions[1]


def _same_program(delta: Delta, old: _Blob | None, new: _Blob | None, file: ChangedFile) -> bool:
    """Return whether an edit changes nothing that the product runs."""
    if not (delta.old and delta.new and old and new) or max(old[1], new[1]) > limits.SCANNED_BYTES:
        return False
    if delta.old.path != delta.new.path or delta.old.mode != delta.new.mode or delta.new.mode == LINK:
        return False
    old_text = decode(old[0])
    new_text = decode(new[0])
    if file.crosses_inside:
        old_text = blend(file.path, old_text, "")
        new_text = blend(file.path, new_text, "")
        if _lines_with_text(old_text) == _lines_with_text(new_text):
            return True
    return same_program(delta.path, old_text, new_text)


def _lines_with_text(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.strip()]


def roles(policy: Policy) -> Callable[[str], Role]:
    """Return a function that guesses a file's role from its path and the policy."""
    more_tests = Globs(policy.tests.paths)
    in_the_command = {posixpath.normpath(word) for word in re.findall(r"[\w./-]+", policy.tests.command or "")}

    def role(path: str) -> Role:
        found = role_of(path, more_tests)
        if found == "source" and path in in_the_command and re.search(r"test|check|run|ci\b", path):
            # A script that the test command names decides how tests run.
            return "settings"
        return found

    return role


def _file(delta: Delta, old: _Blob | None, new: _Blob | None, role_for: Callable[[str], Role]) -> ChangedFile:
    entry = delta.new or delta.old
    assert entry
    old_path = None
    if delta.old and delta.old.path != entry.path:
        old_path = shown(delta.old.path)
    file = describe(delta.path, old_path, _status_of(delta), _kind_of(entry), old, new, role_for)
    if file.unread and delta.old and delta.old.sha == entry.sha:
        # It was only moved or deleted, so there is nothing new to read.
        return file.model_copy(update={"unread": None})
    return file


def _status_of(delta: Delta) -> Status:
    if delta.old is None:
        return "added"
    if delta.new is None:
        return "deleted"
    if delta.old.path != delta.new.path:
        return "renamed"
    return "modified"


def _kind_of(entry: Entry) -> Kind:
    if entry.mode == SUBMODULE:
        return "submodule"
    if entry.mode == LINK:
        return "link"
    return "text"


def describe(
    path: str,
    old_path: str | None,
    status: Status,
    kind: Kind,
    old: _Blob | None,
    new: _Blob | None,
    role_for: Callable[[str], Role],
) -> ChangedFile:
    """Return a changed file. Each side is given as the first bytes of the file, and its size."""
    latest = new or old
    if kind == "text" and latest and b"\0" in latest[0][:8000]:
        kind = "binary"
    old_text = _text(old, kind)
    new_text = _text(new, kind)

    role = role_for(path)
    old_role = role_for(old_path) if old_path else None
    is_mixed = settings.is_mixed(path) and role != "support"
    if is_mixed and not old_path and _only_test_settings_differ(path, old_text, new_text):
        role = "settings"

    unread = None
    if new is not None and new[1] > limits.SCANNED_BYTES:
        unread = f"only its first {limits.SCANNED_BYTES // limits.MIB} MiB are read"
    added = _added(old_text, new_text)
    file = ChangedFile(
        path=path, old_path=old_path, status=status, kind=kind, role=role, old_role=old_role, added=added, unread=unread
    )
    if kind == "text" and (is_mixed or _rules_need_its_text(file, [old_text or "", new_text or ""])):
        return file.model_copy(update={"old": old_text, "new": new_text})
    return file


def _only_test_settings_differ(path: str, old: str | None, new: str | None) -> bool:
    return settings.only_tests_differ(path, old, new) and settings.test_part(path, old) != settings.test_part(path, new)


def _rules_need_its_text(file: ChangedFile, texts: Sequence[str]) -> bool:
    if file.path == POLICY_PATH or posixpath.basename(file.path) in STATE_FILES or file.roles & _WHOLE_TEXT:
        return True
    if any(agent_files.kind_of(path) for path in file.paths):
        return True
    if file.role == "support":
        return max(map(len, texts)) <= _SUPPORT_BYTES
    return any(may_hold_tests(file.path, text) for text in texts if text)


def _text(blob: _Blob | None, kind: Kind) -> str | None:
    if blob is None:
        return None
    if kind == "binary":
        # Its readable stretches are kept, so that a stray NUL cannot hide a token.
        return b"\n".join(re.findall(rb"[ -~]{20,}", blob[0].replace(b"\0", b""))).decode()
    return decode(blob[0])


def _added(old: str | None, new: str | None) -> tuple[Hunk, ...]:
    """Return the lines that only the new text has. A line that merely moved is not one."""
    if not new:
        return ()
    if not old:
        return (Hunk(start=1, text=new.removesuffix("\n")),)
    lines = new.removesuffix("\n").split("\n")
    return hunks(enumerate(lines, 1), Counter(old.removesuffix("\n").split("\n")))


def hunks(lines: Iterable[tuple[int, str]], unmatched: Counter[str]) -> tuple[Hunk, ...]:
    """Return numbered lines in runs, without those that `unmatched` accounts for."""
    runs: list[tuple[int, list[str]]] = []
    for number, line in lines:
        if unmatched[line] > 0:
            unmatched[line] -= 1
        elif runs and runs[-1][0] + len(runs[-1][1]) == number:
            runs[-1][1].append(line)
        else:
            runs.append((number, [line]))
    return tuple(Hunk(start=start, text="\n".join(lines)) for start, lines in runs)
