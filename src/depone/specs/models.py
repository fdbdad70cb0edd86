"""What is known of a repository's specs and oracles."""

from typing import Any, Literal

from pydantic import Field

from depone.core.base import Value
from depone.core.runs import Problem
from depone.policy.models import PolicyProblem

# How a criterion did. `failed_before`: it fails on the base too. `waiting`: its code is still to come.
Met = Literal["passed", "failed", "failed_before", "not_seen", "waiting"]


class Call(Value):
    """An expression, and a generator for each of its names."""

    when: str
    forall: dict[str, Any]
    assume: str | None = None


class Sample(Value):
    when: str
    given: dict[str, Any] = {}


class Difference(Value):
    """`given` holds each value as Python. `hard`: all candidates agreed there."""

    when: str
    given: dict[str, str]
    code: str
    reference: str
    hard: bool = False

    def __str__(self) -> str:
        values = ", ".join(f"{name} = {value[:300]}" for name, value in self.given.items())
        where = f" with {values}" if values else ""
        return f"{self.when}{where}: the code {self.code}; the reference {self.reference}."


class Comparison(Value):
    """`seconds` are the rounds of the benchmark, for the code and then for the reference."""

    inputs: int = 0
    difference: Difference | None = None
    seconds: tuple[tuple[float, ...], ...] = ()
    problem: Problem | None = None


class Generation(Value):
    """The candidates of one race, each with its files' hashes. The first is the reference."""

    frozen_at: str
    spec_hash: str
    base_sha: str = Field(pattern=r"^[0-9a-f]{40,64}$")
    route: str
    candidates: tuple[dict[str, str], ...] = Field(min_length=2)


# Users commit this as an oracle's record, with the models that it holds, so a new field needs a default.
class Oracle(Value):
    """An input is in the hard zone if it is a sample, or if all candidates of any generation agree on it."""

    schema_version: Literal[1] = 1
    id: str = Field(pattern=r"^[^\W_][\w-]*$")
    spec: str
    radius: tuple[str, ...]
    imports: dict[str, str]
    calls: tuple[Call, ...]
    samples: tuple[Sample, ...]
    generations: tuple[Generation, ...] = Field(min_length=1)


class Consulted(Value):
    """`outdated`: the spec was amended, and the reference no longer meets it."""

    id: str
    path: str | None = None
    patched: tuple[str, ...] = ()
    comparison: Comparison | None = None
    outdated: bool = False


class Concern(Value):
    """A spec that a change is about. `outcomes` is None if nothing was run.

    `waiting` is true if the spec says so, and `newly_met` are then the criteria that fail on the base and pass now.
    """

    id: str
    radius: tuple[str, ...]
    outcomes: dict[str, Met] | None = None
    tests: dict[str, str] = {}
    trouble: str = ""
    waiting: bool = False
    newly_met: tuple[str, ...] = ()
    texts: dict[str, str] = {}


# Stored in snapshots, with the models that it holds, so a new field needs a default.
class Specs(Value):
    """`inherited` are the problems that the base has too. `amended` says, by path, what was taken from the contract."""

    problems: tuple[PolicyProblem, ...] = ()
    inherited: tuple[PolicyProblem, ...] = ()
    amended: dict[str, str] = {}
    concerned: tuple[Concern, ...] = ()
    oracles: tuple[Consulted, ...] = ()


class SpecEntry(Value):
    id: str
    path: str
    hash: str
    tests: str
    criteria: int


class SpecReport(Value):
    ok: bool
    message: str
    specs: tuple[SpecEntry, ...]
    problems: tuple[PolicyProblem, ...]
    removed: tuple[str, ...] = ()


class OracleReport(Value):
    """For `bisect`, `commit` is the first on which the code answers as it does now."""

    ok: bool = True
    message: str
    oracle: Oracle | None = None
    difference: Difference | None = None
    commit: str | None = None
    next_steps: tuple[str, ...] = ()
