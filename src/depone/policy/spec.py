"""The front matter of a spec, and where specs and their tests lie."""

import hashlib
import re
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from depone.core import limits
from depone.core.change import Document
from depone.core.choices import Risk
from depone.policy import frontmatter, strict
from depone.policy.models import PolicyProblem
from depone.policy.schema import Command, Distinct, Label, Pattern, Section, Trimmed, shaped
from depone.policy.yamltree import Location, Tree

SPECS, SPEC_TESTS, ORACLE_CODE, ORACLE_RECORDS = "specs", "tests/specs", "tests/oracles", ".depone/oracles"


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) else value


_Lower = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Id = Annotated[Label, BeforeValidator(_as_text), shaped(r"[^\W_][\w-]*", "letters, digits, '-' and '_'")]
Expression = Annotated[
    str, Field(min_length=1, max_length=limits.EXPRESSION_CHARACTERS), Trimmed, BeforeValidator(_as_text)
]
Source = Annotated[str, Trimmed, shaped(r"[^\W\d]\w*(\.[^\W\d]\w*)*(:[^\W\d]\w*)?", "a module, or module:name")]
_FORMS = {
    "when": ({"given", "then", "raises"}, "`then` or `raises`", {"then", "raises"}),
    "property": ({"given", "forall", "assume"}, "`forall`", {"forall"}),
    "invariant": ({"given", "start", "operations"}, "`operations`", {"operations"}),
    "command": ({"stdin", "exit", "then"}, "", set()),
}


class Operation(Section):
    do: Expression
    forall: dict[str, Any] = {}
    assume: Expression | None = None


class Criterion(Section):
    id: Annotated[Label, BeforeValidator(_as_text), shaped(r"[^\W_][\w.-]*", "letters, digits, '.', '-' and '_'")]
    text: str = Field(default="", max_length=2000)
    given: dict[str, Any] = {}
    when: Expression | None = None
    then: Expression | None = None
    raises: Expression | None = None
    forall: dict[str, Any] = {}
    assume: Expression | None = None
    property: Expression | None = None
    start: Expression | None = None
    operations: list[Operation] = Field(default=[], max_length=50)
    invariant: Expression | None = None
    command: Command | None = None
    stdin: str = ""
    exit: int = 0

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        present = {name for name in self.model_fields_set if getattr(self, name) not in (None, {}, [])} - {"id", "text"}
        if len(forms := present & _FORMS.keys()) != 1:
            raise ValueError("needs exactly one of `when`, `property`, `invariant` and `command`")
        allowed, words, needed = _FORMS[form := forms.pop()]
        if extra := sorted(present - allowed - {form}):
            raise ValueError(f"`{extra[0]}` does not go with `{form}`")
        if needed and len(present & needed) != 1:
            raise ValueError(f"`{form}` needs {words}")
        if self.invariant and not self.start:
            raise ValueError("`invariant` needs `start`")
        return self


def function_name(id: str) -> str:
    return "test_" + "".join(char if f"_{char}".isidentifier() else "_" for char in strict.folded(id))


def _apart(criteria: list[Criterion]) -> list[Criterion]:
    seen: dict[str, str] = {}
    for criterion in criteria:
        if (name := function_name(criterion.id)) in seen:
            raise ValueError(f"the id '{criterion.id}' is used twice")
        seen[name] = criterion.id
    return criteria


class Benchmark(Section):
    given: dict[str, Any] = {}
    when: Expression


class Spec(Section):
    id: Id
    title: str = ""
    risk: Annotated[Risk, _Lower]
    blast_radius: Annotated[list[Pattern], Field(min_length=1, max_length=limits.TASK_PATTERNS), Distinct]
    new: list[Pattern] = Field(default=[], max_length=limits.TASK_PATTERNS)
    imports: dict[str, Source] = {}
    criteria: Annotated[list[Criterion], Field(min_length=1, max_length=limits.CRITERIA), AfterValidator(_apart)]
    benchmark: Benchmark | None = None


@dataclass(frozen=True)
class Written:
    """A spec with its place. `hash` is of the whole text, however it was saved."""

    spec: Spec
    path: str
    text: str
    tree: Tree

    @property
    def hash(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    @property
    def tests(self) -> str:
        return f"{SPEC_TESTS}/test_spec_{function_name(self.spec.id).removeprefix('test_')}.py"

    def test_of(self, criterion: Criterion) -> str:
        return f"{self.tests}::{function_name(criterion.id)}"

    def problem(self, at: Location, message: str) -> PolicyProblem:
        return PolicyProblem(path=self.path, line=self.tree.line(at), message=f"{strict.dotted(at)}: {message}")


def is_spec(document: Document) -> bool:
    """Other Markdown may share the folder. A spec that is too large or oddly saved counts, so that it is refused."""
    if document.unread:
        return "larger" in document.unread
    text = document.text[: limits.POLICY_BYTES].replace("\0", "").replace("\r", "\n").lstrip("\ufffd")
    front = frontmatter.split(text)[0] or (text if text.lstrip().startswith("---") else "")
    return bool(re.search(r"(?im)^\W?(criteria|blast_?radius)\W?[:：]", front))


def read(document: Document) -> Written | list[PolicyProblem]:
    front = frontmatter.split(document.text)[0]
    if front is None:
        why = document.unread or "it has no front matter between two lines of '---', in UTF-8 with LF or CRLF"
        return [PolicyProblem(path=document.path, line=1, message=why)]
    part = document.model_copy(update={"text": front})
    spec, tree, errors = strict.read(part, Spec, "a spec needs criteria", values=limits.WORKFLOW_VALUES, floats=True)
    if spec is None or tree is None:
        return [PolicyProblem(path=document.path, line=line, message=text) for line, text in errors]
    return Written(spec, document.path, document.text, tree)
