"""Holds the specs of one tree to their paths and their compiled tests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from depone.core.change import Document
from depone.guard.standing import covers
from depone.policy import spec as specs
from depone.policy.models import PolicyProblem
from depone.policy.spec import Written
from depone.specs.rules import compiler


@dataclass
class SpecSet:
    """The valid specs of a tree, and the problems of the others.

    `tests` is what each valid spec compiles to, by the path at which it belongs.
    """

    specs: list[Written] = field(default_factory=list)
    tests: dict[str, str] = field(default_factory=dict)
    problems: list[PolicyProblem] = field(default_factory=list)

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "SpecSet":
        """Read and compile some spec files."""
        spec_set = cls()
        for document in documents:
            spec_set._add(document)
        return spec_set

    def _add(self, document: Document) -> None:
        written = specs.read(document)
        if isinstance(written, list):
            self.problems += written
            return
        compiled = compiler.compiled(written)
        if isinstance(compiled, list):
            self.problems += compiled
        elif written.tests in self.tests:
            self.problems.append(written.problem(("id",), f"another spec has the id '{written.spec.id}'"))
        else:
            self.specs.append(written)
            self.tests[written.tests] = compiled

    def with_id(self, id: str) -> Written | None:
        for written in self.specs:
            if written.spec.id == id:
                return written
        return None

    def radius_problems(self, paths: Sequence[str]) -> Iterator[PolicyProblem]:
        """Yield a problem for each pattern of a blast radius that fits none of a tree's paths, and is not new."""
        known = set(paths)
        for written in self.specs:
            for index, pattern in enumerate(written.spec.blast_radius):
                if pattern in known or any(covers([pattern], path) for path in paths):
                    continue
                if pattern in written.spec.new or covers(written.spec.new, pattern):
                    continue
                message = f"{pattern} does not exist; if it is yet to be made, list it under `new` too"
                yield written.problem(("blastRadius", index), message)

    def compiled_test_problems(self, present: Sequence[Document]) -> Iterator[PolicyProblem]:
        """Yield a problem for each test that does not match its spec. `present` are the compiled tests."""
        texts = {document.path: document.text for document in present}
        for written in self.specs:
            mismatch = _mismatch(written, texts.get(written.tests), self.tests[written.tests])
            if mismatch:
                yield PolicyProblem(path=written.tests, line=None, message=f"{mismatch}. Run `depone spec compile`")
        for path in self.orphans(present):
            yield PolicyProblem(path=path, line=None, message="its spec is gone. Run `depone spec compile`")

    def orphans(self, present: Sequence[Document]) -> list[str]:
        """Return the paths of the compiled tests whose spec is gone."""
        if self.problems:
            return []  # While a spec cannot be read, nobody knows which tests are its own.
        compiled = [document.path for document in present if document.text.startswith(compiler.MARK)]
        return [path for path in compiled if path not in self.tests]


def _mismatch(written: Written, actual: str | None, expected: str) -> str | None:
    """Return how a compiled test differs from what its spec compiles to, if it does."""
    if actual is None:
        return f"it is missing, so nothing tests {written.path}"
    # The first line holds the spec's hash.
    has_other_hash = actual.partition("\n")[0] != expected.partition("\n")[0]
    if has_other_hash and actual.startswith(compiler.MARK):
        return f"it is out of date: {written.path} has changed"
    if actual != expected:
        return f"it was edited; a criterion is changed in {written.path}"
    return None
