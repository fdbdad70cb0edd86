"""The list of projects, and what their files are for."""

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
    """One table of projects.toml, which explains the fields."""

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
    tables = tomllib.loads(Path(__file__).with_name("projects.toml").read_text())
    return [Project(name=name, **fields) for name, fields in tables.items()]


def is_test(path):
    """Tell whether a file belongs to the tests. This is decided without Depone, which is what is measured."""
    return bool(TEST_PATH.search(path))


def is_source(path):
    """Tell whether a file is code of the product itself."""
    return bool(CODE_PATH.search(path)) and not is_test(path) and not SIDE_PATH.search(path)
