"""Depone from Python. Results are the values that the command line prints; `model_dump()` gives its JSON."""

import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

from depone.api import check_change as _check
from depone.core import limits
from depone.core.choices import Standard
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment, Evidence, Finding
from depone.pulls.models.gate import PullAssessment

__all__ = ["Assessment", "DeponeError", "Evidence", "Finding", "PullAssessment", "check", "pr"]


def check(
    path: str | os.PathLike[str] = ".",
    *,
    base: str | None = None,
    head: str | None = None,
    run: bool = True,
    fresh: bool = False,
    scan: bool = True,
    deep: bool = False,
    budget: float = limits.MUTANT_SECONDS,
    sandbox: bool = False,
    install: bool = False,
    must_pass: Sequence[str] = (),
    intended: Sequence[str] = (),
    test_command: str | None = None,
    python: str | None = None,
    behaviour: bool = True,
    progress: Callable[[str], None] | None = None,
) -> Assessment:
    """What `depone check` gives in the repository at `path`. Raises DeponeError for bad input."""
    request = _check.CheckRequest(
        path=Path(path),
        base=base,
        head=head,
        run=run,
        fresh=fresh,
        scan=scan,
        deep=deep,
        budget=budget,
        sandbox=sandbox,
        install=install,
        behaviour=behaviour,
        must_pass=_as_tuple(must_pass),
        intended=_as_tuple(intended),
        test_command=test_command,
        python=python,
    )
    return _check.check(request, progress or _ignore, warnings.warn)


def _ignore(step: str) -> None:
    """Show no progress."""


def _as_tuple(texts: Sequence[str]) -> tuple[str, ...]:
    # A string is a sequence too, and its letters are not what the caller means.
    if isinstance(texts, str):
        return (texts,)
    return tuple(texts)


def pr(
    pull: int | str,
    *,
    repo: str | None = None,
    path: str | os.PathLike[str] = ".",
    standard: Standard = "basic",
    scan: bool = True,
) -> PullAssessment:
    """What `depone pr` gives for a number or an address. It runs an event loop of its own."""
    import asyncio

    from depone.api import judge_pull as _pull

    request = _pull.PrRequest(pull=str(pull), repo=repo, path=Path(path), standard=standard, scan=scan)
    return asyncio.run(_pull.pr(request, warnings.warn))
