"""What `depone explain` says about rules."""

from depone.core.base import Value
from depone.core.evidence import Origin, Severity


class ExplainedRule(Value):
    """`ways` are the ways to clear a finding. An item of evidence has no `severity`, `origin` or `meaning`."""

    id: str
    title: str
    severity: Severity | None = None
    origin: Origin | None = None
    meaning: str = ""
    why: str
    example: str
    ways: tuple[str, ...]


class ExplainedRules(Value):
    rules: tuple[ExplainedRule, ...]
