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
class Shelf:
    """`tests` is what each valid spec compiles to, by the path at which it belongs."""

    specs: list[Written] = field(default_factory=list)
    tests: dict[str, str] = field(default_factory=dict)
    problems: list[PolicyProblem] = field(default_factory=list)

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "Shelf":
        shelf = cls()
        for document in documents:
            written = specs.read(document)
            made = written if isinstance(written, list) else compiler.compiled(written)
            if isinstance(made, list):
                shelf.problems += made
            elif isinstance(written, Written) and written.tests in shelf.tests:
                shelf.problems.append(written.problem(("id",), f"another spec has the id '{written.spec.id}'"))
            elif isinstance(written, Written):
                shelf.specs.append(written)
                shelf.tests[written.tests] = made
        return shelf

    def missing(self, paths: Sequence[str]) -> Iterator[PolicyProblem]:
        known = set(paths)
        for written in self.specs:
            for index, pattern in enumerate(written.spec.blast_radius):
                there = pattern in known or any(covers([pattern], path) for path in paths)
                if not (there or pattern in written.spec.new or covers(written.spec.new, pattern)):
                    told = f"{pattern} does not exist; if it is yet to be made, list it under `new` too"
                    yield written.problem(("blastRadius", index), told)

    def astray(self, present: Sequence[Document]) -> Iterator[PolicyProblem]:
        """`present` are the files in the folder of compiled tests."""
        texts = {document.path: document.text for document in present}
        for written in self.specs:
            text, wanted = texts.get(written.tests), self.tests[written.tests]
            if text is None:
                told = f"it is missing, so nothing tests {written.path}"
            elif text.partition("\n")[0] != wanted.partition("\n")[0] and text.startswith(compiler.MARK):
                told = f"it is out of date: {written.path} has changed"
            elif text != wanted:
                told = f"it was edited; a criterion is changed in {written.path}"
            else:
                continue
            yield PolicyProblem(path=written.tests, line=None, message=f"{told}. Run `depone spec compile`")
        for path in self.orphans(present):
            yield PolicyProblem(path=path, line=None, message="its spec is gone. Run `depone spec compile`")

    def orphans(self, present: Sequence[Document]) -> list[str]:
        """While a spec cannot be read, nobody knows which tests are its own."""
        compiled = (document.path for document in present if document.text.startswith(compiler.MARK))
        return [] if self.problems else [path for path in compiled if path not in self.tests]
