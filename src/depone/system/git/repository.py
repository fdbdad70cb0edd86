"""Calls to Git, and what they can tell about one repository."""

import getpass
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from depone.core import limits
from depone.core.change import Document
from depone.core.errors import DeponeError
from depone.core.text import decode

# A hook sets these for its own repository and index; they must not steer Depone's calls or the tests.
LOCAL_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
)
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.safecrlf=false",
    "core.ignoreStat=false",
    "log.showSignature=false",
    "commit.gpgSign=false",
)
_IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Depone"), ("EMAIL", "depone@localhost"), ("DATE", "2000-01-01T00:00:00Z"))
}


def _command(args: Sequence[str]) -> list[str]:
    return ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *args]


def _environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in LOCAL_VARIABLES}
    fixed = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_REPLACE_OBJECTS": "1", "LC_ALL": "C"}
    return {**inherited, **fixed, **_IDENTITY, **(extra or {})}


def git(
    folder: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, ok: Sequence[int] = (0,)
) -> bytes:
    try:
        done = subprocess.run(_command(args), cwd=folder, input=stdin, env=_environment(env), capture_output=True)
    except FileNotFoundError:
        raise DeponeError("Git is not installed, or not on PATH.", "Install Git 2.31 or newer.") from None
    if done.returncode not in ok:
        said = " ".join(decode(done.stderr).split())[:500]
        raise DeponeError(f"git {args[0]} failed: {said}", "Mend what Git reports, then try again.")
    return done.stdout


def shown(raw: bytes) -> str:
    """A path as text. Bytes that are not UTF-8 are written as escapes."""
    return raw.decode("utf-8", "backslashreplace")


@dataclass(frozen=True)
class Entry:
    """A file in a tree."""

    path: bytes
    mode: str
    sha: str


