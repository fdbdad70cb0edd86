"""What the outside scanners reported."""

from typing import Literal

from depone.core.base import Value

Scanner = Literal["checkwash", "kingfisher", "zizmor"]


class Alert(Value):
    """One result of an outside scanner, in that scanner's own terms."""

    rule: str
    path: str
    line: int | None = None
    severity: str = ""
    confidence: str = ""
    message: str = ""
    code: str = ""
    at_base: bool = False
    ignore_comments: tuple[str, ...] = ()


class Scan(Value):
    scanner: Scanner
    state: Literal["done", "absent", "failed"]
    detail: str = ""
    alerts: tuple[Alert, ...] = ()
