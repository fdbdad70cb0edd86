"""The time, in the one format that Depone stores."""

from datetime import UTC, datetime


def now() -> str:
    """Return the present time as a stamp."""
    return stamp(datetime.now(UTC))


def stamp(moment: datetime) -> str:
    """Return a UTC time in the form 2026-01-31T09:30:00.000Z. Such stamps sort in the order of time."""
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