@dataclass(frozen=True)
class Repository:
    root: Path
    git_dir: Path
    common_dir: Path
    # Set where `root` is a folder that others write: Git then reads no setting from a `.git` in it.
    own_index: Path | None = None

    @classmethod
    def find(cls, folder: Path) -> "Repository":
        if not folder.is_dir():
            raise DeponeError(f"{folder} is not a folder.", "Name a folder inside a Git repository.")
        query = ("--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
        try:
            lines = os.fsdecode(git(folder, "rev-parse", *query)).removesuffix("\n").split("\n")
        except DeponeError as error:
            if "not a git repository" not in error.cause and "work tree" not in error.cause:
                raise
            raise DeponeError(
                f"{folder.resolve()} is not inside a Git repository's work tree.",
                "Run this in your project's checkout, or try `depone demo`.",
            ) from None
        return cls(*(Path(line) for line in lines))

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        """For commands that work outside a repository too."""
        try:
            return cls.find(folder)
        except DeponeError:
            return None

    @property
    def state_dir(self) -> Path:
        return self.common_dir / "depone"

    def run(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, ok: Sequence[int] = (0,)
    ) -> bytes:
        if self.own_index:
            places = {"GIT_DIR": self.git_dir, "GIT_WORK_TREE": self.root, "GIT_INDEX_FILE": self.own_index}
            env = {name: str(place) for name, place in places.items()} | dict(env or {})
        return git(self.root, *args, stdin=stdin, env=env, ok=ok)

    def ask(self, *args: str) -> str:
        """The answer to a question, or an empty string where Git says no."""
        return shown(self.run(*args, ok=(0, 1))).strip()

    def commit(self, ref: str) -> str | None:
        try:
            return self.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{ref}^{{commit}}") or None
        except DeponeError:  # A ref such as HEAD@{9} or @{upstream} makes Git die instead of saying no.
            return None

    def tree(self, commit: str | None) -> str:
        """A commit's tree; without a commit, the empty tree."""
        return self.ask("rev-parse", f"{commit}^{{tree}}") if commit else self.ask("mktree")

    def remote_url(self) -> str | None:
        pairs = self.ask("config", "--get-regexp", r"^remote\..*\.url$").splitlines()
        urls = {name: url for name, _, url in (pair.partition(" ") for pair in pairs)}
        return urls.get("remote.origin.url") or next(iter(urls.values()), None)

    def name(self) -> str:
        """`owner/name` from the remote, never with credentials; else the folder's name."""
        hosted = re.fullmatch(r"(?:\w+://[^/]+/|[^/]+:)([\w.-]+(?:/[\w.-]+?)+?)(?:\.git)?/?", self.remote_url() or "")
        return hosted[1] if hosted else shown(os.fsencode(self.checkouts()[-1].name))

    def person(self, given: str | None = None) -> str:
        """Who is at work, by their own word."""
        return " ".join((given or "").split()) or self.ask("config", "user.email") or getpass.getuser()

    def checkouts(self) -> list[Path]:
        """This work tree, then the main one if this is a linked work tree."""
        main = self.common_dir.parent
        return [self.root, main] if self.common_dir.name == ".git" and main != self.root else [self.root]

    def entries(self, tree: str, *paths: str) -> list[Entry]:
        rows = self.run("ls-tree", "-r", "-z", tree, "--", *paths, env={"GIT_LITERAL_PATHSPECS": "1"}).split(b"\0")
        split = (row.partition(b"\t") for row in rows[:-1])
        return [Entry(path, head[:6].decode(), head.split()[2].decode()) for head, _, path in split]

    def blobs(self, shas: Sequence[str], most: int) -> Iterator[tuple[bytes, int]]:
        """The first `most` bytes and the size of each blob, one at a time."""
        with tempfile.TemporaryFile() as wanted:
            wanted.write("".join(f"{sha}\n" for sha in shas).encode())
            wanted.seek(0)
            command = _command(("cat-file", "--batch"))
            with subprocess.Popen(
                command,
                cwd=self.root,
                env=_environment(),
                stdin=wanted,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            ) as process:
                assert process.stdout
                for sha in shas:
                    header = process.stdout.readline().split()
                    if len(header) != 3:
                        raise DeponeError(f"Git cannot read the object {sha}.", "Run `git fetch`, then `git fsck`.")
                    size = int(header[2])
                    data = process.stdout.read(min(size, most))
                    left = size + 1 - len(data)
                    while left and (skipped := process.stdout.read(min(left, limits.MIB))):
                        left -= len(skipped)
                    yield data, size

    def documents(self, entries: Sequence[Entry], most: int = limits.SCANNED_BYTES) -> list[Document]:
        files = [entry for entry in entries if entry.mode != "160000"]
        blobs = self.blobs([entry.sha for entry in files], most + 1)
        return [
            Document.of(shown(entry.path), data, most, is_link=entry.mode == "120000", blob_sha=entry.sha)
            for entry, (data, _) in zip(files, blobs, strict=True)
        ]

    def document(self, tree: str, *paths: str, most: int = limits.SCANNED_BYTES) -> Document | None:
        """The first of `paths` that is a file in the tree."""
        present = {shown(entry.path): entry for entry in self.entries(tree, *paths)}
        first = [present[path] for path in paths if path in present][:1]
        return next(iter(self.documents(first, most)), None) if first else None

    def mentioning(self, tree: str, words: Sequence[str]) -> list[str]:
        """The text files of a tree that hold any of the words."""
        return self._grep(tree, ("-F", "-w"), "\n".join(words), ())

    def matching(self, tree: str, pattern: str, paths: Sequence[str]) -> list[str]:
        """The text files among `paths` that have a line which matches an extended regular expression."""
        return self._grep(tree, ("-E",), pattern, paths)

    def _grep(self, tree: str, how: Sequence[str], patterns: str, paths: Sequence[str]) -> list[str]:
        options = ("-I", "-l", "-z", *how, "--no-color", "--no-recurse-submodules", "-f", "-")
        rows = self.run("grep", *options, tree, "--", *paths, stdin=patterns.encode(), ok=(0, 1)).split(b"\0")
        return [shown(row[len(tree) + 1 :]) for row in rows[:-1]]

    def messages(self, base: str | None, head: str) -> list[str]:
        log = self.ask("log", "--no-merges", "-n", "50", "--format=%s", f"{base}..{head}" if base else head, "--")
        return [line[:300] for line in log.splitlines()]

    def loose_commit(self, tree: str, parent: str | None = None) -> str:
        """A commit that no branch points at, for tools that cannot read a bare tree."""
        return self.ask("commit-tree", tree, *(("-p", parent) if parent else ()), "-m", "Depone snapshot")

    def dated_commit(self, tree: str, parent: str, message: str) -> str:
        """A commit for a branch that a person will read."""
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{int(time.time())} +0000")
        return self.run("commit-tree", tree, "-p", parent, stdin=f"{message}\n".encode(), env=dates).decode().strip()
