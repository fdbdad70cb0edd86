"""Files that hold both code and tests, which the four-way run cannot cross."""

from collections.abc import Sequence
from dataclasses import dataclass

from depone.languages.edits import Edits, inline_tests
from depone.languages.roles import TEST_SIDE, role_of
from depone.testrun.rules.cells import Crossing


@dataclass(frozen=True)
class SharedFile:
    path: str
    old_tests_changed: bool

    @property
    def limitation(self) -> str:
        return f"Code and tests share {self.path} (inline tests or doctests), so its tests cannot be crossed."


def shared_files(edits: Edits, crossings: Sequence[Crossing]) -> list[SharedFile]:
    hosts = {case.file for crossing in crossings for case in crossing.main}
    has_doctests = any(host.endswith((".py", ".md", ".rst", ".txt")) and role_of(host) != "test" for host in hosts)
    found = []
    for file in edits.change.files:
        if file.roles & TEST_SIDE:
            continue
        if file.old is None and file.new is None:
            if file.path in hosts:  # Tests under a name that Depone takes for source.
                found.append(SharedFile(file.path, file.status != "added"))
        elif file.path.endswith(".rs") or has_doctests:
            old, new = inline_tests(file.path, file.old), inline_tests(file.path, file.new)
            if old != new:
                found.append(SharedFile(file.path, bool(old - new) and file.status != "added"))
    return found
