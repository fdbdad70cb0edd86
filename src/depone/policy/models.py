"""The values that policies are made of, and reported in."""

from typing import Any, Literal, get_args

from depone.core.base import Value
from depone.core.change import Document
from depone.core.evidence import PolicySource

Instrument = Literal["mutants", "properties", "relations", "fuzz", "behaviour", "prove"]
Profile = Literal["fast", "assist", "review", "guarded", "regulated"]
Layer = Literal["organisation", "boundary", "path", "workspace", "task", "user", "default"]
Checkpoint = Literal["CP0", "CP1", "CP2", "CP3", "CP4", "CP5"]
# What a task can arrive at: its start, or a stage.
Arrival = Literal[
    "started", "analysis", "plan", "slices", "execution", "verification", "acceptance", "accepted", "closed"
]
CardRule = Literal["auto", "off", "required"]

# From the least strict to the strictest.
PROFILES: tuple[Profile, ...] = get_args(Profile)


# Stored in snapshots.
class Overrides(Value):
    """The profiles that are set outside the repository's policy."""

    organisation: Profile | None = None
    task: Profile | None = None
    user: Profile | None = None


class PolicyProblem(Value):
    path: str
    line: int | None = None
    message: str

    def __str__(self) -> str:
        if self.line:
            return f"{self.path}:{self.line}: {self.message}"
        return f"{self.path}: {self.message}"


class PolicyRule(Value):
    """One setting in force, and where it comes from."""

    id: str
    field: str
    value: Any
    source: Literal["default", "repository"]
    path: str | None = None
    line: int | None = None


class PolicyLayer(Value):
    """The settings that one layer writes. `source` is its file, its bundle or its task."""

    layer: Layer
    source: str
    rules: tuple[PolicyRule, ...]
    errors: tuple[PolicyProblem, ...] = ()


class ProjectRule(Value):
    """What the project has written for people or for another tool. It informs, and never decides.

    `source` is its file and line, `appliesTo` has its own globs, and `paths` the first paths that it was found for.
    """

    layer: Literal["project"] = "project"
    kind: Literal["owners", "instructions"]
    source: str
    applies_to: tuple[str, ...]
    paths: tuple[str, ...]
    text: str


class PolicyReport(Value):
    valid: bool
    path: str | None
    errors: tuple[PolicyProblem, ...]
    policy: dict[str, Any]
    rules: tuple[PolicyRule, ...]
    policy_digest: str
    policy_sources: tuple[PolicySource, ...]
    layers: tuple[PolicyLayer, ...] = ()
    overruled: tuple[str, ...] = ()


# Stored in snapshots.
class Floor(Value):
    """An organisation's policy. With a `problem`, it is the last good one, or there is none.

    A `managed` one is a layer of its own for the guard, the sandbox and the profile.
    """

    source: str
    document: Document | None = None
    problem: str = ""
    managed: bool = False
