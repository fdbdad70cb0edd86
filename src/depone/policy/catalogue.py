"""The fields of `.depone/verify.yml`: what `depone verify` tries on a project."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from depone.core.choices import Risk
from depone.policy.schema import Distinct, Label, Pattern, Section, Trimmed, shaped

Reference = Annotated[
    str,
    Field(max_length=300),
    Trimmed,
    shaped(r"([\w.]+|(?!/|.*\.\./)[^:\\\n]+\.py):[\w.]+", "package.module:name or folder/file.py:name"),
]
Fuzzable = Annotated[
    str,
    Field(max_length=300),
    Trimmed,
    shaped(
        r"([\w.]+|(?!/|.*\.\./)[^:\\\n]+(\.py|_test\.go)):[\w.]+",
        "package.module:name, folder/file.py:name or folder/file_test.go:FuzzName",
    ),
]
Reason = Annotated[str, Field(min_length=1, max_length=500), Trimmed]


# Users keep this file in their repositories, so these models are a stored format.
class Entry(Section):
    id: Label

    @property
    def identity(self) -> str:
        return self.id


class Relation(Entry):
    kind: Literal["reordering", "retrying", "splitting", "round-trip"]
    function: Reference
    says: Reason | None = None
    inputs: Reference | None = None
    inverse: Reference | None = None
    combine: Reference | None = None
    allowed: list[Label] = []

    @model_validator(mode="after")
    def _only_round_trip_has_inverse(self) -> Self:
        is_round_trip = self.kind == "round-trip"
        has_inverse = self.inverse is not None
        if is_round_trip != has_inverse:
            raise ValueError("a round-trip needs `inverse`, and no other kind takes one")
        return self


class Target(Entry):
    function: Fuzzable
    takes: Literal["bytes", "text"] | None = None
    allowed: list[Label] = []
    seeds: Pattern | None = None

    @property
    def is_go(self) -> bool:
        return self.function.rpartition(":")[0].endswith("_test.go")


class Answer(Section):
    holds: bool
    because: Reason


class Checklist(Section):
    mathematical_core: Answer | None = None
    state_machine: Answer | None = None
    cryptographic_primitive: Answer | None = None
    small_stable_core: Answer | None = None
    environment_glue: Answer | None = None
    no_specification: Answer | None = None
    evolving_contract: Answer | None = None
    unbounded_loops: Answer | None = None


class Proof(Entry):
    function: Reference | None = None
    model: Pattern | None = None
    risk: Risk | None = None
    checklist: Checklist = Field(default_factory=Checklist)

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        if (self.function is None) == (self.model is None):
            raise ValueError("needs either `function` (contracts, for CrossHair) or `model` (Promela, for SPIN)")
        return self


class Catalogue(Section):
    schema_version: Literal[1] = 1
    properties: list[Pattern] = []
    relations: Annotated[list[Relation], Distinct] = []
    fuzz: Annotated[list[Target], Distinct] = []
    proofs: Annotated[list[Proof], Distinct] = []
