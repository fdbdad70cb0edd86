"""The optional scanners of the `scan` extra. All run offline, and none reads the change's own configuration."""

import json
import os
import shutil
import sysconfig
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from depone.core import limits
from depone.core.change import ChangedFile
from depone.scans.models import Alert, Scan, Scanner
from depone.system import environment, process
from depone.system.git.repository import LOCAL_VARIABLES, Repository

_Start = Callable[..., str]


class _NoResultError(Exception):
    pass


def locate(scanner: Scanner) -> str | None:
    """Beside Depone, where the extra installs it, or else on PATH."""
    return shutil.which(scanner, path=os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")]))


def _scan(scanner: Scanner, collect: Callable[[_Start, Path], Iterator[Alert]]) -> Scan:
    program = None if os.environ.get("DEPONE_NO_SCAN") else locate(scanner)
    if program is None:
        return Scan(scanner=scanner, state="absent")
    env = {name: value for name, value in environment.without_credentials().items() if name not in LOCAL_VARIABLES}
    with tempfile.TemporaryDirectory(prefix="depone-") as folder:

        def start(*args: str, ok: Sequence[int] = (0,)) -> str:
            done = process.run(
                [program, *args],
                cwd=Path(folder),
                env=env,
                seconds=limits.SCANNER_SECONDS,
                keep=limits.REPORT_BYTES,
                stderr=False,
            )
            if done.code not in ok or done.cut:
                raise _NoResultError("it timed out" if done.code is None else f"it ended with exit status {done.code}")
            return done.output

        try:
            return Scan(scanner=scanner, state="done", alerts=tuple(collect(start, Path(folder))))
        except _NoResultError as error:
            return Scan(scanner=scanner, state="failed", detail=str(error))
        except (ValueError, LookupError, TypeError):
            return Scan(scanner=scanner, state="failed", detail="its output is not in the expected format")


def on_diff(files: Sequence[ChangedFile]) -> Iterator[Scan]:
    """The scans that need nothing but the changed files."""
    if any(file.added for file in files):
        yield kingfisher(files)
    if workflows := [file for file in files if file.role == "workflow" and file.new]:
        yield zizmor(workflows)


def kingfisher(files: Sequence[ChangedFile]) -> Scan:
    """It sees only the added lines, each at its own line number."""

    def collect(start: _Start, folder: Path) -> Iterator[Alert]:
        for index, file in enumerate(files):
            if file.added and file.kind == "text":
                lines = dict(file.added_lines())
                text = "\n".join(lines.get(number, "") for number in range(1, max(lines) + 1))
                suffix = Path(file.path).suffix
                (folder / f"{index}{suffix if suffix[1:].isalnum() and len(suffix) < 12 else ''}").write_bytes(
                    text.encode()
                )
        offline = ("--no-validate", "--no-update-check", "--git-history", "none")
        options = ("--no-ignore", "--no-dedup", "--no-extract-archives", "--redact", "--format", "jsonl", "-q")
        for row in map(json.loads, start("scan", ".", *offline, *options, ok=(0, 200)).splitlines()):
            if "finding" in row:
                found = row["finding"]
                path = files[int(Path(found["path"]).name.partition(".")[0])].path
                yield Alert(
                    rule=row["rule"]["id"], path=path, line=found["line"], confidence=found["confidence"].lower()
                )

    return _scan("kingfisher", collect)


def zizmor(files: Sequence[ChangedFile]) -> Scan:
    def collect(start: _Start, folder: Path) -> Iterator[Alert]:
        options = ("-q", "--offline", "--no-config", "--no-ignores", "--no-exit-codes", "--strict-collection")
        for file in files:
            for text, at_base in ((file.old, True), (file.new, False)):
                if text:
                    (folder / "workflow.yml").write_bytes(text.encode())
                    said = start(*options, "--format", "json-v1", "workflow.yml", ok=(0, 1, 2, 3) if at_base else (0,))
                    yield from (_zizmor_alert(file.path, row, at_base) for row in json.loads(said or "[]"))

    return _scan("zizmor", collect)


def _zizmor_alert(path: str, row: dict[str, Any], at_base: bool) -> Alert:
    places = sorted(row["locations"], key=lambda place: place["symbolic"]["kind"] != "Primary")
    comments = {comment for place in places for comment in place["concrete"]["comments"]}
    return Alert(
        rule=row["ident"],
        path=path,
        line=places[0]["concrete"]["location"]["start_point"]["row"] + 1,
        severity=row["determinations"]["severity"].lower(),
        confidence=row["determinations"]["confidence"].lower(),
        message=row["desc"],
        code=places[0]["concrete"]["feature"].strip().partition("\n")[0],
        at_base=at_base,
        ignore_comments=tuple(sorted(text for text in comments if "zizmor: ignore[" in text and row["ident"] in text)),
    )


def checkwash(repo: Repository, old_tree: str, new_tree: str, files: Sequence[ChangedFile]) -> Scan:
    def collect(start: _Start, folder: Path) -> Iterator[Alert]:
        base = repo.loose_commit(old_tree)
        span = f"{base}..{repo.loose_commit(new_tree, base)}"
        texts = {file.path: file.new or "" for file in files}
        for row in json.loads(start("check", span, "--repo", str(repo.root), "--format", "json", ok=(0, 1)))[
            "findings"
        ]:
            if row["severity"] != "info" and not row["allowlisted"]:
                offset = ((row["after"] or {}).get("span") or [None])[0]
                text = texts.get(row["path"])
                line = text.count("\n", 0, offset) + 1 if text and offset is not None else None
                yield Alert(rule=row["rule"], path=row["path"], line=line, message=row["message"])

    return _scan("checkwash", collect)
