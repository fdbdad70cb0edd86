"""The snapshots of recent checks, kept so that a new policy can be tried on them."""

from pathlib import Path

from depone.core import limits
from depone.core.change import Change
from depone.history.models.saved import Saved
from depone.system.cache import Cache


def is_small(change: Change) -> bool:
    """Return whether a change is small enough for its snapshot to be kept. An empty one is not kept."""
    if not change.files or len(change.files) > limits.FETCHED_FILES:
        return False
    characters = 0
    for file in change.files:
        characters += len(file.old or "") + len(file.new or "")
        characters += sum(len(hunk.text) for hunk in file.added)
    return characters <= limits.KEPT_SNAPSHOT_CHARACTERS


def keep(state_dir: Path, name: str, saved: Saved) -> None:
    Cache(state_dir / "snapshots").put(f"{name}.json", saved)


def kept(state_dir: Path) -> list[Path]:
    """Return the files of the kept snapshots, oldest first."""
    files = (state_dir / "snapshots").glob("*.json")
    return sorted(files, key=lambda file: file.stat().st_mtime)
