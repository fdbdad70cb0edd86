"""A change to a repository, as the rules see it."""

# These models are stored in snapshots. Add optional fields only.

from collections.abc import Iterator
from typing import Literal

from depone.core.base import Value
from depone.core.text import decode

Role = Literal["source", "test", "support", "settings", "build", "docs", "workflow", "meta"]
Status = Literal["added", "modified", "deleted", "renamed"]
Kind = Literal["text", "binary", "link", "submodule"]
# Why a file may have been crossed on the wrong side.
Doubt = Literal["may_be_source", "may_be_material", "joins_the_product"]


class Hunk(Value):
    """Consecutive added lines, the first of which is line `start` of the new file."""

    start: int
    text: str


class Leak(Value):
    """Where a credential was, before it was taken out of a saved snapshot."""

    line: int | None
    what: str
    sure: bool


class ChangedFile(Value):
    """`old` and `new` hold whole texts only where a rule needs them: tests, settings and workflows.

    With `excerpt`, they hold only what a patch showed. `leaks` is set once the texts have been redacted.
    `same_program` says that the edit changes nothing that runs.
    """

    path: str
    old_path: str | None = None
    status: Status
    kind: Kind = "text"
    role: Role
    old_role: Role | None = None
    added: tuple[Hunk, ...] = ()
    old: str | None = None
    new: str | None = None
    unread: str | None = None
    excerpt: bool = False
    same_program: bool = False
    leaks: tuple[Leak, ...] | None = None
    doubt: Doubt | None = None
    # Whether the tests inside a source file or page differ, and are crossed apart from the rest of it.
    crosses_inside: bool = False

    @property
    def paths(self) -> tuple[str, ...]:
        """The file's path, after its old one if it was renamed."""
        if self.old_path is None:
            return (self.path,)
        return (self.old_path, self.path)

    @property
    def roles(self) -> frozenset[Role]:
        """The file's role, and the one that it had under its old path."""
        return frozenset({self.role, self.old_role or self.role})

    def added_lines(self) -> Iterator[tuple[int, str]]:
        """Yield the number and the text of each added line."""
        for hunk in self.added:
            yield from enumerate(hunk.text.split("\n"), hunk.start)


class Document(Value):
    """One file of a tree. `unread` says why there is no text."""

    path: str
    text: str = ""
    blob_sha: str | None = None
    unread: str | None = None

    @classmethod
    def of(cls, path: str, data: bytes, most: int, *, is_link: bool = False, blob_sha: str | None = None) -> "Document":
        """Return the document for a file's bytes. It is unread if the file is a link, or over `most` bytes."""
        if is_link:
            return cls(path=path, text="", blob_sha=blob_sha, unread="it is a link, and links are not followed")
        if len(data) > most:
            return cls(path=path, text="", blob_sha=blob_sha, unread=f"it is larger than the limit of {most:,} bytes")
        return cls(path=path, text=decode(data), blob_sha=blob_sha, unread=None)


class Change(Value):
    files: tuple[ChangedFile, ...]
    messages: tuple[str, ...] = ()
    branch: str | None = None
    edited_submodules: tuple[str, ...] = ()
