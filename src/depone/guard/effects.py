"""What an action would do. Rules speak of these, and never of a tool's name.

The hook loads this package before every tool call, so it avoids dataclasses, pathlib and typing: they load slowly.
"""

READ = "read"
WRITE = "write"
RUN = "run"
NETWORK = "network"
# A write to a folder and all below it.
WRITE_ALL = "write-all"
# The removal of a folder and all below it.
WIPE = "wipe"
# A tool whose effects nobody declared.
UNDECLARED = "undeclared"
# Stands for the part of a word that a command line does not show.
UNSEEN = "\0"


class Effect:
    """`target` is an absolute path, a host, a tool or a command. `hazard` says what is wrong with running one."""

    __slots__ = ("hazard", "kind", "target")

    def __init__(self, kind: str, target: str, hazard: str = "") -> None:
        self.kind = kind
        self.target = target
        self.hazard = hazard

    def __repr__(self) -> str:
        return f"{self.kind} {self.target}"


class Unreadable(Exception):
    """What the action would do cannot be told, so it is refused."""


def host_of(address: str) -> str:
    """Return the host of a URL, of `user@host:path` or of a bare `host/path`, in lower case."""
    authority = address.partition("://")[2] or address
    for separator in "/?#\\":
        authority = authority.partition(separator)[0]
    host_and_port = authority.rpartition("@")[2]
    if host_and_port.startswith("["):  # An IPv6 address, which has colons of its own.
        host = host_and_port[1:].partition("]")[0]
    else:
        host = host_and_port.partition(":")[0]
    return host.lower().rstrip(".")
