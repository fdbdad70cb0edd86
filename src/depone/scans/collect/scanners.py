"""The optional scanners of the `scan` extra. All run offline, and none reads the change's own configuration."""

import hashlib
import json
import os
import shutil
import sysconfig
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from depone import __version__
from depone.core import limits
from depone.core.change import ChangedFile
from depone.scans.models import Alert, Scan, Scanner
from depone.system import environment, process
from depone.system.cache import Cache
from depone.system.git.repository import LOCAL_VARIABLES, Repository

_KINGFISHER_OFFLINE = ("--no-validate", "--no-update-check", "--git-history", "none")
_KINGFISHER_OPTIONS = ("--no-ignore", "--no-dedup", "--no-extract-archives", "--redact", "--format", "jsonl", "-q")
_KINGFISHER_FOUND_SOMETHING = 200
_ZIZMOR_OPTIONS = ("-q", "--offline", "--no-config", "--no-ignores", "--no-exit-codes", "--strict-collection")
_LONGEST_SUFFIX = 11


class _NoResultError(Exception):
    """A scanner did not end as it should."""


@dataclass(frozen=True)
class _Program:
    """A scanner's program, with an empty temporary folder to run in."""

    path: str
    folder: Path
    env: dict[str, str]

    def run(self, *args: str, ok: Sequence[int] = (0,)) -> str:
        """Return its output. Raises _NoResultError if that is cut short, or its exit status is not in `ok`."""
        done = process.run(
            [self.path, *args],
            cwd=self.folder,
            env=self.env,
            seconds=limits.SCANNER_SECONDS,
            keep=limits.REPORT_BYTES,
            stderr=False,
        )
        if done.code is None:
            raise _NoResultError("it timed out")
        if done.code not in ok or done.cut:
            raise _NoResultError(f"it ended with exit status {done.code}")
        return done.output


def locate(scanner: Scanner) -> str | None:
    """Return a scanner's program: the one beside Depone, where the extra installs it, or else one on PATH."""
    folders = [sysconfig.get_path("scripts"), os.environ.get("PATH", "")]
    return shutil.which(scanner, path=os.pathsep.join(folders))


def on_diff(files: Sequence[ChangedFile], cache: Cache | None = None) -> Iterator[Scan]:
    """Yield the scans that need nothing but the changed files. A `cache` spares Kingfisher's slow start."""
    if any(file.added for file in files):
        yield kingfisher(files) if cache is None else _kingfisher_unless_known(files, cache)
    workflows = [file for file in files if file.role == "workflow" and file.new]
    if workflows:
        yield zizmor(workflows)


def _kingfisher_unless_known(files: Sequence[ChangedFile], cache: Cache) -> Scan:
    """Return what this very program found in these very files before, or else scan them."""
    path = None if os.environ.get("DEPONE_NO_SCAN") else locate("kingfisher")
    if path is None:
        return kingfisher(files)
    program = os.stat(path)
    inputs = [__version__, path, program.st_size, program.st_ctime_ns, *(file.model_dump() for file in files)]
    key = hashlib.sha256(ascii(inputs).encode()).hexdigest()
    found = cache.get(key, Scan) or kingfisher(files)
    # How an alert is read may change with Depone itself, so only a clean result is kept.
    if found.state == "done" and not found.alerts:
        cache.put(key, found)
    return found


def kingfisher(files: Sequence[ChangedFile]) -> Scan:
    """Scan the added lines for secrets."""
    return _scan("kingfisher", partial(_kingfisher_alerts, files))


def zizmor(files: Sequence[ChangedFile]) -> Scan:
    """Scan both versions of some workflows, so that the rules can tell which alerts are new."""
    return _scan("zizmor", partial(_zizmor_alerts, files))


def checkwash(repo: Repository, old_tree: str, new_tree: str, files: Sequence[ChangedFile]) -> Scan:
    """Scan the change between two trees for weakened tests."""
    return _scan("checkwash", partial(_checkwash_alerts, repo, old_tree, new_tree, files))


def _scan(scanner: Scanner, find_alerts: Callable[[_Program], Iterator[Alert]]) -> Scan:
    """Return what a scanner found, or that it is absent or has failed."""
    if os.environ.get("DEPONE_NO_SCAN"):
        return Scan(scanner=scanner, state="absent")
    path = locate(scanner)
    if path is None:
        return Scan(scanner=scanner, state="absent")
    env = {name: value for name, value in environment.without_credentials().items() if name not in LOCAL_VARIABLES}
    with tempfile.TemporaryDirectory(prefix="depone-") as folder:
        program = _Program(path, Path(folder), env)
        try:
            return Scan(scanner=scanner, state="done", alerts=tuple(find_alerts(program)))
        except _NoResultError as error:
            return Scan(scanner=scanner, state="failed", detail=str(error))
        except (ValueError, LookupError, TypeError):
            return Scan(scanner=scanner, state="failed", detail="its output is not in the expected format")


