"""Imports scanners' alerts, records what is decided about each, and reports what is left."""

from collections.abc import Callable
from datetime import UTC, date, datetime
from functools import lru_cache
from pathlib import Path

from depone.audits.collect import triage as journal
from depone.audits.models.triage import Disposition, Entry, Sighting, Standing, TriageReport
from depone.audits.rules import sarif
from depone.audits.rules import triage as rules
from depone.core import limits
from depone.core.base import Value
from depone.core.credentials import redact
from depone.core.errors import DeponeError
from depone.core.text import decode
from depone.system.files import read_json
from depone.system.git.repository import Repository

_SARIF = "Name a SARIF 2.1.0 file that a scanner wrote."


class Ruling(Value):
    """`alert` is a fingerprint, or the start of one."""

    alert: str
    disposition: Disposition
    reason: str = ""
    decision: str = ""
    expires: date | None = None


def listing(path: Path, *, everything: bool = False) -> TriageReport:
    found = _standings(Repository.find(path).root)
    return rules.report(found, [one for one in found if everything or one.status == "untriaged"])


def take_in(path: Path, files: list[Path], warn: Callable[[str], None]) -> TriageReport:
    root = Repository.find(path).root
    seen = [sighting for file in files for sighting in _sightings(root, file, warn)]
    at = datetime.now(UTC)
    news = rules.news(_standings(root), seen)
    journal.append(root, [Entry(at=at, fingerprint=one.fingerprint, event="seen", alert=one) for one in news])
    return listing(path)


def record(path: Path, ruling: Ruling) -> TriageReport:
    repo, at = Repository.find(path), datetime.now(UTC)
    reason, decision = redact(ruling.reason.strip()), redact(ruling.decision.strip())
    waived = ruling.disposition == "waived"
    if ruling.disposition == "false_positive" and not reason:
        raise DeponeError("A false positive needs a reason.", "Add --reason.")
    if waived and not (decision and ruling.expires and ruling.expires > at.date()):
        raise DeponeError(
            "A waiver needs a decision, and an expiry to come.", "Add --decision REF --expires YYYY-MM-DD."
        )
    wanted = ruling.alert.strip().lower()
    meant = [
        one.fingerprint for one in _standings(repo.root) if len(wanted) >= 4 and one.fingerprint.startswith(wanted)
    ]
    if len(meant) != 1:
        raise DeponeError(f"{len(meant)} alerts have that fingerprint.", "Copy one from `depone triage list --all`.")
    entry = Entry(
        at=at,
        fingerprint=meant[0],
        event=ruling.disposition,
        reason=reason or None,
        decision=decision or None,
        expires=ruling.expires if waived else None,
        commit=repo.commit("HEAD"),
    )
    journal.append(repo.root, [entry])
    found = _standings(repo.root)
    return rules.report(found, [one for one in found if one.fingerprint == entry.fingerprint])


def _standings(root: Path) -> list[Standing]:
    return rules.standings(journal.read(root), datetime.now(UTC).date())


def _sightings(root: Path, file: Path, warn: Callable[[str], None]) -> list[Sighting]:
    @lru_cache(1)
    def lines_of(name: str) -> list[str]:
        source = (root / name).resolve()
        readable = source.is_relative_to(root.resolve()) and source.is_file()
        return (
            decode(source.read_bytes()).split("\n")
            if readable and source.stat().st_size <= limits.SCANNED_BYTES
            else []
        )

    log = read_json(file, limits.REPORT_BYTES, _SARIF)
    try:
        found = list(sarif.sightings(log, root.as_posix(), lambda name, line: "".join(lines_of(name)[line - 1 : line])))
        for tool in sarif.failed_tools(log):
            warn(f"{tool} says that its run did not succeed, so {file} may lack alerts.")
    except (LookupError, TypeError, ValueError, AttributeError):
        raise DeponeError(f"{file} is not SARIF: a run, tool or result is missing or misshapen.", _SARIF) from None
    return found
