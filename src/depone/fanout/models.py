"""Skeletons, races and challenges."""

from typing import Any, Literal

from depone.core.base import Value
from depone.core.evidence import Assessment, Verdict
from depone.deep.models import Proposals
from depone.specs.models import Comparison, Met

Mode = Literal["single", "race", "merge"]
FuelType = Literal["disagreement", "ambiguity", "assumption", "eliminated_route", "difference", "champion"]


class Answer(Value):
    """What some generators, by their index, say of one input or signature."""

    says: str
    by: tuple[int, ...]


class Question(Value):
    kind: Literal["example", "signature"]
    about: str
    answers: tuple[Answer, ...]
    question: str


class Example(Value):
    """`expected` is "returns VALUE" or "raises NAME"."""

    call: str
    expected: str
    by: tuple[int, ...]


class Assumption(Value):
    text: str
    paths: tuple[str, ...] = ()
    by: tuple[int, ...] = ()


class Drafted(Value):
    """With `void`, its output was not used, for that reason."""

    index: int
    generator: str
    void: str | None = None
    route: str | None = None


# Stored in the ledger, with the models that it holds, so a new field needs a default.
class Skeletons(Value):
    """`convergence` is the share of all proposed inputs that every skeleton has, with one result."""

    schema_version: Literal["1.0"] = "1.0"
    verdict: Verdict
    summary: str
    spec: str
    spec_hash: str
    base_sha: str
    radius: tuple[str, ...]
    skeletons: tuple[Drafted, ...]
    questions: tuple[Question, ...]
    strategies: tuple[str, ...]
    proposed_criteria: tuple[dict[str, str], ...]
    ambiguity_map: tuple[Example, ...]
    gaps: tuple[Assumption, ...]
    convergence: float | None
    reason: str | None = None
    notes: tuple[str, ...] = ()


class Candidate(Value):
    """`passed`: it met every criterion and gate. `comparison` is with the champion, as "the code"."""

    index: int
    generator: str
    strategy: str
    verdict: Verdict
    passed: bool = False
    reason: str
    commit: str | None = None
    criteria: dict[str, Met] = {}
    seconds: float = 0
    comparison: Comparison | None = None
    check: Assessment | None = None


class Winner(Value):
    """A champion has the `seconds` after which it was announced, and an improvement its `speedup`."""

    index: int
    branch: str
    commit: str
    seconds: float | None = None
    speedup: float | None = None


# Stored in the ledger, with the models that it holds, so a new field needs a default.
class Race(Value):
    schema_version: Literal["1.0"] = "1.0"
    verdict: Verdict = "needs_evidence"
    summary: str = ""
    spec: str
    spec_hash: str
    base_sha: str
    mode: Mode
    decided_by: str
    reason: str | None = None
    strategies: tuple[str, ...]
    champion: Winner | None = None
    improvement: Winner | None = None
    candidates: tuple[Candidate, ...] = ()
    suggest_oracle: bool = False
    finished: bool = False
    notes: tuple[str, ...] = ()


# Stored in the record of discoveries. Its hash covers every field, so a new one would break older lines.
class Fuel(Value):
    """A line of the record. `hash` covers the other fields, and `previous` is the hash of the line before."""

    type: FuelType
    spec_id: str
    spec_hash: str
    base_sha: str
    at: str
    data: dict[str, Any]
    previous: str
    hash: str = ""


class Attack(Value):
    """`held` is null where nothing could be run."""

    source: str
    input: str
    expected: str
    champion: str
    held: bool | None


class Rejected(Value):
    line: int
    reason: str


class Challenge(Value):
    schema_version: Literal["1.0"] = "1.0"
    verdict: Verdict
    summary: str
    spec: str
    champion: str | None
    attacks: tuple[Attack, ...]
    outside_radius: tuple[Assumption, ...]
    rejected: tuple[Rejected, ...]
    proposals: Proposals | None = None
