"""The commands for many repositories at once."""

from pathlib import Path

from depone.cli import showing
from depone.cli.console import Destination, progress
from depone.cli.flags import Seconds
from depone.cli.showing import Paged
from depone.core import limits


def changeset(
    file: Path,
    /,
    *,
    timeout: Seconds = limits.GITHUB_SECONDS,
    enforce: bool = False,
    format: Paged = "text",
    output: Path | None = None,
) -> int:
    """Order pull requests across repositories; show what blocks them."""
    import asyncio

    from depone.governance.commands.changeset import change_set

    destination = Destination(output)
    with progress() as step:
        result = asyncio.run(change_set(file, min(timeout, 3600), step))
    return showing.governance_page(destination, result, format, "change_set", enforce)


def fleet(
    organisation: str,
    /,
    *,
    timeout: Seconds = limits.GITHUB_SECONDS,
    fresh: bool = False,
    enforce: bool = False,
    format: Paged = "text",
    output: Path | None = None,
) -> int:
    """Audit every repository of an organisation.

    Parameters
    ----------
    timeout
        Seconds for each repository, and for each pull request.
    fresh
        Begin again, instead of going on from an interrupted run.
    """
    import asyncio

    from depone.governance.commands import fleet as operation

    destination = Destination(output)
    with progress() as step:
        result = asyncio.run(operation.fleet(organisation, timeout, fresh, step))
    return showing.governance_page(destination, result, format, "fleet", enforce)
