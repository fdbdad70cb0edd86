"""Depone from Python. Results are the values that the command line prints; `model_dump()` gives its JSON."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path

from depone.model.errors import DeponeError
from depone.model.evidence import Assessment, Evidence, Finding
from depone.operations import check as _check

__all__ = ["Assessment", "DeponeError", "Evidence", "Finding", "check"]


def check(
    path: str | os.PathLike[str] = ".",
    *,
    base: str | None = None,
    head: str | None = None,
    run: bool = True,
    fresh: bool = False,
    scan: bool = True,
    progress: Callable[[str], None] | None = None,
) -> Assessment:
    """What `depone check` gives in the repository at `path`. Raises DeponeError for bad input."""
    request = _check.CheckRequest(path=Path(path), base=base, head=head, run=run, fresh=fresh, scan=scan)
    return _check.check(request, progress or (lambda _: None), warnings.warn)
