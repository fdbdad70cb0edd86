"""What was measured of the tests themselves: the lines that they run, and the mutants that they notice."""

from typing import Literal

from pydantic import ConfigDict, Field

from depone.core.base import Value
from depone.core.runs import Case, Problem

MutantFate = Literal["killed", "survived", "uncovered", "timed_out", "not_run"]

# The name of the inquiry that stands for all changed code whose behaviour could not be compared.
NOT_COMPARED = "the rest"


class FileCoverage(Value):
    """The changed lines on which a statement begins, by whether a test ran it."""

    path: str
    covered: tuple[int, ...]
    uncovered: tuple[int, ...]


class Mutant(Value):
    """`confirmed`: a survivor passed the whole suite, and not only the tests that run its line.

    `span` is the start and the end of the text that it replaces, and the new text. It is not stored.
    """

    path: str
    line: int
    operator: str
    before: str
    after: str
    fate: MutantFate = "not_run"
    killers: tuple[str, ...] = ()
    confirmed: bool = False
    span: tuple[int, int, str] | None = Field(default=None, exclude=True)


# Stored in snapshots, with the models that it holds, so a new field needs a default.
class Depth(Value):
    """A gap says why some of the change was not measured. `properties` are their results on the real code."""

    coverage: tuple[FileCoverage, ...] = ()
    coverage_gaps: tuple[Problem, ...] = ()
    mutants: tuple[Mutant, ...] = ()
    mutant_gaps: tuple[Problem, ...] = ()
    notes: tuple[str, ...] = ()
    properties: tuple[Case, ...] = ()

    def __add__(self, other: "Depth") -> "Depth":
        """Return both measurements as one, with the tuples of each field joined."""
        joined = {name: own + getattr(other, name) for name, own in self}
        return Depth(**joined)

    @classmethod
    def lacking(cls, problem: Problem) -> "Depth":
        """Return a measurement that says why there is neither coverage nor mutants."""
        return cls(coverage_gaps=(problem,), mutant_gaps=(problem,))

    @classmethod
    def lacking_mutants(cls, problem: Problem) -> "Depth":
        """Return a measurement that says why mutants are missing."""
        return cls(mutant_gaps=(problem,))


class Candidate(Value):
    """A proposed mutant. Whatever else its author says of it is ignored."""

    model_config = ConfigDict(extra="ignore")

    path: str
    line: int | None = None
    before: str = Field(min_length=1)
    after: str


class Proposal(Value):
    """One entry of a generator's answer. Both count from 1, and no `number` stands for the whole answer."""

    generator: int
    number: int | None
    admitted: bool
    reason: str


# Stored in snapshots, with the model that it holds, so a new field needs a default.
class Proposals(Value):
    """What became of each proposal. `patch` is the file with the admitted ones, and `command` applies it."""

    generators: tuple[str, ...]
    items: tuple[Proposal, ...]
    patch: str | None = None
    command: str | None = None


class Counterexample(Value):
    text: str
    path: str | None = None
    line: int | None = None


class Inquiry(Value):
    """One relation, fuzz target, changed function or proof, and how it came out. `stood` is less than `proved`."""

    name: str
    outcome: Literal["stood", "proved", "refuted", "unknown", "not_applicable"]
    detail: str
    counterexamples: tuple[Counterexample, ...] = ()
    counts: dict[str, int] = {}
    notes: tuple[str, ...] = ()
    remedy: str = ""

    @classmethod
    def unanswered(cls, name: str, problem: Problem) -> "Inquiry":
        """Return an inquiry that a problem kept from being decided."""
        return cls(name=name, outcome="unknown", detail=problem.detail, remedy=problem.remedy)
