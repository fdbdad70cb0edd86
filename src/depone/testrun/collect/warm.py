"""Keeps Cargo's build folder from one check to the next, so that a project's dependencies are compiled once."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from depone.core import limits
from depone.system import lock, temporary
from depone.system.survey import survey


@contextmanager
def lent(store: Path, place: Path) -> Iterator[Path]:
    """Make `place` lead to a kept build folder, unless another check is using that.

    Cargo compares times, so the copy that it builds has to be made after this has begun.
    """
    with lock.attempt(store, 0) as is_free:
        if not is_free:
            yield place
            return
        kept = store / "target"
        kept.mkdir(exist_ok=True)
        place.parent.mkdir(parents=True, exist_ok=True)
        place.symlink_to(kept)
        try:
            yield place
        finally:
            if survey(kept).cost > limits.KEPT_BUILD_BYTES:
                temporary.remove(kept)
