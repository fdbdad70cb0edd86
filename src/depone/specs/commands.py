"""Compiles specs, and checks that they and their tests agree."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

from depone.core import limits
from depone.core.base import Value
from depone.core.errors import DeponeError
from depone.core.text import count
from depone.policy.spec import SPECS, Written
from depone.specs.collect import specs
from depone.specs.models import SpecEntry, SpecReport
from depone.specs.rules import compiler
from depone.system import files
from depone.system.git import worktree
from depone.system.git.repository import Repository


class SpecRequest(Value):
    path: Path = Field(default=Path(), description="Any folder of the repository.")
    specs: tuple[str, ...] = Field(default=(), description="Paths or ids. By default, all.")


def compile_specs(request: SpecRequest) -> SpecReport:
    """Nothing is written unless every chosen spec compiles."""
    repo = Repository.find(request.path)
    shelf = specs.shelf_in(repo, tree := worktree.snapshot(repo))
    chosen = [specs.named(repo, tree, request.path, name) for name in request.specs] or shelf.specs
    if shelf.problems and not request.specs:
        raise specs.refusal(shelf.problems)
    orphans = [] if request.specs else shelf.orphans(specs.compiled_in(repo, tree))
    if not (chosen or orphans):
        raise DeponeError(f"There is no spec in {SPECS}/.", "Write one; docs/specs.md shows how.")
    for file in (repo.root / written.tests for written in chosen):
        text = files.read_text(file, 4 * limits.PACKET_BYTES) if file.is_file() else ""
        if file.is_symlink() or not file.resolve().is_relative_to(repo.root.resolve()):
            raise DeponeError(f"{file} is a link, or lies behind one.", "Remove the link.")
        if text.strip() and compiler.MARK not in text and "_ROOT" not in text:
            raise DeponeError(f"{file} was not compiled by Depone, so it was left alone.", "Rename it.")
    for written in chosen:
        files.replace(repo.root / written.tests, shelf.tests[written.tests])
    for path in orphans:
        (repo.root / path).unlink()
    message = f"Compiled {count(len(chosen), 'spec')}. The tests need pytest and Hypothesis. "
    message += "Commit them, write the code, and run `depone check`."
    return SpecReport(ok=True, message=message, specs=_entries(chosen), problems=(), removed=tuple(orphans))


def check_specs(request: SpecRequest) -> SpecReport:
    repo = Repository.find(request.path)
    shelf = specs.shelf_in(repo, tree := worktree.snapshot(repo))
    problems = specs.problems(repo, tree, shelf)
    if request.specs:
        files = {(request.path / name).resolve() for name in request.specs}
        unread = {problem.path for problem in shelf.problems if (repo.root / problem.path).resolve() in files}
        wanted = (
            name
            for name in request.specs
            if not any((request.path / name).resolve() == (repo.root / one).resolve() for one in unread)
        )
        shelf.specs = [specs.named(repo, tree, request.path, name) for name in wanted]
        own = {*unread, *(path for one in shelf.specs for path in (one.path, one.tests))}
        problems = [problem for problem in problems if problem.path in own]
    message = f"{count(len(shelf.specs), 'spec')} valid and compiled." if shelf.specs else f"{SPECS}/ has no spec."
    message = f"{count(len(problems), 'problem')}." if problems else message
    return SpecReport(ok=not problems, message=message, specs=_entries(shelf.specs), problems=tuple(problems))


def _entries(chosen: Sequence[Written]) -> tuple[SpecEntry, ...]:
    return tuple(
        SpecEntry(id=one.spec.id, path=one.path, hash=one.hash, tests=one.tests, criteria=len(one.spec.criteria))
        for one in chosen
    )
