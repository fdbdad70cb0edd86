"""Puts the recorder's probes into the changed Go files of a scratch copy, and into the tests around them."""

import json
import re
import shutil
from pathlib import Path

from depone.core.text import decode
from depone.languages.functions import Probes, with_insertions
from depone.languages.job import Job, read_report

_PACKAGE = "deponerecorder"
# Go leaves a folder out of `./...` if its name begins like this.
_FOLDER = f"_{_PACKAGE}"
_PACKAGE_CLAUSE = re.compile(rb"^(?:\xef\xbb\xbf)?package \w+", re.MULTILINE)
_TEST = re.compile(r"^func ((?:Test|Example|Fuzz)(?![a-z])\w*)\([^(){}\n]*\) \{", re.MULTILINE)


def can_record(job: Job) -> bool:
    """Return whether a suite can have probes. Their locks could hide a data race from the race detector."""
    options = " ".join([*job.call.args, job.env.get("GOFLAGS", "")])
    return "-race" not in options and _module_of(job) is not None


def install(job: Job, probes: Probes) -> dict[str, str]:
    """Edit the watched files and the tests, and return the variable that names the report."""
    (job.folder / _FOLDER).mkdir()
    shutil.copyfile(Path(__file__).parent / "probes/depone_recorder.go", job.folder / _FOLDER / "recorder.go")
    for path, of_file in probes.items():
        calls = [(probe.site.line, probe.site.column, f"{_PACKAGE}.Mark({probe.number});") for probe in of_file]
        _edit(job, job.copy / path, calls)

    # The tests of other packages stay as they are, so that Go need not compile them again.
    folders = {(job.copy / path).parent for path in (*probes, *job.changed_tests)}
    for folder in folders:
        if folder.is_relative_to(job.folder):
            for file in folder.glob("*_test.go"):
                _edit(job, file, _announcements(job, file))
    return {"DEPONE_RECORD": str(job.record)}


def _module_of(job: Job) -> str | None:
    declared = re.search(r'^module\s+"?([^\s"]+)', read_report(job.folder / "go.mod"), re.MULTILINE)
    return declared[1] if declared else None


def _announcements(job: Job, file: Path) -> list[tuple[int, int, str]]:
    """Return, for each test of a file, the statement by which it tells the recorder that it runs."""
    if file.is_symlink():
        return []
    folder = json.dumps(str(file.parent), ensure_ascii=False)
    found = []
    for number, line in enumerate(decode(file.read_bytes()).split("\n"), 1):
        test = _TEST.match(line)
        if test and test[1] != "TestMain":
            found.append((number, len(test[0].encode()), f'defer {_PACKAGE}.Enter({folder}, "{test[1]}")();'))
    return found


def _edit(job: Job, file: Path, insertions: list[tuple[int, int, str]]) -> None:
    if not insertions:
        return
    data = with_insertions(file.read_bytes(), insertions)
    importing = f'; import "{_module_of(job)}/{_FOLDER}"'.encode()
    file.write_bytes(_PACKAGE_CLAUSE.sub(lambda clause: clause[0] + importing, data, count=1))
