"""`security:secrets`: credentials on added lines. A finding says where, and never what."""

import bisect
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from depone.core import credentials
from depone.core.change import Change, ChangedFile, Leak
from depone.core.evidence import Finding
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.text import count, listing
from depone.languages.roles import PROGRAM_SUFFIXES, TEST_SIDE
from depone.scans.models import Scan

SECRET = Rule(
    "security.secret",
    "high",
    "default",
    "An added line holds a provider's token or, outside tests and docs, a private key or a random-looking password.",
    "Take it out, read it from the environment, and revoke it: it may already be in Git's objects.",
)
POSSIBLE = Rule(
    "security.possible_secret",
    "medium",
    "heuristic",
    "An added line holds something that may be a credential.",
    "If it is real, take it out and revoke it. If not, make it plainly fake: put 'example' or 'dummy' in it.",
)
RULES = (SECRET, POSSIBLE)


def judge(
    factory: EvidenceFactory, files: Sequence[ChangedFile], kingfisher: Scan | None
) -> tuple[Judgement, set[str]]:
    """Also returns the texts that must be kept out of every message."""
    found: dict[tuple[str, int | None], Finding] = {}
    hidden = flagged(files, kingfisher)
    for file in files:
        for leak, pieces in _leaks(file) if file.leaks is None else ((leak, ()) for leak in file.leaks):
            message = f"This line {'holds' if leak.sure else 'may hold'} {leak.what}."
            finding = (SECRET if leak.sure else POSSIBLE).finding(message, file.path, leak.line)
            hidden.update(pieces)
            if (file.path, finding.line) not in found or (finding.blocks and not found[file.path, finding.line].blocks):
                found[file.path, finding.line] = finding
    by_path = {file.path: file for file in files}
    for alert in kingfisher.alerts if kingfisher else ():
        file = by_path[alert.path]
        sure = alert.confidence == "high" and "generic" not in alert.rule and not _illustrative(file)
        message = f"Kingfisher's rule {alert.rule} matches."
        found.setdefault(
            (alert.path, alert.line), (SECRET if sure else POSSIBLE).finding(message, alert.path, alert.line)
        )
    findings = list(found.values())
    scanners = "built-in rules" + (" and Kingfisher" if kingfisher and kingfisher.state == "done" else "")
    reason = (
        f"{count(len(findings), 'added line')} may hold a secret." if findings else f"None found by the {scanners}."
    )
    unread = [f"{file.path}: {file.unread}." for file in files if file.unread and file.kind == "text"]
    binaries = [file.path for file in files if file.kind == "binary" and file.status != "deleted"]
    limitations = [f"Binary files were searched only for plain tokens: {listing(binaries, 5)}."] if binaries else []
    evidence = factory.from_findings("security:secrets", findings, reason, unread=unread, limitations=limitations)
    return Judgement([evidence], findings), hidden


def values(files: Sequence[ChangedFile]) -> set[str]:
    """What the built-in rules find, for keeping it out of stored test output."""
    return {piece for file in files for _, pieces in _leaks(file) for piece in pieces}


def sealed(change: Change) -> tuple[Change, set[str]]:
    """The change with a record of its leaks, so that it is judged the same once it is redacted; and what to redact."""
    found = [list(_leaks(file)) for file in change.files]
    files = tuple(
        file.model_copy(update={"leaks": tuple(leak for leak, _ in leaks)})
        for file, leaks in zip(change.files, found, strict=True)
    )
    pieces = {piece for leaks in found for _, texts in leaks for piece in texts}
    return change.model_copy(update={"files": files}), pieces


def flagged(files: Sequence[ChangedFile], kingfisher: Scan | None) -> set[str]:
    """The words that may be secrets on the lines that Kingfisher names."""
    by_path = {file.path: file for file in files}
    lines_of = lru_cache(1)(lambda path: dict(by_path[path].added_lines()))
    lines = (lines_of(alert.path).get(alert.line or 0, "") for alert in (kingfisher.alerts if kingfisher else ()))
    return {word for line in lines for word in re.findall(r"[\w+/=-]{16,}", line)}


def _illustrative(file: ChangedFile) -> bool:
    return file.role in TEST_SIDE or file.role == "docs"


def _leaks(file: ChangedFile) -> Iterator[tuple[Leak, tuple[str, ...]]]:
    text = "\n".join(hunk.text for hunk in file.added)
    found = credentials.find(text, unquoted=not file.path.endswith(PROGRAM_SUFFIXES))
    if not found:
        return
    numbers = [number for number, _ in file.added_lines()]
    breaks = [match.start() for match in re.finditer("\n", text)]
    for credential in found:
        if credential.strength == "weak" and (_illustrative(file) or file.kind == "binary"):
            continue
        sure = credential.strength == "format" or (credential.strength == "strong" and not _illustrative(file))
        line = numbers[bisect.bisect_left(breaks, credential.offset)] if file.kind == "text" else None
        yield Leak(line=line, what=credential.what, sure=sure), credential.pieces
