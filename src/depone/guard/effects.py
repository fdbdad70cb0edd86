"""What an action would do. Rules speak of these, and never of a tool's name.

The hook loads this package before every tool call, so it avoids dataclasses, pathlib and typing: they load slowly.
"""

READ, WRITE, RUN, NETWORK = "read", "write", "run", "network"
# A write to a folder and all below it; and the removal of all that.
WRITE_ALL, WIPE = "write-all", "wipe"
# A tool whose effects nobody declared.
UNDECLARED = "undeclared"
# Stands for the part of a word that a command line does not show.
UNSEEN = "\0"


class Effect:
    """`target` is an absolute path, a host, a tool or a command. `hazard` says what is wrong with running one."""

    __slots__ = ("hazard", "kind", "target")

    def __init__(self, kind: str, target: str, hazard: str = "") -> None:
        self.kind, self.target, self.hazard = kind, target, hazard

    def __repr__(self) -> str:
        return f"{self.kind} {self.target}"


class Unreadable(Exception):
    """What the action would do cannot be told, so it is refused."""


def host_of(address: str) -> str:
    """The host of a URL, of `user@host:path` or of a bare `host/path`."""
    authority = address.partition("://")[2] or address
    for mark in "/?#\\":
        authority = authority.partition(mark)[0]
    host = authority.rpartition("@")[2]
    return (host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]).lower().rstrip(".")