def _kingfisher_alerts(files: Sequence[ChangedFile], program: _Program) -> Iterator[Alert]:
    """Give Kingfisher each file's added lines, in a file that is named by its index, and yield what it finds."""
    for index, file in enumerate(files):
        if file.added and file.kind == "text":
            name = f"{index}{_safe_suffix(file.path)}"
            (program.folder / name).write_bytes(_only_added_lines(file).encode())
    output = program.run("scan", ".", *_KINGFISHER_OFFLINE, *_KINGFISHER_OPTIONS, ok=(0, _KINGFISHER_FOUND_SOMETHING))
    for line in output.splitlines():
        row = json.loads(line)
        if "finding" not in row:
            continue
        finding = row["finding"]
        index = int(Path(finding["path"]).name.partition(".")[0])
        confidence = finding["confidence"].lower()
        yield Alert(rule=row["rule"]["id"], path=files[index].path, line=finding["line"], confidence=confidence)


def _safe_suffix(path: str) -> str:
    """Return a path's suffix, which tells a scanner the language, or "" if it is long or holds odd characters."""
    suffix = Path(path).suffix
    if suffix[1:].isalnum() and len(suffix) <= _LONGEST_SUFFIX:
        return suffix
    return ""


def _only_added_lines(file: ChangedFile) -> str:
    """Return a text that has each added line at its own number, and blank lines between them."""
    added = dict(file.added_lines())
    return "\n".join(added.get(number, "") for number in range(1, max(added) + 1))


def _zizmor_alerts(files: Sequence[ChangedFile], program: _Program) -> Iterator[Alert]:
    """Yield zizmor's alerts on the old and the new version of each workflow."""
    for file in files:
        for text, at_base in ((file.old, True), (file.new, False)):
            if not text:
                continue
            (program.folder / "workflow.yml").write_bytes(text.encode())
            # The change may well mend a workflow that zizmor could not read.
            ok = (0, 1, 2, 3) if at_base else (0,)
            output = program.run(*_ZIZMOR_OPTIONS, "--format", "json-v1", "workflow.yml", ok=ok)
            for row in json.loads(output or "[]"):
                yield _zizmor_alert(file.path, row, at_base)


def _zizmor_alert(path: str, row: dict[str, Any], at_base: bool) -> Alert:
    """Return one row of zizmor's output as an alert at its primary location."""
    primary_first = sorted(row["locations"], key=lambda location: location["symbolic"]["kind"] != "Primary")
    primary = primary_first[0]["concrete"]
    ignore_comments = set()
    for location in primary_first:
        for comment in location["concrete"]["comments"]:
            if "zizmor: ignore[" in comment and row["ident"] in comment:
                ignore_comments.add(comment)
    return Alert(
        rule=row["ident"],
        path=path,
        line=primary["location"]["start_point"]["row"] + 1,
        severity=row["determinations"]["severity"].lower(),
        confidence=row["determinations"]["confidence"].lower(),
        message=row["desc"],
        code=primary["feature"].strip().partition("\n")[0],
        at_base=at_base,
        ignore_comments=tuple(sorted(ignore_comments)),
    )


def _checkwash_alerts(
    repo: Repository, old_tree: str, new_tree: str, files: Sequence[ChangedFile], program: _Program
) -> Iterator[Alert]:
    """Yield checkwash's alerts, without those that only inform or that it has on its allowlist."""
    # checkwash compares commits, so each tree gets one that no branch holds.
    base = repo.loose_commit(old_tree)
    head = repo.loose_commit(new_tree, base)
    output = program.run("check", f"{base}..{head}", "--repo", str(repo.root), "--format", "json", ok=(0, 1))
    texts = {file.path: file.new for file in files}
    for row in json.loads(output)["findings"]:
        if row["severity"] == "info" or row["allowlisted"]:
            continue
        line = _checkwash_line(row, texts.get(row["path"]))
        yield Alert(rule=row["rule"], path=row["path"], line=line, message=row["message"])


def _checkwash_line(row: dict[str, Any], text: str | None) -> int | None:
    """Return the line of a finding in the file's new text, if it has one. checkwash gives only offsets."""
    after = row["after"] or {}
    span = after.get("span")
    if not text or not span or span[0] is None:
        return None
    return text.count("\n", 0, span[0]) + 1
