"""The snapshots of recent checks, kept so that a new policy can be tried on them."""

from pathlib import Path

from depone.core import limits
from depone.core.change import Change
from depone.history.models.saved import Saved
from depone.system.cache import Cache


def is_small(change: Change) -> bool:
    sizes = (
        len(file.old or "") + len(file.new or "") + sum(len(hunk.text) for hunk in file.added) for file in change.files
    )
    return 0 < len(change.files) <= limits.FETCHED_FILES and sum(sizes) <= limits.KEPT_SNAPSHOT_CHARACTERS


def keep(state_dir: Path, name: str, saved: Saved) -> None:
    Cache(state_dir / "snapshots").put(f"{name}.json", saved)


def kept(state_dir: Path) -> list[Path]:
    return sorted((state_dir / "snapshots").glob("*.json"), key=lambda file: file.stat().st_mtime)
