"""The `verify` commands, which measure a whole package."""

from pathlib import Path
from typing import Any, Literal

from cyclopts import App

from depone.cli import showing
from depone.cli.console import Destination, progress, say
from depone.cli.flags import Seconds
from depone.cli.proposing import NO_PROPOSERS, ProposerFlags
from depone.core import limits
from depone.core.choices import Format, Risk

verify = App(name="verify", help="Mutants, properties, relations, fuzzing and proofs.", sort_key=2)


@verify.command
def mutants(
    *paths: Path,
    budget: Seconds = limits.PACKAGE_MUTANT_SECONDS,
    candidates: Path | None = None,
    cluster: str | None = None,
    proposer_flags: ProposerFlags = NO_PROPOSERS,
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
    return _mutate(format, output, proposer_flags, under=paths, budget=budget, candidates=candidates, cluster=cluster)


@verify.command
def properties(
    *files: Path,
    source: list[Path] | None = None,
    budget: Seconds = limits.PACKAGE_MUTANT_SECONDS,
    cluster: str | None = None,
    proposer_flags: ProposerFlags = NO_PROPOSERS,
    format: Format = "text",
    output: Path | None = None,
) -> int:
    """Run properties against the mutants, and show what each kills.

    Exits 1 if one fails on the real code, or kills nothing.

    Parameters
    ----------
    files
        Test files that hold the properties. By default, the catalogue's.
    source
        A file or folder to mutate. By default, all Python source.
    budget
        Seconds for the mutants.
    cluster
        Run them on the Dask scheduler at this address.
    """
    return _mutate(format, output, proposer_flags, properties=files, under=source or (), budget=budget, cluster=cluster)


@verify.command
def relations(
    *ids: str,
    catalogue: Path | None = None,
    budget: Seconds = limits.INQUIRY_SECONDS["relations"],
    proposer_flags: ProposerFlags = NO_PROPOSERS,
    format: Format = "text",
    output: Path | None = None,
) -> int:
    """Try metamorphic relations: reordering, retrying, splitting and round trips.

    Parameters
    ----------
    ids
        By default, all in the catalogue.
    catalogue
        By default, .depone/verify.yml.
    budget
        Seconds for each relation.
    """
    return _inquire(
        format, output, proposer_flags, instrument="relations", names=ids, catalogue=catalogue, budget=budget
    )


@verify.command
def fuzz(
    *targets: str,
    catalogue: Path | None = None,
    seeds: list[Path] | None = None,
    corpus: Path | None = None,
    budget: Seconds = limits.INQUIRY_SECONDS["fuzz"],
    cluster: str | None = None,
    proposer_flags: ProposerFlags = NO_PROPOSERS,
    format: Format = "text",
    output: Path | None = None,
) -> int:
    """Fuzz functions with Atheris or `go test -fuzz`, and replay what crashes.

    Parameters
    ----------
    targets
        Ids from the catalogue, package.module:function, or folder/file_test.go:FuzzName. By default, all listed.
    catalogue
        By default, .depone/verify.yml.
    seeds
        A file or folder of proposed inputs.
    corpus
        The folder that keeps corpora and crashes. By default, one in Git's folder.
    budget
        Seconds for each target.
    cluster
        Run the shards on the Dask scheduler at this address.
    """
    return _inquire(
        format,
        output,
        proposer_flags,
        instrument="fuzz",
        names=targets,
        catalogue=catalogue,
        seeds=seeds or (),
        corpus=corpus,
        budget=budget,
        cluster=cluster,
    )


@verify.command(alias="behavior")
def behaviour(
    *,
    base: str | None = None,
    budget: Seconds = limits.INQUIRY_SECONDS["behaviour"],
    format: Format = "text",
    output: Path | None = None,
) -> int:
    """Look for an input on which a changed function's old and new code differ.

    Parameters
    ----------
    base
        Compare with the merge base with this ref. By default, the default branch.
    budget
        Seconds for each function.
    """
    return _inquire(format, output, instrument="behaviour", base=base, budget=budget)


@verify.command
def prove(
    *ids: str,
    risk: Literal["low", "medium", "high", "critical"] | None = None,
    catalogue: Path | None = None,
    budget: Seconds = limits.INQUIRY_SECONDS["prove"],
    proposer_flags: ProposerFlags = NO_PROPOSERS,
    format: Format = "text",
    output: Path | None = None,
) -> int:
    """Decide whether a proof applies, and if so start CrossHair or SPIN.

    Parameters
    ----------
    ids
        By default, all in the catalogue.
    risk
        The highest of this, the open task's and the catalogue's counts.
    catalogue
        By default, .depone/verify.yml.
    budget
        Seconds for each proof.
    """
    return _inquire(
        format, output, proposer_flags, instrument="prove", names=ids, risk=risk, catalogue=catalogue, budget=budget
    )


def _inquire(format: Format, output: Path | None, flags: ProposerFlags = NO_PROPOSERS, **fields: Any) -> int:
    """Run and show what the `fields` of an InquiryRequest describe. Return 1 unless it passed."""
    from depone.deep.commands import inquire as operation

    destination = Destination(output)
    with progress() as step:
        request = operation.InquiryRequest(**fields)
        risk = _open_task_risk(request.instrument)
        proposers = flags.proposers()
        if proposers:
            from depone.proposals.commands import inquiries

            result = inquiries.propose(request, proposers, step, say, risk)
        else:
            result = operation.inquire(request, step, say, risk)
    status = showing.verdict(destination, result, format, enforce=True)
    return 0 if status == 0 else 1


def _mutate(format: Format, output: Path | None, flags: ProposerFlags, **fields: Any) -> int:
    """Run and show what the `fields` of a MutantsRequest describe. Return 1 unless it passed and its score held."""
    from depone.deep.commands import mutants as operation
    from depone.deep.rules.depth import FELL

    destination = Destination(output)
    with progress() as step:
        request = operation.MutantsRequest(**fields)
        proposers = flags.proposers()
        if proposers:
            from depone.proposals.commands import mutants as proposed

            result = proposed.propose(request, proposers, step, say)
        else:
            result = operation.mutants(request, step, say)
    status = showing.verdict(destination, result, format, enforce=True)
    score_fell = any(finding.rule == FELL.id for finding in result.findings)
    if status != 0 or score_fell:
        return 1
    return 0


def _open_task_risk(instrument: str) -> Risk | None:
    """Return the risk of the open task, which decides whether a proof applies. No other instrument needs it."""
    if instrument != "prove":
        return None
    from depone.system.git.repository import Repository
    from depone.tasks.collect import record

    task = record.opened(Repository.find(Path()))
    if task is None:
        return None
    return task.risk
