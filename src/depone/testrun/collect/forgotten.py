"""Finds the data that a change starts to use, and that Git ignores, so that no fresh clone would have it."""

import posixpath
import re
from collections.abc import Sequence

from depone.core.change import ChangedFile
from depone.languages import outputs
from depone.languages.roles import PROGRAM_SUFFIXES
from depone.system.git.repository import Repository
from depone.testrun.collect.sources import TreeSources

_FILE_IN_A_STRING = re.compile(r"""["'`/]([\w-][\w.-]*\.\w+)(?=["'`])""")
_MOST_NAMES = 20


def names_added(files: Sequence[ChangedFile]) -> set[str]:
    """Return the file names that stand in the strings of a change's new lines of code."""
    names: set[str] = set()
    for file in files:
        if file.path.endswith(PROGRAM_SUFFIXES):
            for hunk in file.added:
                names.update(_FILE_IN_A_STRING.findall(hunk.text))
    return names


def forgotten_data(repo: Repository, base: str | None, names: set[str], sources: TreeSources) -> list[str]:
    """Return the ignored data files that have one of the `names`, and that the base never mentions."""
    if base is None or not names:
        return []
    named = []
    for path in sources.ignored:
        for file in sources.ignored_files(path):
            is_data = not (outputs.is_code(file) or outputs.is_local(file))
            if is_data and posixpath.basename(file) in names:
                named.append(file)

    forgotten = []
    for file in named[:_MOST_NAMES]:
        # A line of .gitignore is no use of the file.
        users = [path for path in repo.mentioning(base, [posixpath.basename(file)]) if not path.endswith(".gitignore")]
        if not users:
            forgotten.append(file)
    return forgotten
