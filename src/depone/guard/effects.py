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
# A program runs, and may write files that the call does not show. No rule objects to that.
HIDDEN_WRITE = "hidden-write"
# The hazards of a command that never ends, of one that prints too much, and of two that Git can tell the length of.
ENDLESS = "endless"
FLOOD = "flood"
LONG_LOG = "long-log"
LONG_DIFF = "long-diff"
# The hazard of a push with `--force-with-lease`.
LEASE = "lease"
# The hazards of putting named files back as Git has them, and of deleting the files that Git ignores.
RESTORE = "restore"
CLEAN_IGNORED = "clean-ignored"
# The detail of a connection that only reads a public page.
PUBLIC_PAGE = "public-page"
# Stands for the part of a word that a command line does not show.
UNSEEN = "\0"


class Effect:
    """`target` is an absolute path, a host, a tool or a command. `hazard` says what is wrong with running one.

    `detail` is the bounded form of a command, the branches of a push, the files to restore, or PUBLIC_PAGE.
    """

    __slots__ = ("detail", "hazard", "kind", "target")

    def __init__(self, kind: str, target: str, hazard: str = "", detail: str = "") -> None:
        self.kind = kind
        self.target = target
        self.hazard = hazard
        self.detail = detail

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
