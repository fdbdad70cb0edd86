"""Calls to Git, and what they can tell about one repository."""

import getpass
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO

from depone.core import limits
from depone.core.change import Document
from depone.core.errors import DeponeError
from depone.core.text import decode

# The modes of a tree's entries.
PLAIN_FILE = "100644"
EXECUTABLE = "100755"
LINK = "120000"
SUBMODULE = "160000"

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
_FIXED_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "LC_ALL": "C",
    # With one author and one date, the same tree and parent always give the same commit.
    "GIT_AUTHOR_NAME": "Depone",
    "GIT_AUTHOR_EMAIL": "depone@localhost",
    "GIT_AUTHOR_DATE": "2000-01-01T00:00:00Z",
    "GIT_COMMITTER_NAME": "Depone",
    "GIT_COMMITTER_EMAIL": "depone@localhost",
    "GIT_COMMITTER_DATE": "2000-01-01T00:00:00Z",
}
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# `scheme://host/owner/name` or `host:owner/name`. The group leaves out the host, and any credentials with it.
_HOSTED_URL = re.compile(r"(?:\w+://[^/]+/|[^/]+:)([\w.-]+(?:/[\w.-]+?)+?)(?:\.git)?/?")
_HOST_AT_THE_END = re.compile(r"([A-Za-z][\w.-]*)(?::\d+)?[:/]$")


def git(
    folder: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, ok: Sequence[int] = (0,)
) -> bytes:
    """Run Git in a folder and return its output. Raises if its exit status is not among `ok`."""
    try:
        done = subprocess.run(_command(args), cwd=folder, input=stdin, env=_environment(env), capture_output=True)
    except FileNotFoundError:
        raise DeponeError("Git is not installed, or not on PATH.", "Install Git 2.31 or newer.") from None
    if done.returncode not in ok:
        said = " ".join(decode(done.stderr).split())[:500]
        raise DeponeError(f"git {args[0]} failed: {said}", "Mend what Git reports, then try again.")
    return done.stdout


def _command(args: Sequence[str]) -> list[str]:
    command = ["git"]
    for setting in _SETTINGS:
        command += ["-c", setting]
    return [*command, *args]


def _environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name not in LOCAL_VARIABLES}
    environment.update(_FIXED_VARIABLES)
    if extra:
        environment.update(extra)
    return environment


def shown(raw: bytes) -> str:
    """Return a path as text. Bytes that are not UTF-8 are written as escapes."""
    return raw.decode("utf-8", "backslashreplace")


def split_rows(output: bytes) -> list[bytes]:
    """Return the rows of a command that ran with `-z`."""
    return output.split(b"\0")[:-1]


def join_rows(rows: Iterable[bytes]) -> bytes:
    """Return the input for a command that runs with `-z`."""
    return b"".join(row + b"\0" for row in rows)


def quoted_line(path: bytes) -> bytes:
    """Return a path as one line for Git to read. It is quoted, since a path may hold a line break."""
    escaped = re.sub(rb'[\x00-\x1f"\\]', lambda match: b"\\%03o" % ord(match[0]), path)
    return b'"' + escaped + b'"\n'


@dataclass(frozen=True)
class Entry:
    """A file in a tree."""

    path: bytes
    mode: str
    sha: str


