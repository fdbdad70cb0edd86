"""Compiles specs, and checks that they and their tests agree."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

from depone.core import limits
from depone.core.base import Value
from depone.core.errors import DeponeError
from depone.core.text import count
from depone.policy.models import PolicyProblem
from depone.policy.spec import SPECS, Written
from depone.specs.collect import specs
from depone.specs.models import SpecEntry, SpecReport
from depone.specs.rules import compiler
from depone.specs.rules.spec_set import SpecSet
from depone.system import files
from depone.system.git import worktree
from depone.system.git.repository import Repository


class SpecRequest(Value):
    path: Path = Field(default=Path(), description="Any folder of the repository.")
    specs: tuple[str, ...] = Field(default=(), description="Paths or ids. By default, all.")


def compile_specs(request: SpecRequest) -> SpecReport:
    """Write the tests of the chosen specs. If none is named, do so for all, and remove tests whose spec is gone.

    Raises DeponeError, and writes nothing, unless every chosen spec compiles.
    """
    repo = Repository.find(request.path)
    tree = worktree.snapshot(repo)
    spec_set = specs.specs_in(repo, tree)
    if request.specs:
        chosen = [specs.named(repo, tree, request.path, name) for name in request.specs]
        orphans = []
    elif spec_set.problems:
        raise specs.refusal(spec_set.problems)
    else:
        chosen = spec_set.specs
        orphans = spec_set.orphans(specs.compiled_in(repo, tree))
    if not chosen and not orphans:
        raise DeponeError(f"There is no spec in {SPECS}/.", "Write one; docs/specs.md shows how.")
    for written in chosen:
        _ensure_replaceable(repo, repo.root / written.tests)

    for written in chosen:
        files.replace(repo.root / written.tests, spec_set.tests[written.tests])
    for path in orphans:
        (repo.root / path).unlink()
    message = (
        f"Compiled {count(len(chosen), 'spec')}. The tests need pytest and Hypothesis. "
        "Commit them, write the code, and run `depone check`. To merge a spec before its code, give it `waiting: true`."
    )
    return SpecReport(ok=True, message=message, specs=_entries(chosen), problems=(), removed=tuple(orphans))


def _ensure_replaceable(repo: Repository, file: Path) -> None:
    """Raise DeponeError if writing a compiled test would follow a link, or overwrite a file of the user's own."""
    text = ""
    if file.is_file():
        text = files.read_text(file, 4 * limits.PACKET_BYTES)
    if file.is_symlink() or not file.resolve().is_relative_to(repo.root.resolve()):
        raise DeponeError(f"{file} is a link, or lies behind one.", "Remove the link.")
    # `_ROOT` shows a compiled test even if its first line was removed.
    was_compiled = compiler.MARK in text or "_ROOT" in text
    if text.strip() and not was_compiled:
        raise DeponeError(f"{file} was not compiled by Depone, so it was left alone.", "Rename it.")


def check_specs(request: SpecRequest) -> SpecReport:
    """Report what is wrong with the chosen specs and their compiled tests. Raises DeponeError for an unknown name."""
    repo = Repository.find(request.path)
    tree = worktree.snapshot(repo)
    spec_set = specs.specs_in(repo, tree)
    problems = specs.problems(repo, tree, spec_set)
    chosen = spec_set.specs
    if request.specs:
        chosen, own_paths = _named_specs(repo, tree, spec_set, request)
        problems = [problem for problem in problems if problem.path in own_paths]
    message = _check_summary(chosen, problems)
    return SpecReport(ok=not problems, message=message, specs=_entries(chosen), problems=tuple(problems))


def _named_specs(
    repo: Repository, tree: str, spec_set: SpecSet, request: SpecRequest
) -> tuple[list[Written], set[str]]:
    """Return the valid specs that a request names, and the paths of all that it names and of their tests."""
    valid = []
    paths: set[str] = set()
    for name in request.specs:
        file = (request.path / name).resolve()
        # An invalid spec is reported with its problems, where `specs.named` would refuse it.
        invalid = {problem.path for problem in spec_set.problems if (repo.root / problem.path).resolve() == file}
        if invalid:
            paths |= invalid
        else:
            written = specs.named(repo, tree, request.path, name)
            valid.append(written)
            paths |= {written.path, written.tests}
    return valid, paths


def _check_summary(chosen: Sequence[Written], problems: Sequence[PolicyProblem]) -> str:
    if problems:
        return f"{count(len(problems), 'problem')}."
    if chosen:
        return f"{count(len(chosen), 'spec')} valid and compiled."
    return f"{SPECS}/ has no spec."


def _entries(chosen: Sequence[Written]) -> tuple[SpecEntry, ...]:
    return tuple(_entry(written) for written in chosen)


def _entry(written: Written) -> SpecEntry:
    spec = written.spec
    return SpecEntry(id=spec.id, path=written.path, hash=written.hash, tests=written.tests, criteria=len(spec.criteria))
