"""The front matter of a spec, and where specs and their tests lie."""

import hashlib
import re
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from depone.core import limits
from depone.core.change import Document
from depone.core.choices import Risk
from depone.policy import frontmatter, strict
from depone.policy.models import PolicyProblem
from depone.policy.schema import Command, Distinct, Label, Pattern, Section, Trimmed, shaped
from depone.policy.yamltree import Location, Tree

SPECS = "specs"
SPEC_TESTS = "tests/specs"
ORACLE_CODE = "tests/oracles"
ORACLE_RECORDS = ".depone/oracles"

# A key that only a spec has, however it is quoted, and before a plain or a full-width colon.
_SPEC_KEY = re.compile(r"(?im)^\W?(criteria|blast_?radius)\W?[:：]")


def _as_text(value: Any) -> Any:
    # YAML reads `id: 1` and `then: true` as a number and a Boolean.
    if isinstance(value, int | float):
        return str(value)
    return value


def _lower_case(value: Any) -> Any:
    if isinstance(value, str):
        return value.strip().lower()
    return value


_Lower = BeforeValidator(_lower_case)
Id = Annotated[Label, BeforeValidator(_as_text), shaped(r"[^\W_][\w-]*", "letters, digits, '-' and '_'")]
Expression = Annotated[
    str, Field(min_length=1, max_length=limits.EXPRESSION_CHARACTERS), Trimmed, BeforeValidator(_as_text)
]
Source = Annotated[str, Trimmed, shaped(r"[^\W\d]\w*(\.[^\W\d]\w*)*(:[^\W\d]\w*)?", "a module, or module:name")]


class _Form(NamedTuple):
    """A way to write a criterion: the other keys that it allows, and those of which it needs exactly one."""

    allows: tuple[str, ...]
    needs_one_of: tuple[str, ...] = ()


_FORMS = {
    "when": _Form(allows=("given", "then", "raises"), needs_one_of=("then", "raises")),
    "property": _Form(allows=("given", "forall", "assume"), needs_one_of=("forall",)),
    "invariant": _Form(allows=("given", "start", "operations"), needs_one_of=("operations",)),
    "command": _Form(allows=("stdin", "exit", "then")),
}


# Users keep specs in their repositories, so these models are a stored format.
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

    def in_words(self) -> str:
        """Return what the criterion asks: its text, or else its expressions."""
        if self.text:
            return self.text
        if self.when and self.raises:
            return f"`{self.when}` raises `{self.raises}`"
        if self.when and self.then:
            return f"`{self.when}` → `{self.then}`"
        return f"`{self.when or self.property or self.invariant or self.command}`"

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        """Refuse a criterion unless its keys are those of exactly one form."""
        written = {name for name in self.model_fields_set if getattr(self, name) not in (None, {}, [])}
        form_keys = written & _FORMS.keys()
        if len(form_keys) != 1:
            raise ValueError("needs exactly one of `when`, `property`, `invariant` and `command`")
        form_key = form_keys.pop()
        form = _FORMS[form_key]
        extra = written.difference(form.allows, ("id", "text", form_key))
        if extra:
            raise ValueError(f"`{min(extra)}` does not go with `{form_key}`")
        if form.needs_one_of and len(written.intersection(form.needs_one_of)) != 1:
            needed = " or ".join(f"`{key}`" for key in form.needs_one_of)
            raise ValueError(f"`{form_key}` needs {needed}")
        if self.invariant and not self.start:
            raise ValueError("`invariant` needs `start`")
        return self


def function_name(id: str) -> str:
    """Return the name of the test function for an id, with '_' for each character that Python refuses in a name."""
    name = "test_"
    for character in strict.folded(id):
        if f"_{character}".isidentifier():
            name += character
        else:
            name += "_"
    return name


def _distinct_test_names(criteria: list[Criterion]) -> list[Criterion]:
    """Refuse two criteria whose tests would have one name, as those of `a-1` and `A.1` would."""
    seen = set()
    for criterion in criteria:
        name = function_name(criterion.id)
        if name in seen:
            raise ValueError(f"the id '{criterion.id}' is used twice")
        seen.add(name)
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
    waiting: bool = False
    imports: dict[str, Source] = {}
    criteria: Annotated[
        list[Criterion], Field(min_length=1, max_length=limits.CRITERIA), AfterValidator(_distinct_test_names)
    ]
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
        """The path of the spec's compiled tests."""
        name = function_name(self.spec.id).removeprefix("test_")
        return f"{SPEC_TESTS}/test_spec_{name}.py"

    def test_of(self, criterion: Criterion) -> str:
        return f"{self.tests}::{function_name(criterion.id)}"

    def problem(self, at: Location, message: str) -> PolicyProblem:
        return PolicyProblem(path=self.path, line=self.tree.line(at), message=f"{strict.dotted(at)}: {message}")


def is_spec(document: Document) -> bool:
    """Return whether a file is meant as a spec, since other Markdown may share the folder.

    A spec that is too large or oddly saved counts, so that it is refused rather than overlooked.
    """
    if document.unread:
        return "larger" in document.unread
    # Read as UTF-8, a UTF-16 file has zero bytes between its letters, and begins with replacement characters.
    text = document.text[: limits.POLICY_BYTES].replace("\0", "").replace("\r", "\n").lstrip("\ufffd")
    front, _ = frontmatter.split(text)
    if front:
        return bool(_SPEC_KEY.search(front))
    # Front matter that is never closed counts too.
    return text.lstrip().startswith("---") and bool(_SPEC_KEY.search(text))


def read(document: Document) -> Written | list[PolicyProblem]:
    """Return the spec in a file, or else the file's problems."""
    front, _ = frontmatter.split(document.text)
    if front is None:
        message = document.unread or "it has no front matter between two lines of '---', in UTF-8 with LF or CRLF"
        return [PolicyProblem(path=document.path, line=1, message=message)]
    part = document.model_copy(update={"text": front})
    spec, tree, errors = strict.read(part, Spec, "a spec needs criteria", values=limits.WORKFLOW_VALUES, floats=True)
    if spec is None or tree is None:
        return [PolicyProblem(path=document.path, line=line, message=text) for line, text in errors]
    return Written(spec, document.path, document.text, tree)