@dataclass(frozen=True)
class Repository:
    """One work tree. `git_dir` is its own Git folder, and `common_dir` the one that all work trees share."""

    root: Path
    git_dir: Path
    common_dir: Path
    # Set where `root` is a folder that others write: Git then reads no setting from a `.git` in it.
    own_index: Path | None = None

    @classmethod
    def find(cls, folder: Path) -> "Repository":
        """Return the repository around a folder. Raises if there is none."""
        if not folder.is_dir():
            raise DeponeError(f"{folder} is not a folder.", "Name a folder inside a Git repository.")
        try:
            root, git_dir, common_dir = _locate(folder)
        except DeponeError as error:
            if "not a git repository" not in error.cause and "work tree" not in error.cause:
                raise
            raise DeponeError(
                f"{folder.resolve()} is not inside a Git repository's work tree.",
                "Run this in your project's checkout, or try `depone demo`.",
            ) from None
        return cls(root, git_dir, common_dir)

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        """Return the repository around a folder, or None. For commands that work outside a repository too."""
        try:
            return cls.find(folder)
        except DeponeError:
            return None

    @property
    def state_dir(self) -> Path:
        """The folder of Depone's ledger and caches."""
        return self.common_dir / "depone"

    def run(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, ok: Sequence[int] = (0,)
    ) -> bytes:
        """Run Git at the root, and return its output."""
        variables = {}
        if self.own_index:
            variables["GIT_DIR"] = str(self.git_dir)
            variables["GIT_WORK_TREE"] = str(self.root)
            variables["GIT_INDEX_FILE"] = str(self.own_index)
        if env:
            variables.update(env)
        return git(self.root, *args, stdin=stdin, env=variables, ok=ok)

    def ask(self, *args: str) -> str:
        """Return the answer to a question, or an empty string where Git says no."""
        return shown(self.run(*args, ok=(0, 1))).strip()

    def commit(self, ref: str) -> str | None:
        """Return the commit that a ref names, if any."""
        try:
            commit = self.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        except DeponeError:
            # A ref such as HEAD@{9} or @{upstream} makes Git die instead of saying no.
            return None
        if not commit:
            return None
        return commit

    def tree(self, commit: str | None) -> str:
        """Return a commit's tree; without a commit, the empty tree."""
        if not commit:
            return self.ask("mktree")
        return self.ask("rev-parse", f"{commit}^{{tree}}")

    def remote_url(self) -> str | None:
        """Return the address of origin, or else that of the first remote."""
        urls = {}
        for line in self.ask("config", "--get-regexp", r"^remote\..*\.url$").splitlines():
            setting, _, url = line.partition(" ")
            urls[setting] = url
        if urls.get("remote.origin.url"):
            return urls["remote.origin.url"]
        return next(iter(urls.values()), None)

    def public_address(self) -> str | None:
        """Return a hosted remote's address for HTTPS, never with credentials."""
        hosted = _HOSTED_URL.fullmatch(self.remote_url() or "")
        if not hosted:
            return None
        host = _HOST_AT_THE_END.search(hosted.string[: hosted.start(1)])
        return f"https://{host[1]}/{hosted[1]}.git" if host else None

    def name(self) -> str:
        """Return `owner/name` from the remote, never with credentials; else the folder's name."""
        url = self.remote_url()
        if url:
            hosted = _HOSTED_URL.fullmatch(url)
            if hosted:
                return hosted[1]
        main_checkout = self.checkouts()[-1]
        return shown(os.fsencode(main_checkout.name))

    def person(self, given: str | None = None) -> str:
        """Return who is at work, by their own word: the given name, Git's address, or the login."""
        if given and given.split():
            return " ".join(given.split())
        address = self.ask("config", "user.email")
        if address:
            return address
        return getpass.getuser()

    def checkouts(self) -> list[Path]:
        """Return this work tree, then the main one if this is a linked work tree."""
        main = self.common_dir.parent
        if self.common_dir.name == ".git" and main != self.root:
            return [self.root, main]
        return [self.root]

    def entries(self, tree: str, *paths: str) -> list[Entry]:
        """Return the files of a tree: all of them, or those at and below `paths`."""
        if _OBJECT_ID.fullmatch(tree):
            # What an id names never changes, while a name such as HEAD can.
            return list(_remembered_entries(self, tree, paths))
        return _read_entries(self, tree, paths)

    def blobs(self, shas: Sequence[str], most: int) -> Iterator[tuple[bytes, int]]:
        """Yield the first `most` bytes and the size of each blob, one at a time."""
        if not shas:
            return
        # The questions come from a file, so that Git and we never wait for each other's pipe.
        with tempfile.TemporaryFile() as questions:
            questions.write("".join(f"{sha}\n" for sha in shas).encode())
            questions.seek(0)
            with subprocess.Popen(
                _command(("cat-file", "--batch")),
                cwd=self.root,
                env=_environment(),
                stdin=questions,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            ) as process:
                assert process.stdout
                for sha in shas:
                    yield _read_blob(process.stdout, sha, most)

    def documents(self, entries: Sequence[Entry], most: int = limits.SCANNED_BYTES) -> list[Document]:
        """Return the text of each entry that is not a submodule."""
        files = [entry for entry in entries if entry.mode != SUBMODULE]
        # One byte more shows whether a file is past the limit.
        blobs = self.blobs([entry.sha for entry in files], most + 1)
        documents = []
        for entry, (data, _) in zip(files, blobs, strict=True):
            documents.append(Document.of(shown(entry.path), data, most, is_link=entry.mode == LINK, blob_sha=entry.sha))
        return documents

    def document(self, tree: str, *paths: str, most: int = limits.SCANNED_BYTES) -> Document | None:
        """Return the first of `paths` that is a file in the tree."""
        present = {shown(entry.path): entry for entry in self.entries(tree, *paths)}
        for path in paths:
            if path in present:
                return next(iter(self.documents([present[path]], most)), None)
        return None

    def mentioning(self, tree: str, words: Sequence[str]) -> list[str]:
        """Return the text files of a tree that hold any of the words."""
        return self._grep(tree, ("-F", "-w"), "\n".join(words), ())

    def matching(self, tree: str, pattern: str, paths: Sequence[str]) -> list[str]:
        """Return the text files among `paths` that have a line which matches an extended regular expression."""
        return self._grep(tree, ("-E",), pattern, paths)

    def _grep(self, tree: str, syntax: Sequence[str], patterns: str, paths: Sequence[str]) -> list[str]:
        options = ("-I", "-l", "-z", *syntax, "--no-color", "--no-recurse-submodules", "-f", "-")
        output = self.run("grep", *options, tree, "--", *paths, stdin=patterns.encode(), ok=(0, 1))
        return [shown(row).removeprefix(f"{tree}:") for row in split_rows(output)]

    def messages(self, base: str | None, head: str) -> list[str]:
        """Return the subjects of the newest commits between two, without merges."""
        span = head
        if base:
            span = f"{base}..{head}"
        log = self.ask("log", "--no-merges", "-n", "50", "--format=%s", span, "--")
        return [line[:300] for line in log.splitlines()]

    def loose_commit(self, tree: str, parent: str | None = None) -> str:
        """Make a commit that no branch points at, for tools that cannot read a bare tree."""
        args = ["commit-tree", tree, "-m", "Depone snapshot"]
        if parent:
            args += ["-p", parent]
        return self.ask(*args)

    def dated_commit(self, tree: str, parent: str, message: str) -> str:
        """Make a commit with today's date, for a branch that a person will read."""
        date = f"{int(time.time())} +0000"
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        return self.run("commit-tree", tree, "-p", parent, stdin=f"{message}\n".encode(), env=dates).decode().strip()


