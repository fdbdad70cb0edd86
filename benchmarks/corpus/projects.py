"""The list of projects, and what their files are for."""

import os
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

SETS = ("tuned", "unseen")
TEST_PATH = re.compile(r"(^|/)(tests?|testing|__tests__|__mocks__|integration-tests)/|_test\.go$|\.(test|spec)\.\w+$")
CODE_PATH = re.compile(r"\.(py|go|js|ts)$")
SIDE_PATH = re.compile(
    r"^(\.|(docs|examples?|benchmarks?|scripts|playground|profiler|fuzzer)/|setup\.py$)|\.(config|bench|d|test-d|tst)\."
)


@dataclass(frozen=True)
class Project:
    """One table, named for its project, of the TOML file that DEPONE_PROJECTS names.

    `set` is "tuned" or "unseen". `commit` is the newest that is used, and one environment made there serves all older
    ones. `pip` and `npm` are what those installers get. `test` is the runner with the project's arguments, without lint
    steps and coverage floors. For node:test, `script` names the script of package.json that has that call.
    """

    name: str
    github: str
    set: str
    kind: str
    commit: str
    runner: str
    test: str = ""
    script: str = ""
    pip: list[str] = field(default_factory=list)
    npm: list[str] = field(default_factory=list)


def load():
    """Return every project, in the order of the list."""
    if "DEPONE_PROJECTS" not in os.environ:
        raise SystemExit("Set DEPONE_PROJECTS to a table of projects. benchmarks/corpus/projects.py has its fields.")
    tables = tomllib.loads(Path(os.environ["DEPONE_PROJECTS"]).read_text())
    return [Project(name=name, **fields) for name, fields in tables.items()]


def is_test(path):
    """Tell whether a file belongs to the tests. This is decided without Depone, which is what is measured."""
    return bool(TEST_PATH.search(path))


def is_source(path):
    """Tell whether a file is code of the product itself."""
    return bool(CODE_PATH.search(path)) and not is_test(path) and not SIDE_PATH.search(path)
