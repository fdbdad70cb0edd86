"""What each command asks of a generator, and the shape of an entry of its answer."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, model_validator

from depone.core import limits
from depone.deep.models import Candidate
from depone.policy.catalogue import Checklist, Reference, Relation
from depone.policy.schema import Label

EntryT = TypeVar("EntryT", bound=BaseModel)

FILE = "depone-proposals.json"
_PROMPT = """{task}

Write a JSON list of at most {most} entries to the file {file} in your working directory, which is a copy of the
repository. An entry has this shape:

{shape}

Depone runs each entry, and admits it only if {test}. What you say about it counts for nothing.
Change no other file, or your whole answer is refused. For experiments, use the folder that TMPDIR names.

This is what to work on:

```json
{subject}
```
"""


@dataclass(frozen=True)
class Brief(Generic[EntryT]):
    """`name` is a word for what is proposed, and `test` says when an entry is admitted."""

    name: str
    model: type[EntryT]
    task: str
    shape: str
    test: str

    def prompt(self, subject: Mapping[str, Any]) -> str:
        """Return the prompt. Its last block is JSON on one line, so that a script can read it too."""
        return _PROMPT.format(
            task=self.task,
            most=limits.PROPOSALS,
            file=FILE,
            shape=self.shape,
            test=self.test,
            subject=json.dumps(subject, ensure_ascii=False),
        )


class Loose(BaseModel):
    """An entry of an answer. A generator may add fields of its own."""

    model_config = ConfigDict(extra="ignore", defer_build=True, hide_input_in_errors=True)


class NewTest(Loose):
    path: str = Field(max_length=200)
    code: str = Field(min_length=1, max_length=limits.FIELD_CHARACTERS)


class KillingTest(NewTest):
    mutant: int


class Seed(Loose):
    target: str
    text: str | None = None
    hex: str | None = Field(default=None, pattern=r"^([0-9a-fA-F]{2})*$")

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        if (self.text is None) == (self.hex is None):
            raise ValueError("needs exactly one of `text` and `hex`")
        if len(self.data) > limits.FUZZ_INPUT_BYTES:
            raise ValueError(f"an input may have {limits.FUZZ_INPUT_BYTES:,} bytes")
        return self

    @property
    def data(self) -> bytes:
        if self.text is not None:
            return self.text.encode()
        return bytes.fromhex(self.hex or "")


class Contract(Loose):
    id: Label
    function: Reference
    checklist: Checklist
    pre: list[str] = Field(default=[], max_length=10)
    post: list[str] = Field(default=[], max_length=10)


MUTANTS = Brief(
    "mutants",
    Candidate,
    "Propose wrong edits of this project's Python code, which its tests might fail to notice. Aim at the branches\n"
    "listed below, the riskiest first, with the mistakes that a programmer could really make.",
    '{"path": "shop/price.py", "line": 12, "before": "total >= 50", "after": "total >= 5"}',
    "`before` stands on that line exactly once, and the edited file compiles and differs",
)
PROPERTIES = Brief(
    "properties",
    NewTest,
    "Propose invariants of the code in the files listed below. Write each as a property test with Hypothesis, in a\n"
    "new test file of its own that the project's runner finds.",
    '{"path": "tests/test_total_is_never_negative.py", "code": "the whole text of the file"}',
    "every test in the file passes on the code, and fails on at least one mutant of it",
)
RELATIONS = Brief(
    "relations",
    Relation,
    "Propose metamorphic relations of functions of one argument in the files listed below. The kinds are:\n"
    "- reordering: f(x) == f(x in another order)\n"
    "- retrying: f(f(x)) == f(x)\n"
    "- splitting: combine(f(x[:k]), f(x[k:])) == f(x), where `combine` names a function, and is + by default\n"
    "- round-trip: inverse(f(x)) == x, where `inverse` names a function\n"
    "Inputs are drawn from the annotation of the first parameter, or the Hypothesis strategy that `inputs` names,\n"
    "such as hypothesis.strategies:text. `allowed` lists the exceptions with which the function may refuse an input.",
    '{"id": "order-of-items", "kind": "reordering", "function": "shop/price.py:total", "says": "the claim in words"}',
    "it runs, it holds, and at least one input puts it to the test",
)
SEEDS = Brief(
    "seeds",
    Seed,
    "Propose inputs for fuzzing the functions listed below. Read their code, and write inputs that reach branches\n"
    "which random bytes would not.",
    '{"target": "the id of a target", "text": "the input"}, or with "hex": "00ff" in place of "text"',
    "it reaches code that the corpus and the other inputs do not",
)
CONTRACTS = Brief(
    "contracts",
    Contract,
    "Propose contracts for the proofs listed below, or for other small, pure, annotated functions in the files. Each\n"
    "is a Python expression on one line, about the parameters and, in `post`, about the result, which is `_`. If a\n"
    "function has a contract already, leave `pre` and `post` out. Answer all eight items of the checklist.\n"
    "These speak for a proof: mathematicalCore, stateMachine, cryptographicPrimitive, smallStableCore.\n"
    "These rule it out: environmentGlue, noSpecification, evolvingContract, unboundedLoops.",
    '{"id": "clamp", "function": "shop/price.py:clamp", "pre": ["low <= high"], "post": ["low <= _ <= high"],\n'
    ' "checklist": {"mathematicalCore": {"holds": true, "because": "your reason"}, and so on}}',
    "by its checklist a proof applies, CrossHair confirms it over all paths, and it is false for a mutant",
)
KILLING_TESTS = Brief(
    "tests",
    KillingTest,
    "This project's tests still pass when any one of the wrong edits listed below is made. For each, write a test of\n"
    "the code's behaviour that notices it, in a new test file of its own that the project's runner finds. Leave out\n"
    "an edit that changes nothing.",
    '{"mutant": 1, "path": "tests/test_free_from_fifty.py", "code": "the whole text of the file"}',
    "it passes on the code three times, fails on that mutant twice, and breaks no other test",
)
