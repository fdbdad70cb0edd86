"""The `verify` commands, which measure a whole package."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter, validators

from depone.cli import showing
from depone.cli.console import Destination, progress, say
from depone.cli.showing import Format
from depone.model import limits
from depone.model.errors import DeponeError

Seconds = Annotated[float, Parameter(validator=validators.Number(gt=0, lte=7 * 86_400))]
verify = App(name="verify", help="Measure a package's tests.", sort_key=2)


@verify.command
def mutants(
    *paths: Path,
    budget: Seconds = limits.PACKAGE_MUTANT_SECONDS,
    candidates: Path | None = None,
    cluster: str | None = None,
    format: Format = "text",
    output: Path | None = None,
) -> int:
    """Mutate a package's Python, and count what its tests kill.

    Exits 1 if the score is under the policy's floor, has fallen, or could not be measured.

    Parameters
    ----------
    paths
        Files or folders. By default, all Python source.
    budget
        Seconds for the mutants.
    candidates
        A JSON list of proposed mutants, to run instead.
    cluster
        Run them on the Dask scheduler at this address.
    """
    return _mutate(format, output, under=paths, budget=budget, candidates=candidates, cluster=cluster)


@verify.command
def properties(
    *files: Path,
    source: list[Path] | None = None,
    budget: Seconds = limits.PACKAGE_MUTANT_SECONDS,
    cluster: str | None = None,
    format: Format = "text",
    output: Path | None = None,
) -> int:
    """Run properties against the mutants, and show what each kills.

    Exits 1 if one fails on the real code, or kills nothing.

    Parameters
    ----------
    files
        Test files that hold the properties.
    source
        A file or folder to mutate. By default, all Python source.
    budget
        Seconds for the mutants.
    cluster
        Run them on the Dask scheduler at this address.
    """
    if not files:
        raise DeponeError("No file of properties is named.", "Try `depone verify properties tests/test_laws.py`.")
    return _mutate(format, output, properties=files, under=source or (), budget=budget, cluster=cluster)


def _mutate(format: Format, output: Path | None, **fields: Any) -> int:
    from depone.operations import mutants as operation
    from depone.rules.tests.depth import FELL

    destination = Destination(output)
    with progress() as step:
        result = operation.mutants(operation.MutantsRequest(**fields), step, say)
    failed = showing.verdict(destination, result, format, enforce=True)
    return int(bool(failed) or any(finding.rule == FELL.id for finding in result.findings))
