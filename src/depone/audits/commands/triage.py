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

_SARIF_REMEDY = "Name a SARIF 2.1.0 file that a scanner wrote."
_SHORTEST_PREFIX = 4


class Ruling(Value):
    """`alert` is a fingerprint, or the start of one."""

    alert: str
    disposition: Disposition
    reason: str = ""
    decision: str = ""
    expires: date | None = None


def listing(path: Path, *, everything: bool = False) -> TriageReport:
    """Return the report for the repository around `path`. It lists only untriaged alerts, unless `everything`."""
    alerts = _standings(Repository.find(path).root)
    shown = [alert for alert in alerts if everything or alert.status == "untriaged"]
    return rules.report(alerts, shown)


def take_in(path: Path, files: list[Path], warn: Callable[[str], None]) -> TriageReport:
    """Record the new alerts in some SARIF files, and return the report.

    Raises DeponeError, and records nothing, if a file is not SARIF.
    """
    root = Repository.find(path).root
    sightings = []
    for file in files:
        sightings.extend(_read_sarif(root, file, warn))

    at = datetime.now(UTC)
    entries = []
    for sighting in rules.new_sightings(_standings(root), sightings):
        entries.append(Entry(at=at, fingerprint=sighting.fingerprint, event="seen", alert=sighting))
    journal.append(root, entries)
    return listing(path)


def record(path: Path, ruling: Ruling) -> TriageReport:
    """Record a decision about one alert, and return a report that lists that alert.

    Raises DeponeError if the ruling lacks what its disposition needs, or does not name exactly one alert.
    """
    repo = Repository.find(path)
    at = datetime.now(UTC)
    # The file is committed, so a credential must not reach it.
    reason = redact(ruling.reason.strip())
    decision = redact(ruling.decision.strip())
    if ruling.disposition == "false_positive" and not reason:
        raise DeponeError("A false positive needs a reason.", "Add --reason.")
    expires = None
    if ruling.disposition == "waived":
        expires = ruling.expires
        if not decision or expires is None or expires <= at.date():
            remedy = "Add --decision REF --expires YYYY-MM-DD."
            raise DeponeError("A waiver needs a decision, and an expiry to come.", remedy)

    fingerprint = _whole_fingerprint(ruling.alert, _standings(repo.root))
    entry = Entry(
        at=at,
        fingerprint=fingerprint,
        event=ruling.disposition,
        reason=reason or None,
        decision=decision or None,
        expires=expires,
        commit=repo.commit("HEAD"),
    )
    journal.append(repo.root, [entry])

    alerts = _standings(repo.root)
    return rules.report(alerts, [alert for alert in alerts if alert.fingerprint == fingerprint])


def _whole_fingerprint(given: str, alerts: list[Standing]) -> str:
    """Return the fingerprint that begins as given. Raises DeponeError unless there is exactly one."""
    prefix = given.strip().lower()
    matches = []
    if len(prefix) >= _SHORTEST_PREFIX:
        matches = [alert.fingerprint for alert in alerts if alert.fingerprint.startswith(prefix)]
    if len(matches) != 1:
        raise DeponeError(f"{len(matches)} alerts have that fingerprint.", "Copy one from `depone triage list --all`.")
    return matches[0]


def _standings(root: Path) -> list[Standing]:
    return rules.standings(journal.read(root), datetime.now(UTC).date())


def _read_sarif(root: Path, file: Path, warn: Callable[[str], None]) -> list[Sighting]:
    """Return the alerts in a SARIF file, and warn of a scanner that did not finish. Raises DeponeError otherwise."""

    # The results come sorted by path, so it is enough to hold one file at a time.
    @lru_cache(1)
    def lines_of(path: str) -> list[str]:
        return _source_lines(root, path)

    def line_of(path: str, number: int) -> str:
        # A slice gives nothing for a line past the end.
        return "".join(lines_of(path)[number - 1 : number])

    log = read_json(file, limits.REPORT_BYTES, _SARIF_REMEDY)
    try:
        sightings = sarif.sightings(log, root.as_posix(), line_of)
        for tool in sarif.failed_tools(log):
            warn(f"{tool} says that its run did not succeed, so {file} may lack alerts.")
    except (LookupError, TypeError, ValueError, AttributeError):
        cause = f"{file} is not SARIF: a run, tool or result is missing or misshapen."
        raise DeponeError(cause, _SARIF_REMEDY) from None
    return sightings


def _source_lines(root: Path, path: str) -> list[str]:
    """Return the lines of a file, or none if it is absent, too large, or outside the repository."""
    source = (root / path).resolve()
    if not source.is_relative_to(root.resolve()) or not source.is_file():
        return []
    if source.stat().st_size > limits.SCANNED_BYTES:
        return []
    return decode(source.read_bytes()).split("\n")