def _read_entries(repository: Repository, tree: str, paths: tuple[str, ...]) -> list[Entry]:
    output = repository.run("ls-tree", "-r", "-z", tree, "--", *paths, env={"GIT_LITERAL_PATHSPECS": "1"})
    entries = []
    for row in split_rows(output):
        header, _, path = row.partition(b"\t")
        mode, _, sha = header.decode().split()
        entries.append(Entry(path, mode, sha))
    return entries


# Many steps of one check list the same four trees.
_remembered_entries = lru_cache(maxsize=16)(_read_entries)


def _locate(folder: Path) -> list[Path]:
    """Return the root, the Git folder and the common Git folder of the work tree around a folder."""

    def rev_parse(*questions: str) -> str:
        return os.fsdecode(git(folder, "rev-parse", "--path-format=absolute", *questions)).removesuffix("\n")

    questions = ("--show-toplevel", "--git-dir", "--git-common-dir")
    answers = rev_parse(*questions).split("\n")
    if len(answers) != len(questions):
        # A folder's name holds a line break, and rev-parse has no other separator.
        answers = [rev_parse(question) for question in questions]
    return [Path(answer) for answer in answers]


def _read_blob(stream: IO[bytes], sha: str, most: int) -> tuple[bytes, int]:
    """Read one answer of `git cat-file --batch`, and return its first `most` bytes and its size."""
    header = stream.readline().split()
    if len(header) != 3:
        raise DeponeError(f"Git cannot read the object {sha}.", "Run `git fetch`, then `git fsck`.")
    size = int(header[2])
    data = stream.read(min(size, most))
    # A line break follows each blob.
    left = size + 1 - len(data)
    while left:
        skipped = stream.read(min(left, limits.MIB))
        if not skipped:
            raise DeponeError(f"Git could read only a part of the object {sha}.", "Run `git fsck`.")
        left -= len(skipped)
    return data, size
