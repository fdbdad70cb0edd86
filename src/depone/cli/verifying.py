"""The `verify` commands, which measure a whole package."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter, validators

from depone.cli import showing
from depone.cli.console import Destination, progress, say
from depone.cli.showing import Format
from depone.model import limits

Seconds = Annotated[float, Parameter(validator=validators.Number(gt=0, lte=7 * 86_400))]
verify = App(name="verify", help="Measure a package's tests.", sort_key=2)


@verify.command
def mutants(
    *paths: Path,
    budget: Seconds = limits.PACKAGE_MUTANT_SECONDS,
    candidates: Path | None = None,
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
    """
    from depone.operations import mutants as operation
    from depone.rules.tests.depth import FELL

    destination = Destination(output)
    with progress() as step:
        result = operation.mutants(
            operation.MutantsRequest(under=paths, budget=budget, candidates=candidates), step, say
        )
    failed = showing.verdict(destination, result, format, enforce=True)
    return int(bool(failed) or any(finding.rule == FELL.id for finding in result.findings))
