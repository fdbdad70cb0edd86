"""What a JavaScript test framework provides to the runner, and the helpers that frameworks share."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from depone.languages.job import Job, Report

PROBES = Path(__file__).parent / "probes"


@dataclass(frozen=True)
class Framework:
    """`run` gets a job whose build steps are done, and whose environment has the project's tools on PATH.

    `entry` is the script that starts the framework, below node_modules. It is empty for what Node has built in.
    """

    run: Callable[[Job], Report]
    entry: str = ""


def find_entry(entry: str, folder: Path, exists: Callable[[Path], bool] = Path.exists) -> Path | None:
    """Return an installed script from the nearest node_modules that has it."""
    for parent in (folder, *folder.parents):
        path = parent / "node_modules" / entry
        if exists(path):
            return path
    return None


def installed_entry(entry: str, job: Job) -> str:
    """Return the path of a framework's script: in the copy, or else above the user's checkout."""
    path = find_entry(entry, job.folder, job.can_see)
    if path is None:
        path = find_entry(entry, job.checkouts[0] / job.suite.root)
    return str(path)


def selected_files(job: Job) -> list[str]:
    """Return the selected test files that exist in this tree, relative to the suite's folder."""
    files = []
    for selected in job.selection or ():
        path = job.copy / selected
        if path.is_file() and path.is_relative_to(job.folder):
            files.append(path.relative_to(job.folder).as_posix())
    return files
