"""The `check` command."""

from pathlib import Path

from depone.cli import showing
from depone.cli.console import Destination, progress, say
from depone.cli.flags import Seconds
from depone.cli.proposing import NO_PROPOSERS, ProposerFlags
from depone.core import limits
from depone.core.choices import Format


def check(
    *,
    base: str | None = None,
    head: str | None = None,
    must_pass: list[str] | None = None,
    intended: list[str] | None = None,
    test_command: str | None = None,
    python: str | None = None,
    deep: bool = False,
    budget: Seconds = limits.MUTANT_SECONDS,
    cluster: str | None = None,
    proposer_flags: ProposerFlags = NO_PROPOSERS,
    sandbox: bool = False,
    install: bool = False,
    no_run: bool = False,
    no_scan: bool = False,
    no_behaviour: bool = False,
    fresh: bool = False,
    post: bool = False,
    enforce: bool = False,
    open: bool = False,
    format: Format = "text",
    output: Path | None = None,
    save_snapshot: Path | None = None,
) -> int:
    """Run old and new tests on old and new code; give a verdict.

    Parameters
    ----------
    base
        Measure from the merge base with this ref, instead of the default branch.
    head
        Check this commit instead of the work tree.
    must_pass
        A test that the change was to mend. The base's version of it has to pass. Repeat for more.
    intended
        "TEST: reason", for a test or test file that was corrected on purpose. Repeat for more.
    test_command
        Run the tests with this shell command. With --enforce, one in the base's policy wins.
    python
        Run them with this interpreter, or in this virtual environment.
    deep
        Also find changed lines that no test runs, and wrong edits of them that no test notices.
    budget
        Seconds for the mutants of --deep.
    cluster
        Run them on the Dask scheduler at this address.
    sandbox
        Run the code with a read-only system, no credentials and no network.
    install
        Where a side's dependencies are not installed, install them outside the work tree.
    no_run
        Apply only the rules that need no run.
    no_scan
        Leave out the optional scanners.
    no_behaviour
        Do not call the old and the new code to compare their answers.
    fresh
        Ignore cached runs.
    post
        In GitLab CI, keep one note on the merge request up to date.
    enforce
        Exit 1 for blocked and 3 for needs_evidence.
    open
        Also open the report, with the diff, in your browser.
    format
        How to show the result.
    output
        Write the result to this new file.
    save_snapshot
        Also write what was collected to this new file, for `depone replay`.
    """
    from depone.api import check_change as operation
    from depone.gitlab.pipeline import MergeRequest
    from depone.history.models.review import Beside

    merge_request = MergeRequest.of_pipeline() if post else None
    destination = Destination(output)
    keep = showing.snapshot_writer(save_snapshot, output)
    request = operation.CheckRequest(
        base=base,
        head=head,
        run=not no_run,
        fresh=fresh,
        scan=not no_scan,
        behaviour=not no_behaviour,
        deep=deep,
        budget=budget,
        cluster=cluster,
        sandbox=sandbox,
        install=install,
        must_pass=tuple(must_pass or ()),
        intended=tuple(intended or ()),
        test_command=test_command,
        python=python,
        enforce=enforce,
    )
    beside = Beside(wanted=open or format == "html")
    with progress() as step:
        result = operation.check(request, step, say, keep, beside, proposer_flags.proposers())
    status = showing.verdict(destination, result, format, enforce, beside)
    if open:
        showing.in_browser(result, beside, output if format == "html" else None)
    if merge_request:
        import asyncio

        from depone.api import posting

        say(asyncio.run(posting.on_merge_request(result, merge_request)))
    return status
