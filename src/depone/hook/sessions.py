"""What the hook remembers of one session in one work tree, so that a turn is judged by what its agent changed.

A turn begins with a prompt or, where the client reports none, with the first call that may write. It ends when the
agent is let stop. All of this can be lost: the stop hook then checks the whole change, as `depone check` does.
"""

import json
import os
import time

from depone.guard.workspace import Workspace
from depone.hook import outside

FOLDER = "sessions"
# Git removes the trees that nothing refers to after two weeks, so nothing here is trusted for that long.
KEPT_SECONDS = 7 * 24 * 3600
# The files of a turn. `turn` is its Mark, and the last three belong to `depone.turns`.
_TURN_FILES = ("turn", "names", "objections", "job", "outcome")
_LEFT_OUT = ("--exclude-standard", "--exclude=node_modules", "--exclude=.venv", "--exclude=__pycache__")


class Mark:
    """The work tree at one moment."""

    # In seconds since 1970.
    at = 0.0
    head = ""
    # The length of HEAD's reflog.
    moves = 0
    # It differs once any file has been written, and is HEAD's id while all are as HEAD has them.
    stamp = ""
    # The Git tree of all its files. It is empty if that is HEAD's, or could not be made.
    tree = ""
    # At the end of a turn whose check did not pass, the tree that it was checked against.
    unsettled_base = ""

    def __init__(self, fields: dict[str, object] | None = None) -> None:
        self.__dict__.update(fields or {})

    @classmethod
    def now(cls, workspace: Workspace) -> "Mark":
        """Return a mark without its tree, which only Depone itself can make."""
        mark = cls()
        mark.at = time.time()
        mark.head = outside.git(workspace, ["rev-parse", "--quiet", "--verify", "HEAD"]).strip()
        mark.moves = int(outside.git(workspace, ["rev-list", "--walk-reflogs", "--count", "HEAD", "--"]) or 0)
        mark.stamp = mark.head + _stamp_of_uncommitted_files(workspace, has_commit=bool(mark.head))
        return mark


class Session:
    """One conversation's folder, in the work tree's own Git folder."""

    def __init__(self, workspace: Workspace, id: str) -> None:
        self._workspace = workspace
        self.id = "".join(letter for letter in id if letter.isalnum() or letter in "-_")[-100:] or "unnamed"
        self.folder = os.path.join(workspace.git_dir, "depone", FOLDER, self.id)

    def file(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def turn(self) -> Mark | None:
        """Return the beginning of the present turn, if one is open."""
        return self._mark("turn")

    def last(self) -> Mark | None:
        """Return the end of the last turn that changed something."""
        return self._mark("last")

    def begin_turn(self) -> None:
        """Open a turn at the work tree as it is now."""
        mark = Mark.now(self._workspace)
        for known in (self.turn(), self.last()):
            if known and known.stamp == mark.stamp:
                mark.tree = known.tree
        try:
            if not mark.tree and mark.stamp != mark.head:
                mark.tree = outside.ask_depone(self._workspace, "tree")
        finally:
            self.keep("turn", mark)  # Even without its tree, so that every later call does not try again.

    def end_turn(self, last: Mark | None = None) -> None:
        """Forget the present turn. A check that is still running for it stops."""
        if last:
            self.keep("last", last)
        for name in _TURN_FILES:
            if os.path.exists(self.file(name)):
                os.remove(self.file(name))

    def keep(self, name: str, mark: Mark) -> None:
        os.makedirs(self.folder, exist_ok=True)
        draft = self.file(f"{name}.{os.getpid()}")
        with open(draft, "wb") as stream:
            stream.write(json.dumps(vars(mark)).encode())
        os.replace(draft, self.file(name))

    def note(self, name: str, values: list[object]) -> None:
        """Add values to one of the session's lists. Its file exists afterwards, even if there were none."""
        os.makedirs(self.folder, exist_ok=True)
        with open(self.file(name), "ab") as stream:
            stream.write("".join(f"{json.dumps(value)}\n" for value in values).encode())

    def texts(self, name: str) -> list[str]:
        """Return one of the session's lists of texts, without repeats."""
        return list(dict.fromkeys(value for value in self._values(name) if isinstance(value, str)))

    def note_call(self, written: list[str] | None) -> None:
        """Note a tool call, with the files that it is seen to write. None means that it can write nothing."""
        if written is None:
            self.note("calls", [])
            return
        try:
            if self.turn() is None:
                self.begin_turn()
        finally:
            self.note("calls", [[time.time(), *written]])

    def writes_since(self, moment: float) -> list[list[str]]:
        """Return, for each call since a moment that may have written, the files that it was seen to write."""
        if not os.path.exists(self.file("calls")) or os.path.getmtime(self.file("calls")) < moment - 2:
            return []  # Some disks keep a file's time only to two seconds.
        return [call[1:] for call in self._values("calls") if isinstance(call, list) and call[0] >= moment]

    def is_at_work(self) -> bool:
        """Return whether the open turn holds work that has not been let go."""
        turn = self.turn()
        if turn is None:
            return False
        return os.path.exists(self.file("job")) or bool(self.writes_since(turn.at))

    def may_have_written(self) -> bool:
        """Return whether a change to the work tree may be this session's, and not a person's or another session's."""
        if self.is_at_work():
            return True
        if os.path.exists(self.file("calls")):
            return False  # The hook sees this session's calls, and none of this turn's could write.
        turn = self.turn()
        if turn:
            return not any(other.writes_since(turn.at) for other in self.others())
        return not any(other.is_at_work() and other.writes_since(0) for other in self.others())

    def others(self) -> list["Session"]:
        """Return the work tree's other sessions."""
        parent = os.path.dirname(self.folder)
        if not os.path.isdir(parent):
            return []
        return [Session(self._workspace, name) for name in os.listdir(parent) if name != self.id]

    def _mark(self, name: str) -> Mark | None:
        try:
            with open(self.file(name), "rb") as stream:
                mark = Mark(json.load(stream))
        except (OSError, ValueError, TypeError):
            return None
        if mark.at < time.time() - KEPT_SECONDS:
            return None
        return mark

    def _values(self, name: str) -> list[object]:
        if not os.path.exists(self.file(name)):
            return []
        values = []
        with open(self.file(name), "rb") as stream:
            for line in stream:
                try:
                    values.append(json.loads(line))
                except ValueError:
                    continue  # A hook that was killed left half a line.
        return values


def _stamp_of_uncommitted_files(workspace: Workspace, *, has_commit: bool) -> str:
    """Return a digest of the names, times and sizes of the files that may differ from HEAD, or "" if none does."""
    paths = set()
    if has_commit:
        paths.update(outside.git(workspace, ["diff-index", "--name-only", "-z", "HEAD", "--"]).split("\0")[:-1])
    for row in outside.git(workspace, ["ls-files", "-z", "-v", "--cached", "--others", *_LEFT_OUT]).split("\0")[:-1]:
        # `H` marks a tracked file that Git watches. It overlooks edits to those with the other marks.
        is_compared = has_commit and row[0] == "H"
        if not is_compared and os.path.lexists(os.path.join(workspace.root, row[2:])):
            paths.add(row[2:])
    if not paths:
        return ""
    import hashlib  # Slow to load, and a clean work tree needs none.

    digest = hashlib.sha256()
    for path in sorted(paths):
        digest.update(os.fsencode(path) + b"\0")
        file = os.path.join(workspace.root, path)
        if os.path.lexists(file):
            status = os.lstat(file)
            digest.update(f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}".encode())
    return f"+{digest.hexdigest()}"
