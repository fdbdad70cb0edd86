"""Tells what each Go package's tests depend on, and which packages a run may leave out.

Go builds a program for each package's tests, so `go list` knows all the code that they can reach. The orders come from
`testrun/collect/reuse/attempt.py`, and `notes.py` beside it reads the answer.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from depone.core import limits
from depone.languages.job import Job, read_report

ORDERS = "DEPONE_TRACE_GO"
_ROW = '{{if not .Standard}}{{.ImportPath}}\t{{.DepOnly}}\t{{.Dir}}\t{{join .Imports ","}}\t{{join .Deps ","}}{{end}}'
_FIELDS = 5
# Any other option may change which files are built, or ask for a real run.
_PLAIN_ARGUMENT = re.compile(r"\./\.\.\.|--?(v|race|short|cover|timeout=.*)")
# With these a test reaches what no import shows: a process, the network, native code, chance or source text.
_LEADS_ELSEWHERE = re.compile(
    r"C|plugin|os/exec|net|net/(http|rpc|smtp)(/.*)?|crypto/tls|database/sql|math/rand(/v2)?|testing/quick|go/.*"
)
_TEXT_THAT_LEADS_ELSEWHERE = re.compile(r'StartProcess|syscall\.(Exec|ForkExec)|\.go["`]|go:embed.*\.go\b')
# It imports net/http for assertions on handlers, which open no connection.
_ONLY_ASSERTS = "github.com/stretchr/testify/"


@dataclass(frozen=True)
class _Package:
    """`unit` is its folder in the tree, or None for another module's. `is_asked_for` says that `./...` names it."""

    name: str
    is_asked_for: bool
    folder: Path
    unit: str | None
    imports: list[str]
    dependencies: list[str]

    @cached_property
    def leads_elsewhere(self) -> bool:
        if self.name.startswith(_ONLY_ASSERTS):
            return False
        if any(_LEADS_ELSEWHERE.fullmatch(name) for name in self.imports):
            return True
        if self.unit is None:
            return False
        return any(_TEXT_THAT_LEADS_ELSEWHERE.search(read_report(file)) for file in self.folder.glob("*.go"))


def without_known_packages(job: Job, args: list[str]) -> list[str]:
    """Note what each package's tests depend on, and return a call's arguments without the packages that are known."""
    is_plain = "./..." in args and all(map(_PLAIN_ARGUMENT.fullmatch, args))
    if ORDERS not in job.env or not is_plain or not _has_several_packages_with_tests(job):
        return args
    orders = json.loads(read_report(Path(job.env[ORDERS])))
    packages = _packages(job, [word for word in args if word.endswith("-race")])
    asked_for = {package.unit: package.folder for package in packages.values() if package.is_asked_for}
    known = {unit for unit, _ in orders["reused"]} & asked_for.keys()

    notes = [*_notes_on(packages), *((unit, "leftOut", "") for unit in known)]
    if notes:
        with Path(orders["out"], "go.jsonl").open("a", encoding="utf-8") as file:
            file.writelines(json.dumps(note) + "\n" for note in notes)
    if not known:
        return args
    to_run = [
        f"./{folder.relative_to(job.folder).as_posix()}" for unit, folder in asked_for.items() if unit not in known
    ]
    if not to_run:
        return []
    return [*(word for word in args if word != "./..."), *to_run]


def _has_several_packages_with_tests(job: Job) -> bool:
    return len({file.parent for file in job.folder.rglob("*_test.go")}) > 1


def _packages(job: Job, options: list[str]) -> dict[str, _Package]:
    """Return the module's packages, their test programs and all that they import. After any fault, return none."""
    command = [job.program, "list", *options, "-deps", "-test", "-f", _ROW, "./..."]
    finished = job.start(command, {}, keep=limits.REPORT_BYTES)
    rows = [line.split("\t") for line in finished.output.split("\n") if line]
    if finished.code != 0 or finished.cut or any(len(row) != _FIELDS for row in rows):
        return {}
    packages = {}
    for name, is_dependency_only, place, imports, dependencies in rows:
        folder = Path(place)
        unit = folder.relative_to(job.copy).as_posix() if folder.is_relative_to(job.copy) else None
        is_asked_for = is_dependency_only == "false"
        if is_asked_for and not folder.is_relative_to(job.folder):
            return {}
        packages[name] = _Package(name, is_asked_for, folder, unit, imports.split(","), dependencies.split(","))
    return packages


def _notes_on(packages: dict[str, _Package]) -> Iterator[tuple[str, str, str]]:
    for program in packages.values():
        if not program.name.endswith(".test") or program.unit is None:
            continue
        for name in program.dependencies:
            package = packages.get(name)
            if package is None:
                continue  # It belongs to Go's own library.
            if package.unit is not None:
                yield program.unit, "loaded", package.unit
            if package.leads_elsewhere:
                yield program.unit, "untraceable", "may start a process or use the network"
