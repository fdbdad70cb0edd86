"""What is reported, and signed, about the ledger."""

from depone.core.base import Value
from depone.core.predicate import Predicate


# Stored in signed files: how many entries the ledger had, and the hash of the last.
class Checkpoint(Predicate):
    entries: int
    hash: str


class LedgerReport(Value):
    """`head` is the hash of the last entry."""

    ok: bool = True
    message: str
    entries: int
    pruned: int = 0
    head: str | None = None
    problems: tuple[str, ...] = ()
