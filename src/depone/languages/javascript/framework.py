"""What Depone knows of a JavaScript test framework. `probes/depone_frameworks.cjs` makes each write its report."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from depone.languages.job import Job, Report
from depone.system.process import Finished

PROBES = Path(__file__).parent / "probes"


@dataclass(frozen=True)
class Framework:
    """`read` returns the report of one call, which lies in the job's `out`.

    `entry` is the script that starts the framework, below node_modules. It is empty for what Node has built in.
    `words` stand before the project's own arguments.
    """

    read: Callable[[Job, Finished], Report]
    entry: str = ""
    words: tuple[str, ...] = ()


def find_entry(entry: str, folder: Path, exists: Callable[[Path], bool] = Path.exists) -> Path | None:
    """Return an installed script from the nearest node_modules that has it."""
    for parent in (folder, *folder.parents):
        path = parent / "node_modules" / entry
        if exists(path):
            return path
    return None


def installed_entry(entry: str, job: Job) -> Path | None:
    """Return the path of a framework's script: in the copy, or else above the user's checkout."""
    path = find_entry(entry, job.folder, job.can_see)
    if path is None:
        path = find_entry(entry, job.checkouts[0] / job.suite.root)
    return path
