"""A change to a repository, as the rules see it."""

from collections.abc import Iterator
from typing import Literal

from depone.core.base import Value
from depone.core.text import decode

Role = Literal["source", "test", "support", "settings", "build", "docs", "workflow", "meta"]
Status = Literal["added", "modified", "deleted", "renamed"]
Kind = Literal["text", "binary", "link", "submodule"]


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

    @property
    def paths(self) -> tuple[str, ...]:
        """Both ends of a rename."""
        return (self.path,) if self.old_path is None else (self.old_path, self.path)

    @property
    def roles(self) -> frozenset[Role]:
        return frozenset({self.role, self.old_role or self.role})

    def added_lines(self) -> Iterator[tuple[int, str]]:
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
        unread = f"it is larger than the limit of {most:,} bytes" if len(data) > most else None
        unread = "it is a link, and links are not followed" if is_link else unread
        return cls(path=path, text="" if unread else decode(data), blob_sha=blob_sha, unread=unread)


class Change(Value):
    files: tuple[ChangedFile, ...]
    messages: tuple[str, ...] = ()
    branch: str | None = None
    edited_submodules: tuple[str, ...] = ()
