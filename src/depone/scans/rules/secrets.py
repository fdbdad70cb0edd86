"""`security:secrets`: credentials on added lines. A finding says where, and never what."""

import bisect
import re
from collections.abc import Sequence
from itertools import groupby

from depone.core import credentials
from depone.core.change import Change, ChangedFile, Leak
from depone.core.evidence import Evidence, Finding
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.text import count, listing
from depone.languages.roles import PROGRAM_SUFFIXES, TEST_SIDE
from depone.scans.models import Alert, Scan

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

_LONG_WORD = re.compile(r"[\w+/=-]{16,}")


def judge(
    factory: EvidenceFactory, files: Sequence[ChangedFile], kingfisher: Scan | None
) -> tuple[Judgement, set[str]]:
    """Return the judgement, with one finding for a line at most, and the texts to keep out of every message."""
    by_line: dict[tuple[str, int | None], Finding] = {}
    hidden = flagged(files, kingfisher)
    for file in files:
        if file.leaks is None:
            leaks, pieces = _search(file)
            hidden.update(pieces)
        else:
            # A sealed file is redacted, so only its record can tell.
            leaks = file.leaks
        for leak in leaks:
            finding = _leak_finding(leak, file)
            earlier = by_line.get((file.path, finding.line))
            if earlier is None or (finding.blocks and not earlier.blocks):
                by_line[file.path, finding.line] = finding
    if kingfisher:
        by_path = {file.path: file for file in files}
        for alert in kingfisher.alerts:
            # Where the built-in rules have spoken about a line, their finding stands.
            by_line.setdefault((alert.path, alert.line), _alert_finding(alert, by_path[alert.path]))
    findings = list(by_line.values())
    return Judgement([_evidence(factory, files, findings, kingfisher)], findings), hidden


def values(files: Sequence[ChangedFile]) -> set[str]:
    """Return the secrets that the built-in rules find, for keeping them out of stored test output."""
    found = set()
    for file in files:
        _, pieces = _search(file)
        found.update(pieces)
    return found


def sealed(change: Change) -> tuple[Change, set[str]]:
    """Return the change with a record of its leaks, and the texts to redact.

    With that record it is judged the same once it is redacted.
    """
    files = []
    hidden = set()
    for file in change.files:
        leaks, pieces = _search(file)
        files.append(file.model_copy(update={"leaks": leaks}))
        hidden.update(pieces)
    return change.model_copy(update={"files": tuple(files)}), hidden


def flagged(files: Sequence[ChangedFile], kingfisher: Scan | None) -> set[str]:
    """Return the words that may be secrets on the lines that Kingfisher names. Its own output is redacted."""
    if kingfisher is None:
        return set()
    by_path = {file.path: file for file in files}
    words = set()
    # Only one file's lines are held at a time.
    for path, alerts in groupby(kingfisher.alerts, key=lambda alert: alert.path):
        lines = dict(by_path[path].added_lines())
        for alert in alerts:
            line = lines.get(alert.line or 0, "")
            words.update(_LONG_WORD.findall(line))
    return words


def _leak_finding(leak: Leak, file: ChangedFile) -> Finding:
    if leak.sure:
        return SECRET.finding(f"This line holds {leak.what}.", file.path, leak.line)
    return POSSIBLE.finding(f"This line may hold {leak.what}.", file.path, leak.line)


def _alert_finding(alert: Alert, file: ChangedFile) -> Finding:
    """Return the finding for an alert of Kingfisher. Only a confident match of a provider's own format blocks."""
    message = f"Kingfisher's rule {alert.rule} matches."
    if alert.confidence == "high" and "generic" not in alert.rule and not _may_hold_examples(file):
        return SECRET.finding(message, alert.path, alert.line)
    return POSSIBLE.finding(message, alert.path, alert.line)


def _evidence(
    factory: EvidenceFactory, files: Sequence[ChangedFile], findings: list[Finding], kingfisher: Scan | None
) -> Evidence:
    """Return the evidence, which says who searched, and what could not be searched in full."""
    if findings:
        reason = f"{count(len(findings), 'added line')} may hold a secret."
    elif kingfisher and kingfisher.state == "done":
        reason = "None found by the built-in rules and Kingfisher."
    else:
        reason = "None found by the built-in rules."
    unread = [f"{file.path}: {file.unread}." for file in files if file.unread and file.kind == "text"]
    binaries = [file.path for file in files if file.kind == "binary" and file.status != "deleted"]
    limitations = []
    if binaries:
        limitations.append(f"Binary files were searched only for plain tokens: {listing(binaries, 5)}.")
    return factory.from_findings("security:secrets", findings, reason, unread=unread, limitations=limitations)


def _may_hold_examples(file: ChangedFile) -> bool:
    return file.role in TEST_SIDE or file.role == "docs"


def _search(file: ChangedFile) -> tuple[tuple[Leak, ...], set[str]]:
    """Return the leaks that the built-in rules find on a file's added lines, and the secret texts themselves."""
    text = "\n".join(hunk.text for hunk in file.added)
    # In a program, a value without quotes is a name and not a secret.
    found = credentials.find(text, unquoted=not file.path.endswith(PROGRAM_SUFFIXES))
    if not found:
        return (), set()
    line_numbers = [number for number, _ in file.added_lines()]
    line_ends = [match.start() for match in re.finditer("\n", text)]
    leaks = []
    pieces: set[str] = set()
    for credential in found:
        if credential.strength == "weak" and (_may_hold_examples(file) or file.kind == "binary"):
            continue
        line = None
        if file.kind == "text":
            line = line_numbers[bisect.bisect_left(line_ends, credential.offset)]
        leaks.append(Leak(line=line, what=credential.what, sure=_is_sure(credential.strength, file)))
        pieces.update(credential.pieces)
    return tuple(leaks), pieces


def _is_sure(strength: str, file: ChangedFile) -> bool:
    """Return whether a match is surely a secret. A provider's format is one even in tests and docs."""
    if strength == "format":
        return True
    return strength == "strong" and not _may_hold_examples(file)
